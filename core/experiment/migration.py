"""Brings the tables of an experiment in an older format up to the present one.

The tables change in place, before they are checked, so whatever has the wrong type is passed over
and left to the loader. To change what a key means, raise `FORMAT` and add a step to `upgrade`.
"""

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


def upgrade(document: Table) -> None:
    """Take the format's number out of an experiment, and make the steps since."""
    version = document.pop("format", None)
    if type(version) is not int or version < 1:
        raise InputError(tr("It does not begin with a line such as “format = {n}”.", n=FORMAT))
    if version > FORMAT:
        raise InputError(
            tr("It is in format {n}, from a newer Descent Lab. Please update.", n=version)
        )
    problem = next(iter(_tables(document, "problem")), {})
    if version < 2:
        # Format 1 knew an example only by its title, and its columns need the files to be upgraded.
        if name := _FORMAT_1_TITLES.get(str(document.get("title"))):
            document["example"] = name
        if problem.get("kind") == "data":
            problem["from_format_1"] = True
    if version < 3:
        _spell_out_format_2(problem, _tables(document, "solver"))


def _spell_out_format_2(problem: Table, runs: list[Table]) -> None:
    """Write down what format 2 took for granted."""
    for run in runs:  # defaults followed the problem, where a rate now brings TensorFlow's
        is_own = run.keys() & {"file", "shipped", "given_from_python"}
        key = _FORMAT_2_SCALED.get(str(run.get("name")))
        if key and "learning_rate" in run and not is_own:
            run.setdefault(key, SCALED)
    for form in _tables(problem, "formats"):
        form.setdefault("dates", "hours-first")
    if problem.get("intercept") is False:  # a constant column was the intercept all the same
        problem["own_intercept"] = True
    if "hold_out_seed" in problem:
        problem.setdefault("hold_out", 0.25)


def _tables(owner: Table, key: str) -> list[Table]:
    found = owner.get(key)
    return [each for each in (found if isinstance(found, list) else [found]) if type(each) is dict]
