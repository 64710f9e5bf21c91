"""Constraints in the window."""

import numpy as np
import pytest

from descent_lab.core.experiment.description import Run


def field(user, key):
    (card,) = user.sidebar.problem.modifiers.cards
    return card.controls[key].input


def test_the_lesson_shows_the_region_the_forces_and_the_projection(user):
    user.open("constraint", step=6)
    plot, look = user.view.plot, user.view_state.look
    drawn = user.drawn(plot)
    assert {"∇f", "x + y ≤ c:  μ = 4", "no constraints"} <= set(drawn.texts)
    assert user.has_colour_at(plot, look.caution, plot.shown.place(1.25, 1.25))
    assert user.has_colour_at(plot, look.ink, plot.shown.place(0.75, 0.75))
    x = user.view_state.selected.trace.state(6).x
    outside = plot.shown.place(*(x - 0.08 * np.array([2, 4]) * (x - [3, 2])))
    assert any(mark[:2] == pytest.approx(outside, abs=1) for mark in drawn.marks)
    pixels = user.pixels(plot)
    inside, beyond = (
        pixels[tuple(plot.shown.place(*point)[::-1].astype(int))] for point in [(1.8, 0), (2.2, 0)]
    )
    assert inside.sum() < beyond.sum() - 50
    assert "P_C(u)" in user.maths(user.window)


def test_non_negative_least_squares_is_one_click_and_mistakes_lose_nothing(user):
    user.open("study-time", Run("fista"))
    user.choose(user.sidebar.problem.modifiers.add, "Constraints")
    assert "No constraint is active" in user.words(user.sidebar)
    user.type(field(user, "subject_to"), "intercept >= 1; study time <= 9")
    assert field(user, "subject_to").text() == "intercept >= 1; study time <= 9"
    assert user.view_state.result.setup.reference.x[0] == 1
    assert "nearest feasible point, (1, 0)" in user.words(user.sidebar)
    user.type(field(user, "subject_to"), "study time <= -1")
    assert "contradict each other: study time ≥ 0; study time ≤ -1" in user.words(user.sidebar)
    user.press("Esc", "Ctrl+Z")
    assert field(user, "subject_to").text() == ""
    assert field(user, "bounds").text() == "0, inf"
