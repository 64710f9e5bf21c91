"""The variables of the open files, by the names that the user picks them with."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from descent_lab.core.basics.errors import InputError
from descent_lab.core.basics.language import tr, trn
from descent_lab.core.basics.notation import listed
from descent_lab.core.files.ambiguity import Ambiguity
from descent_lab.core.files.cells import Column
from descent_lab.core.files.naming import GENERATED, name_after, unique
from descent_lab.core.files.table_format import Formats

if TYPE_CHECKING:
    from descent_lab.core.files.screening import Screening

_PREVIEWED = 4
_LISTED = 60


@dataclass(frozen=True, eq=False)
class Variable:
    name: str
    shape: tuple[int, ...]
    kind: str
    values: Any = None
    """A 2-D array of numbers, dense or sparse. None where it holds something else."""
    text: str = ""
    """The preview of what has no `values`."""
    fault: str = ""
    """A sentence on why something that should be numbers could not be read."""
    table: str = ""
    """The table that it is a column of. A table of bare numbers is one variable, and its own."""
    file: str = ""
    notices: tuple[str, ...] = ()
    """Sentences on how it was read, for whoever uses it."""
    ambiguities: tuple[Ambiguity, ...] = ()
    """What has to be answered before it is used."""
    places: Sequence[int] = ()
    """Which of its table's own columns it holds, counting from 1."""
    cells: Column | None = None
    """Those of a column of text or dates."""
    unit: str = ""
    """As a row of units under the names gives it."""
    is_literal: bool = False
    """Whether it was typed in brackets, and so is to be taken as it is written."""
    is_note: bool = False
    """Whether it stands beside its table, as settings do, and so is used only if it is named."""

    @property
    def usable(self) -> bool:
        return self.values is not None

    @property
    def is_vector(self) -> bool:
        return 1 in self.shape

    @property
    def rows(self) -> int:
        """Return how many observations it holds. A vector may lie either way."""
        return max(self.shape) if self.is_vector else self.shape[0]

    @property
    def size_text(self) -> str:
        """Return the shape, such as 50×40."""
        return "×".join(f"{side:,}" for side in self.shape)

    @property
    def label(self) -> str:
        """Return the name without the struct or table that holds it."""
        return self.name.removeprefix(f"{self.table}.") if self.table else self.name.split(".")[-1]

    @property
    def preview(self) -> str:
        if not self.usable:
            return self.text
        if not isinstance(self.values, np.ndarray):
            return trn("{count:,} nonzero", "{count:,} nonzeros", self.values.nnz)
        first = (self.values.flat if self.is_vector else self.values[0])[:_PREVIEWED]
        shown = ", ".join(f"{value * 1:.4g}".replace("j", "i") for value in first)
        return f"{shown}, …" if self.values.size > len(first) else shown

    @property
    def column_places(self) -> Sequence[int]:
        """Return the k for which `NAME:k` is a column of it. A vector has none."""
        if not self.usable or self.is_vector:
            return ()
        return self.places or range(1, self.shape[1] + 1)

    def column(self, place: int) -> Self:
        """Return the column `NAME:place` of a matrix."""
        at = (self.places or range(1, self.shape[1] + 1)).index(place)
        values, name = self.values[:, at : at + 1], f"{self.name}:{place}"
        return replace(self, name=name, shape=values.shape, values=values, places=(place,))


@dataclass(frozen=True, eq=False)
class Workspace:
    """All that A and b can be chosen from, read from files or unpacked from Python's arrays."""

    variables: dict[str, Variable]
    tables: Mapping[str, "Screening"] = field(default_factory=dict)
    """The cells of each text table and sheet, with the status of each row."""
    formats: Formats = field(default_factory=dict)
    """How the tables were read, with every guess that is not in doubt."""

    @classmethod
    def of(cls, found: Iterable[Variable]) -> Self:
        """Return a workspace in which names that clash have their table's or file's in front."""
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

    def members(self, table: str) -> list[Variable]:
        whole = self.variables.get(table)
        if whole and whole.column_places:
            return [whole.column(place) for place in whole.column_places]
        return [variable for variable in self.variables.values() if variable.table == table != ""]

    def find(self, name: str) -> Variable:
        """Return the variable or column of this name, if it can be part of A or b."""
        variable = self.variables.get(name) or next(self._aliases(name), None)
        if variable is None:
            reason = tr("There is no “{name}”.", name=name)
        elif variable.fault and not variable.cells:
            raise InputError(variable.fault)
        elif variable.usable or variable.cells:
            return variable
        else:
            reason = tr(
                "{name} ({size} {kind}) is not a vector or a matrix of numbers.",
                name=variable.name,
                size=variable.size_text,
                kind=variable.kind,
            )
        raise InputError(f"{reason}\n\n{self.listing()}")

    def _aliases(self, name: str) -> Iterator[Variable]:
        """Yield a column by its place, or by its header in any case."""
        owner, _, digits = name.rpartition(":")
        if digits.isdecimal() and len(digits) < 10:
            whole, place = self.variables.get(owner), int(digits)
            if whole and whole.usable and whole.table in ("", owner):
                places = whole.places or range(1, whole.shape[1] + 1)
                found = [whole.column(place)] if place in places else []
            else:
                members = self.members(owner)
                places = [v.places[0] if v.places else at for at, v in enumerate(members, 1)]
                found = [v for v, own in zip(members, places, strict=True) if own == place]
            if places and not found and 0 < place < places[-1]:
                raise InputError(tr("{name} is an empty column.", name=name))
            if places and not found:
                raise InputError(
                    trn(
                        "There is no “{name}”: {owner} has {count:,} column.",
                        "There is no “{name}”: {owner} has {count:,} columns.",
                        places[-1],
                        name=name,
                        owner=owner,
                    )
                )
            yield from found
        wanted = name.strip().casefold()
        alike = [
            column
            for column in self.variables.values()
            if column.table and wanted in (column.name.casefold(), column.label.casefold())
        ]
        if len(alike) == 1:
            yield alike[0]

    def listing(self) -> str:
        """Return a line for each variable, with the usable ones first."""
        ordered = sorted(self.variables.values(), key=lambda variable: not variable.usable)
        rows = [(v.name, v.size_text, v.kind, v.preview) for v in ordered[:_LISTED]]
        widths = [max(map(len, cells)) for cells in zip(*rows, strict=True)]
        lines = ["  " + "  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
        if len(ordered) > _LISTED:
            lines.append("  " + tr("… and {number:,} more", number=len(ordered) - _LISTED))
        return "\n".join(lines)


def names_of(variables: Iterable[Variable]) -> str:
    return listed([variable.name for variable in variables])
