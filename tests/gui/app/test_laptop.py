"""The window on a small screen: what folds away, and what stays readable."""

from dataclasses import replace

import pytest
from PySide6.QtCore import QSize
from PySide6.QtGui import QFontMetricsF

from descent_lab.core.experiment import examples
from descent_lab.core.experiment.description import Run
from descent_lab.gui.style.look import LIGHT
from descent_lab.gui.style.shorten import shorten_distinctly

# What a 1366×768 screen leaves under a title bar and above a task bar, at 100 % and at 150 %.
LAPTOP, SCALED_LAPTOP = QSize(1366, 696), QSize(910, 440)
LONG_NOTES = "\n\n".join(["Watch how the path crosses the valley again and again. " * 6] * 6)


def resize(user, size):
    user.window.resize(size)
    user.rest()


def plot_heights(user):
    panels = user.window.board.panels.values()
    return [plot.height() for panel in panels for plot in panel.plots if plot.isVisible()]


def test_every_lesson_fits_with_plots_that_can_be_read(user):
    resize(user, SCALED_LAPTOP)
    for name in examples.LESSONS:
        user.open(name, rules={"steps": 5}, all_plots=False)
        assert user.window.size() == SCALED_LAPTOP, name
        assert min(plot_heights(user)) >= 90, name
        assert user.window.headline.notes.isVisible(), name
        assert set(user.window.sliders.form.controls) == set(user.experiment.view.sliders), name


def test_every_view_fits_the_narrowest_window(user):
    resize(user, SCALED_LAPTOP)
    user.open("study-time", "momentum", rules={"steps": 3})
    for _ in user.window.board.gallery.names:
        user.press("T")
        assert user.window.size() == SCALED_LAPTOP, user.view.name


def test_the_first_example_keeps_its_results_on_a_laptop(user):
    resize(user, LAPTOP)
    assert user.window.records.isVisible()
    assert len(plot_heights(user)) == 4


def test_a_race_of_three_is_wholly_in_view(user):
    resize(user, QSize(1366, 730))
    user.open("course", "coordinate-descent", "levenberg-marquardt", "conjugate-gradient")
    table = user.window.records.results
    assert table.isVisible() and len(table.table.rows) > 4
    assert not table.verticalScrollBar().maximum()


def test_long_notes_scroll_and_the_tables_give_way_until_they_are_asked_for(user):
    window = user.window
    resize(user, LAPTOP)
    user.open("rates", notes=LONG_NOTES, view=replace(user.experiment.view, tab="path"))
    assert window.headline.scroller.verticalScrollBar().maximum() > 0
    assert not window.records.isVisible()
    user.click(user.button(window.transport, "Tables"))
    assert len(user.results()) >= 4
    assert min(plot_heights(user)) >= 90
    user.press("R")
    assert not window.records.isVisible()


def test_live_plots_take_turns_where_three_do_not_fit(user):
    resize(user, SCALED_LAPTOP)
    user.tab("Change", user.window.board.convergence.switch)
    assert [name for name, plot in user.plots.items() if plot.isVisible()] == ["change"]
    resize(user, LAPTOP)
    assert all(plot.isVisible() for plot in user.plots.values())


def test_run_labels_stay_distinct_in_a_narrow_table(user):
    resize(user, SCALED_LAPTOP)
    runs = [Run("momentum", {"learning_rate": rate, "momentum": 0.5}) for rate in (0.01, 0.02)]
    user.open("quadratic", *runs, Run("momentum", {"learning_rate": 0.01, "momentum": 0.6}))
    user.press("R")
    table = user.window.records.results
    names = [row["Solver"] for row in user.results() if row["Steps"]]
    assert len(set(names)) == 3
    assert max(map(table.fontMetrics().horizontalAdvance, names)) < table.columnWidth(0) - 22


@pytest.mark.parametrize("width", [70, 120, 200, 900])
def test_shortened_labels_differ_and_fit(qapp, width):
    metrics = QFontMetricsF(LIGHT.font())
    labels = [f"Gradient descent, rate {rate}, until steps reach 30" for rate in (0.1, 0.2, 0.21)]
    short = shorten_distinctly([*labels, "Adam"], metrics, width)
    assert len(set(short)) == 4
    assert short[-1] == "Adam"
    assert max(map(metrics.horizontalAdvance, short)) <= width + 1
