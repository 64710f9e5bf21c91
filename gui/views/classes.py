"""What a classifier decides, and where it is wrong."""

from itertools import combinations

import numpy as np
from PySide6.QtCore import QRectF

from descent_lab.core.basics.notation import percent
from descent_lab.core.problems.problem import required
from descent_lab.core.running.results import Result
from descent_lab.gui.model.session import Session
from descent_lab.gui.plotting.annotations import draw_key
from descent_lab.gui.plotting.axes import Axis
from descent_lab.gui.plotting.canvas import Canvas
from descent_lab.gui.plotting.markers import shape_of
from descent_lab.gui.plotting.plot import Plot
from descent_lab.gui.style.look import Look, mix
from descent_lab.gui.views.network import shown_x
from descent_lab.gui.views.panel import Panel

_FEATURES = "features"
_GRID = 110


def _class_colour(look: Look, index: int) -> str:
    """From the far end of the palette, which solvers reach last."""
    return look.colour((6, 4, 2)[index % 3])


class RegionsPlot(Plot):
    has_grid = False

    def pair_options(self) -> dict[str, str]:
        names = required(self.view_state.problem.classifier).feature_names
        pairs = reversed(list(combinations(range(len(names)), 2)))
        return {f"{i},{j}": f"{names[i]} × {names[j]}".replace(" (cm)", "") for i, j in pairs}

    @property
    def pair(self) -> tuple[int, int]:
        first, second = self.view_state.chosen(_FEATURES, self.pair_options()).split(",")
        return int(first), int(second)

    def axes(self) -> tuple[Axis, Axis]:
        problem = required(self.view_state.problem.classifier)
        across, up = (
            Axis.around(problem.features[:, index], label=problem.feature_names[index])
            for index in self.pair
        )
        return across, up

    def draw_live(self, canvas: Canvas) -> None:
        canvas.layer("regions", (self.revision, self.view_state.step), self._draw_regions)
        canvas.layer("flowers", self.revision, self._draw_samples)
        problem = required(self.view_state.problem.classifier)
        wrong = problem.predict(shown_x(self.view_state), problem.features) != problem.labels
        points = canvas.place(*problem.features[wrong][:, self.pair].T)
        canvas.marks(points, "", 7, edge=canvas.look.alarm)

    def _draw_regions(self, canvas: Canvas) -> None:
        problem, look = required(self.view_state.problem.classifier), canvas.look
        middles = (np.arange(_GRID) + 0.5) / _GRID
        across, up = (axis.low + axis.span * middles for axis in (canvas.x, canvas.y))
        classes = problem.regions(shown_x(self.view_state), self.pair, (across, up))
        indices = range(len(problem.class_names))
        tints = [mix(look.paper, _class_colour(look, index), 0.2).getRgb() for index in indices]
        canvas.picture(np.array(tints, dtype=np.uint8)[classes], canvas.frame, smooth=True)

    def _draw_samples(self, canvas: Canvas) -> None:
        problem = required(self.view_state.problem.classifier)
        points = canvas.place(*problem.features[:, self.pair].T)
        for index, name in enumerate(problem.class_names):
            colour, own = _class_colour(canvas.look, index), problem.labels == index
            canvas.marks(points[own & ~problem.is_test], colour, 3.2, shape_of(index))
            canvas.marks(points[own & problem.is_test], "", 3, shape_of(index), edge=colour)
            draw_key(canvas, index, name, colour, shape_of(index), None)


class ConfusionPlot(Plot):
    has_axes = False

    def draw_live(self, canvas: Canvas) -> None:
        problem, look, frame = (
            required(self.view_state.problem.classifier),
            canvas.look,
            canvas.frame,
        )
        counts, names = problem.confusion(shown_x(self.view_state)), problem.class_names
        line = 16 * look.scale
        cell = min((frame.width() - 2 * line) / len(names), 3.2 * line, frame.height() / 6)
        left = frame.center().x() - cell * len(names) / 2 + 0.6 * line
        top = frame.center().y() - cell * len(names) / 2
        middle = left + cell * len(names) / 2
        canvas.text("Test rows", middle, top - 3 * line, bold=True)
        canvas.text("predicted as", middle, top - 1.7 * line, look.muted, size=11)
        for index in range(len(names)):
            along, colour = cell * (index + 0.5), _class_colour(look, index)
            heads = [(left + along, top - 0.6 * line), (left - 0.6 * line, top + along)]
            canvas.marks(heads, colour, 4.5, shape_of(index))
        for (true, predicted), count in np.ndenumerate(counts):
            box = QRectF(left + cell * predicted, top + cell * true, cell - 2, cell - 2)
            share = count / counts[true].sum()
            tone = look.accent if true == predicted else look.alarm
            canvas.painter.fillRect(box, mix(look.panel, tone, 0.15 * bool(count) + 0.3 * share))
            canvas.text(str(count), box.center().x(), box.center().y(), size=13)
        right = f"{percent(counts.trace() / counts.sum())} right"
        canvas.text(right, middle, top + cell * len(names) + line)


class ClassesView(Panel):
    name, title = "classes", "Classes"
    side_by_side = True

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.regions = RegionsPlot(self.view_state, "Decision regions over two features")
        self.confusion = ConfusionPlot(self.view_state, "Confusion matrix of the test rows")
        features = self.chooser(_FEATURES, "The two features to plot", self.regions.pair_options)
        self.lay_out({self.regions: 3, self.confusion: 1}, [features])

    @staticmethod
    def applies(result: Result) -> bool:
        return result.setup.problem.classifier is not None

    def caption(self) -> str:
        entry = self.view_state.selected
        return f"{entry.label if entry else 'The start'}. Ringed: wrong. Hollow: test."
