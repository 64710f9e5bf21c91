"""The known answers, read off the window."""

import math

import pytest

ERROR, GAP, RESIDUAL = "‖x − x*‖", "f(x) − f(x*)", "‖Ax − b‖"


def test_the_lab(user):
    assert "50 × 40" in user.words(user.sidebar.problem)
    for figure in ("rank 40", "68.0", "f(x*) = 0.6889042544"):
        assert figure in user.words(user.sidebar)
    user.choose(user.cards[0].menu, "Duplicate")
    user.choose(user.cards[1].menu, "Give it its own")
    user.click(user.cards[1].rules.checks["relative-change"])
    exact, by_steps, by_change = user.results()
    assert exact["f(x)"] == "0.6889043"
    assert [by_steps[name] for name in ("Steps", GAP, ERROR)] == ["30", "0.2128842", "1.311892"]
    assert [by_change[name] for name in ("Steps", GAP, ERROR)] == ["19", "0.3079914", "1.490907"]
    assert by_change["Stopped because"] == "relative change below 0.01"
    assert by_change["Error ÷ ‖x*‖"] == "74.5 %"
    assert "f(x*) = 0.6889" in user.drawn(user.plots["objective"]).text


def test_the_course_iterates(user):
    user.type(user.sidebar.rules.rows.fields["steps"], "100")
    user.tab("Iterates", user.window.records.tabs)
    rows = user.rows(user.window.records.iterates)

    def at(heading, *steps):
        return [user.number(rows[step][heading]) for step in steps]

    errors = {0: 2.0006524145, 18: 1.4917853327, 19: 1.4909068481, 29: 1.3379852671}
    errors |= {30: 1.3118919739, 99: 0.7519937814, 100: 0.7413923338}
    assert at(ERROR, *errors) == pytest.approx(list(errors.values()), abs=1e-9)
    assert at(GAP, 19, 30) == pytest.approx([0.3079913710, 0.2128842432], abs=1e-10)
    unsquared = [(norm - math.sqrt(2 * 0.6889042543828)) / 2 for norm in at(RESIDUAL, 19, 30)]
    assert unsquared == pytest.approx([0.1191079252, 0.0845861555], abs=1e-9)
    assert rows[1]["Relative change"] == "—"
    *before, first_below = at("Relative change", *range(2, 20))
    assert min(before) >= 0.01
    assert first_below == pytest.approx(0.009093, abs=5e-7)


def test_the_strip_walks_through_the_quadratic(user):
    user.open("quadratic")
    user.press("Home")
    for figures in (
        ("x^{(0)}=[0;0]", r"=[1;-1],\;\|g\|=1.41421", "=α^2-2α,", "α=1x^{(1)}", "=[-1;1]"),
        ("x^{(1)}=[-1;1]", "=[-1;-1]", "=5α^2-2α-1,", "α=0.2x^{(2)}", "=[-0.8;1.2]"),
        ("x^{(2)}=[-0.8;1.2]", r"=[0.2;-0.2],\;\|g\|=0.282843", r"f=-1.2\text{stopshere"),
    ):
        strip = user.maths(user.window.strip)
        assert [figure for figure in figures if figure not in strip] == []
        user.press("Right")
    assert "f(x*) = −1.25\nx* = (−1, 1.5)" in user.words(user.sidebar.exact)
    exact, run = user.results()
    assert (exact["f(x)"], run["f(x)"], run["Steps"]) == ("−1.25", "−1.2", "2")
    user.tab("Iterates", user.window.records.tabs)
    slopes = [user.number(row["‖∇f(x)‖"]) for row in user.rows(user.window.records.iterates)]
    assert slopes == pytest.approx([1.41421, 1.41421, 0.28284], abs=5e-6)
    numbers = user.rows(user.tab("Solution").numbers)
    assert [list(row.values())[1:] for row in numbers] == [["−1", "−0.8"], ["1.5", "1.2"]]


def test_backpropagation_by_hand(user):
    user.open("backprop", step=0)
    user.click(user.button(user.view, "All digits"))
    stages = (
        "0.59326999 0.59688438",
        "0.75136507 0.77292847",
        "0.298371109",
        "0.08216704",
        "0.00043857",
        "0.149780716 0.199561432 0.249751144 0.299502287 "
        "0.358916480 0.408666186 0.511301270 0.561370121 0.291027774",
    )
    for place, figures in enumerate(stages, 1):
        shown = user.maths(user.view.plot)
        assert f"{place}of6" in shown
        assert [figure for figure in figures.split() if figure not in shown] == []
        user.press(".")
    assert user.view_state.step == 1
    user.press("End", ",", ",", ",")
    assert "=0.000035102" in user.maths(user.view.plot)


def test_a_click_on_a_weight_shows_its_chain_rule(user):
    user.open("backprop", step=0)
    user.click(user.button(user.view, "All digits"))
    plot = user.view.plot
    user.click(plot, plot.weight_boxes[4].center().toTuple())
    for factor in ("0.74136507", "0.18681560", "0.59326999", "0.08216704"):
        assert factor in user.maths(plot)
    user.type(user.sidebar.problem.controls["targets"].input, "0.25, 0.99")
    assert "0.50136507" in user.maths(plot)
