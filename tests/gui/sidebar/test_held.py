"""A held name of a formula, from Python, in a saved file and in the window."""

import pytest

import descent_lab as dl
from descent_lab.core.experiment.description import View
from descent_lab.core.sources.constraints import Constraints
from descent_lab.core.sources.formula import Formula

PENALTY = "x^2 + y^2 + a*(x + y - 2)^2"


@pytest.mark.parametrize("fixed", ["a=9", {"a": 9}, ["a = 9"]])
def test_a_held_name_is_no_unknown_and_is_saved(fixed, tmp_path):
    result = dl.run(formula=PENALTY, fixed=fixed)
    assert result.exact.kind == "exact" and result.exact.x == pytest.approx([18 / 19] * 2)
    assert result.to_dict()["problem"]["fixed"] == {"a": 9}
    result.export(saved := tmp_path / "held.toml")
    assert dl.run(saved).to_dict() == result.to_dict()
    assert dl.run(saved, fixed="a=1").exact.x == pytest.approx([2 / 3] * 2)


def test_it_may_be_a_power_or_stand_in_a_constraint():
    held = {"p": 2, "c": 3, "μ": 2}
    result = dl.run(formula="x^p + y^p", subject_to="μ*x + 2y >= c + 1", fixed=held, start=[-9, 20])
    assert result.exact.x == pytest.approx([1, 1])


@pytest.mark.parametrize(
    ("problem", "said"),
    [
        ({"formula": PENALTY, "fixed": "b=1"}, "“b” is not one of the unknowns, which are a, x, y"),
        ({"formula": PENALTY, "fixed": "a=1,x=1,y=1"}, "Let at least one vary"),
        ({"formula": "x^2/a", "fixed": "a=0"}, "undefined"),
        ({"example": "rosenbrock", "fixed": "x=1"}, "typed formula"),
    ],
)
def test_what_cannot_be_held_is_refused(problem, said):
    with pytest.raises(dl.InputError, match=said):
        dl.run(**problem)


def test_a_name_is_held_slid_and_let_go_in_the_window(user):
    user.open(Formula(PENALTY), view=View("path", sliders=("problem.a",)))
    section = user.sidebar.problem
    user.choose(section.hold, "a")
    assert user.view_state.problem.names == ("x", "y")
    frame = user.view.plot.shown
    section.controls["a"].slider.setFocus()
    user.press("Right")
    a = user.experiment.source.held["a"]
    assert a > 1 and user.view.plot.shown.x == frame.x
    assert user.view_state.result.setup.reference.x == pytest.approx([2 * a / (1 + 2 * a)] * 2)
    assert section.adjustables()["problem.a"].slides
    user.choose(section.hold, "a")
    assert user.view_state.problem.names == ("a", "x", "y") and "a" not in section.controls
    user.press("Ctrl+Z")
    user.type(section.controls["text"].input, "x^2 + y^2")
    assert not user.experiment.source.held and not user.message


def test_a_hold_and_a_constraint_follow_names_that_are_respelt(user):
    limits = Constraints(subject_to=("x + y <= 1",))
    user.open(Formula("(x - a)^2 + (y - a)^2", (("a", 2.0),)), modifiers=(limits,))
    user.type(user.sidebar.problem.controls["text"].input, "(u - b)^2 + (y - b)^2")
    assert user.experiment.source.held == {"b": 2}
    assert user.experiment.modifiers[0].subject_to == ("u + y <= 1",)
    assert user.view_state.result.setup.reference.x == pytest.approx([0.5, 0.5])
