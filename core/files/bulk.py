"""Many rows at once, parsed by Polars. Anything that needs a second look is left to Python."""

import io
import re
from contextlib import suppress
from typing import Any

import numpy as np
import polars as pl

from descent_lab.core.files import numerals
from descent_lab.core.files.columns import Plan
from descent_lab.core.files.grid import Block
from descent_lab.core.files.grouping import ungrouped
from descent_lab.core.files.layout import WHITESPACE
from descent_lab.core.files.lines import COMMENT, IGNORED, SPREADSHEET_ERROR, may_close_a_cell
from descent_lab.core.files.passages import count


class _Irregular(Exception):
    """These rows are not what this way of parsing takes them for."""


def parse(data: bytes, plan: Plan) -> tuple[Block, int] | None:
    """The numbers in these lines, and how many lines there are. The quickest way is tried first."""
    if not plan.numeric:
        return None
    # Polars takes a text that starts like a compressed stream for one, hence the OSError.
    failures = _Irregular, pl.exceptions.PolarsError, OSError
    with suppress(*failures):
        frame, lines = _plain(data, plan) if plan.is_plain else _spelt_out(data, plan)
        # An empty line gives a row of gaps.
        if all(frame.to_series(place).has_nulls() for place in range(frame.width)):
            _require(not frame.select(pl.all_horizontal(pl.all().is_null()).any()).item())
        return _block(frame, plan), lines
    with suppress(*failures):
        tidy, lines = _tidied(data, plan.separator)
        if not tidy:
            return Block([], np.empty((0, 0))), lines
        if plan.is_plain and (tidy != data or plan.whole):
            with suppress(*failures):
                return _block(_plain(tidy, plan._replace(whole=set()))[0], plan), lines
        return _block(_spelt_out(tidy, plan)[0], plan), lines
    return None


def _block(frame: pl.DataFrame, plan: Plan) -> Block:
    return Block(plan.numeric, frame.to_numpy(order="fortran"))


def _require(condition: object) -> None:
    if not condition:
        raise _Irregular


def _plain(data: bytes, plan: Plan) -> tuple[pl.DataFrame, int]:
    """For nothing but gaps and plain numbers, whose digits may be grouped."""
    if plan.grouping:
        data = ungrouped(data, plan.grouping, plan.separator)
    kinds = {place: pl.Int64 if place in plan.whole else pl.Float64 for place in plan.numeric}
    frame, lines = _cells(data, plan, kinds)
    # Polars reads a point as a decimal mark too.
    if (plan.mark == "," or plan.doubts_points) and b"." in data:
        _require(_outside_text(".", data, frame) == 0)
    return frame[:, plan.numeric] if frame.width > len(kinds) else frame, lines


def _spelt_out(data: bytes, plan: Plan) -> tuple[pl.DataFrame, int]:
    """For padded cells, any word for a gap, and amounts like $1,234.50."""
    frame, lines = _cells(data, plan, {})
    frame, cells = frame[:, plan.numeric], pl.all()
    if any(space in data for space in b" \t\r"):
        frame = frame.select(cells.str.strip_chars())
    frame = frame.select(pl.when(~cells.is_in(numerals.MISSING)).then(cells))
    if plan.doubts_points:
        _require(not any(frame.select(cells.str.contains(".", literal=True).any()).row(0)))
    if plan.mark:
        are_amounts = cells.str.contains(f"^{numerals.amount(plan.mark)}$").all()
        _require(all(frame.select(are_amounts).row(0)))
        for old, new in numerals.replacements(plan.mark).items():
            if old != new and old.encode()[0] in data:  # one byte is far quicker to look for
                cells = cells.str.replace_all(old, new, literal=True)
    return frame.select(cells.cast(pl.Float64)), lines


def _cells(data: bytes, plan: Plan, kinds: dict[int, Any]) -> tuple[pl.DataFrame, int]:
    """With text in the columns that `kinds` leaves out. Also how many lines there are."""
    separator = plan.separator
    has_quotes = b'"' in data and _quotes_a_cell(data, separator)
    if separator == WHITESPACE:
        data, separator = _tabbed(data), "\t"
    frame = pl.read_csv(
        data,
        has_header=False,
        schema={str(j): kinds.get(j, pl.String) for j in range(plan.width)},
        separator=separator,
        quote_char='"' if has_quotes else None,
        null_values=plan.gaps or None,
        decimal_comma=plan.mark == ",",
    )
    lines = count("\n", data) if has_quotes else frame.height
    if frame.height != lines:
        _require(separator != "\t" and _quotes_only_enclose(data, separator))
    _require(all(frame.to_series(place).null_count() == frame.height for place in plan.empty))
    if frame.to_series(-1).has_nulls():  # Polars fills out a short row
        _require(_outside_text(separator, data, frame) == frame.height * (plan.width - 1))
    # A comment sorts before any digit, and sorting is quicker than matching.
    if 0 not in plan.numeric and str(frame.to_series(0).min()) < "0":
        _require(not frame.to_series(0).str.contains(COMMENT).any())
    return frame, lines


def _quotes_a_cell(data: bytes, separator: str) -> bool:
    """Polars trips over a quote inside a cell, as in 5", unless told that quotes mean nothing."""
    return bool(re.search(rf'"(?<![^{separator}\s]")'.encode(), data))


def _quotes_only_enclose(data: bytes, separator: str) -> bool:
    """Polars pairs up quotes wherever they stand, so two strays would swallow the rows between."""
    codes = np.frombuffer(data, np.uint8)
    quotes = np.flatnonzero(codes == ord('"'))
    outside = codes.take(np.concatenate([quotes[::2] - 1, quotes[1::2] + 1]), mode="wrap")
    return bool(np.isin(outside, list(f'{separator}"\r\n'.encode())).all())


def _tabbed(data: bytes) -> bytes:
    """A tab in place of the first space after each cell. Polars skips those before a number."""
    space, tab, carriage_return = b" \t\r"
    codes = np.frombuffer(data.replace(b"\t", b" "), np.uint8)
    is_space = codes == space
    _require(not (is_space[:-1] & (codes[1:] <= carriage_return)).any())
    is_space[1:] &= codes[:-1] > space
    is_space[0] = False
    return bytes(codes - is_space * np.uint8(space - tab))


def _outside_text(character: str, data: bytes, frame: pl.DataFrame) -> int:
    texts = (column for column in frame if column.dtype == pl.String)
    inside = sum(int(text.str.count_matches(character, literal=True).sum()) for text in texts)
    return count(character, data) - inside


def _tidied(data: bytes, separator: str) -> tuple[bytes, int]:
    """Without comments, blank lines, spaces at the ends of lines and invalid bytes."""
    lines, line = pl.read_lines(data.decode(errors="replace").encode()), pl.col("line")
    is_kept = ~line.str.contains(IGNORED) | line.str.contains(SPREADSHEET_ERROR)
    quoting = lines.filter(~is_kept, line.str.contains('"', literal=True))
    _require(not any(map(may_close_a_cell, quoting.to_series())))
    kept = lines.filter(is_kept)
    kept = kept.select(line.str.strip_chars_end(" \t\r" if separator == WHITESPACE else " \r"))
    kept.write_csv(text := io.BytesIO(), include_header=False, quote_style="never")
    return text.getvalue(), lines.height
