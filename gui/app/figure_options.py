"""This module holds the command line's options for what a figure shows, and for its format."""

import argparse
from dataclasses import replace

from descent_lab.core.analysis.costs import EVALUATIONS, PASSES, STEP_AXIS, STEPS
from descent_lab.core.basics.full_width import half_width
from descent_lab.core.basics.language import tr
from descent_lab.core.basics.settings import OneOf
from descent_lab.core.experiment.description import (
    Experiment,
    read_figure,
    read_plots,
    read_sliders,
)
from descent_lab.core.experiment.figure_format import LOG_AXES
from descent_lab.core.reporting.tables import COST

_UNITS = (STEPS, EVALUATIONS, PASSES)


def add_figure_options(parser: argparse.ArgumentParser) -> None:
    """Add the options to a parser."""
    add = parser.add_argument_group(tr("figures")).add_argument
    add("--plots", metavar="NAME,…", help=tr("those on show, of tab, objective, change and error"))
    add(
        "--slider",
        action="append",
        metavar="NAME",
        help=tr("repeatable; a setting to put with the figure, such as solver.0.learning_rate"),
    )
    add("--step-axis", metavar="|".join(_UNITS), help=tr("what the live plots count"))
    add(
        "--cost",
        action=argparse.BooleanOptionalAction,
        help=tr("each run's work and rate of convergence, in the results"),
    )
    add("--figure-width", metavar="CM", help=tr("of exported figures"))
    add("--figure-height", metavar="CM", help=tr("of exported figures"))
    add("--font-size", metavar="POINTS", help=tr("of the labels in exported figures"))
    add(
        "--print-title",
        action=argparse.BooleanOptionalAction,
        help=tr("the title and the step, in exported figures"),
    )
    add(
        "--print-settings",
        action=argparse.BooleanOptionalAction,
        help=tr("the solvers' settings and the rules, in exported figures"),
    )
    add("--log-axes", metavar="|".join(LOG_AXES), help=tr("of exported plots against the step"))


def with_figure_options(experiment: Experiment, options: argparse.Namespace) -> Experiment:
    """Return the experiment with whichever of the options were given."""
    if options.plots is not None:
        names = [name.strip() for name in half_width(options.plots).split(",")]
        experiment = experiment.with_view(plots=read_plots(names))
    if options.slider:
        experiment = experiment.with_view(sliders=read_sliders(options.slider))
    switches = set(experiment.view.switches)
    if options.step_axis is not None:
        unit = OneOf("", "", _UNITS).read(options.step_axis, "--step-axis")
        switches = switches - {f"{STEP_AXIS}={each}" for each in _UNITS} | {f"{STEP_AXIS}={unit}"}
    if options.cost is not None:
        switches = switches | {COST} if options.cost else switches - {COST}
    experiment = experiment.with_view(switches=frozenset(switches))
    values = {
        "width": options.figure_width,
        "height": options.figure_height,
        "font_size": options.font_size,
        "title": options.print_title,
        "settings": options.print_settings,
        "log_axes": options.log_axes,
    }
    given = {key: value for key, value in values.items() if value is not None}
    return replace(experiment, figure=read_figure(given, experiment.figure))
