"""Chooses among points that give the same curve, as w and −w do in exp(−t²/w²)."""

from collections.abc import Callable, Iterator
from itertools import combinations

import numpy as np

from descent_lab.core.basics.arrays import Array, norm, norms, squares
from descent_lab.core.formula import terms
from descent_lab.core.formula.terms import in_order, variable
from descent_lab.core.problems.model import Model
from descent_lab.core.references.curves.curve import Curve

Cost = Callable[[Array], float]
_MAX_CHANGES = 50


def awkwardness(curve: Curve) -> Cost:
    """Return a cost that is least for the form of a fit that people would write.

    That has few minus signs, and no alias or whole turn, which make the curve needlessly
    sensitive to a parameter's last digits. Like terms come in rising order of rate or place.
    """
    model = curve.model
    shaping = ([j for j in group if j not in model.linear] for group in term_groups(model))
    leading = [places[0] for places in shaping if places]

    def cost(x: Array) -> float:
        sensitivity = np.log(curve.leverage(x) @ np.abs(x) + 1e-300)
        disorder = sum(x[i] > x[j] for i, j in combinations(leading, 2))
        return float(sensitivity + 0.5 * np.count_nonzero(x < 0) + 1e-3 * disorder)

    return cost


@np.errstate(all="ignore")
def distance_from(curve: Curve, start: Array) -> Cost:
    """Return a cost that grows with the distance from a start, whatever the unknowns' units.

    Ratios are compared. That of a peak's place counts for more than that of its height, since the
    curve is far more sensitive to it.
    """
    size = norm(curve.scaled(curve.model.values(start, curve.inputs)))
    weights = np.fmax(1, np.nan_to_num(curve.leverage(start) * np.abs(start) / size, posinf=1))
    weights[curve.model.linear] = 0.3

    def cost(x: Array) -> float:
        ratios = np.nan_to_num(np.log(np.abs(x / start)), posinf=0, neginf=0)
        is_flipped = np.where(start == 0, x < 0, x * np.sign(start) < 0)
        return float(squares(weights * ratios) + 100 * np.count_nonzero(is_flipped))

    return cost


@np.errstate(all="ignore")
def best_equivalent(curve: Curve, x: Array, cost: Cost) -> Array:
    """Return the point of least cost that changes of sign, order and phase make of x."""
    groups, residuals = term_groups(curve.model), curve.at(x)
    half_turn = 180 if curve.model.is_in_degrees else np.pi
    tolerance = 1e-9 * norm(curve.scaled(curve.b))
    for _ in range(_MAX_CHANGES):
        changed = np.array(list(_changes(x, groups, half_turn)))
        changed = changed[(changed != x).any(axis=1) & (changed == curve.clipped(changed)).all(1)]
        misfits = curve.in_blocks(lambda xs: norms(curve.at(xs) - residuals), changed)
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


def _changes(x: Array, groups: list[list[int]], half_turn: float) -> Iterator[Array]:
    """Yield the points that might give the same curve as x."""
    for group in groups:
        most = 3 if len(group) <= 8 else 2
        for flipped in (c for count in range(most + 1) for c in combinations(group, count)):
            signs = np.ones(len(x))
            signs[list(flipped)] = -1
            yield signs * x
            for phase in group if len(flipped) < 3 else ():
                turns = np.round(signs[phase] * x[phase] / half_turn)
                for half_turns in (turns - 1, turns, turns + 1):
                    turned = signs * x
                    turned[phase] -= half_turns * half_turn
                    yield turned
    for one, other in combinations(groups, 2):
        if len(one) == len(other):
            swapped = x.copy()
            swapped[one + other] = x[other + one]
            yield swapped
