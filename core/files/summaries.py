"""Finds the rows that sum up a table. Two signs leave a row out, and one asks."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from descent_lab.core.basics.arrays import Array, Mask
from descent_lab.core.files.cells import Column, number_text

_SUMS = "totals?|sum|σ|summe|gesamt|somme|totale|totaal|итого|всего|[合总總小共]\\s*[计計]|总和"
_MEANS = (
    "mean|average|avg|x̄|overall|mittelwert|moyenne|promedio|gemiddelde|среднее|平?均[值値分数]?"
)
_SPREADS = r"(standard|std?)\.? ?dev(iation)?(\.[sp])?|standardabweichung|[ée]cart.type|标准偏?差"
_EXTREMES = "min|max"
_STATISTICS: dict[str, Callable[[Array], Any]] = {
    f"{_SUMS}|all": np.sum,
    f"{_MEANS}|media": np.mean,
    "median|中位数": np.median,
    "min(imum)?|最[小低][值分]": np.min,
    "max(imum)?|最[大高][值分]": np.max,
    "n|count": len,
    f"{_SPREADS}|s\\.?d|std": lambda v: np.std(v) * np.sqrt([1, len(v) / (len(v) - 1 or 1)]),
    "variance": np.var,
}
"""What a row with each label would hold."""
_FORM = r"(?i)\W*((\w+ ){{0,3}}(sub-?)?|\w+(?=[小合总]计))({})( values?| \d+)?( ?\(.*\))?[.:：*]*$"
_PLAIN = re.compile(_FORM.format(f"{_SUMS}|{_MEANS}|{_SPREADS}|median|minimum|maximum|variance"))
_LABEL = re.compile(_FORM.format("|".join(_STATISTICS) + f"|({_SUMS}|{_MEANS}) .+"))
"""Besides the plain ones, Max may be a person, SD a state and Total Recall a film."""
_ROUNDING, _FEW_LABELS, _MAX_LABELS = 1e-3, 50, 2000


class Summaries:
    """Judges the rows of numbers that may be totals or statistics of the others."""

    def __init__(
        self, columns: Sequence[Column], numeric: Sequence[Column], rows: Mask, after_gap: Mask
    ) -> None:
        self._columns, self._numeric, self._after_gap = columns, numeric, after_gap
        self._labels = self._labels_in(rows)
        self._is_term = rows.copy()
        self._is_term[list(self._labels)] = False
        self._last_term = len(rows) - 1 - int(np.argmax(self._is_term[::-1]))
        self.certain: list[int] = []
        """The rows with two signs."""
        self.labelled: list[int] = []
        """The rows with only a label."""
        self._judge_labels()
        self.has_footer = any(
            at > self._last_term and _PLAIN.match(label) for at, label in self._labels.items()
        )
        """Whether a plain label stands under the last row of data."""

    def _labels_in(self, rows: Mask) -> dict[int, str]:
        labels: dict[int, str] = {}
        # A subtotal may have a blank where its label would be.
        if self._columns[0] not in self._numeric:
            blanks = np.flatnonzero(rows & self._columns[0].equal_to(""))
            if 2 * len(blanks) < min(int(rows.sum()), _MAX_LABELS):
                labels = dict.fromkeys(blanks.tolist(), "")
        for column in reversed(self._columns):
            places = np.flatnonzero(column.where(_LABEL.match) & rows)[-_MAX_LABELS:].tolist()
            found = {at: column.text_at(at).lower() for at in places}
            groups = {label for at, label in found.items() if found.get(at + 1) == label}
            labels |= {at: s for at, s in found.items() if s not in groups or re.search(_SUMS, s)}
        return dict(sorted(labels.items()))

    def _judge_labels(self) -> None:
        labels, uses, start = self._labels, Counter(self._labels.values()), 0
        ends: list[int | None] = [*list(labels)[1:], None]
        for (at, label), end in zip(labels.items(), ends, strict=False):
            is_plain, is_at_foot = bool(_PLAIN.match(label)), at > self._last_term
            # A label that recurs may be a category, like the rating "average".
            is_category = uses[label] > 1 and not re.search(_SUMS, label)
            may_stand_anywhere = is_plain or self._columns[0] in self._numeric
            is_among_numbers = may_stand_anywhere and any(c.has_word[at] for c in self._numeric)
            follows = self.certain[-1:] == [at - 1] and (is_at_foot or is_plain)
            is_apart = follows or (is_at_foot and self._after_gap[at])
            spans = [slice(start, at), slice(at, end)]
            if is_at_foot or (uses[label] == 1 and len(uses) < _FEW_LABELS):
                spans.append(slice(None))
            if is_among_numbers or (label and is_apart and not is_category):
                self.certain.append(start := at)
            elif any(self._holds(at, span, is_category or not is_plain) for span in spans):
                # Someone has the largest value in any table, and may be called Max.
                is_name = re.fullmatch(_EXTREMES, label) and not {at - 1, at + 1} & labels.keys()
                (self.labelled if is_name else self.certain).append(start := at)
            elif label and is_category:
                start = at
            elif label and (is_plain or (is_at_foot and {at - 1, at + 1} & labels.keys())):
                self.labelled.append(at)
        # A few rows that follow two statistics at the foot of a table are more of them.
        for last in [at for at in self.certain if at - 1 in self.certain][-1:]:
            if len(rest := last + np.flatnonzero(self._is_term[last:])) <= 3 < last:
                self.certain += rest.tolist()
                self._is_term[rest] = False

    @np.errstate(all="ignore")
    def _holds(self, at: int, span: slice, is_strict: bool) -> bool:
        """Return whether a row holds the statistic that its label names, of the rows in a span.

        Unless `is_strict`, half of the columns will do.
        """
        label = self._labels[at]
        names = (name for name in _STATISTICS if re.search(rf"(\b|sub)({name})\b", label))
        statistic = _STATISTICS.get(next(names, ""), np.sum)
        matches = []
        for column in self._numeric:
            terms, value = column.values[span][self._is_term[span]], column.values[at]
            terms = terms[~np.isnan(terms)]
            if terms.size > (1 if is_strict else 0) and not np.isnan(value):
                decimals = len(number_text(value).partition(".")[2])
                slack = min(0.5 * 10.0**-decimals, 0.02 * abs(value))
                matches.append(np.isclose(statistic(terms), value, _ROUNDING, slack).any())
        if is_strict:
            return len(matches) > 1 and all(matches)
        return 2 * sum(matches) >= len(matches) > 0

    def bare_sums(self, has_header: bool) -> Iterator[tuple[int, int]]:
        """Yield each row with no label that equals the sums of others, and in how many columns.

        Only the last row and the largest are tried, since others would match by chance.
        """
        if not self._is_term.any():
            return
        last, values = self._last_term, self._numeric[-1].values
        if count := self._sums_held(last, slice(last), fewest_terms=3 if has_header else 4):
            yield last, count
        top = int(np.argmax(values == np.fmax.reduce(values, where=self._is_term, initial=0)))
        if top != last and self._is_term[top]:
            self._is_term[top] = False
            if count := max(self._sums_held(top, slice(end), 4) for end in (top, None)):
                yield top, count

    @np.errstate(all="ignore")
    def _sums_held(self, at: int, span: slice, fewest_terms: int) -> int:
        filled = [column for column in self._numeric if np.nan_to_num(column.values[at])]
        for others in (slice(at - 1, at - 3, -1), slice(at + 1, at + 3)):
            if all((c.values[others] / c.values[at]).tolist() == [0.5, 0.25] for c in filled):
                return 0  # each step of a doubling series is near the sum of the smaller ones
        if len(filled) > 2 and filled[0].values[at] == filled[0].values[at - 1] + 1:
            del filled[0]  # it numbers the rows
        count = 0
        for column in filled:
            values = column.values[span]
            is_term = self._is_term[span] & ~np.isnan(values)
            if not np.isclose(values.sum(where=is_term), column.values[at], _ROUNDING, 0):
                return 0
            count += int(np.count_nonzero(values[is_term]) >= fewest_terms)
        return count
