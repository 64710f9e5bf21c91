"""Solvers work from A and b alone, stay converged, and end no higher than they began."""

from dataclasses import replace

import numpy as np
import pytest
import scipy.io
from fixtures.cases import EVERY_SOLVER, Arrays, gaussian, iterates, performed, traced, traces
from support import FIXTURES

from descent_lab.core.analysis import diagnostics
from descent_lab.core.analysis.comparison import compare_methods
from descent_lab.core.basics.errors import quietly
from descent_lab.core.exact.auto import solve
from descent_lab.core.experiment.description import Run
from descent_lab.core.sources.data import Data

SEARCHING = (
    "steepest-descent",
    "conjugate-gradient",
    "newton",
    "barzilai-borwein",
    "bfgs",
    "l-bfgs",
)


def table(random):
    """A small table as people make them: integers, years, dummies and repeated rows."""
    rows = random.integers(2, 13)
    columns = [np.ones(rows)] if random.random() < 0.8 else []
    for kind in random.integers(4, size=random.integers(1, 4)):
        if kind == 0:
            columns.append(random.integers(1990, 2025, rows))
        elif kind == 1:
            levels = random.integers(2, 4)
            columns += list(np.eye(levels)[random.integers(levels, size=rows)].T)
        else:
            columns.append(random.integers(0, 10 ** (kind - 1), rows))
    whole = np.column_stack([*columns, random.integers(0, 100, rows)]).astype(float)
    if random.random() < 0.3:
        whole = whole[random.integers(rows, size=rows)]
    return whole[:, :-1], whole[:, -1]


def check_stays_converged(a, b, runs, steps):
    least = np.sum((a @ np.linalg.lstsq(a, b)[0] - b) ** 2) / 2
    first = b @ b / 2
    for trace in traces(Arrays(a, b), *runs, rules={"steps": steps}):
        about = f"{trace.solver.name} on {a.tolist()}, {b.tolist()}"
        end = np.sum((a @ trace.state(trace.steps).x - b) ** 2) / 2
        assert trace.outcome.name != "diverged", about
        assert end <= first * (1 + 1e-12), about
        if trace["gap"][:-50].min(initial=1) <= 1e-16 * first:
            assert end - least <= 1e-10 * first, about
        is_cgls = trace.solver.name == "conjugate-gradient" and trace.solver.line_search.is_exact
        if is_cgls or trace.solver.name in ("newton", "bfgs"):
            assert end - least <= 1e-10 * first, about


@pytest.mark.sweep
@pytest.mark.parametrize("seed", range(4))
def test_conjugate_gradient_and_newton_reach_the_minimum_of_small_tables_and_stay(seed):
    random = np.random.default_rng(seed)
    for _ in range(500):
        check_stays_converged(*table(random), ["conjugate-gradient", "newton"], 150)


@pytest.mark.sweep
@pytest.mark.parametrize("seed", range(4, 8))
def test_no_solver_leaves_the_minimum_of_a_small_table_or_ends_above_its_start(seed):
    random = np.random.default_rng(seed)
    for _ in range(50):
        check_stays_converged(*table(random), EVERY_SOLVER, 200)


@pytest.mark.parametrize("search", ["exact", "armijo", "wolfe"])
def test_no_line_search_leaves_the_minimum_of_a_small_table(search):
    random = np.random.default_rng(8)
    runs = [Run(name, {"line_search": search}) for name in SEARCHING]
    for _ in range(15):
        check_stays_converged(*table(random), runs, 120)


@pytest.mark.parametrize("name", ["rmsprop", "adam", "adamw"])
def test_adaptive_defaults_stay_at_the_minimum_as_their_averages_die_away(name):
    trace = traced(Arrays(*gaussian(30, 3)), name, rules={"steps": 12_000})
    assert trace["error"][min(1500, trace.steps) :].max() < 1e-12 * trace["error"][0]


def test_conjugate_gradient_stays_on_three_points():
    source = Data(pasted=(FIXTURES / "faults/cg3.csv").read_text())
    trace = traced(source, "conjugate-gradient")
    assert trace["objective"][-1] == pytest.approx(2.25, rel=1e-12)


def raw_problems():
    longley = np.loadtxt(FIXTURES / "nist/Longley.dat", skiprows=60)
    yield np.column_stack([np.ones(16), longley[:, 1:]]), longley[:, 0]
    for name in ("shaw", "blur1d"):
        stored = scipy.io.loadmat(FIXTURES / f"inverse/{name}.mat")
        yield stored["A"], stored["b"].ravel()
    yield gaussian(30, 5)


@pytest.mark.sweep
@pytest.mark.parametrize("near", [False, True], ids=["from zero", "from near the minimum"])
@pytest.mark.parametrize(("a", "b"), [*raw_problems()], ids=["Longley", "Shaw", "blur", "Gaussian"])
def test_no_default_is_ever_above_its_start(a, b, near):
    start = tuple(0.99 * np.linalg.lstsq(a, b, rcond=1e-3)[0]) if near else "zero"
    for trace in traces(Arrays(a, b), *EVERY_SOLVER, start=start, rules={"steps": 400}):
        assert trace["objective"].max() <= trace["objective"][0] * (1 + 1e-12), trace.solver


@pytest.mark.parametrize("shape", [(60, 5), (6, 6), (4, 9)])
def test_a_wrong_reference_changes_no_step_and_no_stop(shape, monkeypatch):
    source, rules = Arrays(*gaussian(*shape)), {"steps": 60, "objective-drop": 1e-7}
    honest = traces(source, *EVERY_SOLVER, rules=rules)
    monkeypatch.setattr(
        "descent_lab.core.problems.design.solve",
        lambda *given: replace(exact := solve(*given), x=1000 - exact.x, residual_norm=7.0),
    )
    for one, other in zip(honest, traces(source, *EVERY_SOLVER, rules=rules), strict=True):
        assert np.array_equal(iterates(one), iterates(other))
        assert one["error"][0] != other["error"][0]
        for measure in ("objective", "gradient_norm", "objective_drop", "residual_norm"):
            assert np.array_equal(one[measure], other[measure], equal_nan=True)


def test_newton_loses_the_digits_that_forming_the_hessian_loses():
    a = np.vander(np.linspace(0, 1, 60), 13)
    b = a.sum(axis=1)
    newton = traced(Arrays(a, b), "newton", rules={"steps": 1})
    householder = performed(Arrays(a, b), exact="householder").setup.reference.x
    assert newton["error"][-1] > 100 * np.linalg.norm(householder - newton.setup.reference.x)


def own_newton(a, b, steps=20):
    x = np.zeros(a.shape[1])
    for _ in range(steps):
        x -= np.linalg.solve(a.T @ a, a.T @ (a @ x - b))
    return x


@pytest.mark.parametrize(("columns", "gap"), [(5, 1e-7), (3, 5e-8), (12, 2e-7)])
def test_newton_keeps_the_slight_curvatures_that_a_plain_loop_does(columns, gap):
    a = np.vstack([np.ones(columns), gap * np.eye(columns)])
    b = a @ (x := np.arange(1.0, columns + 1))
    assert own_newton(a, b) == pytest.approx(x, rel=1e-8)
    trace = traced(Arrays(a, b), "newton", rules={"steps": 20})
    assert trace.state(trace.steps).x == pytest.approx(x, rel=1e-8)


@pytest.mark.parametrize("degree", [3, 4])
def test_newton_fits_powers_of_years_as_well_as_a_cubic_can(degree):
    years, y = np.loadtxt(FIXTURES / "faults/years.csv", delimiter=",", skiprows=1).T
    cubic = np.polynomial.Polynomial.fit(years, y, 3)
    trace = traced(Arrays(np.vander(years, degree + 1), y), "newton", rules={"steps": 20})
    assert trace["objective"][-1] <= 1.001 * np.sum((cubic(years) - y) ** 2) / 2


def test_newton_on_lauchli_is_shown_as_it_is_timed():
    result = performed("lauchli", "newton")
    *_, timed = compare_methods(result, quietly)
    assert result.entries[0].trace["error"][-1] == pytest.approx(timed.distance)
    assert timed.distance == pytest.approx(2.16, abs=0.01)


def test_a_run_that_ends_above_its_start_says_so():
    run = Run("rmsprop", {"learning_rate": 50})
    (remark,) = diagnostics.remarks(traced("course", run, rules={"steps": 100}))
    assert remark.startswith("It ends above its start: f rose from ")


def regression_table():
    random = np.random.default_rng(0)
    x = random.standard_normal((40, 3))
    x -= x.mean(axis=0)
    y = 150 + x @ [3, 0, -2] + 0.1 * random.standard_normal(40)
    text = "u,v,w,y\n" + "\n".join(",".join(map(str, row)) for row in np.c_[x, y].tolist())
    return Data(pasted=text), np.c_[np.ones(40), x], y


@pytest.mark.parametrize("name", ["proximal-gradient-descent", "proximal-adagrad"])
def test_a_penalty_spares_the_intercept_and_the_gradient_rule_watches_it(name):
    source, a, b = regression_table()
    run = Run(name, {"l1": 5, "l2": 3})
    trace = traced(source, run, rules={"gradient-norm": 1e-8, "steps": 50_000})
    x = trace.state(trace.steps).x
    gradient = a.T @ (a @ x - b) + 3 * x
    assert trace.outcome.name == "gradient-norm"
    assert x[0] == pytest.approx(b.mean())
    assert gradient[[1, 3]] == pytest.approx([-5, 5])
    assert x[2] == 0 and abs(gradient[2]) < 5


@pytest.mark.parametrize(
    "run", [Run("adagrad-da", {"l1": 5, "l2": 3}), Run("ftrl", {"l2": 3, "l2_shrinkage": 4})]
)
def test_the_rebuilding_solvers_spare_the_intercept_too(run):
    source, _, b = regression_table()
    trace = traced(source, run, rules={"steps": 3000})
    assert trace.state(trace.steps).x[0] == pytest.approx(b.mean())
    assert trace["gradient_norm"][-1] < 1e-3 * trace["gradient_norm"][0]


def test_a_run_that_depends_on_the_step_number_is_not_stationary_while_it_will_move():
    # The gradient is zero at the start, and the threshold takes a while to move x by one bit.
    run = Run("adagrad-da", {"l1": 1e-19})
    trace = traced(Arrays(np.eye(2), np.ones(2)), run, start=(1, 1), rules={"steps": 2000})
    assert trace.outcome.name == "steps"
    assert (trace.state(1).x == 1).all()
    assert (iterates(trace) != 1).any()


def test_evaluations_are_counted():
    runs = traces("course", "gradient-descent", "steepest-descent", rules={"steps": 100})
    assert [trace["gradient_evaluations"].tolist() for trace in runs] == [[*range(1, 102)]] * 2
    assert [trace["f_evaluations"][-1] for trace in runs] == [0, 100]
