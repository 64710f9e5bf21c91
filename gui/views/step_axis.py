"""Decides what the live plots count along their shared axis: steps, or work."""

from functools import partial

from PySide6.QtWidgets import QMenu

from descent_lab.core.analysis.costs import EVALUATIONS, PASSES, STEP_AXIS, STEPS, cost
from descent_lab.core.basics.language import Words, tr, tr_lazy
from descent_lab.gui.model.playback import LOG_STEPS
from descent_lab.gui.model.view_state import ViewState
from descent_lab.gui.plotting.scales import LogStepScale, Scale
from descent_lab.gui.widgets.menus import add_checkable

_CHOICES = {
    STEPS: tr_lazy("Against steps"),
    EVALUATIONS: tr_lazy("Against evaluations"),
    PASSES: tr_lazy("Against passes over the data"),
}
_LABELS = {
    STEPS: tr_lazy("step k"),
    EVALUATIONS: tr_lazy("evals"),
    PASSES: tr_lazy("passes"),
}
"""These are short, so that a low plot can set them on the line of its ticks."""


def _offered(view_state: ViewState) -> dict[str, Words]:
    has_rows = view_state.problem.rows
    return {unit: words for unit, words in _CHOICES.items() if unit != PASSES or has_rows}


def axis_unit(view_state: ViewState) -> str:
    return view_state.chosen(STEP_AXIS, _offered(view_state))


def step_scale(view_state: ViewState) -> Scale:
    """Return the axis that holds every run. Steps count in epochs where all runs share them."""
    unit, traces = axis_unit(view_state), [entry.trace for entry in view_state.result.entries]
    label, every, end = str(_LABELS[unit]), 1, view_state.steps
    if unit != STEPS:
        end = max((cost(trace, unit, view_state.steps) for trace in traces), default=1)
    elif len(epochs := {trace.measured_every for trace in traces}) == 1 and max(epochs) > 1:
        label, every = tr("epoch"), max(epochs)
    kind = LogStepScale if view_state.is_on(LOG_STEPS) else Scale
    return kind.around(
        [0, end or 1], pad=0, label=label, whole=unit != PASSES or end > 3, unit=every
    )


def add_axis_choices(menu: QMenu, view_state: ViewState) -> None:
    menu.addSeparator()
    for unit, words in _offered(view_state).items():
        choose = partial(view_state.choose, STEP_AXIS, unit)
        add_checkable(menu, str(words), unit == axis_unit(view_state), choose)
