"""Takes a solver's steps, on mini-batches that the seed and the step alone decide."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import repeat
from typing import Generic, NamedTuple

import numpy as np

from descent_lab.core.basics.arrays import Array, Indices
from descent_lab.core.problems.objective import Objective
from descent_lab.core.solvers.base import S, Solver


@dataclass(frozen=True)
class Batches:
    """Each epoch shuffles the rows and deals whole batches. The rows left over sit it out."""

    rows: int
    size: int
    seed: int

    @property
    def per_epoch(self) -> int:
        return self.rows // self.size

    def from_step(self, step: int) -> Iterator[Indices]:
        """Yield the rows of each batch from this step on."""
        epoch, first = divmod(step, self.per_epoch)
        while True:
            order = np.random.default_rng([self.seed, epoch]).permutation(self.rows)
            yield from order[: self.per_epoch * self.size].reshape(-1, self.size)[first:]
            epoch, first = epoch + 1, 0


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
