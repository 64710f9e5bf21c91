"""Opening, tabs and exports in the window."""

import tempfile
from dataclasses import replace
from functools import partial
from pathlib import Path
from unittest.mock import patch

import numpy as np
import scipy.io
import scipy.sparse
from fixtures.cases import gaussian
from fixtures.driving import running_window, show
from harness import Row
from timing_window import frame_time, watched

from descent_lab.core.experiment.description import Run
from descent_lab.core.experiment.examples import EXAMPLES, example
from descent_lab.gui.views.tabs import LISTINGS


def inputs():
    """A small input, a usual one and ten times that, in shapes that nothing was tuned to."""
    yield "small, 60×7", *gaussian(60, 7)
    yield "square, 300×300", *gaussian(300, 300)
    yield "wide, 200×4,500", *gaussian(200, 4500)
    a, b = gaussian(3000, 300)
    yield (
        "ill-conditioned, 3,000×300",
        a @ np.triu(np.ones((300, 300))) ** 2 * 0.97 ** np.arange(300),
        b,
    )
    yield "tall, 1,000,000×1", *gaussian(1_000_000, 1)
    yield "large, 20,000×1,000", *gaussian(20_000, 1000)
    a = scipy.sparse.random_array((200_000, 50_000), density=1e-4, rng=0, format="csc")
    yield "sparse, 200,000×50,000", a, gaussian(200_000, 1)[1]


def first_drawings(window):
    """Each view that the window has yet to build, on the first example that it applies to."""
    gallery = window.board.gallery
    for name in EXAMPLES:
        unseen = LISTINGS.keys() - {view.name for view in gallery.built}
        if not unseen:
            return
        show(window, replace(example(name), stages=()).with_view(tab="solution"))
        for view in filter(unseen.__contains__, gallery.names):
            time, stall = watched(window, partial(gallery.choose, view))
            yield Row(f"First drawing of {view}, on {name}", time, stall=stall)


def slowest(rows):
    row = max(rows, key=lambda row: row.stall)
    return row._replace(work=f"{row.work}: the longest stall of any view")


def tabs(window, name, timings):
    for tab in window.board.gallery.names:
        window.board.gallery.choose("stopping" if tab == "solution" else "solution")
        window.view_state.show(window.view_state.result)  # so that the tab has to be drawn afresh
        _, stall = watched(window, partial(window.board.gallery.choose, tab))
        timings.setdefault(tab, []).append((stall, frame_time(window, frames=20), name))


def opening(window, folder, name, a, b):
    scipy.io.savemat(path := folder / "data.mat", {"A": a, "b": b})
    time, stall = watched(window, partial(window.documents.open_files, [path]))
    assert window.view_state.result.setup.problem.rows == len(b)
    return Row(f"Open a .mat, solve, run and draw: {name}", time, stall=stall)


def opening_and_tabs(window, folder):
    timings = {}
    for name, a, b in inputs():
        yield opening(window, folder, name, a, b)
        experiment = window.session.experiment.adding(Run("momentum"))
        show(window, replace(experiment, rules={"steps": 200}))
        tabs(window, name, timings)
    for name in "rosenbrock", "backprop", "iris":
        show(window, example(name))
        tabs(window, name, timings)
    for tab, found in timings.items():
        _, frame, name = max(found, key=lambda timing: timing[1])
        stall = max(stall for stall, _, _ in found)
        yield Row(f"Slowest frame of {len(found)} with the {tab} tab: {name}", frame, stall=stall)


def exports(window, folder):
    commands = {"png": "figure", "svg": "figure", "pdf": "figure", "gif": "animation"}
    commands |= {"csv": "numbers", "mat": "numbers", "report.pdf": "report"}
    for steps in 30, 100_000:
        runs = (Run("gradient-descent"), Run("adam", colour=1))
        show(window, replace(example("course"), runs=runs, rules={"steps": steps}))
        for suffix, command in commands.items():
            path = folder / f"{steps}.{suffix}"
            with (
                patch("descent_lab.gui.export.commands.ask_where_to_save", return_value=path),
                patch("descent_lab.gui.export.commands.FigureFormatDialog.exec", return_value=1),
            ):
                time, stall = watched(window, getattr(window.exports, command))
            assert path.exists()
            yield Row(f"Export {suffix}, 2 × {steps:,} steps", time, stall=stall)


def rows():
    with running_window() as window, tempfile.TemporaryDirectory() as folder:
        yield from first_drawings(window)
        yield from opening_and_tabs(window, Path(folder))
        yield from exports(window, Path(folder))
