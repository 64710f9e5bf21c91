"""Every tab on every kind of problem."""

import numpy as np
import pytest
from fixtures.cases import EVERY_SOLVER, Arrays, Quartic, as_table, gaussian
from scipy import sparse
from scipy.linalg import hilbert

from descent_lab.core.experiment.description import Experiment, Run
from descent_lab.core.experiment.user_runs import function_run, recorded_run
from descent_lab.core.sources.data import Data
from descent_lab.core.sources.formula import Formula

A, B = gaussian(6, 3)
TWO = ("steepest-descent", "momentum")
WILD = Run("gradient-descent", {"learning_rate": 1e300})
LARGE = sparse.diags_array([np.linspace(1, 2, 30_000)], offsets=[0], shape=(40_000, 30_000))


def namesake(problem, x, momentum=2.0, learning_rate=-1.0, batch_size=None, final_rate=0.9):
    """Its keywords have the names of built-in settings, and other meanings."""
    for _ in range(3):
        x -= 0.01 * problem.grad(x)
        yield x
    raise ValueError


OWN = (function_run(namesake, {"final_rate": 3}), "gradient-descent")
CASES = {
    "the user's own": (Arrays(A[:, :2], B), *OWN, recorded_run(A[:, :2])),
    "the user's own on a network": ("iris", *OWN),
    "value and gradient alone": (Quartic(), "gradient-descent", "newton"),
    "three unknowns, with no plane": (Quartic(3), "gradient-descent", "newton"),
    "one unknown": (Arrays(A[:, :1], B), *TWO),
    "one row": (Arrays(A[:1], B[:1]), *TWO),
    "zero matrix": (Arrays(0 * A, B), *TWO),
    "b is zero": (Arrays(A, 0 * B), *TWO),
    "rank-deficient": (Arrays(A[:, [0, 0, 1]], B), *TWO),
    "identity": (Arrays(np.eye(2), B[:2]), *TWO),
    "huge": (Arrays(1e-150 * A, 1e150 * B), *TWO),
    "tiny": (Arrays(1e150 * A, 1e-150 * B), *TWO),
    "large sparse": (Arrays(LARGE.tocsr(), np.ones(40_000)), "conjugate-gradient"),
    "one point": (Data(pasted="x,y\n1,2\n"), *TWO),
    "level data": (Data(pasted="x,y\n1,2\n2,2\n3,2\n"), *TWO),
    "several predictors": (Data(pasted="u,v,y\n1,2,3\n2,1,5\n4,4,1\n3,0,0\n"), *TWO),
    "no solvers": ("study-time", Run("adam", shown=False)),
    "sixteen solvers": ("course", *(EVERY_SOLVER * 2)[:16]),
    "diverged": ("study-time", WILD),
    "no minimum": (Formula("x + y"), *TWO),
    "restricted domain": (Formula("log(x) + sqrt(y)"), *TWO),
    "one variable": (Formula("x^4"), *TWO),
    "lasso": ("lasso", "fista", "coordinate-descent", "newton"),
    "ill-posed": (Arrays(hilbert(24), hilbert(24).sum(axis=1) + 1e-3 * gaussian(24, 1)[1]), *TWO),
    "constrained": ("constraint", "fista", "newton"),
    "curve": ("overshoot",),
    "landscape": ("himmelblau", *TWO),
    "backprop": ("backprop", WILD, "adam"),
    "iris": ("iris", WILD, "adagrad"),
    "iris alone": ("iris", Run("adam", shown=False)),
}
OVERLAYS = {"gradient-arrow", "momentum-arrow", "step-arrow", "line-inset"}


def look_at_every_tab(user):
    user.view_state.switches |= OVERLAYS
    for _ in user.window.board.gallery.names:
        user.press("T", "End")
        user.view_state.move(0.5)
        for plot in user.view.plots:
            texts = user.drawn(plot).texts
            assert texts or plot.shown
            plot.setFocus()
            assert plot.accessibleDescription() or not plot.isVisible()
            assert not any(word in text for text in texts for word in ("Working…", "bug", "nan"))
            assert user.pixels(plot).std() > 1
    assert not user.message


@pytest.mark.sweep
@pytest.mark.parametrize("case", CASES)
def test_every_tab_draws(user, case, monkeypatch):
    monkeypatch.setattr("descent_lab.gui.views.sweep._LINE_CELLS", 8)
    user.open(*CASES[case], rules={"steps": 9})
    look_at_every_tab(user)


@pytest.mark.sweep
@pytest.mark.parametrize(
    ("columns", "settings"),
    [
        ({"u": B, "v": A[:, 0], "s": B**2, "y": A[:, 1]}, {"sigma": "s", "hold_out": 0.3}),
        ({"u": B, "y": A[:, 1]}, {"loss": "huber", "lasso": 0.1}),
        ({"u": B, "v": [0, 0, 1, 1, 2, 2], "y": [0, 1] * 3}, {"loss": "logistic", "ridge": 1}),
        ({"u": B, "y": 1 * (B[0] < B)}, {"loss": "logistic"}),
    ],
)
def test_every_tab_draws_under_weights_and_losses(user, columns, settings, monkeypatch):
    monkeypatch.setattr("descent_lab.gui.views.sweep._LINE_CELLS", 8)
    data = Data(pasted=as_table(**columns))
    modifiers = Experiment(data).with_modifier_settings(settings).modifiers
    user.open(data, "fista", WILD, rules={"steps": 9}, modifiers=modifiers)
    look_at_every_tab(user)


def test_no_steps(user):
    user.open("study-time", *TWO, rules={"steps": 0})
    look_at_every_tab(user)


def test_tabs_appear_only_where_they_apply(user):
    for name, titles in {
        "course": "Data Path Fit Solution Tune Methods",
        "quadratic": "Path Solution Tune",
        "backprop": "Solution Tune",
        "iris": "Fit Solution Tune",
    }.items():
        user.open(name, rules={"steps": 9})
        tabs = user.window.board.gallery.tabs
        assert " ".join(map(tabs.tabText, range(tabs.count()))) == titles
