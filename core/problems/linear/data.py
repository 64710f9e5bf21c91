"""The description of a problem that comes from files or from a pasted table."""

import hashlib
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple, Self

from descent_lab.core.basics.errors import InputError
from descent_lab.core.basics.progress import Progress
from descent_lab.core.basics.settings import Switch, setting
from descent_lab.core.files.choice import Choice
from descent_lab.core.files.dataset import assemble
from descent_lab.core.files.reading import read_files, read_pasted
from descent_lab.core.files.workspace import Workspace
from descent_lab.core.problems.base import Source
from descent_lab.core.problems.linear.fitted import Edit, Fitted


class DataFile(NamedTuple):
    path: Path
    sha256: str = ""
    """Of the content that the experiment was made with. Empty until the file is first read."""


class MissingFile(InputError):
    def __init__(self, path: Path) -> None:
        super().__init__(f"There is no file {path}. It may have been moved or renamed.")
        self.path = path


@dataclass(frozen=True)
class Data(Source):
    kind = "data"

    files: tuple[DataFile, ...] = ()
    pasted: str = ""
    choice: Choice = field(default_factory=Choice)
    edits: tuple[Edit, ...] = ()
    standardise: bool = setting(
        Switch("Standardise columns", "Give every column mean 0 and spread 1 before descending."),
        False,
    )

    def choosing(self, choice: Choice) -> Self:
        """Edits belong to the points they were made on, so other columns start without them."""
        same_points = (choice.matrix, choice.target) == (self.choice.matrix, self.choice.target)
        return replace(self, choice=choice, edits=self.edits if same_points else ())

    def with_edit(self, edit: Edit) -> Self:
        others = (other for other in self.edits if other.row != edit.row)
        return replace(self, edits=(*others, edit))

    def relocated(self, old: Path, new: Path) -> Self:
        files = (file._replace(path=new) if file.path == old else file for file in self.files)
        return replace(self, files=tuple(files))

    def build(self, progress: Progress) -> Fitted:
        paths = tuple(file.path for file in self.files)
        workspace, checksums = _read(paths, self.pasted, progress)
        data = assemble(workspace, self.choice)
        problem = Fitted(workspace, data, self.edits, self.standardise, progress)
        problem.notices += tuple(
            f"{file.path.name} has changed since this experiment was made, so results may differ."
            for file, checksum in zip(self.files, checksums, strict=True)
            if file.sha256 not in ("", checksum)
        )
        files = tuple(map(DataFile, paths, checksums))
        problem.source = replace(self, files=files, choice=data.choice)
        return problem


_last_read: dict[object, tuple[Workspace, list[str]]] = {}
"""One entry, so that choosing other columns or dragging a point does not read the data again."""


def _read(paths: tuple[Path, ...], pasted: str, progress: Progress) -> tuple[Workspace, list[str]]:
    key = (pasted, *map(_stamp, paths))
    if (found := _last_read.get(key)) is None:
        _last_read.clear()
        if paths:
            with ThreadPoolExecutor(1) as beside:
                checksums = beside.map(_checksum, paths)
                found = read_files(paths, progress), list(checksums)
        else:
            found = read_pasted(pasted), []
        _last_read[key] = found
    return found


def _stamp(path: Path) -> object:
    try:
        status = path.stat()
    except OSError:
        raise MissingFile(path) from None
    return path, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def _checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
