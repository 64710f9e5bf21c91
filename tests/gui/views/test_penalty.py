"""Tune → Penalty, the penalty's card, and its disc or diamond on Path."""

import numpy as np
import pytest
from fixtures.cases import Arrays, gaussian

from descent_lab.core.sources.data import Data
from descent_lab.core.sources.penalty import Penalty

A, B = np.eye(4, 3), np.array([8.0, -4, 1, 2])
"""With orthonormal columns the lasso's x* is shrink(b, λ), and ridge's is b/(1 + λ)."""


def best(user):
    return user.view_state.result.setup.reference.x


def test_x_and_the_runs_follow_a_drag_of_the_line_which_is_one_step_to_undo(user):
    user.open(Arrays(A, B), "fista", modifiers=(Penalty(lasso=0.5),), rules={"steps": 5})
    plot = user.tab("Penalty").plot
    frame = plot.shown
    knots = [mark[0] for mark in user.drawn(plot).marks[:3]]
    assert knots == pytest.approx(frame.across(np.array([8, 4, 1])), abs=1)
    with user.holding(plot, (frame.across(0.5), 60)) as move:
        for strength in 1.5, 3, 5:
            move((frame.across(strength), 60))
            (penalty,) = user.experiment.modifiers
            assert penalty.lasso == pytest.approx(strength, rel=0.05)
            shrunk = np.sign(B[:3]) * np.maximum(abs(B[:3]) - penalty.lasso, 0)
            assert best(user) == pytest.approx(shrunk, abs=0)
            assert user.view_state.result.entries[0].trace.state(1).x == pytest.approx(shrunk)
    assert "2 of 3 at zero" in user.view.caption()
    user.press("Ctrl+Z")
    assert user.experiment.modifiers == (Penalty(lasso=0.5),)


def test_a_click_adds_ridge_and_the_l_curve_can_move_it(user):
    user.open(Arrays(A, B), rules={"steps": 5})
    view = user.tab("Penalty")
    user.click(view.plot, (view.plot.shown.across(3), 60))
    assert best(user) == pytest.approx(B[:3] / 4, rel=0.05)
    user.pick(view.pictures, "L-curve")
    user.click(view.plot, view.plot.shown.place(np.hypot(4.5, 2), 4.5))
    assert best(user) == pytest.approx(B[:3] / 2, rel=0.05)


def test_the_card_takes_the_name_of_a_rule(user):
    user.open("overfitting")
    field = user.window.sidebar.problem.modifiers.cards[-1].controls["ridge"].input
    user.type(field, "gcv")
    view = user.tab("Penalty")
    user.pick(view.pictures, "GCV")
    advice, present = user.drawn(view.plot).marks
    assert advice[:2] == pytest.approx(present[:2], abs=0.5)


AWKWARD = {
    "wide": Arrays(*gaussian(3, 5)),
    "one row": Arrays(*gaussian(1, 2)),
    "b is zero": Arrays(A, 0 * B),
    "zero matrix": Arrays(0 * A, B),
    "tiny": Arrays(1e100 * A, 1e-100 * B),
    "a line": Data(pasted="x,y\n1,2\n2,3\n4,4\n"),
    "level data": Data(pasted="x,y\n1,2\n2,2\n3,2\n"),
}


@pytest.mark.sweep
@pytest.mark.parametrize("case", AWKWARD)
def test_every_picture_draws_or_says_why_not(user, case, monkeypatch):
    monkeypatch.setattr("descent_lab.core.sources.penalty_path._MANY_POINTS", 5)
    user.open(AWKWARD[case], "fista", rules={"steps": 3})
    view = user.tab("Penalty")
    for key in "ridge", "lasso":
        user.pick(view.keys, key)
        for picture in view.plot.picture_options().values():
            user.pick(view.pictures, picture)
            texts = user.drawn(view.plot).texts
            assert view.plot.shown or "zero" in view.plot.placeholder_text()
            assert not any("nan" in text or "bug" in text for text in texts)


@pytest.mark.parametrize(("penalty", "inside"), [(Penalty(1.0), True), (Penalty(lasso=1.0), False)])
def test_path_shades_a_disc_for_ridge_and_a_diamond_for_the_lasso(
    user, penalty, inside, monkeypatch
):
    source = Arrays(np.eye(2), np.array([2.0, 0.0]))  # either way x* is (1, 0)
    user.open(source, "fista", modifiers=(penalty,), rules={"steps": 0})
    plot = user.tab("Path").plot
    assert "no penalty" in user.drawn(plot).texts
    pixels = user.pixels(plot).astype(int)
    monkeypatch.setattr("descent_lab.gui.views.path.draw_penalty_ball", lambda *_: None)
    plot.refresh()
    darkening = user.pixels(plot) - pixels

    def is_shaded(x, y):
        column, row = np.round(plot.shown.place(x, y)).astype(int)
        return darkening[row, column].max() > 15

    assert is_shaded(-0.3, -0.3) and not is_shaded(-0.8, -0.8)
    assert is_shaded(-0.62, -0.62) == inside
