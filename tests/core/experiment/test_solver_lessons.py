"""The numbers that the lessons on trust regions, simplices, penalties and barriers state."""

import pytest
from fixtures.cases import traced

from descent_lab.core.experiment.examples import example
from descent_lab.core.running.results import perform
from descent_lab.core.sources.formula import Formula


def at_stage(name, index):
    return [entry.trace for entry in perform(example(name).at_stage(index)).entries]


def test_trust_region():
    [trace] = at_stage("trust-region", 2)
    rejected, _ = trace.state(1).trials
    assert rejected.radius == 2 and rejected.actual < 0 < rejected.predicted
    assert at_stage("trust-region", 4)[0].steps == 7  # 0.1 (2⁶ − 1) < 10 < 0.1 (2⁷ − 1)
    assert [trace.outcome.name for trace in at_stage("trust-region", 5)] == ["error", "stationary"]


def test_nelder_mead():
    [trace] = at_stage("nelder-mead", 1)
    assert [trace.state(k).move.name for k in (1, 2, 3)] == ["EXPANSION", "REFLECTION", "INSIDE"]
    assert [trace["error"][-1] < 1e-3 for trace in at_stage("nelder-mead", 4)] == [True, False]
    bowl = traced(Formula("x^2 + y^2"), "nelder-mead", start=(1, 1), rules={"error": 1e-3})
    assert bowl.steps == 27


@pytest.mark.parametrize(("stage", "a", "steps"), [(1, 1, 17), (3, 10, 110), (4, 100, 1048)])
def test_penalty_method(stage, a, steps):
    [trace] = at_stage("penalty-method", stage)
    assert trace.steps == steps
    assert trace.setup.reference.x[0] == pytest.approx(1 + 4 / (2 + 3 * a))


def test_barrier():
    assert [at_stage("barrier", stage)[0].steps for stage in (2, 3)] == [20, 40]
