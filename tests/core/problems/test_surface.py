import math

import numpy as np
import pytest
from fixtures.cases import formula, performed

from descent_lab.core.basics.errors import quietly
from descent_lab.core.formula.tokens import FormulaError
from descent_lab.core.references.finding import find
from descent_lab.core.solvers.newton import descent_direction
from descent_lab.core.solvers.searches.base import Landing
from descent_lab.core.solvers.searches.exact import ExactLineSearch
from descent_lab.core.sources.formula import Formula

ORIGIN = np.zeros(2)
ROSENBROCK = "(1 - x)^2 + 100(y - x^2)^2"


def step_length(problem, x, gradient, d):
    with np.errstate(all="ignore"):
        return ExactLineSearch().search(problem.objective, Landing(x, gradient), d).step_length


def steepest_step(problem, x):
    gradient = problem.objective.gradient(x)
    return step_length(problem, x, gradient, gradient)


def test_the_worked_quadratic():
    problem = Formula().build(quietly)
    x = problem.default_start(0)
    solution = find(problem).reference([x])
    assert (solution.x.tolist(), solution.objective, solution.kind) == ([-1, 1.5], -1.25, "exact")
    assert [*map(str, problem.facts)] == ["quadratic", "condition 6.85"]
    assert problem.curvatures == pytest.approx((3 - 5**0.5, 3 + 5**0.5))
    for point, gradient, step in [((0, 0), (1, -1), 1), ((-1, 1), (-1, -1), 0.2)]:
        assert (*x, *problem.objective.gradient(x)) == (*point, *gradient)
        assert steepest_step(problem, x) == step
        x = x - step * problem.objective.gradient(x)
    assert problem.objective.value(x) == pytest.approx(-1.2)
    assert x - descent_direction(
        problem.objective.hessian(x), problem.objective.gradient(x)
    ) == pytest.approx([-1, 1.5])


def test_the_gap_has_no_cancellation():
    gap = find(formula("x^2 + 3y^2 + 1e9")).reference().gaps(np.array([[1e-10, 1e-10]]))
    assert gap == pytest.approx([4e-20], rel=1e-12, abs=0)


@pytest.mark.parametrize(
    ("text", "quadratic"),
    [
        ("(x + 1)^3 - x^3 + y*y/pi", True),
        ("sqrt(2)(x - y)(x + y)", True),
        ("x + y", True),
        ("x^2y", False),
        ("x^3/x + y^2", False),
        ("(x + y)^900", False),
    ],
)
def test_quadratics_are_recognised(text, quadratic):
    assert formula(text).objective.is_quadratic == quadratic


def test_a_line_of_minima():
    solution = find(formula("(1/9)x^2 + (2/3)xy + y^2 - (2/3)x - 2y")).reference([ORIGIN])
    assert (*solution.x, solution.objective) == pytest.approx((0.3, 0.9, -1))
    assert solution.distances(np.array([[3.0, 0], [0, 0]])) == pytest.approx([0, 0.9**0.5])


@pytest.mark.parametrize(
    "text",
    ["x^2 - y^2", "-x^2 - y^2", "x + y^2", "x", "x^3 + y^2", "e^x + y^2", "log(x^2 + y^2)"],
)
def test_no_minimum_is_invented(text):
    problem = formula(text)
    assert find(problem).reference([problem.default_start(0)]) is None
    assert find(problem).reference([ORIGIN]) is None


@pytest.mark.parametrize(
    ("text", "minimum"),
    [
        (ROSENBROCK, (1, 1)),
        ("x log(x) + y log(y)", (1 / math.e, 1 / math.e)),
        ("e^x - 2x + cosh(y - 30)", (math.log(2), 30)),
        ("x^4 + y^2", (0, 0)),
        ("|x| + |y|", (0, 0)),
    ],
)
def test_local_minima_have_full_precision(text, minimum):
    problem = formula(text)
    solution = find(problem).reference([problem.default_start(0)])
    assert solution.kind == "local"
    assert solution.points.tolist() == [pytest.approx(minimum, rel=1e-15, abs=1e-15)]


def test_the_minimum_below_a_distant_start_is_included():
    solution = find(formula("cos(x) + cos(y)")).reference([np.array([101 * np.pi + 1, np.pi - 1])])
    assert solution.distances(np.array([[101 * np.pi, np.pi]])) < 1e-12


@pytest.mark.parametrize(
    "text", [ROSENBROCK, "x^2 + y^2", "x - log(x) + y^2", "(x - 50)^1.5 + y^4", "sqrt(x^2 + y^2)"]
)
def test_the_default_start_slopes_and_is_in_view(text):
    problem = formula(text)
    x, y = start = problem.default_start(0)
    assert np.linalg.norm(problem.objective.gradient(start)) > 0
    box = performed(Formula(text)).setup.box
    assert box.left < x < box.right
    assert box.bottom < y < box.top
    scale = problem.scale(start, None)
    assert all(1e-3 < size < 1e7 for size in (scale.distance, scale.curvature, scale.gradient))


@pytest.mark.parametrize("text", ["x - x", "sqrt(-1 - x^2)"])
def test_a_formula_with_nowhere_to_start_is_refused(text):
    with pytest.raises(FormulaError, match="at every point tried"):
        formula(text)


@pytest.mark.parametrize("text", [ROSENBROCK, "sin(3x) + cos(2y) + (x^2 + y^2)/10"])
def test_line_search_finds_the_first_minimum(text):
    problem = formula(text)
    for x in np.random.default_rng(0).uniform(-2, 2, (50, 2)):
        gradient, step = problem.objective.gradient(x), steepest_step(problem, x)
        steps = np.linspace(0, step, 500)[:, None]
        slopes = problem.objective.gradient(x - steps * gradient) @ gradient / (gradient @ gradient)
        assert (slopes[:-1] > 0).all()
        assert abs(slopes[-1]) < 1e-11


@pytest.mark.parametrize("text", ["x^2 - y^2", "-x^4 - y^4", "-e^x - y", "-log(x) - sqrt(y)"])
def test_line_search_is_infinite_without_a_floor(text):
    assert steepest_step(formula(text), np.array([1.0, 2.0])) == math.inf


def test_line_search_stays_in_the_domain():
    problem, x = formula("sqrt(x) + y"), np.ones(2)
    assert problem.objective.value(
        x - steepest_step(problem, x) * problem.objective.gradient(x)
    ) == pytest.approx(-1)


def test_line_search_does_not_climb():
    problem = formula(ROSENBROCK)
    gradient = problem.objective.gradient(ORIGIN)
    assert step_length(problem, ORIGIN, gradient, -gradient) == 0
    assert step_length(problem, ORIGIN, gradient, ORIGIN) == 0


@pytest.mark.parametrize("text", [ROSENBROCK, "x^2 - y^2", "sin(x)cos(y)", "x + y", "(x - y)^2"])
def test_newtons_direction_descends(text):
    problem = formula(text)
    for x in np.random.default_rng(0).uniform(-2, 2, (20, 2)):
        gradient = problem.objective.gradient(x)
        assert descent_direction(problem.objective.hessian(x), gradient) @ gradient > 0


@pytest.mark.parametrize(
    ("text", "minima", "on_one"),
    [
        ("x^4 - 4x^2", [(-(2**0.5),), (2**0.5,)], (2**0.5,)),
        ("y^4 - 3y^3 + 2", [(2.25,)], (2.25,)),
        ("(x - 2)^4", [(2,)], (2,)),
        ("abs(x - 3) + abs(y + 1)", [(3, -1)], (3, -1)),
        ("|x - y| + 2|x + y - 4|", [(2, 2)], (2, 2)),
    ],
)
def test_minima_in_one_unknown_and_at_kinks(text, minima, on_one):
    problem = formula(text)
    solution = find(problem).reference([problem.surface.start])
    assert np.array(sorted(solution.points.tolist())) == pytest.approx(np.array(minima), abs=1e-8)
    assert solution.distances(np.array([on_one], float)) < 1e-8


def test_a_function_needs_no_brackets_where_its_argument_is_plain():
    bare = formula("sin 2x + cos^2 x sin πy - ln 2 + (ln y)")
    x, y = 0.3, 0.7
    expected = np.sin(2 * x) + np.cos(x) ** 2 * np.sin(np.pi * y) - np.log(2) + np.log(y)
    assert bare.objective.value(np.array([[x, y]])) == pytest.approx([expected])
