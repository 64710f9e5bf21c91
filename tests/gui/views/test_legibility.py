"""What a lecturer needs to be able to see."""

import numpy as np
import pytest
from fixtures.cases import Arrays, gaussian

from descent_lab.core.experiment.description import Run
from descent_lab.core.sources.formula import Formula

BOWL = Formula("x^2 + 4y^2")


def descent(rate):
    return Run("gradient-descent", {"learning_rate": rate})


def test_the_saddle_is_marked_and_the_contours_have_levels(user):
    user.open("saddle", step=0, rules={"steps": 5})
    plot = user.view.plot
    drawn = user.drawn(plot)
    (cross,) = (mark for mark in drawn.marks if mark.symbol == "x")
    assert cross[:2] == pytest.approx(plot.shown.place(0, 0), abs=0.01)
    assert len(drawn.texts[drawn.texts.index("saddle") + 1 :]) >= 5


def test_a_path_shows_under_one_that_coincides_and_the_selected_one_is_on_top(user):
    user.open(BOWL, descent(0.1), descent(0.05), start=(4, 0), rules={"steps": 20})
    plot = user.view.plot
    on_both = plot.shown.place(2.2, 0)
    for selected, other in ((0, 1), (1, 0)):
        assert user.has_colour_at(plot, user.colour(selected), on_both, within=1)
        assert user.has_colour_at(plot, user.colour(other), on_both, within=3.5)
        user.press("S")


def test_a_diverging_path_numbers_the_steps_that_lie_on_one_line(user):
    user.open(BOWL, descent(1.05), start=(1, 0), rules={"steps": 8})
    plot = user.view.plot
    assert {"6", "8"} <= set(user.drawn(plot).texts)


def test_sixteen_runs_have_sixteen_colours(user):
    user.open("quadratic", *["gradient-descent"] * 16, rules={"steps": 2})
    assert len({mark.colour for mark in user.drawn(user.plots["error"]).marks}) == 16


@pytest.mark.parametrize(("steps", "is_log"), [(3, False), (60, True)])
def test_the_error_is_on_a_log_axis_where_a_run_converges(user, steps, is_log):
    user.open(BOWL, descent(0.1), start=(4, 1), rules={"steps": steps})
    low, middle, high = user.plots["error"].shown.up(np.array([1.0, 2, 4]))
    assert (high - middle) / (middle - low) == pytest.approx(1 if is_log else 2)


def test_the_surface_has_a_height_axis(user):
    user.open("rosenbrock", rules={"steps": 2})
    user.window.board.gallery.choose("surface")
    user.rest()
    assert {"f", "0", "1000", "2000"} <= set(user.drawn(user.view.plot).texts)


def test_the_stopping_rules_differ_and_their_axis_ends_at_rounding(user):
    user.open(BOWL, descent(0.1), start=(4, 1), rules={"steps": 9})
    user.window.board.gallery.choose("stopping")
    user.rest()
    plot = user.view.errors
    marks = user.drawn(plot).marks  # the rule on the error itself is a bare line
    assert len({mark.edge for mark in marks}) == len({mark.symbol for mark in marks}) == 3
    assert 1e-18 < plot.shown.y.value(0) < 1e-15


def test_a_solvers_predictions_are_hollow_beside_the_exact_ones(user):
    user.window.board.gallery.choose("fit")
    user.rest()
    kinds = {(mark.colour, mark.is_hollow) for mark in user.drawn(user.view.plot).marks}
    assert kinds == {(user.view_state.look.ink, False), (user.colour(), True)}


@pytest.mark.parametrize("columns", [3, 150])
def test_the_solution_can_be_zoomed_until_nothing_is_in_view(user, columns):
    user.open(Arrays(*gaussian(200, columns)), "steepest-descent", rules={"steps": 2})
    user.window.board.gallery.choose("solution")
    user.rest()
    plot = user.view.plot
    user.scroll(plot, (plot.shown.rect.left() + 2, plot.shown.rect.top() + 2), 30)
    assert not len(user.where(plot, user.colour()))
    assert "component of x" in user.drawn(plot).texts
    assert not user.message
