"""What a Python program can do with `import descent_lab as dl`."""

import inspect
import json
import re
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from fixtures.cases import gaussian
from PySide6.QtCore import QTimer
from scipy.optimize import nnls, rosen, rosen_der, rosen_hess
from support import ROOT

import descent_lab as dl
from descent_lab.gui.app import cli, options

A, B = gaussian(12, 3)
X = np.linalg.lstsq(A, B)[0]
CARS = pd.DataFrame(
    {"weight": [2, 3, 4, 5, 3.5], "mpg": [35, 28, 20, 15, 26.0], "age": [1, 5, 2, 4, 8]}
)


def mine(problem, x, rate=0.01):
    while True:
        x = x - rate * problem.grad(x)
        yield x


def test_built_in_solvers_race_the_users_own():
    solvers = ["gradient-descent:learning_rate=0.01", "adam", mine]
    result = dl.run(A, B, solvers=solvers, stop={"steps": 30})
    theirs, _, own = result.runs
    assert result.exact.x == pytest.approx(X)
    assert (own.outcome, own.iterates.shape, own.departs_at) == ("steps", (31, 3), None)
    assert own.iterates == pytest.approx(theirs.iterates)
    assert own.error == pytest.approx(np.linalg.norm(own.iterates - X, axis=1))
    assert own.objective[0] == pytest.approx(B @ B / 2)


@pytest.mark.parametrize(
    "form", [np.asfortranarray, np.ndarray.tolist, pd.DataFrame, scipy.sparse.coo_matrix]
)
def test_every_kind_of_array_gives_the_same_answer(form):
    assert dl.run(form(A), pd.Series(B)).exact.x == pytest.approx(X)
    assert dl.lstsq(form(A), B[:, None]) == pytest.approx(X)


def test_a_single_column_gets_no_intercept_unless_asked():
    assert dl.run(A[:, 0], B).exact.x == pytest.approx([A[:, 0] @ B / (A[:, 0] @ A[:, 0])])
    assert dl.run(A[:, 0], B, intercept=True).exact.x == pytest.approx(
        np.polyfit(A[:, 0], B, 1)[::-1]
    )


def test_the_callers_arrays_are_neither_changed_nor_followed(tmp_path):
    def meddling(problem, x):
        x += 1
        yield x

    a, b, start = A.copy(), B.copy(), np.ones(3)
    result = dl.run(a, b, solvers=[meddling], start=start, standardise=True)
    assert (a == A).all() and (b == B).all() and (start == 1).all()
    a[:] = 0
    result.export(tmp_path / "kept.toml")
    assert dl.run(tmp_path / "kept.toml", solvers=[]).exact.x == pytest.approx(X)


def test_arrays_too_large_to_go_inside_are_saved_beside_the_experiment(tmp_path, monkeypatch):
    monkeypatch.setattr("descent_lab.core.sources.data_file.MAX_EMBEDDED_BYTES", 300)
    dl.run(A, B).export(tmp_path / "large.toml")
    assert (np.load(tmp_path / "large-arrays/A.npy") == A).all()
    assert dl.run(tmp_path / "large.toml").exact.x == pytest.approx(X)


@pytest.mark.parametrize("frame", [CARS, CARS.assign(make=list("abcab"))], ids=["numbers", "text"])
def test_a_data_frame_is_fitted_as_its_file_is(frame, tmp_path, capsys):
    frame.to_csv(tmp_path / "cars.csv", index=False)
    assert cli.main(["run", str(tmp_path / "cars.csv"), "--target", "mpg", "--json"]) == 0
    printed = json.loads(capsys.readouterr().out)
    assert dl.run(tmp_path / "cars.csv", target="mpg").to_dict() == printed
    result = dl.run(frame, target="mpg")
    assert result.names == ["intercept", "weight", "age"]
    assert result.exact.x == pytest.approx(printed["exact"]["x"])


def test_keywords_take_pythons_own_values():
    weights = np.arange(1.0, 13)
    weighted = np.linalg.lstsq(A * weights[:, None] ** 0.5, B * weights**0.5)[0]
    assert dl.run(A, B, weights=weights).exact.x == pytest.approx(weighted)
    bounded = dl.run(A, B, bounds=(0, None), solvers="fista", stop={"gradient_norm": 1e-9})
    assert bounded.runs[0].x == pytest.approx(nnls(A, B)[0])
    assert dl.run(formula="x^2 + 9y^2", start=(-3, 0.1)).runs[0].iterates[0].tolist() == [-3, 0.1]
    (_, recorded) = dl.run(A, B, iterates=[0 * X, X / 2, X / 3, X]).runs
    assert recorded.error == pytest.approx(np.linalg.norm(X) * np.array([1, 1 / 2, 2 / 3, 0]))


def test_every_option_of_the_window_is_a_keyword():
    ours = {*inspect.signature(dl.run).parameters, "solver"} - {
        "data",
        "hand_in",
        "f",
        "grad",
        "hessian",
        "solvers",
    }
    assert ours == {*vars(options.parse([], headless=False))} - {"files", "version"}


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: dl.run(A, B[:5]), "same number of rows"),
        (lambda: dl.run(A), "Give A and b"),
        (lambda: dl.run(A, ["x"] * 12), "b is not an array of numbers"),
        (lambda: dl.run(A, B, formula="x"), "only one of"),
        (lambda: dl.run(A, B, solvers=["fast"]), "There is no solver “fast”"),
        (lambda: dl.run(A, B, standardize=True), "The nearest is standardise"),
        (lambda: dl.run(example="iris", solvers="newton"), "no second derivatives"),
        (lambda: dl.run("nowhere.csv"), "There is no file"),
        (lambda: dl.run(f=rosen), "a vector of numbers as start"),
        (lambda: dl.run(f=rosen, grad=rosen, start=[1, 2]), "grad gave the shape"),
        (lambda: dl.run(f=lambda x: x[5], grad=rosen_der, start=[1, 2]), "f raised IndexError"),
        (lambda: dl.lstsq(A, B * np.nan), "b holds NaN"),
        (lambda: dl.lstsq(A, B[:5]), "a row for each value"),
    ],
)
def test_bad_input_raises_the_one_exception(call, words):
    with pytest.raises(dl.InputError, match=words):
        call()


def test_functions_are_minimised():
    solvers = ["steepest-descent", "bfgs", "newton"]
    result = dl.run(
        f=rosen,
        grad=rosen_der,
        hessian=rosen_hess,
        start=[-1.2, 1],
        solvers=solvers,
        stop={"steps": 60},
    )
    on_formula = dl.run(example="rosenbrock", solvers="steepest-descent", stop={"steps": 5})
    assert result.exact is None
    assert result.runs[0].iterates[:6] == pytest.approx(on_formula.runs[0].iterates)
    assert [run.x for run in result.runs[1:]] == [pytest.approx([1, 1])] * 2


def test_a_notebook_shows_the_table_and_the_figure(qapp):
    shown = dl.run(CARS.rename(columns={"mpg": "<b>"}), target="<b>", solvers=[mine])._repr_html_()
    assert "<td>mine</td>" in shown and "<b>" not in shown
    assert "base64,iVBOR" in shown


def test_qt_is_imported_only_to_draw():
    script = "import sys, descent_lab as dl; print(dl.run([[1], [2]], [3, 6])); print(*sys.modules)"
    printed = subprocess.run([sys.executable, "-c", script], capture_output=True, check=True).stdout
    assert b"Exact solution" in printed and b"PySide6" not in printed


@pytest.mark.parametrize(
    "subject", [{"formula": "x^2 + y^2"}, {"f": rosen, "grad": rosen_der, "start": [0, 0]}]
)
def test_in_a_script_the_window_blocks_until_it_is_closed(qapp, subject):
    result, seen = dl.run(**subject, solvers=[mine], stop={"steps": 3}), []

    def close():
        for window in qapp.topLevelWidgets():
            if window.isVisible() and window.view_state.steps == 3:
                seen.append(window.view_state.result.entries[0].label)
                window.close()

    timer = QTimer(interval=20)
    timer.timeout.connect(close)
    timer.start()
    dl.show(result)
    timer.stop()
    assert seen == ["mine"]


def test_the_examples_in_the_docs_run(qapp, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(
        "descent_lab.gui.python.drawing.show_experiment", lambda experiment, language: None
    )
    names = {}
    for block in re.findall(
        r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text("utf-8"), re.S
    ):
        exec(block, names)
    assert names["result"].runs[2].departs_at == 1
    assert (tmp_path / "race.png").read_bytes().startswith(b"\x89PNG")


def test_unknowns_that_only_count_as_a_ratio_have_open_intervals():
    t = np.arange(283.0, 360, 10)
    y = 23 - 9000 / t + 0.03 * np.cos(t)
    result = dl.run(pd.DataFrame({"T": t, "y": y}), model="q - Ea/(R*T)").to_dict()
    ends = dict(
        zip(result["problem"]["names"], result["regression"]["confidence_intervals"], strict=True)
    )
    assert ends["Ea"] == ends["R"] == [None, None] and ends["q"][0] < 23 < ends["q"][1]
