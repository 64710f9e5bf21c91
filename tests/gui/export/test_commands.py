import csv
import shutil
import subprocess
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication
from scipy.io import loadmat

from descent_lab.core.analysis import comparison
from descent_lab.core.basics.notation import number
from descent_lab.core.experiment.description import Run
from descent_lab.core.sources.data import Data
from descent_lab.gui.style.look import LIGHT

ODD = "<b>&=1+1"
COMMANDS = {
    "png": "Ctrl+E",
    "svg": "Ctrl+E",
    "gif": "Ctrl+G",
    "csv": "Ctrl+Shift+E",
    "mat": "Ctrl+Shift+E",
    "pdf": "Ctrl+R",
}


def exported(user, entry, name):
    with user.answering(path := user.folder / name):
        user.menu("File", f"Export {entry}")
    assert user.message == f"Saved {path}"
    return path


def svg_texts(path):
    return [element.text for element in ElementTree.parse(path).iterfind(".//{*}text")]


def pdf_text(path):
    if not shutil.which("pdftotext"):
        pytest.skip("reading a PDF takes Poppler's pdftotext")
    return subprocess.check_output(["pdftotext", "-layout", path, "-"], encoding="utf-8")


def has_colour(image, colour):
    rgb = [int(colour[place : place + 2], 16) for place in (1, 3, 5)]
    return (np.abs(np.asarray(image.convert("RGB"), np.int16) - rgb).max(axis=2) < 16).sum()


def test_figures_are_vectors_with_a_legend(user):
    user.open("rates")
    svg, pdf = (exported(user, "figure", name) for name in ("a.svg", "a.pdf"))
    for words in ("Gradient descent, rate 0.02", "Exact solution", "Relative change", "step k"):
        assert words in svg_texts(svg)
        assert words in pdf_text(pdf)
    assert b"<image" not in svg.read_bytes()
    assert b"/Subtype /Image" not in pdf.read_bytes()


def test_pictures_are_on_white_in_any_theme(user):
    user.menu("View", "Theme", "Dark")
    user.press("Space", "4")
    with Image.open(exported(user, "figure", "a.png")) as image:
        assert image.info["dpi"] == pytest.approx((300, 300), abs=0.1)
        assert image.getpixel((0, 0)) == (255, 255, 255)
        assert has_colour(image, LIGHT.colour(0)) > 5000
        user.press("Ctrl+Shift+C")
        assert QApplication.clipboard().image().size().toTuple() == image.size


def test_one_view_from_its_own_menu(user):
    with user.answering(user.folder / "error.svg"):
        user.choose(user.button(user.window.board.panel("error"), "⋯"), "Export")
    assert {"Error", "Objective"} & set(svg_texts(user.folder / "error.svg")) == {"Error"}


def test_the_animation(user):
    user.open("quadratic", step=1)
    user.press("1")
    with Image.open(exported(user, "animation", "a.gif")) as movie:
        first = has_colour(movie, LIGHT.colour(0))
        movie.seek(movie.n_frames - 1)
        assert movie.n_frames > 20
        assert has_colour(movie, LIGHT.colour(0)) > first + 100
    assert user.view_state.position == 1


def test_the_numbers(user):
    with exported(user, "numbers", "a.csv").open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    assert [row["step"] for row in rows] == [str(step) for step in range(31)]
    assert float(rows[30]["error"]) == pytest.approx(1.3118919739, abs=1e-10)
    held = loadmat(path := exported(user, "numbers", "a.mat"))
    assert held["x_exact"] == pytest.approx(np.linalg.lstsq(held["A"], held["b"])[0])
    user.drop(path)
    assert "f(x*) = 0.6889042544" in user.words(user.sidebar)
    before = path.read_bytes()
    user.with_file("Ctrl+Shift+E", path)
    assert "own data" in user.message
    assert path.read_bytes() == before


def test_the_report_leaves_the_step_where_it_was(user):
    user.press("Right")
    text = pdf_text(exported(user, "lab report", "a.pdf"))
    for words in ("0.68890425438", "1.311892", "stopping rule", "Householder", "rank 40"):
        assert words in text
    user.press("H")
    assert user.view_state.position == 1


def test_the_users_words_stay_text(user):
    table = f"{ODD},=y\n1,2\n2,3\n4,4\n"
    user.open(Data(pasted=table), "newton", title=ODD, notes=ODD, rules={"steps": 2})
    view = user.tab("Fit")
    assert ODD in user.drawn(view.plot).texts
    assert user.window.headline.notes.text == ODD
    assert svg_texts(exported(user, "figure", "a.svg")).count(ODD) == 2
    user.type(view.query, "<i>")
    assert "“<i>”" in user.words(view)
    assert pdf_text(exported(user, "lab report", "a.pdf")).count(ODD) >= 4


@pytest.fixture
def spared(user):
    """Checks that an export changes nothing in the folder, and says no more than `words`."""
    user.open("three-points", "newton", rules={"steps": 1})
    (folder := user.folder / "out").mkdir()

    def check(words):
        for suffix, keys in COMMANDS.items():
            (path := folder / f"old.{suffix}").write_text("precious")
            user.with_file(keys, path)
            assert words in user.message
            assert "Saved" not in user.message
            assert (list(folder.iterdir()), path.read_text()) == ([path], "precious")
            path.unlink()

    return check


def test_a_full_disk_spares_the_old_file(spared, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("descent_lab.core.basics.atomic.os.fsync", full)
    spared("No space left on device")


def test_cancelling_spares_the_old_file(user, spared, gate, monkeypatch):
    def cancel():
        dialog = user.window.exports.dialog
        if dialog and dialog.isVisible() and gate.reached.is_set():
            gate.reached.clear()
            user.button(dialog, "Cancel").click()

    def slowly(start):
        def held(work, progress):
            gate.shut(holder := type("Holder", (), {"work": staticmethod(work)}), "work")
            return start(holder.work, progress)

        return held

    monkeypatch.setattr("descent_lab.gui.dialogs.simple.PATIENCE", 0)
    monkeypatch.setattr(user.view_state.jobs, "finish", slowly(user.view_state.jobs.finish))
    monkeypatch.delitem(COMMANDS, "svg")  # it is written at once
    gate.shut(comparison, "compare_methods")
    timer = QTimer(interval=5)
    timer.timeout.connect(cancel)
    timer.start()
    spared("")
    timer.stop()


def test_closing_in_mid_export_cancels_it_and_closes(user, gate):
    gate.shut(comparison, "compare_methods")
    timer = QTimer(interval=5)
    timer.timeout.connect(lambda: gate.reached.is_set() and (timer.stop(), user.window.close()))
    timer.start()
    user.come_back = lambda: None
    user.with_file("Ctrl+R", user.folder / "a.pdf")
    user.until(user.window.isHidden)
    assert not (user.folder / "a.pdf").exists()


def test_a_name_of_the_wrong_kind_is_refused(user):
    user.with_file("Ctrl+E", user.folder / "a.jpg")
    assert "must end in .png, .svg, .pdf" in user.message


def test_a_wide_table_in_the_report_is_split_and_cuts_no_number(user):
    runs = [Run("momentum", {"learning_rate": 1e-5 * (n + 1)}) for n in range(16)]
    user.open("three-points", *runs, rules={"steps": 1})
    text = pdf_text(exported(user, "lab report", "a.pdf"))
    for entry in user.view_state.result.entries:
        assert all(number(value, 12) in text for value in entry.trace.state(1).x)
