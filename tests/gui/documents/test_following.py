"""The window follows a data file that changes on disk."""

import pytest

from descent_lab.core.sources.edits import Edit
from descent_lab.gui.model import watcher


@pytest.fixture
def user(launch, monkeypatch):
    monkeypatch.setattr(watcher, "POLL_MILLISECONDS", 10)
    user = launch()
    user.drop(user.write("line.csv", "x,y\n0,1\n1,3\n2,50\n3,7\n"))
    return user


def fitted(user):
    return list(user.view_state.problem.system.b)


def test_the_numbers_follow_and_all_else_stays(user):
    user.type(user.sidebar.rules.rows.fields["steps"], "12")
    user.session.edit(user.experiment.with_data(user.experiment.source.with_edit(Edit(2))))
    user.rest()
    user.write("line.csv", "x,y,z\n-1,-1,9\n0,1,8\n1,3,2\n2,50,4\n3,7,5\n")
    user.until(lambda: fitted(user) == [-1, 1, 3, 7])
    assert user.experiment.rules == {"steps": 12}
    assert "line.csv has changed" in user.words(user.sidebar)
    user.press("Ctrl+Z")
    assert fitted(user) == [-1, 1, 3, 50, 7]


def test_a_file_that_breaks_or_goes_is_pointed_out_and_followed_when_it_is_back(user):
    path = user.write("line.csv", "")
    user.until(lambda: "earlier numbers" in user.message and "empty" in user.message)
    path.unlink()
    user.until(lambda: "There is no file" in user.message)
    assert fitted(user) == [1, 3, 50, 7]
    user.write("line.csv", "x,y\n0,1\n1,3\n2,5\n")
    user.until(lambda: fitted(user) == [1, 3, 5])
    assert "earlier numbers" not in user.message
    assert user.window.documents.autosave.unsaved() == []


def test_reopening_the_experiment_on_screen_reads_the_data_again(user):
    user.with_file("Ctrl+S", saved := user.folder / "rate 0.01")
    user.window.documents.follower.stop()
    user.write("line.csv", "x,y\n0,1\n1,3\n2,5\n")
    user.drop(saved)
    assert fitted(user) == [1, 3, 5]
    assert "line.csv has changed" in user.words(user.sidebar)


def test_saving_spares_the_data_and_a_copy_carries_it(user):
    data = user.folder / "line.csv"
    user.with_file("Ctrl+S", data)
    assert "own data" in user.message
    with user.answering(copy := user.folder / "copy.toml"):
        user.menu("File", "Save a copy")
    user.until(lambda: "Saved" in user.message)
    user.open("valley")
    data.unlink()
    user.drop(copy)
    assert fitted(user) == [1, 3, 50, 7]


def test_an_edit_during_the_reading_does_not_leave_the_old_numbers(user, gate):
    gate.shut()
    user.write("line.csv", "x,y\n0,1\n1,3\n2,5\n")
    user.until(gate.reached.is_set)
    user.session.edit(user.experiment.with_words("Mine", ""))
    gate.open()
    user.until(lambda: fitted(user) == [1, 3, 5])
    assert user.experiment.title == "Mine"


def test_a_log_that_never_stops_growing_is_followed(user):
    def has_followed():
        with (user.folder / "line.csv").open("a") as log:
            log.write("4,9\n")
        return len(fitted(user)) > 4

    user.until(has_followed)
