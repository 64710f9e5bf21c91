"""This module lists and loads the shipped experiments."""

from dataclasses import replace
from functools import cache
from pathlib import Path

from descent_lab.core.basics.errors import InputError
from descent_lab.core.basics.language import tr
from descent_lab.core.experiment import storage
from descent_lab.core.experiment.description import Experiment
from descent_lab.core.experiment.own_runs import allowing_code
from descent_lab.core.problems.linear.data_file import SHIPPED

LESSONS = (
    "quadratic",
    "stopping-rules",
    "rates",
    "zigzag",
    "planted-mistake",
    "momentum",
    "conjugate-gradient",
    "backtracking",
    "newton-damping",
    "bfgs",
    "lauchli",
    "study-time",
    "scaling",
    "overfitting",
    "lasso",
    "constraint",
    "deblurring",
    "overshoot",
    "saddle",
    "decaying-rate",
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
    """Return the file that holds an example."""
    if name not in EXAMPLES:
        raise InputError(
            tr(
                "There is no example “{name}”. Choose from {names}.",
                name=name,
                names=", ".join(EXAMPLES),
            )
        )
    return SHIPPED / f"{name}{storage.SUFFIX}"


def example(name: str) -> Experiment:
    """Return the example of this name. Any code that it names is the app's own, and may run."""
    return allowing_code(replace(storage.load(example_path(name)), example=name))


@cache
def titles() -> dict[str, str]:
    """Return the title of each example, by its name."""
    return {name: example(name).title for name in EXAMPLES}


def shipped_notes() -> set[str]:
    """Return the notes of all the examples, which are not the user's own words."""
    return {example(name).notes for name in EXAMPLES}
