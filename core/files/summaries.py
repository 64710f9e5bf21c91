"""This module knows the labels of rows that sum up a table, and what such rows would hold."""

import re
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from descent_lab.core.basics.arrays import Array
from descent_lab.core.files.cells import Column, Mask, number_text

SUMS = "totals?|sum|σ|summe|gesamt|somme|totale|totaal|итого|всего|[合总總小共][计計]|总和"
_MEANS = (
    "mean|average|avg|x̄|overall|mittelwert|moyenne|promedio|gemiddelde|среднее|平均[值値]?|均值"
)
_SPREADS = r"(standard|std?)\.? ?dev(iation)?(\.[sp])?|standardabweichung|[ée]cart.type|标准差"
_STATISTICS: dict[str, Callable[[Array], Any]] = {
    SUMS: np.sum,
    f"{_MEANS}|media": np.mean,
    "median|中位数": np.median,
    "min(imum)?|最小值": np.min,
    "max(imum)?|最大值": np.max,
    "n|count": len,
    f"{_SPREADS}|s\\.?d|std": lambda v: [
        np.std(v),
        np.std(v) * (len(v) / (len(v) - 1 or 1)) ** 0.5,
    ],
}
"""What a row with each label would hold."""
_END = r"( values?)?\.?( ?\(.*\))?[:：]?$"
PLAIN_LABEL = re.compile(
    rf"(?i)(\w+ |sub-?)?({SUMS}|{_MEANS}|{_SPREADS}|median|minimum|maximum|variance){_END}"
)
LABEL = re.compile(rf"(?i)(\w+ |sub-?)?({'|'.join(_STATISTICS)}|variance){_END}")
"""Besides the plain ones, Max may be a person and SD a state."""
ROUNDING = 1e-3


@np.errstate(all="ignore")
def holds_statistic(
    columns: Sequence[Column], at: int, label: str, rows: Mask, span: slice, is_strict: bool
) -> bool:
    """Return whether a row holds the statistic that its label names, of the rows in a span.

    A row with no label would hold the sums. Unless `is_strict`, half of the columns will do.
    """
    names = (name for name in _STATISTICS if re.search(rf"(?i)(\b|sub)({name})\b", label))
    statistic = _STATISTICS.get(next(names, ""), np.var) if label else np.sum
    matches = []
    for column in columns:
        terms, value = column.values[span][rows[span]], column.values[at]
        terms = terms[~np.isnan(terms)]
        if terms.size > (1 if is_strict else 0) and not np.isnan(value):
            decimals = len(number_text(value).partition(".")[2])
            slack = min(0.5 * 10.0**-decimals, 0.02 * abs(value))
            matches.append(np.isclose(statistic(terms), value, ROUNDING, slack).any())
    if is_strict:
        return len(matches) > 1 and all(matches)
    return 2 * sum(matches) >= len(matches) > 0
