"""The examples are all listed, and their first runs keep the numbers that users know."""

from dataclasses import replace

import numpy as np
import pytest
from fixtures.cases import iterates, performed, traced, traces

from descent_lab.core.analysis import comparison, diagnostics
from descent_lab.core.analysis.theory import stable_rate
from descent_lab.core.basics.errors import InputError, quietly
from descent_lab.core.experiment import examples
from descent_lab.core.experiment.description import Run
from descent_lab.core.experiment.examples import example
from descent_lab.core.sources.data_file import SHIPPED
from descent_lab.core.sources.edits import Edit
from descent_lab.core.sources.landscapes import Valley


def test_every_shipped_file_is_listed_with_a_title_and_notes_that_fit():
    assert {path.stem for path in SHIPPED.glob("*.toml")} == set(examples.EXAMPLES)
    found = {name: example(name) for name in examples.EXAMPLES}
    assert len({experiment.title for experiment in found.values()}) == len(found)
    for name, experiment in found.items():
        assert 0 < len(experiment.title) <= 26 and 0 < len(experiment.notes) <= 330
        assert ("Try: " in experiment.notes) == (name in examples.LESSONS)
        result = performed(name, rules={"steps": 1})
        assert len(result.entries) == len(experiment.runs) > 0
    with pytest.raises(InputError, match="must be one of one-variable"):
        example("cubic")


def test_quadratic():
    trace = traced("quadratic")
    assert [trace.state(k).step_length for k in (1, 2)] == pytest.approx([1, 0.2])
    assert trace.steps == 2 and trace["error"][2] > 0.3


@pytest.mark.parametrize(("rate", "overshoots", "climbs"), [(0.15, 0, 0), (0.6, 1, 0), (1.1, 1, 1)])
def test_one_variable(rate, overshoots, climbs):
    trace = traced("one-variable", Run("gradient-descent", {"learning_rate": rate}))
    assert (trace.state(1).x[0] > 1, trace["error"][-1] > 3) == (overshoots, climbs)


def test_hidden_units():
    assert traced("hidden-units")["train_accuracy"][-1] > 0.95


def test_stopping_rules():
    counted, settled = traces("stopping-rules")
    assert (counted.steps, settled.steps) == (30, 19)
    assert [round(100 * diagnostics.relative_error(t)) for t in (counted, settled)] == [66, 75]
    rises = np.diff(counted["relative_change"][8:]) > 0
    assert (rises[1:] != rises[:-1]).all()


def test_rates():
    slow, right, wild = traces("rates")
    assert slow["error"][-1] > slow["error"][0] / 2 and right["error"][-1] < 1e-4
    assert (np.diff(wild["error"][15:]) > 0).all() and wild["error"][-1] > wild["error"][0]
    assert round(stable_rate(wild), 3) == 0.382


def test_zigzag():
    moves = np.diff(iterates(traced("zigzag")), axis=0)
    moves /= np.linalg.norm(moves, axis=1, keepdims=True)
    assert len(moves) == 60 and np.abs((moves[1:] * moves[:-1]).sum(axis=1)).max() < 1e-9
    assert traced("zigzag", source=Valley(1)).steps == 1


def test_momentum():
    plain, heavy = traces("momentum")
    assert plain.solver.learning_rate == heavy.solver.learning_rate
    assert plain.steps > 1.9 * heavy.steps
    swings = [(np.abs(trace.path[:, 1]) > 0.1).sum() for trace in (plain, heavy)]
    assert swings[0] > 3 * swings[1]


@pytest.mark.parametrize("start", [(3, 2.7), (3, -2), (-7, 0.1)])
def test_conjugate_gradient(start):
    steepest, conjugate = traces("conjugate-gradient", start=start)
    assert conjugate.state(1).x == pytest.approx(steepest.state(1).x)
    assert conjugate.steps == 2 < steepest.steps and conjugate["error"][2] < 1e-12


def test_lauchli():
    result = performed("lauchli")
    found = {row.title: row for row in comparison.compare_methods(result, quietly)}
    assert result.setup.reference.x == pytest.approx([1, 2, 4], rel=1e-14)
    for title in "Normal equations, by inverse", "Normal equations, by Cholesky":
        assert found[title].breakdown == "AᵀA is singular after rounding"
    householder = found["Householder QR"]
    assert householder.distance < 1e-6
    assert found["Modified Gram-Schmidt"].orthogonality_loss > 1e6 * householder.orthogonality_loss


def test_study_time():
    trace = traced("study-time")
    assert abs(trace.state(1).x[0]) < 0.1 and trace.steps == 2
    assert trace.state(2).x == pytest.approx([-23.5, 2.80], rel=3e-3)
    pulled = example("study-time").source.with_edit(Edit(9, (73.4, 0)))
    assert performed(pulled).setup.reference.x[1] < 1


def test_scaling():
    raw = traced("scaling")
    assert raw.steps == 1000 and raw["error"][-1] > 0.9 * raw["error"][0]
    assert raw["gradient_norm"][1] < 1e-3 * raw["gradient_norm"][0]
    standardised = traced("scaling", source=replace(example("scaling").source, standardise=True))
    assert (standardised.outcome.name, standardised.steps) == ("error", 1)


def test_saddle():
    found = traces("saddle")
    plain, momentum, adam = (np.flatnonzero(trace.path[:, 1] > 0.5)[0] for trace in found)
    assert plain > momentum + 30 and adam < 20
    assert (found[0]["gradient_norm"][:plain] < 0.01).sum() > 50
    assert all(trace["error"][-1] < 1e-6 for trace in found)
    assert not any(trace.path[:, 1].any() for trace in traces("saddle", start=(-1, 0)))


def test_backprop():
    trace = traced("backprop")
    assert list(trace["objective"][:2].round(4)) == [0.2984, 0.2910]
    assert round(trace["objective"][10_000], 6) == 0.000035
    assert trace.state(0).gradient[4] > 100 * trace.state(0).gradient[0]


def test_iris():
    plain, adagrad = traces("iris")
    assert np.array_equal(plain.state(0).gradient, adagrad.state(0).gradient)
    assert min(plain["test_accuracy"][-1], adagrad["test_accuracy"][-1]) > 0.95


def test_mini_batches():
    large, small = (trace["error"][-50:] for trace in traces("mini-batches"))
    assert large.mean() > 3 * small.mean() > 1e-3
