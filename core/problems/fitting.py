"""This module poses the problem of minimising ½‖Ax − b‖²."""

from collections.abc import Callable
from typing import Any

import numpy as np
from typing_extensions import override

from descent_lab.core.basics.arrays import Array, squares
from descent_lab.core.basics.progress import Progress
from descent_lab.core.problems.design import LinearFit
from descent_lab.core.problems.linear.objective import least_squares_objective, row_batches
from descent_lab.core.problems.system import LinearSystem
from descent_lab.core.problems.plane import Plane
from descent_lab.core.problems.problem import Evaluation, Problem, required
from descent_lab.core.references.reference import Reference
from descent_lab.core.problems.scale import ProblemScale, scale_from


class LeastSquares(Problem):
    """A least-squares problem has its solvers step on R and Qᵀb, where those are cheaper."""

    gradient_text = r"A^\top(Ax^{(k)} - b)"
    system: LinearSystem
    fit: LinearFit
    curvatures: tuple[float, float]

    def __init__(self, fit: LinearFit) -> None:
        self.fit, self.system, exact = fit, fit.system, fit.system.exact
        objective = least_squares_objective(*exact.reduced)._replace(
            mini_batches=row_batches(self.system.a, self.system.b), penalised=fit.penalised
        )
        if fit.data.scales is None:
            objective = objective._replace(curvature_text=r"\|A{d}\|^2")
        super().__init__(fit.names, objective, r"\frac{1}{2}\|Ax - b\|^2")
        if fit.data.scales is not None:
            self.objective_text = r"\frac{1}{2}\sum_i w_i (a_i^\top x - b_i)^2"
            self.gradient_text = r"A^\top W(Ax^{(k)} - b)"
        self.observations = fit.data
        smallest, largest = exact.smallest_singular_value, exact.largest_singular_value
        self.curvatures = (smallest * smallest, largest * largest)
        self.stiffest_direction = exact.stiffest_direction
        self.facts, self.notices = self.system.facts, fit.notices

    @override
    def random_start(self, generator: np.random.Generator) -> Array:
        # As far out as x* lies, or the start would look like zero or dwarf the picture.
        spread = float(np.abs(self.system.exact.x).max()) or 1.0
        return spread * super().random_start(generator)

    @override
    def scale(self, start: Array, batch_size: int | None) -> ProblemScale:
        curvature = self.system.greatest_curvature(batch_size)
        return scale_from(self.objective.gradient(start), curvature)

    @override
    def reference(self, start: Array, method: str, progress: Progress) -> Reference:
        return self.system.reference(method, progress)

    @override
    def evaluate(self, xs: Array) -> Evaluation:
        linear = required(self.objective.residual)
        residuals = linear.at(xs)
        values = 0.5 * squares(residuals) + self.system.exact.reduced.offset
        measures = {"objective": values, "residual_norm": np.sqrt(2 * values)}
        return Evaluation(linear.transposed_times(residuals), measures | self.fit.measures(xs))

    @override
    def heights_over(self, plane: Plane) -> Callable[[Array], Array]:
        centre = plane.project(self.system.exact.x)
        shape = np.linalg.qr(self.system.images(plane.axes).T).R.T
        return lambda places: 0.5 * squares((places - centre) @ shape)

    @override
    def reported(self, x: Array) -> Array:
        return self.fit.reported(x)

    @override
    def summary(self) -> dict[str, Any]:
        return self.fit.summary()
