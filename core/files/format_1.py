"""Finds the formats and names that give an experiment in format 1 its old numbers.

That format saved no guesses, and counted only the columns that were not empty. So this last step
of its migration needs the files, and is made when they are first read.
"""

import re
from collections.abc import Callable
from contextlib import suppress

from descent_lab.core.basics.errors import InputError
from descent_lab.core.basics.language import tr
from descent_lab.core.files.choice import Ambiguous, Choice, Unusable
from descent_lab.core.files.dataset import assemble
from descent_lab.core.files.table_format import Formats, with_options
from descent_lab.core.files.workspace import Workspace

Read = Callable[[Formats], Workspace]
_READING = re.compile(r"(.+)_(all|headed|split|joined)([:.].+)?")
_MAX_ANSWERS = 12


def upgraded(read: Read, formats: Formats, choice: Choice) -> tuple[Formats, Choice, list[str]]:
    """Return the formats and the choice in today's terms, and a notice of each answer given."""
    workspace, renamed = read(formats), {}
    for name in (*choice.matrix, choice.target):
        found = _READING.fullmatch(name)
        if found and found[1] in workspace.tables and name not in workspace.variables:
            table, grid = found[1], workspace.tables[found[1]].grid
            options: dict[str, dict[str, object]] = {
                "all": {"header": "none"},
                "headed": {"header": grid.format.header or grid.first_row},
                "split": {"separator": "comma"},
                "joined": {"separator": "semicolon", "decimal": "comma"},
            }
            formats = with_options(formats, options[found[2]], table)
            renamed[name] = table + (found[3] or "")
    return _answered(read, formats, choice.with_names(lambda name: renamed.get(name, name)), [])


def _answered(
    read: Read, formats: Formats, old: Choice, notices: list[str]
) -> tuple[Formats, Choice, list[str]]:
    """Give each ambiguity the likeliest answer under which the saved names still mean something."""
    workspace = read(formats)
    choice = old.with_names(lambda name: _renumbered(name, workspace))
    try:
        assemble(workspace, choice)
    except Ambiguous as question:
        reason, answers, table, _ = question.ambiguity
        for answer in answers if table and len(notices) < _MAX_ANSWERS else ():
            notice = tr("{reason} It was taken so: {answer}.", reason=reason, answer=answer.label)
            with suppress(InputError):
                answered = with_options(formats, answer.options, table)
                return _answered(read, answered, old, [*notices, notice])
        raise
    except Unusable:
        # The names may be those of a first row of numbers, which is now taken for data.
        for name, screening in workspace.tables.items():
            grid = screening.grid
            is_bare = not grid.format.header and grid.has_numbers
            if is_bare and old.target in grid.cells(grid.first_row):
                headed = with_options(formats, {"header": grid.first_row}, name)
                return _answered(read, headed, old, notices)
        raise
    return formats, choice, notices


def _renumbered(name: str, workspace: Workspace) -> str:
    owner, colon, place = name.rpartition(":") if ":" in name else (name, "", "")
    # A matrix in brackets went by its file's name, whatever it was assigned to.
    variables = list(workspace.variables.values())
    if len(variables) == 1 and variables[0].is_literal and name not in ("", "generated"):
        return variables[0].name + colon + place
    columns = workspace.members(owner) if owner in workspace.tables else []
    if place.isdecimal() and 1 <= int(place) <= len(columns):
        return columns[int(place) - 1].name
    return name
