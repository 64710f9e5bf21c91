"""This module turns the start that an experiment names into a point."""

import numpy as np

from descent_lab.core.basics.arrays import Array
from descent_lab.core.basics.errors import InputError
from descent_lab.core.basics.language import tr, trn
from descent_lab.core.experiment.description import Experiment
from descent_lab.core.formula.names import values_by_place
from descent_lab.core.sources.x_variables import read_x_variable, unknowns_counted
from descent_lab.core.problems.problem import Problem


def chosen_start(problem: Problem, experiment: Experiment) -> Array:
    """Return the point that an experiment's start stands for, or raise `InputError`."""
    match experiment.start:
        case "zero":
            return np.zeros(problem.size)
        case "random":
            return problem.random_start(np.random.default_rng(experiment.seed))
        case "default":
            return problem.default_start(experiment.seed)
        case str() as name:
            return _start_in_variable(problem, name)
        case dict() as named:
            return _named_start(problem, named, experiment.seed)
        case tuple() as values if len(problem.typed_start(values)) == problem.size:
            return np.array(problem.typed_start(values), dtype=float)
    sentences = (
        trn(
            "The start has {count:,} value.",
            "The start has {count:,} values.",
            len(experiment.start),
        ),
        unknowns_counted(problem),
    )
    raise InputError(" ".join(sentences))


def _start_in_variable(problem: Problem, name: str) -> Array:
    """Return the start that a variable of the open files holds. An intercept left out is 0."""
    if problem.workspace is None:
        message = tr(
            "The start must be numbers, zero or random, not “{name}”. No file is open in which "
            "that could be a variable.",
            name=name[:60],
        )
        raise InputError(message)
    values = read_x_variable(problem, name).values
    return np.concatenate([np.zeros(problem.size - len(values)), values])


def _named_start(problem: Problem, named: dict[str, float], seed: int) -> Array:
    """Return the start with these values, and the default for each unknown that is left out."""
    places = values_by_place(named, problem.names)
    is_whole = len(places) == problem.size
    start = np.zeros(problem.size) if is_whole else problem.default_start(seed).copy()
    start[list(places)] = list(places.values())
    return start
