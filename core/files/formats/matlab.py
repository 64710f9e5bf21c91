"""MAT files, from version 4 to 7.3."""

import math
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from descent_lab.core.basics.errors import InputError
from descent_lab.core.basics.progress import Progress
from descent_lab.core.files.formats.matlab_survey import mended, plain_arrays, survey
from descent_lab.core.files.formats.unpacking import unpack_all
from descent_lab.core.files.limits import MAX_ELEMENTS, MAX_NUMBERS, check_count, check_shape
from descent_lab.core.files.workspace import Variable


def read_mat4(path: Path, progress: Progress) -> Iterator[Variable]:
    from scipy.io import loadmat, whosmat

    for name, shape, kind in whosmat(path, appendmat=False):
        check_shape(name, shape, 0 if kind == "sparse" else None)
    return unpack_all(loadmat(path, appendmat=False, spmatrix=False))


def read_mat5(path: Path, progress: Progress) -> Iterator[Variable]:
    with path.open("rb") as file:
        found = survey(file, progress)
        if found.has_objects:
            return _read_with_objects(path)
        if found.is_plain:
            return unpack_all(plain_arrays(file, found, progress))
        from scipy.io import loadmat

        source = mended(file, progress) if found.needs_mending else file
        return unpack_all(loadmat(source, spmatrix=False))  # type: ignore[arg-type]


def read_mat73(path: Path, progress: Progress) -> Iterator[Variable]:
    import h5py

    sizes: list[int] = []

    def check(name: str, link: Any) -> None:
        item = file[name] if isinstance(link, h5py.HardLink) else None
        if isinstance(item, h5py.Group):
            return
        if item is None or item.external or item.is_virtual:
            raise InputError(f"{name} points to data elsewhere. Save the data itself in the file.")
        shape = item[()].tolist() if item.attrs.get("MATLAB_empty") and item.size < 33 else None
        shape = shape or item.shape
        check_shape(name, shape)
        if item.dtype == object:
            check_count(name, item.size, "elements", MAX_ELEMENTS)
        sizes.append(math.prod(shape))

    with h5py.File(path) as file:
        links: dict[str, Any] = {}
        file.visititems_links(links.__setitem__)
        for name, link in links.items():
            check(name, link)
    check_count("The file", sum(sizes), "numbers", MAX_NUMBERS)
    return _read_with_objects(path)


def _read_with_objects(path: Path) -> Iterator[Variable]:
    """SciPy is quicker to import, but reads neither tables nor version 7.3."""
    with warnings.catch_warnings(action="ignore"):  # about time zones, formats and pandas options
        from matio import load_from_mat

        return unpack_all(load_from_mat(path, spmatrix=False))
