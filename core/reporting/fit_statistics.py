"""A fit's statistics, curve and residuals, as tables for people and for other programs."""

import math
from collections.abc import Iterator
from itertools import compress
from pathlib import Path
from typing import Any, cast

import numpy as np

from descent_lab.core.basics.arrays import Array, Indices, Matrix, dense
from descent_lab.core.basics.errors import InputError, Progress
from descent_lab.core.basics.language import tr, trn
from descent_lab.core.basics.notation import number, number_within, percent
from descent_lab.core.basics.settings import Number, Numbers
from descent_lab.core.exact.estimates import Estimates
from descent_lab.core.exact.regression import LogisticEstimates, Regression
from descent_lab.core.problems.design import Design
from descent_lab.core.problems.loss import SQUARED
from descent_lab.core.problems.problem import required
from descent_lab.core.references.fit import Fit
from descent_lab.core.reporting.tables import (
    ColumnRows,
    Row,
    Table,
    Within,
    csv_file,
    spreadsheet_text,
)
from descent_lab.core.running.results import Result

MAX_CORRELATED = 40
BETWEEN = "  ·  "


def is_regression(design: Design) -> bool:
    """Tell whether statistics mean anything, as they don't for a bare system Ax ≈ b."""
    data = design.data
    is_bare = data.target_name == "b" and data.names[-1] == f"x{len(data.names)}"
    is_plain = data.scales is None and data.loss == SQUARED and not data.derivations
    return design.is_model or not (is_bare and is_plain)


def shown_statistics(fit: Fit) -> Estimates | None:
    return fit.statistics if is_regression(fit.design) else None


def within_intervals(fit: Fit, ends: Array) -> list[ColumnRows]:
    """Return the estimates and both ends of their intervals, with the digits that those need."""
    widths = ends[:, 1] - ends[:, 0]
    return [ColumnRows([each, widths], Within) for each in (fit.design.reported(fit.x), *ends.T)]


def estimates_table(fit: Fit, tests: bool = True, intervals: bool = True) -> Table:
    """Return a row for each term, with its estimate and, where statistics hold, how sure it is."""
    columns: dict[str, Any] = {tr("Term"): fit.design.names}
    columns[tr("Estimate")] = fit.design.reported(fit.x)
    if found := shown_statistics(fit):
        ends = fit.intervals() if intervals else found.intervals
        columns[tr("Estimate")], low, high = within_intervals(fit, ends)
        columns[tr("Standard error")] = found.standard_errors
        if tests:
            columns |= {found.score_name: found.t, "p": found.p}
        if intervals:
            columns |= {tr("Lower 95 %"): low, tr("Upper 95 %"): high}
    return with_further_rows(fit, Table(list(columns), ColumnRows(list(columns.values()))))


def with_further_rows(fit: Fit, table: Table) -> Table:
    """Add the held and the derived values to a table of names, estimates and standard errors."""
    held = fit.data.typed_model.held if fit.data.typed_model else {}
    further: list[Row] = [(tr("{name} (held)", name=name), value) for name, value in held.items()]
    for name, (x, error) in fit.derived.items():
        margin = error * fit.statistics.quantile() if fit.statistics else math.nan
        ends = {tr("Lower 95 %"): x - margin, tr("Upper 95 %"): x + margin}
        rest = (Within(ends[h], 4 * error) if h in ends else "" for h in table.headers[3:])
        further.append((name, Within(x, 4 * error), error, *rest))
    width = len(table.headers)
    rows = [[*row, *[""] * width][:width] for row in further]
    return Table(table.headers, [*table.rows, *rows]) if rows else table


@np.errstate(all="ignore")
def correlations_table(fit: Fit) -> Table | None:
    """Return the correlation of each pair of estimates, where it is known and not too large."""
    found = fit.statistics if len(names := fit.design.names) <= MAX_CORRELATED else None
    if found is None or (covariance := found.covariance_matrix()) is None:
        return None
    spreads = np.sqrt(covariance.diagonal())
    correlations = (covariance / spreads / spreads[:, None]).clip(-1, 1)
    return Table([tr("Correlation"), *names], ColumnRows([names, *correlations]))


def overall(found: Estimates) -> str:
    """Write each statistic of a fit as a whole, with its name."""
    if isinstance(found, LogisticEstimates):
        return BETWEEN.join(_logistic_figures(found))
    return BETWEEN.join(_least_squares_figures(cast(Regression, found)))


def fit_figures(fit: Fit) -> str:
    """Return those that hold for a model, and how well it predicts."""
    if not fit.has_minimum:
        return ""
    figures = [overall(found)] if (found := shown_statistics(fit)) else []
    if fit.is_penalised and fit.design.is_model:
        figures.append(tr("no standard errors under a penalty"))
    if fit.data.typed_model and isinstance(found, Regression) and found.aic and found.bic:
        figures += [f"AIC {number(found.aic)}", f"BIC {number(found.bic)}"]
    measures = {name: float(values[0]) for name, values in fit.design.measures(fit.x[None]).items()}
    if outliers := np.count_nonzero(fit.is_outlier):
        figures.append(trn("{count:,} row beyond δ", "{count:,} rows beyond δ", int(outliers)))
    if "train_accuracy" in measures:
        figures.append(tr("accuracy {share}", share=percent(measures["train_accuracy"])))
    if "test_accuracy" in measures:
        figures.append(tr("test accuracy {share}", share=percent(measures["test_accuracy"])))
        figures.append(tr("test loss {value}", value=number(measures["test_loss"], 4)))
    if "test_error" in measures:
        figures.append(tr("train error {value}", value=number(fit.train_error, 4)))
        figures.append(tr("test error {value}", value=number(measures["test_error"], 4)))
    return BETWEEN.join(figures)


def in_brief(fit: Fit) -> str:
    """Return the errors of a fit with rows held out, or else a straight line's equation."""
    data = fit.data
    if (errors := fit.design.measures(fit.x[None]).get("test_error")) is not None:
        train = tr("train error {value}", value=number(fit.train_error, 2))
        return train + BETWEEN + tr("test error {value}", value=number(errors[0], 2))
    is_line = data.adds_intercept and len(fit.x) == 2 and not data.typed_model
    if not (is_line and data.loss.is_of_residuals):
        return ""
    intercept, slope = fit.design.reported(fit.x)
    term = f"{'−' if slope < 0 else '+'} {number(abs(slope), 3)} × {data.predictor_name}"
    return f"{data.target_name} = {number(intercept, 3)} {term}"


def _least_squares_figures(found: Regression) -> Iterator[str]:
    if found.chi_squared is not None and found.reduced_chi_squared is not None:
        yield f"χ² {number(found.chi_squared)}"
        yield tr("χ²/df {value}", value=number(found.reduced_chi_squared))
    if found.chi_squared_p is not None:
        yield f"p(χ²) {number(found.chi_squared_p, 3)}"
    if found.r_squared_about == "mean":
        yield f"R² {number(found.r_squared)}"
    else:
        yield tr("R² about zero (no intercept) {value}", value=number(found.r_squared))
    yield tr("adjusted R² {value}", value=number(found.adjusted_r_squared))
    yield tr("residual standard error {value}", value=number(found.residual_standard_error))
    if found.sigma_rescaled is not None:
        yield tr("σ rescaled by the residuals") if found.sigma_rescaled else tr("σ as given")
    if not math.isnan(found.f):
        yield f"F {number(found.f)}"
    yield tr("df {value}", value=number(found.degrees_of_freedom, 9))


def _logistic_figures(found: LogisticEstimates) -> Iterator[str]:
    yield tr("log-likelihood {value}", value=number(found.log_likelihood))
    yield tr("mean cross-entropy {value}", value=number(found.mean_cross_entropy))
    yield tr("McFadden's R² {value}", value=number(found.pseudo_r_squared))


def prediction(fit: Fit, typed: str) -> str:
    """Return the fitted value at the typed inputs, with its margins where statistics hold."""
    count = len(fit.design.inputs)
    values = np.array(Numbers(tr("The point"), "", Number("", ""), count, count).read(typed))
    lines = (
        f"{name}: {_prediction(fit, fit.design.rows_for(values, level))}"
        for level, name in enumerate(fit.data.level_names)
    )
    return "\n".join(lines) or _prediction(fit, fit.design.rows_for(values))


@np.errstate(all="ignore")
def _prediction(fit: Fit, rows: Array) -> str:
    data, of_mean, of_point = fit.data, math.nan, math.nan
    if fit.statistics:
        _, of_mean, of_point = (float(part[0]) for part in fit.margins(rows))
    low, value, high = fit.band(rows)[:, 0]
    said = f"{fit.design.predicted_name} = {number_within(value, high - low, 6)}"
    if math.isnan(of_mean):
        return said
    if data.scales is not None or not data.loss.is_of_residuals:
        # A new point's own scatter is unknown, so only the mean has an interval.
        return tr(
            "{equation} (95 % for the mean: {low} to {high})",
            equation=said,
            low=number_within(low, high - low),
            high=number_within(high, high - low),
        )
    return tr(
        "{equation} ± {point} (95 % for a new reading; the mean, ± {mean})",
        equation=said,
        point=number(of_point, 4),
        mean=number(of_mean, 4),
    )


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
    with csv_file(path) as file:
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
