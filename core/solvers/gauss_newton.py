"""The solvers that step to the minimum of the linearised residuals."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from typing_extensions import override

from descent_lab.core.basics.arrays import EPSILON, Array, norm, norms
from descent_lab.core.basics.language import tr_lazy
from descent_lab.core.basics.notation import equation
from descent_lab.core.basics.settings import Number, setting
from descent_lab.core.problems.objective import Objective, Part
from descent_lab.core.problems.proximal import Proximal, pinned
from descent_lab.core.solvers.base import Family, Solver, divisor
from descent_lab.core.solvers.line_search import line_search_setting
from descent_lab.core.solvers.newton import NewtonState, NewtonTypeSolver
from descent_lab.core.solvers.searches.base import LineSearch
from descent_lab.core.solvers.working import MOVE, rejections, worked

_MIN_DAMPING, _MAX_DAMPING = 1e-30, 1e30
_STALE, _SLOPE = 10, 1000
_FIRST = tr_lazy("The damping of the first trial.")


class _Linearisation:
    """A linearisation solves damped least-squares problems in J, from one SVD."""

    def __init__(self, objective: Objective, x: Array, least_scales: Array | float = 0.0) -> None:
        assert objective.linearised
        residuals, jacobian = objective.linearised(x)
        self.is_finite = bool(np.isfinite(jacobian).all() and np.isfinite(residuals).all())
        if not self.is_finite:
            residuals, jacobian = np.zeros_like(residuals), np.zeros_like(jacobian)
        lengths = norms(jacobian.T)
        self.gradient: Array = residuals @ jacobian
        if box := objective.proximal and objective.proximal.box:
            jacobian = np.where(pinned(x, self.gradient, *box), 0.0, jacobian)
        self.scales = np.maximum(lengths, least_scales)
        self.rounding = 8 * EPSILON * norm(residuals) * (norm(residuals) + lengths @ np.abs(x))
        """How much of f may be rounding error."""
        units = np.where(self.scales > 0, self.scales, 1.0)
        left, values, right = np.linalg.svd(jacobian / units, full_matrices=False)
        kept = values > 4 * max(len(x), math.sqrt(len(residuals))) * EPSILON * values[0]
        # A column of zeros gets no part of the step, not even by rounding.
        self._values, self._axes = values[kept], right[kept] / units * jacobian.any(axis=0)
        self._parts = residuals @ left[:, kept]
        self.reach = norm(self._parts)
        """‖Jd‖ for the undamped step d, which is 0 just where the gradient is."""

    def direction(self, damping: float = 0.0) -> Array:
        """Return (JᵀJ + λD²)⁺Jᵀr, where D holds the scales."""
        return np.asarray(self._parts * self._values / (self._values**2 + damping) @ self._axes)


def _gram(objective: Objective, x: Array) -> Array:
    assert objective.linearised
    jacobian = objective.linearised(x)[1]
    return jacobian.T @ jacobian


@dataclass(frozen=True)
class GaussNewton(NewtonTypeSolver):
    """Gauss-Newton takes x ← x − (JᵀJ)⁻¹Jᵀr, the least-squares fit of the model's tangent.

    It has no line search unless one is chosen, so far from x* it may overshoot.
    """

    name = "gauss-newton"
    title = tr_lazy("Gauss-Newton")
    help = tr_lazy(
        "Fits the model's tangent by linear least squares, and jumps there. Quick near the "
        "answer, but far from it the jump can overshoot."
    )
    uses = (Part.JACOBIAN,)

    line_search: LineSearch = line_search_setting("none")  # noqa: RUF009 (it declares a field)

    @override
    def step(self, objective: Objective, state: NewtonState, k: int) -> NewtonState:
        here = _Linearisation(objective, state.x)
        direction = here.direction() if here.is_finite else np.full_like(state.x, np.nan)
        # Rounding would keep x trembling at the minimum for ever.
        if here.is_finite and here.reach <= math.sqrt(here.rounding) < math.inf:
            there = _Linearisation(objective, state.x - direction)
            if there.reach >= here.reach:
                return state._replace(step_length=0.0, trials=(), direction=0 * direction)
        return NewtonState(*self.line_search.search(objective, state, direction), direction)

    @override
    def work(self, size: int) -> int:
        return 20 * size**3

    @override
    def model_hessian(self, objective: Objective, state: NewtonState) -> Array:
        return _gram(objective, state.x)

    @override
    def direction_rule(self, objective: Objective) -> Iterator[str]:
        yield r"d = (J^\top J)^{-1}g"


Trials = tuple[tuple[float, float], ...]


class DampedState(NamedTuple):
    x: Array
    gradient: Array
    value: float
    damping: float
    scales: Array
    """The greatest length that each column of J has had."""
    trials: Trials = ()
    """The damping and f of each trial of the last step. All but the last were rejected."""


@dataclass(frozen=True)
class LevenbergMarquardt(Solver[DampedState]):
    """Levenberg-Marquardt takes x ← x − (JᵀJ + λD²)⁻¹Jᵀr, raising λ until f falls.

    D holds the greatest length that each column of J has had, so the unknowns' units don't matter
    (Moré, 1978). One step includes all the trials that it rejects. Under bounds, an unknown that
    is pressed against one stays there, and each trial is clipped.
    """

    name = "levenberg-marquardt"
    family = Family.NEWTON
    title = tr_lazy("Levenberg-Marquardt")
    help = tr_lazy(
        "Gauss-Newton with a brake. A step that raises f is rejected and tried again with more "
        "damping, which makes it shorter and turns it downhill."
    )
    uses = (Part.JACOBIAN,)

    damping: float = setting(
        Number(tr_lazy("damping λ"), _FIRST, _MIN_DAMPING, _MAX_DAMPING, logarithmic=True), 0.01
    )
    damping_factor: float = divisor(
        tr_lazy("A rejected trial multiplies λ by this, and a good one divides it."), 5.0
    )

    @override
    def respects(self, proximal: Proximal) -> bool:
        return proximal.box is not None and not proximal.weights.any()

    @override
    def start(self, objective: Objective, x: Array) -> DampedState:
        value = float(objective.value(x))
        return DampedState(x, objective.gradient(x), value, self.damping, np.zeros_like(x))

    @override
    def step(self, objective: Objective, state: DampedState, k: int) -> DampedState:
        here = _Linearisation(objective, state.x, state.scales)
        damping, trials = state.damping, list[tuple[float, float]]()
        while damping <= _MAX_DAMPING:
            direction = here.direction(damping)
            x = objective.proximal_step(state.x - direction, 0.0)
            value = float(objective.value(x))
            trials.append((damping, value))
            # f shows only half of x's digits. Past those, the test is that the steps shrink.
            if here.gradient @ direction <= here.rounding and value <= state.value + here.rounding:
                return self._unseen_step(objective, state, here, (*trials,))
            if value < state.value:
                eased = max(damping / self.damping_factor, _MIN_DAMPING)
                return DampedState(x, objective.gradient(x), value, eased, here.scales, (*trials,))
            damping *= self.damping_factor
        return state._replace(trials=())

    def _unseen_step(
        self, objective: Objective, state: DampedState, here: _Linearisation, trials: Trials
    ) -> DampedState:
        """Take the undamped step or else the last trial, if it nears the minimum, or stay put."""
        for damping in (_MIN_DAMPING, trials[-1][0]):
            x = objective.proximal_step(state.x - here.direction(damping), 0.0)
            value, there = float(objective.value(x)), _Linearisation(objective, x, here.scales)
            if value <= state.value + here.rounding and there.reach < 0.999 * here.reach:
                taken = (*trials[:-1], (damping, value))
                return DampedState(x, there.gradient, value, state.damping, here.scales, taken)
        # On a slope, it is only held back by the lengths that J had on far steeper ground.
        afresh = _Linearisation(objective, state.x)
        is_stale = (here.scales > _STALE * afresh.scales).any()
        if is_stale and afresh.reach > _SLOPE * math.sqrt(afresh.rounding):
            restarted = state._replace(damping=self.damping, scales=afresh.scales)
            return self.step(objective, restarted, 0)
        return state._replace(trials=())

    @override
    def work(self, size: int) -> int:
        return 20 * size**3

    @override
    def model_hessian(self, objective: Objective, state: DampedState) -> Array:
        gram = _gram(objective, state.x)
        scales: Array = np.maximum(state.scales**2, gram.diagonal())
        return gram + state.damping * np.diag(scales)

    @override
    def update_rule(self, objective: Objective) -> Iterator[str]:
        yield MOVE + r"(J^\top J + λD^2)^{-1}g"

    @override
    def explain(
        self, objective: Objective, before: DampedState, after: DampedState, k: int
    ) -> list[str]:
        *rejected, (damping, _) = after.trials or ((before.damping, before.value),)
        step = worked("d", r"= (J^\top J + λD^2)^{-1}g", before.x - after.x)
        return [*rejections("λ", "f", rejected), equation("λ", damping), step, MOVE + "d"]
