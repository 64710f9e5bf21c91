"""A run departs where it truly differs, and a cause is named only where it is plain."""

from itertools import islice

import numpy as np
import pytest
from fixtures.cases import Arrays, gaussian, iterates, performed, traced

from descent_lab.core.experiment.description import Run
from descent_lab.core.experiment.user_runs import file_run, function_run, recorded_run
from descent_lab.core.reporting.departures import remarks_on
from descent_lab.core.running.departure import Cause
from descent_lab.core.sources.formula import Formula
from descent_lab.core.user_solvers.file import template


def steepest(problem, x, factor=1.0, after=0, skew=0.0):
    a, b = problem.A, problem.b
    for k in range(10**6):
        g = a.T @ (a @ x - b)
        step = (g @ g) / ((a @ g) @ (a @ g)) * g
        x = x - (factor * step + skew * step[::-1] if k >= after else step)
        yield x


def conjugate(problem, x):
    h = problem.A.T @ problem.A
    d = r = problem.A.T @ problem.b - h @ x
    while r.any():
        alpha = (r @ r) / (d @ h @ d)
        x, new = x + alpha * d, r - alpha * h @ d
        d, r = new + (new @ new) / (r @ r) * d, new
        yield x


def newton(problem, x):
    while True:
        x = x - np.linalg.solve(problem.hessian(x), problem.grad(x))
        yield x


def adam(problem, x):
    m = v = 0
    for t in range(1, 10**6):
        g = problem.grad(x)
        m, v = 0.9 * m + 0.1 * g, 0.999 * v + 0.001 * g * g
        rate = 0.01 * np.sqrt(1 - 0.999**t) / (1 - 0.9**t)
        x = x - rate * m / (np.sqrt(v) + 1e-8)
        yield x


def compared(run, built_in="steepest-descent", subject="course", steps=30):
    result = performed(subject, run, built_in, rules={"steps": steps})
    return result.agreements[0], " ".join(remarks_on(result, result.entries[0]))


def ill_conditioned():
    a, b = gaussian(30, 6)
    return Arrays(a @ np.vander(np.linspace(1, 2, 6)), b)


@pytest.mark.parametrize("subject", ["course", "study-time", ill_conditioned()])
@pytest.mark.parametrize(
    ("solver", "built_in"),
    [
        (steepest, "steepest-descent"),
        (conjugate, "conjugate-gradient"),
        (newton, "newton"),
        (adam, Run("adam", {"learning_rate": 0.01, "epsilon": 1e-8})),
    ],
)
def test_a_right_solver_that_rounds_differently_never_departs(subject, solver, built_in):
    assert compared(function_run(solver), built_in, subject, 80)[0].departure is None


@pytest.mark.parametrize(
    ("keywords", "step", "cause", "words"),
    [
        ({"factor": 0.5}, 1, Cause.LENGTH, "right direction, but 0.5 times"),
        ({"factor": 1.000001, "after": 6}, 7, Cause.LENGTH, "but 1.000001 times"),
        ({"factor": -1}, 1, Cause.SIGN, "has the opposite sign."),
        ({"factor": -2, "after": 3}, 4, Cause.SIGN, "opposite sign, and 2 times"),
        ({"skew": 1e-5, "after": 2}, 3, None, "at step 3."),
        ({"skew": 1e-3, "factor": 0.5}, 1, None, "at step 1."),
    ],
)
def test_the_step_and_the_cause(keywords, step, cause, words):
    agreement, said = compared(function_run(steepest, keywords))
    assert (agreement.departure.step, agreement.departure.cause) == (step, cause)
    assert words in said and (cause or "update" not in said)


def test_the_two_updates_are_those_of_that_step():
    right = np.diff(iterates(traced("course")), axis=0)[4]
    departure = compared(function_run(steepest, {"factor": 3, "after": 4}))[0].departure
    np.testing.assert_allclose([departure.own, departure.built_in], [3 * right, right], atol=1e-12)


def test_shifts_by_one():
    def late(problem, x):
        yield x
        yield from steepest(problem, x)

    def late_and_wrong(problem, x):
        yield x
        yield from steepest(problem, x, factor=0.5, after=9)

    xs = iterates(traced("course"))
    for run, step, cause in (
        (function_run(late), 1, Cause.LATE),
        (function_run(late_and_wrong), 1, None),
        (recorded_run(np.delete(xs, 1, axis=0)), 1, Cause.EARLY),
    ):
        agreement, said = compared(run)
        assert (agreement.departure.step, agreement.departure.cause) == (step, cause)
        assert ("shifted by one" in said) == (cause in (Cause.LATE, Cause.EARLY))


@pytest.mark.parametrize("digits", [5, 8, "single"])
def test_iterates_with_few_digits_are_judged_by_those(digits):
    def stored(factor):
        xs = iterates(traced("course", function_run(steepest, {"factor": factor})))
        if digits == "single":
            return recorded_run(xs.astype(np.float32))
        return recorded_run(np.vectorize(lambda value: float(f"{value:.{digits}g}"))(xs))

    assert compared(stored(1))[0].departure is None
    assert compared(stored(0.5))[0].departure.ratio == pytest.approx(0.5, 1e-3)


def test_a_run_in_single_precision_agrees():
    system = traced("course").setup.problem.system
    problem = type("Single", (), {"A": np.float32(system.a), "b": np.float32(system.b)})
    steps = steepest(problem, np.zeros(40, np.float32))
    xs = np.array([np.zeros(40, np.float32), *(next(steps) for _ in range(30))])
    assert xs.dtype == np.float32 and compared(recorded_run(xs))[0].departure is None


def test_a_start_at_the_minimum_and_a_run_with_no_built_in_beside_it():
    still = recorded_run(np.zeros((4, 3)))
    assert compared(still, subject=Arrays(np.eye(3), np.zeros(3)))[0].departure is None
    assert not performed("course", function_run(steepest)).agreements


def fixed(problem, x, rate=0.0013, mu=0.0):
    v = 0
    while True:
        v = mu * v - rate * problem.A.T @ (problem.A @ x - problem.b)
        x = x + v
        yield x


def history(solver, start, steps=30, **keywords):
    system = traced("course").setup.problem.system
    problem = type("Course", (), {"A": system.a, "b": system.b})
    return np.array([start, *islice(solver(problem, start, **keywords), steps)])


STARTS = {"zero": np.zeros(40), "random": np.random.default_rng(1).standard_normal(40)}
FORMATS = ["%.17g", "%.5g", "%.7e", "%.4f"]


def written(xs, style):
    return recorded_run(np.char.mod(style, xs).astype(float))


@pytest.mark.sweep
@pytest.mark.parametrize("style", FORMATS)
@pytest.mark.parametrize("first", [0, 1], ids=["with its start", "without"])
@pytest.mark.parametrize("start", STARTS)
def test_a_history_is_compared_from_its_own_first_iterate(start, first, style):
    right, said = compared(written(history(steepest, STARTS[start])[first:], style))
    assert (right.departure, right.steps) == (None, 30 - first)
    assert "matches Steepest descent" in said
    wrong, _ = compared(written(history(steepest, STARTS[start], factor=0.5)[first:], style))
    assert (wrong.departure.step, wrong.match) == (1, None)


def test_a_method_with_memory_is_followed_from_a_start_that_was_left_out():
    built_in = Run("momentum", {"learning_rate": 0.0013, "momentum": 0.7})
    xs = history(fixed, STARTS["zero"], mu=0.7)[1:]
    agreement, said = compared(recorded_run(xs), built_in)
    assert (agreement.departure, agreement.steps) == (None, 29) and "not recorded" in said
    xs[12:] += 1e-3
    assert compared(recorded_run(xs), built_in)[0].departure.step == 12


@pytest.mark.parametrize("style", FORMATS)
@pytest.mark.parametrize("first", [0, 1], ids=["with its start", "without"])
@pytest.mark.parametrize("start", STARTS)
def test_a_fixed_rate_is_named_before_any_difference(start, first, style):
    _, said = compared(written(history(fixed, STARTS[start])[first:], style))
    assert said.startswith("It matches Gradient descent (rate 0.0013)") and "departs" not in said


@pytest.mark.parametrize(
    ("solver", "keywords", "name", "settings"),
    [
        (fixed, {"rate": 1 / 777}, "gradient-descent", {"learning_rate": 1 / 777}),
        (fixed, {"rate": 0.01}, "gradient-descent", {"learning_rate": 0.01}),
        (fixed, {"mu": 0.85}, "momentum", {"learning_rate": 0.0013, "momentum": 0.85}),
        (adam, {}, "adam", {"learning_rate": 0.01}),
        (conjugate, {}, "conjugate-gradient", {}),
        (newton, {}, "newton", {}),
    ],
)
def test_the_method_that_it_does_match(solver, keywords, name, settings):
    run, _ = compared(function_run(solver, keywords))[0].match
    assert (run.solver, run.settings) == (name, pytest.approx(settings, rel=1e-12))


def test_the_rate_is_found_through_a_lasso():
    def ista(problem, x):
        while True:
            yield (x := problem.prox(x - 0.0007 * problem.grad(x), 0.0007))

    modifiers = performed("course").experiment.with_modifier_settings({"lasso": 5}).modifiers
    result = performed("course", function_run(ista), "fista", modifiers=modifiers, start="random")
    assert result.agreements[0].match[0] == Run("gradient-descent", {"learning_rate": 0.0007})


def test_no_method_is_named_for_a_wrong_sign_a_later_slip_or_a_single_step():
    slipping = history(fixed, STARTS["zero"])
    slipping[20:] *= 1.001
    for xs in (history(fixed, STARTS["zero"], rate=-0.001), slipping, slipping[:2]):
        agreement, said = compared(recorded_run(xs))
        assert agreement.match is None and said.startswith("It departs")


@pytest.mark.parametrize(
    "subject",
    ["course", "valley", "rosenbrock", "study-time", "quadratic", "himmelblau", Formula("x^2+y^2")],
    ids=str,
)
def test_the_template_is_steepest_descent_with_backtracking(subject, tmp_path):
    (tmp_path / "new.py").write_text(template(), "utf-8")
    _, said = compared(file_run(tmp_path / "new.py"), subject=subject, steps=400)
    assert said.startswith("It matches Steepest descent") and "departs" not in said


def test_the_lessons_mistake_is_a_fixed_rate():
    agreement = performed("planted-mistake").agreements[1]
    assert (agreement.departure.step, agreement.match[0].solver) == (2, "gradient-descent")


def test_a_fixed_rate_is_named_though_x_is_yielded_first_or_drawn_at_random():
    def start_first(problem, x):
        while True:
            yield x
            x = x - 0.0007 * problem.grad(x)

    def drawn(problem, x):
        x = np.random.default_rng(1).random(len(x))
        while True:
            x = x - 0.0007 * problem.grad(x)
            yield x

    for code, words in (start_first, "before its update"), (drawn, "a start of its own"):
        agreement, said = compared(function_run(code))
        assert agreement.match[0] == Run("gradient-descent", {"learning_rate": 0.0007})
        assert words in said and "departs" not in said


def test_a_first_column_left_at_zero_is_passed_over():
    def drawn(problem, x):
        yield (x := np.random.default_rng(1).random(len(x)))
        yield from steepest(problem, x)

    xs = iterates(traced("course", function_run(drawn)))
    agreement, said = compared(recorded_run(xs))
    assert not xs[0].any() and agreement.departure is None
    assert said.startswith("It matches Steepest descent") and "a start of its own" in said


def test_the_papers_adam_is_called_adam():
    def paper(problem, x):
        m = v = 0
        for t in range(1, 10**6):
            g = problem.grad(x)
            m, v = 0.9 * m + 0.1 * g, 0.999 * v + 0.001 * g * g
            x = x - 0.05 * m / (1 - 0.9**t) / (np.sqrt(v / (1 - 0.999**t)) + 1e-8)
            yield x

    assert compared(function_run(paper))[1].startswith("It matches Adam (rate 0.05, ε as in")
