"""Runs a solver that somebody else wrote in a process and a folder of its own."""

import pickle
import shutil
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import cast

import numpy as np

from descent_lab.core.basics.arrays import Array
from descent_lab.core.basics.atomic import scratch_folder
from descent_lab.core.basics.confinement import run_confined
from descent_lab.core.basics.errors import NO_MEMORY, InputError, Progress
from descent_lab.core.basics.language import tr
from descent_lab.core.experiment.description import Experiment, Run
from descent_lab.core.experiment.rules import Rules
from descent_lab.core.problems.problem import required
from descent_lab.core.running.recording import Recording
from descent_lab.core.running.results import Result, finish, prepare
from descent_lab.core.sources import data
from descent_lab.core.user_solvers.file import Loaded, SolverFile
from descent_lab.core.user_solvers.function import solver_of
from descent_lab.core.user_solvers.imports import source_of
from descent_lab.core.user_solvers.supervision import Fault

_MAX_NUMBERS, _MAX_FAULT = 2_000_000, 500
_ITERATES, _FAULT = ".iterates", ".fault"


class Apart:
    """Stands in for loading one function: gives a solver that yields and fails as it did."""

    def __init__(self, foreseen: Sequence[Rules | None]) -> None:
        """Have its process also run it under the `foreseen` rules, to spare starting another."""
        self._foreseen = foreseen
        self._known = deque[tuple[Experiment, Loaded]](maxlen=len(foreseen) * 4)

    def __call__(self, experiment: Experiment, run: Run, size: int, progress: Progress) -> Loaded:
        rules = [experiment.rules if r is None else r for r in (run.rules, *self._foreseen)]
        alone = replace(experiment.scene, runs=(Run(run.solver, run.settings),))
        cases = [replace(alone, rules=r) for i, r in enumerate(rules) if r not in rules[:i]]
        for case, loaded in tuple(self._known):
            if case.runs_as(cases[0]):
                return loaded
        path = required(run.solver_file).path
        numbers, fault = _run_apart(cases, path, progress)

        def replay(problem: object, x: object) -> Iterator[Array]:
            yield from numbers[: len(numbers) // size * size].reshape(-1, size)[1:]
            if fault:
                raise Fault(fault)

        loaded = Loaded({path: source_of(path)}, {run.solver: solver_of(replay, run.solver)})
        self._known.extend((case, loaded) for case in cases)
        return loaded


def _run_apart(cases: list[Experiment], path: Path, progress: Progress) -> tuple[Array, str]:
    """Return the numbers of the longest run from its start on, and why it failed if it did."""
    check = partial(progress, tr("Running {place}", place=path.name), None)
    numbers, read = np.empty(0), pickle.dumps(None)
    with suppress(pickle.PicklingError, AttributeError, TypeError):  # then it is read again
        read = pickle.dumps(cases[0].data and data.last_read)
    with scratch_folder() as folder:
        shutil.copytree(path.parent, folder, copy_function=shutil.copyfile, dirs_exist_ok=True)
        try:
            run_confined(partial(_errand, cases, folder / path.name, read), folder, check)
            with (folder / _FAULT).open(encoding="utf-8", errors="replace") as file:
                fault = file.read(_MAX_FAULT)
        except InputError as error:
            fault = str(error)
        except OSError:
            fault = tr("it crashed, or ended its own process")
        with suppress(OSError):
            numbers = np.fromfile(folder / _ITERATES, count=_MAX_NUMBERS)
    return numbers, fault


def _errand(cases: list[Experiment], path: Path, read: bytes) -> Callable[[], None]:
    """Load the problem in the other process, before the solver's time begins.

    `read` has the data's variables, since importing their reader takes longer than all the rest.
    """
    data.last_read = pickle.loads(read)
    return partial(_perform, cases, path, prepare(replace(cases[0], runs=())))


def _perform(cases: list[Experiment], path: Path, earlier: Result) -> None:
    folder, steps, fault = path.parent, -1, ""
    own = replace(cases[0].runs[0], origin=SolverFile(path, is_allowed=True))
    try:
        for case in cases:
            each = replace(earlier.experiment, runs=(own,), rules=case.rules)
            trace = cast(Recording, finish(prepare(each, earlier)).entries[0].trace)
            if trace.steps > steps:
                steps, most = trace.steps, _MAX_NUMBERS // earlier.setup.problem.size
                trace.iterates(0, min(steps + 1, most)).tofile(folder / _ITERATES)
            if required(trace.outcome).name == "failed":
                fault = str(trace.failure or "")
                break
    except (InputError, MemoryError) as error:
        fault = str(error if isinstance(error, InputError) else NO_MEMORY)
    (folder / _FAULT).write_text(fault, "utf-8", "replace")
