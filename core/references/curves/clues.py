"""What a fit's residuals show: waves, peaks, and whether it has missed.

Chance seldom hits one frequency among thousands, or nine peaks at once. So the periodogram of what
a fit leaves over gives the frequencies to try, and its greatest bumps show where a peak is missing.
"""

import math
from collections.abc import Iterator
from itertools import islice

import numpy as np

from descent_lab.core.basics.arrays import Array, norm
from descent_lab.core.basics.language import Words, tr_lazy
from descent_lab.core.formula import terms
from descent_lab.core.formula.terms import FUNCTIONS, Term, derivative, in_order, variable
from descent_lab.core.references.curves.curve import Curve
from descent_lab.core.references.curves.guesses import guesses

_WAVES = (FUNCTIONS["sin"], FUNCTIONS["cos"])
_LINES, _TUNED = 8, 300
"""So many lines of a periodogram are tried, in so many guesses."""
_OVERSAMPLING = 4
_BEYOND_CHANCE = 25
"""Noise has 1 in a periodogram on average, and this much at one frequency in e²⁵."""
_MOST_CYCLES = 20_000
"""Uneven rows can show more cycles than there are rows. Very few would show false ones."""


class Clues:
    """The waves and the peaks in a curve's formula. It is false if there are none."""

    @np.errstate(all="ignore")
    def __init__(self, curve: Curve) -> None:
        model = curve.model
        self._curve, parts = curve, in_order([model.term])
        unknowns = {variable(symbol): j for j, symbol in enumerate(model.symbols)}
        columns = set(map(variable, model.columns))

        def reads(term: Term) -> list[int]:
            return [unknowns[part] for part in in_order([term]) if part in unknowns]

        def varies(term: Term) -> bool:
            return not columns.isdisjoint(in_order([term]))

        self.waves: dict[int, _Wave] = {}
        """By the place of the unknown that sets the frequency."""
        for angle in (p.operands[0] for p in parts if p.operation in _WAVES):
            for j in reads(angle):
                if j not in self.waves and varies(slope := derivative(angle, model.symbols[j])):
                    self.waves[j] = _Wave(curve, angle, slope, j)
        self.waves = {j: wave for j, wave in self.waves.items() if np.ptp(wave.axis) > 0}

        shapes = [derivative(model.term, model.symbols[j]) for j in model.linear]
        peaks: dict[Term, dict[int, _Peak]] = {}
        for part in (p for p in parts if p.operation is terms.SUBTRACT):
            axis, place = sorted(part.operands, key=unknowns.__contains__)
            if place in unknowns and varies(axis) and not reads(axis):
                j = unknowns[place]
                for shape in [shape for shape in shapes if j in reads(shape)][:1]:
                    peaks.setdefault(axis, {})[j] = _Peak(curve, axis, shape, j, reads(shape))
        self._peaks = list(max(peaks.values(), key=len, default={}).values())

    def __bool__(self) -> bool:
        return bool(self.waves or self._peaks)

    def loudest(self, residuals: Array) -> float:
        """Return the share of the residuals' squares in one frequency, if it is beyond chance."""
        unit = residuals / norm(residuals)
        power = max((wave.periodogram(unit).max() for wave in self.waves.values()), default=0)
        return 2 * power / len(unit) if power > _BEYOND_CHANCE else 0.0

    def rows_to_see(self, residuals: Array) -> int:
        """Return on how many rows that frequency would stand out, or 0 if there is none."""
        share = self.loudest(residuals)
        return min(int(4 * _BEYOND_CHANCE / share), len(residuals)) if share else 0

    def followed(self, fit: Array | None, drawn: Array, generator: np.random.Generator) -> Array:
        """Return guesses that mend a fit or begin afresh. `drawn` supplies what no clue tells."""
        curve = self._curve
        left = curve.b - curve.b.mean()
        if fit is not None:
            left = np.nan_to_num(curve.b - curve.predicted(fit, curve.inputs))
        points = list(self._placed(fit, left, drawn, generator)) if self._peaks else []
        if self.waves:
            points.extend(self._tuned(fit, left, drawn[:_TUNED].copy(), generator))
        return curve.clipped(np.array(points))

    def _tuned(
        self, fit: Array | None, left: Array, points: Array, generator: np.random.Generator
    ) -> Array:
        count, weighted = len(points), self._curve.scaled(self._curve.scaled(left))
        retuned = generator.choice(list(self.waves), count)
        is_drawn = np.zeros(points.shape, bool) | (np.arange(count) % 4 == 0)[:, None]
        for j, wave in self.waves.items():
            lines = wave.lines(weighted)
            ranks = np.minimum(generator.geometric(0.35, count), len(lines)) - 1
            cycles = lines[ranks] / generator.choice([1, 2], count, p=[0.8, 0.2])  # sin² doubles
            if fit is not None:  # with no phase to fit, the next fringe may be the right one
                cycles[::3] = wave.cycles(fit[None])
            cycles += generator.normal(size=count) * 10 ** generator.uniform(-2, -0.5, count)
            wave.tune(points, cycles)
            is_drawn[np.ix_(retuned == j, wave.unknowns)] = True
        return points if fit is None else np.where(is_drawn, points, fit)

    def _placed(
        self, fit: Array | None, left: Array, drawn: Array, generator: np.random.Generator
    ) -> Iterator[Array]:
        peaks, b = self._peaks, self._curve.b
        for sign in (1, -1):
            for point in generator.choice(drawn, 4):
                above = sign * b - np.quantile(sign * b, generator.uniform(0.02, 0.4))
                bumps = _bumps(peaks[0].axis, above, generator)
                for peak, bump in zip(peaks, bumps, strict=False):
                    point = peak.moved(point, bump, drawn)
                yield point
            if fit is not None:
                for bump in islice(_bumps(peaks[0].axis, sign * left, generator), 2):
                    yield from (peak.moved(fit, bump, drawn) for peak in peaks)


class _Wave:
    """A sine or a cosine, whose frequency is counted in cycles over the whole of the data."""

    def __init__(self, curve: Curve, angle: Term, slope: Term, place: int) -> None:
        model, self._place = curve.model, place
        drawn = guesses(curve, 32, np.random.default_rng(0))
        self._at, inside = model.evaluator([angle, slope]), in_order([angle])
        self.unknowns = [j for j, name in enumerate(model.symbols) if variable(name) in inside]
        is_defined = np.isfinite(self._at(drawn, curve.inputs[-1:])).all(axis=(1, 2))
        axis = self._at(drawn[is_defined.argmax()], curve.inputs)[:, 1]
        self.axis = np.nan_to_num((axis - axis.min()) / np.ptp(axis))
        """From 0 to 1: what the angle grows in step with, such as t or 1/λ."""
        self._ends = curve.inputs[[self.axis.argmin(), self.axis.argmax()]]

    def cycles(self, points: Array) -> Array:
        return np.abs(np.diff(self._at(points, self._ends)[..., 0])[:, 0]) / (2 * np.pi)

    def tune(self, points: Array, cycles: Array) -> None:
        """Give each point its frequency, by Newton's steps that are exact for ω, f or a period."""
        values = points[:, self._place]
        for _ in range(3):
            turn, slope = np.diff(self._at(points, self._ends), axis=1)[:, 0].T
            values *= np.abs(2 * np.pi * cycles / turn) ** (turn / (values * slope))

    def periodogram(self, values: Array) -> Array:
        """Return |Σ values·exp(−2πi·f·axis)|², where f steps by 1/_OVERSAMPLING cycles.

        The rows are shared out on a fine grid, so that one FFT serves (Press and Rybicki, 1989).
        """
        gaps = np.diff(np.unique(self.axis))
        step = np.median(gaps[gaps < 1.5 * gaps.min()])
        most = max(len(gaps), min(len(gaps) ** 3 / 16, _MOST_CYCLES))
        if np.abs(gaps / step - np.round(gaps / step)).max() < 0.05:  # beyond this are aliases
            most = min(most, 0.5 / step)
        size = 2 ** int(np.ceil(np.log2(4 * _OVERSAMPLING * most)))
        shares, cells = np.modf(self.axis * size / _OVERSAMPLING)
        grid = np.bincount(cells.astype(int), values * (1 - shares), size)
        grid += np.bincount(cells.astype(int) + 1, values * shares, size)
        sums = np.fft.rfft(grid)[: int(_OVERSAMPLING * most) + 1]
        return np.asarray(np.abs(sums) ** 2 / np.sinc(np.arange(len(sums)) / size) ** 4)

    def lines(self, values: Array) -> Array:
        """Return the frequencies at which the periodogram peaks, from the strongest down."""
        power = self.periodogram(values / np.abs(values).max())
        beside = np.pad(power, 1)
        tops = np.where((power >= beside[:-2]) & (power >= beside[2:]), power, 0)
        return np.maximum(np.argsort(-tops)[:_LINES], 1) / _OVERSAMPLING


class _Peak:
    """A term that an unknown moves along an axis, as m does in a·exp(−(t − m)²/w²)."""

    def __init__(
        self, curve: Curve, axis: Term, shape: Term, place: int, unknowns: list[int]
    ) -> None:
        self._inputs, self._place, self._unknowns = curve.inputs, place, unknowns
        self._shape = curve.model.evaluator([shape])
        anywhere = np.ones(len(curve.model.names))
        self.axis = curve.model.evaluator([axis])(anywhere, curve.inputs)[:, 0]

    def moved(self, x: Array, bump: list[int], drawn: Array) -> Array:
        """Return x with this peak on a bump, in whichever drawn shape is most nearly as wide."""
        x, drawn = x.copy(), drawn.copy()
        drawn[:, self._place] = self.axis[bump[0]]
        top, side = self._shape(drawn, self._inputs[bump])[..., 0].T
        nearest = np.nan_to_num(np.abs(side / top - 0.5), nan=np.inf).argmin()
        x[self._unknowns] = drawn[nearest, self._unknowns]
        return x


def _bumps(axis: Array, values: Array, generator: np.random.Generator) -> Iterator[list[int]]:
    """Yield the rows of each bump's top and of its half height, from the highest down."""
    order = np.argsort(axis, kind="stable")
    places, reach = axis[order], int((len(axis) / 40) ** generator.random())
    sums = np.cumsum(np.pad(values[order], (reach + 1, reach)))
    heights = sums[2 * reach + 1 :] - sums[: -2 * reach - 1]
    while True:
        top = heights.argmax()
        distances = np.abs(places - places[top])
        side = np.where((heights < heights[top] / 2) & (distances > 0), distances, np.inf).argmin()
        yield [order[top], order[side]]
        heights = heights - np.nan_to_num(heights[top] * 0.5 ** (distances / distances[side]) ** 2)


PATTERN = tr_lazy(
    "The residuals follow a pattern, so the model or the search has missed something, and the "
    "error bars can't be trusted."
)
NOTHING = tr_lazy("The fit explains next to nothing, so the model or the search has missed.")
_SLIGHT = 0.02
"""Residuals below this share of the data's spread are too small to matter."""


@np.errstate(all="ignore")
def miss(curve: Curve, x: Array) -> Words | None:
    rows, residuals = len(curve.b), curve.at(x)
    pulls = curve.loss.slope(residuals)  # so an outlier counts as little as it does in the fit
    units = curve.scaled(np.ones(rows))
    level = np.average(curve.b, weights=np.square(units / units.max()))
    flat = curve.scaled(level - curve.b)
    last_digit = np.diff(np.unique(curve.b)).min(initial=np.inf)
    floor = max(
        _SLIGHT * norm(flat), 1e-9 * norm(curve.scaled(curve.b)), last_digit * norm(units) / 2
    )
    if rows < len(x) + 3 or not norm(pulls) > floor:
        return None
    if has_pattern(curve, pulls, clues := Clues(curve)):
        return PATTERN
    gain = 2 * (curve.total(flat) - curve.total(residuals)) / norm(pulls) ** 2
    # Among its many frequencies, a wave finds more in mere noise than other terms do.
    by_chance = 3 * len(x) + 4 * math.log(rows) * len(clues.waves)
    # To sit on a plateau is something, for a model with no constant of its own.
    slopes = curve.with_slopes(x)[1][:, curve.model.linear]
    is_plateau = norm(residuals) < 0.1 * norm(curve.scaled(curve.b)) and (slopes != 1).any(0).all()
    if gain < min(1 if clues.waves else 0.3, by_chance / rows) and not is_plateau:
        return NOTHING
    return None


def has_pattern(curve: Curve, residuals: Array, clues: Clues, share: float = 0.5) -> bool:
    """Say whether neighbours have that share in common, or one frequency holds it, beyond chance.

    Chance is that of random signs, so it doesn't matter whether the noise differs from row to row.
    """
    unit = residuals / norm(residuals)
    ties = np.random.default_rng(0).random(len(unit))  # a batch of replicates often errs together
    for column in curve.inputs.T:
        ordered = unit[np.lexsort((ties, column))]
        products = ordered[1:] * ordered[:-1]
        if products.sum() > max(share, 3.3 * norm(products)):
            return True
    return clues.loudest(unit) > share
