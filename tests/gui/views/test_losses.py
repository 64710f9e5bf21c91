"""Weights, intervals, diagnostics and logistic regression, as the user meets them."""

import numpy as np
import pytest
from fixtures.cases import as_table
from PySide6.QtCore import QPoint
from PySide6.QtWidgets import QMenu
from scipy.special import expit

from descent_lab.core.experiment import storage
from descent_lab.core.experiment.description import Experiment
from descent_lab.core.files.choice import Choice
from descent_lab.core.sources.data import Data
from descent_lab.gui.views.data.roles import Role

T = np.arange(1.0, 9)
Y = np.array([2.1, 3.9, 6.3, 7.7, 19.4, 11.5, 14.8, 15.1])
ERRORS = np.array([1, 1, 2, 1, 3, 1, 2, 1]) / 2
HOURS, PASSED = np.arange(1.0, 11), np.array([0, 0, 1, 0, 0, 1, 1, 0, 1, 1])


def test_a_column_becomes_the_weights_and_a_predictor_again(user):
    user.open(Data(pasted=as_table(t=T, k=ERRORS, y=Y)), "newton")
    grid = user.tab("Data").grid
    grid.setCurrentIndex(grid.cells.index(2, 2))
    grid.customContextMenuRequested.emit(QPoint(9, 9))
    user._choose_in(user.view.findChild(QMenu), ["weight"])
    user.come_back()
    assert user.view_state.problem.names == ("intercept", "t")
    expected = np.polyfit(T, Y, 1, w=ERRORS**0.5)[::-1]
    assert user.view_state.result.setup.reference.x == pytest.approx(expected)
    assert Role.WEIGHT in grid.header.buttons(2) and Role.WEIGHT not in grid.header.buttons(1)

    user.click(grid.header.viewport(), grid.header.buttons(2)[Role.PREDICTOR].center().toTuple())
    assert user.view_state.problem.names == ("intercept", "t", "k")
    assert not user.experiment.modifiers
    user.press("Ctrl+Z")
    assert grid.cells.role(2) is Role.WEIGHT


@pytest.mark.parametrize(("name", "error"), [("y", "y_err"), ("U/V", "dU/V")])
def test_an_error_column_is_offered_as_sigma_and_drawn_with_the_band(user, name, error):
    table = as_table(t=T, **{name: Y, error: ERRORS})
    user.open(Data(pasted=table, choice=Choice(("t",), name)), "newton")
    view = user.tab("Fit")
    user.click(user.button(user.sidebar, "Use it as σ"))
    line, covariance = np.polyfit(T, Y, 1, w=1 / ERRORS, cov=True)
    chi_squared = np.sum(((Y - np.polyval(line, T)) / ERRORS) ** 2)
    assert f"χ²\xa0{chi_squared:.6g}" in view.overall.text()
    plot, look = view.plot, user.view_state.look
    assert user.has_colour_at(plot, look.muted, plot.shown.place(5, Y[4] + 0.9 * ERRORS[4]))

    user.click(view.band)
    assert "95 % band" in user.drawn(plot).texts
    low = line[0] - 2.446912 * covariance[0, 0] ** 0.5
    assert user.number(user.rows(view.numbers)[1]["Lower 95 %"]) == pytest.approx(low, rel=1e-3)


def test_diagnostics_name_the_outlier_by_its_row_and_leave_under_huber(user):
    user.open(Data(pasted=as_table(t=T, y=Y)), "newton")
    view = user.tab("Residual diagnostics")
    for kind in ("Cook's distance", "Q-Q plot", "Leverage"):
        user.pick(view.kinds, kind)
        marks = user.drawn(view.plot).marks
        assert len(marks) == 8
        assert len(user.where(view.plot, user.view_state.look.caution))
    assert "6" in user.drawn(view.plot).texts

    user.choose(user.sidebar.problem.modifiers.add, "Loss")
    assert "influence" not in user.window.board.gallery.names
    view = user.tab("Fit")
    assert "beyond δ" in user.drawn(view.plot).texts
    assert len(user.rows(view.numbers)[0]) == 5  # with its standard error, t and p


def test_hubers_threshold_can_be_set_for_a_curve(user):
    user.open(Data(pasted=as_table(t=T, y=np.round(9 * np.exp(-T / 3) + (T == 5), 1))), "newton")
    modifiers = user.sidebar.problem.modifiers
    user.choose(modifiers.add, "Model")
    user.choose(modifiers.add, "Loss")
    threshold = modifiers.cards[-1].controls["threshold"]
    assert threshold.isVisible()
    user.type(threshold.input, "0.25")
    assert "δ = 0.25" in user.words(user.sidebar.problem)


def test_two_words_are_offered_logistic_regression(user):
    words = np.where(PASSED, "yes", "no")
    user.open(
        Data(pasted=as_table(t=HOURS, passed=words), choice=Choice(target="passed")), "newton"
    )
    user.click(user.button(user.sidebar, "Use logistic regression"))
    user.press("End")
    view, x = user.tab("Classes"), user.view_state.result.setup.reference.x
    assert expit(x[0] + x[1] * HOURS).sum() == pytest.approx(PASSED.sum())
    on_the_curve = view.sigmoid.shown.place(8, expit(x[0] + 8 * x[1]))
    # A dash of the exact fit may lie on top of it.
    assert user.has_colour_at(view.sigmoid, user.colour(), on_the_curve, 6)
    assert user.drawn(view.confusion).texts[2:] == ["4", "1", "1", "4", "80 % right", "no", "yes"]
    storage.save(user.experiment, user.folder / "saved.toml")
    assert storage.load(user.folder / "saved.toml").modifiers == user.experiment.modifiers


def test_separable_classes_in_an_unused_last_column_are_offered_ridge(user):
    words = np.where(HOURS > 5, "high", "low")
    user.open(Data(pasted=as_table(u=HOURS, v=HOURS % 3, y=words)), "newton")
    user.click(user.button(user.sidebar, "Use logistic regression"))
    assert user.view_state.result.setup.reference is None
    assert "no minimum" in user.words(user.sidebar.problem.suggestions)
    user.click(user.button(user.sidebar, "Add ridge"))
    assert "exact boundary" in user.drawn(user.tab("Classes").regions).texts
    assert not user.sidebar.problem.suggestions.isVisible()


def test_the_boundary_moves_to_the_exact_one(user):
    user.open("boundary", step=0)
    plot = user.view.regions
    intercept, across, up = user.view_state.result.setup.reference.x
    point = (-1, (across - intercept) / up)
    user.pixels(plot)
    assert not user.has_colour_at(plot, user.colour(), plot.shown.place(*point), 8)
    user.press("End")
    assert user.has_colour_at(plot, user.colour(), plot.shown.place(*point), 8)


def test_a_figure_of_classes_suits_the_columns_just_chosen_on_the_data_tab(user):
    data = Data(pasted=as_table(t=HOURS, v=HOURS % 3, passed=PASSED))
    logistic = Experiment(data).with_modifier_settings({"loss": "logistic"}).modifiers
    user.open(data, "newton", modifiers=logistic)
    view = user.tab("Classes")
    assert list(view.plots) == [view.regions, view.confusion]
    header = user.tab("Data").grid.header
    user.click(header.viewport(), header.buttons(2)[Role.UNUSED].center().toTuple())
    assert user.window.board.on_show[0] is view
    assert list(view.plots) == [view.sigmoid, view.confusion]
