"""Makes a typed formula ready to evaluate with its first and second derivatives."""

from collections.abc import Mapping

import numpy as np

from descent_lab.core.basics.arrays import Array
from descent_lab.core.basics.errors import InputError
from descent_lab.core.basics.language import tr
from descent_lab.core.basics.notation import equation
from descent_lab.core.formula import latex
from descent_lab.core.formula.errors import FormulaError
from descent_lab.core.formula.parser import parse
from descent_lab.core.formula.program import Program
from descent_lab.core.formula.terms import derivative, substituted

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
