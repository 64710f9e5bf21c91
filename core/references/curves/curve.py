"""A curve within its bounds, and the last digits of a minimum that has been come near."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from descent_lab.core.basics.arrays import EPSILON, Array, gram, norm, norms
from descent_lab.core.basics.errors import Progress
from descent_lab.core.problems.composite import with_terms
from descent_lab.core.problems.model import Model
from descent_lab.core.problems.proximal import FeasibleSet, pinned
from descent_lab.core.problems.residuals import Residuals
from descent_lab.core.references.newton import Quadratic, newton

_NEWTON_STEPS = 40
_CHI_SQUARED, _BETWEEN_ROWS = 3.84, 100


class CurveMinimum(NamedTuple):
    """A point with its f, and how far off another f must be to differ from that."""

    x: Array
    height: float
    tolerance: float
    runner_up: Array | None = None
    """Where the search's next best lay, if that fitted as well within the noise."""

    def is_below(self, other: "CurveMinimum") -> bool:
        """Say whether it is lower than another by more than rounding."""
        return self.height < other.height - min(self.tolerance, other.tolerance)


@dataclass(frozen=True, eq=False, kw_only=True)
class Curve(Residuals):
    """The residuals of a nonlinear model, with the bounds that the search keeps within."""

    inputs: Array
    model: Model
    bounds: FeasibleSet | None = None

    @classmethod
    def of(cls, residuals: Residuals, bounds: FeasibleSet | None = None) -> Self:
        return cls(**vars(residuals), bounds=bounds)

    @property
    def box(self) -> tuple[Array | float, Array | float]:
        """Return the least and the greatest value of each unknown."""
        return (self.bounds and self.bounds.box) or (-np.inf, np.inf)

    def is_within_noise(self, height: float, lowest: float) -> bool:
        """Tell whether a 95 % interval around the lowest f would take in a point at this height."""
        return (height - lowest) * (len(self.b) - len(self.model.names)) < _CHI_SQUARED * lowest

    def has_pole(self, x: Array) -> bool:
        """Tell whether the curve shoots far beyond the data, between rows along its predictor."""
        rows = self.inputs[np.argsort(self.inputs[:, 0])]
        between = rows[:-1].repeat(_BETWEEN_ROWS, axis=0)
        between[:, 0] = np.linspace(rows[:-1, 0], rows[1:, 0], _BETWEEN_ROWS).T.ravel()
        values = self.model.values(x, between)
        return bool((abs(values - self.b.mean()) > 2 * np.ptp(self.b)).any())

    def clipped(self, x: Array) -> Array:
        return np.clip(x, *self.box)

    def polished(self, x: Array, progress: Progress) -> CurveMinimum:
        """Take Newton's steps from a point near a minimum, for as long as they help."""
        objective = with_terms(self.objective(), 0 * x, 0 * x, self.bounds)
        x, _ = newton(objective, x, progress, self._local_model, _NEWTON_STEPS)
        residuals, jacobian = self.linearised(x)
        height = float(self.total(residuals))
        return CurveMinimum(x, height, self._rounding(x, residuals, jacobian) + 1e-12 * height)

    def _rounding(self, x: Array, residuals: Array, jacobian: Array) -> float:
        """Return how much of f may be rounding error."""
        size = norm(self.scaled(self.b))
        error = 8 * EPSILON * (size + np.fmin(norms(jacobian.T) @ np.abs(x), 1e6 * size))
        return float(error * (norm(self.loss.slope(residuals)) + error))

    def _local_model(self, x: Array, damping: float) -> Quadratic | None:
        """Return Newton's model, or Gauss-Newton's where f is not convex.

        It is worked out along axes in which JᵀJ is the identity, which keeps the digits that
        squaring J would lose. Along what the data or a bound doesn't let move, it is level.
        """
        residuals, raw = self.linearised(x)
        if not np.isfinite(value := float(self.total(residuals))):
            return None
        columns = np.array([*raw.T, residuals])
        if self.loss.is_robust:
            columns *= np.sqrt(self.loss.weights(residuals))
        lengths, slopes = norms(columns[:-1]), columns[:-1] @ columns[-1]
        is_free = ~pinned(x, slopes, *self.box) & (lengths > 1e-300) & (lengths < np.inf)
        lengths[~is_free], columns[:-1][~is_free] = 1, 0
        triangle = np.asarray(np.linalg.qr(columns.T, mode="r"))  # R and Qᵀr stand for J and r
        left, values, right = np.linalg.svd(triangle[:, :-1] / lengths)
        rank = int(np.count_nonzero(values > 1000 * EPSILON * values[0]))
        values = np.append(values[:rank], np.ones(len(x) - rank))
        root, inverse = values[:, None] * right * lengths, right.T / values / lengths[:, None]
        axes = np.where(is_free[:, None], inverse[:, :rank], 0)
        gradient = np.where(is_free, triangle[:, -1] @ left[:, :rank] @ root[:rank], 0)
        bend = np.where(is_free & is_free[:, None], self.bend(x, residuals), 0)
        hessian = np.eye(rank) + axes.T @ bend @ axes
        if self.loss.is_robust:  # an outlier's loss is straight
            hessian -= gram(columns[:-1, abs(residuals) > self.loss.threshold].T @ axes)
        if rank and np.isfinite(hessian).all():
            curvatures, ways = np.linalg.eigh(hessian)
            if curvatures[0] > max(1e-6, 1e-12 * curvatures[-1]):
                root[:rank] = (ways * np.sqrt(curvatures)).T @ root[:rank]
                inverse[:, :rank] = axes @ ways / np.sqrt(curvatures)
        return Quadratic(value, gradient, root, inverse, self._rounding(x, residuals, raw))
