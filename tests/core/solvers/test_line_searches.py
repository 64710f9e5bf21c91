"""Line searches and quasi-Newton solvers, against hand calculations and SciPy."""

import json

import numpy as np
import pytest
import scipy.optimize
from fixtures.cases import Arrays, gaussian, iterates, performed, traced, traces
from support import FIXTURES

from descent_lab.core.analysis import theory
from descent_lab.core.analysis.verdicts import verdict_on
from descent_lab.core.basics.errors import InputError
from descent_lab.core.experiment.description import Run, read_run
from descent_lab.core.reporting.explanation import explain_step
from descent_lab.core.sources.formula import Formula

WORKED = json.loads((FIXTURES / "worked_examples.json").read_text())
SEARCHING = ("steepest-descent", "conjugate-gradient", "barzilai-borwein", "bfgs", "l-bfgs")
ROSENBROCK = Formula("100(y - x^2)^2 + (1 - x)^2")
UNTIL_FLAT = {"start": (-1.2, 1), "rules": {"gradient-norm": 1e-5}}


def searching(name, search, **settings):
    return Run(name, {"line_search": search, **settings})


@pytest.mark.parametrize("name", ["newton", "steepest-descent"])
def test_backtracking_on_rosenbrock_is_the_textbooks(name):
    known = WORKED["rosenbrock"][f"{name.replace('-', '_')}_armijo_c1e-4_halving"]
    trace = traced(ROSENBROCK, searching(name, "armijo"), **UNTIL_FLAT)
    assert trace.steps == known["steps"]
    first = [trace.state(step).x for step in range(len(known["first_iterates"]))]
    np.testing.assert_allclose(first, known["first_iterates"], rtol=1e-10)


def test_boyds_three_exponentials():
    run = searching("newton", "armijo", c1=0.1, shrink=0.7)
    trace = traced(Formula(WORKED["boyd"]["f"]), run, start=(-1, 1), rules={"steps": 5})
    np.testing.assert_allclose(iterates(trace), WORKED["boyd"]["newton_iterates"], atol=1e-13)


def test_trials_are_recorded_counted_and_told():
    run = searching("steepest-descent", "armijo")
    trace = traced(ROSENBROCK, run, start=(-1.2, 1), rules={"steps": 1})
    assert trace.state(1).trials == tuple(0.5**power for power in range(11))
    assert (trace["f_evaluations"][1], trace["gradient_evaluations"][1]) == (12, 2)
    assert any("11" in line and "trials" in line for line in explain_step(trace, 0))


def test_pure_newton_cubes_x_and_diverges_where_damping_converges():
    runs = searching("newton", "none"), searching("newton", "armijo")
    pure, damped = traces(Formula("sqrt(1 + x^2)"), *runs, start=(2,))
    assert iterates(pure)[:3, 0] == pytest.approx([2, -8, 512])
    assert pure.outcome.name == "diverged"
    assert damped["error"][-1] < 1e-12


def test_pure_newton_climbs_to_a_saddle_and_says_so():
    runs = searching("newton", "none"), searching("newton", "armijo")
    pure, damped = traces(Formula("x^4 - 2x^2 + y^2"), *runs, start=(0.2, 0.1))
    assert iterates(pure)[-1] == pytest.approx([0, 0], abs=1e-12)
    assert verdict_on(pure).causes == ["saddle"]
    assert iterates(damped)[-1] == pytest.approx([1, 0], abs=1e-12)


@pytest.mark.parametrize("name", [*SEARCHING[:2], "newton", *SEARCHING[3:]])
@pytest.mark.parametrize("c2", [0.9, 0.05])
def test_every_wolfe_step_meets_both_conditions(name, c2):
    run = searching(name, "wolfe", c1=0.01, c2=c2)
    xs = iterates(traced(ROSENBROCK, run, start=(-1.2, 1), rules={"steps": 12}))
    for x, move in zip(xs, np.diff(xs, axis=0), strict=False):
        slope = scipy.optimize.rosen_der(x) @ move
        assert scipy.optimize.rosen(x + move) <= scipy.optimize.rosen(x) + 0.01 * slope
        assert abs(scipy.optimize.rosen_der(x + move) @ move) <= -c2 * slope


@pytest.mark.parametrize("search", ["armijo", "wolfe"])
@pytest.mark.parametrize(
    "subject",
    ["backprop", "course", Formula("x - log(x) + y^2"), Formula("|x - 1| + 2|y|")],
    ids=["network", "least squares", "domain", "kinks"],
)
def test_inexact_searches_descend_on_anything(subject, search):
    start = {} if isinstance(subject, str) else {"start": (9, 2.3)}
    runs = [searching(name, search) for name in SEARCHING]
    found = traces(subject, *runs, rules={"steps": 30}, **start)
    assert len(found) == len(runs)
    for trace in found:
        assert trace.outcome.name != "diverged"
        assert trace["objective"][-1] < 0.7 * trace["objective"][0]
        assert theory.gap_bound(trace, np.arange(3)) is None
        if trace.solver.name != "barzilai-borwein":
            assert np.diff(trace["objective"]).max() < 1e-12


@pytest.mark.parametrize("search", ["armijo", "wolfe"])
def test_a_search_goes_on_after_f_has_stopped_changing(search):
    runs = [searching(name, search) for name in ("newton", "bfgs", "l-bfgs")]
    for trace in traces(Formula("1000 + exp(x) - 2x + cosh(y - x)"), *runs, start=(0, 3)):
        assert iterates(trace)[-1] == pytest.approx([np.log(2)] * 2, abs=1e-13)
        assert trace.outcome.name == "stationary"


@pytest.mark.parametrize("text", ["x + y^2", "y^2 - (x + 1)^2", "y^2 - exp(x)"])
def test_a_wolfe_search_finds_that_f_has_no_floor(text):
    trace = traced(Formula(text), "bfgs", start=(0, 0))
    assert "falls without bound" in str(trace.outcome.message)


@pytest.mark.parametrize(("name", "method"), [("bfgs", "BFGS"), ("l-bfgs", "L-BFGS-B")])
@pytest.mark.parametrize("start", [(-1.2, 1), (2, -1), (0, 0), (-1.2, 1, -1.2, 1, -1.2)])
def test_rosenbrock_takes_no_more_evaluations_than_scipy(name, method, start):
    terms = (f"100(x{i + 1} - x{i}^2)^2 + (1 - x{i})^2" for i in range(1, len(start)))
    trace = traced(Formula(" + ".join(terms)), name, **UNTIL_FLAT | {"start": start})
    options = {"ftol": 0} if name == "l-bfgs" else {}
    peer = scipy.optimize.minimize(
        scipy.optimize.rosen, start, jac=scipy.optimize.rosen_der, method=method, options=options
    )
    assert trace.outcome.name == "gradient-norm"
    assert trace["f_evaluations"][-1] <= 1.25 * peer.nfev
    assert trace["gradient_evaluations"][-1] <= 1.25 * peer.njev


@pytest.mark.parametrize("name", ["bfgs", "l-bfgs"])
def test_with_exact_searches_the_bowl_is_learned_in_n_steps(name):
    a, b = gaussian(12, 4)
    trace = traced(Arrays(a, b), searching(name, "exact"), rules={"steps": 4})
    believed = trace.solver.model_hessian(trace.setup.problem.objective, trace.state(4))
    np.testing.assert_allclose(believed, a.T @ a, atol=1e-7)
    assert trace["error"][4] < 1e-10


def test_bfgs_is_off_where_its_matrix_would_be_too_large():
    result = performed(Arrays(*gaussian(2, 2001)), "bfgs", "l-bfgs", rules={"steps": 1})
    assert [entry.run.solver for entry in result.entries] == ["l-bfgs"]


@pytest.mark.parametrize(
    ("name", "settings", "said"),
    [
        ("newton", {"line_search": "armijo", "c2": 0.5}, "c2 applies only with line_search=wolfe"),
        ("newton", {"c1": 0.1}, "only with line_search=armijo, line_search=wolfe"),
        ("bfgs", {"c1": 0.5, "c2": 0.4}, "needs c1 below c2"),
        ("adam", {"period": 5}, "period applies only with schedule=step"),
        ("adam", {"line_search": "wolfe"}, "no setting “line_search”"),
    ],
)
def test_a_key_that_does_not_apply_is_refused(name, settings, said):
    with pytest.raises(InputError, match=said):
        read_run(name, settings)


def test_a_new_search_drops_only_the_keys_that_it_lacks():
    experiment = performed("quadratic", Run("bfgs", {"c1": 0.01, "c2": 0.5})).experiment
    (run,) = experiment.with_setting(0, "line_search", "armijo").runs
    assert run.settings == {"c1": 0.01, "line_search": "armijo"}
