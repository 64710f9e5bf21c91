"""This module assembles A and b from the chosen variables."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from descent_lab.core.basics.arrays import Array, Indices, Matrix, polynomial_columns
from descent_lab.core.basics.errors import InputError
from descent_lab.core.basics.language import tr, trn
from descent_lab.core.files import predictors
from descent_lab.core.files.choice import GENERATED, Ambiguous, Choice, Unusable, fitting
from descent_lab.core.files.doubts import Doubt
from descent_lab.core.files.limits import HIGHEST_DEGREE, MAX_TABLE_COLUMNS, check_shape
from descent_lab.core.files.selection import Selection
from descent_lab.core.files.table_format import format_for
from descent_lab.core.files.workspace import Variable, Workspace, listed, unique

_SUPERSCRIPTS = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")
_NOISE = 0.1


@dataclass(frozen=True, eq=False)
class Dataset:
    """A dataset holds A and b. They may share memory with the workspace, so are never written."""

    a: Matrix
    b: Array
    choice: Choice
    """With nothing left to decide."""
    names: tuple[str, ...]
    """One for each column of `a`."""
    target_name: str
    has_intercept: bool
    """Whether `a` has a nonzero constant column, added or its own."""
    predictor: Array | None
    """t, where the columns of `a` are its powers."""
    predictor_name: str
    notices: tuple[str, ...]
    model: str
    """What is fitted, such as "mpg against weight and year, with an intercept"."""
    is_target_a_guess: bool
    """Whether b was taken only for being last among three or more columns."""
    aside: Mapping[str, Array]
    """The columns that were asked for besides, such as weights."""
    rows: Indices
    """Which of the variables' rows these are, counting from 0."""


def assemble(workspace: Workspace, choice: Choice, aside: Sequence[str] = ()) -> Dataset:
    """Return A and b. Raise `Ambiguous` where the user has to answer, or else `Unusable`.

    `aside` names columns with other roles. They are kept out of A and b, and lose the same rows.
    """
    try:
        return _assemble(as_chosen(workspace, choice), choice, aside)
    except InputError as error:
        # A table that was read in the wrong way is the likeliest cause of any other trouble.
        doubts = [doubt for table in workspace.tables.values() for doubt in table.doubts]
        if isinstance(error, Ambiguous):
            doubts.insert(0 if error.doubt.table else len(doubts), error.doubt)
        if doubts:
            raise Ambiguous(doubts[0], workspace) from None
        raise Unusable(str(error), workspace) from None


def as_chosen(workspace: Workspace, choice: Choice) -> Workspace:
    """Return the workspace with A's matrices transposed, if so chosen. `M:2` is then a row of M."""

    def owner(name: str) -> str:
        return name if name in workspace.variables else name.rpartition(":")[0]

    if not choice.transpose:
        return workspace
    matrices = {name for name, variable in workspace.variables.items() if variable.column_places}
    if not matrices and len(workspace.tables) == 1:
        return replace(workspace, variables=_labelled_rows(workspace))
    chosen = matrices & set(map(owner, choice.matrix))
    return workspace.transposed(chosen or matrices - {owner(choice.target)} or matrices)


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
    _ask_first_doubt(chosen + targets + extras, workspace)
    _check_shapes(chosen, targets, workspace, choice)
    parts, baselines = _as_predictors(chosen, workspace, choice)
    targets = [_as_target(target, choice) for target in targets]
    _ask_first_doubt(parts, workspace)
    choice = replace(choice, categories={**choice.categories, **baselines})
    _check_aside(extras, (targets or parts)[0])
    used = parts + targets + extras
    notices = [*dict.fromkeys(notice for v in used for notice in v.notices), *selection.notices]

    is_one_equation = bool(targets) and targets[0].rows == 1
    blocks = [_numbers(variable, is_one_equation) for variable in used]
    blocks, rows = _complete_rows(used, blocks, left_out_rows(workspace, used), notices)
    besides = {name: blocks.pop()[:, 0] for name in reversed(aside)}
    b = blocks.pop()[:, 0] if targets else None
    if choice.intercept is None:
        choice = replace(choice, intercept=_wants_intercept(parts, targets, blocks))

    predictor = blocks[0][:, 0] if len(blocks) == blocks[0].shape[1] == 1 else None
    if predictor is None:
        a, names = _side_by_side(parts, blocks, choice)
    else:
        a, names = _polynomial(parts[0].name, predictor, choice)
    terms = names if predictor is not None else list(choice.matrix)
    if choice.intercept:
        names = ["intercept", *names]
    if b is None:
        b = _generated(a)
        notices.append(tr("b is generated, not measured: A times a random x, plus 10 % noise."))
    has_intercept, target_name = _has_constant(a), choice.target if targets else tr("generated b")
    model = _statement(target_name, terms, bool(choice.intercept), has_intercept)
    if np.iscomplexobj(a) or np.iscomplexobj(b):
        a, b, predictor = _as_real(a), np.concatenate([b.real, b.imag]), None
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
        rows=rows,
    )


def _ask_first_doubt(variables: list[Variable], workspace: Workspace) -> None:
    for variable in variables:
        for doubt in variable.doubts:
            raise Ambiguous(doubt._replace(table=variable.table), workspace)


def _as_predictors(
    chosen: list[Variable], workspace: Workspace, choice: Choice
) -> tuple[list[Variable], dict[str, str]]:
    """Return the variables as numbers, and the baseline of each that holds categories."""
    parts, baselines = list[Variable](), {}
    for variable in chosen:
        name = variable.name
        if name in choice.categories or variable.kind == "text":
            levels, baselines[name] = predictors.indicators(
                variable, choice.categories.get(name, "")
            )
            parts += levels
        elif variable.fault:
            raise InputError(variable.fault)
        elif variable.cells:
            order = format_for(variable.table, workspace.formats).dates
            parts.append(predictors.elapsed(variable, order))
        else:
            parts.append(variable)
    return parts, baselines


def _as_target(target: Variable, choice: Choice) -> Variable:
    if target.fault:
        raise InputError(target.fault)
    if target.cells or target.name in choice.categories:
        return predictors.two_valued(target, choice.categories.get(target.name, ""))
    return target


def _wants_intercept(parts: list[Variable], targets: list[Variable], blocks: list[Any]) -> bool:
    """Return whether A is put together from columns, and not a matrix to be taken as it is."""
    # A table named A is a matrix like any other, though it is held as columns.
    is_table_a = {v.table for v in parts} == {"A"} and not any(v.table == "A" for v in targets)
    is_named_a = is_table_a or [part.label for part in parts] == ["A"]
    is_literal = any(part.is_literal and part.name != part.table for part in parts)
    are_columns = all(block.shape[1] == 1 for block in blocks)
    return are_columns and not (is_named_a or is_literal or any(map(_has_constant, blocks)))


def _statement(target: str, terms: list[str], is_added: bool, has_constant: bool) -> str:
    names = listed(terms)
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
            raise Ambiguous(Doubt(reason, tuple(answers)), workspace)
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
                raise Ambiguous(Doubt(reason, (turned._replace(label=label),)), workspace)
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


def _numbers(variable: Variable, is_one_equation: bool) -> Any:
    """Return the values in double precision, with a vector as a dense column."""
    values = variable.values
    if variable.is_vector:
        values = values if isinstance(values, np.ndarray) else values.toarray()
        values = values if is_one_equation else values.reshape(-1, 1)
    elif not isinstance(values, np.ndarray):
        values = values.tocsr()
    with np.errstate(over="ignore", invalid="ignore"):
        return values.astype(complex if np.iscomplexobj(values) else float, copy=False)


def left_out_rows(workspace: Workspace, variables: Iterable[Variable]) -> list[int]:
    """Return the observations that the user has left out of some variables, counting from 0."""
    rows: list[int] = []
    for name in {variable.table for variable in variables}:
        if table := workspace.tables.get(name):
            rows += table.left_out.tolist()
        else:
            marks = format_for("", workspace.formats).marks
            rows += [mark.row - 1 for mark in marks if not mark.is_kept]
    return rows


def _complete_rows(
    variables: list[Variable], blocks: list[Any], left_out: list[int], notices: list[str]
) -> tuple[list[Any], Indices]:
    """Return the blocks without the rows that are left out or miss a value, and the rows kept."""
    height = blocks[0].shape[0]
    wanted = np.ones(height, bool)
    wanted[[row for row in left_out if row < height]] = False
    if not wanted.any():
        raise InputError(tr("Every row is left out. Put some back."))
    gaps = [_missing_rows(v, block, wanted) for v, block in zip(variables, blocks, strict=True)]
    kept = wanted.copy()
    kept[np.concatenate(gaps)] = False
    names = listed([v.name for v, rows in zip(variables, gaps, strict=True) if rows.size])
    if not kept.any():
        raise InputError(
            tr("Every row has a missing value, in {names}. Choose other columns.", names=names)
        )
    if names:
        notice = trn(
            "Left out {count:,} row of {total:,} for missing values in {names}.",
            "Left out {count:,} rows of {total:,} for missing values in {names}.",
            int(np.count_nonzero(wanted & ~kept)),
            total=height,
            names=names,
        )
        notices.insert(0, notice)
    if count := int(np.count_nonzero(~wanted)):
        notices.insert(0, trn("You left out {count:,} row.", "You left out {count:,} rows.", count))
    if not kept.all():
        # A mask is several times quicker on one dimension than on two.
        blocks = [
            each[:, 0][kept][:, None] if each.shape[1] == 1 else each[kept] for each in blocks
        ]
    return blocks, np.flatnonzero(kept)


def _missing_rows(variable: Variable, block: Any, wanted: Any) -> Indices:
    """Return the wanted rows that hold NaN, and refuse one that holds Inf."""
    # Any Inf or NaN shows in its row's sum, which is far quicker than testing each number.
    with np.errstate(all="ignore"):
        sums = block[:, 0] if block.shape[1] == 1 else block @ np.ones(block.shape[1])
    suspects = np.flatnonzero(~np.isfinite(sums) & wanted)
    if isinstance(block, np.ndarray):
        rows, columns = np.nonzero(~np.isfinite(block[suspects]))
        values = block[suspects[rows], columns]
    else:
        entries = block[suspects].tocoo()
        rows, columns, values = entries.row, entries.col, entries.data
    for at in np.flatnonzero(np.isinf(values))[:1]:
        raise InputError(
            tr(
                "{name} has Inf at row {row:,}, column {column:,}. "
                "Correct it, or make it NaN to leave the row out.",
                name=variable.name,
                row=suspects[rows[at]] + 1,
                column=columns[at] + 1,
            )
        )
    missing: Indices = suspects[rows[np.isnan(values)]]
    return missing


def _has_constant(a: Any) -> bool:
    if not isinstance(a, np.ndarray):
        full = np.flatnonzero(np.bincount(a.indices) >= a.shape[0])
        return bool(full.size) and _has_constant(a[:, full].toarray())
    candidates = np.flatnonzero((a[:32] == a[0]).all(axis=0) & (a[0] != 0))
    return any((a[:, j] == a[0, j]).all() for j in candidates)


def _polynomial(name: str, predictor: Array, choice: Choice) -> tuple[Any, list[str]]:
    degree = choice.degree
    if not 1 <= degree <= HIGHEST_DEGREE:
        raise InputError(
            tr(
                "The degree must be from 1 to {most}, not {degree}.",
                most=HIGHEST_DEGREE,
                degree=degree,
            )
        )
    check_shape("A", (len(predictor), degree + 1))
    a = polynomial_columns(predictor, degree, bool(choice.intercept))
    if not np.isfinite(a[:, -1]).all():
        raise InputError(
            tr(
                "{name} to the power {degree} overflows. Choose a lower degree.",
                name=name,
                degree=degree,
            )
        )
    return a, [name, *(name + str(p).translate(_SUPERSCRIPTS) for p in range(2, degree + 1))]


def _side_by_side(
    parts: list[Variable], blocks: list[Any], choice: Choice
) -> tuple[Any, list[str]]:
    width = sum(block.shape[1] for block in blocks)
    if choice.degree != 1:
        raise InputError(
            tr(
                "A polynomial needs a single predictor, and A has {width:,} columns. "
                "Choose one of them, or degree 1.",
                width=width,
            )
        )
    names = [f"x{j}" for j in range(1, width + 1)]
    if len(parts) > 1:
        own = [[f"{v.name}:{k}" for k in v.column_places] or [v.name] for v in parts]
        if sum(map(len, own)) == width:
            names = [name for group in own for name in group]
    if choice.intercept:
        blocks = [np.broadcast_to(1.0, (blocks[0].shape[0], 1)), *blocks]
    if len(blocks) == 1:
        return blocks[0], names
    if all(isinstance(block, np.ndarray) for block in blocks):
        check_shape("A", (len(blocks[0]), width))
        shape = len(blocks[0]), sum(block.shape[1] for block in blocks)
        kind = complex if any(map(np.iscomplexobj, blocks)) else float
        return np.concatenate(blocks, axis=1, out=np.empty(shape, kind, order="F")), names
    from scipy.sparse import csr_array, hstack

    return hstack([csr_array(block) for block in blocks], format="csr"), names


def _generated(a: Any) -> Any:
    random = np.random.default_rng(0)
    with np.errstate(all="ignore"):
        signal = a @ random.standard_normal(a.shape[1])
        b = signal + _NOISE * np.abs(signal).mean() * random.standard_normal(a.shape[0])
    if not np.isfinite(b).all():
        raise InputError(tr("A's numbers are too large to generate a b from. Scale them down."))
    return b


def _as_real(a: Any) -> Matrix:
    quarters = [[a.real, -a.imag], [a.imag, a.real]]
    if isinstance(a, np.ndarray):
        check_shape(tr("The real form of A"), (2 * a.shape[0], 2 * a.shape[1]))
        return np.block(quarters)
    from scipy.sparse import block_array, csr_array

    return csr_array(block_array(quarters))
