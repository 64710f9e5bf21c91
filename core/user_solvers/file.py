"""This module loads a file of solvers, which is the only code that the app ever runs."""

import inspect
import sys
from collections.abc import Generator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import NamedTuple, NoReturn, Self

from typing_extensions import override

from descent_lab.core.basics.language import Words, tr, tr_lazy
from descent_lab.core.basics.progress import Progress
from descent_lab.core.basics.stored import Table
from descent_lab.core.problems.linear.data_file import DataFile
from descent_lab.core.problems.problem import Problem
from descent_lab.core.user_solvers.function import (
    FunctionSolver,
    defining,
    failing_solver,
    solver_of,
)
from descent_lab.core.user_solvers.solver import Origin
from descent_lab.core.user_solvers.supervision import Supervised

SUFFIX = ".py"
LOADING_PATIENCE = 30.0
"""Longer than for a step, since a first import of a large library is slow."""
_MODULE = "descent_lab_solver_file"

Solvers = Mapping[str, type[FunctionSolver]]
_failing = cache(failing_solver)


class Loaded(NamedTuple):
    """This is what came of running one version of a file."""

    source: bytes | None
    solvers: Solvers
    """After a failure, those of the last version that ran."""
    failure: Words | None = None


@dataclass(frozen=True)
class SolverFile(Origin):
    """A solver file offers its public generator functions, once the user has agreed to run it."""

    path: Path
    is_allowed: bool = field(default=False, compare=False)
    """Never saved, so that no experiment from disk can agree on the user's behalf."""
    loaded: Loaded | None = field(default=None, compare=False, repr=False)

    @override
    def kind(self, name: str) -> type[FunctionSolver]:
        if self.loaded is None:
            return _failing(name or self.path.name, "")
        if self.loaded.failure or name not in self.loaded.solvers:
            missing = tr_lazy(
                "{file} has no generator function {name}", file=self.path.name, name=name
            )
            return _failing(name, self.loaded.failure or missing)
        return self.loaded.solvers[name]

    @override
    def to_table(self, folder: Path) -> Table:
        table = DataFile(self.path).to_table(folder)
        return {"file": table["path"]} if "path" in table else table

    @property
    @override
    def paths(self) -> tuple[Path, ...]:
        return (self.path,)

    @override
    def has_changed(self) -> bool:
        return self.loaded is not None and source_of(self.path) != self.loaded.source

    @override
    def obstacle(self, problem: Problem) -> str | None:
        if self.is_allowed:
            return None
        return tr("It is code in {file}, which runs only if you agree.", file=self.path.name)

    @property
    @override
    def solver_file(self) -> Self:
        return self

    def as_it_is_now(self, progress: Progress) -> Self:
        """Return the file with its present content loaded, if the user has agreed to that."""
        if not self.is_allowed or (self.loaded and not self.has_changed()):
            return self
        source, earlier = source_of(self.path), self.loaded.solvers if self.loaded else {}
        if source is None:
            failure = tr_lazy("{path} is missing or can't be read", path=self.path)
            return replace(self, loaded=Loaded(None, earlier, failure))
        loading = Supervised(_load(source, self.path), str(self.path), LOADING_PATIENCE)
        try:
            while not (found := loading.take(1)) and not loading.is_spent:
                progress(tr("Running {place}", place=loading.whereabouts()), None)
        finally:
            loading.stop()
        return replace(self, loaded=Loaded(source, found[0] if found else earlier, loading.failure))


def source_of(path: Path) -> bytes | None:
    """Return a file's content, or None if it can't be read."""
    with suppress(OSError):
        if path.is_file():
            return path.read_bytes()
    return None


def is_solver_file(path: Path) -> bool:
    """Say whether a file is named as Python source is."""
    return path.suffix.lower() == SUFFIX


def _load(source: bytes, path: Path) -> Generator[Solvers]:
    """Run the source, and yield its solvers. An import would use a cached, perhaps older, copy."""
    module = sys.modules[_MODULE] = ModuleType(_MODULE)  # dataclasses look their module up
    vars(module).update(__file__=str(path), input=_refuse_input)
    sys.path.append(str(path.parent))
    try:
        exec(compile(source, str(path), "exec", dont_inherit=True), vars(module))
    finally:
        sys.path.remove(str(path.parent))
    yield {
        name: solver_of(value, name)
        for name, value in vars(module).items()
        if not name.startswith("_") and _is_generator_of(value, path)
    }


def _is_generator_of(value: object, path: Path) -> bool:
    if not callable(value) or not inspect.isgeneratorfunction(written := defining(value)):
        return False
    return inspect.getfile(written) == str(path)


def _refuse_input(prompt: object = "") -> NoReturn:
    raise EOFError(tr("There is no terminal to ask. Make this a keyword of the function."))
