"""A run's verdict in Results, its evidence in Tune, and its remedy."""

import threading

import pytest
from PySide6.QtCore import QSize
from PySide6.QtWidgets import QApplication
from scipy.optimize import rosen, rosen_der

from descent_lab.core.analysis import verdicts
from descent_lab.core.experiment.description import Run, View
from descent_lab.core.experiment.examples import example
from descent_lab.core.reporting.judging import judge
from descent_lab.core.running.results import perform
from descent_lab.core.sources.formula import Formula
from descent_lab.core.sources.given_functions import GivenFunctions
from descent_lab.gui.views.evidence import EvidenceView
from descent_lab.gui.views.records import VerdictLine

SLIPPED = GivenFunctions((-1.2, 1.0), rosen, lambda x: rosen_der(x) * [1, -1])
TOO_FAST = Run("gradient-descent", {"learning_rate": 5.0})


def lines(user):
    return [line for line in user.window.records.findChildren(VerdictLine) if line.isVisible()]


def test_from_the_line_to_the_evidence_to_the_remedy_and_back(user):
    user.open(SLIPPED, "bfgs", rules={"steps": 10})
    assert "Why?" not in user.window.board.gallery.switch.options.values()
    (line,) = lines(user)
    assert "gradient is wrong in x2" in line.sentence.text
    user.click(line.why)
    assert user.view.sentence.text() == line.sentence.text
    assert "f's slope" in user.drawn(user.view.plot).text
    user.click(line.remedy)
    stalled, mended = (entry.trace for entry in user.view_state.result.entries)
    assert mended.state(mended.steps).x == pytest.approx([1, 1], abs=1e-4)
    assert stalled["objective"][-1] > 1
    assert not user.view.remedy.isVisible() and not lines(user)[0].remedy.isVisible()
    assert not user.message
    user.press("Ctrl+Z")
    assert len(user.experiment.runs) == 1 and user.view.remedy.isVisible()


def test_the_evidence_keeps_its_tab_until_another_experiment_opens(user):
    user.open(SLIPPED, "bfgs", rules={"steps": 10})
    tabs = user.window.board.gallery.tabs
    user.click(lines(user)[0].why)
    user.window.board.gallery.choose("solution")
    assert "tune" in tabs.options
    user.open(SLIPPED, "l-bfgs", rules={"steps": 10})
    assert "tune" not in tabs.options


@pytest.mark.parametrize("key", ["Space", "Return"])
def test_the_links_are_reached_by_keyboard(user, key):
    user.open("quadratic", TOO_FAST)
    user.window.records.results.setFocus()
    user.press("Tab")
    assert QApplication.focusWidget() is lines(user)[0].why
    user.press(key)
    assert user.view.name == "why"
    user.press("Tab", key)
    assert (len(user.experiment.runs), user.view_state.selected.index) == (2, 1)
    assert QApplication.focusWidget() is user.window.records.results


def test_a_lab_of_30_steps_gets_one_quiet_line(user):
    user.open("course", "steepest-descent", "gradient-descent", "momentum")
    (line,) = lines(user)
    assert user.view_state.look.muted in line.sentence.styleSheet()


def test_a_lesson_can_hold_the_verdict_back(user):
    user.open("quadratic", TOO_FAST, view=View("why", switches=frozenset({"no-verdict"})))
    assert not lines(user)
    assert not user.view.sentence.isVisible() and not user.view.remedy.isVisible()


def test_a_drag_is_not_diagnosed_until_it_ends(user, monkeypatch):
    user.open("quadratic", TOO_FAST)
    real, threads, plot = verdicts.verdict_on, [], user.view.plot
    monkeypatch.setattr(
        verdicts, "verdict_on", lambda *given: threads.append(threading.get_ident()) or real(*given)
    )
    height, (x, y) = plot.height(), plot.shown.place(*user.view_state.result.setup.start)
    with user.holding(plot, (x, y)) as move:
        move((x + 20, y + 10))
        move((x + 30, y + 20))
        assert not threads and not lines(user)[0].why.isVisible()
        assert plot.height() == height
    user.until(lambda: lines(user)[0].why.isVisible())
    assert threads and threading.get_ident() not in threads


def test_a_dear_diagnosis_can_be_cancelled_and_taken_up_again(user, gate):
    user.open(SLIPPED, "bfgs", rules={"steps": 10})
    gate.shut(verdicts, "verdict_on")
    user.is_patient = False
    user.session.edit(user.experiment.with_run(0, solver="l-bfgs"))
    user.until(lambda: gate.reached.is_set() and user.window.activity.isVisible())
    user.is_patient = True
    user.press("Esc")
    assert "cancelled" in lines(user)[0].sentence.text
    gate.open()
    user.click(lines(user)[0].why)
    assert "gradient is wrong" in user.view.sentence.text()


def test_a_race_of_three_stays_in_sight_on_a_laptop(user):
    user.window.resize(QSize(1366, 696))
    user.open("course", "steepest-descent", "coordinate-descent", TOO_FAST)
    table, name = user.window.records.results, user.cards[1].name
    assert table.rowAt(table.viewport().height() - 2) not in range(4)
    assert name.height() >= name.heightForWidth(name.width())
    for _ in range(3):
        user.press("S")
        assert len(table.table.rows[table.rowAt(0)]) > 1  # never a remark without its run


def test_the_lesson_asks_for_three_causes_and_its_remedy_arrives():
    lesson = example("stalled")
    for index, cause, end in [
        (1, "kink", [26 / 15] * 2),
        (3, "saddle", [0, 0]),
        (5, "scaling", [200, 1]),
    ]:
        stage, result = lesson.stages[index], perform(lesson.at_stage(index))
        right = [
            key
            for key, _ in stage.question.choices
            if judge(stage.question, result, key, stage.until).is_right
        ]
        assert right == [cause]
        assert result.entries[0].trace.state(stage.until).x == pytest.approx(end, 1e-3)
    assert perform(lesson.at_stage(7)).entries[1].trace["error"][-1] < 1


def test_a_run_with_a_fault_of_its_own_has_its_line(user):
    slow = Run("gradient-descent", {"learning_rate": 1e-9})
    user.open("course", "steepest-descent", "momentum", slow)
    assert ["far shorter" in line.sentence.text for line in lines(user)] == [False, True]
    user.press("S")
    rows = user.rows(user.window.records.results)
    assert len(lines(user)) == 2 and rows[2]["Solver"] == "Momentum" and not rows[3]["Steps"]


def test_the_focus_shows_in_results_after_a_remedy(user):
    user.open("quadratic", TOO_FAST)
    lines(user)[0].remedy.setFocus()
    user.press("Space")
    table = user.window.records.results
    assert table.hasFocus() and table.currentIndex().isValid()
    assert user.view_state.selected.index == 1


def test_code_that_is_added_beside_the_direct_methods_shows_its_result(user):
    user.open("course")
    user.window.board.gallery.choose("methods")
    code = "def mine(problem, x):\n    while True:\n        yield (x := x + problem.grad(x))\n"
    user.drop(user.write("mine.py", code))
    assert user.window.records.results.isVisible()
    assert any("diverged" in (row["Stopped because"] or "") for row in user.results())


def test_the_last_of_a_few_rows_has_no_stray_remark_above_it(user):
    user.open("course", "steepest-descent", TOO_FAST)
    table = user.window.records.results
    table.setFixedHeight(table.height_for(3))
    user.press("S")
    table.reveal([3, 4])
    assert len(table.table.rows[table.rowAt(0)]) > 1


def test_a_runs_name_is_whole_over_its_column(user):
    rates = (Run("momentum", {"learning_rate": r, "momentum": 1e3 * r}) for r in (1.23e-4, 4.56e-4))
    user.open("course", "steepest-descent", *rates)
    table = user.tab("Solution").numbers
    for place, heading in enumerate(table.table.headers):
        assert table.columnWidth(place) > table.fontMetrics().horizontalAdvance(heading)


def test_a_view_that_fails_to_open_leaves_the_window_usable(user, qtbot, monkeypatch):
    user.open(SLIPPED, "bfgs", rules={"steps": 10})
    (line,) = lines(user)
    with monkeypatch.context() as patch, qtbot.captureExceptions() as caught:
        patch.setattr(EvidenceView, "__init__", lambda *_: 1 / 0)
        user.click(line.why)
    assert {kind for kind, *_ in caught} == {ZeroDivisionError}
    user.click(line.why)
    assert "gradient is wrong in x2" in user.view.sentence.text()


def test_after_a_remedy_the_pointer_is_on_the_new_run(user):
    user.open(Formula("(x^2 - 1)^2 + 4y^2"), "steepest-descent", start=(0.0, 1.5))
    (line,) = lines(user)
    line.remedy.setFocus()
    user.press("Space")
    table = user.window.records.results
    assert table.table.rows[table.currentIndex().row()][0] == user.view_state.selected.label
    assert user.view_state.selected.index == 1
