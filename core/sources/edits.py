"""Moves, adds and removes points of a fit, each edit on its own point or not at all."""

from dataclasses import asdict, dataclass, replace
from itertools import count
from typing import Self

import numpy as np

from descent_lab.core.basics.anchors import find_row_again
from descent_lab.core.basics.errors import InputError
from descent_lab.core.basics.language import tr, trn
from descent_lab.core.basics.settings import Number, Numbers
from descent_lab.core.basics.stored import Table, as_count, as_switch, take, without_none
from descent_lab.core.problems.observations import Observations

_as_point = Numbers("", "", Number("", ""), 2, 2).read


@dataclass(frozen=True)
class Edit:
    """An edit moves a point, adds one past the data's last row, or without a place removes one.

    A new edit gives only `row` and `place`. `anchored` fills in the rest from the data.
    """

    row: int | None
    """None while its point is missing from the data."""
    place: tuple[float, float] | None = None
    original: tuple[float, float] | None = None
    """The point as the data has it, by which it is found again when rows come and go."""
    copies: int = 1
    """How many of the data's points were equal to `original`."""
    added: bool = False

    def to_table(self) -> Table:
        return without_none(asdict(self))

    @classmethod
    def from_table(cls, table: Table) -> Self:
        return cls(
            take(table, "row", as_count, None),
            take(table, "place", _as_point, None),
            take(table, "original", _as_point, None),
            take(table, "copies", as_count, 1),
            take(table, "added", as_switch, False),
        )


def anchored(edits: tuple[Edit, ...], data: Observations, has_changed: bool) -> tuple[Edit, ...]:
    """Return the edits with the rows at which their points are now.

    An edit that knows only its row is dropped if the data `has_changed` since it was made.
    """
    if not edits:
        return ()
    if data.predictor is None:
        raise InputError(tr("Points can only be edited in a fit to one predictor."))
    predictor = data.predictor

    def rows_equal_to(point: tuple[float, float]) -> list[int]:
        return list(map(int, np.flatnonzero((predictor == point[0]) & (data.b == point[1]))))

    found: list[Edit] = []
    taken: set[int] = set()
    for edit in edits:
        if edit.original is None and not edit.added:
            if has_changed or edit.row is None:
                continue
            if edit.row < len(data.b):
                original = float(predictor[edit.row]), float(data.b[edit.row])
                edit = replace(edit, original=original, copies=len(rows_equal_to(original)))
            else:
                edit = replace(edit, added=True)
        if edit.original is None:
            first = max(edit.row or 0, len(data.b))
            row: int | None = next(free for free in count(first) if free not in taken)
        else:
            row = find_row_again(edit.row, edit.copies, rows_equal_to(edit.original), taken)
        found.append(replace(edit, row=row))
        if row is not None:
            taken.add(row)
    return tuple(found)


def edited(data: Observations, edits: tuple[Edit, ...]) -> Observations:
    """Return the data with anchored edits applied. An added point has the median weight."""
    if not (places := {edit.row: edit.place for edit in edits if edit.row is not None}):
        return data
    assert data.predictor is not None
    added = sorted(row for row in places if row >= len(data.b))
    rows = np.concatenate([np.arange(len(data.b)), np.array(added, dtype=np.intp)])
    points = np.pad(np.column_stack([data.predictor, data.b]), ((0, len(added)), (0, 0)))
    for row, place in places.items():
        points[np.searchsorted(rows, row)] = np.nan if place is None else place
    present = ~np.isnan(points[:, 0])
    if not present.any():
        raise InputError(tr("A fit needs at least one point."))
    predictor, b = points[present].T.copy()
    a = data.columns_at(predictor)
    if not np.isfinite(a).all():
        raise InputError(tr("That point is too far out for this degree."))
    notice = trn(
        "{count:,} point edited here, not in the data.",
        "{count:,} points edited here, not in the data.",
        len(places),
    )
    aside = {
        name: np.pad(column, (0, len(added)), "median")[present]
        for name, column in data.aside.items()
    }
    moved = replace(data, a=a, b=b, predictor=predictor, aside=aside)
    return replace(moved, rows=rows[present], rows_named=int(rows[-1]) + 1).with_notice(notice)
