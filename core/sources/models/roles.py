"""Gives the data's columns their roles in a model: those that it reads, and b."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from descent_lab.core.basics.errors import InputError
from descent_lab.core.basics.language import tr
from descent_lab.core.basics.notation import listed
from descent_lab.core.files import roles
from descent_lab.core.files.ambiguity import Ambiguity, Answer
from descent_lab.core.files.choice import GENERATED, Ambiguous, Choice, Unusable
from descent_lab.core.files.limits import MAX_TABLE_COLUMNS
from descent_lab.core.files.workspace import Variable, Workspace
from descent_lab.core.formula.names import column_like, natural_order, plain_name
from descent_lab.core.formula.parser import parse
from descent_lab.core.sources.models.equation import Equation, read_equation

_MAX_ANSWERS = 4


def columns_of(workspace: Workspace, aside: Collection[str] = ()) -> dict[str, Variable]:
    """Return the columns that a model may name."""
    found = list(workspace.variables.values())
    for matrix in [v for v in found if 0 < len(v.column_places) <= MAX_TABLE_COLUMNS]:
        found += workspace.members(matrix.name)
    taken = {workspace.find(name).name for name in aside}
    return {
        column.name: column
        for column in found
        if column.is_vector and (column.rows > 1 or column.table)
        if (column.usable or column.cells or column.fault)
        if column.name not in taken
    }


def choice_for(text: str, choice: Choice, workspace: Workspace, aside: Collection[str]) -> Choice:
    """Return the choice whose A is the columns that a model reads."""
    columns = columns_of(workspace, aside)
    equation = read_equation(text, columns)
    _, _, unknowns, read = parse(equation.formula, columns)
    target = equation.target or (choice.target and _full_name(choice.target, workspace))
    alike = _alike(equation, [name for name in columns if name != target or name in read])
    # An unknown may be named like b, as the rate in Rate = a*exp(-rate*t) is.
    if target or _measured(columns, [*read, *alike]):
        read = tuple(sorted([*read, *alike], key=natural_order))
    if not read:
        if not (_stand_in(equation) or any(":" in name for name in columns)):
            raise Unusable(reads_nothing(unknowns, list(columns)), workspace)
        return replace(choice, target=target)  # x stands for the predictor, whatever its header
    for name in read:
        if columns[name].kind == "text":
            reason = tr("The model reads {name}, which holds text and not numbers.", name=name)
            raise Unusable(reason, workspace)
    if equation.target in read:
        raise InputError(tr("{name} is on both sides of the model.", name=equation.target))
    if not target or target in read:
        target = _left_over(columns, read, workspace)
    levels = {name: level for name, level in choice.categories.items() if name in (target, *aside)}
    return replace(choice, matrix=read, target=target, categories=levels)


def stand_ins(equation: Equation, names: Sequence[str]) -> Sequence[str]:
    """Return what a model calls these columns: their names in any case, x, or else x1 to xn."""
    alike = _alike(equation, names)
    if alike or parse(equation.formula, names).known:
        return [alike.get(name, name) for name in names]
    if len(names) == 1:
        return [_stand_in(equation) or names[0]]
    is_bare = all(":" in name for name in names)
    return [f"x{place}" for place in range(1, len(names) + 1)] if is_bare else names


def _stand_in(equation: Equation) -> str:
    """Return what a model that names no column calls its one predictor, or ""."""
    usual = filter(None, (equation.argument, "x", "xdata", "t"))
    return next((name for name in usual if parse(equation.formula, [name]).known), "")


def _alike(equation: Equation, columns: Sequence[str]) -> dict[str, str]:
    """Map columns to the unknowns that are their names but for case, as time is for Time.

    The case of a symbol matters, as in t and T, unless the model would otherwise read nothing.
    """
    _, _, unknowns, read = parse(equation.formula, columns)
    spare = [name for name in columns if name not in read]
    alike = {column: name for name in unknowns if (column := column_like(name, spare))}
    is_needed = not read and _stand_in(equation) in ("", "t")
    if is_needed and not alike and "t" in unknowns and (time := column_like("time", spare)):
        return {time: "t"}
    words = {column: name for column, name in alike.items() if len(name) > 2 or "[" in column}
    return alike if is_needed and len(alike) == 1 else words


def reads_nothing(unknowns: Sequence[str], columns: Sequence[str]) -> str:
    """Say that a model names no column, which is usually a slip in spelling."""
    return tr(
        "The model reads no column: it takes {unknowns} as unknowns. The data has {columns}.",
        unknowns=listed([plain_name(name) for name in unknowns]),
        columns=listed(columns),
    )


def _full_name(target: str, workspace: Workspace) -> str:
    return target if target == GENERATED else workspace.find(target).name


def _beside(columns: dict[str, Variable], read: Sequence[str]) -> list[Variable]:
    if not read:
        return []
    first = columns[read[0]]
    rest = [v for v in columns.values() if v.name not in read and v.usable and v.rows == first.rows]
    return [v for v in rest if v.table == first.table] or rest


def _measured(columns: dict[str, Variable], read: Sequence[str]) -> list[Variable]:
    """Return the other columns, less indices and uncertainties."""
    rest = [v for v in _beside(columns, read) if not (roles.is_index(v) or roles.is_uncertainty(v))]
    return [v for v in rest if not roles.is_uncertainty_of(v, list(columns.values()))]


def _left_over(columns: dict[str, Variable], read: Sequence[str], workspace: Workspace) -> str:
    """Return the one column that could be b, or ask."""
    rest = _beside(columns, read)
    rivals = list(filter(roles.is_response, rest)) or _measured(columns, read) or rest
    if len(rivals) == 1:
        return rivals[0].name
    if not rivals:
        reason = tr("The model reads {names}, which leaves no column to be b.", names=listed(read))
        raise Unusable(reason, workspace)
    answers = (
        Answer(tr("Fit the model to {name}", name=rival.name), {"target": rival.name})
        for rival in rivals[-_MAX_ANSWERS:]
    )
    reason = tr("The model could be fitted to {names}.", names=listed([v.name for v in rivals]))
    raise Ambiguous(Ambiguity(reason, tuple(answers)), workspace)
