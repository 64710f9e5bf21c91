"""Every two features together, through `descent_lab.run`, against the optimality conditions."""

import json
from dataclasses import replace
from itertools import cycle

import numpy as np
import pandas as pd
import pytest
import scipy.io
import scipy.sparse
from fixtures.crossing import FEATURES, REFUSED, SEEDS, Case, covering

import descent_lab as dl
from descent_lab.core.analysis.theory import gap_bound
from descent_lab.core.basics.settings import settings_of
from descent_lab.core.exact.auto import solve
from descent_lab.core.references.convex import ConvexMinima
from descent_lab.core.references.curves.best_minimum import CurveMinima
from descent_lab.core.references.local import LocalMinima
from descent_lab.core.solvers import SOLVERS
from descent_lab.gui.app.options import parse_run

STEPS = 30
WITH_NO_REFERENCE = ("network", "value-and-gradient")


def solvers_that_apply(case):
    """Return each solver, with those of the case's settings that it has, unless it is off."""
    chosen = {"line_search": case.line_search, "schedule": case.schedule}
    chosen |= {"batch_size": case.batches and 8, "precondition": case.precondition and "true"}
    setup, found = case.run(solvers=[]).recorded.setup, []
    for name, kind in SOLVERS.items():
        keys = [f"{key}={chosen[key]}" for key in settings_of(kind) if chosen.get(key)]
        text = ":".join(filter(None, [name, ",".join(keys)]))
        if not setup.obstacle(parse_run(text)):
            found.append(text)
    return found


def check_exact(case, result):
    x, printed = result.exact.x, result.to_dict()
    assert case.optimality(x) < 1e-9 and case.violation(x) < 1e-12
    assert result.exact.objective == pytest.approx(case.value(x), abs=1e-9)
    assert (printed["regression"] is None) == bool(case.penalty or not hasattr(case, "rows"))


def check_run(case, run, exact):
    assert run.objective[-1] == pytest.approx(case.value(run.x), rel=1e-8, abs=1e-8)
    assert case.violation(run.x) < 1e-9
    # It is in the standardised units there, and a barrier's is the gradient mapping.
    if case.kind != "standardised" and run.solver != "barrier":
        assert run.gradient_norm[-1] == pytest.approx(case.optimality(run.x), rel=1e-6, abs=1e-8)
    if case.truth:
        assert run.truth_error[-1] == pytest.approx(np.linalg.norm(run.x - case.keywords["truth"]))
    if exact and exact.kind == "exact":
        assert run.gap[-1] == pytest.approx(run.objective[-1] - exact.objective, abs=1e-8)
        assert run.gap[-1] < 1e-4 or run.outcome == "steps"
        assert run.error[-1] < 1e-3 or run.gap[-1] > 1e-13


def check_export(case, solver, path):
    result = case.run(solvers=solver, stop={"steps": 3})
    [first] = result.runs
    if path.suffix == ".mat":
        result.export(path)
        saved = scipy.io.loadmat(path, simplify_cells=True, spmatrix=False)
        assert np.array_equal(saved["runs"]["coefficients"], first.x)
        assert not result.exact or np.array_equal(saved["coefficients"], result.exact.x)
    elif path.suffix == ".toml" and "f" not in case.keywords:  # functions are never saved
        result.export(path)
        assert dl.run(path).to_dict() == result.to_dict()
    else:
        result.export(path := path.with_suffix(".csv"), with_iterates=True)
        for history in path, first.iterates:
            _, recorded = case.run(solvers=solver, iterates=history, stop={"steps": 3}).runs
            assert recorded.departs_at is None
            assert recorded.objective == pytest.approx(first.objective, abs=1e-9)


CASES = [case for seed in SEEDS for case in covering(seed)]


@pytest.mark.sweep
@pytest.mark.parametrize(
    ("case", "suffix"), list(zip(CASES, cycle(["mat", "toml", "csv"]), strict=False)), ids=str
)
def test_every_solver_descends_toward_the_true_minimum_or_is_off(case, suffix, tmp_path):
    solvers = solvers_that_apply(case.made())
    result = case.run(solvers=solvers, stop={"steps": STEPS, "error": 1e-6})
    json.dumps(result.to_dict(), allow_nan=False)
    if result.exact:
        check_exact(case, result)
    elif case.kind not in WITH_NO_REFERENCE:
        assert any("separable" in notice for notice in result.notices)
    for trace in (entry.trace for entry in result.recorded.entries):
        if (bound := gap_bound(trace, np.arange(trace.steps + 1))) is not None:
            assert (trace["gap"] <= bound * (1 + 1e-9) + 1e-24).all(), trace.solver
    for run in result.runs:
        if run.settings.get("line_search") == "none":  # which is free to diverge
            continue
        assert run.outcome in ("steps", "error", "stationary"), run
        assert run.objective[-1] <= run.objective[0] or run.settings.get("batch_size"), run
        if case.kind != "network":
            check_run(case, run, result.exact)
        if result.exact and "learning_rate" not in run.settings and run.solver != "nelder-mead":
            assert run.gap[-1] < 0.1 * run.gap[0], run
    check_export(case, solvers[0], tmp_path / f"out.{suffix}")


HONESTY = covering(2, {key: FEATURES[key] for key in ("kind", "penalty", "constraint", "loss")})


def with_wrong_minima(monkeypatch):
    """Spoil each x* that anything finds, whether by a solve or by a search."""
    monkeypatch.setattr(
        "descent_lab.core.problems.design.solve",
        lambda *given: replace(exact := solve(*given), x=exact.x * 1e-9),
    )
    for kind in ConvexMinima, CurveMinima, LocalMinima:

        def wrong(self, *given, honest=kind.reference):
            found = honest(self, *given)
            return found and replace(found, points=3 * found.points + 1, gaps=None)

        monkeypatch.setattr(kind, "reference", wrong)


@pytest.mark.sweep
@pytest.mark.parametrize("case", HONESTY, ids=str)
def test_a_wrong_reference_changes_no_step_from_a_typed_start(case, monkeypatch):
    solvers = solvers_that_apply(case.made())
    start = {} if case.kind == "network" else {"start": np.linspace(0.8, 0.2, len(case.names))}
    honest = case.run(solvers=solvers, stop={"steps": 4}, **start)
    assert not honest.to_dict()["problem"]["start_from_exact"]
    with_wrong_minima(monkeypatch)
    misled = case.run(solvers=solvers, stop={"steps": 4}, **start)
    assert not honest.exact or not np.allclose(honest.exact.x, misled.exact.x)
    for one, other in zip(honest.runs, misled.runs, strict=True):
        assert np.array_equal(one.iterates, other.iterates), one
        assert np.array_equal(one.f_evaluations, other.f_evaluations), one


@pytest.mark.parametrize("start", [None, "random"])
@pytest.mark.parametrize("kind", FEATURES["kind"])
def test_a_start_is_labelled_just_if_it_follows_the_reference(kind, start, monkeypatch):
    case = Case(kind=kind).made()
    keywords = {"solvers": "gradient-descent", "stop": {"steps": 1}}
    if start and "f" not in case.keywords:
        keywords["start"] = start
    honest = case.run(**keywords)
    with_wrong_minima(monkeypatch)
    has_moved = not np.array_equal(
        case.run(**keywords).runs[0].iterates[0], honest.runs[0].iterates[0]
    )
    assert honest.to_dict()["problem"]["start_from_exact"] == has_moved
    assert ("The start was made from x*." in str(honest)) == has_moved


@pytest.mark.parametrize("pair", sorted(REFUSED), ids="+".join)
def test_what_does_not_go_together_is_refused(pair):
    features = {key: value for key in FEATURES for value in pair if value in FEATURES[key]}
    with pytest.raises(dl.InputError):
        Case(**{"kind": "dense"} | features).made().run(solvers=[])


@pytest.mark.parametrize("loss", ["", "huber", "logistic"])
@pytest.mark.parametrize("constraint", ["bounds", "inequality"])
def test_a_run_that_reaches_any_of_many_minima_has_no_error(loss, constraint):
    case = Case(kind="deficient", loss=loss).made()
    limits = {"bounds": (-9, 9)} if constraint == "bounds" else {"subject_to": "x2 >= 0"}
    stop = {"steps": 3000, "error": 1e-7}
    result = case.run(solvers="fista:restart=true", start=[1, 0, 1, -1], stop=stop, **limits)
    assert result.runs[0].outcome == "error"
    assert any("not unique" in notice for notice in result.notices)


@pytest.mark.parametrize("loss", ["huber", "logistic"])
@pytest.mark.parametrize("form", ["intercept", "dummies", "sparse"])
def test_timestamps_change_no_slope_under_constraints(loss, form):
    generator, seconds = np.random.default_rng(0), np.arange(60.0)
    u, is_odd = generator.standard_normal(60), seconds % 2
    y = 0.05 * (seconds - 30) + u + generator.standard_t(3, 60)

    def slopes(offset):
        a = np.c_[seconds + offset, u, is_odd, np.ones(60) if form == "intercept" else 1 - is_odd]
        a = scipy.sparse.csr_array(a) if form == "sparse" else a
        b = y if loss == "huber" else 1 * (y > 0)
        return dl.run(a, b, loss=loss, subject_to="10x1 + x2 <= 1", solvers=[]).exact.x[:2]

    assert slopes(1.7e9) == pytest.approx(slopes(0), rel=1e-5)


X = np.arange(1.0, 21)
CURVES = {
    "power": 2 * X**1.5,
    "logistic": 100 / (1 + np.exp(-0.6 * (X - 9))),
    "a*exp(k*x)": np.exp(0.2 * X),
}


@pytest.mark.parametrize("model", CURVES)
@pytest.mark.parametrize("more", [{}, {"lasso": 0.1}, {"batch_size": 4}], ids=str)
def test_no_default_rate_throws_a_run_off_a_steep_curve(model, more):
    table = pd.DataFrame({"x": X, "y": CURVES[model] + np.sin(7 * X)})
    solvers = ["gradient-descent", "fista"]
    for run in dl.run(table, model=model, solvers=solvers, stop={"steps": 100}, **more).runs:
        assert run.objective[-1] < run.objective[0]


@pytest.mark.parametrize(
    ("formula", "more", "said"),
    [
        ("x + y", {"subject_to": "x <= 1"}, "f falls without end"),
        ("x^2 - y^2", {"ridge": 1}, "No minimum was found"),
    ],
)
def test_where_there_is_no_minimum_a_notice_says_why(formula, more, said):
    result = dl.run(formula=formula, solvers="fista", stop={"steps": 3}, **more)
    assert result.exact is result.to_dict()["exact"] is None
    assert any(notice.startswith(said) for notice in result.notices)


def test_the_default_start_is_both_feasible_and_in_the_domain():
    entropy = dl.run(formula="x*log(x) + y*log(y)", subject_to="x + y = 1", solvers=[])
    assert entropy.exact.x == pytest.approx([0.5, 0.5], rel=1e-14)


@pytest.mark.parametrize(
    ("features", "solver"),
    [
        ({"kind": "dense", "penalty": "ridge"}, "steepest-descent"),
        ({"kind": "dense", "penalty": "lasso"}, "fista"),
        ({"kind": "quadratic", "constraint": "bounds"}, "fista"),
        ({"kind": "linear-model", "constraint": "bounds"}, "levenberg-marquardt"),
        ({"kind": "linear-model", "constraint": "equality"}, "fista"),
    ],
)
def test_the_default_solver_can_run_and_reaches_the_minimum(features, solver):
    [run] = Case(**features).made().run(stop={"steps": 1000, "error": 1e-6}).runs
    assert (run.solver, run.outcome) == (solver, "error")


def test_a_solver_that_is_named_is_never_swapped():
    result = Case(kind="linear-model").made().run(solvers="steepest-descent", stop={"steps": 1})
    assert result.runs[0].solver == "steepest-descent"
