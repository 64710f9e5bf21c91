"""The published figures of the worked problems, through whole experiments."""

import numpy as np
import pytest
import scipy.io
from fixtures.cases import fit_of, iterates, performed, regression, traced, traces
from support import ROOT, outside

from descent_lab.core.analysis.verdicts import verdict_on
from descent_lab.core.reporting import fit_statistics
from descent_lab.core.reporting.explanation import explain_step
from descent_lab.core.reporting.summary import summary


def close(figures, places=10):
    return pytest.approx(figures, rel=0, abs=0.6 * 10.0**-places)


def test_the_shipped_course_matrix_is_a_stretch_of_the_random_stream():
    shipped = scipy.io.loadmat(ROOT / "data" / "course.mat")
    stream = np.random.RandomState(5489).random_sample(6150)
    assert np.array_equal(shipped["A"].ravel("F"), stream[4100:6100])
    assert np.array_equal(shipped["b"].ravel(), stream[6100:])


def test_the_shipped_course_matrix_is_the_labs_bit_for_bit():
    real, problem = (
        scipy.io.loadmat(outside("course/Matrix_A_b.mat")),
        performed("course").setup.problem,
    )
    assert np.array_equal(problem.system.a, real["A"])
    assert np.array_equal(problem.system.b, real["b"].ravel())


def test_the_course_figures():
    result = performed("course", rules={"steps": 100})
    trace, output = result.entries[0].trace, summary(result)
    assert output["problem"]["condition"] == close(68.0152530812)
    assert output["exact"]["objective"] == close(0.6889042543828, 13)
    errors = {0: 2.0006524145, 18: 1.4917853327, 19: 1.4909068481, 29: 1.3379852671}
    errors |= {30: 1.3118919739, 99: 0.7519937814, 100: 0.7413923338}
    assert trace["error"][list(errors)] == close(list(errors.values()))
    assert trace["gap"][[19, 30]] == close([0.3079913710, 0.2128842432])
    unsquared = (
        trace["residual_norm"][[19, 30]] - result.setup.problem.system.exact.residual_norm
    ) / 2
    assert unsquared == close([0.1191079252, 0.0845861555])


def test_relative_change_stops_the_course_run_early_and_says_so():
    trace = traced("course", rules={"relative-change": 0.01})
    assert (trace.outcome.name, trace.steps) == ("relative-change", 19)
    assert trace["relative_change"][19] == close(0.009093, 6)
    assert np.isnan(trace["relative_change"][:2]).all()
    assert verdict_on(trace).causes == ["stopped-early"]


def test_the_quadratic_figures():
    trace = traced("quadratic")
    assert (trace.outcome.name, trace.steps) == ("gradient-norm", 2)
    assert (*trace.setup.reference.x, trace.setup.reference.objective) == (-1, 1.5, -1.25)
    assert iterates(trace).ravel() == close([0, 0, -1, 1, -0.8, 1.2])
    gradients = [trace.state(step).gradient for step in range(3)]
    assert np.ravel(gradients) == close([1, -1, -1, -1, 0.2, -0.2])
    assert trace["gradient_norm"] == close([1.41421, 1.41421, 0.28284], 5)
    first, second, last = (" ".join(explain_step(trace, step)) for step in range(3))
    assert r"= α^2 - 2α, \;\text{least}\;\text{at}\; α = 1 " in first
    assert r"= 5α^2 - 2α - 1, \;\text{least}\;\text{at}\; α = 0.2 " in second
    assert r"f = -1.2 \text{stops here" in last


@pytest.mark.parametrize("example", ["study-time", "mini-batches"], ids=["raw", "standardised"])
def test_the_study_time_statistics(example):
    result = performed(example)
    output, problem = summary(result), result.setup.problem
    found = output["regression"]
    assert output["exact"]["x"] == close([-23.5493464975, 2.7991214405])
    assert found["estimates"] == close([-23.5493464975, 2.7991214405])
    assert found["standard_errors"] == close([5.1028269927, 0.1145552080])
    assert found["p"][1] == close(8.40138e-9, 14)
    assert [found["r_squared"], found["rmse"]] == close([0.9867780454, 5.6548006063])
    assert "df 8" in fit_statistics.overall(fit_of(problem).statistics)
    rows = fit_statistics.estimates_table(fit_of(problem)).rows
    assert rows[1][:3] == ["study time", close(2.7991214405), close(0.1145552080)]
    assert fit_statistics.prediction(fit_of(problem), "50").startswith("score = 116.407 ± ")


def test_the_backpropagation_figures():
    trace = traced("backprop")
    hidden = [0.149780716, 0.199561432, 0.249751144, 0.299502287]
    output = [0.358916480, 0.408666186, 0.511301270, 0.561370121]
    assert trace.state(1).x == close(hidden + output, 9)
    assert trace.state(0).gradient[[4, 0]] == close([0.08216704, 0.00043857], 8)
    assert trace["objective"][[0, 1, 10_000]] == close([0.298371109, 0.291027774, 0.000035102], 9)


def test_both_iris_solvers_reach_96_percent_over_twenty_seeds():
    accuracies = [[t.at("test_accuracy", 900) for t in traces("iris", seed=s)] for s in range(20)]
    assert list(np.median(accuracies, axis=0) >= 0.96) == [True, True]


def test_degrees_of_freedom_keep_every_digit():
    b = np.arange(1_234_567.0) % 7
    a = np.ones((len(b), 1))
    found = regression(a, b, True)
    assert fit_statistics.overall(found).endswith("df 1234566")
