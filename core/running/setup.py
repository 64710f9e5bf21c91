"""All that the runs of an experiment share: the problem, the start and the answer."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice, repeat
from typing import Any, cast

import numpy as np

from descent_lab.core.basics.arrays import Array
from descent_lab.core.basics.errors import InputError
from descent_lab.core.basics.notation import counted
from descent_lab.core.basics.progress import Progress
from descent_lab.core.experiment.description import Experiment
from descent_lab.core.problems.base import Problem, Scale, Solution
from descent_lab.core.problems.plane import WHOLE_PLANE, Plane, plane_through
from descent_lab.core.running.batches import Batches
from descent_lab.core.solvers.base import S, Solver


@dataclass(frozen=True, eq=False)
class Setup:
    problem: Problem
    start: Array
    solution: Solution | None
    scale: Scale
    plane: Plane | None
    batches: Batches | None
    ceiling: float
    """A run has diverged when its objective is this far from zero."""

    @property
    def measured_every(self) -> int:
        return self.batches.per_epoch if self.batches and self.problem.measured_by_epoch else 1

    def obstacle(self, solver: type[Solver[Any]]) -> str | None:
        """Why the solver can't run here, if it can't."""
        lacking = (self.problem.lacks[need] for need in solver.needs if need in self.problem.lacks)
        if reason := next(lacking, None):
            return reason
        if solver.needs and self.batches:
            return "A line search needs all the rows at each step. Set the batch size to 0."
        return None

    def first_state(self, solver: Solver[S], x: Array) -> S:
        return solver.start(next(self._problems(0)), x)

    def states_after(self, solver: Solver[S], state: S, step: int, count: int) -> Iterator[S]:
        """The `count` states that follow the one at `step`."""
        advance = solver.step
        for problem in islice(self._problems(step + 1), count):
            state = advance(problem, state)
            yield state

    def _problems(self, step: int) -> Iterator[Problem]:
        if self.batches is None:
            return repeat(self.problem)
        # A batch has only a gradient, and `obstacle` keeps away the solvers that need more.
        return cast(Iterator[Problem], map(self.problem.batch, self.batches.from_step(step)))


@np.errstate(all="ignore")
def set_up(problem: Problem, experiment: Experiment, progress: Progress) -> Setup:
    start = _start(problem, experiment)
    height = float(problem.value(start[None])[0])
    if math.isnan(height):
        raise InputError("f is not defined at this start. Choose a start inside its domain.")
    if math.isinf(height):
        raise InputError("f is too large for a double at this start. Scale it or the data down.")
    batches = None
    if problem.rows and 0 < experiment.batch_size < problem.rows:
        batches = Batches(problem.rows, experiment.batch_size, experiment.seed)
    solution = problem.solution_by(experiment.exact, start, progress)
    distance, curvature, _ = problem.scale(start, batches.size if batches else None)
    slope = float(np.abs(problem.gradient(start)).max())
    scale = Scale(distance, curvature, slope if 0 < slope < math.inf else distance * curvature)
    ceiling = 1e12 * max(abs(height), curvature * distance * distance)
    return Setup(problem, start, solution, scale, _plane(problem, start), batches, ceiling)


def _start(problem: Problem, experiment: Experiment) -> Array:
    usual = problem.default_start(experiment.seed)
    match experiment.start:
        case "zero":
            return np.zeros(problem.size)
        case "random":
            generator = np.random.default_rng(experiment.seed)
            if box := problem.box:
                return generator.uniform((box.left, box.bottom), (box.right, box.top))
            return problem.scale(usual, None).distance * generator.standard_normal(problem.size)
        case str():
            return usual
        case values if len(values) == problem.size:
            return np.array(values, dtype=float)
    raise InputError(
        f"The start has {counted(len(experiment.start), 'value')}, but the problem has "
        f"{counted(problem.size, 'unknown')}."
    )


def _plane(problem: Problem, start: Array) -> Plane | None:
    if problem.size == 2:
        return WHOLE_PLANE
    direction = problem.stiffest_direction()
    if problem.size < 2 or direction is None or (solution := problem.solution(start)) is None:
        return None
    return plane_through(start, solution.x, direction)
