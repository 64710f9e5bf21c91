"""Bounds and linear constraints, as the user types them."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Self

import numpy as np
from typing_extensions import override

from descent_lab.core.basics.arrays import Array
from descent_lab.core.basics.errors import InputError
from descent_lab.core.basics.full_width import half_width
from descent_lab.core.basics.language import tr, tr_lazy
from descent_lab.core.basics.notation import plain_number
from descent_lab.core.basics.progress import Progress
from descent_lab.core.basics.settings import Texts, setting
from descent_lab.core.formula.constraint import read_constraint
from descent_lab.core.formula.names import known_spellings, standard_name
from descent_lab.core.formula.spellings import SUPERSCRIPT_DIGITS
from descent_lab.core.problems.composite import composed
from descent_lab.core.problems.feasible import Constraint, FeasibleSet
from descent_lab.core.problems.problem import Composition, Problem
from descent_lab.core.sources.modifier import Modifier

_RELATION = re.compile("([<>=]=?|[≤≥⩽⩾≦≧])")
_SIGNS = {"<=": "≤", "<": "≤", ">=": "≥", ">": "≥", "==": "="}
_RAISED = str.maketrans("0123456789", SUPERSCRIPT_DIGITS)
_LISTED_NAMES = 12


class Ranges(Texts):
    """Ranges are LOW,HIGH or NAME=LOW,HIGH. Python may give a pair, or pairs by name."""

    @property
    @override
    def allowed(self) -> str:
        return tr("LOW,HIGH or NAME=LOW,HIGH, such as 0,inf, with semicolons between several")

    @override
    def convert(self, value: Any) -> tuple[str, ...]:
        if isinstance(value, Mapping):
            value = [f"{name}={_pair_text(pair)}" for name, pair in value.items()]
        elif not all(isinstance(item, str) for item in value):
            value = _pair_text(value)
        ranges = super().convert(value)
        for typed in ranges:
            _read_range(typed)
        return ranges


BOUNDS = Ranges(
    tr_lazy("bounds"),
    tr_lazy(
        "LOW,HIGH bounds every unknown but an intercept, and NAME=LOW,HIGH bounds one. "
        "0,inf gives non-negative least squares."
    ),
)
SUBJECT_TO = Texts(
    tr_lazy("subject to"),
    tr_lazy("A linear equality or inequality in the unknowns, such as x + y <= 2."),
)


@dataclass(frozen=True)
class Constraints(Modifier):
    """Constraints confine the unknowns. They are in the data's own units, even if standardised."""

    title = tr_lazy("Constraints")
    help = tr_lazy("Keep the unknowns non-negative, or give other bounds and linear constraints.")

    bounds: tuple[str, ...] = setting(BOUNDS, ())
    subject_to: tuple[str, ...] = setting(SUBJECT_TO, ())

    @classmethod
    @override
    def obstacle(cls, problem: Problem) -> str | None:
        if problem.objective.has_second_derivatives:
            return None
        return tr("Constraints need second derivatives to find x*, and this problem gives none.")

    @classmethod
    @override
    def suited_to(cls, problem: Problem) -> Self:
        return cls(bounds=("0, inf",))

    @override
    def apply(self, problem: Problem, progress: Progress) -> Problem:
        whole, design, names = Composition.of(problem), problem.design, problem.names
        notices = whole.notices
        if design and design.centres is not None:
            notices += (tr_lazy("The constraints are on the coefficients of the centred form."),)
            if design.data.degree == 1:  # centring leaves each slope as it is
                names = design.data.names
        named = {_read_range(typed)[0] for typed in self.bounds}
        if design and (name := design.spared_name) and "" in named and name not in named:
            notices += (
                tr_lazy("{name} is constant, so as an intercept it isn't bounded.", name=name),
            )
        typed = _read_bounds(self.bounds, names, whole.penalised)
        typed += _read_relations(self.subject_to, names)
        if not typed:
            return problem
        feasible = FeasibleSet(typed, problem.size, problem.reported)
        return composed(problem, feasible=feasible, notices=notices)


def _read_bounds(ranges: Sequence[str], names: Sequence[str], covered: Array) -> list[Constraint]:
    """Read bounds. One without a name is for each `covered` unknown that has none of its own."""
    read, spellings = [_read_range(typed) for typed in ranges], known_spellings(names)
    places = {name: index for index, name in enumerate(names)}
    own = {name: places[_unknown(name, spellings, names)] for name, _, _ in read if name}
    others = sorted(set(np.flatnonzero(covered).tolist()) - set(own.values()))
    found = []
    for name, low, high in read:
        least, most = plain_number(low, 15), plain_number(high, 15)
        for j in [own[name]] if name else others:
            if low == high:
                found.append(Constraint(f"{names[j]} = {least}", {j: 1.0}, low, True))
                continue
            if low > -math.inf:
                found.append(Constraint(f"{names[j]} ≥ {least}", {j: -1.0}, -low))
            if high < math.inf:
                found.append(Constraint(f"{names[j]} ≤ {most}", {j: 1.0}, high))
    return found


def _read_relations(texts: Sequence[str], names: Sequence[str]) -> Iterator[Constraint]:
    """Read linear equalities and inequalities. A chain, as in 0 <= x + y <= 1, is several."""
    for text in texts:
        for link in _links(_with_raised_powers(half_width(text), names)):
            coefficients, limit, is_equality = read_constraint(link, names)
            used = {int(j): float(coefficients[j]) for j in np.flatnonzero(coefficients)}
            shown = _RELATION.sub(lambda sign: f" {_SIGNS.get(sign[0], sign[0])} ", link)
            yield Constraint(" ".join(shown.split()), used, limit, is_equality)


def _links(text: str) -> list[str]:
    """Split a chain into its relations. Signs that point different ways make no chain."""
    parts = _RELATION.split(text)
    sides, signs = parts[::2], parts[1::2]
    if len(signs) < 2 or len({_SIGNS.get(sign, sign) for sign in signs}) > 1:
        return [text]
    return [left + sign + right for (left, right), sign in zip(pairwise(sides), signs, strict=True)]


def _with_raised_powers(text: str, names: Sequence[str]) -> str:
    """Let t^2 stand for the coefficient that a polynomial names t²."""

    def raised(power: re.Match[str]) -> str:
        digits = power[1].translate(_RAISED)
        return digits if (text[: power.start()] + digits).endswith(tuple(names)) else power[0]

    return re.sub(r"\^([0-9]+)", raised, text)


def _unknown(typed: str, spellings: Mapping[str, str], names: Sequence[str]) -> str:
    spelt = half_width(_with_raised_powers(typed, names))
    if name := spellings.get(spelt) or spellings.get(standard_name(spelt)):
        return name
    listed = ", ".join(names[:_LISTED_NAMES]) + (", …" if len(names) > _LISTED_NAMES else "")
    raise InputError(
        tr("There is no unknown “{name}” to bound. Choose from {names}.", name=typed, names=listed)
    )


def _read_range(typed: str) -> tuple[str, float, float]:
    """Return the name, which may be empty, and both ends, or raise `ValueError`."""
    name, _, ends = typed.replace("＝", "=").rpartition("=")
    ends = half_width(ends).strip(" ()[]").replace("−", "-").replace("∞", "inf")
    first, second = (end.strip() for end in ends.split(","))
    low, high = float(first or "-inf"), float(second or "inf")
    if not (low < math.inf and high > -math.inf):
        raise ValueError
    return name.strip(), low, high


def _pair_text(pair: Any) -> str:
    if isinstance(pair, str):
        return pair
    low, high = pair
    return f"{-math.inf if low is None else float(low)},{math.inf if high is None else float(high)}"
