"""Flattens the nested values that libraries read into a list of variables."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from descent_lab.core.files.limits import check_shape, damage_reported
from descent_lab.core.files.naming import excerpt
from descent_lab.core.files.workspace import Variable

_MAX_LISTED = 200
"""A longer cell, struct array or map is listed as one variable, not element by element."""
_KINDS = {"b": "logical", "i": "integer", "u": "integer", "c": "complex", "M": "date", "m": "time"}
_OPAQUE_CLASSES = ("MatlabFunction", "MatlabOpaque")
"""These arrays, from SciPy or mat-io, hold MATLAB's own bookkeeping and none of the user's data."""


def unpack(name: str, value: Any) -> Iterator[Variable]:
    """Yield the variables in one value, named as in MATLAB: `s.field`, `s(2).field`, `c{2}`."""
    # Sparse arrays and data frames are known by their methods, to spare two slow imports.
    if isinstance(value, Mapping):
        yield from _members(name, value)
    elif hasattr(value, "tocsr"):
        yield _sparse(name, value)
    elif hasattr(value, "iloc"):
        columns = {str(header): np.asarray(column) for header, column in value.items()}
        yield from unpack_table(name, columns, f"{name}.")
    elif not isinstance(value, np.ndarray) or type(value).__name__ in _OPAQUE_CLASSES:
        yield Variable(name, getattr(value, "shape", (1, 1)), "object")
    elif value.dtype.names or (value.dtype == object and not _is_text(value)):
        yield from _elements(name, value)
    else:
        yield _dense(name, value)


def unpack_table(
    table: str, columns: Mapping[str, np.ndarray[Any, Any]], prefix: str = ""
) -> Iterator[Variable]:
    """Yield a variable for each column of a table, with `prefix` before its header."""
    for header, values in columns.items():
        yield replace(_dense(prefix + header, values), table=table)


def object_array(elements: Sequence[Any], shape: tuple[int, ...]) -> np.ndarray[Any, Any]:
    """Return a cell array as SciPy would give it, from its elements in column order."""
    return np.fromiter(elements, dtype=object, count=len(elements)).reshape(shape, order="F")


def struct_array(fields: Mapping[str, np.ndarray[Any, Any]]) -> np.ndarray[Any, Any]:
    """Return a struct array as SciPy would give it, from a cell array for each field."""
    return np.rec.fromarrays(list(fields.values()), [(field, object) for field in fields])


def _members(name: str, members: Mapping[Any, Any]) -> Iterator[Variable]:
    """Yield the fields of a struct or the values of a map, whose keys may be numbers."""
    has_names = all(isinstance(key, str) for key in members)
    if not has_names and len(members) > _MAX_LISTED:
        yield Variable(name, (len(members), 1), "object")
        return
    for key, value in members.items():
        member = f"{name}.{key}" if has_names else f"{name}({str(key).removesuffix('.0')})"
        yield from unpack(member, value)


def _elements(name: str, array: np.ndarray[Any, Any]) -> Iterator[Variable]:
    fields = array.dtype.names
    if not 0 < array.size <= _MAX_LISTED:
        parts = {f"{name}.{field}": array[field] for field in fields} if fields else {name: array}
        matrices = [each for part in parts.items() for each in _side_by_side(*part)]
        yield from matrices or [Variable(name, array.shape, "struct" if fields else "cell")]
        return
    for place, element in enumerate(np.asarray(array).ravel(order="F"), 1):
        if fields:
            owner = f"{name}({place})" if array.size > 1 else name
            yield from unpack(owner, {field: element[field] for field in fields})
        else:
            yield from unpack(f"{name}{{{place}}}", element)


def _side_by_side(name: str, cells: np.ndarray[Any, Any]) -> Iterator[Variable]:
    """Yield cells that all hold vectors of one length, or nothing, as the columns of a matrix."""
    if all(isinstance(cell, np.ndarray) and cell.dtype.kind in "iuf" for cell in cells.flat):
        columns = [cell.squeeze() for cell in cells.ravel(order="F") if cell.size]
        if len({column.shape for column in columns}) == 1 and columns[0].ndim == 1:
            yield _dense(name, np.column_stack(columns))


def _is_text(array: np.ndarray[Any, Any]) -> bool:
    if array.dtype != object:
        return array.dtype.kind in "UST"
    first = array.flat[:_MAX_LISTED]
    return array.size > 0 and all(
        isinstance(item, str) or (isinstance(item, np.ndarray) and item.dtype.kind == "U")
        for item in first
    )


def _dense(name: str, array: np.ndarray[Any, Any]) -> Variable:
    if array.ndim > 2:
        array = array.squeeze()
    if array.ndim < 2:
        array = array.reshape(-1, 1)
    if _is_text(array):
        words = [str(word).strip() for item in array.ravel()[:9] for word in np.ravel(item)]
        return Variable(name, array.shape, "text", text=excerpt(", ".join(words)))
    precision = "single" if array.itemsize < 8 else "double"
    kind = precision if array.dtype.kind == "f" else _KINDS.get(array.dtype.kind, "object")
    usable = array.dtype.kind in "biufc" and array.ndim == 2 and array.size > 0
    if usable:
        check_shape(name, array.shape)
    return Variable(name, array.shape, kind, array if usable else None)


def _sparse(name: str, matrix: Any) -> Variable:
    from scipy.sparse import csr_array

    check_shape(name, matrix.shape, matrix.nnz)
    if matrix.format in ("csc", "csr", "bsr"):
        with damage_reported():
            matrix.check_format()  # SciPy follows a damaged index out of bounds
    usable = matrix.ndim == 2 and math.prod(matrix.shape) > 0
    return Variable(name, matrix.shape, "sparse", csr_array(matrix) if usable else None)
