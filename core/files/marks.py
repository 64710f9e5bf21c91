"""Whether a table's decimal mark is a point or a comma, as far as its cells have shown."""

from collections.abc import Sequence
from dataclasses import dataclass

from descent_lab.core.files import numerals

_USUAL = {";": ",", ",": "."}
"""The decimal mark that usually goes with a separator."""


@dataclass(frozen=True)
class DecimalMark:
    separator: str
    shown: str = ""
    """By cells that can be read only one way."""
    matters: bool = False
    """Whether there are numbers with a comma."""

    @property
    def taken(self) -> str:
        """Empty if it doesn't matter, or if there is no telling."""
        return self.shown or (_USUAL.get(self.separator, "") if self.matters else "")

    @property
    def is_unclear(self) -> bool:
        return self.matters and not self.shown

    def after(self, columns: Sequence[Sequence[str]]) -> "DecimalMark":
        if self.shown or not (self.matters or any(first_with(",", cells) for cells in columns)):
            return self
        marked = (cell for cells in columns for cell in cells if "," in cell or "." in cell)
        return DecimalMark(self.separator, numerals.decimal_mark(marked) or "", True)

    def overturns(self, earlier: "DecimalMark") -> bool:
        """Whether rows that were read with the earlier mark have to be read again."""
        has_changed = (self.taken or ".") != (earlier.taken or ".")
        return has_changed or (self.is_unclear and not earlier.matters)


def first_with(mark: str, cells: Sequence[str]) -> str:
    """The first number that has this mark, if any."""
    if mark not in "".join(cells):
        return ""
    return next((cell.strip() for cell in cells if mark in cell and numerals.is_number(cell)), "")
