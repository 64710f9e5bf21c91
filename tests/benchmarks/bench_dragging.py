"""Dragging the start and the sliders, from a move of the mouse to the redrawn window."""

import statistics
from dataclasses import replace
from functools import partial

import numpy as np
from bench_runs import plain_rosenbrock
from fixtures.driving import running_window, settle, show
from harness import Row, race
from matplotlib.backends.backend_qtagg import FigureCanvasQTAgg
from matplotlib.figure import Figure
from matplotlib.widgets import Slider
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QSlider
from timing_window import watched

from descent_lab.core.experiment.description import PLOTS, Run
from descent_lab.core.experiment.examples import EXAMPLES, example

LEFT = Qt.MouseButton.LeftButton


def matplotlib_slider(size, rates):
    """A script's paths over contours and its three measures. Gives the slider of its start."""
    canvas = FigureCanvasQTAgg(figure := Figure())
    canvas.resize(size)
    axes = figure.subplot_mosaic("PA;PB;PC")
    x, y = np.meshgrid(np.linspace(-2.6, 2.6, 200), np.linspace(-1, 3, 200))
    landscape = x, y, (1 - x) ** 2 + 100 * (y - x * x) ** 2, np.geomspace(0.2, 4000, 14)
    axes["P"].contourf(*landscape, norm="log")
    axes["P"].contour(*landscape, colors="grey", linewidths=0.8)
    paths = [axes["P"].plot([], [])[0] for _ in rates]
    curves = [[axes[name].semilogy([], [])[0] for name in "ABC"] for _ in rates]

    def update(first):
        runs = plain_rosenbrock(rates, (first, 1.0))
        for history, path, lines in zip(runs, paths, curves, strict=True):
            points, objective, error = map(np.array, zip(*history, strict=True))
            change = np.hypot(*np.diff(points, axis=0).T) / np.hypot(*points[:-1].T)
            path.set_data(*points.T)
            for line, values in zip(lines, (objective, change, error), strict=True):
                line.set_data(np.arange(len(values)), values)
        for name in "ABC":
            axes[name].relim()
            axes[name].autoscale_view()
        canvas.draw_idle()

    slider = Slider(figure.add_axes((0.2, 0.01, 0.6, 0.03)), "start", -2, 2, valinit=-1.2)
    slider.on_changed(update)
    canvas.show()
    return slider


def rosenbrock(window):
    names = "gradient-descent", "momentum", "rmsprop", "adam"
    runs = tuple(Run(name, colour=colour) for colour, name in enumerate(names))
    experiment = example("rosenbrock").with_view(plots=PLOTS)
    show(window, replace(experiment, runs=runs, rules={"steps": 1000}))
    rates = [entry.trace.solver.learning_rate for entry in window.view_state.result.entries]
    theirs = matplotlib_slider(window.board.size(), rates)
    plot = window.board.gallery.current.plot
    slider = window.sidebar.solvers.cards[1].controls["learning_rate"].slider

    def move_theirs():
        theirs.set_val(theirs.val + 0.02)
        for _ in range(2):  # one round draws, and the next paints
            QApplication.processEvents()

    for name, widget, first in (
        ("the start", plot.viewport(), QPoint(*map(round, plot.shown.place(-1.2, 1)))),
        ("a slider", slider, slider.rect().center() - QPoint(30, 0)),
    ):
        places = (first + QPoint(shift, 0) for shift in range(2, 100, 2))

        def move(widget=widget, places=places):
            before = window.view_state.result
            QTest.mouseMove(widget, next(places))
            settle(window)
            assert window.view_state.result is not before

        QTest.mousePress(widget, LEFT, pos=first)
        settle(window)
        ours, peer = race(move, move_theirs, repeats=15)
        QTest.mouseRelease(widget, LEFT, pos=first)
        work = f"Dragging {name} to redrawn paths, 4 × 1,000 steps on Rosenbrock"
        yield Row(work, ours, "matplotlib's Slider", peer, 2 if name == "the start" else None)
    theirs.ax.figure.canvas.close()


def sliding(window, slider, title):
    """The median of those of seven moves across the middle of a slider that change it."""
    first, *places = (
        QPoint(round(share * slider.width()), slider.height() // 2)
        for share in np.linspace(0.3, 0.7, 8)
    )
    QTest.mousePress(slider, LEFT, pos=first)
    moves = []
    for place in places:
        before = slider.value()
        timing = watched(window, partial(QTest.mouseMove, slider, place))
        moves += [timing] if slider.value() != before else []
    QTest.mouseRelease(slider, LEFT, pos=places[-1])
    times, stalls = zip(*moves, strict=True)
    work = f"Sliding “{slider.accessibleName()}” in {title}"
    return Row(work, statistics.median(times), stall=max(stalls))


def lessons(window, names=EXAMPLES):
    """Each slider that stands with a figure, at the first stage that has it."""
    for name in names:
        experiment, seen = example(name), set()
        for stage in map(experiment.at_stage, range(len(experiment.stages) or 1)):
            for key in sorted(set(stage.view.sliders) - seen):
                seen.add(key)
                show(window, replace(stage, stages=(), stage=0))
                yield sliding(window, window.sliders.form.controls[key].findChild(QSlider), name)


def slowest(rows):
    rows = list(rows)
    row = max(rows, key=lambda row: row.ours)
    return row._replace(work=f"{row.work}: the slowest of the examples' {len(rows)} sliders")


def rows():
    with running_window() as window:
        yield from rosenbrock(window)
        yield from lessons(window)
