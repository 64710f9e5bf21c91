"""Frames and zooms in the window."""

import statistics
from contextlib import contextmanager
from dataclasses import replace
from functools import partial

import numpy as np
from fixtures.driving import running_window, settle, show
from harness import Row, seconds
from matplotlib.backends.backend_qtagg import FigureCanvasQTAgg
from matplotlib.figure import Figure
from PySide6.QtWidgets import QApplication
from timing_window import frame_time, watched

from descent_lab.core.experiment.description import PLOTS, Run
from descent_lab.core.experiment.examples import example
from descent_lab.gui.views.convergence import Convergence

MEASURES = ("objective", "relative_change", "error")


def race_of(curves, steps):
    """Runs on the course matrix that are still moving at their last step."""
    runs = (
        Run("gradient-descent", {"learning_rate": min(0.003, 40 / steps) / (1 + n)}, colour=n)
        for n in range(curves)
    )
    return replace(example("course"), runs=tuple(runs), rules={"steps": steps})


def matplotlib_frame(window):
    """The same three plots at the same size, blitted over a saved background."""
    canvas = FigureCanvasQTAgg(Figure())
    canvas.resize(window.board.convergence.size())
    lines = []
    for axes, measure in zip(canvas.figure.subplots(3), MEASURES, strict=True):
        axes.set_yscale("linear" if measure == "error" else "log")
        for entry in window.view_state.result.entries:
            values = entry.trace[measure]
            lines.append((axes.plot(values, linewidth=1.5, animated=True)[0], values))
    canvas.show()
    canvas.draw()
    QApplication.processEvents()
    background, steps = (
        canvas.copy_from_bbox(canvas.figure.bbox),
        np.arange(window.view_state.steps),
    )

    def frame(last):
        canvas.restore_region(background)
        for line, values in lines:
            line.set_data(steps[:last], values[:last])
            line.axes.draw_artist(line)
        canvas.blit(canvas.figure.bbox)

    lasts = (np.linspace(0.3, 0.7, 30) * len(steps)).astype(int)
    time = statistics.median(seconds(partial(frame, last)) for last in lasts)
    canvas.close()
    return time


@contextmanager
def plots_alone(window):
    """The three plots at their usual size, with nothing else to paint."""
    plots = Convergence(window.session)
    plots.resize(window.board.convergence.size())
    window.hide()
    plots.show()
    settle(window)
    yield
    plots.deleteLater()
    window.show()


def three_plots(window, steps, target):
    show(window, race_of(4, steps))
    with plots_alone(window):
        rounds = [(frame_time(window), matplotlib_frame(window)) for _ in range(3)]
    ours, peer = map(min, zip(*rounds, strict=True))
    work = f"Frame of three plots, 4 × {steps:,} steps"
    return Row(work, ours, "blitted matplotlib", peer, target)


def long_runs(window, steps):
    show(window, race_of(8, 100))
    short = frame_time(window)
    time, stall = watched(window, partial(window.session.edit, race_of(8, steps)))
    yield Row(f"Computing 8 × {steps:,} steps, plots growing", time, stall=stall)
    long = frame_time(window)
    yield Row(f"Frame of the window, 8 × {steps:,} steps", long, "8 × 100 steps", short, 1 / 1.5)
    panel = window.board.convergence.panels[0]
    times = [watched(window, partial(panel.zoom, 1.3))[1] for _ in range(9)]
    yield Row("Zooming those plots", statistics.median(times), stall=max(times))


def projector(window):
    show(window, example("rosenbrock").with_view(plots=PLOTS))
    window.resize(1280, 720)
    settle(window)
    usual = frame_time(window)
    window.appearance.toggle_presentation()
    window.showNormal()
    window.resize(1280, 720)
    settle(window)
    yield Row("Frame in presentation mode, 1280×720", frame_time(window), "usual", usual, 1 / 1.5)
    window.appearance.toggle_presentation()
    window.showNormal()
    window.resize(1440, 900)


def rows():
    with running_window() as window:
        for steps, target in (100, None), (1000, 2), (100_000, 20):
            yield three_plots(window, steps, target)
        yield from projector(window)
        yield from long_runs(window, 1_000_000)
