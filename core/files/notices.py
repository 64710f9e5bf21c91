"""What the user is told of the lines of a table that could have been taken another way."""

from collections.abc import Iterator

from descent_lab.core.files.doubts import JOINED
from descent_lab.core.files.footer import may_sum_up
from descent_lab.core.files.layout import split
from descent_lab.core.files.numerals import is_number
from descent_lab.core.files.rows import Rows
from descent_lab.core.files.workspace import excerpt


def notices_of(rows: Rows, name: str) -> Iterator[str]:
    head, layout = rows.text.head, rows.layout
    if layout.reading == JOINED:
        yield f"Each line of {name} was read as one number."
    above = head[: layout.start]
    if (header := layout.header) is not None:
        above = above[:header] + above[header + 1 :]
        if any(map(is_number, layout.names)):
            yield f"Line {head.places[header]:,} of {name} was taken as the columns' names."
    if skipped := above + rows.footer:
        lines = zip(skipped.places, skipped.texts[:3], strict=False)
        shown = [f"line {place:,} (“{excerpt(text, 30)}”)" for place, text in lines]
        more = f" and {len(skipped) - 3:,} more" if len(skipped) > 3 else ""
        yield f"Left out of {name}, as neither header nor data: {', '.join(shown)}{more}."
    if rows.reader.places_of("text")[:1] == [0]:
        yield from _rows_unlike_data(rows, name)
        yield from _rows_like_comments(rows, name)


def _rows_unlike_data(rows: Rows, name: str) -> Iterator[str]:
    """Subtotals recur, so the two ends of a table show them."""
    for place, line in zip(rows.ends.places, rows.ends.texts, strict=True):
        row = split(line, rows.layout.separator)
        if may_sum_up(row[:1]) or rows.layout.is_undated(row):
            fate = "read as data. If they are not, start them with #"
            yield _of_such_lines(place, line, name, fate)
            return


def _rows_like_comments(rows: Rows, name: str) -> Iterator[str]:
    """Where rows start with text, one that starts with # may not be meant as a comment."""
    first = rows.text.head.places[rows.layout.start]
    for place, line in rows.comments():
        row = split(line, rows.layout.separator)
        is_a_row = len(row) == rows.layout.width and any(map(is_number, row))
        ends_a_cell = line.count('"') % 2
        if place >= first - 1 and is_a_row and not ends_a_cell:
            fate = "skipped as comments. If they are data, put their first cells in quotes"
            yield _of_such_lines(place, line, name, fate)
            return


def _of_such_lines(place: int, line: str, name: str, fate: str) -> str:
    return f"Line {place:,} of {name} (“{excerpt(line, 30)}”), and any like it, were {fate}."
