"""This module describes a problem that comes from files or from a pasted table."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Self

from typing_extensions import override

from descent_lab.core.basics.language import tr, tr_lazy, trn
from descent_lab.core.basics.progress import Progress
from descent_lab.core.basics.settings import Switch, setting
from descent_lab.core.basics.stored import (
    Table,
    as_count,
    as_switch,
    as_table,
    as_text,
    take,
    take_each,
    without_none,
)
from descent_lab.core.files.choice import Choice
from descent_lab.core.files.dataset import Dataset, assemble
from descent_lab.core.files.reading import read_files, read_pasted
from descent_lab.core.files.workspace import Workspace
from descent_lab.core.problems.linear.data_file import DataFile
from descent_lab.core.problems.linear.edits import Edit, anchored, applicable
from descent_lab.core.problems.linear.fit import Fit
from descent_lab.core.problems.linear.least_squares import LeastSquares
from descent_lab.core.problems.linear.observations import Observations
from descent_lab.core.problems.source import Source


@dataclass(frozen=True)
class Data(Source):
    """This source fits the user's data: files or pasted text, a choice of columns, and edits."""

    kind = "data"

    files: tuple[DataFile, ...] = ()
    pasted: str = ""
    choice: Choice = field(default_factory=Choice)
    edits: tuple[Edit, ...] = ()
    standardise: bool = setting(
        Switch(
            tr_lazy("Standardise columns"),
            tr_lazy("Give every column mean 0 and spread 1 before descending."),
        ),
        False,
    )

    @property
    @override
    def data(self) -> Self:
        return self

    @override
    def with_data(self, data: "Data") -> "Data":
        return data

    @property
    @override
    def paths(self) -> tuple[Path, ...]:
        return tuple(file.path for file in self.files if file.content is None)

    def choosing(self, choice: Choice) -> Self:
        """Return the data with another choice. Other columns start without the edits."""
        same_points = (choice.matrix, choice.target) == (self.choice.matrix, self.choice.target)
        return replace(self, choice=choice, edits=self.edits if same_points else ())

    def with_edit(self, edit: Edit) -> Self:
        """Return the data with one more edit, which replaces any other of the same point."""
        earlier = next((other for other in self.edits if other.row == edit.row), edit)
        others = (other for other in self.edits if other is not earlier)
        return replace(self, edits=(*others, replace(earlier, place=edit.place)))

    def relocated(self, old: Path, new: Path) -> Self:
        """Return the data with one of its files at another path."""
        files = (
            replace(file, path=new, beside=None) if file.path == old else file
            for file in self.files
        )
        return replace(self, files=tuple(files))

    def embedded(self) -> Self:
        """Return the data with the content of its files inside, so that it needs none on disk."""
        return replace(self, files=tuple(file.embedded() for file in self.files))

    @override
    def build(self, progress: Progress) -> LeastSquares:
        found = tuple(file.found(progress) for file in self.files)
        workspace, files = _read(found, self.pasted, progress)
        changed = [
            now.path.name
            for before, now in zip(self.files, files, strict=True)
            if before.sha256 not in ("", now.sha256)
        ]
        data = assemble(workspace, self.choice)
        observations = _observations(data)
        edits = anchored(self.edits, observations, has_changed=bool(changed))
        moves = applicable(edits)
        problem = LeastSquares(Fit(observations, moves, self.standardise, progress))
        problem.workspace = workspace
        problem.notices += _change_notices(changed, len(applicable(self.edits)) - len(moves))
        problem.source = replace(self, files=files, choice=data.choice, edits=edits)
        return problem

    @override
    def to_table(self, folder: Path) -> Table:
        parts = {
            "files": [file.to_table(folder) for file in self.files],
            "pasted": self.pasted,
            "edits": [edit.to_table() for edit in self.edits],
        }
        return (
            super().to_table(folder)
            | without_none(asdict(self.choice))
            | {key: part for key, part in parts.items() if part}
        )

    @classmethod
    @override
    def from_table(cls, table: Table, folder: Path) -> Self:
        choice = Choice(
            take_each(table, "matrix", as_text),
            take(table, "target", as_text, ""),
            take(table, "intercept", as_switch, None),
            take(table, "degree", as_count, 1),
            take(table, "transpose", as_switch, False),
        )
        files = (DataFile.from_table(file, folder) for file in take_each(table, "files", as_table))
        edits = tuple(map(Edit.from_table, take_each(table, "edits", as_table)))
        pasted = take(table, "pasted", as_text, "")
        plain = super().from_table(table, folder)
        return replace(plain, files=tuple(files), pasted=pasted, choice=choice, edits=edits)


def _observations(data: Dataset) -> Observations:
    return Observations(
        data.a,
        data.b,
        data.names,
        data.target_name,
        data.has_intercept,
        bool(data.choice.intercept),
        data.predictor,
        data.predictor_name,
        data.choice.degree,
        data.notices,
    )


def _change_notices(changed: list[str], lost_edits: int) -> tuple[str, ...]:
    notices = [
        tr("{name} has changed on disk. These are its new numbers.", name=name) for name in changed
    ]
    if lost_edits > 0:
        notices.append(
            trn(
                "{count:,} edit is not applied, as its point can't be found in the data now.",
                "{count:,} edits are not applied, as their points can't be found in the data now.",
                lost_edits,
            )
        )
    return tuple(notices)


_last_read: dict[object, tuple[Workspace, tuple[DataFile, ...]]] = {}
"""One entry, so that choosing other columns or dragging a point does not read the data again."""


def _read(
    files: tuple[DataFile, ...], pasted: str, progress: Progress
) -> tuple[Workspace, tuple[DataFile, ...]]:
    """Return the variables, and the files with the checksums of what was read."""
    key = (pasted, *(file.stamp() for file in files))
    if (found := _last_read.get(key)) is None:
        _last_read.clear()
        if files:
            with ThreadPoolExecutor(1) as beside, ExitStack() as stack:
                checked = beside.map(DataFile.as_it_is_now, files)
                paths = [stack.enter_context(file.on_disk()) for file in files]
                found = read_files(paths, progress), tuple(checked)
        else:
            found = read_pasted(pasted), ()
        _last_read[key] = found
    return found
