"""Assembles A and b from the chosen variables."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from descent_lab.core.basics.arrays import Array, Indices, Matrix, constant_columns
from descent_lab.core.basics.errors import InputError
from descent_lab.core.basics.language import tr
from descent_lab.core.basics.notation import listed
from descent_lab.core.files import predictors
from descent_lab.core.files.ambiguity import Ambiguity
from descent_lab.core.files.blocks import (
    as_block,
    as_real,
    complete_rows,
    generated_b,
    polynomial,
    side_by_side,
)
from descent_lab.core.files.choice import GENERATED, Ambiguous, Choice, Unusable, fitting
from descent_lab.core.files.limits import MAX_TABLE_COLUMNS
from descent_lab.core.files.naming import unique
from descent_lab.core.files.selection import Selection
from descent_lab.core.files.table_format import format_for
from descent_lab.core.files.workspace import Variable, Workspace


@dataclass(frozen=True, eq=False)
class Dataset:
    """A and b, with nothing left to decide in their choice. The rest goes into `Observations`."""

    choice: Choice
    a: Matrix
    b: Array
    names: tuple[str, ...]
    target_name: str
    has_intercept: bool
    predictor: Array | None
    predictor_name: str
    notices: tuple[str, ...]
    model: str
    is_target_a_guess: bool
    aside: Mapping[str, Array]
    levels: tuple[str, ...]
    source_rows: Indices
    is_complex: bool


def assemble(workspace: Workspace, choice: Choice, aside: Sequence[str] = ()) -> Dataset:
    """Return A and b. Raise `Ambiguous` where the user has to answer, or else `Unusable`.

    `aside` names columns with other roles. They are kept out of A and b, and lose the same rows.
    """
    try:
        return _assemble(as_chosen(workspace, choice), choice, aside)
    except InputError as error:
        # A table that was read in the wrong way is the likeliest cause of any other trouble.
        ambiguities = [each for table in workspace.tables.values() for each in table.ambiguities]
        if isinstance(error, Ambiguous):
            ambiguities.insert(0 if error.ambiguity.table else len(ambiguities), error.ambiguity)
        if ambiguities:
            raise Ambiguous(ambiguities[0], workspace) from None
        raise Unusable(str(error), workspace) from None


def as_chosen(workspace: Workspace, choice: Choice) -> Workspace:
    """Return the workspace with A's matrices transposed, if so chosen. `M:2` is then a row of M."""

    def owner(name: str) -> str:
        return name if name in workspace.variables else name.rpartition(":")[0]

    if not choice.transpose:
        return workspace
    matrices = {name for name, variable in workspace.variables.items() if variable.column_places}
    if not matrices and len(workspace.tables) == 1 and workspace.variables:
        return replace(workspace, variables=_labelled_rows(workspace), tables={})
    chosen = matrices & set(map(owner, choice.matrix))
    turned = chosen or matrices - {owner(choice.target)} or matrices
    variables = dict(workspace.variables)
    for name in turned:
        values = variables[name].values.T
        variables[name] = replace(variables[name], shape=values.shape, values=values, places=())
    # The rows of a table that was transposed are no longer observations.
    tables = {name: table for name, table in workspace.tables.items() if name not in turned}
    return replace(workspace, variables=variables, tables=tables)


def _labelled_rows(workspace: Workspace) -> dict[str, Variable]:
    """Return a table's rows as variables, each named by the text in its first column."""
    labels, *columns = workspace.variables.values()
    numbers = [column for column in columns if column.usable]
    if not (labels.cells and numbers and labels.rows <= MAX_TABLE_COLUMNS):
        return workspace.variables
    rows: dict[str, Variable] = {}
    for at, values in enumerate(np.hstack([column.values for column in numbers])):
        name = unique(labels.cells.text_at(at).replace(",", " ") or str(at + 1), rows)
        rows[name] = replace(
            numbers[0], name=name, shape=(len(values), 1), values=values[:, None], places=(at + 1,)
        )
    return rows


def _assemble(workspace: Workspace, choice: Choice, aside: Sequence[str]) -> Dataset:
    extras = [workspace.find(name) for name in aside]
    selection = Selection(workspace, choice, {extra.name for extra in extras})
    choice = selection.choice
    chosen = [workspace.find(name) for name in choice.matrix]
    targets = [] if choice.target == GENERATED else [workspace.find(choice.target)]
    _ask_first_question(chosen + targets + extras, workspace)
    _check_shapes(chosen, targets, workspace, choice)
    parts, baselines = _as_predictors(chosen, workspace, choice)
    levels: tuple[str, ...] = ()
    if targets:
        targets[0], levels = _as_target(targets[0], choice)
    _ask_first_question(parts, workspace)
    choice = replace(choice, categories={**choice.categories, **baselines})
    _check_aside(extras, (targets or parts)[0])
    used = parts + targets + extras
    notices = [*dict.fromkeys(notice for v in used for notice in v.notices), *selection.notices]

    is_one_equation = bool(targets) and targets[0].rows == 1
    blocks = [as_block(variable, is_one_equation) for variable in used]
    blocks, rows = complete_rows(used, blocks, left_out_rows(workspace, used), notices)
    if (table := workspace.tables.get(used[-1].table)) and len(table.rows) == used[-1].rows:
        rows = table.rows[rows] + table.grid.first_row - 1
    besides = {name: blocks.pop()[:, 0] for name in reversed(aside)}
    b = blocks.pop()[:, 0] if targets else None
    if choice.intercept is None:
        choice = replace(choice, intercept=_wants_intercept(parts, targets, blocks))

    predictor = blocks[0][:, 0] if len(blocks) == blocks[0].shape[1] == 1 else None
    if predictor is None:
        a, names = side_by_side(parts, blocks, choice)
    else:
        a, names = polynomial(parts[0].name, predictor, choice)
    terms = names if predictor is not None else list(choice.matrix)
    if choice.intercept:
        names = ["intercept", *names]
    if b is None:
        b = generated_b(a)
        notices.append(tr("b is generated, not measured: A times a random x, plus 10 % noise."))
    has_intercept = len(constant_columns(a)) > 0
    target_name = choice.target if targets else "generated b"  # not words
    shown_target = target_name if targets else tr("generated b")
    model = _statement(shown_target, terms, bool(choice.intercept), has_intercept)
    is_complex = np.iscomplexobj(a) or np.iscomplexobj(b)
    if is_complex:
        a, b, predictor = as_real(a), np.concatenate([b.real, b.imag]), None
        besides = {name: np.tile(column, 2) for name, column in besides.items()}
        rows = np.tile(rows, 2)
        names, has_intercept = [f"{part} {name}" for part in ("Re", "Im") for name in names], False
        notices.append(
            tr("Complex data is solved as the equivalent real problem, real parts first.")
        )
    return Dataset(
        a=a,
        b=np.ascontiguousarray(b),
        choice=choice,
        names=tuple(names),
        target_name=target_name,
        has_intercept=has_intercept,
        predictor=predictor,
        predictor_name="" if predictor is None else parts[0].name,
        notices=tuple(notices),
        model=model,
        is_target_a_guess=selection.is_target_a_guess,
        aside=besides,
        levels=levels,
        source_rows=rows,
        is_complex=is_complex,
    )


def _ask_first_question(variables: list[Variable], workspace: Workspace) -> None:
    for variable in variables:
        for ambiguity in variable.ambiguities:
            raise Ambiguous(ambiguity._replace(table=variable.table), workspace)


def _as_predictors(
    chosen: list[Variable], workspace: Workspace, choice: Choice
) -> tuple[list[Variable], dict[str, str]]:
    """Return the variables as numbers, and the baseline of each that holds categories."""
    parts, baselines = list[Variable](), {}
    for variable in chosen:
        name = variable.name
        if name in choice.categories or variable.kind == "text":
            baseline = choice.categories.get(name, "")
            levels, baselines[name] = predictors.indicators(variable, baseline)
            parts += levels
        elif variable.fault:
            raise InputError(variable.fault)
        elif variable.cells:
            order = format_for(variable.table, workspace.formats).dates
            rest = [v for v in workspace.members(variable.table) if v not in chosen]
            parts.append(
                predictors.elapsed(predictors.timestamp(variable, [variable, *rest]), order)
            )
        else:
            parts.append(variable)
    return parts, baselines


def _as_target(target: Variable, choice: Choice) -> tuple[Variable, tuple[str, ...]]:
    if target.fault:
        raise InputError(target.fault)
    if target.cells or target.name in choice.categories:
        return predictors.two_valued(target, choice.categories.get(target.name, ""))
    return target, ()


def _wants_intercept(parts: list[Variable], targets: list[Variable], blocks: list[Any]) -> bool:
    """Return whether A is put together from columns, and not a matrix to be taken as it is."""
    # A table named A is a matrix like any other, though it is held as columns.
    is_table_a = {v.table for v in parts} == {"A"} and not any(v.table == "A" for v in targets)
    is_named_a = is_table_a or [part.label for part in parts] == ["A"]
    is_literal = any(part.is_literal and part.name != part.table for part in parts)
    are_columns = all(block.shape[1] == 1 for block in blocks)
    constants = (len(constant_columns(block)) for block in blocks)
    return are_columns and not (is_named_a or is_literal or any(constants))


def _statement(target: str, terms: list[str], is_added: bool, has_constant: bool) -> str:
    names = listed(terms, most=12)
    if is_added:
        return tr("{b} against {names}, with an intercept", b=target, names=names)
    if has_constant:
        return tr("{b} against {names}, with a constant column of its own", b=target, names=names)
    return tr("{b} against {names}, through the origin", b=target, names=names)


def _check_shapes(
    parts: list[Variable], targets: list[Variable], workspace: Workspace, choice: Choice
) -> None:
    first = parts[0]
    for target in targets:
        if not target.is_vector:
            reason = tr(
                "{name} is {size}, and b is one column of it.",
                name=target.name,
                size=target.size_text,
            )
            answers = (fitting(parts, f"{target.name}:{k}") for k in target.column_places[:4])
            raise Ambiguous(Ambiguity(reason, tuple(answers)), workspace)
        if target.name in choice.matrix:
            raise InputError(
                tr("{name} is both in A and b. Choose another for one of them.", name=target.name)
            )
        if target.rows == 1 and all(part.shape[0] == 1 for part in parts):
            return
    for other in parts[1:] + targets:
        if other.rows != first.rows:
            reason = tr(
                "{one} is {size} and {other} is {other_size}, "
                "but they need the same number of rows.",
                one=first.name,
                size=first.size_text,
                other=other.name,
                other_size=other.size_text,
            )
            if not first.is_vector and first.shape[1] == other.rows and not choice.transpose:
                turned = fitting(parts, choice.target, transpose=True)
                label = tr("Transpose {name}", name=first.name)
                raise Ambiguous(Ambiguity(reason, (turned._replace(label=label),)), workspace)
            raise InputError(f"{reason}\n\n{workspace.listing()}")


def _check_aside(extras: list[Variable], other: Variable) -> None:
    for extra in extras:
        is_real = extra.usable and not np.iscomplexobj(extra.values)
        if not (is_real and extra.is_vector and extra.rows == other.rows):
            message = tr(
                "{name} ({size} {kind}) must be one real number for each of the {rows:,} rows.",
                name=extra.name,
                size=extra.size_text,
                kind=extra.kind,
                rows=other.rows,
            )
            raise InputError(message)


def left_out_rows(workspace: Workspace, variables: Iterable[Variable]) -> list[int]:
    """Return the observations that the user has left out of some variables, counting from 0."""
    rows: list[int] = []
    for name, height in {variable.table: variable.rows for variable in variables}.items():
        if table := workspace.tables.get(name):
            rows += table.left_out.tolist()
        else:
            form = format_for("", workspace.formats)
            first, last = form.rows or (1, 0)
            outside = {*range(min(first - 1, height)), *range(last or height, height)}
            rows += outside - {mark.row - 1 for mark in form.marks}
            rows += [mark.row - 1 for mark in form.marks if not mark.is_kept]
    return rows
