import numpy as np
import pytest

from descent_lab.core.basics.errors import quietly
from descent_lab.core.problems.formula import FormulaProblem
from descent_lab.core.references.finding import find
from descent_lab.core.sources.landscapes import LANDSCAPES, Landscape, Valley


def heavy_ball(problem, fraction, momentum, steps):
    x, velocity, path = problem.default_start(0), 0, []
    rate = fraction / problem.scale(x, None).curvature
    for _ in range(steps):
        velocity = momentum * velocity + problem.objective.gradient(x)
        path.append(x := x - rate * velocity)
    return np.array(path)


@pytest.mark.parametrize("name", LANDSCAPES)
def test_the_listed_minima_are_exact_and_complete(name):
    problem = Landscape(name).build(quietly)
    solution = find(problem).reference([problem.default_start(0)])
    assert solution.kind == "exact"
    assert np.abs(problem.objective.gradient(solution.points)).max() < 1e-13
    unlisted = problem.surface._replace(minima=())
    found = find(FormulaProblem(unlisted)).reference().points
    assert solution.distances(found).max() < 1e-12
    assert len(np.unique(found.round(6) + 0.0, axis=0)) == len(solution.points)


@pytest.mark.parametrize("source", [Valley(), *map(Landscape, LANDSCAPES)], ids=str)
@pytest.mark.parametrize(("fraction", "momentum"), [(1, 0), (0.1, 0.9), (1, 0.9)])
def test_default_rates_descend(source, fraction, momentum):
    problem = source.build(quietly)
    end = heavy_ball(problem, fraction, momentum, 1000)[-1]
    assert problem.objective.value(end) < problem.objective.value(problem.default_start(0))


def test_momentum_leaves_the_saddle_sooner():
    problem = Landscape("saddle").build(quietly)
    plain, heavy = (
        np.argmax(np.abs(heavy_ball(problem, 1, momentum, 300)[:, 1]) > 0.5)
        for momentum in (0, 0.9)
    )
    assert 0 < heavy < plain / 2


@pytest.mark.parametrize(("condition", "angle"), [(1.5, 0), (20, 30), (10_000, -90)])
def test_the_valley_has_its_condition_and_angle(condition, angle):
    problem = Valley(condition, angle).build(quietly)
    floor = np.array([np.cos(np.radians(angle)), np.sin(np.radians(angle))])
    assert problem.curvatures == pytest.approx((1, condition))
    assert problem.objective.gradient(floor) == pytest.approx(floor)
    assert find(problem).reference([floor]).x.tolist() == [0, 0]
