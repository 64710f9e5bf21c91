"""The solvers that learn the curvature from their own steps."""

from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from typing_extensions import override

from descent_lab.core.basics.arrays import EPSILON, Array, norm
from descent_lab.core.basics.language import tr, tr_lazy
from descent_lab.core.basics.notation import equation, tex_text
from descent_lab.core.basics.settings import Number, setting
from descent_lab.core.problems.objective import Objective
from descent_lab.core.solvers.base import Order
from descent_lab.core.solvers.line_search import line_search_setting
from descent_lab.core.solvers.newton import NewtonState, NewtonTypeSolver
from descent_lab.core.solvers.searches.base import LineSearch, is_settled
from descent_lab.core.solvers.working import MAX_WRITTEN_OUT, SECANT, worked

_FAR_FROM_ONE = 1e8


class Secant(NamedTuple):
    """A secant is a step s and the change y that it made in g, both divided by √(sᵀy)."""

    s: Array
    y: Array

    @property
    def inverse_curvature(self) -> float:
        """Return sᵀy/yᵀy."""
        length = norm(self.y)
        return 1 / length / length


@dataclass(frozen=True)
class QuasiNewtonSolver(NewtonTypeSolver):
    """Such a solver takes x ← x − αB⁻¹g, and then mends B so that Bs = y for the step just made.

    A step that shows no upward curvature teaches nothing, which keeps B positive definite.
    """

    line_search: LineSearch = line_search_setting("wolfe")  # noqa: RUF009 (it declares a field)

    @abstractmethod
    def solve(self, learned: Any, gradient: Array) -> Array:
        """Return B⁻¹g."""

    @abstractmethod
    def learn(self, learned: Any, secant: Secant | None) -> Any:
        """Return what is known after one more step, which may have shown no upward curvature."""

    def first_trial(self, state: NewtonState, direction: Array) -> float:
        """Return the α to try first, once something has been learned."""
        return 1.0

    @override
    def step(self, objective: Objective, state: NewtonState, k: int) -> NewtonState:
        # Secants of rounding error would send x far along any direction in which f is flat.
        if is_settled(objective, state):
            return state._replace(step_length=0.0, trials=())
        if state.learned is None:
            direction, guess = state.gradient, 1 / (norm(state.gradient) or 1.0)
        else:
            direction = self.solve(state.learned, state.gradient)
            guess = self.first_trial(state, direction)
        landing = self.line_search.search(objective, state, direction, guess)
        move = landing.x - state.x
        if not move.any():  # B may be to blame, so the next step goes down the gradient
            return NewtonState(*landing, direction)
        secant = _secant(move, landing.gradient - state.gradient)
        return NewtonState(*landing, direction, self.learn(state.learned, secant))

    @override
    def model_hessian(self, objective: Objective, state: NewtonState) -> Array:
        identity = np.eye(len(state.x))
        if state.learned is None:
            return identity
        inverse = np.array([self.solve(state.learned, axis) for axis in identity])
        return np.linalg.pinv(inverse, hermitian=True) if np.isfinite(inverse).all() else identity

    @override
    def direction_rule(self, objective: Objective) -> Iterator[str]:
        yield SECANT
        update = r"B - \frac{Bss^\top B}{s^\top Bs} + \frac{yy^\top}{y^\top s}"
        yield rf"B ← {update},\quad d = B^{{-1}}g"

    @override
    def explain_direction(
        self, objective: Objective, before: NewtonState, after: NewtonState
    ) -> list[str]:
        working = []
        if before.learned is None:
            working.append("B = I")
        elif len(before.x) <= MAX_WRITTEN_OUT:
            working.append(equation("B", self.model_hessian(objective, before)))
        working.append(worked("d", "= B^{-1}g", after.direction))
        if _secant(after.x - before.x, after.gradient - before.gradient) is None:
            working.append(tex_text(tr("no upward curvature to learn from")))
        return working


@dataclass(frozen=True)
class BFGS(QuasiNewtonSolver):
    """BFGS (Broyden, Fletcher, Goldfarb and Shanno, 1970) keeps B⁻¹ whole, starting from I."""

    name = "bfgs"
    title = tr_lazy("BFGS")
    help = tr_lazy(
        "Learns the shape of the bowl from the gradients along its own path. It is nearly as quick "
        "as Newton's method with no second derivatives: the first choice for a smooth function."
    )
    max_unknowns = 2000

    @override
    def work(self, size: int) -> int:
        return 16 * size * size

    @override
    def local_rate(self, least: float, greatest: float) -> Order | None:
        takes_whole_steps = self.line_search.is_safeguard and self.line_search.c1 < 0.5
        return Order.SUPERLINEAR if takes_whole_steps else None

    @override
    def solve(self, learned: Array, gradient: Array) -> Array:
        return learned @ gradient

    @override
    def learn(self, learned: Array | None, secant: Secant | None) -> Array | None:
        if secant is None:
            return learned
        s, y = secant
        if learned is None:
            # Beside a curvature that is far from 1, the textbook's I would drown in rounding.
            size = secant.inverse_curvature
            learned = np.eye(len(s)) * (1.0 if 1 / _FAR_FROM_ONE < size < _FAR_FROM_ONE else size)
        image = learned @ y
        other = (1 + y @ image) / 2 * s - image
        updated: Array = np.column_stack([s, other]) @ np.array([other, s])
        updated += learned
        return updated

    @override
    def first_trial(self, state: NewtonState, direction: Array) -> float:
        # B⁻¹ is far too large at first, so expect the last fall again (Nocedal and Wright, 3.60).
        promised = float(state.gradient @ direction)
        return min(1.0, 2.02 * state.drop / promised) if promised > 0 else 1.0


@dataclass(frozen=True)
class LimitedMemoryBFGS(QuasiNewtonSolver):
    """L-BFGS (Nocedal, 1980) rebuilds B⁻¹g from the last few secants, and stores no matrix."""

    name = "l-bfgs"
    title = tr_lazy("L-BFGS")
    help = tr_lazy(
        "BFGS from its last few steps alone. It stores no matrix, so it suits smooth problems "
        "with many unknowns."
    )

    memory: int = setting(
        Number(tr_lazy("memory"), tr_lazy("How many steps it learns from."), 1, 100, whole=True), 10
    )

    @override
    def work(self, size: int) -> int:
        return 4 * self.memory * size

    @override
    def solve(self, learned: tuple[Secant, ...], gradient: Array) -> Array:
        direction, shares = gradient, []
        for s, y in reversed(learned):
            shares.append(s.dot(direction))
            direction = direction - shares[-1] * y
        direction = learned[-1].inverse_curvature * direction
        for s, y in learned:
            direction += (shares.pop() - y.dot(direction)) * s
        return direction

    @override
    def learn(self, learned: tuple[Secant, ...] | None, secant: Secant | None) -> Any:
        # Secants that were kept through a stretch with no upward curvature would only go stale.
        return secant and (*(learned or ()), secant)[-self.memory :]


def _secant(move: Array, change: Array) -> Secant | None:
    """Return a step's secant, or None if it showed no upward curvature."""
    run, rise = norm(move), norm(change)
    if not (0 < run < np.inf and 0 < rise < np.inf):
        return None
    cosine = (move / run).dot(change / rise)
    if cosine <= EPSILON:
        return None
    root = np.sqrt(run * cosine) * np.sqrt(rise)
    return Secant(move / root, change / root)
