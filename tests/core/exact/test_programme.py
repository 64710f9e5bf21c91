"""These tests check quadratic programmes and projections by their optimality conditions."""

import numpy as np
import pytest
import scipy.sparse
from scipy.optimize import linprog

from descent_lab.core.exact.active_face import Columns
from descent_lab.core.exact.constrained import solve_programme
from descent_lab.core.exact.programme import Polyhedron, Programme, Unbounded
from descent_lab.core.exact.projection import Infeasible, project, shortest_subgradients


def small_region(rng, size, is_feasible=True):
    """Draw integer constraints, many of which repeat or meet at one corner."""
    corner = rng.integers(-2, 3, size).astype(float)
    low = np.where(rng.random(size) < 0.5, corner - rng.integers(0, 2, size), -np.inf)
    high = np.where(rng.random(size) < 0.3, corner + rng.integers(0, 3, size), np.inf)
    normals = rng.integers(-2, 3, (rng.integers(0, 7), size)).astype(float)
    normals = normals[normals.any(axis=1)]
    if len(normals) > 2 and rng.random() < 0.4:
        normals[0] = rng.choice([-1, 2]) * normals[1]
    is_equality = rng.random(len(normals)) < 0.2
    room = rng.integers(0, 2, len(normals)) * ~is_equality
    room = room if is_feasible else rng.integers(-3, 2, len(normals))
    return Polyhedron(low, high, normals, normals @ corner + room, is_equality)


def small_programme(rng):
    size, rows = rng.integers(1, 7), rng.integers(1, 9)
    a = rng.integers(-2, 3, (rows, size)).astype(float)
    if rng.random() < 0.4:
        a[:, 0] = a[:, -1]
    zeros = np.zeros(size)
    return Programme(
        Columns(a, rng.integers(-6, 7, rows).astype(float)),
        small_region(rng, size),
        rng.integers(-2, 3, size) * 1.0 if rng.random() < 0.3 else zeros,
        rng.integers(0, 3, size) * 1.0 if rng.random() < 0.4 else zeros,
        rng.integers(0, 2, size) * 1.0 if rng.random() < 0.2 else zeros,
    )


def assert_feasible(region, x):
    assert (region.low <= x).all() and (x <= region.high).all()
    excess = region.normals @ x - region.limits
    rounding = 1e-12 * max(1, abs(x).max())
    assert (np.where(region.is_equality, abs(excess), excess) <= rounding).all()


def assert_optimal(programme, x, multipliers):
    region, (a, b) = programme.region, (programme.columns.matrix, programme.columns.target)
    assert_feasible(region, x)
    rounding = 1e-11 * max(1, abs(x).max(), abs(multipliers).max(initial=0))
    assert (multipliers[~region.is_equality] >= 0).all()
    assert (abs(region.normals @ x - region.limits)[multipliers != 0] <= rounding).all()
    pull = a.T @ (a @ x - b) + programme.ridge * x + programme.slopes + multipliers @ region.normals
    upward = pull + np.where(x >= 0, 1, -1) * programme.weights
    downward = -pull + np.where(x <= 0, 1, -1) * programme.weights
    assert (upward[x < region.high] >= -rounding).all()
    assert (downward[x > region.low] >= -rounding).all()


def linear_programme(costs, region):
    equal, bounds = region.is_equality, np.column_stack([region.low, region.high])
    rows = (
        region.normals[~equal],
        region.limits[~equal],
        region.normals[equal],
        region.limits[equal],
    )
    return linprog(costs, *rows, bounds=bounds)


def has_endless_descent(programme):
    """Search the directions d = up − down, in which the quadratic is flat, for one that falls."""
    region = programme.region
    flat = np.vstack([programme.columns.matrix, np.diag(programme.ridge)])
    rows = np.vstack([region.normals, flat])
    directions = Polyhedron(
        np.zeros(2 * len(region.low)),
        np.append(np.isinf(region.high), np.isinf(region.low)) * 1.0,
        np.hstack([rows, -rows]),
        np.zeros(len(rows)),
        np.append(region.is_equality, np.ones(len(flat), bool)),
    )
    costs = np.append(programme.weights + programme.slopes, programme.weights - programme.slopes)
    return linear_programme(costs, directions).fun < -1e-9


@pytest.mark.parametrize("seed", range(4))
def test_small_integer_programmes_meet_their_optimality_conditions(seed):
    rng = np.random.default_rng(seed)
    for _ in range(100):
        programme = small_programme(rng)
        zeros = 0 * programme.weights
        start = project(programme.region, zeros, zeros)
        try:
            x, multipliers = programme.minimise(start)
        except Unbounded:
            assert has_endless_descent(programme)
        else:
            assert_optimal(programme, x, multipliers)


@pytest.mark.parametrize("seed", range(2))
def test_a_projection_has_no_feasible_way_down(seed):
    rng = np.random.default_rng(seed)
    for _ in range(60):
        size = rng.integers(1, 6)
        region, weights = small_region(rng, size), rng.integers(0, 2, size) * rng.integers(0, 2.0)
        point = rng.integers(-9, 10, size) / rng.choice([1, 3, 1e-3])
        x = project(region, point, weights * 1.0)
        assert_feasible(region, x)
        zeros = np.zeros(size)
        same = Programme(Columns(np.eye(size), point), region, zeros, weights * 1.0, zeros)
        solution = same.minimise(project(region, zeros, zeros))
        assert_optimal(same, *solution)
        scale = max(1, abs(point).max())
        assert x == pytest.approx(solution.x, abs=1e-12 * scale)
        left = shortest_subgradients(region, x, x - point, weights * 1.0)
        assert left == pytest.approx(0, abs=1e-11 * scale)


@pytest.mark.parametrize("seed", range(2))
def test_an_empty_region_is_told_from_a_thin_one(seed):
    rng = np.random.default_rng(seed)
    for _ in range(50):
        zeros = np.zeros(rng.integers(1, 5))
        region = small_region(rng, len(zeros), is_feasible=False)
        if linear_programme(zeros, region).status == 0:
            assert_feasible(region, project(region, zeros, zeros))
        else:
            with pytest.raises(Infeasible):
                project(region, zeros, zeros)


def test_a_long_sparse_blur_is_undone_within_its_bounds():
    a = scipy.sparse.diags_array([0.25, 0.5, 0.25], offsets=[0, -1, -2], shape=(1602, 1600)).tocsr()
    noise, zeros = np.random.default_rng(0).normal(0, 0.01, 1602), np.zeros(1600)
    columns = Columns(a, a @ np.sin(np.arange(1600) / 50).clip(0) + noise)
    programme = Programme(columns, Polyhedron.box(zeros, zeros + np.inf), zeros, zeros, zeros)
    assert_optimal(programme, *solve_programme(programme))
