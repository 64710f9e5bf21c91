"""The shipped experiments."""

from functools import cache
from pathlib import Path

from descent_lab.core.basics.errors import InputError
from descent_lab.core.experiment import storage
from descent_lab.core.experiment.description import Experiment

LESSONS = (
    "quadratic",
    "stopping-rules",
    "rates",
    "zigzag",
    "momentum",
    "conjugate-gradient",
    "lauchli",
    "study-time",
    "scaling",
    "saddle",
    "backprop",
    "iris",
)
"""A short course, in order."""

OTHERS = (
    "course",
    "three-points",
    "mini-batches",
    "valley",
    "rosenbrock",
    "himmelblau",
    "beale",
    "plateau",
    "hills",
)
EXAMPLES = LESSONS + OTHERS
FIRST = "course"


def example_path(name: str) -> Path:
    if name not in EXAMPLES:
        raise InputError(f"There is no example “{name}”. Choose from {', '.join(EXAMPLES)}.")
    return storage.SHIPPED / f"{name}{storage.SUFFIX}"


def example(name: str) -> Experiment:
    return storage.load(example_path(name))


@cache
def titles() -> dict[str, str]:
    return {name: example(name).title for name in EXAMPLES}


def name_of(experiment: Experiment) -> str | None:
    """The example that it began as, going by its title."""
    return next((name for name, title in titles().items() if title == experiment.title), None)
