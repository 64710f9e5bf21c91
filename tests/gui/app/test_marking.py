import csv
import io
import multiprocessing
import os
import sys
import zipfile
from dataclasses import replace

import docx
import numpy as np
import pytest
import scipy.io
from fixtures.classroom import HALVED, LAB, RIGHT, doing, hand_in, set_lab, solved
from PySide6.QtCore import Qt, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QLabel

from descent_lab.core.basics import confinement
from descent_lab.core.basics.errors import Cancelled, quietly
from descent_lab.core.experiment import storage, user_runs
from descent_lab.core.files import delivery
from descent_lab.core.reporting import gradebook
from descent_lab.core.reporting.report.document import lab_report
from descent_lab.core.reporting.report.parts import Block
from descent_lab.core.running.results import perform
from descent_lab.gui.app.cli import main
from descent_lab.gui.dialogs.simple import ConsentDialog


@pytest.fixture
def lab(tmp_path):
    return set_lab(tmp_path)


@pytest.fixture
def inbox(tmp_path):
    (tmp_path / "in").mkdir()
    return tmp_path / "in"


def marks(lab, folder, *options):
    path = lab.with_name("marks.csv")
    assert main(["mark", str(lab), str(folder), "--export", str(path), *options]) == 0
    assert path.read_bytes().startswith(b"\xef\xbb\xbfstudent_number,error,code,total,")
    with path.open(encoding="utf-8-sig", newline="") as file:
        return {row["file"]: row for row in csv.DictReader(file)}


def points(row):
    return row["error"], row["code"], row["total"]


def zipped(files):
    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return content.getvalue()


def test_a_class_is_marked_and_no_code_runs_unasked(lab, inbox):
    ran = inbox.parent / "ran"
    hand_in(lab, inbox / "a/b/1.toml", "001", with_iterates=True, student_name="小方")
    hand_in(lab, inbox / "2.toml", "002", f"open({str(ran)!r}, 'w')", student_name="=1+1")
    hand_in(lab, inbox / "3.toml", "003", with_iterates=True, worked_as="001")
    rows = marks(lab, inbox)
    assert [(row["student_number"], *points(row)) for row in rows.values()] == [
        ("001", "2", "3", "5"),
        ("002", "2", "not run", "2"),
        ("003", "0", "0", "0"),
    ]
    assert [row["student_name"] for row in rows.values()] == ["小方", "'=1+1", ""]
    assert "departs" in rows["3.toml"]["why"] and not ran.exists()
    assert "your own A and b" in rows["3.toml"]["why"]


def test_bad_code_costs_only_its_question(lab, inbox, capfd):
    cases = {
        "flood": (doing("print('梯' * 10**7)"), "3", ""),
        "halved": (HALVED, "0", "right direction, but 0.5 times"),
        "exit": (doing("import sys; sys.exit()"), "0", "line 3: SystemExit"),
        "crash": (doing("import os; os._exit(3)"), "0", "it crashed"),
    }
    for name, (code, _, _) in cases.items():
        hand_in(lab, inbox / f"{name}.toml", name, code)
    rows = marks(lab, inbox, "--allow-code")
    for name, (_, earned, why) in cases.items():
        row = rows[f"{name}.toml"]
        assert (row["error"], row["code"]) == ("2", earned) and why in row["why"]
    assert "梯" not in "".join(capfd.readouterr())


@pytest.mark.skipif(sys.platform != "linux", reason="macOS and Wine don't hold a process to it")
def test_memory_is_limited(lab, inbox):
    hand_in(lab, inbox / "a.toml", "1", doing("import numpy; numpy.empty(3 * 2**27)"))
    assert "MemoryError" in marks(lab, inbox, "--allow-code")["a.toml"]["why"]


def test_a_loop_in_compiled_code_is_ended(lab, inbox, monkeypatch):
    monkeypatch.setattr(confinement, "SECONDS", 1)
    hand_in(lab, inbox / "a.toml", "1", doing("sum(range(10**15))"))
    row = marks(lab, inbox, "--allow-code")["a.toml"]
    assert points(row) == ("2", "0", "2") and "still running after 1 s" in row["why"]


def test_a_new_python_imports_no_reader_of_the_data(lab, inbox, monkeypatch):
    spawn = multiprocessing.get_context("spawn")
    monkeypatch.setattr(multiprocessing, "get_context", lambda *_: spawn)
    data = np.random.default_rng(0).normal(size=(9, 5))
    scipy.io.savemat(lab.with_name("d.mat"), {"A": data[:, 1:], "b": data[:, :1]})
    lab.write_text(LAB.replace('shipped = "course.npz"', 'path = "d.mat"'), "utf-8")
    hand_in(lab, inbox / "a.toml", "1", doing("import sys; assert 'scipy.io' not in sys.modules"))
    assert marks(lab, inbox, "--allow-code")["a.toml"]["code"] == "3"


def test_cancelling_ends_the_code(lab, inbox):
    began = inbox.parent / "began"
    hand_in(lab, inbox / "a.toml", "1", doing(f"open({str(began)!r}, 'w'); sum(range(10**15))"))

    def progress(*_):
        if began.exists():
            raise Cancelled

    with pytest.raises(Cancelled):
        gradebook.mark_all(storage.load(lab), inbox, True, progress)
    assert multiprocessing.active_children() == []


def test_a_hand_in_changes_nothing_and_names_no_file(lab, inbox):
    iterates, _ = solved(lab, "001")
    np.save(lab.with_name("key.npy"), iterates)
    lab.with_name("key.py").write_text(RIGHT, "utf-8")
    path = hand_in(lab, inbox / "a.toml", "001", stop={"steps": 0}, problem={"kind": "valley"})
    document = storage.read_document(path)
    document["question"][0] |= {"points": 100, "tolerance": 1}
    document["solver"] += [
        {"name": "recorded", "iterates": {"path": str(lab.with_name("key.npy"))}},
        {"name": "mine", "file": str(lab.with_name("key.py"))},
    ]
    storage.write_document(document, path)
    row = marks(lab, inbox, "--allow-code")["a.toml"]
    assert points(row) == ("2", "0", "2") and "not inside it" in row["why"]


def test_each_bad_file_has_a_row(lab, inbox, monkeypatch):
    monkeypatch.setattr(gradebook, "MAX_BYTES", 10**6)
    good = hand_in(lab, inbox / "a.toml", "001").read_bytes()
    hand_in(lab, inbox / "again.toml", "００２")
    hand_in(lab, inbox / "earlier.toml", "002", answers={})
    hand_in(lab, inbox / "other.toml", "003", question=[])
    files = {"copy.toml": good, "cut.toml": good[:2000], "big.toml": b"#" * (10**6 + 1)}
    files |= {"bad.zip": b"PK", "essay.pdf": b"%PDF", "blank.toml": lab.read_bytes()}
    for name, content in files.items():
        (inbox / name).write_bytes(content)
    found = {name: (row["status"], row["total"]) for name, row in marks(lab, inbox).items()}
    assert found == {
        "a.toml": ("marked", "2"),
        "copy.toml": ("duplicate", ""),
        "again.toml": ("duplicate", "2"),
        "earlier.toml": ("duplicate", "0"),
        "big.toml": ("oversized", ""),
        **dict.fromkeys(["other.toml", "essay.pdf"], ("foreign", "")),
        **dict.fromkeys(["cut.toml", "bad.zip", "blank.toml"], ("damaged", "")),
    }


def test_a_students_first_row_has_the_marks_of_the_original(lab, inbox):
    good = hand_in(lab, inbox / "001.toml", "001").read_bytes()
    (inbox / "001 (1).toml").write_bytes(good)
    hand_in(lab, inbox / "earlier.toml", "001", answers={})
    totals = [(name, row["total"]) for name, row in marks(lab, inbox).items()]
    assert totals == [("001.toml", "2"), ("earlier.toml", "0"), ("001 (1).toml", "")]


def test_a_course_sites_zip(lab, inbox, monkeypatch):
    monkeypatch.setattr(delivery, "MAX_FILES", 20)
    one, two = (hand_in(lab, inbox / "a.toml", number).read_bytes() for number in "12")
    files = {
        "NAME.zip": zipped({"1.toml": one, "report.pdf": "", "__MACOSX/._1.toml": ""}),
        "Li_assignsubmission_file/../2.toml.txt": two,
        "Wu_assignsubmission_file/report.pdf": "",
        "many.zip": zipped(dict.fromkeys(map(str, range(21)), "")),
    }
    lab.with_name("all.zip").write_bytes(zipped(files).replace(b"NAME", "小方".encode("gbk")))
    rows = marks(lab, lab.with_name("all.zip"))
    assert {name: row["status"] for name, row in rows.items()} == {
        "小方.zip/1.toml": "marked",
        "Li_assignsubmission_file/../2.toml.txt": "marked",
        "Wu_assignsubmission_file/report.pdf": "foreign",
        "many.zip": "oversized",
    }


@pytest.mark.usefixtures("qapp")
def test_a_number_never_becomes_a_path(lab, inbox):
    hand_in(lab, inbox / "a.toml", "../1", RIGHT)
    marks(lab, inbox, "--reports", str(inbox / "reports"))
    assert [path.name for path in inbox.parent.rglob("*.pdf")] == ["report-___1.pdf"]


def marked_in_window(user, lab, inbox):
    user.with_file("Ctrl+O", lab)
    with user.answering(inbox):
        user.menu("File", "Mark a folder…")
    return user.window.exports.marks


def test_marks_from_earlier_say_so_and_are_made_again_in_a_click(user, lab, inbox):
    hand_in(lab, inbox / "a.toml", "001")
    window = marked_in_window(user, lab, inbox)
    assert not window.banner.isVisible()
    window.close()
    user.come_back()
    hand_in(lab, inbox / "b.toml", "002")
    user.window.exports.mark()
    assert "from earlier" in window.banner.message.text()
    QTest.mouseClick(window.banner.remedy, Qt.MouseButton.LeftButton)
    assert [row[0] for row in window.table.table.rows] == ["001", "002"]


def test_marks_against_a_changed_assignment_say_so_and_lead_to_the_original(user, lab, inbox):
    hand_in(lab, inbox / "a.toml", "001", with_iterates=True)
    changed = user.write("changed.toml", lab.read_text("utf-8").replace("steps = 30", "steps = 12"))
    window = marked_in_window(user, changed, inbox)
    assert "may be wrong" in window.banner.message.text()
    with user.answering(lab):
        QTest.mouseClick(window.banner.remedy, Qt.MouseButton.LeftButton)
    assert window.table.table.rows[0][:5] == ["001", "", 2, 3, 5] and not window.banner.isVisible()


def test_marks_follow_the_assignment_that_was_opened_last(user, lab, inbox):
    hand_in(lab, inbox / "a.toml", "001", with_iterates=True)
    window = marked_in_window(user, lab, inbox)
    assert window.table.table.rows[0][:5] == ["001", "", 2, 3, 5]
    window.hide()
    user.come_back()
    user.menu("File", "Mark a folder…")
    assert len(window.marked) == 1
    window.hide()
    user.come_back()
    (later := lab.with_name("later.toml")).write_text(
        lab.read_text("utf-8").replace("points = 2", "points = 7"), "utf-8"
    )
    marked_in_window(user, later, inbox)
    assert window.table.table.rows[0][:5] == ["001", "", 7, 3, 10]
    window.hide()
    user.come_back()
    user.with_file("Ctrl+O", lab)
    window.show()
    with user.answering(inbox):
        QTest.mouseClick(window.folder, Qt.MouseButton.LeftButton)
    assert window.table.table.rows[0][:5] == ["001", "", 2, 3, 5]


@pytest.mark.parametrize(
    ("change", "status", "earned"),
    [
        (lambda one, two: (two,), "marked", [3]),
        (lambda one, two: (two, replace(one, ask="How far?")), "marked", [3, 2]),
        (lambda one, two: (one, two, replace(one, name="new", ask="And?")), "marked", [2, 3, 0]),
        (lambda one, two: (replace(two, name=one.name),), "foreign", []),
    ],
)
def test_questions_may_change_while_they_keep_their_names(lab, inbox, change, status, earned):
    hand_in(lab, inbox / "a.toml", "001", with_iterates=True)
    paper = storage.load(lab)
    changed = replace(paper.assignment, tasks=change(*paper.assignment.tasks))
    (each,) = gradebook.mark_all(replace(paper, assignment=changed), inbox, False, quietly, [])
    assert (each.status, [mark.points for mark in each.marks]) == (status, earned)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("steps = 30", "steps = 12"),
        ("vary = true", "vary = false"),
        ('kind = "data"', 'kind = "data", ridge = 1.0'),
    ],
)
def test_a_change_of_settings_since_the_hand_in_is_said(lab, inbox, old, new):
    hand_in(lab, inbox / "a.toml", "001", with_iterates=True)
    assert not marks(lab, inbox)["a.toml"]["why"]
    lab.write_text(lab.read_text("utf-8").replace(old, new), "utf-8")
    assert "another problem, start, rules or solvers" in marks(lab, inbox)["a.toml"]["why"]


def test_opened_work_runs_its_code_in_another_process(user, lab, inbox):
    told = inbox.parent / "told"
    code = f"import os\nwith open({str(told)!r}, 'w') as f: f.write(str(os.getpid()))\n"
    hand_in(
        lab, inbox / "a.toml", "001", code + doing(f"os.getpid() == {os.getpid()} or os._exit(9)")
    )
    table = marked_in_window(user, lab, inbox).table
    first = table.visualRect(table.model().index(0, 0)).center()
    QTest.mouseClick(table.viewport(), Qt.MouseButton.LeftButton, pos=first)
    QTest.mouseDClick(table.viewport(), Qt.MouseButton.LeftButton, pos=first)
    user.come_back()
    user.window.documents.own_solvers.ask_consent()
    QTest.mouseClick(user.window.findChild(ConsentDialog).agree, Qt.MouseButton.LeftButton)
    user.view_state.jobs.wait(seconds=60)  # another Python has to start
    user.until(lambda: len(user.view_state.result.entries) == 2 and user.view_state.is_complete)
    assert "it crashed" in str(user.view_state.result.entries[1].trace.outcome.message)
    user.until(
        lambda: any("0 / 3. mine: failed" in e.text() for e in user.window.findChildren(QLabel))
    )
    assert int(told.read_text("utf-8")) != os.getpid()


def test_marked_work_runs_again_only_on_another_problem(lab, inbox):
    runs = inbox.parent / "runs"
    hand_in(lab, inbox / "a.toml", "1", f"with open({str(runs)!r}, 'a') as f: f.write('.')" + RIGHT)
    work = gradebook.mark_all(storage.load(lab), inbox, True, lambda *_: None)[0].work
    for changes, count in (({}, 1), ({"start": "random", "rules": {"steps": 40}}, 2)):
        model, own = (entry.trace for entry in perform(replace(work, **changes)).entries)
        assert own.steps == model.steps and len(runs.read_text("utf-8")) == count
        assert own.state(own.steps).x == pytest.approx(model.state(own.steps).x)


def test_a_report_has_the_marks_the_title_and_the_variant(lab, inbox):
    hand_in(lab, inbox / "a.toml", "001", HALVED, title="My own title")
    (each,) = gradebook.mark_all(storage.load(lab), inbox, True, lambda *_: None)
    head, *parts = lab_report(perform(replace(each.work, rules={"error": 1.0})), [], each.marks)
    said = " ".join(span.text for part in parts if isinstance(part, Block) for span in part.spans)
    assert head.title == "My own title" and "Total: 2 / 5" in head.details
    assert "Points: 2 / 2." in said and "Points: 0 / 3. mine: It departs" in said
    assert "varied for student 001" in said and "Answer: mine" in said
    assert "can't run" not in said and "Maximum steps" not in said


def test_files_to_look_into_come_first_and_a_header_sorts(user, lab, inbox):
    hand_in(lab, inbox / "a.toml", "9", with_iterates=True)
    hand_in(lab, inbox / "b.toml", "10")
    (inbox / "c.toml").write_bytes(b"format = ")
    window = marked_in_window(user, lab, inbox)
    table, header = window.table, window.table.horizontalHeader()
    assert table.table.headers[4] == "Total / 5" and table.table.rows[0][5] == "damaged"
    total = header.rect().center()
    total.setX(header.sectionViewportPosition(4) + header.sectionSize(4) // 2)
    for order in (["", "9", "10"], ["", "10", "9"], ["9", "10", ""]):
        assert [row[0] for row in table.table.rows] == [e.number for e in window.marked] == order
        QTest.mouseClick(header.viewport(), Qt.MouseButton.LeftButton, pos=total)


def test_cancelling_keeps_the_marks_that_were_there(user, lab, inbox):
    hand_in(lab, inbox / "a.toml", "001", "import time\ntime.sleep(60)\n" + RIGHT)
    window, pressed = marked_in_window(user, lab, inbox), ["Cancel", "Run it"]

    def answer():
        if pressed and (dialog := QApplication.activeModalWidget()):
            user.button(dialog, pressed.pop()).click()

    timer = QTimer(interval=10)
    timer.timeout.connect(answer)
    timer.start()
    QTest.mouseClick(window.code, Qt.MouseButton.LeftButton)
    timer.stop()
    assert not pressed and window.table.table.rows[0][3] == "not run" and window.code.isVisible()


def test_the_window_marks_asks_before_code_and_opens_the_work(user, lab, inbox):
    hand_in(lab, inbox / "a.toml", "001", HALVED, problem={"kind": "valley"})
    window = marked_in_window(user, lab, inbox)
    assert window.table.table.rows[0][:5] == ["001", "", 2, "not run", 2]
    assert window.banner.remedy.isVisible()

    def agree():
        user.button(QApplication.activeModalWidget(), "Run it").click()

    QTimer.singleShot(0, agree)
    QTest.mouseClick(window.code, Qt.MouseButton.LeftButton)
    assert window.table.table.rows[0][:5] == ["001", "", 2, 0, 2] and not window.code.isVisible()
    window.activateWindow()
    window.table.setFocus()
    user.until(window.table.hasFocus)
    assert "0.5 times" in window.why.toPlainText()
    QTest.keyClick(window.table, Qt.Key.Key_Return)
    user.come_back()
    result = user.view_state.result
    assert result.experiment.student_number == "001" and result.setup.problem.size == 40
    assert not user_runs.awaiting_consent(result.experiment)
    assert result.agreements[result.entries[-1].index].departure.ratio == pytest.approx(0.5)
    user.with_file("Ctrl+R", inbox / "a.docx")
    words = [each.text for each in docx.Document(inbox / "a.docx").paragraphs]
    assert {"Write steepest descent.", "Answer: mine", "def mine(problem, x):"} < set(words)
    user.click(user.window.pane.page.back)
    user.until(window.table.hasFocus)
