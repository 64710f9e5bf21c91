"""The command line fits a table rightly and says what it fitted, or asks with options that work."""

import json
import re
import shlex
from itertools import product

import pytest
from support import FIXTURES

from descent_lab.core.basics.errors import quietly
from descent_lab.core.experiment import storage
from descent_lab.gui.app.cli import main

FAULTS = json.loads((FIXTURES / "faults/expected.json").read_text("utf-8"))
MISREADS = json.loads((FIXTURES / "misreads/expected.json").read_text("utf-8"))


@pytest.fixture
def run(capsys):
    def run(*arguments):
        status = main(["run", *map(str, arguments), "--stop", "steps=1"])
        printed = capsys.readouterr()
        return status, printed.err if status else printed.out

    return run


def holds(case, printed):
    found = json.loads(printed)
    r_squared = case.get("r_squared", found["regression"]["r_squared"])
    return (
        found["exact"]["x"] == pytest.approx(case["x"], abs=1e-6, rel=1e-6)
        and found["problem"]["rows"] == case.get("rows", found["problem"]["rows"])
        and found["regression"]["r_squared"] == pytest.approx(r_squared)
    )


@pytest.mark.parametrize("case", FAULTS, ids=lambda case: case["files"][0])
def test_a_known_fault_is_fitted_rightly_or_asked_about(run, case):
    command = [*(FIXTURES / "faults" / name for name in case["files"]), *case["options"].split()]
    status, printed = run(*command, "--json")
    if status == 0:
        assert holds(case, printed)
        return
    assert (status, case["may_ask"]) == (2, True)
    answers = [shlex.split(line) for line in re.findall(r"(?m)^  (--.*?)   ", printed)]
    answered = [run(*command, *options, "--json") for options in answers]
    assert all(status == 0 for status, _ in answered)
    # Numbers that run together can only be left out.
    if answers and case["x"] and case["files"] != ["run_together.dat"]:
        assert any(holds(case, printed) for _, printed in answered)


@pytest.mark.sweep
@pytest.mark.parametrize("case", MISREADS, ids=lambda case: case["files"][0])
def test_a_known_misreading_is_fitted_rightly_or_asked_about(run, case):
    files = [FIXTURES / "misreads" / name for name in case["files"]]
    command = [*files, *shlex.split(case["options"])]
    status, printed = run(*command)
    assert case.get("output_contains", "") in printed
    assert case.get("output_lacks", "\0") not in printed
    if status:
        assert (status, case["may_ask"]) == (2, True)
    answers = map(shlex.split, re.findall(r"(?m)^  (--.*?)   ", printed)) if status else [[]]
    found = [json.loads(run(*command, *options, "--json")[1])["exact"]["x"] for options in answers]
    if found and case["x"]:
        *others, last = case["x"]
        units = (1, 60, 3600, 86_400) if case.get("any_time_unit") else (1,)
        right = [[*others, last * one / other] for one, other in product(units, units)]
        assert any(x == pytest.approx(each, rel=1e-6, abs=1e-6) for x in found for each in right)


def test_the_table_states_the_model_and_its_statistics(run):
    _, printed = run("--example", "study-time")
    assert "score against study time, with an intercept" in printed
    assert all(figure in printed for figure in ("5.10282", "0.114555", "R² 0.986778"))
    _, printed = run(FIXTURES / "faults/true_false.csv", "--no-intercept", "--json")
    problem = json.loads(printed)["problem"]
    assert (problem["target"], problem["model"]) == (
        "y",
        "y against u and member, through the origin",
    )


def test_answers_and_guesses_are_saved(run, tmp_path):
    saved = tmp_path / "kept.toml"
    first = run(
        FIXTURES / "faults/calibration.csv",
        "--keep",
        6,
        "--leave-out",
        2,
        "--export",
        saved,
        "--json",
    )
    assert json.loads(first[1])["problem"]["rows"] == 4
    assert 'separator = "comma"' in saved.read_text()
    assert run(saved, "--json") == first


def test_an_answer_for_one_of_two_files(run, tmp_path):
    (tmp_path / "A.txt").write_text("1 2\n3 4\n5 7\n2 1\n")
    (tmp_path / "b.txt").write_text("1\n2\nlost\n4\n")
    files = tmp_path / "A.txt", tmp_path / "b.txt"
    assert "--missing b=lost" in run(*files)[1]
    assert json.loads(run(*files, "--missing", "b=lost", "--json")[1])["problem"]["rows"] == 3


FORMAT_1 = {
    "all": ("0,1,2\n5,3,8\n9,4,1\n2,7,7\n", ["sales_all:1"], "sales_all:3", [2, 8, 1, 7]),
    "headed": ("0,1,2\n5,3,8\n9,4,1\n2,7,7\n", ["0"], "2", [8, 1, 7]),
    "empty column": ("1,,5,2\n2,,3,4\n4,,9,7\n", ["sales:1"], "sales:2", [5, 3, 9]),
    "bare sums": ("x,y\n1,2\n2,3\n3,7\n5,8\n11,20\n", ["x"], "y", [2, 3, 7, 8]),
    "label": ("n,x,y\na,1,2\nb,2,3\nc,3,7\nMean,9,9\n", ["x"], "y", [2, 3, 7]),
    "a tie for Max": ("n,x,y\na,1,2\nb,2,3\nc,3,7\nMax,3,7\n", ["x"], "y", [2, 3, 7, 7]),
    "results below": ("x,y\n1,2\n2,3\n4,7\n\nslope,r2\n2,0.9\n", ["x"], "y", [2, 3, 7]),
    "thousands": ("x\ty\n1\t850\n2\t1.040\n", ["x"], "y", [850, 1040]),
    "brackets": ("M = [1 2; 3 5; 4 9]", ["sales:1"], "sales:2", [2, 5, 9]),
}


@pytest.mark.parametrize("case", FORMAT_1)
def test_format_1_keeps_its_numbers(run, tmp_path, case):
    text, matrix, target, b = FORMAT_1[case]
    (tmp_path / "sales.csv").write_text(text)
    (old := tmp_path / "old.toml").write_text(
        'format = 1\n[problem]\nkind = "data"\nfiles = [{path = "sales.csv"}]\n'
        f"matrix = {matrix}\ntarget = '{target}'\nintercept = true\n"
    )
    assert run(old, "--export", new := tmp_path / "new.toml")[0] == 0
    assert "from_format_1" not in new.read_text()
    assert list(storage.load(new).source.build(quietly).design.data.b) == b


@pytest.mark.parametrize("version", [1, 2])
def test_elapsed_hours_keep_their_numbers(tmp_path, version):
    (tmp_path / "log.csv").write_text("Time,v\n0:00,1\n12:00,2\n36:00,5\n")
    layout = '[[problem.formats]]\ntable = "log"\nseparator = "comma"\nheader = 1\nrows = "2-"\n'
    (old := tmp_path / "old.toml").write_text(
        f'format = {version}\n[problem]\nkind = "data"\nfiles = [{{path = "log.csv"}}]\n'
        f'matrix = ["Time"]\ntarget = "v"\n{layout * (version - 1)}'
    )
    assert list(storage.load(old).source.build(quietly).observations.predictor) == [0, 12, 36]


def test_a_format_follows_a_file_that_is_renamed_or_changed(run, tmp_path):
    (data := tmp_path / "first.txt").write_text("1,2\n2,5\n3,99\n4,9\n")
    before = run(data, "--leave-out", 3, "--export", saved := tmp_path / "a.toml", "--json")
    data.rename(tmp_path / "second.txt")
    assert json.loads(run(saved, "--json")[1])["exact"] == json.loads(before[1])["exact"]
    data.write_text("Now with a title\n1;2\n2;5\n3;99\n4;9\n")
    (tmp_path / "second.txt").unlink()
    assert json.loads(run(saved, "--json")[1])["exact"] == json.loads(before[1])["exact"]
    assert "no table “frist”" in run(data, "--leave-out", "frist=3")[1]
