"""Words never wait on computing, and nothing that becomes of the computing loses them."""

import pytest
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QWidget

from descent_lab.core.experiment import storage
from descent_lab.core.running import results

BOXES = {
    "title": ("Ctrl+T", "Title"),
    "notes": ("Ctrl+T", "Notes"),
    "student_name": ("Ctrl+Shift+R", "Your name"),
    "analysis": ("Ctrl+Shift+R", "Analysis"),
}


def box_for(user, key):
    keys, name = BOXES[key]
    user.press(keys)
    user.come_back()
    boxes = QApplication.activeModalWidget().findChildren(QWidget)
    return next(box for box in boxes if box.accessibleName() == name)


def write(user, key="analysis", text="mine"):
    user.type(box_for(user, key), text, then="Esc")
    user.come_back()


def steps(user):
    return user.sidebar.rules.rows.fields["steps"]


@pytest.fixture
def slow(user, gate):
    """An edit is being worked on."""
    gate.shut()
    user.is_patient = False
    user.type(steps(user), "12")
    user.window.centre.setFocus()
    user.until(user.window.activity.isVisible)


@pytest.mark.sweep
@pytest.mark.parametrize("key", BOXES)
def test_cancelling_slow_work_keeps_them(user, slow, key):
    write(user, key)
    assert getattr(user.experiment, key) == "mine"
    user.press("Esc")
    user.rest()
    assert (getattr(user.experiment, key), user.experiment.rules) == ("mine", {"steps": 30})


def test_slow_work_goes_on_and_carries_them(user, slow, gate):
    write(user)
    gate.open()
    user.rest()
    seen = []
    for _ in range(3):
        seen.append((user.experiment.analysis, user.experiment.rules["steps"]))
        user.press("Ctrl+Z")
        user.rest()
    assert seen == [("mine", 12), ("mine", 30), ("", 30)]


def test_a_refused_edit_leaves_them(user, gate):
    gate.shut()
    user.is_patient = False
    user.type(user.sidebar.start.point, "1, 2")
    write(user)
    gate.open()
    user.rest()
    assert user.sidebar.start.alarm.isVisible()
    assert user.experiment.analysis == "mine"


@pytest.mark.parametrize(("keys", "limit"), [(["Ctrl+Z"], 30), (["Ctrl+Z", "Ctrl+Y"], 12)])
def test_a_slow_undo_or_redo_carries_them(user, gate, keys, limit):
    user.type(steps(user), "12")
    user.window.centre.setFocus()
    user.press(*keys[:-1])
    gate.shut()
    user.is_patient = False
    user.press(keys[-1])
    write(user)
    gate.open()
    user.rest()
    assert (user.experiment.analysis, user.experiment.rules) == ("mine", {"steps": limit})


def test_runs_that_are_still_growing_carry_them(user, gate):
    user.open("course", "adam")
    user.is_patient = False
    user.type(steps(user), "9000000")
    user.until(lambda: user.view_state.steps > 30)
    write(user)
    reached = user.view_state.steps
    user.until(lambda: user.view_state.steps > reached)
    user.session.cancel()
    user.rest()
    assert user.experiment.analysis == "mine"
    assert not user.session.is_ahead


def test_they_are_saved_and_undone_without_computing(user, monkeypatch):
    monkeypatch.delattr(results, "prepare")
    write(user, "title", "Lab 1")
    assert user.sidebar.problem.examples.currentText() == "Lab 1"
    user.with_file("Ctrl+S", path := user.folder / "mine.toml")
    assert storage.load(path).title == "Lab 1"
    user.press("Ctrl+Z")
    assert user.window.windowTitle() == "Course matrix — Descent Lab"
    user.press("Ctrl+Y")
    assert user.window.windowTitle() == "Lab 1 — Descent Lab"


def test_they_stay_with_their_experiment_when_another_opens_under_the_dialog(user, gate):
    gate.shut()
    user.is_patient = False
    user.press("Ctrl+PgDown")
    user.type(box := box_for(user, "analysis"), "before", then=None)
    gate.open()
    user.rest()
    QTest.keyClicks(box, " and after")
    assert "kept with “Course matrix”" in user.message
    assert (user.experiment.example, user.experiment.analysis) == ("one-variable", "")
    [kept] = user.window.documents.autosave.unsaved()
    assert storage.load(kept.path).analysis == "before and after"
    user.press("Esc")
    user.come_back()
    user.press("Ctrl+Z")
    user.rest()
    assert user.experiment.analysis == "before and after"


def test_edits_outlast_vanished_data_and_a_change_of_language(user):
    user.drop(data := user.write("line.csv", "x,y\n0,1\n1,3\n2,4\n"))
    data.unlink()
    for language in ("zh", "en"):
        user.window.language.changing.emit(language)
        user.rest()
    user.find_parts()
    user.until(lambda: "earlier numbers" in user.message)
    write(user)
    user.type(steps(user), "2")
    assert (user.experiment.analysis, user.experiment.rules["steps"]) == ("mine", 2)
