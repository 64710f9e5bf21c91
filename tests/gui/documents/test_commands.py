from pathlib import Path
from string import ascii_uppercase

import numpy as np
import pytest
from PySide6.QtCore import QPoint, QRect
from PySide6.QtWidgets import QDialog, QPlainTextEdit
from scipy.io import savemat
from support import outside

from descent_lab.core.experiment import storage
from descent_lab.core.sources.data_file import SHIPPED

LINE = "x,y\n0,1\n1,3\n2,5\n"
TURNS = {"N": "Ctrl+PgDown", "P": "Ctrl+PgUp"}


def test_the_labs_own_file(user):
    user.with_file("Ctrl+O", outside("course/Matrix_A_b.mat"))
    assert "f(x*) = 0.6889042544" in user.words(user.sidebar)
    assert user.window.playback.playing


def test_dialog_drop_paste_and_recent(user):
    def answer():
        return user.words(user.sidebar.exact).splitlines()[2]

    user.with_file("Ctrl+O", user.write("é & ü.csv", LINE))
    assert answer() == "x* = (1, 2)"
    user.drop(user.write("A.txt", "2 0\n0 4\n0 0\n"), user.write("b.txt", "2\n2\n1\n"))
    assert answer() == "x* = (1, 0.5)"
    user.paste("x\ty\n1\t5\n2\t4\n3\t3\n")
    assert answer() == "x* = (6, −1)"
    user.menu("File", "Open recent", "é  ü.csv")
    assert answer() == "x* = (1, 2)"
    user.menu("File", "Open recent", "A.txt + b.txt")
    assert answer() == "x* = (1, 0.5)"


def place_of(widget):
    return QRect(widget.mapTo(widget.window(), QPoint()), widget.size())


@pytest.mark.parametrize("is_presenting", [False, True])
def test_a_passing_confirmation_moves_nothing_and_takes_no_click(user, tmp_path, is_presenting):
    window, banner = user.window, user.window.banner
    if is_presenting:
        user.press("F5")
    before = place_of(window.board)
    user.with_file("Ctrl+S", tmp_path / "work.toml")
    assert "Saved" in user.message and window.rect().contains(place_of(banner))
    assert place_of(window.board) == before
    assert not banner.isAncestorOf(window.childAt(place_of(banner).center()))
    user.press("Esc")
    assert not user.message and place_of(window.board) == before


def test_a_confirmation_s_link_works_and_an_error_covers_nothing(user, tmp_path):
    window, banner = user.window, user.window.banner
    user.drop(user.write("line.csv", LINE))
    before = place_of(window.board)
    user.with_file("Ctrl+S", tmp_path / "work.toml")
    menus = window.menuBar().actionGeometry(window.menuBar().actions()[-1])
    assert place_of(window.board) == before and place_of(banner).left() > menus.right()
    with user.answering(tmp_path / "copy.toml"):
        user.click(banner.remedy)
    user.until(lambda: "copy.toml" in user.message)
    for _ in range(2):
        user.press("Ctrl+V")
        assert "paste again" in user.message
        assert place_of(banner).bottom() < place_of(window.folds).top()
    user.click(user.button(banner, "×"))
    assert not user.message and place_of(window.board) == before


def test_pasting_nothing_says_what_to_do(user):
    user.press("Ctrl+V")
    assert "Copy a table" in user.message


def test_bad_files_leave_the_experiment_on_screen(user):
    savemat(user.folder / "shapes.mat", {"A": np.eye(3), "b": np.ones(5)})
    savemat(user.folder / "inf.mat", {"A": [[1, 2], [3, np.inf], [0, 1]], "b": np.ones(3)})
    (user.folder / "cut.mat").write_bytes((SHIPPED / "course.mat").read_bytes()[:900])
    user.write("empty.mat", "")
    user.write("newer.toml", "format = 99")
    user.write("damaged.toml", "format = 1\n[problem")
    before = user.results()
    for name in ("gone.mat", "empty.mat", "cut.mat", "newer.toml", "damaged.toml"):
        user.drop(user.folder / name)
        assert name in user.message
        assert user.results() == before
        user.press("Esc")
        assert not user.message
    for name, cause in (("inf.mat", "row 2"), ("shapes.mat", "same number of rows")):
        user.drop(user.folder / name)
        assert cause in user.words(user.view)
    user.click(user.button(user.view, "Cancel"))
    assert user.results() == before
    assert not user.session.can_undo
    assert user.window.documents.recent == []


def test_saving_and_reopening_gives_the_same_screen(user):
    user.open("rates", step=7)
    user.tab("Solution")
    user.choose(user.button(user.window.board.convergence, "⋯"), "Logarithmic steps")
    user.hover(user.sidebar)
    before = user.pixels(user.window.board)
    user.with_file("Ctrl+S", user.folder / "mine")
    assert "mine.toml" in user.message
    user.open("course")
    user.with_file("Ctrl+O", user.folder / "mine.toml")
    assert user.view_state.step == 7
    assert (user.pixels(user.window.board) == before).all()


def test_moved_data_is_located_and_changed_data_pointed_out(user):
    data, saved = user.write("line.csv", LINE), user.folder / "line.toml"
    user.drop(data)
    user.with_file("Ctrl+S", saved)
    user.open("course")
    data.unlink()
    user.drop(saved)
    assert "line.csv" in user.message
    with user.answering(user.write("moved.csv", LINE + "3,7\n")):
        user.click(user.window.banner.remedy)
    assert "moved.csv has changed" in user.words(user.sidebar)
    user.press("Ctrl+S")
    assert storage.load(saved).source.files[0].path.name == "moved.csv"


def test_a_failed_save_says_so(user):
    (user.folder / "away").mkdir()
    user.with_file("Ctrl+S", saved := user.folder / "away" / "mine.toml")
    saved.unlink()
    saved.parent.rmdir()
    user.press("Ctrl+S")
    assert "Could not write" in user.message


class TestSaveWritesOnlyItsOwnDocument:
    @pytest.fixture
    def saved(self, user):
        user.open("quadratic", title="First")
        user.with_file("Ctrl+S", user.folder / "first.toml")
        return user.folder / "first.toml"

    def test_after_opening_another(self, user, saved):
        user.menu("Examples", "3. ")
        user.with_file("Ctrl+S")
        user.press("Ctrl+Z", "Ctrl+Z")
        user.with_file("Ctrl+S")
        user.press("Ctrl+Y")
        user.click(user.cards[0].shown)
        user.press("Ctrl+S")
        assert (storage.load(saved).title, storage.load(saved).runs[0].shown) == ("First", False)

    def test_after_an_open_that_failed(self, user, saved):
        text = 'format = 1\nstart = [1, 2, 3]\n[problem]\nkind = "valley"'
        user.drop(bad := user.write("bad.toml", text))
        user.press("Ctrl+S")
        assert (bad.read_text(), storage.load(saved).title) == (text, "First")

    def test_while_another_is_opening(self, user, saved, gate):
        storage.save(user.experiment.removing(0), other := user.folder / "other.toml")
        gate.shut()
        user.is_patient = False
        user.drop(other)
        user.press("Ctrl+S")
        gate.open()
        user.rest()
        assert (len(storage.load(saved).runs), len(storage.load(other).runs)) == (1, 0)

    def test_after_another_has_taken_its_file(self, user, saved):
        user.open("rates", title="Second")
        user.with_file("Ctrl+S", saved)
        user.press("Ctrl+Z")
        user.with_file("Ctrl+S")
        assert storage.load(saved).title == "Second"


def test_an_edit_that_is_still_being_worked_on_is_saved(user, gate):
    user.with_file("Ctrl+S", saved := user.folder / "mine.toml")
    gate.shut()
    user.is_patient = False
    user.type(user.sidebar.rules.rows.fields["steps"], "12", then="Ctrl+S")
    gate.open()
    user.rest()
    assert storage.load(saved).rules == {"steps": 12}


def test_next_and_previous_go_through_a_folder(user):
    for name in "abc":
        user.write(f"{name}.toml", f'format = 1\ntitle = "{name}"\n[problem]\nkind = "valley"')
    user.drop(user.folder / "b.toml")
    for key, title in zip("NNPPP", "ccbaa", strict=True):
        user.press(TURNS[key])
        assert user.experiment.title == title


def test_letters_turn_through_a_folder_only_in_a_slide_show(user):
    for name in "ab":
        user.write(f"{name}.toml", f'format = 1\ntitle = "{name}"\n[problem]\nkind = "valley"')
    user.drop(user.folder / "a.toml")
    user.press("N")
    assert user.experiment.title == "a"
    user.press("F5", "N")
    assert user.experiment.title == "b"
    user.press("F5", "P")
    assert user.experiment.title == "b"


@pytest.mark.sweep
@pytest.mark.parametrize("work", ["course", "valley", "table", "saved lesson"])
def test_no_bare_key_replaces_the_work_outside_a_lesson(user, work):
    user.write("a.toml", 'format = 1\n[problem]\nkind = "valley"')
    user.open(work if work in ("course", "valley") else "rates")
    if work == "table":
        user.paste(LINE)
    elif work == "saved lesson":
        user.with_file("Ctrl+S", user.folder / "b.toml")
    document = user.session.document
    user.press(*ascii_uppercase.replace("G", ""))  # G opens the guide
    if work != "saved lesson":  # in a folder of others, it is a slide
        user.press("PgDown", "PgUp")
    assert user.session.destination.document is document


def test_turning_looks_into_no_other_file(user, monkeypatch):
    for name in ("a.toml", "m.toml", "z.toml"):
        user.write(name, f'format = 1\ntitle = "{name}"\n[problem]\nkind = "valley"')
    for name in ("b.csv", "c", "n.mat"):
        user.write(name, LINE)
    user.drop(user.folder / "a.toml")
    opened, real = set(), Path.open
    monkeypatch.setattr(Path, "open", lambda p, *a, **k: opened.add(p) or real(p, *a, **k))
    user.press(TURNS["N"])
    assert user.experiment.title == "m.toml"
    assert {path.name for path in opened if path.parent == user.folder} == {"m.toml"}


def test_next_steps_over_an_experiment_that_fails(user):
    for name, kind in zip("abc", ["valley", "unheard of", "valley"], strict=True):
        user.write(f"{name}.toml", f'format = 1\ntitle = "{name}"\n[problem]\nkind = "{kind}"')
    user.drop(user.folder / "a.toml")
    for key, title, fails in zip("NNPP", "acca", [True, False] * 2, strict=True):
        user.press(TURNS[key])
        assert (user.experiment.title, "b.toml" in user.message) == (title, fails)


@pytest.mark.parametrize("plots", [("tab", "error"), ("error",)])
def test_a_question_is_put_whatever_is_on_show(user, plots):
    user.press("Ctrl+N")
    user.session.edit(user.experiment.with_view(plots=plots))
    user.rest()
    user.drop(user.write("two.csv", LINE + "x,y\n0,2\n1,5\n2,8\n"))
    assert user.view.isVisible() and "Another table" in user.words(user.view)
    user.click(user.button(user.view, "Use the rows below it"))
    assert "x* = (2, 3)" in user.words(user.sidebar.exact)


def test_an_edit_does_not_cancel_an_open(user, gate):
    user.open("study-time")
    gate.shut()
    user.is_patient = False
    user.drop(user.write("line.csv", LINE))
    user.choose(user.sidebar.problem.modifiers.add, "Model")
    assert "still opening" in user.words(user.sidebar)
    gate.open()
    user.rest()
    assert "x* = (1, 2)" in user.words(user.sidebar.exact)
    assert "still opening" not in user.words(user.sidebar)


def shown_text(user):
    return user.window.findChild(QDialog).findChild(QPlainTextEdit).toPlainText()


def test_a_write_up_can_be_read_without_its_data(user):
    head = 'format = 2\nanalysis = "It zigzags."\n'
    user.drop(user.write("lab.toml", head + '[problem]\nkind="data"\nfiles=[{path="gone.csv"}]'))
    user.click(user.button(user.window.banner, "Read the write-up"))
    assert shown_text(user).endswith("\nIt zigzags.")


def test_a_kept_file_that_does_not_parse_is_marked_and_can_be_read(user):
    text, folder = 'format = 2\ntitle = "Mine"\n\n[prob', user.window.documents.autosave.folder
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "unopened-1.toml").write_text(text)
    user.menu("File", "Unsaved")
    dialog = user.window.findChild(QDialog)
    assert dialog.list.topLevelItem(0).text(0) == "Could not be opened: Mine"
    user.click(user.button(dialog, "Open"))
    user.come_back()
    user.click(user.button(user.window.banner, "Show its text"))
    assert user.window.findChildren(QPlainTextEdit)[-1].toPlainText() == text
