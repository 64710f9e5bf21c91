"""Whether a table's decimal mark is a point or a comma, as far as its cells have shown."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from descent_lab.core.files import numerals

_USUAL = {";": ",", ",": "."}
"""The decimal mark that usually goes with a separator."""
_SHORT_WHOLE, _ENDS_IN_ZERO = re.compile(r"-?[1-9]\d{0,2}"), re.compile(r"-?\d+\.\d\d0")


@dataclass(frozen=True)
class DecimalMark:
    separator: str
    shown: str = ""
    """By cells that can be read only one way."""
    has_commas: bool = False
    likely_for_points: str = ""
    """The mark to take, once there are numbers like 1.234 whose point may well part thousands."""

    @property
    def taken(self) -> str:
        """Empty if it doesn't matter, or if there is no telling."""
        likely = _USUAL.get(self.separator, "") if self.has_commas else self.likely_for_points
        return self.shown or likely

    @property
    def is_unclear(self) -> bool:
        return not self.shown and (self.has_commas or bool(self.likely_for_points))

    @property
    def doubts_points(self) -> bool:
        """Whether a first number with a point would need a look."""
        return self.separator == ";" and not self.taken

    def after(self, columns: Sequence[Sequence[str]]) -> "DecimalMark":
        if self.shown:
            return self
        commas, points = (any(first_with(mark, cells) for cells in columns) for mark in ",.")
        if not (commas or points):
            return self
        likely = self.likely_for_points or "." * (points and self.doubts_points)
        if self.separator in ";\t" and any(map(_counts_thousands, columns)):
            likely = ","
        marked = (cell for cells in columns for cell in cells if "," in cell or "." in cell)
        shown = numerals.decimal_mark(marked) or ""
        return replace(
            self, shown=shown, has_commas=self.has_commas or commas, likely_for_points=likely
        )

    def overturns(self, earlier: "DecimalMark") -> bool:
        """Whether rows that were read with the earlier mark have to be read again."""
        has_changed = (self.taken or ".") != (earlier.taken or ".")
        return has_changed or (self.is_unclear and not earlier.is_unclear)


def _counts_thousands(cells: Sequence[str]) -> bool:
    """Whatever wrote the last 0 of a decimal 1.040 would have written 850 as 850.000."""
    return all(any(map(form.fullmatch, cells)) for form in (_SHORT_WHOLE, _ENDS_IN_ZERO))


def first_with(mark: str, cells: Sequence[str]) -> str:
    """The first number that has this mark, if any."""
    if mark not in "".join(cells):
        return ""
    return next((cell.strip() for cell in cells if mark in cell and numerals.is_number(cell)), "")
