"""A and b, assembled from the chosen variables."""

from dataclasses import dataclass, replace
from itertools import accumulate
from typing import Any

import numpy as np

from descent_lab.core.basics.arrays import Array, Indices, Matrix
from descent_lab.core.basics.errors import InputError
from descent_lab.core.basics.notation import counted
from descent_lab.core.files.choice import GENERATED, Ambiguous, Choice
from descent_lab.core.files.deciding import decide
from descent_lab.core.files.limits import HIGHEST_DEGREE, check_shape
from descent_lab.core.files.threads import shared
from descent_lab.core.files.workspace import Variable, Workspace

_SUPERSCRIPTS = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")
_NOISE = 0.1


@dataclass(frozen=True, eq=False)
class Dataset:
    """`a` and `b` may share memory with the workspace, so nothing may write to them."""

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
    """t, where `a` is `design(t, choice.degree, choice.intercept)`."""
    predictor_name: str
    notices: tuple[str, ...]


def design(predictor: Array, degree: int, intercept: bool) -> Array:
    """The columns 1 (if there is an intercept), t, t², …"""
    with np.errstate(over="ignore", invalid="ignore"):
        return np.array([predictor**power for power in range(not intercept, degree + 1)]).T


def assemble(workspace: Workspace, choice: Choice) -> Dataset:
    """Raises `Ambiguous` where the user has to choose, and `InputError` for unusable data."""
    view = workspace.transposed(_to_transpose(workspace, choice)) if choice.transpose else workspace
    try:
        choice, passed_over = decide(view, choice)
    except Ambiguous as question:
        question.workspace = workspace
        raise
    parts = [view.find(name) for name in choice.matrix]
    targets = [] if choice.target == GENERATED else [view.find(choice.target)]
    _check_shapes(parts, targets, workspace, choice)
    notices = [*dict.fromkeys(n for v in parts + targets for n in v.notices), *passed_over]

    one_row = bool(targets) and targets[0].rows == 1
    blocks = [_numbers(variable, one_row) for variable in parts + targets]
    blocks = _complete_rows(parts + targets, blocks, notices)
    b = blocks.pop()[:, 0] if targets else None
    if choice.intercept is None:
        assembled = all(block.shape[1] == 1 for block in blocks)
        named_a = len(parts) == 1 and parts[0].label == "A"
        wanted = assembled and not named_a and not any(map(_has_constant, blocks))
        choice = replace(choice, intercept=wanted)

    predictor = blocks[0][:, 0] if len(blocks) == blocks[0].shape[1] == 1 else None
    if predictor is None:
        a, names = _side_by_side(parts, blocks, choice)
    else:
        a, names = _polynomial(parts[0].name, blocks[0], choice)
    names = ["intercept"] * bool(choice.intercept) + names
    if b is None:
        b = _generated(a)
        notices.append("b is generated, not measured: A times a random x, plus 10 % noise.")
    if np.iscomplexobj(a) or np.iscomplexobj(b):
        a, b, predictor = _as_real(a), np.concatenate([b.real, b.imag]), None
        names = [f"{part} {name}" for part in ("Re", "Im") for name in names]
        notices.append("Complex data is solved as the equivalent real problem, real parts first.")
    return Dataset(
        a=a,
        b=np.ascontiguousarray(b),
        choice=choice,
        names=tuple(names),
        target_name=choice.target if targets else "generated b",
        has_intercept=_has_constant(a),
        predictor=predictor,
        predictor_name="" if predictor is None else parts[0].name,
        notices=tuple(notices),
    )


def _to_transpose(workspace: Workspace, choice: Choice) -> set[str]:
    """The matrices that A comes from, so that `M:2` then means M's second row."""

    def owner(name: str) -> str:
        return name if name in workspace.variables else name.rpartition(":")[0]

    matrices = {name for name, variable in workspace.variables.items() if variable.columns}
    chosen = matrices & set(map(owner, choice.matrix))
    return chosen or matrices - {owner(choice.target)} or matrices


def _check_shapes(
    parts: list[Variable], targets: list[Variable], workspace: Workspace, choice: Choice
) -> None:
    first = parts[0]
    for target in targets:
        if not target.is_vector:
            reason = f"{target.name} is {target.size_text}, and b is one column of it."
            raise Ambiguous(reason, workspace, replace(choice, target=target.columns[0]))
        if target.name in choice.matrix:
            raise InputError(f"{target.name} is both in A and b. Choose another for one of them.")
        if target.rows == 1 and all(part.shape[0] == 1 for part in parts):
            return
    for other in parts[1:] + targets:
        if other.rows != first.rows:
            reason = (
                f"{first.name} is {first.size_text} and {other.name} is {other.size_text}, "
                "but they need the same number of rows."
            )
            if not first.is_vector and first.shape[1] == other.rows:
                turned = replace(choice, transpose=not choice.transpose)
                raise Ambiguous(reason, workspace, turned, f"Transposed, {first.name} would fit.")
            raise InputError(f"{reason} Correct the data, or choose from:\n{workspace.listing()}")


def _numbers(variable: Variable, one_row: bool) -> Any:
    """In double precision, with a vector as a dense column."""
    values = variable.values
    if variable.is_vector:
        values = values if isinstance(values, np.ndarray) else values.toarray()
        values = values if one_row else values.reshape(-1, 1)
    elif not isinstance(values, np.ndarray):
        values = values.tocsr()
    with np.errstate(over="ignore", invalid="ignore"):
        return values.astype(complex if np.iscomplexobj(values) else float, copy=False)


def _complete_rows(variables: list[Variable], blocks: list[Any], notices: list[str]) -> list[Any]:
    height = blocks[0].shape[0]
    gaps = list(map(_missing_rows, variables, blocks))
    names = dict.fromkeys(v.name for v, rows in zip(variables, gaps, strict=True) if rows.size)
    if not names:
        return blocks
    culprits, kept = ", ".join([*names][:8]), np.ones(height, bool)
    kept[np.concatenate(gaps)] = False
    if not kept.any():
        raise InputError(f"Every row has a missing value, in {culprits}. Choose other columns.")
    count = counted(height - int(np.count_nonzero(kept)), "row")
    notices.insert(0, f"Left out {count} of {height:,} for missing values in {culprits}.")
    # A mask is several times quicker on one dimension than on two.
    return shared(height, lambda v: v[:, 0][kept][:, None] if v.shape[1] == 1 else v[kept], blocks)


def _missing_rows(variable: Variable, block: Any) -> Indices:
    """Also refuses Inf."""
    # Any Inf or NaN shows in its row's sum, which is far quicker than testing each number.
    with np.errstate(all="ignore"):
        sums = block[:, 0] if block.shape[1] == 1 else block @ np.ones(block.shape[1])
        if np.isfinite(np.einsum("i->", sums)):
            return np.empty(0, int)
    suspects = np.flatnonzero(~np.isfinite(sums))
    if isinstance(block, np.ndarray):
        rows, columns = np.nonzero(~np.isfinite(block[suspects]))
        values = block[suspects[rows], columns]
    else:
        entries = block[suspects].tocoo()
        rows, columns, values = entries.row, entries.col, entries.data
    for at in np.flatnonzero(np.isinf(values))[:1]:
        column = f", column {columns[at] + 1:,}" if block.shape[1] > 1 else ""
        raise InputError(
            f"{variable.name}{f' in {variable.file}' if variable.file else ''} has Inf at row "
            f"{suspects[rows[at]] + 1:,}{column}. Correct it, or make it NaN to leave the row out."
        )
    missing: Indices = suspects[rows[np.isnan(values)]]
    return missing


def _has_constant(a: Any) -> bool:
    if not isinstance(a, np.ndarray):
        full = np.flatnonzero(np.bincount(a.indices) >= a.shape[0])
        return bool(full.size) and _has_constant(a[:, full].toarray())
    candidates = np.flatnonzero((a[:32] == a[0]).all(axis=0) & (a[0] != 0))
    return any((a[:, j] == a[0, j]).all() for j in candidates)


def _polynomial(name: str, column: Array, choice: Choice) -> tuple[Any, list[str]]:
    if not 1 <= choice.degree <= HIGHEST_DEGREE:
        raise InputError(f"The degree must be from 1 to {HIGHEST_DEGREE}, not {choice.degree}.")
    check_shape("A", (len(column), choice.degree + 1))
    intercept = bool(choice.intercept)
    if choice.degree == 1 and (a := _in_place([column], intercept)) is not None:
        return a, [name]
    a = design(column[:, 0], choice.degree, intercept)
    if not np.isfinite(a[:, -1]).all():
        raise InputError(f"{name} to the power {choice.degree} overflows. Choose a lower degree.")
    powers = [str(power).translate(_SUPERSCRIPTS) for power in range(2, choice.degree + 1)]
    return a, [name + power for power in ["", *powers]]


def _side_by_side(
    parts: list[Variable], blocks: list[Any], choice: Choice
) -> tuple[Any, list[str]]:
    width = sum(block.shape[1] for block in blocks)
    if choice.degree != 1:
        raise InputError(
            f"A polynomial needs a single predictor, and A has {width:,} columns. "
            "Choose one of them, or degree 1."
        )
    names = [name for part in parts for name in part.columns or [part.name]] if parts[1:] else []
    if len(names) != width:
        names = [f"x{j}" for j in range(1, width + 1)]
    if (a := _in_place(blocks, bool(choice.intercept))) is not None:
        return a, names
    if choice.intercept:
        blocks = [np.broadcast_to(1.0, (blocks[0].shape[0], 1)), *blocks]
    if len(blocks) == 1:
        return blocks[0], names
    if all(isinstance(block, np.ndarray) for block in blocks):
        check_shape("A", (len(blocks[0]), width))
        *cuts, end = accumulate(block.shape[1] for block in blocks)
        kind = complex if any(map(np.iscomplexobj, blocks)) else float
        a = np.empty((len(blocks[0]), end), kind, order="F")
        shared(len(a), np.copyto, np.hsplit(a, cuts), blocks)
        return a, names
    from scipy.sparse import csr_array, hstack

    return hstack([csr_array(block) for block in blocks], format="csr"), names


def _in_place(blocks: list[Any], intercept: bool) -> Any:
    """A without a copy, if its columns already lie in order in one array, as a table's do."""
    owner, height = getattr(blocks[0], "base", None), blocks[0].shape[0]
    if not (isinstance(owner, np.ndarray) and owner.flags.forc):
        return None
    whole = owner.ravel("K")[: owner.size // height * height].reshape(-1, height).T
    first = (blocks[0].ctypes.data - whole.ctypes.data) // (height * whole.itemsize)
    edges = list(accumulate((block.shape[1] for block in blocks), initial=first))
    for block, start, end in zip(blocks, edges, edges[1:], strict=False):
        if getattr(block, "__array_interface__", None) != whole[:, start:end].__array_interface__:
            return None
    if intercept and not (first and (whole[:, first - 1] == 1).all()):
        return None
    return whole[:, first - intercept : edges[-1]]


def _generated(a: Any) -> Any:
    random = np.random.default_rng(0)
    with np.errstate(all="ignore"):
        signal = a @ random.standard_normal(a.shape[1])
        b = signal + _NOISE * np.abs(signal).mean() * random.standard_normal(a.shape[0])
    if not np.isfinite(b).all():
        raise InputError("A's numbers are too large to generate a b from. Scale them down.")
    return b


def _as_real(a: Any) -> Matrix:
    quarters = [[a.real, -a.imag], [a.imag, a.real]]
    if isinstance(a, np.ndarray):
        check_shape("The real form of A", (2 * a.shape[0], 2 * a.shape[1]))
        return np.block(quarters)
    from scipy.sparse import block_array, csr_array

    return csr_array(block_array(quarters))
