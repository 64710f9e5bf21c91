import json
import math
from dataclasses import replace

import numpy as np
import pytest
from fixtures.cases import Arrays, gaussian, performed, traced

from descent_lab.core.analysis import diagnostics
from descent_lab.core.analysis.notices import notices
from descent_lab.core.analysis.verdicts import verdict_on
from descent_lab.core.basics.errors import InputError
from descent_lab.core.exact.auto import solve
from descent_lab.core.experiment import examples
from descent_lab.core.experiment.description import Run
from descent_lab.core.problems.design import Design
from descent_lab.core.problems.fitting import Fitting
from descent_lab.core.problems.observations import Observations
from descent_lab.core.problems.system import LinearSystem
from descent_lab.core.references.finding import find
from descent_lab.core.reporting import tables
from descent_lab.core.reporting.summary import summary
from descent_lab.core.sources.formula import Formula

A, B = gaussian(12, 4)
ODD = [Formula("x + y"), Formula("(x + y)^2"), Arrays(np.zeros((2, 2)), np.zeros(2))]


@pytest.mark.sweep
@pytest.mark.parametrize("subject", [*examples.EXAMPLES, *ODD], ids=lambda s: str(s)[:24])
def test_the_summary_is_strict_json_and_the_tables_are_whole(subject):
    wild = Run("gradient-descent", {"learning_rate": 1e200})
    result = performed(subject, "adam", wild, rules={"steps": 20})
    output = json.loads(json.dumps(summary(result), allow_nan=False))
    assert output["problem"].keys() >= {"rows", "columns", "rank", "condition"}
    for run, entry in zip(output["runs"], result.entries, strict=True):
        assert run.keys() >= {"solver", "outcome", "steps", "x", "objective", "error"}
        assert run["x"] == list(result.setup.problem.reported(entry.trace.state(20).x))
    trace = result.entries[0].trace
    steps = tables.iterates_table(trace)
    assert len(steps.rows) == trace.steps + 1
    for headers, rows in tables.results_table(result), steps:
        assert {len([*map(tables.cell_text, row)]) for row in rows} == {len(headers)}


def test_a_penalty_is_pointed_out_and_leads_to_the_ridge_solution():
    trace = traced(Arrays(A, B), Run("proximal-gradient-descent", {"l2": 3.0}))
    assert "different point" in diagnostics.remarks(trace)[0]
    ridge = np.linalg.solve(A.T @ A + 3 * np.eye(4), A.T @ B)
    assert trace.state(trace.steps).x == pytest.approx(ridge)


def test_where_solutions_are_many_error_is_to_the_nearest():
    result = performed(Arrays(np.ones((1, 2)), np.array([2.0])), start=(5, 0))
    trace = result.entries[0].trace
    assert "not unique" in notices(result)[0]
    assert trace["error"][:2] == pytest.approx([3 / 2**0.5, 0])
    assert trace.state(1).x == pytest.approx([3.5, -1.5])


def test_an_error_rule_that_can_never_hold_is_pointed_out():
    result = performed("backprop", Run("adam", rules={"error": 0.1, "steps": 3}))
    assert "error rule never holds" in notices(result)[0]


def test_another_method_supplies_x_and_says_what_it_lost():
    a = np.vander(np.linspace(1, 2, 12), 6)
    auto, cholesky = (performed(Arrays(a, B), "newton", exact=way) for way in ("auto", "cholesky"))
    assert "lost digits" in notices(cholesky)[0]
    trace, off = cholesky.entries[0].trace, cholesky.setup.reference.x - auto.setup.reference.x
    assert trace["error"][-1] == pytest.approx(np.linalg.norm(off), rel=1e-3)
    assert np.array_equal(trace["gap"], auto.entries[0].trace["gap"])
    with pytest.raises(InputError, match="singular after rounding"):
        performed("lauchli", exact="cholesky")


def doubtful(**findings):
    system, names = LinearSystem(A, B, replace(solve(A, B), **findings)), ("x",) * A.shape[1]
    return find(Fitting(Design(Observations(A, B, names), names, system))).reference()


@pytest.mark.parametrize(
    ("findings", "words"),
    [
        ({"shortest": False}, "columns of unit length"),
        ({"accuracy": 1e-9}, "relative error of about 1 × 10⁻⁹"),
        ({"accuracy": 1.0}, "none of its digits is sure"),
    ],
)
def test_a_doubtful_solution_says_why(findings, words):
    assert words in str(doubtful(**findings).remarks[-1])


def test_a_rough_solution_is_not_trusted_for_the_gap():
    reference = doubtful(accuracy=1.0, rank=None, condition=None, x=np.ones(4))
    assert reference.gaps is None


def test_a_condition_number_beyond_a_double():
    result = performed(Arrays(np.diag([1e150, 1e-170]), np.array([1.0, 0])))
    assert result.setup.problem.system.exact.condition == math.inf
    assert "condition above 1e308" in map(str, result.setup.problem.facts)
    assert summary(result)["problem"]["condition"] is None


def test_copied_cells_keep_their_digits_and_text_stays_text():
    text = tables.spreadsheet_text([["=1+1", np.float64(-1 / 3), math.nan, tables.Share(0.5), 7]])
    assert text == "'=1+1\t-0.3333333333333333\t\t0.5\t7\n"


def test_a_run_on_a_minimum_that_was_not_listed_is_not_called_early():
    rules = {"gradient-norm": 1e-9, "steps": 5000}
    trace = traced(Formula("sin(x) + sin(y)"), Run("adam", {"learning_rate": 5}), rules=rules)
    assert trace["objective"][-1] == pytest.approx(-2) and trace["error"][-1] < 1e-8
    assert verdict_on(trace).causes == []
