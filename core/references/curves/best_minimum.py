"""A curve's best minimum, as the search and then the runs find it."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np
from typing_extensions import override

from descent_lab.core.basics.arrays import Array, norm, norms
from descent_lab.core.basics.errors import Progress, quietly
from descent_lab.core.basics.language import Words, tr
from descent_lab.core.basics.notation import listed, number
from descent_lab.core.problems.loss import Loss
from descent_lab.core.problems.problem import Composition, Problem, required
from descent_lab.core.problems.residuals import Residuals
from descent_lab.core.problems.scale import plain_miss, visible_changes
from descent_lab.core.references.curves.clues import miss
from descent_lab.core.references.curves.curve import Curve, CurveMinimum
from descent_lab.core.references.curves.search import (
    SAME_HEIGHT,
    best_equivalent,
    distance_from,
    minimum_below,
    search,
)
from descent_lab.core.references.reference import Minima, Reference, remembered

_SAME_POINT = 1e-6
_RIVALS_NAMED = 3


class CurveMinima(Minima):
    """x* is the lowest minimum that the search, the start or any run leads to."""

    is_searched = True

    def __init__(self, problem: Problem, smooth: Minima | None = None) -> None:
        super().__init__(problem, smooth)
        self._curve = Curve.of(required(problem.design).residuals, Composition.of(problem).feasible)
        self._searched: list[CurveMinimum | None] = []
        self._below = remembered(lambda x, progress: minimum_below(self._curve, x, progress))
        self._miss = remembered(lambda x, _: miss(self._curve, x))

    @override
    @np.errstate(all="ignore")
    def reference(
        self, points: Sequence[Array] = (), progress: Progress = quietly
    ) -> Reference | None:
        """Of the points that give the best curve, x* is the one that is most like the start.

        Any others that runs have reached count as minima too, so such a run has no error.
        """
        if not self._searched:
            self._searched.append(search(self._curve, progress))
        below = [self._below(point, progress) for point in points]
        first, reached = self._searched + below[:1], below[1:]
        if not (found := [minimum for minimum in first + reached if minimum]):
            return None
        best = lowest = min(found, key=lambda minimum: minimum.height)

        def ties(minima: list[CurveMinimum | None]) -> list[CurveMinimum]:
            return [minimum for minimum in minima if minimum and not lowest.is_below(minimum)]

        if len(points):
            best = self._most_like(points[0], ties(first) or ties(reached), progress)
        minima, leverage = [best.x], self._curve.leverage(best.x)
        apart = _SAME_POINT * norm(leverage * best.x)
        for other in ties(reached):
            if all(norm(leverage * (other.x - x)) > apart for x in minima):
                minima.append(other.x)
        remarks = self.remarks_at(best.x) if len(points) else ()
        if len(points) and not remarks:
            remarks = self._on_rivals(best, found, progress)
        return Reference(np.array(minima), best.height, "best-found", remarks)

    @override
    def remarks_at(self, x: Array) -> tuple[Words, ...]:
        """Where the fit has missed, say only that: the data is not to blame for what is loose."""
        is_bound = np.any((x == self._curve.box[0]) | (x == self._curve.box[1]))
        missed = None if is_bound else self._miss(x, quietly)
        return (missed,) if missed else super().remarks_at(x)

    def _on_rivals(
        self, best: CurveMinimum, found: list[CurveMinimum], progress: Progress
    ) -> tuple[Words, ...]:
        """Name another minimum that the data can't rule out, though x*'s intervals may."""
        curve, few = self._curve, self._curve.thinned()
        seconds = (self._below(m.runner_up, progress) for m in found if m.runner_up is not None)
        for other in filter(None, (*found, *seconds)):
            is_higher = best.is_below(other) and other.height > (1 + SAME_HEIGHT) * best.height
            is_as_good = is_higher and curve.is_within_noise(other.height, best.height)
            if is_as_good and not few.has_pole(other.x):
                x = best_equivalent(few, other.x, distance_from(few, best.x))
                apart = np.nan_to_num(abs(x - best.x) / (abs(x) + abs(best.x)))
                furthest = sorted(np.argsort(-apart)[:_RIVALS_NAMED])
                values = listed([f"{curve.model.names[i]} = {number(x[i], 3)}" for i in furthest])
                said = tr(
                    "Another minimum fits as well, within the noise, at {values}. "
                    "Bounds can choose between them.",
                    values=values,
                )
                return (said,)
        return ()

    def _most_like(
        self, start: Array, minima: list[CurveMinimum], progress: Progress
    ) -> CurveMinimum:
        few = self._curve.thinned()
        cost = distance_from(few, start)
        equivalents = [(best_equivalent(few, minimum.x, cost), minimum) for minimum in minima]
        # Of two near copies the search's wins, so that the last digits don't follow the start.
        x, original = min(equivalents, key=lambda pair: round(cost(pair[0]), 4))
        if x is original.x:
            return original
        equivalent = self._curve.polished(x, progress)
        return original if original.is_below(equivalent) else equivalent


def residuals_under(residuals: Residuals, progress: Progress) -> Callable[[Loss], Array]:
    """Return what gives a curve's residuals at the minimum of a loss, each from the last."""
    fits: list[Array] = []

    def under(loss: Loss) -> Array:
        curve = Curve.of(replace(residuals, loss=loss))
        # Outliers may have drawn the first fit into the wrong basin, so the second searches too.
        found = minimum_below(curve, fits[-1], progress) if fits[1:] else search(curve, progress)
        if found is None:
            return curve.scaled(curve.b)
        fits.append(found.x)
        return curve.at(found.x)

    return under


def rough_guesses(curve: Residuals, best: Array) -> Iterator[Array]:
    """Yield round numbers whose curve plainly misses the data, as by eye, and then nearer ones.

    They are the best fit with each parameter moved off, so that there is something to watch and
    the runs still begin in the right basin.
    """
    curve = curve.thinned()
    yield _moved_off(curve, best, miss := plain_miss(curve))
    # Where σ spans decades, the data's spread about their mean dwarfs the weighted curve itself.
    miss = min(miss, norm(curve.scaled(curve.b)))
    for share in (0.5, 0.1):
        yield _moved_off(curve, best, share * miss)


@np.errstate(all="ignore")
def _moved_off(curve: Residuals, best: Array, plain: float) -> Array:
    residuals, most = curve.at(best), 1.5 * plain
    ways = np.array([np.resize(signs, len(best)) for signs in ((-1, 1), (1, -1), (-1,), (1,))])
    moves = visible_changes(curve, best, plain) * ways * np.where(best < 0, -1, 1)
    for _ in range(20):
        guesses = np.vectorize(_rounded)(best + moves, moves)
        misses = norms(curve.at(guesses) - residuals)
        if (misses <= most).any():
            return np.asarray(guesses[np.where(misses <= most, misses, -1).argmax()])
        moves *= 0.6
    return best


def _rounded(value: float, move: float) -> float:
    return round(float(value), -math.floor(math.log10(max(abs(move), 1e-300) / 1.5)))
