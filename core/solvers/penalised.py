"""The solvers with their own penalties on x, by TensorFlow's v1 rules."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from typing_extensions import override

from descent_lab.core.basics.arrays import Array
from descent_lab.core.basics.language import tr_lazy
from descent_lab.core.basics.settings import Number, Switch, setting
from descent_lab.core.exact.programme import shortest_subgradient, shrink
from descent_lab.core.problems.objective import Objective
from descent_lab.core.problems.proximal import Proximal
from descent_lab.core.solvers.adaptive import AccumulatingSolver, Adagrad, AdagradState
from descent_lab.core.solvers.base import Family, GradientState, LearningRateSolver, S, penalty
from descent_lab.core.solvers.working import NEXT, Values

_ADAGRAD_RATES = "a ← a + g^2", r"h = \frac{η}{\sqrt{a}}"


@dataclass(frozen=True)
class PenalisedSolver(LearningRateSolver[S]):
    """Such a solver adds λ₁‖x‖₁ + ½λ₂‖x‖² to f, for every unknown but an intercept."""

    family = Family.PROXIMAL
    penalties: ClassVar[tuple[str, ...]] = ("l1", "l2")

    l1: float = penalty("l1", tr_lazy("λ₁: pulls components to exactly zero."))
    l2: float = penalty("l2", tr_lazy("λ₂: pulls all components toward zero."))

    @override
    def optimality(self, objective: Objective, xs: Array, gradients: Array) -> Array:
        counted = objective.penalised
        return shortest_subgradient(xs, gradients + self.l2 * counted * xs, self.l1 * counted)

    @override
    def respects(self, proximal: Proximal) -> bool:
        return proximal.feasible is None

    def strengths(self, objective: Objective) -> tuple[Any, Any]:
        """Return λ₁ and λ₂ for each unknown. The problem's own lasso adds to λ₁."""
        lasso = objective.proximal.weights if objective.proximal else 0.0
        return self.l1 * objective.penalised + lasso, self.l2 * objective.penalised

    def proximal_step(self, objective: Objective, state: S, rate: Any) -> Array:
        """Take a gradient step, and then the penalties' pull toward zero."""
        l1, l2 = self.strengths(objective)
        return np.asarray(shrink(state.x - rate * state.gradient, rate * l1) / (1 + rate * l2))

    @override
    def coefficients(self, objective: Objective) -> Values:
        lasso = float(objective.proximal.weights.max()) if objective.proximal else 0.0
        ridge = {"λ_2": self.l2} if self.l2 else {}
        return {"η": self.learning_rate, "λ_1": self.l1 + lasso} | ridge

    def pulled(self, point: str, rate: str) -> str:
        """Write the pull on a point. The problem's ridge is in g, so λ₂ is only its own l2."""
        shrunk = rf"\operatorname{{shrink}}({point}, {rate}λ_1)"
        return NEXT + (rf"\frac{{{shrunk}}}{{1 + {rate}λ_2}}" if self.l2 else shrunk)


@dataclass(frozen=True)
class ProximalGradientDescent(PenalisedSolver[GradientState]):
    """Proximal descent follows each gradient step by the exact proximal step of its penalties."""

    name = "proximal-gradient-descent"
    title = tr_lazy("Proximal descent")
    help = tr_lazy(
        "A gradient step, then a pull toward zero. With l1 it solves the lasso and finds sparse "
        "answers, and with l2 ridge regression. "
        "shrink(u, c) moves each component of u toward zero by c."
    )

    @override
    def step(self, objective: Objective, state: GradientState, k: int) -> GradientState:
        x = self.proximal_step(objective, state, self.learning_rate)
        return GradientState(x, objective.gradient(x))

    @override
    def update_rule(self, objective: Objective) -> Iterator[str]:
        yield self.pulled("x^{(k)} - ηg", "η")

    @override
    def stable_rate(self, curvature: float) -> Any:
        return 2 / np.maximum(curvature - self.l2, 1e-300)


@dataclass(frozen=True)
class ProximalAdagrad(Adagrad, PenalisedSolver[AdagradState]):
    """Proximal Adagrad is proximal descent with Adagrad's rate for each coordinate."""

    name = "proximal-adagrad"
    family = Family.PROXIMAL
    title = tr_lazy("Proximal Adagrad")
    help = tr_lazy(
        "Proximal descent with Adagrad's rate for each coordinate: for sparse answers when the "
        "columns differ in scale. "
        "shrink(u, c) moves each component of u toward zero by c."
    )

    @override
    def step(self, objective: Objective, state: AdagradState, k: int) -> AdagradState:
        root_sum = np.hypot(state.root_sum, state.gradient)
        x = self.proximal_step(objective, state, self.learning_rate / root_sum)
        return AdagradState(x, objective.gradient(x), root_sum)

    @override
    def update_rule(self, objective: Objective) -> Iterator[str]:
        yield from _ADAGRAD_RATES
        yield self.pulled("x^{(k)} - hg", "h")

    @override
    def values(self, before: AdagradState, after: AdagradState, k: int) -> Values:
        return {"a": after.root_sum**2, "h": self.learning_rate / after.root_sum}


@dataclass(frozen=True)
class RebuildingSolver(AccumulatingSolver[S], PenalisedSolver[S]):
    """Such a solver does not move x, but builds it anew around a centre at each step.

    A smaller rate would undo the earlier steps too, so a schedule weights each new gradient.
    """

    family = Family.PROXIMAL
    scheduled_symbol = "wη"
    library_defaults: ClassVar[Values] = {"initial_accumulator": 0.1, "from_start": False}

    share: float = 1.0
    """w: the scheduled rate, as a share of the one that was set."""
    from_start: bool = setting(
        Switch(
            tr_lazy("from the start"),
            tr_lazy("Rebuild x around the start. TensorFlow rebuilds it around the origin."),
        ),
        True,
    )

    @override
    def at_step(self, k: int) -> Self:
        return replace(self, share=self.schedule.rate(self.learning_rate, k) / self.learning_rate)

    @property
    def share_symbol(self) -> str:
        """Return what stands before the gradient in the working."""
        return "w" if self.is_scheduled else ""

    @override
    def coefficients(self, objective: Objective) -> Values:
        share = {"w": self.share} if self.is_scheduled else {}
        return super().coefficients(objective) | share

    def centre(self, start: Array) -> Array:
        return start if self.from_start else np.zeros_like(start)


class DualAveragingState(NamedTuple):
    x: Array
    gradient: Array
    root_sum: Array
    gradient_sum: Array
    centre: Array
    withheld: Any = 0.0
    """How far the weights of the gradients so far fall short of one each."""


@dataclass(frozen=True)
class AdagradDA(RebuildingSolver[DualAveragingState]):
    """Adagrad by dual averaging (Xiao, 2010) rebuilds x from the sum of all gradients."""

    name = "adagrad-da"
    title = tr_lazy("Adagrad DA")
    help = tr_lazy(
        "Rebuilds x at each step from the sum of all gradients so far. With l1 it gives very "
        "sparse linear models. "
        "shrink(u, c) moves each component of u toward zero by c."
    )

    @override
    def start(self, objective: Objective, x: Array) -> DualAveragingState:
        gradient, root_sum = objective.gradient(x), self.first_root_sum(x)
        return DualAveragingState(x, gradient, root_sum, np.zeros_like(x), self.centre(x))

    @override
    def step(self, objective: Objective, state: DualAveragingState, k: int) -> DualAveragingState:
        withheld = state.withheld + (1 - self.share)
        t, rate, (l1, l2) = k + 1 - withheld, self.learning_rate, self.strengths(objective)
        total = state.gradient_sum + self.share * state.gradient
        root_sum = np.hypot(state.root_sum, state.gradient)
        rates = rate / root_sum
        x = shrink(state.centre - rates * total, t * rates * l1) / (1 + t * rates * l2)
        return DualAveragingState(x, objective.gradient(x), root_sum, total, state.centre, withheld)

    @override
    def update_rule(self, objective: Objective) -> Iterator[str]:
        w = self.share_symbol
        yield from (f"t ← t + {w or 1}", f"s ← s + {w}g", *_ADAGRAD_RATES)
        yield self.pulled("x^{(0)} - hs" if self.from_start else "-hs", "th")

    @override
    def values(self, before: DualAveragingState, after: DualAveragingState, k: int) -> Values:
        sums = {"t": k + 1 - after.withheld, "s": after.gradient_sum, "a": after.root_sum**2}
        return sums | {"h": self.learning_rate / after.root_sum}


class FtrlState(NamedTuple):
    x: Array
    gradient: Array
    root_sum: Array
    linear_term: Array


@dataclass(frozen=True)
class Ftrl(RebuildingSolver[FtrlState]):
    """Ftrl follows the regularised leader (McMahan and others, 2013). The paper has λ₂ for 2λ₂.

    Its λ₁ and λ₂ fade as gradients add up, so only the shrinkage moves the point that it ends at.
    """

    name = "ftrl"
    title = tr_lazy("Ftrl")
    help = tr_lazy(
        "Moves to the point that would have been best for all the gradients so far. It was made "
        "for huge sparse models; from zero and with no penalty it is Adagrad. "
        "shrink(u, c) moves each component of u toward zero by c."
    )
    penalties = ("l2_shrinkage",)

    l2_shrinkage: float = penalty(
        tr_lazy("shrinkage"), tr_lazy("λₛ: an l2 penalty that is added to the gradient.")
    )
    learning_rate_power: float = setting(
        Number(
            tr_lazy("power"), tr_lazy("−p: how fast the rate decays. 0 keeps it fixed."), high=0
        ),
        -0.5,
    )
    beta: float = penalty(tr_lazy("beta"), tr_lazy("β: damps the first steps."))

    @override
    def optimality(self, objective: Objective, xs: Array, gradients: Array) -> Array:
        return gradients + 2 * self.l2_shrinkage * objective.penalised * xs

    @override
    def respects(self, proximal: Proximal) -> bool:
        return False  # its λ₁ fades

    @override
    def start(self, objective: Objective, x: Array) -> FtrlState:
        root_sum = self.first_root_sum(x)
        weight = root_sum ** (-2 * self.learning_rate_power)
        z = -self.centre(x) * ((weight + self.beta) / self.learning_rate)
        return FtrlState(x, objective.gradient(x), root_sum, z)

    @override
    def step(self, objective: Objective, state: FtrlState, k: int) -> FtrlState:
        rate, power = self.learning_rate, -2 * self.learning_rate_power
        root_sum = np.hypot(state.root_sum, state.gradient)
        weight = root_sum**power
        l1, l2 = self.strengths(objective)
        shrinkage = 2 * self.share * self.l2_shrinkage * objective.penalised
        pull = shrinkage - (weight - state.root_sum**power) / rate
        z = state.linear_term + self.share * state.gradient + pull * state.x
        x = -shrink(z, l1) / ((weight + self.beta) / rate + 2 * l2)
        return FtrlState(x, objective.gradient(x), root_sum, z)

    @override
    def update_rule(self, objective: Objective) -> Iterator[str]:
        w = self.share_symbol
        yield from ("c ← a^p", "a ← a + g^2")
        yield rf"z ← z + {w}g + 2{w}λ_s x - \frac{{a^p - c}}{{η}} x"
        ridge = " + 2λ_2" if self.l2 else ""
        yield NEXT + rf"-\frac{{\operatorname{{shrink}}(z, λ_1)}}{{(a^p + β)/η{ridge}}}"

    @override
    def values(self, before: FtrlState, after: FtrlState, k: int) -> Values:
        power = -self.learning_rate_power
        settings = {"λ_s": self.l2_shrinkage, "β": self.beta, "p": power}
        sums = {"c": before.root_sum ** (2 * power), "a": after.root_sum**2, "z": after.linear_term}
        return settings | sums
