"""Themes, the projector, and use without a mouse."""

from itertools import pairwise

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QApplication,
    QComboBox,
    QLineEdit,
    QSlider,
    QTabBar,
    QTableView,
    QWidget,
    QWidgetItem,
)
from shiboken6 import Shiboken

from descent_lab.core.experiment import examples
from descent_lab.core.experiment.description import View
from descent_lab.gui.plotting.plot import Plot
from descent_lab.gui.style.look import DARK, LIGHT
from descent_lab.gui.views.strip import StepStrip

CONTROLS = (
    QAbstractButton | QComboBox | QLineEdit | QSlider | QTabBar | QTableView | Plot | StepStrip
)


def controls(window):
    return [
        widget
        for widget in window.centralWidget().findChildren(QWidget)
        if isinstance(widget, CONTROLS) and widget.isVisible() and widget.isEnabled()
        if not isinstance(widget.parent(), CONTROLS)
    ]


def test_themes_reach_every_part(user):
    user.open("rates")
    for name, look, other in (("Dark", DARK, LIGHT), ("Light", LIGHT, DARK)):
        user.menu("View", "Theme", name)
        assert (user.pixels(user.window).mean() < 70) == (look is DARK)
        for part in (user.view, user.plots["error"], user.cards[1], user.window.records):
            assert len(user.where(part, look.colour(1))) > 10
            assert len(user.where(part, other.colour(1))) < 10
        assert user.stale_pixels(user.window.board) == 0


def test_it_fits_a_small_screen_on_every_tab(user):
    for name in ("stopping-rules", "scaling", "iris", "backprop"):
        user.open(name, rules={"steps": 9})
        for _ in user.window.board.gallery.names:
            user.press("T")
            least = user.window.minimumSizeHint()
            assert least.width() <= 1280
            assert least.height() <= 680


def test_presentation_mode(user):
    window = user.window
    user.open("rates", step=8, view=View("path"))
    thin = len(user.where(user.view.plot, user.colour(2)))
    user.press("F5")
    user.until(window.isFullScreen)
    assert not any(part.isVisible() for part in (user.sidebar, window.menuBar(), window.records))
    assert len(user.where(user.view.plot, user.colour(2))) > 1.8 * thin
    assert "Gradient descent, rate 0.3" in user.drawn(window.headline.legend).texts
    assert not window.headline.notes.isVisible()
    user.press("H", "Shift+Right", "Shift+Right", "4")
    assert window.headline.notes.isVisible() and "eigenvalues" in window.headline.notes.text
    assert user.view_state.step == 10
    assert user.plots["error"].width() > 0.9 * window.width()
    user.press("Esc")
    assert user.view.isVisible()
    user.press("Esc")
    assert user.sidebar.isVisible()
    user.until(lambda: not window.isFullScreen())


def test_a_lecture_on_the_keyboard(user):
    user.press("F5")
    for place, name in enumerate(examples.LESSONS, 1):
        user.press("N")
        assert f"{place} of {len(examples.LESSONS)}" in user.words(user.window.headline)
        assert user.view.name == examples.example(name).view.tab
        assert user.window.minimumSizeHint().width() <= 1280
        assert user.window.minimumSizeHint().height() <= 720
    user.press("P")
    assert user.experiment.example == examples.LESSONS[-2]


def test_a_new_lesson_begins_with_its_first_solver(user):
    user.open("rates")
    user.press("S", "N", "P")
    assert user.view_state.selected.index == 0


@pytest.mark.parametrize("name", ["scaling", "backprop"])
def test_tab_reaches_every_control_in_reading_order(user, name):
    user.open(name, "momentum", "adam", rules={"steps": 9})
    user.click(user.cards[0].more)
    wanted, reached = controls(user.window), []
    add = user.sidebar.problem.modifiers.add
    (add if add.isEnabled() else user.sidebar.problem.examples).setFocus()
    for _ in wanted:
        reached.append(QApplication.focusWidget())
        user.press("Tab")
    assert set(reached) == set(wanted)
    window = user.window
    parts = [user.sidebar, window.headline, window.board.gallery, window.board.convergence]
    parts += [window.strip, window.records, window.transport]
    owners = [next(i for i, part in enumerate(parts) if part.isAncestorOf(w)) for w in reached]
    assert owners == sorted(owners)
    in_sidebar = reached[: owners.count(0)]
    heights = [w.mapTo(user.sidebar, QPoint(0, w.height() // 2)).y() for w in in_sidebar]
    assert all(lower > upper - 5 for upper, lower in pairwise(heights))
    user.press("Shift+Tab")
    assert QApplication.focusWidget() is reached[-1]


def test_every_control_has_a_name_and_a_tip(user):
    for name in ("scaling", "iris", "backprop"):
        user.open(name, "rmsprop", rules={"steps": 9})
        for _ in user.window.board.gallery.names:
            user.press("T")
            for control in controls(user.window):
                assert control.accessibleName()
                assert control.toolTip() or isinstance(control, QTableView | Plot | StepStrip)
                assert control.focusPolicy() & Qt.FocusPolicy.TabFocus


def test_a_focused_control_keeps_the_keys_that_it_needs(user):
    user.open("quadratic", "gradient-descent", step=1)
    rate = user.cards[0].controls["learning_rate"]
    rate.slider.setFocus()
    user.press("Left")
    assert user.number(rate.input.text()) < 0.19
    user.cards[0].shown.setFocus()
    user.press("Space")
    assert not user.experiment.runs[0].shown
    assert not user.window.playback.playing


def test_the_shortcut_sheet_lists_every_key_and_none_clash(user):
    actions = user.window.commands.values()
    keys = [key.toString() for action in actions for key in action.shortcuts()]
    assert len(keys) == len(set(keys))
    user.press("F1")
    sheet = user.words(QApplication.activeModalWidget())
    for action in actions:
        assert not action.shortcuts() or action.text().replace("&", "").rstrip("…") in sheet


def test_tabbing_outlives_the_controls_that_it_has_passed(user):
    """A Python wrapper that outlives its C++ object corrupts whatever takes its place."""
    user.open("rosenbrock", rules={"steps": 1})
    user.press("Tab")
    user.open("course")
    wrappers = Shiboken.getAllValidWrappers()
    assert not any(isinstance(each, QWidgetItem) for each in wrappers)


def test_a_new_formula_is_ready_to_be_typed_over(user):
    user.press("Ctrl+N")
    QTest.keyClicks(QApplication.focusWidget(), "sin(x) + y^2")
    user.press("Return")
    assert user.experiment.source.text == "sin(x) + y^2"


def test_a_letter_is_a_shortcut_again_once_a_number_is_entered(user):
    user.open("convexity")
    user.type(user.sidebar.rules.rows.fields["steps"], "1")
    user.press("N")
    assert user.experiment.title == "When to stop"
    assert user.view_state.selected.index == 1


def test_a_lecturer_can_bring_back_the_sidebar_and_keep_the_notes(user):
    user.open("quadratic")
    user.press("F5")
    assert not (user.sidebar.isVisible() or user.window.headline.notes.isVisible())
    user.press("B", "H", "N")
    assert user.sidebar.isVisible() and user.window.headline.notes.isVisible()
    assert user.sidebar.solvers.add.font().pixelSize() == 13


def test_a_regression_opens_on_its_fit(user):
    user.window.documents.open_files([user.write("a.csv", "t,y\n100,2\n101,3\n103,4\n")])
    user.rest()
    assert user.view.name == "fit"
    assert "crawls" in user.words(user.sidebar.problem)
