"""The step strip typesets every solver's update, at one height and in any width."""

import numpy as np
import pytest
from fixtures.cases import EVERY_SOLVER, performed, traced
from PySide6.QtCore import Qt
from shiboken6 import delete

from descent_lab.core.basics.notation import equation, tex
from descent_lab.core.reporting.explanation import explain_step
from descent_lab.gui.model.view_state import ViewState
from descent_lab.gui.style.look import LIGHT
from descent_lab.gui.style.typeset import can_typeset
from descent_lab.gui.views.strip import StepStrip

from .eyes import Eyes


@pytest.mark.parametrize("example", ["quadratic", "course"])
def test_every_update_is_typeset(qapp, example):
    for entry in performed(example, *EVERY_SOLVER, rules={"steps": 2}).entries:
        equations = [each for step in (0, 2) for each in explain_step(entry.trace, step)]
        assert [each for each in equations if not can_typeset(each)] == []


def test_adam_shows_its_second_moment():
    working = " ".join(explain_step(traced("quadratic", "adam", rules={"steps": 1}), 0))
    assert equation("g^2", (1 - 0.999) * np.array([1.0, -1.0]) ** 2) in working


def test_newton_shows_its_hessian():
    assert equation("H", np.array([[4, 2], [2, 2]])) in explain_step(
        traced("quadratic", "newton"), 0
    )
    line = traced("three-points", "newton", rules={"steps": 1})
    a = line.setup.problem.system.a
    assert f"H = {tex(a.T @ a)}" in explain_step(line, 0)


def test_a_narrow_strip_keeps_its_height_and_unfolds_on_a_click(qtbot):
    view_state = ViewState(performed("quadratic", "adam", rules={"steps": 5}), LIGHT)
    strip, eyes = StepStrip(view_state), Eyes()
    strip.setFixedWidth(560)
    strip.show()
    height = strip.height()
    for step in range(3):
        view_state.move(step)
        shown = eyes.maths(strip)
        assert (strip.height(), "Showall" in shown, r"\nabla" in shown) == (height, True, False)
        assert f"x^{{({step + 1})}}=" in shown
    qtbot.mouseClick(strip, Qt.MouseButton.LeftButton)
    assert strip.height() > height
    assert r"\nabla" in eyes.maths(strip)
    qtbot.mouseClick(strip, Qt.MouseButton.LeftButton)
    assert strip.height() == height
    assert "Showall" in eyes.maths(strip)
    qtbot.keyClick(strip, Qt.Key.Key_Return)
    assert strip.height() > height
    delete(strip)
