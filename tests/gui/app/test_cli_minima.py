"""Minima that are easily missed are found from the command line, with no start."""

import json
import shlex

import pytest
from support import FIXTURES

from descent_lab.gui.app.cli import main

FOLDER = FIXTURES / "missed_minima"
CASES = json.loads((FOLDER / "expected.json").read_text("utf-8"))


@pytest.mark.sweep
@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_the_minimum_is_found(capsys, case):
    files = [str(FOLDER / name) for name in case["files"]]
    assert main(["run", *files, *shlex.split(case["options"]), "--json"]) == 0
    found = json.loads(capsys.readouterr().out)
    least = pytest.approx(case["objective"], rel=1e-3, abs=0 if case["objective"] else 1e-12)
    assert found["exact"]["objective"] == least
    assert not any("has missed" in notice for notice in found["notices"])
    if case.get("default_run_reaches_it"):
        assert found["runs"][0]["objective"] == least
