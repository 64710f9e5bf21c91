"""Where a table's data ends, and the notes and statistics under it begin."""

import re
from collections.abc import Sequence
from itertools import accumulate, pairwise

from descent_lab.core.files.layout import Layout, holds_a_number, split
from descent_lab.core.files.lines import Lines, may_close_a_cell
from descent_lab.core.files.numerals import is_number, is_word

MOST_FOOTER_LINES = 100

_STATISTIC = (
    r"(grand |sub-? ?)?totals?|sum|mean|average|avg|median|minimum|maximum|variance|count"
    r"|(standard|std?)\.? ?(dev(iation)?|err(or)?)(\.[sp])?"
    r"|summe|gesamt|mittelwert|standardabweichung|somme|moyenne|[ée]cart.type|promedio|totale"
    r"|合[计計]|总计|平均[值値]?"
)
_SURE = re.compile(rf"({_STATISTIC})\.?( ?\(.*\))?:?")
_POSSIBLE = re.compile(
    rf"(min|max|range|mode|n|s\.?d|std|s\.?e|sem|var|cv|media|suma)\.?:?"
    rf"|(\w+ )?({_STATISTIC})(\W.*)?"
)
"""Max may be a person, SD a state and Total Recall a film."""


def is_summary(row: list[str]) -> bool:
    return bool(_SURE.fullmatch(_label(row)))


def is_note(row: list[str]) -> bool:
    words = sum(map(is_word, row))
    is_prose = words == 1 or 0 < words == sum(map(bool, row))
    return is_prose and not any(map(is_number, row))


def footer_start(lines: Lines, earlier: Sequence[str], layout: Layout) -> int:
    """Among a table's last lines. `earlier` are some others, to show which labels recur."""
    ending = _Ending(lines, earlier, layout)
    return ending.remarks_start(ending.paragraphs_start())


def _label(row: list[str]) -> str:
    return next(filter(is_word, row), "").lower()


class _Ending:
    def __init__(self, lines: Lines, earlier: Sequence[str], layout: Layout) -> None:
        self.texts, self.earlier, self.layout = lines.texts, earlier, layout
        quotes = accumulate((text.count('"') for text in self.texts), initial=0)
        above = enumerate(zip(self.texts, quotes, strict=False), 1)
        cell_ends = (end for end, (text, count) in above if count % 2 and may_close_a_cell(text))
        self.highest = max(1, len(lines) - MOST_FOOTER_LINES, *cell_ends)
        steps = [below - above for above, below in pairwise(lines.places)]
        usual = min(steps, default=1)
        self.after_gaps = [at for at, step in enumerate(steps, 1) if step > usual]

    def paragraphs_start(self) -> int:
        """Of those that gaps set off, and that hold statistics, or words and no data."""
        end = len(self.texts)
        for start in reversed([at for at in self.after_gaps if at >= self.highest]):
            holds_data = any(self._is_data(self._row(at)) for at in range(start, end))
            is_remark = _is_wordy(self._row(start)) and not holds_data
            if not (is_remark or self._is_statistic(start, _SURE)):
                break
            end = start
        return end

    def remarks_start(self, end: int) -> int:
        """Of the notes and statistics right above `end`. A doubtful label needs company."""
        start, doubtful = end, 0
        for at in reversed(range(self.highest, end)):
            is_sure = is_note(self._row(at)) or self._is_statistic(at, _SURE)
            if not (is_sure or self._is_statistic(at, _POSSIBLE)):
                break
            doubtful += not is_sure
            if is_sure or doubtful > 1 or at in self.after_gaps:
                start = at
        return start

    def _row(self, at: int) -> list[str]:
        return split(self.texts[at], self.layout.separator)

    def _is_data(self, row: list[str]) -> bool:
        if len(row) != self.layout.width:
            return False
        cells = [row[place] for place in self.layout.numeric]
        return any(map(is_number, cells)) and not any(map(is_word, cells))

    def _is_statistic(self, at: int, labels: re.Pattern[str]) -> bool:
        """A label that recurs among the data is a category, like the rating "average"."""
        label = _label(row := self._row(at))
        if not labels.fullmatch(label):
            return False
        others = (text for text in [*self.earlier, *self.texts[:at]] if label in text.lower())
        rows = (split(text, self.layout.separator) for text in others)
        recurs = any(self._is_data(other) and _label(other) == label for other in rows)
        return not (recurs and self._is_data(row))


def _is_wordy(row: list[str]) -> bool:
    first = next(filter(None, row), "")
    opens_with_a_word = is_word(first) and not holds_a_number(first)
    return opens_with_a_word or sum(map(is_word, row)) > sum(map(is_number, row))
