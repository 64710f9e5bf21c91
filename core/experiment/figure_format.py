"""Describes how an experiment's figures are exported."""

from dataclasses import dataclass

from descent_lab.core.basics.language import tr_lazy
from descent_lab.core.basics.settings import Number, OneOf, Switch, setting

LOG_AXES = {
    "as-shown": tr_lazy("As on the screen"),
    "none": tr_lazy("Neither"),
    "y": tr_lazy("Values"),
    "x": tr_lazy("Steps"),
    "xy": tr_lazy("Values and steps"),
}
PLAIN_FONT_SIZE = 9.0
"""A figure's text has this size, in points, before it is scaled."""


@dataclass(frozen=True)
class FigureFormat:
    """A figure format gives the size on paper, the size of type, and what is printed."""

    width: float = setting(
        Number(
            tr_lazy("Width"),
            tr_lazy("In centimetres. 0 suits the plots."),
            0,
            60,
            metavar="CM",
            option="figure_width",
        ),
        0.0,
    )
    height: float = setting(
        Number(
            tr_lazy("Height"),
            tr_lazy("In centimetres. 0 suits the width."),
            0,
            60,
            metavar="CM",
            option="figure_height",
        ),
        0.0,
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
        OneOf(tr_lazy("Log axes"), tr_lazy("In the plots against the step."), tuple(LOG_AXES)),
        "as-shown",
    )
