"""The views that a lecturer walks through: networks, direct methods, and one unknown."""

import numpy as np
import pytest

from descent_lab.core.exact.walkthrough import WALKTHROUGHS
from descent_lab.core.experiment import examples
from descent_lab.core.experiment.description import Run, View
from descent_lab.core.sources.networks import Iris


def test_backpropagation_shows_each_figure_only_once_it_is_computed(user):
    user.open("backprop", step=0, rules={"steps": 200})
    figures = ["0.5933", "0.7514", "E = 0.2984", "δ = 0.1385", "δ = 0.008771"]
    for known in range(1, 6):
        texts = user.drawn(user.view.plot).texts
        assert [figure for figure in figures if figure in texts] == figures[:known]
        assert "0.99" in texts
        user.press("PgDown")
    user.press("F5", *["PgDown"] * 14)
    assert user.view_state.step == 100


def test_a_unit_under_the_pointer_shows_its_strongest_weights(user):
    user.open("hidden-units", source=Iris((1,)), rules={"steps": 9})
    plot, x = user.view.plot, user.view_state.selected.trace.state(9).x
    wanted = {f"{weight:+.2f}".replace("-", "−") for weight in x[:7]}
    assert not wanted & set(user.drawn(plot).texts)
    user.hover(plot)
    assert wanted <= set(user.drawn(plot).texts)


def test_the_clicker_walks_every_direct_method_and_then_turns_the_lesson(user):
    user.open("direct-steps", view=View("direct-steps"))
    user.press("PgDown")
    assert {"AᵀA | Aᵀb", "52", "84"} <= set(user.drawn(user.view.plot).texts)
    for walk in WALKTHROUGHS.values():
        user.pick(user.view.methods, str(walk.title))
        assert user.view.plot.stages()[-1].displays[1].entries.ravel() == pytest.approx([1, 2, -1])
    user.press("PgUp")
    assert user.view.methods.currentText() == "Householder QR"
    user.press("F5", *["PgDown"] * 10)
    assert "x*" in user.drawn(user.view.plot).texts
    user.press("PgDown")
    assert user.experiment.example == examples.LESSONS[examples.LESSONS.index("direct-steps") + 1]


def test_a_large_matrix_offers_its_corner(user):
    view = user.tab("Direct methods, step by step")
    assert "A is 50 × 40" in user.drawn(view.plot).text
    user.click(user.button(view, "Corner of A"))
    corner = f"{user.view_state.problem.system.a[4, 2]:.4g}".replace("-", "−")
    assert corner in user.drawn(view.plot).texts


def test_one_unknown_draws_the_tangent_and_the_steps_on_the_graph(user):
    user.open("one-variable", Run("gradient-descent", {"learning_rate": 0.25}), step=1)
    graph = user.view.graph
    assert {"tangent, of slope −3", "step of 0.75", "1"} <= set(user.drawn(graph).texts)
    heads = [(mark.x, mark.y) for mark in user.drawn(graph).marks if mark.colour == user.colour()]
    assert np.abs(heads - graph.shown.place(-0.5, 3.25)).max() < 1
    user.click(graph, graph.shown.place(3, 5))
    assert user.experiment.start == pytest.approx([3], abs=0.02)
    user.open("quadratic")
    assert user.view.plot.isVisible() and not graph.isVisible()


def test_sliders_stand_beside_a_wide_figure_and_under_a_narrow_one(user):
    user.open("zigzag", all_plots=False)
    board, sliders = user.window.board, user.window.sliders
    for size, is_beside in (((1366, 696), True), ((910, 440), False)):
        user.window.resize(*size)
        user.rest()
        assert (sliders.x() > board.geometry().right()) == is_beside
