"""Numbers as people write them in the cells of a table."""

import re
import unicodedata
from collections.abc import Iterable

MISSING = (
    *("", "?", "-", "--", "–", "—", ".", "NA", "N/A", "na", "n/a", "N.A.", "n.a.", "<NA>"),
    *("NaN", "nan", "NAN", "NULL", "null", "None", "none", "missing", "Missing"),
    *("#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?", "#NULL!"),
)
CURRENCIES = "$€£¥"
GROUPING = {".": ", '’", ",": ". '’"}
"""What may stand between thousands, by the decimal mark."""

_SPELLINGS = {
    mark: re.compile(
        rf"[-+]?(?:(?:\d+|[1-9]\d{{0,2}}(?:[{GROUPING[mark]}]\d{{3}})+)(?:[{mark}]\d+)?|[{mark}]\d+"
        rf"{whole})(?:[ed][-+]?\d+)?|[-+]?(?:inf|infinity|nan)",
        re.IGNORECASE,
    )
    for mark, whole in ((".", r"|\d+\."), (",", ""))
}
_PLAIN = {mark: str.maketrans(f"dD{mark}", "ee.", GROUPING[mark]) for mark in GROUPING}
_TYPOGRAPHY = str.maketrans({"−": "-", "–": "-", "∞": "inf"} | dict.fromkeys(CURRENCIES))
_NEARLY = re.compile(r"\W{0,3}\d[\d.,\s]*\D{0,8}")
_DATE = re.compile(r"\d+\.\d\d?\.\d+")


def parse(cell: str, mark: str) -> float | None:
    """The number in a cell whose decimal mark is `mark`, if it holds one and nothing else."""
    if not cell.isascii():
        cell = re.sub(r"[０-９．，＋－\s]", lambda c: unicodedata.normalize("NFKC", c[0]), cell)
    cell = cell.translate(_TYPOGRAPHY).strip()
    return float(cell.translate(_PLAIN[mark])) if _SPELLINGS[mark].fullmatch(cell) else None


def is_number(cell: str) -> bool:
    return cell not in MISSING and (parse(cell, ".") is not None or parse(cell, ",") is not None)


def is_word(cell: str) -> bool:
    return cell not in MISSING and not is_number(cell)


def looks_numeric(cell: str) -> bool:
    """True also of "7 kg", "12%" and "(6.25)", but not of a date or a name."""
    return is_number(cell) or bool(_NEARLY.fullmatch(cell) and not _DATE.fullmatch(cell))


def decimal_mark(cells: Iterable[str]) -> str | None:
    """The mark of most cells that can be read only one way. None if there are no such cells."""
    lead = sum((parse(cell, ",") is None) - (parse(cell, ".") is None) for cell in cells)
    return None if lead == 0 else "." if lead > 0 else ","
