"""Every option acts or is refused by name, on every kind of source."""

import json
import re
import tomllib
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd
import pytest
import tomli_w
from fixtures.workbooks import workbook
from scipy import sparse
from scipy.io import mmwrite, savemat
from scipy.optimize import Bounds, lsq_linear, rosen, rosen_der
from support import ROOT

import descent_lab as dl
from descent_lab.core.experiment import opening, storage
from descent_lab.core.files.choice import Choice
from descent_lab.core.files.table_format import OPTIONS
from descent_lab.core.sources.data import Data
from descent_lab.core.sources.data_options import CHOICES, FORMATS
from descent_lab.gui.app import cli, options
from descent_lab.gui.python.keywords import experiment_from_keywords

TABLE = pd.DataFrame(
    {
        "x": [1.0, 2, 4, 3, 6, 5, 2, 4],
        "u": [2.0, 1, 2, 5, 1, 3, 4, 7],
        "w": [1.0, 3, 2, 1, 4, 2, 5, 3],
        "y": [2.5, 3.25, 9.5, 5, 17.25, 12, 4, 8.5],
    }
)
M, X, Y = TABLE.to_numpy(), TABLE["x"].to_numpy(), TABLE["y"].to_numpy()
CSV = TABLE.to_csv(index=False, lineterminator="\n")
NAMED = {name: name for name in TABLE}
PLACED = {name: f"M:{place}" for place, name in enumerate(TABLE, 1)}
GIVEN = PLACED | {name: place.replace("M", "A") for name, place in PLACED.items()} | {"y": "b"}
FIXTURES = ROOT / "tests" / "fixtures"


class Source(NamedTuple):
    traits: str
    data: tuple = ()
    keywords: dict = {}  # noqa: RUF012
    names: dict = NAMED


def fitting(traits, *data, names=NAMED, **keywords):
    chosen = {"matrix": names["x"], "target": names["y"], **keywords}
    return Source(f"data {traits}", data, chosen, names)


SOURCES = {
    "csv": fitting("cells text encoded", "t.csv"),
    "pasted": fitting("cells text", "pasted.toml"),
    "workbook": fitting("cells sheets", "t.xlsx"),
    "mat": fitting("array", "t.mat"),
    "npz": fitting("array", "t.npz"),
    "octave": fitting("array", "octave.txt"),
    "npy": fitting("array", "M.npy", names=PLACED),
    "matrix market": fitting("array", "M.mtx", names=PLACED),
    "brackets": fitting("array", "brackets.txt", names=PLACED),
    "arrays": fitting("array", M[:, :3], Y, names=GIVEN),
    "sparse": fitting("array", sparse.csr_array(M[:, :3]), Y, names=GIVEN),
    "frame": fitting("", TABLE),
    "frame with text": fitting("written", TABLE.assign(note=list("abcdefgh"))),
    "saved": fitting("cells text encoded", "saved.toml"),
    "frame, line": fitting("model", TABLE, model="a*x + c"),
    "arrays, line": fitting("array model", M[:, :3], Y, names=GIVEN, model="a*x + c"),
    "csv, curve": fitting("cells text encoded model curve", "t.csv", model="a*x^c"),
    "formula": Source("hessian typed", keywords={"formula": "(a - 3)^2 + 2(c - 2)^2 + a*c"}),
    "example": Source("hessian", keywords={"example": "valley"}),
    "functions": Source("foreign", keywords={"f": rosen, "grad": rosen_der, "start": (-1, 1)}),
    "backprop": Source("", keywords={"example": "backprop"}),
    "iris": Source("network", keywords={"example": "iris"}),
}


class Case(NamedTuple):
    """A value, and the traits of the sources on which it acts: any of some, and none with a !."""

    value: object
    where: str = ""
    beside: dict = {}  # noqa: RUF012
    """Other options, without which it can do nothing."""
    shows: object = None
    """What it changes in the experiment, if that is not the numbers."""


def worded(key, value):
    return Case(value, shows=lambda experiment: getattr(experiment, key))


def drawn(value, part="figure"):
    return Case(value, shows=lambda experiment: getattr(experiment, part))


def read_with(key, value, where):
    """These need a file written in another way, and tests/core/files has those."""
    return Case(value, where, shows=lambda e: [f.text_of(key) for f in e.data.formats.values()])


CASES = {
    "solver": [Case("adam")],
    "iterates": [Case("history.npy", "data !curve", {"degree": 1})],
    "allow_code": [],  # consent has nothing to change without code: see test_cli_own.py
    "stop": [Case("steps=1"), Case("steps=1,discrepancy=1e9", "data")],
    "start": [Case("random")],
    "seed": [
        Case(5, "network"),
        Case(5, beside={"start": "random"}),
        Case(5, "data network", {"batch_size": 3}),
    ],
    "batch_size": [Case(3, "data network")],
    "exact": [
        Case("inverse", "data !curve", shows=lambda experiment: experiment.exact),
        Case("svd", "nowhere", {"ridge": 1}),
        Case("svd", "nowhere", {"loss": "huber"}),
    ],
    "sheet": [read_with("sheet", "S", "sheets")],
    "encoding": [read_with("encoding", "cp1252", "encoded")],
    "separator": [Case("comma", "text", shows=lambda e: [*e.data.formats.values()])],
    "decimal": [Case("point", "cells", shows=lambda e: [*e.data.formats.values()])],
    "thousands": [read_with("thousands", "none", "cells written")],
    "header": [Case(1, "cells", shows=lambda e: [*e.data.formats.values()])],
    "rows": [Case("3-7", "data")],
    "missing": [Case("9.5", "data")],
    "dates": [Case("day-first", "nowhere")],
    "leave_out": [Case("3", "data")],
    "keep": [Case("3", "data", {"leave_out": "3"})],
    "matrix": [Case("{x},{u}", "data !model")],
    "target": [Case("{u}", "data")],
    "degree": [Case(2, "data !model")],
    "intercept": [Case(False, "data !model")],
    "transpose": [],  # it changes what the names mean: see below
    "categories": [Case("{x}", "data !model")],
    "standardise": [Case(True, "data !curve")],
    "model": [Case("a*x^2 + c", "data")],
    "fixed": [Case("c=0.5", "model typed")],
    "long_search": [Case(True, "curve", shows=lambda experiment: experiment.modifiers)],
    "weights": [Case("{w}", "data")],
    "sigma": [Case("{w}", "data")],
    "absolute_sigma": [Case(True, "nowhere")],  # it changes the errors alone: see test_fits.py
    "range": [Case("2,5", "data")],
    "hold_out": [Case(0.4, "data")],
    "hold_out_seed": [Case(3, "nowhere"), Case(3, "data", {"hold_out": 0.4})],
    "loss": [Case("huber", "data")],
    "threshold": [Case(0.1, "nowhere"), Case(0.1, "data", {"loss": "huber"})],
    "system": [],  # it needs a square A: see below
    "ridge": [Case(2, "data hessian")],
    "lasso": [Case(2, "data hessian")],
    "bounds": [Case("0.05,0.1", "data hessian foreign")],
    "subject_to": [Case("{unknown} = 0.125", "data hessian foreign")],
    "answer": [],  # it needs an assignment: see test_homework.py
    "derive": [Case("z = 2", "data", shows=lambda experiment: experiment.modifiers)],
    "truth": [Case("truth", "data", shows=lambda experiment: experiment.modifiers)],
    "plots": [drawn("change", "view")],
    "slider": [drawn("batch_size", "view")],
    "step_axis": [drawn("evaluations", "view")],
    "cost": [drawn(True, "view")],
    "figure_width": [drawn(9)],
    "figure_height": [drawn(9)],
    "font_size": [drawn(7)],
    "print_title": [drawn(False)],
    "print_settings": [drawn(False)],
    "log_axes": [drawn("xy")],
    "x_label": [drawn("Time")],
    "y_label": [drawn("Signal")],
    "race": [drawn(False, "view")],
    "residuals": [drawn(False)._replace(where="data")],
    "terms": [drawn(True)._replace(where="model !curve")],
    **{
        key: [worded(key, "Li")]
        for key in ("title", "student_name", "student_number", "date", "analysis", "conclusion")
    },
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sources")
    columns = {name: TABLE[name].to_numpy() for name in TABLE}
    (folder / "t.csv").write_text(CSV)
    storage.save(opening.from_pasted(CSV), folder / "pasted.toml")
    dl.run(folder / "t.csv").export(folder / "saved.toml")
    rows = enumerate([list(TABLE), *M.tolist()], 1)
    cells = {f"{'ABCD'[j]}{i}": cell for i, row in rows for j, cell in enumerate(row)}
    (folder / "t.xlsx").write_bytes(workbook(cells))
    savemat(folder / "t.mat", columns)
    np.savez(folder / "t.npz", **columns)
    entry = "# name: {}\n# type: matrix\n# rows: 8\n# columns: 1\n{}\n\n"
    text = "".join(entry.format(name, "\n".join(map(str, v))) for name, v in columns.items())
    (folder / "octave.txt").write_text(text)
    np.save(folder / "M.npy", M)
    mmwrite(folder / "M.mtx", sparse.coo_array(M))
    (folder / "brackets.txt").write_text(f"M = {M.tolist()}")
    np.save(folder / "history.npy", [[0, 0], [1, 1], [2, 1]])
    return folder


@pytest.fixture(autouse=True)
def in_folder(folder, monkeypatch):
    monkeypatch.chdir(folder)


def typed(keywords):
    flags = ((key.replace("_", "-"), value) for key, value in keywords.items())
    return [
        f"--{key}" if value is True else f"--no-{key}" if value is False else f"--{key}={value}"
        for key, value in flags
    ]


def numbers(result):
    exact = result.exact and result.exact.x
    return repr([result.names, exact, [(run.label, run.iterates) for run in result.runs]])


def test_every_option_has_its_cases():
    assert CASES.keys() == options.table().keys()
    assert (list(FORMATS), set(CHOICES)) == (list(OPTIONS), set(vars(Choice())))


@pytest.mark.sweep
@pytest.mark.parametrize("name", SOURCES)
def test_an_option_acts_or_is_refused_by_name(name):
    source, faults = SOURCES[name], []
    traits, usual = set(source.traits.split()), {"solver": "gradient-descent", "stop": "steps=2"}
    usual |= source.keywords | ({"batch_size": 0} if "network" in traits else {})
    plain = dl.run(*source.data, **usual)
    is_typable = all(isinstance(item, str) for item in source.data) and "f" not in usual
    for key, case in ((key, case) for key, cases in CASES.items() for case in cases):
        if is_left_out(key, case, name, traits):
            continue
        value = case.value
        if isinstance(value, str):
            value = value.format(**source.names, unknown=plain.names[-1])
        given = usual | case.beside | {key: value}
        if key == "truth":
            given["truth"] = np.ones(len(plain.names))
        elif is_typable:  # both interfaces then go the same way
            ours = experiment_from_keywords(source.data, given) if acts(case, traits) else None
            arguments = [*source.data, *typed(given)]
            if ours:
                theirs = options.experiment_from(options.parse(arguments, False))
                assert (theirs, theirs.asked) == (ours, ours.asked)
            else:
                assert cli.main(["run", *arguments]) == 2, key
        if case.shows and not case.where:  # no number depends on it, so nothing need be run
            now = case.shows(experiment_from_keywords(source.data, given))
            assert now != case.shows(plain.recorded.experiment), key
            continue
        try:
            result = dl.run(*source.data, **given)
        except dl.InputError as error:
            named = "|".join(each.replace("_", "[-_]") for each in (key, *case.beside))
            if acts(case, traits) or not re.search(rf"(--|“)({named})\b", str(error)):
                faults.append(f"{key}: {error}")
            continue
        before = dl.run(*source.data, **usual | case.beside) if case.beside else plain
        if case.shows:
            was, now = (case.shows(each.recorded.experiment) for each in (before, result))
        else:
            was, now = numbers(before), numbers(result)
        if was == now or not acts(case, traits):
            faults.append(f"{key} is {'ignored' if was == now else 'not refused'}")
    assert not faults, "\n".join(faults)


def acts(case, traits):
    wanted = {trait for trait in case.where.split() if trait[0] != "!"}
    barred = {trait[1:] for trait in case.where.split() if trait[0] == "!"}
    return bool(wanted & traits or not wanted) and not barred & traits


def is_left_out(key, case, name, traits):
    """Say whether a case's value means nothing on a source, which is no fault of the option."""
    has_no_history = key == "iterates" and ("data" not in traits or "curve" in traits)
    is_own_start = name == "functions" and "random" in (case.value, case.beside.get("start"))
    # Brackets are ASCII, a separator makes a table of them, and they get no intercept.
    is_bracketed = name == "brackets" and key in ("encoding", "separator", "intercept")
    # A model that names no column takes whichever are chosen, and refuses too many.
    has_stand_in = name == "arrays, line" and key in ("matrix", "categories")
    return has_no_history or is_own_start or is_bracketed or has_stand_in


def slopes(rows):
    return np.polyfit(X[rows], Y[rows], 1)[::-1]


@pytest.mark.parametrize("name", [name for name in SOURCES if name.isalpha()][:11])
def test_rows_and_missing_values_give_the_fit_of_what_is_left(name, tmp_path):
    source = SOURCES[name]
    first = 1 if "array" in source.traits else 2  # a table's names are its row 1
    for keywords, rows in (
        ({"rows": f"{first + 1}-{first + 5}"}, [1, 2, 3, 4, 5]),
        ({"rows": f"{first + 3}-", "leave_out": [first + 4]}, [3, 5, 6, 7]),
        ({"missing": [9.5, 6]}, [0, 1, 3, 5, 6, 7]),
    ):
        result = dl.run(*source.data, **source.keywords, **keywords, intercept=True)
        result.export(tmp_path / "kept.toml")
        for each in (result, dl.run(tmp_path / "kept.toml")):
            assert each.exact.x == pytest.approx(slopes(rows))


def test_rows_reach_the_arrays_beside_a_frame():
    frame = TABLE[["x"]].assign(one=1.0)
    result = dl.run(frame, TABLE["y"], weights=TABLE["w"], rows="3-8")
    expected = np.polyfit(X[1:7], Y[1:7], 1, w=np.sqrt(M[1:7, 2]))
    assert result.exact.x == pytest.approx(expected)


def test_a_missing_value_is_found_in_a_whole_matrix_of_any_type():
    a = np.column_stack([X, M[:, 1]])
    a[2, 1] = -999
    expected = np.linalg.lstsq(np.delete(a, 2, 0), np.delete(Y, 2))[0]
    for given in (a, a.astype(np.int16), a.astype(np.float32), sparse.csc_array(a)):
        assert dl.run(given, Y, missing=-999).exact.x == pytest.approx(expected)
    assert a[2, 1] == -999


def test_the_options_that_need_data_of_their_own():
    a, b = np.array([[4.0, 1], [2, 3]]), [1, 2]
    assert dl.run(a, b, transpose=True).exact.x == pytest.approx(np.linalg.solve(a.T, b))
    assert dl.run(a + a.T, b, system=True).exact.objective < 0
    days = pd.DataFrame({"day": ["01/02/2024", "01/03/2024", "01/05/2024"], "y": [1, 2, 4]})
    by_day, by_month = (dl.run(days, dates=o).exact.x[1] for o in ("month-first", "day-first"))
    assert (by_day, by_month) == pytest.approx((1, 1 / 30), rel=0.01)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("t.csv --transpose", "--transpose does not"),
        ("t.mat --matrix x --target y --transpose", "--transpose does not"),
        ("--example valley --system", "--system only"),
        ("t.csv --separator other=comma", "--separator does not"),
        ("t.npz --matrix x --target y --leave-out 9", "The last row is 8"),
        (
            "t.csv --model y=a*x --target u",
            "--target does not apply here. The model is fitted to y",
        ),
        ("t.csv --model a*x --target x", "--target does not"),
        ("t.csv --model a*x+c*u --matrix x", "--matrix does not"),
        ("t.csv --leave-out 10", "The last row is 9"),
        ("t.csv --leave-out 1", "The data begins at row 2"),
        ("t.csv --model a*x --intercept", "--intercept does not"),
        ("t.csv --model a*x --categories u", "--categories does not"),
        ("t.csv --matrix x,w --weights w", "--matrix does not"),
        ("t.csv --model a*x+c*w --weights w", "names w, which is also the column of weights"),
        ("t.csv --matrix u --model a*x+c --sigma x", "names x, which is also"),
        ("t.csv --bounds=0,1 --bounds=-1,0", "--bounds does not"),
        ("t.csv --bounds=(0,1),(0,1)", "one for each of intercept, x, u"),
        ("t.csv --seed 2 --start zero", "--seed does not"),
        ("t.csv --view error", "--view does not"),
        ("t.csv --font-size 8 --export t.out.csv", "--font-size does not"),
        ("t.csv --student-name Li --export t.png", "--student-name does not"),
        ("--example valley --stop discrepancy=1", "--stop does not"),
    ],
)
def test_a_refusal_names_its_option(arguments, words, capsys):
    assert cli.main(["run", *arguments.split()]) == 2
    assert words in capsys.readouterr().err


def test_asking_for_what_holds_anyway_is_not_refused():
    agreeing = {"matrix": "x", "target": "Y", "degree": 1, "exact": "auto", "standardise": False}
    assert dl.run("t.csv", model="y = a*exp(c*x)", **agreeing).names == ["a", "c"]
    assert dl.run(TABLE, fixed={}, stop={}, bounds=[]).exact
    assert "sigma" in dl.run(TABLE, model="y = a*x + sigma", sigma=M[:, 2]).names


@pytest.mark.parametrize("version", [1, 2, 3])
def test_a_saved_experiment_opens_whatever_is_idle_in_it(version, tmp_path):
    problem = {"kind": "data", "pasted": CSV, "matrix": ["x"], "target": "y", "transpose": True}
    if version > 1:
        problem |= {"model": "a*x + w", "weights": "w", "degree": 3, "intercept": True, "ridge": 0}
    saved = {"format": version, "seed": 7, "exact": "svd", "problem": problem}
    (path := tmp_path / "idle.toml").write_text(tomli_w.dumps(saved))
    expected = np.polyfit(X, Y, 1, w=np.sqrt(M[:, 2])) if version > 1 else slopes(slice(None))
    assert dl.run(path).exact.x == pytest.approx(expected)
    assert dl.run(path, stop="steps=3").exact.x == pytest.approx(expected)


def test_a_saved_seed_alone_still_holds_out_a_quarter(tmp_path):
    problem = {"kind": "data", "pasted": CSV, "hold_out_seed": 3}
    (path := tmp_path / "seed.toml").write_text(tomli_w.dumps({"format": 2, "problem": problem}))
    assert dl.run(path).to_dict()["problem"]["held_out_rows"] == 2


def test_a_logistic_model_gets_a_solver_that_needs_no_residuals():
    classes = TABLE.assign(y=[0, 1, 1, 0, 1, 0, 0, 1])
    result = dl.run(classes, model="y = a*x + c", loss="logistic")
    assert result.runs[0].x == pytest.approx(result.exact.x, rel=1e-6)


A = M[:, :2]


@pytest.mark.parametrize(
    ("bounds", "lows", "highs"),
    [
        ([(0, 1), (-1, 0)], [0, -1], [1, 0]),
        (((0, 1), (-1, 0)), [0, -1], [1, 0]),
        (np.array([[0, 1], [-1, 0]]), [0, -1], [1, 0]),
        ([(None, 1), (2, None)], [-np.inf, 2], [1, np.inf]),
        (((0, 1), (0, 1)), [0, 0], [1, 1]),
        ([(0, 1), (2, 3)], [0, 2], [1, 3]),
        (([0, 1], [2, 3]), [0, 1], [2, 3]),
        (([0, -1], [1, 0]), [0, -1], [1, 0]),
        ((0, [1, 0.5]), [0, 0], [1, 0.5]),
        (Bounds([0, -1], [1, 0]), [0, -1], [1, 0]),
        (Bounds(0, 1), [0, 0], [1, 1]),
        ("(0,1),(-1,0)", [0, -1], [1, 0]),
        ((None, 1), [-np.inf] * 2, [1, 1]),
    ],
    ids=str,
)
def test_bounds_are_taken_as_scipy_takes_them(bounds, lows, highs, tmp_path):
    dl.run(A, Y, bounds=bounds, stop="steps=1").export(tmp_path / "bounded.toml")
    expected = lsq_linear(A, Y, (lows, highs), method="bvls").x
    assert dl.run(tmp_path / "bounded.toml").exact.x == pytest.approx(expected)


def test_bounds_for_three_unknowns_and_for_two_readings():
    expected = lsq_linear(M[:, :3], Y, ([0, 0, 1], [1, 2, 3]), method="bvls").x
    for bounds in ([(0, 1), (0, 2), (1, 3)], ([0, 0, 1], [1, 2, 3])):
        assert dl.run(M[:, :3], Y, bounds=bounds).exact.x == pytest.approx(expected)
    with pytest.raises(dl.InputError, match=re.escape("[(0, 1), (2, 3)] for the first")):
        dl.run(A, Y, bounds=[[0, 1], [2, 3]])


CONSTANT = FIXTURES / "missed_minima" / "constant_column_escapes_bounds.csv"


@pytest.mark.parametrize(
    ("keywords", "expected", "is_spared"),
    [
        ({"intercept": False, "bounds": "0,inf"}, [15 / 7, 0], False),
        ({"bounds": "0,inf"}, [3, -1], True),
        ({"model": "a*peak + c", "bounds": "0,inf"}, [15 / 7, 0], False),
        ({"intercept": False, "ridge": 1}, [102 / 51, 0], False),
        ({"ridge": 1}, [2, 0], True),
        ({"model": "a*peak + c", "ridge": 2}, [78 / 44, 12 / 44], False),
    ],
)
def test_a_constant_is_spared_only_as_an_intercept(keywords, expected, is_spared, tmp_path, capsys):
    saved = tmp_path / "constant.toml"
    arguments = ["run", str(CONSTANT), "--target=y", "--json", f"--export={saved}"]
    assert cli.main([*arguments, *typed(keywords)]) == 0
    printed = json.loads(capsys.readouterr().out)
    from_frame = dl.run(pd.read_csv(CONSTANT), target="y", **keywords).to_dict()
    for found in (printed, from_frame, dl.run(saved).to_dict()):
        assert found["exact"]["x"] == pytest.approx(expected)
        assert any("base is constant" in notice for notice in found["notices"]) == is_spared


def test_no_intercept_reaches_a_saved_experiment_that_spared_its_constant(tmp_path):
    dl.run(CONSTANT, target="y", bounds=(0, None)).export(saved := tmp_path / "spared.toml")
    assert tomllib.loads(saved.read_text())["problem"]["own_intercept"]
    assert dl.run(saved, intercept=False).exact.x == pytest.approx([15 / 7, 0])


def test_in_the_window_a_constant_column_is_spared_until_the_intercept_is_unticked(user):
    user.open(Data(pasted=CONSTANT.read_text()), "fista", rules={"steps": 2})
    user.choose(user.sidebar.problem.modifiers.add, "Constraints")
    assert "base is constant" in user.sidebar.problem.notices.text()
    assert user.view_state.result.setup.reference.x == pytest.approx([3, -1])
    for _ in range(2):
        user.click(user.sidebar.problem.controls["intercept"].input, (6, 8))
    assert user.view_state.result.setup.reference.x == pytest.approx([15 / 7, 0])


def test_in_the_window_a_model_hides_what_it_makes_idle(user):
    given = {"matrix": "x", "target": "y", "degree": 2, "exact": "svd", "standardise": True}
    user.window.session.edit(experiment_from_keywords(["t.csv"], given | {"stop": "steps=2"}))
    user.rest()
    problem = user.sidebar.problem
    assert user.sidebar.exact.method.isVisible()
    user.choose(problem.modifiers.add, "Model")
    assert not user.message
    assert user.view_state.result.setup.problem.curve
    assert not (user.sidebar.exact.method.isVisible() or "degree" in problem.controls)
    assert "standardise" not in problem.controls
    user.window.session.edit(replace(user.experiment, modifiers=()))
    user.rest()
    assert user.sidebar.exact.method.isVisible()


def test_in_the_window_a_model_may_not_name_the_weights(user):
    given = {"model": "y = a*x + c", "weights": "w", "stop": "steps=2"}
    user.window.session.edit(experiment_from_keywords(["t.csv"], given))
    user.rest()
    user.type(user.sidebar.problem.modifiers.cards[0].controls["model"].input, "y = a*x + c*w")
    assert user.view_state.result.setup.problem.names == ("a", "c")
