"""Finds why a descent ended where it did, by going on down from there with more care.

If that leads nowhere far, x is a minimum, and it remains to ask whether a smooth and isolated one.
Otherwise the way down tells the causes apart. Each is tried in turn, the most telling first.
"""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from itertools import pairwise

import numpy as np

from descent_lab.core.basics.arrays import EPSILON, Array, norm, only
from descent_lab.core.basics.errors import Progress, quietly
from descent_lab.core.diagnosis import probes
from descent_lab.core.diagnosis.descent import FLAT, curvatures, foothold, scan, slopes
from descent_lab.core.diagnosis.findings import Findings, undefined
from descent_lab.core.diagnosis.terrain import FELT, BudgetSpentError, Terrain, ratio
from descent_lab.core.diagnosis.verdict import Finding, History, Verdict
from descent_lab.core.problems.objective import Objective

BUDGET = 20_000
"""The evaluations of f and of its gradient that one diagnosis may make."""
_NEAR, _NEAR_AFTER_RUN = 3e-3, 1e-2
"""x counts as the minimum within this share of each unknown's size."""
_STIFF, _STIFF_FOR_A_CRAWL = 1e4, 50
"""A condition number past this is blamed."""
_LONG_RUN = 500
"""A run that would need more steps than this is going nowhere."""
_RUN_OFF = 100
"""A run has run off if it ends so many times as far out as it began."""
_USUAL_STEP = math.sqrt(EPSILON)
"""That of SciPy's differences, and most others'."""


@np.errstate(all="ignore")
def diagnose(
    objective: Objective,
    names: tuple[str, ...],
    x: Array,
    progress: Progress = quietly,
    budget: int = BUDGET,
    run: History | None = None,
) -> Verdict:
    """Say why x is no sound minimum, within `budget` evaluations of f and its gradient."""
    terrain, ruled_out = Terrain(objective, len(x), progress, budget), list[str]()
    try:
        inside = terrain.moved(x, 0 * x)
        while (height := terrain.height(inside)) == -np.inf and abs(inside).max() > 1:
            inside = inside / 1e3  # back to where f's fall can still be seen
        if not math.isfinite(height):
            outside = undefined(terrain, names, x)
            return Verdict(x, outside, evaluations=terrain.spent, is_in_domain=False)
        inquiry = _Inquiry(terrain, names, inside, run)
        for cause, finding in inquiry.trials():
            if finding:
                return Verdict(x, finding, tuple(ruled_out), False, terrain.spent)
            # The others are judged by the way down, which must have led somewhere.
            if cause in ("wrong-gradient", "kink") or inquiry.is_short or inquiry.bottom.is_last:
                ruled_out.append(cause)
    except BudgetSpentError:
        return Verdict(x, None, tuple(ruled_out), False, terrain.spent, is_cut_short=True)
    is_sound = inquiry.bottom.is_last
    return Verdict(x, None, tuple(ruled_out), is_sound, terrain.spent, is_cut_short=not is_sound)


class _Inquiry:
    """One diagnosis. `top` is x, and `bottom` the lowest point that was reached from it."""

    def __init__(
        self, terrain: Terrain, names: tuple[str, ...], x: Array, run: History | None
    ) -> None:
        self.terrain, self.run = terrain, run
        self.top = foothold(terrain, x)
        self.path, self.write = [self.top], Findings(terrain, names, self.top)
        self.near = _NEAR_AFTER_RUN if run else _NEAR

    def trials(self) -> Iterator[tuple[str, Finding | None]]:
        """Yield each cause in turn, with its finding if it holds."""
        objective, run = self.terrain.objective, self.run
        if objective.is_foreign and not objective.is_differenced:
            found = probes.mismatch(self.terrain, self.top)
            yield "wrong-gradient", found and self.write.wrong_gradient(found)
        self._descend()
        if run and self._has_risen(run):
            gone = self.top.x - run.start  # a run that was flung is judged at its start
            thrown = ratio(gone if gone.any() else self.slopes, self.scales)
            yield "rate-too-high", self.write.rate("rate-too-high", run, thrown, self.bottom)
        yield "domain-edge", self._domain_edge()
        yield "saddle", None if self.is_level and self.way_off is not None else self._saddle()
        yield "plateau", self._plateau()
        yield "unbounded", None if self.fall is None else self.write.unbounded(self.fall)
        if run and run.has_batches:
            yield "batch-noise", self._bouncing("batch-noise", run)
        # Through heavy noise a round bottom looks sharp. Beside a kink, any rounding looks heavy.
        for cause in ("noise", "kink") if self.is_coarse else ("kink", "noise"):
            yield cause, self._noise() if cause == "noise" else self._kink()
        if self.is_short:
            if run and run.has_rate:
                yield "rate-too-high", self._bouncing("rate-too-high", run)
                yield "rate-too-low", self._rate_too_low(run)
            yield "scaling", self._scaling()
            yield "ill-conditioned", self._valley()
            yield "domain-edge", self._overstep()
            yield "stopped-early", self.write.stopped_early(self.path)
        elif self.bottom.is_last:
            sizes = self.top.survey.sizes + self.bottom.survey.sizes
            floor = probes.along_the_floor(self.terrain, self.bottom, sizes)
            is_bowl = objective.is_quadratic  # which has its minimum, however far off
            if floor and not is_bowl and (not floor.is_level or self._has_run_along(floor.move)):
                yield "unbounded", self.write.runaway(floor.move, has_start=run is not None)
            floor = floor if floor and floor.is_level else None
            yield "unidentifiable", floor and self.write.unidentifiable(floor.move)

    def _has_run_along(self, move: Array) -> bool:
        """Say whether a run came from far off in just this way, as none does if it is level."""
        if not self.run or norm(self.top.x) < _RUN_OFF * norm(self.run.start):
            return False
        if norm(self.top.x) > norm(self.run.start) / EPSILON > 0:  # nothing of its start is left
            return True
        way, move = (ratio(each, self.scales) for each in (self.top.x - self.run.start, move))
        return bool(abs(way @ move) > 0.999 * norm(way) * norm(move))

    def _descend(self) -> None:
        """Go down, and for longer while it is in doubt whether x is far from the bottom."""
        start = self.run.start if self.run else None
        for steps in (400, 1500):
            for at in probes.descend(self.terrain, self.path[-1], steps):
                self.path[-1] = self.path[-1]._replace(secants=())
                self.path.append(at)
            self.bottom = self.path[-1]
            self.shares = probes.shortfall(self.terrain, self.top, self.bottom, start)
            self.is_short = bool(self.shares.max() > self.near)
            if self.is_short or self.bottom.is_last:
                break
        self.gap, self.move = self.top.height - self.bottom.height, self.bottom.x - self.top.x
        self.slopes = slopes(self.terrain, self.top)

    @cached_property
    def fall(self) -> Array | None:
        """Return the direction in which f falls without end, if it does."""
        if not (self.is_short and self.gap > FELT * self.top.survey.noise):
            return None
        return probes.endless_fall(self.terrain, self.top, self.bottom)

    @property
    def is_level(self) -> bool:
        """Say whether the slope promises little of the drop. On a convex f it promises it all."""
        return self.is_short and bool(abs(self.slopes) @ abs(self.move) < self.gap / 20)

    @cached_property
    def way_off(self) -> Array | None:
        """Return a move off level ground, where f has ceased to feel some unknowns."""
        slight = max(FELT * self.top.survey.noise, self.gap / 1e4 if self.is_short else 0)
        return probes.saturated(self.terrain, self.top, slight)

    def _domain_edge(self) -> Finding | None:
        """Look for an edge where the descent ended, or far nearer to x than the minimum is."""
        if self.is_held:
            at, move, weights = self.bottom, self.move / 10, self.shares
            if (is_blocked := at.survey.is_blocked).any():
                weights = is_blocked.astype(float)
                reach = 3 * at.survey.steps + at.survey.sizes / 1e3
                move = weights * np.where(at.gradient < 0, reach, -reach)
            has_way_down = bool((self.shares * ~is_blocked).max() > self.near)
            return self.write.domain_edge(at, move, weights, has_way_down)
        if self.is_short and self.fall is None:
            return self._outside(-np.sign(self.slopes) * abs(self.move) / 30)
        return None

    @cached_property
    def is_held(self) -> bool:
        """Say whether the way down ends where f does."""
        further = self.terrain.moved(self.bottom.x, 1e-9 * self.move)
        is_blocked = self.bottom.survey.is_blocked.any() or math.isnan(self.terrain.height(further))
        return self.fall is None and bool(is_blocked)

    def _overstep(self) -> Finding | None:
        """Try the first step of most line searches, at which some give up if f is undefined."""
        return None if self.run else self._outside(-self.slopes / max(norm(self.slopes), 1))

    def _outside(self, move: Array) -> Finding | None:
        beyond = self.terrain.moved(self.top.x, move)
        if math.isnan(self.terrain.height(beyond)):
            move = np.where(beyond == self.top.x + move, move, 0)  # a bound stops the others
            weights = ratio(move, self.scales)
            return self.write.domain_edge(self.top, move, weights, has_way_down=True)
        return None

    def _saddle(self) -> Finding | None:
        """Look for a direction in which f falls on both sides of x, or as x³ does."""
        if not self.is_level:
            return None
        values, directions = curvatures(self.terrain, self.top)
        depth = self.gap if self.fall is None else min(self.gap, max(abs(self.top.height), 1))
        for move in (*(directions[values < FLAT][:2] * self.top.survey.scales), self.move):
            sides = zip(*(scan(self.terrain, self.top, way) for way in (move, -move)), strict=True)
            for (_, before), ((x, one), (_, other)) in pairwise(sides):
                low, high = sorted([one, other])
                if low > FELT * self.top.survey.noise:  # it curves up, whatever lies beyond
                    break
                if not -depth / 100 < low < depth:
                    is_level = abs(self.slopes) @ abs(x - self.top.x) < -low / 2
                    is_gradual = abs(before[1]) > -low / 100  # unlike a plateau's rim
                    if is_level and is_gradual and -low / 5 < abs(high) < -2 * low:
                        return self.write.saddle(x - self.top.x, self.fall is None)
                    break
        return None

    def _plateau(self) -> Finding | None:
        """Look for level ground above a drop, on the brink of one, or all around."""
        noise, has_way_down = FELT * self.top.survey.noise, self.is_short and self.fall is None
        if self.is_level and (has_way_down or self.way_off is not None):
            lower = (at for at in self.path if at.height < self.top.height - self.gap / 100)
            brink = next(lower, self.bottom).x - self.top.x
            return self.write.plateau(self.move, has_way_down, brink)
        if self.fall is not None:
            # To creep up on a height much like x's own is no fall to speak of.
            beyond = self.terrain.height(self.bottom.x + 64 * self.fall) - self.bottom.height
            is_slight = self.gap < abs(self.top.height) / 10 and abs(beyond) < self.gap / 10
            return self.write.plateau(self.fall, has_way_down) if is_slight else None
        move, survey = self.way_off, self.top.survey
        sizes = np.where(self.top.x == 0, 1.0, self.top.x)
        if move is None and survey.is_level.all() and (survey.steps > abs(sizes) / 200).all():
            ends = self.terrain.along(self.top.x, survey.steps, np.array([-100.0, 100.0]))
            move = None if (ends - self.top.height > noise).all() else sizes
        return None if move is None else self.write.plateau(move, has_way_down)

    def _kink(self) -> Finding | None:
        """Look for a crease at x, and at the bottom, which a solver may never have reached."""
        if self.terrain.objective.is_quadratic:
            return None
        for at in (self.top, self.bottom)[: 1 + (self.gap > 0)]:
            survey = at.survey
            reach = np.maximum(self.near * survey.sizes, 10 * survey.steps)
            # At a crease through 0 the step has shrunk to nothing, and other bends would hide it.
            bend = norm(ratio(reach, survey.scales)) ** 2
            wider = 10 * survey.steps * np.clip(bend / survey.noise / FELT, 1e3, 1e9)
            reach = np.where(survey.is_level & (survey.steps > abs(at.x) / 1e3), wider, reach)
            reach = reach if self.is_short else np.maximum(reach, 2 * abs(self.move))
            move = self.terrain.scattered(at.x, reach, seed=1)
            move *= at.x - move == self.terrain.region.clip(at.x - move)
            if probes.is_creased(self.terrain, at, move):
                creased = 0.01 * (move != 0)
                for j in np.flatnonzero(move)[:24]:
                    alone = move * only(j, len(move))
                    creased[j] += probes.is_creased(self.terrain, at, alone)
                has_way_down = bool(self.shares.max() > 1e-9)
                path = self.path if has_way_down and at is self.top else ()
                return replace(self.write, at=at).kink(move, creased, has_way_down, path)
        return None

    @property
    def sizes(self) -> Array:
        """Return each unknown's size at x, or how far it has to go if that is more."""
        return np.maximum(abs(self.top.x), abs(self.move))

    @property
    def is_coarse(self) -> bool:
        """Say whether f is far noisier than double precision would make it."""
        height, reach = abs(self.top.height), norm(ratio(self.sizes, self.top.survey.scales))
        terms = height + abs(self.slopes) @ self.sizes + math.sqrt(height) * reach
        return bool(self.top.survey.noise > 1e3 * EPSILON * terms)

    def _noise(self) -> Finding | None:
        """Ask whether f's noise blurs the minimum, or drowns the usual differences or steps."""
        survey = self.top.survey
        if not self.terrain.objective.is_foreign:
            return None
        if not self.is_short:
            blur = math.sqrt(survey.noise) / norm(ratio(self.bottom.x, survey.scales) + 1e-300)
            is_blurred = survey.noise > 1e-6 * abs(self.top.height) and _NEAR < blur < 0.2
            return self.write.noise(ratio(survey.scales, self.sizes)) if is_blurred else None
        if self.terrain.objective.is_differenced:
            sizes = ratio(abs(self.move), self.shares.clip(max=1)) if self.is_coarse else self.sizes
            change = float(abs(self.slopes) @ np.minimum(sizes, self.sizes))
            limit = _USUAL_STEP * change / (100 if self.is_coarse else 1)
        else:
            limit = norm(self.slopes * survey.scales) ** 2 / (1e5 if self.is_coarse else 100)
        return self.write.noise(self.shares) if survey.noise > limit else None

    @cached_property
    def steps_needed(self) -> float:
        """Return how many more steps the run would take, at the pace of its later half."""
        if not self.run:
            return 0.0
        gaps = self.run.heights[np.isfinite(self.run.heights)] - self.bottom.height
        if len(gaps) < 2:
            return 0.0
        quarter = max(len(gaps) // 4, 1)
        gain = np.log(gaps[-2 * quarter : -quarter].mean() / gaps[-quarter:].mean())
        wanted = 2 * np.log(self.shares.max() / _NEAR)
        return float(wanted / gain * len(self.run.heights) / 4 if gain > 0 else np.inf)

    def _has_risen(self, run: History) -> bool:
        """Say whether the run was thrown above its start, or out of a domain that has a minimum."""
        if run.has_diverged:
            return self.fall is None and not self.is_held
        # Batches may jostle a run above a start that was near the bottom.
        jostle = 10 * (run.heights[0] - self.bottom.height) if run.has_batches else 0
        rise = self.top.height - run.heights[0]
        if self.is_level and not run.has_rate:  # Newton's method climbs to a saddle of itself
            return False
        return self.is_short and rise > max(FELT * self.top.survey.noise, jostle)

    def _bouncing(self, cause: str, run: History) -> Finding | None:
        """Ask whether f often rises, or the steps leap the valley, with no end of that in sight."""
        if not (self.is_short and self.steps_needed > max(_LONG_RUN, 2 * len(run.heights))):
            return None
        heights, last = run.heights[np.isfinite(run.heights)], self.top.x - run.previous
        rises = np.diff(heights[len(heights) // 2 :]) > 10 * self.top.survey.noise
        dip = self.top.height - self.terrain.height(self.top.x - last / 2)
        if (len(rises) > 3 and rises.mean() > 0.1) or dip > self.gap / 4:
            return self.write.rate(cause, run, ratio(last, self.scales), self.bottom)
        return None

    def _rate_too_low(self, run: History) -> Finding | None:
        """Compare the last step with 1/L, which plain descent could always take."""
        if self.steps_needed < len(run.heights) or len(run.heights) < 2:
            return None
        units = self.top.survey.scales if run.is_preconditioned else np.ones(len(self.move))
        rate = norm(ratio(self.top.x - run.previous, units)) / norm(self.slopes * units)
        greatest = ratio(units, self.scales).max() ** 2 * self.spectrum[0].max(initial=1.0)
        if rate * greatest < 0.3:
            return self.write.rate("rate-too-low", run, self.shares, self.bottom)
        return None

    @cached_property
    def spectrum(self) -> tuple[Array, Array]:
        return curvatures(self.terrain, self.bottom)

    @cached_property
    def scales(self) -> Array:
        """Return each unknown's scale on the way down."""
        return np.minimum(self.top.survey.scales, self.bottom.survey.scales)

    @cached_property
    def conditions(self) -> tuple[float, float]:
        """Return the condition number that x has yet to overcome, as it is and once rescaled."""
        values, directions = self.spectrum
        greatest, move = values.max(initial=1.0), ratio(self.move, self.scales)
        parts = abs(directions @ ratio(self.move, self.bottom.survey.scales))
        bend = max(2 * self.gap, float(values @ parts**2))
        mean = float(np.divide(bend, move @ move))
        least = values[(parts > norm(parts) / 5) & (values > 0)].min(initial=mean)
        finest = self.scales[self.scales > 0].min()
        widest = self.scales[self.shares >= min(self.near, self.shares.max())].max()
        raw = max((widest / finest) ** 2, greatest * (norm(self.move) / finest) ** 2 / bend)
        return max(raw, greatest / least), greatest / least

    @property
    def is_stiff(self) -> bool:
        """Say whether the condition number is enough to explain the stall."""
        is_crawling = bool(self.run and self.steps_needed > max(_LONG_RUN, len(self.run.heights)))
        raw, scaled = self.conditions
        met = scaled if self.run and self.run.is_preconditioned else raw
        return met > (_STIFF_FOR_A_CRAWL if is_crawling else _STIFF)

    def _scaling(self) -> Finding | None:
        raw, scaled = self.conditions
        is_mended = self.is_stiff and raw > scaled * max(min(scaled, _STIFF), 10)
        is_mended &= scaled < 10 * _STIFF
        is_plain = not (self.run and self.run.is_preconditioned)
        own = self.run.remedies.get("scaling") if self.run and scaled < _STIFF_FOR_A_CRAWL else None
        # A steep slope at x hides how little f curves there, which shows at the bottom.
        shown = max(self.scales, self.bottom.survey.scales, key=lambda s: np.ptp(np.log(s[s > 0])))
        return self.write.scaling(shown, own) if is_mended and is_plain else None

    def _valley(self) -> Finding | None:
        values, directions = self.spectrum
        if not (self.is_stiff and len(values)):
            return None
        stiffest = directions[-1] * self.bottom.survey.scales / abs(values[-1]) ** 0.5
        return self.write.valley(self.path, stiffest, self.conditions[1])
