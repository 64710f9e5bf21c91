import numpy as np
import pytest
from fixtures.cases import performed, traced

from descent_lab.core.analysis import comparison, contours, stopping
from descent_lab.core.analysis.sweep import Sweep
from descent_lab.core.basics.errors import quietly
from descent_lab.core.experiment.description import Run
from descent_lab.core.reporting import method_tables

RATES, MOMENTA = np.array([0.01, 0.2, 5.0]), np.array([0.0, 0.7])


@pytest.mark.parametrize("example", ["quadratic", "mini-batches", "backprop"])
@pytest.mark.parametrize("tolerance", [None, 0.25])
def test_a_sweep_equals_the_runs_one_by_one(example, tolerance):
    trace = traced(example, "momentum", rules={"steps": 0})
    axes = {"learning_rate": RATES, "momentum": MOMENTA}
    *_, grid = Sweep(trace.setup, trace.solver, axes, 60, tolerance).grids(quietly)
    for row, column in np.ndindex(grid.shape):
        run = Run("momentum", {"learning_rate": RATES[row], "momentum": MOMENTA[column]})
        alone = traced(example, run, rules={"steps": 60})
        errors = alone["error" if "error" in alone else "objective"]
        expected = np.inf if alone.outcome.name == "diverged" else errors[-1]
        if tolerance:
            expected = min(np.flatnonzero(errors < tolerance), default=np.inf)
        assert grid[row, column] == pytest.approx(expected, rel=1e-7, abs=1e-12)


def test_a_large_sweep_fills_in_bit_by_bit():
    trace = traced("quadratic", "gradient-descent")
    study = Sweep(trace.setup, trace.solver, {"learning_rate": np.geomspace(0.01, 1, 2500)}, 5)
    missing = [np.isnan(grid).sum() for grid in study.grids(quietly)]
    assert missing[0] > missing[1] > missing[-1] == 0


def test_the_stops_table_agrees_with_real_runs():
    table = method_tables.stops_table(stopping.carried_on(traced("course"), quietly))
    assert len(table.rows) == 24
    for label, tolerance, step, error, _ in table.rows[1::3]:
        rule = label.removesuffix(" below").lower().replace(" ", "-")
        trace = traced("course", rules={rule: tolerance})
        assert (trace.steps, trace["error"][-1]) == (step, pytest.approx(error))


def test_stops_need_no_known_minimum():
    trace = traced("backprop", rules={"steps": 200})
    found = stopping.stops(trace, np.array([0.05]))["gradient-norm"]
    assert list(found.steps) == [np.flatnonzero(trace["gradient_norm"] < 0.05)[0]]
    assert np.isnan(found.errors).all()


def test_the_methods_table_times_the_runs_beside_the_direct_methods():
    rows = method_tables.methods_table(
        [*comparison.compare_methods(performed("course"), quietly)]
    ).rows
    assert len(rows) == 8
    assert max(row[1] for row in rows[:-1]) < 1e-10
    assert rows[-1][:2] == ["Steepest descent", pytest.approx(1.3118919739)]


@pytest.mark.parametrize("example", ["quadratic", "course", "scaling", "rosenbrock", "lauchli"])
def test_contours_join_points_of_one_height_around_the_start_and_the_minimum(example):
    result = performed(example)
    setup, box = result.setup, contours.overview(result)
    start, minima = contours.landmarks(setup)
    corner, size = np.array(box[::2]), np.subtract(box[1::2], box[::2])
    assert (np.abs((np.array([start, minima[0]]) - corner) / size - 0.5) < 0.5).all()
    bands = contours.contour_bands(contours.heights_of(setup), box, minima[0])
    middles = []
    for band in bands[-8:]:
        heights = setup.problem.objective.value(
            setup.plane.lift(corner + size * np.vstack(band.lines))
        )
        middles.append(np.median(heights))
        assert heights == pytest.approx(
            middles[-1], abs=0.05 * (middles[-1] - setup.reference.objective)
        )
    assert len(middles) == 8 and middles == sorted(middles)
