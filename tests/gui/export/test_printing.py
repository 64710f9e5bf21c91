"""A figure's size, type, settings and axes, from the command line and from the window."""

from xml.etree import ElementTree

import pytest
from PIL import Image
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from descent_lab.core.experiment import storage
from descent_lab.gui.app.cli import main

LESSON = ["run", "--example", "quadratic", "--solver", "momentum", "--stop", "steps=200"]


def words(path):
    return " ".join(ElementTree.parse(path).getroot().itertext())


def export(path, *options):
    assert main([*LESSON, "--export", str(path), *options]) == 0
    return path


def test_the_size_on_paper_does_not_depend_on_the_type(qapp, tmp_path):
    size = ["--view", "error", "--figure-width", "16", "--figure-height", "10"]
    inks = []
    for points in ("7", "14"):
        with Image.open(export(tmp_path / "f.png", *size, "--font-size", points)) as image:
            centimetres = [2.54 * side / image.info["dpi"][0] for side in image.size]
            assert centimetres == pytest.approx([16, 10], abs=0.03)
            inks.append(sum(image.convert("L").histogram()[:128]))
    assert inks[1] > 2 * inks[0]


def test_the_settings_can_be_left_out(qapp, tmp_path):
    assert "momentum 0.9" in words(export(tmp_path / "with.svg"))
    bare = words(export(tmp_path / "without.svg", "--no-print-settings"))
    assert "Momentum" in bare
    assert "momentum 0.9" not in bare and "until" not in bare


def test_the_title_can_be_left_out_but_not_what_names_an_axis(qapp, tmp_path):
    assert "step 200 of 200" in words(export(tmp_path / "f.svg", "--view", "error"))
    bare = words(export(tmp_path / "f.svg", "--view", "error", "--no-print-title"))
    assert "step 200 of 200" not in bare
    assert "Error" in bare


def test_each_choice_of_log_axes_draws_other_ticks(qapp, tmp_path):
    ticks = {
        axes: words(export(tmp_path / "f.svg", "--view", "error", "--log-axes", axes))
        for axes in ("none", "x", "y", "xy")
    }
    assert len(set(ticks.values())) == 4
    assert "10⁻" in ticks["y"] and "10⁻" not in ticks["none"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--figure-width", "3"], "needs at least"),
        (["--font-size", "0"], "--font-size must be"),
        (["--log-axes", "z"], "--log-axes must be"),
        (["--plots", "path"], "plots must be"),
    ],
)
def test_a_format_that_cannot_be_drawn_is_refused(qapp, tmp_path, capsys, options, message):
    assert main([*LESSON, "--export", str(tmp_path / "f.png"), *options]) == 2
    assert message in capsys.readouterr().err
    assert not (tmp_path / "f.png").exists()


def test_the_format_is_saved_with_the_experiment(tmp_path):
    options = ["--font-size", "11", "--log-axes", "y", "--plots", "error,tab"]
    saved = storage.load(export(tmp_path / "e.toml", *options, "--slider", "solver.0.momentum"))
    assert (saved.figure.font_size, saved.figure.log_axes) == (11, "y")
    assert (saved.view.plots, saved.view.sliders) == (("tab", "error"), ("solver.0.momentum",))


def test_the_window_asks_for_the_format_and_leaves_the_screen_as_it_was(user):
    def fill_in():
        dialog = QApplication.activeModalWidget()
        dialog.controls["width"].setValue(20)
        QTest.keyClicks(dialog.controls["log_axes"], "Both")

    switches = user.view_state.switches
    with user.answering(user.folder / "f.png", choose_format=fill_in):
        user.press("Ctrl+E")
    with Image.open(user.folder / "f.png") as image:
        assert 2.54 * image.width / image.info["dpi"][0] == pytest.approx(20, abs=0.03)
    assert user.experiment.figure.log_axes == "xy"
    assert user.view_state.switches == switches


@pytest.mark.parametrize(
    ("typed", "width"), [("85 mm", 8.5), ("5in", 12.7), ("12,5", 12.5), ("174", 17.4)]
)
def test_a_width_may_be_typed_in_any_usual_unit(user, typed, width):
    def fill_in():
        field = QApplication.activeModalWidget().controls["width"]
        QTest.keyClicks(field, typed)

    user.press("2")
    with user.answering(user.folder / "f.png", choose_format=fill_in):
        user.press("Ctrl+E")
    with Image.open(user.folder / "f.png") as image:
        assert 2.54 * image.width / image.info["dpi"][0] == pytest.approx(width, abs=0.03)
