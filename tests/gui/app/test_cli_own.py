"""Users' solver files and recorded iterates on the command line."""

import json
import shlex
from pathlib import Path

import numpy as np
import pytest
from fixtures.cases import iterates, traced
from scipy.io import loadmat, savemat
from support import FIXTURES, ROOT

from descent_lab.core.experiment.user_runs import split_solver
from descent_lab.gui.app.cli import main

COURSE = "--example course"
TWO = """\
from itertools import count
from pathlib import Path
from beside import SHARE, borrowed

Path("imported").touch()
print("loading")

def _helper():
    yield 1

def slow(problem, x, rate=0.001 * SHARE, name="a"):
    try:
        for _ in count():
            print("step")
            x -= rate * problem.grad(x)
            yield x
    finally:
        print("closing")

def still(problem, x):
    yield x

if __name__ == "__main__":
    raise SystemExit
"""


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("beside.py").write_text("SHARE = 0.5\ndef borrowed(problem, x):\n    yield x\n")
    Path("两个.py").write_text(TWO, "utf-8-sig", newline="\r\n")


@pytest.fixture
def runs(capsys):
    def runs(options):
        status = main(["run", *shlex.split(options), "--json"])
        out, err = capsys.readouterr()
        return json.loads(out)["runs"] if status == 0 else err

    return runs


@pytest.fixture(scope="module")
def history():
    return iterates(traced("course"))


def test_each_public_generator_runs_and_its_prints_stay_out_of_the_json(runs):
    slow, still, built_in = runs(
        f"{COURSE} --solver 两个.py:name=b --solver gradient-descent:learning_rate=0.0005"
    )
    assert (slow["solver"], slow["settings"]) == ("slow", {"rate": 0.0005, "name": "b"})
    assert slow["departs_at"] is None and slow["x"] == pytest.approx(built_in["x"])
    assert (still["outcome"], still["departs_at"]) == ("finished", 1)
    assert "departs_at" not in built_in


def test_a_windows_path_is_not_taken_for_settings():
    assert split_solver(r"C:\my work\Mine.PY") == (r"C:\my work\Mine.PY", "")
    assert split_solver(r"C:\a.py\b.py:rate=1,log=D:\c.py") == (
        r"C:\a.py\b.py",
        r"rate=1,log=D:\c.py",
    )
    assert split_solver("adam:beta1=0.5") == ("adam", "beta1=0.5")


@pytest.mark.parametrize(
    ("source", "settings", "words"),
    [
        ("def f(problem, x):\n    yield x +\n", "", "bad.py, line 2: SyntaxError"),
        ("\nimport nowhere\n", "", "bad.py, line 2: ModuleNotFoundError"),
        ("n = int(input())\n", "", "bad.py, line 1: EOFError"),
        ("def f(problem, x):\n    return x\n", "", "bad.py has no generator function"),
        ("def f(problem, x, a=1):\n    yield x\n", ":b=2", "no setting “b”. Choose from a"),
        ("def f(problem, x, a=1):\n    yield x\n", ":a=fast", "must be a number"),
        (None, "", "bad.py is missing"),
    ],
)
def test_a_file_that_offers_no_solver_is_refused(runs, source, settings, words):
    if source:
        Path("bad.py").write_text(source)
    assert words in runs(f"{COURSE} --solver bad.py{settings}")


def test_a_saved_experiment_imports_nothing_until_the_user_agrees(runs):
    first = runs(f"{COURSE} --solver 两个.py:rate=0.001,name=b --export saved.toml")
    Path("imported").unlink()
    assert "--allow-code" in runs("saved.toml") and "--solver" in runs("两个.py")
    assert len(runs("saved.toml --solver newton")) == 1
    assert not Path("imported").exists()
    assert runs("saved.toml --allow-code") == first


def test_a_second_format_file_opens_with_its_keywords_and_iterates(runs):
    _, own, recorded = runs(shlex.quote(str(FIXTURES / "format-2/own/own.toml")) + " --allow-code")
    assert (own["settings"], own["departs_at"]) == ({"stop": 0.25}, None)
    assert (recorded["steps"], recorded["departs_at"], recorded["f_evaluations"]) == (2, 2, None)


def test_ctrl_c_names_the_line_that_was_running(runs, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr("descent_lab.core.running.results.finish", interrupt)
    Path("stuck.py").write_text("def stuck(problem, x):\n    while True: pass\n    yield x\n")
    assert "stuck: cancelled at stuck.py, line " in runs(f"{COURSE} --solver stuck.py")


def write_table(path, xs, counter):
    header = ",".join([counter, *(f"w{place}" for place in range(40))])
    np.savetxt(
        path, np.column_stack([range(len(xs)), xs]), delimiter=",", header=header, comments=""
    )


def lab_file(**more):
    course = loadmat(ROOT / "data" / "course.mat")
    return {"A": course["A"], "b": course["b"], **more}


def cells(xs):
    return np.fromiter((x[:, None] for x in xs), object)


def heights(xs):
    return ((xs @ lab_file()["A"].T - lab_file()["b"].T) ** 2).sum(axis=1) / 2


def workspace(**more):
    """What a bare `save` leaves of the lab's script."""
    a, b = lab_file().values()
    x, (q, r) = np.linalg.lstsq(a, b)[0], np.linalg.qr(a)
    vectors = {"x": x, "x0": 0 * x, "x_old": x, "g": a.T @ b, "alpha": 0.1, "k": 30}
    return lab_file(At=a.T, H=a.T @ a, I=np.eye(40), Q=q, R=r, **vectors, **more)


WRITERS = {
    "rows.npy": np.save,
    "columns.mat": lambda path, xs: savemat(path, {"H": xs.T}),
    "workspace.mat": lambda path, xs: savemat(path, lab_file(H=xs.T, x=xs[-1], G=xs + 1)),
    "too-long.mat": lambda path, xs: savemat(path, {"H": np.vstack([xs, np.zeros((69, 40))])}),
    "square.npy": lambda path, xs: np.save(path, np.vstack([xs, np.zeros((9, 40))]).T),
    "nans.mat": lambda path, xs: savemat(path, {"H": np.vstack([xs, np.full((69, 40), np.nan)])}),
    "cell.mat": lambda path, xs: savemat(path, lab_file(X=cells(xs), x=xs[-1])),
    "long-cell.mat": lambda path, xs: savemat(path, {"X": cells([*xs, *[np.zeros(0)] * 300])}),
    "struct.mat": lambda path, xs: savemat(path, {"s": np.rec.fromarrays([cells(xs)], names="x")}),
    "each.npz": lambda path, xs: np.savez(path, *xs),
    "stacked.npy": lambda path, xs: np.save(path, xs[:, :, None]),
    "log.txt": lambda path, xs: np.savetxt(path, np.column_stack([range(31), xs, heights(xs)])),
    "headed.csv": lambda path, xs: np.savetxt(
        path,
        np.column_stack([xs[:, 0] ** 2, xs]),
        delimiter=",",
        header=",".join(["loss", *(f"x{place}" for place in range(40))]),
        comments="",
    ),
    "plain.txt": lambda path, xs: np.savetxt(path, xs.T, "%.7e"),
    "counted.csv": lambda path, xs: write_table(path, xs, "iteration"),
    "pandas.csv": lambda path, xs: write_table(path, xs, ""),
}


@pytest.mark.parametrize("name", WRITERS)
def test_a_history_as_people_save_it(runs, history, name):
    WRITERS[name](name, history)
    built_in, own = runs(f"{COURSE} --iterates {name}")
    assert (own["solver"], own["steps"], own["departs_at"]) == ("recorded", 30, None)
    for measure in ("objective", "error", "gradient_norm", "relative_change"):
        assert own[measure] == pytest.approx(built_in[measure], 1e-4)


def test_a_variable_is_named_and_saved_with_the_experiment(runs, history):
    savemat("lab.mat", lab_file(first=history[:5], second=history.T))
    np.save("more.npy", history[:3])
    options = "lab.mat --iterates first --iterates lab.mat:second --iterates more.npy"
    found = runs(f"{options} --export lab.toml --embed-data")
    assert [run["steps"] for run in found[1:]] == [4, 30, 2]
    assert [run["steps"] for run in runs(f"{options} --stop steps=3")[1:]] == [3, 3, 2]
    Path("more.npy").unlink()
    assert runs("lab.toml") == found
    assert "no “third”" in runs("lab.mat --iterates third")
    assert "holds no iterates" in runs("--example quadratic --iterates lab.mat")


@pytest.mark.parametrize("export", ["race.csv --with-iterates", "race.mat"])
@pytest.mark.parametrize("problem", ["--example rates", "--example study-time --standardise"])
def test_exported_iterates_reopen_exactly(runs, problem, export):
    before = runs(f"{problem} --export {export}")
    after = runs(f"{problem} --iterates {export.split()[0]}")[len(before) :]
    assert [(run["steps"], run["x"]) for run in after] == [(r["steps"], r["x"]) for r in before]


def test_runs_with_different_measures_and_any_keywords_are_exported_together(runs):
    Path("odd.py").write_text("def odd(problem, x, 步长=1.0, no=None):\n    yield x + 1\n", "utf-8")
    solvers = "--solver odd.py --solver adam --solver steepest-descent"
    runs(f"{COURSE} {solvers} --export all.mat --export all.csv --with-iterates")
    for name in ("all.mat", "all.csv"):
        assert [run["steps"] for run in runs(f"{COURSE} --iterates {name}")[1:]] == [1, 30, 30]


def test_iterates_in_the_datas_units_fit_standardised_columns(runs):
    (best,) = runs("--example study-time --solver newton")
    np.save("given.npy", [[0, 0], np.array(best["x"]) / 2, best["x"]])
    assert runs("--example study-time --standardise --iterates given.npy")[-1]["error"] < 1e-9


def test_a_workspace_with_no_history_is_told_how_to_record_one(runs):
    savemat("all.mat", workspace())
    said = runs(f"{COURSE} --iterates all.mat")
    assert "holds no iterates" in said and "X(:,end+1) = x;" in said and "X.append(" in said


def test_a_history_with_no_start_is_told_from_the_rest_of_a_workspace(runs, history):
    a, b = lab_file().values()
    gradients = a.T @ (a @ history[:-1].T - b)
    savemat("all.mat", workspace(X=history[1:].T, G=gradients, D=-gradients))
    built_in, own = runs(f"{COURSE} --iterates all.mat")
    assert (own["steps"], own["departs_at"], own["x"]) == (29, None, built_in["x"])


def test_zeros_after_a_run_that_ends_at_once_are_left_over(runs):
    np.save("newton.npy", [[0, 0], [-1, 1.5], [0, 0], [0, 0]])
    assert runs("--example quadratic --iterates newton.npy")[-1]["x"] == [-1, 1.5]


def test_the_method_that_is_matched_is_in_the_json(runs):
    _, slow, _ = runs(f"{COURSE} --solver steepest-descent --solver 两个.py")
    assert slow["matches"] == {"solver": "gradient-descent", "settings": {"learning_rate": 0.0005}}
