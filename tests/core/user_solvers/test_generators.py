"""A user's generator is recorded as it ran, and harms nothing when it goes wrong."""

import gc
import sys
import threading
import types
from functools import partial

import numpy as np
import pytest
from fixtures.cases import Arrays, gaussian, iterates, performed, traced, traces
from scipy import sparse

from descent_lab.core.basics.errors import InputError
from descent_lab.core.basics.settings import values_of
from descent_lab.core.experiment.description import Experiment, Run
from descent_lab.core.experiment.user_runs import function_run
from descent_lab.core.running import recording, results
from descent_lab.core.sources.penalty import Penalty
from descent_lab.core.user_solvers import function

A, B = gaussian(8, 3)
SYSTEM, TEN = Arrays(A, B), {"steps": 10}


def descent(problem, x, rate=0.02):
    while True:
        x -= rate * problem.grad(x)
        yield x


def by_hand(rate, steps=10):
    xs = [np.zeros(3)]
    for _ in range(steps):
        xs.append(xs[-1] - rate * A.T @ (A @ xs[-1] - B))
    return np.array(xs)


def line_of(function, offset):
    return f"test_generators.py, line {function.__code__.co_firstlineno + offset}"


def test_a_solver_that_changes_x_in_place_has_every_step_and_measure():
    trace = traced(SYSTEM, function_run(descent, {"rate": "0.03"}), rules=TEN)
    xs, best = by_hand(0.03), np.linalg.lstsq(A, B)[0]
    np.testing.assert_allclose(iterates(trace), xs, atol=1e-14)
    np.testing.assert_allclose(trace["error"], np.linalg.norm(xs - best, axis=1))
    np.testing.assert_allclose(trace["objective"], 0.5 * ((xs @ A.T - B) ** 2).sum(axis=1))
    assert list(trace["gradient_evaluations"]) == list(range(11))
    assert not trace.setup.start.any()


def test_keywords_may_have_any_name_and_keep_their_types():
    seen = []

    def mine(problem, x, step=0.5, name="a", start=3, help=True, batch_size=7, more=None, t=(1,)):
        seen.append((step, name, start, help, batch_size, more, t))
        yield x

    traced(SYSTEM, function_run(mine, {"step": "2", "start": "4", "help": "false", "more": "1.5"}))
    assert seen == [(2.0, "a", 4, False, 7, 1.5, (1,))] and isinstance(seen[0][2], int)
    assert values_of(traced(SYSTEM, function_run(partial(descent, rate=0.01))).solver) == {
        "rate": 0.01
    }
    with pytest.raises(InputError, match="descent has no setting “speed”"):
        function_run(descent, {"speed": 1})


@pytest.mark.parametrize("a", [A, sparse.csr_array(A)])
def test_changing_a_or_b_harms_no_other_run(a):
    def vandal(problem, x):
        problem.A[0, 0], problem.b[:] = 9, 0
        problem.hessian(x)[:] = 0
        problem.grad(x)[:] = 0
        yield x

    result = performed(Arrays(a, B), function_run(vandal), function_run(descent), rules=TEN)
    first, second = (entry.trace for entry in result.entries)
    assert first.outcome.name == "finished"
    np.testing.assert_allclose(iterates(second), by_hand(0.02), atol=1e-14)
    system = result.setup.problem.system
    assert system.a[0, 0] == gaussian(8, 3)[0][0, 0] and system.b.all()


@pytest.mark.parametrize("modifiers", [(), (Penalty(ridge=0.5),), (Penalty(lasso=0.5),)])
def test_nothing_that_it_is_given_leads_to_the_solution(modifiers):
    given = []

    def keeper(problem, x):
        given.extend([problem, problem.A, problem.b, problem.hessian, x])
        yield x

    best = performed(SYSTEM, function_run(keeper), modifiers=modifiers).setup.reference.x
    seen = set()
    while given:
        if id(item := given.pop()) in seen or isinstance(item, type | types.ModuleType):
            continue
        seen.add(id(item))
        if isinstance(item, np.ndarray):
            assert item.size != 3 or not np.allclose(item.ravel(), best)
            given.append(item.base)
        elif isinstance(item, types.FunctionType):
            given.extend(item.__closure__ or ())
        else:
            given.extend(gc.get_referents(item))
    assert len(seen) > 20


def test_a_random_run_shows_what_it_yielded_within_bounded_memory(monkeypatch):
    monkeypatch.setattr(recording, "MAX_IN_MEMORY", 1000)
    monkeypatch.setattr(recording, "MAX_ON_DISK", 24 * 2000)
    yielded = [np.zeros(3)]

    def walk(problem, x):
        while True:
            yielded.append(np.random.default_rng().standard_normal(3))
            yield yielded[-1]

    trace = traced(SYSTEM, function_run(walk), rules={"steps": 5000})
    assert 500 < trace.steps < 2000 and "no room" in str(trace.outcome.message)
    assert np.array_equal(iterates(trace), yielded[: trace.steps + 1])


def test_a_pause_is_not_taken_for_the_end():
    def sleeper(problem, x):
        yield from [x] * 100
        yield [1, 2, 3]

    trace = traced(SYSTEM, function_run(sleeper))
    assert (trace.steps, trace.outcome.name) == (101, "finished")
    assert list(trace.state(500).x) == [1, 2, 3]


def test_it_gets_the_same_batches_and_proximal_step_as_a_built_in_solver():
    def proximal(problem, x):
        while True:
            x = problem.prox(x - 0.02 * problem.grad(x), 0.02)
            yield x

    twin = Run("gradient-descent", {"learning_rate": 0.02})
    for change in ({"batch_size": 2}, {"modifiers": (Penalty(lasso=1.0),)}):
        own, built_in = traces(SYSTEM, function_run(proximal), twin, rules=TEN, **change)
        np.testing.assert_allclose(iterates(own), iterates(built_in), atol=1e-14)
        assert not np.allclose(iterates(own), by_hand(0.02))


def raises(problem, x):
    yield x + 1
    yield np.linalg.solve(np.zeros((3, 3)), x)


def exits(problem, x):
    yield x + 1
    sys.exit(3)


def column(problem, x):
    yield x + 1
    yield x[:, None]


def pair(problem, x):
    yield x + 1
    yield x, problem.f(x)


def imaginary(problem, x):
    yield x + 1
    yield x * 1j


def short_point(problem, x):
    yield x + 1
    yield problem.grad(x[:2])


@pytest.mark.parametrize(
    ("solver", "words"),
    [
        (raises, "LinAlgError: Singular matrix"),
        (exits, "SystemExit: 3"),
        (column, "shape (3, 1), but x has shape (3,)"),
        (pair, "yields tuple"),
        (imaginary, "yields complex128"),
        (short_point, "x has shape (2,), not (3,)"),
    ],
)
def test_a_failure_names_the_line_and_keeps_the_steps_before_it(solver, words):
    own, other = traces(SYSTEM, function_run(solver), "steepest-descent", rules=TEN)
    assert (own.outcome.name, own.steps, other.steps) == ("failed", 1, 10)
    assert line_of(solver, 2) in str(own.outcome.message) and words in str(own.outcome.message)
    assert traced(SYSTEM, function_run(solver), rules={"steps": 1}).outcome.name == "steps"


def test_a_function_that_yields_nothing_fails():
    def empty(problem, x):
        yield from ()

    def too_few(x):
        yield x

    for solver, words in ((empty, "first yield"), (lambda p, x: x, "no yield"), (too_few, "takes")):
        message = str(traced(SYSTEM, function_run(solver)).outcome.message)
        assert line_of(solver, 0) in message and words in message


def test_a_missing_part_says_so():
    def needs_a(problem, x):
        yield problem.A @ x

    assert "no A and b" in str(traced("rosenbrock", function_run(needs_a)).outcome.message)


def spins(problem, x):
    yield x + 1
    while True: pass  # noqa: E701  # fmt: skip


def swallows(problem, x):
    yield x + 1
    while True:
        try:  # noqa: SIM105
            x = x + 1
        except:  # noqa: E722
            pass


def assert_threads_end(before):
    for thread in set(threading.enumerate()) - before:
        thread.join(20)
        assert not thread.is_alive()


@pytest.mark.parametrize("solver", [spins, swallows])
def test_an_endless_loop_fails_and_is_stopped(solver, monkeypatch):
    monkeypatch.setattr(function, "PATIENCE", 0.1)
    before = set(threading.enumerate())
    outcome = traced(SYSTEM, function_run(solver)).outcome
    assert outcome.name == "failed" and "test_generators.py, line" in str(outcome.message)
    assert_threads_end(before)


def test_the_others_finish_beside_a_stuck_run_which_is_then_cancelled_at_its_line():
    before = set(threading.enumerate())
    result = results.prepare(Experiment(SYSTEM, (function_run(spins), Run("gradient-descent"))))
    own, other = (entry.trace for entry in result.entries)
    while other.outcome is None or own.steps < 1:
        results.advance_slowest(result, lambda *_: None)
    results.cancel(result)
    assert str(own.outcome.message) == f"cancelled at {line_of(spins, 2)}"
    assert_threads_end(before)
