"""Makes runs of what users bring, and keeps them up to date with their files."""

import io
import re
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from descent_lab.core.basics.arrays import Array
from descent_lab.core.basics.errors import InputError, Progress
from descent_lab.core.basics.language import tr
from descent_lab.core.basics.settings import read_settings, settings_of
from descent_lab.core.basics.stored import Table, as_switch, as_table, take
from descent_lab.core.experiment.description import Experiment, Run, read_run
from descent_lab.core.problems.problem import Problem, required
from descent_lab.core.sources.data_file import DataFile
from descent_lab.core.user_solvers import recorded
from descent_lab.core.user_solvers.file import Loaded, SolverFile
from descent_lab.core.user_solvers.function import Function, GivenFunction, defining
from descent_lab.core.user_solvers.recorded import Recorded
from descent_lab.core.user_solvers.solver import Origin

EVERY_FUNCTION = ""
"""The solver of a run that stands for all those in its file, until the file is loaded."""
_FILE_KEYS = {"file", "shipped"}
_FILE_AND_SETTINGS = re.compile(r"(.*?\.py)\s*(?:[:：](.*))?", re.IGNORECASE | re.DOTALL)


def split_solver(text: str) -> tuple[str, str]:
    r"""Split `NAME:settings` or `FILE.py:settings`, where the file may be `C:\work\mine.py`."""
    match = _FILE_AND_SETTINGS.fullmatch(text.strip())
    name, settings = match.groups("") if match else text.replace("：", ":", 1).partition(":")[::2]
    return name.strip(), settings


def named_run(name: str, settings: Mapping[str, Any]) -> Run:
    """Return the run of a built-in solver, or of a solver file that the user has thereby chosen."""
    if _FILE_AND_SETTINGS.fullmatch(name):
        return file_run(Path(name), settings)
    return read_run(name, settings)


def file_run(path: Path, settings: Mapping[str, Any] | None = None) -> Run:
    """Return the run that stands for every solver in a file that the user has chosen."""
    file = SolverFile(path.expanduser().resolve(), is_allowed=True)
    return Run(EVERY_FUNCTION, dict(settings or {}), origin=file)


def function_run(function: Function, settings: Mapping[str, Any] | None = None) -> Run:
    """Return the run of a generator function that was given from Python."""
    written = defining(function)
    name = getattr(written, "__name__", type(written).__name__)
    origin = GivenFunction(function, name)
    values = read_settings(settings_of(origin.kind(name)), settings or {}, name)
    return Run(name, values, origin=origin)


def recorded_run(iterates: Any, name: str = "iterates") -> Run:
    """Return the run of an array, a file, `FILE:NAME`, or a variable of the open files.

    It has no rules, so that all of it is shown. An array is kept under `name`.
    """
    if isinstance(iterates, str | Path):
        origin = _named_iterates(str(iterates))
    else:
        origin = Recorded(file=DataFile(Path(name), content=_as_npy(iterates)))
    return Run(recorded.NAME, rules={}, origin=origin)


def _named_iterates(text: str) -> Recorded:
    file, _, variable = text.rpartition(":")
    for path, name in ((Path(text), ""), (Path(file), variable)):
        if path.expanduser().is_file():
            return Recorded(name, DataFile(path.expanduser().resolve()))
    return Recorded(text)


def _as_npy(iterates: Any) -> bytes:
    content = io.BytesIO()
    try:
        np.save(content, np.asarray(iterates), allow_pickle=False)
    except (ValueError, TypeError, RuntimeError) as error:
        reason = tr("The iterates are not an array of numbers: {reason}", reason=error)
        raise InputError(reason) from None
    return content.getvalue()


def to_table(run: Run, folder: Path) -> Table:
    """Return the keys that save a run's origin, if it has one, and its settings."""
    if run.origin is None:
        return dict(run.settings)
    # The user's keywords stand apart, since one may be called `name` or `stop`.
    return run.origin.to_table(folder) | ({"keywords": dict(run.settings)} if run.settings else {})


def from_table(name: str, table: Table, folder: Path) -> Run | None:
    """Return the user's own run that a saved table describes, or None for a built-in one."""
    origin: Origin
    if "file" in table or "shipped" in table:
        keys = {"path" if key == "file" else key: table.pop(key) for key in _FILE_KEYS & {*table}}
        origin = SolverFile(DataFile.from_table(keys, folder).path)
    elif "code" in table:
        origin = SolverFile.unpacked(as_table(table.pop("code"), "code"))
    elif "iterates" in table:
        origin = Recorded.from_table(table.pop("iterates"), folder)
    elif take(table, "given_from_python", as_switch, False):
        origin = GivenFunction(None, name)
    else:
        return None
    keywords: Table = take(table, "keywords", as_table, {})
    return Run(name, keywords | table, origin=origin)


def with_iterates_embedded(experiment: Experiment) -> Experiment:
    """Return the experiment with its files of iterates inside. Code is never put there."""
    for index, run in enumerate(experiment.runs):
        if run.origin:
            experiment = experiment.with_run(index, origin=run.origin.embedded())
    return experiment


def solver_files(runs: Iterable[Run]) -> list[SolverFile]:
    return list(dict.fromkeys(run.solver_file for run in runs if run.solver_file))


def awaiting_consent(experiment: Experiment) -> list[Path]:
    waiting = (run for run in experiment.runs if run.solver_file and not run.solver_file.is_allowed)
    return [file.path for file in solver_files(waiting)]


def allowing_code(experiment: Experiment, paths: Collection[Path] | None = None) -> Experiment:
    """Return the experiment with the user's consent to run these solver files, or all of them."""
    for index, run in enumerate(experiment.runs):
        if (file := run.solver_file) and (paths is None or file.path in paths):
            experiment = experiment.with_run(index, origin=replace(file, is_allowed=True))
    return experiment


def with_files_loaded(experiment: Experiment, progress: Progress) -> Experiment:
    """Return the experiment with a run for each function that its solver files now hold."""
    allowed = [run for run in experiment.runs if run.solver_file and run.solver_file.is_allowed]
    for old in solver_files(sorted(allowed, key=lambda run: run.solver == EVERY_FUNCTION)):
        if not old.apart:
            experiment = _with_file(experiment, old, old.as_it_is_now(progress))
    return experiment


def _with_file(experiment: Experiment, old: SolverFile, new: SolverFile) -> Experiment:
    loaded = required(new.loaded)
    # A function whose run the user has removed stays away, so only new ones are added.
    known = {*(old.loaded or loaded).solvers}
    known |= {run.solver for run in experiment.runs if run.origin == new}
    added = [name for name in loaded.solvers if name not in known]
    for index, run in reversed(list(enumerate(experiment.runs))):
        if run.origin != new:
            continue
        if run.solver == EVERY_FUNCTION:
            names, added = _every_function(run, loaded, new.path.name), []
        else:
            is_renamed = run.solver not in loaded.solvers and added
            names = [added.pop() if is_renamed else run.solver]
        runs = (replace(run, solver=name, origin=new) for name in names)
        experiment = _replacing(experiment, index, [_with_keywords_kept(r, loaded) for r in runs])
    for name in added:
        experiment = experiment.adding(Run(name, origin=new))
    return experiment


def _every_function(run: Run, loaded: Loaded, file: str) -> list[str]:
    """Name the solvers that a run stands for, one of which must take each of its settings."""
    if failure := loaded.failure:
        raise InputError(tr("The solver file can't be loaded: {reason}", reason=failure))
    if not (solvers := loaded.solvers):
        raise InputError(
            tr(
                "{file} has no generator function. A solver takes (problem, x), has a name with no "
                "leading underscore, and says “yield x” after each step. "
                "For a plain script, save its iterates and add those.",
                file=file,
            )
        )
    known = {key: spec for kind in solvers.values() for key, spec in settings_of(kind).items()}
    read_settings(known, run.settings, file)
    return list(solvers)


def _with_keywords_kept(run: Run, loaded: Loaded) -> Run:
    """Return the run with just those of its settings that its function still takes."""
    if loaded.failure or run.solver not in loaded.solvers:
        return run
    kept = {}
    for key, spec in settings_of(run.kind).items():
        with suppress(KeyError, InputError):
            kept[key] = spec.read(run.settings[key])
    return replace(run, settings=kept)


def with_iterates_read(
    experiment: Experiment, problem: Problem, start: Array, progress: Progress
) -> Experiment:
    """Return the experiment with a run for each history that it names, read for this problem."""
    for index, run in reversed(list(enumerate(experiment.runs))):
        if (file := run.solver_file) and file.apart and file.is_allowed and run.shown:
            loaded = file.apart(experiment, run, problem.size, progress)
            experiment = experiment.with_run(index, origin=replace(file, loaded=loaded))
        elif run.origin:
            read = run.origin.read(problem, start, progress)
            experiment = _replacing(experiment, index, [replace(run, origin=each) for each in read])
    return experiment


def _replacing(experiment: Experiment, index: int, runs: list[Run]) -> Experiment:
    """Return the experiment with these runs in the place of one, and in colours of their own."""
    before, after = experiment.runs[:index], experiment.runs[index + 1 :]
    grown = replace(experiment, runs=(*before, runs[0], *after))
    for run in runs[1:]:
        grown = grown.adding(run)
    extra = grown.runs[len(experiment.runs) :]
    return replace(experiment, runs=(*before, runs[0], *extra, *after))
