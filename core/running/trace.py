"""Records a run. One thread writes the record while others read what is there."""

import math
from collections import deque
from collections.abc import Sequence
from copy import copy
from functools import lru_cache
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from descent_lab.core.basics.arrays import Array, Indices
from descent_lab.core.basics.language import Words
from descent_lab.core.experiment.rules import MEASURES, Rules, last_step
from descent_lab.core.running.setup import Setup
from descent_lab.core.running.stepping import COUNTS, counting
from descent_lab.core.solvers.base import Solver, State

Measures = dict[str, Array]

STATE_BUDGET = 128 * 2**20
"""Bytes for the states of all the traces of an experiment."""
_BULKY = 8192
_LEAST_STATE_BYTES = 4096
"""A state counts for this much, since the garbage collector stalls the window to visit each one."""


class Outcome(NamedTuple):
    name: str
    """A rule's name, "stationary", "diverged", "cancelled", "failed" or "finished"."""
    message: Words
    short: Words = ""
    """What a table says in place of a long message, which is then among the run's remarks."""

    @property
    def brief(self) -> str:
        return str(self.short or self.message)


class StepBlock(NamedTuple):
    """A block holds the latest step that is known, and those that follow it."""

    states: Sequence[State]
    """Empty where the steps can't be replayed."""
    xs: Array
    counts: Measures
    """The evaluations made so far, at each step."""
    ending: Outcome | None = None
    """Why there are no more steps, if there are none."""


class Trace:
    """A trace holds every measure at every step, and enough states to replay any other."""

    is_replayable: ClassVar[bool] = True
    """Whether its solver can take any step again, with the same result."""

    def __init__(self, setup: Setup, solver: Solver[Any], rules: Rules) -> None:
        self.setup, self.solver, self.rules = setup, solver, rules
        self.stepper = setup.stepper(solver)
        self.batches = self.stepper.batches
        batches = self.batches if setup.is_measured_by_epoch else None
        self.measured_every = batches.per_epoch if batches else 1
        """The number of steps from one full measurement to the next."""
        self.outcome: Outcome | None = None
        self.steps = -1
        self.budget = STATE_BUDGET
        self._columns: Measures = {}
        self._extents: dict[str, tuple[int, Array]] = {}
        # Readers take these pairs whole, so the writer replaces them and never edits one half.
        self._kept: tuple[int, list[State]] = (1, [])
        self._last: tuple[int, State]
        self._replayed: tuple[tuple[int, State], ...] = ()
        """Both ends of the latest replay, since a view glides from one step to the next."""

    def __contains__(self, measure: str) -> bool:
        return measure in self._columns

    def __getitem__(self, measure: str) -> Array:
        """Return one value for each step from 0. NaN where it is undefined or was not measured."""
        rows = self.steps + 1  # first, because the writer makes room before it counts the steps
        return self._columns[measure][:rows]

    @property
    def measures(self) -> list[str]:
        return [name for name in MEASURES if name in self]

    @property
    def path(self) -> Array:
        """Return the iterates' coordinates in the set-up's plane."""
        return self["path"]

    @property
    def stride(self) -> int:
        """Return the spacing of the states that need no replay."""
        return self._kept[0]

    @property
    def is_busy(self) -> bool:
        """Say whether steps that were asked for are still on their way."""
        return False

    def at(self, measure: str, step: int) -> float:
        """Return the value last measured by `step`, or NaN if the run has no such measure."""
        if measure not in self._columns:
            return np.nan
        step = min(step, self.steps)
        values = self._columns[measure]
        if math.isnan(values[step]):
            step -= step % self.measured_every
        return float(values[step])

    def extent(self, measure: str) -> Array:
        """Return the least, the least positive and the greatest value, or NaN for each missing."""
        seen, (least, positive, greatest) = self._extents.get(measure, (0, [np.nan] * 3))
        fresh = self[measure][seen:]
        least = np.fmin.reduce(fresh, initial=least)
        found = [
            least,
            least if least > 0 else np.fmin.reduce(fresh[fresh > 0], initial=positive),
            np.fmax.reduce(fresh, initial=greatest),
        ]
        self._extents[measure] = (seen + len(fresh), np.array(found))
        return self._extents[measure][1]

    def state(self, step: int) -> State:
        """Return the state at `step`, or the last one if the run ended before."""
        if step >= (last := self._last)[0]:
            return last[1]
        known, state = origin = self._nearest_before(step)
        if known < step:
            with np.errstate(all="ignore"):
                (state,) = deque(self.stepper.states_after(state, known, step - known), 1)
            self._replayed = (origin, (step, state))
        return state

    def replay_work(self, step: int) -> float:
        """Return about how much work `state` would take to reach `step`."""
        if self.stride == 1 or step >= self.steps:
            return 0
        return (step - self._nearest_before(step)[0]) * self.setup.problem.objective.work

    def _nearest_before(self, step: int) -> tuple[int, State]:
        """Return the latest state at hand that is not past `step`, with its own step."""
        stride, kept = self._kept
        nearest = step - step % stride, kept[step // stride]
        for replayed in self._replayed:
            if nearest[0] < replayed[0] <= step:
                nearest = replayed
        return nearest

    def cut_at(self, step: int, outcome: Outcome) -> Self:
        """Return a twin that knows nothing after `step`, not even how the run ends."""
        if self.outcome and self.steps <= step:
            return self
        twin, step = copy(self), min(step, self.steps)
        twin.steps, twin.outcome, twin._last = step, outcome, (step, self.state(step))
        twin._extents, twin._replayed = {}, ()
        return twin

    def take_steps(self, count: int) -> StepBlock:
        """Take `count` steps from the latest, without recording them."""
        known, tally = max(self.steps, 0), [0] * len(COUNTS)
        stepper = self.stepper._replace(objective=counting(self.stepper.objective, tally))
        if self.steps < 0:
            states = [stepper.first_state(self.setup.start)]
        else:
            states = [self.state(known)]
            tally[:] = (int(self[name][known]) for name in COUNTS)
        tallies = tally.copy()
        for state in stepper.states_after(states[0], known, count):
            states.append(state)
            tallies += tally
        counts = np.array(tallies, dtype=np.uint32).reshape(-1, len(COUNTS)).T
        xs = np.array([state.x for state in states])
        return StepBlock(states, xs, dict(zip(COUNTS, counts, strict=True)))

    def end(self, outcome: Outcome) -> None:
        self.outcome = outcome

    def record(self, states: Sequence[State], columns: Measures) -> None:
        """Append steps: their states, and their rows of each column."""
        first, count = self.steps + 1, len(columns["objective"])
        if first + count > len(self._columns.get("objective", ())):
            self._make_room(min(8 * (first + count) + 1000, last_step(self.rules) + 1), columns)
        for name, values in columns.items():
            self._columns[name][first : first + count] = values
        if states:
            stride, kept = self._kept
            kept += states[-first % stride :: stride]
            self._last = (first + len(states) - 1, states[-1])
        self.steps += count
        self.keep_within(self.budget)

    def _make_room(self, rows: int, like: Measures) -> None:
        larger = {
            name: np.empty((rows, *values.shape[1:]), values.dtype) for name, values in like.items()
        }
        for name in self._columns:
            larger[name][: self.steps + 1] = self[name]
        self._columns = larger

    def keep_within(self, budget: int) -> None:
        """Drop every other kept state until the rest fit in `budget` bytes."""
        self.budget = budget
        stride, kept = self._kept
        size = max(_bytes(kept[-1]), _LEAST_STATE_BYTES)
        if size > _BULKY and self.setup.problem.objective.work < 16 * size:
            # Claiming memory for each state would cost about as much as the step that made it.
            budget = min(budget, max(2**20, self.steps * size // 8))
        while len(kept) > max(2, budget // size):
            stride, kept = self._kept = (2 * stride, kept[::2])


def _bytes(parts: Any) -> int:
    """Return about how much memory a state takes, with the tuples inside it."""
    return sum(
        _bytes(part) if isinstance(part, tuple) else 150 + getattr(part, "nbytes", 0)
        for part in parts
    )


@lru_cache(maxsize=64)
def sample_steps(last: int, dense: int, sparse: int) -> Indices:
    """Choose every early step, then neighbouring pairs ever further apart, so that zigzags show."""
    if last <= dense + 2 * sparse:
        return np.arange(last + 1)
    later = np.geomspace(dense, last - 1, sparse).round().astype(np.intp)
    return np.unique(np.concatenate([np.arange(dense), later, later + 1]))
