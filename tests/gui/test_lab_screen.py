"""What the lab's steps put on show, in a laptop's window."""

import pytest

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
