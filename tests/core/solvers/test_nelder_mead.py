"""Nelder-Mead, against SciPy's, and on the functions that it is for."""

import math

import numpy as np
import pytest
from scipy.optimize import minimize, rosen

import descent_lab as dl
from descent_lab.core.reporting.explanation import explain_step
from descent_lab.core.solvers.nelder_mead import Move

ROSENBROCK = "100(y - x^2)^2 + (1 - x)^2"


def run(formula, start, solver="nelder-mead", **stop):
    stop = {"steps": 5000} | {key.replace("_", "-"): limit for key, limit in stop.items()}
    return dl.run(formula=formula, start=start, solvers=solver, stop=stop)


def test_it_takes_scipys_steps_for_scipys_evaluations():
    options = {"return_all": True, "maxiter": 81, "xatol": 0, "fatol": 0}
    theirs = minimize(rosen, [-1.2, 1], method="Nelder-Mead", options=options)
    [ours] = run(ROSENBROCK, [-1.2, 1], steps=80).runs
    assert ours.iterates[1:] == pytest.approx(np.array(theirs.allvecs[1:]), abs=1e-9)
    assert ours.f_evaluations == theirs.nfev
    assert ours.gradient_evaluations == ours.hessian_evaluations == 0


@pytest.mark.parametrize("size", [1, 3, 5, 8])
@pytest.mark.parametrize("start", [0, 3])
def test_it_needs_no_more_evaluations_than_about_scipys(size, start):
    weights = np.arange(1, size + 1)
    options = {"xatol": 1e-6, "maxfev": 10**5}
    theirs = minimize(
        lambda x: weights @ (x - 1) ** 2, [start] * size, method="Nelder-Mead", options=options
    )
    formula = " + ".join(f"{j}(x{j} - 1)^2" for j in weights)
    [ours] = run(formula, [start] * size, error=1e-6).runs
    assert ours.outcome == "error" and ours.f_evaluations < 1.3 * theirs.nfev


@pytest.mark.parametrize("rule", ["relative_change", "objective_drop"])
def test_no_rule_stops_it_because_its_best_vertex_stayed_put(rule):
    [found] = run(ROSENBROCK, [-1.2, 1], **{rule: 1e-9}).runs
    assert (np.diff(found.iterates[:20], axis=0) == 0).all(axis=1).any()
    assert found.outcome == rule.replace("_", "-") and found.x == pytest.approx(1, abs=1e-4)


@pytest.mark.parametrize(
    ("formula", "start", "minimum"),
    [
        ("100|y - x^2| + |1 - x|", [-1.2, 1], [1, 1]),
        ("|x - 1| + 5|y + x| + 9|z - y|", [3, 2, 1], [1, -1, -1]),
        ("x - 0.001log(x) + sqrt(1 - y) + y^2 + y/2", [2, 0.99], [0.001, 0]),
        ("(x - 1)^2 + (y - 2)^2", [1e-14, 0], [1, 2]),
    ],
)
def test_it_comes_to_rest_at_kinks_and_beside_undefined_ground(formula, start, minimum):
    [found] = run(formula, start).runs
    assert found.outcome == "stationary" and found.x == pytest.approx(minimum, abs=1e-6)


def test_it_gets_as_near_as_noise_allows():
    def noisy(x):
        return (x[0] - 1) ** 2 + 3 * (x[1] + 2) ** 2 + 1e-4 * math.sin(1e9 * x[0] * x[1])

    problem = dl.run(
        f=noisy, grad=lambda x: [2, 6] * (x - [1, -2]), start=[4, 0], solvers="nelder-mead"
    )
    assert problem.runs[0].x == pytest.approx([1, -2], abs=0.02)


def test_each_step_is_named():
    trace = run(ROSENBROCK, [-1.2, 1]).recorded.entries[0].trace
    moves = [trace.state(step + 1).move for step in range(trace.steps)]
    assert {Move.REFLECTION, Move.EXPANSION, Move.INSIDE, Move.OUTSIDE} <= set(moves)
    for step, move in enumerate(moves):
        said = " ".join(explain_step(trace, step))
        assert str(move.value) in said
