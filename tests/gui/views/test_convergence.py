import numpy as np
import pytest
from fixtures.cases import Arrays
from PySide6.QtGui import QPainter

from descent_lab.core.experiment.description import Run


def choose_measure(user, slot, title):
    panel = user.window.board.panel(slot)
    user.pick(panel.findChild(type(user.sidebar.start.kind)), title)
    return panel


def test_curves_pass_through_the_true_values(user):
    user.press("End")
    known = {"error": (19, 1.4909068), "objective": (19, 0.6889043 + 0.3079914)}
    for slot, point in (known | {"change": (19, 0.009093)}).items():
        plot = user.plots[slot]
        assert user.has_colour_at(plot, user.colour(), plot.shown.place(*point))


def test_ticks_are_where_their_values_are(user, monkeypatch):
    """So that the frame's placing, which the other tests lean on, is what a reader sees."""
    written, draw_text = {}, QPainter.drawText

    def note(painter, box, flags, words):
        written[words] = painter.transform().map(box.center()).toTuple()
        return draw_text(painter, box, flags, words)

    user.press("End")
    monkeypatch.setattr(QPainter, "drawText", note)
    head = user.drawn(user.plots["error"]).marks[-1]
    one, two = written["1"][1], written["2"][1]
    assert 1 + (head.y - one) / (two - one) == pytest.approx(1.311892, abs=1e-3)
    assert head.x == pytest.approx(written["30"][0], abs=1)


def test_what_is_still_to_come_is_faint(user):
    user.press("Home", *["Right"] * 10)
    plot = user.plots["error"]
    assert user.where(plot, user.colour())[:, 0].max() < plot.shown.across(10) + 7


def test_measure_and_scale_switches(user):
    user.press("End")
    panel = choose_measure(user, "objective", "Objective gap")
    plot = panel.plot

    def spacing():
        low, middle, high = (plot.shown.up(value) for value in (0.25, 0.5, 1))
        assert user.has_colour_at(plot, user.colour(), plot.shown.place(19, 0.3079914))
        return (high - middle) / (middle - low)

    assert spacing() == pytest.approx(1)
    user.choose(user.button(panel, "⋯"), "Logarithmic heights")
    assert spacing() == pytest.approx(2)
    plain = user.pixels(plot)
    user.click(user.button(panel, "bound"))
    assert (user.pixels(plot) != plain).any()
    user.choose(user.button(panel, "⋯"), "Logarithmic steps")
    assert plot.shown.across(3) - plot.shown.across(1) == pytest.approx(
        plot.shown.across(15) - plot.shown.across(7)
    )
    assert choose_measure(user, "change", "Gradient norm").title == "Gradient norm"


def test_zoom_pan_and_reset_share_the_step_axis(user):
    plot, others = user.plots["error"], list(user.plots.values())
    whole, at = plot.shown.x, plot.shown.place(20, 1.5).round()
    user.scroll(plot, at, 3)
    assert plot.shown.x.span < 0.7 * whole.span
    assert plot.shown.place(20, 1.5) == pytest.approx(at, abs=2)
    along = np.array([20, 0])
    user.drag(plot, at, at + along, at + 2 * along)
    assert plot.shown.place(20, 1.5) == pytest.approx(at + 2 * along, abs=2)
    assert {other.shown.x for other in others} == {plot.shown.x}
    user.double_click(plot)
    assert {other.shown.x for other in others} == {whole}
    user.press("4", "Ctrl+=")
    assert plot.shown.x.span == pytest.approx(whole.span / 1.5)
    user.press("Ctrl+0")
    assert plot.shown.x == whole


def test_hovering_reads_out_the_values(user):
    plot = user.plots["error"]
    user.hover(plot, plot.shown.place(19, 1))
    assert user.drawn(plot).texts[-2:] == ["k = 19", "1.490907"]
    user.hover(user.window.strip)
    assert "k = 19" not in user.drawn(plot).texts


@pytest.mark.sweep
@pytest.mark.parametrize(
    ("a", "b"), [(1, 0), (1, 1e150), (1, 1e-150), (1e150, 1), (1e-150, 1), (1e-150, 1e150)]
)
def test_extremes_never_blank_a_plot(user, a, b):
    matrix = a * np.array([[2.0, 1], [1, 3], [0, 1]])
    user.open(Arrays(matrix, b * np.array([1.0, 2, 4])), "steepest-descent", rules={"steps": 40})
    for _ in range(2):
        for slot in ("objective", "error"):
            assert len(user.where(user.plots[slot], user.colour())) > 20
            assert not {"nan", "inf"} & set(user.drawn(user.plots[slot]).texts)
            user.scroll(user.plots[slot], (200, 40), -20)
            user.double_click(user.plots[slot])
            user.choose(user.button(user.window.board.panel(slot), "⋯"), "Logarithmic heights")


def test_a_diverged_run_keeps_its_finite_part_and_names_the_stable_rate(user):
    user.open("quadratic", Run("gradient-descent", {"learning_rate": 5.0}))
    assert user.results()[1]["Stopped because"].startswith("diverged")
    rows = str(user.window.records.results.table.rows)
    assert rows.count(f"largest stable rate is {2 / (3 + 5**0.5):.6f}") == 1
    for plot in (*user.plots.values(), user.view.plot):
        assert len(user.where(plot, user.colour())) > 100


def test_the_plots_share_the_height_again_after_one_was_enlarged(user):
    before = [plot.height() for plot in user.plots.values()]
    user.press("4", "Esc", "F5", "F5")
    user.until(lambda: [plot.height() for plot in user.plots.values()] == before)


def test_the_cursor_stays_off_the_exact_label(user):
    plot = user.plots["objective"]
    user.press("End")
    under = np.s_[round(plot.shown.up(0.6889043)) + 2 :]
    untouched = user.pixels(plot)[under]
    user.press("Home", *["Right"] * 3)
    assert np.array_equal(user.pixels(plot)[under], untouched)
