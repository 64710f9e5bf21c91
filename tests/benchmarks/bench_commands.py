"""Launch and the command line, each as a whole process."""

import os
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import scipy.io
from fixtures.cases import gaussian
from harness import Row, race

# Both leave as soon as the paint of their first plot has reached the screen.
LEAVE_AFTER_PAINT = """
import os
def leave_after_paint(kind):
    from PySide6.QtCore import QTimer
    paint = kind.paintEvent
    kind.paintEvent = lambda *given: (paint(*given), QTimer.singleShot(0, lambda: os._exit(0)))[0]
"""
OUR_WINDOW = """
from descent_lab.gui.app import cli
import signal
def hooked(*_):  # launch calls this once it has imported the window, and before it builds it
    from descent_lab.gui.plotting.plot import Plot
    leave_after_paint(Plot)
signal.signal = hooked
cli.main([])
"""
BARE_WINDOW = """
import pyqtgraph as pg
leave_after_paint(pg.GraphicsView)
window = pg.plot([1, 3, 2])
window.resize(1440, 900)
pg.exec()
"""
OUR_COMMAND = "import sys; from descent_lab.gui.app.cli import main; sys.exit(main())"
OWN_SCRIPT = """
import sys, numpy as np, scipy.io
data = scipy.io.loadmat(sys.argv[1])
a, b = data["A"], data["b"].ravel()
exact, x = np.linalg.lstsq(a, b)[0], np.zeros(a.shape[1])
for _ in range(1000):
    p = a.T @ (a @ x - b)
    image = a @ p
    x = x - (p @ p) / (image @ image) * p
print(np.linalg.norm(x - exact))
"""
PANDAS_SCRIPT = """
import sys, numpy as np, pandas as pd
table = pd.read_csv(sys.argv[1]).to_numpy()
print(np.linalg.lstsq(np.column_stack([np.ones(len(table)), table[:, :-1]]), table[:, -1])[0])
"""


def python(folder, code, *arguments):
    """With compiled modules cached, as on a user's machine, and with settings of its own."""
    environment = os.environ | {"XDG_DATA_HOME": str(folder / str(time.time_ns()))}
    environment.pop("PYTHONDONTWRITEBYTECODE", None)
    if sys.platform == "linux" and "DISPLAY" not in environment:
        environment["QT_QPA_PLATFORM"] = "offscreen"
    command = [sys.executable, "-c", code, *arguments]
    subprocess.run(command, env=environment, cwd=folder, check=True, capture_output=True)


def launch(folder):
    codes = (LEAVE_AFTER_PAINT + code for code in (OUR_WINDOW, BARE_WINDOW))
    ours, peer = race(*(partial(python, folder, code) for code in codes))
    return Row("Launch to the first frame", ours, "bare pyqtgraph", peer, 1 / 1.7)


def against_script(folder, name, script):
    ours = partial(python, folder, OUR_COMMAND, "run", name)
    return race(ours, partial(python, folder, script, name), repeats=3)


def run_on_mat(folder, height, width):
    a, b = gaussian(height, width)
    scipy.io.savemat(folder / "a.mat", {"A": np.abs(a), "b": b})
    ours, peer = against_script(folder, "a.mat", OWN_SCRIPT)
    return Row(f"`descent-lab run` on a .mat, {height:,}×{width:,}", ours, "NumPy script", peer)


def run_on_csv(folder, height):
    table = np.random.default_rng(0).normal(size=(min(height, 20_000), 10))
    np.savetxt(path := folder / "a.csv", table, "%.6f", ",")
    path.write_text(",".join("abcdefghij") + "\n" + path.read_text() * (height // len(table)))
    ours, peer = against_script(folder, "a.csv", PANDAS_SCRIPT)
    return Row(f"`descent-lab run` on a .csv, {height:,}×10", ours, "pandas and lstsq", peer)


def rows():
    with tempfile.TemporaryDirectory() as name:
        yield launch(folder := Path(name))
        for shape in (70, 30), (5000, 300), (50_000, 300), (400, 4000):
            yield run_on_mat(folder, *shape)
        for height in 100, 1_000_000:
            yield run_on_csv(folder, height)
        run = partial(python, folder)
        for options in (
            "--example iris --json",
            "--formula sin(x)+y^2+x^2/9",
            *(f"--export a.{suffix}" for suffix in ("csv", "mat", "png", "svg", "pdf", "gif")),
            "--report a.pdf",
        ):
            (ours,) = race(partial(run, OUR_COMMAND, "run", *options.split()), repeats=2)
            yield Row(f"run {options}", ours)
