"""Terms laid out as a list of steps, to be evaluated at one point or at many."""

from collections.abc import Sequence
from operator import itemgetter
from typing import Any

import numpy as np

from descent_lab.core.basics.arrays import Array
from descent_lab.core.formula.terms import Term, X, Y, in_order


class Program:
    """Evaluates `results`, all of which are NaN wherever `domain` is undefined."""

    def __init__(self, results: Sequence[Term], domain: Term) -> None:
        guards = [
            term for term in in_order([domain]) if term.operation and term.operation.restricted
        ]
        needed = in_order([*results, *guards])
        constants = [term for term in needed if term.value is not None]
        computed = [term for term in needed if term.operation]
        slots = {term: slot for slot, term in enumerate([*constants, X, Y, *computed])}
        self._constants = [term.value for term in constants]
        self._guards = [slots[term] for term in guards]
        self._results = [slots[term] for term in results]
        self._pick = itemgetter(*self._results)
        self._on_floats, self._on_arrays = [], []
        for term in computed:
            assert term.operation
            first, second, *_ = *(slots[operand] for operand in term.operands), None
            self._on_floats.append((term.operation.on_floats, first, second))
            self._on_arrays.append((term.operation.on_arrays, first, second))

    def __len__(self) -> int:
        return len(self._on_floats)

    def at(self, x: float, y: float) -> Any:
        """The results, or the only one, in Python's floats: many times quicker than NumPy's."""
        try:
            return self._pick(self._run(self._on_floats, x, y))
        except (ValueError, ArithmeticError):
            return self.over(np.array([x, y])).squeeze().tolist()

    def over(self, points: Array) -> Array:
        """The results take the place of the coordinates, along the last axis."""
        points = np.asarray(points, dtype=float)
        with np.errstate(all="ignore"):
            values = self._run(self._on_arrays, points[..., 0], points[..., 1])
        results = np.empty((*points.shape[:-1], len(self._results)))
        for column, slot in enumerate(self._results):
            results[..., column] = values[slot]
        for slot in self._guards:
            results[np.isnan(values[slot])] = np.nan
        return results

    def _run(self, steps: list[Any], x: Any, y: Any) -> list[Any]:
        values = [*self._constants, x, y]
        for operation, first, second in steps:
            if second is None:
                values.append(operation(values[first]))
            else:
                values.append(operation(values[first], values[second]))
        return values
