"""Each walkthrough ends in the factor and the answer that LAPACK gives."""

import numpy as np
import pytest

from descent_lab.core.exact.walkthrough import WALKTHROUGHS

LAUCHLI = np.vstack([np.ones(3), 1e-8 * np.eye(3)])


def shown(stage):
    return {display.name: display for display in stage.displays}


@pytest.mark.parametrize("name", WALKTHROUGHS)
@pytest.mark.parametrize("shape", [(1, 1), (3, 3), (4, 1), (5, 3), (12, 6)])
def test_the_triangle_and_x_are_those_of_lapack(name, shape):
    generator = np.random.default_rng(sum(shape))
    a, b = (
        generator.integers(-3, 6, shape) + np.eye(*shape) / 2,
        generator.integers(9, size=shape[0]),
    )
    last, n = shown(WALKTHROUGHS[name].stages(a, b.astype(float))[-1]), shape[1]
    triangle = last["R | y"]
    assert np.abs(triangle.entries[:n, :n]) == pytest.approx(np.abs(np.linalg.qr(a).R), abs=1e-10)
    assert np.array_equal(triangle.cleared[:, :n], np.tri(len(triangle.entries), n, -1, bool))
    assert last["x"].entries.ravel() == pytest.approx(np.linalg.lstsq(a, b)[0], abs=1e-10)


def test_each_rotation_clears_one_entry_that_was_not_zero():
    a = np.array([[3.0, 1], [4, 2], [0, 5]])
    stages = WALKTHROUGHS["givens"].stages(a, np.ones(3))
    assert [stage.title for stage in stages[1:3]] == ["Rotate rows 1 and 2", "Rotate rows 2 and 3"]
    assert shown(stages[1])["after"].entries[:, 0] == pytest.approx([5, 0, 0])
    assert "= 0.6" in stages[1].lines[0] and stages[1].lines[0].endswith("= 0.8")


def test_rounding_stops_the_normal_equations_and_not_householder():
    exact = np.array([1.0, 2, 4])
    normal, reflected = (
        WALKTHROUGHS[name].stages(LAUCHLI, LAUCHLI @ exact, exact)
        for name in ("normal-equations", "householder")
    )
    assert (shown(normal[1])["AᵀA | Aᵀb"].entries[:, :3] == 1).all()
    assert normal[-1].has_failed
    assert shown(reflected[-1])["x"].entries.ravel() == pytest.approx(exact)


@pytest.mark.parametrize("name", WALKTHROUGHS)
@pytest.mark.parametrize("second", [(0, 0, 0), (0.1, 0.2, 0.3), (3, 6, 9)])
def test_a_dependent_column_is_a_breakdown(name, second):
    a = np.column_stack([(1.0, 2, 3), second])
    assert WALKTHROUGHS[name].stages(a, np.ones(3))[-1].has_failed
