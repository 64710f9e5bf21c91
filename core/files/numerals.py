"""Numbers as people write them in the cells of a table."""

import re
import unicodedata
from collections.abc import Iterable, Sequence

import numpy as np

from descent_lab.core.basics.arrays import Array

MISSING = frozenset(
    (
        *("", "?", "-", "--", "–", "—", ".", "..", ":"),
        *("NA", "N/A", "na", "n/a", "N.A.", "n.a.", "<NA>"),
        *("NaN", "nan", "NAN", "NULL", "null", "None", "none", "missing", "Missing"),
        *("\\N", "nan(ind)", "-nan(ind)"),
        *("#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?", "#NULL!"),
    )
)
_AS_NAN = dict.fromkeys(MISSING, "nan")
_CURRENCIES = "$€£¥"
_GROUPING = {".": ", '’\xa0\u202f", ",": ". '’\xa0\u202f"}
"""What may stand between thousands, by the decimal mark."""


def _spelling(mark: str) -> str:
    whole = r"|\d+\." if mark == "." else ""
    return (
        rf"[-+]?(?:(?:(?:\d+|[1-9]\d{{0,2}}(?:[{_GROUPING[mark]}]\d{{3}})+)(?:[{mark}]\d+)?"
        rf"|[{mark}]\d+{whole})(?:[edED][-+]?\d+)?|(?i:inf|infinity|nan))"
    )


def amount(mark: str) -> str:
    """A pattern for a number, with any currency sign before or after it."""
    sign = f"[{_CURRENCIES}]"
    return f"(?:{sign}[ \xa0]?|-{sign}\\b)?{_spelling(mark)}(?:[ \xa0]?{sign})?"


def replacements(mark: str) -> dict[str, str]:
    """What makes an amount a plain number."""
    return dict.fromkeys(_GROUPING[mark] + _CURRENCIES, "") | {"d": "e", "D": "e", mark: "."}


def _compiled(marks: str) -> re.Pattern[str]:
    """The commonest form is tried first, and a run of digits is never tried twice."""
    spellings = [rf"-?\d+[{marks}]\d+", *map(_spelling, marks)]
    return re.compile("|".join(spellings).replace(r"\d+", r"\d++"))


_SPELLINGS = {mark: _compiled(mark) for mark in _GROUPING}
_EITHER = _compiled(".,")
_COLUMNS = {mark: re.compile(rf"(?:{amount(mark)}\n)*+") for mark in _GROUPING}
_PLAIN = {mark: str.maketrans(replacements(mark)) for mark in _GROUPING}
_TYPOGRAPHY = str.maketrans({"−": "-", "–": "-", "∞": "inf"} | dict.fromkeys(_CURRENCIES))
_UNSEEN = "\x1a\ufeff\u200b\u200e\u200f\u202a\u202b\u202c\u202d\u202e\u2060"
"""They cling to numbers from joined files, from DOS and from web pages."""
_NEARLY = re.compile(r"[^\w#]{0,3}\d[\d.,\s]*\D{0,8}")
_DATE = re.compile(r"\d+\.\d\d?\.\d+")


def parse(cell: str, mark: str) -> float | None:
    """The number in a cell whose decimal mark is `mark`, if it holds one and nothing else."""
    cell = _tidied(cell)
    return float(cell.translate(_PLAIN[mark])) if _SPELLINGS[mark].fullmatch(cell) else None


def _tidied(cell: str) -> str:
    cell = cell.strip().strip(_UNSEEN)
    if cell.isascii():
        return cell.replace("$", "").strip()
    cell = re.sub(r"[０-９．，＋－\s]", lambda c: unicodedata.normalize("NFKC", c[0]), cell)
    return cell.translate(_TYPOGRAPHY).strip()


def parse_plain(cells: Sequence[str], mark: str) -> Array | None:
    """The quick way, for cells that hold numbers as a program writes them, and no gaps."""
    joined = "\n".join(cells)
    if "_" in joined or (mark == "," and "." in joined):
        return None
    try:
        return np.array(joined.replace(",", ".").split("\n") if mark == "," else cells, float)
    except ValueError:
        return None


def gaps_as_nan(cells: Sequence[str]) -> list[str]:
    return list(map(_AS_NAN.get, cells, cells))


def parse_all(cells: Sequence[str], mark: str) -> Array | None:
    """None if any cell is not a number."""
    if _COLUMNS[mark].fullmatch(joined := "\n".join([*cells, ""])):
        return np.array(joined.translate(_PLAIN[mark]).split(), float)
    numbers = [parse(cell, mark) for cell in cells]
    return None if None in numbers else np.array(numbers)


def grouping_in(numbers: Sequence[str], mark: str) -> tuple[set[str], bool]:
    """Their thousands separators of one byte, and whether they would be plain without those."""
    characters = set("".join(numbers))
    grouping = set(filter(str.isascii, characters.intersection(_GROUPING[mark])))
    return grouping, characters <= {*grouping, *f"0123456789{mark}+-eEnan"}


def is_number(cell: str) -> bool:
    if _EITHER.fullmatch(cell):
        return cell not in MISSING
    return (tidy := _tidied(cell)) != cell and bool(_EITHER.fullmatch(tidy))


def is_word(cell: str) -> bool:
    return cell not in MISSING and not is_number(cell)


def numbers_and_words(cells: Sequence[str]) -> tuple[int, int]:
    """How many of each there are."""
    numbers = sum(map(is_number, cells))
    return numbers, sum(cell not in MISSING for cell in cells) - numbers


def looks_numeric(cell: str) -> bool:
    """True also of "7 kg", "12%" and "(6.25)", but not of a date, a name or "#1"."""
    return is_number(cell) or bool(_NEARLY.fullmatch(cell) and not _DATE.fullmatch(cell))


def decimal_mark(cells: Iterable[str]) -> str | None:
    """The mark of most cells that can be read only one way. None if there are no such cells."""
    tidy = list(map(_tidied, cells))
    points, commas = (sum(map(bool, map(_SPELLINGS[mark].fullmatch, tidy))) for mark in ".,")
    lead = points - commas
    return None if lead == 0 else "." if lead > 0 else ","
