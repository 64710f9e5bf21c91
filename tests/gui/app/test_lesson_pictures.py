"""What particular lessons must draw, and must keep back."""

import pytest


def at_stage(user, name, number):
    user.window.documents.open_example(name)
    user.rest()
    user.window.lesson.go_to(number - 1)
    user.rest()
    user.window.playback.settle()
    user.rest()
    return user.view.plot


def test_a_question_on_the_fit_shows_the_data_and_then_the_fit(user):
    plot = at_stage(user, "study-time", 3)
    assert plot.isVisible() and "exact fit" not in user.drawn(plot).texts
    user.press("PgDown")
    user.rest()
    assert "exact fit" in user.drawn(plot).texts


@pytest.mark.parametrize(
    ("name", "number", "drawn", "absent"),
    [
        ("penalty-method", 2, "(1, 1)", "best found"),
        ("newton-damping", 3, "x*", "best found"),
        ("direct-steps", 3, "−8", "10⁻¹⁶"),
    ],
)
def test_a_stage_draws_what_it_speaks_of(user, name, number, drawn, absent):
    texts = user.drawn(at_stage(user, name, number)).texts
    assert drawn in texts and absent not in " ".join(texts)
