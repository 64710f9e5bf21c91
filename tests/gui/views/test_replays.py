"""Steps whose states were not kept, and are dear to replay."""

import threading

import pytest
from fixtures.cases import Arrays, gaussian
from fixtures.driving import settle

from descent_lab.core.running.stepping import Stepper
from descent_lab.gui.export.figure import Figure


@pytest.fixture
def thin_out(user, monkeypatch):
    """Open two runs. The function that this gives drops their states, and notes who replays."""
    user.open(Arrays(*gaussian(6, 3)), "gradient-descent", "momentum", rules={"steps": 40})
    threads, states_after = set(), Stepper.states_after

    def noting(*given):
        threads.add(threading.current_thread())
        return states_after(*given)

    def thin_out():
        for entry in user.view_state.result.entries:
            entry.trace.keep_within(0)
        monkeypatch.setattr("descent_lab.gui.model.view_state._MAX_REPLAY_WORK", 1)
        monkeypatch.setattr(Stepper, "states_after", noting)
        return threads

    return thin_out


def go_to(user, step):
    user.window.playback.go_to(step)
    settle(user.window)


@pytest.mark.parametrize("title", ["Solution", "Fit", "Spectrum"])
def test_the_worker_replays_and_the_view_is_the_same(user, thin_out, title):
    view = user.tab(title)
    go_to(user, 3)
    pixels, equations = view.grab().toImage(), user.window.strip.equations
    go_to(user, 40)
    threads = thin_out()
    go_to(user, 3)
    assert threads and threading.main_thread() not in threads
    assert (view.grab().toImage(), user.window.strip.equations) == (pixels, equations)


@pytest.mark.parametrize(
    ("lesson", "name"), [("iris", "classes"), ("iris", "network"), ("rosenbrock", "path")]
)
def test_classes_networks_and_overlays_wait_for_the_worker_too(user, thin_out, lesson, name):
    user.open(lesson, rules={"steps": 40})
    user.view_state.flip("gradient-arrow")
    user.window.board.gallery.choose(name)
    go_to(user, 3)
    drawn = user.drawn(user.view)
    go_to(user, 40)
    threads = thin_out()
    go_to(user, 3)
    assert threads and threading.main_thread() not in threads
    assert user.drawn(user.view) == drawn


def test_an_export_is_exact_before_the_replay_has_ended(user, thin_out):
    figure = Figure([user.tab("Solution")])
    go_to(user, 3)
    exact = figure.image(1)
    go_to(user, 40)
    thin_out()
    user.window.playback.go_to(3)
    assert figure.image(1) == exact


def test_playing_waits_for_the_worker_to_replay(user, thin_out):
    user.tab("Solution")
    threads = thin_out()
    user.window.playback.set_speed(4)
    user.window.playback.play_between(1, 4)
    user.until(lambda: not user.window.playback.playing, timeout=30_000)
    settle(user.window)
    assert user.view_state.step == 4
    assert threads and threading.main_thread() not in threads


def test_a_replay_does_not_wait_for_other_work(user, thin_out):
    user.tab("Solution")
    threads, is_done = thin_out(), threading.Event()
    user.view_state.jobs.start(lambda progress: iter([is_done.wait(60)]), bool, bool)
    try:
        user.window.playback.go_to(3)
        user.until(lambda: user.window.strip.equations != ["…"], timeout=30_000)
    finally:
        is_done.set()
    settle(user.window)
    assert threads and threading.main_thread() not in threads
