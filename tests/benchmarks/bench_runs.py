"""Runs of the solvers, with every measure recorded."""

import csv
import shutil
import subprocess
import sys
import tempfile
import warnings
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import scipy.io
import scipy.sparse
import scipy.sparse.linalg
from fixtures.cases import Arrays, gaussian, iterates, performed, traced
from harness import Row, race, seconds
from support import OUTSIDE, ROOT

from descent_lab.core.analysis.sweep import Sweep
from descent_lab.core.basics.errors import quietly
from descent_lab.core.exact.auto import solve
from descent_lab.core.experiment import examples
from descent_lab.core.experiment.description import Run
from descent_lab.core.reporting import export
from descent_lab.core.running import driver, results
from descent_lab.core.solvers import SOLVERS

norm = np.linalg.norm


def plain_steepest_descent(a, b, steps):
    """The lab's formulas, recording objective, relative change and error."""
    exact, x, history = np.linalg.lstsq(a, b)[0], np.zeros(a.shape[1]), []
    residual = a @ x - b
    for _ in range(steps):
        p = a.T @ residual
        image = a @ p
        new = x - (p @ p) / (image @ image) * p
        residual, size = a @ new - b, norm(x)
        change = norm(new - x) / size if size else np.nan
        history.append((0.5 * (residual @ residual), change, norm(new - exact)))
        x = new
    return x


def steepest_descent():
    course = performed("course").setup.problem.system
    # Like the course matrix, this one is far from solved at the end, so every step is taken.
    random = np.random.default_rng(0)
    large = random.random((20_000, 1_000)), random.random(20_000)
    for (a, b), steps, target, repeats in ((course.a, course.b), 5000, 2, 15), (large, 1000, 25, 1):
        ours = partial(traced, Arrays(a, b), rules={"steps": steps})
        trace, answers = ours(), []
        best, peer = race(
            ours,
            lambda: answers.append(plain_steepest_descent(a, b, steps)),  # noqa: B023
            repeats=repeats,
        )
        assert trace.steps == steps
        assert norm(trace.state(steps).x - answers[0]) < 1e-6 * norm(answers[0])
        name = f"Exact solve and {steps:,} steps of steepest descent, {len(a):,}×{a.shape[1]:,}"
        yield Row(name, min(best, seconds(ours)), "NumPy loop", peer, target)


def conjugate_gradient():
    if not (path := OUTSIDE / "files" / "illc1033.mat").exists():
        return
    problem = scipy.io.loadmat(path, simplify_cells=True, spmatrix=False)["Problem"]
    a, b, steps = scipy.sparse.csr_array(problem["A"]), problem["b"], 3000
    trace = traced(Arrays(a, b), "conjugate-gradient", rules={"steps": steps})
    lsqr = partial(scipy.sparse.linalg.lsqr, a, b, atol=0, btol=0, conlim=0, iter_lim=steps)
    ours, peer = race(partial(driver.run, trace.setup, trace.solver, trace.rules), lsqr, repeats=9)
    yield Row("A step of conjugate gradient, illc1033", ours / steps, "lsqr", peer / lsqr()[2], 1.5)


def shapes(size):
    """Untuned inputs of about `size` × `size` entries."""
    yield "tall", *gaussian(5 * size, size // 5)
    yield "wide", *gaussian(size // 3, 3 * size)
    yield "square", *gaussian(size, size)
    a, b = gaussian(2 * size, size // 2)
    yield "ill-conditioned", a * np.geomspace(1, 1e-8, size // 2), b
    a, b = gaussian(4 * size, size)
    yield "sparse", scipy.sparse.csr_array(a * (np.abs(a) > 2.3)), b


def plain_gradient_descent(a, b, exact, rate, steps):
    x, history, transposed = np.zeros(a.shape[1]), [], a.T
    for _ in range(steps):
        residual = a @ x - b
        gradient = transposed @ residual
        new, size = x - rate * gradient, norm(x)
        change = norm(new - x) / size if size else np.nan
        history.append((0.5 * (residual @ residual), norm(gradient), change, norm(x - exact)))
        x = new


def measured_gradient_descent(a, b, reference, rate, steps):
    """The same with the app's error, to the nearest solution, and its gap, which can't cancel."""
    x, history, basis = np.zeros(a.shape[1]), [], reference.row_space
    for _ in range(steps):
        residual, offset = a @ x - b, x - reference.x
        gradient = a.T @ residual
        new, size = x - rate * gradient, norm(x)
        change = norm(new - x) / size if size else np.nan
        error, gap = norm(offset if basis is None else basis @ offset), norm(a @ offset) ** 2 / 2
        history.append((0.5 * (residual @ residual), norm(gradient), change, error, gap))
        x = new


def unreduced_steps(steps=200):
    """Wide and square matrices have no smaller problem to step on."""
    for shape in (300, 3000), (1000, 1000):
        a, b = gaussian(*shape)
        setup = performed(Arrays(a, b), rules={"steps": 0}).setup
        solver, reference = setup.solver_for(Run("gradient-descent")), setup.reference
        ours, measured, bare = race(
            partial(driver.run, setup, solver, {"steps": steps}),
            partial(measured_gradient_descent, a, b, reference, solver.learning_rate, steps),
            partial(plain_gradient_descent, a, b, reference.x, solver.learning_rate, steps),
        )
        work = f"A step of gradient descent, {shape[0]:,}×{shape[1]:,}"
        yield Row(work, ours / steps, "loop with the same measures", measured / steps, 1)
        yield Row(work, ours / steps, "loop with two products", bare / steps)


def every_solver():
    """Against the cheapest step there is, so a ratio below 1 need not be a fault."""
    for size in 10, 100, 1000:
        found = []
        for shape, a, b in shapes(size):
            setup = performed(Arrays(a, b), rules={"steps": 0}).setup
            rate, steps = 1 / setup.scale.curvature, 200
            plain = partial(plain_gradient_descent, a, b, setup.reference.x, rate, steps)
            peer = race(plain, repeats=3)[0] / steps
            for name in (name for name in SOLVERS if not setup.obstacle(Run(name))):
                run = partial(driver.run, setup, setup.solver_for(Run(name)), {"steps": steps})
                if run().steps == steps:  # a run that ends at once has no time per step
                    ours = race(run, repeats=2)[0] / steps
                    found.append((peer / ours, f"{name}, {shape}", ours, peer))
        found.sort()
        for which, index in ("worst", 0), ("median", len(found) // 2), ("best", -1):
            _, name, ours, peer = found[index]
            work = f"A step on about {size * size:,} entries, {which} of {len(found)}: {name}"
            yield Row(work, ours, "NumPy gradient descent", peer)


def sweep():
    trace = traced("quadratic", "momentum")
    rates, momenta = np.geomspace(1e-3, 1, 64), np.linspace(0, 0.99, 64)
    study = Sweep(trace.setup, trace.solver, {"learning_rate": rates, "momentum": momenta}, 200)
    hessian, slope, best = np.array([[4.0, 2], [2, 2]]), np.array([1.0, -1]), np.array([-1, 1.5])

    @np.errstate(all="ignore")
    def error(rate, momentum):
        x, velocity = np.zeros(2), np.zeros(2)
        for _ in range(200):
            velocity = momentum * velocity + (hessian @ x + slope)
            x = x - rate * velocity
        return norm(x - best)

    peer = seconds(lambda: [error(rate, momentum) for rate in rates for momentum in momenta])
    (ours,) = race(lambda: list(study.grids(quietly)))
    yield Row("64×64 sweep of 200-step runs, quadratic", ours, "looped NumPy", peer, 20)


def plain_rosenbrock(rates, start):
    """Gradient descent, momentum, RMSProp and Adam, recording path, objective and error."""
    descent, momentum, rmsprop, adam = rates

    def descent_update(g, t, m, v):
        return descent * g, m, v

    def momentum_update(g, t, m, v):
        m = 0.9 * m + g
        return momentum * m, m, v

    def rmsprop_update(g, t, m, v):
        v = 0.9 * v + 0.1 * g * g
        return rmsprop * g / np.sqrt(v + 1e-10), m, v

    def adam_update(g, t, m, v):
        m, v = 0.9 * m + 0.1 * g, 0.999 * v + 0.001 * g * g
        return adam * (1 - 0.999**t) ** 0.5 / (1 - 0.9**t) * m / (np.sqrt(v) + 1e-8), m, v

    def run(update):
        x, m, v, history = np.array(start), np.zeros(2), np.zeros(2), []
        for t in range(1, 1001):
            p, q = x
            history.append((x, (1 - p) ** 2 + 100 * (q - p * p) ** 2, norm(x - 1)))
            g = np.array([-2 * (1 - p) - 400 * p * (q - p * p), 200 * (q - p * p)])
            move, m, v = update(g, t, m, v)
            x = x - move
        return history

    return list(map(run, (descent_update, momentum_update, rmsprop_update, adam_update)))


def rosenbrock():
    names = "gradient-descent", "momentum", "rmsprop", "adam"
    first = performed("rosenbrock", *names, rules={"steps": 1000}, start=(-1, 1))
    dragged = replace(first.experiment, start=(-1.2, 1))
    rates = [entry.trace.solver.learning_rate for entry in results.perform(dragged).entries]
    ours, peer = race(
        lambda: results.finish(results.prepare(dragged, first)),
        partial(plain_rosenbrock, rates, dragged.start),
        repeats=15,
    )
    yield Row("Four solvers × 1,000 steps from a new start, Rosenbrock", ours, "NumPy", peer, 0.5)


def iris():
    from sklearn.neural_network import MLPClassifier

    for name, theirs, rate in ("gradient-descent", "sgd", 0.04), ("adam", "adam", 0.001):
        ours = partial(performed, "iris", Run(name, {"learning_rate": rate}))
        problem = ours().setup.problem.classifier
        # 72 rows make the same nine batches of 8 in an epoch.
        inputs, labels = problem.inputs[:72], problem.labels[~problem.is_test][:72]
        options = {"batch_size": 8, "learning_rate_init": rate, "momentum": 0, "alpha": 0}
        network = MLPClassifier(
            (25, 25), solver=theirs, max_iter=100, n_iter_no_change=100, **options
        )
        with warnings.catch_warnings(action="ignore"):
            times = race(ours, partial(network.fit, inputs, labels), repeats=7)
        yield Row(f"Iris, 100 epochs of {name}", times[0], "scikit-learn", times[1], 2)


MILLION_STEPS = """
import resource, sys
import numpy as np, scipy.sparse
from fixtures.cases import Arrays, traced
a = scipy.sparse.diags_array(np.geomspace(1, 1e-4, 1000), format="csr")
assert traced(Arrays(a, np.ones(1000)), rules={}).steps == 1_000_000
unit = 1 if sys.platform == "darwin" else 1024
print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e6)
"""


def memory():
    if sys.platform != "win32":
        # Through a shell that forks, or the child would inherit this process's peak.
        command = ["sh", "-c", '"$0" -c "$1"; exit', sys.executable, MILLION_STEPS]
        peak = float(subprocess.check_output(command, cwd=ROOT / "tests"))
        yield Row("Peak memory, a million steps with 1,000 unknowns", peak, "limit", 500, 1, "MB")


def exports():
    result = performed("course", "gradient-descent", rules={"steps": 50_000})
    trace, problem = result.entries[0].trace, result.setup.problem
    columns, xs = {name: trace[name] for name in trace.measures}, iterates(trace)

    def plain_csv(path):
        with path.open("w", newline="") as file:
            rows = enumerate(np.column_stack([*columns.values()]).tolist())
            csv.writer(file).writerows(["Descent", "descent", k, *row] for k, row in rows)

    def plain_mat(path):
        scipy.io.savemat(
            path, {"A": problem.system.a, "b": problem.system.b, "iterates": xs, **columns}
        )

    with tempfile.TemporaryDirectory() as folder:
        for name, write, peer_name, plain in (
            ("a.csv", export.write_csv, "csv.writer", plain_csv),
            ("a.mat", export.write_mat, "savemat of ready arrays", plain_mat),
        ):
            path = Path(folder, name)
            ours, peer = race(partial(write, result, path, quietly), partial(plain, path))
            yield Row(f"Export 50,000 steps as {path.suffix}", ours, peer_name, peer)


OCTAVE = """
load course.mat; best = inf(1, 3);
for trial = 1:200
  tic; exact = A \\ b; best(1) = min(best(1), toc);
  for rule = 2:3
    tic; x = zeros(40, 1);
    for k = 1:30
      p = A' * (A * x - b); q = A * p; old = x; x = x - (p' * p) / (q' * q) * p;
      if rule == 3 && norm(x - old) < 0.01 * norm(old), break; end
    end
    best(rule) = min(best(rule), toc);
  end
end
printf("%g ", best);
"""


def the_labs_methods():
    if not shutil.which("octave"):
        return
    command = ["octave", "--no-gui", "--norc", "--quiet", "--eval", OCTAVE]
    printed = subprocess.check_output(command, cwd=ROOT / "data", stderr=subprocess.DEVNULL)
    result = results.perform(examples.example("stopping-rules"))
    setup = result.setup
    works = {
        "exact solve, rank and condition": partial(
            solve, setup.problem.system.a, setup.problem.system.b
        )
    }
    for entry in result.entries:
        works[entry.label] = partial(driver.run, setup, entry.trace.solver, entry.trace.rules)
    for (name, work), peer in zip(works.items(), printed.split(), strict=True):
        (ours,) = race(work, repeats=200)
        yield Row(f"Course matrix: {name}", ours, "Octave", float(peer))


def rows():
    yield from steepest_descent()
    yield from conjugate_gradient()
    yield from unreduced_steps()
    yield from every_solver()
    yield from sweep()
    yield from rosenbrock()
    yield from iris()
    yield from memory()
    yield from exports()
    yield from the_labs_methods()
