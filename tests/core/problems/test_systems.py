"""Symmetric positive definite systems, and preconditioning."""

import numpy as np
import pytest
from fixtures.cases import Arrays, Quartic, gaussian, iterates, performed, poisson, traces
from scipy import sparse
from scipy.sparse.linalg import cg

import descent_lab as dl
from descent_lab.core.analysis import theory
from descent_lab.core.analysis.notices import notices
from descent_lab.core.analysis.verdicts import mended, verdict_on
from descent_lab.core.basics.errors import InputError
from descent_lab.core.experiment.description import Run
from descent_lab.core.running import results

norm = np.linalg.norm
UNITS = np.logspace(0, 2, 25)
GRID = poisson(5)
UNEVEN = sparse.csr_array(GRID * UNITS * UNITS[:, None])
B = np.random.default_rng(0).standard_normal(25)
THREE = ("gradient-descent", "steepest-descent", "conjugate-gradient")
PRECONDITIONED = [f"{name}:precondition=true" for name in THREE]
storages = pytest.mark.parametrize("a", [UNEVEN, UNEVEN.toarray()], ids=["sparse", "dense"])


@storages
@pytest.mark.parametrize("precondition", [False, True])
def test_conjugate_gradient_is_scipys(a, precondition):
    solver, theirs = f"conjugate-gradient:precondition={precondition}", []
    inverse = sparse.diags_array(1 / a.diagonal()) if precondition else None
    cg(a, B, M=inverse, maxiter=6, rtol=0, callback=lambda x: theirs.append(x.copy()))
    result = dl.run(a, B, system=True, solvers=solver, stop="steps=2000")
    (run,), best = result.runs, np.linalg.solve(UNEVEN.toarray(), B)
    assert run.iterates[1:7] == pytest.approx(np.array(theirs), rel=1e-9)
    assert result.exact.x == pytest.approx(best, rel=1e-12)
    assert result.exact.objective == pytest.approx(-best @ B / 2)
    assert run.gap == pytest.approx(run.objective - result.exact.objective, abs=1e-13)
    assert run.outcome == "stationary" and run.error[-1] < 1e-13 * norm(best)


@storages
def test_jacobi_and_gauss_seidel_are_the_textbooks(a):
    matrix = UNEVEN.toarray()
    solvers = [PRECONDITIONED[0], "coordinate-descent", "coordinate-descent:one_at_a_time=true"]
    jacobi, seidel, single = dl.run(a, B, system=True, solvers=solvers, stop="steps=25").runs
    old, new = np.zeros(25), np.zeros(25)
    for k in 1, 2, 3:
        old = old + (B - matrix @ old) / matrix.diagonal()
        for i in range(25):
            new[i] += (B[i] - matrix[i] @ new) / matrix[i, i]
        assert jacobi.iterates[k] == pytest.approx(old) and seidel.iterates[k] == pytest.approx(new)
    assert single.x == pytest.approx(seidel.iterates[1])
    assert "This is Jacobi's method." in jacobi.remarks and "Gauss-Seidel" in seidel.remarks[0]


def test_the_default_rate_is_damped_where_jacobi_would_diverge():
    (run,) = dl.run(np.eye(4) + 3, B[:4], system=True, solvers=PRECONDITIONED[0]).runs
    assert run.settings["learning_rate"] == pytest.approx(4 / 13) and run.error[-1] < 1e-12


@pytest.mark.parametrize("store", [np.array, sparse.csr_array])
@pytest.mark.parametrize(
    ("a", "options", "cause"),
    [
        ([[2, 1, 0], [1, 2, 1]], {}, "square A, not 2 × 3"),
        ([[2, 1], [0, 2]], {}, "row 1 has 1 in column 2, but row 2 has 0"),
        ([[2, 1], [1, -2]], {}, "diagonal has .2 in row 2"),
        ([[1, 2], [2, 1]], {}, "not positive definite"),
        ([[1, -1], [-1, 1]], {}, "singular"),
        ([[2, 1], [1, 2]], {"standardise": True}, "symmetry"),
        ([[2, 1], [1, 2]], {"loss": "huber"}, "takes no model"),
    ],
)
def test_any_other_matrix_is_refused_with_the_cause(a, options, cause, store):
    with pytest.raises(InputError, match=cause):
        dl.run(store(np.array(a, float)), np.array([1.0, 2]), system=True, **options)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"system": True},
        {"system": True, "ridge": 3},
        {"system": True, "bounds": (0, np.inf)},
        {"ridge": 3},
        {"lasso": 0.5},
        {"loss": "huber"},
    ],
    ids=str,
)
def test_preconditioned_runs_reach_the_minimum_within_theorys_bounds(options):
    a, b = gaussian(40, 4)
    a *= np.logspace(0, 3, 4)
    if "system" in options:
        a, b = a.T @ a, a.T @ b
    solvers = PRECONDITIONED[:1] if options.keys() & {"bounds", "lasso"} else PRECONDITIONED
    result = dl.run(a, b, solvers=solvers, stop="steps=150", **options)
    for run, entry in zip(result.runs, result.recorded.entries, strict=True):
        assert run.error[-1] < 1e-7 * norm(result.exact.x)
        bound = theory.gap_bound(entry.trace, np.arange(run.steps + 1))
        assert (bound is None) == bool(options.keys() & {"bounds", "lasso", "loss"})
        assert bound is None or (run.gap <= bound * (1 + 1e-9) + 1e-25).all()


def test_the_stable_rate_is_that_of_the_scaled_problem():
    a, b = gaussian(40, 4)
    limit = 2 / norm(a / norm(a, axis=0), 2) ** 2
    rates = ({"precondition": True, "learning_rate": share * limit} for share in (0.98, 1.02))
    under, over = traces(Arrays(a * UNITS[::8], b), *(Run(THREE[0], rate) for rate in rates))
    assert theory.stable_rate(under) == pytest.approx(limit)
    assert under["error"][-1] < 1e-9 and over.outcome.name == "diverged"


def test_preconditioning_is_off_with_a_reason_where_it_would_be_wrong():
    blind = performed(Quartic(), Run(THREE[0], {"precondition": True}))
    assert not blind.entries and "Hessian's diagonal" in notices(blind)[0]
    with pytest.raises(InputError, match="keeps to bounds"):
        dl.run(formula="x^2 + 9y^2", subject_to="x + y = 1", solvers=PRECONDITIONED[0])


def test_preconditioning_is_suggested_only_where_the_scales_are_the_trouble():
    a, b = gaussian(40, 4)
    result = performed(Arrays(a * np.logspace(0, 3, 4), b))
    finding = verdict_on(result.entries[0].trace).finding
    assert (finding.cause, finding.remedy.settings) == ("scaling", {"precondition": True})
    raced = results.perform(mended(result.experiment, finding.remedy))
    assert iterates(raced.entries[1].trace)[-1] == pytest.approx(result.setup.reference.x)
    assert verdict_on(raced.entries[1].trace).causes == []
    assert "scaling" not in verdict_on(performed("course").entries[0].trace).causes
