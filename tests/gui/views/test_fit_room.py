"""A model's fit by itself: in the window, and as a figure for a paper."""

import csv
import threading
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest
from fixtures.cases import as_table
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication
from scipy.optimize import curve_fit

from descent_lab.core.experiment import storage
from descent_lab.core.references.fit import Fit
from descent_lab.core.sources.data import Data
from descent_lab.core.sources.fit_range import FitRange
from descent_lab.core.sources.models.typed_model import TypedModel
from descent_lab.gui.app.cli import main
from descent_lab.gui.sidebar.model import ModelCard
from descent_lab.gui.widgets.basic import Caption

T = np.linspace(0, 10, 101)
Y = np.round(5 * np.exp(-0.3 * T) + 1 + 0.05 * np.cos(50 * T), 3)
DECAY = "a*exp(-k*t) + c"


def fit(user, model=DECAY, **columns):
    source = Data(pasted=as_table(**columns or {"t": T, "y": Y}))
    user.open(source, "levenberg-marquardt", modifiers=(TypedModel(model),))
    return user.view


def marks(user, plot):
    return np.array([mark[:2] for mark in user.drawn(plot).marks])


def test_adding_a_model_gives_it_the_room_and_the_race_is_a_click_away(user):
    user.open(Data(pasted=as_table(t=T, y=Y)))
    user.tab("Path")
    user.choose(user.sidebar.problem.modifiers.add, "Model")
    view, live = user.view, user.window.board.convergence
    assert [run.solver for run in user.experiment.runs] == ["levenberg-marquardt"]
    assert not live.isVisible()
    assert marks(user, view.plot) == pytest.approx(view.plot.shown.place(T, Y), abs=0.01)
    a, c, k = curve_fit(lambda t, a, c, k: a * np.exp(-k * t) + c, T, Y)[0]
    shown = [user.number(row["Estimate"]) for row in user.rows(view.numbers)]
    assert shown == pytest.approx([a, c, k], rel=5e-3)
    left = view.beneath.shown.place(T, Y - a * np.exp(-k * T) - c)
    assert marks(user, view.beneath) == pytest.approx(left, abs=0.5)
    user.click(view.race)
    assert live.isVisible()
    assert not view.beneath.isVisible()


def test_a_lesson_on_a_curve_still_races(user):
    user.open("overshoot", all_plots=False)
    assert user.tab("Fit").race.isChecked()
    assert user.window.board.convergence.isVisible()


def test_the_estimates_do_not_wait_for_their_intervals(user, qtbot, monkeypatch):
    view, may_end, intervals = fit(user), threading.Event(), Fit.intervals
    monkeypatch.setattr(Fit, "intervals", lambda *given: may_end.wait(30) and intervals(*given))
    try:
        view.session.edit(user.experiment.with_modifier(TypedModel("b*exp(-r*t) + d")))
        qtbot.waitUntil(lambda: user.view_state.problem.names == ("b", "d", "r"), timeout=20000)
        rows = user.rows(view.numbers)
    finally:
        may_end.set()
    assert [user.number(row["Estimate"]) for row in rows] == pytest.approx([5, 1, 0.3], rel=0.02)
    assert {row["Lower 95 %"] for row in rows} == {"…"}
    user.rest()
    assert 4.9 < user.number(user.rows(view.numbers)[0]["Lower 95 %"]) < 5


def test_a_drag_on_dense_data_pans_unless_a_range_is_being_chosen(user):
    view = fit(user)
    plot = view.plot
    user.click(view.range)
    user.drag(plot, plot.shown.place(7.05, 3), plot.shown.place(1.95, 4))
    assert user.view_state.result.setup.fit.data.predictor == pytest.approx(T[20:71])
    assert "left out" in user.drawn(plot).texts
    assert len(marks(user, plot)) == len(T)
    user.press("Ctrl+Z")
    user.drag(plot, *(plot.shown.place(T[50] + by, Y[50]) for by in (0, 1, 2)))
    assert user.experiment.source.edits == ()
    assert plot.is_zoomed
    assert view.beneath.shown.x == plot.shown.x


def test_a_zero_dose_has_a_place_on_a_log_axis(user):
    dose = np.array([0, 0.01, 0.1, 1, 10, 100])
    view = fit(user, "V*x/(K + x) + c", x=dose, y=[-1, 2, 9, 51, 90, 99])
    user.choose(view.log, "Horizontal")
    zero, *decades = marks(user, view.plot)[:, 0]
    assert view.plot.shown.rect.left() < zero < decades[0] - 20
    assert np.diff(decades) == pytest.approx(decades[1] - decades[0])
    user.choose(view.log, "Vertical")
    assert len(marks(user, view.plot)) == 5
    assert "1 negative row not shown" in user.drawn(view.plot).texts


def test_each_term_is_drawn_with_its_sign(user):
    view = fit(user, "c - a*exp(-k*t)")
    user.click(view.parts["terms"])
    colour, plot = user.view_state.look.colour(1), view.plot
    near = (plot.shown.place(t, 5 * np.exp(-0.3 * t)) for t in np.linspace(2, 4, 15))
    assert any(user.has_colour_at(plot, colour, place) for place in near)


def test_the_parts_of_a_fit_come_and_go_at_once(user):
    view = fit(user, "b*t + a*exp(-k*t)")
    assert "each term" not in user.drawn(view.plot).texts
    user.click(view.parts["terms"])
    assert "each term" in user.drawn(view.plot).texts
    user.click(view.parts["residuals"])
    assert not view.beneath.isVisible()
    user.press("Ctrl+Z")
    assert view.beneath.isVisible()


def test_a_new_card_comes_into_sight_and_takes_what_is_typed(user, qtbot):
    user.window.resize(1366, 500)
    view = fit(user)
    user.choose(user.sidebar.problem.modifiers.add, "Derived values")
    field = QApplication.focusWidget()
    qtbot.waitUntil(lambda: not field.visibleRegion().isEmpty(), timeout=20000)
    qtbot.keyClicks(field, "half = log(2)/k\r")
    user.rest()
    assert user.number(user.rows(view.numbers)[-1]["Estimate"]) == pytest.approx(2.31, rel=0.02)


def test_long_numbers_widen_the_table(user):
    view = fit(user, t=T + 100, y=Y)
    assert view.numbers.horizontalScrollBar().maximum() == 0


def test_each_level_has_its_curve_and_points_in_one_colour(user):
    halves, doses = {"aspirin": 1, "naproxen": 6}, range(11)
    rows = (f"{drug},{x},{9 * x / (k + x):.3f}\n" for drug, k in halves.items() for x in doses)
    source = Data(pasted="drug,x,y\n" + "".join(rows))
    user.open(source, "levenberg-marquardt", modifiers=(TypedModel("V*x/(K[drug] + x)"),))
    plot = user.view.plot
    for level, (drug, k) in enumerate(halves.items()):
        colour, drawn = user.view_state.look.colour(level), user.drawn(plot)
        assert drug in drawn.texts
        assert sum(mark.colour == colour for mark in drawn.marks) == len(doses)
        assert user.has_colour_at(plot, colour, plot.shown.place(4.5, 9 * 4.5 / (k + 4.5)))


def words(path):
    return [text.strip() for text in ElementTree.parse(path).getroot().itertext() if text.strip()]


def test_the_figure_has_one_legend_and_the_parts_that_were_asked_for(qapp, tmp_path):
    (data := tmp_path / "decay.csv").write_text(as_table(t=T, y=Y))

    def export(*options):
        path = tmp_path / "fit.svg"
        assert main(["run", str(data), "--model", DECAY, "--export", str(path), *options]) == 0
        return words(path)

    plain = export()
    assert [plain.count(each) for each in ("data", "fit", "residual", "t")] == [1, 1, 1, 1]
    assert "Levenberg" not in " ".join(plain)
    own = export("--no-residuals", "--terms", "--x-label", "Time <b>(s)", "--y-label", "U")
    assert {"Time <b>(s)", "U", "each term"} <= set(own)
    assert not {"residual", "t", "y"} & set(own)
    assert "Levenberg" in " ".join(export("--race"))


def test_a_legend_that_would_cover_data_goes_beneath(qapp, tmp_path):
    def legend_and_axis(y):
        (data := tmp_path / "data.csv").write_text(as_table(t=T, y=y))
        options = ["--model", "a*t + c", "--figure-width", "8", "--export", str(path)]
        assert main(["run", str(data), *options]) == 0
        assert words(path).count("data") == 1
        return [each for each in words(path) if each in ("data", "t")]

    path = tmp_path / "fit.svg"
    assert legend_and_axis(np.cos(50 * T)) == ["t", "data"]  # in the order that they are drawn
    assert legend_and_axis(np.where(T < 0.3, 99, Y)) == ["data", "t"]


def test_labels_typed_in_the_dialog_are_drawn_and_saved(user, tmp_path):
    fit(user)

    def choose():
        dialog = QApplication.activeModalWidget()
        dialog.controls["x_label"].setText("Time (s)")
        dialog.controls["residuals"].click()

    with user.answering(path := tmp_path / "fit.svg", choose_format=choose):
        user.window.exports.figure()
    user.rest()
    assert "Time (s)" in words(path)
    assert "residual" not in words(path)
    user.window.session.save_at(saved := tmp_path / "fit.toml")
    assert storage.load(saved).figure.x_label == "Time (s)"


def test_the_numbers_of_a_fit_by_itself_are_its_estimates(user, tmp_path):
    view = fit(user)
    user.with_file("Ctrl+Shift+E", path := tmp_path / "fit.csv")
    header, *rows = csv.reader(path.read_text("utf-8-sig").splitlines())
    table = {name: [row[at] for row in rows[:3]] for at, name in enumerate(header)}
    best, covariance = curve_fit(lambda t, a, c, k: a * np.exp(-k * t) + c, T, Y)
    errors = np.sqrt(covariance.diagonal())
    assert table["Term"] == ["a", "c", "k"]
    assert np.array(table["Estimate"], float) == pytest.approx(best, rel=1e-6)
    assert np.array(table["Standard error"], float) == pytest.approx(errors, rel=1e-4)
    assert np.array(table["Upper 95 %"], float) - best == pytest.approx(1.984 * errors, rel=0.03)
    assert DECAY in rows[4][0] and ["df 98"] in rows
    user.click(view.race)
    user.with_file("Ctrl+Shift+E", path := tmp_path / "race.csv")
    assert path.read_text("utf-8-sig").startswith("run,solver,step,")


def test_intervals_that_were_asked_for_stay_when_a_model_is_added(user):
    user.open(Data(pasted=as_table(t=T, y=Y)))
    view = user.tab("Fit")
    user.click(view.band)
    assert "Lower 95 %" in user.rows(view.numbers)[0]
    user.choose(user.sidebar.problem.modifiers.add, "Model")
    assert view.band.isChecked() and "Lower 95 %" in user.rows(view.numbers)[0]
    user.session.edit(user.experiment.with_modifier(TypedModel("m*t + q")))
    user.rest()
    assert view.band.isChecked() and "Lower 95 %" in user.rows(view.numbers)[0]


def test_a_lines_intervals_are_exported_once_they_are_asked_for(user, tmp_path):
    user.open(Data(pasted=as_table(t=T, y=Y)), modifiers=(FitRange((2.0, 9.0)),))
    user.click(user.tab("Fit").band)
    user.with_file("Ctrl+Shift+E", path := tmp_path / "line.csv")
    _, _, slope, *rest = csv.reader(path.read_text("utf-8-sig").splitlines())
    assert float(slope[1]) == pytest.approx(np.polyfit(T[20:91], Y[20:91], 1)[0])
    assert "2 to 9" in str(rest)


def test_the_dialog_offers_a_line_without_its_solvers(user, tmp_path):
    user.open(Data(pasted=as_table(t=T, y=Y)))
    user.tab("Fit")
    QTimer.singleShot(0, lambda: QApplication.activeModalWidget().fit_alone.click())
    with user.answering(path := tmp_path / "line.svg"):
        user.window.exports.figure()
    user.rest()
    assert "residual" in words(path)
    assert not any("Steepest" in each for each in words(path))


def test_a_point_dragged_straight_down_keeps_its_predictor(user):
    plot = fit(user, t=T[::10] + 0.123456, y=Y[::10]).plot
    x, y = plot.shown.place(T[30] + 0.123456, Y[30])
    user.drag(plot, (x + 5, y), (x + 6, y + 20), (x + 5, y + 40))
    across, up = user.experiment.source.edits[-1].place
    assert across == pytest.approx(T[30] + 0.123456, abs=1e-12) and up < Y[30] - 0.2


def test_a_start_from_which_the_solver_misses_is_pointed_out(user):
    view = fit(user)
    assert "misses" not in view.hint()
    user.session.edit(replace(user.experiment, start={"a": 1, "c": 1, "k": 1e4}))
    user.rest()
    assert "Levenberg-Marquardt misses this fit" in view.findChild(Caption).text


def test_a_hold_outlasts_an_edit_of_the_formula_and_suits_its_bound(user):
    view = fit(user)
    user.session.edit(user.experiment.with_modifier_settings({"bounds": "c > 0"}))
    user.rest()
    card = user.sidebar.findChild(ModelCard)
    user.click(card.rows["c"].hold)
    user.type(card.controls["model"].input, "a*2^(-t/half) + c")
    assert card.rows["c"].hold.isChecked() and not user.message
    assert [row["Term"] for row in user.rows(view.numbers)] == ["a", "half", "c (held)"]


def test_the_left_side_may_be_the_first_word_of_a_heading(user):
    view = fit(user, "Abs = m*Conc + q", **{"Abs 595 nm": 2 * T + 1, "Conc": T})
    assert [user.number(row["Estimate"]) for row in user.rows(view.numbers)] == [2, 1]
