import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
import scipy.sparse
from fixtures.cases import Arrays, iterates, performed, traced

from descent_lab.core.basics.errors import InputError
from descent_lab.core.experiment import examples
from descent_lab.core.experiment.description import Run
from descent_lab.core.reporting.explanation import explain_step
from descent_lab.core.running import endings, results

LONG = replace(examples.example("course"), runs=(Run("adam"),), rules={"steps": 10_000_000})


def test_a_change_recomputes_only_what_it_touches():
    first = performed("rates")
    second = results.prepare(first.experiment.with_setting(1, "learning_rate", 0.1), first)
    kept = [new.trace is old.trace for new, old in zip(second.entries, first.entries, strict=True)]
    assert kept == [True, False, True]
    moved = results.prepare(replace(first.experiment, start=(1, 1)), first)
    assert moved.setup.problem is first.setup.problem
    assert list(moved.entries[0].trace.state(0).x) == [1, 1]


def test_a_cancelled_run_keeps_its_steps_and_is_not_reused():
    result = results.prepare(LONG)
    results.cancel(result)
    (entry,) = result.entries
    assert entry.trace.outcome.name == "cancelled"
    assert len(entry.trace["error"]) == entry.trace.steps + 1 > 1
    assert results.prepare(result.experiment, result).entries[0].trace.outcome is None


def test_a_long_rule_claims_memory_only_as_it_goes_and_ends_when_full(monkeypatch):
    monkeypatch.setattr(results, "MAX_RECORDED", 3000)
    trace = results.perform(LONG).entries[0].trace
    assert trace.outcome == endings.NO_ROOM
    assert 3000 < trace.steps < len(trace["error"].base) < 30_000


def test_labels_tell_namesakes_apart():
    runs = Run("momentum"), Run("momentum", {"nesterov": True}), "adam", "adam"
    labels = [entry.label for entry in performed("quadratic", *runs).entries]
    assert labels == ["Momentum, Nesterov off", "Momentum, Nesterov", "Adam", "Adam (2)"]


def test_a_start_of_the_wrong_length_is_refused():
    with pytest.raises(InputError, match=r"3 values\. The problem has 40 unknowns"):
        performed("course", start=(1, 2, 3))


def test_a_random_start_follows_the_seed():
    first, again, other = (
        performed("course", start="random", seed=s).setup.start for s in (1, 1, 2)
    )
    assert list(first) == list(again) != list(other)


def test_bulky_states_of_cheap_steps_are_replayed_instead_of_kept():
    a = scipy.sparse.diags_array(np.geomspace(1, 1e-3, 600), format="csr")
    trace = traced(Arrays(a, np.ones(600)), "gradient-descent")
    assert 1 < trace.stride <= 16
    expected = (1 - (1 - a.diagonal() ** 2) ** 777) / a.diagonal()
    assert trace.state(777).x == pytest.approx(expected, rel=1e-9)


def test_a_trace_can_be_read_while_it_is_written(monkeypatch):
    experiment = replace(LONG, rules={"steps": 12_000})
    whole = results.perform(experiment).entries[0].trace
    xs, random = iterates(whole), np.random.default_rng(0)
    monkeypatch.setattr(results, "STATE_BUDGET", 200_000)
    result, interval = results.prepare(experiment), sys.getswitchinterval()
    trace = result.entries[0].trace
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(1) as worker:
            writing = worker.submit(results.finish, result)
            while not writing.done():
                last = trace.steps
                for step in last, int(random.integers(last)):
                    assert np.array_equal(trace.state(step).x, xs[step])
                    assert trace["error"][step] == trace.at("error", step) == whole["error"][step]
                assert last == 12_000 or "stops here" not in explain_step(trace, last)[-1]
    finally:
        sys.setswitchinterval(interval)
    assert list(trace.extent("error")[::2]) == [whole["error"].min(), whole["error"].max()]
