import re

import numpy as np
import pytest
import scipy.sparse
from fixtures.cases import added_to, as_table, performed, traced
from fixtures.later_stalls import LATER
from fixtures.nist_curves import SETS, columns_of
from fixtures.stalled_runs import RUNS, is_mended
from fixtures.stalls import TUNED, Case, drawn
from scipy.optimize import OptimizeResult, least_squares, linprog, rosen, rosen_der

import descent_lab as dl
from descent_lab.core.analysis.verdicts import mended, verdict_on
from descent_lab.core.basics.errors import Cancelled
from descent_lab.core.diagnosis.causes import diagnose
from descent_lab.core.reporting.plain_text import plain_text
from descent_lab.core.reporting.summary import summary
from descent_lab.core.running import results
from descent_lab.core.sources.data import Data
from descent_lab.core.sources.formula import Formula
from descent_lab.core.sources.models.typed_model import TypedModel


@pytest.mark.sweep
@pytest.mark.parametrize(("offset", "most"), [(0, 3), (1000, 7)])
def test_a_sample_of_every_family_is_named_and_has_its_evidence(offset, most):
    """SciPy ends elsewhere on other systems, so a few misses are allowed."""
    missed = {"stalls": [], "sound": []}
    for cause in TUNED:
        for family in (*TUNED[cause], *LATER[cause]):
            case = drawn(family, 0)
            verdict = (case if case.lasso else case.shifted(offset)).verdict()
            if next(iter(verdict.causes), None) != cause:
                missed["stalls" if cause else "sound"].append((family.__name__, verdict.causes))
            if finding := verdict.finding:
                is_shared = len(case.x) > 6 and finding.cause == "stopped-early"
                assert re.search(r"x|\d unknowns", str(finding.sentence)) or is_shared
                assert all(np.isfinite(curve.y).any() for curve in finding.evidence.curves)
    assert len(missed["stalls"]) <= most and len(missed["sound"]) <= 1, missed


@pytest.mark.parametrize("cause", ["wrong-gradient", "scaling", "ill-conditioned", "plateau"])
def test_the_remedy_reaches_the_minimum(cause):
    case = drawn(TUNED[cause][0], 1)
    assert is_mended(case, case.verdict().finding.remedy)


@pytest.mark.parametrize(("unit", "ratio"), [(320, "320"), (1000, "1000"), (4e5, "4 × 10⁵")])
def test_the_ratio_of_two_scales_is_the_true_one(unit, ratio):
    trace = traced(Formula(f"(x/{unit} - 3)^2 + (y - 2)^2"), "gradient-descent")
    assert f"x must move {ratio} times as far as y" in verdict_on(trace).sentence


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
    assert result.runs[0].verdict.mend().runs[0].relative_error < 1e-6


def test_a_long_valley_that_no_remedy_is_sure_of_says_so():
    def f(x):
        return np.sum(np.diff(x - 1, 2, prepend=0, append=0) ** 2) / 2

    def grad(x):
        return np.diff(np.diff(x - 1, 2, prepend=0, append=0), 2, prepend=0, append=0)

    verdict = Case(f, grad, 1 + np.sin(np.linspace(0, np.pi, 502))[1:-1]).verdict()
    assert verdict.causes == ["ill-conditioned"] and "Any solver here may" in verdict.sentence


@pytest.mark.parametrize("offset", [1550, 1e6, 1.7e9])
def test_a_parabola_far_from_the_origin_is_not_at_its_minimum(offset):
    formula, solver = f"(x - {offset})^2 + (y - 2)^2", "gradient-descent:learning_rate=1e-7"
    (run,) = dl.run(formula=formula, start=(offset + 10, 2), solvers=solver).runs
    assert run.causes == ["rate-too-low"]
    case = Case(lambda x: (x[0] - offset) ** 2 + (x[1] - 2) ** 2, None, np.array([offset + 4.0, 2]))
    assert case.verdict().causes == ["stopped-early"]
    assert offset > 1e6 or case.in_units(factor=1e-7).verdict().causes


@pytest.mark.parametrize(("offset", "unit"), [(1e3, 1), (1e5, 1), (1.7e9, 1), (1550, 1e-9)])
def test_a_peak_is_judged_by_its_width_wherever_it_lies(offset, unit):
    t = np.linspace(-2, 3, 40)

    def f(p):
        return np.sum((p[0] * np.exp(-((t + offset - p[1] / unit) ** 2)) - 2 * np.exp(-t * t)) ** 2)

    assert Case(f, None, np.array([2, offset * unit])).verdict().is_sound
    verdict = Case(f, None, np.array([2, (offset + 0.6) * unit])).verdict()
    assert verdict.causes[0] in ("stopped-early", "scaling") and "x2" in verdict.sentence


def test_the_one_minimum_of_absolute_residuals_is_not_called_one_of_many():
    t, eye = np.linspace(0, 1, 40), np.eye(40)
    a, b = np.vander(t, 6), 3 * np.exp(-6 * t) + np.random.default_rng(5).normal(0.5, 0.02, 40)
    rows = np.block([[a, -eye], [-a, -eye]])
    x = linprog([0] * 6 + [1] * 40, rows, np.append(b, -b), bounds=(None, None)).x[:6]
    assert Case(lambda x: abs(a @ x - b).sum(), None, x).verdict().causes == ["kink"]


@pytest.mark.parametrize(("side", "bound"), [(1, "x1 ≥ 0.5"), (-1, "x1 ≤ 0.5")])
def test_an_edge_is_given_as_a_bound_and_the_other_unknowns_are_mended(side, bound):
    x = np.array([0.5 + side * 1e-9, 0.004])
    case = Case(lambda x: np.sqrt(side * (x[0] - 0.5)) + (x[1] - 2) ** 2, None, x, 0.0)
    _, sentence, evidence, remedy = case.verdict().finding
    assert f"Add the bound {bound}." in str(sentence) and is_mended(case, remedy)
    (curve,) = evidence.curves
    assert np.isnan(curve.y[side * curve.x < 0]).all()
    assert np.isfinite(curve.y[side * curve.x > 0]).all()


def test_a_line_against_years_is_a_valley_that_rescaling_leaves():
    years = np.linspace(2000, 2020, 30)
    x = np.array([0, 1.542e-3])
    case = Case(lambda x: np.mean((x[0] + x[1] * years - (years / 100 - 17)) ** 2), None, x)
    assert case.verdict().causes == ["ill-conditioned"]


@pytest.mark.parametrize("x", [(0, 0, 0.93), (3e-59, 5e-82, 1.36)])
def test_ground_that_curves_up_is_no_saddle_for_a_fall_far_away(x):
    case = Case(lambda x: x[0] ** 2 + x[2] * x[1] ** 2, None, np.array(x))
    assert case.verdict().causes in (["unidentifiable"], ["unbounded"])  # both are true


def test_a_plateau_that_the_remedy_crosses_is_not_told_to_start_elsewhere():
    verdict = Case(lambda x: -np.exp(-np.sum((x - 5) ** 2)), None, np.ones(2)).verdict()
    assert verdict.finding.remedy and "falls further on" in verdict.sentence


def test_a_wrong_gradient_is_drawn_at_its_own_size_beside_a_few_right_ones():
    x, signs = np.linspace(1, 2, 20), np.where(np.arange(20) == 7, -1, 1)
    evidence = Case(lambda x: x @ x, lambda x: 2 * signs * x, x).verdict().finding.evidence
    assert len(evidence.names) == 4 and evidence.names[0] == "x8"
    assert [curve.y[0] for curve in evidence.curves] == pytest.approx([2 * x[7], -2 * x[7]])


def test_an_unstable_rate_is_said_once():
    result = dl.run(formula="x^2 + y^2", solvers="gradient-descent:learning_rate=3")
    assert "the largest stable rate is 1." in result.runs[0].verdict.sentence
    assert repr(result).count("largest stable rate") == 1


def test_success_at_a_point_that_is_all_nan_has_left_the_domain():
    """As in SciPy's issue 9640."""
    result = OptimizeResult(x=np.full(3, np.nan), fun=1e25, success=True)
    assert dl.diagnose(lambda x: x @ x if (x > 0).all() else 1e25, result).causes == ["domain-edge"]


def test_the_budget_holds_and_what_was_ruled_out_is_said():
    calls = []
    case = Case(lambda x: calls.append(x) or rosen(x), rosen_der, np.array([-1.2, 1]))
    verdict = case.verdict(budget=150)
    assert len(calls) <= 151 and verdict.evaluations <= 150
    assert verdict.is_cut_short and "Ruled out: wrong-gradient" in verdict.sentence
    assert case.verdict(budget=5).sentence.endswith("Give a gradient, or a larger budget.")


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
    stalled, remedy = results.perform(mended(result.experiment, verdict.finding.remedy)).entries
    assert stalled.trace["error"][-1] > 0.01 and remedy.trace["error"][-1] < 1e-8
    assert remedy.trace.outcome.name == "stationary" and verdict_on(remedy.trace).is_sound


def test_a_plateau_names_only_what_f_ignores_and_its_fall_can_be_seen():
    t = np.linspace(0, 60, 80)
    y = 20 + 70 * np.exp(-t / 15)
    x = np.array([y[1:].mean(), y[0] - y[1:].mean(), 0.01])
    case = Case(lambda x: np.sum((x[0] + x[1] * np.exp(-t / x[2]) - y) ** 2) / 2, None, x, 0.0)
    cause, sentence, evidence, _ = case.verdict().finding
    assert cause == "plateau" and "level in x3," in str(sentence)
    assert evidence.ceiling < -3 * np.nanmin(evidence.curves[0].y)


def test_a_decay_that_has_turned_into_a_line_has_run_off():
    t = np.linspace(0, 5e-3, 80)
    v = 3 * np.exp(-t / 8e-4) + 0.5
    x = least_squares(lambda p: p[0] * np.exp(-t / p[1]) + p[2] - v, [1, 1, 1]).x
    assert abs(x[0]) > 1e3
    case = Case(lambda p: np.sum((p[0] * np.exp(-t / p[1]) + p[2] - v) ** 2) / 2, None, x)
    assert case.verdict().causes in (["unbounded"], ["ill-conditioned"])
    model = TypedModel("a*exp(-t/tau) + c")
    data = Data(pasted=as_table(t=t, v=v))
    result = performed(data, "levenberg-marquardt", modifiers=(model,), start=(1.0, 1.0, 1.0))
    verdict = verdict_on(result.entries[0].trace)
    assert verdict.causes == ["unbounded"] and verdict.finding.remedy


def test_a_plateau_is_drawn_level_though_the_straight_way_down_is_over_a_hill():
    t = np.arange(0.0, 120, 2)
    y = 20 + 70 * np.exp(-0.05 * t)

    def f(p):
        return ((p[1] + p[0] * np.exp(-p[2] * t) - y) ** 2).sum() / 2

    x = np.array([y[0] - y[1:].mean(), y[1:].mean(), 140])
    cause, _, evidence, _ = Case(f, None, x, 0.0).verdict().finding
    (curve,) = evidence.curves
    low = np.nanargmin(curve.y)
    assert cause == "plateau" and curve.y[low] < 0
    assert np.nanmax(curve.y[:low]) < -curve.y[low] / 100


def test_a_crease_with_a_way_down_is_not_drawn_as_a_minimum():
    case = Case(lambda x: 5 * abs(x[0] - x[1]) + abs(x[0] + x[1] - 2), None, np.array([3.0, 3.0]))
    cause, _, evidence, _ = case.verdict().finding
    down, across = evidence.curves
    assert cause == "kink" and down.y[-1] == pytest.approx(-4)
    assert np.diff(across.y, 2).argmax() + 1 == abs(across.x).argmin()
