"""A fit's curve, band and residuals as a table for other programs."""

from collections.abc import Iterator
from itertools import compress
from pathlib import Path

import numpy as np

from descent_lab.core.basics.arrays import Array, Indices, Matrix
from descent_lab.core.basics.atomic import replacing
from descent_lab.core.basics.errors import InputError
from descent_lab.core.basics.language import tr
from descent_lab.core.basics.matrices import dense
from descent_lab.core.basics.progress import Progress
from descent_lab.core.problems.problem import required
from descent_lab.core.references.fit import Fit
from descent_lab.core.reporting.tables import ColumnRows, spreadsheet_text
from descent_lab.core.running.results import Result

_SAMPLES, _BLOCK = 200, 2000


def best_fit(result: Result) -> Fit:
    """Return the fit at x*, or raise `InputError`."""
    if not ((fit := result.setup.fit) and fit.has_minimum):
        raise InputError(tr("There is no fit to data here, so there is no curve."))
    return fit


def write_curve(result: Result, path: Path, progress: Progress) -> None:
    """Write a line for each row of data and then, over one predictor, the curve's own."""
    data = (fit := best_fit(result)).data
    headers = ["kind", "row", "level", data.predictor_name, data.target_name]
    headers += ["fit", "lower_95", "upper_95", "residual"]
    is_kept = [True, True, bool(data.groups), data.predictor is not None, *[True] * 5]
    with replacing(path) as draft, draft.open("w", encoding="utf-8-sig", newline="") as file:
        file.write(spreadsheet_text([list(compress(headers, is_kept))], ","))
        for kind, numbers, levels, xs, b, rows in _blocks(fit):
            progress(tr("Writing {name}", name=path.name), None)
            low, middle, high = fit.band(dense(rows))
            names = [data.level_names[level] for level in levels] if data.groups else []
            columns = [[kind] * len(b), numbers, names, xs, b, middle, low, high, b - middle]
            file.write(spreadsheet_text(ColumnRows(list(compress(columns, is_kept))), ","))


def _blocks(
    fit: Fit,
) -> Iterator[tuple[str, Indices | Array, Indices, Array | None, Array, Matrix]]:
    data, design = fit.data, fit.design
    parts = {"fitted": data, "held_out": data.held_out, "out_of_range": data.out_of_range}
    for kind, part in parts.items():
        for first in range(0, count := len(part.b) if part else 0, _BLOCK):
            some = required(part).taking(np.arange(first, min(first + _BLOCK, count)))
            rows = design.in_solvers_units(some.a)
            yield kind, some.row_numbers, some.level_of_row, some.predictor, some.b, rows
    if data.predictor is not None:
        xs = _samples(data.predictor)
        blank = np.full(_SAMPLES, np.nan)
        for level in range(len(data.level_names) or 1):
            yield "curve", blank, np.full(_SAMPLES, level), xs, blank, design.rows_for(xs, level)


def _samples(predictor: Array) -> Array:
    """Spread half of them evenly and half as the data lie, so that doses over decades all show."""
    known = np.unique(predictor)
    shares = (known - known[0]) / (np.ptp(known) or 1) + np.linspace(0, 1, len(known))
    return np.interp(np.linspace(0, 2, _SAMPLES), shares, known)
