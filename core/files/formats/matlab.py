"""This module reads MAT files of versions 4 to 7, through SciPy."""

import io
from collections.abc import Iterator
from pathlib import Path

from typing_extensions import override

from descent_lab.core.basics.language import tr
from descent_lab.core.basics.progress import Progress
from descent_lab.core.files.damage import damage_reported
from descent_lab.core.files.formats.matlab_objects import unpack_with_objects
from descent_lab.core.files.formats.matlab_survey import mended, survey
from descent_lab.core.files.formats.unpacking import unpack_all
from descent_lab.core.files.limits import check_shape
from descent_lab.core.files.workspace import Variable


class _ReportingFile(io.BufferedReader):
    """A reporting file tells how far it has been read, so that a library can be cancelled."""

    def __init__(self, path: Path, progress: Progress) -> None:
        super().__init__(io.FileIO(path))
        self._progress, self._size = progress, path.stat().st_size
        self._activity = tr("Reading {name}", name=path.name)

    @override
    def read(self, size: int | None = -1, /) -> bytes:
        self._progress(self._activity, min(self.tell() / self._size, 1))
        return super().read(size)


def read_mat4(path: Path, progress: Progress) -> Iterator[Variable]:
    """Return the variables of a version 4 MAT file."""
    from scipy.io import loadmat, whosmat

    with damage_reported():
        for name, shape, kind in whosmat(path, appendmat=False):
            check_shape(name, shape, 0 if kind == "sparse" else None)
        values = loadmat(path, appendmat=False, spmatrix=False)
    return unpack_all(values)


def read_mat5(path: Path, progress: Progress) -> Iterator[Variable]:
    """Return the variables of a MAT file of version 5, 6 or 7, which share one layout."""
    from scipy.io import loadmat

    with _ReportingFile(path, progress) as file, damage_reported():
        found = survey(file)
        source = mended(file) if found.needs_mending else file
        values = loadmat(source, spmatrix=False, variable_names=found.names)  # type: ignore[arg-type]
    arrays = {name: values.get(name) for name in found.names}  # SciPy passes objects over
    return unpack_with_objects(path, arrays, found.object_holders)
