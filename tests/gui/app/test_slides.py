"""One idea on a slide: its plots, its sliders, its type and its keys."""

import pytest
from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QInputMethodEvent
from PySide6.QtWidgets import QApplication

from descent_lab.core.basics.errors import InputError
from descent_lab.core.experiment import examples, storage
from descent_lab.core.experiment.description import View
from descent_lab.gui.dialogs.guide import Guide
from descent_lab.gui.style.look import LIGHT
from descent_lab.gui.widgets.menus import Command

RATE = "solver.1.learning_rate"


def on_show(user):
    return [name for name, panel in user.window.board.panels.items() if panel.isVisible()]


def test_the_choice_of_plots_and_sliders_is_undone_saved_and_reopened(user):
    user.open("quadratic", "gradient-descent", "momentum", view=View("path"))
    user.menu("View", "Plots on show", "Objective")
    user.menu("View", "Sliders with the figure", "Momentum: rate")
    user.press("Ctrl+Z")
    assert not user.window.sliders.isVisible()
    user.press("Ctrl+Y")
    user.with_file("Ctrl+S", user.folder / "slide.toml")
    user.open("course")
    user.with_file("Ctrl+O", user.folder / "slide.toml")
    assert on_show(user) == ["tab", "change", "error"]
    assert list(user.window.sliders.form.controls) == [RATE]


def test_a_slider_works_on_the_projector_and_follows_its_run(user):
    view = View("path", plots=("error",), sliders=(RATE, "solver.9.momentum"))
    user.open("quadratic", "gradient-descent", "momentum", view=view)
    user.click(user.cards[0].remove)
    user.press("F5")
    assert on_show(user) == ["error"]
    [control] = user.window.sliders.form.controls.values()
    user.drag(control.slider, (40, 10), (30, 10), (20, 10))
    rate = user.experiment.runs[0].settings["learning_rate"]
    assert user.number(control.input.text()) == rate


def test_the_degree_slides_in_whole_numbers(user):
    user.open("study-time", view=View("fit", sliders=("problem.degree",)))
    slider = user.window.sliders.form.controls["problem.degree"].slider
    user.click(slider, (0.2 * slider.width(), 10))
    assert user.view_state.result.setup.problem.size == 4


@pytest.mark.parametrize("line", ['plots = ["errors"]', 'sliders = ["rate"]'])
def test_a_misspelt_plot_or_slider_is_named(tmp_path, line):
    path = tmp_path / "slide.toml"
    path.write_text(f'format = 2\n[problem]\nkind = "valley"\n[view]\n{line}\n')
    with pytest.raises(InputError, match=line.split('"')[1]):
        storage.load(path)


def test_a_tab_returns_to_its_last_view_and_saved_names_find_their_tab(user):
    gallery = user.window.board.gallery
    user.open("course", view=View("spectrum"))
    assert gallery.tabs.tabText(gallery.tabs.currentIndex()) == "Solution"
    user.tab("Path", gallery.tabs)
    assert user.tab("Solution", gallery.tabs).name == "spectrum"


def test_the_clicker_walks_through_stages_before_steps(user):
    user.open("backprop", step=0, rules={"steps": 3})
    user.press("PgDown", "PgDown")
    assert user.view_state.step == 0
    user.press(*["PgDown"] * 8)
    assert user.view_state.step == 1
    user.tab("Solution")
    user.press("PgDown", "PgDown")
    assert user.view_state.step == 3


def test_type_grows_with_the_screen_and_has_a_size_of_its_own_when_presenting(user):
    screens = [QSize(910, 512), QSize(1366, 768), QSize(1920, 1080)]
    scales = [LIGHT.sized_for(screen, is_projected=True).scale for screen in screens]
    assert scales == pytest.approx([1, 1.33, 1.88], abs=0.011)
    user.press("]", "]")
    assert user.sidebar.solvers.add.font().pixelSize() == 16
    user.press("F5", "[", "F5")
    assert user.window.appearance.text_size == 125


def test_leaving_the_full_screen_through_the_system_ends_the_presentation(user):
    user.press("F5")
    user.until(user.window.isFullScreen)
    user.window.windowHandle().setWindowStates(Qt.WindowState.WindowNoState)
    user.until(user.sidebar.isVisible)
    assert not user.view_state.look.is_projected


def test_no_mac_key_needs_fn_or_belongs_to_the_system(user, monkeypatch):
    commands = [command for menu in user.window.menus for command in menu.commands()]
    with monkeypatch.context() as patch:
        patch.setattr("sys.platform", "darwin")
        keys = {each.identifier: Command.shortcuts(each) for each in commands}
    texts = [key.toString() for shortcuts in keys.values() for key in shortcuts]
    assert len(texts) == len(set(texts))
    assert "Meta+Tab" in texts and "Ctrl+Tab" not in texts
    assert [keys[name][0].toString() for name in ("present", "keys")] == ["Ctrl+Shift+F", "?"]


def test_letters_are_not_shortcuts_while_an_input_method_composes(user):
    user.open("quadratic")
    field = user.sidebar.rules.rows.fields["steps"]
    user.click(field)
    QApplication.sendEvent(field, QInputMethodEvent("ni", []))
    user.press("N")
    assert user.experiment.title == examples.example("quadratic").title


def test_clicking_a_solvers_name_selects_it(user):
    user.open("rates")
    user.click(user.cards[2].name)
    assert user.view_state.selected.index == 2
    assert all(run.shown for run in user.experiment.runs)


def test_the_clicker_takes_back_a_turn_to_the_last_stage(user):
    user.open("rates")
    user.press("F5", "End", "PgDown")
    assert user.experiment.example == "zigzag"
    user.press("PgUp")
    assert user.experiment.example == "rates"
    assert user.experiment.stage == len(user.experiment.stages) - 1


def test_help_opens_the_guide_and_follows_its_links(user):
    user.window.commands["guide"].trigger()
    browser = user.window.findChild(Guide).browser
    assert "There is no Run button" in browser.toPlainText()
    browser.anchorClicked.emit("methods.md#formulas")
    assert browser.source().fileName() == "methods.md"
    assert browser.verticalScrollBar().value() > 0


def test_a_plots_own_menu_chooses_the_plots_on_a_projector(user):
    user.open("quadratic", view=View("path"))
    user.press("F5")
    for title in ("Objective", "The tabs"):
        user.choose(user.button(user.window.board.panel("error"), "⋯"), "Plots on show", title)
    assert on_show(user) == ["change", "error"]
