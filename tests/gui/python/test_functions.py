"""Functions as people have them: alone, as a pair, in single precision, and with a domain."""

import math

import numpy as np
import pytest
from scipy.optimize import minimize, rosen, rosen_der
from scipy.special import expit, logsumexp

import descent_lab as dl
from descent_lab.core.solvers import SOLVERS

START = [-1.2, 1]


class Tensor:
    """As one that tracks gradients, which NumPy may not read."""

    def __init__(self, values):
        self.tolist = np.asarray(values).tolist

    def __array__(self, *args, **keywords):
        raise RuntimeError("detach it first")


def spoiling(x):
    value = rosen(x)
    x[:] = 0
    return value


def single(function):
    return lambda x: function(x.astype(np.float32))


@pytest.mark.sweep
@pytest.mark.parametrize(
    ("given", "tolerance"),
    [
        ({"f": rosen}, 1e-7),
        ({"f": rosen, "grad": False}, 1e-7),
        ({"f": lambda x: (rosen(x), rosen_der(x)), "grad": True}, 1e-9),
        ({"f": lambda x: [Tensor(rosen(x)), Tensor(rosen_der(x))], "grad": True}, 1e-9),
        ({"f": lambda x: np.array([[rosen(x)]]), "grad": lambda x: rosen_der(x)[:, None]}, 1e-9),
        ({"f": lambda x: Tensor(rosen(x)), "start": Tensor(START)}, 1e-7),
        ({"f": spoiling}, 1e-7),
        ({"f": single(rosen), "grad": single(rosen_der)}, 1e-4),
        ({"f": single(rosen)}, 1e-2),
        ({"f": lambda x: float(np.float32(rosen(x) + 1))}, 1e-2),
        ({"f": lambda x: 1e8 + rosen(x)}, 1e-2),
    ],
)
def test_the_minimum_is_reached_however_f_is_given(given, tolerance):
    (run,) = dl.run(**{"start": START} | given, solvers="bfgs").runs
    assert run.x == pytest.approx([1, 1], abs=tolerance)


@pytest.mark.parametrize(
    ("f", "grad", "start"),
    [
        (
            lambda x: np.cosh(x * [1e7, 1e-7]).sum(),
            lambda x: np.sinh(x * [1e7, 1e-7]) * [1e7, 1e-7],
            [2e-7, 3e7],
        ),
        (lambda x: np.cosh(1e7 * x - 1).sum(), lambda x: 1e7 * np.sinh(1e7 * x - 1), [0]),
        (lambda x: np.cosh(1e-9 * x - 1).sum(), lambda x: 1e-9 * np.sinh(1e-9 * x - 1), [0]),
        (lambda x: np.cos(x - 1.7e9).sum(), lambda x: -np.sin(x - 1.7e9), [1.7e9 + 1]),
        (lambda x: -np.log(1 - x).sum(), lambda x: 1 / (1 - x), [1 - 1e-7, 0]),
    ],
    ids=["far apart", "tiny from 0", "huge from 0", "a time stamp", "near a pole"],
)
def test_differences_suit_each_unknown(f, grad, start):
    (run,) = dl.run(f=f, start=start, solvers="gradient-descent", stop={"steps": 0}).runs
    assert run.gradient_norm[0] == pytest.approx(np.linalg.norm(grad(np.array(start))), 1e-5, 0)


def test_differences_are_charged_as_values_of_f():
    def calls_in(steps):
        calls = []
        (run,) = dl.run(
            f=lambda x: calls.append(x) or rosen(x),
            start=[-1, 2, 3],
            solvers="gradient-descent",
            stop={"steps": steps},
        ).runs
        return len(calls), run

    (fewer, _), (more, run) = calls_in(10), calls_in(20)
    assert (run.f_evaluations, run.gradient_evaluations) == (21 * 6, 0)
    assert more - fewer == 10 * (6 + 1)  # one more a step, for the plot


def refusing(x):
    if x[0] <= 0:
        raise RuntimeError("the solver inside did not converge")
    return x[0] - 1e-8 * math.log(x[0])


@pytest.mark.parametrize(
    ("f", "least"),
    [
        (refusing, 1e-8),
        (lambda x: x[0] - 0.01 * np.log(x[0]), 0.01),
        (lambda x: x[0] - 0.2 * float(x[0]) ** 0.5, 0.01),
        (lambda x: x[0] + 1e-4 / x[0] if x[0] > 0 else np.inf, 0.01),
    ],
    ids=["raises", "NaN", "complex", "Inf"],
)
@pytest.mark.parametrize("solver", ["bfgs", "steepest-descent"])
def test_a_search_backs_away_from_where_f_is_undefined(f, least, solver):
    assert dl.run(f=f, start=[3], solvers=solver).runs[0].x == pytest.approx([least], 1e-4)


@pytest.mark.parametrize("grad", [None, lambda x: 2 * (x - [3, -2, 0.5])])
def test_bounds_need_no_hessian(grad):
    def f(x):
        assert ((x >= 0) & (x <= 1)).all()
        return ((x - [3, -2, 0.5]) ** 2).sum()

    (run,) = dl.run(f=f, grad=grad, start=[0.1, 0.9, 0], bounds=(0, 1)).runs
    assert run.x == pytest.approx([1, 0, 0.5], abs=1e-5)


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({"f": lambda x: (rosen(x), rosen_der(x))}, "add grad=True"),
        ({"f": rosen, "grad": True}, "must return a pair"),
        ({"f": rosen, "grad": "2-point"}, "grad must be a function"),
        ({"f": lambda x: x}, r"f gave the shape \(2,\)"),
        ({"f": lambda x: None}, "not defined at this start"),
        ({"f": lambda x: rosen(x) if x[0] < 0 else x.nothing}, "f raised AttributeError"),
        ({"f": rosen, "start": []}, "vector of numbers"),
    ],
)
def test_a_mistake_is_named(given, words):
    with pytest.raises(dl.InputError, match=words):
        dl.run(**{"start": START} | given, solvers="bfgs")


def test_a_callback_is_raced():
    path = [START]
    found = minimize(rosen, START, method="CG", callback=lambda x: path.append(x.copy()))
    result = dl.run(f=rosen, start=START, solvers="bfgs", iterates={"SciPy": path})
    theirs = result.runs[1]
    assert (theirs.label, theirs.steps, theirs.objective[-1]) == ("SciPy", found.nit, found.fun)


SHAPES = {
    "log cosh": (lambda z: np.logaddexp(z, -z).sum(), np.tanh),
    "soft L1": (lambda z: np.hypot(1, z).sum(), lambda z: z / np.hypot(1, z)),
    "Huber": (
        lambda z: np.where(abs(z) < 1, z * z / 2, abs(z) - 0.5).sum(),
        lambda z: z.clip(-1, 1),
    ),
    "L1": (lambda z: abs(z).sum(), np.sign),
    "Cauchy": (lambda z: np.log1p(z * z).sum(), lambda z: 2 * z / (1 + z * z)),
    "well": (lambda z: -np.exp(-z @ z / 200), lambda z: z / 100 * np.exp(-z @ z / 200)),
    "Poisson": (lambda z: (np.exp(z) - z).sum(), lambda z: np.exp(z) - 1),
    "lopsided": (lambda z: (np.logaddexp(0, z) - 0.05 * z).sum(), lambda z: expit(z) - 0.05),
    "soft max": (
        lambda z: logsumexp([z, -z]),
        lambda z: 2 * np.sinh(z) / np.exp(logsumexp([z, -z])),
    ),
    "ripples": (lambda z: (z * z / 50 - np.cos(z)).sum(), lambda z: z / 25 + np.sin(z)),
    "quartic": (lambda z: (z**4).sum(), lambda z: 4 * z**3),
    "bowl": (lambda z: z @ z, lambda z: 2 * z),
}
NEEDING_MORE = {"newton", "gauss-newton", "levenberg-marquardt", "coordinate-descent", "barrier"}


def risen(shape, seed, steps):
    """Name the solvers that end above their start, on a loss of a random linear model."""
    random, (loss, slope) = np.random.default_rng(seed), SHAPES[shape]
    size = random.integers(1, 6)
    units, height = (
        10 ** (random.uniform(-3, 3) + random.uniform(-1, 1, size)),
        10 ** random.uniform(-4, 4),
    )
    a = random.standard_normal((size + random.integers(4), size)) / units
    best = units * random.standard_normal(size) * random.choice([1, 5, 15])
    kind = random.choice([np.float64, np.float32]) if shape != "Poisson" else np.float64
    result = dl.run(
        f=lambda x: kind(height * loss(a @ (x - best))),
        grad=None if seed % 4 == 3 else lambda x: kind(height * slope(a @ (x - best)) @ a),
        start=units * random.standard_normal(size) * random.integers(2),
        solvers=[name for name in SOLVERS if name not in NEEDING_MORE],
        stop={"steps": steps},
    )
    return [run.solver for run in result.runs if not run.objective[-1] <= run.objective[0]]


@pytest.mark.sweep
@pytest.mark.parametrize("shape", SHAPES)
def test_default_rates_never_end_above_the_start(shape):
    assert [risen(shape, seed, steps) for seed, steps in [(0, 40), (3, 10), (12, 3)]] == [[]] * 3
