"""This module finds b among a table's columns: where the names point, or else in the last."""

import numpy as np

from descent_lab.core.basics.arrays import Array
from descent_lab.core.basics.language import tr
from descent_lab.core.basics.notation import listed
from descent_lab.core.files import roles
from descent_lab.core.files.ambiguity import Ambiguity, Answer
from descent_lab.core.files.choice import fitting
from descent_lab.core.files.workspace import Variable

TARGET_NAMES = ("b", "y", "Y")
_JUDGED, _JITTER = 200, 0.2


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
        names = listed([response.name for response in responses])
        reason = tr("{names} are all named like a response.", names=names)
        return Ambiguity(reason, tuple(against_the_rest(each, responses) for each in responses))
    if len(columns) > 2 and roles.is_uncertainty(last, columns):
        errors = [column for column in columns if roles.is_uncertainty(column, columns)]
        measured = responses or [v for v in columns[1:] if v not in errors] or [columns[-2]]
        reason = tr("{name}, the last column, is named like an uncertainty.", name=last.name)
        return Ambiguity(reason, (against_the_rest(measured[-1], errors), as_it_lies))
    if not responses and last.label not in TARGET_NAMES:
        if measured := _beside_error_bars(columns):
            reason = tr("{name}, the last column, is as small as an uncertainty.", name=last.name)
            return Ambiguity(reason, (fitting(columns[:1], measured.name), as_it_lies))
        if signs := _signs_of_a_predictor(columns):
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


def _head(column: Variable) -> Array:
    values = (
        np.real(column.values[:_JUDGED]).ravel().astype(float) if column.usable else np.empty(0)
    )
    return values[np.isfinite(values)]


def _beside_error_bars(columns: list[Variable]) -> Variable | None:
    """Return y if columns with no names may be x, y and their uncertainties, in a usual order."""
    if len(columns) not in (3, 4) or not all(map(roles.is_unnamed, columns)):
        return None
    heads = list(map(_head, columns))

    def is_error(at: int, of: int) -> bool:
        error, values = heads[at], heads[of]
        is_positive = min(len(error), len(values)) > 3 and error.min() > 0
        return bool(is_positive and 5 * error.mean() < abs(values).mean())

    if len(columns) == 4 and is_error(1, 0) and is_error(3, 2):
        return columns[2]
    are_errors = all(is_error(at, 1) for at in range(2, len(columns)))
    return columns[1] if are_errors or (columns[3:] and is_error(2, 0) and is_error(3, 1)) else None


def _signs_of_a_predictor(columns: list[Variable]) -> int:
    """Count the signs that the last column was set and not measured: its name, and even steps."""
    last, values = columns[-1], _head(columns[-1])
    is_named = roles.is_time(last) or (roles.is_predictor(last) and len(columns) == 2)
    if len(values) < 4 or not columns[-2].usable or roles.steps_evenly(_head(columns[-2]), _JITTER):
        return 0
    if is_named:
        is_even = roles.steps_evenly(values, _JITTER)
        return 2 if is_even else int(values[0] == 0 and (np.diff(values) > 0).all())
    is_alone = not any(roles.steps_evenly(_head(v)) for v in columns[:-1][:_JUDGED])
    return int(len(values) > 5 and roles.steps_evenly(values) and is_alone)
