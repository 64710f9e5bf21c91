"""This module chooses among points that give the same curve, as w and −w do in exp(−t²/w²)."""

from collections.abc import Callable, Iterator
from itertools import combinations

import numpy as np

from descent_lab.core.basics.arrays import Array, norm, norms
from descent_lab.core.formula import terms
from descent_lab.core.formula.terms import in_order, variable
from descent_lab.core.problems.curves.curve import Curve
from descent_lab.core.problems.curves.model import Model

Cost = Callable[[Array], float]
_MAX_CHANGES = 50


def awkwardness(curve: Curve) -> Cost:
    """Return a cost that is least for the form of a fit that people would write.

    That has few minus signs, and no alias or whole turn, which make the curve needlessly
    sensitive to a parameter's last digits.
    """

    def cost(x: Array) -> float:
        sensitivity = np.log(curve.leverage(x) @ np.abs(x) + 1e-300)
        return float(sensitivity + 0.5 * np.count_nonzero(x < 0))

    return cost


def distance_from(start: Array) -> Cost:
    """Return a cost that grows with the distance from a start, whatever the unknowns' units."""
    return lambda x: float((np.abs(x - start) / (np.abs(x) + np.abs(start) + 1e-300)).sum())


@np.errstate(all="ignore")
def best_twin(curve: Curve, x: Array, cost: Cost) -> Array:
    """Return the point of least cost that changes of sign, order and phase make of x."""
    groups, residuals = term_groups(curve.model), curve.residuals(x)
    tolerance = 1e-9 * norm(curve.scaled(curve.b))
    for _ in range(_MAX_CHANGES):
        changed = np.array(list(_changes(x, groups)))
        changed = changed[(changed != x).any(axis=1) & (changed == curve.clipped(changed)).all(1)]
        misfits = curve.in_blocks(lambda xs: norms(curve.residuals(xs) - residuals), changed)
        best = min(changed[misfits <= tolerance], key=cost, default=x)
        if not cost(best) < cost(x) - 1e-9:
            break
        x = best
    return x


def term_groups(model: Model) -> list[list[int]]:
    """List the places of the unknowns in each term of the model's outermost sum, as written."""
    places = {variable(symbol): place for place, symbol in enumerate(model.symbols)}
    groups, waiting = [], [model.term]
    while waiting:
        term = waiting.pop()
        if term.operation in (terms.ADD, terms.SUBTRACT):
            waiting += term.operands
        elif group := [places[part] for part in in_order([term]) if part in places]:
            groups.append(group)
    # Terms that share an unknown, as a·cos(wt) + b·sin(wt) do, act as one.
    merged: list[list[int]] = []
    for group in reversed(groups):
        linked = [other for other in merged if set(other) & set(group)]
        merged = [other for other in merged if other not in linked]
        merged.append(list(dict.fromkeys(place for part in (*linked, group) for place in part)))
    return merged


def _changes(x: Array, groups: list[list[int]]) -> Iterator[Array]:
    """Yield the points that might give the same curve as x."""
    for group in groups:
        most = 3 if len(group) <= 8 else 2
        for flipped in (c for count in range(most + 1) for c in combinations(group, count)):
            signs = np.ones(len(x))
            signs[list(flipped)] = -1
            yield signs * x
            for phase in group if len(flipped) < 3 else ():
                turns = np.round(signs[phase] * x[phase] / np.pi)
                for half_turns in (turns - 1, turns, turns + 1):
                    turned = signs * x
                    turned[phase] -= half_turns * np.pi
                    yield turned
    for one, other in combinations(groups, 2):
        if len(one) == len(other):
            swapped = x.copy()
            swapped[one + other] = x[other + one]
            yield swapped
