"""This module turns columns of categories, dates and times into columns of numbers."""

import re
import unicodedata
from dataclasses import replace
from typing import Any

import numpy as np

from descent_lab.core.basics.arrays import Indices
from descent_lab.core.basics.errors import InputError
from descent_lab.core.basics.language import tr
from descent_lab.core.basics.notation import listed
from descent_lab.core.files.ambiguity import Ambiguity, Answer
from descent_lab.core.files.cells import PADDING, Column, number_text
from descent_lab.core.files.limits import check_shape
from descent_lab.core.files.table_format import DATE_ORDERS
from descent_lab.core.files.workspace import Variable, excerpt

MAX_LEVELS = 500
_DAY_AND_MONTH = re.compile(r"(\d\d?)([-/.])(\d\d?)\2(\d\d(?:\d\d)?\b)")
_CLOCK = re.compile(r"\d+:\d\d(:\d\d(\.\d+)?)?")
_HOUR, _DAY = 3600, 86_400


def levels_of(variable: Variable) -> tuple[list[str], Any]:
    """Return a column's distinct values in order, and each row's place among them or -1."""
    cells, words, codes = variable.cells, list[str](), None
    if cells:
        values, (words, codes) = cells.values, _distinct_words(cells)
    else:
        dense = variable.values.toarray() if variable.kind == "sparse" else variable.values
        values = np.real(dense).astype(float).ravel()
    numbers = np.unique(values[~np.isnan(values)])
    if len(numbers) + len(words) > MAX_LEVELS:
        raise InputError(
            tr(
                "{name} has over {limit} different values, which is too many for categories.",
                name=variable.name,
                limit=MAX_LEVELS,
            )
        )
    places = np.where(np.isnan(values), -1, np.searchsorted(numbers, values))
    if cells and codes is not None:
        places[cells.has_word] = len(numbers) + codes
    return [*map(number_text, numbers), *words], places


def _distinct_words(cells: Column) -> tuple[list[str], Indices]:
    """Return a column's words in order, and the place among them of each cell that has one."""
    import pandas

    codes, texts = pandas.factorize(cells.texts[cells.has_word])
    tidy = [unicodedata.normalize("NFC", text.strip(PADDING)) for text in texts]
    places, words = pandas.factorize(np.array(tidy, object), sort=True)
    return list(words), places[codes]


def indicators(variable: Variable, baseline: str) -> tuple[list[Variable], str]:
    """Return a column of 0 and 1 for each level but the baseline, which by default is the first."""
    levels, places = levels_of(variable)
    if len(levels) < 2:
        raise InputError(
            tr("{name} has only one level, so it explains nothing.", name=variable.name)
        )
    if (baseline := baseline or levels[0]) not in levels:
        raise InputError(
            tr(
                "{name} has no level “{level}”, only {levels}.",
                name=variable.name,
                level=baseline,
                levels=listed(levels),
            )
        )
    check_shape(variable.name, (len(places), len(levels)))
    notice = tr(
        "The levels of {name} are compared with {baseline}.", name=variable.name, baseline=baseline
    )
    return [
        _with_numbers(
            variable, f"{variable.name}={level}", np.where(places < 0, np.nan, places == at), notice
        )
        for at, level in enumerate(levels)
        if level != baseline
    ], baseline


def two_valued(variable: Variable, baseline: str) -> tuple[Variable, tuple[str, str]]:
    """Return a response of two words as 0 and 1, and the words in that order."""
    columns, baseline = indicators(variable, baseline)
    if len(columns) > 1:
        raise InputError(
            tr("{name} is text with more than two values, so it can't be b.", name=variable.name)
        )
    level = columns[0].name.removeprefix(f"{variable.name}=")
    notice = tr(
        "{name} is 1 for {level} and 0 for {baseline}.",
        name=variable.name,
        level=level,
        baseline=baseline,
    )
    return _with_numbers(variable, variable.name, columns[0].values, notice), (baseline, level)


def has_two_values(variable: Variable) -> bool:
    """Return whether a column holds just two different numbers or words, besides gaps."""
    if not (variable.is_vector and (variable.usable or variable.cells)):
        return False
    try:
        return len(levels_of(variable)[0]) == 2
    except InputError:
        return False


def elapsed(variable: Variable, order: str | None) -> Variable:
    """Return dates or times as the time since the earliest, in a unit that its name states."""
    assert variable.cells
    texts, rows = _distinct_words(variable.cells)
    order, ambiguities = (order, ()) if order else _date_order(variable, texts)
    seconds = _seconds(texts, order)
    if np.isnan(seconds).any() or not np.isnan(variable.cells.values).all():
        numbers = variable.cells.values[~np.isnan(variable.cells.values)]
        cell = number_text(numbers[0]) if numbers.size else texts[np.argmax(np.isnan(seconds))]
        raise InputError(
            tr(
                "“{cell}” in {name} is not a date or a time like the others. Leave its row out.",
                cell=excerpt(cell),
                name=variable.name,
            )
        )
    seconds = seconds[rows]
    if _CLOCK.fullmatch(texts[0]) and seconds.max() < _DAY:
        steps = np.diff(unwrapped := np.unwrap(seconds, period=_DAY))
        if (steps >= 0).all() and steps.sum() < _DAY:  # a log that runs past midnight
            seconds = unwrapped
    name, start, span = variable.name, texts[rows[np.argmin(seconds)]], np.ptp(seconds)
    if span >= 2 * _DAY or not (seconds % _DAY).any():
        units, unit = "days", _DAY
    elif span >= 2 * _HOUR:
        units, unit = "hours", _HOUR
    else:
        units, unit = "seconds", 1
    name = f"{name} ({units} since {start})"  # it names an unknown, so it is never translated
    values = np.full(variable.rows, np.nan)
    values[variable.cells.has_word] = (seconds - seconds.min()) / unit
    return replace(_with_numbers(variable, name, values), ambiguities=ambiguities)


def _date_order(variable: Variable, texts: list[str]) -> tuple[str, tuple[Ambiguity, ...]]:
    day_first, month_first = DATE_ORDERS
    dates = [found for text in texts if (found := _DAY_AND_MONTH.match(text))]
    if any(int(date[3]) > 12 for date in dates):
        return month_first, ()
    if not dates or any(int(date[1]) > 12 or date[2] == "." for date in dates):
        return day_first, ()
    reason = tr(
        "In {name}, “{cell}” could have the day first or the month.",
        name=variable.name,
        cell=dates[-1][0],
    )
    answers = (
        Answer(tr("The day is first"), {"dates": day_first}),
        Answer(tr("The month is first"), {"dates": month_first}),
    )
    return day_first, (Ambiguity(reason, answers),)


def _seconds(texts: list[str], order: str) -> Any:
    """Return each text as seconds from a whole day, or NaN."""
    import pandas

    if all(map(_CLOCK.fullmatch, texts)):
        parts = (zip(map(float, text.split(":")), (_HOUR, 60, 1), strict=False) for text in texts)
        return np.array([sum(count * unit for count, unit in pairs) for pairs in parts])

    def year_first(date: re.Match[str]) -> str:
        day, month = (date[1], date[3]) if order == DATE_ORDERS[0] else (date[3], date[1])
        century = "" if len(date[4]) == 4 else "20" if date[4] < "69" else "19"
        return f"{century}{date[4]}-{month}-{day}"

    plain = [re.sub("[年月]", "-", text).replace("日", "").rstrip("-") for text in texts]
    plain = [_DAY_AND_MONTH.sub(year_first, t, 1) if _DAY_AND_MONTH.match(t) else t for t in plain]
    style = "mixed" if re.search("[A-SU-Ya-z]", plain[0]) else "ISO8601"
    times = pandas.to_datetime(plain, format=style, errors="coerce", utc=True)
    if times.isna().all():
        return np.full(len(texts), np.nan)
    return (times - times.min().normalize()).total_seconds().to_numpy()


def _with_numbers(variable: Variable, name: str, values: Any, *notices: str) -> Variable:
    column = values.reshape(-1, 1)
    said = (*variable.notices, *notices)
    return replace(variable, name=name, shape=column.shape, values=column, cells=None, notices=said)
