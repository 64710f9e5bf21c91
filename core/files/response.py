"""Finds b among a table's columns: where the names point, or else in the last."""

import numpy as np

from descent_lab.core.basics.arrays import Array
from descent_lab.core.basics.language import tr
from descent_lab.core.files import roles
from descent_lab.core.files.ambiguity import Ambiguity, Answer
from descent_lab.core.files.choice import fitting
from descent_lab.core.files.workspace import Variable, names_of

TARGET_NAMES = ("b", "y", "Y")
_JUDGED, _JITTER = 200, 0.2
_ERROR_BARS = {3: [(1, {2: 1})], 4: [(2, {1: 0, 3: 2}), (1, {2: 0, 3: 1}), (1, {2: 1, 3: 1})]}
"""For each width, the usual places of y, and of each uncertainty with what it belongs to."""


def response_among(columns: list[Variable], rightmost: Variable) -> Variable | Ambiguity:
    """Return b, or the ambiguity about it. `rightmost` is the table's last column, of any kind."""

    def against_the_rest(target: Variable, unused: list[Variable]) -> Answer:
        rest = [column for column in columns if column is not target and column not in unused]
        return fitting(rest or columns[:1], target.name)

    last, responses = columns[-1], roles.responses(columns)
    as_it_lies = against_the_rest(last, [])
    if rightmost.kind == "empty" and roles.may_be_unsaved_formulas(rightmost):
        reason = tr(
            "{name}, the last column, is empty. If it holds formulas, "
            "open the file in a spreadsheet and save it, so that it has their values.",
            name=rightmost.name,
        )
        return Ambiguity(reason, (as_it_lies,))
    if 1 < len(responses) < len(columns):
        reason = tr("{names} are all named like a response.", names=names_of(responses))
        return Ambiguity(reason, tuple(against_the_rest(each, responses) for each in responses))
    if len(columns) > 2 and roles.is_uncertainty(last, columns):
        errors = [column for column in columns if roles.is_uncertainty(column, columns)]
        measured = responses or [v for v in columns[1:] if v not in errors] or [columns[-2]]
        reason = tr("{name}, the last column, is named like an uncertainty.", name=last.name)
        return Ambiguity(reason, (against_the_rest(measured[-1], errors), as_it_lies))
    if not responses and last.label not in TARGET_NAMES and columns[-2].usable:
        heads = [v.values[:_JUDGED].real.ravel().astype(float) for v in columns[-4:] if v.usable]
        heads = [head[np.isfinite(head)] for head in heads]
        if (
            len(columns) == len(heads)
            and roles.is_unnamed(last)
            and (at := _beside_error_bars(heads))
        ):
            reason = tr("{name}, the last column, is as small as an uncertainty.", name=last.name)
            return Ambiguity(reason, (fitting(columns[:1], columns[at].name), as_it_lies))
        is_named = roles.is_time(last) or (roles.is_predictor(last) and len(columns) == 2)
        if signs := _signs_of_a_predictor(heads, is_named):
            reason = tr("{name}, the last column, runs like a predictor.", name=last.name)
            answers = (*(fitting([last], v.name) for v in columns[-2::-1][:3]), as_it_lies)
            return columns[0] if signs == len(columns) == 2 else Ambiguity(reason, answers)
    if len(responses) != 1 or responses == [last] or last.label in TARGET_NAMES:
        return last
    named = responses[0]
    others = [column for column in columns if column is not named]
    if roles.is_response(named) and all(map(roles.is_predictor, others)):
        return named
    reason = tr(
        "b could be {named}, by its name, or {last}, the last column.",
        named=named.name,
        last=last.name,
    )
    to_its_right = columns[columns.index(named) :] if named is not columns[0] else []
    answers = against_the_rest(named, to_its_right), against_the_rest(named, []), as_it_lies
    return Ambiguity(reason, answers)


def _beside_error_bars(columns: list[Array]) -> int:
    """Return the place of y, or 0, if the columns may be x, y and their small uncertainties."""
    for y, pairs in _ERROR_BARS.get(len(columns), ()) if min(map(len, columns)) > 3 else ():
        bars = ((columns[error], abs(columns[of])) for error, of in pairs.items())
        if all(bar.min() > 0 and 5 * bar.mean() < size.mean() for bar, size in bars):
            return y
    return 0


def _signs_of_a_predictor(columns: list[Array], is_named: bool) -> int:
    """Count the signs that the last column was set and not measured: its name, and even steps."""
    last, (*others, own) = columns[-1], (roles.unevenness(v, 0.8) for v in columns)
    if not is_named:
        return int(len(last) > 5 and not roles.unevenness(last) and all(others))
    if len(last) < 4 or own > others[-1]:
        return 0
    return 2 if own < _JITTER else int(last[0] == 0 and (np.diff(last) > 0).all())
