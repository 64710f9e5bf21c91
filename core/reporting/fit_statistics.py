"""This module words a regression's statistics and predictions for the user."""

import math

import numpy as np

from descent_lab.core.basics.language import tr
from descent_lab.core.basics.notation import number
from descent_lab.core.basics.settings import Number, Numbers
from descent_lab.core.exact.regression import Regression
from descent_lab.core.problems.linear.fit import Fit
from descent_lab.core.reporting.tables import ColumnRows, Table


def estimates_table(fit: Fit, found: Regression) -> Table:
    """Return a row for each term, with its estimate and how sure that is."""
    columns = [fit.names, found.estimates, found.standard_errors, found.t, found.p]
    return Table([tr("Term"), tr("Estimate"), tr("Standard error"), "t", "p"], ColumnRows(columns))


def overall(found: Regression) -> str:
    """Return the figures that describe the fit as a whole, on one line."""
    if found.r_squared_about == "mean":
        r_squared = f"R² {number(found.r_squared)}"
    else:
        r_squared = tr("R² about zero (no intercept) {value}", value=number(found.r_squared))
    parts = [
        r_squared,
        tr("adjusted R² {value}", value=number(found.adjusted_r_squared)),
        tr("residual standard error {value}", value=number(found.residual_standard_error)),
        f"F {number(found.f)}",
        tr("df {value}", value=number(found.degrees_of_freedom, 9)),
    ]
    return "  ·  ".join(parts)


@np.errstate(all="ignore")
def prediction(fit: Fit, found: Regression, typed: str) -> str:
    """Return the fitted value at the typed inputs, with its margins."""
    count, data = len(fit.inputs), fit.data
    values = np.array(Numbers(tr("This"), "", Number("", ""), count, count).read(typed))
    value, of_mean, of_point = (float(part[0]) for part in found.predict(fit.rows_for(values)))
    said = f"{data.target_name} = {number(value)}"
    if math.isnan(of_point):
        return said
    return tr(
        "{equation} ± {point} (95 %; the mean, ± {mean})",
        equation=said,
        point=number(of_point, 4),
        mean=number(of_mean, 4),
    )
