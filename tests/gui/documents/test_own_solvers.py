"""The user's own solvers in the window."""

import threading

import numpy as np
import pytest
from fixtures.cases import iterates, traced
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication, QPlainTextEdit
from scipy.io import savemat

from descent_lab.core.experiment import user_runs
from descent_lab.core.experiment.description import Run
from descent_lab.core.sources.data_file import SHIPPED, DataFile
from descent_lab.core.user_solvers import recorded
from descent_lab.gui.dialogs.simple import ConsentDialog
from descent_lab.gui.documents import own_solvers

DESCENT = """\
from pathlib import Path
Path(__file__).with_name("imported").touch()

def mine(problem, x, rate=0.001):
    while True:
        x -= rate * problem.grad(x)
        yield x
"""
ENDLESS = "def mine(problem, x):\n    yield x + 1\n    while True: pass\n"


@pytest.fixture(autouse=True)
def edited(monkeypatch):
    paths = []
    monkeypatch.setattr(own_solvers, "open_in_editor", paths.append)
    monkeypatch.setattr(own_solvers, "_POLL_MILLISECONDS", 10)
    return paths


def labels(user):
    return [entry.label for entry in user.view_state.result.entries]


def own(user):
    return user.view_state.result.entries[-1].trace


def daemons():
    return {thread for thread in threading.enumerate() if thread.daemon}


def ending(user):
    return str(own(user).outcome.message) if own(user).outcome else ""


def test_a_dropped_file_races_with_its_slider_and_follows_each_save(user):
    user.drop(user.write("mine.py", DESCENT))
    assert labels(user) == ["Steepest descent", "mine"]
    control = user.cards[1].controls["rate"]
    user.click(control.slider, (4, 5))
    user.type(control.input, "0.002")
    gradient = user.view_state.problem.objective.gradient(np.zeros(40))
    np.testing.assert_allclose(own(user).state(1).x, -0.002 * gradient)

    user.write("mine.py", DESCENT.replace("yield x", "yield x +"))
    user.until(lambda: "mine.py, line 7: SyntaxError" in user.words(user.cards[1]))
    user.write("mine.py", DESCENT.replace("x -=", "x +=").replace("def mine", "def uphill"))
    user.until(lambda: labels(user) == ["Steepest descent", "uphill"])
    user.rest()
    np.testing.assert_allclose(own(user).state(1).x, 0.002 * gradient)
    assert "opposite sign" in str(user.results())
    view = user.tab("Where it departs")
    assert "update at step 1" in user.drawn(view.plot).text
    assert len(view.numbers.table.rows) == 40


def test_saving_a_module_that_is_imported_late_runs_the_solver_again(user):
    user.write("helper.py", "STEP = 1\n")
    code = "import time\ndef mine(problem, x):\n    time.sleep(0.3)\n    import helper\n"
    user.drop(user.write("mine.py", code + "    yield x + helper.STEP\n"))
    user.until(lambda: ending(user) == "the function returned")
    user.write("helper.py", "STEP = 2\n")
    user.until(lambda: own(user).state(1).x[0] == 2)


@pytest.mark.parametrize(
    ("source", "shown"),
    [
        ("# coding: gbk\n# 步长\n".encode("gbk"), "# coding: gbk\n# 步长\n"),
        (b"# coding: utf-7\n# +AAo-print(1)\n", "# coding: utf-7\n# \nprint(1)\n"),
        ("# a\rprint(1)\r\n".encode("utf-8-sig"), "# a\nprint(1)\n"),
        ("'\u2028# \u202e'; print(1)".encode(), r"'\u2028# \u202e'; print(1)"),
        ("# 步长\n".encode("gbk"), "a.py is not in UTF-8, nor in an encoding that it declares."),
    ],
)
def test_the_code_is_shown_as_it_will_run(user, source, shown):
    (user.folder / "a.py").write_bytes(source)
    dialog = ConsentDialog(user.window, [user.folder / "a.py"])
    assert dialog.findChild(QPlainTextEdit).toPlainText().startswith(shown)
    dialog.close()


def test_an_endless_loop_leaves_the_window_usable(user):
    before = daemons()
    user.is_patient = False
    user.drop(user.write("mine.py", ENDLESS))
    user.until(user.window.activity.isVisible)
    user.until(lambda: len(labels(user)) == 2 and own(user).steps == 1)
    user.press("Esc")
    user.until(lambda: ending(user) == "cancelled at mine.py, line 3")

    user.write("mine.py", ENDLESS + "# again\n")
    user.until(lambda: not ending(user))
    user.write("mine.py", "while True: pass\n")
    user.until(lambda: user.session.is_pending)
    user.write("mine.py", DESCENT)
    user.until(lambda: ending(user) == "steps reached 30")
    user.until(lambda: daemons() <= before)

    user.write("mine.py", ENDLESS)
    user.until(lambda: not ending(user))
    user.window.close()
    user.until(lambda: daemons() <= before)


def test_new_solver_writes_a_working_template_and_opens_it(user, edited):
    with user.answering(user.folder / "first.py"):
        user.menu("File", "New solver")
    assert edited == [user.folder / "first.py"] and "# Halve" in edited[0].read_text("utf-8")
    assert own(user).steps == 30 and (np.diff(own(user)["objective"]) < 0).all()


def test_no_way_of_opening_an_experiment_runs_its_code_before_consent(launch):
    user = launch()
    mark = user.folder / "imported"
    user.with_file("Ctrl+S", user.folder / "1.toml")
    user.drop(user.write("mine.py", DESCENT))
    user.with_file("Ctrl+Shift+S", user.folder / "2.toml")
    user.type(user.cards[1].controls["rate"].input, "0.002")
    user.window.close()
    mark.unlink()

    user = launch()
    user.window.begin(None, user.session.document)
    user.rest()
    assert len(user.cards) == 2 and "only if you agree" in user.message
    user.drop(user.folder / "1.toml")
    user.press("Ctrl+PgDown")
    user.write("mine.py", DESCENT + "# saved\n")
    user.type(user.sidebar.rules.rows.fields["steps"], "12")
    user.click(user.window.banner.remedy)
    user.come_back()
    assert "def mine" in QApplication.activeModalWidget().findChild(QPlainTextEdit).toPlainText()
    user.press("Return")
    user.come_back()
    assert labels(user) == ["Steepest descent"] and not mark.exists()

    user.click(user.cards[1].link)
    user.come_back()
    user.click(QApplication.activeModalWidget().agree)
    user.come_back()
    assert own(user).steps == 12 and labels(user)[1] == "mine" and mark.exists()


def test_iterates_are_added_followed_and_exported(user):
    path, history = user.folder / "history.npy", iterates(traced("course"))
    np.save(path, history[:11])
    with user.answering(path):
        user.choose(user.sidebar.solvers.add, "Your own", "Iterates from a file")
    assert labels(user)[1] == "history.npy" and "over all 10 steps" in str(user.results())
    np.save(path, history)
    user.until(lambda: own(user).steps == 30)
    with user.answering(user.folder / "steps.csv"):
        user.menu("File", "Export numbers with x")
    last = (user.folder / "steps.csv").read_text("utf-8").splitlines()[-1]
    assert list(map(float, last.split(",")[-40:])) == list(history[-1])


def test_the_lessons_mistake_is_mended_in_a_copy(user, edited):
    user.open("planted-mistake")
    assert "step 2. That update has the right direction" in str(user.results())
    assert (np.diff(own(user)["objective"]) < 0).all()
    with user.answering(user.folder / "copy.py"):
        user.click(user.cards[1].link)
    code = (SHIPPED / "planted_mistake.py").read_text()
    assert edited[0].read_text() == code
    alpha = "    alpha = (g @ g) / (g @ hessian @ g)\n"
    user.write(
        "copy.py", code.replace(f"{alpha}    while True:\n", f"    while True:\n    {alpha}")
    )
    user.until(lambda: "over all 25 steps" in str(user.results()))


def test_a_match_is_no_warning_and_a_run_that_cannot_begin_has_no_end(user):
    savemat(user.folder / "none.mat", {"k": 12})
    right = DESCENT.replace("rate=0.001", "rate=0.0007")
    code = user_runs.file_run(user.write("mine.py", right))
    empty = Run(recorded.NAME, origin=recorded.Recorded(file=DataFile(user.folder / "none.mat")))
    user.open("course", "steepest-descent", code, empty)
    model = user.window.records.results.model()
    cells = [model.index(row, 0) for row in range(model.rowCount())]
    [match] = [cell for cell in cells if "It matches" in cell.data()]
    assert match.data(Qt.ItemDataRole.ForegroundRole) is None
    assert "no iterates" in user.words(user.cards[2]) and "Until" not in user.words(user.cards[2])
