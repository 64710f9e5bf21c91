"""Finds out whether x* is mostly amplified noise, as in an ill-posed problem.

The sign is the L-curve's corner: a few steps of conjugate gradient reach a far shorter x, and there
the residual stalls. That needs no singular values, so it works at any size, and no true x.
"""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from descent_lab.core.basics.arrays import Array, norm
from descent_lab.core.basics.language import tr
from descent_lab.core.basics.notation import number
from descent_lab.core.basics.on_demand import Memo
from descent_lab.core.problems.objective import Objective
from descent_lab.core.problems.problem import Problem, required
from descent_lab.core.problems.system import LinearSystem
from descent_lab.core.references.reference import Reference
from descent_lab.core.running.stepping import Stepper
from descent_lab.core.solvers.conjugate_gradient import ConjugateGradient, ConjugateState

_FEWEST_UNKNOWNS, _LEAST_CONDITION = 10, 100
_STEPS, _WORK = 100, 2 * 10**9
_DIFFERENCING = 0.2
"""An A that shrinks a constant x by this much takes differences, so its inverse smooths noise."""
_STALLED = 0.85
"""The residual has stalled when twice the steps leave more than this share of it."""
_CLOSE_FIT = 0.25
_SWOLLEN = 3
"""An x* that is so many times as long as the x at the corner is mostly noise."""
_SPARE_ROWS, _SIGNIFICANT = 10, 3
_MARGIN = 1.01


class Noise(NamedTuple):
    """Noise describes an x* that is far longer than the data can justify."""

    level: float
    """About how long the noise in b is, with a margin: the discrepancy at which to stop."""
    x: Array
    """An x that fits b that closely."""
    ridge: float
    """A λ that gives much the same x. Unlike GCV's, it is never so small as to keep the noise."""
    swelling: float
    """‖x*‖ over its length."""

    @property
    def warning(self) -> str:
        return tr(
            "x* is mostly amplified noise: it is {times} times as long as an x that fits b nearly "
            "as well.",
            times=number(self.swelling, 2),
        )

    @property
    def notice(self) -> str:
        """Say that, and which options help."""
        remedies = tr(
            "Add ridge with --ridge {ridge}, or stop early with --stop discrepancy={level}.",
            ridge=self.ridge,
            level=self.level,
        )
        return f"{self.warning} {remedies}"


_paths = Memo[LinearSystem, Array](WeakKeyDictionary())


def noise_in(problem: Problem, reference: Reference | None) -> Noise | None:
    """Describe the noise in x*, if that is most of it. A regression never has this fault."""
    smooth = problem.smooth
    system, design = smooth.system, smooth.design
    if not (reference and system and design) or design.is_model or smooth.size < _FEWEST_UNKNOWNS:
        return None
    if (system.exact.condition or np.inf) < _LEAST_CONDITION:
        return None
    linear = required(smooth.objective.residual)
    columns = linear.column_norms
    if norm(linear.times(np.ones(smooth.size))) < _DIFFERENCING * norm(columns):
        return None
    lengths, scaled_lengths, residuals = _paths.get(system, lambda: _path(smooth.objective, system))
    half = (len(lengths) + 1) // 2
    is_corner = (
        (residuals[::2] > _STALLED * residuals[:half])
        & (residuals[:half] < _closest_needed(system))
        & (_SWOLLEN * lengths[:half] < norm(reference.x))
        & (_SWOLLEN * scaled_lengths[:half] < norm(columns * reference.x))
    )
    if not is_corner.any():
        return None
    corner = int(is_corner.argmax())
    *_, state = _states(smooth.objective, corner)
    level = float(f"{_MARGIN * residuals[corner]:.3g}")
    # Miller's (1970) λ balances the two terms, and ridge's own optimality is Aᵀ(b − Ax) = λx.
    ridge = max((level / lengths[corner]) ** 2, norm(state.gradient) / lengths[corner])
    return Noise(level, state.x, float(f"{ridge:.2g}"), norm(reference.x) / lengths[corner])


def noise_level(problem: Problem, noise: Noise | None) -> float:
    """Return a first guess at the length of the noise in b, for the discrepancy rule."""
    if noise:
        return noise.level
    if (data := problem.observations) is None:
        return 1.0
    system = problem.design.system if problem.design else None
    if each := system and (1.0 if data.has_sigma else _noise_by_residual(system)):
        return float(f"{_MARGIN * each * len(data.b) ** 0.5:.3g}")
    return float(f"{0.01 * norm(data.b) or 1:.2g}")


def _states(objective: Objective, count: int) -> Iterator[ConjugateState]:
    origin = np.zeros(len(required(objective.residual).column_norms))
    return Stepper(ConjugateGradient(), objective).states_from(origin, count)


def _path(objective: Objective, system: LinearSystem) -> Array:
    """Return three rows: ‖x‖ at each step from zero, ‖x‖ without its units, and the residual."""
    sizes = [(0.0, 0.0, norm(system.b))]
    columns = required(objective.residual).column_norms
    count = min(_STEPS, max(10, _WORK // objective.work))
    unreachable = (2 * system.exact.reduced.offset) ** 0.5
    for state in islice(_states(objective, count), 1, None):
        residual = np.hypot(norm(required(state.residual)), unreachable)
        sizes.append((norm(state.x), norm(columns * state.x), residual))
    return np.array(sizes).T


def _noise_by_residual(system: LinearSystem) -> float | None:
    """Estimate the noise in one row from x*'s residual, where there are rows to spare."""
    spare = len(system.b) - (system.exact.rank or system.a.shape[1])
    return system.exact.residual_norm / spare**0.5 if spare >= _SPARE_ROWS else None


def _closest_needed(system: LinearSystem) -> float:
    """Return the residual below which an x fits about as well as x* does."""
    limit, each = _CLOSE_FIT * norm(system.b), _noise_by_residual(system)
    if each is None:
        return limit
    by_chance = each * (_SIGNIFICANT * (system.exact.rank or system.a.shape[1])) ** 0.5
    return min(limit, float(np.hypot(system.exact.residual_norm, by_chance)))
