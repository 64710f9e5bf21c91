"""Reading MAT files of versions 4 to 7 through SciPy, and MATLAB's objects through mat-io.

mat-io has no wheel for some systems. Arrays are read without it, so an object that can't be
decoded costs only itself: it is listed with the reason, and the rest of the file opens.
"""

import io
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from typing_extensions import override

from descent_lab.core.basics.errors import warnings_ignored
from descent_lab.core.basics.language import tr
from descent_lab.core.basics.progress import Progress
from descent_lab.core.files.formats.matlab_survey import mended, survey
from descent_lab.core.files.formats.unpacking import unpack
from descent_lab.core.files.limits import check_shape, damage_reported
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
    from scipy.io import loadmat, whosmat

    with damage_reported():
        for name, shape, kind in whosmat(path, appendmat=False):
            check_shape(name, shape, 0 if kind == "sparse" else None)
        values = loadmat(path, appendmat=False, spmatrix=False)
    return unpack_with_objects(path, values, ())


def read_mat5(path: Path, progress: Progress) -> Iterator[Variable]:
    """Return the variables of a MAT file of version 5, 6 or 7, which share one layout."""
    from scipy.io import loadmat

    with _ReportingFile(path, progress) as file, damage_reported():
        found = survey(file)
        source = mended(file) if found.needs_mending else file
        values = loadmat(source, spmatrix=False, variable_names=found.names)  # type: ignore[arg-type]
    arrays = {name: values.get(name) for name in found.names}  # SciPy passes objects over
    return unpack_with_objects(path, arrays, found.object_holders)


def unpack_with_objects(
    path: Path, arrays: Mapping[str, Any], object_holders: Collection[str]
) -> Iterator[Variable]:
    """Yield a MAT file's variables, with the objects in `object_holders` decoded if possible."""
    can_decode = find_spec("matio") is not None
    decoded = _decode(path, list(object_holders)) if object_holders and can_decode else {}
    for name, value in arrays.items():
        is_undecoded = name in object_holders and name not in decoded
        for variable in unpack(name, decoded.get(name, value)):
            is_lost = is_undecoded and variable.kind == "object"
            yield _explained(variable, can_decode) if is_lost else variable


def _decode(path: Path, names: list[str]) -> dict[str, Any]:
    """Return those of the named variables that can be decoded."""
    with warnings_ignored():  # about time zones, formats and pandas options
        from matio import load_from_mat

        try:
            return dict(load_from_mat(path, variable_names=list(names), spmatrix=False))
        except MemoryError:
            raise
        except Exception:  # it meets an unknown class with errors of every kind
            if len(names) == 1:
                return {}
    middle = len(names) // 2
    return _decode(path, names[:middle]) | _decode(path, names[middle:])


def _explained(variable: Variable, can_decode: bool) -> Variable:
    if can_decode:
        fault = tr(
            "{name} is a MATLAB object that could not be decoded, so save its numbers as an array.",
            name=variable.name,
        )
        return replace(variable, text=tr("could not be decoded"), fault=fault)
    fault = tr(
        "{name} is a MATLAB table or other object, which can't be opened on this system or "
        "version of Python, so save it with writetable or table2array.",
        name=variable.name,
    )
    return replace(variable, text=tr("can't be opened on this system"), fault=fault)
