"""Builds a problem from a typed formula, and chooses where its runs start."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import chain
from typing import ClassVar, Self

import numpy as np
from typing_extensions import override

from descent_lab.core.basics.arrays import Array, norm, norms
from descent_lab.core.basics.errors import Progress
from descent_lab.core.basics.language import tr, tr_lazy
from descent_lab.core.basics.settings import NamedValues, Pairs, Text, setting
from descent_lab.core.exact.quadratic_form import QuadraticForm
from descent_lab.core.formula.names import not_among, standard_name
from descent_lab.core.formula.parser import parse
from descent_lab.core.formula.polynomial import expand_quadratic
from descent_lab.core.formula.program import Function
from descent_lab.core.formula.terms import in_order
from descent_lab.core.formula.tokens import FormulaError
from descent_lab.core.problems.formula import FormulaProblem
from descent_lab.core.problems.problem import Composition, Problem
from descent_lab.core.problems.surface import Region, Surface, natural_units
from descent_lab.core.sources.source import Source

_PLAIN_STARTS = ((0.0, 0.0), (2.0, 1.0), (1.0, 2.0), (-2.0, 1.0), (2.0, -1.0), (-2.0, -1.0))
"""Each is repeated or cut to the number of unknowns."""


def _holds_a_stranger(formula: "Formula", problem: Problem) -> str | None:
    names, feasible = parse(formula.text).unknowns, Composition.of(problem).feasible
    limits = " ".join(each.text for each in feasible.constraints) if feasible else ""
    for name in formula.held.keys() - names:
        if not re.search(rf"(?<![^\W\d]){re.escape(name)}", limits):
            return not_among(name, names)
    return None


@dataclass(frozen=True)
class Formula(Source):
    kind: ClassVar[str] = "formula"

    text: str = setting(
        Text(
            tr_lazy("Formula"), tr_lazy("A function of 1 to 20 unknowns, as a textbook prints it.")
        ),
        "x1 - x2 + 2x1^2 + 2x1x2 + x2^2",
    )
    fixed: Pairs = setting(NamedValues("", "", idle=_holds_a_stranger), ())  # noqa: RUF009 (a field)

    @property
    @override
    def held(self) -> dict[str, float]:
        return {standard_name(name): value for name, value in self.fixed}

    @override
    def holding(self, name: str, value: float | None) -> Self:
        held = self.held | {standard_name(name): value}
        return replace(self, fixed=tuple((k, v) for k, v in held.items() if v is not None))

    @property
    @override
    def size(self) -> int:
        return len(parse(self.text).unknowns - self.held.keys())

    @override
    def build(self, progress: Progress) -> FormulaProblem:
        return FormulaProblem(surface(self.text, held=self.held))


@np.errstate(all="ignore")
def surface(text: str, start: Array | None = None, held: Mapping[str, float] = {}) -> Surface:
    """Return a formula with a start and a region that suit it, or raise `FormulaError`."""
    function, form = Function(text, held), None
    units = np.ones(len(function.names))
    if coefficients := expand_quadratic(function.term, function.names):
        try:
            form = QuadraticForm(coefficients, len(units))
        except (OverflowError, ZeroDivisionError):
            reason = tr("The formula's numbers differ too much in size.")
            raise FormulaError(reason, text) from None
    else:
        units = natural_units(function)
    # Seen from 1, ground that is a nanometre across is a plain or a cliff.
    is_visible = 1e-20 < norm(function.gradient.over(np.full(len(units), 2.0))) < 1e20
    grain = np.ones(len(units)) if is_visible else np.minimum(units, 1)
    start = _usable_start(function, grain) if start is None else start
    return Surface(function, start, Region.around(start, grain), units, grain, form=form)


def _usable_start(function: Function, units: Array) -> Array:
    """Return the origin if f slopes there, or else the first such point of a widening search."""
    size = len(function.names)
    plain = [np.resize(start, size) for start in _PLAIN_STARTS]
    scattered = np.random.default_rng(0).uniform(-1, 1, (200, size)).round(2)
    # Few points of many unknowns are all positive by chance, as logarithms and roots need.
    widening = (
        np.vstack([plain, *(signed * reach for reach in (1, 10, 0.1, 100, 1e3, 1e5))]) * units
        for signed in (scattered, np.abs(scattered))
    )
    for candidates in chain(widening, _near_its_numbers(function)):
        taylor = function.taylor.over(candidates)
        defined = np.isfinite(taylor).all(axis=1)
        sloping = norms(taylor[:, 1 : 1 + size]) > 1e-8 * units.min() * norms(taylor[:, 1 + size :])
        if (defined & sloping).any():
            start: Array = candidates[np.argmax(defined & sloping)]
            return start
    if defined.any():
        raise FormulaError(tr("The formula is flat at every point tried."), function.text)
    reason = tr("The formula is undefined or too large at every point tried.")
    raise FormulaError(reason, function.text)


def _near_its_numbers(function: Function) -> Iterator[Array]:
    """Yield points beside and between the formula's own numbers, where a narrow domain lies."""
    numbers = np.unique([0, *(abs(term.value or 0) for term in in_order([function.term]))])
    beside = np.outer(numbers, [1.01, 0.99, 0.2, 0.01]).ravel()
    values = np.concatenate([numbers[:-1] + 0.3 * np.diff(numbers), beside, -beside])
    size = len(function.names)
    mixed = np.random.default_rng(0).choice(values, (20_000, size))
    yield np.vstack([np.outer(values, np.ones(size)), mixed])
