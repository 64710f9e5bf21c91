"""Reading every row of a table: by Python where they are few or irregular, otherwise in bulk."""

import warnings
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache
from importlib import import_module

from descent_lab.core.files.cells import cells_of
from descent_lab.core.files.columns import ColumnReader, Plan
from descent_lab.core.files.grid import Block, Grid
from descent_lab.core.files.layout import Layout, is_footer, split
from descent_lab.core.files.limits import check_shape
from descent_lab.core.files.lines import Lines, may_close_a_cell
from descent_lab.core.files.marks import DecimalMark
from descent_lab.core.files.passages import MOST_FOOTER_LINES, PIECE_BYTES, Passages, Span
from descent_lab.core.files.threads import THREADS
from descent_lab.core.progress import Progress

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
        lines = len(text.top)
        if text.middle.size:
            self._read(text.middle.start)
            lines = self._read_middle(lines)
        last = (self._unread + text.tail.moved(lines - len(text.top))).meaningful()
        end = _footer_start(last.texts, layout.separator)
        self._unread, self.footer = last[:end], last[end:]
        self._read(text.size)

    def _read_middle(self, lines: int) -> int:
        """Goes on from this many lines, and returns how many that makes."""
        # Each column costs a little in each piece, so a wide table takes longer ones.
        size = max(PIECE_BYTES, 200 * self.layout.width)
        for span, parsed in self._in_bulk():
            if parsed and not self._unread:
                self._add(parsed[0], span.end)
                lines += parsed[1]
                continue
            for piece in self.text.spans(span, size):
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


def _footer_start(lines: list[str], separator: str) -> int:
    end = len(lines)
    while end > max(1, len(lines) - MOST_FOOTER_LINES):
        closes_a_cell = (
            may_close_a_cell(lines[end - 1]) and "".join(lines[: end - 1]).count('"') % 2
        )
        if closes_a_cell or not is_footer(split(lines[end - 1], separator)):
            break
        end -= 1
    return end


@cache
def _polars_runs() -> bool:
    """On a processor without AVX2 it would warn, and then crash the program."""
    warnings.filterwarnings("error", "Missing required CPU features")
    try:
        import_module("polars")
    except RuntimeWarning:
        return False
    return True
