"""The problem of fitting any model to data, under any loss."""

from typing import Any

import numpy as np
from typing_extensions import override

from descent_lab.core.basics.arrays import Array, norm, norms, squares
from descent_lab.core.basics.language import Words, trn
from descent_lab.core.basics.notation import number, tex
from descent_lab.core.basics.settings import values_of
from descent_lab.core.formula import latex
from descent_lab.core.problems.classifier import LinearClassifier
from descent_lab.core.problems.design import Design
from descent_lab.core.problems.loss import SQUARED
from descent_lab.core.problems.objective import Evaluation
from descent_lab.core.problems.problem import Problem
from descent_lab.core.problems.scale import (
    ProblemScale,
    greatest_curvature,
    scale_from,
    visible_changes,
)


class Fitting(Problem):
    design: Design

    def __init__(self, design: Design) -> None:
        data, system = design.data, design.system
        self.design, self.observations, self.linear = design, data, system
        objective = design.residuals.objective()._replace(penalised=design.penalised)
        if objective.residual and data.scales is None:
            objective = objective._replace(curvature_text=r"\|A{d}\|^2")
        objective_text, self.gradient_text = _formulas(design)
        super().__init__(design.names, objective, objective_text)
        self.notices = data.notices
        facts: list[Words] = [trn("{count:,} row", "{count:,} rows", len(data.b))]
        thresholds = (f"δ = {number(value, 4)}" for value in values_of(data.loss).values())
        self.facts = (*(system.facts if system else facts), *thresholds)
        if system and objective.residual:
            least, greatest = system.singular_values
            self.curvatures = least * least, greatest * greatest
        if not data.loss.is_of_residuals:
            self.classifier = LinearClassifier(design)

    @override
    def scale(self, start: Array, batch_size: int | None) -> ProblemScale:
        residuals, gradient = self.design.residuals, self.objective.gradient(start)
        if system := self.linear:
            curvature = residuals.loss.greatest_curvature * system.greatest_curvature(batch_size)
            # Along a line a convex f has one valley, so the stride need only be of the right size.
            stride = (norm(system.b) or 1.0) / (system.singular_values[1] or 1.0)
        else:
            nearby = greatest_curvature(residuals, start, batch_size)
            curvature = max(super().scale(start, batch_size).curvature, nearby)
            stride = float(visible_changes(residuals, start).min())
        return scale_from(gradient, curvature)._replace(stride=stride)

    @override
    def evaluate(self, xs: Array) -> Evaluation:
        total, measures = self.design.residuals, self.design.measures(xs)
        if total.reduced and (linear := self.objective.residual):
            residuals = linear.at(xs)
            values = 0.5 * squares(residuals) + total.reduced.offset
            own = {"objective": values, "residual_norm": np.sqrt(2 * values)}
            return Evaluation(linear.transposed_times(residuals), own | measures)

        def of_block(block: Array) -> Array:
            residuals, slopes = total.with_slopes(block)
            gradients = total.gradient_from(residuals, slopes)
            return np.column_stack([total.total(residuals), norms(residuals), gradients])

        columns = total.in_blocks(of_block, xs)
        own = {"objective": columns[:, 0]}
        if total.loss.is_of_residuals:
            own["residual_norm"] = columns[:, 1]
        return Evaluation(columns[:, 2:], own | measures)

    @override
    def summary(self) -> dict[str, Any]:
        design, data = self.design, self.design.data
        held_out = len(data.held_out.b) if data.held_out else 0
        found: dict[str, Any] = {"rows": len(data.b), "held_out_rows": held_out}
        if system := design.system:
            found |= {"rank": system.exact.rank, "condition": system.exact.condition}
            found |= {"standardised": design.scaling is not None, "centres": design.centres}
        if data.typed_model:
            found["fixed"] = data.typed_model.held
        if data.loss != SQUARED:
            found |= {"loss": data.loss.name} | values_of(data.loss)
        return found


def _formulas(design: Design) -> tuple[str, str]:
    """Return f and its gradient in LaTeX."""
    data, loss = design.data, design.data.loss
    is_weighted, miss = data.scales is not None, r"a_i^\top x - b_i"
    w, big_w = ("w_i", "W") if is_weighted else ("", "")
    if model := design.residuals.model:
        total = r"\sum ρ(\sqrt{w}\,r)" if is_weighted else r"\sum ρ(r)"
        if loss == SQUARED:
            total = r"\frac{1}{2}\sum w r^2" if is_weighted else r"\frac{1}{2}\sum r^2"
        text = rf"{total},\; r = {model.markup} - {latex.column(data.target_name)}"
        return text, r"J^\top r" if loss == SQUARED else r"J^\top ρ'(r)"
    if not loss.is_of_residuals:
        text = rf"\sum_i {w}[\ln(1 + e^{{a_i^\top x}}) - b_i a_i^\top x]"
        return text, rf"A^\top {big_w}(σ(Ax^{{(k)}}) - b)"
    if loss.is_robust:
        gradient = r"A^\top \operatorname{clip}(Ax^{(k)} - b, ±δ)"
        if is_weighted:
            miss = rf"\sqrt{{w_i}}({miss})"
            gradient = r"A^\top \sqrt{W} \operatorname{clip}(\sqrt{W}(Ax^{(k)} - b), ±δ)"
        return rf"\sum_i H_{{{tex(loss.threshold, 3)}}}({miss})", gradient
    if is_weighted:
        return rf"\frac{{1}}{{2}}\sum_i w_i ({miss})^2", r"A^\top W(Ax^{(k)} - b)"
    return r"\frac{1}{2}\|Ax - b\|^2", r"A^\top(Ax^{(k)} - b)"
