"""The conjugate gradient method, for least squares and for any function."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

from typing_extensions import override

from descent_lab.core.basics.arrays import EPSILON, Array, norm
from descent_lab.core.basics.language import tr_lazy
from descent_lab.core.problems.objective import Objective
from descent_lab.core.problems.products import LinearResidual, SymmetricForm
from descent_lab.core.problems.scale import ProblemScale
from descent_lab.core.solvers.base import Preconditionable
from descent_lab.core.solvers.line_search import LineSearchSolver
from descent_lab.core.solvers.working import filled_in


class ConjugateState(NamedTuple):
    x: Array
    gradient: Array
    direction: Array
    """That of the next step."""
    residual: Array | None
    gradient_norm: float
    """√(gᵀD⁻¹g), which without preconditioning is ‖g‖."""
    step_length: float = 0.0
    beta: float = 0.0
    """How much of the last direction lives on in this one."""
    noise_limit: float = 0.0
    """A longer gradient than this can't be rounding noise, since the residual only shrinks."""
    value: float | None = None
    trials: tuple[float, ...] = ()


@dataclass(frozen=True)
class ConjugateGradient(Preconditionable[ConjugateState], LineSearchSolver[ConjugateState]):
    """Conjugate gradient (Hestenes and Stiefel, 1952) takes d ← g + βd and x ← x − αd.

    On least squares with an exact search it is CGLS, which updates the residual and never forms
    AᵀA. On a system it is the classical method, with one product by A in each step.
    Elsewhere it takes Polak and Ribière's β, restarting where that is negative or d climbs.
    """

    name = "conjugate-gradient"
    title = tr_lazy("Conjugate gradient")
    help = tr_lazy(
        "Chooses each direction so as not to spoil the earlier ones. In exact arithmetic it "
        "finishes a quadratic of n unknowns in n steps: the first choice for large least squares."
    )
    gap_constant = 4

    @classmethod
    @override
    def suited_to(cls, scale: ProblemScale, chosen: Mapping[str, Any]) -> Self:
        # The directions stay conjugate only if each search comes close to the line's minimum.
        return super().suited_to(scale, {"c2": 0.1, **chosen})

    @override
    def start(self, objective: Objective, x: Array) -> ConjugateState:
        gradient = objective.gradient(x)
        downhill, length = self._measured(objective, x, gradient)
        state = ConjugateState(x, gradient, downhill, None, length)
        if objective.form:
            # An updated gradient shrinks for ever, long after it has parted from the true one.
            return state._replace(noise_limit=EPSILON**2 * length)
        if (linear := objective.residual) and self.line_search.is_exact:
            residual = linear.at(x)
            return state._replace(residual=residual, noise_limit=linear.noise_limit(residual))
        return state

    @override
    def step(self, objective: Objective, state: ConjugateState, k: int) -> ConjugateState:
        if objective.residual and state.residual is not None:
            return self._least_squares_step(objective, objective.residual, state)
        if objective.form and self.line_search.is_exact:
            return self._classical_step(objective, objective.form, state)
        x, gradient, alpha, value, trials, _ = self.line_search.search(
            objective, state, state.direction, state.step_length
        )
        unit = state.gradient_norm or 1.0
        downhill, length = self._measured(objective, x, gradient)
        beta = max(0.0, float((downhill / unit) @ ((gradient - state.gradient) / unit)))
        direction = downhill + beta * state.direction
        if not self.line_search.is_exact and (gradient / unit) @ direction <= 0:
            direction, beta = downhill, 0.0
        return ConjugateState(
            x, gradient, direction, None, length, alpha, beta, value=value, trials=trials
        )

    @override
    def direction(self, before: ConjugateState, after: ConjugateState) -> Array:
        return before.direction

    @override
    def direction_rule(self, objective: Objective) -> Iterator[str]:
        z, definition = "g", ""
        if self.precondition:
            z, definition = "z", rf"z = {self.downhill_symbol},\quad "
        before = rf"({z}^{{(k-1)}})^\top g^{{(k-1)}}"
        if (objective.residual or objective.form) and self.line_search.is_exact:
            beta = rf"\frac{{{z}^\top g}}{{{before}}}"
        else:
            beta = rf"\max(0, \frac{{{z}^\top (g - g^{{(k-1)}})}}{{{before}}})"
        yield rf"{definition}β = {beta},\quad d ← {z} + βd"

    @override
    def explain_direction(
        self, objective: Objective, before: ConjugateState, after: ConjugateState
    ) -> list[str]:
        values = {"β": before.beta, "d": before.direction}
        return filled_in([f"d ← {self.downhill_symbol} + βd"], values)

    @override
    def gap_factor(self, least: float, greatest: float) -> float | None:
        low, high = least**0.5, greatest**0.5
        return ((high - low) / (high + low)) ** 2 if self.line_search.is_exact else None

    @override
    def local_rate(self, least: float, greatest: float) -> None:
        return None  # its factor needs the directions to be conjugate from the first step on

    def _measured(self, objective: Objective, x: Array, gradient: Array) -> tuple[Array, float]:
        """Return D⁻¹g and √(gᵀD⁻¹g)."""
        if not self.precondition:
            return gradient, norm(gradient)
        downhill = self.downhill(objective, x, gradient)
        return downhill, float(gradient.dot(downhill)) ** 0.5

    def _classical_step(
        self, objective: Objective, form: SymmetricForm, state: ConjugateState
    ) -> ConjugateState:
        image, old_norm = form.times(state.direction), state.gradient_norm
        curvature = float(state.direction.dot(image))
        if old_norm <= state.noise_limit or not curvature > 0:
            return state._replace(step_length=0.0, beta=0.0)
        alpha = old_norm * old_norm / curvature
        image *= -alpha
        image += state.gradient
        return self._moved(objective, state, alpha, image, None)

    def _least_squares_step(
        self, objective: Objective, linear: LinearResidual, state: ConjugateState
    ) -> ConjugateState:
        _, gradient, direction, residual, old_norm, _, _, noise_limit, _, _ = state
        assert residual is not None
        # Squares of the problem's scale may be out of range, so an extreme direction is rescaled.
        unit = 1.0 if 1e-100 < old_norm < 1e100 else old_norm or 1.0
        scaled = direction if unit == 1 else direction / unit
        image = linear.times(scaled)
        image_norm = norm(image)
        # Past this point conjugacy is lost, and the iterates would drift along the null space.
        is_spent = (norm(gradient) if self.precondition else old_norm) <= noise_limit and (
            linear.is_noise(gradient, residual) or linear.is_flat(scaled, image_norm)
        )
        if is_spent or not image_norm:
            return state._replace(step_length=0.0, beta=0.0)
        # The textbook's ‖g‖² equals gᵀd only while conjugacy lasts. After that it overshoots more
        # at every step, whereas gᵀd always goes to the lowest point of the line.
        alpha = float(gradient.dot(scaled)) / image_norm / unit / image_norm
        image *= alpha * unit
        residual = residual - image
        return self._moved(objective, state, alpha, linear.transposed_times(residual), residual)

    def _moved(
        self, objective: Objective, old: ConjugateState, alpha: float, g: Array, r: Array | None
    ) -> ConjugateState:
        """Finish a step on a quadratic, given the updated gradient and residual."""
        # Each new vector is built in place, since allocating takes as long as the arithmetic.
        x = old.direction * -alpha
        x += old.x
        downhill, length = self._measured(objective, x, g)
        beta = (ratio := length / old.gradient_norm) * ratio
        direction = old.direction * beta
        direction += downhill
        return ConjugateState(x, g, direction, r, length, alpha, beta, old.noise_limit)
