"""Turns columns of categories, dates and times into columns of numbers."""

import re
import unicodedata
from dataclasses import replace
from itertools import permutations
from typing import Any

import numpy as np

from descent_lab.core.basics.arrays import Array, Indices, dense
from descent_lab.core.basics.errors import InputError
from descent_lab.core.basics.language import tr
from descent_lab.core.basics.notation import listed
from descent_lab.core.files import roles
from descent_lab.core.files.ambiguity import Ambiguity, either
from descent_lab.core.files.cells import PADDING, Column, number_text
from descent_lab.core.files.limits import check_shape
from descent_lab.core.files.naming import excerpt
from descent_lab.core.files.table_format import CLOCK_ORDERS, DATE_ORDERS
from descent_lab.core.files.workspace import Variable

MAX_LEVELS = 500
_DAY_AND_MONTH = re.compile(r"(\d\d?)([-/.])(\d\d?)\2(\d\d(?:\d\d)?\b)")
_SIXTIETHS = r"(\d\d(?:[.,]\d+)?)"
_CLOCK = re.compile(rf"(?i)([上下]午)? ?(\d+):{_SIXTIETHS}(?::{_SIXTIETHS})?\s?([ap]\.?m\.?)?")
_HOUR, _DAY = 3600, 86_400


def levels_of(variable: Variable) -> tuple[list[str], Any]:
    """Return a column's distinct values in order, and each row's place among them or -1."""
    cells, words, codes = variable.cells, list[str](), None
    if cells:
        values, (words, codes) = cells.values, _distinct_words(cells)
    else:
        values = np.real(dense(variable.values)).astype(float).ravel()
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


def numbered(variable: Variable, baseline: str) -> tuple[Variable, list[str]]:
    """Return each row's place among a column's levels, and those with the baseline first."""
    levels, places = levels_of(variable)
    if baseline and baseline not in levels:
        raise InputError(
            tr(
                "{name} has no level “{level}”, only {levels}.",
                name=variable.name,
                level=baseline,
                levels=listed(levels),
            )
        )
    first = levels.index(baseline) if baseline else 0
    numbers = np.select([places < 0, places == first], [np.nan, 0], places + (places < first))
    ordered = sorted(levels, key=lambda level: level != baseline)
    return _with_numbers(variable, variable.name, numbers), ordered


def _compared(variable: Variable, baseline: str) -> tuple[Array, list[str]]:
    coded, levels = numbered(variable, baseline)
    if len(levels) < 2:
        raise InputError(
            tr("{name} has only one level, so it explains nothing.", name=variable.name)
        )
    return coded.values, levels


def indicators(variable: Variable, baseline: str) -> tuple[list[Variable], str]:
    """Return a column of 0 and 1 for each level but the baseline, which by default is the first."""
    name, (places, (baseline, *others)) = variable.name, _compared(variable, baseline)
    check_shape(name, (len(places), len(others) + 1))
    notice = tr("The levels of {name} are compared with {baseline}.", name=name, baseline=baseline)
    gaps = 0 * places  # NaN where the level is missing
    return [
        _with_numbers(variable, f"{name}={level}", gaps + (places == at), notice)
        for at, level in enumerate(others, 1)
    ], baseline


def two_valued(variable: Variable, baseline: str) -> tuple[Variable, tuple[str, ...]]:
    """Return a response of two words as 0 and 1, and the words in that order."""
    name, (places, levels) = variable.name, _compared(variable, baseline)
    if len(levels) > 2:
        raise InputError(
            tr("{name} is text with more than two values, so it can't be b.", name=name)
        )
    return _with_numbers(variable, name, places, coding_notice(name, *levels)), tuple(levels)


def coding_notice(name: str, low: str, high: str) -> str:
    return tr("{name} is 1 for {level} and 0 for {baseline}.", name=name, level=high, baseline=low)


def has_two_values(variable: Variable) -> bool:
    """Return whether a column holds just two different numbers or words, besides gaps."""
    if not (variable.is_vector and (variable.usable or variable.cells)):
        return False
    try:
        return len(levels_of(variable)[0]) == 2
    except InputError:
        return False


def timestamp(variable: Variable, table: list[Variable]) -> list[Variable]:
    """Return a column, and then its other half if the table has both a Date and a Time."""
    for date, time in permutations([v for v in table if v.kind == "date" and v.cells], 2):
        is_pair = variable in (date, time) and not re.search(r"[1-9]\d?:|:\d?[1-9]", date.text)
        if is_pair and _CLOCK.match(time.text) and (roles.is_unnamed(time) or roles.is_time(time)):
            return [variable, time if variable is date else date]
    return [variable]


def elapsed(stamps: list[Variable], order: str | None) -> Variable:
    """Return dates, times or their sum as the time since the earliest, in a unit that it names."""
    seconds, doubts = np.zeros(stamps[0].rows), list[Ambiguity]()
    for name, cells in ((stamp.name, stamp.cells) for stamp in stamps if stamp.cells):
        texts, rows = _distinct_words(cells)
        if _CLOCK.fullmatch(texts[rows[0]]):
            own = np.array(list(map(_clock_seconds, texts)))[rows]
            own = own if stamps[1:] else _logged(own, name, [texts[r] for r in rows], order, doubts)
        else:
            own = _date_seconds(name, texts, order, doubts)[rows]
        is_fault = ~np.isnan(cells.values)
        is_fault[cells.has_word] = np.isnan(own)
        for at in np.flatnonzero(is_fault)[:1].tolist():
            reason = tr(
                "“{cell}” in {name} is not a date or a time like the others. Leave its row out.",
                cell=excerpt(cells.text_at(at)),
                name=name,
            )
            raise InputError(reason)
        seconds[cells.has_word] += own
        seconds[~cells.has_word] = np.nan
    first = int(np.argmax(seconds == np.fmin.reduce(seconds)))
    halves = sorted((v.cells.text_at(first) for v in stamps if v.cells), key=lambda t: ":" in t[:6])
    start = " ".join(halves).replace(" 00:00:00 ", " ")
    span = np.fmax.reduce(seconds) - seconds[first]
    if span >= 2 * _DAY or not (seconds % _DAY > 0).any():
        units, unit = "days", _DAY
    elif span >= 2 * _HOUR:
        units, unit = "hours", _HOUR
    else:
        units, unit = "seconds", 1
    name = f"{stamps[0].name} ({units} since {start})"  # it names an unknown: never translated
    timed = _with_numbers(stamps[0], name, (seconds - seconds[first]) / unit)
    return replace(timed, ambiguities=tuple(doubts))


def _clock_seconds(text: str) -> float:
    if not (found := _CLOCK.fullmatch(text.replace(",", "."))):
        return np.nan
    before, hours, minutes, seconds, after = found.groups()
    half = before or after
    lead = int(hours) % 12 + 12 * (half[0] in "pP下") if half else int(hours)
    return lead * _HOUR + float(minutes) * 60 + float(seconds or 0)


def _logged(
    seconds: Array, name: str, texts: list[str], order: str | None, doubts: list[Ambiguity]
) -> Array:
    """Return times as a log means them: 5:30 may be minutes and seconds, and clocks turn over."""
    last = texts[-1]
    is_short = np.array([t.count(":") == 1 and (t[0] + t[-1]).isdigit() for t in texts])
    as_minutes = np.where(is_short, seconds / 60, seconds)
    if not is_short.all():  # 55:00 before 1:00:00, or 9:00 before 9:00:30
        is_smoother = abs(np.diff(as_minutes)).sum() < abs(np.diff(seconds)).sum()
        are_minutes = is_smoother or order == CLOCK_ORDERS[1]
    elif re.search(r"(?i)\bh+\b|hour", name) or order in CLOCK_ORDERS:
        are_minutes = order == CLOCK_ORDERS[1]
    else:
        are_minutes = bool(re.search(r"(?i)\bm+:s|\bmin", name) or re.search("[.,]", last))
        if not are_minutes and (seconds.max() > _DAY or texts[0].startswith("0:")):
            reason = tr("In {name}, “{cell}” could be hours or minutes.", name=name, cell=last)
            labels = tr("Hours and minutes"), tr("Minutes and seconds")
            doubts.append(either(reason, "dates", *zip(labels, CLOCK_ORDERS, strict=True)))
    seconds, period = (as_minutes, _HOUR) if are_minutes else (seconds, _DAY)
    steps = np.diff(unwrapped := np.unwrap(seconds, period=period))
    runs_on = seconds.max() < period and steps.size and (steps >= 0).all()
    # One that rests each night holds times of day.
    is_log = runs_on and (steps.sum() < period or steps.max() <= 2 * np.median(steps))
    return unwrapped if is_log else seconds


def _date_seconds(name: str, texts: list[str], order: str | None, doubts: list[Ambiguity]) -> Any:
    """Return each text as seconds from a whole day, or NaN."""
    import pandas

    dates = [] if order in DATE_ORDERS else list(filter(None, map(_DAY_AND_MONTH.match, texts)))
    is_month_first = order == DATE_ORDERS[1] or any(int(date[3]) > 12 for date in dates)
    if dates and not (is_month_first or any(int(d[1]) > 12 or d[2] == "." for d in dates)):
        cell, labels = dates[-1][0], (tr("The day is first"), tr("The month is first"))
        reason = tr(
            "In {name}, “{cell}” could have the day first or the month.", name=name, cell=cell
        )
        doubts.append(either(reason, "dates", *zip(labels, DATE_ORDERS, strict=True)))

    def year_first(date: re.Match[str]) -> str:
        day, month = (date[3], date[1]) if is_month_first else (date[1], date[3])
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
