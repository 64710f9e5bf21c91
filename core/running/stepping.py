"""Takes a solver's steps, on mini-batches that the seed and the step alone decide."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import repeat
from typing import Any, Generic, NamedTuple, cast

import numpy as np

from descent_lab.core.basics.arrays import Array, Indices
from descent_lab.core.problems.differences import PROFILE_PRICE, Differences
from descent_lab.core.problems.objective import Objective, Profile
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

    def states_from(self, x: Array, count: int) -> Iterator[S]:
        """Yield the state at a start, and the `count` that follow it."""
        yield (first := self.first_state(x))
        yield from self.states_after(first, 0, count)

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


COUNTS = ("f_evaluations", "gradient_evaluations", "hessian_evaluations")
"""The names under which a trace records the counts so far, at each step."""
_F, _GRADIENT, _HESSIAN = range(3)


def counting(objective: Objective, tally: list[int]) -> Objective:
    """Return the objective with each evaluation added to `tally`, in the order of `COUNTS`.

    The curvature along a direction costs as much as f. A product with Aᵀ completes a gradient.
    So does a Jacobian. A point of a line's profile is both f and a slope. Differences are charged
    as the values of f that they take.
    """

    def counted(function: Any, kind: int, price: int = 1) -> Any:
        def call(*arguments: Any) -> Any:
            tally[kind] += price
            return function(*arguments)

        return function and call

    def counted_profile(profile: Callable[[Array, Array], Profile]) -> Any:
        if objective.is_differenced:
            return lambda x, direction: counted(profile(x, direction), _F, PROFILE_PRICE)
        return lambda x, direction: counted(counted(profile(x, direction), _F), _GRADIENT)

    def differenced(x: Array) -> Array:
        gradient, price = cast(Differences, objective.gradient).priced(x)
        tally[_F] += price
        return gradient

    residual, batches = objective.residual, objective.mini_batches
    if residual:
        residual = residual._replace(transposed_times=counted(residual.transposed_times, _GRADIENT))
    if form := objective.form:
        form = form._replace(times=counted(form.times, _GRADIENT))
    if batches:
        batches = batches._replace(gradient=counted(batches.gradient, _GRADIENT))
    gradient = differenced if objective.is_differenced else counted(objective.gradient, _GRADIENT)
    return objective._replace(
        value=counted(objective.value, _F),
        gradient=gradient,
        curvature_along=counted(objective.curvature_along, _F),
        profile=objective.profile and counted_profile(objective.profile),
        hessian=counted(objective.hessian, _HESSIAN),
        hessian_solve=counted(objective.hessian_solve, _HESSIAN),
        linearised=counted(objective.linearised, _GRADIENT),
        residual=residual,
        form=form,
        mini_batches=batches,
    )
