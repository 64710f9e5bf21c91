"""Experiments keep their numbers from one format to the next."""

import json
import tomllib

import numpy as np
import pytest
from fixtures.cases import FIXTURES, iterates

from descent_lab.core.experiment import storage
from descent_lab.core.running import results
from descent_lab.core.sources.catalogue import SOURCES

THIRD_FORMAT = sorted((FIXTURES / "format-3").glob("*.toml"))
RATES = FIXTURES / "format-2" / "rates"
RELEASED_ENDS = json.loads((RATES / "ends.json").read_text())


def ends(path):
    return [iterates(entry.trace)[-1] for entry in results.perform(storage.load(path)).entries]


def test_there_is_a_third_format_file_of_every_kind():
    kinds = {tomllib.loads(path.read_text("utf-8"))["problem"]["kind"] for path in THIRD_FORMAT}
    assert kinds == set(SOURCES)


@pytest.mark.parametrize("path", THIRD_FORMAT, ids=lambda path: path.stem)
def test_a_third_format_file_ends_as_its_second_format_twin(path):
    np.testing.assert_array_equal(ends(path), ends(FIXTURES / "format-2" / path.name))


@pytest.mark.parametrize("version", [1, 2])
def test_rates_set_by_hand_keep_their_numbers_also_when_saved_again(version, tmp_path):
    old, new = tmp_path / "old.toml", tmp_path / "new.toml"
    old.write_text((RATES / "rates.toml").read_text().replace("format = 2", f"format = {version}"))
    storage.save(storage.load(old), new)
    for path in (old, new, FIXTURES / "format-3" / "rates" / "rates.toml"):
        np.testing.assert_allclose(ends(path), RELEASED_ENDS, rtol=1e-13)


@pytest.mark.parametrize(
    ("version", "more", "added"),
    [(2, "", {"epsilon": "scaled"}), (3, "", {}), (2, 'file = "adam.py"', {})],
)
def test_only_an_older_built_in_solver_is_given_a_setting(version, more, added, tmp_path):
    text = f'format = {version}\nproblem.kind = "valley"\n[solver]\nname = "adam"\n{more}\n'
    (tmp_path / "a.toml").write_text(text + "learning_rate = 0.5")
    assert storage.load(tmp_path / "a.toml").runs[0].settings == {"learning_rate": 0.5, **added}
