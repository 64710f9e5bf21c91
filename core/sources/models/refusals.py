"""Why a model can't be fitted as it is typed, in terms of the user's own rows and columns."""

import re
from dataclasses import replace

import numpy as np

from descent_lab.core.basics.arrays import Array, squares
from descent_lab.core.basics.errors import InputError, Progress
from descent_lab.core.basics.language import tr
from descent_lab.core.basics.notation import number
from descent_lab.core.formula import terms
from descent_lab.core.formula.terms import FUNCTIONS, in_order, is_linear, variable
from descent_lab.core.formula.tokens import tokenise
from descent_lab.core.problems.design import Design
from descent_lab.core.problems.model import Model
from descent_lab.core.problems.observations import Observations
from descent_lab.core.problems.problem import required
from descent_lab.core.references.curves.curve import Curve
from descent_lab.core.references.curves.guesses import guesses
from descent_lab.core.references.curves.search import search

_FAR = 20
"""A column is far from zero if that is so many times its range away."""
_FAR_FOR_STEEP = 3
_GUESSES, _ROWS = 64, 4000
_RATES = (*(FUNCTIONS[name] for name in ("exp", "sin", "cos")), terms.POWER)


def undefined_everywhere(design: Design) -> InputError:
    """Name a row on which the guess that works for the most rows has no value."""
    curve, data = Curve.of(design.residuals), design.data
    tried = guesses(curve, _GUESSES, np.random.default_rng(0))
    gaps = (~np.isfinite(curve.model.values(x, curve.inputs)) for x in tried)
    fewest = min(gaps, key=np.count_nonzero)
    message = tr(
        "The model has no value in {row}, for any guess at {names}. Check its logarithms, "
        "roots and divisions, or leave the row out.",
        row=_row(int(fewest.argmax()), data),
        names=", ".join(curve.model.names),
    )
    if not fewest.any():
        message = tr("The model is too large for a double at every guess. Give a start.")
    return InputError(message)


def refuse_undefined_start(data: Observations | None, start: Array) -> None:
    """Name the first row, if any, on which a curve has no value at the user's start."""
    if data and data.typed_model and not data.typed_model.is_linear:
        values = data.typed_model.values(start, np.asarray(data.a))
        for point in np.flatnonzero(~np.isfinite(values))[:1]:
            message = tr(
                "At this start the model has no value in {row}. Choose another start, or leave "
                "the row out.",
                row=_row(int(point), data),
            )
            raise InputError(message)


def _row(point: int, data: Observations) -> str:
    pairs = zip(required(data.typed_model).columns, np.asarray(data.a)[point], strict=True)
    values = ", ".join(f"{name} = {number(value)}" for name, value in pairs)
    return tr("row {row:,} ({values})", row=data.row_numbers[point], values=values)


def distant_origin(column: Array, far: float = _FAR) -> float:
    """Return a column's least value if, like Unix time, it is far from zero, and else 0."""
    low, high = float(np.nanmin(column)), float(np.nanmax(column))
    return low if low > far * (high - low) > 0 else 0.0


def counted_from(origin: float, name: str) -> str:
    """Write a column less its origin, to the last digit."""
    return f"({name} - {str(origin).removesuffix('.0')})"


def refuse_distant_origin(text: str, model: Model, data: Observations, progress: Progress) -> None:
    """Refuse a·exp(−kt) where t is so far from 0 that it fits only once it is counted afresh.

    `text` is the whole model as typed, whose left side the advice keeps.
    """
    inputs = np.asarray(data.a)
    for place, name in enumerate(model.columns):
        if not (
            _has_rate(model, name) and (origin := distant_origin(inputs[:, place], _FAR_FOR_STEEP))
        ):
            continue
        typed = Curve(inputs=inputs, b=data.b, model=model, scales=data.scales).thinned(_ROWS)
        moved = replace(typed, inputs=typed.inputs - origin * np.eye(inputs.shape[1])[place])
        better = search(moved, progress)
        if not (better and (distant_origin(inputs[:, place]) or _overflows(typed, better.x))):
            continue
        found, rounding = search(typed, progress), 1e-16 * float(squares(typed.scaled(typed.b)))
        if not found or better.height + rounding < 0.99 * found.height:
            message = tr(
                "{name} is too far from 0 for this model. Subtract its first value: {model}",
                name=name,
                model=text[: len(model.text) - len(model.text.lstrip())]
                + _with_origin(model, name, origin),
            )
            raise InputError(message)


def _overflows(curve: Curve, x: Array) -> bool:
    """Say whether some term is too large or too small for a double to scale it to the data."""
    sizes = np.abs(curve.model.separated(x, curve.inputs)[1]).max(axis=0)
    return not ((sizes > 1e-290) & (sizes < 1e290)).all()


def _has_rate(model: Model, name: str) -> bool:
    """Say whether a bare multiple of a column goes into an exponential or a wave."""
    column = variable(name)
    arguments = [term.operands[-1] for term in in_order([model.term]) if term.operation in _RATES]
    return any(
        part is column is argument
        or (column in part.operands and part.operation in (terms.MULTIPLY, terms.DIVIDE))
        for argument in arguments
        if is_linear(argument, [name])
        for part in in_order([argument])
    )


def _with_origin(model: Model, name: str, origin: float) -> str:
    text = model.text
    for token in reversed(tokenise(text, model.columns)):
        if token.text == name:
            moved = counted_from(origin, text[token.start : token.end])
            sign = "*" if re.search(r"\w$", text[: token.start]) else ""
            text = text[: token.start] + sign + moved + text[token.end :]
    return text.strip()
