"""The figures of docs/performance.md."""

import tempfile
from pathlib import Path

import bench_commands
import bench_curves
import bench_dragging
import bench_exact
import bench_files
import bench_frames
import bench_logistic
import bench_own
import bench_penalties
import bench_python
import bench_runs
import bench_window
from fixtures.cases import Arrays, gaussian
from fixtures.driving import running_window

from descent_lab.core.basics.errors import quietly


def solving():
    yield bench_python.lstsq(20_000, 1000, 2)
    yield bench_python.lstsq(1_000_000, 50, 2)
    yield next(bench_exact.dense_rows(3000, 3000, bench_exact.rank_deficient, 0.5, repeats=1))
    yield from bench_exact.square_sparse_rows("200×200 Poisson grid")
    problem = Arrays(*bench_penalties.data(0.15)).build(quietly)
    yield bench_penalties.compared(problem, "lasso", 150, "correlated columns")
    yield next(bench_logistic.rows())
    yield from bench_curves.rows()


def running():
    yield bench_python.run(20_000, 1000, 300, 2)
    yield bench_python.run(50, 40, 5000, 2)
    yield bench_python.run(50, 40, 30)
    yield from (row for row in bench_runs.unreduced_steps() if row.target)
    yield bench_own.row(bench_own.on_the_gradient, 50, 40, 30)


def files(folder):
    yield bench_files.tall_mat(folder)._replace(stall=None)
    yield bench_commands.run_on_mat(folder, 70, 30)
    yield bench_commands.run_on_mat(folder, 20_000, 300)
    yield bench_commands.run_on_csv(folder, 100)
    yield bench_commands.run_on_csv(folder, 1_000_000)


def in_the_window(folder):
    yield bench_commands.launch(folder)
    with running_window() as window:
        yield bench_window.slowest(bench_window.first_drawings(window))
        yield bench_frames.three_plots(window, 1000, 2)
        yield bench_frames.three_plots(window, 100_000, 20)
        yield next(bench_dragging.rosenbrock(window))
        yield bench_dragging.slowest(bench_dragging.lessons(window))
        yield bench_window.opening(window, folder, "20,000×1,000", *gaussian(20_000, 1000))
        yield next(bench_frames.long_runs(window, 250_000))


def rows():
    with tempfile.TemporaryDirectory() as name:
        yield from in_the_window(Path(name))
        yield from solving()
        yield from running()
        yield from files(Path(name))
