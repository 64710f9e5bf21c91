"""The Data tab shows the file, and changes roles, rows and the format with a click."""

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication
from scipy.io import savemat

from descent_lab.core.experiment import storage
from descent_lab.gui.views.data.roles import Role

CARS = "Cars\nmpg,weight,make,year\n30,2,a,70\n25,3,b,72\n?,3,b,73\n19,4,a,71\n11,6,b,75\n"


def column_named(user, name):
    cells, across = user.view.grid.cells, Qt.Orientation.Horizontal
    return [cells.headerData(at, across) for at in range(cells.columnCount())].index(name)


def give(user, name, role):
    header = user.view.grid.header
    place = header.buttons(column_named(user, name))[role]
    user.click(header.viewport(), place.center().toTuple())


def cell(user, row, column):
    grid = user.view.grid
    return grid.viewport(), grid.visualRect(grid.cells.index(row - 1, column))


def tick(user, row):
    viewport, place = cell(user, row, 0)
    user.click(viewport, (place.left() + 12, place.center().y()))


def reasons(user):
    cells = user.view.grid.cells
    return [cells.index(row, 0).data() for row in range(cells.rowCount())]


def fitted(user):
    return user.view_state.result.setup.problem.design.data


def test_one_click_gives_a_role(user):
    user.drop(user.write("cars.csv", CARS))
    assert user.view.name == "data"
    assert "year against mpg and weight, with an intercept" in user.words(user.view)
    assert reasons(user) == ["note", "header", "", "", "no mpg", "", ""]
    give(user, "mpg", Role.RESPONSE)
    give(user, "make", Role.PREDICTOR)
    assert fitted(user).names == ("intercept", "weight", "make=b")
    assert list(fitted(user).b) == [30, 25, 19, 11]
    give(user, "mpg", Role.UNUSED)
    assert "Click b under" in user.words(user.view)
    give(user, "year", Role.RESPONSE)
    assert user.view.model.text() == "year against weight and make, with an intercept"
    user.press("Ctrl+Z")
    assert fitted(user).target_name == "mpg"


def test_rows_are_left_out_put_back_and_saved(user):
    user.drop(user.write("cars.csv", CARS))
    tick(user, 4)
    assert (reasons(user)[3], list(fitted(user).b)) == ("left out by you", [70, 71, 75])
    viewport, place = cell(user, 4, 2)
    assert user.has_colour_at(viewport, user.view_state.look.grid, place.topLeft().toTuple())
    storage.save(user.session.snapshot(), user.folder / "cars.toml")
    tick(user, 4)
    assert list(fitted(user).b) == [70, 72, 71, 75]
    user.drop(user.folder / "cars.toml")
    assert list(fitted(user).b) == [70, 71, 75]


def test_a_question_is_answered_with_a_button_or_cancelled(user):
    before = user.view.name
    path = user.write("dose.csv", "dose,signal\n1,2\n2,4\n3,6\n4,8\n10,20\n")
    user.drop(path)
    assert "equals the sums" in user.words(user.view) and not user.sidebar.isEnabled()
    user.click(user.button(user.view, "Cancel"))
    assert (user.view.name, user.sidebar.isEnabled(), user.session.can_undo) == (
        before,
        True,
        False,
    )
    user.drop(path)
    user.click(user.button(user.view, "Keep it as data"))
    assert (len(fitted(user).b), user.view.name) == (5, "fit")


def test_a_format_that_was_guessed_wrongly_is_put_right(user):
    (user.folder / "odd.txt").write_bytes("масса:длина\n1:2\n2:5\n3:7\n".encode("cp1251"))
    user.drop(user.folder / "odd.txt")
    user.type(user.view.format_bar.fields["separator"], ":")
    assert list(fitted(user).b) == [2, 5, 7]
    user.pick(user.view.format_bar.fields["encoding"], "cp1251")
    assert user.view.model.text() == "длина against масса, with an intercept"
    user.type(user.view.format_bar.fields["header"], "top")
    assert "is not a row" in user.message


def test_variables_are_chosen_from_a_mat_file(user):
    savemat(user.folder / "v.mat", {"p": [1, 2, 4], "q": [2, 5, 7], "r": [3, 1, 9]})
    user.drop(user.folder / "v.mat")
    give(user, "r", Role.RESPONSE)
    give(user, "p", Role.PREDICTOR)
    tick(user, 2)
    assert (fitted(user).model, list(fitted(user).b)) == ("r against p, with an intercept", [3, 9])


def test_a_new_system_is_typed_and_edited(user):
    user.menu("File", "New A and b")
    user.type(user.view.text, "A = [1 0; 0 2; 0 0]; b = [3; 4; 1]", then="Ctrl+Return")
    assert user.view_state.result.setup.reference.x == pytest.approx([3, 2])
    viewport, place = cell(user, 2, column_named(user, "b"))
    user.click(viewport, place.center().toTuple())
    user.press("F2")
    QTest.keyClicks(QApplication.focusWidget(), "1/2")
    user.press("Return")
    user.rest()
    assert np.allclose(user.view_state.result.setup.reference.x, [3, 0.25])
    assert "b = [3; 1/2; 1]" in user.view.text.toPlainText()


def test_a_figure_made_on_the_data_tab_shows_the_fit(user):
    user.drop(user.write("cars.csv", CARS))
    user.with_file("Ctrl+E", user.folder / "cars.svg")
    user.rest()
    assert "<desc>Fit, " in (user.folder / "cars.svg").read_text("utf-8")


def test_a_stopwatch_is_read_as_the_user_answers(user):
    user.drop(user.write("growth.csv", "Time,OD\n0:00,0.1\n5:00,0.16\n10:00,0.23\n"))
    user.click(user.button(user.view, "Minutes and seconds"))
    assert list(fitted(user).predictor) == [0, 300, 600]


def test_a_right_click_on_a_heading_offers_its_roles(user):
    user.drop(user.write("cars.csv", CARS))
    header = user.view.grid.header
    at = header.sectionViewportPosition(column_named(user, "weight")) + 20, 8
    user.click(header.viewport(), at, Qt.MouseButton.RightButton)
    menu = QApplication.activePopupWidget()
    entries = {action.text(): action for action in menu.actions() if not action.isSeparator()}
    assert "Leave out the selected rows" not in entries
    QTest.mouseClick(
        menu, Qt.MouseButton.LeftButton, pos=menu.actionGeometry(entries["unused"]).center()
    )
    user.come_back()
    assert fitted(user).names == ("intercept", "mpg")


def test_space_unticks_the_row_that_has_the_focus(user):
    user.drop(user.write("cars.csv", CARS))
    grid = user.view.grid
    grid.setFocus()
    grid.setCurrentIndex(grid.cells.index(2, 0))
    user.press("Down", "Space")
    assert list(fitted(user).b) == [70, 71, 75]
