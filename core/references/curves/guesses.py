"""Draws guesses that suit a model and its data, in whatever units those are.

It works down from the whole formula, telling each part what size to have on a random row of data.
What goes into exp or sin should be near 1, the terms of a sum should be comparable or cancel, and
one factor of a product makes up for the other. So in exp(−((t − m)/w)²), m is drawn among the
values of t, and w about the distances between them.
"""

import numpy as np

from descent_lab.core.basics.arrays import Array
from descent_lab.core.formula import terms
from descent_lab.core.formula.special import ATAN2, SINC
from descent_lab.core.formula.terms import CHOICES, FUNCTIONS, Term, in_order, variable
from descent_lab.core.references.curves.curve import Curve

_PROBES = 4
"""Each guess looks at so many rows. Sizes are wanted on the first."""
_SUMS = (terms.ADD, terms.SUBTRACT, ATAN2, *CHOICES.values())
_PRODUCTS = (terms.MULTIPLY, terms.DIVIDE)
_POWERS = (terms.POWER, terms.WHOLE_POWER)
_WAVES = (FUNCTIONS["sin"], FUNCTIONS["cos"], FUNCTIONS["tan"], SINC)
_ARCS = (FUNCTIONS["asin"], FUNCTIONS["acos"])


@np.errstate(all="ignore")
def guesses(curve: Curve, count: int, generator: np.random.Generator) -> Array:
    """Draw rows of values for the unknowns, within their bounds."""
    drawn = _Guesser(curve, count, generator).draw()
    # Clipping alone would pile the guesses up on a bound.
    nearest = curve.clipped(drawn)
    low, high = map(np.asarray, curve.box)
    between = low + (high - low) * generator.random(drawn.shape)
    mirrored = nearest + (nearest - drawn)
    return np.where(drawn != nearest, np.where(np.isfinite(between), between, mirrored), drawn)


class _Guesser:
    """A guesser makes many guesses at once. Its arrays have one column for each."""

    def __init__(self, curve: Curve, count: int, generator: np.random.Generator) -> None:
        model = self._model = curve.model
        self._count, self._generator, self._rows = count, generator, len(curve.b)
        rows = generator.integers(len(curve.b), size=(_PROBES, count))
        self._b = curve.b[rows[0]]
        self._columns = set(map(variable, model.columns))
        self._linear = {variable(model.symbols[j]) for j in model.linear}
        self._free = set(map(variable, model.symbols))
        self._values = {
            variable(name): column[rows]
            for name, column in zip(model.columns, curve.inputs.T, strict=True)
        }
        for symbol, value in model.constants.items():
            self._values[variable(symbol)] = np.full((_PROBES, count), value)
        self._leaves: dict[Term, set[Term]] = {}
        for term in in_order([model.term]):
            below = (self._leaves[operand] for operand in term.operands)
            self._leaves[term] = set().union(*below) if term.operands else {term}

    def draw(self) -> Array:
        self._settle(self._model.term, self._b)
        unknowns = map(variable, self._model.symbols)
        # One that the parser's simplifications dropped is never reached.
        return np.column_stack(
            [self._values[u][0] if u in self._values else self._about_one() for u in unknowns]
        )

    def _settle(self, term: Term, wanted: Array | None) -> None:
        """Choose the free unknowns in a term so that it is about `wanted`, if that matters."""
        if not self._is_free(term):
            return
        if term.operation is None:
            value = self._about_one() if wanted is None else wanted
            value = np.where(np.isfinite(value) & (value != 0), value, self._about_one())
            self._values[term] = np.broadcast_to(value, (_PROBES, self._count))
            self._free.remove(term)
        elif term.operation in _SUMS:
            self._settle_sum(term, wanted)
        elif term.operation in _PRODUCTS:
            self._settle_product(term, wanted)
        elif term.operation in _POWERS:
            self._settle_power(term, wanted)
        else:
            self._settle(term.operands[0], self._argument(term, wanted))

    def _settle_sum(self, term: Term, wanted: Array | None) -> None:
        # What has no unknown sets the size. Failing that, what varies with the data does.
        first, last = sorted(
            term.operands, key=lambda part: (self._is_free(part), not self._varies(part))
        )
        share = None if wanted is None else wanted * self._either(0.5, 1, self._about_one(-2, 0.3))
        self._settle(first, share)
        known = self._value(first)
        opposite = -1 if term.operation is terms.ADD else 1
        beside = known[2] + self._size(first) * self._about_one(-1.5, 1)
        cancelling = opposite * self._either(0.6, known[2], beside)
        rest = self._either(0.5, cancelling, known[2] * self._about_one(-2, 1.5))
        if not self._varies(last) and self._varies(first):
            rest = self._either(0.4, opposite * known[2], rest)
        if wanted is not None and term.operation in (terms.ADD, terms.SUBTRACT):
            completing = wanted - known[0]
            if term.operation is terms.SUBTRACT:
                completing = known[0] + (wanted if last is term.operands[0] else -wanted)
            rest = self._either(0.4, completing, rest)
        self._settle(last, rest)

    def _settle_product(self, term: Term, wanted: Array | None) -> None:
        first, last = sorted(term.operands, key=self._pliability)
        self._settle(first, None)
        if wanted is None:
            self._settle(last, None)
        elif term.operation is terms.MULTIPLY:
            self._settle(last, wanted / self._size(first))
        elif last is term.operands[0]:
            self._settle(last, wanted * self._size(first))
        else:
            self._settle(last, self._size(first) / wanted)

    def _settle_power(self, term: Term, wanted: Array | None) -> None:
        base, exponent = term.operands
        if self._varies(exponent) and not self._varies(base):  # an exponential in disguise
            if self._is_free(exponent):
                self._settle(base, np.exp(self._about_one(-1, 0.5)))
                self._settle(exponent, self._about_one() / np.log(np.abs(self._value(base)[0])))
            self._settle(base, np.exp(self._about_one() / self._size(exponent)))
            return
        self._settle(exponent, self._about_one(-1, 0.8))
        root = None if wanted is None else np.abs(wanted) ** (1 / self._value(exponent)[0])
        self._settle(base, root)

    def _argument(self, term: Term, wanted: Array | None) -> Array | None:
        operation = term.operation
        if operation in _WAVES:  # up to the most cycles that the rows could show
            cycles = self._generator.uniform(0, self._rows, self._count)
            return self._either(0.3, cycles, np.abs(self._about_one(-0.5, np.log10(self._rows))))
        if operation in _ARCS:
            return self._about_one(-1.5, 0)
        if operation is FUNCTIONS["sqrt"]:
            return None if wanted is None else wanted * wanted
        if operation is FUNCTIONS["abs"]:
            return wanted
        if operation and operation.restricted:  # a logarithm
            return np.abs(self._about_one(-2, 2))
        usual = self._about_one(-1, self._either(0.75, 1.5, 3.5))
        if operation is FUNCTIONS["exp"] and wanted is not None:
            return self._either(0.5, np.log(np.abs(wanted)), usual)
        return usual

    def _pliability(self, term: Term) -> int:
        """Rank a factor by how freely its size can be chosen."""
        if not self._is_free(term):
            return -1
        if term.operation is None:
            return 3 if term in self._linear else 2
        ranks = [self._pliability(operand) for operand in term.operands]
        if term.operation in _PRODUCTS:
            return max(ranks)
        if term.operation in _SUMS:
            return min(ranks) if min(ranks) > 0 else 0
        is_root = term.operation in (*_POWERS, FUNCTIONS["sqrt"], FUNCTIONS["abs"])
        return max(ranks[0], 0) if is_root else 0

    def _size(self, term: Term) -> Array:
        """Return a term's value or, as suits data far from zero, its change between rows."""
        values = self._value(term)
        change = values[0] - values[1]
        change = np.where(change == 0, values[0] - values[3], change)
        return self._either(0.5, np.where(change == 0, values[0], change), values[0])

    def _value(self, term: Term) -> Array:
        for part in in_order([term]):
            if part.value is not None:
                self._values[part] = np.full((_PROBES, self._count), part.value)
            elif part.operation and part not in self._values:
                operands = (self._values[operand] for operand in part.operands)
                self._values[part] = part.operation.on_arrays(*operands)
        return np.asarray(self._values[term])

    def _is_free(self, term: Term) -> bool:
        return not self._free.isdisjoint(self._leaves[term])

    def _varies(self, term: Term) -> bool:
        return not self._columns.isdisjoint(self._leaves[term])

    def _about_one(self, lowest: float = -1, highest: Array | float = 1) -> Array:
        """Draw numbers of either sign, spread evenly over these powers of ten."""
        sizes = 10 ** self._generator.uniform(lowest, highest, self._count)
        return self._either(0.5, sizes, -sizes)

    def _either(self, chance: float, this: Array | float, that: Array | float) -> Array:
        return np.where(self._generator.random(self._count) < chance, this, that)
