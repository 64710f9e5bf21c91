"""Bounds and linear constraints, as the user types them."""

import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, Self

import numpy as np
from typing_extensions import override

from descent_lab.core.basics.arrays import Array
from descent_lab.core.basics.errors import InputError, Progress
from descent_lab.core.basics.language import half_width, tr, tr_lazy
from descent_lab.core.basics.notation import listed, plain_number
from descent_lab.core.basics.settings import Texts, read_ends, setting
from descent_lab.core.formula.names import names_meant, with_raised_powers
from descent_lab.core.formula.polynomial import read_constraint
from descent_lab.core.formula.tokens import FormulaError
from descent_lab.core.problems.composite import composed
from descent_lab.core.problems.problem import Composition, Problem
from descent_lab.core.problems.proximal import Constraint, FeasibleSet
from descent_lab.core.sources.modifier import Modifier
from descent_lab.core.sources.renaming import Renaming, is_gone, respelt

_RELATION = re.compile("([<>=]=?|[≤≥⩽⩾≦≧])")
_SPELLINGS = {"≤": "< <= ≤ ⩽ ≦", "≥": "> >= ≥ ⩾ ≧", "=": "= =="}
_SIGNS = {typed: sign for sign, spellings in _SPELLINGS.items() for typed in spellings.split()}
_NUMBER = re.compile(r"[-+−\s]*(?:[.\d]+(?:[eE][-+−]?\d+)?|inf|∞)\s*")
_LISTED_NAMES = 12
_PAIR = re.compile(r"[(\[]([^][()]*)[)\]]")

Range = tuple[str, float, float]


class Ranges(Texts):
    """Ranges are LOW,HIGH, NAME=LOW,HIGH or (LOW,HIGH),(LOW,HIGH),…, or as SciPy takes them."""

    allowed = tr_lazy(
        "LOW,HIGH or NAME=LOW,HIGH, such as 0,inf, with semicolons between several "
        "(a relation between unknowns goes under “subject to”)"
    )

    @override
    def convert(self, value: Any) -> tuple[str, ...]:
        if isinstance(value, Mapping):
            value = [f"{name}={_pair_text(pair)}" for name, pair in value.items()]
        elif hasattr(value, "lb"):
            value = _pairs_text(np.broadcast(value.lb, value.ub))
        elif not all(isinstance(item, str) for item in value):
            value = _pairs_text(_as_pairs(value))
        ranges = super().convert(value)
        for typed in ranges:
            for each in _in_order(typed) or [typed]:
                _read_range(each)
        return ranges


def _overlap(constraints: "Constraints", problem: Problem) -> str | None:
    common = [_read_range(typed) for typed in constraints.bounds if not _in_order(typed)]
    ends = [(low, high) for name, low, high in common if not name]
    if ends and np.isfinite(ends).sum(axis=0).max() > 1:
        return tr(
            "Each LOW,HIGH is for every unknown, so one overrules another. "
            "Name the unknowns, or list a pair for each, as in (0,1),(-1,0)."
        )
    return None


BOUNDS = Ranges(
    tr_lazy("bounds"),
    tr_lazy(
        "LOW,HIGH bounds every unknown but an intercept, and NAME=LOW,HIGH bounds one. "
        "0,inf gives non-negative least squares."
    ),
    idle=_overlap,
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
        if problem.objective.has_second_derivatives or problem.objective.is_foreign:
            return None
        return tr("Constraints need second derivatives to find x*, and this problem gives none.")

    @classmethod
    @override
    def suited_to(cls, problem: Problem) -> Self:
        return cls(bounds=("0, inf",))

    @override
    def solver(self, otherwise: str) -> str:
        keeps_to_bounds = otherwise == "levenberg-marquardt"
        return "fista" if self.subject_to or (self.bounds and not keeps_to_bounds) else otherwise

    @override
    def renamed(self, names: Renaming, problem: Problem) -> Self:
        """Drop what limits an unknown that is gone. Bounds in order are given names."""
        bounds: list[str] = []
        for typed in self.bounds:
            in_order = zip(problem.names, _in_order(typed), strict=False)
            bounds += [f"{name}={pair}" for name, pair in in_order] or [typed]
        kept = (typed for typed in bounds if not is_gone(typed, names))
        return replace(
            self,
            bounds=tuple(respelt(typed, names) for typed in kept),
            subject_to=tuple(respelt(t, names) for t in self.subject_to if not is_gone(t, names)),
        )

    @override
    def apply(self, problem: Problem, progress: Progress) -> Problem:
        whole, design, names = Composition.of(problem), problem.design, problem.names
        notices = whole.notices
        if design and design.centres is not None:
            notices += (tr_lazy("The constraints are on the coefficients of the centred form."),)
            if design.data.degree == 1:  # centring leaves each slope as it is
                names = design.data.names
        ranges = list(_ranges(self.bounds, names, problem))
        named = {name for name, _, _ in ranges}
        if design and (name := design.spared_name) and "" in named and name not in named:
            notices += (
                tr_lazy("{name} is constant, so as an intercept it isn't bounded.", name=name),
            )
        typed = _read_bounds(ranges, names, whole.penalised)
        is_of_a_model = bool(design and design.data.typed_model)
        typed += _read_relations(self.subject_to, names, _held(problem), is_of_a_model)
        if not typed:
            return problem
        feasible = FeasibleSet(typed, problem.size, problem.reported)
        return composed(problem, feasible=feasible, notices=notices)


def _in_order(typed: str) -> list[str]:
    """Return the pairs of (LOW,HIGH),(LOW,HIGH),…, or none if that is not the form."""
    text = half_width(typed).strip()
    pairs = _PAIR.findall(text)
    return pairs if len(pairs) > 1 and not _PAIR.sub("", text).strip(" ,()[]") else []


def _held(problem: Problem) -> Mapping[str, float]:
    if problem.surface:
        return problem.surface.function.held
    data = problem.observations
    return data.typed_model.held if data and data.typed_model else {}


def _ranges(texts: Sequence[str], names: Sequence[str], problem: Problem) -> Iterator[Range]:
    """Read ranges, each under its unknown's own name, or under none if it is for all."""
    data, held = problem.observations, _held(problem)
    for typed in texts:
        if not (pairs := _in_order(typed)):
            name, low, high = _read_range(typed)
            if name in held:  # a bound on it is met, or can't be
                if not low <= held[name] <= high:
                    value = plain_number(held[name])
                    raise InputError(
                        tr("{name} is held at {value}, outside its bounds.", name=name, value=value)
                    )
                continue
            family = names_meant(with_raised_powers(name, names), names) if name else [""]
            yield from ((each, low, high) for each in family)
            continue
        skips_intercept = data and data.adds_intercept and len(pairs) == len(names) - 1
        meant = names[1:] if skips_intercept else names
        if len(pairs) != len(meant):
            message = tr(
                "The bounds are {count:,} pairs, but there must be one for each of {names}.",
                count=len(pairs),
                names=listed(names, _LISTED_NAMES),
            )
            raise InputError(message)
        for name, pair in zip(meant, pairs, strict=True):
            yield name, *_read_range(pair)[1:]


def _read_bounds(read: Sequence[Range], names: Sequence[str], covered: Array) -> list[Constraint]:
    """Make bounds. One without a name is for each `covered` unknown that has none of its own."""
    places = {name: index for index, name in enumerate(names)}
    own = {name: places[name] for name, _, _ in read if name}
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


def _read_relations(
    texts: Sequence[str], names: Sequence[str], held: Mapping[str, float], is_of_a_model: bool
) -> Iterator[Constraint]:
    """Read linear equalities and inequalities. A chain, as in 0 <= x + y <= 1, is several."""
    for text in texts:
        for link in _links(with_raised_powers(half_width(text), names)):
            try:
                coefficients, limit, is_equality = read_constraint(link, names, held)
            except FormulaError as error:
                if is_of_a_model:  # whose arrival may be what broke it
                    raise InputError(
                        tr(
                            "The constraint “{text}” doesn't suit this model, whose free "
                            "unknowns are {names}. {reason}",
                            text=text,
                            names=listed(names),
                            reason=error.reason,
                        )
                    ) from None
                raise
            used = {int(j): float(coefficients[j]) for j in np.flatnonzero(coefficients)}
            shown = _RELATION.sub(lambda sign: f" {_SIGNS[sign[0]]} ", link)
            yield Constraint(" ".join(shown.split()), used, limit, is_equality)


def _links(text: str) -> list[str]:
    """Split a chain into its relations. Signs that point different ways make no chain."""
    parts = _RELATION.split(text)
    sides, signs = parts[::2], parts[1::2]
    if len(signs) < 2 or len({_SIGNS[sign] for sign in signs}) > 1:
        return [text]
    return [left + sign + right for (left, right), sign in zip(pairwise(sides), signs, strict=True)]


def _read_range(typed: str) -> Range:
    """Return the name, which may be empty, and both ends, or raise `ValueError`."""
    name, _, ends = typed.replace("＝", "=").rpartition("=")
    parts = _RELATION.split(half_width(typed))
    if (signs := {_SIGNS[sign] for sign in parts[1::2]}) in ({"≤"}, {"≥"}):
        rising = parts[::2] if signs == {"≤"} else parts[::-2]
        if len(rising) == 2:
            rising.insert(2 if _NUMBER.fullmatch(rising[0]) else 0, "")
        least, name, most = rising
        ends = f"{least},{most}"
    low, high = read_ends(ends)
    if not (low < math.inf and high > -math.inf):
        raise ValueError
    return name.strip(), low, high


def _pair_text(pair: Any) -> str:
    if isinstance(pair, str):
        return pair
    low, high = pair
    return f"{-math.inf if low is None else float(low)},{math.inf if high is None else float(high)}"


def _pairs_text(pairs: Iterable[Any]) -> str:
    texts = list(map(_pair_text, pairs))
    return texts[0] if len(texts) == 1 else ", ".join(f"({text})" for text in texts)


def _as_pairs(value: Any) -> Iterable[Any]:
    """Read a pair for each unknown, as `minimize` takes, or `curve_fit`'s lows and highs."""
    shapes = [np.shape(item) for item in value]
    if len(shapes) != 2:
        return list(value)
    if shapes != [(2,), (2,)]:
        return np.broadcast(*value)
    (a, b), (c, d) = value
    if None in (a, b, c, d) or not (a < c and b < d) or b == c:
        return list(value)
    are_tuples = [isinstance(item, tuple) for item in value]
    if a > b or c > d or (isinstance(value, tuple) and not any(are_tuples)):
        return [(a, c), (b, d)]
    if isinstance(value, list) and all(are_tuples):
        return value
    raise InputError(
        tr(
            "The bounds could be a pair for each unknown, or the lows and then the highs. "
            "Write {pairs} for the first, or {ends} for the second.",
            pairs=f"[({a}, {b}), ({c}, {d})]",
            ends=f"([{a}, {b}], [{c}, {d}])",
        )
    )
