"""Lays terms out as a list of steps, to be evaluated at one point or at many."""

from collections.abc import Sequence
from operator import itemgetter
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from descent_lab.core.basics.arrays import Array
from descent_lab.core.formula.terms import Term, in_order, variable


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
