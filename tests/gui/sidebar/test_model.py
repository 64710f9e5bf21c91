"""Fitting a model in the window."""

import numpy as np
import pytest
from fixtures.cases import as_table

from descent_lab.core.formula import latex
from descent_lab.core.sources.data import Data
from descent_lab.gui.style.typeset import typeset

T = np.arange(20.0)
Y = np.round(5 * np.exp(-0.3 * T) + 1 + 0.05 * np.cos(5 * T), 3)


@pytest.fixture
def card(user):
    user.open(Data(pasted=as_table(**{"Time (s)": T, "volts": Y})), rules={"steps": 20})
    user.choose(user.sidebar.problem.modifiers.add, "Model")
    user.tab("Fit")
    return user.sidebar.problem.modifiers.cards[0]


def estimates(user):
    return {
        row["Term"]: float(row["Estimate"].replace("−", "-"))
        for row in user.rows(user.view.numbers)
    }


def test_adding_a_model_fits_it_with_its_band_and_correlations(user, card):
    assert list(card.rows) == ["a", "c", "k"]
    assert user.experiment.runs[-1].solver == "levenberg-marquardt"
    assert estimates(user) == pytest.approx({"a": 5, "c": 1, "k": 0.3}, rel=0.02)
    assert {"fit", "95 % band"} <= set(user.drawn(user.view.plot).texts)
    user.click(user.view.correlations)
    assert [row[row["Correlation"]] for row in user.rows(user.view.numbers)] == ["1"] * 3


def test_what_is_typed_next_is_the_formula_and_it_is_shown_as_it_was_read(user, qtbot):
    user.open(Data(pasted=as_table(**{"Time (s)": T, "volts": Y})), rules={"steps": 20})
    user.choose(user.sidebar.problem.modifiers.add, "Model")
    card = user.sidebar.problem.modifiers.cards[0]
    field = card.window().focusWidget()
    assert field is card.controls["model"].input
    qtbot.keyClicks(field, "a*exp(-kt) + e")
    assert field.text() == "a*exp(-kt) + e"
    user.type(field, field.text())
    assert list(card.rows) == ["a", "e", "k"]
    assert card.reading.text() == "Data, in bold: Time (s). Here t is Time and kt is k·t."
    assert card.equation.isVisible()
    assert all(0 < line.width <= card.equation.width() for line in card.equation.lines)


def test_data_is_set_in_bold(qapp):
    assert typeset(latex.column("Time"), 15).width > typeset(latex.name("Time"), 15).width


def test_a_parameter_slides_and_can_be_held(user, card):
    slider = card.rows["k"].control.slider
    user.click(slider, (0.9 * slider.width(), slider.height() / 2))
    assert user.view_state.result.setup.start[2] == user.experiment.start["k"] > 0.5
    user.type(card.rows["c"].control.input, "0.5")
    user.click(card.rows["c"].hold)
    assert list(estimates(user)) == ["a", "k", "c (held)"]
    assert estimates(user)["k"] < 0.25
    user.click(card.rows["c"].hold)
    assert user.view_state.result.setup.start[1] == 0.5
    user.press("Ctrl+Z")
    assert card.rows["c"].hold.isChecked()


def test_hold_keeps_the_fitted_value_in_the_table(user, card):
    before = user.view_state.result.setup.reference.x
    user.click(card.rows["k"].hold)
    assert dict(user.experiment.modifiers[0].fixed) == {"k": before[2]}
    assert user.view_state.result.setup.reference.x == pytest.approx(before[:2])
    assert estimates(user)["k (held)"] == pytest.approx(before[2], rel=5e-3)


def test_a_derived_value_joins_the_table(user, card):
    cards = user.sidebar.problem.modifiers
    user.choose(cards.add, "Derived values")
    user.type(cards.cards[-1].controls["derive"].input, "half = log(2)/k")
    assert estimates(user)["half"] == pytest.approx(np.log(2) / 0.3, rel=0.02)
    half = user.rows(user.view.numbers)[-1]
    assert user.number(half["Lower 95 %"]) < np.log(2) / 0.3 < user.number(half["Upper 95 %"])


def test_a_misspelt_column_shows_as_an_unknown_or_is_refused(user, card):
    field = card.controls["model"].input
    user.type(field, "a*exp(-k*Time) + c*Tmie")
    assert list(card.rows) == ["a", "c", "k", "Tmie"]
    assert "can't tell c and Tmie apart" in card.findChildren(type(card.unknowns))[1].text()
    user.type(field, "a*exp(-k*Tmie)")
    assert "reads no column" in field.alarm.text()
    assert 0 <= field.alarm.y() - field.geometry().bottom() < 10
    user.type(field, "a*exp(-k*Time)")
    assert not field.alarm.isVisible()


def test_a_common_model_replaces_it_and_removing_it_brings_the_line_back(user, card):
    user.type(card.rows["k"].control.input, "0.5")
    user.choose(card.common, "Lorentzian")
    assert list(card.rows) == ["a", "c", "mu", "w"]
    user.type(card.rows["w"].control.input, "2")
    user.click(card.remove)
    assert list(estimates(user)) == ["intercept", "Time (s)"]


def test_the_contours_are_over_two_chosen_parameters(user, card):
    user.tab("Path")
    plot, before = user.view.plot, user.view_state.result.setup.start
    user.pick(user.view.across, "c")
    assert {"c", "k", "best found x*"} <= set(user.drawn(plot).texts)
    user.click(plot, plot.shown.rect.center().toTuple())
    after = user.view_state.result.setup.start
    assert (after == before).tolist() == [True, False, False]


def test_a_model_added_to_unix_time_counts_from_its_first_value(user):
    user.open(Data(pasted=as_table(t=1.7e9 + 60 * T, volts=Y)), rules={"steps": 20})
    user.choose(user.sidebar.problem.modifiers.add, "Model")
    user.tab("Fit")
    assert estimates(user) == pytest.approx({"a": 5, "c": 1, "k": 0.005}, rel=0.02)


def test_a_card_added_below_a_long_model_is_in_sight_and_no_number_is_cut(user, card):
    user.window.resize(1280, 600)
    user.type(card.controls["model"].input, "a*exp(-k*Time) + c + d*Time^2 + f*Time^3 + g*Time^4")
    for row in card.rows.values():
        field = row.control.input
        assert field.fontMetrics().horizontalAdvance(field.text()) < field.width() - 12
    user.choose(user.sidebar.problem.modifiers.add, "Derived values")
    field = user.window.focusWidget()
    assert field.visibleRegion().boundingRect().height() == field.height()


def add_card(user, title, key, text):
    cards = user.sidebar.problem.modifiers
    user.choose(cards.add, title)
    field = user.window.focusWidget()
    card = next(card for card in cards.cards if card.isAncestorOf(field))
    user.type(card.controls[key].input, text)
    return card


def test_bounds_holds_and_derived_values_follow_a_renamed_parameter(user, card):
    bounds = add_card(user, "Constraints", "bounds", "1e-3 < k < 0.2").controls["bounds"].input
    derived = add_card(user, "Derived values", "derive", "half = log(2)/k").controls["derive"].input
    user.type(card.rows["c"].control.input, "0.5")
    user.click(card.rows["c"].hold)
    field = card.controls["model"].input
    user.type(field, "a*exp(-k*Time) + c")
    user.type(field, "a*exp(-rate*Time) + base")
    assert (bounds.text(), derived.text()) == ("1e-3 < rate < 0.2", "half = log(2)/rate")
    found = estimates(user)
    assert (found["rate"], found["base (held)"]) == (0.2, 0.5)
    assert found["half"] == pytest.approx(np.log(2) / 0.2, rel=1e-3)


@pytest.mark.parametrize(
    ("typed", "formula", "left"),
    [
        ("k=0,0.2; a >= 1", "a*exp(-Time/tau) + c", "a >= 1"),  # tau is no new name for k
        ("k=0,0.2", "a*exp(-kt) + c", "k=0,0.2"),
        ("k=0,0.2", "a exp(-rt) + c", "r=0,0.2"),
        ("(0,9),(0,2),(0,0.2)", "z*exp(-k*Time) + c", "z=0,9; c=0,2; k=0,0.2"),
        ("(0,9),(0,2),(0,1)", "a*exp(-k*Time) + b*Time + c", "a=0,9; c=0,2; k=0,1"),
        ("a=0,9; k=0,1", "gaussian", "a=0,9"),
    ],
)
def test_a_parameter_that_is_typed_away_takes_its_bounds_with_it(user, card, typed, formula, left):
    user.type(card.controls["model"].input, "a*exp(-k*Time) + c")
    bounds = add_card(user, "Constraints", "bounds", typed).controls["bounds"].input
    user.type(card.controls["model"].input, formula)
    assert user.experiment.modifiers[0].model == formula
    assert bounds.text() == left


def test_a_bounded_model_can_be_removed(user, card):
    add_card(user, "Constraints", "bounds", "k=0,1")
    user.click(card.remove)
    assert list(estimates(user)) == ["intercept", "Time (s)"]


def test_a_derived_value_or_a_constraint_never_holds_up_a_new_model(user, card):
    limits = add_card(user, "Constraints", "subject_to", "a > k; c < 2a").controls["subject_to"]
    derived = add_card(user, "Derived values", "derive", "half = log(2)/k; top = a + c")
    user.type(card.controls["model"].input, "a*exp(-Time/tau) + c")
    assert limits.input.text() == "c < 2a"
    said = [each.text() for each in card.findChildren(type(card.unknowns)) if each.isVisible()]
    assert "Removed with the old names: a > k." in said
    assert "half can&#x27;t be derived" in user.sidebar.problem.notices.text()
    field = derived.controls["derive"].input
    user.type(field, "half = log(2)*tua")
    assert "“tua”" in field.alarm.text()
    user.type(field, "half = log(2)*tau")
    assert estimates(user)["half"] == pytest.approx(np.log(2) / 0.3, rel=0.02)
    assert not user.sidebar.problem.notices.isVisible()


def test_a_rate_and_its_reciprocal_can_change_places(user, card):
    derived = add_card(user, "Derived values", "derive", "tau = 1/k")
    user.type(card.controls["model"].input, "a*exp(-Time/tau) + c")
    user.type(derived.controls["derive"].input, "k = 1/tau")
    assert list(estimates(user)) == ["a", "c", "tau", "k"]
    assert estimates(user)["k"] == pytest.approx(0.3, rel=0.02)


def test_a_refused_formula_waits_while_its_obstacle_is_removed(user, card):
    user.click(card.rows["c"].hold)
    field = card.controls["model"].input
    user.type(field, "c*Time")
    assert "Every parameter is held" in field.alarm.text()
    user.click(card.rows["c"].hold)
    assert field.text() == "c*Time"
    assert field.alarm.isVisible() and "not applied" in field.alarm.text()
    user.click(field)
    user.press("Return")
    assert estimates(user) == pytest.approx({"c": T @ Y / (T @ T)}, rel=1e-4)
    assert not field.alarm.isVisible()
