"""The window for those who use a screen reader or the keyboard alone, or who need contrast."""

import re
from collections import defaultdict
from unittest.mock import patch

import numpy as np
import pytest
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QAccessible, QColor, QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from descent_lab.core.basics.language import LANGUAGES, current_language, set_language
from descent_lab.core.experiment.description import Run
from descent_lab.core.experiment.examples import ASSIGNMENTS
from descent_lab.core.experiment.user_runs import recorded_run
from descent_lab.core.sources.data import Data
from descent_lab.core.sources.formula import Formula
from descent_lab.gui.plotting.layer import Layer
from descent_lab.gui.plotting.plot import Plot
from descent_lab.gui.style.look import DARK, LIGHT, Look, mix
from descent_lab.gui.views.data.roles import Role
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


@pytest.mark.sweep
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


def ratio(first, second):
    """WCAG's contrast between colours of eight bits, which lie along the last axis."""
    shares = np.stack(np.broadcast_arrays(first, second)) / 255
    linear = np.where(shares <= 0.04045, shares / 12.92, ((shares + 0.055) / 1.055) ** 2.4)
    light = linear @ (0.2126, 0.7152, 0.0722) + 0.05
    return light.max(axis=0) / light.min(axis=0)


def rgb(colour):
    return QColor(colour).getRgb()[:3]


@pytest.mark.parametrize("look", [LIGHT, DARK], ids=["light", "dark"])
def test_the_colours_of_text_meet_aa_on_every_ground_of_the_widgets(look):
    grounds = (look.paper, look.panel, look.grid, mix(look.paper, look.accent, 0.13))
    for text in (look.ink, look.muted, look.accent, look.alarm, look.caution):
        assert ratio(rgb(text), [rgb(ground) for ground in grounds]).min() >= 4.5
    for colour in look.series:
        assert ratio(rgb(look.legible(colour)), [rgb(each) for each in grounds[:2]]).min() >= 4.5


def faint_texts(user, plot):
    """Those whose colour is too near that of most of the pixels that they cover."""
    texts, shades, write, shade = [], [], Layer.text, Look.legible

    def note_shade(*arguments):
        shades.append(shade(*arguments))
        return shades[-1]

    def note_text(layer, words, *arguments, **named):
        shades[:] = [layer.look.ink]
        box = write(layer, words, *arguments, **named).toRect() & plot.rect()
        texts.append((words, rgb(shades[-1]), box))
        return QRectF(box)

    with patch.object(Layer, "text", note_text), patch.object(Look, "legible", note_shade):
        pixels = user.pixels(plot)
    for words, colour, box in texts:
        if not box.isEmpty():
            covered = pixels[box.top() : box.bottom() + 1, box.left() : box.right() + 1]
            grounds, counts = np.unique(covered.reshape(-1, 3), axis=0, return_counts=True)
            if ratio(colour, grounds[counts.argmax()]) < 4.5:
                yield words


@pytest.mark.sweep
@pytest.mark.parametrize("theme", ["light", "dark"])
def test_text_on_plots_meets_aa_against_what_is_painted_behind_it(user, theme):
    user.window.appearance.set_theme(theme)
    pale = Run("gradient-descent", {"learning_rate": 0.9})
    for subject, *runs, view in (
        (Formula("x^2"), *[SLOW] * 5, pale, "path"),
        ("saddle", "path"),
        ("three-points", "geometry"),
        ("direct-steps", "direct-steps"),
        ("lasso", "penalty"),
        ("backprop", "walk"),
        ("iris", "classes"),
    ):
        user.open(subject, *runs, rules={"steps": 5})
        user.view_state.select(len(user.experiment.runs) - 1)
        user.window.board.gallery.choose(view)
        user.press(".", ".", ".")
        for plot in plots_on_show(user):
            assert not list(faint_texts(user, plot)), view


def tab_stops(user):
    stops = []
    user.press("Tab")
    while (focus := QApplication.focusWidget()) not in stops:
        stops.append(focus)
        user.press("Tab")
    return stops


@pytest.mark.sweep
@pytest.mark.parametrize("theme", ["light", "dark"])
@pytest.mark.parametrize("example", ["course", "scaling", "overshoot", ASSIGNMENTS[0]])
def test_the_focus_shows_on_every_control(user, example, theme):
    """At least a line as long as the control is high changes, by a contrast of 3."""
    user.window.appearance.set_theme(theme)
    user.open(example, staged=True)
    unseen = []
    for control in tab_stops(user):
        user.window.centre.setFocus()
        without = user.pixels(control)
        control.setFocus(Qt.FocusReason.TabFocusReason)
        changed = ratio(user.pixels(control), without) >= 3
        if changed.sum() < 2 * min(*changed.shape, 20):
            unseen.append((type(control).__name__, control.accessibleName(), int(changed.sum())))
        assert QAccessible.queryAccessibleInterface(control).text(QAccessible.Text.Name)
    assert not unseen, str(unseen)


def test_a_column_gets_its_role_from_the_keyboard(user):
    user.open(Data(pasted="u,v,y\n1,2,3\n2,1,5\n4,4,1\n3,0,0\n"), "steepest-descent", step=1)
    grid = user.tab("Data").grid
    user.press(*["Tab"] * (tab_stops(user).index(grid)))
    assert grid.hasFocus()
    user.press("Home", "Right", "Right", "Shift+F10")
    menu = QApplication.activePopupWidget()
    menu.setActiveAction(next(a for a in menu.actions() if a.text() == str(Role.UNUSED.words)))
    QTest.keyClick(menu, Qt.Key.Key_Return)
    user.come_back()
    assert "v" not in user.view_state.problem.names and "u" in user.view_state.problem.names


def test_the_arrows_go_on_stepping_after_a_click_in_a_table(user):
    user.open(BOWL, SLOW, rules={"steps": 9}, step=1)
    user.click(user.window.records.results.viewport(), (20, 30))
    user.press("Right")
    assert user.window.records.results.hasFocus() and user.view_state.step == 2


def test_enter_presses_the_focused_button(user):
    user.open(ASSIGNMENTS[0], staged=True)
    user.press("Ctrl+J", "1", "Return")
    answers = [stop for stop in tab_stops(user) if stop.accessibleName() == "Your answer"]
    assert description(answers[0]).startswith("Stop after 30 steps.")
    user.button(user.window.pane, "Check").setFocus()
    assert "No answer." not in user.words(user.window.pane)
    user.press("Return")
    assert "No answer." in user.words(user.window.pane)


def clashes(menu):
    """The entries that share an access key, in a menu and in those under it."""
    entries = defaultdict(list)
    for action in menu.actions():
        entries[QKeySequence.mnemonic(action.text()).toString()].append(action.text())
        if action.menu():
            action.menu().aboutToShow.emit()
            yield from clashes(action.menu())
    yield from (texts for key, texts in entries.items() if key and len(texts) > 1)


@pytest.mark.parametrize("language", LANGUAGES)
def test_no_menu_uses_an_access_key_twice(user, language, request):
    request.addfinalizer(lambda: set_language("en"))
    user.window.language.changing.emit(language)
    user.rest()
    assert current_language() == language
    assert not (found := list(clashes(user.window.menuBar()))), str(found)


def test_f6_goes_round_the_parts_of_the_window(user):
    window = user.window
    for part in (window.sidebar, window.board, window.records, window.transport, window.sidebar):
        user.press("F6")
        assert part.isAncestorOf(window.focusWidget())
    user.press("Shift+F6")
    assert window.transport.isAncestorOf(window.focusWidget())
