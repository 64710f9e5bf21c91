"""Records a run that can't be replayed, so that what is shown is what was yielded."""

import threading
import weakref
from functools import cached_property
from tempfile import SpooledTemporaryFile

import numpy as np
from typing_extensions import override

from descent_lab.core.basics.arrays import Array
from descent_lab.core.basics.language import Words, tr_lazy
from descent_lab.core.experiment.rules import Rules
from descent_lab.core.running.endings import CANCELLED, NO_ROOM
from descent_lab.core.running.setup import Setup
from descent_lab.core.running.stepping import COUNTS, Stepper
from descent_lab.core.running.trace import Outcome, StepBlock, Trace
from descent_lab.core.solvers.base import GradientState, State
from descent_lab.core.user_solvers.solver import OwnSolver

MAX_IN_MEMORY, MAX_ON_DISK = 8 * 2**20, 2**31
"""The bytes of iterates that one recording keeps in memory, and then in a temporary file."""


class RecordedState:
    """A recorded state is an iterate, whose gradient is found only if something asks."""

    def __init__(self, x: Array, step: int, stepper: Stepper[GradientState]) -> None:
        self.x, self._step, self._stepper = x, step, stepper

    @cached_property
    def gradient(self) -> Array:
        """Return the gradient that the step from here was offered."""
        with np.errstate(all="ignore"):
            return next(self._stepper.objectives(self._step)).gradient(self.x)


class Recording(Trace):
    """A recording keeps every iterate of the user's own solver, on disk once they are many."""

    is_replayable = False
    solver: OwnSolver

    def __init__(self, setup: Setup, solver: OwnSolver, rules: Rules) -> None:
        super().__init__(setup, solver, rules)
        self._feed = solver.feed(setup.problem, setup.start, self.stepper.objectives(0))
        self._latest = (self._feed.start, *[0] * len(COUNTS))
        self._file = SpooledTemporaryFile(MAX_IN_MEMORY)  # noqa: SIM115 (it lives as long as this)
        self._file_lock = threading.Lock()
        self._row_bytes = self._feed.start.nbytes
        weakref.finalize(self, self._file.close)
        weakref.finalize(self, self._feed.steps.stop)

    @property
    @override
    def is_busy(self) -> bool:
        return self._feed.steps.is_busy

    @property
    def failure(self) -> Words | None:
        return self._feed.steps.failure

    @override
    def take_steps(self, count: int) -> StepBlock:
        steps, first = self._feed.steps, max(self.steps, 0)
        rows = [self._latest, *steps.take(count)]
        self._latest = rows[-1]
        iterates, *tallies = zip(*rows, strict=True)
        counts = dict(zip(COUNTS, np.array(tallies, np.uint32), strict=True))
        xs, ending = np.array(iterates), None
        if steps.is_spent and steps.failure:
            message = tr_lazy("failed: {reason}", reason=steps.failure)
            ending = Outcome("failed", message, tr_lazy("it failed"))
        elif steps.is_spent:
            ending = Outcome("finished", self._feed.on_finishing)
        if not self._keep(xs, first):
            xs, ending = xs[:1], NO_ROOM
        return StepBlock((), xs, {name: each[: len(xs)] for name, each in counts.items()}, ending)

    @override
    def end(self, outcome: Outcome) -> None:
        if outcome == CANCELLED and self.is_busy:
            where = self._feed.steps.whereabouts()
            outcome = outcome._replace(message=tr_lazy("cancelled at {place}", place=where))
        self._feed.steps.stop()
        super().end(outcome)

    def iterates(self, first: int, count: int) -> Array:
        """Return `count` iterates as rows, from step `first` on."""
        with self._file_lock:
            self._file.seek(first * self._row_bytes)
            content = self._file.read(count * self._row_bytes)
        return np.frombuffer(content).reshape(count, -1)

    @override
    def state(self, step: int) -> State:
        step = min(step, self.steps)
        return RecordedState(self.iterates(step, 1)[0], step, self.stepper)

    @override
    def keep_within(self, budget: int) -> None:
        pass  # it keeps no states, and its iterates have limits of their own

    def _keep(self, xs: Array, first: int) -> bool:
        """Write the iterates from step `first` on, and say whether there was room."""
        if first and (first + len(xs)) * self._row_bytes > MAX_ON_DISK:
            return False
        try:
            with self._file_lock:
                self._file.seek(first * self._row_bytes)
                self._file.write(xs.data)
        except OSError:
            return False
        return True
