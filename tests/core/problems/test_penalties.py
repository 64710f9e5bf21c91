"""x* under ridge and lasso, judged by its optimality conditions and by known answers."""

import json

import mpmath
import numpy as np
import pytest
import scipy.io
import scipy.sparse
from fixtures.cases import EVERY_SOLVER, FIXTURES, Arrays, gaussian, iterates, performed

from descent_lab.core.analysis import diagnostics, theory
from descent_lab.core.analysis.notices import notices
from descent_lab.core.basics.errors import InputError, quietly
from descent_lab.core.experiment import storage
from descent_lab.core.experiment.description import Run
from descent_lab.core.problems.design import Design
from descent_lab.core.problems.fitting import Fitting
from descent_lab.core.problems.observations import Observations
from descent_lab.core.problems.problem import Composition
from descent_lab.core.references.finding import find
from descent_lab.core.reporting.summary import summary
from descent_lab.core.running.results import perform
from descent_lab.core.sources.data import Data
from descent_lab.core.sources.formula import Formula
from descent_lab.core.sources.loss_choice import LossChoice
from descent_lab.core.sources.penalty import Penalty
from descent_lab.core.sources.penalty_path import cross_validate, penalty_path

PROXIMAL = ("gradient-descent", "fista", "coordinate-descent")


def least_squares(a, b, intercept=False):
    names = tuple(f"x{index}" for index in range(a.shape[1]))
    data = Observations(a, b, names, has_intercept=intercept, adds_intercept=intercept)
    return Fitting(Design.of(data))


def minimum(problem, **penalty):
    return find(Penalty(**penalty).apply(problem, quietly)).reference()


def violation(a, b, x, ridge, lasso, intercept):
    """The worst miss of the optimality conditions, as a share of the terms that cancel in it."""
    counted = np.arange(len(x)) >= intercept
    gradient = a.T @ (a @ x - b) + ridge * counted * x
    miss = np.where(
        x, abs(gradient + lasso * counted * np.sign(x)), abs(gradient) - lasso * counted
    )
    lengths = np.sqrt((a * a).sum(axis=0))
    sizes = lengths * (np.linalg.norm(b) + np.linalg.norm(lengths * x)) + ridge * abs(x)
    return (miss / (sizes + 1e-300)).max()


def table(*columns, **options):
    header = ",".join("abcdefgh"[: len(columns) - 1]) + ",y\n"
    rows = "".join(",".join(map(repr, row)) + "\n" for row in np.array(columns).T.tolist())
    return Data(pasted=header + rows, **options)


def made_by_people(kind, random):
    m, n = random.integers(1, 16, 2)
    return {
        "small integers": random.integers(-2, 3, (m, n)) * 10.0 ** random.integers(-2, 3, n),
        "dummies": np.eye(n)[random.integers(0, n, m)],
        "years": np.vander(random.integers(1990, 2025, m), 3)[:, :2].astype(float),
        "repeats": np.tile(random.integers(0, 2, (m, n)), 2).astype(float),
    }[kind]


@pytest.mark.parametrize("kind", ["small integers", "dummies", "years", "repeats"])
def test_the_optimality_conditions_hold_to_rounding(kind):
    random = np.random.default_rng(0)
    for trial in range(12):
        a, intercept = made_by_people(kind, random), trial % 2
        a = np.column_stack([np.ones(len(a)), a]) if intercept else a
        b = random.integers(-5, 9, len(a)).astype(float)
        problem = least_squares(scipy.sparse.csr_array(a) if trial % 3 == 0 else a, b, intercept)
        if problem.design.scaling:
            continue
        for ridge, lasso in (1, 0), (1e-10, 0), (1e10, 0), (0, 3), (0, 0.5), (0, 1e-5), (0.5, 1):
            found = minimum(problem, ridge=ridge, lasso=lasso)
            assert found.kind == "exact"
            assert violation(a, b, found.x, ridge, lasso, intercept) < 1e-14


@pytest.mark.parametrize("shape", [(1500, 200), (40, 1800), (4000, 2100)], ids=str)
def test_the_quick_routes_of_large_problems(shape):
    if min(shape) > 2000:
        a = scipy.sparse.eye_array(*shape) + 0.5 * scipy.sparse.eye_array(*shape, k=-1)
        a, b, intercept = a.tocsr()[: shape[1]], gaussian(shape[1], 1)[1], False
    else:
        (a, b), intercept = gaussian(*shape), True
        a[:, 0] = 1
    problem = least_squares(a, b, intercept)
    for ridge, lasso in (2, 0), (0, 2.2), (0, 2), (1, 2):
        x = minimum(problem, ridge=ridge, lasso=lasso).x
        assert violation(a, b, x, ridge, lasso, intercept) < 1e-14
        assert x.all() == (not lasso)


@pytest.mark.parametrize("ridge", [1e-12, 1e-3, 1e6])
def test_ridge_keeps_every_digit_on_longley(ridge):
    rows = np.loadtxt(FIXTURES / "nist" / "Longley.dat", skiprows=60)
    a, b = np.column_stack([np.ones(len(rows)), rows[:, 1:]]), rows[:, 0]
    with mpmath.workdps(60):
        m = mpmath.matrix(a)
        known = mpmath.lu_solve(m.T * m + mpmath.diag([0] + [ridge] * 6), m.T * mpmath.matrix(b))
    x = minimum(least_squares(a, b, True), ridge=ridge).x
    assert x == pytest.approx([float(each) for each in known], rel=2e-15, abs=0)


@pytest.mark.parametrize(
    ("name", "by_gcv", "by_corner"), [("shaw", 0.14, 0.16), ("blur1d", 0.07, 0.21)]
)
def test_gcv_and_the_l_curve_on_ill_posed_problems(name, by_gcv, by_corner):
    data = scipy.io.loadmat(FIXTURES / "inverse" / f"{name}.mat")
    problem, truth = least_squares(data["A"], data["b"].ravel()), data["x_true"].ravel()
    for rule, known in ("gcv", by_gcv), ("l-curve", by_corner):
        error = np.linalg.norm(minimum(problem, ridge=rule).x - truth) / np.linalg.norm(truth)
        assert error == pytest.approx(known, abs=0.007)


def test_the_knots_of_an_orthogonal_design_are_its_correlations():
    q, b = np.linalg.qr(gaussian(12, 4)[0]).Q, gaussian(12, 1, 1)[1]
    path, along = penalty_path(Composition.of(least_squares(q, b)), "lasso", quietly), q.T @ b
    assert [knot.strength for knot in path.knots] == pytest.approx(sorted(abs(along))[::-1])
    assert [knot.entering for knot in path.knots] == [(j,) for j in np.argsort(-abs(along))]
    shrunk = np.sign(along) * np.maximum(abs(along) - path.strengths[:, None], 0)
    assert path.solutions == pytest.approx(shrunk, abs=1e-13)


def test_the_published_path_of_the_diabetes_data():
    diabetes = pytest.importorskip("sklearn.datasets").load_diabetes()
    known = json.loads((FIXTURES / "worked_examples.json").read_text("utf-8"))["diabetes"]
    problem = least_squares(diabetes.data, diabetes.target - diabetes.target.mean())
    knots = penalty_path(Composition.of(problem), "lasso", quietly).knots
    moves = [knot.entering[0] + 1 if knot.entering else -knot.leaving[0] - 1 for knot in knots]
    assert moves == known["published"]["moves"]
    assert [knot.strength for knot in knots] == pytest.approx(known["lambda_knots"][:12], rel=1e-10)


def test_the_scores_of_a_ridge_path_are_those_of_refitting():
    a, b = gaussian(9, 4)
    a[:, 0] = 1
    path = penalty_path(Composition.of(least_squares(a, b, True)), "ridge", quietly)
    penalty = path.strengths[80] * np.diag([0, 1, 1, 1])
    hat = a @ np.linalg.solve(a.T @ a + penalty, a.T)
    assert path.scores.gcv[80] == pytest.approx(
        9 * sum((b - hat @ b) ** 2) / (9 - hat.trace()) ** 2
    )
    hat = a @ np.linalg.solve(a.T @ a + 8 / 9 * penalty, a.T)  # nine folds leave one row out
    misses = (b - hat @ b) / (1 - hat.diagonal())
    assert cross_validate(path, quietly).errors[80] == pytest.approx(np.mean(misses**2))


@pytest.mark.parametrize("shape", [(30, 5), (4, 9)])
def test_every_solver_heads_for_ridges_minimum(shape):
    a, b = gaussian(*shape)
    known = np.linalg.solve(a.T @ a + 20 * np.eye(shape[1]), a.T @ b)
    result = performed(Arrays(a, b), *EVERY_SOLVER, modifiers=(Penalty(20.0),))
    assert len(result.entries) == len(EVERY_SOLVER)
    for entry in result.entries:
        trace = entry.trace
        is_quick = "learning_rate" not in trace or entry.run.solver in PROXIMAL
        miss = np.linalg.norm(trace.state(trace.steps).x - known) / np.linalg.norm(known)
        assert miss < (1e-7 if is_quick else 0.3), entry.label
        if (bound := theory.gap_bound(trace, np.arange(20))) is not None:
            assert (trace["gap"][:20] <= bound[: trace.steps + 1] * (1 + 1e-9) + 1e-25).all()


def test_mini_batches_head_for_the_penalised_minimum():
    settings = {"batch_size": 20, "schedule": "inverse"}
    runs = Run("gradient-descent", settings), Run("fista", settings)
    a, noise = gaussian(200, 5)
    source = Arrays(a, a.sum(axis=1) + noise)
    result = performed(source, *runs, modifiers=(Penalty(200.0, 40.0),))
    assert all(diagnostics.relative_error(entry.trace) < 0.1 for entry in result.entries)


def test_newton_solves_a_wide_ridge_with_an_intercept_in_one_step():
    a, b = gaussian(10, 600)
    a[:, 0] = 1
    problem = Penalty(0.3).apply(least_squares(a, b, True), quietly)
    objective, zero = problem.objective, np.zeros(600)
    x = -objective.hessian_solve(zero, objective.gradient(zero))
    assert violation(a, b, x, 0.3, 0, True) < 1e-9


@pytest.mark.parametrize("sparse", [False, True])
def test_on_a_lasso_each_solver_reaches_its_zeros_or_is_off(sparse):
    a, b = gaussian(30, 6)
    source = Arrays(scipy.sparse.csr_array(a) if sparse else a, b)
    rules = {"steps": 3000, "gradient-norm": 1e-9}
    result = performed(source, *EVERY_SOLVER, modifiers=(Penalty(1.0, 3.0),), rules=rules)
    best = result.setup.reference.x
    assert 0 < np.count_nonzero(best) < 6
    for entry in result.entries:
        trace, x = entry.trace, entry.trace.state(entry.trace.steps).x
        assert np.array_equal(x == 0, best == 0)
        assert x == pytest.approx(best, abs=0.02)
        values = [
            sum((a @ x - b) ** 2) / 2 + x @ x / 2 + 3 * sum(abs(x)) for x in iterates(trace)[:4]
        ]
        assert trace["objective"][:4] == pytest.approx(values)
        assert trace["gap"][:4] == pytest.approx(
            values - np.float64(result.setup.reference.objective)
        )
        assert trace["objective_drop"][1:4] == pytest.approx(abs(np.diff(values)))
        if entry.run.solver in PROXIMAL:
            assert trace.outcome.name == "gradient-norm"
            assert trace["error"][-1] < 1e-9
    off = [notice for notice in notices(result) if "kinks" in notice]
    assert len(off) + len(result.entries) == len(EVERY_SOLVER)
    assert {"newton", "adam", "ftrl"}.isdisjoint(entry.run.solver for entry in result.entries)


def test_fista_takes_beck_and_teboulles_steps():
    a, b = gaussian(20, 4)
    run, penalty = Run("fista", {"learning_rate": 0.02}), Penalty(lasso=1.0)
    (entry,) = performed(Arrays(a, b), run, modifiers=(penalty,), rules={"steps": 15}).entries
    x, y, t = np.zeros(4), np.zeros(4), 1
    for found in iterates(entry.trace)[1:]:
        u = y - 0.02 * a.T @ (a @ y - b)
        new, new_t = np.sign(u) * np.maximum(abs(u) - 0.02, 0), (1 + (1 + 4 * t * t) ** 0.5) / 2
        x, y, t = new, new + (t - 1) / new_t * (new - x), new_t
        assert found == pytest.approx(x, abs=1e-14)


def test_coordinate_descent_is_gauss_seidel():
    a, b = gaussian(8, 3)
    (entry,) = performed(Arrays(a, b), "coordinate-descent", rules={"steps": 5}).entries
    xs, h = iterates(entry.trace), a.T @ a
    assert xs[1:] @ np.tril(h).T + xs[:-1] @ np.triu(h, 1).T == pytest.approx(
        np.tile(b @ a, (5, 1))
    )
    run = Run("coordinate-descent", {"one_at_a_time": True})
    (entry,) = performed("quadratic", run, rules={"steps": 3}).entries
    assert iterates(entry.trace).tolist() == [[0, 0], [-0.25, 0], [-0.25, 0.75], [-0.625, 0.75]]


def test_equal_columns_share_a_lasso_equally_and_no_share_is_an_error():
    a, b = gaussian(20, 3)
    source = Arrays(np.column_stack([a, a[:, 0]]), b + 3 * a[:, 0])
    result = performed(source, *PROXIMAL, modifiers=(Penalty(lasso=1.0),))
    reference = result.setup.reference
    assert reference.x[0] == pytest.approx(reference.x[3]) and not reference.is_unique
    assert all(entry.trace["error"][-1] < 1e-9 for entry in result.entries)


def test_an_intercept_is_free_and_standardised_coefficients_are_penalised():
    t, y = np.array([1.0, 2, 4, 9]), np.array([100.0, 103, 104, 113])
    slope = (t - 4) @ y / (38 + 5 * t.var())
    found = summary(performed(table(t, y, standardise=True), modifiers=(Penalty(5.0),)))
    assert found["exact"]["x"] == pytest.approx([105 - 4 * slope, slope], rel=1e-13)
    assert found["regression"] is None
    found = summary(performed(table(t, y), modifiers=(Penalty(lasso=1e4),)))
    assert found["exact"]["x"] == [105, 0]


@pytest.mark.parametrize("loss", ["huber", "logistic"])
def test_other_losses_take_both_penalties(loss):
    a, noise = gaussian(40, 4)
    b = (a[:, 0] > 0).astype(float) if loss == "logistic" else a[:, 0] + noise
    source, rules = table(*a.T, b), {"steps": 3000, "gradient-norm": 1e-9}
    chosen = performed(source).experiment.with_modifier_settings({"loss": loss}).modifiers
    assert isinstance(chosen[0], LossChoice)
    result = performed(source, "fista", modifiers=(*chosen, Penalty(0.5, 4.0)), rules=rules)
    x, smooth = result.setup.reference.x, result.setup.problem.composition.smooth
    gradient = smooth.objective.gradient(x) + 0.5 * np.r_[0, x[1:]]
    assert gradient[x != 0] == pytest.approx(-4 * np.sign(np.r_[0, x[1:]])[x != 0], abs=1e-12)
    assert 0 < abs(gradient[x == 0]).max() < 4
    assert result.entries[0].trace["error"][-1] < 1e-8


@pytest.mark.parametrize(
    ("formula", "penalty", "known"),
    [
        ("(x - 3)^2 + (y - 0.2)^2", Penalty(lasso=1.0), [2.5, 0]),
        ("(x - 3)^2 - y^2 + y", Penalty(4.0), [1, -0.5]),
        ("0.5x + (y - 1)^2", Penalty(lasso=1.0), [0, 0.5]),
        ("exp(x) - 3x + y^4", Penalty(lasso=1.0), [np.log(2), 0]),
        ("|x - 1| + (y - 3)^2", Penalty(ridge=0.5), [1, 2.4]),
        ("2x + y^2", Penalty(lasso=1.0), None),
    ],
)
def test_a_penalty_on_a_formula(formula, penalty, known):
    reference = performed(Formula(formula), "fista", modifiers=(penalty,)).setup.reference
    assert (reference and reference.x.tolist()) == (
        known and pytest.approx(known, rel=1e-14, abs=0)
    )


@pytest.mark.parametrize(
    ("subject", "penalty", "reason"),
    [("iris", Penalty(1.0), "second derivatives"), ("quadratic", Penalty("gcv"), "least squares")],
)
def test_what_cannot_be_done_is_refused_with_the_reason(subject, penalty, reason):
    with pytest.raises(InputError, match=reason):
        performed(subject, modifiers=(penalty,))


def test_a_saved_penalty_opens_and_saves_again(tmp_path):
    opened = storage.load(FIXTURES / "format-2" / "modifiers" / "penalty.toml")
    storage.save(opened, tmp_path / "again.toml")
    again = storage.load(tmp_path / "again.toml")
    assert again.modifiers == (Penalty("gcv", 0.5),)
    assert len(perform(again).entries) == 2
