"""Huber's loss and logistic regression, against their optimality conditions."""

import numpy as np
import pytest
import scipy.io
import scipy.sparse
from fixtures.cases import added_to, as_table
from scipy.optimize import linprog
from scipy.special import expit
from support import FIXTURES, outside

from descent_lab.core.basics.errors import InputError
from descent_lab.core.experiment import opening, storage
from descent_lab.core.experiment.description import Run
from descent_lab.core.files.choice import Choice
from descent_lab.core.reporting.summary import summary
from descent_lab.core.running.results import perform
from descent_lab.core.sources.data import Data

RANDOM = np.random.default_rng(3)
U, V = RANDOM.normal(size=(2, 60)).round(2)
A = np.column_stack([U**0, U, V])
LABELS = (RANDOM.random(60) < expit(0.5 + U - 2 * V)).astype(int)
WILD = (1 + 2 * U - V + RANDOM.standard_t(1.5, 60)).round(2)
CLASSES, OUTLIERS = (Data(pasted=as_table(u=U, v=V, y=y)) for y in (LABELS, WILD))
SEPARABLE = Data(pasted=as_table(u=U, v=V, y=(U > V).astype(int)))


def designs(count):
    """Small tables as people make them: counts, rare dummies, years and a repeated column."""
    for seed in range(count):
        random = np.random.default_rng(seed)
        rows = random.choice([8, 20, 60])
        pool = [random.integers(0, 5, rows), random.integers(1990, 2020, rows)]
        pool += [1.0 * (np.arange(rows) % 7 == 0), random.normal(size=rows) * 1e5, 2 * pool[0]]
        columns = {f"c{j}": pool[j] for j in random.choice(5, 3, replace=False)}
        a = np.column_stack([np.ones(rows), *columns.values()])
        unit = np.column_stack([a[:, 0], (a - a.mean(axis=0))[:, 1:] / a[:, 1:].std(axis=0)])
        yield random, columns, a, unit


def test_held_out_rows_are_classes_too_whatever_their_two_values():
    coded = Data(pasted=as_table(u=U, v=V, y=1 + LABELS))
    plain, other = (
        added_to(data, "newton", loss="logistic", hold_out=0.3).entries[0].trace
        for data in (CLASSES, coded)
    )
    for measure in ("test_accuracy", "test_loss"):
        assert other[measure][-1] == plain[measure][-1]
    with pytest.raises(InputError, match="Every row of one class is held out"):
        added_to(coded, loss="logistic", hold_out=0.99)


def test_the_admissions_data_has_its_published_fit():
    source = opening.from_files([outside("course_ml/ex2data1.txt")]).source
    output = summary(added_to(source, "newton", loss="logistic"))
    assert output["exact"]["x"] == pytest.approx([-25.161334, 0.206232, 0.201472], abs=5e-7)
    assert output["exact"]["objective"] == pytest.approx(20.34977, abs=5e-6)
    assert output["regression"]["accuracy"] == 0.89
    assert output["runs"][0]["relative_error"] < 1e-13


def test_standard_errors_come_from_the_information():
    output = summary(added_to(CLASSES, loss="logistic"))
    x, found = np.array(output["exact"]["x"]), output["regression"]
    p = expit(A @ x)
    errors = np.linalg.inv(A.T * (p * (1 - p)) @ A).diagonal() ** 0.5
    assert np.abs(A.T @ (p - LABELS)).max() < 1e-14
    assert found["standard_errors"] == pytest.approx(errors, rel=1e-12)
    assert found["z"] == pytest.approx(x / errors)
    assert np.array(found["confidence_intervals"])[:, 1] == pytest.approx(x + 1.959964 * errors)


@pytest.mark.parametrize("values", [("no", "yes"), (-1, 1), (2, 4), ("否", "是")])
def test_any_two_values_are_the_classes(values):
    data = Data(pasted=as_table(passed=[values[label] for label in LABELS], u=U, v=V))
    result = added_to(data, loss="logistic")
    assert result.setup.problem.observations.target_name == "passed"
    assert np.abs(A.T @ (expit(A @ result.setup.reference.x) - LABELS)).max() < 1e-14


def test_weights_count_rows():
    counts = np.arange(60) % 3 + 1
    weighted = Data(pasted=as_table(u=U, v=V, y=LABELS, n=counts))
    u, v, y = (np.repeat(each, counts) for each in (U, V, LABELS))
    one = summary(added_to(weighted, loss="logistic", weights="n"))["regression"]
    other = summary(added_to(Data(pasted=as_table(u=u, v=v, y=y)), loss="logistic"))["regression"]
    for key in ("estimates", "standard_errors", "log_likelihood", "pseudo_r_squared"):
        assert one[key] == pytest.approx(other[key])


def test_there_is_a_minimum_exactly_when_the_classes_overlap():
    verdicts = set()
    for random, columns, a, unit in designs(30):
        y = 1.0 * (random.random(len(a)) < expit(unit @ random.normal(size=4)))
        y[1:3] = 0, 1
        output = summary(added_to(Data(pasted=as_table(**columns, y=y)), loss="logistic"))
        signed = unit * (2 * y - 1)[:, None]
        is_separable = linprog(-signed.sum(axis=0), -signed, 0 * y, bounds=(-1, 1)).fun < -1e-6
        assert (output["exact"] is None) == is_separable
        if is_separable:
            assert output["regression"] is None
            verdicts.add(output["notices"][-1][:29])
        else:
            assert np.abs(unit.T @ (expit(a @ output["exact"]["x"]) - y)).max() < 1e-10
    assert verdicts == {"The classes are separable, so", "The classes are separable at "}


@pytest.mark.parametrize(("bounds", "has_minimum"), [("-2,2", True), ("u=0,inf", False)])
def test_bounds_give_separable_classes_a_minimum_only_if_they_hold(bounds, has_minimum):
    output = summary(added_to(SEPARABLE, loss="logistic", bounds=bounds))
    assert (output["exact"] is not None) == has_minimum


@pytest.mark.parametrize(("ridge", "lasso"), [(0.5, 0), (0, 3), (0.5, 3)])
@pytest.mark.parametrize("loss", ["logistic", "huber"])
def test_penalties_apply(loss, ridge, lasso):
    data, extra = (SEPARABLE, {}) if loss == "logistic" else (OUTLIERS, {"threshold": 1})
    result = added_to(data, "fista", loss=loss, ridge=ridge, lasso=lasso, **extra)
    x = result.setup.reference.x
    pulls = expit(A @ x) - (U > V) if loss == "logistic" else np.clip(A @ x - WILD, -1, 1)
    assert np.abs(A.T @ pulls + [0, 1, 1] * (ridge * x + lasso * np.sign(x))).max() < 1e-12
    assert summary(result)["runs"][0]["relative_error"] < 1e-3
    assert summary(result)["regression"] is None


@pytest.mark.parametrize(("data", "loss"), [(CLASSES, "logistic"), (OUTLIERS, "huber")])
def test_solvers_reach_the_minimum(data, loss):
    batches = Run("gradient-descent", {"batch_size": 10, "schedule": "inverse"})
    *exact, noisy = summary(added_to(data, "steepest-descent", "newton", batches, loss=loss))[
        "runs"
    ]
    assert all(run["relative_error"] < 1e-10 and 0 <= run["gap"] < 1e-18 for run in exact)
    assert noisy["relative_error"] < 0.3


@pytest.mark.sweep
@pytest.mark.parametrize("unit", [1e-140, 1e150, 1e300])
def test_the_units_make_no_difference(unit):
    plain = added_to(CLASSES, loss="logistic").setup.reference
    data = Data(pasted=as_table(u=U * unit, v=V * unit, y=LABELS))
    result = added_to(data, "steepest-descent", "newton", "adam", loss="logistic")
    assert result.setup.reference.x * [1, unit, unit] == pytest.approx(plain.x, rel=1e-12)
    assert all(np.isfinite(entry.trace["objective"]).all() for entry in result.entries)


@pytest.mark.parametrize("far", [1e12, 1e200])
def test_one_row_far_out_on_its_own_side_changes_nothing(far):
    data = Data(pasted=as_table(u=np.r_[U, far], v=np.r_[V, 0], y=np.r_[LABELS, 1]))
    plain = added_to(CLASSES, loss="logistic").setup.reference
    assert added_to(data, loss="logistic").setup.reference.x == pytest.approx(plain.x, rel=1e-12)


@pytest.mark.parametrize("settings", [{"ridge": 1}, {"lasso": 1}, {"bounds": "-1,1"}])
def test_a_timestamp_has_the_slope_of_the_time_since(settings):
    seconds = (4 * U).round()
    plain, stamped = (
        added_to(Data(pasted=as_table(t=t, v=V, y=LABELS)), loss="logistic", **settings).setup
        for t in (seconds, seconds + 1.7e9)
    )
    assert not stamped.problem.design.scaling
    assert stamped.reference.x[1:] == pytest.approx(plain.reference.x[1:], rel=1e-9)
    assert not stamped.reference.remarks


def test_far_out_the_loss_is_the_distance_on_the_wrong_side():
    objective = added_to(CLASSES, loss="logistic").setup.problem.objective
    x = np.array([0, 1e200, 0])
    assert objective.value(x) == pytest.approx(np.maximum((1 - 2 * LABELS) * U * 1e200, 0).sum())
    assert np.isfinite([objective.gradient(x), *objective.hessian(x)]).all()


def test_sparse_data_gives_the_same_fit(tmp_path):
    scipy.io.savemat(tmp_path / "s.mat", {"A": scipy.sparse.csc_array(A), "b": LABELS})
    result = added_to(opening.from_files([tmp_path / "s.mat"]).source, loss="logistic")
    assert np.abs(A.T @ (expit(A @ result.setup.reference.x) - LABELS)).max() < 1e-14


@pytest.mark.parametrize(
    ("data", "settings", "message"),
    [
        (OUTLIERS, {"loss": "logistic"}, "two values, and y has"),
        (CLASSES, {"threshold": 2}, "no setting “threshold”"),
        (CLASSES, {"loss": "logistic", "model": "a*exp(k*u) + v"}, "linear in its unknowns"),
        (Data(pasted=as_table(u=U, y=LABELS, s=V**0)), {"loss": "logistic", "sigma": "s"}, "σ"),
    ],
)
def test_what_does_not_apply_is_refused(data, settings, message):
    with pytest.raises(InputError, match=message):
        added_to(data, **settings)


@pytest.mark.parametrize("threshold", [1e-3, 0.5, 1e9])
def test_hubers_minimum_is_stationary_to_rounding(threshold):
    for random, columns, a, unit in designs(12):
        y = (unit @ random.normal(size=4) + random.standard_t(1.5, len(a))).round()
        data = Data(pasted=as_table(**columns, y=y))
        x = added_to(data, loss="huber", threshold=threshold).setup.reference.x
        rounding = 1e-14 * len(a) * (np.abs(a) @ np.abs(x) + np.abs(y)).max()
        assert np.abs(unit.T @ np.clip(a @ x - y, -threshold, threshold)).max() < rounding


def test_the_automatic_threshold_follows_the_robust_spread():
    output = summary(added_to(OUTLIERS, loss="huber"))
    spread = np.median(np.abs(A @ output["exact"]["x"] - WILD)) / 0.67449
    assert output["problem"]["threshold"] == pytest.approx(1.345 * spread, rel=0.005)


def test_hubers_threshold_is_in_units_of_sigma():
    sigma = 1 + np.arange(60) % 4
    data = Data(pasted=as_table(u=U, v=V, y=WILD, s=sigma), choice=Choice(target="y"))
    x = added_to(data, loss="huber", threshold=0.4, sigma="s").setup.reference.x
    assert np.abs(A.T @ (np.clip((A @ x - WILD) / sigma, -0.4, 0.4) / sigma)).max() < 1e-13


def test_a_saved_experiment_keeps_its_sigma_hold_out_and_loss():
    result = perform(storage.load(FIXTURES / "format-2" / "modifiers" / "weighted.toml"))
    data, x = result.setup.problem.observations, result.setup.reference.x
    sigma = np.array([1, 2, 1, 1, 2, 1])[data.predictor.astype(int) - 1]
    assert len(data.held_out.b) == 1
    assert np.abs(np.clip((data.a @ x - data.b) / sigma, -0.5, 0.5) / sigma @ data.a).max() < 1e-13


def test_a_flat_huber_minimum_is_said_not_to_be_unique():
    data = Data(pasted=as_table(t=[0, 0, 1, 1], y=[0, 10, 0, 10]))
    assert "may not be unique" in summary(added_to(data, loss="huber", threshold=1))["notices"][0]
