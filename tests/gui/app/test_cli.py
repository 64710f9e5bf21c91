"""The command line's contract. Only what needs a process of its own gets one."""

import json
import os
import shlex
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image
from support import outside

from descent_lab.core.solvers import SOLVERS
from descent_lab.gui.app.application import NO_DISPLAY
from descent_lab.gui.app.cli import main

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="only Linux can lack a display")


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def run(capsys):
    def run(options, *files):
        status = main(["run", *map(str, files), *shlex.split(options)])
        return status, *capsys.readouterr()

    return run


@pytest.fixture
def as_json(run):
    def as_json(options, *files):
        status, out, err = run(f"{options} --json", *files)
        assert status == 0, err
        return json.loads(out, parse_constant=pytest.fail)

    return as_json


def process(options, before="", after="", **streams):
    """The command, on a machine with no display."""
    hidden = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM", "XDG_SESSION_TYPE")
    # However busy the machine, nothing takes long enough to show its progress.
    code = "import sys\nfrom descent_lab.gui.app import cli, terminal_progress\n"
    code += f"terminal_progress.QUIET_SECONDS = 1e6\n{before}\nstatus = cli.main()\n{after}"
    return subprocess.run(
        [sys.executable, "-c", f"{code}\nsys.exit(status)", *shlex.split(options)],
        env={name: value for name, value in os.environ.items() if name not in hidden},
        encoding="utf-8",
        timeout=120,
        **{"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | streams,
    )


def test_the_course(as_json, run):
    found = as_json("--example course")
    assert [found["problem"][key] for key in ("rows", "columns", "rank")] == [50, 40, 40]
    assert found["problem"]["condition"] == pytest.approx(68.0152530812, abs=1e-9)
    assert found["exact"]["objective"] == pytest.approx(0.6889042543828, abs=1e-12)
    [only] = found["runs"]
    assert (only["solver"], only["outcome"], only["steps"]) == ("steepest-descent", "steps", 30)
    assert only["error"] == pytest.approx(1.3118919739, abs=1e-10)
    status, table, _ = run("--example course --stop relative-change=0.01 --stop steps=99")
    assert (status, "1.490907" in table, "stopped early" in table) == (0, True, True)


def test_solver_start_and_formula(as_json):
    options = "--solver gradient-descent:learning_rate=0.25 --solver momentum:nesterov=true"
    found = as_json(f"--formula '-2x + x^2 + y^2' --start -1,4 --stop steps=1 {options}")
    assert (found["exact"]["x"], found["runs"][0]["x"]) == ([1, 0], [0, 2])
    assert found["runs"][1]["settings"]["nesterov"] is True


def test_every_solver_by_name(as_json):
    names = [name for name in SOLVERS if name != "barrier"]  # which needs constraints
    found = as_json("--stop steps=3 " + " ".join(f"--solver {name}" for name in names))
    assert [run["solver"] for run in found["runs"]] == names


def test_json_is_strict_and_any_outcome_is_success(as_json):
    [run] = as_json("--solver gradient-descent:learning_rate=1e300")["runs"]
    assert run["outcome"] == "diverged"
    found = as_json("--formula x+y")
    assert found["exact"] is found["problem"]["rank"] is found["runs"][0]["error"] is None


def test_the_networks_and_the_seed(as_json):
    [run] = as_json("--example backprop --stop steps=1")["runs"]
    assert run["x"][::7] == pytest.approx([0.149780716, 0.561370121], abs=1e-9)
    first, again, other = (as_json(f"--example iris --stop steps=9 --seed {n}") for n in (1, 1, 2))
    assert first == again != other
    assert 0 <= first["runs"][0]["test_accuracy"] <= 1


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("--example nothing", "must be one of"),
        ("--example ''", "must be one of"),
        ("gone.mat", "gone.mat"),
        (".", "folder"),
        ("--example course --formula x", "only one"),
        ("--formula 'x^^2'", "^"),
        ("--formula 9^9^9^9", "large"),
        ("--solver walking", "no solver"),
        ("--solver adam:speed=1", "no setting"),
        ("--solver adam:beta1=2", "below 1"),
        ("--solver adam:beta1", "equals sign"),
        ("--stop steps=1.5", "whole"),
        ("--stop steps=1 --stop steps=2", "twice"),
        ("--stop ''", "--stop"),
        ("--start 1,2", "40 unknowns"),
        ("--seed -1", "at least 0"),
        ("--exact magic", "one of"),
        ("--example lauchli --exact cholesky", "singular"),
        ("--example iris --solver newton", "can't run"),
        ("--example quadratic --degree 2", "only applies"),
        ("--export a.jpg", "must end in"),
        ("--export nowhere/a.csv", "no folder"),
        ("--report a.png", ".pdf"),
        ("--export a.csv --export a.png --view nothing", "no view"),
        ("--export a.pdf --report a.pdf", "twice"),
        ("--colour", "--help"),
    ],
)
def test_unusable_input_gets_one_message(qapp, run, tmp_path, options, words):
    status, out, err = run(options)
    assert (status, out, err.count("descent-lab: ")) == (2, "", 1)
    assert words in err
    assert list(tmp_path.iterdir()) == []


def test_running_out_of_memory_is_one_message_too(run, monkeypatch):
    def exhausted(*_, **__):
        raise MemoryError

    monkeypatch.setattr("descent_lab.gui.app.without_window.prepare", exhausted)
    assert run("") == (2, "", "descent-lab: There is not enough memory for this.\n")


def test_rival_variables_are_listed_and_missing_rows_counted(run, tmp_path):
    np.savez("two.npz", P=np.eye(3), Q=np.eye(3), y=np.ones(3))
    status, _, err = run("two.npz")
    assert (status, "--matrix" in err, "Q" in err) == (2, True, True)
    (tmp_path / "gaps.csv").write_text("x,y\n1,2\n2,?\n3,5\n4,4\n")
    assert "1 row" in run("gaps.csv")[2]


def test_a_saved_experiment_gives_the_same_numbers(as_json):
    options = "--solver adam --start random --seed 4 --batch-size 7 --export a.toml"
    assert as_json(options) == as_json("a.toml")


def test_real_files(as_json, real_case):
    case = real_case
    files = [outside(f"files/{name}") for name in case["files"]]
    found = as_json(f"{case['options']} --stop steps=2", *files)
    for key in ("rows", "columns", "rank"):
        assert found["problem"][key] == case[key]
    assert np.linalg.norm(found["exact"]["x"]) == pytest.approx(case["solution_norm"], rel=1e-6)
    residual = (2 * found["exact"]["objective"]) ** 0.5
    assert residual == pytest.approx(case["residual_norm"], rel=1e-6, abs=1e-8)


def test_help_and_version(capsys):
    for arguments, words in ((["run", "--help"], "proximal-adagrad"), (["--version"], "Lab 0.")):
        with pytest.raises(SystemExit) as ended:
            main(arguments)
        assert (ended.value.code, words in capsys.readouterr().out) == (0, True)


def test_qt_is_loaded_only_for_pictures():
    after = "assert not {'PySide6', 'pyqtgraph'} & set(sys.modules)"
    ended = process("run --export a.csv --export a.mat --export a.toml", after=after)
    assert (ended.returncode, ended.stderr) == (0, "")


def test_exports_need_no_display(tmp_path):
    exports = " ".join(f"--export a.{suffix}" for suffix in ("png", "svg", "pdf", "gif"))
    ended = process(f"run --example three-points --stop steps=1 {exports} --report b.pdf")
    assert (ended.returncode, ended.stderr) == (0, "")
    assert "Exact solution" in (tmp_path / "a.svg").read_text("utf-8")
    for name in ("a.pdf", "b.pdf"):
        assert (tmp_path / name).read_bytes().startswith(b"%PDF")
    for name in ("a.png", "a.gif"):
        with Image.open(name) as image:
            assert np.asarray(image.convert("L")).std() > 10


@on_linux
def test_no_display_gets_one_sentence():
    ended = process("")
    assert (ended.returncode, ended.stderr) == (2, f"descent-lab: {NO_DISPLAY}\n")


@on_linux
def test_missing_libraries_get_one_sentence():
    before = """
class Lacking:
    def find_spec(name, *_):
        if name == "PySide6.QtGui":
            raise ImportError("libEGL.so.1: cannot open shared object file")
sys.meta_path.insert(0, Lacking)"""
    ended = process("", before)
    assert (ended.returncode, ended.stderr.count("\n"), "apt install" in ended.stderr) == (
        2,
        1,
        True,
    )


def test_the_window_opens_and_exits_cleanly_in_mid_run(tmp_path):
    before = f"""
import os
os.environ.update(QT_QPA_PLATFORM="offscreen", DESCENT_LAB_HOME={str(tmp_path)!r})
from PySide6.QtCore import QTimer
from descent_lab.gui.app.window import Window
Window.showEvent = lambda window, _: window.view_state.changed.connect(
    lambda: window.view_state.steps > 30 and QTimer.singleShot(0, window.close)
)"""
    ended = process("--solver adam --stop steps=9000000", before)
    assert ended.returncode == 0
    assert [line for line in ended.stderr.splitlines() if "This plugin" not in line] == []
    assert "adam" in (tmp_path / "current.toml").read_text("utf-8")


def test_a_reader_that_has_gone_causes_no_traceback():
    reading, writing = os.pipe()
    os.close(reading)
    ended = process("run --json", stdout=writing)
    os.close(writing)
    assert ended.stderr == ""
