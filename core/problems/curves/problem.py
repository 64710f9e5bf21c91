"""This module poses the problem of fitting a model that is not linear in its unknowns."""

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
from typing_extensions import override

from descent_lab.core.basics.arrays import Array, norms
from descent_lab.core.basics.language import tr, trn
from descent_lab.core.basics.notation import number
from descent_lab.core.basics.progress import Progress
from descent_lab.core.basics.settings import values_of
from descent_lab.core.formula import latex
from descent_lab.core.references.curves.best_minimum import BestMinimum
from descent_lab.core.problems.curves.curvature import greatest_curvature
from descent_lab.core.problems.curves.curve import Curve
from descent_lab.core.problems.curves.fit import CurveFit
from descent_lab.core.problems.model import Model
from descent_lab.core.references.curves.curve import minimum_below
from descent_lab.core.sources.models.refusals import undefined_everywhere
from descent_lab.core.problems.curve_sizes import rough_guess, visible_changes
from descent_lab.core.problems.observations import Observations
from descent_lab.core.problems.loss import SQUARED, Loss
from descent_lab.core.problems.plane import Plane
from descent_lab.core.problems.problem import Evaluation, Problem
from descent_lab.core.references.reference import Reference
from descent_lab.core.problems.scale import ProblemScale, scale_from

if TYPE_CHECKING:
    from descent_lab.core.problems.composite.terms import Terms

CONTOUR_ROWS = 500
"""Past so many rows, the contours are estimated from this many."""


class CurveFitting(Problem):
    """A curve-fitting problem searches for its best minimum as it is built."""

    curve_fit: CurveFit

    def __init__(self, model: Model, data: Observations, progress: Progress) -> None:
        curve = Curve(model, np.asfortranarray(data.a), data.b, data.scales)
        curve = replace(curve, loss=_tuned(data.loss, curve, progress))
        self._best = BestMinimum(curve)
        found = self._best.searched(progress)
        rough = rough_guess(curve, found.x) if found else None
        stride = 1.0 if rough is None else float(visible_changes(curve, rough).min())
        super().__init__(model.names, curve.objective(stride), _objective_text(curve, data))
        self.observations = replace(data, loss=curve.loss)
        self.curve_fit, self._rough = CurveFit(curve, self.observations), rough
        self.gradient_text = r"J^\top r" if curve.loss == SQUARED else r"J^\top ρ'(r)"
        self.facts = (trn("{count:,} row", "{count:,} rows", len(data.b)),)
        self.facts += tuple(f"δ = {number(value, 4)}" for value in values_of(curve.loss).values())
        self.notices, self.reference_below = data.notices, self._best.below

    @override
    def default_start(self, seed: int) -> Array:
        if self._rough is None:
            raise undefined_everywhere(self.curve_fit.curve, self.curve_fit.data)
        return self._rough

    @override
    def random_start(self, generator: np.random.Generator) -> Array:
        rough = self.default_start(0)
        return rough + visible_changes(self.curve_fit.curve, rough) * generator.uniform(
            -1.9, 1.9, self.size
        )

    @override
    def scale(self, start: Array, batch_size: int | None) -> ProblemScale:
        curvature = greatest_curvature(self.curve_fit.curve, start, batch_size)
        own = super().scale(start, batch_size)
        return scale_from(self.objective.gradient(start), max(own.curvature, curvature))

    @override
    def reference(self, start: Array, method: str, progress: Progress) -> Reference | None:
        return self._best.reference(start, progress)

    @override
    def minima_under(self, terms: "Terms") -> BestMinimum | None:
        bounded = self.curve_fit.under(terms)
        return BestMinimum(bounded.curve) if bounded.is_ordinary else None

    @override
    def evaluate(self, xs: Array) -> Evaluation:
        fit, curve = self.curve_fit, self.curve_fit.curve

        def of_block(block: Array) -> Array:
            residuals, jacobian = curve.linearised(block)
            gradients = curve.gradient_from(residuals, jacobian)
            return np.column_stack([curve.cost(residuals), norms(residuals), gradients])

        columns = curve.in_blocks(of_block, xs)
        measures = {"objective": columns[:, 0], "residual_norm": columns[:, 1]}
        return Evaluation(columns[:, 2:], measures | fit.measures(xs))

    @override
    def heights_over(self, plane: Plane) -> Callable[[Array], Array]:
        curve, focus = self.curve_fit.curve, plane.focus
        if focus is None or len(curve.b) <= CONTOUR_ROWS:
            return super().heights_over(plane)
        # Some rows give the shape, and all of them the height and the slope at x*.
        rows = np.random.default_rng(0).choice(len(curve.b), CONTOUR_ROWS, replace=False)
        few, share = curve.on_rows(rows), len(curve.b) / CONTOUR_ROWS
        level = curve.value(focus) - share * few.value(focus)
        tilt = curve.gradient(focus) - share * few.gradient(focus)

        def heights(places: Array) -> Array:
            xs = plane.lift(places)
            return share * few.value(xs) + level + (xs - focus) @ tilt

        return heights

    @override
    def summary(self) -> dict[str, Any]:
        data, model = self.curve_fit.data, self.curve_fit.curve.model
        held_out = len(data.held_out.b) if data.held_out else 0
        counts = {"rows": self.rows, "held_out_rows": held_out}
        return counts | {"fixed": model.held} | values_of(data.loss)


def _tuned(loss: Loss, curve: Curve, progress: Progress) -> Loss:
    """Let a robust loss choose its threshold, from the residuals of fits that it asks for."""
    fits: list[Array] = []

    def residuals_under(tried: Loss) -> Array:
        under = replace(curve, loss=tried)
        # Outliers may have drawn the first fit into the wrong basin, so the second searches too.
        if len(fits) < 2:
            found = BestMinimum(under).searched(progress)
        else:
            found = minimum_below(
                under, fits[-1], lambda: progress(tr("Finding the minimum"), None)
            )
        if found is None:
            return under.scaled(under.b)
        fits.append(found.x)
        return under.residuals(found.x)

    return loss.tuned(residuals_under)


def _objective_text(curve: Curve, data: Observations) -> str:
    is_weighted = curve.scales is not None
    if curve.loss == SQUARED:
        total = r"\frac{1}{2}\sum w r^2" if is_weighted else r"\frac{1}{2}\sum r^2"
    else:
        total = r"\sum ρ(\sqrt{w}\,r)" if is_weighted else r"\sum ρ(r)"
    return rf"{total},\; r = {curve.model.markup} - {latex.column(data.target_name)}"
