"""Reads the roles of a table's columns from their names."""

import re
from collections.abc import Sequence

import numpy as np

from descent_lab.core.basics.arrays import Array
from descent_lab.core.files.workspace import Variable

_IDENTIFIER = re.compile(
    r"(?i:(.*[ _.])?id|(row|serial|student|record|roll|s[lr]?)[ _./]*(no|num|number)\.?"
    r"|rownames|unnamed: 0)|.*[a-z]I[dD]|.*[序学學编編工行考座证證][号號]"
)
_COUNTER = re.compile(
    r"(?i:index|idx|n[or]\.?|#|№|row|obs\.?"
    r"|(subject|participant|patient|observation)[ _]?(no\.?|#|number|i)?)|.*:1"
)
_RUNNING_COUNT = re.compile(
    r"(?i:(trial|run|sample|case|item|point)[ _]?(no\.?|#|number|i)?|number|s/?n|.*次[数序])"
)
_ERROR = (
    r"(?i:err(or)?s?|unc(ert(ainty)?)?|sigma|σ|std(d?ev|err)?|sd|sem?|±|\+/-"
    r"|不确定度|误差|标准偏?差|标准误)"
)
_UNCERTAINTY = re.compile(
    rf"(.*[\W_])?{_ERROR}([\W_].*)?|.*(误差|不确定度|标准偏?差)|[xy]{_ERROR}|[dΔδ][xy]"
)
_RESPONSE = re.compile(
    r"((.*(, | )(?=y))?[yY]|(?i:target|response|outcome)|因变量)([_ ]?\d|_?[iᵢ])?|.*\([yY]i?\)"
    r"|(?i:output)[_ ]?\d"
)
_PREDICTOR = re.compile(r"(.* )?[xX]_?[iᵢ]?\d*|.*\([xX]_?i?\d*\)")
_TIME = re.compile(
    r"(?i:(elapsed|local)?[ _]?(time(stamp|.of.day)?|clock|(uhr)?zeit|temps|heure|hora))"
    r"([ _/]\w{1,4})?|(t|时[间刻])([_/]\w{1,3})?"
)
_SYMBOL = (
    r"[pnuµμmckMG]?([smglLVAKNWJTΩ]|Hz|Pa|mol|M|eV|bar|rad)"
    r"|[hCF%‰℃1-]|° ?[CF]?|dB\w*|[a-z]{2,5}|[毫微千厘]?[秒米克伏安度]"
    r"|(?i:(milli|micro|nano|kilo)?(sec(ond)?|minute|h(ou)?r|day|volt|amp(ere)?|ohm|watt|gram"
    r"|met(er|re)|newton|count|deg(ree)?)s?( ?[cf])?|celsius|kelvin|a\.?u\.?|arb.*|units?)"
)
_UNIT = re.compile(rf"[(\[（].*[)\]）]|(({_SYMBOL})(\^?-?[\d²³])?([/·* ]|$)){{1,4}}")
_HAS_A_WORD = re.compile(r"[^\W\d][a-zß-ÿа-я]{3}|[A-Z]{5}|[\u3040-\ud7af]|_")
_LETTERED = re.compile(r"[^\W\d]|.*[^\W\d] ?\d\d?|[Δδd][^\W\d]")
"""Such as U, CH1 and ΔT."""
_SURELY_A_NAME = re.compile(rf"[xyXY]|{_TIME.pattern}|\w+ ?[(\[].+")


def _bare(column: Variable) -> str:
    """Return a header without the unit that may follow it."""
    return re.sub(r"(?<=.) *([(\[（](?![xyXY]i?\d*\)).*| / .*)$", "", column.label)


def is_unnamed(column: Variable) -> bool:
    return column.name.startswith(f"{column.table}:")


def is_response(column: Variable) -> bool:
    return bool(_RESPONSE.fullmatch(_bare(column)))


def is_predictor(column: Variable) -> bool:
    return bool(_PREDICTOR.fullmatch(_bare(column)))


def is_uncertainty(column: Variable, others: Sequence[Variable] = ()) -> bool:
    """Return whether a column is named like an error bar, as dV is if V is among the others."""
    change = re.fullmatch(r"(?:[Dd]elta[ _]?|d_?)(.+)", _bare(column))
    is_beside = change and change[1] in map(_bare, others)
    return bool(is_beside or _UNCERTAINTY.fullmatch(_bare(column)))


def responses(columns: Sequence[Variable]) -> list[Variable]:
    """Return the columns that are named like y, or else the only one not named like x1 or a2."""
    if re.match(r"[yY]_", columns[-1].label) and not is_uncertainty(columns[-1]):
        return [v for v in columns if is_response(v) or re.match(r"[yY]_", v.label)]
    odd = [v for v in columns if not re.fullmatch(r"[xXaA]_?\d+", v.label)]
    return list(filter(is_response, columns)) or (odd if len(odd) == 1 < len(columns) - 1 else [])


def is_uncertainty_of(column: Variable, others: Sequence[Variable]) -> bool:
    """Return whether a column is named as the error bar of another, as V_err and u(V) are."""
    name = re.escape
    forms = (
        rf"(?:{_ERROR}|[ΔδσUu](?=[_(])|[Δδ]|d(?=[xy]$))[ _(]*{name(own)}\b.*"
        rf"|{name(own)}[ _.]*{_ERROR}\b.*"
        for own in (_bare(other) for other in others if other is not column)
    )
    might_be = re.search(rf"{_ERROR}|^[Δδdu]", column.label)
    return bool(might_be) and any(re.fullmatch(form, column.label) for form in forms)


def is_error_bar(column: Variable, response: Variable) -> bool:
    """Return whether a column is named as a response's uncertainty, or as one of nothing else."""
    is_its_own = is_uncertainty_of(column, [response]) or _bare(column) == f"d{_bare(response)}"
    return is_its_own or bool(re.fullmatch(_ERROR, _bare(column)))


def may_be_unsaved_formulas(column: Variable) -> bool:
    """Return whether an empty column may be a b that a spreadsheet has yet to work out."""
    is_remark = re.search(r"(?i)note|comment|remark|备注|说明", column.label)
    return is_response(column) or (
        column.file.lower().endswith((".xlsx", ".xlsm")) and not is_remark
    )


def counts_the_rows(column: Variable) -> bool:
    """Return whether a column goes up by one in each row, from 0 or 1."""
    values = column.values
    is_started = isinstance(values, np.ndarray) and values.flat[0] in (0, 1)
    return is_started and bool((np.diff(values.ravel().astype(complex)) == 1).all())


def unevenness(values: Array, share: float = 1) -> float:
    """Return the relative distance from the usual step within which a share of the steps lie."""
    if len(values) < 3 or not (usual := np.median(steps := np.diff(values))):
        return np.inf
    return round(float(np.quantile(abs(steps / usual - 1), share)), 9)


def is_index(column: Variable) -> bool:
    """Return whether a column is named like a row number or an identifier, and looks like one."""
    if _RUNNING_COUNT.fullmatch(column.label):
        return counts_the_rows(column)
    is_identifier = _IDENTIFIER.fullmatch(column.label)
    is_named = is_identifier or _COUNTER.fullmatch(column.label)
    if not (is_named and isinstance(column.values, np.ndarray)):
        return False
    ordered = np.sort(column.values.real.astype(float), axis=None)
    ordered = ordered[~np.isnan(ordered)]
    are_distinct = (ordered[1:] > ordered[:-1]).all()
    return bool((ordered == np.floor(ordered)).all() and (is_identifier or are_distinct))


def is_time(column: Variable) -> bool:
    """Return whether a column is named like the time at which each row was measured."""
    return bool(_TIME.fullmatch(_bare(column)))


def are_plain_names(cells: Sequence[str]) -> bool:
    """Return whether a row holds x, y, Time, or a name with its unit."""
    return any(map(_SURELY_A_NAME.fullmatch, cells))


def likeness_to_names(cells: Sequence[str]) -> float:
    """Return 1 for a header's row of names. Units and abbreviations get less, by their words."""
    filled = list(filter(None, cells))
    rest = [cell for cell in filled if not _UNIT.fullmatch(cell)]
    words = sum(bool(_HAS_A_WORD.search(cell)) for cell in rest)
    are_names = 2 * len(rest) > len(filled) and (words or all(map(_LETTERED.fullmatch, rest)))
    return 1 if are_names or are_plain_names(cells) else words / (words + 1)
