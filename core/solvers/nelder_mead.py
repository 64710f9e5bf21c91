"""Nelder and Mead's simplex, by the rules of Lagarias, Reeds, Wright and Wright (1998)."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import Enum
from typing import NamedTuple

import numpy as np
from typing_extensions import override

from descent_lab.core.basics.arrays import EPSILON, Array, norm, norms
from descent_lab.core.basics.language import tr, tr_lazy
from descent_lab.core.basics.notation import equation, tex, tex_sentence, tex_text
from descent_lab.core.basics.settings import Number, setting
from descent_lab.core.problems.objective import Objective
from descent_lab.core.solvers.base import Solver
from descent_lab.core.solvers.working import NEXT, worked

_FEW_UNKNOWNS = 5


class Move(Enum):
    REFLECTION = tr_lazy("reflection")
    EXPANSION = tr_lazy("expansion")
    OUTSIDE = tr_lazy("outside contraction")
    INSIDE = tr_lazy("inside contraction")
    SHRINK = tr_lazy("shrink of the simplex")
    RESTART = tr_lazy("restart")


class Simplex(NamedTuple):
    """n + 1 vertices, as rows from the best to the worst."""

    x: Array
    """The best vertex, or at step 0 the start."""
    vertices: Array
    values: Array
    """∞ where f is undefined."""
    first_value: float
    """The best when this simplex was set up."""
    move: Move | None = None
    """The one that led here."""
    trials: tuple[tuple[float, float], ...] = ()
    """The t and f of each point c + t(c − w) that the move tried."""

    @property
    def gradient(self) -> Array:
        """Return NaN, since it never learns one."""
        return np.full_like(self.x, np.nan)

    @property
    def centroid(self) -> Array:
        """Return the middle of the face that is opposite the worst vertex."""
        return np.asarray(self.vertices[:-1].mean(axis=0))

    def along(self, t: float) -> Array:
        """Return c + t(c − w), on the line from the worst vertex through the centroid."""
        centroid = self.centroid
        return np.asarray(centroid + t * (centroid - self.vertices[-1]))

    @property
    def has_collapsed(self) -> bool:
        """Say whether rounding hides the differences between its vertices, or their values."""
        if self.move is Move.SHRINK and np.ptp(self.values) <= 4 * EPSILON * abs(self.values[0]):
            return True
        return bool((np.abs(self.vertices - self.x) <= 4 * EPSILON * np.abs(self.x)).all())

    def ordered(self) -> "Simplex":
        order = self.values.argsort(kind="stable")
        vertices = self.vertices[order]
        return self._replace(x=vertices[0], vertices=vertices, values=self.values[order])


@dataclass(frozen=True)
class NelderMead(Solver[Simplex]):
    """A simplex that collapses is set up afresh, for as long as that helps.

    Past a few unknowns the coefficients are Gao and Han's (2012), which keep it from flattening.
    """

    name = "nelder-mead"
    title = tr_lazy("Nelder-Mead")
    help = tr_lazy(
        "Tumbles a triangle downhill by moving its worst corner. It needs no gradient, so it "
        "copes with noise and kinks, but it is slow with many unknowns."
    )
    max_unknowns = 500
    uses_gradient = False
    has_workings = True

    size: float = setting(
        Number(
            tr_lazy("size"),
            tr_lazy("The first simplex's edge along each axis. 0 takes 5 % of each unknown."),
            0,
        ),
        0.0,
    )
    distance: float = field(default=1.0, metadata={"scaled": lambda scale: scale.distance})
    """The edge, on a quadratic, along an unknown whose own size is no guide."""

    @override
    def start(self, objective: Objective, x: Array) -> Simplex:
        return self._around(objective, x, _height(objective, x))._replace(x=x)

    def _around(self, objective: Objective, x: Array, value: float) -> Simplex:
        vertices, values = np.tile(x, (len(x) + 1, 1)), np.full(len(x) + 1, value)
        usual = self.distance if objective.is_quadratic else objective.stride
        for j, vertex in enumerate(vertices[1:]):
            # Later edges serve where f can't feel the one before, or is undefined there.
            for edge in filter(None, (self.size or x[j] / 20, usual, -usual)):
                vertex[j] = x[j] + edge
                values[j + 1] = _height(objective, vertex)
                if self.size or 1e-7 * abs(value) < abs(values[j + 1] - value) < math.inf:
                    break
        return Simplex(x, vertices, values, value).ordered()

    @override
    def step(self, objective: Objective, state: Simplex, k: int) -> Simplex:
        if state.has_collapsed:
            if self.is_at_rest(state):
                return state
            return self._around(objective, state.x, state.values[0])._replace(move=Move.RESTART)
        expansion, contraction, shrinkage = _coefficients(len(state.x))
        best, (second_worst, worst) = state.values[0], state.values[-2:]
        trials = {1.0: (reflected := _height(objective, state.along(1.0)))}
        move, t = Move.REFLECTION, 1.0
        if reflected < best:
            trials[expansion] = _height(objective, state.along(expansion))
            if trials[expansion] < reflected:
                move, t = Move.EXPANSION, expansion
        elif reflected >= second_worst:
            is_outside = reflected < worst
            move, t = (Move.OUTSIDE, contraction) if is_outside else (Move.INSIDE, -contraction)
            trials[t] = _height(objective, state.along(t))
            if not (trials[t] <= reflected if is_outside else trials[t] < worst):
                move = Move.SHRINK
        vertices, values = state.vertices.copy(), state.values.copy()
        if move is Move.SHRINK:
            vertices[1:] = vertices[0] + shrinkage * (vertices[1:] - vertices[0])
            values[1:] = [_height(objective, vertex) for vertex in vertices[1:]]
        else:
            vertices[-1], values[-1] = state.along(t), trials[t]
        tried = tuple(trials.items())
        return Simplex(state.x, vertices, values, state.first_value, move, tried).ordered()

    @override
    def is_at_rest(self, state: Simplex) -> bool:
        gain = state.first_value - state.values[0]
        return state.has_collapsed and not gain > 64 * EPSILON * abs(state.first_value)

    @override
    def may_stop(self, objective: Objective, state: Simplex, measure: str, limit: float) -> bool:
        if measure == "relative_change":
            return bool(norms(state.vertices - state.x).max() < limit * norm(state.x))
        return measure != "objective_drop" or bool(np.ptp(state.values) < limit)

    @override
    def work(self, size: int) -> int:
        return 50 * size**2

    @override
    def update_rule(self, objective: Objective) -> Iterator[str]:
        yield tex_sentence(tr("$w$ is the worst vertex, and $c$ the centroid of the others"))
        yield "w ← c + t(c - w)"
        yield tex_sentence(tr("$t = 1$ reflects, $t > 1$ expands, and $|t| < 1$ contracts"))
        yield tex_sentence(tr("if none helps, the simplex shrinks toward its best vertex"))
        yield NEXT + tex_text(tr("best"))

    @override
    def explain(self, objective: Objective, before: Simplex, after: Simplex, k: int) -> list[str]:
        lines = [
            worked("w", "= " + tex_text(tr("worst")), before.vertices[-1]),
            equation("f(w)", before.values[-1]),
            worked("c", "= " + tex_text(tr("centroid")), before.centroid),
            *(equation(f"f({_point(t)})", value) for t, value in after.trials),
        ]
        if after.move is Move.RESTART or after.move is None:
            lines = [tex_text(Move.RESTART.value)]
        else:
            t = 1.0 if after.move is Move.REFLECTION else after.trials[-1][0]
            rule = f"w ← {_point(t)}"
            if after.move is Move.SHRINK:
                rule = f"v_i ← v_1 + {tex(_coefficients(len(after.x))[2], 3)}(v_i - v_1)"
            lines.append(rf"{tex_text(after.move.value)}\text{{:}}\; {rule}")
        return [*lines, NEXT + tex_text(tr("best"))]


def _coefficients(size: int) -> tuple[float, float, float]:
    """Return those of expansion, contraction and shrinking. With n = 2 they are 2, ½ and ½."""
    n = size if size > _FEW_UNKNOWNS else 2
    return 1 + 2 / n, 0.75 - 0.5 / n, 1 - 1 / n


def _height(objective: Objective, x: Array) -> float:
    value = float(objective.value(x))
    return math.inf if math.isnan(value) else value


def _point(t: float) -> str:
    return f"c {'+' if t > 0 else '-'} {'' if t == 1 else tex(abs(t), 3)}(c - w)"
