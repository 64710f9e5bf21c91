import numpy as np
import pytest
from fixtures.cases import Arrays, gaussian, performed, poisson
from scipy import sparse

from descent_lab.core.basics.notes import Block
from descent_lab.core.exact import auto
from descent_lab.core.reporting.report.document import lab_report

QR = "Householder QR, with iterative refinement"
CHOLESKY = "Cholesky, with iterative refinement"
LU = "Sparse LU, with iterative refinement"


def method_in_report(subject, **changes):
    parts = lab_report(performed(subject, rules={"steps": 1}, **changes), [])
    texts = [span.text for part in parts if isinstance(part, Block) for span in part.spans]
    (said,) = (text for text in texts if "Method for x*: " in text)
    return said.partition("Method for x*: ")[2].removesuffix(".")


def stretched(rows, columns):
    """Its first two columns are too alike for AᵀA."""
    a, b = gaussian(rows, columns)
    a[:, 1] = a[:, 0] + 1e-7 * a[:, 1]
    return a, b


@pytest.mark.parametrize(
    ("system", "method"),
    [
        (gaussian(9, 3), QR),
        (gaussian(3, 9), QR),
        ((np.ones((5, 2)), np.arange(5.0)), QR),
        ((poisson(3), np.ones(9)), QR),
        (gaussian(1200, 100), CHOLESKY),
        (gaussian(100, 1200), CHOLESKY),
        (stretched(1200, 100), QR),
        ((poisson(18), np.ones(324)), LU),
    ],
)
def test_the_report_names_the_method_that_found_the_solution(system, method):
    assert method_in_report(Arrays(*system)) == method


def test_the_report_names_a_method_that_was_chosen():
    assert method_in_report("three-points", exact="givens") == "Givens QR"


def test_the_report_names_the_method_for_a_problem_too_large_to_factorise(monkeypatch):
    monkeypatch.setattr(auto, "can_factorise", lambda a: False)
    a, b = gaussian(30, 4)
    assert method_in_report(Arrays(a, b)) == "LSQR"
    assert method_in_report(Arrays(sparse.csr_array(a), b)) == LU
    assert method_in_report(Arrays(sparse.csr_array(a[:, [0, 1, 1]]), b)) in (LU, "LSQR")
