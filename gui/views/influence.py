"""Shows which rows sway the fit, and whether its residuals look normal."""

from collections.abc import Iterator

import numpy as np
from typing_extensions import override

from descent_lab.core.basics.arrays import Array, Indices
from descent_lab.core.basics.errors import Progress
from descent_lab.core.basics.language import tr, tr_lazy
from descent_lab.core.problems.problem import required
from descent_lab.core.references.fit import Fit
from descent_lab.gui.model.session import Session
from descent_lab.gui.plotting.images import MAX_POINTS, draw_data
from descent_lab.gui.plotting.layer import Layer
from descent_lab.gui.plotting.plot import Scales, StudyPlot
from descent_lab.gui.plotting.scales import Scale
from descent_lab.gui.plotting.strokes import DASHED
from descent_lab.gui.views.panel import Panel

_KIND = "diagnostic"
_NAMED = 3
"""So many of the rows that stand out are labelled."""

Points = dict[str, tuple[Array, Array]]
"""The places of the rows on each kind of plot."""


def _points_of(fit: Fit) -> Points:
    if (influence := fit.influence) is None or np.isnan(influence.studentised).all():
        return {}
    return {
        "leverage": (influence.leverages, influence.studentised),
        "cook": (fit.data.row_numbers.astype(float), influence.cooks_distances),
        "q-q": (influence.normal_quantiles(), influence.studentised),
    }


class InfluencePlot(StudyPlot[Points]):
    """Has a point for each row, and names those that stand out."""

    glides = False

    @property
    def _fit(self) -> Fit:
        return required(self.view_state.result.setup.fit)

    def kinds(self) -> dict[str, str]:
        """Return the plots to choose from. A class's residuals are not meant to be normal."""
        kinds = {"leverage": tr("Leverage"), "cook": tr("Cook's distance")}
        return kinds | {"q-q": tr("Q-Q plot")} if self._fit.data.loss.is_of_residuals else kinds

    @property
    def kind(self) -> str:
        return self.view_state.chosen(_KIND, self.kinds())

    def _points(self) -> tuple[Array, Array]:
        return self.found[self.kind]

    @property
    def _high_leverage(self) -> float:
        return 2 * float(required(self._fit.influence)[0].mean())

    @property
    def _high_distance(self) -> float:
        return 4 / len(self._points()[0])

    @override
    def placeholder_text(self) -> str:
        fit = self._fit

        def work(progress: Progress) -> Iterator[Points]:
            progress(tr("Working out the statistics"), None)
            yield _points_of(fit)

        if (found := self.study.get(fit, work)) is None:
            return self.study.failure or tr("Working out the statistics")
        return "" if found else tr("The fit leaves no residuals to judge, or A is too large.")

    @override
    def scales(self) -> Scales:
        residual = tr("studentised residual")
        across, up = {
            "leverage": (tr("leverage"), residual),
            "cook": (tr("row"), tr("Cook's distance")),
            "q-q": (tr("normal quantile"), residual),
        }[self.kind]
        xs, ys = (values[np.isfinite(values)] for values in self._points())
        right = self._high_leverage if self.kind == "leverage" else 0
        top = self._high_distance if self.kind == "cook" else 0
        return (
            Scale.around([0, xs.min(), xs.max(), right], 0.08, label=across),
            Scale.around([ys.min(initial=0), ys.max(initial=top)], 0.14, label=up),
        )

    @override
    def draw_still(self, layer: Layer) -> None:
        look, (xs, ys) = layer.look, self._points()
        _, _, distances = required(self._fit.influence)
        if self.kind == "leverage":
            layer.horizontal(0, look.muted)
            layer.vertical(self._high_leverage, look.muted, style=DASHED)
        elif self.kind == "cook":
            layer.horizontal(self._high_distance, look.muted, style=DASHED)
            if len(xs) <= MAX_POINTS:
                layer.segments((xs, 0), (xs, ys), look.rule)
        else:
            ends = layer.frame.x.spaced(2)
            layer.line(ends, ends, look.muted, 1, DASHED)
        is_known = np.isfinite(xs + ys)
        draw_data(layer, xs[is_known], ys[is_known], look.ink)
        sizes = np.abs(ys) if self.kind == "q-q" else distances
        self._name_rows(layer, np.argsort(-np.where(is_known, sizes, 0))[:_NAMED])

    def _name_rows(self, layer: Layer, points: Indices) -> None:
        (xs, ys), numbers, named = self._points(), self._fit.data.row_numbers, list[Array]()
        for point in points:
            x, y, place = xs[point], ys[point], layer.frame.place(xs[point], ys[point])
            is_clear = all(np.abs(place - other).max() > 24 * layer.look.scale for other in named)
            if layer.frame.holds(place) and is_clear:
                named.append(place)
                colour = layer.look.caution
                layer.text(str(numbers[point]), x, y, colour, (0.5, 1), 11, offset=(0, -5))


class InfluenceView(Panel):
    name, title = "influence", tr_lazy("Residual diagnostics")

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.plot = InfluencePlot(self.view_state, tr("Leverage, Cook's distance or the Q-Q plot"))
        self.kinds = self.chooser(_KIND, tr("The diagnostic to plot"), self.plot.kinds)
        self.lay_out({self.plot: 1}, [self.kinds])

    @override
    def caption(self) -> str:
        return {
            "leverage": tr("Dashed: twice the mean. Numbered rows sway the fit most."),
            "cook": tr("How far the fit would move without each row. Dashed: 4/rows."),
            "q-q": tr("Normal residuals lie along the dashed line."),
        }[self.plot.kind]
