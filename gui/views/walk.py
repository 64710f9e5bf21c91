"""This module walks through one training step of the worked example, stage by stage."""

from functools import partial

from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QColor, QPainter
from typing_extensions import override

from descent_lab.core.basics.arrays import Array
from descent_lab.core.basics.language import tr, tr_lazy
from descent_lab.core.problems.networks.backprop import Stage, WorkedExample, decimals
from descent_lab.core.problems.problem import required
from descent_lab.core.running.results import Result
from descent_lab.gui.model.session import Session
from descent_lab.gui.model.view_state import ViewState
from descent_lab.gui.plotting.frame import Frame
from descent_lab.gui.plotting.layer import Layer
from descent_lab.gui.plotting.plot import Plot
from descent_lab.gui.plotting.runs import selected_x
from descent_lab.gui.style.typeset import draw_lines
from descent_lab.gui.views.network_layout import edges_between, unit_places
from descent_lab.gui.views.panel import Panel
from descent_lab.gui.widgets.basic import tool, with_keys

_STAGE, _WEIGHT = "phase", "weight"
_STAGES = tuple(map(str, range(6)))


class WalkPlot(Plot):
    """This plot draws the small network with its numbers, over the working of one stage."""

    glides = False

    def __init__(self, view_state: ViewState) -> None:
        super().__init__(view_state, tr("The network, and the working of one training step"))
        self.weight_boxes: list[QRectF] = []
        """Where the screen shows each weight's label."""

    @property
    def _example(self) -> WorkedExample:
        return required(self.view_state.problem.worked_example)

    def weight_options(self) -> dict[str, str]:
        """Return the weights whose chain rule can be shown, with their labels."""
        names = enumerate(self._example.names)
        return {"none": tr("chain rule…")} | {str(index): f"∂E/∂{name}" for index, name in names}

    def working(self) -> Stage:
        """Return the chosen weight's chain rule, or else the current stage of the step."""
        view_state, example, x = self.view_state, self._example, selected_x(self.view_state)
        if (weight := view_state.chosen(_WEIGHT, self.weight_options())) != "none":
            return example.explain_weight(x, int(weight))
        index = int(view_state.chosen(_STAGE, _STAGES))
        stage = (*example.walk(x), example.update(x, selected_x(view_state, ahead=1)))[index]
        title = tr(
            "{stage} of {stages}  ·  {title}",
            stage=index + 1,
            stages=len(_STAGES),
            title=stage.title,
        )
        return stage._replace(title=title)

    @override
    def draw_moving(self, layer: Layer) -> None:
        rect, look, working = layer.frame.rect, layer.look, self.working()
        split, line = 0.57 * rect.height(), 20 * look.scale
        # Each unit sits a quarter of the way in, with two lines of figures outside it.
        margin = max(-0.3 * line, 4.5 * line - split / 2)
        area = QRectF(0, 0, rect.width(), split).adjusted(2.25 * line, margin, -2.7 * line, -margin)
        places, size = (
            unit_places(self._example.sizes, area),
            min(12, rect.width() / look.scale / 48),
        )
        self._draw_weights(layer, edges_between(places), working.lit, size)
        self._draw_units(layer, places, size)
        layer.text(working.title, 4, split, look.accent, (0, 0), 13, bold=True)

        def paint(painter: QPainter) -> None:
            painter.setPen(QColor(look.ink))
            draw_lines(
                painter, working.lines, rect.adjusted(4, split + line, -4, 0), 15 * look.scale
            )

        layer.picture(paint)

    def _draw_weights(self, layer: Layer, edges: Array, lit: tuple[int, ...], size: float) -> None:
        look, entry, x = layer.look, self.view_state.selected, selected_x(self.view_state)
        bright = look.colour(entry.run.colour) if entry else look.accent
        colours = [bright if index in lit else look.rule for index in range(len(edges))]
        for index, ends in enumerate(edges):
            layer.line(ends[:, 0], ends[:, 1], colours[index], 3 if index in lit else 1.6)
        boxes = []
        for index, (tail, tip) in enumerate(edges):
            # Crossing edges are labelled short of where they cross.
            across, up = tail + (tip - tail) * (0.5 if tail[1] == tip[1] else 0.68)
            words = f"{self._example.names[index]} {decimals(x[index], 6)}"
            boxes.append(
                layer.text(words, across, up, size=size, plate=look.paper, edge=colours[index])
            )
        if layer is self.moving:
            self.weight_boxes = [box.adjusted(-4, -2, 4, 2) for box in boxes]

    def _draw_units(self, layer: Layer, places: list[Array], size: float) -> None:
        example, look, x = self._example, layer.look, selected_x(self.view_state)
        outputs, layers = example.signals(x).outputs, example.layers(x)
        for depth, units in enumerate(places):
            layer.points(units[:, 0], units[:, 1], look.panel, 14, edge=look.ink)
            for unit, (across, up) in enumerate(units):
                layer.text(example.unit_names[depth][unit], across, up, size=13)
                output, outward = decimals(outputs[depth][0, unit]), 1 if unit else -1
                words = output if depth else f"{outputs[depth][0, unit]:.8g}"
                layer.text(words, across, up, size=size, offset=(0, 23 * outward))
                if depth:
                    bias = tr("bias {bias:.6g}", bias=layers[depth - 1].biases[unit])
                    layer.text(bias, across, up, look.muted, size=size, offset=(0, 36 * outward))

    @override
    def press(self, frame: Frame, where: QPointF) -> bool:
        hit = next((i for i, box in enumerate(self.weight_boxes) if box.contains(where)), "none")
        self.view_state.choose(_WEIGHT, str(hit))
        return True


class WalkView(Panel):
    """This view steps through backpropagation as one would work it by hand."""

    name, title = "walk", tr_lazy("Network")
    has_stages = True

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.plot = WalkPlot(self.view_state)
        back, on = partial(self.advance, -1), partial(self.advance, 1)
        tip = with_keys(tr("The next stage of this step"), ".")
        self.next_stage = tool(tr("Next stage ›"), tip, on, "link")
        options = [
            self.chooser(_WEIGHT, tr("Show one weight's chain rule"), self.plot.weight_options),
            tool(tr("‹ Back"), with_keys(tr("The stage before"), ","), back, "link"),
            self.next_stage,
        ]
        self.lay_out({self.plot: 1}, options)

    @staticmethod
    @override
    def applies(result: Result) -> bool:
        return result.setup.problem.worked_example is not None

    @override
    def hint(self) -> str:
        return tr("Click a weight for its chain rule.")

    @override
    def advance(self, steps: int) -> None:
        view_state, count = self.view_state, len(_STAGES)
        place = view_state.step * count + int(view_state.chosen(_STAGE, _STAGES)) + steps
        step, stage = divmod(min(max(place, 0), (view_state.steps + 1) * count - 1), count)
        view_state.wants_step.emit(step)
        view_state.choose(_WEIGHT, "none")
        view_state.choose(_STAGE, str(stage))
