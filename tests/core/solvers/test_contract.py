"""What every solver owes every kind of problem."""

import copy
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
import scipy.sparse
from fixtures.cases import (
    EVERY_SOLVER,
    Arrays,
    Quartic,
    as_table,
    gaussian,
    iterates,
    performed,
    traces,
)

from descent_lab.core.analysis import diagnostics, theory
from descent_lab.core.analysis.notices import notices
from descent_lab.core.analysis.sweep import sweepable
from descent_lab.core.basics.errors import InputError
from descent_lab.core.basics.settings import settings_of, variants_of, with_values
from descent_lab.core.experiment import examples
from descent_lab.core.experiment.description import Run, read_run
from descent_lab.core.files.choice import Choice
from descent_lab.core.problems.loss import Huber, Logistic
from descent_lab.core.problems.residuals import Residuals
from descent_lab.core.reporting.explanation import explain_step
from descent_lab.core.solvers import SOLVERS
from descent_lab.core.sources.as_system import AsSystem
from descent_lab.core.sources.constraints import Constraints
from descent_lab.core.sources.data import Data
from descent_lab.core.sources.formula import Formula
from descent_lab.core.sources.hold_out import HoldOut
from descent_lab.core.sources.loss_choice import LossChoice
from descent_lab.core.sources.penalty import Penalty
from descent_lab.core.sources.weights import Weights

A, B = gaussian(30, 5)
TABLE = Data(pasted=as_table(u=A[:, 0], v=A[:, 1], w=np.arange(30) % 3 + 1, y=B - A[:, 0] > 0.5))
KINDS = {
    "dense": ("course", {}),
    "reduced": (Arrays(A, B), {}),
    "wide": (Arrays(*gaussian(4, 9)), {}),
    "deficient": (Arrays(np.column_stack([A, A[:, 0]]), B), {}),
    "one unknown": (Arrays(A[:, :1], B), {}),
    "sparse": (Arrays(scipy.sparse.diags_array(np.arange(1.0, 31), format="csr"), B), {}),
    "batches": (Arrays(A, B), {"batch_size": 7}),
    "sparse batches": (Arrays(scipy.sparse.csr_array(A), B), {"batch_size": 7}),
    "weighted": (TABLE, {"modifiers": (Weights("w"), HoldOut(0.25))}),
    "huber": (TABLE, {"modifiers": (LossChoice(loss=Huber()),)}),
    "logistic": (TABLE, {"modifiers": (Weights("w"), LossChoice(loss=Logistic()))}),
    "logistic batches": (TABLE, {"modifiers": (LossChoice(loss=Logistic()),), "batch_size": 7}),
    "ridge batches": (Arrays(A, B), {"modifiers": (Penalty(ridge=3.0),), "batch_size": 7}),
    "lasso": (Arrays(A, B), {"modifiers": (Penalty(lasso=2.0),)}),
    "bounded": (Arrays(A, B), {"modifiers": (Constraints(bounds=("0,inf",)),)}),
    "constrained": ("rosenbrock", {"modifiers": (Constraints(subject_to=("x + y = 1",)),)}),
    "system": (
        Data(pasted="[4 1 0; 1 3 1; 0 1 9]", choice=Choice(target="generated")),
        {"modifiers": (AsSystem(True),)},
    ),
    "curve": ("overshoot", {"start": (4.5, 0.5)}),
    "quadratic": ("quadratic", {}),
    "landscape": ("rosenbrock", {}),
    "formula": (Formula("x^4 + exp(y) - 2y + xy"), {}),
    "backprop": ("backprop", {}),
    "iris": ("iris", {}),
    "value and gradient alone": (Quartic(), {}),
}

SEARCHING = {"steepest-descent", "conjugate-gradient", "barzilai-borwein"}
OF_RESIDUALS = {"gauss-newton", "levenberg-marquardt"}
SECOND_ORDER = {*OF_RESIDUALS, "newton", "coordinate-descent"}
QUASI_NEWTON = {"bfgs", "l-bfgs", "rescaled-bfgs"}
WHOLE_ROWS = {*SEARCHING, *SECOND_ORDER, *QUASI_NEWTON, "trust-region", "nelder-mead"}
PROXIMAL = {"gradient-descent", "fista", "rescaled-bfgs"}
OF_LASSO = {"coordinate-descent", "proximal-gradient-descent", "proximal-adagrad", "adagrad-da"}
OFF = {
    **dict.fromkeys(["batches", "sparse batches", "logistic batches", "ridge batches"], WHOLE_ROWS),
    **dict.fromkeys(["huber", "curve"], ("coordinate-descent",)),
    **dict.fromkeys(["logistic", "landscape", "formula"], (*OF_RESIDUALS, "coordinate-descent")),
    **dict.fromkeys(["system", "quadratic"], OF_RESIDUALS),
    **dict.fromkeys(["backprop", "value and gradient alone"], SEARCHING | SECOND_ORDER),
    "iris": WHOLE_ROWS,
    "lasso": SOLVERS.keys() - PROXIMAL - OF_LASSO,
    "bounded": SOLVERS.keys() - PROXIMAL - {"coordinate-descent", "levenberg-marquardt", "barrier"},
    "constrained": SOLVERS.keys() - PROXIMAL,
}
"""The solvers of which the manual says that they can't run on each kind. All others must."""


def race_on(kind, runs=EVERY_SOLVER):
    subject, changes = KINDS[kind]
    return performed(subject, *runs, rules={"steps": 40}, **changes)


race_of_all = cache(race_on)


def three_steps(setup, solver, x):
    stepper = setup.stepper(solver)
    return stepper.states_after(stepper.first_state(x), 0, 3)


def same(one, other):
    if isinstance(one, tuple):
        return len(one) == len(other) and all(map(same, one, other))
    return np.array_equal(one, other)


@pytest.mark.sweep
@pytest.mark.parametrize("name", SOLVERS)
@pytest.mark.parametrize("kind", KINDS)
def test_contract(kind, name):
    result = race_on(kind, (Run(name),)) if name == "barrier" else race_of_all(kind)
    setup, taking_part = result.setup, {e.run.solver: e.trace for e in result.entries}
    if name in OFF.get(kind, ()) or (name == "barrier" and kind != "bounded"):
        reason = setup.obstacle(Run(name))
        assert reason and name not in taking_part
        assert any(reason in notice for notice in notices(result))
        return
    trace = taking_part[name]
    solver, states = trace.solver, [trace.state(step) for step in range(trace.steps + 1)]
    assert trace.outcome.name in ("steps", "stationary")
    assert np.nanmin(trace["objective"][1:]) < trace["objective"][0]

    # Steps are pure, so a replay from any checkpoint is exact.
    before = copy.deepcopy(states)
    trace.keep_within(0)
    assert all(same(trace.state(step), before[step]) for step in reversed(range(len(states))))
    assert all(map(same, states, before))

    for step in 0, trace.steps - 1, trace.steps, trace.steps + 5:
        said = " ".join(explain_step(trace, step))
        assert "nan" not in said and "—" not in said and "^{(k" not in said
        assert ("stops here" in said) == (step >= trace.steps)

    # A batch of points, each with its own settings, steps as each would alone.
    if keys := sweepable(solver):
        points, shares = np.array([setup.start, states[1].x]), np.array([[1.0], [0.5]])
        together = replace(solver, **{key: shares * getattr(solver, key) for key in keys})
        *_, last = three_steps(setup, together, points)
        for point, (share,), found in zip(points, shares, last.x, strict=True):
            alone = replace(solver, **{key: share * getattr(solver, key) for key in keys})
            *_, expected = three_steps(setup, alone, point)
            assert found == pytest.approx(expected.x, rel=1e-9, abs=1e-12)


@pytest.mark.parametrize("kind", KINDS)
def test_measures_are_those_of_the_iterates(kind):
    trace = race_of_all(kind).entries[0].trace
    objective, every = trace.setup.problem.objective, trace.measured_every
    if system := trace.setup.problem.system:
        objective = Residuals(system.a, system.b)
    xs = iterates(trace)[::every]
    gradients = objective.gradient(xs)
    if kind == "bounded":
        gradients[(xs == 0) & (gradients > 0)] = 0
    elif kind == "lasso":
        gradients += np.where(xs, 2 * np.sign(xs), -np.clip(gradients, -2, 2))
    elif kind == "constrained":
        gradients -= gradients.mean(axis=1, keepdims=True)
    gradient_norms = np.linalg.norm(gradients, axis=1)
    assert trace["objective"][::every] == pytest.approx(objective.value(xs), rel=1e-12, abs=1e-14)
    assert trace["gradient_norm"][::every] == pytest.approx(gradient_norms, rel=1e-9, abs=1e-12)


@pytest.mark.sweep
@pytest.mark.parametrize("example", examples.EXAMPLES)
def test_no_default_diverges_on_an_example(example):
    rules = {"steps": {"iris": 300, "deblurring": 60}.get(example, 1000)}
    for trace in traces(example, *EVERY_SOLVER, rules=rules):
        assert trace.outcome.name != "diverged", trace.solver
        assert not any("unstable" in remark for remark in diagnostics.remarks(trace))


SCALES = [(1, 1), (1e8, 1e-3), (1e-6, 1), (1e100, 1), (1, 1e100), (1e-100, 1), (1, 1e-100)]
SCALES += [(1e100, 1e100), (1e-100, 1e-100), (1e100, 1e-100), (1e-100, 1e100)]


@pytest.mark.sweep
@pytest.mark.parametrize(("a_scale", "b_scale"), SCALES)
def test_every_default_halves_the_error_at_any_scale(a_scale, b_scale):
    found = traces(Arrays(a_scale * A, b_scale * B), *EVERY_SOLVER)
    shares = {trace.solver.name: trace["error"][-1] / trace["error"][0] for trace in found}
    assert [name for name in SOLVERS.keys() - {"barrier"} if not shares[name] < 0.5] == []


@pytest.mark.parametrize("subject", ["course", "quadratic", "valley", "three-points", "scaling"])
def test_no_run_crosses_its_bound(subject):
    curvature = performed(subject).setup.scale.curvature
    bold = Run("gradient-descent", {"learning_rate": 1.9 / curvature})
    bounded = 0
    for trace in traces(subject, *EVERY_SOLVER[:-1], bold, rules={"steps": 1500}):
        bound = theory.gap_bound(trace, np.arange(trace.steps + 1))
        if bound is not None:
            bounded += 1
            assert (trace["gap"] <= bound * (1 + 1e-9) + 1e-24 * trace["gap"][0]).all()
    assert bounded == 4


@pytest.mark.parametrize("name", SOLVERS)
def test_settings_out_of_range_are_refused_with_the_range(name):
    nested = variants_of(SOLVERS[name]).items()
    for chosen in [{}, *({key: each} for key, variants in nested for each in variants)]:
        for key, spec in settings_of(with_values(SOLVERS[name](), chosen)).items():
            wrong = 1 if getattr(spec, "high", 1) <= 0 else -1
            with pytest.raises(InputError, match=f"{key} must be {spec.allowed}"):
                read_run(name, chosen | {key: wrong})
    with pytest.raises(InputError, match="no setting “speed”"):
        read_run(name, {"speed": 1})
