"""Experiments find their data, follow it, carry it, and never overwrite it."""

import io
import shutil
import tomllib
from copy import deepcopy
from pathlib import Path

import numpy as np
import pytest
from support import FIXTURES

from descent_lab.core.basics.errors import InputError
from descent_lab.core.experiment import examples, opening, storage
from descent_lab.core.experiment.description import Experiment
from descent_lab.core.running import results
from descent_lab.core.sources.catalogue import SOURCES
from descent_lab.core.sources.data import Data
from descent_lab.core.sources.data_file import DataFile, MissingFile
from descent_lab.core.sources.edits import Edit

SECOND_FORMAT = sorted((FIXTURES / "format-2").glob("*.toml"))
POINTS = [(0, 1), (1, 3), (2, 50), (3, 7)]


def write(path, points):
    path.parent.mkdir(exist_ok=True)
    path.write_text("x,y\n" + "".join(f"{x},{y}\n" for x, y in points))
    return path


def built(experiment):
    return results.prepare(experiment).experiment


def b_of(experiment):
    return list(results.prepare(experiment).setup.problem.system.b)


def notices(experiment):
    return " ".join(map(str, results.prepare(experiment).setup.problem.notices))


@pytest.fixture
def experiment(tmp_path):
    return built(opening.from_files([write(tmp_path / "data" / "line.csv", POINTS)]))


def test_there_is_a_second_format_file_of_every_kind():
    kinds = {tomllib.loads(path.read_text("utf-8"))["problem"]["kind"] for path in SECOND_FORMAT}
    assert kinds == set(SOURCES)


@pytest.mark.parametrize("path", SECOND_FORMAT, ids=lambda path: path.stem)
def test_a_second_format_file_poses_the_problem_of_its_first_format_twin(path):
    twin = FIXTURES / "format-1" / path.name.replace("embedded", "data")
    new, old = (results.perform(storage.load(each)) for each in (path, twin))
    assert [entry.trace.steps for entry in new.entries] == [20, 7]
    np.testing.assert_array_equal(*(each.entries[0].trace["objective"] for each in (new, old)))


@pytest.mark.parametrize(
    ("now", "expected", "is_lost"),
    [
        ([(-1, -1), *POINTS], [-1, 1, 4, 7, 19], False),
        ([*POINTS, (4, 9)], [1, 4, 7, 9, 19], False),
        (POINTS[::-1], [7, 4, 1, 19], False),
        (POINTS[1:], [4, 7, 19], False),
        ([(0, 1), (1, 3), (2, 5), (3, 7)], [1, 4, 5, 7, 19], True),
    ],
    ids=["inserted", "appended", "sorted", "deleted", "corrected"],
)
def test_an_edit_applies_to_its_own_point_or_not_at_all(experiment, now, expected, is_lost):
    data = experiment.source.with_edit(Edit(2)).with_edit(Edit(1, (1, 4)))
    path = data.paths[0]
    edited = built(experiment.with_data(data.with_edit(Edit(4, (9, 19)))))
    storage.save(edited, path.with_suffix(".toml"))
    write(path, now)
    reopened = storage.load(path.with_suffix(".toml"))
    assert (b_of(reopened), "not applied" in notices(reopened)) == (expected, is_lost)
    followed = built(reopened)
    write(path, POINTS)
    assert b_of(followed) == [1, 4, 7, 19]


def test_removing_one_of_two_equal_points_never_takes_the_other(tmp_path):
    path = write(tmp_path / "line.csv", [*POINTS, (3, 7)])
    experiment = built(opening.from_files([path]))
    experiment = built(experiment.with_data(experiment.source.with_edit(Edit(4))))
    write(path, POINTS)
    assert b_of(experiment) == [1, 3, 50, 7]


def test_first_format_edits_are_dropped_if_the_data_changed_before_they_knew_their_points(tmp_path):
    folder = shutil.copytree(FIXTURES / "format-1", tmp_path / "old")
    opened_in_time = built(storage.load(folder / "data.toml"))
    (folder / "points.csv").write_text("t;y\n0;0\n1;1\n2;3\n3;2\n4;6\n")
    assert b_of(opened_in_time) == [0, 1, 3, 6, 7]
    assert b_of(storage.load(folder / "data.toml")) == [0, 1, 3, 2, 6]
    assert "2 edits are not applied" in notices(storage.load(folder / "data.toml"))


@pytest.mark.parametrize("name", ["line.csv", "line (1).csv", "download"])
def test_data_is_found_beside_the_experiment_by_its_checksum(experiment, tmp_path, name):
    storage.save(experiment, tmp_path / "a.toml")
    handout = write(tmp_path / "handout" / "decoy.csv", POINTS[::-1]).parent
    saved = (tmp_path / "a.toml").rename(handout / "a.toml")
    with pytest.raises(MissingFile):
        built(storage.load(saved))
    write(handout / name, POINTS)
    assert built(storage.load(saved)).source.paths == (handout.resolve() / name,)


def test_a_backup_beside_it_does_not_hide_a_change(experiment, tmp_path):
    storage.save(experiment, tmp_path / "a.toml")
    write(tmp_path / "backup.csv", POINTS)
    write(experiment.source.paths[0], POINTS[1:])
    assert b_of(storage.load(tmp_path / "a.toml")) == [3, 50, 7]


def test_arrays_that_were_never_in_a_file_are_saved_inside(tmp_path):
    np.savez(buffer := io.BytesIO(), A=np.eye(3, 2), b=[0.1, 1 / 3, 2])
    source = Data((DataFile(Path("arrays.npz"), content=buffer.getvalue()),))
    storage.save(built(Experiment(source)), tmp_path / "a.toml")
    assert b_of(storage.load(tmp_path / "a.toml")) == [0.1, 1 / 3, 2]


@pytest.mark.parametrize("embed_data", [False, True])
def test_saving_refuses_the_data_file_under_any_name(experiment, tmp_path, embed_data):
    (link := tmp_path / "link.toml").hardlink_to(experiment.source.paths[0])
    for path in (link, *experiment.source.paths):
        with pytest.raises(InputError, match="own data"):
            storage.save(experiment, path, embed_data)
    assert b_of(experiment) == [1, 3, 50, 7]


@pytest.mark.parametrize("name", ["rate 0.01", "plain", "mine.txt", "odd.csv"])
def test_an_experiment_is_known_by_its_contents(experiment, tmp_path, name):
    storage.save(experiment, tmp_path / name)
    assert opening.from_files([tmp_path / name]) == experiment


def test_a_table_under_a_line_about_its_format_is_data(tmp_path):
    (tmp_path / "log.txt").write_text("format = 1\nx y\n1 2\n2 3\n")
    assert not storage.is_experiment(tmp_path / "log.txt")


def test_a_fault_in_the_loader_is_not_blamed_on_the_file(monkeypatch):
    monkeypatch.setattr(Data, "from_table", lambda *_: None + 1)
    with pytest.raises(TypeError):
        examples.example("course")


def paths_in(value, path=()):
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield (*path, key)
            yield from paths_in(item, (*path, key))


@pytest.mark.parametrize(
    "path", [*SECOND_FORMAT, FIXTURES / "format-1" / "data.toml"], ids=lambda path: path.stem
)
def test_a_value_of_any_wrong_type_is_loaded_or_refused_with_a_reason(path):
    original, refused = storage.read_document(path), 0
    for *keys, last in paths_in(original):
        for wrong in (-1, 1e999, "", "a\0/..", True, [], [[1]], {}, {"a": {}}):
            document = table = deepcopy(original)
            for key in keys:
                table = table[key]
            table[last] = wrong
            try:
                storage.from_document(document, path.parent)
            except InputError:
                refused += 1
    assert refused > 100


def test_an_example_is_known_by_its_name_until_it_is_retitled(tmp_path):
    lesson = examples.example("rates")
    storage.save(lesson.with_words(lesson.title, "mine"), tmp_path / "a.toml")
    assert storage.load(tmp_path / "a.toml").example == "rates"
    assert lesson.with_words("Mine", "").example == ""
    text = 'title = "Three learning rates"\nproblem.kind = "valley"'
    for version, name in ((1, "rates"), (2, "")):
        (tmp_path / "a.toml").write_text(f"format = {version}\n{text}")
        assert storage.load(tmp_path / "a.toml").example == name
