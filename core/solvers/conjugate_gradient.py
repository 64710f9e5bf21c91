"""This module holds the conjugate gradient method, for least squares and for any function."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from typing_extensions import override

from descent_lab.core.basics.arrays import Array, norm
from descent_lab.core.basics.language import tr_lazy
from descent_lab.core.problems.objective import Objective
from descent_lab.core.problems.residual import LinearResidual
from descent_lab.core.problems.scale import Scale
from descent_lab.core.solvers.line_search import LineSearchSolver
from descent_lab.core.solvers.working import given, worked


class ConjugateGradientState(NamedTuple):
    """This state remembers the next direction and, on least squares, the residual."""

    x: Array
    gradient: Array
    direction: Array
    residual: Array | None
    gradient_norm: float
    step_length: float = 0.0
    beta: float = 0.0
    """How much of the last direction lives on in this one."""
    noise_limit: float = 0.0
    """A longer gradient than this can't be rounding noise, since the residual only shrinks."""
    value: float | None = None
    trials: tuple[float, ...] = ()


@dataclass(frozen=True)
class ConjugateGradient(LineSearchSolver[ConjugateGradientState]):
    """Conjugate gradient (Hestenes and Stiefel, 1952) takes d ← g + βd and x ← x − αd.

    On least squares with an exact search it is CGLS, which updates the residual and never forms
    AᵀA. Elsewhere it takes Polak and Ribière's β, restarting where that is negative or d climbs.
    """

    name = "conjugate-gradient"
    title = tr_lazy("Conjugate gradient")
    help = tr_lazy(
        "Chooses each direction so as not to spoil the earlier ones. In exact arithmetic it "
        "finishes a quadratic of n unknowns in n steps: the first choice for large least squares."
    )

    @classmethod
    @override
    def suited_to(cls, scale: Scale, chosen: Mapping[str, Any]) -> Self:
        # The directions stay conjugate only if each search comes close to the line's minimum.
        return super().suited_to(scale, {"c2": 0.1, **chosen})

    @override
    def start(self, objective: Objective, x: Array) -> ConjugateGradientState:
        gradient = objective.gradient(x)
        state = ConjugateGradientState(x, gradient, gradient, None, norm(gradient))
        if (linear := objective.residual) and self.line_search.is_exact:
            residual = linear.at(x)
            return state._replace(residual=residual, noise_limit=linear.noise_limit(residual))
        return state

    @override
    def step(
        self, objective: Objective, state: ConjugateGradientState, k: int
    ) -> ConjugateGradientState:
        if objective.residual and state.residual is not None:
            return _least_squares_step(objective.residual, state, state.residual)
        x, gradient, alpha, value, trials, _ = self.line_search.search(
            objective, state, state.direction, state.step_length
        )
        unit = state.gradient_norm or 1.0
        beta = max(0.0, float((gradient / unit) @ ((gradient - state.gradient) / unit)))
        direction = gradient + beta * state.direction
        if not self.line_search.is_exact and (gradient / unit) @ direction <= 0:
            direction, beta = gradient, 0.0
        return ConjugateGradientState(
            x, gradient, direction, None, norm(gradient), alpha, beta, value=value, trials=trials
        )

    @override
    def direction(self, before: ConjugateGradientState, after: ConjugateGradientState) -> Array:
        return before.direction

    @override
    def explain(
        self,
        objective: Objective,
        before: ConjugateGradientState,
        after: ConjugateGradientState,
        k: int,
    ) -> list[str]:
        return [
            given({"β": before.beta}),
            worked("d", "← g + βd", before.direction),
            *self.explain_search(objective, before, after, "d"),
        ]

    @override
    def gap_factor(self, least: float, greatest: float) -> float | None:
        low, high = least**0.5, greatest**0.5
        return ((high - low) / (high + low)) ** 2 if self.line_search.is_exact else None

    @override
    def local_rate(self, least: float, greatest: float) -> None:
        return None  # its factor needs the directions to be conjugate from the first step on

    @override
    def gap_bound(self, least: float, greatest: float, steps: Array) -> Array | None:
        factor = self.gap_factor(least, greatest)
        return None if factor is None else np.minimum(1, 4 * np.power(factor, steps))


def _least_squares_step(
    linear: LinearResidual, state: ConjugateGradientState, residual: Array
) -> ConjugateGradientState:
    x, gradient, direction, _, old_norm, _, _, noise_limit, _, _ = state
    # Squares of the problem's scale may be out of range, so an extreme direction is rescaled.
    unit = 1.0 if 1e-100 < old_norm < 1e100 else old_norm or 1.0
    scaled = direction if unit == 1 else direction / unit
    image = linear.times(scaled)
    image_norm = norm(image)
    # Past this point conjugacy is lost, and the iterates would drift along the null space.
    is_spent = old_norm <= noise_limit and (
        linear.is_noise(gradient, residual) or linear.is_flat(scaled, image_norm)
    )
    if is_spent or not image_norm:
        return state._replace(step_length=0.0, beta=0.0)
    # The textbook's ‖g‖² equals gᵀd only while conjugacy lasts. After that it overshoots more
    # at every step, whereas gᵀd always goes to the lowest point of the line.
    step_length = float(gradient.dot(scaled)) / image_norm / unit / image_norm
    image *= step_length * unit
    residual = residual - image
    gradient = linear.transposed_times(residual)
    new_norm = norm(gradient)
    beta = (ratio := new_norm / old_norm) * ratio
    x = x - step_length * direction
    direction = gradient + beta * direction
    return ConjugateGradientState(
        x, gradient, direction, residual, new_norm, step_length, beta, noise_limit
    )
