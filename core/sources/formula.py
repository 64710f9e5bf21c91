"""This module builds a problem from a typed formula, and chooses where its runs start."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from typing_extensions import override

from descent_lab.core.basics.arrays import Array, norms
from descent_lab.core.basics.language import tr, tr_lazy
from descent_lab.core.basics.progress import Progress
from descent_lab.core.basics.settings import Text, setting
from descent_lab.core.formula.errors import FormulaError
from descent_lab.core.formula.function import Function
from descent_lab.core.formula.parser import parse
from descent_lab.core.formula.polynomial import expand_quadratic
from descent_lab.core.sources.source import Source
from descent_lab.core.problems.formula import QuadraticSurface, SearchedSurface, Surface
from descent_lab.core.exact.quadratic_form import QuadraticForm

_PLAIN_STARTS = ((0.0, 0.0), (2.0, 1.0), (1.0, 2.0), (-2.0, 1.0), (2.0, -1.0), (-2.0, -1.0))
"""Each is repeated or cut to the number of unknowns."""


@dataclass(frozen=True)
class Formula(Source):
    """A formula is a problem that the user has typed."""

    kind: ClassVar[str] = "formula"

    text: str = setting(
        Text(
            tr_lazy("Formula"), tr_lazy("A function of 1 to 20 unknowns, as a textbook prints it.")
        ),
        "x1 - x2 + 2x1^2 + 2x1x2 + x2^2",
    )

    @property
    @override
    def size(self) -> int:
        return len(parse(self.text).unknowns)

    @override
    def build(self, progress: Progress) -> Surface:
        return surface(self.text)


@np.errstate(all="ignore")
def surface(text: str, start: Array | None = None) -> Surface:
    """Return the problem of minimising a formula, or raise `FormulaError`."""
    function = Function(text)
    start = _usable_start(function) if start is None else start
    coefficients = expand_quadratic(function.term, function.names)
    if not coefficients:
        return SearchedSurface(function, start)
    try:
        return QuadraticSurface(function, QuadraticForm(coefficients, len(start)), start)
    except (OverflowError, ZeroDivisionError):
        raise FormulaError(tr("The formula's numbers differ too much in size."), text) from None


def _usable_start(function: Function) -> Array:
    """Return the origin if f slopes there, or else the first such point of a widening search."""
    size = len(function.names)
    plain = [np.resize(start, size) for start in _PLAIN_STARTS]
    scattered = np.random.default_rng(0).uniform(-1, 1, (200, size)).round(2)
    # Few points of many unknowns are all positive by chance, as logarithms and roots need.
    for signed in (scattered, np.abs(scattered)):
        candidates = np.vstack([plain, *(signed * reach for reach in (1, 10, 0.1, 100, 1e3, 1e5))])
        taylor = function.taylor.over(candidates)
        defined = np.isfinite(taylor).all(axis=1)
        sloping = norms(taylor[:, 1 : 1 + size]) > 1e-8 * norms(taylor[:, 1 + size :])
        if (defined & sloping).any():
            start: Array = candidates[np.argmax(defined & sloping)]
            return start
    if defined.any():
        raise FormulaError(tr("The formula is flat at every point tried."), function.text)
    reason = tr("The formula is undefined or too large at every point tried.")
    raise FormulaError(reason, function.text)
