"""This module finds histories of iterates among variables, and turns each the right way round."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from descent_lab.core.basics.arrays import Array, norm
from descent_lab.core.basics.errors import InputError
from descent_lab.core.basics.language import tr
from descent_lab.core.basics.matrices import dense
from descent_lab.core.basics.progress import Progress
from descent_lab.core.files.reading import read_files
from descent_lab.core.files.workspace import Variable, Workspace
from descent_lab.core.problems.linear.data_file import DataFile
from descent_lab.core.problems.problem import Problem

_COUNTER = re.compile(r"k|i|step|iter|iteration|epoch|.*:1", re.IGNORECASE)
_TELLING = re.compile(r"hist|iter|traj|path|^xs$|^x_?(k|all)$", re.IGNORECASE)


class History(NamedTuple):
    """A history has a step in each row, the start first."""

    name: str
    iterates: Array


def iterate_headings(size: int) -> list[str]:
    """Return the headings under which an exported table holds the unknowns."""
    return [f"x_{place}" for place in range(1, size + 1)]


def history_named(name: str, problem: Problem, start: Array) -> History:
    """Return the history in a variable of the problem's own files."""
    if problem.workspace is None:
        raise InputError(tr("There is no file “{name}”, and no data to hold it.", name=name))
    return _chosen(problem.workspace, name, problem, start)


def histories_in(
    file: DataFile, name: str, problem: Problem, start: Array, progress: Progress
) -> list[History]:
    """Return the history of this name in a file, or with no name those that it plainly holds."""
    with file.on_disk() as path:
        workspace = read_files([path], progress)
    exported = list(_exported_runs(workspace, problem.size))
    if wanted := [history for history in exported if name in ("", history.name)]:
        return wanted
    if name:
        return [_chosen(workspace, name, problem, start)]
    if found := _likeliest(workspace, problem, start):
        return found
    reason = tr(
        "{file} holds no iterates. They need a row or a column for each step, as long as the "
        "problem has unknowns ({size:,}).",
        file=file.path.name,
        size=problem.size,
    )
    raise InputError(f"{reason}\n\n{workspace.listing()}")


def _likeliest(workspace: Workspace, problem: Problem, start: Array) -> list[History]:
    """Return the arrays that are most like histories: of several steps, and from the start."""
    found = [
        History(name, _as_steps(name, values, problem, start))
        for name, values in _matrices(workspace, problem.size)
        if _may_be_history(values, problem)
    ]
    found = [each for each in found if len(each.iterates) > 1] or found
    found = [each for each in found if _is_near(each.iterates[0], start)] or found
    return [each for each in found if _TELLING.search(each.name)] or found


def _chosen(workspace: Workspace, name: str, problem: Problem, start: Array) -> History:
    values = dict(_matrices(workspace, problem.size)).get(name)
    if values is None:
        values = _numbers(workspace.find(name))
    return History(name, _as_steps(name, values, problem, start))


def names_of_histories(problem: Problem) -> list[str]:
    """Name the variables of the problem's own files that have the shape of a history."""
    variables = problem.workspace.variables.values() if problem.workspace else ()
    return [
        each.name
        for each in variables
        if each.usable and not each.is_vector and _may_be_history(each.values, problem)
    ]


def _exported_runs(workspace: Workspace, size: int) -> Iterator[History]:
    """Yield the runs of a .csv or .mat file that Descent Lab wrote."""
    variables = workspace.variables
    for name, variable in variables.items():
        if re.fullmatch(r"runs(\(\d+\))?\.iterates", name) and variable.shape[1] == size:
            steps = variables.get(name.replace("iterates", "iterate_steps"))
            if steps and steps.values.max() == variable.shape[0] - 1:  # none was left out
                yield History(name, _numbers(variable))
    *headings, surplus = iterate_headings(size + 1)
    if variables.keys() >= {"run", "step", *headings} and surplus not in variables:
        iterates = np.hstack([_numbers(variables[heading]) for heading in headings])
        labels, firsts = variables["run"].cells, np.flatnonzero(_numbers(variables["step"]) == 0)
        for first, rows in zip(firsts, np.split(iterates, firsts)[1:], strict=True):
            yield History(labels.text_at(int(first)) if labels else str(first), rows)


def _matrices(workspace: Workspace, size: int) -> Iterator[tuple[str, Array]]:
    """Yield each array, and each table with headers as one array without its step counter."""
    tables: dict[str, list[Variable]] = {}
    for variable in workspace.variables.values():
        if variable.usable and variable.table not in ("", variable.name):
            tables.setdefault(variable.table, []).append(variable)
        elif variable.usable and size in variable.shape and variable.kind != "complex":
            yield variable.name, _numbers(variable)
    for name, columns in tables.items():
        first = _numbers(columns[0]).ravel()
        is_counter = _COUNTER.fullmatch(columns[0].name) and (np.diff(first) == 1).all()
        yield name, np.hstack([_numbers(column) for column in columns[1 if is_counter else 0 :]])


def _numbers(variable: Variable) -> Array:
    if not variable.usable or variable.kind == "complex":
        raise InputError(variable.fault or tr("{name} is not real numbers.", name=variable.name))
    return np.asarray(dense(variable.values), float)


def _may_be_history(values: Array, problem: Problem) -> bool:
    """Say whether an array has a side of the right length, and is not simply A saved along."""
    a = problem.fit.data.a if problem.fit else None
    is_a = (
        a is not None
        and a.shape == values.shape
        and np.array_equal(dense(a[:3]), dense(values[:3]))
    )
    return problem.size in values.shape and not is_a


def _as_steps(name: str, values: Array, problem: Problem, start: Array) -> Array:
    """Return the array with a step in each row, and without rows that were never filled."""
    readings = [each for each in (values, values.T) if each.shape[1] == problem.size]
    if not readings:
        raise InputError(
            tr(
                "{name} is {rows:,}×{columns:,}, but each step needs a row or a column as long as "
                "the problem has unknowns ({size:,}).",
                name=name,
                rows=values.shape[0],
                columns=values.shape[1],
                size=problem.size,
            )
        )
    if problem.fit and problem.fit.is_standardised:
        # They may be for the columns as given, or for the standardised ones.
        to_given = problem.reported(np.eye(problem.size))
        readings += [np.asarray(np.linalg.solve(to_given.T, each.T).T, float) for each in readings]
    steps = min(map(_filled, readings), key=lambda each: _implausibility(each, problem, start))
    if not np.isfinite(steps[0]).all():
        raise InputError(tr("The start in {name} has a value missing or infinite.", name=name))
    return np.ascontiguousarray(steps)


def _filled(steps: Array) -> Array:
    """Drop the zeros that are left at the end of an array that was made too long beforehand."""
    used = np.flatnonzero(steps.any(axis=1))
    if len(used) < 3:
        return steps
    last, before = steps[used[-1]], steps[used[-2]]
    # A run may truly reach the origin, but not in one leap from where it had all but settled.
    has_settled = norm(last - before) < 0.1 * norm(last)
    return steps[: used[-1] + 1] if has_settled else steps


@np.errstate(all="ignore")
def _implausibility(steps: Array, problem: Problem, start: Array) -> tuple[bool, bool, float]:
    """Rank the readings of an array: from the start, then ending feasible, then ending lowest."""
    objective, end = problem.objective, steps[-1]
    is_feasible = np.isfinite(end).all() and _is_near(objective.proximal_step(end, 0.0), end)
    height = float(np.fmin(objective.value(end), np.inf))
    return not _is_near(steps[0], start), not is_feasible, height


def _is_near(x: Array, other: Array) -> bool:
    return norm(x - other) <= 1e-4 * norm(other)
