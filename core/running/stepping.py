"""Takes a solver's steps on an objective, and knows nothing else."""

from collections.abc import Iterator
from itertools import repeat
from typing import Generic, NamedTuple

from descent_lab.core.basics.arrays import Array
from descent_lab.core.problems.objective import Objective
from descent_lab.core.running.batches import Batches
from descent_lab.core.solvers.base import S, Solver


class Stepper(NamedTuple, Generic[S]):
    """A stepper hands a solver the objective of each step: the whole one, or a mini-batch's."""

    solver: Solver[S]
    objective: Objective
    batches: Batches | None = None

    def first_state(self, x: Array) -> S:
        return self.solver.start(next(self.objectives(0)), x)

    def states_after(self, state: S, step: int, count: int) -> Iterator[S]:
        """Yield the `count` states that follow the one at `step`."""
        advance = self.step if self.solver.is_scheduled else self.solver.step
        for k, objective in zip(range(step, step + count), self.objectives(step + 1), strict=False):
            state = advance(objective, state, k)
            yield state

    def step(self, objective: Objective, state: S, k: int) -> S:
        """Take the update from step k, at the rate that the solver's schedule gives it."""
        return self.solver.at_step(k).step(objective, state, k)

    def objectives(self, step: int) -> Iterator[Objective]:
        """Yield the objective whose gradient each state holds, from the one at `step` on."""
        if self.batches is None:
            return repeat(self.objective)
        return map(self.objective.on_rows, self.batches.from_step(step))
