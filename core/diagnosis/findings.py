"""Each cause's sentence, picture and remedy."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np

from descent_lab.core.basics.arrays import Array, norm, norms, only
from descent_lab.core.basics.language import Words, tr_lazy, trn
from descent_lab.core.basics.notation import listed, number, plain_number
from descent_lab.core.diagnosis.descent import MEMORY, Foothold
from descent_lab.core.diagnosis.probes import Mismatch, wall_near
from descent_lab.core.diagnosis.terrain import Terrain, ratio
from descent_lab.core.diagnosis.verdict import Curve, Evidence, Finding, History, Remedy

_BARS, _PAIRS, _POINTS, _FEW = 12, 4, 41, 6
_DISTANCE, _CHANGE = tr_lazy("distance from where it stopped"), tr_lazy("change in f")
_TRAVELLED = tr_lazy("distance travelled from where it stopped")
_SLOPE = tr_lazy("f's slope")
_RESCALED = Remedy(tr_lazy("Race it rescaled"), "rescaled-bfgs")
_DIFFERENCES = Remedy(tr_lazy("Use differences of f"), "rescaled-bfgs", {"differences": True})
_RATES = {
    "rate-too-high": tr_lazy("The steps in {names} overshoot, so f does not settle.", names=""),
    "rate-too-low": tr_lazy("The steps in {names} are far shorter than f allows.", names=""),
    "batch-noise": tr_lazy("The batches disagree, and keep {names} jittering.", names=""),
}


@dataclass(frozen=True)
class Findings:
    """Writes up what was found at one point."""

    terrain: Terrain
    names: Sequence[str]
    at: Foothold

    def _named(self, weights: Array) -> "_Listed":
        """List the unknowns that have a fair part of the greatest weight."""
        weights = np.nan_to_num(abs(weights))
        return _Listed(tuple(compress(self.names, weights >= weights.max() / 5)))

    def _moving(self, move: Array) -> "_Listed":
        return self._named(ratio(move, self.at.survey.scales))

    def _section(self, label: Words, move: Array, low: float = -1.0, high: float = 1.0) -> Curve:
        lengths = np.linspace(low, high, _POINTS)
        heights = [self.terrain.height(self.at.x + length * move) for length in lengths]
        return Curve(label, lengths * norm(move), np.array(heights) - self.at.height)

    def _line(self, move: Array, low: float = -1.0, high: float = 1.0) -> Evidence:
        return Evidence(_DISTANCE, _CHANGE, (self._section("f", move, low, high),))

    def _way_down(self, path: Sequence[Foothold]) -> Curve:
        travelled = np.append(0, norms(np.diff([each.x for each in path], axis=0)).cumsum())
        heights = np.array([each.height for each in path])
        return Curve(tr_lazy("the way down"), travelled, heights - self.at.height)

    def wrong_gradient(self, found: Mismatch) -> Finding:
        names = [self.names[j] for j in found.unknowns]
        pairs = np.array([found.measured, found.claimed])
        sizes = np.nanmax(abs(pairs), axis=0, initial=0.0)
        # One far larger than the worst would flatten it, and one far smaller would not show.
        shown = np.flatnonzero((sizes[0] / 50 <= sizes) & (sizes <= 10 * sizes[0]))[:_PAIRS]
        places, (measured, claimed) = np.arange(len(shown), dtype=float), pairs[:, shown]
        bars = Curve(_SLOPE, places, measured), Curve(tr_lazy("gradient"), places, claimed)
        sentence = tr_lazy(
            "The gradient is wrong in {names}: for {name} it gives {claimed} where f's slope is "
            "{measured}.",
            names=_Listed(tuple(names[: found.wrong])),
            name=names[0],
            claimed=number(found.claimed[0], 4),
            measured=number(found.measured[0], 4),
        )
        evidence = Evidence(tr_lazy("unknown"), "∂f/∂x", bars, tuple(names[j] for j in shown))
        return Finding("wrong-gradient", sentence, evidence, _DIFFERENCES)

    def noise(self, weights: Array) -> Finding:
        survey = self.at.survey
        move = self.terrain.scattered(self.at.x, survey.scales * (10 * survey.noise) ** 0.5)
        move /= max(1, abs(float(self.at.gradient @ move)) / survey.noise / 10)
        for width in 1, 3, 10, 30:  # until a staircase shows a few stairs
            dots = self._section(tr_lazy("f, magnified"), width * move)._replace(is_dotted=True)
            if np.ptp(dots.y) > 6 * survey.noise:
                break
        sentence = tr_lazy(
            "f is rough by about {noise}, which hides the effect of small steps in {names}.",
            noise=number(survey.noise, 2),
            names=self._named(weights),
        )
        remedy = _RESCALED._replace(label=tr_lazy("Step over the noise"))
        return Finding("noise", sentence, Evidence(_DISTANCE, _CHANGE, (dots,)), remedy)

    def kink(
        self, move: Array, creased: Array, has_way_down: bool, path: Sequence[Foothold]
    ) -> Finding:
        """Write up a crease, and any `path` down along it, or it would look like a minimum."""
        names, remedy = self._named(creased), _RESCALED._replace(label=tr_lazy("Cross the crease"))
        if has_way_down:
            sentence = tr_lazy(
                "f has a crease or a jump in {names}, where a gradient is no guide.", names=names
            )
        else:
            sentence = tr_lazy(
                "Nothing lower was found, but f has a crease or a jump here in {names}, so its "
                "gradient need not vanish.",
                names=names,
            )
        evidence = self._line(move)
        if path and (rise := np.nanmax(evidence.curves[0].y)) > 0:
            wider = np.clip((self.at.height - path[-1].height) / rise, 1, 1e3)
            across = self._section(tr_lazy("across the crease"), wider * move)
            evidence = Evidence(_TRAVELLED, _CHANGE, (self._way_down(path), across))
        return Finding("kink", sentence, evidence, remedy if has_way_down else None)

    def scaling(self, scales: Array, remedy: Remedy | None) -> Finding:
        order = np.argsort(scales)[(scales <= 0).sum() :]
        shown = np.sort(order if len(order) <= _BARS else np.roll(order, _BARS // 2)[:_BARS])
        sentence = tr_lazy(
            "The unknowns are badly scaled: {wide} must move {ratio} times as far as {narrow} to "
            "change f as much.",
            wide=self.names[order[-1]],
            narrow=self.names[order[0]],
            ratio=number(float(f"{scales[order[-1]] / scales[order[0]]:.2g}"), 4),
        )
        label, names = tr_lazy("each unknown's scale"), tuple(self.names[j] for j in shown)
        bars = Curve(label, np.arange(len(shown), dtype=float), scales[shown])
        evidence = Evidence(tr_lazy("unknown"), label, (bars,), names, is_logarithmic=True)
        return Finding("scaling", sentence, evidence, remedy or _RESCALED)

    def valley(self, path: Sequence[Foothold], stiffest: Array, condition: float) -> Finding:
        sentence = tr_lazy(
            "It is in a narrow valley along {names}: even once rescaled, the "
            "Hessian's condition number is {condition} or more.",
            names=self._moving(path[-1].x - self.at.x),
            condition=number(condition, 2),
        )
        width = (2 * (self.at.height - path[-1].height)) ** 0.5
        across = self._section(tr_lazy("across the valley"), width * stiffest)
        evidence = Evidence(_TRAVELLED, _CHANGE, (self._way_down(path), across))
        remedy = _RESCALED._replace(label=tr_lazy("Learn the curvature"), steps=10_000)
        # With more unknowns than it remembers, that descent may crawl as the run did.
        if len(self.names) > MEMORY and not path[-1].is_last:
            objective = self.terrain.objective
            if objective.is_quadratic and objective.hessian_solve and not objective.proximal:
                remedy = Remedy(tr_lazy("Solve it by Newton's method"), "newton", steps=3)
            else:
                sentence = tr_lazy(
                    "{verdict} Any solver here may crawl in it without a penalty or better "
                    "unknowns.",
                    verdict=sentence,
                )
        return Finding("ill-conditioned", sentence, evidence, remedy)

    def stopped_early(self, path: Sequence[Foothold]) -> Finding:
        gap = number(self.at.height - path[-1].height, 3)
        names = self._moving(path[-1].x - self.at.x)
        sentence = tr_lazy("It stopped early: f falls by another {gap}.", gap=gap)
        if len(names.names) <= _FEW:
            sentence = tr_lazy(
                "It stopped early: f falls by another {gap} along {names}.", gap=gap, names=names
            )
        evidence = Evidence(_TRAVELLED, _CHANGE, (self._way_down(path),))
        remedy = _RESCALED._replace(label=tr_lazy("Run to the end"))
        return Finding("stopped-early", sentence, evidence, remedy)

    def plateau(self, move: Array, has_way_down: bool, brink: Array | None = None) -> Finding:
        """Write up level ground, which may be left by a move to the `brink` alone."""
        survey, evidence = self.at.survey, self._line(move, -0.5, 1.5)
        _, distances, changes, _ = evidence.curves[0]
        low, weights = np.nan_to_num(changes).argmin(), ratio(move, survey.sizes + abs(move))
        # Others move on the way down, but f is not level in those that it already feels.
        unfelt = weights * (ratio(self.at.x, survey.scales) ** 2 < -changes[low] / 1e4)
        names = self._named(unfelt if unfelt.any() else weights)
        sentence = (
            tr_lazy("It is on a plateau: f is level in {names}, but falls further on.", names=names)
            if has_way_down
            else tr_lazy(
                "It is on a plateau: f is level in {names}, so start elsewhere.", names=names
            )
        )
        remedy = _RESCALED._replace(label=tr_lazy("Cross the plateau")) if has_way_down else None
        if has_way_down and changes[low] < 0:
            between = changes[:low][distances[:low] > 0]
            if brink is not None and (between > -changes[low] / 20).any():  # a hill, not a plain
                evidence = self._line(brink, -0.5, 1.5)
            evidence = evidence._replace(ceiling=-2 * np.nanmin(evidence.curves[0].y))
        is_named = np.count_nonzero(move) <= _FEW
        if is_named and not has_way_down and changes[low] < -abs(self.at.height) / 10:
            x = self.at.x + move * distances[low] / norm(move)
            there = [f"{self.names[j]} = {number(x[j], 3)}" for j in move.nonzero()[0].tolist()]
            sentence = tr_lazy(
                "It is on a plateau: f is level in {names}, but lower at {point}. Start there.",
                names=names,
                point=_Listed(tuple(there)),
            )
        return Finding("plateau", sentence, evidence, remedy)

    def saddle(self, move: Array, is_bounded: bool) -> Finding:
        sentence = tr_lazy(
            "It is at a saddle or a maximum: f is level, but curves down along a change of "
            "{names}.",
            names=self._moving(move),
        )
        remedy = _RESCALED._replace(label=tr_lazy("Leave the saddle")) if is_bounded else None
        return Finding("saddle", sentence, self._line(move), remedy)

    def unidentifiable(self, move: Array) -> Finding:
        sentence = tr_lazy(
            "The minimum is not unique: f stays the same along a change of {names}. Hold one "
            "fixed, or add a penalty.",
            names=self._moving(move),
        )
        scales = self.at.survey.scales
        alone = move * only(int(np.nanargmax(abs(move / scales))), len(move))
        curves = [self._section(tr_lazy("along that change"), move)]
        if np.count_nonzero(abs(move / scales) > norm(np.nan_to_num(alone / scales)) / 5) > 1:
            curves.append(self._section(str(self._moving(alone)), alone))
        return Finding("unidentifiable", sentence, Evidence(_DISTANCE, _CHANGE, (*curves,)), None)

    def domain_edge(
        self, edge: Foothold, move: Array, weights: Array, has_way_down: bool
    ) -> Finding:
        sentence = tr_lazy(
            "f is undefined just beyond here, along {names}. Add bounds that keep it inside.",
            names=self._named(weights),
        )
        heaviest = np.argsort(-np.nan_to_num(abs(weights)), kind="stable")[:_PAIRS].tolist()
        walls = {j: wall for j in heaviest if (wall := self._wall(edge, j, abs(move[j])))}
        if (j := heaviest[0]) in walls:
            bounds = _Listed(tuple(walls[each][1] for each in sorted(walls)))
            sentence = tr_lazy(
                "f is undefined just beyond here. Add the bound {bound}.", bound=bounds
            )
            if len(walls) > 1:
                sentence = tr_lazy(
                    "f is undefined just beyond here. Add the bounds {bounds}.", bounds=bounds
                )
            label = tr_lazy("change in {name}", name=self.names[j])
            room = abs(self.at.x[j] - walls[j][0])
            reach = (room if room > abs(move[j]) / 1e3 else abs(move[j])) * only(j, len(move))
            evidence = self._line(reach, -2, 2)._replace(x_label=label)
        else:
            evidence = replace(self, at=edge)._line(move, -2, 2)
        remedy = _RESCALED._replace(label=tr_lazy("Keep to the domain")) if has_way_down else None
        return Finding("domain-edge", sentence, evidence, remedy)

    def _wall(self, edge: Foothold, j: int, reach: float) -> tuple[float, str] | None:
        """Return where f ends in one unknown, and the bound to add, unless it has one there."""
        if not (reach > 0 and (wall := wall_near(self.terrain, edge, j, 2 * reach))):
            return None
        side, limit = wall
        if not self.terrain.region.low[j] <= limit <= self.terrain.region.high[j]:
            return None
        if np.isnan(self.terrain.height(np.where(only(j, len(edge.x)), limit, edge.x))):
            # As log x has none at 0, f has no value on the wall, where a bound would put x.
            limit -= side * 10 ** (np.floor(np.log10(abs(limit) or reach)) - 9)
        return wall[1], f"{self.names[j]} {'≤' if side > 0 else '≥'} {plain_number(limit, 12)}"

    def unbounded(self, move: Array) -> Finding:
        sentence = tr_lazy(
            "f falls without end along {names}. Add bounds or a penalty, or start elsewhere.",
            names=self._moving(move),
        )
        reach = np.nanmax(abs(move) / (self.at.survey.sizes + 1e3 * self.at.survey.steps))
        return Finding("unbounded", sentence, self._line(move * min(1, 10 / reach), -0.1), None)

    def runaway(self, move: Array, has_start: bool) -> Finding:
        """Write up a valley that falls ever more gently, as where a decay turns into a line."""
        sentence = tr_lazy(
            "It has run off along {names}, where f only levels out. Start elsewhere or add bounds.",
            names=self._moving(move),
        )
        remedy = _RESCALED if has_start else None  # from there, shorter steps may keep to the fit
        return Finding("unbounded", sentence, self.unidentifiable(move).evidence, remedy)

    def rate(self, cause: str, run: History, weights: Array, bottom: Foothold) -> Finding:
        steps = np.flatnonzero(np.isfinite(run.heights))
        steps = steps[:: 1 + 2 * (len(steps) // 2000)]  # an odd stride keeps a zigzag
        label = tr_lazy("f above the lowest found")
        curve = Curve("f", steps.astype(float), run.heights[steps] - bottom.height)
        evidence = Evidence(tr_lazy("step k"), label, (curve,), is_logarithmic=True)
        sentence = replace(_RATES[cause], fields=(("names", self._named(weights)),))
        if cause == "rate-too-high" and run.instability:
            said, names = run.instability, self._named(weights)
            sentence = tr_lazy("{said} The steps in {names} overshoot.", said=said, names=names)
        return Finding(cause, sentence, evidence, run.remedies.get(cause, _RESCALED))


@dataclass(frozen=True)
class _Listed:
    """Names that are joined, or if many counted, in the language in which they are shown."""

    names: tuple[str, ...]

    def __str__(self) -> str:
        if len(self.names) <= _FEW:
            return listed(self.names, _FEW)
        return trn("{count:,} unknown", "{count:,} unknowns", len(self.names))


def undefined(terrain: Terrain, names: Sequence[str], x: Array) -> Finding:
    """Write up a point that has itself left f's domain."""

    def mends_alone(j: int) -> bool:
        tried = (np.where(only(j, len(x)), value, x) for value in (-x[j], 0.5))
        return any(np.isfinite(terrain.height(point)) for point in tried)

    lost = [name for name, value in zip(names, x, strict=True) if not np.isfinite(value)]
    if not lost and len(x) <= _BARS:
        lost = [name for j, name in enumerate(names) if mends_alone(j)]
    sentence = tr_lazy(
        "f is undefined here: a step in {names} has left its domain. Add bounds that keep it "
        "inside.",
        names=_Listed(tuple(lost or names)),
    )
    bars = Curve("x", np.arange(len(x[:_BARS]), dtype=float), x[:_BARS])
    evidence = Evidence(tr_lazy("unknown"), "x", (bars,), tuple(names[:_BARS]))
    return Finding("domain-edge", sentence, evidence, None)
