"""Evaluates a formula and its derivatives, at one point or at many."""

from collections.abc import Mapping, Sequence
from operator import itemgetter
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from descent_lab.core.basics.arrays import Array
from descent_lab.core.basics.errors import InputError
from descent_lab.core.basics.language import tr
from descent_lab.core.basics.notation import equation
from descent_lab.core.formula import latex
from descent_lab.core.formula.parser import parse
from descent_lab.core.formula.terms import Term, derivative, in_order, substituted, variable
from descent_lab.core.formula.tokens import FormulaError


class Program:
    """A program computes `results` from the values of `names`.

    All results are NaN wherever `domain` is undefined. `passes_poles` says where an infinity on the
    way, as in 1/(1 + 1/x) at 0, is carried through. A model's Jacobian over many rows is:

        model = parse("a*exp(-k*t)", known=["t"])
        slopes = [derivative(model.term, name) for name in model.unknowns]
        Program(slopes, ["a", "k", "t"], model.term).broadcast(5.0, 0.1, times)
    """

    def __init__(
        self,
        results: Sequence[Term],
        names: Sequence[str],
        domain: Term,
        passes_poles: Literal["nowhere", "slopes", "everywhere"] = "nowhere",
    ) -> None:
        guards = [
            term for term in in_order([domain]) if term.operation and term.operation.restricted
        ]
        needed = in_order([*results, *guards])
        constants = [term for term in needed if term.value is not None]
        computed = [term for term in needed if term.operation]
        inputs = [variable(name) for name in names]
        slots = {term: slot for slot, term in enumerate([*constants, *inputs, *computed])}
        self._constants = [term.value for term in constants]
        self._guards = [slots[term] for term in guards]
        self._results = [slots[term] for term in results]
        self._pick = itemgetter(*self._results)
        self._on_floats, self._on_arrays = [], []
        strict = {"nowhere": set(computed), "slopes": set(guards)}.get(passes_poles, set())
        for term in computed:
            assert term.operation
            first, second, *_ = *(slots[operand] for operand in term.operands), None
            self._on_floats.append((term.operation.on_floats, first, second))
            on_arrays = (
                term not in strict and term.operation.with_poles
            ) or term.operation.on_arrays
            self._on_arrays.append((on_arrays, first, second))

    def __len__(self) -> int:
        return len(self._on_floats)

    def at(self, *point: float) -> Any:
        """Return the results, or the only one, in Python's floats, which are quickest singly."""
        try:
            return self._pick(self._run(self._on_floats, point))
        except (ValueError, ArithmeticError):
            return self.broadcast(*point).squeeze().tolist()

    def over(self, points: Array) -> Array:
        """Return the results in place of the points' coordinates, along the last axis."""
        return self.broadcast(*np.moveaxis(points, -1, 0))

    def broadcast(self, *inputs: ArrayLike) -> Array:
        """Return the results along a new last axis, given a number or an array for each name."""
        arrays = [np.asarray(values, dtype=float) for values in inputs]
        with np.errstate(all="ignore"):
            values = self._run(self._on_arrays, arrays)
        shape = np.broadcast_shapes(*(array.shape for array in arrays))
        results = np.empty((*shape, len(self._results)))
        for column, slot in enumerate(self._results):
            results[..., column] = values[slot]
        for slot in self._guards:
            results[np.broadcast_to(np.isnan(values[slot]), shape)] = np.nan
        return results

    def _run(self, steps: list[Any], inputs: Sequence[Any]) -> list[Any]:
        values = [*self._constants, *inputs]
        for operation, first, second in steps:
            if second is None:
                values.append(operation(values[first]))
            else:
                values.append(operation(values[first], values[second]))
        return values


MAX_UNKNOWNS = 20
MAX_OPERATIONS_PER_UNKNOWN = 1500


class Function:
    """A formula whose names are unknowns, unless they are held. A bad one raises `FormulaError`."""

    def __init__(self, text: str, held: Mapping[str, float] = {}) -> None:
        self.text, self.held = text, held
        term, self.markup, typed, _ = parse(text)
        self.term = f = substituted(term, held)
        self.names = names = tuple(name for name in typed if name not in held)
        if not names:
            raise InputError(tr("Every parameter is held. Let at least one vary."))
        pairs = (equation(latex.name(name), value) for name, value in held.items())
        self.held_markup = "".join(rf",\;\; {{{pair}}}" for pair in pairs)
        self.markup += self.held_markup
        if len(names) > MAX_UNKNOWNS:
            reason = tr(
                "The formula has too many unknowns: the limit is {limit}.", limit=MAX_UNKNOWNS
            )
            raise FormulaError(reason, text)
        slopes = [derivative(f, name) for name in names]
        rows, columns = np.triu_indices(len(names))
        curvatures = [derivative(slopes[i], names[j]) for i, j in zip(rows, columns, strict=True)]
        self.value = Program([f], names, f)
        self.gradient = Program(slopes, names, f, passes_poles="slopes")
        """It is infinite where f is steep, as √x is at 0, so that a bound can hold x there."""
        self.taylor = Program([f, *slopes, *curvatures], names, f)
        """f, its gradient, and its Hessian's upper triangle by rows."""
        if len(self.taylor) > MAX_OPERATIONS_PER_UNKNOWN * max(2, len(names)):
            raise FormulaError(tr("The formula's derivatives are too long: simplify it."), text)
        self._hessian_slots = np.empty((len(names), len(names)), dtype=int)
        slots = 1 + len(names) + np.arange(len(curvatures))
        self._hessian_slots[rows, columns] = self._hessian_slots[columns, rows] = slots

    def gradient_at(self, x: Array) -> Array:
        return np.array(self.gradient.at(*x.tolist()), dtype=float, ndmin=1)

    def derivatives(self, xs: Array) -> tuple[Array, Array, Array]:
        """Return f, its gradient and its Hessian at one point, or at each row of `xs`."""
        taylor = self.taylor.over(xs) if xs.ndim > 1 else np.array(self.taylor.at(*xs.tolist()))
        return (
            taylor[..., 0],
            taylor[..., 1 : 1 + len(self.names)],
            taylor[..., self._hessian_slots],
        )
