import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QTextDocumentFragment

from descent_lab.core.sources.data_file import SHIPPED

STUDY = (SHIPPED / "study-time.csv").read_text()
X = np.array([23.8, 27.6, 31.6, 32.4, 33.7, 34.9, 43.2, 52.8, 63.8, 73.4])
Y = np.array([41.4, 51.8, 61.7, 67.9, 68.7, 77.5, 95.9, 137.4, 155.0, 175.0])


def test_the_statistics_and_a_prediction(user):
    user.open("study-time")
    view = user.view
    intercept, slope = user.rows(view.numbers)
    assert (intercept["Estimate"], intercept["Standard error"]) == ("−23.5493", "5.10283")
    assert (slope["Estimate"], slope["Standard error"]) == ("2.79912", "0.114555")
    assert user.number(slope["p"]) == 8.40138e-9
    for figure in ("R² 0.986778", "residual standard error 5.6548", "df 8"):
        assert figure.replace(" ", "\xa0") in user.words(view)
    on_the_line = view.plot.shown.place(58, 138.7997)  # few pixels of a thin line are pure
    assert user.has_colour_at(view.plot, user.colour(), on_the_line, within=5)
    user.type(view.query, "50")
    spread = 5.6548006 * np.sqrt(1.1 + (50 - X.mean()) ** 2 / (10 * X.var()))
    assert f"= 116.407 ±\xa0{2.306004 * spread:.4g}" in user.words(view)
    user.type(view.query, "fifty")
    assert "not “fifty”" in user.words(view)


def test_points_are_dragged_added_and_removed_and_the_file_is_spared(user):
    user.drop(path := user.write("study.csv", STUDY))
    view = user.tab("Fit")
    plot = view.plot

    def check(x, y):
        shown = [user.number(row["Estimate"]) for row in user.rows(view.numbers)]
        assert np.polyval(shown[::-1], X) == pytest.approx(
            np.polyval(np.polyfit(x, y, 1), X), abs=1
        )
        assert sum(
            mark.colour == user.view_state.look.muted for mark in user.drawn(plot).marks
        ) == len(x)

    def placed_near(*aim):
        """In some fonts, the statistics gain or lose a line under the plot during the drag."""
        point = user.experiment.source.edits[-1].place
        assert plot.shown.place(*point) == pytest.approx(plot.shown.place(*aim), abs=20)
        return point

    user.click(plot, plot.shown.place(X[9], Y[9]))
    assert user.experiment.source.edits == ()
    user.drag(plot, *(plot.shown.place(*at) for at in ((X[9], Y[9]), (72, 130), (70, 90))))
    moved = placed_near(70, 90)
    x, y = [*X[:9], moved[0]], [*Y[:9], moved[1]]
    check(x, y)
    user.double_click(plot, plot.shown.place(30, 140))
    added = placed_near(30, 140)
    check(x := [*x, added[0]], y := [*y, added[1]])
    user.click(plot, plot.shown.place(X[7], Y[7]), Qt.MouseButton.RightButton)
    check(np.delete(x, 7), np.delete(y, 7))
    user.press("Ctrl+Z", "Ctrl+Z", "Ctrl+Z")
    check(X, Y)
    assert path.read_text() == STUDY


def test_residuals(user):
    user.open("study-time")
    plot = user.view.plot
    user.click(user.button(user.view, "Residuals"))
    muted = user.view_state.look.muted
    points = [mark[:2] for mark in user.drawn(plot).marks if mark.colour == muted]
    expected = plot.shown.place(X, Y + 23.5493464975 - 2.7991214405 * X)
    assert np.array(points) == pytest.approx(expected, abs=0.01)


def test_a_narrow_table_is_rounded_and_not_cut(user):
    lines = (f"{1e4 * x},{1e3 + y / 7}\n" for x, y in zip(X, Y, strict=True))
    user.paste("".join(["Temperature of the outer wall,y\n", *lines]))
    table, shown = user.view.numbers, {}
    for width in (1280, 1900):
        user.window.resize(width, 720)
        user.rest()
        assert not table.horizontalScrollBar().isVisible()
        shown[width] = user.rows(table)[1]["Estimate"]
    slope = np.polyfit(1e4 * X, Y / 7, 1)[0]
    assert user.number(shown[1900]) == pytest.approx(slope, rel=2e-6)
    assert user.number(shown[1280]) == pytest.approx(slope, rel=2e-3)
    assert len(shown[1280]) < len(shown[1900])


def test_markup_in_a_notice_stays_text(user):
    user.paste("<b>who</b> &amp;,x,y\nAnn,1,2\nBo,2,5\nCy,3,7\n")
    shown = QTextDocumentFragment.fromHtml(user.sidebar.problem.notices.text()).toPlainText()
    assert shown == "Left out, for not holding numbers: <b>who</b> &amp;."


def test_a_plot_that_is_made_wider_paints_every_point(user):
    user.window.resize(1000, 700)
    user.paste("x,y\n" + "".join(f"{x},{x % 2}\n" for x in range(40)))
    user.window.playback.settle()
    plot = user.view.plot
    plot.grab()
    user.window.resize(1900, 700)
    user.rest()
    picture, muted = plot.grab().toImage(), user.view_state.look.muted
    for x in range(20, 39):
        column, row = plot.shown.place(x, x % 2)
        assert picture.pixelColor(int(column), int(row)).name() == muted
