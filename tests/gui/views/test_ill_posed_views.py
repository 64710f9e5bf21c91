"""An ill-posed problem in the window: the offers, the signal, the images and the spectrum."""

import numpy as np
from fixtures.cases import FIXTURES, poisson
from scipy.io import savemat

from descent_lab.core.experiment.description import Run

BLUR = FIXTURES / "inverse" / "blur1d.mat"


def test_the_truth_and_the_remedies_are_one_click_each(user):
    rule = user.sidebar.rules.rows.checks["discrepancy"]
    assert not rule.isVisible()
    user.drop(BLUR)
    assert rule.isVisible() and user.view.name == "solution" and user.view.plot.form == "signal"
    assert "mostly amplified noise" in user.words(user.sidebar.problem.suggestions)
    user.click(user.button(user.sidebar, "Compare with x_true"))
    user.click(user.button(user.sidebar, "Stop early"))
    assert rule.isChecked() and user.results()[1]["Stopped because"].startswith("discrepancy below")
    assert "closest at step" in user.drawn(user.plots["error"]).text
    user.click(user.button(user.sidebar, "Add ridge"))
    assert not user.sidebar.problem.suggestions.isVisible()
    assert "|uᵀb| / σ" in user.drawn(user.tab("Spectrum").values).text
    user.press("Ctrl+Z")
    assert user.sidebar.problem.suggestions.isVisible()
    user.pick(user.sidebar.start.kind, "x_true")
    assert user.view_state.result.entries[0].trace.at("truth_error", 0) == 0


def test_a_signal_is_scaled_to_the_step_on_show(user):
    user.drop(BLUR)
    user.open(user.experiment.source, Run("conjugate-gradient"), step=14)
    plot, trace = user.view.plot, user.view_state.result.entries[0].trace
    for step in 14, 1000, 14:
        user.view_state.move(step)
        user.drawn(plot)
        shares = plot.shown.y.fraction(trace.state(step).x)
        assert shares.min() > 0 and shares.max() < 1 and np.ptp(shares) > 0.3


def test_the_picture_sharpens_and_then_decays(user):
    user.open("deblurring", step=1)
    plot, shown = user.view.plot, []
    for step in 1, 33, 300:
        user.view_state.move(step)
        texts = user.drawn(plot).texts
        shown.append(user.pixels(plot))
        assert {"the data, b", "the truth, x_true", "mostly noise"} <= set(texts)
        assert any(text.startswith(f"k = {step} ") for text in texts)
    assert (shown[0] != shown[1]).mean() > 0.01 < (shown[1] != shown[2]).mean()
    user.pick(user.view.form, "Components")
    assert "component of x" in user.drawn(plot).text


def test_the_discrepancy_rule_is_added_to_any_other_data(user):
    assert not user.sidebar.rules.rows.checks["discrepancy"].isVisible()
    user.choose(user.cards[0].menu, "Give it its own stopping rules")
    user.click(user.cards[0].rules.checks["discrepancy"])
    assert user.results()[1]["Stopped because"].startswith("discrepancy below")


def test_a_system_is_offered_and_drawn_on_its_grid(user):
    savemat(user.folder / "grid.mat", {"A": poisson(6), "b": np.ones((36, 1))})
    user.drop(user.folder / "grid.mat")
    user.click(user.button(user.sidebar, "Solve it as a system"))
    assert user.sidebar.problem.chosen.text() == "Ax = b, as a system"
    assert not user.sidebar.problem.suggestions.isVisible() and user.view.plot.form == "image"
    for name in user.window.board.gallery.names:
        user.window.board.gallery.choose(name)
        user.rest()
        assert all(user.pixels(plot).std() > 1 for plot in user.view.plots)
    assert not user.message
