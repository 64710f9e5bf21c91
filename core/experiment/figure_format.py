"""Describes how an experiment's figures are exported."""

from dataclasses import dataclass
from typing import Any

from descent_lab.core.basics.language import Words, tr, tr_lazy
from descent_lab.core.basics.settings import Number, OneOf, Switch, Text, setting
from descent_lab.core.formula.terms import summands
from descent_lab.core.problems.problem import Problem

LOG_AXES = {
    "as-shown": tr_lazy("As on the screen"),
    "none": tr_lazy("Neither"),
    "y": tr_lazy("Vertical"),
    "x": tr_lazy("Horizontal"),
    "xy": tr_lazy("Both"),
}
PLAIN_FONT_SIZE = 9.0
"""A figure's text has this size, in points, before it is scaled."""
RACE = "race"
"""The view's switch, as `race=on` or `race=off`, for whether the solvers are shown with a fit."""
BAND = "band"
"""The view's switch that shows a line's intervals, and hides a curve's."""


def why_no_residuals(_: object, problem: Problem) -> str | None:
    """Say why there is no fit that could be shown by itself, over its residuals."""
    if problem.design and problem.design.data.loss.is_of_residuals:
        return None
    return tr("It is for a least-squares fit to data.")


def why_no_terms(_: object, problem: Problem) -> str | None:
    data = problem.observations
    model = data.typed_model if data and data.predictor is not None else None
    if model and len(summands(model.term)) > 1:
        return None
    return tr("It is for a model that is a sum, with one predictor.")


def _length(label: Words, help: Words, option: str) -> Any:
    return setting(Number(label, help, 0, 60, metavar="CM", option=option), 0.0)


@dataclass(frozen=True)
class FigureFormat:
    width: float = _length(
        tr_lazy("Width"), tr_lazy("In centimetres. 0 suits the plots."), "figure_width"
    )
    height: float = _length(
        tr_lazy("Height"), tr_lazy("In centimetres. 0 suits the width."), "figure_height"
    )
    font_size: float = setting(
        Number(tr_lazy("Font size"), tr_lazy("Of the labels, in points."), 5, 36, metavar="POINTS"),
        PLAIN_FONT_SIZE,
    )
    title: bool = setting(
        Switch(
            tr_lazy("Print the title"),
            tr_lazy("Leave it out where a caption will stand."),
            option="print_title",
        ),
        True,
    )
    settings: bool = setting(
        Switch(
            tr_lazy("Print the settings"),
            tr_lazy("The solvers' settings, and the rules."),
            option="print_settings",
        ),
        True,
    )
    log_axes: str = setting(
        OneOf(
            tr_lazy("Log axes"),
            tr_lazy("In the plots against the step, or of a fit by itself."),
            tuple(LOG_AXES),
        ),
        "as-shown",
    )
    x_label: str = setting(
        Text(tr_lazy("x label"), tr_lazy("Your own name for the first plot's horizontal axis.")), ""
    )
    y_label: str = setting(
        Text(tr_lazy("y label"), tr_lazy("Your own name for the first plot's vertical axis.")), ""
    )
    residuals: bool = setting(
        Switch(tr_lazy("Residuals"), tr_lazy("Plot them under the fit."), idle=why_no_residuals),
        True,
    )
    terms: bool = setting(
        Switch(tr_lazy("Each term"), tr_lazy("Draw each term of a sum."), idle=why_no_terms), False
    )
