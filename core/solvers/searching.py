"""Solvers that search along a line for their step length, and so have no rate to tune."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from descent_lab.core.basics.arrays import Array, norm
from descent_lab.core.basics.notation import number
from descent_lab.core.problems.base import Ability, Problem
from descent_lab.core.problems.quadratic import ConstantCurvature
from descent_lab.core.problems.residual import Linear
from descent_lab.core.solvers.base import Solver, shown


class Searched(NamedTuple):
    x: Array
    gradient: Array
    step_length: float = 0.0
    """The α that led here."""


def explain_search(problem: Problem, before: Array, direction: Array, name: str, a: float) -> str:
    """How α was chosen, along the direction called `name`."""
    if not isinstance(problem, ConstantCurvature):
        return f"α = argmin f(x_{{k}} − α{name}) = {number(a, 5)}"
    if problem.linear is not None:
        slope = "‖g‖^{2}" if name == "g" else f"g^{{T}}{name}"
        return f"α = {slope}/‖A{name}‖^{{2}} = {number(a, 5)}"
    terms = (
        (problem.curvature_along(direction) / 2, "α^{2}"),
        (-problem.gradient(before) @ direction, "α"),
        (problem.value(before[None])[0], ""),
    )
    parabola = " + ".join(_term(*term) for term in terms if term[0]).replace("+ −", "− ")
    return f"f(x_{{k}} − α{name}) = {parabola or 0},  least at α = {number(a, 5)}"


def _term(coefficient: float, power: str) -> str:
    digits = number(coefficient, 5)
    return (digits[:-1] if power and digits in ("1", "−1") else digits) + power


@dataclass(frozen=True)
class SteepestDescent(Solver[Searched]):
    """Cauchy (1847): x ← x − αg, with the α that makes f least."""

    name = "steepest-descent"
    title = "Steepest descent"
    help = (
        "Goes straight downhill, exactly as far as f keeps falling. There is nothing to tune, "
        "and it is quick in a round bowl, but it zigzags down a narrow valley."
    )
    needs = (Ability.LINE_SEARCH,)

    def start(self, problem: Problem, x: Array) -> Searched:
        return Searched(x, problem.gradient(x))

    def step(self, problem: Problem, state: Searched) -> Searched:
        x, gradient, _ = state
        step_length = problem.line_step(x, gradient, gradient)
        x = x - step_length * gradient
        return Searched(x, problem.gradient(x), step_length)

    def explain(self, problem: Problem, before: Searched, after: Searched) -> list[str]:
        return [
            explain_search(problem, before.x, before.gradient, "g", after.step_length),
            "x_{k+1} = x_{k} − αg",
        ]

    def gap_bound(self, least: float, greatest: float, steps: Array) -> Array:
        return np.power((greatest - least) / (greatest + least), 2 * steps)


class Conjugate(NamedTuple):
    x: Array
    gradient: Array
    direction: Array
    residual: Array | None
    gradient_norm: float
    step_length: float = 0.0
    carry: float = 0.0
    """The β by which the last direction lives on in this one."""
    noise_limit: float = 0.0
    """A longer gradient than this can't be rounding noise, since the residual only shrinks."""


@dataclass(frozen=True)
class ConjugateGradient(Solver[Conjugate]):
    """Hestenes and Stiefel (1952): d ← g + βd, x ← x − αd.

    On least squares it is CGLS, which updates the residual and never forms AᵀA. Elsewhere it
    takes Polak and Ribière's β, restarting where that is negative.
    """

    name = "conjugate-gradient"
    title = "Conjugate gradient"
    help = (
        "Chooses each direction so as not to spoil the earlier ones. In exact arithmetic it "
        "finishes a quadratic of n unknowns in n steps: the first choice for large least squares."
    )
    needs = (Ability.LINE_SEARCH,)

    def start(self, problem: Problem, x: Array) -> Conjugate:
        gradient = problem.gradient(x)
        state = Conjugate(x, gradient, gradient, None, norm(gradient))
        if linear := problem.linear:
            residual = linear.residual(x)
            return state._replace(residual=residual, noise_limit=linear.noise_limit(residual))
        return state

    def step(self, problem: Problem, state: Conjugate) -> Conjugate:
        if problem.linear and state.residual is not None:
            return self._least_squares_step(problem.linear, state, state.residual)
        step_length = problem.line_step(state.x, state.gradient, state.direction)
        x = state.x - step_length * state.direction
        gradient, unit = problem.gradient(x), state.gradient_norm or 1.0
        carry = max(0.0, float((gradient / unit) @ ((gradient - state.gradient) / unit)))
        direction = gradient + carry * state.direction
        return Conjugate(x, gradient, direction, None, norm(gradient), step_length, carry)

    def _least_squares_step(self, linear: Linear, state: Conjugate, residual: Array) -> Conjugate:
        x, gradient, direction, _, old_norm, _, _, noise_limit = state
        # Squares of the problem's scale may be out of range, so an extreme direction is rescaled.
        unit = 1.0 if 1e-100 < old_norm < 1e100 else old_norm or 1.0
        image = linear.times(direction if unit == 1 else direction / unit)
        image_norm = norm(image)
        # Past this point conjugacy is lost, and the iterates would drift away from the answer.
        if not image_norm or (old_norm <= noise_limit and linear.is_noise(gradient, residual)):
            return state._replace(step_length=0.0, carry=0.0)
        step_length = (ratio := old_norm / unit / image_norm) * ratio
        image *= step_length * unit
        residual = residual - image
        gradient = linear.transposed_times(residual)
        new_norm = norm(gradient)
        carry = (ratio := new_norm / old_norm) * ratio
        x = x - step_length * direction
        direction = gradient + carry * direction
        return Conjugate(
            x, gradient, direction, residual, new_norm, step_length, carry, noise_limit
        )

    def explain(self, problem: Problem, before: Conjugate, after: Conjugate) -> list[str]:
        return [
            f"d ← g + βd,  β = {number(before.carry, 5)}",
            explain_search(problem, before.x, before.direction, "d", after.step_length),
            "x_{k+1} = x_{k} − αd",
        ]

    def gap_bound(self, least: float, greatest: float, steps: Array) -> Array:
        low, high = np.sqrt([least, greatest])
        bound: Array = np.minimum(1, 4 * np.power((high - low) / (high + low), 2 * steps))
        return bound


class Directed(NamedTuple):
    x: Array
    gradient: Array
    direction: Array
    """The direction that led here."""
    step_length: float = 0.0


@dataclass(frozen=True)
class Newton(Solver[Directed]):
    """x ← x − αH⁻¹g, where the line search gives α = 1 on a quadratic."""

    name = "newton"
    title = "Newton's method"
    help = (
        "Uses the curvature to jump to the bottom of the local bowl. One step solves a quadratic "
        "whatever its condition number, but each step costs a factorisation."
    )
    needs = (Ability.LINE_SEARCH, Ability.NEWTON_STEP)

    def start(self, problem: Problem, x: Array) -> Directed:
        return Directed(x, problem.gradient(x), np.zeros_like(x))

    def step(self, problem: Problem, state: Directed) -> Directed:
        direction = problem.newton_direction(state.x, state.gradient)
        step_length = problem.line_step(state.x, state.gradient, direction)
        x = state.x - step_length * direction
        return Directed(x, problem.gradient(x), direction, step_length)

    def explain(self, problem: Problem, before: Directed, after: Directed) -> list[str]:
        return [
            f"d = H^{{−1}}g,  {shown('d', after.direction)}",
            explain_search(problem, before.x, after.direction, "d", after.step_length),
            "x_{k+1} = x_{k} − αd",
        ]


class Secant(NamedTuple):
    x: Array
    gradient: Array
    heights: tuple[float, ...]
    """The latest values of f. Empty on a quadratic, where steps go unchecked."""
    proposal: float = 0.0
    """The α to try next, or 0 where the last step showed no upward curvature."""
    step_length: float = 0.0
    searched: bool = False
    """Whether the line search chose the α that led here."""


@dataclass(frozen=True)
class BarzilaiBorwein(Solver[Secant]):
    """Barzilai and Borwein (1988): x ← x − αg, α = sᵀy/yᵀy, from the last changes in x and g.

    It converges on a convex quadratic though f may rise. Elsewhere it can cycle or run away, so
    the line search replaces a step that does not get below the highest recent f.
    """

    name = "barzilai-borwein"
    title = "Barzilai-Borwein"
    help = (
        "Goes straight downhill, as far as the last step's curvature suggests. It breaks the "
        "zigzag of a narrow valley with nothing to tune, though f sometimes rises on the way."
    )
    needs = (Ability.LINE_SEARCH,)

    def start(self, problem: Problem, x: Array) -> Secant:
        heights = () if isinstance(problem, ConstantCurvature) else (problem.value(x[None])[0],)
        return Secant(x, problem.gradient(x), heights)

    def step(self, problem: Problem, state: Secant) -> Secant:
        heights, step_length = state.heights, state.proposal
        x = state.x - step_length * state.gradient
        height = problem.value(x[None])[0] if heights else 0.0
        # Outside the domain the height is NaN, which is below nothing.
        too_high = bool(heights) and not height < max(heights)
        # A step lost in rounding would end the run as stationary, where a longer one may move x.
        searched = too_high or not step_length or np.array_equal(x, state.x)
        if searched:
            step_length = problem.line_step(state.x, state.gradient, state.gradient)
            x = state.x - step_length * state.gradient
        if heights:
            heights = (*heights[-9:], problem.value(x[None])[0] if searched else height)
        gradient = problem.gradient(x)
        change = gradient - state.gradient
        # Squares of the problem's scale may be out of range, so y is made a unit vector first.
        length = norm(change) or 1.0
        proposal = max(0.0, float((x - state.x) @ (change / length)) / length)
        return Secant(x, gradient, heights, proposal, step_length, searched)

    def explain(self, problem: Problem, before: Secant, after: Secant) -> list[str]:
        return [
            explain_search(problem, before.x, before.gradient, "g", after.step_length)
            if after.searched
            else f"α = Δx^{{T}}Δg/‖Δg‖^{{2}} = {number(after.step_length, 5)}",
            "x_{k+1} = x_{k} − αg",
        ]
