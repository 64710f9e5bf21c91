"""Makes a typed model ready to evaluate, with its exact derivatives."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import cached_property, partial
from typing import Any

import numpy as np

from descent_lab.core.basics.arrays import Array
from descent_lab.core.basics.errors import InputError
from descent_lab.core.basics.language import tr
from descent_lab.core.formula import idioms
from descent_lab.core.formula.idioms import Subscript, blanked, by_level, subscripts
from descent_lab.core.formula.names import plain_name, values_by_place
from descent_lab.core.formula.parser import parse
from descent_lab.core.formula.program import Program
from descent_lab.core.formula.terms import ZERO, Term, derivative, in_order, variable
from descent_lab.core.formula.tokens import FormulaError, tokenise

MAX_UNKNOWNS = 40
_MAX_OPERATIONS = 30_000
_ROWS_AT_ONCE = 2**13
"""The intermediate values for so many stay in the processor's cache."""


class Model:
    """A model gives a value for each row of data. A bad one raises `InputError`.

    Its methods take x as one point or as rows of points, and `inputs` with a column for each of
    `columns`. Their results have an axis for the data's rows after any for the points.

        Model("a*exp(-k*t) + c", ["t", "y"], held={"c": 0}).values(np.array([5, 0.1]), inputs)
    """

    def __init__(
        self,
        text: str,
        columns: Collection[str],
        held: Mapping[str, float] = {},
        angles: Collection[str] = (),
        gives_degrees: bool = False,
        long_search: bool = False,
        groups: Mapping[str, Sequence[str]] = {},
    ) -> None:
        """`angles` are the columns in degrees. `groups` has the levels of any `drug` in k[drug]."""
        self.text, indexed = text, subscripts(text, groups)
        text = blanked(text, indexed)
        self.long_search = long_search
        """Whether its best fit is sought for longer than usual."""
        typed = parse(text, columns)
        is_e_free = "e" not in typed.unknowns or "e" in held or not idioms.is_e_redundant(typed)
        term, self.markup, symbols, self.columns = parse(text, columns, is_e_free)
        term = idioms.with_sinc(term)
        self.term = idioms.taking_degrees(term, angles)
        self.term = idioms.giving_degrees(self.term) if gives_degrees else self.term
        self.is_in_degrees = self.term is not term
        self.readings = tuple(dict.fromkeys(idioms.readings(text, columns, is_e_free)))
        """A clause on each word that could have been meant in another way."""
        self.levels: dict[str, tuple[str, int, int]] = {}
        """For a symbol such as k[A]: k, the place of its column, and its level's number there."""
        if indexed:
            common = held.keys() & set(symbols) - {each.unknown for each in indexed}
            shared = {name: held[name] for name in common}
            self.shared = Model(text, columns, shared, angles, gives_degrees, long_search)
            """Where there are `levels`: the same formula, with one value for them all."""
            symbols = self._split(symbols, indexed, groups)
        if len(symbols) > MAX_UNKNOWNS:
            reason = tr("The model has too many unknowns: the limit is {most}.", most=MAX_UNKNOWNS)
            raise FormulaError(reason, text)
        self.parameters = tuple(map(plain_name, symbols))
        """The names that are not columns, whether or not they are held."""
        places = values_by_place(held, self.parameters)
        self.constants = {symbols[place]: value for place, value in sorted(places.items())}
        """The value of each held parameter, by its symbol in `term`."""
        self.symbols = tuple(symbol for symbol in symbols if symbol not in self.constants)
        if not self.symbols:
            raise InputError(tr("Every parameter is held. Let at least one vary."))
        self.names = tuple(map(plain_name, self.symbols))
        self._inputs = (*self.symbols, *self.constants, *self.columns)
        self._slopes = [derivative(self.term, symbol) for symbol in self.symbols]
        self._value = self._program([self.term])
        self._first_order = self._program([self.term, *self._slopes])
        if len(self._first_order) > _MAX_OPERATIONS:
            raise FormulaError(tr("The formula's derivatives are too long: simplify it."), text)
        self.linear = _linear_places(self._slopes, self.symbols)
        """The places of as many unknowns as the model is linear in, taken together."""
        self._linear_part = self._program([self.term, *(self._slopes[j] for j in self.linear)])

    def _split(
        self, symbols: Sequence[str], indexed: list[Subscript], groups: Mapping[str, Sequence[str]]
    ) -> tuple[str, ...]:
        """Replace each indexed unknown by one for each level, and return all the symbols."""
        column_of = {each.unknown: each.column for each in indexed}
        uses = Counter(token.text for token in tokenise(blanked(self.text, indexed), self.columns))
        self.columns += tuple(groups)
        split = {symbol: [symbol] for symbol in symbols}
        for symbol, column in column_of.items():
            if sum(each[:2] == (symbol, column) for each in indexed) < uses[symbol]:
                reason = tr("Write {name} with the same brackets everywhere.", name=symbol)
                raise FormulaError(reason, self.text)
            split[symbol] = own = [f"{symbol}[{level}]" for level in groups[column]]
            self.term = by_level(self.term, symbol, column, own)
            place = self.columns.index(column)
            self.levels |= {name: (symbol, place, number) for number, name in enumerate(own)}
            self.readings += (
                tr("{name} has a value for each level of {column}", name=symbol, column=column),
            )
        return tuple(name for symbol in symbols for name in split[symbol])

    @property
    def held(self) -> dict[str, float]:
        return {plain_name(symbol): value for symbol, value in self.constants.items()}

    @property
    def is_linear(self) -> bool:
        return len(self.linear) == len(self.names)

    @property
    def work(self) -> int:
        """Return how many operations a row's value and slopes take."""
        return len(self._first_order) + 1

    def values(self, x: Array, inputs: Array) -> Array:
        """Return the model's value on each row, which is not finite where it is undefined."""
        return self._run(self._value, x, inputs)[..., 0]

    def linearised(self, x: Array, inputs: Array) -> tuple[Array, Array]:
        """Return the values, and their Jacobian with a column for each unknown."""
        results = _levelled(self._run(self._first_order, x, inputs))
        return results[..., 0], results[..., 1:]

    def separated(self, x: Array, inputs: Array) -> tuple[Array, Array]:
        """Return the values with the linear unknowns at zero, and the column that each scales."""
        without = x.copy()
        without[..., self.linear] = 0
        results = self._run(self._linear_part, without, inputs)
        return results[..., 0], results[..., 1:]

    def evaluator(self, parts: Sequence[Term]) -> Callable[[Array, Array], Array]:
        """Return what gives these parts of the formula on a last axis, from x and the inputs."""
        return partial(self._run, Program(parts, self._inputs, ZERO, passes_poles="everywhere"))

    def terms_at(self, inputs: Array) -> tuple[Array, Array]:
        """Return the known part of a linear model, and the column that each unknown scales."""
        return self.separated(np.zeros(len(self.names)), inputs)

    def curvature(self, x: Array, inputs: Array, weights: Array) -> Array:
        """Return the weighted sum of the rows' Hessians at one point."""
        program, rows, columns = self._second_order
        total = np.zeros((len(x), len(x)))
        sums = weights @ _levelled(self._run(program, x, inputs))[:, 1:]
        total[rows, columns] = total[columns, rows] = sums
        return total

    def along(self, x: Array, direction: Array, inputs: Array) -> Array:
        """Return rows of the values at one point, and of their two derivatives in a direction."""
        taylor = self._run(self._directional, x, inputs, *direction)
        if (is_lost := np.isnan(taylor[:, 1])).any():  # one unknown's 0·∞ hides the others' slopes
            taylor[is_lost, 1] = self.linearised(x, inputs[is_lost])[1] @ direction
        return _levelled(taylor).T

    @cached_property
    def _second_order(self) -> tuple[Program, list[int], list[int]]:
        terms = {
            (i, j): term
            for i, slope in enumerate(self._slopes)
            for j in range(i + 1)
            if (term := derivative(slope, self.symbols[j])) is not ZERO
        }
        program = self._program([self.term, *terms.values()])
        return program, [i for i, _ in terms], [j for _, j in terms]

    @cached_property
    def _directional(self) -> Program:
        moves = [f"\0{symbol}" for symbol in self.symbols]  # no column can have such a name
        terms = [self.term]
        for _ in range(2):
            parts = zip(self.symbols, moves, strict=True)
            terms.append(sum((derivative(terms[-1], s) * variable(m) for s, m in parts), ZERO))
        return self._program(terms, *moves)

    def _program(self, results: Sequence[Term], *more: str) -> Program:
        return Program(results, [*self._inputs, *more], self.term, passes_poles="everywhere")

    def _run(self, program: Program, x: Array, inputs: Array, *more: float) -> Array:
        if len(inputs) > _ROWS_AT_ONCE:
            blocks = np.split(inputs, range(_ROWS_AT_ONCE, len(inputs), _ROWS_AT_ONCE))
            return np.concatenate([self._run(program, x, rows, *more) for rows in blocks], axis=-2)
        unknowns: Iterable[Any] = x
        if x.ndim > 1:
            # What is the same in every point, as over a slice, is worked out only once.
            is_same = (x == x[:1]).all(axis=0) & (x != x[:1]).any()
            unknowns = [x[0, j] if same else x[:, j, None] for j, same in enumerate(is_same)]
        return program.broadcast(*unknowns, *self.constants.values(), *inputs.T, *more)


def _levelled(results: Array) -> Array:
    """Give a derivative of ∞/∞ or 0·∞ its limit, zero, as on the flat tail of 1/(1 + eᵘ)."""
    if (is_lost := np.isnan(results)).any():
        results[is_lost & np.isfinite(results[..., :1])] = 0
    return results


def _linear_places(slopes: Sequence[Term], symbols: Sequence[str]) -> list[int]:
    parts = [set(in_order([slope])) for slope in slopes]
    rivals = [{j for j, s in enumerate(symbols) if variable(s) in part} for part in parts]
    candidates = [j for j in range(len(symbols)) if j not in rivals[j]]
    chosen: list[int] = []
    for j in sorted(candidates, key=lambda j: len(rivals[j].intersection(candidates))):
        if rivals[j].isdisjoint(chosen):
            chosen.append(j)
    return sorted(chosen)
