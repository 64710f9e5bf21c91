"""Runs one solver at many settings, all stepped at once."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np

from descent_lab.core.basics.arrays import Array
from descent_lab.core.basics.errors import Progress
from descent_lab.core.basics.language import tr
from descent_lab.core.basics.settings import Number, settings_of, with_values
from descent_lab.core.running.setup import Setup
from descent_lab.core.solvers.base import Solver


def sweepable(solver: Solver[Any]) -> dict[str, Number]:
    if not solver.is_vectorised:
        return {}
    own = {each.name for each in fields(solver)}
    return {
        key: spec
        for key, spec in settings_of(solver).items()
        if isinstance(spec, Number) and not spec.whole and key in own
    }


def span(spec: Number, usual: float, unit: float) -> tuple[float, float]:
    """Return the range worth trying, for a slider or a sweep. `unit` stands in for a default 0."""
    if spec.logarithmic:
        low, high = (usual * 1e-2, usual * 1e2) if usual else (unit * 1e-5, unit)
        return max(low, spec.low), 0.9 * spec.high if spec.high in spec.excluded else high
    low = spec.low if np.isfinite(spec.low) else usual - 1
    high = spec.high if np.isfinite(spec.high) else usual + 1
    if low in spec.excluded:
        low += (high - low) * 1e-2
    if high in spec.excluded:
        high -= (high - low) * 1e-3
    return low, high


def spaced(spec: Number, low: float, high: float, count: int) -> Array:
    """Return values that are evenly spaced on the setting's own scale."""
    values: Array = spec.unwarp(np.linspace(spec.warp(low), spec.warp(high), count))
    return values


@dataclass(frozen=True, eq=False)
class Sweep:
    """A sweep tries a solver at every combination of the values of one or two settings."""

    setup: Setup
    solver: Solver[Any]
    axes: Mapping[str, Array]
    """The values to try of one or two settings."""
    steps: int
    tolerance: float | None = None
    """With one, a cell is the steps taken to get below it. Without, it is the last error.

    Where no minimum is known, the objective stands in for the error.
    """
    is_of_objective: bool = False
    """Whether the objective stands in for the error even where a minimum is known."""

    def grids(self, progress: Progress) -> Iterator[Array]:
        """Yield the grid as it fills: NaN until computed, ∞ where a run diverged or fell short."""
        mesh = np.meshgrid(*self.axes.values(), indexing="ij")
        grid = np.full(mesh[0].shape, np.nan)
        objective = self.setup.problem.objective
        width = self.setup.problem.size + objective.residual_length
        chunk = max(1, min(1024, 2**15 // width, 2**30 // ((objective.work + 1) * self.steps + 1)))
        # From the far end, since the smallest rates show the least.
        for done, first in enumerate(reversed(range(0, grid.size, chunk))):
            cells = slice(first, first + chunk)
            values = {key: axis.ravel()[cells] for key, axis in zip(self.axes, mesh, strict=True)}
            grid.ravel()[cells] = self._run(values, progress, done * chunk / grid.size)
            yield grid.copy()

    @np.errstate(all="ignore")
    def _run(self, values: dict[str, Array], progress: Progress, done: float) -> Array:
        setup = self.setup
        # NumPy is far quicker on equal shapes than when it broadcasts along a short axis.
        wide = {key: np.outer(column, np.ones_like(setup.start)) for key, column in values.items()}
        stepper = setup.stepper(with_values(self.solver, wide))
        activity = tr("Sweeping the settings")
        xs = np.tile(setup.start, (len(next(iter(values.values()))), 1))
        reached = np.full(len(xs), np.inf)
        for step, state in enumerate(stepper.states_from(xs, self.steps)):
            progress(activity, done)
            xs = state.x
            if self.tolerance is not None:
                reached[(self._errors(xs) < self.tolerance) & (reached > step)] = step
        if self.tolerance is not None:
            return reached
        sound = np.abs(setup.problem.objective.value(xs)) <= setup.ceiling
        return np.where(sound, self._errors(xs), np.inf)

    def _errors(self, xs: Array) -> Array:
        reference = None if self.is_of_objective else self.setup.reference
        return reference.distances(xs) if reference else self.setup.problem.objective.value(xs)


def closing_in(
    sweep: Sweep, specs: dict[str, Number], ends: dict[str, tuple[float, float]], progress: Progress
) -> Iterator[Array]:
    """Yield a sweep between the settings' ends, and then finer ones around the best cell."""
    work = (sweep.setup.problem.objective.work + 1) * sweep.steps + 1
    count = max(5, int(min(400, 2**28 / work) ** (1 / len(specs))))
    for _ in range(6):
        axes = {key: spaced(spec, *ends[key], count) for key, spec in specs.items()}
        *_, grid = replace(sweep, axes=axes).grids(progress)
        yield grid
        best, reach = np.unravel_index(grid.argmin(), grid.shape), max(1, count // 6)
        ends = {
            key: (axis[max(k - reach, 0)], axis[min(k + reach, count - 1)])
            for (key, axis), k in zip(axes.items(), map(int, best), strict=True)
        }
