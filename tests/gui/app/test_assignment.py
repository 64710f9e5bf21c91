"""Setting an assignment and doing one, by mouse and keys."""

import re

import numpy as np
from PySide6.QtCore import QPoint
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QFileDialog
from scipy.io import loadmat

from descent_lab.core.experiment import storage
from descent_lab.gui.dialogs.simple import ConsentDialog
from descent_lab.gui.documents import own_solvers
from descent_lab.gui.model.document import Document


def begin(user, name, number="001"):
    user.window.documents.open_example(name)
    user.rest()
    page = user.window.pane.page
    assert page.number.hasFocus() and not page.cards[0].isEnabled()
    user.type(page.number, number)
    return page


def remarks(page):
    return [card.remark.text() for card in page.cards]


def add_question(user, words, **fields):
    user.click(user.window.pane.page.first)
    user.come_back()
    dialog = QApplication.activeModalWidget()
    QTest.keyClicks(dialog.sentence, words)
    for key, text in fields.items():
        if key in ("question", "answer"):
            user.pick(dialog.fields[key], text)
        else:
            user.type(dialog.fields[key], text, then=None)
    user.click(user.button(dialog, "Done"))
    user.come_back()


def test_a_lecturer_sets_tries_and_saves_a_file_without_answers(user, tmp_path):
    pane = user.window.pane
    assert pane.isHidden()
    user.menu("File", "Set an assignment")
    add_question(user, "How many steps?")
    add_question(user, "How far?", answer="Steepest descent: Error", points="2", name="far")
    add_question(user, "Write it.", question="Write a solver")
    assert ["hardly varies" in text for text in remarks(pane.page)] == [True, False, False]
    user.click(user.button(pane.page.cards[0], "×"))
    user.click(user.button(pane.page.cards[0], "↓"))
    user.click(pane.page.trial)
    user.type(pane.page.number, "4711")
    user.type(pane.page.fields["far"], "98765")
    assert remarks(pane.page) == [
        "No solver or iterates.",
        "Not yet. 98765 is not within 0.1 % of the answer.",
    ]
    user.click(user.button(pane, "‹ Back to setting it"))
    with user.answering(path := tmp_path / "set.toml"):
        user.click(pane.page.save)
    saved = storage.read_document(path)
    assert [(each["name"], each["points"]) for each in saved["question"]] == [("q3", 1), ("far", 2)]
    assert not saved.keys() & {"answers", "paper"} and not saved["student_number"]
    assert "content" in saved["problem"]["files"][0] and "variant" not in saved["problem"]


def test_the_students_file_is_not_named_like_the_lecturers_own(user, monkeypatch):
    suggested = []
    monkeypatch.setattr(QFileDialog, "selectFile", lambda _, name: suggested.append(name))
    user.menu("File", "Set an assignment")
    add_question(user, "How many steps?")
    user.with_file("Ctrl+S")
    with user.answering():
        user.click(user.window.pane.page.save)
    own, for_students = suggested
    assert for_students == f"{own}-for-students"


def test_a_student_works_on_their_own_data_and_hands_in(launch, tmp_path):
    user = launch()
    page = begin(user, "homework-lab")
    with user.answering(tmp_path / "mine.mat"):
        user.click(page.export)
    data = loadmat(tmp_path / "mine.mat")
    assert {name for name in data if name[0] != "_"} == {"A", "b", "x0"}
    first = np.linalg.lstsq(data["A"], data["b"])[0][0, 0]
    user.tab("Data")
    assert float(user.view.page.text(0, 1)) == data["b"][0, 0]
    user.window.session.edit(user.experiment.with_modifier_settings({"ridge": 5}))
    page.scroller.ensureWidgetVisible(page.cards[4])
    user.type(page.fields["normal"], f"{first:.5f}".replace(".", ","))
    assert remarks(page)[4] == "✓ Right." and page.restore.isVisible()
    x, history = data["x0"], []
    for _ in range(12):
        g = data["A"].T @ (data["A"] @ x - data["b"])
        history.append(x := x - np.sum(g**2) / np.sum((data["A"] @ g) ** 2) * g)
    np.save(tmp_path / "history.npy", np.hstack(history))
    user.drop(tmp_path / "history.npy")
    user.click(page.check)
    assert remarks(page)[0].startswith("✓ Right. It matches")
    user.type(page.number, "002")
    assert "as student 001" in remarks(page)[4] and page.fields["normal"].text()
    user.type(page.number, "001")
    with user.answering(tmp_path / "001.toml"):
        user.click(page.hand_in)
    assert "Questions 2, 3, 4 and 6" in user.message
    answers = user.experiment.assignment.answers
    assert storage.load(tmp_path / "001.toml").assignment.answers == answers
    user.window.close()
    again = launch()
    again.window.begin(None, Document())
    again.rest()
    assert again.window.pane.page.fields["normal"].text() == answers["normal"]


def test_a_click_and_the_sliders_give_answers(user):
    page = begin(user, "homework-tuning")
    (x, y), a = user.experiment.start, user.experiment.source.held["a"]
    tops = [card.mapTo(page, QPoint()).y() for card in page.cards]
    user.window.session.edit(user.experiment.with_setting(0, "learning_rate", 1 / (10 * a)))
    user.rest()
    assert [card.mapTo(page, QPoint()).y() for card in page.cards] == tops
    user.click(user.button(page, "Click it…"))
    assert user.view_state.steps == 0
    plot = next(iter(user.view.plots))
    plot.repaint()
    user.click(plot, plot.frame.place((1 - 0.01 * a) * x, (1 - 0.09 * a) * y))
    user.rest()
    assert user.view_state.steps == 80
    page.scroller.ensureWidgetVisible(page.cards[2])
    user.click(user.button(page.cards[2], "Use the sliders' values"))
    user.click(page.check)
    assert [text[0] == "✓" for text in remarks(page)] == [True, False, True, False]
    assert page.score.text() == "4 / 10"


def test_questions_follow_their_solver_and_one_without_blocks_saving(user):
    user.window.documents.open_example("homework-tuning")
    user.rest()
    user.menu("File", "Set an assignment")
    pane, cards = user.window.pane, user.window.sidebar.solvers.cards
    user.type(pane.page.title, "Week 3", then=None)
    assert user.experiment.title == "Week 3"
    add_question(user, "How far?", answer="Momentum: Error")
    user.rest()
    assert not pane.page.cards[-1].remark.visibleRegion().isEmpty()
    tasks = user.experiment.assignment.tasks
    for _ in range(2):
        user.click(cards[0].shown)
        assert ("hidden" in remarks(pane.page)[1]) != user.experiment.runs[0].shown
        assert remarks(pane.page)[4] == "Momentum: Error"
    assert user.experiment.assignment.tasks == tasks
    user.click(cards[0].remove)
    assert ["removed" in text for text in remarks(pane.page)] == [True] * 3 + [False] * 2
    assert remarks(pane.page)[3:] == ["Momentum", "Momentum: Error"]
    user.click(pane.page.save)
    assert "“step”" in user.message and "removed" in user.message


def test_a_narrow_window_gives_its_room_to_the_results(user):
    user.window.resize(1366, 740)
    page = begin(user, "homework-lab")
    assert user.window.sidebar.isHidden() and user.window.strip.isHidden()
    user.click(user.button(page, "Show or fold the sidebar"))
    assert user.window.sidebar.isVisible()


def test_a_goal_brings_its_solver_s_sliders_but_for_the_batch_size(user):
    user.window.session.edit(user.experiment.with_run(0, solver="momentum"))
    user.rest()
    user.menu("File", "Set an assignment")
    add_question(
        user, "Tune it.", question="Reach a goal with the sliders", below="1e-9", within="2"
    )
    user.rest()
    assert user.experiment.view.sliders == ("solver.0.learning_rate", "solver.0.momentum")
    assert "no way" in remarks(user.window.pane.page)[0]


def test_a_file_with_no_iterates_is_refused_on_its_question(user):
    page = begin(user, "homework-lab")
    with user.answering(user.write("notes.csv", "a,b\n1,2\n3,4\n")):
        user.click(user.button(page, "Iterates…"))
    (card,) = [card for card in page.cards if card.task.matches]
    assert "40" in card.remark.text() and card.remark.property("role") == "caution"
    assert "X(:,end+1) = x;" in card.remark.text()
    with user.answering(user.write("mine.csv", "\n".join([",".join(["0.5"] * 40)] * 3))):
        user.click(user.button(page, "Iterates…"))
    assert card.remark.text() == "mine.csv"


def test_handing_in_names_an_answer_that_cannot_be_read(user):
    page = begin(user, "homework-lab")
    for typed, lacking in (("19", "Questions 1, 3"), ("about 19", "Questions 1, 2")):
        user.type(page.fields[page.cards[1].task.name], typed)
        with user.answering(user.folder / "mine.toml"):
            user.click(page.hand_in)
        assert lacking in user.message


def test_the_cross_is_moved_and_placed_from_the_keyboard(user):
    page = begin(user, "homework-tuning")
    (x, y), (field, *_) = user.experiment.start, page.fields.values()
    user.button(page, "Click it…").setFocus()
    user.press("Space")
    user.view.plot.repaint()
    user.press("Down", "Down", "Left")
    assert not field.text()
    user.press("Return")
    across, up = (float(each.replace("−", "-")) for each in field.text().split(","))
    assert across < x and up < y and field.hasFocus()
    assert user.view_state.steps == 80


def test_opening_the_blank_file_again_offers_the_answers_so_far(user):
    page = begin(user, "homework-lab")
    assert not user.message
    name, field = next(iter(page.fields.items()))
    user.type(field, "30 steps")
    user.window.documents.open_example("homework-lab")
    user.rest()
    assert "answers of student 001" in user.message and not user.experiment.assignment.answers
    user.click(user.window.banner.remedy)
    assert user.window.pane.page.fields[name].text() == "30 steps"
    assert user.experiment.student_number == "001" and not user.message


def test_a_students_words_begin_in_the_analysis_and_not_in_the_title(user):
    page, title = begin(user, "homework-lab"), user.experiment.shown_title
    user.click(user.button(page, "Write the analysis…"))
    user.come_back()
    QTest.keyClicks(QApplication.focusWidget(), "Slow.")
    user.press("Esc")
    assert (user.experiment.shown_title, user.experiment.analysis) == (title, "Slow.")


def test_a_report_says_when_it_lacks_code_that_was_not_agreed_to(user, tmp_path):
    user.open("course")
    user.drop(user.write("mine.py", "def mine(problem, x):\n    yield x / 2\n"))
    user.window.session.save_at(saved := tmp_path / "lab.toml")
    user.window.session.open(storage.load(saved), Document())
    user.rest()
    user.with_file("Ctrl+R", path := tmp_path / "lab.docx")
    assert path.exists() and "without the code" in user.message
    assert user.window.banner.remedy.text() == "Review the code…"


STEPPING = "def mine(problem, x):\n    while True:\n        yield (x := x - {} * problem.grad(x))\n"


def answer_consent(user, name):
    dialog = user.window.findChild(ConsentDialog)
    user.click(user.button(dialog, name))
    user.come_back()


def test_handing_in_goes_on_once_the_code_may_run(user, launch):
    begin(user, "homework-lab")
    user.drop(user.write("mine.py", STEPPING.format(0.001)))
    user.window.close()
    again = launch()
    again.window.begin(None, Document())
    again.rest()
    again.click(again.window.pane.page.hand_in)
    answer_consent(again, "Not now")
    assert "Nothing was handed in" in again.message
    again.click(again.window.pane.page.hand_in)
    with again.answering(handed := user.folder / "handed.toml"):
        answer_consent(again, "Run it")
        again.until(handed.exists)
    assert "0.001 * problem" in handed.read_text("utf-8")


def test_a_newer_file_takes_the_place_of_its_copy_in_a_hand_in(user):
    page = begin(user, "homework-lab")
    user.drop(user.write("mine.py", STEPPING.format(0.001)))
    with user.answering(handed := user.folder / "handed.toml"):
        user.click(page.hand_in)
    user.write("earlier.toml", handed.read_text("utf-8"))
    user.drop(handed)
    assert user.window.documents.place == (0, 1)
    user.drop(user.write("mine.py", STEPPING.format(0.002)))
    with user.answering(second := user.folder / "second.toml"):
        user.click(user.window.pane.page.hand_in)
    assert re.findall(r"([\d.]+) \* problem", second.read_text("utf-8")) == ["0.002"]


def test_the_keyboard_and_a_check_lead_to_the_first_open_question(user):
    user.window.resize(1280, 600)
    page = begin(user, "homework-lab")
    user.press("Ctrl+J")
    assert page.cards[0].isAncestorOf(user.window.focusWidget())
    bar = page.scroller.verticalScrollBar()
    bar.setValue(bar.maximum())
    assert page.cards[0].visibleRegion().isEmpty()
    user.click(page.check)
    assert not page.cards[0].remark.visibleRegion().isEmpty()


def test_the_code_in_a_hand_in_is_edited_as_a_file_that_lasts(user, monkeypatch):
    edited = []
    monkeypatch.setattr(own_solvers, "open_in_editor", edited.append)
    page = begin(user, "homework-lab")
    (user.folder / "elsewhere").mkdir()
    user.write("elsewhere/rates.py", "RATE = 0.001")
    user.drop(user.write("elsewhere/mine.py", "from rates import RATE\n" + STEPPING.format("RATE")))
    with user.answering(handed := user.folder / "handed.toml"):
        user.click(page.hand_in)
    user.drop(handed)
    user.click(user.window.banner.remedy)
    answer_consent(user, "Run it")
    user.click(user.button(user.window.pane.page, "Show or fold the sidebar"))
    with user.answering(copy := user.folder / "mine.py"):
        user.click(user.sidebar.solvers.cards[-1].link)
    assert [path.resolve() for path in edited] == [copy.resolve()]
    assert copy.with_name("rates.py").read_text("utf-8") == "RATE = 0.001"
    assert user.experiment.runs[-1].solver_file.path == copy.resolve()
    user.rest()
    assert user.view_state.result.entries[-1].trace.steps > 1


def test_handing_in_tells_an_answer_under_another_number_from_none(user):
    page = begin(user, "homework-lab")
    user.type(page.fields[page.cards[1].task.name], "19")
    user.type(page.number, "002")
    with user.answering(user.folder / "mine.toml"):
        user.click(page.hand_in)
    assert "Questions 1, 3" in user.message and "2 was answered under another" in user.message
