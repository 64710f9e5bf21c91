"""This module decodes MATLAB's tables, timetables, maps and other objects, through mat-io.

That library has no wheel for some systems. Arrays are read without it, so an object that can't be
decoded costs only itself: it is listed with the reason, and the rest of the file opens.
"""

import warnings
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from descent_lab.core.basics.language import tr
from descent_lab.core.files.formats.unpacking import unpack
from descent_lab.core.files.workspace import Variable


def unpack_with_objects(
    path: Path, arrays: Mapping[str, Any], object_holders: Collection[str]
) -> Iterator[Variable]:
    """Yield a MAT file's variables, with the objects in `object_holders` decoded if possible."""
    can_decode = find_spec("matio") is not None
    decoded = _decode(path, list(object_holders)) if object_holders and can_decode else {}
    for name, value in arrays.items():
        is_undecoded = name in object_holders and name not in decoded
        for variable in unpack(name, decoded.get(name, value)):
            if is_undecoded and variable.kind == "object":
                yield _explained(variable, can_decode)
            else:
                yield variable


def _decode(path: Path, names: list[str]) -> dict[str, Any]:
    """Return those of the named variables that can be decoded."""
    with warnings.catch_warnings(action="ignore"):  # about time zones, formats and pandas options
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
