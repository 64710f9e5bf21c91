"""The variables that files hold, by the names that the user picks them with."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from descent_lab.core.basics.errors import InputError
from descent_lab.core.basics.notation import counted, number

GENERATED = "generated"
"""The target that asks for a made-up b. No variable takes this name."""

_PREVIEWED = 4
_LISTED = 60


@dataclass(frozen=True, eq=False)
class Variable:
    name: str
    shape: tuple[int, ...]
    kind: str
    values: Any = None
    """A 2-D array of numbers, dense or sparse. None where it can't be part of A or b."""
    text: str = ""
    """The preview of what has no `values`."""
    fault: str = ""
    """A sentence on why a column that looks like numbers could not be read."""
    table: str = ""
    """The table that it is a column of. A table without a header is one variable, and its own."""
    file: str = ""
    notices: tuple[str, ...] = ()
    """Sentences on how it was read, for whoever uses it."""
    decimal_mark: str = ""
    """The one that its table shows, if it comes from text."""
    reading: str = ""
    doubt: str = ""
    """Where its table can be read in several ways: which this is, and a sentence on why."""

    @property
    def usable(self) -> bool:
        return self.values is not None

    @property
    def is_vector(self) -> bool:
        return 1 in self.shape

    @property
    def rows(self) -> int:
        """How many observations it holds. A vector may lie either way."""
        return max(self.shape) if self.is_vector else self.shape[0]

    @property
    def size_text(self) -> str:
        return "×".join(f"{side:,}" for side in self.shape)

    @property
    def label(self) -> str:
        """The name without the struct or table that holds it."""
        return self.name.removeprefix(f"{self.table}.") if self.table else self.name.split(".")[-1]

    @property
    def preview(self) -> str:
        if not self.usable:
            return self.text
        if not isinstance(self.values, np.ndarray):
            return counted(self.values.nnz, "nonzero")
        first = self.values.flat if self.is_vector else self.values[0]
        more = ["…"] * (self.values.size > min(len(first), _PREVIEWED))
        return ", ".join([_short(value) for value in first[:_PREVIEWED]] + more)

    @property
    def columns(self) -> Sequence[str]:
        return _ColumnNames(self.name, self.shape[1] if self.usable and not self.is_vector else 0)

    def column(self, place: int) -> "Variable":
        """Counting from 1, as the user does."""
        values = self.values[:, place - 1 : place]
        return replace(self, name=f"{self.name}:{place}", shape=values.shape, values=values)


def _short(value: Any) -> str:
    if np.isnan(value):
        return "NaN"
    return f"{value:.3g}".replace("j", "i") if np.iscomplexobj(value) else number(float(value), 4)


@dataclass(frozen=True)
class _ColumnNames(Sequence[str]):
    owner: str
    width: int

    def __len__(self) -> int:
        return self.width

    def __getitem__(self, index: Any) -> Any:
        found = range(1, self.width + 1)[index]
        if isinstance(found, range):
            return [f"{self.owner}:{place}" for place in found]
        return f"{self.owner}:{found}"


@dataclass(frozen=True, eq=False)
class Workspace:
    variables: dict[str, Variable]

    @classmethod
    def of(cls, found: Iterable[Variable]) -> "Workspace":
        """Names that clash take their table's or file's in front, or failing that a number."""
        found = list(found)
        uses = Counter([GENERATED, *(variable.name for variable in found)])
        variables: dict[str, Variable] = {}
        for variable in found:
            owner = variable.table or name_after(variable.file)
            clashes = uses[variable.name] > 1 and not variable.name.startswith(f"{owner}.")
            prefix = f"{owner}." if clashes and owner != variable.name else ""
            name = unique(prefix + variable.name, variables.keys())
            table = name if variable.table == variable.name else variable.table
            variables[name] = replace(variable, name=name, table=table)
        return cls(variables)

    @property
    def doubts(self) -> str:
        return " ".join(dict.fromkeys(v.doubt for v in self.variables.values() if v.doubt))

    def members(self, table: str) -> list[Variable]:
        """Every column of a table or a matrix, usable or not."""
        whole = self.variables.get(table)
        if whole and whole.columns:
            return [whole.column(place + 1) for place in range(whole.shape[1])]
        return [variable for variable in self.variables.values() if variable.table == table != ""]

    def find(self, name: str) -> Variable:
        """The usable variable or column of this name."""
        variable = self.variables.get(name) or next(self._aliases(name), None)
        if variable is None:
            reason = f"There is no “{name}”. {self.doubts}".strip()
            raise InputError(f"{reason} Choose from these:\n{self.listing()}")
        if not variable.usable:
            raise InputError(
                variable.fault
                or f"{variable.name} ({variable.size_text} {variable.kind}) is not a vector or a "
                f"matrix of numbers. Choose from these:\n{self.listing()}"
            )
        return variable

    def _aliases(self, name: str) -> Iterator[Variable]:
        """A column by its place, or by its header in any case."""
        owner, _, place = name.rpartition(":")
        if place.isdecimal() and len(place) < 10:
            whole = self.variables.get(owner)
            members = [] if whole else self.members(owner)
            width = whole.shape[1] if whole and whole.usable else len(members)
            if 1 <= int(place) <= width:
                yield whole.column(int(place)) if whole else members[int(place) - 1]
            elif width:
                raise InputError(f"There is no “{name}”: {owner} has {counted(width, 'column')}.")
        wanted = name.strip().casefold()
        alike = [
            column
            for column in self.variables.values()
            if column.table and wanted in (column.name.casefold(), column.label.casefold())
        ]
        if len(alike) == 1:
            yield alike[0]

    def transposed(self, names: Collection[str]) -> "Workspace":
        turned = {
            name: replace(variable, shape=variable.shape[::-1], values=variable.values.T)
            for name, variable in self.variables.items()
            if name in names and variable.usable
        }
        return Workspace(self.variables | turned)

    def listing(self) -> str:
        """A line for each variable, with the usable ones first."""
        ordered = sorted(self.variables.values(), key=lambda variable: not variable.usable)
        rows = [(v.name, v.size_text, v.kind, v.preview) for v in ordered[:_LISTED]]
        widths = [max(map(len, cells)) for cells in zip(*rows, strict=True)]
        lines = ["  " + "  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
        if len(ordered) > _LISTED:
            lines.append(f"  … and {len(ordered) - _LISTED:,} more")
        return "\n".join(lines)


def name_after(file: str) -> str:
    """The name that MATLAB gives to the contents of a file without names."""
    name = re.sub(r"\W", "_", file.rpartition(".")[0] or file)
    return f"X{name}" if name[:1].isdigit() else name


def unique(name: str, taken: Collection[str]) -> str:
    candidate, copy = name, 1
    while candidate in taken or candidate == GENERATED:
        copy += 1
        candidate = f"{name}_{copy}"
    return candidate


def excerpt(text: str, length: int = 40) -> str:
    """The start of a text from a file, fit to print on one line."""
    line = "".join(c if c.isprintable() else " " for c in text[: length + 1]).strip()
    return line if len(text) <= length else f"{line[:length]}…"
