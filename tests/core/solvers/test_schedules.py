"""Schedules, AdamW and each run's own batches."""

import json

import numpy as np
import pytest
from fixtures.cases import Arrays, gaussian, iterates, performed, traced, traces
from support import FIXTURES

from descent_lab.core.analysis import theory
from descent_lab.core.analysis.notices import notices
from descent_lab.core.analysis.verdicts import verdict_on
from descent_lab.core.experiment.description import Run, read_run
from descent_lab.core.solvers import SOLVERS
from descent_lab.core.sources.formula import Formula

PYTORCH = json.loads((FIXTURES / "pytorch_optimizers.json").read_text())
SCHEDULES = {
    "StepLR": ("step", {"period": "step_size", "factor": "gamma"}),
    "ExponentialLR": ("exponential", {"factor": "gamma"}),
    "CosineAnnealingLR": ("cosine", {"period": "T_max", "final_rate": "eta_min"}),
    "LinearLR": ("warm-up", {"period": "total_iters", "factor": "start_factor"}),
}
WITH_A_RATE = [name for name, solver in SOLVERS.items() if hasattr(solver, "learning_rate")]
DATA = Arrays(*gaussian(40, 3))


def as_run(case):
    given = case["hyperparameters"]
    settings = {"learning_rate": given["lr"]}
    if scheduler := case.get("scheduler"):
        settings["schedule"], keys = SCHEDULES[scheduler["name"]]
        settings |= {ours: scheduler[theirs] for ours, theirs in keys.items()}
    if case["optimizer"] == "SGD":
        return read_run("momentum", settings | {"momentum": given["momentum"]})
    settings["beta1"], settings["beta2"] = given["betas"]
    settings |= {key: given[key] for key in ("weight_decay", "amsgrad")}
    return read_run("adamw", settings | {"epsilon": given["eps"]})


@pytest.mark.parametrize("case", PYTORCH["cases"], ids=lambda case: case["id"])
def test_pytorchs_trajectories(case):
    problem, run = PYTORCH["problems"][case["problem"]], as_run(case)
    if case["id"].startswith("adamw/default"):
        run = Run("adamw", {"learning_rate": 0.1})
    source = Arrays(np.array(problem["A"], float), np.array(problem["b"], float))
    trace = traced(source, run, start=tuple(problem["x0"]), rules={"steps": 25})
    np.testing.assert_allclose(iterates(trace), case["iterates"], rtol=1e-12, atol=1e-13)
    rates = case.get("learning_rates", case["hyperparameters"]["lr"])
    np.testing.assert_allclose(trace["learning_rate"][:25], rates, rtol=1e-12, atol=1e-18)


@pytest.mark.parametrize("name", WITH_A_RATE)
def test_a_schedule_slows_every_solver_and_undoes_none(name):
    run = Run(name, {"schedule": "step", "period": 20, "factor": 1e-9})
    plain, scheduled = traces(DATA, name, run, rules={"steps": 30})
    assert np.array_equal(iterates(plain)[:21], iterates(scheduled)[:21])
    coasting = 1e-4 if name == "fista" else 1e-8  # its momentum does not pass through the rate
    assert iterates(scheduled)[-1] == pytest.approx(iterates(plain)[20], abs=coasting)
    assert theory.gap_bound(scheduled, np.arange(3)) is None
    assert theory.stable_rate(scheduled) is None


@pytest.mark.parametrize(
    "settings",
    [
        {"schedule": "warm-up", "factor": 1e-300, "period": 10**9, "learning_rate": 1e-15},
        {"schedule": "cosine", "period": 10**9, "learning_rate": 1e-30, "final_rate": 1e-14},
    ],
)
def test_a_run_is_not_stationary_while_its_rate_will_rise(settings):
    run = Run("gradient-descent", settings)
    trace = traced(Arrays(np.eye(2), np.zeros(2)), run, start=(1, 1), rules={"steps": 100})
    assert (iterates(trace) == 1).all()
    assert trace.outcome.name == "steps"


def test_a_rate_that_dies_too_soon_is_blamed():
    trace = traced(
        "course",
        Run("gradient-descent", {"schedule": "exponential", "factor": 0.5}),
        rules={"steps": 500},
    )
    assert trace.outcome.name == "stationary"
    assert verdict_on(trace).causes == ["rate-too-low"]


def test_each_run_has_its_own_batches_and_defaults():
    runs = [Run("gradient-descent", {"batch_size": size}) for size in (1, 8, 0)]
    result = performed(DATA, *runs, "gradient-descent", batch_size=4, rules={"steps": 50})
    for entry, size in zip(result.entries, (1, 8, 0, 4), strict=True):
        alone = traced(DATA, "gradient-descent", batch_size=size, rules={"steps": 50})
        assert np.array_equal(iterates(entry.trace), iterates(alone))
        assert (theory.gap_bound(entry.trace, np.arange(3)) is None) == bool(size)
    assert result.entries[1].label.endswith("batch size 8")
    assert result.entries[2].label.endswith("all rows")


def test_a_decaying_rate_beats_the_noise_floor():
    noisy = {"batch_size": 4}
    runs = [noisy, noisy | {"schedule": "inverse", "period": 20}]
    fixed, decaying = traces(DATA, *(Run("gradient-descent", each) for each in runs))
    assert decaying["learning_rate"][20] == pytest.approx(fixed["learning_rate"][20] / 2)
    assert decaying["gap"][-100:].mean() < fixed["gap"][-100:].mean() / 100


def test_a_batch_size_with_no_rows_to_draw_from_is_pointed_out():
    result = performed("quadratic", Run("adam", {"batch_size": 4}))
    assert any("no rows" in notice for notice in notices(result))


@pytest.mark.parametrize("name", ["adagrad", "adagrad-da", "ftrl"])
def test_a_scheduled_run_that_starts_at_the_minimum_is_stationary(name):
    run = Run(name, {"schedule": "cosine"})
    trace = traced(Formula("x^2 + y^2"), run, start=(0.0, 0.0), rules={"steps": 50})
    assert (trace.steps, trace.outcome.name) == (0, "stationary")
