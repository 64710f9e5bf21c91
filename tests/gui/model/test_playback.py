from types import SimpleNamespace

import numpy as np
import pytest
from PySide6.QtWidgets import QApplication

from descent_lab.gui.model import playback


@pytest.fixture
def wait(user, monkeypatch):
    """Moves playback's clock on, which otherwise stands still."""
    clock = SimpleNamespace(now=0.0)
    monkeypatch.setattr(playback, "time", SimpleNamespace(perf_counter=lambda: clock.now))

    def wait(seconds):
        for _ in range(round(seconds * 8)):
            clock.now += 1 / 8
            if user.window.playback.playing:
                user.window.playback._timer.timeout.emit()

    return wait


def counter(user):
    return user.drawn(user.window.transport.counter).text


def test_keys_and_buttons(user):
    keys = {"Right": 1, "PgDown": 2, "Left": 1, "Home": 0, "PgUp": 0, "End": 30}
    for key, step in keys.items():
        user.press(key)
        assert counter(user) == f"step {step} of 30"
    for name, step in {"back": 29, "first": 0, "forward": 1, "last": 30}.items():
        user.click(user.window.transport.buttons[name])
        assert counter(user) == f"step {step} of 30"


def test_scrubbing(user):
    slider = user.window.transport.slider
    with user.holding(slider, (slider.width() / 2, 8)) as move:
        assert counter(user) == "step 15 of 30"
        move((slider.width() + 50, 8))
        assert counter(user) == "step 30 of 30"


def test_play_pause_and_speed(user, wait):
    user.press("Space")
    wait(3.125)
    user.press("Space")
    wait(1)
    assert counter(user) == "step 10 of 30"
    user.press("+", "Space")
    wait(1)
    assert (counter(user), user.window.transport.speed.currentText()) == ("step 16 of 30", "2×")
    user.pick(user.window.transport.speed, "10×")
    wait(1)
    assert (counter(user), user.window.playback.playing) == ("step 30 of 30", False)
    user.press("Space")
    assert counter(user) == "step 0 of 30"


@pytest.mark.parametrize("steps", [2, 20_000])
def test_any_run_plays_in_a_watchable_time(user, wait, steps):
    user.open("course", "adam", rules={"steps": steps})
    user.press("Space")
    wait(2)
    assert 0 < user.view_state.position < steps
    wait(8)
    assert user.view_state.position == steps


def test_markers_glide_between_steps(user, wait):
    user.open("quadratic")
    user.press("Space")
    wait(0.625)
    path, error = user.view.plot, user.plots["error"]
    heights = (np.hypot(1, 1.5), 0.5)
    for plot, halfway in ((path, (-0.5, 0.5)), (error, (0.5, np.mean(heights)))):
        head = user.drawn(plot).marks[-1]
        assert head[:2] == pytest.approx(plot.shown.place(*halfway), abs=0.5)


def test_a_pause_holds_its_step_through_edits(user):
    steps = user.sidebar.rules.rows.fields["steps"]
    user.press("End", "Left")
    for typed, expected in (("10", "step 10 of 10"), ("50", "step 29 of 50")):
        user.type(steps, typed)
        assert counter(user) == expected


def test_the_tables_choose_the_step_and_the_run_and_copy(user):
    user.open("course", "steepest-descent", "momentum")
    records = user.window.records

    def click_row(table, row):
        user.click(
            table.viewport(), table.visualRect(table.model().index(row, 1)).center().toTuple()
        )

    click_row(records.results, 3)  # past the first run's verdict
    user.press("Ctrl+C")
    assert QApplication.clipboard().text().splitlines()[1].startswith("Momentum\t")
    user.press("Home")
    user.tab("Iterates", records.tabs)
    click_row(records.iterates, 2)
    assert user.drawn(user.window.strip).texts[0] == "Step 2 → 3  ·  Momentum"
    user.press("S")
    user.click(records.copy)
    headers, *rows = (line.split("\t") for line in QApplication.clipboard().text().splitlines())
    assert float(rows[30][headers.index("‖x − x*‖")]) == pytest.approx(1.3118919739, abs=1e-10)
