"""Solving Ax = b for a symmetric positive definite A, without squaring it."""

from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
from typing_extensions import override

from descent_lab.core.basics.arrays import Array, dense, norms
from descent_lab.core.basics.errors import InputError, Progress
from descent_lab.core.basics.language import tr
from descent_lab.core.exact.auto import solve
from descent_lab.core.exact.definite import definite_solver
from descent_lab.core.problems.objective import Evaluation, Objective
from descent_lab.core.problems.observations import Observations
from descent_lab.core.problems.problem import Problem, required
from descent_lab.core.problems.products import SymmetricForm
from descent_lab.core.problems.scale import ProblemScale, scale_from
from descent_lab.core.problems.system import LinearSystem

_MAX_DENSE_HESSIAN = 2000


class DefiniteSystem(Problem):
    """A definite system has A itself for its Hessian, so its singular values are its curvatures."""

    gradient_text = "Ax^{(k)} - b"
    curvatures: tuple[float, float]
    linear: LinearSystem

    def __init__(self, data: Observations, progress: Progress) -> None:
        self.linear = LinearSystem(data.a, data.b, exact := solve(data.a, data.b, progress))
        if exact.rank is not None and exact.rank < len(data.b):
            raise InputError(
                tr(
                    "A is singular, not positive definite: its rank is {rank:,} of {size:,}.",
                    rank=exact.rank,
                    size=len(data.b),
                )
            )
        self._form = SymmetricForm.of(data.a, data.b)
        super().__init__(data.names, _objective(self._form), r"\frac{1}{2}x^\top Ax - b^\top x")
        model = tr("Ax = {name}, as a system", name=data.target_name)
        self.observations = replace(data, model=model)
        self.curvatures = self.linear.singular_values
        self.facts, self.notices = self.linear.facts, data.notices

    @override
    def scale(self, start: Array, batch_size: int | None) -> ProblemScale:
        return scale_from(self.objective.gradient(start), self.curvatures[1])

    @override
    def evaluate(self, xs: Array) -> Evaluation:
        gradients = self._form.gradient(xs)
        values = (np.vecdot(xs, gradients) - xs @ self._form.target) / 2
        return Evaluation(gradients, {"objective": values, "residual_norm": norms(gradients)})

    @override
    def summary(self) -> dict[str, Any]:
        exact = self.linear.exact
        return {"rows": self.size, "rank": exact.rank, "condition": exact.condition, "system": True}


def _objective(form: SymmetricForm) -> Objective:
    solver, hessian = cache(lambda: definite_solver(form.matrix)), cache(lambda: dense(form.matrix))
    is_small = len(form.target) <= _MAX_DENSE_HESSIAN
    return Objective(
        value=lambda x: np.vecdot(x, form.times(x) / 2 - form.target),
        gradient=form.gradient,
        work=form.work,
        curvature_along=lambda direction: float(direction.dot(form.times(direction))),
        hessian=(lambda x: hessian()) if is_small else None,
        hessian_solve=lambda x, gradient: required(solver())(gradient),
        form=form,
        excess=lambda x, moves: np.abs(np.vecdot(moves, form.times(moves))) / 2,
        curvature_text=r"{d}^\top A{d}",
    )
