"""The logarithmic barrier, with the primal-dual steps of Nocedal and Wright's chapter 19."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from typing_extensions import override

from descent_lab.core.basics.arrays import EPSILON, Array, norm, norms
from descent_lab.core.basics.language import tr, tr_lazy
from descent_lab.core.basics.notation import equation, tex, tex_sentence
from descent_lab.core.basics.settings import scaled
from descent_lab.core.exact import projection
from descent_lab.core.problems.objective import Objective
from descent_lab.core.problems.problem import required
from descent_lab.core.problems.proximal import FeasibleSet, Proximal
from descent_lab.core.solvers.base import Family, Solver, divisor, positive
from descent_lab.core.solvers.newton import descent_direction
from descent_lab.core.solvers.trust_region import hessian_at
from descent_lab.core.solvers.working import MOVE, given, worked

_TO_THE_WALL = 0.995
_FAR = 1000
"""A wall stops pushing at so many first slacks, or x would flee it for ever where f is level."""
_BARRIER = r"φ = f - τ\sum_i \log s_i"
_DIRECTION = r"= (H + A^\top \operatorname{diag}(z/s)A)^{-1}\nabla φ"


class _Walls(NamedTuple):
    """The inequalities as Ax ≤ b, with unit rows, and the moves that keep to the equalities."""

    normals: Array
    limits: Array
    moves: Array
    """Orthonormal columns."""

    def slacks(self, x: Array) -> Array:
        return np.asarray(self.limits - self.normals @ x)

    def rounding(self, x: Array) -> Array:
        """Return the least slacks that can be told from 0."""
        return np.asarray(8 * EPSILON * (np.abs(self.normals) @ np.abs(x) + np.abs(self.limits)))


@lru_cache(maxsize=4)
def _walls(feasible: FeasibleSet) -> _Walls:
    from scipy.linalg import null_space

    region = feasible.region
    is_held = region.low == region.high
    low, high = np.where(is_held, -np.inf, region.low), np.where(is_held, np.inf, region.high)
    rows = region._replace(low=low, high=high).with_bounds_as_rows()
    lengths, is_wall = norms(rows.normals), ~rows.is_equality
    normals, limits = rows.normals / lengths[:, None], rows.limits / lengths
    equalities = normals[~is_wall][:, ~is_held]
    moves = np.eye(len(low))[:, ~is_held]
    if equalities.size:
        moves = moves @ null_space(equalities)
    return _Walls(normals[is_wall], limits[is_wall], moves)


def _points_inside(feasible: FeasibleSet, x: Array, margin: float) -> Iterator[Array]:
    """Yield the nearest points to x that clear every wall by ever smaller margins."""
    region, walls = feasible.region, _walls(feasible)
    is_wide, lengths = region.low < region.high, norms(region.normals) * ~region.is_equality
    for gap in margin * 0.1 ** np.arange(30):
        inner = region._replace(
            low=region.low + gap * is_wide,
            high=region.high - gap * is_wide,
            limits=region.limits - gap * lengths,
        )
        with suppress(projection.Infeasible):
            projection.feasible_point(inner)
            point = projection.project(inner, x, np.zeros_like(x))
            if (walls.slacks(point) > np.maximum(gap / 2, 100 * walls.rounding(point))).all():
                yield point


@lru_cache(maxsize=4)
def _point_inside(feasible: FeasibleSet) -> Array | None:
    margin = np.abs(_walls(feasible).limits).max() or 1.0
    return next(_points_inside(feasible, projection.feasible_point(feasible.region), margin), None)


def _feasible(objective: Objective) -> FeasibleSet:
    return required(required(objective.proximal).feasible)


class BarrierState(NamedTuple):
    x: Array
    gradient: Array
    value: float
    weight: float
    """The τ of the next step, or 0 once the run is over."""
    multipliers: Array
    """An estimate for each wall. There are none until x is strictly inside."""
    far: Array
    direction: Array
    step_length: float = 0.0
    steps_at_weight: int = 0


@dataclass(frozen=True)
class Barrier(Solver[BarrierState]):
    """Takes Newton steps on f − τΣ log(slack), and lowers τ whenever x is near its minimum."""

    name = "barrier"
    family = Family.NEWTON
    title = tr_lazy("Barrier method")
    help = tr_lazy(
        "Stays strictly inside the constraints, behind a logarithmic barrier that it lowers step "
        "by step. It follows the central path to x*."
    )
    max_unknowns = 500
    has_workings = True

    weight: float = scaled(
        positive(tr_lazy("weight τ"), tr_lazy("The barrier's first weight.")),
        lambda scale: scale.gradient * scale.distance,
    )
    factor: float = divisor(tr_lazy("Near the central path, τ is divided by this."), 10.0)
    distance: float = field(default=1.0, metadata={"scaled": lambda scale: scale.distance})
    curvature: float = field(default=1.0, metadata={"scaled": lambda scale: scale.curvature})

    @override
    def respects(self, proximal: Proximal) -> bool:
        return not proximal.weights.any()

    @override
    def obstacle(self, objective: Objective) -> str | None:
        feasible = objective.proximal and objective.proximal.feasible
        if not feasible or not len(_walls(feasible).limits):
            return tr("It needs a bound or an inequality to keep inside.")
        if _point_inside(feasible) is None:
            return tr(
                "No point is strictly inside these constraints. Write those that can only just "
                "hold as equalities."
            )
        return None

    @override
    def start(self, objective: Objective, x: Array) -> BarrierState:
        none, walls = np.empty(0), _walls(_feasible(objective))
        value = float(objective.value(x))
        state = BarrierState(x, objective.gradient(x), value, self.weight, none, none, 0 * x)
        slacks = walls.slacks(x)
        is_inside = (slacks > 1e-6 * min(self.distance, slacks.max()) + walls.rounding(x)).all()
        return self._entered(walls, state) if is_inside else state

    def _entered(self, walls: _Walls, state: BarrierState) -> BarrierState:
        slacks = walls.slacks(state.x)
        return state._replace(multipliers=self.weight / slacks, far=_FAR * (slacks + self.distance))

    @override
    def step(self, objective: Objective, state: BarrierState, k: int) -> BarrierState:
        if not state.weight:
            return state
        feasible = _feasible(objective)
        if len(state.multipliers):
            return self._newton_step(objective, state)
        nearby = _points_inside(feasible, state.x, self.distance / 4)
        x = next((x for x in nearby if np.isfinite(objective.value(x))), _point_inside(feasible))
        assert x is not None
        moved = state._replace(x=x, gradient=objective.gradient(x), value=float(objective.value(x)))
        return self._entered(_walls(feasible), moved)

    def _newton_step(self, objective: Objective, state: BarrierState) -> BarrierState:
        walls = _walls(_feasible(objective))
        x, z, slacks = state.x, state.multipliers, walls.slacks(state.x)
        # A wall that x is within rounding of keeps its weight, while the others' go on falling.
        weights = np.maximum(state.weight, z * walls.rounding(x))
        slope = state.gradient + (weights / slacks - state.weight / state.far) @ walls.normals
        # Along these axes, the near walls' huge curvatures don't swamp those of f.
        pushes = np.vstack([np.sqrt(z / slacks)[:, None] * walls.normals, 0 * np.diag(x)])
        _, roots, turn = np.linalg.svd(pushes @ walls.moves, full_matrices=False)
        axes = walls.moves @ turn.T
        hessian = hessian_at(objective, x, slacks.min(), np.abs(x) + self.distance)
        curvatures = axes.T @ hessian @ axes + np.diag(roots**2)
        direction = axes @ descent_direction(curvatures, slope @ axes) if axes.size else 0 * x
        promise, opening = float(slope @ direction), walls.normals @ direction
        alpha = _TO_THE_WALL / max((-opening / slacks).max(), _TO_THE_WALL)
        noise = 64 * EPSILON * (abs(state.value) + np.abs(state.gradient) @ np.abs(x))
        for _ in range(50):
            value, gains = float(objective.value(x - alpha * direction)), alpha * opening
            barrier = state.weight * (gains / state.far).sum() - weights @ np.log1p(gains / slacks)
            is_lower = value - state.value + barrier <= noise - 1e-4 * alpha * promise
            if is_lower and (walls.slacks(x - alpha * direction) > 0).all():
                break
            alpha /= 2
        else:
            alpha, value, promise = 0.0, state.value, 0.0
        x, weight, steps = x - alpha * direction, state.weight, state.steps_at_weight + 1
        central = weights / walls.slacks(x)
        z = np.clip((weights - z * alpha * opening) / slacks, central / 100, central * 100)
        if promise <= weights.max() / 10 or (promise <= noise and steps > 5):
            weight, steps = weight / self.factor, 0
            is_still = norm(x - state.x) <= 4 * EPSILON * norm(x) and weight <= noise
            is_still &= not state.steps_at_weight
            weight = 0.0 if is_still or weight < EPSILON**2 * self.weight else weight
        gradient = objective.gradient(x)
        return BarrierState(x, gradient, value, weight, z, state.far, direction, alpha, steps)

    @np.errstate(all="ignore")
    def central_path(self, objective: Objective, start: Array) -> tuple[Array, Array]:
        """Return weights that fall from far above its first, and the minimum of φ for each."""
        weights, points = self.weight * np.geomspace(1e3, 1e-5, 49), []
        state = replace(self, weight=weights[0]).start(objective, start)
        for weight in weights.tolist():
            for _ in range(30):
                before, state = state, self.step(objective, state._replace(weight=weight), 0)
                if norm(state.x - before.x) <= 1e-3 * self.distance:
                    break
            points.append(state.x)
        return weights, np.array(points)

    @override
    def is_at_rest(self, state: BarrierState) -> bool:
        return not state.weight

    @override
    def may_stop(
        self, objective: Objective, state: BarrierState, measure: str, limit: float
    ) -> bool:
        # On the central path, f is within τ of its least for each wall.
        gap = len(_walls(_feasible(objective)).limits) * state.weight
        if measure == "relative_change":
            return gap <= limit * self.curvature * norm(state.x) * norm(state.x)
        return measure != "objective_drop" or gap < limit

    @override
    def optimality(self, objective: Objective, xs: Array, gradients: Array) -> Array:
        """Return the gradient mapping, since x never touches the walls that would cancel ∇f."""
        rate = 1 / self.curvature
        return (xs - objective.proximal_step(xs - rate * gradients, rate)) / rate

    @override
    def work(self, size: int) -> int:
        return 50 * size**3

    @override
    def update_rule(self, objective: Objective) -> Iterator[str]:
        yield rf"s = b - Ax,\quad {_BARRIER}"
        yield rf"d {_DIRECTION},\quad z ≈ τ/s"
        yield MOVE + "αd"

    @override
    def explain(
        self, objective: Objective, before: BarrierState, after: BarrierState, k: int
    ) -> list[str]:
        if not len(before.multipliers):
            return [tex_sentence(tr("${x}$ a point strictly inside", x="x^{(k+1)} ="))]
        nearest = _walls(_feasible(objective)).slacks(before.x).min()
        lowered = [f"τ ← {tex(after.weight)}"] if 0 < after.weight < before.weight else []
        return [
            rf"{_BARRIER},\quad z ≈ τ/s",
            given({"τ": before.weight, r"\min s_i": nearest}),
            worked("d", _DIRECTION, after.direction),
            equation("α", after.step_length),
            *lowered,
            MOVE + "αd",
        ]
