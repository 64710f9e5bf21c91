"""Loads a file of solvers, which is the only code that the app ever runs."""

import inspect
from collections.abc import Generator, Mapping
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import NamedTuple, Self

from typing_extensions import override

from descent_lab.core.basics.language import Words, tr, tr_lazy
from descent_lab.core.basics.progress import Progress
from descent_lab.core.basics.stored import Table
from descent_lab.core.problems.problem import Problem
from descent_lab.core.sources.data_file import DataFile
from descent_lab.core.user_solvers.function import (
    FunctionSolver,
    defining,
    failing_solver,
    solver_of,
)
from descent_lab.core.user_solvers.imports import Imports, source_of
from descent_lab.core.user_solvers.solver import Origin
from descent_lab.core.user_solvers.supervision import Supervised

SUFFIX = ".py"
LOADING_PATIENCE = 30.0
"""Longer than for a step, since a first import of a large library is slow."""

Solvers = Mapping[str, type[FunctionSolver]]
_failing = cache(failing_solver)


class Loaded(NamedTuple):
    """What came of running one version of a file."""

    sources: Mapping[Path, bytes | None]
    """Its own content and that of the modules beside it, which grows with each late import."""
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
        return tuple(dict.fromkeys([self.path, *(self.loaded.sources if self.loaded else ())]))

    @override
    def has_changed(self) -> bool:
        sources = dict(self.loaded.sources) if self.loaded else {}
        return any(source_of(path) != source for path, source in sources.items())

    @override
    def obstacle(self, problem: Problem) -> str | None:
        if self.is_allowed:
            return None
        return tr("It is code in {file}, which runs only if you agree.", file=self.path.name)

    def as_it_is_now(self, progress: Progress) -> Self:
        """Return the file with its present content loaded, if the user has agreed to that."""
        if not self.is_allowed or (self.loaded and not self.has_changed()):
            return self
        imports, earlier = Imports(self.path), self.loaded.solvers if self.loaded else {}
        loading = Supervised(_load(imports, self.path), str(self.path), LOADING_PATIENCE)
        try:
            while not (found := loading.take(1)) and not loading.is_spent:
                progress(tr("Running {place}", place=loading.whereabouts()), None)
        finally:
            loading.stop()
        solvers = found[0] if found else earlier
        return replace(self, loaded=Loaded(imports.sources, solvers, loading.failure))


def is_solver_file(path: Path) -> bool:
    return path.suffix.lower() == SUFFIX


def _load(imports: Imports, path: Path) -> Generator[Solvers]:
    yield {
        name: solver_of(value, name, imports.in_use)
        for name, value in vars(imports.run()).items()
        if not name.startswith("_") and _is_generator_of(value, path)
    }


def _is_generator_of(value: object, path: Path) -> bool:
    if not callable(value) or not inspect.isgeneratorfunction(written := defining(value)):
        return False
    return inspect.getfile(written) == str(path)
