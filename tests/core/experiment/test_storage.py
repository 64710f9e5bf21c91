import shutil
import tomllib
from dataclasses import replace

import pytest
from fixtures.cases import FIXTURES

from descent_lab.core.analysis.notices import notices
from descent_lab.core.basics.atomic import replacing
from descent_lab.core.basics.errors import Cancelled, InputError
from descent_lab.core.experiment import examples, opening, storage
from descent_lab.core.experiment.description import Run, View
from descent_lab.core.reporting.summary import summary
from descent_lab.core.running import results
from descent_lab.core.sources.catalogue import SOURCES
from descent_lab.core.sources.data_file import MissingFile

FIRST_FORMAT = sorted((FIXTURES / "format-1").glob("*.toml"))


@pytest.fixture
def folder(tmp_path):
    """Holds data.toml, an experiment on points.csv beside it."""
    return shutil.copytree(FIXTURES / "format-1", tmp_path / "lecture").resolve()


def test_there_is_a_first_format_file_of_every_kind():
    kinds = {tomllib.loads(path.read_text("utf-8"))["problem"]["kind"] for path in FIRST_FORMAT}
    assert kinds == set(SOURCES)


@pytest.mark.parametrize("path", FIRST_FORMAT, ids=lambda path: path.stem)
def test_a_first_format_file_opens_and_saves_to_the_same_numbers(path, tmp_path):
    result = results.perform(opening.from_files([path]))
    experiment = result.experiment
    assert experiment.runs[0] == Run("momentum", {"momentum": 0.5, "nesterov": True}, colour=2)
    assert experiment.view == View("path", 3, frozenset({"log-error"}))
    assert [entry.trace.steps for entry in result.entries] == [20, 7]
    storage.save(experiment, tmp_path / "again.toml")
    again = storage.load(tmp_path / "again.toml")
    assert again == experiment
    assert summary(results.perform(again)) == summary(result)


@pytest.mark.parametrize("name", examples.EXAMPLES)
def test_an_example_survives_saving_with_any_notes(name, tmp_path):
    experiment = replace(examples.example(name), notes='"""\\ \r\n[stop]\t√ \x00')
    storage.save(experiment, tmp_path / "a.toml")
    assert storage.load(tmp_path / "a.toml") == experiment


def test_a_moved_folder_still_works(folder):
    moved = folder.rename(folder.with_name("moved é"))
    result = results.perform(storage.load(moved / "data.toml"))
    assert result.experiment.source.files[0].path == moved / "points.csv"
    assert not any("has changed" in notice for notice in notices(result))


def test_a_missing_file_can_be_located(folder):
    experiment = storage.load(folder / "data.toml")
    new = (folder / "points.csv").rename(folder.parent / "renamed.csv")
    with pytest.raises(MissingFile, match=r"points\.csv") as missing:
        results.perform(experiment)
    source = experiment.source.relocated(missing.value.path, new)
    assert results.perform(replace(experiment, source=source)).setup.problem.rows == 4


def test_a_changed_file_is_read_again_and_pointed_out(folder):
    before = results.perform(storage.load(folder / "data.toml"))
    (folder / "points.csv").write_text("t;y\n1;100\n2;3\n3;2\n4;6\n")
    after = results.perform(storage.load(folder / "data.toml"))
    assert any("points.csv has changed" in notice for notice in notices(after))
    assert (before.setup.problem.system.b[0], after.setup.problem.system.b[0]) == (1, 100)


VALLEY = 'format = 1\nproblem = { kind = "valley" }\n'


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("", "format = 3"),
        ("format = 4", "newer Descent Lab"),
        ("format = 1\ntitle = ", "damaged"),
        ("format = 1", "'problem' is missing"),
        ("format = 1\nproblem = 3", "problem must be a table"),
        ('format = 1\nproblem = { kind = "cube" }', "kind must be one of data, .* not “cube”"),
        ('format = 1\nproblem = { kind = "valley", angle = 100 }', "at most 90"),
        ('format = 1\nproblem = { kind = "data", files = ["a.csv"] }', "files must be a table"),
        (VALLEY + "colour = 1", "no setting “colour”"),
        (VALLEY + "start = [1, nan]", "The start must be"),
        (VALLEY + "stop = { steps = 1e8 }", "steps must be a whole number"),
        (VALLEY + "stop = 30", "stop must be a table"),
        (VALLEY + "view = { step = -1 }", "step must be"),
        (VALLEY + 'solver = [{ name = "sgd" }]', "no solver “sgd”"),
        (VALLEY + 'solver = [{ name = "adam", beta1 = 1 }]', "below 1"),
        (VALLEY + "a = " + "[" * 5000, "damaged"),
    ],
    ids=lambda value: value[-24:],
)
def test_a_damaged_or_newer_file_is_refused_with_the_reason(tmp_path, text, reason):
    (tmp_path / "a.toml").write_text(text)
    with pytest.raises(InputError, match=f"a.toml can't be opened.*{reason}"):
        storage.load(tmp_path / "a.toml")


def test_one_item_may_stand_for_a_list(tmp_path):
    (tmp_path / "a.toml").write_text(VALLEY + '[view]\nswitches = "bound"\n[solver]\nname = "adam"')
    experiment = storage.load(tmp_path / "a.toml")
    assert (experiment.view.switches, experiment.runs) == ({"bound"}, (Run("adam"),))


def test_a_file_saved_again_by_a_windows_editor_opens_if_it_is_utf8(tmp_path):
    text = examples.example_path("lauchli").read_text("utf-8")
    (tmp_path / "a.toml").write_text(text, "utf-8-sig", newline="\r\n")
    assert storage.load(tmp_path / "a.toml") == storage.load(examples.example_path("lauchli"))
    (tmp_path / "a.toml").write_text(text, "utf-16")
    with pytest.raises(InputError, match="save it again as UTF-8"):
        storage.load(tmp_path / "a.toml")


def test_a_write_that_fails_leaves_the_old_file_and_nothing_else(tmp_path):
    path = tmp_path / "a.toml"
    path.write_text("old")
    with pytest.raises(Cancelled), replacing(path) as draft:
        draft.write_text("new")
        raise Cancelled
    with pytest.raises(InputError, match="Could not write"):
        storage.save(examples.example("course"), tmp_path / "nowhere" / "a.toml")
    assert (list(tmp_path.iterdir()), path.read_text()) == ([path], "old")
