"""Makes a run of iterates that another program recorded."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import ClassVar, Self
from weakref import ref

from typing_extensions import override

from descent_lab.core.basics.arrays import Array
from descent_lab.core.basics.errors import InputError, Progress
from descent_lab.core.basics.language import tr_lazy
from descent_lab.core.basics.stored import Table, as_table, as_text, take
from descent_lab.core.problems.objective import Objective
from descent_lab.core.problems.problem import Problem
from descent_lab.core.sources.data_file import DataFile
from descent_lab.core.user_solvers.function import PATIENCE
from descent_lab.core.user_solvers.histories import History, histories_in, history_named
from descent_lab.core.user_solvers.solver import Feed, Origin, OwnSolver
from descent_lab.core.user_solvers.supervision import Supervised

NAME = "recorded"


@dataclass(frozen=True)
class RecordedSolver(OwnSolver):
    """Its steps are the rows of an array."""

    name = NAME
    help = tr_lazy("Iterates that another program recorded.")
    is_recorded_elsewhere = True
    iterates: ClassVar[Array]

    @override
    def feed(self, problem: Problem, start: Array, objectives: Iterator[Objective]) -> Feed:
        steps = Supervised(((x, 0, 0, 0) for x in self.iterates[1:]), NAME, PATIENCE)
        return Feed(self.iterates[0].copy(), steps, tr_lazy("the recording ends"))


@cache  # a new class each time would pass for a change of the run
def _unread(title: str) -> type[RecordedSolver]:
    return type("_Unread", (RecordedSolver,), {"title": title})


@dataclass(frozen=True)
class Recorded(Origin):
    """Recorded iterates lie in a variable of the open files, or in a file of their own."""

    variable: str = ""
    """Or the label of a run in an exported file. Empty for every history in `file`."""
    file: DataFile | None = None
    solver: type[RecordedSolver] | None = field(default=None, compare=False, repr=False)
    """None until they are read, and where they can't be."""
    fault: str = field(default="", compare=False)
    read_for: "ref[Problem] | None" = field(default=None, compare=False, repr=False)
    """The problem for which they were last read."""

    @property
    def title(self) -> str:
        if self.file and self.variable:
            return f"{self.variable} ({self.file.path.name})"
        return self.file.path.name if self.file else self.variable

    @override
    def kind(self, name: str) -> type[RecordedSolver]:
        return self.solver or _unread(self.title)

    @override
    def to_table(self, folder: Path) -> Table:
        table: Table = {"variable": self.variable} if self.variable else {}
        return {"iterates": table | (self.file.to_table(folder) if self.file else {})}

    @classmethod
    def from_table(cls, table: object, folder: Path) -> Self:
        keys = as_table(table, "iterates")
        variable = take(keys, "variable", as_text, "")
        return cls(variable, DataFile.from_table(keys, folder) if keys else None)

    @property
    @override
    def paths(self) -> tuple[Path, ...]:
        return (self.file.path,) if self.file and self.file.content is None else ()

    @override
    def has_changed(self) -> bool:
        return self.file is not None and self.file.has_changed()

    @override
    def obstacle(self, problem: Problem) -> str | None:
        return self.fault or None

    @override
    def embedded(self) -> Self:
        return replace(self, file=self.file.embedded()) if self.file else self

    @override
    def read(self, problem: Problem, start: Array, progress: Progress) -> list[Self]:
        if self.read_for and self.read_for() is problem and not self.has_changed():
            return [self]
        file = self.file and self.file.found(progress).as_it_is_now()
        fresh = replace(self, file=file, read_for=ref(problem), solver=None, fault="")
        try:
            if file is None:
                return [fresh._holding(history_named(self.variable, problem, start))]
            found = histories_in(file, self.variable, problem, start, progress)
        except InputError as error:
            return [replace(fresh, fault=str(error))]
        if len(found) == 1:
            return [fresh._holding(found[0])]
        return [replace(fresh, variable=each.name)._holding(each) for each in found]

    def _holding(self, history: History) -> Self:
        attributes = {"title": self.title, "iterates": history.iterates}
        return replace(self, solver=type("_Read", (RecordedSolver,), attributes))
