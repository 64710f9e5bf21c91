"""This module keeps a curve's best minimum, as the search and then the runs find it."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from descent_lab.core.basics.arrays import Array, norm
from descent_lab.core.basics.language import tr
from descent_lab.core.basics.progress import Progress, quietly
from descent_lab.core.problems.curves.curve import Curve
from descent_lab.core.references.curves.curve import CurveMinimum, minimum_below, polished
from descent_lab.core.references.curves.search import search, thinned
from descent_lab.core.references.curves.symmetries import best_equivalent, distance_from
from descent_lab.core.references.uncertainty import Uncertainty
from descent_lab.core.references.reference import Reference

_SAME_POINT = 1e-6
_REMEMBERED = 256


class BestMinimum:
    """The best minimum is the lowest that the search, the start or any run leads to.

    What it returns depends on the points given alone, never on what was asked before.
    """

    is_convex = is_exhaustive = False

    def __init__(self, curve: Curve) -> None:
        self.curve = curve
        self._searched: list[CurveMinimum | None] = []
        self._below: dict[bytes, CurveMinimum | None] = {}

    def searched(self, progress: Progress) -> CurveMinimum | None:
        """Return what the search finds with no start to go by."""
        if not self._searched:
            self._searched.append(search(self.curve, progress))
        return self._searched[0]

    def reference(self, start: Array, progress: Progress) -> Reference | None:
        """Return the reference before any run has been made."""
        return self.below([start], progress)

    @np.errstate(all="ignore")
    def below(self, points: Sequence[Array], progress: Progress = quietly) -> Reference | None:
        """Return the reference, given the start and then the places that runs have reached.

        Of the points that give the best curve, x* is the one that is most like the start. Any
        others that runs have reached count as minima too, so such a run has no error.
        """
        start, *ends = points
        first = [self.searched(progress), self._minimum_below(start, progress)]
        reached = [self._minimum_below(end, progress) for end in ends]
        if not (found := [minimum for minimum in first + reached if minimum]):
            return None
        lowest = min(found, key=lambda minimum: minimum.height)

        def ties(minima: list[CurveMinimum | None]) -> list[CurveMinimum]:
            return [minimum for minimum in minima if minimum and not lowest.is_below(minimum)]

        best = self._most_like(start, ties(first) or ties(reached), progress)
        minima, leverage = [best.x], self.curve.leverage(best.x)
        apart = _SAME_POINT * norm(leverage * best.x)
        for other in ties(reached):
            if all(norm(leverage * (other.x - x)) > apart for x in minima):
                minima.append(other.x)
        remarks = tuple(Uncertainty.of(self.curve, best.x).remarks())
        return Reference(np.array(minima), best.height, "best-found", remarks)

    def _most_like(
        self, start: Array, minima: list[CurveMinimum], progress: Progress
    ) -> CurveMinimum:
        few = thinned(self.curve)
        cost = distance_from(few, start)
        equivalents = [(best_equivalent(few, minimum.x, cost), minimum) for minimum in minima]
        # Of two near copies the search's wins, so that the last digits don't follow the start.
        x, original = min(equivalents, key=lambda pair: round(cost(pair[0]), 4))
        if x is original.x:
            return original
        equivalent = polished(self.curve, x, partial(progress, tr("Finding the minimum"), None))
        return original if original.is_below(equivalent) else equivalent

    def _minimum_below(self, x: Array, progress: Progress) -> CurveMinimum | None:
        known = self._below if len(self._below) < _REMEMBERED else {}
        if (key := x.tobytes()) not in known:
            pause = partial(progress, tr("Finding the minimum"), None)
            known[key] = minimum_below(self.curve, x, pause)
        self._below = known
        return known[key]
