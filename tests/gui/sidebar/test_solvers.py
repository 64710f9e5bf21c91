import numpy as np
import pytest
from PySide6.QtWidgets import QMenu

from descent_lab.core.experiment.description import MAX_RUNS, Run
from descent_lab.core.solvers import SOLVERS

HESSIAN, MINIMUM = np.array([[4, 2], [2, 2]]), np.array([-1, 1.5])


def error_after(steps, rate):
    """Of fixed-rate descent on the worked quadratic."""
    return np.linalg.norm(np.linalg.matrix_power(np.eye(2) - rate * HESSIAN, steps) @ MINIMUM)


@pytest.fixture
def rate(user):
    user.open("quadratic", "gradient-descent", rules={"steps": 5})
    return user.cards[0].controls["learning_rate"]


def last_error(user):
    return pytest.approx(user.number(user.results()[1]["‖x − x*‖"]), rel=1e-6)


def test_adding_duplicating_hiding_and_removing(user):
    def raced():
        plot = user.plots["error"]
        return [run for run in range(3) if len(user.where(plot, user.colour(run))) > 100]

    user.choose(user.sidebar.solvers.add, "Gradient descent")
    assert raced() == [0, 1]
    assert "Gradient descent" in user.drawn(user.window.strip).texts[0]
    user.choose(user.cards[1].menu, "Duplicate")
    user.type(user.cards[2].controls["learning_rate"].input, "0.0001")
    assert raced() == [0, 1, 2]
    assert user.results()[3]["Solver"].endswith("0.0001")
    user.click(user.cards[1].shown)
    assert raced() == [0, 2]
    user.click(user.cards[0].remove)
    assert raced() == [2]
    user.click(user.cards[1].remove)
    assert user.drawn(user.plots["error"]).texts == ["Add a solver, or switch one on."]


def test_removing_a_run_leaves_the_same_one_selected(user):
    user.open("quadratic", "steepest-descent", "momentum", "adam")
    user.press("S")
    user.click(user.cards[0].remove)
    assert "Momentum" in user.drawn(user.window.strip).texts[0]


def test_no_more_can_be_added_than_can_run(user):
    user.open("quadratic", *["steepest-descent"] * MAX_RUNS)
    assert not user.sidebar.solvers.add.isEnabled()
    assert not user.choose(user.cards[0].menu)["Duplicate"]


def test_the_curves_follow_a_drag_that_is_undone_as_one(user, rate):
    before, seen = user.pixels(user.plots["error"]), set()
    with user.holding(rate.slider, (20, 8)) as move:
        for x in (30, 45, 60):
            move((x, 8))
            assert error_after(5, user.number(rate.input.text())) == last_error(user)
            seen.add(user.pixels(user.plots["error"]).tobytes())
    assert len(seen) == 3
    user.press("Ctrl+Z")
    assert (user.pixels(user.plots["error"]) == before).all()


def test_a_drag_that_outruns_the_worker_ends_at_its_last_value(user, rate, gate):
    gate.shut()
    user.is_patient = False
    user.drag(rate.slider, (20, 8), (30, 8), (60, 8))
    dragged_to = rate.input.text()
    gate.open()
    user.rest()
    assert error_after(5, user.number(dragged_to)) == last_error(user)


def test_a_typed_value_and_the_way_back_to_the_default(user, rate):
    default = 1 / np.linalg.eigvalsh(HESSIAN)[1]
    user.type(rate.input, "0.25")
    assert error_after(5, 0.25) == last_error(user)
    user.type(rate.input, "")
    assert error_after(5, default) == last_error(user)
    assert rate.input.text() == "0.191"


def test_undo_works_straight_after_typing(user, rate):
    user.type(rate.input, "0.25")
    user.type(rate.input, "0.125")
    user.press("Ctrl+Z")
    assert (rate.input.text(), error_after(5, 0.25)) == ("0.25", last_error(user))
    user.press("Ctrl+Shift+Z")
    assert (rate.input.text(), error_after(5, 0.125)) == ("0.125", last_error(user))


def test_a_refused_value_stays_to_be_mended(user, rate):
    before = user.results()
    for typed in ("-1", "fast", "nan", "<b>1"):
        user.type(rate.input, typed)
        assert f"must be a number above 0, not “{typed}”" in user.words(user.sidebar.solvers)
        assert (rate.input.text(), user.results()) == (typed, before)
        assert len(user.where(rate.input, user.view_state.look.alarm)) > 50
    user.press("Esc")
    assert rate.input.text() == "0.191"
    assert "must be" not in user.words(user.sidebar)


def test_a_click_elsewhere_enters_what_was_typed_where_it_was_typed(user):
    user.open("quadratic", "gradient-descent", "gradient-descent")
    user.type(user.cards[1].controls["learning_rate"].input, "0.25", then=None)
    user.click(user.cards[0].remove)
    assert [run.settings for run in user.experiment.runs] == [{"learning_rate": 0.25}]


@pytest.mark.parametrize("other", ["course", "valley"])
def test_half_typed_text_does_not_reach_another_experiment(user, rate, other):
    user.type(rate.input, "0.25", then=None)
    user.window.documents.open_example(other)
    user.rest()
    opened = user.experiment
    user.click(user.window.strip)
    assert user.experiment == opened
    assert "0.25" not in str(opened.runs)


def test_folded_settings_and_reset(user):
    user.open("quadratic", "adam")
    card = user.cards[0]
    assert not card.controls["beta2"].isVisible()
    user.click(card.more)
    user.type(card.controls["beta2"].input, "0.5")
    user.click(card.more)
    assert card.controls["beta2"].isVisible()
    user.choose(card.menu, "Reset")
    assert user.experiment.runs[0].settings == {}


def test_own_rules_ignore_the_shared_ones(user):
    user.open("course", "steepest-descent", Run("gradient-descent", rules={"steps": 7}))
    user.type(user.sidebar.rules.rows.fields["steps"], "12")
    assert [row["Steps"] for row in user.results()[1:]] == ["12", "7"]
    assert "Until step 7" in user.words(user.cards[1])
    user.choose(user.cards[1].menu, "Use the shared")
    assert [row["Steps"] for row in user.results()[1:]] == ["12", "12"]


def test_solvers_that_cannot_run_are_greyed_with_the_reason(user):
    user.type(user.sidebar.start.batch_size.input, "5")
    assert "It needs all the rows" in user.words(user.cards[0])
    offered = user.choose(user.sidebar.solvers.add)
    greyed = [text for text, enabled in offered.items() if not enabled]
    assert len(greyed) == sum(not solver.takes_mini_batches for solver in SOLVERS.values())
    assert set(greyed) <= {str(solver.title) for solver in SOLVERS.values()}
    groups = user.sidebar.solvers.add.menu().findChildren(QMenu)
    tips = [each.toolTip() for group in groups for each in group.actions() if not each.isEnabled()]
    assert len(tips) == len(greyed) and all("Set the batch size to 0" in tip for tip in tips)


def test_a_drag_ends_when_its_card_goes(user):
    user.choose(user.sidebar.solvers.add, "Gradient descent")
    with user.holding(user.cards[1].controls["learning_rate"].slider, (20, 8)) as move:
        user.is_patient = False
        user.press("Ctrl+Z", "Ctrl+Z")
        user.view_state.jobs.wait()
        move((50, 8))
    user.rest()
    assert len(user.cards) == 1


def test_one_click_gives_a_run_for_each_ticked_rule(user):
    user.open("course", rules={"steps": 30})
    rules = user.sidebar.rules
    assert not rules.compare.isVisible()
    user.click(rules.rows.checks["relative-change"])
    user.click(rules.compare)
    entries = user.view_state.result.entries
    assert [(entry.label, entry.trace.outcome.name) for entry in entries] == [
        ("Steepest descent, until step 30", "steps"),
        ("Steepest descent, until relative change below 0.01", "relative-change"),
    ]
    assert not rules.compare.isVisible()
    user.press("Ctrl+Z")
    assert len(user.cards) == 1 and rules.compare.isVisible()
