from dataclasses import replace

import numpy as np
import pytest

from descent_lab.core.analysis import contours
from descent_lab.core.analysis.contours import saddles
from descent_lab.core.basics.errors import quietly
from descent_lab.core.experiment.examples import example
from descent_lab.core.problems.plane import Box
from descent_lab.core.running.results import perform
from descent_lab.core.sources.formula import Formula

HIMMELBLAU = [
    (-3.073026, -0.081353),
    (-0.127961, -1.953715),
    (0.086678, 2.884255),
    (3.385154, 0.073852),
]


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("x^2 - y^2", [(0, 0)]),
        ("1e-12 (x - 1)(y + 2)", [(1, -2)]),
        ("x^3 - 3x + y^2", [(-1, 0)]),
        ("(x^2 + y - 11)^2 + (x + y^2 - 7)^2", HIMMELBLAU),
        ("(1 - x)^2 + 100(y - x^2)^2", []),
        ("-x^2 - y^2", []),
        ("(x - y)^2", []),
        ("|x| - |y|", []),
        ("1/x + 1/y", []),
        ("log(x) + sqrt(y)", []),
    ],
)
def test_saddles_are_found_and_nothing_else_is(formula, expected):
    found = saddles(Formula(formula).build(quietly).objective, Box(-5, 5, -5, 5))
    assert np.ravel(sorted(found.tolist())) == pytest.approx(np.ravel(expected), abs=1e-6)


@pytest.mark.parametrize("name", ["quadratic", "course", "study-time", "himmelblau"])
def test_each_contour_lies_at_its_round_level_of_f(name):
    result = perform(replace(example(name), rules={"steps": 5}))
    setup, box = result.setup, contours.overview(result)
    heights, minimum = contours.heights_of(setup), contours.landmarks(setup)[1][0]
    bands = contours.contour_bands(heights, box, minimum, contours.base_level(setup))
    assert len(bands) > 12
    corner, size = np.array([(box.left, box.bottom), (box.right - box.left, box.top - box.bottom)])
    for band in bands[3:]:
        points = setup.plane.lift(corner + size * np.vstack(band.lines))
        above = np.median(setup.problem.objective.value(points)) - setup.reference.objective
        assert above == pytest.approx(band.level - setup.reference.objective, rel=0.03)
        assert band.level == float(f"{band.level:.4g}")
