"""Lists and loads the shipped experiments."""

from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import NamedTuple

from descent_lab.core.basics.language import Words, example_words, tr, tr_lazy
from descent_lab.core.basics.stored import one_of
from descent_lab.core.experiment import included, opening, storage
from descent_lab.core.experiment.description import Experiment
from descent_lab.core.experiment.user_runs import allowing_code
from descent_lab.core.sources.data_file import SHIPPED


class Chapter(NamedTuple):
    title: Words
    lessons: tuple[str, ...]


CHAPTERS = (
    Chapter(
        tr_lazy("Going downhill"),
        (
            *("one-variable", "quadratic", "rates", "zigzag", "convexity"),
            *("stopping-rules", "planted-mistake"),
        ),
    ),
    Chapter(tr_lazy("Better steps"), ("backtracking", "momentum", "conjugate-gradient")),
    Chapter(
        tr_lazy("Newton and beyond"),
        ("newton-damping", "bfgs", "convergence", "trust-region", "nelder-mead", "stalled"),
    ),
    Chapter(
        tr_lazy("Least squares"),
        ("study-time", "projection", "scaling", "svd", "direct-steps", "lauchli", "overshoot"),
    ),
    Chapter(
        tr_lazy("Penalties and constraints"),
        ("overfitting", "deblurring", "lasso", "constraint", "penalty-method", "barrier"),
    ),
    Chapter(
        tr_lazy("Learning from data"),
        ("boundary", "decaying-rate", "adam", "saddle", "backprop", "iris", "hidden-units"),
    ),
)
LESSONS = tuple(name for chapter in CHAPTERS for name in chapter.lessons)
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
ASSIGNMENTS = ("homework-lab", "homework-tuning", "homework-backprop")
_SHIPPED_NAMES = LESSONS + OTHERS + ASSIGNMENTS
EXAMPLES = (*included.FILES, *_SHIPPED_NAMES)
FIRST = "course"
COURSE = tr_lazy("Your course")
"""The heading of a lecturer's own files."""


def example_path(name: str) -> Path:
    one_of(EXAMPLES)(name, tr("The example"))
    return included.FILES.get(name) or SHIPPED / f"{name}{storage.SUFFIX}"


def example(name: str) -> Experiment:
    """Return the example of this name. Code that it names may run if it is the app's own."""
    if name in included.FILES:
        experiment = opening.from_files([example_path(name)])
        return replace(experiment, title=included.words(name)[0], example=name)
    return allowing_code(replace(storage.load(example_path(name)), example=name))


def titles() -> dict[str, str]:
    """Return the title of each example in the current language, by its name."""
    return {name: example_words(title) for name, title in _english_titles().items()}


@cache
def _english_titles() -> dict[str, str]:
    ours = {name: storage.read_document(example_path(name))["title"] for name in _SHIPPED_NAMES}
    return {name: included.words(name)[0] for name in included.FILES} | ours


def shipped_notes() -> set[str]:
    """Return the notes of all the examples, which are not the user's own words."""
    ours = {example(name).notes for name in _SHIPPED_NAMES}
    return ours | {included.words(name)[1] for name in included.FILES}
