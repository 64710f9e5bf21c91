"""Newton's method within a trust region, as in Nocedal and Wright's Algorithm 4.1."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from typing_extensions import override

from descent_lab.core.basics.arrays import EPSILON, Array, norm
from descent_lab.core.basics.language import tr, tr_lazy
from descent_lab.core.basics.notation import equation, tex, tex_sentence
from descent_lab.core.basics.settings import scaled
from descent_lab.core.problems.objective import Objective
from descent_lab.core.solvers.base import Family, Order, Solver, positive
from descent_lab.core.solvers.subproblem import Model, model_at
from descent_lab.core.solvers.working import given, rejections, worked

_ACCEPTED, _POOR, _GOOD = 0.1, 0.25, 0.75
_MOST_TRIALS = 60
_MODEL = r"m(p) = g^\top p + \frac{1}{2}p^\top Hp"
_BEST = r"= \operatorname{argmin}_{\|p\| ≤ Δ}\, m(p)"
_UPDATE = "x^{(k+1)} = x^{(k)} + p"


class Trial(NamedTuple):
    """The model's best move within one radius, with the drops in the model and in f."""

    radius: float
    move: Array
    predicted: float
    actual: float

    @property
    def ratio(self) -> float:
        return self.actual / self.predicted

    @property
    def next_radius(self) -> float:
        if not self.ratio >= _POOR:
            return norm(self.move) / 4
        is_held_back = self.ratio > _GOOD and norm(self.move) > 0.999 * self.radius
        return min(2 * self.radius, 1e300) if is_held_back else self.radius


class TrustState(NamedTuple):
    x: Array
    gradient: Array
    value: float
    radius: float
    sizes: Array
    """How large each unknown is taken to be, for differences of gradients."""
    trials: tuple[Trial, ...] = ()
    """Those of the last step. All but the last were rejected."""


@dataclass(frozen=True)
class TrustRegion(Solver[TrustState]):
    """One step includes all the trials that it rejects, which share one model."""

    name = "trust-region"
    family = Family.NEWTON
    title = tr_lazy("Trust region")
    help = tr_lazy(
        "Steps to the lowest point of a quadratic model within a circle, which grows while the "
        "model predicts well and shrinks when it doesn't. It leaves saddles."
    )
    has_workings = True

    radius: float = scaled(
        positive(tr_lazy("radius Δ"), tr_lazy("How far the first step may go.")),
        lambda scale: max(scale.distance, scale.stride),
    )

    @override
    def start(self, objective: Objective, x: Array) -> TrustState:
        sizes = np.where(np.abs(x) > 1e-10, np.abs(x), objective.stride)
        return TrustState(x, objective.gradient(x), float(objective.value(x)), self.radius, sizes)

    @override
    def step(self, objective: Objective, state: TrustState, k: int) -> TrustState:
        if not state.radius:
            return state
        model = _model(objective, state)
        found = _search(objective, state, model)
        if not found and len(model.slopes) < len(state.x):
            afresh = state._replace(radius=self.radius)
            if (model := _model(objective, afresh, probe=True)).curvatures[0] < 0:
                found = _search(objective, afresh, model)
        return found or state._replace(radius=0.0, trials=())

    @override
    def is_at_rest(self, state: TrustState) -> bool:
        return not state.radius

    @override
    def may_stop(self, objective: Objective, state: TrustState, measure: str, limit: float) -> bool:
        if measure != "gradient_norm" or objective.residual or not state.radius:
            return True
        model = _model(objective, state, probe=True)
        return not (model.curvatures[0] < 0 and _search(objective, state, model))

    @override
    def work(self, size: int) -> int:
        return min(20 * size**3, 10**5 * size)

    @override
    def model_hessian(self, objective: Objective, state: TrustState) -> Array:
        axes, _, curvatures = _model(objective, state._replace(radius=state.radius or self.radius))
        return np.asarray(axes * curvatures @ axes.T)

    @override
    def local_rate(self, least: float, greatest: float) -> Order:
        return Order.QUADRATIC

    @override
    def update_rule(self, objective: Objective) -> Iterator[str]:
        yield _MODEL
        yield f"p {_BEST}"
        yield r"ρ = \frac{f(x^{(k)}) - f(x^{(k)} + p)}{-m(p)}"
        yield tex_sentence(
            tr("$ρ < 0.25$ shrinks $Δ,$ $ρ > 0.75$ lets it double, and $ρ ≤ 0.1$ rejects $p$")
        )
        yield _UPDATE

    @override
    def explain(
        self, objective: Objective, before: TrustState, after: TrustState, k: int
    ) -> list[str]:
        if not after.trials:
            return ["x^{(k+1)} = x^{(k)}"]
        *rejected, taken = after.trials
        drops = f"({tex(taken.actual, 4)})/({tex(taken.predicted, 4)})"
        return [
            *rejections("Δ", "ρ", [(trial.radius, trial.ratio) for trial in rejected]),
            given({"Δ": taken.radius}),
            worked("p", _BEST, taken.move),
            tex_sentence(tr("$ρ =$ actual / predicted drop ${ratio}$", ratio=f"= {drops}"))
            + equation("", taken.ratio, 3),
            f"Δ ← {tex(after.radius)}",
            _UPDATE,
        ]


def _model(objective: Objective, state: TrustState, *, probe: bool = False) -> Model:
    sizes = np.maximum(state.sizes, np.abs(state.x))
    if state.trials and not probe:  # short steps show that f changes over short distances
        sizes = np.clip(1e4 * norm(state.trials[-1].move), 1e-4 * sizes, sizes)
    return model_at(objective, state.x, state.gradient, state.radius, sizes, probe=probe)


def _search(objective: Objective, state: TrustState, model: Model) -> TrustState | None:
    """Shrink the region until f bears the model out, or return None if it never does."""
    radius, trials = state.radius, list[Trial]()
    rounding = 64 * EPSILON * abs(state.value)
    while radius and len(trials) < _MOST_TRIALS:
        move, predicted = model.lowest_within(radius)
        x, gradient = state.x + move, None
        if not predicted > 0 or np.array_equal(x, state.x):
            break
        value = float(objective.value(x))
        actual = state.value - value
        if max(predicted, abs(actual)) <= rounding and math.isfinite(value):
            # f shows only half of x's digits. Past those, the slopes tell the drop.
            gradient = objective.gradient(x)
            actual = -float((state.gradient + gradient) @ (x - state.x)) / 2
        trials.append(trial := Trial(radius, move, predicted, actual))
        radius = trial.next_radius
        if trial.ratio > _ACCEPTED:
            gradient = objective.gradient(x) if gradient is None else gradient
            return TrustState(x, gradient, value, radius, state.sizes, tuple(trials))
    return None
