"""What is cached or repainted in part must look like a fresh paint."""

import pytest
from PySide6.QtWidgets import QApplication, QComboBox

STEPS = (0, 0.3, 1, 1.5, 2, 7.25, 3, 19.9, 20, 4, 4.5, 40, 39.5, 12)


@pytest.mark.sweep
@pytest.mark.parametrize("variant", ["plain", "log k", "zoomed", "hovered", "projected"])
def test_moving_the_step_leaves_nothing_behind(user, variant):
    user.open("rates")
    error, convergence = user.plots["error"], user.window.board.convergence
    if variant == "log k":
        user.choose(user.button(convergence, "⋯"), "Logarithmic steps")
    if variant == "zoomed":
        user.scroll(error, error.shown.place(6, 1), 5)
    if variant == "hovered":
        user.hover(error)
    if variant == "projected":
        user.press("F5")
    for count, position in enumerate(STEPS):
        user.view_state.move(position)
        user.rest()
        if count % 3 == 1:
            assert user.stale_pixels(convergence) == 0


@pytest.mark.sweep
@pytest.mark.parametrize("name", ["scaling", "iris", "backprop"])
def test_every_tab_follows_the_step_and_the_edits(user, name):
    user.open(name, "momentum", "adam", rules={"steps": 18})
    for _ in user.window.board.gallery.names:
        user.press("T", "Home", "Right", "Right", "S", "End", "Left")
        user.click(user.cards[0].shown)
        user.press("Left")
        assert user.stale_pixels(user.window.centre, roughly=True) < 30


@pytest.mark.parametrize(
    ("name", "tab", "choice", "label"),
    [
        ("study-time", "Fit", "Residuals", "residual"),
        ("iris", "Classes", "sepal length × sepal width", "sepal width"),
    ],
)
def test_a_zoomed_plot_takes_the_axes_of_what_it_now_shows(user, name, tab, choice, label):
    user.open(name, rules={"steps": 9})
    view = user.tab(tab)
    plot = next(iter(view.plots))
    user.scroll(plot, (200, 100), 1)
    if dropdown := view.findChild(QComboBox):
        user.pick(dropdown, choice)
    else:
        user.click(user.button(view, choice))
    assert label in user.drawn(plot).texts


def test_the_plots_of_long_runs_redraw_one_at_a_time_and_all_catch_up(user):
    user.open("course", "gradient-descent", rules={"steps": 6000})
    plots = list(user.plots.values())
    before = [plot.shown for plot in plots]
    user.view_state.flip("log-steps")
    redrawn = []
    for _ in range(12):
        QApplication.processEvents()
        redrawn.append(sum(plot.shown is not old for plot, old in zip(plots, before, strict=True)))
    assert set(redrawn) >= {1, 2, 3}
    assert user.stale_pixels(user.window.board.convergence) == 0
