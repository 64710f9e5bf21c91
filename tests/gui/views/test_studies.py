"""The tabs that work something out for themselves."""

import numpy as np
import pytest
from fixtures.cases import Arrays
from PySide6.QtWidgets import QComboBox

from descent_lab.core.analysis import comparison, stopping
from descent_lab.core.exact.direct import METHODS
from descent_lab.core.experiment import examples
from descent_lab.core.experiment.description import View


def test_a_click_on_the_sweep_applies_its_settings(user):
    user.open("rates", "momentum")
    view = user.tab("Rate sweep")
    plot, controls = view.plot, user.cards[0].controls
    user.click(plot, (plot.shown.across(0.05), 100))
    assert user.number(controls["learning_rate"].input.text()) == pytest.approx(0.05, rel=0.05)
    user.pick(view.findChildren(QComboBox)[2], "and momentum")
    user.click(plot, plot.shown.place(0.2, 0.5))
    typed = [user.number(controls[key].input.text()) for key in ("learning_rate", "momentum")]
    assert typed == pytest.approx([0.2, 0.5], rel=0.05)
    assert user.drawn(plot).marks[-1][:2] == pytest.approx(plot.shown.place(*typed), abs=2)


def test_the_sweep_marks_the_stable_limit(user):
    user.open("rates", "gradient-descent")
    plot = user.tab("Rate sweep").plot
    assert "2/L" in user.drawn(plot).texts
    boundary = np.nonzero(user.pixels(plot).max(axis=2) < 100)[1]
    assert np.bincount(boundary).argmax() == pytest.approx(
        plot.shown.across(2 / (3 + 5**0.5)), abs=2
    )


def test_where_each_rule_would_stop(user):
    rows = user.rows(user.tab("Stopping").numbers)
    assert any("19" in str(row) and "1.49" in str(row) for row in rows)


def test_the_spectrum_and_the_geometry(user):
    a, b = np.array([[4.0, 0], [0, 0.5], [0, 0]]), np.array([3.0, 4, 12])
    user.open(Arrays(a, b), step=0)
    view = user.tab("Spectrum")
    for plot, heights in ((view.values, [4, 0.5]), (view.modes, [0.75, 8])):
        marks = np.array([mark[:2] for mark in user.drawn(plot).marks])
        assert marks == pytest.approx(plot.shown.place(np.array([1, 2]), np.array(heights)))
    texts = user.drawn(user.tab("Geometry").plot).texts
    assert {"b,  length 13", "Ax*,  length 5", "r,  length 12"} <= set(texts)


def test_the_classes_agree_with_the_results(user):
    user.open("iris", "adagrad", rules={"steps": 90})
    texts = user.drawn(user.view.confusion).texts
    counts = np.array([int(text) for text in texts if text.isdigit()]).reshape(3, 3)
    assert counts.sum(axis=1).tolist() == [25, 25, 25]
    accuracy = user.number(user.results()[0]["Test accuracy"])
    assert 100 * counts.trace() / 75 == pytest.approx(accuracy, abs=0.05)


def test_direct_methods(user):
    user.open("lauchli", "steepest-descent", rules={"steps": 3}, view=View())
    view = user.tab("Direct methods")
    user.click(view.compare)
    drawn = user.drawn(view.plot)
    assert "singular" in drawn.text
    titles = [next(iter(row.values())) for row in user.rows(view.numbers)]
    assert {str(method.title) for method in METHODS.values()} < set(titles)
    user.type(user.sidebar.rules.rows.fields["steps"], "4")
    assert "Press Compare" in user.drawn(view.plot).text
    assert not view.numbers.isVisible()


def test_many_bars_in_a_low_window(user):
    user.open("three-points", *["newton"] * 16, rules={"steps": 1})
    view = user.tab("Direct methods")
    user.press(".")
    user.window.resize(1280, 100)
    user.rest()
    assert user.drawn(view.plot).texts


def test_cancelling_the_comparison(user, gate):
    view = user.tab("Direct methods")
    gate.shut(comparison, "compare_methods")
    user.is_patient = False
    user.press(".")
    user.until(user.window.activity.isVisible)
    assert user.drawn(view.plot).texts == ["Working…"]
    user.press("Esc")
    user.rest()
    assert user.stale_pixels(view.plot) == 0
    assert user.drawn(view.plot).text.startswith("Cancelled")


def test_a_study_that_gave_way_to_a_refused_edit_is_taken_up_again(user, gate):
    gate.shut(stopping, "carried_on")
    user.is_patient = False
    view = user.tab("Stopping")
    user.until(gate.reached.is_set)
    user.type(user.sidebar.start.point, "1, 2")
    gate.open()
    user.rest()
    assert user.rows(view.numbers)
    assert "tolerance" in user.drawn(view.errors).texts


def test_the_lesson_on_the_gram_matrix_ends_with_its_comparison(user):
    user.open("lauchli", view=examples.example("lauchli").stages[-1].scene.view)
    assert "AᵀA is singular after rounding" in user.drawn(user.view.plot).texts
