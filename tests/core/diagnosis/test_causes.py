import numpy as np
import pytest
import scipy.sparse
from fixtures.cases import added_to, as_table, performed, traced
from fixtures.later_stalls import LATER
from fixtures.nist_curves import SETS, columns_of
from fixtures.stalled_runs import RUNS, is_mended
from fixtures.stalls import TUNED, Case, drawn
from scipy.optimize import rosen, rosen_der

import descent_lab as dl
from descent_lab.core.analysis.verdicts import mended, verdict_on
from descent_lab.core.basics.errors import Cancelled
from descent_lab.core.diagnosis.causes import diagnose
from descent_lab.core.reporting.plain_text import plain_text
from descent_lab.core.reporting.summary import summary
from descent_lab.core.running import results
from descent_lab.core.sources.data import Data
from descent_lab.core.sources.formula import Formula


def test_a_sample_of_every_family_is_named_and_has_its_evidence():
    """SciPy ends elsewhere on other systems, so a few misses are allowed."""
    missed = {"stalls": [], "sound": []}
    for cause in TUNED:
        for family in (*TUNED[cause], *LATER[cause]):
            verdict = drawn(family, 0).verdict()
            if next(iter(verdict.causes), None) != cause:
                missed["stalls" if cause else "sound"].append((family.__name__, verdict.causes))
            for finding in verdict.findings:
                assert "x" in str(finding.sentence)
                assert all(np.isfinite(curve.y).any() for curve in finding.evidence.curves)
    assert len(missed["stalls"]) <= 3 and len(missed["sound"]) <= 1, missed


@pytest.mark.parametrize("cause", ["wrong-gradient", "scaling", "ill-conditioned", "plateau"])
def test_the_remedy_reaches_the_minimum(cause):
    case = drawn(TUNED[cause][0], 1)
    assert is_mended(case, case.verdict().findings[0].remedy)


@pytest.mark.parametrize("cause", RUNS)
def test_a_rate_or_batches_are_blamed_and_mended(cause):
    verdict = RUNS[cause](np.random.default_rng(0)).runs[0].verdict
    assert verdict.causes == [cause]
    assert verdict.mend().runs[0].relative_error < 1e-3


@pytest.mark.parametrize(
    ("formula", "cause"), [("log(x) + y^2", "domain-edge"), ("abs(x) + abs(y)", "kink")]
)
def test_a_search_that_is_wedged_is_told_why(formula, cause):
    assert verdict_on(traced(Formula(formula), "steepest-descent")).causes == [cause]


@pytest.mark.parametrize("name", ["Lanczos1", "MGH10", "Misra1a"])
def test_a_certified_fit_is_sound(name):
    known = SETS[name]
    data = Data(pasted=as_table(**columns_of(name)))
    certified = np.array(known["certified"], float)
    problem = added_to(data, model=known["formula"]).setup.problem
    assert diagnose(problem.objective, problem.names, certified).is_sound


def test_a_point_that_is_not_a_number_has_left_the_domain():
    objective = Case(rosen, rosen_der, np.ones(2)).objective()
    verdict = diagnose(objective, ("a", "b"), np.array([1, np.nan]))
    assert verdict.causes == ["domain-edge"] and "step in b has" in verdict.sentence


def test_a_start_in_float32_that_scipy_never_leaves_is_noise():
    case = Case(lambda x: np.float32(x[0]) ** 2, None, np.ones(1))
    assert case.verdict().causes == ["noise"]


def test_a_huge_number_in_place_of_f_is_an_edge():
    case = Case(lambda x: 1e25 if x[0] < 1 else x @ x, None, np.array([1 + 1e-7, 0.5]))
    assert case.verdict().causes == ["domain-edge"]


def test_one_wrong_component_of_ten_thousand_is_named():
    signs = np.where(np.arange(10_000) == 777, -1, 1)
    case = Case(lambda x: np.cosh(x).sum(), lambda x: signs * np.sinh(x), np.linspace(1, 2, 10_000))
    verdict = case.verdict()
    assert "wrong in x778:" in verdict.sentence and verdict.evaluations < 1000


def test_conjugate_gradient_that_ends_far_off_on_a_sparse_problem_is_told_why():
    a = scipy.sparse.diags_array([-1.0, 2, -1], offsets=[-1, 0, 1], shape=(1000, 1000)).tocsr()
    result = dl.run(a, a @ np.ones(1000), solvers="conjugate-gradient", stop={"steps": 200})
    assert result.runs[0].relative_error > 0.5
    assert result.to_dict()["runs"][0]["causes"] == ["ill-conditioned"]


def test_the_budget_holds_and_what_was_ruled_out_is_said():
    calls = []
    case = Case(lambda x: calls.append(x) or rosen(x), rosen_der, np.array([-1.2, 1]))
    verdict = case.verdict(budget=150)
    assert len(calls) <= 151 and verdict.evaluations <= 150
    assert verdict.is_cut_short and "Ruled out: wrong-gradient" in verdict.sentence


def test_it_can_be_cancelled():
    def progress(activity, fraction):
        if fraction > 0.005:
            raise Cancelled

    with pytest.raises(Cancelled):
        Case(rosen, None, np.zeros(5)).verdict(progress=progress)


def test_f_is_never_called_outside_its_bounds():
    def f(x):
        assert (x >= 1).all()
        return x @ x

    assert Case(f, None, np.ones(3), low=np.ones(3)).verdict().is_sound


def test_the_json_and_the_table_give_the_verdict_and_the_remedy_stands_beside_the_run():
    result = performed("rosenbrock", "steepest-descent", rules={"steps": 1000})
    verdict = verdict_on(result.entries[0].trace)
    assert summary(result)["runs"][0]["causes"] == ["ill-conditioned"]
    assert "narrow valley along x and y" in plain_text(result)
    stalled, remedy = results.perform(mended(result.experiment, verdict.findings[0].remedy)).entries
    assert stalled.trace["error"][-1] > 0.01 and remedy.trace["error"][-1] < 1e-8
    assert remedy.trace.outcome.name == "stationary" and verdict_on(remedy.trace).is_sound
