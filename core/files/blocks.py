"""Builds A from blocks of numbers, dense or sparse, and drops incomplete rows."""

from typing import Any

import numpy as np

from descent_lab.core.basics.arrays import Array, Indices, Matrix, dense, polynomial_columns
from descent_lab.core.basics.errors import InputError
from descent_lab.core.basics.language import tr, trn
from descent_lab.core.basics.notation import listed
from descent_lab.core.basics.settings import Number
from descent_lab.core.files.choice import Choice
from descent_lab.core.files.limits import HIGHEST_DEGREE, check_shape
from descent_lab.core.files.workspace import Variable

_SUPERSCRIPTS = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")
_NOISE = 0.1


def as_block(variable: Variable, is_one_equation: bool) -> Any:
    """Return the values in double precision, with a vector as a dense column."""
    values = variable.values
    if variable.is_vector:
        values = dense(values)
        values = values if is_one_equation else values.reshape(-1, 1)
    elif not isinstance(values, np.ndarray):
        values = values.tocsr()
    with np.errstate(over="ignore", invalid="ignore"):
        return values.astype(complex if np.iscomplexobj(values) else float, copy=False)


def complete_rows(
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
    names = listed([v.name for v, gap in zip(variables, gaps, strict=True) if gap.size])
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
    rows = np.flatnonzero(kept)
    if len(rows) < height:
        blocks = [block[rows] for block in blocks]
    return blocks, rows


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


def polynomial(name: str, predictor: Array, choice: Choice) -> tuple[Any, list[str]]:
    """Return A as the powers of one predictor, and the names of those past the 0th."""
    degree = Number("", "", 1, HIGHEST_DEGREE, whole=True).read(choice.degree, tr("The degree"))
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


def side_by_side(parts: list[Variable], blocks: list[Any], choice: Choice) -> tuple[Any, list[str]]:
    """Return A as the blocks in a row, and the names of its columns past any intercept."""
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


def generated_b(a: Any) -> Any:
    """Return A times a seeded random x, plus noise."""
    random = np.random.default_rng(0)
    with np.errstate(all="ignore"):
        signal = a @ random.standard_normal(a.shape[1])
        b = signal + _NOISE * np.abs(signal).mean() * random.standard_normal(a.shape[0])
    if not np.isfinite(b).all():
        raise InputError(tr("A's numbers are too large to generate a b from. Scale them down."))
    return b


def as_real(a: Any) -> Matrix:
    """Return the real matrix that acts on real and imaginary parts as a complex one does."""
    quarters = [[a.real, -a.imag], [a.imag, a.real]]
    if isinstance(a, np.ndarray):
        check_shape(tr("The real form of A"), (2 * a.shape[0], 2 * a.shape[1]))
        return np.block(quarters)
    from scipy.sparse import block_array, csr_array

    return csr_array(block_array(quarters))
