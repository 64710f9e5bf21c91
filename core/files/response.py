"""This module finds b among a table's columns: where the names point, or else in the last."""

from descent_lab.core.basics.language import tr
from descent_lab.core.basics.notation import listed
from descent_lab.core.files import roles
from descent_lab.core.files.ambiguity import Ambiguity, Answer
from descent_lab.core.files.choice import fitting
from descent_lab.core.files.workspace import Variable

TARGET_NAMES = ("b", "y", "Y")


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
