"""Reads MAT files of version 7.3, which are HDF5 files, through h5py.

An array is a dataset, stored transposed. A struct or a sparse matrix is a group. The elements of a
cell or struct array are references into the group `#refs#`. Attributes give each item's class.
"""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from descent_lab.core.basics.errors import InputError, Progress
from descent_lab.core.basics.language import tr
from descent_lab.core.files.formats.matlab import unpack_with_objects
from descent_lab.core.files.formats.unpacking import object_array, struct_array
from descent_lab.core.files.limits import (
    MAX_ELEMENTS,
    check_count,
    check_file_numbers,
    check_shape,
    damage_reported,
)
from descent_lab.core.files.workspace import Variable

_SPARSE_INDICES = ("ir", "jc")


def read_mat73(path: Path, progress: Progress) -> Iterator[Variable]:
    import h5py

    with damage_reported(), h5py.File(path) as file:
        _check_sizes(file)
        decoder = _Decoder(file, progress)
        arrays = {name: decoder.variable(name) for name in file if not name.startswith("#")}
    return unpack_with_objects(path, arrays, decoder.object_holders)


def _check_sizes(file: Any) -> None:
    """Refuse a file that is past the limits or points to other files, before reading any data."""
    import h5py

    links: dict[str, Any] = {}
    file.visititems_links(links.__setitem__)
    numbers = 0
    for name, link in links.items():
        item = file[name] if isinstance(link, h5py.HardLink) else None
        if isinstance(item, h5py.Group):
            continue
        if item is None or item.external or item.is_virtual:
            raise InputError(
                tr("{name} points to data elsewhere. Save the data itself in the file.", name=name)
            )
        size = math.prod(item[()].tolist()) if _is_empty(item) and item.size < 33 else item.size
        check_shape(name, (), size)
        if item.dtype == object:
            check_count(name, size, "elements", MAX_ELEMENTS)
        if not (name.endswith(_SPARSE_INDICES) and "MATLAB_sparse" in item.parent.attrs):
            numbers += size
    check_file_numbers(numbers)


def _is_empty(item: Any) -> bool:
    """Tell whether this is an empty array, which stores its shape in place of its values."""
    return bool(item.attrs.get("MATLAB_empty"))


class _Decoder:
    """Turns HDF5 items into the values that SciPy gives for earlier versions."""

    def __init__(self, file: Any, progress: Progress) -> None:
        self.object_holders: set[str] = set()
        self._file, self._progress = file, progress
        self._name, self._numbers = "", 0

    def variable(self, name: str) -> Any:
        self._name = name
        return self._value(self._file[name])

    def _value(self, item: Any) -> Any:
        self._progress(tr("Reading {name}", name=self._name), None)
        matlab_class = item.attrs.get("MATLAB_class")
        if "MATLAB_object_decode" in item.attrs:
            self.object_holders.add(self._name)
            return None
        if "MATLAB_sparse" in item.attrs:
            return self._sparse(item)
        if _is_empty(item):
            return np.empty(item[()].tolist(), str if matlab_class == b"char" else float)
        if not hasattr(item, "dtype"):
            return self._struct(item)
        values = self._array(item)
        if values.dtype == object:
            elements = [self._value(self._file[place]) for place in values.ravel(order="F")]
            return object_array(elements, values.shape)
        if matlab_class == b"char":
            rows = values.astype("<u2").reshape(len(values), -1)
            return np.array([row.tobytes().decode("utf-16-le", "replace") for row in rows])
        return values.astype(bool) if matlab_class == b"logical" else values

    def _array(self, dataset: Any) -> np.ndarray[Any, Any]:
        self._numbers += dataset.size  # many references may lead to one dataset
        check_file_numbers(self._numbers)
        values = np.asarray(dataset[()]).T
        if not values.dtype.names:
            return values
        joined = values["real"].astype(complex)
        joined.imag = values["imag"]
        return joined

    def _struct(self, group: Any) -> Any:
        order = group.attrs.get("MATLAB_fields")
        if order is None:
            order = group
        else:
            spellings = order if isinstance(order, np.ndarray) else self._file[order]
            order = [letters.tobytes().decode() for letters in spellings]
        fields = {name: self._value(group[name]) for name in order}
        # Each field of a struct array is a list of references, with no class of its own.
        is_array = fields and not any("MATLAB_class" in group[name].attrs for name in fields)
        return struct_array(fields) if is_array else fields

    def _sparse(self, group: Any) -> Any:
        from scipy.sparse import csc_array

        starts = group["jc"][()]
        shape = int(group.attrs["MATLAB_sparse"]), len(starts) - 1
        if "data" not in group:
            return csc_array(shape)
        return csc_array((self._array(group["data"]), group["ir"][()], starts), shape=shape)
