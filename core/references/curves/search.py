"""The search for a curve's lowest minimum, with no starting values.

Each round follows the clues in the data for as long as that helps. It then draws guesses, some of
them from the best fits so far with one term redrawn, and takes the most promising downhill.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import combinations

import numpy as np

from descent_lab.core.basics.arrays import EPSILON, Array, norm, norms, squares
from descent_lab.core.basics.errors import Progress
from descent_lab.core.basics.language import tr
from descent_lab.core.formula import terms
from descent_lab.core.formula.terms import in_order, variable
from descent_lab.core.problems.model import Model
from descent_lab.core.references.curves.clues import Clues, has_pattern
from descent_lab.core.references.curves.curve import Curve, CurveMinimum
from descent_lab.core.references.curves.guesses import guesses
from descent_lab.core.references.curves.variable_projection import Candidates, descended, projected
from descent_lab.core.references.newton import FINDING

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


Heats = Iterable[tuple[int, int]]
Pause = Callable[[], None]
_GUESSES = 1000
_HEATS = ((96, 5), (32, 10), (10, 40))
"""How many points go on in each heat of a round, and for how many steps."""
_CLUE_HEATS = ((30, 3), (10, 6), (3, 30))
_MAX_ROUNDS, _LONGER = 30, 5
_DRAWN_ROWS, _CLUE_ROWS, _MOST_ROWS = 300, 1000, 20_000
_COMPARED_ROWS, _DAMPED_STEPS = 4000, 300
_FINALISTS = 4
SAME_HEIGHT = 1e-5


@np.errstate(all="ignore")
def search(curve: Curve, progress: Progress) -> CurveMinimum | None:
    """Return the lowest minimum found, or None if the model was undefined at every guess."""
    generator = np.random.default_rng(0)
    effort = _LONGER if curve.model.long_search else 1
    few, some, more = (
        curve.thinned(effort * rows) for rows in (_DRAWN_ROWS, _CLUE_ROWS, _COMPARED_ROWS)
    )
    groups = term_groups(curve.model)
    nonlinear = len(curve.model.names) - len(curve.model.linear)
    patience = effort * (1 + min(nonlinear // 2, 5))
    clues = Clues(curve)
    best = led = Candidates(np.empty((0, len(curve.model.names))), np.empty(0))
    if curve.model.levels:
        best = descended(few, _from_levels(few, curve, progress), 40, 1e-7, lambda: None).lowest()
        patience = effort if len(best.points) else patience
    floor = float(squares(1000 * EPSILON * few.scaled(few.b)))
    fruitless, done = 0, 0.0

    def follow(rows: Curve, fits: Array) -> Candidates:
        now = projected(rows, fits).lowest(1)
        for _ in range(_MAX_ROUNDS):
            tried = clues.followed(next(iter(now.points), None), drawn, generator)
            raced = _heats(rows, projected(rows, tried), _CLUE_HEATS, pause)
            now, before = _distinct(rows, now.joined(raced), floor), now
            if not _is_better(now, before, floor):
                break
        return now

    for _ in range(_MAX_ROUNDS):
        pause = partial(progress, tr("Searching for the best fit"), done)
        pause()
        drawn = guesses(curve, _GUESSES, generator)
        if clues:
            led = follow(some, led.joined(best.lowest(1)).points)
            best = best.joined(descended(few, projected(few, led.points[:1]), 10, 1e-7, pause))
        drawn = _crossed(drawn, before := best.lowest(), groups, generator)
        best = _distinct(few, best.joined(_raced(few, drawn, pause)), floor)
        fruitless = 0 if _is_better(best, before, floor) else fruitless + 1
        done += (1 - done) / (patience - fruitless + 2)
        # Where the clues have left nothing but noise, and chance did no better, that is all.
        is_clean = len(led.points) and not has_pattern(curve, curve.at(led.points[0]), clues, 0.1)
        if fruitless >= (effort if is_clean else patience):
            break
    finalists = descended(more, projected(more, led.joined(best).points), 30, 1e-7, pause)
    found = _winner(curve, finalists, progress)
    # A wave that is far below the noise shows only on more rows than those.
    if found and (needed := clues.rows_to_see(curve.at(found.x))) > len(some.b):
        many = curve.thinned(min(needed, effort * _MOST_ROWS))
        other = _winner(curve, follow(many, found.x[None]), progress)
        return other if other and other.is_below(found) else found
    points, heights = _distinct(more, finalists, floor)
    if found and len(heights) > 1 and heights[1] > floor and more.is_within_noise(*heights[1::-1]):
        return found._replace(runner_up=points[1])
    return found


@np.errstate(all="ignore")
def minimum_below(curve: Curve, x: Array, progress: Progress) -> CurveMinimum | None:
    """Return the minimum that a point leads to, or None if f is not finite there."""
    x = curve.clipped(x)
    height = curve.value(x[None])
    if not np.isfinite(height[0]):
        return None
    pause = partial(progress, str(FINDING), None)
    start = Candidates(x[None], height)
    if len(curve.b) > _MOST_ROWS:  # most of the way down shows on far fewer rows
        some = curve.thinned(_COMPARED_ROWS)
        rough = descended(some, projected(some, x[None]), _DAMPED_STEPS, 1e-5, pause)
        start = start.joined(projected(curve, rough.points)).lowest(1)
    near = descended(curve, start, _DAMPED_STEPS, 1e-9, pause).points[0]
    return curve.polished(near, progress)


def _from_levels(few: Curve, curve: Curve, progress: Progress) -> Candidates:
    """Return starts for a model with k[drug], from fits of one k to all rows and to each level."""
    model, shared = curve.model, curve.model.shared
    inputs = curve.inputs[:, : len(shared.columns)]
    whole = replace(curve, inputs=inputs, model=shared, bounds=None)
    places = [model.levels.get(symbol, (symbol,)) for symbol in model.symbols]
    fits = {}
    for level in dict.fromkeys([(), *(place[1:] for place in places)]):
        rows = np.flatnonzero(curve.inputs[:, level[0]] == level[1]) if level else None
        part = whole if rows is None else whole.on_rows(rows)
        if len(part.b) > len(shared.symbols) and (found := search(part, progress)):
            fits[level] = dict(zip(shared.symbols, found.x, strict=True))
    points = [[fit[place[0]] for place in places] for fit in fits.values()]
    points += [
        [(fits.get(place[1:], fit) if place[1:] else fit)[place[0]] for place in places]
        for fit in fits.values()
    ]
    return projected(few, curve.clipped(np.reshape(points, (-1, len(places)))))


def _crossed(
    drawn: Array, best: Candidates, groups: list[list[int]], generator: np.random.Generator
) -> Array:
    """Give most guesses the values of a good fit, outside one term or a few random unknowns."""
    if not len(best.points):
        return drawn
    count, size = drawn.shape
    is_redrawn = generator.random((count, size)) < 0.4
    if len(groups) > 1:
        membership = np.array([np.isin(np.arange(size), group) for group in groups])
        shares = membership.sum(axis=1) / membership.sum()
        is_redrawn[count // 2 :] = generator.choice(membership, count - count // 2, p=shares)
    is_redrawn[: count // 3] = True
    parents = np.minimum(generator.geometric(0.5, count), len(best.points)) - 1
    return np.where(is_redrawn, drawn, best.points[parents])


def _raced(curve: Curve, drawn: Array, pause: Pause) -> Candidates:
    """Take the better guesses downhill, with fewer going on after each heat."""
    # The fresh third races apart, or the near copies of a good fit would crowd it out.
    parts = [projected(curve, part).lowest() for part in np.array_split(drawn, 3)]
    entrants = _HEATS[0][0] // len(parts)
    candidates = Candidates(drawn[:0], np.empty(0))
    for part in parts:
        # The lowest often share a basin, so the ranks that are taken thin out gradually.
        ranks = np.unique(np.geomspace(1, len(part.heights) / 2 + 1, 3 * entrants // 2).astype(int))
        ranks = ranks[ranks <= len(part.heights)] - 1
        candidates = candidates.joined(Candidates(part.points[ranks], part.heights[ranks]))
    return _heats(curve, candidates, _HEATS, pause)


def _heats(curve: Curve, candidates: Candidates, heats: Heats, pause: Pause) -> Candidates:
    for count, steps in heats:
        candidates = descended(curve, _unrepeated(candidates).lowest(count), steps, 1e-7, pause)
    return candidates


def _is_better(now: Candidates, before: Candidates, floor: float) -> bool:
    lowest, record = (each.heights.min(initial=np.inf) for each in (now, before))
    return bool(lowest < (1 - 1e-3) * record - floor)


def _unrepeated(candidates: Candidates) -> Candidates:
    """Drop the points that have reached the same place as a lower one."""
    points, heights = candidates.lowest()
    is_near = np.isclose(points[:, None], points, rtol=1e-3, atol=0).all(axis=2)
    is_first = ~np.tril(is_near, -1).any(axis=1)
    return Candidates(points[is_first], heights[is_first])


def _distinct(curve: Curve, candidates: Candidates, floor: float) -> Candidates:
    """Keep one point for each height, and of those that tie the least awkward."""
    (points, heights), cost = candidates.lowest(), awkwardness(curve)
    is_new = np.diff(heights, prepend=-np.inf) > SAME_HEIGHT * heights + floor
    levels = np.split(np.arange(len(heights)), np.flatnonzero(is_new))[1 : 1 + 2 * _FINALISTS]
    kept = [min(level, key=lambda row: cost(points[row])) for level in levels]
    return Candidates(points[kept], heights[kept])


def _winner(curve: Curve, finalists: Candidates, progress: Progress) -> CurveMinimum | None:
    """Polish, on all the rows, the lowest of the points that were compared on more of them."""
    for x in finalists.lowest().points:
        if found := minimum_below(curve, x, progress):
            few = curve.thinned()
            equivalent = best_equivalent(few, found.x, awkwardness(few))
            return found if equivalent is found.x else minimum_below(curve, equivalent, progress)
    return None
