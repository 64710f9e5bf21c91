"""Chooses where an experiment's runs start, and the plane in which their paths are drawn."""

from itertools import chain
from typing import NamedTuple

import numpy as np

from descent_lab.core.basics.arrays import EPSILON, Array, norms
from descent_lab.core.basics.errors import InputError, Progress
from descent_lab.core.basics.language import tr, tr_lazy, trn
from descent_lab.core.experiment.description import Experiment
from descent_lab.core.formula.names import values_by_place
from descent_lab.core.problems.formula import finite
from descent_lab.core.problems.plane import WHOLE_PLANE, Plane, plane_of, plane_through
from descent_lab.core.problems.problem import Problem, required
from descent_lab.core.problems.residuals import Residuals
from descent_lab.core.problems.scale import visible_changes
from descent_lab.core.problems.surface import Region, Surface
from descent_lab.core.references.reference import Minima, Reference
from descent_lab.core.sources.known_truth import read_x_variable, unknowns_counted
from descent_lab.core.sources.models.refusals import undefined_everywhere


def curve_axes(problem: Problem, chosen: str) -> tuple[int, int] | None:
    """Return the places of the two parameters that a curve's paths are drawn over.

    Unless both are chosen, they are one that scales the curve and one that bends it.
    """
    if problem.curve is None or problem.size < 2:
        return None
    linear = problem.curve.linear
    named = [problem.names.index(name) for name in chosen.split(",") if name in problem.names]
    bending = [place for place in range(problem.size) if place not in linear]
    across, up, *_ = dict.fromkeys([*named, *linear[:1], *bending])
    return across, up


def plane_for(
    problem: Problem, start: Array, reference: Reference | None, axes: tuple[int, int] | None
) -> Plane | None:
    """Return the plane in which paths are drawn, if the problem has one worth drawing."""
    if problem.curve and axes:
        return plane_of(axes, reference.x if reference else start)
    if problem.size == 2:
        return WHOLE_PLANE
    if problem.size < 2 or reference is None:
        return None
    if problem.linear:
        return plane_through(start, reference.x, problem.linear.exact.stiffest_direction)
    if problem.surface:
        hessian = finite(problem.surface.function.derivatives(reference.x)[2])
        return plane_through(start, reference.x, np.linalg.eigh(hessian).eigenvectors[:, -1])
    return None


def first_view(surface: Surface, known: Reference | None) -> Region:
    """Return a formula's usual view, or a cube round its start and the minima nearest to that."""
    if surface.view:
        return surface.view
    fine = surface.grain
    start = surface.start / fine
    if known is None:
        centre, half = start / 2, max(3.0, float(np.abs(start).max()))
    else:
        points = known.points / fine
        nearest = points[np.argsort(norms(points - start))[:6]]
        shown = np.vstack([start, nearest, points[0]])
        centre = (shown.min(axis=0) + shown.max(axis=0)) / 2
        margin = 0.35 * np.abs(nearest[0] - start).max()
        half = float(0.55 * np.ptp(shown, axis=0).max() + margin) or 1.0
    return Region((centre - half) * fine, (centre + half) * fine)


START_FROM_MINIMUM = tr_lazy("The start was made from x*.")
_STARTS_TRIED = 100
_TRIAL_ROWS, _TRIAL_STEPS = 2000, 150
_PLACES_IN_A_PAIR = {"x": 0, "y": 1, "x₁": 0, "x₂": 1}


class Start(NamedTuple):
    """A start is the one thing that a solver may be given which was made from x*, and says so."""

    x: Array
    is_from_minimum: bool = False


def chosen_start(minima: Minima, experiment: Experiment, progress: Progress) -> Start:
    """Return the point that an experiment's start stands for, or raise `InputError`."""
    problem, seed = minima.problem, experiment.seed
    match experiment.start:
        case "zero":
            return Start(np.zeros(problem.size))
        case "random":
            return _random_start(minima, np.random.default_rng(seed), progress)
        case "default":
            return _default_start(minima, seed, progress)
        case str() as name:
            return Start(_start_in_variable(problem, name))
        case dict() as named:
            places = values_by_place(named, problem.names)
            rest = Start(np.zeros(problem.size))
            if len(places) < problem.size:
                rest = _default_start(minima, seed, progress)
            rest.x[list(places)] = list(places.values())
            return rest
        case tuple() as values if len(values) == problem.size:
            return Start(np.array(values, dtype=float))
        case (_, _) as pair if (
            problem.surface and problem.size == 1 and problem.names[0] in _PLACES_IN_A_PAIR
        ):
            # A formula of x alone takes its part of a point (x, y).
            return Start(np.array([pair[_PLACES_IN_A_PAIR[problem.names[0]]]], dtype=float))
    count = len(experiment.start)
    counted = trn("The start has {count:,} value.", "The start has {count:,} values.", count)
    raise InputError(f"{counted} {unknowns_counted(problem)}")


def _start_in_variable(problem: Problem, name: str) -> Array:
    """Return the start that a variable of the open files holds. An intercept left out is 0."""
    if problem.origin is None:
        message = tr(
            "The start must be numbers, zero or random, not “{name}”. No file is open in which "
            "that could be a variable.",
            name=name[:60],
        )
        raise InputError(message)
    values = read_x_variable(problem, name).values
    return np.concatenate([np.zeros(problem.size - len(values)), values])


def _default_start(minima: Minima, seed: int, progress: Progress) -> Start:
    problem, objective = minima.problem, minima.problem.objective
    own = _rough_start(minima, progress) if problem.curve else Start(problem.default_start(seed))
    if not (objective.proximal and objective.proximal.feasible):
        return own

    @np.errstate(all="ignore")
    def is_in_domain(start: Start) -> bool:
        x = objective.proximal_step(start.x, 0.0)
        return bool(np.isfinite(objective.value(x) + objective.gradient(x)).all())

    # The nearest feasible point may lie outside f's domain, as on a simplex under a logarithm.
    generator = np.random.default_rng(seed)
    drawn = (_random_start(minima, generator, progress) for _ in range(_STARTS_TRIED))
    tried = [own]
    nearer = (own._replace(x=own.x / 10**power) for power in range(1, 16))
    for start in chain([own], drawn, nearer):
        if is_in_domain(start):
            return start
        tried.append(start)
    # All of those landed on its edges, so their mean lies inside.
    edges = objective.proximal_step(np.array([start.x for start in tried]), 0.0)
    return Start(edges.mean(axis=0), tried[-1].is_from_minimum)


def _rough_start(minima: Minima, progress: Progress) -> Start:
    from descent_lab.core.references.curves.best_minimum import rough_guesses

    design = required(minima.problem.design)
    if (best := minima.smooth.reference((), progress)) is None:
        raise undefined_everywhere(design)
    some, guesses = design.residuals.thinned(_TRIAL_ROWS), rough_guesses(design.residuals, best.x)
    roughest = next(guesses)
    sound = (x for x in chain([roughest], guesses) if _leads_to(best.x, x, some))
    return Start(next(sound, roughest), True)


@np.errstate(all="ignore")
def _leads_to(best: Array, start: Array, curve: Residuals) -> bool:
    """Say whether the default solver gets from a start to the best fit, or is on its way."""
    from descent_lab.core.solvers.gauss_newton import LevenbergMarquardt

    solver, objective = LevenbergMarquardt(), curve.objective()
    state = solver.start(objective, start)
    goal = 1.001 * curve.value(best) + EPSILON * state.value
    for k in range(_TRIAL_STEPS):
        if state.value <= goal:
            return True
        if not (state := solver.step(objective, state, k)).trials:
            return False
    return bool((np.sign(state.x) == np.sign(best)).all())


def _random_start(minima: Minima, generator: np.random.Generator, progress: Progress) -> Start:
    """Draw it from as far out as x* lies, or it would look like zero or dwarf the picture."""
    problem, design, surface = minima.problem, minima.problem.design, minima.problem.surface
    if design and problem.curve:
        rough = _rough_start(minima, progress).x
        moves = generator.uniform(-1.9, 1.9, problem.size)
        return Start(rough + visible_changes(design.residuals, rough) * moves, True)
    if design and design.system:
        best = minima.smooth.reference((), progress) or design.system.exact
        return Start((float(np.abs(best.x).max()) or 1.0) * problem.random_start(generator), True)
    if surface and not surface.view:
        known = minima.smooth.reference((), progress)
        return Start(generator.uniform(*first_view(surface, known)), known is not None)
    return Start(problem.random_start(generator))
