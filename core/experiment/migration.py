"""Brings the tables of an experiment in an older format up to the present one.

A step changes the tables in place, before they are checked, so it passes over whatever has the
wrong type and leaves the complaint to the loader. To change what a key means, raise `FORMAT` and
add a step to `_STEPS`.
"""

from collections.abc import Callable
from pathlib import Path

from descent_lab.core.basics.errors import InputError
from descent_lab.core.basics.language import tr
from descent_lab.core.basics.stored import Table
from descent_lab.core.solvers.base import SCALED

FORMAT = 3

_FORMAT_1_TITLES = {
    "Backpropagation": "backprop",  # not words
    "Beale's function": "beale",  # not words
    "Conjugate gradient": "conjugate-gradient",  # not words
    "Course matrix": "course",  # not words
    "Hills and hollows": "hills",  # not words
    "Himmelblau's function": "himmelblau",  # not words
    "Classifying irises": "iris",  # not words
    "When AᵀA fails": "lauchli",  # not words
    "Mini-batches": "mini-batches",  # not words
    "Momentum": "momentum",  # not words
    "A plateau": "plateau",  # not words
    "A quadratic by hand": "quadratic",  # not words
    "Three learning rates": "rates",  # not words
    "Rosenbrock's valley": "rosenbrock",  # not words
    "Escaping a saddle": "saddle",  # not words
    "Why scaling matters": "scaling",  # not words
    "When to stop": "stopping-rules",  # not words
    "Fitting a line": "study-time",  # not words
    "Three points, no line": "three-points",  # not words
    "Adjustable valley": "valley",  # not words
    "Why descent zigzags": "zigzag",  # not words
}
_FORMAT_2_SCALED = {
    **dict.fromkeys(("adagrad", "adagrad-da", "ftrl", "proximal-adagrad"), "initial_accumulator"),
    **dict.fromkeys(("adadelta", "rmsprop", "adam"), "epsilon"),
}


def upgrade(document: Table, folder: Path) -> None:
    """Take the format's number out of an experiment from `folder`, and make the steps since."""
    version = document.pop("format", None)
    if type(version) is not int or version < 1:
        raise InputError(tr("It does not begin with a line such as “format = {n}”.", n=FORMAT))
    if version > FORMAT:
        raise InputError(
            tr("It is in format {n}, from a newer Descent Lab. Please update.", n=version)
        )
    for older in range(version, FORMAT):
        for step in _STEPS[older]:
            step(document, folder)


def _name_the_example(document: Table, folder: Path) -> None:
    """Name the example that an experiment began as, which format 1 knew only by its title."""
    if name := _FORMAT_1_TITLES.get(str(document.get("title"))):
        document["example"] = name


def _mark_the_data(document: Table, folder: Path) -> None:
    """Leave word that a choice of columns is in format 1's terms, for when its files are read."""
    problem = document.get("problem")
    if isinstance(problem, dict) and problem.get("kind") == "data":
        problem["from_format_1"] = True


def _keep_defaults_scaled(document: Table, folder: Path) -> None:
    """Spell out the defaults that followed the problem, where a rate now brings TensorFlow's."""
    runs = document.get("solver")
    for run in runs if isinstance(runs, list) else [runs]:
        if isinstance(run, dict) and "learning_rate" in run:
            is_own = run.keys() & {"file", "shipped", "given_from_python"}
            if not is_own and (key := _FORMAT_2_SCALED.get(str(run.get("name")))):
                run.setdefault(key, SCALED)


def _keep_hours_first(document: Table, folder: Path) -> None:
    """Spell out that 5:30 is hours and minutes, which is now asked where it could be otherwise."""
    problem = document.get("problem")
    formats = problem.get("formats") if isinstance(problem, dict) else None
    for form in formats if isinstance(formats, list) else ():
        if isinstance(form, dict):
            form.setdefault("dates", "hours-first")


def _keep_the_constant_spared(document: Table, folder: Path) -> None:
    """Keep a constant column as the intercept, which format 2 did whoever had said to add none."""
    problem = document.get("problem")
    if isinstance(problem, dict) and problem.get("intercept") is False:
        problem["own_intercept"] = True


def _keep_a_quarter_held_out(document: Table, folder: Path) -> None:
    """Spell out the share that a seed alone used to hold out."""
    problem = document.get("problem")
    if isinstance(problem, dict) and "hold_out_seed" in problem:
        problem.setdefault("hold_out", 0.25)


_STEPS: dict[int, tuple[Callable[[Table, Path], None], ...]] = {
    1: (
        _mark_the_data,
        _name_the_example,
    ),
    2: (
        _keep_defaults_scaled,
        _keep_hours_first,
        _keep_the_constant_spared,
        _keep_a_quarter_held_out,
    ),
}
"""The steps that lead from each format to the next."""
