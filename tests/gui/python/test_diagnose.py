"""The verdict on somebody else's optimiser, and on our own runs, as a Python program meets it."""

import base64
import re

import numpy as np
import pandas as pd
import pytest
from PySide6.QtCore import QTimer
from PySide6.QtGui import QImage
from scipy.optimize import LinearConstraint, least_squares, minimize, rosen, rosen_der

import descent_lab as dl
from descent_lab.core.analysis import verdicts
from descent_lab.gui.style.look import LIGHT

TIMES = np.linspace(0, 4, 30)


def slip(x):
    return rosen_der(x) * [1, -1]


def both(x):
    return rosen(x), slip(x)


def misfit(p):
    return p[0] * np.exp(-p[1] * TIMES) - 3 * np.exp(-0.7 * TIMES)


def jacobian(p):
    return np.transpose([np.exp(-p[1] * TIMES), -TIMES * p[0] * np.exp(-p[1] * TIMES)])


def copied(verdict, variables):
    """Run the last line that it prints, among the caller's variables."""
    return eval(str(verdict).splitlines()[-1].strip(), globals() | variables).runs[0].x


@pytest.mark.parametrize(("f", "grad"), [(rosen, slip), (both, True)])
def test_a_wrong_gradient_is_named_and_the_printed_line_mends_it(f, grad):
    found = minimize(f, [-1.2, 1], jac=grad)
    verdict = dl.diagnose(f, found, grad, names=["gain", "offset"])
    assert verdict.causes[0] == "wrong-gradient"
    assert "offset" in verdict.sentence and "gain" not in verdict.sentence
    assert "start=found.x" in verdict.remedy
    assert copied(verdict, locals()) == pytest.approx([1, 1], abs=1e-4)


def test_a_sound_minimum_has_no_cause_and_no_remedy():
    verdict = dl.diagnose(rosen, [1, 1], rosen_der)
    assert (verdict.causes, verdict.is_sound, verdict.remedy) == ([], True, None)
    with pytest.raises(dl.InputError, match="No run can mend"):
        verdict.mend()


@pytest.mark.parametrize("grad", [None, jacobian])
def test_a_least_squares_result_brings_its_residuals(grad):
    assert dl.diagnose(misfit, least_squares(misfit, [1, 1], gtol=1e-14), grad).causes == []
    verdict = dl.diagnose(misfit, least_squares(misfit, [1, 1], max_nfev=2), grad)
    assert verdict.causes == ["stopped-early"]
    assert copied(verdict, locals()) == pytest.approx([3, 0.7], 1e-5)


def test_a_minimum_on_a_bound_is_sound_and_a_remedy_keeps_to_the_bounds():
    box = [(-2, 0.5), (None, None)]
    assert dl.diagnose(rosen, [0.5, 0.25], bounds=box).causes == []
    verdict = dl.diagnose(rosen, [0, 0], bounds=box)
    assert copied(verdict, locals()) == pytest.approx([0.5, 0.25], abs=1e-4)


@pytest.mark.parametrize("method", ["SLSQP", "trust-constr"])
def test_a_minimum_under_a_constraint_is_sound_once_that_is_given(method):
    below = LinearConstraint([[1, 1]], ub=1)
    found = minimize(rosen, [0, 0], jac=rosen_der, method=method, constraints=below, tol=1e-12)
    assert dl.diagnose(rosen, found, rosen_der, subject_to="x1 + x2 <= 1").is_sound
    with pytest.raises(dl.InputError, match="subject_to"):
        dl.diagnose(rosen, found, rosen_der)


def test_a_verdict_in_no_variable_prints_a_line_that_can_be_pasted():
    printed = str(dl.diagnose(lambda x: rosen(x), [-1.2, 1]))
    assert printed.splitlines()[-1] == "    # Call mend() on this verdict."


def test_a_function_with_no_name_is_mended_through_the_verdict(monkeypatch):
    verdict = dl.diagnose(lambda x: rosen(x), [0, 0])
    monkeypatch.setattr("__main__.why", verdict, raising=False)
    assert copied(verdict, {"why": verdict}) == pytest.approx([1, 1], abs=1e-4)


def test_a_point_that_is_lost_has_left_the_domain():
    assert dl.diagnose(rosen, [np.nan, 1]).causes == ["domain-edge"]


@pytest.mark.parametrize(
    ("x", "keywords", "words"),
    [
        ([1, 1], {"names": ["a", "a"]}, "2 different names"),
        ([1, 1], {"budget": 0}, "budget"),
        ("here", {}, "vector of numbers"),
        (least_squares(misfit, [1, 1], bounds=(0, 2)), {}, "Give the same bounds"),
        (least_squares(misfit, [1, 1], loss="cauchy", max_nfev=1), {}, "robust loss"),
    ],
)
def test_bad_input_is_refused(x, keywords, words):
    with pytest.raises(dl.InputError, match=words):
        dl.diagnose(misfit, x, **keywords)


def test_the_budget_holds_and_ctrl_c_gets_through():
    calls = []

    def f(x):
        calls.append(x)
        if len(calls) > 302:
            raise KeyboardInterrupt
        return rosen(x)

    assert dl.diagnose(f, np.zeros(400), budget=300).evaluations <= 300
    with pytest.raises(KeyboardInterrupt):
        dl.diagnose(f, np.zeros(400))


def test_a_run_is_diagnosed_only_when_asked():
    calls = []

    def f(x):
        calls.append(x)
        return rosen(x)

    (run,) = dl.run(f=f, grad=slip, start=[-1.2, 1], solvers="bfgs").runs
    before = len(calls)
    assert run.causes[0] == "wrong-gradient"
    assert len(calls) > before
    assert copied(run.verdict, locals()) == pytest.approx([1, 1], abs=1e-4)


def test_the_line_for_a_run_on_arrays_names_them():
    a, b = np.random.default_rng(0).standard_normal((9, 2)) * [1, 1e4], np.arange(9.0)
    result = dl.run(a, b, solvers="gradient-descent", stop={"steps": 50})
    assert result.runs[0].verdict.remedy.startswith("dl.run(a, b, ")
    assert copied(result.runs[0].verdict, locals()) == pytest.approx(np.linalg.lstsq(a, b)[0])


def test_a_notebook_shows_the_words_and_the_evidence(qapp):
    shown = dl.diagnose(rosen, [0.3, 2], slip, names=["a", "<b>"])._repr_html_()
    assert "&lt;b&gt;" in shown and "<b>" not in shown and "<pre>dl.run(" in shown
    picture = QImage.fromData(base64.b64decode(re.search('base64,([^"]*)', shown)[1]))
    rows, across = range(0, picture.height(), 20), range(0, picture.width(), 10)
    assert LIGHT.alarm in {picture.pixelColor(x, y).name() for x in across for y in rows}


def test_the_window_opens_on_the_evidence_without_a_second_diagnosis(qapp, monkeypatch):
    verdict, seen = dl.diagnose(rosen, [0.3, 2], slip), []

    def close():
        for window in filter(lambda each: each.isVisible(), qapp.topLevelWidgets()):
            view = window.board.gallery.current
            if view.name == "why" and view.sentence.text():
                seen.append(view.sentence.text())
                window.close()

    again = []
    monkeypatch.setattr(verdicts, "diagnose", lambda *given: again.append(given) or verdict._found)
    timer = QTimer(interval=20)
    timer.timeout.connect(close)
    timer.start()
    dl.show(verdict)
    timer.stop()
    assert (seen, again) == ([verdict.sentence], [])


def test_a_point_outside_the_domain_blames_one_unknown_and_opens_no_other_problem():
    verdict = dl.diagnose(lambda x: x @ x if x[0] > 0 else np.nan, [-1863.0, 2056.0])
    assert "a step in x1 has left" in verdict.sentence
    with pytest.raises(dl.InputError, match=r"nothing to draw\. f is undefined"):
        dl.show(verdict)


def test_a_failed_search_is_not_judged_without_the_gradient_that_it_used():
    with pytest.raises(dl.InputError, match="Give it as grad"):
        dl.diagnose(rosen, minimize(rosen, [-1.2, 1], jac=slip))


def test_a_plateau_with_no_way_down_says_where_its_evidence_dips():
    def peak(place):
        return np.exp(-((TIMES - place) ** 2) / 0.1)

    def f(p):
        return np.sum((peak(p[0]) - peak(2)) ** 2)

    verdict = dl.diagnose(f, [9.0], names=["mu"])
    assert f([float(re.search(r"lower at mu = ([\d.]+)\. ", verdict.sentence)[1])]) < f([9]) / 2


@pytest.mark.parametrize("rate", [0.01, 1e-9])
def test_the_unknown_that_is_thrown_is_the_one_blamed(rate):
    noise = np.random.default_rng(0).normal(size=(40, 2))
    table = {"stiff": 1e6 * noise[:, 0], "soft": 1e-3 * noise[:, 1], "y": noise.sum(1)}
    run = dl.run(pd.DataFrame(table), solvers=f"gradient-descent:learning_rate={rate}").runs[0]
    assert "in stiff overshoot" in run.verdict.sentence


@pytest.mark.parametrize("formula", ["5*abs(x-2y) + (x+y-6)^2/10", "4*abs(x-2y) + (x-y-2)^2/5"])
def test_a_run_that_starts_on_a_crease_is_led_along_it(formula):
    verdict = dl.run(formula=formula, start=[0, 0], solvers="steepest-descent").runs[0].verdict
    assert verdict.causes == ["kink"]
    assert verdict.mend().runs[0].x == pytest.approx([4, 2], abs=1e-3)


@pytest.mark.parametrize(
    ("bounds", "advice"),
    [
        (None, "Add the bounds x1 ≥ 1e−10 and x2 ≥ 1e−10."),
        ([(None, None), (1e-10, None)], "Add the bound x1 ≥ 1e−10."),
    ],
)
def test_the_bounds_that_are_advised_are_all_that_are_missing(bounds, advice):
    @np.errstate(all="ignore")
    def gibbs(n):
        return n @ (np.log(n) + np.array([3, 5])) + (1 - n.sum()) * np.log(1 - n.sum())

    assert dl.diagnose(gibbs, [0.3, 0.3], bounds=bounds).sentence.endswith(advice)
