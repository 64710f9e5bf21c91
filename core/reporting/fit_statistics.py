"""A regression's statistics and predictions, as the user reads them."""

import math

import numpy as np

from descent_lab.core.basics.notation import number
from descent_lab.core.basics.settings import Number, Numbers
from descent_lab.core.exact.regression import Regression
from descent_lab.core.problems.linear.fit import Fit
from descent_lab.core.reporting.tables import ColumnRows, Table


def estimates_table(fit: Fit, found: Regression) -> Table:
    columns = [fit.names, found.estimates, found.standard_errors, found.t, found.p]
    return Table(["Term", "Estimate", "Standard error", "t", "p"], ColumnRows(columns))


def overall(found: Regression) -> str:
    figures = {
        "R²": found.r_squared,
        "adjusted R²": found.adjusted_r_squared,
        "RMSE": found.rmse,
        "F": found.f,
    }
    parts = [f"{name} {number(value)}" for name, value in figures.items()]
    return "  ·  ".join([*parts, f"df {number(found.degrees_of_freedom, 9)}"])


@np.errstate(all="ignore")
def prediction(fit: Fit, found: Regression, typed: str) -> str:
    count, data = len(fit.inputs), fit.data
    values = np.array(Numbers("This", "", Number("", ""), count, count).read(typed))
    value, of_mean, of_point = (float(part[0]) for part in found.predict(fit.rows_for(values)))
    said = f"{data.target_name} = {number(value)}"
    if math.isnan(of_point):
        return said
    return f"{said} ± {number(of_point, 4)} (95 %; the mean, ± {number(of_mean, 4)})"
