"""Newton's method within a trust region, as in Nocedal and Wright's Algorithm 4.1.

Along the quadratic model's own axes, its lowest point within a ball is one equation in one unknown
(Moré and Sorensen, 1983). With many unknowns the axes are those of a Krylov space, which needs only
products with the Hessian (Gould, Lucidi, Roma and Toint, 1999).
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple, Self

import numpy as np
from typing_extensions import override

from descent_lab.core.basics.arrays import EPSILON, Array, norm
from descent_lab.core.basics.language import tr, tr_lazy
from descent_lab.core.basics.notation import equation, tex, tex_sentence
from descent_lab.core.basics.settings import scaled
from descent_lab.core.problems.objective import Objective
from descent_lab.core.solvers.base import Family, Order, Solver, positive
from descent_lab.core.solvers.newton import is_definite
from descent_lab.core.solvers.working import given, rejections, worked

_MOST_FACTORED, _MOST_DIFFERENCED, _MOST_PRODUCTS = 300, 20, 200
_PROBING_PRODUCTS = 50
_RESIDUAL = 1e-3
"""The share of the gradient that a step in a Krylov space may leave unexplained."""


class Model(NamedTuple):
    """gᵀp + ½pᵀHp, along orthonormal axes in order of rising curvature."""

    axes: Array
    """As columns."""
    slopes: Array
    curvatures: Array

    @classmethod
    def of(cls, gradient: Array, hessian: Array, error: float, reach: float) -> Self:
        """Diagonalise H, whose relative `error` is known, at a point of length `reach`."""
        hessian = np.where(np.isfinite(hessian), hessian, 0.0)
        hessian = hessian / 2 + hessian.T / 2
        if is_definite(hessian, error):
            # The factor's singular values keep curvatures that H's own eigenvalues would lose.
            axes, roots, _ = np.linalg.svd(np.linalg.cholesky(hessian))
            return cls(axes[:, ::-1], gradient @ axes[:, ::-1], roots[::-1] ** 2)
        curvatures, axes = np.linalg.eigh(hessian)
        slopes, greatest = gradient @ axes, np.abs(curvatures).max()
        is_flat = np.abs(curvatures) <= error * greatest
        noise = 8 * EPSILON * greatest * reach + error * norm(gradient)
        slopes[is_flat & (np.abs(slopes) <= noise)] = 0
        return cls(axes, slopes, np.where(is_flat, np.maximum(curvatures, 0), curvatures))

    def lowest_within(self, radius: float) -> tuple[Array, float]:
        """Return the best move that is no longer than `radius`, and the drop that it predicts."""
        least = min(self.curvatures[0], 0.0)
        gaps, pull = self.curvatures - least, -self.slopes / radius
        # From this side, Newton's method on 1/‖p‖ never overshoots the shift.
        shift = max((np.abs(pull) - gaps).max(), 0.0)
        for _ in range(100):
            shifted = np.where(pull != 0, gaps + shift, 1.0)
            shares = pull / shifted
            length = norm(shares)
            if not length > 1 + 1e-12:
                break
            shift += (length - 1) * length**2 / (shares**2 / shifted).sum()
        if least < 0 and not pull[0]:  # the hard case: it curves down where it has no slope
            shares[0] = math.sqrt(max(1 - length**2, 0))
        move = radius * shares
        return self.axes @ move, -float(move @ (self.slopes + self.curvatures * move / 2))


def hessian_at(objective: Objective, x: Array, radius: float, sizes: Array) -> Array:
    """Return the objective's own Hessian, or else one from 2n gradients."""
    if objective.hessian:
        return objective.hessian(x)
    rows = np.array([_differenced(objective, x, radius, sizes, axis) for axis in np.eye(len(x))])
    return rows / 2 + rows.T / 2


def _differenced(objective: Objective, x: Array, radius: float, sizes: Array, v: Array) -> Array:
    """Return Hv, from gradients that lie within `radius` if the unknowns' `sizes` allow."""
    if objective.is_quadratic:
        span = np.abs(x).max() or radius
    else:
        span = 1 / np.abs(v / np.clip(radius, 1e-8 * sizes, 1e-4 * sizes)).max()
    product = (objective.gradient(x + span * v) - objective.gradient(x - span * v)) / (2 * span)
    return np.where(np.isfinite(product), product, 0.0)


def _in_krylov_space(
    times: Callable[..., Array], g: Array, radius: float, error: float, reach: float, probe: bool
) -> Model:
    most = min(len(g), _PROBING_PRODUCTS if probe else _MOST_PRODUCTS)
    basis, projected = np.empty((most, len(g))), np.zeros((most, most))
    fresh, next_look = np.random.default_rng(0).standard_normal(len(g)) if probe else g, 1.0
    for count in range(1, most + 1):
        known = basis[:count]
        known[-1] = fresh / norm(fresh)
        product = times(known[-1])
        projected[count - 1, :count] = projected[:count, count - 1] = parts = known @ product
        fresh = product - parts @ known
        fresh -= known @ fresh @ known
        is_whole = count == most or not norm(fresh) > error * norm(product)
        if is_whole or (count >= next_look and not probe):
            model = Model.of(known @ g, projected[:count, :count], error, reach)
            left_over = norm(fresh) * abs(model.lowest_within(radius)[0][-1])
            if is_whole or left_over <= _RESIDUAL * norm(g):
                break
            next_look = 1.25 * count
    return model._replace(axes=known.T @ model.axes)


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
    """Return the model at the state's x, from differences of gradients if there is no Hessian.

    A Krylov space grows from g, and so misses a way down that is square to it. To `probe` for one,
    it grows from a random vector.
    """
    x, gradient, radius = state.x, state.gradient, state.radius
    error = 8 * EPSILON * math.sqrt(len(x))
    if objective.hessian and len(x) <= _MOST_FACTORED:
        return Model.of(gradient, objective.hessian(x), error, norm(x))
    error = 100 * error if objective.is_quadratic or objective.hessian else 1e-9
    sizes = np.maximum(state.sizes, np.abs(x))
    if state.trials and not probe:  # short steps show that f changes over short distances
        sizes = np.clip(1e4 * norm(state.trials[-1].move), 1e-4 * sizes, sizes)
    if len(x) <= _MOST_DIFFERENCED:
        return Model.of(gradient, hessian_at(objective, x, radius, sizes), error, norm(x))
    times: Callable[[Array], Array] = partial(_differenced, objective, x, radius, sizes)
    if objective.hessian and not objective.is_quadratic:
        times = objective.hessian(x).dot
    return _in_krylov_space(times, gradient, radius, error, norm(x), probe or not gradient.any())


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
