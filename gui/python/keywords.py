"""This module turns Python's arguments into the command line's options, and so an experiment."""

import datetime
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from difflib import get_close_matches
from functools import cache
from numbers import Real
from os import PathLike, fspath
from pathlib import Path
from typing import Any, TypedDict

import numpy as np
from numpy.typing import ArrayLike

from descent_lab.core.basics.arrays import Array
from descent_lab.core.basics.errors import InputError
from descent_lab.core.basics.language import tr
from descent_lab.core.experiment import user_runs
from descent_lab.core.experiment.description import Experiment, Run
from descent_lab.core.files.choice import Choice
from descent_lab.core.files.table_format import EVERY_TABLE
from descent_lab.core.sources.data import Data
from descent_lab.core.sources.given_functions import GivenFunctions
from descent_lab.gui.app import options
from descent_lab.gui.python.arrays import array_file, frame_file, is_frame

Text = str | PathLike[str]
Solver = Text | Callable[..., Iterable[Any]]
Names = str | Sequence[str]


class Keywords(TypedDict, total=False):
    """These are the keywords of `run` and `show`. Each also takes the command line's own text."""

    example: str
    formula: str
    f: Callable[[Array], float]
    grad: Callable[[Array], ArrayLike]
    hessian: Callable[[Array], ArrayLike]

    solvers: Solver | Sequence[Solver]
    iterates: Text | ArrayLike | Sequence[Text | ArrayLike] | Mapping[str, ArrayLike]
    allow_code: bool
    stop: Names | Mapping[str, float]
    start: str | ArrayLike | Mapping[str, float]
    exact: str
    seed: int
    batch_size: int

    matrix: Names
    target: str
    intercept: bool
    degree: int
    transpose: bool
    standardise: bool
    categories: Names | Mapping[str, str]

    sheet: str
    encoding: str
    separator: str
    decimal: str
    thousands: str
    header: int | str
    rows: str
    missing: Names
    dates: str
    leave_out: str | Sequence[int]
    keep: str | Sequence[int]

    model: str
    fixed: Names | Mapping[str, float]
    loss: str
    threshold: float
    weights: str | ArrayLike
    sigma: str | ArrayLike
    hold_out: float
    hold_out_seed: int
    system: bool
    ridge: float | str
    lasso: float
    bounds: Names | tuple[float, float] | Mapping[str, tuple[float, float]]
    subject_to: Names
    truth: str | ArrayLike

    plots: Names
    slider: Names
    step_axis: str
    cost: bool
    figure_width: float
    figure_height: float
    font_size: float
    print_title: bool
    print_settings: bool
    log_axes: str

    title: str
    student_name: str
    student_number: str | int
    date: str | datetime.date
    analysis: str
    conclusion: str

    language: str


_MAY_BE_ARRAYS = ("weights", "sigma", "truth")
_FUNCTIONS = ("f", "grad", "hessian")


def experiment_from_keywords(data: Sequence[Any], keywords: Mapping[str, Any]) -> Experiment:
    """Return the experiment that the arguments of `run` describe."""
    given = {key: value for key, value in keywords.items() if value is not None}
    if "solver" in given:  # as the command line spells it
        given["solvers"] = given.pop("solver")
    solvers, iterates = given.pop("solvers", None), given.pop("iterates", None)
    functions = {key: given.pop(key) for key in _FUNCTIONS if key in given}
    arrays = {key: given[key] for key in _MAY_BE_ARRAYS if not isinstance(given.get(key, ""), str)}
    parsed = _parsed(given | {key: key for key in arrays})
    if bool(data) + bool(functions) + ("example" in given) + ("formula" in given) > 1:
        raise InputError(tr("Give data, example, formula or f, but only one of the four."))
    if functions:
        experiment = _from_functions(functions, given.get("start"))
    elif all(isinstance(item, str | PathLike) for item in data):
        parsed.files = [Path(item).expanduser() for item in data]
        experiment = options.subject_of(parsed)
    else:
        experiment = Experiment(_from_arrays(data), title=tr("Arrays"))
    if arrays and (source := experiment.data):
        files = tuple(array_file(name, values) for name, values in arrays.items())
        experiment = experiment.with_data(replace(source, files=source.files + files))
    if solvers is not None:
        experiment, parsed.solver = replace(experiment, runs=()), []  # none is left to choose
        for solver in solvers if isinstance(solvers, list | tuple) else [solvers]:
            experiment = experiment.adding(_run(solver))
    experiment = options.with_options(experiment, parsed)
    for run in [] if iterates is None else _recorded_runs(iterates):
        experiment = experiment.adding(run)
    return experiment


@cache
def _parser() -> ArgumentParser:
    """Return the parser, which takes longer to make than a small run takes."""
    return options.make_parser(headless=False)


def _parsed(given: Mapping[str, Any]) -> Namespace:
    """Hand the keywords to the command line's parser, so that both mean the same."""
    parser = _parser()
    known, arguments, switches = {*vars(parser.parse_args([]))} - {"files", "version"}, [], {}
    for key, value in given.items():
        if key not in known:
            nearest = get_close_matches(key, Keywords.__annotations__, 1, 0)[0]
            raise InputError(
                tr(
                    "There is no keyword “{key}”. The nearest is {nearest}.",
                    key=key,
                    nearest=nearest,
                )
            )
        if isinstance(value, bool | np.bool_):
            switches[key] = bool(value)
            continue
        option, texts = f"--{key.replace('_', '-')}", _texts(key, value)
        is_repeatable = isinstance(getattr(parser.parse_args([f"{option}=0"]), key), list)
        arguments += [
            f"{option}={text}" for text in (texts if is_repeatable else [",".join(texts)])
        ]
    parsed = parser.parse_args(arguments)
    for key, is_on in switches.items():
        parser.parse_args([f"--{key.replace('_', '-')}"])  # refuses an option that needs a value
        setattr(parsed, key, is_on)
    return parsed


def _texts(key: str, value: Any) -> list[str]:
    """Write a value as it would be typed: one text, or one for each time that the option is."""
    if isinstance(value, Mapping):
        return [
            f"{name.replace('_', '-') if key == 'stop' else name}={','.join(_texts(key, item))}"
            for name, item in value.items()
        ]
    if isinstance(value, str) or not isinstance(value, Iterable):
        return [str(value)]
    items = list(value) if isinstance(value, Sequence) else np.ravel(np.asarray(value)).tolist()
    if key == "bounds" and len(items) == 2:  # SciPy's way to leave an end open
        items = [
            end if item is None else item
            for item, end in zip(items, (-np.inf, np.inf), strict=True)
        ]
    if all(isinstance(item, Real) for item in items):
        return [",".join(map(str, items))]
    return list(map(str, items))


def _from_functions(functions: Mapping[str, Any], start: Any) -> Experiment:
    if not functions.keys() >= {"f", "grad"} or start is None or isinstance(start, str | Mapping):
        raise InputError(tr("Give f, its gradient as grad, and a vector of numbers as start."))
    source = GivenFunctions.at(start, **functions)
    return Experiment(source, title=getattr(functions["f"], "__name__", "f").strip("<>"))


def _from_arrays(data: Sequence[Any]) -> Data:
    match data:
        case [table] if is_frame(table):
            return _from_frame(table, Choice())
        case [table, b] if is_frame(table):
            names, target = tuple(map(str, table.columns)), str(getattr(b, "name", None) or "b")
            files = (frame_file(table), array_file(target := "b" if target in names else target, b))
            return replace(_from_frame(table, Choice(names, target, intercept=False)), files=files)
        case [a, b]:
            return Data((array_file("A", a), array_file("b", b)), choice=Choice(("A",), "b"))
    raise InputError(tr("Give A and b, or one data frame, or the paths of files."))


def _from_frame(frame: Any, choice: Choice) -> Data:
    # The layout of a table that we wrote ourselves needs no guessing.
    layout = {"encoding": "utf-8", "separator": "comma", "decimal": "point", "header": "1"}
    return replace(Data((frame_file(frame),)).with_options(layout, EVERY_TABLE), choice=choice)


def _run(solver: Any) -> Run:
    if isinstance(solver, str | PathLike):
        return options.parse_run(fspath(solver))
    if not callable(solver):
        message = tr(
            "A solver is a name, a file or a generator function, not {value}.",
            value=repr(solver)[:60],
        )
        raise InputError(message)
    return user_runs.function_run(solver)


def _recorded_runs(iterates: Any) -> list[Run]:
    if isinstance(iterates, Mapping):
        return [user_runs.recorded_run(history, name) for name, history in iterates.items()]
    # A list of points is one history, and a list of names or of matrices is several.
    is_several = isinstance(iterates, list | tuple) and all(
        isinstance(item, str | PathLike) or (np.ndim(item) == 2 and min(np.shape(item)) > 1)
        for item in iterates
    )
    return [user_runs.recorded_run(history) for history in (iterates if is_several else [iterates])]
