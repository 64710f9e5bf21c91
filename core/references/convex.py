"""This module gives the exact reference of a convex quadratic under constraints."""

from collections.abc import Callable

import numpy as np

from descent_lab.core.basics.arrays import EPSILON, Array, norm
from descent_lab.core.basics.language import tr_lazy
from descent_lab.core.basics.progress import Progress
from descent_lab.core.exact import constrained
from descent_lab.core.exact.columns import Columns
from descent_lab.core.exact.programme import Programme, Solution, Unbounded
from descent_lab.core.problems.composite.convex import penalised_least_squares, rows_across
from descent_lab.core.problems.composite.terms import Terms
from descent_lab.core.problems.feasible import Active
from descent_lab.core.problems.system import accuracy_remarks
from descent_lab.core.problems.objective import Objective
from descent_lab.core.references.reference import Reference

_PRECISE_ENTRIES = 4 * 10**6
_NOT_UNIQUE = tr_lazy(
    "The constrained minimum is not unique. x* is one of them, and error leaves out the "
    "differences between them."
)


def as_programme(terms: Terms, objective: Objective) -> Programme | None:
    """Return the problem as a quadratic programme, if it has constraints and is convex there."""
    if terms.feasible is None:
        return None
    region, zeros = terms.feasible.region, np.zeros(terms.smooth.size)
    weights = terms.lasso * terms.penalised
    if solver := penalised_least_squares(terms.smooth):
        columns = Columns(solver.reduced.matrix, solver.reduced.target)
        return Programme(columns, region, zeros, weights, terms.ridge * terms.penalised)
    if not (objective.is_quadratic and objective.hessian):
        return None
    x = terms.feasible.project(zeros, zeros)
    hessian = objective.hessian(x)
    root = _root(hessian)
    if root is None:
        # A saddle may still curve upward in each direction that the equalities leave open.
        axes = terms.feasible.open_directions(x, zeros, zeros, np.inf)
        reduced = axes @ hessian @ axes.T
        reduced[np.abs(reduced) <= 8 * len(x) * EPSILON * np.abs(hessian).max()] = 0
        if (root := _root(reduced)) is None:
            return None
        root = root @ axes
    return Programme(Columns(root, root @ x), region, objective.gradient(x), weights, zeros)


def programme_reference(
    programme: Programme, terms: Terms, objective: Objective, progress: Progress
) -> Reference | None:
    """Return the reference of a quadratic programme, or None if f falls without end."""
    system = terms.smooth.system
    if system and not (terms.ridge or terms.lasso):
        own = terms.smooth.reference(system.exact.x, "auto", progress)
        if own and own.is_unique and programme.region.contains(own.x):
            return own
    try:
        solution = constrained.solve_programme(programme, progress)
    except Unbounded:
        return None
    x, flat = constrained.other_minima(programme, solution)
    if not np.array_equal(x, solution.x):
        solution = programme.minimise(x, progress)
    x = constrained.polished(programme, solution, _gradient(terms, objective))
    solution, value = solution._replace(x=x), float(objective.value(x))
    if not constrained.is_optimal(programme, solution):
        return Reference(x[None], value, "approximate", tuple(accuracy_remarks(1.0)))
    gaps = _gaps(programme, solution)
    if not len(flat):
        return Reference(x[None], value, gaps=gaps)
    return Reference(x[None], value, "exact", (_NOT_UNIQUE,), rows_across(flat), gaps)


def with_other_minima(terms: Terms, objective: Objective, x: Array) -> Reference:
    """Describe a convex f's constrained minimum, which extends as its quadratic model's does."""
    assert terms.feasible and objective.hessian and objective.proximal
    found = Reference(x[None], float(objective.value(x)))
    if (root := _root(objective.hessian(x))) is None:
        return found
    gradient, weights = objective.gradient(x), terms.lasso * terms.penalised
    # What rounding has left of the gradient would tilt the level directions.
    slopes = gradient - objective.proximal.optimality(x, gradient)
    model = Programme(Columns(root, root @ x), terms.feasible.region, slopes, weights, 0 * x)
    try:
        shortest, flat = constrained.other_minima(model, model.minimise(x))
    except Unbounded:
        return found
    if not len(flat):
        return found
    # Huber's loss is level only as far as its next kink.
    if objective.value(shortest) <= found.objective + 8 * EPSILON * abs(found.objective):
        x = shortest
    return Reference(x[None], float(objective.value(x)), "exact", (_NOT_UNIQUE,), rows_across(flat))


def active_at(objective: Objective, x: Array) -> list[Active]:
    """Return the constraints that are active at a minimum, with their multipliers."""
    proximal = objective.proximal
    if not (proximal and proximal.feasible):
        return []
    gradient = objective.gradient(x)
    # What the last digits of x could change is rounding, and no constraint's doing.
    if linear := objective.residual:
        lengths = linear.column_norms
        noise = 4 * EPSILON * lengths * (norm(linear.target) + norm(lengths * x))
    else:
        noise = np.abs(objective.gradient(x * (1 + 16 * EPSILON)) - gradient)
    return proximal.feasible.active(x, gradient, proximal.weights, noise)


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


def _gradient(terms: Terms, objective: Objective) -> constrained.Gradient:
    """Return the best gradient at hand, less any ridge that the programme holds apart."""
    solver = penalised_least_squares(terms.smooth)
    if solver is None:
        return lambda x, added: objective.gradient(x) + added
    if solver.a.shape[0] * solver.a.shape[1] <= _PRECISE_ENTRIES:
        return constrained.precise_gradient(solver.a, solver.b)
    return lambda x, added: terms.smooth.objective.gradient(x) + added


def _gaps(programme: Programme, solution: Solution) -> Callable[[Array], Array]:
    """Return f − f(x*) as a sum of terms that are none of them negative, so nothing cancels."""
    region, weights, (best, multipliers) = programme.region, programme.weights, solution
    pull = programme.gradient(best) + multipliers @ region.normals
    slopes = np.clip(-pull, *programme.region.subgradients(weights, best))

    def gaps(xs: Array) -> Array:
        offsets = xs - best
        doubled = programme.curvatures_along(offsets)
        kinks = weights * (np.abs(xs) - np.abs(best)) - slopes * offsets
        return np.asarray(doubled / 2 + kinks.sum(axis=-1) + region.slacks(xs) @ multipliers)

    return gaps
