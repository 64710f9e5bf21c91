"""This module solves Ax = b for a symmetric positive definite A, without squaring it."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, Self

import numpy as np
from typing_extensions import override

from descent_lab.core.basics.arrays import Array, norms
from descent_lab.core.basics.errors import InputError
from descent_lab.core.basics.language import tr, tr_lazy
from descent_lab.core.basics.matrices import dense
from descent_lab.core.basics.progress import Progress
from descent_lab.core.basics.settings import Switch, setting
from descent_lab.core.exact.auto import solve
from descent_lab.core.exact.definite import definite_solver
from descent_lab.core.files.choice import Choice
from descent_lab.core.files.workspace import Workspace
from descent_lab.core.sources.data_modifier import DataModifier
from descent_lab.core.problems.observations import Observations
from descent_lab.core.problems.system import LinearSystem
from descent_lab.core.problems.loss import SQUARED
from descent_lab.core.sources.modifier import Suggestion
from descent_lab.core.problems.objective import Objective
from descent_lab.core.problems.plane import Plane
from descent_lab.core.problems.problem import Evaluation, Problem, required
from descent_lab.core.references.reference import Reference
from descent_lab.core.problems.scale import ProblemScale, scale_from
from descent_lab.core.problems.symmetric import SymmetricForm

_MAX_DENSE_HESSIAN = 2000


@dataclass(frozen=True)
class AsSystem(DataModifier):
    """This modifier minimises ½xᵀAx − bᵀx, whose condition number is A's and not its square."""

    title = tr_lazy("System Ax = b")
    help = tr_lazy("For a symmetric positive definite A: minimise ½xᵀAx − bᵀx.")
    system: bool = setting(Switch(tr_lazy("minimise ½xᵀAx − bᵀx"), help), False)

    @classmethod
    @override
    def obstacle(cls, problem: Problem) -> str | None:
        if (data := problem.observations) is None:
            return super().obstacle(problem)
        return _conflict(data) or data.why_not_definite

    @classmethod
    @override
    def suited_to(cls, problem: Problem) -> Self:
        return cls(system=True)

    @classmethod
    @override
    def suggestion(cls, problem: Problem, reference: Reference | None) -> Suggestion | None:
        system = problem.system
        if not system or problem.size < 2 or system.exact.rank != problem.size:
            return None
        if cls.obstacle(problem) or (problem.fit and problem.fit.is_standardised):
            return None
        reason = tr("A is symmetric positive definite. Least squares squares its condition number.")
        return Suggestion(reason, tr("Solve it as a system"), cls(system=True))

    @override
    def choose(self, choice: Choice, workspace: Workspace, aside: tuple[str, ...]) -> Choice:
        return replace(choice, intercept=bool(choice.intercept)) if self.system else choice

    @override
    def shape(self, data: Observations) -> Observations:
        if self.system and (reason := _conflict(data) or data.why_not_definite):
            raise InputError(reason)
        return data

    @override
    def pose(self, data: Observations, standardise: bool, progress: Progress) -> Problem | None:
        if not self.system:
            return None
        if standardise:
            raise InputError(
                tr(
                    "Standardising the columns would spoil A's symmetry. "
                    "Give a solver precondition=true instead."
                )
            )
        return DefiniteSystem(data, progress)


def _conflict(data: Observations) -> str | None:
    if data.scales is None and data.loss is SQUARED and not (data.held_out or data.typed_model):
        return None
    return tr("A system takes no model, weights, loss or held-out rows.")


class DefiniteSystem(Problem):
    """A definite system has A itself for its Hessian, so its singular values are its curvatures."""

    gradient_text = "Ax^{(k)} - b"
    curvatures: tuple[float, float]

    def __init__(self, data: Observations, progress: Progress) -> None:
        self._solved = LinearSystem(data.a, data.b, exact := solve(data.a, data.b, progress))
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
        self.curvatures = (exact.smallest_singular_value, exact.largest_singular_value)
        self.stiffest_direction = exact.stiffest_direction
        self.facts, self.notices = self._solved.facts, data.notices

    @override
    def scale(self, start: Array, batch_size: int | None) -> ProblemScale:
        return scale_from(self.objective.gradient(start), self.curvatures[1])

    @override
    def reference(self, start: Array, method: str, progress: Progress) -> Reference:
        found, best = self._solved.reference(method, progress), self._solved.exact.x

        def gaps(xs: Array) -> Array:
            offsets = xs - best
            return np.asarray(np.abs(np.vecdot(offsets, self._form.times(offsets))) / 2)

        lowest = -0.5 * float(best @ self._form.target) + float(gaps(found.points)[0])
        return replace(found, objective=lowest, gaps=found.gaps and gaps)

    @override
    def evaluate(self, xs: Array) -> Evaluation:
        gradients = self._form.gradient(xs)
        values = (np.vecdot(xs, gradients) - xs @ self._form.target) / 2
        return Evaluation(gradients, {"objective": values, "residual_norm": norms(gradients)})

    @override
    def heights_over(self, plane: Plane) -> Callable[[Array], Array]:
        centre = plane.project(self._solved.exact.x)
        curvature = self._form.times(plane.axes) @ plane.axes.T
        return lambda places: 0.5 * np.vecdot((places - centre) @ curvature, places - centre)

    @override
    def summary(self) -> dict[str, Any]:
        exact = self._solved.exact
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
        curvature_text=r"{d}^\top A{d}",
    )
