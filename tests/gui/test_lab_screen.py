"""What the lab's steps put on show, in a laptop's window."""

import pytest
from PySide6.QtWidgets import QAbstractButton, QComboBox, QLineEdit, QSlider, QTabBar, QWidget

MINE = """
def mine(problem, x):
    while True:
        g = problem.grad(x)
        x = x - (g @ g) / ((problem.A @ g) @ (problem.A @ g)) * g
        yield x
"""


@pytest.fixture
def student(user):
    user.window.resize(1358, 730)
    user.choose(user.cards[0].menu, "Duplicate")
    user.choose(user.cards[1].menu, "Give it its own")
    user.click(user.cards[1].rules.checks["relative-change"])
    return user


def test_the_first_screen_has_few_controls(user):
    user.window.resize(1358, 730)
    user.rest()
    kinds = QAbstractButton | QComboBox | QLineEdit | QSlider | QTabBar
    shown = [each for each in user.window.findChildren(QWidget) if each.isVisible()]
    assert sum(isinstance(each, kinds) for each in shown) < 40


def test_rarer_settings_wait_until_they_are_asked_for_or_set(user):
    sidebar, lines = user.sidebar, user.sidebar.rules.rows.lines
    rare = [lines["gradient-norm"], sidebar.start.point, sidebar.start.batch_size]
    rare += [sidebar.exact.method, sidebar.problem.controls["intercept"]]
    assert lines["relative-change"].isVisible() and not any(part.isVisible() for part in rare)
    user.click(sidebar.more)
    assert all(part.isVisible() for part in rare)
    user.click(check := sidebar.rules.rows.checks["gradient-norm"])
    user.click(sidebar.more)
    user.click(check)
    assert [part for part in rare if part.isVisible()] == rare[:1]
    user.open("course", batch_size=5, exact="svd")
    assert [part for part in rare if part.isVisible()] == rare[1:4]


def test_a_bare_system_has_no_regression_statistics(user):
    view = user.tab("Fit")
    assert "R²" not in user.words(view) and list(user.rows(view.numbers)[0]) == ["Term", "Estimate"]
    user.click(user.sidebar.problem.controls["intercept"].input)
    assert "R²" in user.words(view) and "Standard error" in user.rows(view.numbers)[0]


def test_a_verdict_names_no_unknown_where_many_share_the_fall(user):
    assert user.rows(user.window.records.results)[-1]["Solver"].endswith("by another 0.213.")


def test_only_the_lowest_live_plot_names_the_steps(user):
    def naming():
        shown = {slot: plot for slot, plot in user.plots.items() if plot.isVisible()}
        return [slot for slot, plot in shown.items() if "step k" in user.drawn(plot).text]

    assert naming() == ["error"]
    user.press("2")
    assert naming() == ["objective"]


def test_own_rules_unfold_without_the_other_settings(student):
    card = student.cards[1]
    assert not card.form.isVisible()
    student.click(card.more)
    assert not card.rules.isVisible()
    student.click(card.more)
    assert card.form.isVisible()
    assert card.rules.isVisible()


def test_the_verdict_on_a_new_solver_is_in_view(student):
    for _ in range(8):  # so that there are more rows than room
        student.choose(student.cards[0].menu, "Duplicate")
    student.drop(student.write("mine.py", MINE))
    table = student.window.records.results
    last = len(table.table.rows) - 1
    assert "matches" in table.table.rows[last][0]
    assert table.verticalScrollBar().maximum()
    assert table.rowViewportPosition(last) + table.rowHeight(last) <= table.viewport().height()


def test_an_untimed_run_is_not_counted_among_the_timings(user):
    user.drop(user.write("mine.py", MINE))
    view = user.tab("Direct methods")
    user.click(view.compare)
    assert "Times are" in view.caption()
    assert " 0 to " not in view.caption()
