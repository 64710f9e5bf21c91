import numpy as np
import pytest

from descent_lab.core.basics.errors import quietly
from descent_lab.core.problems.networks.working import STAGES, UPDATE, Working
from descent_lab.core.sources.networks import Backprop

PROBLEM = Backprop().build(quietly)
START = PROBLEM.default_start(0)
IN_FULL = Working(PROBLEM.training, START, all_digits=True)


def trained(steps):
    x, rate = START, 1 / PROBLEM.scale(START, None).curvature
    for _ in range(steps):
        x = x - rate * PROBLEM.objective.gradient(x)
    return x


def test_the_walk_shows_the_published_figures():
    figures = [
        ("0.59326999", "0.59688438"),
        ("0.75136507", "0.77292847"),
        ("0.298371109",),
        ("0.08216704",),
        ("0.00043857",),
    ]
    stages = [IN_FULL.stage(index, START) for index in range(STAGES - 1)]
    for stage, expected in zip(stages, figures, strict=True):
        assert set(expected) <= {line.split(" = ")[-1] for line in stage.lines}
    hidden, output = (0, 1, 2, 3), (4, 5, 6, 7)
    assert [stage.lit for stage in stages] == [hidden, output, (), output, hidden]


def test_training_gives_the_published_figures():
    hidden = [0.149780716, 0.199561432, 0.249751144, 0.299502287]
    output = [0.358916480, 0.408666186, 0.511301270, 0.561370121]
    assert trained(1) == pytest.approx(hidden + output, abs=5e-10)
    assert PROBLEM.objective.value(trained(1)) == pytest.approx(0.291027774, abs=5e-10)
    assert PROBLEM.objective.value(trained(10_000)) == pytest.approx(0.000035102, abs=5e-10)


@pytest.mark.parametrize(("train_biases", "size"), [(False, 8), (True, 12)])
def test_every_chain_rule_multiplies_out_to_the_gradient(train_biases, size):
    problem = Backprop(inputs=(0.7, -1.1), train_biases=train_biases).build(quietly)
    x = np.random.default_rng(0).normal(size=size)
    rules = map(Working(problem.training, x).chain_rule, range(size))
    products = [np.prod([factor.value for factor in factors]) for factors in rules]
    assert products == pytest.approx(problem.objective.gradient(x), rel=1e-13)
    assert problem.objective.gradient(np.array([x, x]))[1] == pytest.approx(products)


def test_trained_biases_start_where_the_fixed_ones_stand():
    problem = Backprop(train_biases=True).build(quietly)
    assert problem.objective.value(problem.default_start(0)) == PROBLEM.objective.value(START)


def test_the_update_shows_each_weight_before_and_after():
    lines = IN_FULL.stage(UPDATE, trained(1)).lines
    assert lines[4] == "w_{5}: 0.400000000 → 0.358916480"
    assert lines[-1] == "E: 0.298371109 → 0.291027774"


def test_a_weight_is_explained_factor_by_factor():
    stage = IN_FULL.explain_weight(4)
    assert stage.lit == (4,)
    assert stage.lines[-2].endswith("= 0.74136507 × 0.18681560 × 0.59326999")
    assert stage.lines[-1].endswith("= 0.08216704")
