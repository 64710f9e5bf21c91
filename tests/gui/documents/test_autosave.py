"""What comes back at the next launch."""

import pytest

from descent_lab.core.experiment import examples, storage
from descent_lab.gui.model.session import Document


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
    assert (user.results(), user.view.title, user.view_state.step) == (before, "Geometry", 1)
    assert user.window.theme == "dark"
    assert not user.session.can_undo


def test_a_crash_loses_nothing(begin, kept):
    user = begin()
    user.type(user.sidebar.rules.rows.fields["steps"], "12")
    user.until(lambda: storage.load(kept).rules == {"steps": 12})
    assert begin().results() == user.results()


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
