"""A slide drops what only a desk needs, and keeps what a hall must see."""

import numpy as np

from descent_lab.core.basics.notation import without_rounding
from descent_lab.core.experiment.description import View


def test_tabs_and_options_leave_the_slide_and_can_still_be_reached(user):
    user.open("quadratic")
    gallery, overlays = user.window.board.gallery, user.button(user.view, "Overlays ▾")
    user.press("F5")
    assert not any(part.isVisible() for part in (gallery.tabs, gallery.switch, overlays))
    user.choose(user.button(user.view, "⋯"), "Show its options")
    assert overlays.isVisible()
    user.press("T")
    assert user.view.name == "surface"
    user.press("F5")
    assert gallery.tabs.isVisible() and gallery.switch.isVisible()


def test_a_slide_ends_on_the_update_rule(user):
    user.open("rates")
    assert "stopshere" in user.maths(user.window.strip)
    user.press("F5")
    strip = user.maths(user.window.strip)
    assert "x^{(k+1)}=x^{(k)}-ηg" in strip and "stopshere" not in strip + user.window.strip.heading
    user.open("quadratic")
    assert "gradient norm below 0.5" in user.window.strip.heading


def test_a_slide_shows_small_numbers_but_not_rounding(user):
    phase = frozenset({"direct-method=householder", "direct-stage=householder:4"})
    user.open("direct-steps", view=View("direct-steps", switches=phase))
    user.press("F5")
    texts = user.drawn(user.view.plot).texts
    assert "−5.333" in texts and not any("× 10" in text for text in texts)
    user.open("lauchli")
    assert "1 × 10⁻⁸" in user.drawn(user.view.plot).texts
    for column in ([1e20, 1], [1e-30, 1e-31]):
        assert without_rounding(np.array(column), column[0]).tolist() == column


def test_a_slide_gives_the_line_or_the_errors_in_place_of_the_table(user):
    user.press("F5")
    user.open("study-time", all_plots=False)
    assert "score = −23.5 + 2.8 × study time" in user.drawn(user.view.plot).texts
    user.open("overfitting", all_plots=False)
    assert "test error 2.2" in user.drawn(user.view.plot).text


def test_the_code_that_ran_takes_the_place_of_the_finding(user):
    user.open("planted-mistake", view=View("departure"))
    assert "It matches Gradient descent (rate 0.2002)" in user.view.caption()
    user.click(user.button(user.view, "Code"))
    assert "alpha = (g @ g) / (g @ hessian @ g)" in user.drawn(user.view.plot).text
    assert not user.view.caption() and not user.view.numbers.isVisible()


def test_at_a_desk_the_sidebar_keeps_the_answer_back_and_the_tabs_come_back_whole(user):
    user.open("study-time", staged=True, all_plots=False)
    user.press("PgDown")
    switch = user.window.board.gallery.switch
    assert switch.width() >= switch.sizeHint().width()
    user.press("PgDown")
    assert user.window.lesson.is_asking and "x* =" not in user.words(user.sidebar)
    user.press("PgDown")
    assert "2.7467" in user.words(user.sidebar)
