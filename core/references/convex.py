"""The one minimum of a convex problem, or the proof that it has none."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from typing_extensions import override

from descent_lab.core.basics.arrays import EPSILON, Array
from descent_lab.core.basics.errors import Progress, quietly
from descent_lab.core.basics.language import tr_lazy
from descent_lab.core.exact import constrained, direct
from descent_lab.core.exact.active_face import Columns
from descent_lab.core.exact.penalised import PenalisedLeastSquares
from descent_lab.core.exact.programme import Programme, Solution, Unbounded
from descent_lab.core.problems.objective import Objective
from descent_lab.core.problems.problem import Composition, Problem, required
from descent_lab.core.references import losses
from descent_lab.core.references.newton import smooth_minimum
from descent_lab.core.references.reference import (
    NOT_FOUND,
    Minima,
    NoMinimum,
    Reference,
    approximate_at,
    exact_at,
    on_accuracy,
    rank_remarks,
)

FULL_DIGITS = 12
"""A direct method that gets fewer digits than this is said to have lost some."""
_TRUSTED_ERROR = 1e-8
"""An x* with a larger relative error than this is not taken to be a minimum."""
_PRECISE_ENTRIES = 4 * 10**6
_MAX_ROW_SPACE = 4000
_SHARED_BY_LASSO = tr_lazy(
    "The minimum is not unique: the lasso can share a weight among dependent columns in many "
    "ways. x* is one of them, and error leaves out the differences between them."
)
_NOT_UNIQUE = tr_lazy(
    "The constrained minimum is not unique. x* is one of them, and error leaves out the "
    "differences between them."
)
_ENDLESS = tr_lazy("f falls without end, so it has no minimum.")
_UNBOUNDED = tr_lazy("f falls without end within the constraints, so it has no minimum.")
_NOT_DIRECT = tr_lazy(
    "The direct methods solve plain least squares, so x* comes from the automatic one here."
)


def is_solvable(problem: Problem) -> bool:
    """Say whether a problem is linear in its data, or a quadratic that needs no search."""
    if problem.linear:
        return True
    if not problem.objective.is_quadratic:
        return False
    return problem.composition is None or _quadratic_programme(problem) is not None


class ConvexMinima(Minima):
    """The minimum of a problem that `is_solvable`, which is the same from any start."""

    def __init__(self, problem: Problem, smooth: Minima | None) -> None:
        super().__init__(problem, smooth)
        self.is_convex = bool(problem.linear or problem.composition or problem.curvatures)
        self._found: list[Reference | None] = []

    @override
    @np.errstate(all="ignore")
    def reference(
        self, points: Sequence[Array] = (), progress: Progress = quietly
    ) -> Reference | None:
        if not self._found:
            try:
                self._found.append(self._solved(progress))
            except NoMinimum as finding:
                self.why_none, self.is_separable = finding.reason, finding.is_separable
                self._found.append(None)
        return self._found[0]

    def _solved(self, progress: Progress) -> Reference:
        problem, whole = self.problem, self.problem.composition
        design, objective = problem.design, problem.objective
        if design and not objective.is_quadratic:
            found = losses.reference(problem, self.smooth, progress)
            if whole is None or whole.ridge or found.kind != "exact":
                return found
            is_sole = required(problem.linear).exact.rank == problem.size
            return found if is_sole else _with_other_minima(objective, found.x)
        if whole is None:
            return _of_system(problem) if problem.linear else _of_quadratic(problem)
        if whole.feasible and not whole.is_penalised and problem.linear:
            own = self.smooth.reference((), progress)
            if own and own.is_unique and whole.feasible.region.contains(own.x):
                return own
        solver = design.penalised_solver if design else None
        if solver and not whole.feasible:
            return _of_penalised(problem, solver, progress)
        if programme := _quadratic_programme(problem):
            return _of_programme(problem, programme, progress)
        if (x := smooth_minimum(objective, np.zeros(problem.size), progress)) is None:
            raise NoMinimum(NOT_FOUND)
        return exact_at(objective, x)


def by_method(problem: Problem, usual: Reference, method: str, progress: Progress) -> Reference:
    """Return x* as the direct method that the user chose finds it."""
    if method == "auto":
        return usual
    system = problem.linear
    if system is None or problem.composition or not problem.objective.is_quadratic:
        return usual.with_remark(_NOT_DIRECT)
    x = direct.solve_directly(method, system.a, system.b, system.exact, progress)
    above = float(required(problem.objective.excess)(usual.x, x[None] - usual.x)[0])
    found = replace(usual, points=x[None], objective=usual.objective + above, kind="exact")
    if (digits := direct.correct_digits(x, usual.x)) >= FULL_DIGITS:
        return found
    lost = tr_lazy(
        "{method} has lost digits: only about {digits:.0f} of 16 are right. "
        "The automatic method keeps them.",
        method=direct.METHODS[method].title,
        digits=digits,
    )
    return found.with_remark(lost)


def _of_system(problem: Problem) -> Reference:
    exact, form = required(problem.linear).exact, problem.objective.form
    least = -float(exact.x @ form.target) if form else exact.residual_norm * exact.residual_norm
    remarks = tuple(rank_remarks(exact))
    found = exact_at(problem.objective, exact.x, remarks, exact.row_space, least / 2)
    if exact.accuracy is None:
        return found
    gaps = found.gaps if exact.accuracy < _TRUSTED_ERROR else None
    return replace(found, kind="approximate", gaps=gaps).with_remark(on_accuracy(exact.accuracy))


def _of_quadratic(problem: Problem) -> Reference:
    form = required(required(problem.surface).form)
    if form.minimiser is None:
        raise NoMinimum(_ENDLESS)
    shortest = tr_lazy("The minimum is not unique: x* is the one of least norm.")
    remarks = () if form.row_space is None else (shortest,)
    return exact_at(problem.objective, form.minimiser, remarks, form.row_space, form.least_value)


def _of_penalised(problem: Problem, solver: PenalisedLeastSquares, progress: Progress) -> Reference:
    whole, objective = Composition.of(problem), problem.objective
    x, accuracy = solver.solve(whole.ridge, whole.lasso, progress)
    if accuracy is not None:
        return approximate_at(objective, x, accuracy)
    if whole.ridge or required(problem.linear).exact.rank == len(x):
        return exact_at(objective, x)
    lasso = solver.lasso(whole.lasso, 0.0)
    return _among(objective, *constrained.other_minima(lasso, Solution(x, np.empty(0))))


def _quadratic_programme(problem: Problem) -> Programme | None:
    """Return a composite quadratic as a programme, if it is convex on its feasible set."""
    whole, objective, zeros = Composition.of(problem), problem.objective, np.zeros(problem.size)
    weights = whole.lasso * whole.penalised
    region = objective.proximal_part(problem.size).region
    if problem.design and (solver := problem.design.penalised_solver):
        columns = Columns(solver.reduced.matrix, solver.reduced.target)
        return Programme(columns, region, zeros, weights, whole.ridge * whole.penalised)
    if objective.hessian is None:
        return None
    x = objective.proximal_step(zeros, 0.0)
    hessian = objective.hessian(x)
    root = _root(hessian)
    if root is None and whole.feasible:
        # A saddle may still curve upward in each direction that the equalities leave open.
        axes = whole.feasible.open_directions(x, zeros, zeros, np.inf)
        reduced = axes @ hessian @ axes.T
        reduced[np.abs(reduced) <= 8 * len(x) * EPSILON * np.abs(hessian).max()] = 0
        root = None if (within := _root(reduced)) is None else within @ axes
    if root is None:
        return None
    return Programme(Columns(root, root @ x), region, objective.gradient(x), weights, zeros)


def _of_programme(problem: Problem, programme: Programme, progress: Progress) -> Reference:
    objective = problem.objective
    try:
        solution = constrained.solve_programme(programme, progress)
    except Unbounded:
        raise NoMinimum(_UNBOUNDED if Composition.of(problem).feasible else _ENDLESS) from None
    x, flat = constrained.other_minima(programme, solution)
    if not np.array_equal(x, solution.x):
        solution = programme.minimise(x, progress)
    x = constrained.polished(programme, solution, _best_gradient(problem))
    if not constrained.is_optimal(programme, solution._replace(x=x)):
        return approximate_at(objective, x, 1.0)
    return _among(objective, x, flat, solution.multipliers)


def _with_other_minima(objective: Objective, x: Array) -> Reference:
    """Describe a loss's minimum, which extends as that of its quadratic model does."""
    proximal, gradient = objective.proximal_part(len(x)), objective.gradient(x)
    if (root := _root(required(objective.hessian)(x))) is None:
        return exact_at(objective, x)
    # What rounding has left of the gradient would tilt the level directions.
    slopes = gradient - proximal.optimality(x, gradient)
    model = Programme(Columns(root, root @ x), proximal.region, slopes, proximal.weights, 0 * x)
    try:
        shortest, flat = constrained.other_minima(model, model.minimise(x))
    except Unbounded:
        return exact_at(objective, x)
    # Huber's loss is level only as far as its next kink.
    is_level = objective.value(shortest) <= (1 + 8 * EPSILON) * objective.value(x)
    return _among(objective, shortest if len(flat) and is_level else x, flat)


def _among(
    objective: Objective, x: Array, flat: Array, multipliers: Array | None = None
) -> Reference:
    """Describe a minimum from which others extend along these orthonormal rows, if any."""
    if not len(flat):
        return exact_at(objective, x, multipliers=multipliers)
    across = None
    if len(x) <= _MAX_ROW_SPACE:
        across = np.linalg.qr(flat.T, mode="complete").Q.T[len(flat) :]
    remark = _NOT_UNIQUE if objective.proximal_part(len(x)).feasible else _SHARED_BY_LASSO
    return exact_at(objective, x, (remark,), across, multipliers=multipliers)


def _root(hessian: Array) -> Array | None:
    """Return R with RᵀR = H, or None if H curves downward by more than rounding."""
    sizes = np.sqrt(np.abs(hessian.diagonal()))
    sizes[sizes == 0] = 1.0
    curvatures, axes = np.linalg.eigh(hessian / sizes / sizes[:, None])
    rounding = 4 * len(hessian) * EPSILON * np.abs(curvatures).max(initial=0)
    if (curvatures < -rounding).any():
        return None
    roots = np.sqrt(np.where(curvatures > rounding, curvatures, 0.0))
    root = (axes * roots).T * sizes * (hessian.diagonal() != 0)
    return root if len(root) else np.zeros((1, 0))


def _best_gradient(problem: Problem) -> constrained.Gradient:
    """Return the best gradient at hand, less any ridge that the programme holds apart."""
    system = problem.design and problem.design.system
    if system and system.a.shape[0] * system.a.shape[1] <= _PRECISE_ENTRIES:
        return constrained.precise_gradient(system.a, system.b)
    return lambda x, added: (problem.smooth if system else problem).objective.gradient(x) + added
