"""A model at x*, and its statistics by one rule for lines and curves under any loss.

They come from the Jacobian at x*. A constraint that bears on x* counts as an equality, so they are
those of the directions that it leaves free, and an unknown that it fixes has no error bar. Under a
penalty, which biases the estimates, there are none.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from descent_lab.core.basics.arrays import Array, Mask, column_lengths, norm, norms
from descent_lab.core.basics.errors import Progress, quietly
from descent_lab.core.basics.language import Words, tr_lazy
from descent_lab.core.exact.auto import solve
from descent_lab.core.exact.estimates import Covariance, Estimates, Influence, Prediction
from descent_lab.core.exact.regression import LogisticEstimates, regression, spans_constant
from descent_lab.core.problems.design import Design
from descent_lab.core.problems.observations import Observations
from descent_lab.core.problems.problem import required
from descent_lab.core.problems.proximal import Constraint, FeasibleSet
from descent_lab.core.references.derived import Derived, derive
from descent_lab.core.references.determinacy import Determinacy, curve_covariance

_ROUNDING = 1e-10


@dataclass(frozen=True, eq=False)
class Fit:
    """A design and a point. All else follows from those, so nothing in it can go stale."""

    design: Design
    x: Array
    """NaN where there is no x*."""
    is_penalised: bool = False
    binding: tuple[Constraint, ...] = ()
    """The equalities, and the inequalities that hold x* back."""
    feasible: FeasibleSet | None = None
    _profiles: list[Array] = field(default_factory=list, init=False, repr=False)

    @property
    def data(self) -> Observations:
        return self.design.data

    @property
    def title(self) -> Words:
        """Return what a legend calls the curve of x*."""
        return tr_lazy("exact fit") if self.design.system else tr_lazy("best fit found")

    @property
    def has_minimum(self) -> bool:
        return not np.isnan(self.x).any()

    @property
    def has_statistics(self) -> bool:
        """Say whether `statistics` has any, without working them out."""
        return self.has_minimum and not self.is_penalised

    @cached_property
    def predicted(self) -> Array:
        """Return the b that x* predicts for each row."""
        return self.design.predictions(self.design.columns, self.x)

    @cached_property
    def residuals(self) -> Array:
        """Return b less its prediction, unweighted."""
        return self.data.b - self.predicted

    @property
    def train_error(self) -> float:
        """Return the weighted root mean square of the residuals, to set beside the test error."""
        weighted = self.data.weighted
        return norm(weighted(self.residuals)) / norm(weighted(np.ones(len(self.residuals))))

    @cached_property
    def error_bars(self) -> Array | None:
        """Return each weighted row's σ: as given, or else as the residuals' scatter implies."""
        data, system = self.data, self.design.system
        if data.scales is None or not data.loss.is_of_residuals:
            return None
        spare = max(len(data.b) - ((system.exact.rank or 0) if system else len(self.x)), 1)
        noise = 1.0 if data.has_sigma else norm(data.weighted(self.residuals)) / spare**0.5
        return noise / data.scales

    @property
    def is_outlier(self) -> Mask:
        """Say for each row whether a robust loss lets it pull less than a square would."""
        return np.abs(self.data.weighted(self.residuals)) > self.data.loss.threshold

    @cached_property
    @np.errstate(all="ignore")
    def statistics(self) -> Estimates | None:
        """Return the estimates with their uncertainty, and the figures of the fit as a whole."""
        if not self.has_statistics:
            return None
        design, data, (covariance, rank) = self.design, self.data, self._covariance
        is_loose = self._determinacy.is_withheld if self._determinacy else False
        found = Estimates(
            self.x,
            covariance,
            self._noise,
            len(data.b) - rank,
            reported=design.reported,
            is_withheld=self._is_fixed | is_loose,
            is_noise_known=data.is_sigma_absolute or not data.loss.is_of_residuals,
        )
        if not data.loss.is_of_residuals:
            entropy = float(design.residuals.value(self.x))
            accuracy = float(design.measures(self.x[None])["train_accuracy"][0])
            counts = design.residuals.counted(np.ones(len(data.b)))
            return LogisticEstimates.of(found, data.b, counts, entropy, accuracy)
        scales = np.ones(len(data.b)) if data.scales is None else data.scales
        system, about_mean = design.system, True
        if system and not data.has_intercept:
            whole = Covariance.of(system.exact) if self.binding else covariance
            about_mean = system.exact.rank == len(data.b) or spans_constant(system.a, scales, whole)
        misfit = self._residual_norm
        whole_fit = regression(found, data.b, scales, misfit, about_mean, self._is_least_squares)
        if data.has_sigma:
            whole_fit = replace(whole_fit, sigma_rescaled=not data.is_sigma_absolute)
        if self.is_outlier.any():
            return whole_fit
        whole_fit = whole_fit.with_criteria(scales, misfit)
        if data.scales is None:
            return whole_fit
        return whole_fit.with_chi_squared(misfit * misfit, data.has_sigma)

    @property
    def is_profiled(self) -> bool:
        """Say whether its intervals come from the profile of f, as a curve's do."""
        return self.has_statistics and self.design.system is None

    def intervals(self, progress: Progress = quietly) -> Array:
        """Return each estimate's two 95 % ends, where it `has_statistics`. ±∞ is an open end."""
        if not self._profiles:
            self._profiles.append(self._intervals(required(self.statistics), progress))
        return self._profiles[0]

    @np.errstate(all="ignore")
    def _intervals(self, found: Estimates, progress: Progress) -> Array:
        total, margin = self.design.residuals, found.quantile() * found.noise
        # Where the rise would be lost in f's rounding, the model is as good as straight.
        rounding = 1e-9 * norm(total.scaled(total.b)) * self._residual_norm
        if not (self.is_profiled and margin**2 > rounding > 0):
            return found.intervals
        from descent_lab.core.references.curves.curve import Curve
        from descent_lab.core.references.profiles import profile_intervals

        root = required(found.covariance).root
        shifts = margin * root @ root.T / norms(root)[:, None]
        shifts[np.isnan(found.standard_errors)] = np.nan
        rise = margin**2 / 2 * float(total.loss.curvature(total.at(self.x)).mean())
        return profile_intervals(Curve.of(total, self.feasible), self.x, shifts, rise, progress)

    def as_json(self) -> dict[str, Any] | None:
        if self.statistics is None:
            return None
        method = "profile" if self.is_profiled else "wald"
        intervals = {"confidence_intervals": self.intervals(), "interval_method": method}
        return self.statistics.as_json() | intervals

    def margins(self, rows: Array) -> Prediction:
        """Return the scores at x* with their 95 % margins, where it `has_statistics`."""
        statistics, model = required(self.statistics), self.design.residuals.model
        if model is None:
            return statistics.predict(rows)
        values, jacobian = model.linearised(self.x, rows)
        return statistics.predict(np.where(self._is_fixed, 0, jacobian))._replace(value=values)

    @np.errstate(all="ignore")
    def band(self, rows: Array) -> Array:
        """Return the prediction on each row, between the 95 % ends for the mean or two NaNs."""
        scores = self.design.scores(rows, self.x)
        margins = self.margins(rows).confidence_margin if self.statistics else math.nan
        return self.design.mean(np.array([scores - margins, scores, scores + margins]))

    @cached_property
    def derived(self) -> dict[str, Derived]:
        """Return the functions of the estimates that the user has asked for, by name."""
        return derive(self.design, self.x, self.statistics)[0] if self.data.derivations else {}

    def remarks(self) -> Iterator[Words]:
        """Yield a sentence on each of a curve's parameters that has no sound error bar."""
        if not (self.has_statistics and self._determinacy):
            return
        yield from self._determinacy.remarks(self.design.names)
        for j in np.flatnonzero(self._is_fixed):
            yield tr_lazy(
                "{name} is held by a constraint, so it has no error bar.", name=self.design.names[j]
            )
        if math.isnan(self._noise) and len(self.data.b) <= self._covariance[1]:
            yield tr_lazy("There are no more rows than parameters, so the noise is unknown.")

    @property
    def has_influence(self) -> bool:
        """Say whether it is a linear fit that weighs every row in full, with rows to spare."""
        system = self.design.system
        is_plain = self.has_statistics and not (self.binding or self.data.loss.is_robust)
        return is_plain and system is not None and len(self.data.b) > (system.exact.rank or 0)

    @cached_property
    @np.errstate(all="ignore")
    def influence(self) -> Influence | None:
        """Return how much each row sways the fit, or None where that can't be known."""
        if not self.has_influence or (covariance := self._covariance[0]) is None:
            return None
        misses, total = self.data.weighted(self.residuals) / self._noise, self.design.residuals
        if not total.loss.is_of_residuals:  # Pearson's residuals
            sizes = np.exp(np.minimum(total.at(self.x), 600) / 2)
            misses = -total.scaled(np.sqrt(total.counted(np.ones(len(sizes)))) * sizes)
        return Influence.of(self._jacobian, covariance, misses)

    @property
    def _is_least_squares(self) -> bool:
        """Say whether x* is the plain solution of a linear least-squares problem."""
        return self.design.residuals.reduced is not None and not self.binding

    @property
    def _residual_norm(self) -> float:
        if self._is_least_squares:  # the exact solve found it in doubled precision
            return required(self.design.system).exact.residual_norm
        return norm(self.design.residuals.at(self.x))

    @cached_property
    def _jacobian(self) -> Any:
        """Return it with each row scaled so that all have the same variance."""
        total = self.design.residuals
        if total.loss.is_of_residuals and total.model is None:
            return total.inputs
        residuals, slopes = total.with_slopes(self.x)
        if total.model is None:
            return total.hessian_root(residuals, slopes)
        return np.where(np.isfinite(slopes).all(axis=0), total.weighted(slopes), 0)

    @cached_property
    def _free_axes(self) -> Array | None:
        """Return columns that span the moves which keep to the binding constraints, if any."""
        if not self.binding:
            return None
        size, lengths = len(self.x), column_lengths(self._jacobian)
        held = [
            j for each in self.binding if len(each.coefficients) == 1 for j in each.coefficients
        ]
        free = np.setdiff1d(np.arange(size), held)
        axes = np.zeros((size, len(free)))
        axes[free, np.arange(len(free))] = 1 / lengths[free]
        rows = [each.normal(size) @ axes for each in self.binding if len(each.coefficients) > 1]
        if not rows or not len(free):
            return axes
        normals = np.array(rows).T
        _, values, turn = np.linalg.svd((normals / column_lengths(normals)).T)
        turn = turn[np.count_nonzero(values > _ROUNDING) :].T
        return np.asarray(axes @ np.where(np.abs(turn) > _ROUNDING, turn, 0))

    @cached_property
    def _is_fixed(self) -> Mask:
        """Say for each reported coefficient whether the constraints leave it no room."""
        if self._free_axes is None or self._covariance[0] is None:
            return np.zeros(len(self.x), bool)
        terms = self.design.reported(np.eye(len(self.x))).T
        room = np.abs(terms @ self._free_axes) > _ROUNDING * np.abs(terms) @ np.abs(self._free_axes)
        return np.asarray(~room.any(axis=1))

    @cached_property
    def _covariance(self) -> tuple[Covariance | None, float]:
        """Return the covariance for unit noise, and the degrees of freedom that the fit uses."""
        system, jacobian = self.design.system, self._jacobian
        if system and system.exact.factor is None:
            rank = None if self.binding else system.exact.rank
            return None, math.nan if rank is None else rank
        if (axes := self._free_axes) is not None and not axes.shape[1]:
            return Covariance(axes), 0
        if system is None:
            covariance = curve_covariance(jacobian if axes is None else jacobian @ axes)
            return covariance.within(axes), covariance.root.shape[1]
        exact, is_a = system.exact, jacobian is system.a
        if axes is not None:  # the factor has the same AᵀA as A, and fewer rows
            jacobian = (required(exact.factor) if is_a else jacobian) @ axes
        if axes is not None or not is_a:
            exact = solve(jacobian, np.zeros(jacobian.shape[0]))
        found = Covariance.of(exact)
        rank = exact.rank if self.binding else system.exact.rank
        return found and found.within(axes), math.nan if rank is None else rank

    @cached_property
    def _noise(self) -> float:
        """Return the deviation of one residual: √(Σr²/(m − n)), or Huber's estimate of the same."""
        total, rows, rank = self.design.residuals, len(self.data.b), self._covariance[1]
        is_given = self.data.is_sigma_absolute and not total.loss.is_robust
        if is_given or not total.loss.is_of_residuals:
            return 1.0
        if not rows > rank:
            return math.nan
        if not total.loss.is_robust:
            return self._residual_norm / math.sqrt(rows - rank)
        curvatures = total.loss.curvature(residuals := total.at(self.x))
        # However small δ is, so many rows lie within it. Only others tell how dense residuals are.
        if curvatures.sum() <= min(rank + 1, rows - 1):
            return math.nan
        share = curvatures.mean()
        correction = 1 + rank / rows * curvatures.var() / share**2
        pull = norm(total.loss.slope(residuals))
        return float(correction * pull / math.sqrt(rows - rank) / share)

    @cached_property
    def _determinacy(self) -> Determinacy | None:
        total, covariance = self.design.residuals, self._covariance[0]
        if total.model is None or covariance is None:
            return None
        return Determinacy(total, self.x, self._jacobian, covariance, self._noise)
