"""Reading every row of a table: by Python where they are few or irregular, otherwise in bulk."""

import warnings
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache
from importlib import import_module

from descent_lab.core.basics.arrays import Array
from descent_lab.core.basics.progress import Progress
from descent_lab.core.files.cells import cells_of
from descent_lab.core.files.columns import ColumnReader, Plan
from descent_lab.core.files.footer import ends_in_sums, footer_start
from descent_lab.core.files.grid import Block, Grid
from descent_lab.core.files.layout import Layout
from descent_lab.core.files.limits import check_shape
from descent_lab.core.files.lines import Lines, comments_in
from descent_lab.core.files.marks import DecimalMark
from descent_lab.core.files.passages import PIECE_BYTES, Passages, Span
from descent_lab.core.files.threads import THREADS

BULK_FROM = 3 << 20
"""Python reads this many bytes in about the time that Polars takes to import."""
BULK_BYTES = 6 << 20

Parsed = tuple[Block, int] | None


class Rows:
    def __init__(
        self, text: Passages, layout: Layout, progress: Progress, mark: DecimalMark | None = None
    ) -> None:
        self.text, self.layout, self.progress = text, layout, progress
        self.reader = ColumnReader(layout, mark)
        self.grid = Grid(layout.width)
        self._unread = text.head[layout.start :]
        self._with_comments = [(Span(0, text.middle.start), 0)]
        """The spans that may have some, each with the number of lines above it."""
        first, lines = self._unread if text.middle.size else Lines([], []), len(text.top)
        if text.middle.size:
            self._read(text.middle.start)
            lines = self._read_middle(lines)
        last = (self._unread + text.tail.moved(lines - len(text.top))).meaningful()
        self._with_comments.append((Span(text.middle.end, text.size), lines))
        end = footer_start(last, first.texts, layout)
        self._unread, self.footer = last[:end], last[end:]
        self.ends = first + self._unread
        """The first and last lines of data."""
        self._read(text.size)

    def finish(self, places: list[int]) -> Array:
        """These columns' numbers. A last row that only now shows as sums joins the footer."""
        values = self.grid.finished(places)
        if any(self.layout.names) and ends_in_sums(values):
            values, self.footer = values[:-1], self.ends[-1:] + self.footer
        return values

    def comments(self) -> Iterator[tuple[int, str]]:
        """Each with the number of its line."""
        for span, lines in self._with_comments:
            self.progress("Checking the comments", 1.0)
            yield from comments_in(self.text.text(span), lines + 1)

    def _read_middle(self, lines: int) -> int:
        """Goes on from this many lines, and returns how many that makes."""
        # Each column costs a little in each piece, so a wide table takes longer ones.
        size = max(PIECE_BYTES, 200 * self.layout.width)
        for span, parsed in self._in_bulk():
            if parsed and not self._unread:
                block, count = parsed
                self._add(block, span.end)
                if count > len(block.values):
                    self._with_comments.append((span, lines))
                lines += count
                continue
            for piece in self.text.spans(span, size):
                self._with_comments.append((piece, lines))
                more = Lines.of(self.text.text(piece), lines + 1)
                self._unread = (self._unread + more).meaningful()
                lines += len(more)
                self._read(piece.end)
        return lines

    def _in_bulk(self) -> Iterator[tuple[Span, Parsed]]:
        """Only a few spans are parsed ahead, so that the rest gain from what a failure teaches."""
        if self.text.middle.size < BULK_FROM or not _polars_runs():
            yield self.text.middle, None
            return
        from descent_lab.core.files import bulk

        def parse(span: Span, plan: Plan) -> tuple[Span, Parsed]:
            return span, bulk.parse(self.text.utf8(span), plan)

        ahead: deque[Future[tuple[Span, Parsed]]] = deque()
        with ThreadPoolExecutor(THREADS) as pool:
            for span in self.text.whole_rows(BULK_BYTES, is_open=bool(self._unread)):
                ahead.append(pool.submit(parse, span, self.reader.plan()))
                if len(ahead) > 2 * THREADS:
                    yield ahead.popleft().result()
            while ahead:
                yield ahead.popleft().result()

    def _read(self, up_to: int) -> None:
        cells = cells_of(self._unread, self.layout, is_last=up_to == self.text.size)
        self._unread = cells.unfinished
        self._add(self.reader.read(cells), up_to)

    def _add(self, block: Block, up_to: int) -> None:
        what = "The table" if up_to == self.text.size else "Even the start of the table"
        check_shape(what, (self.grid.height + len(block.values), self.layout.width))
        self.grid.add(block, share := up_to / self.text.size)
        self.progress("Reading numbers", share)


@cache
def _polars_runs() -> bool:
    """On a processor without AVX2 it would warn, and then crash the program."""
    warnings.filterwarnings("error", "Missing required CPU features")
    try:
        import_module("polars")
    except RuntimeWarning:
        return False
    return True
