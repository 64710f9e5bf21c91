"""A known truth, the warning that x* is noise, and stopping early."""

import numpy as np
import pytest
from fixtures.cases import FIXTURES, Arrays, as_table, iterates, performed, poisson
from scipy.io import loadmat, savemat

import descent_lab as dl
from descent_lab.core.analysis.advice import advice
from descent_lab.core.analysis.layout import Layout, layout_of
from descent_lab.core.analysis.picard import expansion
from descent_lab.core.basics.errors import InputError
from descent_lab.core.experiment import storage
from descent_lab.core.running import results
from descent_lab.core.sources.data import Data

norm = np.linalg.norm
CG = "conjugate-gradient"
BLUR = FIXTURES / "inverse" / "blur1d.mat"
T = (np.arange(60) + 0.5) / 60
SIGNAL = np.sin(np.pi * T) + 0.5 * np.sin(2 * np.pi * T)
KERNELS = {
    "gravity": 0.25 / (0.0625 + (T[:, None] - T) ** 2) ** 1.5,
    "green": np.minimum.outer(T, T) * (np.maximum.outer(T, T) - 1),
    "foxgood": np.hypot.outer(T, T),
}


def noisy(b, share=0.01):
    noise = np.random.default_rng(0).standard_normal(len(b))
    return b + share * norm(b) * noise / norm(noise)


@pytest.mark.parametrize(
    ("name", "step", "share", "layout"),
    [
        ("shaw", 4, 0.169, Layout(True)),
        ("blur1d", 14, 0.068, Layout(True)),
        ("blur32", 34, 0.240, Layout(True, 32)),
    ],
)
def test_the_known_closest_steps(name, step, share, layout):
    path = FIXTURES / "inverse" / f"{name}.mat"
    result = dl.run(path, truth="x_true", solvers=CG, stop={"steps": 60})
    (run,), truth = result.runs, loadmat(path, spmatrix=False)["x_true"].ravel()
    assert run.closest_step == step
    assert run.closest_relative_truth_error == pytest.approx(share, abs=6e-4)
    assert run.truth_error == pytest.approx(norm(run.iterates - truth, axis=1))
    assert any("mostly amplified noise" in notice for notice in result.notices)
    assert layout_of(result.recorded.setup.problem) == layout
    # The level that is offered owes nothing to the truth, yet stops almost as close to it.
    residuals, level = run.measures["residual_norm"], result.recorded.setup.noise.level
    assert run.truth_error[np.argmax(residuals < level)] < 1.1 * share * norm(truth)


def test_the_truth_changes_no_step():
    plain, judged = (
        dl.run(BLUR, solvers="adam", stop="steps=9", truth=t) for t in (None, "x_true")
    )
    assert np.array_equal(plain.runs[0].iterates, judged.runs[0].iterates)
    assert "closest_step" not in plain.to_dict()["runs"][0]


@pytest.mark.parametrize(
    "options", [{"ridge": 0.001}, {"bounds": (0, np.inf)}, {"standardise": True}], ids=str
)
def test_the_truth_is_in_the_datas_own_units(options):
    a = KERNELS["gravity"]
    found = dl.run(a, noisy(a @ SIGNAL), truth=SIGNAL, solvers="fista", stop="steps=50", **options)
    (run,) = found.runs
    assert run.truth_error[-1] == pytest.approx(norm(run.x - SIGNAL))
    assert run.closest_step == run.truth_error.argmin() > 0


def test_a_truth_may_leave_out_the_intercept_and_is_never_taken_for_b(tmp_path):
    a = np.random.default_rng(0).standard_normal((3, 3))
    savemat(tmp_path / "p.mat", {"G": a, "d": a @ [1, 2, 3], "m": [1.0, 2, 3]}, oned_as="column")
    assert dl.run(tmp_path / "p.mat", truth="m").exact.x == pytest.approx([1, 2, 3])
    (run,) = dl.run(tmp_path / "p.mat", truth="m", intercept=True, stop="steps=3").runs
    assert run.truth_error[-1] == pytest.approx(norm(run.x[1:] - [1, 2, 3]))


@pytest.mark.parametrize("order", "CF")
def test_an_image_is_listed_in_the_order_that_explains_b(order):
    image, a = np.arange(20.0).reshape(4, 5) ** 2, np.eye(20) + np.eye(20, k=1)
    result = dl.run(a, a @ image.ravel(order), truth=image, solvers="newton")
    assert result.runs[0].truth_error[-1] < 1e-9
    by_rows = order == "C"
    assert layout_of(result.recorded.setup.problem) == Layout(True, 5 if by_rows else 4, by_rows)


@pytest.mark.parametrize("option", ["truth", "start"])
@pytest.mark.parametrize(("name", "cause"), [("A", "A has 40,000 values"), ("z", "no “z”")])
def test_a_variable_that_is_no_x_is_refused(option, name, cause):
    with pytest.raises(InputError, match=cause):
        dl.run(BLUR, **{option: name})


def test_the_start_may_be_a_variable_and_survives_saving(tmp_path):
    result = dl.run(BLUR, start="x_true", truth="x_true", stop={"discrepancy": 0.095})
    assert result.runs[0].truth_error[0] == 0
    result.export(tmp_path / "saved.toml")
    again = results.perform(storage.load(tmp_path / "saved.toml")).entries[0].trace
    assert np.array_equal(iterates(again), result.runs[0].iterates)
    with pytest.raises(InputError, match="No file is open"):
        dl.run(formula="x^2", start="x0")


def test_the_discrepancy_rule_stops_at_the_first_residual_below_it():
    saved = loadmat(BLUR)
    (run,) = dl.run(BLUR, solvers=CG, stop={"discrepancy": 0.105}).runs
    residuals = norm(run.iterates @ saved["A"].T - saved["b"].T, axis=1)
    assert run.outcome == "discrepancy" and residuals[-1] < 0.105 <= residuals[-2]
    assert not run.remarks
    with pytest.raises(InputError, match="no measure for discrepancy"):
        dl.run(formula="x^2 + 9y^2", stop={"discrepancy": 1, "steps": 3})


@pytest.mark.parametrize("kernel", KERNELS)
def test_noise_is_found_and_either_remedy_helps(kernel):
    a = KERNELS[kernel]
    result = performed(Arrays(a, noisy(a @ SIGNAL)), CG)
    assert norm(result.setup.reference.x - SIGNAL) > 3 * norm(SIGNAL)
    (given,) = advice(result.setup, result.experiment)
    assert list(given.remedies) == ["Add ridge", "Stop early"]
    for remedy in given.remedies.values():
        trace = results.perform(remedy(result.experiment)).entries[0].trace
        assert norm(trace.state(trace.steps).x - SIGNAL) < 0.55 * norm(SIGNAL)


def test_a_sound_x_is_never_called_noise():
    random, grid, units = np.random.default_rng(0), poisson(12), np.logspace(0, 5, 20)
    tall, alike = random.standard_normal((200, 20)), random.standard_normal((200, 1))
    regression = {f"x{j}": alike[:, 0] + 1e-4 * tall[:, j] for j in range(12)}
    for source in (
        "course",
        Arrays(KERNELS["green"], KERNELS["green"] @ SIGNAL),
        Arrays(grid, grid @ (5 + random.random(144))),
        Arrays(tall * units, noisy(tall.sum(axis=1), 0.1)),
        Data(pasted=as_table(**regression, y=noisy(alike[:, 0], 0.1))),
    ):
        setup = performed(source, CG, rules={"steps": 0}).setup
        assert setup.noise is None
    assert layout_of(setup.problem) == layout_of(performed("course").setup.problem) == Layout()


def test_picard_coefficients_and_filter_factors_match_the_svd():
    saved, rate = loadmat(BLUR), 0.5
    left, values, _ = np.linalg.svd(saved["A"])
    result = dl.run(BLUR, solvers=f"gradient-descent:learning_rate={rate}", stop="steps=20")
    found = expansion(result.recorded.setup.problem.system)
    assert np.abs(found.of_b) == pytest.approx(np.abs(saved["b"].ravel() @ left), abs=1e-6)
    landweber = 1 - (1 - rate * values**2) ** 20
    assert found.filter_factors(result.runs[0].x) == pytest.approx(landweber, abs=1e-6)
    ridge = dl.run(BLUR, ridge=0.01, stop="steps=0").exact.x
    assert found.filter_factors(ridge) == pytest.approx(values**2 / (values**2 + 0.01), abs=1e-6)
