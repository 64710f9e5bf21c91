"""Undo, and work that is slow, cancelled or overtaken."""

from dataclasses import replace

import pytest
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from descent_lab.core.experiment import examples
from descent_lab.core.running import results

MANY = "9000000"


def steps(user):
    return user.sidebar.rules.rows.fields["steps"]


def test_undo_and_redo_cross_opens_with_their_views(user):
    user.type(steps(user), "12")
    user.tab("Spectrum")
    user.click(user.window.strip)
    user.press("Home", "Right")
    user.menu("Examples", f"{examples.LESSONS.index('study-time') + 1}. ")
    user.press("Ctrl+Z")
    assert (str(user.view.title), user.window.transport.counter.text) == (
        "Spectrum",
        "step 1 of 12",
    )
    user.press("Ctrl+Z")
    assert user.results()[1]["Steps"] == "30"
    assert not user.window.commands["undo"].isEnabled()
    user.press("Ctrl+Y", "Ctrl+Shift+Z")
    assert str(user.view.title) == "Fit"
    assert not user.window.commands["redo"].isEnabled()


@pytest.mark.parametrize("earlier", [[], ["12"]])
def test_undo_takes_back_only_the_edit_that_is_being_worked_on(user, gate, earlier):
    for typed in earlier:
        user.type(steps(user), typed)
    gate.shut()
    user.is_patient = False
    user.click(user.cards[0].remove)
    user.window.centre.setFocus()
    user.press("Ctrl+Z")
    gate.open()
    user.rest()
    assert [row["Steps"] for row in user.results()[1:]] == (earlier or ["30"])
    assert len(user.cards) == 1


def test_quick_undos_all_count(user, gate):
    for typed in "123":
        user.type(steps(user), typed)
    user.click(user.window.strip)
    gate.shut()
    user.is_patient = False
    user.press("Ctrl+Z", "Ctrl+Z")
    gate.open()
    user.rest()
    assert user.results()[1]["Steps"] == "1"


def test_quick_turns_of_the_lesson_all_count(user, gate):
    user.open("quadratic")
    gate.shut()
    user.is_patient = False
    user.press("N", "N")
    gate.open()
    user.rest()
    assert "4 of " in user.words(user.window.headline)


def test_title_and_notes_can_be_undone(user):
    user.press("Ctrl+T")
    user.come_back()
    user.press("Ctrl+A", "Z", "Tab", "Ctrl+A", "Q", "Esc")
    user.come_back()
    assert (user.window.windowTitle(), user.window.headline.notes.text) == (
        "z — Descent Lab",
        "q",
    )
    user.press("Ctrl+Z")
    assert user.experiment.title == "Course matrix"


def test_cancelling_an_open_keeps_what_was_there(user, gate):
    before = user.results()
    gate.shut()
    user.is_patient = False
    user.pick(user.sidebar.problem.examples, "Fitting a line")
    user.until(user.window.activity.isVisible)
    assert user.window.activity.words.text == "Waiting…"
    for _ in range(3):  # it has only just been shown, and may not be in its place yet
        QApplication.processEvents()
    user.click(user.window.activity.cancel)
    assert not user.session.is_pending  # or the rest would wait at the gate for hours
    user.rest()
    assert user.results() == before
    assert user.sidebar.problem.examples.currentText() == "Course matrix"
    user.until(user.window.activity.isHidden)


@pytest.fixture
def in_mid_run(user):
    user.open("course", "adam")
    user.is_patient = False
    user.type(steps(user), MANY)
    user.until(lambda: user.view_state.steps > 30 and user.window.activity.isVisible())


def test_escape_cancels_a_run_and_keeps_its_steps(user, in_mid_run):
    assert user.results()[1]["Stopped because"] == "still running"
    user.press("Esc")
    user.until(lambda: not user.view_state.jobs.waiting)
    run = user.results()[1]
    assert run["Stopped because"] == "cancelled"
    assert 30 < user.number(run["Steps"]) == user.view_state.steps < int(MANY)


def test_a_refused_edit_does_not_stop_the_run(user, in_mid_run):
    user.type(user.sidebar.start.point, "1, 2")
    user.until(user.sidebar.start.alarm.isVisible)
    reached = user.view_state.steps
    user.until(lambda: user.view_state.steps > reached)


def test_closing_in_mid_run_and_mid_word(user, in_mid_run):
    user.type(steps(user), "5", then=None)
    user.press("Ctrl+Q")
    assert not user.window.isVisible()
    assert not user.window.documents.autosave._timer.isActive()


def test_running_out_of_memory_is_a_message(user, monkeypatch):
    def exhausted(*_):
        raise MemoryError

    monkeypatch.setattr(results, "prepare", exhausted)
    user.press("Ctrl+N")
    assert user.message == "There is not enough memory for this."


def test_runs_that_end_just_as_they_are_cancelled_are_shown_in_full(user):
    result = results.prepare(replace(user.experiment, rules={"steps": 500}))
    user.view_state.show(result)
    results.finish(result)
    user.session.cancel()
    user.rest()
    assert user.window.transport.counter.text.endswith("of 500")


def test_undo_ends_the_drag_of_a_slider(user):
    user.open("rates")
    before, slider = user.experiment.runs, user.cards[0].controls["learning_rate"].slider
    with user.holding(slider, (10, 8)) as move:
        move((20, 8))
        assert user.experiment.runs != before
        user.press("Ctrl+Z")
        move((30, 8))
    assert user.experiment.runs == before
    assert not slider.isSliderDown()


def test_typing_replaces_a_grey_value(user):
    user.open("quadratic", start="default")
    point, limit = user.sidebar.start.point, user.sidebar.rules.rows.fields["error"]
    for field, text in ((point, "1, 2"), (limit, "0.5")):
        assert field.text()
        user.click(field)
        user.click(field, (6, 8))
        QTest.keyClicks(field, text)
        user.press("Return")
    assert (user.experiment.start, user.experiment.rules["error"]) == ((1, 2), 0.5)
    user.type(point, "")
    QTest.keyClicks(point, "3, 4")
    user.press("Return")
    assert user.experiment.start == (3, 4)


@pytest.mark.parametrize("lesson", ["study-time", "lasso", "one-variable"])
def test_undo_ends_the_drag_of_a_point_or_a_line(user, lesson):
    user.open(lesson)
    before = user.experiment
    plot = user.tab("Penalty").plot if lesson == "lasso" else next(iter(user.view.plots))
    x, y = plot.shown.rect.center().toTuple()
    if lesson == "study-time":
        data = user.view_state.problem.observations
        x, y = plot.shown.place(data.a[0, -1], data.b[0])
    elif lesson == "lasso":
        x = plot.shown.across(before.modifiers[0].lasso)
    with user.holding(plot, (x, y)) as move:
        move((x + 15, y - 5))
        move((x + 30, y - 10))
        assert user.experiment != before
        user.press("Ctrl+Z")
        move((x + 50, y - 20))
    assert replace(user.experiment, view=before.view) == before


@pytest.mark.parametrize("typed", ["a*exp(-k*t+c", "a*exp(-k*Tiem)"])
def test_a_slip_typed_before_the_first_fit_stays_to_be_mended(user, gate, typed):
    user.paste("Time,v\n" + "".join(f"{t},{5 * 0.7**t + 1:.3f}\n" for t in range(12)))
    gate.shut()
    user.is_patient = False
    user.choose(user.sidebar.problem.modifiers.add, "Model")
    field = user.window.focusWidget()
    user.type(field, typed)
    gate.open()
    user.rest()
    assert field.isVisible() and field.hasFocus() and field.text() == typed
    assert field.alarm.isVisible()
    user.type(field, "a*exp(-k*t) + d")
    user.rest()
    assert list(user.sidebar.problem.modifiers.cards[0].rows) == ["a", "d", "k"]
