"""Writes a result's numbers as files for other programs."""

import re
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from descent_lab.core.analysis.notices import notices
from descent_lab.core.basics.arrays import Array, Matrix
from descent_lab.core.basics.atomic import replacing
from descent_lab.core.basics.errors import InputError, Progress, warnings_ignored
from descent_lab.core.basics.language import tr
from descent_lab.core.basics.notation import with_plain_numbers
from descent_lab.core.basics.settings import values_of
from descent_lab.core.basics.stored import without_none
from descent_lab.core.experiment.rules import MEASURES
from descent_lab.core.problems.observations import Observations
from descent_lab.core.references.fit import Fit
from descent_lab.core.reporting import fit_statistics
from descent_lab.core.reporting.summary import conditions
from descent_lab.core.reporting.tables import csv_file, spreadsheet_text
from descent_lab.core.running.results import Entry, Result
from descent_lab.core.running.trace import Trace
from descent_lab.core.user_solvers.histories import iterate_headings

MAX_ITERATE_VALUES = 2**25
"""A .mat file holds every iterate up to this many numbers, and evenly spaced ones past it."""

_BLOCK = 2000
_FIELD_NAME = re.compile(r"[a-zA-Z]\w{0,30}", re.ASCII)
"""MATLAB takes no other, and a user's keyword may be anything."""


def write_numbers(
    result: Result, path: Path, progress: Progress, with_iterates: bool = False
) -> None:
    """Write the kind of file that the path's suffix names. A MAT file always has the iterates."""
    if path.suffix.lower() == ".mat":
        write_mat(result, path, progress)
    else:
        write_csv(result, path, progress, with_iterates)


def write_csv(result: Result, path: Path, progress: Progress, with_iterates: bool = False) -> None:
    """Write one row for each run and step, the start included, and if asked with x in it."""
    unknowns = iterate_headings(result.setup.problem.size) if with_iterates else []
    names = _measures(result)
    with csv_file(path) as file:
        file.write(spreadsheet_text([["run", "solver", "step", *names, *unknowns]], ","))
        for entry in result.entries:
            trace = entry.trace
            lead = spreadsheet_text([[entry.label, trace.solver.name]], ",").rstrip()
            measured = [_measured(trace, name) for name in names]
            for first in range(0, trace.steps + 1, _BLOCK):
                progress(tr("Writing {name}", name=path.name), first / (trace.steps + 1))
                columns = [_cells(values[first : first + _BLOCK]) for values in measured]
                if with_iterates:
                    steps = range(first, min(first + _BLOCK, trace.steps + 1))
                    columns.append([",".join(_cells(trace.state(k).x)) for k in steps])
                rows = map(",".join, zip(*columns, strict=True))
                file.writelines(f"{lead},{k},{row}\n" for k, row in enumerate(rows, first))


def write_estimates(result: Result, path: Path, progress: Progress) -> None:
    """Write the table of estimates and intervals, and under it the fit's figures and its making."""
    fit = fit_statistics.best_fit(result)
    if fit_statistics.shown_statistics(fit):
        fit.intervals(progress)
    table, figures = fit_statistics.estimates_table(fit), fit_statistics.fit_figures(fit)
    notes = [conditions(result), *notices(result), *figures.split(fit_statistics.BETWEEN)]
    rows = [table.headers, *table.rows, [], *([note] for note in notes)]
    with csv_file(path) as file:
        file.write(spreadsheet_text(rows, ","))


def _measures(result: Result) -> list[str]:
    return [name for name in MEASURES if result.has(name)]


def _measured(trace: Trace, name: str) -> Array:
    """Return a measure at each step, as NaN where only other runs have it."""
    return trace[name] if name in trace else np.full(trace.steps + 1, np.nan)


def _cells(values: Array) -> list[str]:
    return repr(values.tolist())[1:-1].replace("nan", "").split(", ")


def write_mat(result: Result, path: Path, progress: Progress) -> None:
    """Write the problem, its exact solution and every run as a MAT file."""
    problem, reference = result.setup.problem, result.setup.reference
    variables: dict[str, Any] = {"names": np.array(problem.names, dtype=object)[:, None]}
    if linear := problem.linear:
        variables |= {"A": linear.a, "b": linear.b[:, None]}
    if reference:
        variables |= {"x_exact": reference.x[:, None], "f_exact": reference.objective}
        variables["coefficients"] = problem.reported(reference.x)[:, None]
    if fitted := result.setup.fit:
        variables |= _fit_variables(fitted)
    share = MAX_ITERATE_VALUES // max(len(result.entries), 1)
    if runs := [_run_struct(entry, _measures(result), share, progress) for entry in result.entries]:
        fields = [(name, object) for name in runs[0]]
        variables["runs"] = np.array([tuple(run.values()) for run in runs], fields)
    progress(tr("Writing {name}", name=path.name), None)
    text = "".join([*problem.names, *(with_plain_numbers(entry.label) for entry in result.entries)])
    _save(variables, path, text.isascii())


def write_problem(result: Result, path: Path) -> None:
    """Write A, b and the start as a MAT file, with nothing that is worked out from them."""
    problem = result.setup.problem
    variables: dict[str, Any] = {"x0": problem.reported(result.setup.start)[:, None]}
    if data := problem.observations:
        variables |= _data_variables(data, data.a, data.held_out.a if data.held_out else None)
    _save(variables, path, is_ascii=True)


def _data_variables(data: Observations, a: Matrix, a_test: "Matrix | None") -> dict[str, Any]:
    """Return A and b unweighted, as `lscov` takes them."""
    variables = {"A": a, "b": data.b[:, None]}
    if data.scales is not None:
        variables["weights"] = data.scales[:, None] ** 2
    if data.held_out:
        return variables | {"A_test": a_test, "b_test": data.held_out.b[:, None]}
    return variables


def _fit_variables(fit: Fit) -> dict[str, Any]:
    held_out = fit.design.held_out_columns if fit.data.held_out else None
    variables = _data_variables(fit.data, fit.design.columns, held_out)
    if fit.has_minimum:
        variables["residuals"] = fit.residuals[:, None]
    if statistics := fit.statistics:
        variables["standard_errors"] = statistics.standard_errors[:, None]
        variables["confidence_intervals"] = fit.intervals()
        if (covariance := statistics.covariance_matrix()) is not None:
            variables["covariance"] = covariance
    return variables


def _save(variables: dict[str, Any], path: Path, is_ascii: bool) -> None:
    """Write through SciPy, or through mat-io where that is installed and the text needs it.

    MATLAB and SciPy read either. Octave cuts short any text beyond ASCII that SciPy has written.
    """
    if is_ascii or not find_spec("matio"):
        from scipy.io.matlab import MatWriteError, savemat

        save = partial(savemat, appendmat=False)
    else:
        with warnings_ignored():  # about pandas options
            from matio import save_to_mat
            from matio.utils.matclass import MatWriteError  # type: ignore[no-redef]

        save = partial(save_to_mat, version="v7", do_compression=False)
    try:
        with replacing(path) as draft:
            save(str(draft), variables)
    except (MatWriteError, OverflowError) as error:
        raise InputError(tr("A is too large for a version 5 .mat file.")) from error


def _run_struct(
    entry: Entry, measures: list[str], most_values: int, progress: Progress
) -> dict[str, Any]:
    trace = entry.trace
    settings = without_none(values_of(trace.solver))
    steps, iterates = _iterates(trace, most_values, progress)
    return {
        "label": with_plain_numbers(entry.label),
        "solver": trace.solver.name,
        "settings": {key: value for key, value in settings.items() if _FIELD_NAME.fullmatch(key)},
        "outcome": trace.outcome.name if trace.outcome else "",
        "steps": float(trace.steps),
        "coefficients": trace.setup.problem.reported(iterates[-1])[:, None],
        "iterates": iterates,
        "iterate_steps": steps[:, None],
        **{name: _measured(trace, name)[:, None] for name in measures},
    }


def _iterates(trace: Trace, most_values: int, progress: Progress) -> tuple[Array, Array]:
    size, spacing = trace.setup.problem.size, 1
    while trace.steps // spacing * size > most_values:
        spacing *= 2
    steps = [*range(0, trace.steps, spacing), trace.steps]
    iterates = np.empty((len(steps), size))
    for row, step in enumerate(steps):
        if not row % 16:
            progress(tr("Collecting the iterates"), row / len(steps))
        iterates[row] = trace.state(step).x
    return np.array(steps, dtype=float), iterates
