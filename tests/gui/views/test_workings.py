"""What the contours show of a trust region, a simplex and a barrier, with no switch on."""

import numpy as np

from descent_lab.core.experiment.description import Run, View
from descent_lab.core.sources.constraints import Constraints
from descent_lab.core.sources.formula import Formula

PATH = View("path")


def test_a_trust_region_shows_its_circle_and_the_trial_that_it_rejected(user):
    run = Run("trust-region", {"radius": 4.0})
    user.open(Formula("sqrt(1 + x^2 + y^2)"), run, start=(1.5, 0.0), view=PATH, step=0)
    plot = user.view.plot
    texts = user.drawn(plot).texts
    assert "quadratic model" in texts
    assert any(text.startswith("rejected: Δ = 4, ρ = −") for text in texts)
    # f falls from √3.25 to √1.25, and the model by 1.5/√3.25 − ½/3.25^1.5.
    assert "accepted: Δ = 1, ρ = 0.917" in texts
    assert user.has_colour_at(plot, user.colour(), plot.shown.place(1.5 - 0.8, 0.6))


def test_a_simplex_is_drawn_and_each_move_is_named(user):
    run = Run("nelder-mead", {"size": 1.0})
    user.open(Formula("x^2 + 2y^2"), run, start=(3.0, 2.0), view=PATH, step=0)
    plot, named = user.view.plot, []
    assert user.has_colour_at(plot, user.colour(), plot.shown.place(3, 2.5))
    for _ in range(16):
        named += user.drawn(plot).texts
        user.press("Right")
    assert {"expansion", "reflection", "inside contraction", "worst vertex"} <= set(named)


def test_a_barrier_shows_its_central_path(user):
    box = Constraints(bounds=("0,1",))
    run = Run("barrier", {"weight": 1.0})
    user.open(Formula("x + y"), run, modifiers=(box,), start=(0.9, 0.1), view=PATH, step=0)
    plot = user.view.plot
    drawn, centre = user.drawn(plot), 1.5 - np.hypot(0.5, 1)
    assert {"central path", "its point for τ = 1"} <= set(drawn.texts)
    misses = [np.hypot(*(mark[:2] - plot.shown.place(centre, centre))) for mark in drawn.marks]
    assert min(misses) < 3


def test_a_run_that_bounces_outward_is_drawn_straight(user):
    run = Run("gradient-descent", {"learning_rate": 1.05})
    user.open(Formula("x^2 + y^2"), run, start=(1.0, 1.0), rules={"steps": 3}, view=PATH, step=3)
    plot = user.view.plot
    assert user.has_colour_at(plot, user.colour(), plot.shown.place(0.5, 0.5))
    assert not user.has_colour_at(plot, user.colour(), plot.shown.place(0.27, -0.27), within=6)
