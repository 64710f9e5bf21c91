"""Every lesson asks, and what its stages say is true by arithmetic of the test's own."""

from functools import cache

import numpy as np
import pytest
from fixtures.cases import Arrays, gaussian, performed
from scipy import io, optimize, special

from descent_lab.core.experiment import examples
from descent_lab.core.reporting.explanation import explain_step
from descent_lab.core.reporting.judging import judge
from descent_lab.core.running import results
from descent_lab.core.sources.data_file import SHIPPED

lesson = cache(examples.example)
BOWL, LOWEST = np.array([[4, 2], [2, 2]]), np.array([-1, 1.5])


@cache
def shown(name, number):
    """The result at a stage, counted from 1 as the bar does."""
    return results.perform(lesson(name).at_stage(number - 1))


def runs(name, number):
    return [entry.trace for entry in shown(name, number).entries]


def is_right(name, number, guess):
    stage = lesson(name).stages[number - 1]
    guess = tuple(map(float, guess)) if isinstance(guess, np.ndarray | tuple) else guess
    return judge(stage.question, shown(name, number), guess, stage.until or 0).is_right


def asks(name, number, right, wrong):
    """The truth passes, and the likeliest misconception doesn't."""
    assert is_right(name, number, right) and not is_right(name, number, wrong)


def says(name, number, *figures):
    stage = lesson(name).stages[number - 1]
    for figure in figures:
        assert str(figure) in f"{stage.say} {stage.why}"


def is_solved_next(name, number):
    """A goal is unmet as it is set, and met by the stage after it."""
    goal = lesson(name).stages[number - 1].question
    after = lesson(name).at_stage(number)
    if not any(run.shown for run in after.runs):
        after = after.with_run(0, shown=True)
    return not is_right(name, number, None) and judge(goal, results.perform(after), None).is_right


def walk(step, x, is_done):
    """Return the points from x to the first at which it is done."""
    points = [np.array(x, float)]
    while not is_done(points[-1], len(points) - 1):
        points.append(step(points[-1]))
    return np.array(points)


def count(step, x, tolerance, goal=0):
    return len(walk(step, x, lambda x, _: np.linalg.norm(x - goal) < tolerance)) - 1


def after(steps, step, x):
    return walk(step, x, lambda _, k: k == steps)[-1]


def steepest(hessian, lowest=0):
    def step(x):
        g = hessian @ (x - lowest)
        return x - g @ g / (g @ hessian @ g) * g

    return step


def valley(condition, degrees):
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    turn = np.array([[cos, -sin], [sin, cos]])
    return turn @ np.diag([1, condition]) @ turn.T


def table(name, **options):
    return np.loadtxt(SHIPPED / name, delimiter=",", skiprows=1, encoding="utf-8", **options).T


@pytest.mark.sweep
@pytest.mark.parametrize("name", examples.LESSONS)
def test_a_lesson_asks_and_ends_on_its_point_and_every_stage_runs(name):
    stages = lesson(name).stages
    assert any(stage.question for stage in stages)
    assert "**" in stages[-1].say and not stages[-1].question and stages[-1].has_plots
    for number, stage in enumerate(stages, 1):
        result = shown(name, number)
        assert len(result.entries) == sum(run.shown for run in result.experiment.runs)
        assert max(stage.until or 0, stage.rest or 0) <= result.steps
        if stage.question:
            assert stage.why and not is_right(name, number, None)


def test_one_variable():
    asks("one-variable", 2, (-2 + 0.15 * 6,), (1,))
    assert after(2, lambda x: x - 2 * (x - 1), -2) == -2
    asks("one-variable", 4, "bounces", "diverges")
    assert is_solved_next("one-variable", 5)


def test_quadratic():
    step = steepest(BOWL, LOWEST)
    asks("quadratic", 2, after(1, step, (0, 0)), LOWEST)
    sizes = walk(step, (0, 0), lambda x, _: np.linalg.norm(BOWL @ (x - LOWEST)) < 1e-3)
    sizes = np.linalg.norm((sizes - LOWEST) @ BOWL, axis=1)
    says("quadratic", 5, f"{sizes[0]:.2f}", f"{sizes[2]:.2f}")
    assert sizes[2:] == pytest.approx(sizes[:-2] / 5)
    asks("quadratic", 5, len(sizes) - 1, 6)


def test_rates():
    least, most = np.linalg.eigvalsh(BOWL)
    says("rates", 2, f"{least:.2f}", f"{most:.2f}", f"{2 / most:.2f}")
    factors = [np.eye(2) - rate * BOWL for rate in (0.02, 0.3, 0.4)]
    early, late = (
        np.argmin([np.linalg.norm(np.linalg.matrix_power(f, k) @ LOWEST) for f in factors])
        for k in (6, 40)
    )
    assert early == 2
    asks("rates", 2, str(late), str(early))
    assert is_solved_next("rates", 3)


def test_zigzag():
    step = steepest(valley(20, 30))
    asks("zigzag", 2, after(2, step, (-3, -1.45)), (0, 0))
    says("zigzag", 3, count(step, (-3, -1.45), 1e-3))
    asks("zigzag", 4, count(steepest(valley(200, 30)), (-2.8661, -1.6357), 1e-3), 72 * 10**0.5)
    assert runs("zigzag", 5)[0].steps == 1


def test_convexity():
    ends = [after(150, lambda x, r=r: x - r * (x**3 - 2 * x - 0.5), -2.4) for r in (0.05, 0.3)]
    assert ends[0] < 0 < ends[1]
    asks("convexity", 2, "1", "0")
    for trace in runs("convexity", 3):
        assert trace.path[-1, 0] == pytest.approx(0.5 ** (1 / 3), abs=1e-3)
    asks("convexity", 4, (2 * 0.3 * 1000) ** -0.5, 1e-3)


def test_stopping_rules():
    lab = io.loadmat(SHIPPED / "course.mat")
    a, b = lab["A"], lab["b"].ravel()
    exact = np.linalg.lstsq(a, b, rcond=None)[0]
    xs = walk(steepest(a.T @ a, exact), 0 * exact, lambda _, k: k == 500)[1:]
    changes = np.linalg.norm(np.diff(xs, axis=0), axis=1) / np.linalg.norm(xs[:-1], axis=1)
    errors = np.linalg.norm(xs[1:] - exact, axis=1) / np.linalg.norm(exact)
    loose, strict = (np.argmax(changes < tolerance) for tolerance in (1e-2, 1e-4))
    asks("stopping-rules", 2, errors[loose], 0.01)
    says("stopping-rules", 3, strict + 2, f"{100 * errors[strict]:.0f} %")


def test_planted_mistake():
    hessian = valley(8, 30)
    gradients = walk(steepest(hessian), (-3, -1.2), lambda _, k: k == 1) @ hessian
    first, second = (g @ g / (g @ hessian @ g) for g in gradients)
    asks("planted-mistake", 2, 2, 1)
    says("planted-mistake", 3, f"{first / second:.1f}")
    assert "alpha =" in (SHIPPED / "planted_mistake.py").read_text("utf-8").splitlines()[8 - 1]
    assert (np.diff(runs("planted-mistake", 1)[1]["objective"]) < 0).all()


def test_backtracking():
    hessian, start = np.diag([1, 4]), np.array([-3, 1.2])

    def length(x, share):
        g = hessian @ x
        longest = 2 * (1 - share) * (g @ g) / (g @ hessian @ g)
        return next(0.7**trial for trial in range(99) if 0.7**trial <= longest)

    lenient, strict = (
        count(lambda x, c=c: x - length(x, c) * hessian @ x, start, 1e-6) for c in (0.3, 0.9)
    )
    says("backtracking", 2, f"{length(start, 0.3):.3f} is the first")
    assert lenient < strict
    asks("backtracking", 3, "0", "1")
    says("backtracking", 4, lenient)
    asks("backtracking", 4, count(steepest(hessian), start, 1e-6), lenient / 2)


def test_momentum():
    def steps(share):
        def step(state):
            velocity = share * state[2:] + (1, 25) * state[:2]
            return np.r_[state[:2] - 0.078 * velocity, velocity]

        return len(walk(step, (-3, 0.7, 0, 0), lambda s, _: np.hypot(*s[:2]) < 1e-3)) - 1

    says("momentum", 2, steps(0))
    asks("momentum", 3, steps(0.3), 0.7 * steps(0))
    assert steps(0.3) < steps(0.95)
    asks("momentum", 4, "1", "2")
    assert is_solved_next("momentum", 5)


def test_conjugate_gradient():
    hessian = np.array([[10, -9], [-9, 10]])
    asks("conjugate-gradient", 2, (0, 0), after(2, steepest(hessian), (3, 2.7)))
    slow = walk(steepest(hessian), (3, 2.7), lambda x, _: np.linalg.norm(hessian @ x) < 1e-6)
    says("conjugate-gradient", 3, len(slow) - 1)
    asks("conjugate-gradient", 4, 6, 2)
    asks("conjugate-gradient", 5, 2, 6)


def test_newton_damping():
    start = np.array([1.1, 0.8])
    assert runs("newton-damping", 2)[0].path[2] == pytest.approx(start**9)
    asks("newton-damping", 2, "diverges", "converges")
    asks("newton-damping", 4, (start - start**3) / 2, -(start**3))
    (damped,) = runs("newton-damping", 5)
    assert [damped.state(k).step_length for k in range(1, 5)] == [0.5, 1, 1, 1]


def test_bfgs():
    asks("bfgs", 3, (0, 0), after(2, steepest(valley(6, 30)), (-2.9, -1.35)))
    (trace,) = runs("bfgs", 4)
    model = trace.solver.model_hessian(trace.setup.problem.objective, trace.state(2))
    assert model == pytest.approx(valley(6, 30))
    theirs = optimize.minimize(optimize.rosen, (-1.2, 1), jac=optimize.rosen_der, method="BFGS")
    asks("bfgs", 5, theirs.nit, 500)
    says("bfgs", 5, runs("bfgs", 5)[1].steps)


def test_convergence():
    rows, lowest = np.array([[1, 3], [1, -3], [-1, 0]]), np.array([-np.log(2) / 2, 0])

    def descent(x):
        return x - 0.05 * np.exp(rows @ x - 0.1) @ rows

    def newton(x):
        terms = np.exp(rows @ x - 0.1)
        return x - np.linalg.solve(rows.T * terms @ rows, terms @ rows)

    for number, step, wrong in ((2, descent, 120), (3, newton, 8)):
        says("convergence", number, f"after {count(step, (-1, 0.7), 1e-6, lowest)} steps")
        asks("convergence", number, count(step, (-1, 0.7), 1e-12, lowest), wrong)


def test_study_time_and_scaling():
    times, scores = table("study-time.csv")
    says("study-time", 2, f"{np.polyfit(times, scores, 1)[0]:.1f}")
    for number, row, wrong in ((3, 6, 2), (5, 9, 2.5)):
        typed = np.where(np.arange(10) == row, scores / 10, scores)
        asks("study-time", number, np.polyfit(times, typed, 1)[0], wrong)
    a, exact = np.c_[np.ones(10), times], np.polyfit(times, scores, 1)[::-1]
    least, most = np.linalg.eigvalsh(a.T @ a)
    says("scaling", 2, f"{np.linalg.norm(exact):.1f}", f"{round(most / least, -3):.0f}")
    left = np.linalg.matrix_power(np.eye(2) - a.T @ a / most, 1000) @ exact
    asks("scaling", 2, np.linalg.norm(left), 1)
    asks("scaling", 4, 1, 10)


def test_projection_and_svd():
    b = np.array([0.5, -0.5, 3.5, 12.5])
    fitted = np.polyval(np.polyfit(range(4), b, 1), range(4))
    assert np.linalg.norm([b, fitted, b + 10], axis=1) == pytest.approx([13, 12, 30], rel=0.01)
    asks("projection", 2, (13**2 - 12**2) ** 0.5, 13 - 12)
    asks("projection", 4, 5, 5 * 30 / 13)
    values = np.linalg.svd(shown("svd", 2).setup.problem.system.a, compute_uv=False)
    assert values[[0, -1]] == pytest.approx([10, 1])
    asks("svd", 2, np.log(0.5) / np.log(0.99), np.log(0.5) / np.log(0.9))
    asks("svd", 3, 0.1 / 0.01, 0.1 * 0.01)


def test_direct_steps_and_lauchli():
    system = shown("direct-steps", 3).setup.problem.system
    x, (squares,), *_ = np.linalg.lstsq(system.a, system.b, rcond=None)
    asks("direct-steps", 3, x[0], 5)
    asks("direct-steps", 4, squares**0.5, 0)
    a = shown("lauchli", 2).setup.problem.system.a
    assert np.linalg.matrix_rank(a) == 3 and (a.T @ a == 1).all()
    asks("lauchli", 2, "0", "1")
    good, bad = (trace.state(trace.steps).x for trace in runs("lauchli", 3))
    assert good == pytest.approx([1, 2, 4]) and bad == pytest.approx([7 / 3] * 3)


def test_overshoot():
    t, y = table("decay.csv")

    def misses(x):
        return x[0] * np.exp(-x[1] * t) - y

    jacobian = np.c_[np.exp(-t), -2 * t * np.exp(-t)]
    landing = (2, 1) - np.linalg.lstsq(jacobian, misses((2, 1)), rcond=None)[0]
    best = optimize.least_squares(misses, (5, 0.6)).cost
    says("overshoot", 2, f"f = {misses((2, 1)) @ misses((2, 1)) / 2:.0f}", f"{best:.2f}")
    assert landing[1] < 0
    asks("overshoot", 2, misses(landing) @ misses(landing) / 2, 13)
    assert all(t["objective"][-1] == pytest.approx(best) for t in runs("overshoot", 3))
    asks("overshoot", 4, "diverges", "converges")


def test_overfitting():
    data = shown("overfitting", 2).setup.fit.data

    def errors(degree):
        curve = np.polynomial.Polynomial.fit(data.predictor, data.b, degree)
        return [np.sqrt(np.mean((curve(d.predictor) - d.b) ** 2)) for d in (data, data.held_out)]

    says("overfitting", 1, len(data.b), len(data.held_out.b))
    says("overfitting", 2, *(f"{error:.2f}" for error in errors(3)))
    says("overfitting", 3, f"{errors(12)[0]:.2f}")
    asks("overfitting", 3, errors(12)[1], 0.21)
    assert is_solved_next("overfitting", 4)


def test_deblurring():
    found = io.loadmat(SHIPPED / "deblurring.mat", spmatrix=False)
    b, truth = found["b"].ravel(), found["x_true"].ravel(order="F")
    noise = np.linalg.norm(found["A"] @ truth - b)
    assert noise / np.linalg.norm(b) == pytest.approx(0.01, rel=0.05)
    (whole,), (stopped,) = runs("deblurring", 2), runs("deblurring", 6)
    errors = [np.linalg.norm(whole.state(k).x - truth) for k in range(60)]
    asks("deblurring", 2, int(np.argmin(errors)), 300)
    assert lesson("deblurring").stages[4].until == np.argmin(errors)
    says("deblurring", 6, f"step {stopped.steps}", f"step {np.argmin(errors)}")
    assert stopped.rules["discrepancy"] == pytest.approx(noise, rel=0.05)
    assert stopped["truth_error"][-1] < 1.1 * min(errors)


def test_lasso():
    hessian, free = np.array([[2, 1], [1, 1.2]]), np.array([2, 0.8])
    x, y = np.linalg.solve(hessian + 2.2 * np.eye(2), hessian @ free)
    says("lasso", 2, f"({x:.1f}, {y:.2f})")
    slopes = hessian @ ((1.3, 0) - free)
    assert slopes[0] == pytest.approx(-2.2) and abs(slopes[1]) < 2.2
    asks("lasso", 3, 0, 0.1)
    before, then = runs("lasso", 4)[0].path[lesson("lasso").stages[3].until :][:2, 1]
    assert before > then == 0


@pytest.mark.parametrize(
    "name", ["proximal-gradient-descent", "proximal-adagrad", "adagrad-da", "ftrl"]
)
def test_a_problems_ridge_is_not_written_twice(name):
    ridged = lesson("lasso").at_stage(1)
    plain, own = (
        results.perform(ridged.with_run(0, solver=name, settings=settings)).entries[0].trace
        for settings in ({}, {"l2": 0.5})
    )
    for step in (0, plain.steps):
        assert "λ_2" not in "".join(explain_step(plain, step, is_slide=True))
        assert "λ_2" in explain_step(own, step, is_slide=True)[-1]


def test_constraint():
    plain = np.array([-1.5 + 0.29 * 9, 2])
    says("constraint", 2, f"({plain[0]:.1f}, 2)")
    asks("constraint", 2, plain - (plain.sum() - 2) / 2, (0, 2))
    says("constraint", 3, f"μ = {4 / 3 * (5 - 2):.0f}")  # the least f is ⅔(5 − c)²
    asks("constraint", 4, 2 / 3 * (5 - 2.1) ** 2, 5.9)
    assert is_right("constraint", 4, 6 - 0.1 * 4)


def test_boundary():
    data = shown("boundary", 2).setup.fit.data
    a, y = data.a, data.b

    def step(x):
        return x - 0.01 * (special.expit(a @ x) - y) @ a

    early = after(20, step, (-1, -2, 1.5))
    says("boundary", 2, f"{100 * np.mean((a @ early > 0) == y):.0f} %")
    says("boundary", 3, f"{early[1]:.2f}")
    asks("boundary", 3, after(1980, step, early)[1], early[1])


def test_decaying_rate():
    distance = np.linalg.norm(shown("decaying-rate", 2).setup.reference.x)
    assert np.log(1e-6 / distance) / np.log(1 - 0.03 * 10) == pytest.approx(50, rel=0.1)
    asks("decaying-rate", 2, "bounces", "converges")
    asks("decaying-rate", 3, "1", "2")


def test_adam():
    def steps(hessian):
        x, mean, square = np.array([-3.0, 1.0]), 0, 0
        for t in range(1, 9999):
            mean = 0.9 * mean + 0.1 * hessian @ x
            square = 0.999 * square + 0.001 * (hessian @ x) ** 2
            x = x - 0.5 * mean / (1 - 0.9**t) / np.sqrt(square / (1 - 0.999**t))
            if np.linalg.norm(x) < 1e-3:
                return t
        return None

    asks("adam", 2, (-2.5, 0.5), (-2.85, 0.5))
    says("adam", 3, steps(valley(10, 0)), count(lambda x: x * (0.9, 0), (-3, 1), 1e-3))
    says("adam", 4, f"{round(np.log(1e-3 / 3) / np.log(0.999), -2):,.0f}")
    asks("adam", 4, steps(valley(1000, 0)), 1000)
    asks("adam", 5, steps(valley(1000, 45)), 115)


def test_saddle():
    near, nearer = (count(lambda y: y - 0.05 * (y**3 - y), y, 0.1, 1) for y in (1e-4, 1e-8))
    asks("saddle", 2, "2", "1")
    says("saddle", 3, near, round(np.log(10) / np.log(1.05)))
    asks("saddle", 3, nearer, 10 * near)


def test_networks():
    hidden = special.expit(np.array([[0.15, 0.2], [0.25, 0.3]]) @ (0.05, 0.1) + 0.35)
    output = special.expit(hidden @ (0.4, 0.45) + 0.6)
    asks("backprop", 3, 0.4 - 0.5 * (output - 0.01) * output * (1 - output) * hidden[0], 0.441)
    asks("backprop", 6, 3.51e-5, 0.3 * 0.975**10_000)
    assert [round(100 * trace["test_accuracy"][-1]) for trace in runs("iris", 2)] == [97, 97]
    (long,) = runs("iris", 3)
    says("iris", 3, *(f"{long.at(name, 900):.2f}" for name in ("objective", "test_loss")))
    assert long["test_loss"][-1] > 1.4 * long.at("test_loss", 900)
    asks("hidden-units", 3, 1 / 3, 0.95)


def test_a_slide_works_nothing_out_from_a_gradient_that_it_shows_as_zero():
    trace = performed(Arrays(*gaussian(9, 3)), "conjugate-gradient").entries[0].trace
    assert trace.steps > 3 and "β" in "".join(explain_step(trace, 2, is_slide=True))
    said = "".join(explain_step(trace, 3, is_slide=True))
    assert r"\|g\| = 0" in said and "β" not in said
