"""What comes back at the next launch, and what stays in the list of unsaved experiments."""

import errno
import os
import shutil
from contextlib import suppress
from dataclasses import replace

import pytest
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QMessageBox
from support import FIXTURES

from descent_lab.core.basics.errors import InputError
from descent_lab.core.experiment import examples, storage
from descent_lab.gui.documents import autosave
from descent_lab.gui.model.document import Document


@pytest.fixture
def begin(launch):
    def begin(experiment=None, is_patient=True):
        user = launch()
        user.is_patient = is_patient
        user.window.begin(experiment, Document())
        user.come_back()
        return user

    return begin


@pytest.fixture
def kept(tmp_path):
    (tmp_path / "settings").mkdir()
    storage.save(examples.example("rates"), path := tmp_path / "settings" / "current.toml")
    return path


def stored(path, field):
    """Return a field of the saved experiment, or None in the instant that Windows replaces it."""
    with suppress(InputError):
        return getattr(storage.load(path), field)
    return None


def test_the_first_launch_plays_the_course(begin):
    user = begin()
    assert (user.experiment.title, user.window.playback.playing) == ("Course matrix", True)


def test_closing_keeps_the_experiment_the_view_the_theme_and_the_size(begin):
    user = begin()
    user.paste("x,y\n1,2\n2,3\n4,4\n")
    user.tab("Geometry")
    user.menu("View", "Theme", "Dark")
    user.press("Home", "Right")
    before = user.results()
    user.press("Ctrl+Q")
    user = begin()
    assert (user.results(), str(user.view.title), user.view_state.step) == (before, "Geometry", 1)
    assert user.window.appearance.theme == "dark"
    assert not (user.session.can_undo or user.session.can_redo)


def test_a_crash_loses_nothing(begin, kept):
    user = begin()
    user.type(user.sidebar.rules.rows.fields["steps"], "12")
    user.until(lambda: stored(kept, "rules") == {"steps": 12})
    again = begin()
    assert again.experiment.rules == {"steps": 12}
    assert again.experiment.runs == user.experiment.runs and again.experiment.stages


def test_one_that_is_slow_to_open_is_not_overwritten_meanwhile(begin, kept, gate):
    gate.shut()
    begin(is_patient=False).window.close()
    assert storage.load(kept).title == "Three learning rates"


def test_undo_leads_back_to_it_from_what_the_command_line_opened(begin, kept):
    user = begin(examples.example("quadratic"))
    user.press("Ctrl+Z")
    assert user.experiment.title == "Three learning rates"


@pytest.mark.parametrize(
    "text", ["format = 1\n[prob", 'format = 1\n[problem]\nkind="data"\nfiles=[{path="gone.csv"}]']
)
def test_one_that_cannot_be_opened_is_set_aside(begin, kept, text):
    kept.write_text(text)
    user = begin()
    [spare] = kept.parent.glob("unopened-*.toml")
    assert str(spare) in user.message
    assert spare.read_text() == text
    user.window.close()
    assert not begin().message


def test_a_folder_that_cannot_be_written_is_pointed_out(begin, tmp_path):
    (tmp_path / "settings").write_text("a file in the way")
    user = begin()
    user.until(lambda: "won't be back at the next launch" in user.message)


LINE = "x,y\n1,2\n2,3\n4,4\n"


def write_notes(user, notes):
    user.session.edit(user.experiment.with_words(user.experiment.title, notes))
    user._pause()


def unsaved(user):
    return sorted((each.title, each.notes) for each in user.window.documents.autosave.unsaved())


def the_list(user):
    user.menu("File", "Unsaved experiments")
    return QApplication.activeModalWidget()


def test_notes_on_a_lesson_outlive_turning_on_and_quitting(begin):
    user = begin()
    write_notes(user, "mine")
    user.press("Ctrl+PgDown", "Ctrl+PgDown", "Ctrl+Q")
    user = begin()
    assert unsaved(user) == [("Course matrix", "mine")]
    dialog = the_list(user)
    user.click(user.button(dialog, "Open"))
    user.come_back()
    assert user.experiment.notes == "mine"
    write_notes(user, "more")
    assert unsaved(user) == [("Course matrix", "more")]
    user.with_file("Ctrl+S", user.folder / "mine.toml")
    assert unsaved(user) == []


def test_a_pasted_table_stays_through_other_launches_until_it_is_discarded(begin):
    user = begin()
    user.paste(LINE)
    user.press("Ctrl+Q")
    begin(examples.example("valley")).window.close()
    user = begin()
    assert unsaved(user) == [("Pasted table", "")]
    dialog = the_list(user)
    user.click(user.button(dialog, "Discard…"))
    assert unsaved(user)
    dialog.findChild(QMessageBox).button(QMessageBox.StandardButton.Discard).click()
    dialog.reject()
    assert unsaved(user) == []


def test_looking_around_and_undone_changes_are_not_listed(begin):
    user = begin()
    write_notes(user, "mine")
    assert unsaved(user)
    user.press("Ctrl+Z", "T", "Home", "Ctrl+PgDown")
    assert unsaved(user) == []


def test_an_edit_that_was_overtaken_while_being_worked_on_is_kept(begin, gate):
    user = begin()
    gate.shut()
    user.is_patient = False
    user.session.edit(replace(user.experiment, notes="mine", seed=1))
    user.press("Ctrl+PgDown")
    gate.open()
    user.rest()
    assert unsaved(user) == [("Course matrix", "mine")]


def test_closing_an_idle_window_leaves_what_another_kept(begin, kept):
    idle, busy = begin(), begin()
    busy.paste(LINE)
    busy.window.close()
    idle.window.close()
    assert storage.load(kept).source.pasted == LINE


def test_two_windows_on_the_same_work_each_keep_their_own(begin):
    first = begin()
    first.paste(LINE)
    assert unsaved(first)
    second = begin()
    for user, notes in ((first, "one"), (second, "two")):
        write_notes(user, notes)
        user.window.close()
    assert unsaved(begin()) == [("Pasted table", "one"), ("Pasted table", "two")]


def test_work_that_another_window_took_further_is_kept_on_turning_away(begin):
    first = begin()
    first.paste(LINE)
    assert unsaved(first)
    second = begin()
    write_notes(second, "two")
    second.window.close()
    first.come_back()
    first.press("Ctrl+PgDown")
    assert unsaved(first) == [("Pasted table", ""), ("Pasted table", "two")]


def test_saving_keeps_what_another_window_saved_in_the_same_file(begin):
    first = begin()
    first.paste(LINE)
    first.with_file("Ctrl+S", path := first.folder / "shared.toml")
    second = begin()
    second.drop(path)
    write_notes(second, "theirs")
    second.press("Ctrl+S")
    assert unsaved(second) == []
    first.come_back()
    write_notes(first, "mine")
    first.press("Ctrl+S")
    assert "changed elsewhere" in first.message
    write_notes(first, "mine again")
    first.press("Ctrl+S")
    assert storage.load(path).notes == "mine again"
    assert unsaved(first) == [("Pasted table", "theirs")]


def test_what_the_first_release_kept_counts_as_unsaved(begin, kept):
    shutil.copy(FIXTURES / "format-1" / "pasted.toml", kept)
    begin(examples.example("valley")).window.close()
    assert [title for title, _ in unsaved(begin())] == ["Pasted"]


def test_a_table_that_cannot_be_fitted_yet_is_kept_and_listed_once_when_it_can(begin):
    user = begin()
    user.paste("A = [1 0; 0 1; 1 1]\nb = [1; 2]\n")
    assert user.session.draft
    user.window.close()
    user = begin()
    dialog = the_list(user)
    user.click(user.button(dialog, "Open"))
    user.come_back()
    experiment, document, _ = user.session.draft
    finished = replace(experiment.source, pasted="A = [1 0; 0 1; 1 1]\nb = [1; 2; 4]\n")
    user.session.open(experiment.with_data(finished), document)
    user.rest()
    [kept] = user.window.documents.autosave.unsaved()
    assert storage.load(kept.path).source.pasted == finished.pasted


@pytest.mark.parametrize(("keys", "field"), [("Ctrl+T", "title"), ("Ctrl+Shift+R", "title")])
def test_words_are_kept_while_their_dialog_is_still_open(begin, kept, keys, field):
    user = begin()
    user.press(keys)
    user.come_back()
    user.press("Ctrl+A")
    QTest.keyClicks(QApplication.focusWidget(), "Li Hua")
    user.until(lambda: stored(kept, field) == "Li Hua")
    assert len(unsaved(user)) == 1


@pytest.mark.parametrize("text", [b"format = 2\nnotes = 'an hour", b"\xff\xfe", b"format = 99"])
def test_saving_keeps_an_outside_edit_that_cannot_be_opened(begin, text):
    user = begin()
    user.with_file("Ctrl+S", path := user.folder / "mine.toml")
    path.write_bytes(text)
    user.press("Ctrl+S")
    [copy] = user.window.documents.autosave.unsaved()
    assert copy.path.read_bytes() == text
    assert str(copy.path) in user.message
    assert storage.load(path).title == "Course matrix"


class TestAFullDisk:
    @pytest.fixture
    def user(self, begin, monkeypatch):
        """Only the app's own folder is on that disk."""
        real, self.is_full = os.replace, True

        def refusing(source, target):
            if self.is_full and "settings" in target.parts:
                raise OSError(errno.ENOSPC, "No space left on device")
            real(source, target)

        monkeypatch.setattr(autosave, "RETRY", 20)
        monkeypatch.setattr("pathlib.Path.replace", refusing)
        user = begin()
        write_notes(user, "mine")
        user.until(lambda: "No space left" in user.message)
        yield user
        self.is_full = False

    def test_is_pointed_out_at_each_change(self, user):
        user.press("Esc")
        assert not user.message
        write_notes(user, "more")
        user.until(lambda: "No space left" in user.message)

    @pytest.mark.parametrize("switches_language", [False, True])
    def test_is_tried_again_even_for_work_that_was_left(self, user, switches_language):
        user.press("Ctrl+PgDown", "Ctrl+PgDown")
        if switches_language:
            for language in ("zh", "en"):
                user.window.language.changing.emit(language)
                user.rest()
        assert unsaved(user) == []
        self.is_full = False
        user.until(lambda: "being kept again" in user.message)
        assert unsaved(user) == [("Course matrix", "mine")]

    def test_is_tried_again_on_closing(self, user, begin):
        user.window.documents.autosave._retry.stop()
        self.is_full = False
        assert user.window.close()
        assert begin().experiment.notes == "mine"

    def test_holds_up_closing_once(self, user):
        user.press("Ctrl+Q")
        assert "close again" in user.message
        user.press("Ctrl+Q")
        assert not user.window.isVisible()

    def test_does_not_hold_up_work_that_is_saved_elsewhere(self, user):
        user.with_file("Ctrl+S", user.folder / "mine.toml")
        assert user.window.close()

    def test_keeps_an_outside_edit_from_being_overwritten(self, user):
        user.with_file("Ctrl+S", path := user.folder / "mine.toml")
        path.write_text("half [")
        user.press("Ctrl+S")
        assert "Save under another name" in user.message
        assert path.read_text() == "half ["
