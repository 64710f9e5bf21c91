"""Finds histories of iterates among variables, and turns each the right way round."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from descent_lab.core.basics.arrays import Array, dense, norm
from descent_lab.core.basics.errors import InputError, Progress
from descent_lab.core.basics.language import tr
from descent_lab.core.files.reading import read_files
from descent_lab.core.files.workspace import Variable, Workspace
from descent_lab.core.problems.problem import Problem
from descent_lab.core.sources.data_file import DataFile

_COUNTER = re.compile(r"k|i|step|iter|iteration|epoch|.*:1", re.IGNORECASE)
_TELLING = re.compile(r"hist|iter|traj|path|^xs$|^x_?(k|all)$", re.IGNORECASE)
_ELEMENT = re.compile(r"(?<=[{(])\d+(?=[})])|(?<=^arr_)\d+$")
"""The place in `X{3}`, in `steps(3).x`, and in the `arr_3` of NumPy's `savez`."""
_MAX_EXTRAS = 3
"""The columns that may stand beside the unknowns, such as k, f and ‖g‖."""
_RECORDING = """\
% MATLAB, Octave
X = x;  % {before}
X(:,end+1) = x;  % {after}
save('history.mat', 'X')
# NumPy
X = [x.copy()]  # {before}
X.append(x.copy())  # {after}
np.save("history.npy", X)"""  # not words


class History(NamedTuple):
    """A history has a step in each row."""

    name: str
    iterates: Array


def iterate_headings(size: int) -> list[str]:
    """Return the headings under which an exported table holds the unknowns."""
    return [f"x_{place}" for place in range(1, size + 1)]


def history_named(name: str, problem: Problem, start: Array) -> History:
    """Return the history in a variable of the problem's own files."""
    if problem.origin is None:
        raise InputError(tr("There is no file “{name}”, and no data to hold it.", name=name))
    return _chosen(problem.origin.workspace, name, problem, start)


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
        "{file} holds no iterates: no history with a row or a column for each step, as long as "
        "the problem has unknowns ({size:,}). These lines record one:",
        file=file.path.name,
        size=problem.size,
    )
    lines = _RECORDING.format(before=tr("the start"), after=tr("each step"))
    raise InputError(f"{reason}\n{lines}\n\n{workspace.listing()}")


@np.errstate(all="ignore")
def _likeliest(workspace: Workspace, problem: Problem, start: Array) -> list[History]:
    """Return the arrays that are most like histories: of several steps, and from the start."""
    found = []
    for name, values in _matrices(workspace, problem):
        if _may_be_history(values, problem):
            steps = _as_steps(name, values, problem, start)
            is_meant = len(workspace.variables) == 1 or name not in workspace.variables
            is_meant = is_meant or bool(_TELLING.search(name)) or _is_near(steps[0], start)
            has_steps = len(steps) > 1 and np.isfinite(steps[0]).all()
            if has_steps and (is_meant or _runs(steps, problem)):
                found.append(History(name, steps))
    found = [each for each in found if not _is_by_product(each, found, problem)] or found
    found = [each for each in found if _is_near(each.iterates[0], start)] or found
    return [each for each in found if _TELLING.search(each.name)] or found


def _runs(steps: Array, problem: Problem) -> bool:
    """Say whether rows follow one another as a run's do, unlike those of AᵀA or of a factor."""
    steps = steps[np.isfinite(steps).all(axis=1)][:200]
    if steps.shape[0] == steps.shape[1] and (
        np.allclose(steps, steps.T, atol=0)
        or not (np.tril(steps, -1).any() and np.triu(steps, 1).any())
    ):
        return False
    changes = np.diff([problem.objective.value(x) for x in steps])
    if len(changes) > 1 and ((changes <= 0).all() or (changes > 0).all()):
        return True
    strides, distances = np.diff(steps, axis=0), steps[1:] - steps[0]
    return bool(np.median([*map(norm, strides)]) < 0.5 * np.median([*map(norm, distances)]))


def _is_by_product(history: History, found: list[History], problem: Problem) -> bool:
    """Say whether it holds the gradients of another history, or the directions of its steps."""
    rows = [row / norm(row) for row in history.iterates[1:3]]
    for other in found:
        if other is not history and problem.size > 1:
            xs = other.iterates[:5]
            lines = [*map(problem.objective.gradient, xs), *np.diff(xs, axis=0)]
            units = [sign * line / norm(line) for line in lines for sign in (1, -1)]
            if all(any(_is_near(row, unit) for unit in units) for row in rows):
                return True
    return False


def _chosen(workspace: Workspace, name: str, problem: Problem, start: Array) -> History:
    values = dict(_matrices(workspace, problem)).get(name)
    if values is None:
        values = _numbers(workspace.find(name))
    steps = _as_steps(name, values, problem, start)
    if not np.isfinite(steps[0]).all():
        raise InputError(tr("The start in {name} has a value missing or infinite.", name=name))
    return History(name, steps)


def names_of_histories(problem: Problem) -> list[str]:
    """Name the variables of the problem's own files that have the shape of a history."""
    variables = problem.origin.workspace.variables.values() if problem.origin else ()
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


def _matrices(workspace: Workspace, problem: Problem) -> Iterator[tuple[str, Array]]:
    """Yield each array, each table with headers, and the vectors of each cell or struct array."""
    tables: dict[str, list[Variable]] = {}
    series: dict[str, list[Variable]] = {}
    for variable in workspace.variables.values():
        name, size = variable.name, problem.size
        if not variable.usable or variable.kind == "complex":
            continue
        if variable.table not in ("", name):
            tables.setdefault(variable.table, []).append(variable)
        elif _ELEMENT.search(name) and sorted(variable.shape) == [1, size]:
            series.setdefault(_ELEMENT.sub(":", name), []).append(variable)
        elif size in variable.shape:
            yield name, _numbers(variable)
        elif not variable.is_vector and any(0 < n - size <= _MAX_EXTRAS for n in variable.shape):
            values = _numbers(variable)
            bare = (_without_extras(each, problem) for each in (values, values.T))
            yield from [(name, each) for each in bare if each.shape[1] == size][:1]
    for name, vectors in series.items():
        yield name, np.array([_numbers(vector).ravel() for vector in vectors])
    for name, columns in tables.items():
        yield name, _unknowns_of(columns, problem)


def _unknowns_of(columns: list[Variable], problem: Problem) -> Array:
    """Return those columns of a table that are headed as unknowns, or that are nothing else."""
    first = _numbers(columns[0]).ravel()
    if _COUNTER.fullmatch(columns[0].name) and (np.diff(first) == 1).all():
        columns = columns[1:] or columns
    by_label = {column.label: column for column in columns}
    stems = [re.sub(r"\d+", "#", column.label) for column in columns]
    numbered = [stem for stem in stems if "#" in stem and stems.count(stem) == problem.size]
    if len(columns) > problem.size and by_label.keys() >= {*problem.names}:
        columns = [by_label[name] for name in problem.names]
    elif numbered:
        columns = [each for each, stem in zip(columns, stems, strict=True) if stem == numbered[0]]
    return _without_extras(np.hstack([_numbers(column) for column in columns]), problem)


@np.errstate(all="ignore")
def _without_extras(rows: Array, problem: Problem) -> Array:
    """Drop a column that counts the steps, and then those after x if one is plainly f or ‖g‖."""
    size, objective = problem.size, problem.objective
    if rows.shape[1] > size and rows[0, 0] in (0, 1) and (np.diff(rows[:, 0]) == 1).all():
        rows = rows[:, 1:]
    if rows.shape[1] > size:
        xs = rows[:5, :size]
        f, slopes = objective.value(xs), np.array([norm(objective.gradient(x)) for x in xs])
        extras = rows[:5, size : size + _MAX_EXTRAS].T
        if any(_is_near(extra, known) for extra in extras for known in (f, 2 * f, slopes)):
            return rows[:, :size]
    return rows


def _numbers(variable: Variable) -> Array:
    if not variable.usable or variable.kind == "complex":
        raise InputError(variable.fault or tr("{name} is not real numbers.", name=variable.name))
    return np.asarray(dense(variable.values), float)


def _may_be_history(values: Array, problem: Problem) -> bool:
    """Say whether an array has a side of the right length, and is not simply A saved along."""
    a = problem.observations.a if problem.observations else None
    is_a = a is not None and any(
        a.shape == each.shape and np.array_equal(dense(a[:3]), dense(each[:3]))
        for each in (values, values.T)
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
    if problem.design and problem.design.scaling:
        # They may be for the columns as given, or for the standardised ones.
        to_given = problem.reported(np.eye(problem.size))
        readings += [np.asarray(np.linalg.solve(to_given.T, each.T).T, float) for each in readings]
    filled = (_filled(each, problem) for each in readings)
    steps = min(filled, key=lambda each: _implausibility(each, problem, start))
    return np.ascontiguousarray(steps)


@np.errstate(all="ignore")
def _filled(steps: Array, problem: Problem) -> Array:
    """Drop the zeros or NaNs at the end of an array that was made too long beforehand."""
    used = np.flatnonzero(np.where(np.isnan(steps), 0, steps).any(axis=1))
    if not len(used) or used[-1] == len(steps) - 1 or not np.isfinite(steps[used[-1]]).all():
        return steps
    end, objective, origin = used[-1], problem.objective, np.zeros(problem.size)
    # A run may truly reach the origin, but not in one leap from where it had all but settled,
    # and it stays there only if nothing pulls it away.
    has_settled = len(used) > 2 and norm(steps[end] - steps[used[-2]]) < 0.1 * norm(steps[end])
    is_pulled = objective.proximal_step(-objective.gradient(origin), 1.0).any()
    is_left_over = len(steps) - end > 2 and (is_pulled or np.isnan(steps[-1]).all())
    return steps[: end + 1] if has_settled or is_left_over else steps


@np.errstate(all="ignore")
def _implausibility(steps: Array, problem: Problem, start: Array) -> tuple[bool, bool, float]:
    """Rank the readings of an array: from the start, then ending feasible, then ending lowest."""
    objective, end = problem.objective, steps[-1]
    is_feasible = np.isfinite(end).all() and _is_near(objective.proximal_step(end, 0.0), end)
    height = float(np.fmin(objective.value(end), np.inf))
    return not _is_near(steps[0], start), not is_feasible, height


def _is_near(x: Array, other: Array) -> bool:
    return norm(x - other) <= 1e-4 * norm(other)
