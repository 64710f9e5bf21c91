import io
import json
import subprocess
import sys

import mpmath
import numpy as np
import pytest
import scipy.io
import scipy.sparse
from support import outside

from descent_lab.core.basics.arrays import EPSILON
from descent_lab.core.basics.errors import Cancelled, InputError
from descent_lab.core.exact.auto import solve
from descent_lab.core.exact.result import spectrum


@pytest.fixture
def random():
    return np.random.default_rng(1)


@pytest.fixture(autouse=True)
def many_digits():
    with mpmath.workdps(1000):
        yield


def precise(array):
    return mpmath.matrix(array.tolist())


def rounded(vector):
    return np.array([float(value) for value in vector])


def pseudo_inverse(a):
    """Of a matrix of full rank."""
    return (a.T * a) ** -1 * a.T if a.rows >= a.cols else a.T * (a * a.T) ** -1


def true_solution(a, b):
    return rounded(pseudo_inverse(precise(a)) * precise(b))


def true_singular_values(a):
    return rounded(mpmath.svd_r(precise(a), compute_uv=False))


def with_condition(random, m, n, condition):
    side = min(m, n)
    u, v = (np.linalg.qr(random.standard_normal((size, side)))[0] for size in (m, n))
    return u * np.geomspace(1, 1 / condition, side) @ v.T


def integers(random, *shape):
    return random.integers(-9, 10, shape).astype(float)


def assert_close(x, expected, ulps=1):
    np.testing.assert_allclose(x, expected, rtol=ulps * EPSILON, atol=0)


@pytest.mark.parametrize("condition", [1, 1e4, 1e8, 1e13])
@pytest.mark.parametrize("noise", [0, 1e-6, 1e3])
@pytest.mark.parametrize("shape", [(30, 6), (6, 6), (5, 12)])
def test_the_last_digit_is_right(random, shape, condition, noise):
    a = with_condition(random, *shape, condition)
    b = a @ random.standard_normal(shape[1]) + noise * random.standard_normal(shape[0])
    assert_close(solve(a, b).x, true_solution(a, b))


@pytest.mark.parametrize("condition", [1e3, 1e7])
def test_a_residual_that_dwarfs_the_fit_costs_no_digits(random, condition):
    a = with_condition(random, 30, 5, condition)
    b = a.sum(axis=1) + 100 * np.linalg.qr(a, mode="complete")[0][:, -1]
    assert_close(solve(a, b).x, true_solution(a, b))


@pytest.mark.parametrize("count", [15, 1_000_000])
def test_timestamps_get_the_right_slope(count):
    seconds = np.round(np.linspace(0, 3, count) * 2**20) / 2**20
    exact = solve(np.column_stack([np.ones(count), 1.7e9 + seconds]), 5 + 2 * seconds)
    assert (exact.rank, exact.x.tolist(), exact.residual_norm) == (2, [5 - 3.4e9, 2], 0)


@pytest.mark.parametrize("shape", [(9, 4), (4, 9)])
@pytest.mark.parametrize("b_scale", [1e-100, 1, 1e100])
@pytest.mark.parametrize("scales", [[1e100], [1e-100], [1e100, 1, 1e-100], [1e-8, 1e8, 1]])
def test_units_change_neither_rank_nor_accuracy(random, shape, scales, b_scale):
    a = random.standard_normal(shape) * np.resize(scales, shape[1])
    b = random.standard_normal(shape[0]) * b_scale
    exact, values = solve(a, b), true_singular_values(a)
    assert exact.rank == 4
    assert_close(exact.x, true_solution(a, b), ulps=100)
    assert_close(exact.condition, values[0] / values[-1], ulps=1000)
    assert_close(spectrum(exact).values, values, ulps=1000)


@pytest.mark.parametrize("shape", [(12, 7), (7, 7), (5, 9)])
@pytest.mark.parametrize("spread", [0, 10, 40, 300])
def test_dependent_columns_give_the_least_norm_in_their_own_units(random, shape, spread):
    left, right = integers(random, shape[0], 4), integers(random, 4, shape[1])
    right[:, 1], right[:, 2] = right[:, 0], 0
    right *= 2.0 ** random.integers(-spread, spread + 1, shape[1])
    a, b = left @ right, random.standard_normal(shape[0])
    expected = pseudo_inverse(precise(right)) * pseudo_inverse(precise(left)) * precise(b)
    exact, values = solve(a, b), true_singular_values(a)
    assert exact.rank == 4
    assert_close(exact.x, rounded(expected), ulps=100)
    assert_close(exact.condition, values[0] / values[3], ulps=1000)
    assert exact.row_space @ exact.row_space.T == pytest.approx(np.eye(4), abs=1e-14)


def test_the_noise_of_large_twins_does_not_stand_in_for_a_small_column(random):
    u, v = random.standard_normal((2, 10))
    exact = solve(np.column_stack([1e100 * u, 3e100 * u, 1e-100 * v]), 10 * u + v)
    assert_close(exact.x, [1e-100, 3e-100, 1e100], ulps=20)


def test_dummies_beside_timestamps_share_the_intercept_evenly():
    time, even = 1.7e9 + np.arange(16) / 4, np.arange(16) % 2
    exact = solve(np.column_stack([np.ones(16), even, 1 - even, time]), time - 1.5e9)
    assert_close(exact.x, [-1e9, -5e8, -5e8, 1])


@pytest.mark.parametrize("count", [10, 3000])
@pytest.mark.parametrize("constant", [[0], [1, 2], [0, 1, 2]], ids=["ones", "dummies", "both"])
def test_a_timestamp_is_not_taken_for_the_constant(random, count, constant):
    ticks, other = np.arange(float(count)), integers(random, count)
    levels = np.column_stack([np.ones(count), ticks % 2, 1 - ticks % 2])[:, constant]
    a = np.column_stack([levels, 1.7e15 + ticks, other])
    exact = solve(a, 2 * ticks + 5 * other)
    assert (exact.rank, exact.residual_norm) == (2 + min(len(constant), 2), 0)
    assert_close(exact.x[-2:], [2, 5])
    assert_close(exact.x[:-2], np.linalg.lstsq(levels, np.full(count, -3.4e15))[0], ulps=100)


def test_a_constant_with_rounding_in_it_is_still_dependent(random):
    parts = random.dirichlet(np.ones(5), 50)
    assert solve(np.column_stack([np.ones(50), parts.sum(axis=1)]), parts[:, 0]).rank == 1


@pytest.mark.parametrize("rank", [300, 440])
def test_a_large_matrix_with_a_clear_rank(random, rank):
    a, b = integers(random, 450, rank) @ integers(random, rank, 450), integers(random, 450)
    exact, (x, _, _, values) = solve(a, b), np.linalg.lstsq(a, b)
    assert (exact.rank, exact.condition) == (rank, pytest.approx(values[0] / values[rank - 1]))
    assert np.linalg.norm(exact.x - x) < 1e-10 * np.linalg.norm(x)
    assert a @ exact.row_space.T @ exact.row_space == pytest.approx(a, abs=1e-8)


KAHAN = (np.eye(150) - 0.285 * np.tri(150, k=-1).T) * np.sqrt(1 - 0.285**2) ** np.c_[:150]


@pytest.mark.parametrize(
    "a",
    [
        1 / (np.c_[:30] + np.r_[1:31]),
        1 / (np.c_[:20] + np.r_[1:41]),
        KAHAN * (1 - 1e-10) ** np.r_[:150],
        np.vander(np.linspace(0, 10, 300), 25),
    ],
    ids=["Hilbert", "wide Hilbert", "Kahan", "degree 24"],
)
def test_an_unclear_rank_does_not_spoil_the_fit(a):
    b = a.sum(axis=1)
    exact = solve(a, b)
    assert exact.rank < min(a.shape)
    assert np.linalg.norm(a @ exact.x - b) < 1e-12 * np.linalg.norm(b)
    assert exact.shortest


def test_the_fit_comes_before_the_least_norm():
    hours = np.linspace(20, 75, 30)
    a, b = np.vander(hours, 23, increasing=True), np.sin(hours / 20)
    exact = solve(a, b)
    assert not exact.shortest
    assert np.linalg.norm(a @ exact.x - b) < 0.01


@pytest.mark.parametrize("shape", [(1, 1), (7, 3), (3, 7)])
def test_zeros_give_zeros(random, shape):
    m, n = shape
    exact = solve(np.zeros(shape), np.ones(m))
    assert (exact.rank, exact.condition, exact.residual_norm) == (0, None, np.sqrt(m))
    assert exact.row_space.shape == spectrum(exact).directions.shape == (0, n)
    assert not exact.x.any()
    assert not solve(random.standard_normal(shape), np.zeros(m)).x.any()


@pytest.mark.parametrize("n", [1, 5, 300])
def test_the_identity_gives_b(random, n):
    b = random.standard_normal(n) * 10.0 ** random.integers(-100, 100, n)
    exact = solve(np.eye(n), b)
    assert np.array_equal(exact.x, b)
    assert exact.condition == pytest.approx(1, rel=1e-14)


@pytest.mark.parametrize("shape", [(3, 3), (50, 40), (5000, 60)])
def test_integer_problems_have_integer_answers(random, shape):
    a, x = integers(random, *shape), integers(random, shape[1])
    x[::3] = 0
    exact = solve(a, a @ x)
    assert np.array_equal(exact.x, x)
    assert exact.residual_norm == 0


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize(("m", "n"), [(7, 5), (5, 5), (3, 6), (4, 6)])
def test_an_integer_solution_of_least_norm_is_exact(seed, m, n):
    random = np.random.default_rng(seed)
    a = integers(random, m, 3) @ integers(random, 3, n)
    x = integers(random, m) @ a
    assert np.array_equal(solve(a, a @ x).x, x)


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize(("offset", "residual"), [(0, 1), (0, 2**30), (300, 1), (10**8, 1000)])
def test_large_problems_keep_their_digits_on_every_route(random, order, offset, residual):
    half, x = integers(random, 5000, 110) + offset, random.integers(1, 4, 110).astype(float)
    a, noise = np.vstack([half, half]), residual * integers(random, 5000)
    exact = solve(np.asarray(a, order=order), a @ x + np.concatenate([noise, -noise]))
    assert_close(exact.x, x, ulps=4)
    assert exact.residual_norm == pytest.approx(np.sqrt(2 * noise @ noise), rel=1e-12)


@pytest.mark.parametrize(
    ("m", "n", "rank"), [(50, 40, 40), (90, 8, 8), (90, 8, 5), (8, 30, 8), (700, 300, 300)]
)
def test_what_comes_with_the_solution(random, m, n, rank):
    a = random.standard_normal((m, rank)) @ random.standard_normal((rank, n))
    b, anywhere = random.standard_normal(m), random.standard_normal(n)
    exact, (_, values, directions) = solve(a, b), np.linalg.svd(a)
    assert exact.rank == rank
    assert exact.condition == pytest.approx(values[0] / values[rank - 1], rel=1e-10)
    assert exact.largest_singular_value == pytest.approx(values[0], rel=1e-13)
    assert abs(exact.stiffest_direction @ directions[0]) == pytest.approx(1, rel=1e-10)
    assert spectrum(exact).values == pytest.approx(values[:rank], rel=1e-10)
    assert np.abs(spectrum(exact).directions @ directions.T) == pytest.approx(
        np.eye(rank, n), abs=1e-8
    )

    matrix, target, offset = exact.reduced
    assert matrix is a if m < 2 * n else matrix.shape == (n, n) and matrix.flags.c_contiguous
    assert np.sum((matrix @ anywhere - target) ** 2) / 2 + offset == pytest.approx(
        np.sum((a @ anywhere - b) ** 2) / 2, rel=1e-12
    )
    assert np.linalg.lstsq(matrix, target)[0] == pytest.approx(exact.x, rel=1e-8)


@pytest.mark.parametrize(("m", "n", "condition"), [(40, 6, 1e10), (5000, 60, 500), (9000, 9, 1e6)])
def test_the_reduced_problem_is_as_accurate_as_qr_and_no_more(random, m, n, condition):
    a = with_condition(random, m, n, condition)
    exact = solve(a, a @ random.standard_normal(n))
    matrix, target, offset = exact.reduced
    error = np.linalg.norm(np.linalg.solve(matrix, target) - exact.x)
    assert 0 < error < 10 * condition * EPSILON
    assert offset < 1e-20


def test_the_reduced_problem_owes_nothing_to_the_solution(random, monkeypatch):
    a, b = random.standard_normal((30, 4)), random.standard_normal(30)
    before = solve(a, b).reduced
    monkeypatch.setattr("descent_lab.core.exact.auto.least_squares", lambda *_: (np.ones(4), 7.0))
    np.testing.assert_equal(solve(a, b).reduced, before)


def load(name):
    path = outside(f"files/{name}")
    if name == "well1850.mtx":
        return [
            scipy.io.mmread(io.BytesIO(each.read_bytes()), spmatrix=False)
            for each in (path, outside("files/well1850_rhs1.mtx"))
        ]
    found = scipy.io.loadmat(path, simplify_cells=True, spmatrix=False)
    if name == "crosswell.mat":
        return found["G"], found["dn"]
    if name == "biscuits.mat":
        return found["A_train"], found["y_train"][:, 1]
    return found["Problem"]["A"], found["Problem"]["b"]


@pytest.mark.parametrize(
    "name", ["illc1033.mat", "Maragal_1.mat", "well1850.mtx", "crosswell.mat", "biscuits.mat"]
)
def test_research_matrices(name):
    cases = json.loads(outside("files/expected.json").read_text())
    expected = next(case for case in cases if case["files"][0] == name)
    a, b = load(name)
    a = scipy.sparse.csr_array(a, dtype=float) if scipy.sparse.issparse(a) else a.astype(float)
    exact = solve(a, b.ravel())
    assert (exact.rank, exact.accuracy) == (expected["rank"], None)
    assert np.linalg.norm(exact.x) == pytest.approx(expected["solution_norm"], rel=1e-8)
    assert exact.residual_norm == pytest.approx(
        expected["residual_norm"], abs=1e-9 * np.linalg.norm(b)
    )


def test_a_solution_out_of_range_is_refused():
    with pytest.raises(InputError, match="units"):
        solve(np.array([[1e-200]]), np.array([1e200]))


def test_it_can_be_cancelled(random):
    def cancel(activity, fraction):
        raise Cancelled

    with pytest.raises(Cancelled):
        solve(random.standard_normal((9, 3)), np.ones(9), cancel)


def test_small_problems_do_not_import_scipy():
    script = (
        "import sys, numpy; from descent_lab.core.exact import auto, comparison, regression;"
        "auto.solve(numpy.eye(50, 40), numpy.ones(50)); sys.exit('scipy' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
