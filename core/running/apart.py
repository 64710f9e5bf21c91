"""Runs a solver that somebody else wrote in a process and a folder of its own."""

import shutil
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple, cast

import numpy as np

from descent_lab.core.basics.arrays import Array
from descent_lab.core.basics.atomic import scratch_folder
from descent_lab.core.basics.confinement import run_confined
from descent_lab.core.basics.errors import NO_MEMORY, InputError
from descent_lab.core.basics.language import tr
from descent_lab.core.experiment.description import Experiment, Run
from descent_lab.core.experiment.user_runs import function_run
from descent_lab.core.problems.problem import required
from descent_lab.core.running.recording import Recording
from descent_lab.core.running.results import Result, finish, prepare
from descent_lab.core.user_solvers.file import SolverFile
from descent_lab.core.user_solvers.supervision import Fault

_MAX_NUMBERS, _MAX_FAULT = 2_000_000, 500
_ITERATES, _FAULT = ".iterates", ".fault"


class Yielded(NamedTuple):
    """What came back from a solver."""

    name: str
    iterates: Array
    """As rows, from the start on. There are none if its process was lost."""
    fault: str

    def replayed(self) -> Run:
        """Return a run that yields the same and fails the same, with none of the solver's code."""

        def replay(problem: object, x: object) -> Iterator[Array]:
            yield from self.iterates[1:]
            if self.fault:
                raise Fault(self.fault)

        replay.__name__ = self.name
        return function_run(replay)


def run_apart(experiment: Experiment, run: Run, size: int, check: Callable[[], object]) -> Yielded:
    """Run one function of a carried file on a problem of `size` unknowns, and no other solver."""
    path, numbers = required(run.solver_file).path, np.empty(0)
    with scratch_folder() as folder:
        shutil.copytree(path.parent, folder, dirs_exist_ok=True)
        own = replace(run, origin=SolverFile(folder / path.name, is_allowed=True), shown=True)
        bare = replace(experiment, runs=(), assignment=None, paper=None)
        try:
            run_confined(_Errand(bare, own, folder), folder, check)
            with (folder / _FAULT).open(encoding="utf-8", errors="replace") as file:
                fault = file.read(_MAX_FAULT)
            numbers = np.fromfile(folder / _ITERATES, count=_MAX_NUMBERS).copy()
        except InputError as error:
            fault = str(error)
        except OSError:
            fault = tr("it crashed, or ended its own process")
    return Yielded(run.solver, numbers[: len(numbers) // size * size].reshape(-1, size), fault)


@dataclass(frozen=True)
class _Errand:
    """The other process's part. It loads the problem before the solver's time begins."""

    experiment: Experiment
    run: Run
    folder: Path

    def __call__(self) -> Callable[[], None]:
        earlier = prepare(self.experiment)
        return lambda: self._perform(earlier)

    def _perform(self, earlier: Result) -> None:
        iterates = np.empty(0)
        try:
            result = finish(prepare(replace(earlier.experiment, runs=(self.run,)), earlier))
            trace = cast(Recording, result.entries[0].trace)
            most = _MAX_NUMBERS // result.setup.problem.size
            iterates = trace.iterates(0, min(trace.steps + 1, most))
            fault = (required(trace.outcome).name == "failed" and trace.failure) or ""
        except (InputError, MemoryError) as error:
            fault = str(error if isinstance(error, InputError) else NO_MEMORY)
        iterates.tofile(self.folder / _ITERATES)
        (self.folder / _FAULT).write_text(str(fault), "utf-8", "replace")
