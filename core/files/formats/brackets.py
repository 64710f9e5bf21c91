"""Reads and writes matrices in brackets, as typed in MATLAB or printed by NumPy."""

import re

import numpy as np

from descent_lab.core.basics.arrays import Array
from descent_lab.core.basics.errors import InputError
from descent_lab.core.basics.language import half_width, tr
from descent_lab.core.files.cells import MISSING, number_text, read_number
from descent_lab.core.files.naming import excerpt, unique
from descent_lab.core.files.workspace import Variable, Workspace

_COMMENTS = re.compile(r"(?m)[%#].*|^\s*(import|from|clear|clc|close|format)\b.*")
_OPENING = r"[\s;,>]*(?:([^\W\d]\w*)\s*=\s*)?(?:[\w.]+\(\s*)?\["
_STATEMENT = re.compile(_OPENING + r"((?:[^][]|\[[^][]*+\])*+)\](?:[^()\n]*\))?(\.?'|\.T)?[\s;,]*")


def is_bracketed(start: str) -> bool:
    start = _COMMENTS.sub("", half_width(start))
    return bool(re.match(_OPENING + r"[\s[]*[-+−]?\.?\d(?![^][\n]*\][,;\t] *\d)", start))


def read_brackets(text: str, name: str) -> list[Variable]:
    """Return each matrix in a text. One that is not assigned to a name takes `name`."""
    text = re.sub(r"\.\.\. *\n", " ", _COMMENTS.sub("", half_width(text)))
    variables: dict[str, Variable] = {}
    end = 0
    while end < len(text):
        if not (found := _STATEMENT.match(text, end)):
            # What is done with the matrices, such as x = A\b, is of no concern.
            line = text[end:].lstrip().partition("\n")[0]
            if "[" in line or not variables:
                shown = excerpt(line)
                raise InputError(tr("“{text}” is not a matrix such as [1 2; 3 4].", text=shown))
            end = text.index(line, end) + len(line) + 1
            continue
        own, end = found[1] or unique(name, variables), found.end()
        values = _read_matrix(found[2], own)
        values = values.T if found[3] else values
        variables[own] = Variable(own, values.shape, "double", values, table=own, is_literal=True)
    return list(variables.values())


def with_entry(workspace: Workspace, column: str, row: int, entry: str) -> str:
    """Return the text of a workspace's matrices, with one entry of a column or vector replaced."""
    lines = []
    for name, variable in workspace.variables.items():
        cells = np.array(
            [[number_text(x) or "NaN" for x in line] for line in variable.values], object
        )
        owner, _, place = column.partition(":")
        if owner == name:
            line = cells[:, int(place) - 1] if place else cells.reshape(-1)
            line[row] = "".join(entry.split()) or "NaN"
        lines.append(f"{name} = [{'; '.join(map(' '.join, cells))}]\n")
    return "".join(lines)


def _read_matrix(body: str, name: str) -> Array:
    lines = re.findall(r"\[([^]]*)\]", body) or re.split(r"[;\n]", body)
    rows = [cells for line in lines if (cells := line.replace(",", " ").split())]
    if ";" not in body and len(rows) > 1 and len(rows[-1]) < len(rows[0]) and "[" not in body:
        rows = [[cell for row in rows for cell in row]]  # NumPy wraps a long vector
    if len(set(map(len, rows))) != 1:
        raise InputError(tr("The rows of {name} are not all of one length.", name=name))
    return np.array([[_read_entry(cell, name) for cell in row] for row in rows])


def _read_entry(cell: str, name: str) -> float:
    parts = [read_number(part, ".", "") for part in cell.split("/")]
    if cell in MISSING:
        return np.nan
    match parts:
        case [(value, "")]:
            return float(value)
        case [(numerator, ""), (denominator, "")] if denominator:
            return float(numerator / denominator)
    raise InputError(tr("“{cell}” in {name} is not a number.", cell=excerpt(cell), name=name))
