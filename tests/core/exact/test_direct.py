import math

import numpy as np
import pytest
import scipy.sparse

from descent_lab.core.exact import comparison
from descent_lab.core.exact.auto import solve
from descent_lab.core.exact.comparison import compare_direct, time_runs
from descent_lab.core.exact.direct import METHODS, Breakdown, correct_digits, solve_directly

LAUCHLI = np.vstack([np.ones(3), 1e-8 * np.eye(3)])


def reasons(a, b):
    """Why each method that breaks down does."""
    exact, found = solve(a, b), {}
    for name in METHODS:
        try:
            solve_directly(name, a, b, exact)
        except Breakdown as breakdown:
            found[name] = breakdown.reason
    return found


@pytest.mark.parametrize("name", METHODS)
@pytest.mark.parametrize("shape", [(1, 1), (7, 1), (6, 6), (37, 10)])
@pytest.mark.parametrize("kind", [np.array, np.asfortranarray, scipy.sparse.csr_array])
@pytest.mark.parametrize("scale", [1e-100, 1, 1e100])
def test_every_method_solves_an_easy_problem(name, shape, kind, scale):
    random = np.random.default_rng(1)
    entries = scale * (random.integers(-1, 2, shape) + 5 * np.eye(*shape))
    a, b = kind(entries), random.standard_normal(shape[0])
    x = solve_directly(name, a, b, solve(a, b))
    assert correct_digits(x, np.linalg.lstsq(entries, b)[0]) > 13
    assert not (a != entries).sum()


def test_lauchli_defeats_the_gram_matrix_but_not_qr():
    assert reasons(LAUCHLI, LAUCHLI @ [1, 2, 3]) == {
        "inverse": "AᵀA is singular after rounding",
        "cholesky": "AᵀA is singular after rounding",
        "gram-schmidt": "Q's columns are no longer orthogonal after rounding",
    }


@pytest.mark.parametrize(
    ("a", "reason"),
    [(np.ones((4, 2)), "dependent"), (np.zeros((4, 2)), "dependent"), (np.eye(4, 5), "fewer rows")],
)
def test_only_the_svd_copes_without_full_rank(a, reason):
    found = reasons(a, np.arange(4.0))
    assert set(METHODS) - set(found) == {"svd"}
    assert all(reason in text for text in found.values())


def test_overflow_is_named():
    found = reasons(1e200 * np.eye(2), np.ones(2))
    assert found == dict.fromkeys(["inverse", "cholesky"], "AᵀA overflows")


def test_a_huge_sparse_matrix_is_not_made_dense():
    found = reasons(scipy.sparse.eye_array(10_000, format="csr"), np.ones(10_000))
    assert found == dict.fromkeys(METHODS, "A is too large to make dense")


def test_a_solution_of_zero_is_not_mistaken_for_noise():
    assert not reasons(np.array([[1.0, 1], [1, 2], [1, 3]]), np.array([1.0, -2, 1]))


@pytest.mark.parametrize(
    ("x", "reference", "digits"),
    [(1.001, 1, 3), (2, 2, 16), (0, 0, 16), (1, 0, 0), (-5, 1, 0), (np.nan, 1, 0)],
)
def test_correct_digits(x, reference, digits):
    assert correct_digits(np.array([x], float), np.array([reference], float)) == pytest.approx(
        digits
    )


def test_the_comparison_shows_what_the_textbook_predicts():
    a = np.vander(np.linspace(0, 1, 30), 8)
    b = a.sum(axis=1)
    rows = dict(zip(METHODS, compare_direct(a, b, solve(a, b)), strict=True))
    loss = {name: row.orthogonality_loss for name, row in rows.items()}
    assert rows["cholesky"].distance > 100 * rows["householder"].distance
    assert math.isnan(loss["cholesky"])
    assert loss["gram-schmidt"] > loss["modified-gram-schmidt"] > 1e-14
    assert max(loss["householder"], loss["givens"], loss["svd"]) < 1e-14
    assert all(row.timing.mean > 0 and row.gradient_norm < 1e-3 for row in rows.values())


def test_a_breakdown_has_a_reason_and_no_figures():
    inverse, *_ = compare_direct(LAUCHLI, np.ones(4), solve(LAUCHLI, np.ones(4)))
    assert inverse.breakdown == "AᵀA is singular after rounding"
    assert math.isnan(inverse.distance)


@pytest.mark.parametrize(("seconds", "repeats"), [(0.125, 20), (1, 4), (30, 1)])
def test_slow_work_is_timed_fewer_times(seconds, repeats, monkeypatch):
    runs = []
    monkeypatch.setattr(comparison, "perf_counter", lambda: sum(runs))
    timing = time_runs(lambda progress: runs.append(seconds))
    assert (timing.mean, timing.repeats) == (seconds, repeats)


def test_waiting_in_a_report_is_not_timed(monkeypatch):
    spent = []
    monkeypatch.setattr(comparison, "perf_counter", lambda: sum(spent))

    def work(progress):
        spent.append(0.125)
        progress("Working", None)

    assert time_runs(work, lambda activity, fraction: spent.append(1)).mean == 0.125
