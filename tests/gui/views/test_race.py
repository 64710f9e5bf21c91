"""Line searches, models and costs, as the window shows them."""

import pytest
from PySide6.QtWidgets import QToolButton

import descent_lab as dl
from descent_lab.core.experiment.description import Run


def shown_controls(card):
    shown = (key for key, control in card.controls.items() if control.isVisible())
    return sorted(shown, key=lambda key: card.controls[key].y())


def test_the_inset_and_the_strip_show_every_trial(user):
    user.open("backtracking", step=0)
    drawn = user.drawn(user.view.plot)
    assert "4 trials" in drawn.text and "accept below" in drawn.text
    assert sum(mark.colour == user.view_state.look.muted for mark in drawn.marks) == 4
    assert r"\text{4}\;\text{trials}" in user.maths(user.window.strip)


def test_the_model_is_centred_where_pure_newton_lands(user):
    user.open("newton-damping", step=0)
    plot = user.view.plot
    centres = [mark[:2] for mark in user.drawn(plot).marks if mark.symbol == "+"]
    assert pytest.approx(tuple(plot.shown.place(-(1.1**3), -(0.8**3)))) in centres


def test_a_race_by_passes(user):
    runs = [Run("gradient-descent", {"batch_size": size}) for size in (5, 0)]
    user.open("course", *runs, "conjugate-gradient", rules={"steps": 19})
    assert "Evaluations" not in user.results()[0]
    user.click(user.window.records.cost)
    assert [row["Passes"] for row in user.results()[1:]] == ["2", "20", "20"]
    panel = user.window.board.convergence.panels[-1]
    more = next(each for each in panel.findChildren(QToolButton) if each.text() == "⋯")
    user.choose(more, "Against passes")
    heads = {mark.colour: mark.x for mark in user.drawn(panel.plot).marks}
    assert heads[user.colour(0)] == pytest.approx(panel.plot.shown.across(2))
    assert heads[user.colour(1)] == pytest.approx(panel.plot.shown.across(20))


def test_the_cost_is_printed_only_when_asked_for():
    plain, priced = (str(dl.run(example="quadratic", cost=cost)) for cost in (False, True))
    assert "Evaluations" not in plain
    assert "Evaluations" in priced and "Theoretical rate" in priced


def test_a_card_shows_only_the_keys_in_force(user):
    user.open("quadratic", "bfgs", "gradient-descent")
    searching, fixed = user.cards
    assert (shown_controls(searching), shown_controls(fixed)) == ([], ["learning_rate"])
    user.click(searching.more)
    user.type(searching.controls["c2"].input, "0.5")
    user.pick(searching.controls["line_search"].input, "Armijo search")
    assert shown_controls(searching) == ["line_search", "c1", "shrink"]
    user.click(fixed.more)
    user.pick(fixed.controls["schedule"].input, "step decay")
    assert shown_controls(fixed) == [
        "learning_rate",
        "schedule",
        "period",
        "factor",
        "precondition",
    ]
    user.press("Ctrl+Z", "Ctrl+Z")
    assert user.experiment.runs[0].settings == {"c2": 0.5}


def test_adding_lists_what_suits_first_and_the_rest_by_family(user):
    user.open("backprop", rules={"steps": 3})
    offered = list(user.choose(user.sidebar.solvers.add, "Gradient with a line", "Conjugate"))
    assert offered[:3] == ["Gradient descent", "Momentum", "Adam"]
    assert user.view_state.result.entries[-1].label.startswith("Conjugate gradient")
