"""Where a table's data ends, and the notes and statistics under it begin."""

import math
import re
from collections.abc import Sequence
from itertools import accumulate, pairwise

import numpy as np

from descent_lab.core.basics.arrays import Array
from descent_lab.core.files.layout import Layout, holds_a_number, split
from descent_lab.core.files.lines import Lines, may_close_a_cell
from descent_lab.core.files.numerals import is_word, numbers_and_words

MAX_FOOTER_LINES = 100

_STATISTIC = (
    r"(?:totals?|sum|mean|average|avg|median|minimum|maximum|variance|count|overall|σ|x̄|sem"
    r"|(standard|std?)\.? ?(dev(iation)?|err(or)?)(\.[sp])?|uncertainty|skewness|kurtosis"
    r"|summe|gesamt|mittelwert|standardabweichung|somme|moyenne|[ée]cart.type|promedio|totale"
    r"|totaal|gemiddelde|итого|всего|среднее|合[计計]|总计|平均[值値]?)"
)
_UNIT = r"\.?( ?\(.*\))?:?"
_SURE = re.compile(rf"((grand|column|sample|overall) |sub-? ?)?{_STATISTIC}( values?)?{_UNIT}")
_OF_A_GROUP = re.compile(rf".* {_STATISTIC}{_UNIT}")
_POSSIBLE = re.compile(
    r"(min|max|range|mode|n|all|s\.?d|std|s\.?e|var|cv|%? ?rsd|q[1-3]|iqr|media|suma"
    rf"|(\d+ ?% )?ci|.*(quartile|percentile)){_UNIT}|{_STATISTIC}\W.*|{_OF_A_GROUP.pattern}"
)
"""Max may be a person, SD a state and Total Recall a film."""
_LONGEST_LABEL, _MAX_RESULT_LINES = 60, 3
_FEWEST_TERMS, _ROUNDING = 4, 1e-3


def is_summary(row: list[str]) -> bool:
    return bool(_SURE.fullmatch(_label(row)))


def may_sum_up(row: list[str]) -> bool:
    return is_summary(row) or bool(_OF_A_GROUP.fullmatch(_label(row)))


@np.errstate(all="ignore")
def ends_in_sums(values: Array) -> bool:
    """A few rows may do so by chance, as 0, 1, 2, 3 does, and so do rows that double."""
    if len(values) <= _FEWEST_TERMS:
        return False
    filled = np.flatnonzero(np.nan_to_num(last := values[-1]))
    if len(filled) < 2 or np.allclose(last[filled], 2 * values[-2, filled], _ROUNDING, 0):
        return False
    return all(math.isclose(_sum(values[:-1, j]), last[j], rel_tol=_ROUNDING) for j in filled)


def _sum(column: Array) -> float:
    total = column.sum()
    return float(np.nansum(column) if np.isnan(total) else total)  # `nansum` makes a copy


def is_note(row: list[str]) -> bool:
    numbers, words = numbers_and_words(row)
    return not numbers and (words == 1 or 0 < words == sum(map(bool, row)))


def footer_start(lines: Lines, earlier: Sequence[str], layout: Layout) -> int:
    """Among a table's last lines. `earlier` are some others, to show which labels recur."""
    ending = _Ending(lines, earlier, layout)
    return ending.remarks_start(ending.paragraphs_start())


def _label(row: list[str]) -> str:
    word = next(filter(is_word, row), "")
    return word.lower() if len(word) <= _LONGEST_LABEL else ""


class _Ending:
    def __init__(self, lines: Lines, earlier: Sequence[str], layout: Layout) -> None:
        self.texts, self.earlier, self.layout = lines.texts, earlier, layout
        quotes = accumulate((text.count('"') for text in self.texts), initial=0)
        above = enumerate(zip(self.texts, quotes, strict=False), 1)
        cell_ends = (end for end, (text, count) in above if count % 2 and may_close_a_cell(text))
        self.highest = max(1, len(lines) - MAX_FOOTER_LINES, *cell_ends)
        steps = [below - above for above, below in pairwise(lines.places)]
        usual = min(steps, default=1)
        self.after_gaps = [at for at, step in enumerate(steps, 1) if step > usual]

    def paragraphs_start(self) -> int:
        """Of those that gaps set off, and that hold statistics, results, or words and no data."""
        end = len(self.texts)
        for start in reversed([at for at in self.after_gaps if at >= self.highest]):
            holds_data = any(self.layout.is_data(self._row(at)) for at in range(start, end))
            is_remark = _is_wordy(self._row(start)) and not holds_data
            if not (is_remark or self._are_results(start, end) or self._is_statistic(start, _SURE)):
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

    def _are_results(self, start: int, end: int) -> bool:
        """A row or two under a header of their own, with more data above them."""
        names = self._row(start)
        is_short = end - start <= _MAX_RESULT_LINES < len(self.earlier) + start
        is_header = len(names) > 1 and all(map(is_word, names))
        return is_short and is_header and names != self.layout.names

    def _is_statistic(self, at: int, labels: re.Pattern[str]) -> bool:
        """A label that recurs among the data is a category, like the rating "average"."""
        label = _label(row := self._row(at))
        if not labels.fullmatch(label):
            return False
        others = (text for text in [*self.earlier, *self.texts[:at]] if label in text.lower())
        rows = (split(text, self.layout.separator) for text in others)
        recurs = any(self.layout.is_data(other) and _label(other) == label for other in rows)
        return not (recurs and self.layout.is_data(row))


def _is_wordy(row: list[str]) -> bool:
    first = next(filter(None, row), "")
    numbers, words = numbers_and_words(row)
    return words > numbers or (is_word(first) and not holds_a_number(first))
