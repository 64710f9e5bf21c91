import numpy as np
import pytest
from fixtures.cases import EVERY_SOLVER, Arrays, gaussian, iterates, traced, traces

from descent_lab.core.analysis import diagnostics
from descent_lab.core.analysis.theory import stable_rate
from descent_lab.core.basics.errors import InputError
from descent_lab.core.experiment.description import Run
from descent_lab.core.running import endings
from descent_lab.core.sources.formula import Formula

A, B = gaussian(12, 4)
norm = np.linalg.norm


def descent(rate):
    return Run("gradient-descent", {"learning_rate": rate})


def watched(trace):
    """What each rule watches, worked out afresh from the iterates."""
    problem, xs = trace.setup.problem, iterates(trace)
    residuals = xs @ problem.system.a.T - problem.system.b
    change = norm(np.diff(xs[1:], axis=0), axis=1) / norm(xs[1:-1], axis=1)
    return {
        "relative-change": np.r_[np.inf, np.inf, change],
        "gradient-norm": norm(residuals @ problem.system.a, axis=1),
        "objective-drop": np.abs(np.diff(norm(residuals, axis=1) ** 2 / 2, prepend=np.inf)),
        "error": norm(xs - np.linalg.lstsq(problem.system.a, problem.system.b)[0], axis=1),
    }


LIMITS = {"relative-change": 1e-4, "gradient-norm": 0.05, "objective-drop": 1e-5, "error": 0.1}


def test_each_rule_stops_at_the_first_step_where_it_holds_and_the_earliest_wins():
    values = watched(traced("course", rules={"steps": 1500}))
    firsts = {name: np.flatnonzero(values[name] < limit)[0] for name, limit in LIMITS.items()}
    for name, limit in LIMITS.items():
        trace = traced("course", rules={name: limit})
        assert (trace.outcome.name, trace.steps) == (name, firsts[name])
    trace = traced("course", rules=LIMITS | {"steps": 1500})
    assert (trace.steps, trace.outcome.name) == min((k, name) for name, k in firsts.items())


@pytest.mark.parametrize("steps", [0, 1, 32, 33, 96, 1300])
def test_the_step_rule_stops_at_that_step(steps):
    trace = traced("course", rules={"steps": steps})
    assert (trace.outcome.name, trace.steps, len(trace["error"])) == ("steps", steps, steps + 1)
    assert np.isfinite(trace["objective_drop"][1:]).all()


def test_a_rule_needs_its_measure_strictly_below():
    halving = traced(Arrays(np.eye(1), np.ones(1)), descent(0.5), rules={"error": 0.25})
    assert list(halving["error"]) == [1, 0.5, 0.25, 0.125]


def test_without_a_step_rule_the_cap_applies(monkeypatch):
    monkeypatch.setattr("descent_lab.core.experiment.rules.STEP_CAP", 500)
    trace = traced("course", rules={"error": 1e-30})
    assert (trace.outcome.name, trace.steps) == ("steps", 500)


SOLVED = {
    "b = 0": (Arrays(A, np.zeros(12)), "zero"),
    "A = 0": (Arrays(np.zeros((12, 4)), B), "zero"),
    "start at x*": (Arrays(np.eye(3), np.array([1.0, 2, 3])), (1, 2, 3)),
    "A = I": (Arrays(np.eye(3), np.array([1.0, 2, 3])), "zero"),
    "start at the minimum": ("quadratic", (-1, 1.5)),
    "start at a formula's minimum": ("rosenbrock", (1, 1)),
}


@pytest.mark.parametrize("case", SOLVED)
def test_trivial_problems_end_without_nan(case):
    subject, start = SOLVED[case]
    found = traces(subject, *EVERY_SOLVER, start=start, rules={"steps": 100})
    assert found[0].outcome.name == "stationary"
    for trace in found:
        assert trace.outcome.name in ("stationary", "steps"), trace.solver
        assert np.isfinite([trace["objective"], trace["error"], trace["gradient_norm"]]).all()


def test_momentum_rolls_through_a_zero_gradient():
    run = Run("momentum", {"learning_rate": 1})
    trace = traced(Arrays(np.eye(2), np.ones(2)), run, rules={"steps": 5})
    assert (trace["gradient_norm"][1], trace.steps) == (0, 5)


@pytest.mark.parametrize("rate", [0.01, 1e100, 1e308])
def test_too_large_a_rate_diverges_and_the_stable_rate_is_named(rate):
    trace = traced("course", descent(rate), rules={"steps": 1000})
    assert trace.outcome.name == "diverged"
    assert np.isfinite(trace["objective"]).all()
    limit = 2 / norm(trace.setup.problem.system.a, 2) ** 2
    assert diagnostics.remarks(trace)[0].endswith(f"the largest stable rate is {limit:.6g}.")


@pytest.mark.parametrize("nesterov", [False, True])
def test_the_stable_rate_of_momentum_is_where_it_starts_to_diverge(nesterov):
    limit = stable_rate(traced("quadratic", Run("momentum", {"nesterov": nesterov})))
    runs = [
        Run("momentum", {"nesterov": nesterov, "learning_rate": s * limit}) for s in (0.98, 1.02)
    ]
    found = traces("quadratic", *runs, rules={"steps": 3000, "error": 1e-9})
    assert [trace.outcome.name for trace in found] == ["error", "diverged"]


def test_leaving_the_domain_ends_the_run_before_it():
    trace = traced(Formula("x - log(x) + y^2"), descent(5), start=(3, 1))
    assert (trace.outcome, trace.steps) == (endings.OUT_OF_DOMAIN, 0)
    with pytest.raises(InputError, match="not defined at this start"):
        traced(Formula("x - log(x) + y^2"), start=(-3, 1))


def test_a_surface_without_a_minimum_is_not_blamed_on_the_rate():
    trace = traced(Formula("x^2 - y^2"), "gradient-descent")
    assert (trace.outcome, diagnostics.remarks(trace)) == (endings.FALLEN, [])


@pytest.mark.parametrize("rate", [30, 1e300])
def test_a_network_that_blows_up_diverges(rate):
    assert traced("iris", descent(rate)).outcome.name == "diverged"


def test_a_network_is_measured_at_the_ends_of_epochs_and_at_its_last_step():
    trace = traced("iris", "adagrad", rules={"steps": 103})
    measured = np.flatnonzero(np.isfinite(trace["test_loss"]))
    assert list(measured) == [*range(0, 103, 9), 103]
    assert trace["objective"][measured] == pytest.approx(
        trace.setup.problem.objective.value(iterates(trace)[measured])
    )
    assert trace.at("test_loss", 40) == trace["test_loss"][36]
    drops = np.abs(np.diff(trace["objective"][::9]))
    assert trace["objective_drop"][9::9] == pytest.approx(drops)
    stopped = traced("iris", "adagrad", rules={"objective-drop": drops.min() * 1.001})
    assert stopped.steps == 9 * (1 + drops.argmin())


def test_the_batches_of_an_epoch_average_to_the_whole_gradient():
    setup = traced(Arrays(A, B), "adam", batch_size=3).setup
    x, batches = np.ones(4), setup.batches.from_step(4)
    gradients = [setup.problem.objective.on_rows(next(batches)).gradient(x) for _ in range(4)]
    assert np.mean(gradients, axis=0) == pytest.approx(A.T @ (A @ x - B))


def test_a_curvature_beyond_a_double_still_ends_with_an_outcome():
    for trace in traces(Arrays(1e200 * A, B), *EVERY_SOLVER, rules={"steps": 20}):
        assert np.isfinite(trace["objective"]).all()
        assert all(isinstance(remark, str) for remark in diagnostics.remarks(trace))


def test_a_line_with_no_bottom_is_named_as_the_cause():
    outcome = traced(Formula("x^2 - y^2"), "steepest-descent", start=(1, 2)).outcome
    assert (outcome.name, str(outcome.message)) == ("diverged", "diverged: f falls without bound")
