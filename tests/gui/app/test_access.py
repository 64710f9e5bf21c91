"""The window for those who use a screen reader or the keyboard alone, or who need contrast."""

import re

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QAccessible
from PySide6.QtWidgets import QApplication

from descent_lab.core.experiment.description import Run
from descent_lab.core.experiment.user_runs import recorded_run
from descent_lab.core.sources.formula import Formula
from descent_lab.gui.plotting.plot import Plot
from descent_lab.gui.views.tabs import LISTINGS

BOWL = Formula("x^2 + 4y^2 + 1")
SLOW = Run("gradient-descent", {"learning_rate": 0.1})
VIEWS_ON = {
    "study-time": ("path", "surface", "fit", "influence", "geometry", "solution", "spectrum"),
    "course": ("data", "rate-sweep", "stopping", "why", "direct-methods", "direct-steps"),
    "lasso": ("penalty", "departure"),
    "iris": ("classes", "network"),
    "backprop": ("walk",),
}


def description(widget):
    return QAccessible.queryAccessibleInterface(widget).text(QAccessible.Text.Description)


def heard(plot):
    """What a screen reader is told as Tab reaches the plot."""
    plot.clearFocus()
    plot.setFocus(Qt.FocusReason.TabFocusReason)
    return description(plot)


def each_view(user, example):
    own = [recorded_run(np.zeros((2, size(user, example))))] if example == "lasso" else []
    user.open(example, "gradient-descent", *own, rules={"steps": 9}, step=4)
    for name in VIEWS_ON[example]:
        user.window.board.gallery.choose(name)
        user.rest()
        assert user.view.name == name
        yield name


def size(user, example):
    user.open(example, rules={"steps": 1})
    return user.view_state.problem.size


def plots_on_show(user):
    return [plot for plot in user.window.findChildren(Plot) if plot.isVisible()]


def test_no_view_is_left_out_of_these_tests():
    assert {name for names in VIEWS_ON.values() for name in names} == set(LISTINGS)


def test_a_plot_says_what_it_shows_at_this_step(user):
    user.open(BOWL, SLOW, start=(4, 1), rules={"steps": 9}, step=1)
    objective = user.plots["objective"]
    assert heard(objective) == (
        "Objective against step k, at step 1 of 9. Gradient descent: 11.4; Exact solution: 1."
    )
    assert heard(user.view.plot) == (
        "y against x, at step 1 of 9. Gradient descent: x = 3.2, y = 0.2 and f = 11.4; "
        "Exact solution: x = 0, y = 0 and f = 1."
    )
    user.press("Right")
    user.until(lambda: "step 2 of 9. Gradient descent: 7.56;" in description(objective))


@pytest.mark.parametrize("example", VIEWS_ON)
def test_every_plot_has_a_sentence(user, example):
    for _ in each_view(user, example):
        for plot in plots_on_show(user):
            sentence = heard(plot)
            assert sentence == plot.placeholder_text() or len(sentence) > len(plot.topic()) + 4
            assert not re.search(r"\bnan\b|[{}]", sentence)


def test_a_sentence_keeps_back_what_a_question_hides(user):
    user.open("study-time", "steepest-descent", rules={"steps": 9})
    user.view_state.hide_after(2)
    for name in ("path", "fit", "solution"):
        user.window.board.gallery.choose(name)
        user.rest()
        for plot in plots_on_show(user):
            assert "at step 2 of 2" in heard(plot)
            assert "exact" not in heard(plot).lower()


def test_a_focused_plot_pans_with_alt_and_leaves_the_other_keys_to_the_window(user):
    user.open(BOWL, SLOW, rules={"steps": 9}, step=1)
    plot = user.view.plot
    plot.setFocus()
    before = plot.shown
    user.press("Alt+Right", "Alt+Up", "Right")
    assert plot.shown.x.low == pytest.approx(before.x.value(0.1), abs=0.02)
    assert plot.shown.y.low == pytest.approx(before.y.value(0.1), abs=0.02)
    assert user.view_state.step == 2
    user.press("Tab")
    assert QApplication.focusWidget() is not plot
