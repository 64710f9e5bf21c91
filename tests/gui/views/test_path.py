from dataclasses import replace

import numpy as np
import pyqtgraph as pg
import pytest

from descent_lab.core.experiment import examples
from descent_lab.core.experiment.description import Run, View


def test_steepest_descent_turns_at_right_angles_on_the_screen(user):
    user.open("quadratic", step=0)
    plot, corners = user.view.plot, []
    for point in ((0, 0), (-1, 1), (-0.8, 1.2)):
        corners.append(user.drawn(plot).marks[-1][:2])
        assert user.has_colour_at(plot, user.colour(), plot.shown.place(*point))
        user.press("Right")
    first, second = np.diff(corners, axis=0)
    assert first @ second == pytest.approx(0, abs=1e-6)
    assert np.hypot(*first) == pytest.approx(5 * np.hypot(*second))
    assert user.has_colour_at(plot, user.view_state.look.ink, plot.shown.place(-1, 1.5), within=1)
    user.scroll(plot, (300, 100), 2)
    user.window.resize(1100, 780)
    user.rest()
    assert np.ptp(plot.shown.place(np.arange(2), np.arange(2)), axis=0).std() < 1e-6


def test_dragging_the_start(user):
    user.open("quadratic", step=0, view=View("path"))
    plot = user.view.plot
    canvas = plot.shown
    with user.holding(plot, canvas.place(0.5, 1)) as move:
        assert user.experiment.start == pytest.approx((0.5, 1), abs=0.02)
        move(to := canvas.place(-1.5, 0.25))
        assert user.drawn(plot).marks[-1][:2] == pytest.approx(to, abs=2)
    assert plot.shown.x == canvas.x
    user.press("Ctrl+Z")
    assert user.sidebar.start.point.text() == "0, 0"


def test_a_drag_ends_when_another_experiment_opens(user):
    user.open("quadratic")
    with user.holding(user.view.plot, (200, 200)) as move:
        user.press("N")
        move((220, 220))
    assert not user.message
    assert user.experiment.start == examples.example(user.experiment.example).start


@pytest.mark.parametrize("undos", [1, 2, 3])
def test_undo_ends_a_drag(user, undos):
    before = user.experiment
    user.open("quadratic")
    history = [user.experiment, before, before]
    with user.holding(user.view.plot, (200, 200)) as move:
        move((210, 210))
        user.press(*["Ctrl+Z"] * undos)
        move((220, 220))
    expected = history[undos - 1]
    assert (user.experiment.title, user.experiment.start) == (expected.title, expected.start)
    assert user.session.can_redo


def test_a_drag_ends_when_undo_takes_its_plane_away(user):
    user.press("Ctrl+N")
    for text in ("x^2 + 2y^2 + 3z^2", "x^2", "x^2 + 2y^2"):
        source = replace(user.experiment.source, text=text)
        user.session.edit(replace(user.experiment, source=source, start="default"))
        user.rest()
    with user.holding(user.view.plot, (200, 200)) as move:
        for place in (210, 220, 230):
            user.press("Ctrl+Z")
            move((place, place))
    assert (user.experiment.source.text, user.experiment.start) == ("x^2 + 2y^2 + 3z^2", "default")


def test_a_slice_says_so_and_pans(user):
    plot = user.view.plot
    assert "slice" in user.drawn(user.view).text
    user.drag(plot, (200, 200), (220, 200), (240, 200))
    assert (plot.is_zoomed, user.session.can_undo) == (True, False)


def test_overlays(user):
    user.open("quadratic", Run("momentum", {"learning_rate": 0.2}), step=1, view=View("path"))
    plot = user.view.plot
    for entry, words in {
        "Arrow for": "step",
        "Arrow along": "momentum",
        "Arrow down": "−0.2 ∇f",
        "f along": "f along this step's line",
    }.items():
        assert words not in user.drawn(plot).texts
        user.choose(user.button(user.view, "Overlays ▾"), entry)
        assert words in user.drawn(plot).texts
    user.choose(user.button(user.view, "Overlays ▾"), "f along")
    # At (−0.2, 0.2) the gradient is (0.6, −1), and the last step was (−0.2, 0.2).
    here, downhill, momentum = np.array([(-0.2, 0.2), (-0.12, 0.2), (-0.18, 0.18)])
    tips = [item.pos().toTuple() for item in plot.moving.items if isinstance(item, pg.ArrowItem)]
    moves = np.array([downhill, momentum, downhill + momentum])
    assert np.array(tips) == pytest.approx(plot.shown.place(*(here + moves).T))


def test_the_surface_orbits(user):
    user.open("rosenbrock", rules={"steps": 20})
    plot = user.tab("Surface").plot
    before = user.pixels(plot)
    user.press(".")
    assert (user.pixels(plot) != before).mean() > 0.1
    user.press(",")
    assert (user.pixels(plot) == before).all()
    user.drag(plot, (200, 200), (260, 230))
    assert (user.on_screen(plot) != before).mean() > 0.1
