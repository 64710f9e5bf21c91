"""Prepares what an experiment's runs share: the problem, the start and the answer."""

import math
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice
from typing import Any, Self

import numpy as np

from descent_lab.core.basics.arrays import EPSILON, Array
from descent_lab.core.basics.errors import InputError, Progress
from descent_lab.core.basics.language import tr
from descent_lab.core.basics.on_demand import Memo
from descent_lab.core.exact.definite import is_dominant
from descent_lab.core.experiment.description import Experiment, Run
from descent_lab.core.problems.objective import Objective, Part
from descent_lab.core.problems.plane import Box, Plane
from descent_lab.core.problems.problem import Composition, Problem
from descent_lab.core.problems.proximal import Active, FeasibleSet
from descent_lab.core.problems.scale import ProblemScale, estimated_curvature
from descent_lab.core.references.convex import by_method
from descent_lab.core.references.fit import Fit
from descent_lab.core.references.reference import Minima, Reference, active_at
from descent_lab.core.running.noise import Noise, noise_in
from descent_lab.core.running.starts import chosen_start, curve_axes, first_view, plane_for
from descent_lab.core.running.stepping import Batches, Stepper
from descent_lab.core.solvers.base import S, Solver
from descent_lab.core.sources.models.refusals import refuse_undefined_start

_FEW_UNKNOWNS = 500
_BATCHES_TRIED = 30


@dataclass(frozen=True, eq=False)
class Setup:
    """A set-up holds all that an experiment's runs have in common."""

    problem: Problem
    minima: Minima
    start: Array
    reference: Reference | None
    fit: Fit | None
    """The model at x*, wherever one is fitted to data."""
    scale: ProblemScale
    plane: Plane | None
    batches: Batches | None
    """Those of each run that sets no batch size of its own."""
    ceiling: float
    """A run has diverged when its objective is this far from zero."""
    seed: int
    is_start_projected: bool = False
    is_start_from_minimum: bool = False
    free_reference: Reference | None = None
    """In two unknowns: that of the problem without its penalty and constraints."""
    box: Box | None = None
    """A good first view of a formula in two unknowns."""
    _scales: Memo[tuple[int | None, bool], ProblemScale] = field(default_factory=Memo, init=False)

    @property
    def is_measured_by_epoch(self) -> bool:
        """Say whether, with mini-batches, the measures are too dear to take at every step."""
        return bool(self.problem.training and self.problem.rows)

    @property
    def start_label(self) -> str:
        return tr("start (from x*)") if self.is_start_from_minimum else tr("start")

    @property
    def feasible(self) -> FeasibleSet | None:
        return Composition.of(self.problem).feasible

    @cached_property
    def noise(self) -> Noise | None:
        return noise_in(self.problem, self.reference)

    @cached_property
    def active(self) -> list[Active]:
        """Return the constraints that are active at x*, with their multipliers."""
        return active_at(self.problem.objective, self.reference.x) if self.reference else []

    def judged_against(self, reference: Reference | None) -> Self:
        """Return the set-up with another reference, and the plane that goes with it."""
        unknowns = self.plane.unknowns if self.plane else None
        plane = plane_for(self.problem, self.start, reference, unknowns)
        fit = self.minima.fit_at(reference.x if reference else None)
        return replace(self, reference=reference, fit=fit, plane=plane)

    def solver_for(self, run: Run) -> Solver[Any]:
        """Return a run's solver, with defaults that suit this problem."""
        if run.origin:
            return run.kind.suited_to(self.scale, run.settings)
        chosen = {"batch_size": self.batches.size if self.batches else 0, **run.settings}
        scale = self.scale_for(chosen["batch_size"], chosen.get("precondition", False))
        return run.kind.suited_to(scale, chosen)

    @np.errstate(all="ignore")
    def scale_for(self, batch_size: int, precondition: bool = False) -> ProblemScale:
        """Return the sizes that defaults follow, with batches of this size."""
        objective, batches = self.problem.objective, _batches(self.problem, batch_size, self.seed)
        precondition = precondition and not objective.why_missing(Part.DIAGONAL)
        if batches == self.batches and not precondition:
            return self.scale
        size = batches.size if batches else None

        def measure() -> ProblemScale:
            scale = self.problem.scale(self.start, size)
            if precondition:
                scale = scale._replace(curvature=self._preconditioned_curvature(batches))
            return scale

        return self._scales.get((size, precondition), measure)

    def curvatures_for(self, solver: Solver[Any]) -> tuple[float, float] | None:
        """Return μ and L as a solver meets them, where they are known and the same everywhere."""
        if self.problem.curvatures and solver.is_preconditioned:
            return self._scaled_curvatures
        return self.problem.curvatures

    @cached_property
    @np.errstate(all="ignore")
    def _scaled_curvatures(self) -> tuple[float, float] | None:
        """Return μ and L at the start with each unknown rescaled to curvature 1, if it is cheap."""
        objective, x = self.problem.objective, self.start
        if objective.hessian is None or len(x) > _FEW_UNKNOWNS:
            return None
        roots = np.sqrt(objective.diagonal(x))
        scaled = objective.hessian(x) / roots / roots[:, None]
        if not np.isfinite(scaled).all():
            return None
        found = np.linalg.eigvalsh(scaled)
        greatest = float(np.abs(found).max())
        return max(float(found[0]) - len(x) * EPSILON * greatest, 0.0), greatest

    def _preconditioned_curvature(self, batches: Batches | None) -> float:
        """Return the L whose 1/L is the default rate, which is Jacobi's 1 where that converges."""
        objective, known = self.problem.objective, self._scaled_curvatures
        form, roots = objective.form, np.sqrt(objective.diagonal(self.start))
        if form and (known[1] < 2 - 1e-9 if known else is_dominant(form.matrix)):
            return 1.0

        def estimate(part: Objective) -> float:
            scaled = part._replace(gradient=lambda y: part.gradient(y / roots) / roots)
            return estimated_curvature(scaled, self.start * roots)

        whole = known[1] if known else estimate(objective)
        # Any one batch may be far stiffer than the whole.
        tried = islice(batches.from_step(0), _BATCHES_TRIED) if batches else ()
        stiffest = max((estimate(objective.on_rows(rows)) for rows in tried), default=0.0)
        return max(whole, 1.0) + stiffest

    def obstacle(self, run: Run) -> str | None:
        """Return the reason that a run can't take part here, or None if it can."""
        if run.origin:
            return run.origin.obstacle(self.problem)
        solver = self.solver_for(run)
        if (proximal := self.problem.objective.proximal) and not solver.respects(proximal):
            if solver.is_preconditioned and run.kind().respects(proximal):
                return tr("Preconditioning keeps to bounds, but not to other constraints.")
            return proximal.obstacle
        for part in solver.needs:
            if reason := self.problem.objective.why_missing(part):
                return reason
        if solver.max_unknowns and self.problem.size > solver.max_unknowns:
            return tr(
                "It keeps a whole matrix, so it takes at most {most:,} unknowns.",
                most=solver.max_unknowns,
            )
        if self.batches and not solver.takes_mini_batches:
            return tr("It needs all the rows at each step. Set the batch size to 0.")
        return solver.obstacle(self.problem.objective)

    def stepper(self, solver: Solver[S]) -> Stepper[S]:
        """Return what takes a solver's steps. It can't reach the reference."""
        batches = self.batches
        if (size := solver.own_batch_size) is not None:
            batches = _batches(self.problem, size, self.seed)
        return Stepper(solver, self.problem.objective._replace(stride=self.scale.stride), batches)


@np.errstate(all="ignore")
def set_up(problem: Problem, minima: Minima, experiment: Experiment, progress: Progress) -> Setup:
    """Choose the start, find the reference, and take the problem's measure."""
    given, is_from_minimum = chosen_start(minima, experiment, progress)
    start = problem.objective.proximal_step(given, 0.0)
    height = float(problem.objective.value(start))
    if math.isnan(height):
        refuse_undefined_start(problem.observations, start)
        raise InputError(tr("f is not defined at this start. Choose a start inside its domain."))
    if math.isinf(height):
        raise InputError(
            tr("f is too large for a double at this start. Scale it or the data down.")
        )
    batches = _batches(problem, experiment.batch_size, experiment.seed)
    reference = minima.reference([start], progress)
    fit = minima.fit_at(reference.x if reference else None)
    reference = reference and by_method(problem, reference, experiment.exact, progress)
    scale = problem.scale(start, batches.size if batches else None)
    reach = max(scale.distance, float(np.abs(start).max()))
    # Beside a saddle at 0 all else is tiny, and a user's f has no x* to say how deep it goes.
    depth = abs(reference.objective) if reference else float(problem.objective.is_foreign)
    ceiling = 1e12 * max(abs(height), depth, scale.curvature * reach * reach)
    plane = plane_for(problem, start, reference, curve_axes(problem, experiment.axes))
    free, box = None, None
    if problem.size == 2 and (problem.surface or problem.linear):
        free = minima.smooth.reference((), progress)
    if problem.size == 2 and problem.surface:
        box = Box(*np.transpose(first_view(problem.surface, free)).ravel().tolist())
    setup = Setup(
        problem,
        minima,
        start,
        reference,
        fit,
        scale,
        plane,
        batches,
        ceiling,
        experiment.seed,
        is_start_projected=not np.array_equal(start, given),
        is_start_from_minimum=is_from_minimum,
        free_reference=free,
        box=box,
    )
    _ = setup.active, setup.noise  # found here, off the window's thread
    if problem.system and problem.observations:
        _ = problem.observations.why_not_definite
    return setup


def _batches(problem: Problem, size: int, seed: int) -> Batches | None:
    return Batches(problem.rows, size, seed) if problem.rows and 0 < size < problem.rows else None
