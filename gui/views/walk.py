"""Walks through one training step of the worked example, stage by stage."""

from itertools import product
from typing import cast

import numpy as np
from PySide6.QtCore import QPointF, QRectF
from typing_extensions import override

from descent_lab.core.basics.arrays import Array, norm
from descent_lab.core.basics.language import tr, tr_lazy
from descent_lab.core.problems.networks.backprop import WorkedExample
from descent_lab.core.problems.networks.working import (
    BACK_TO_HIDDEN,
    BACK_TO_OUTPUT,
    ERROR,
    STAGES,
    UPDATE,
    TrainingStage,
    Working,
)
from descent_lab.gui.model.session import Session
from descent_lab.gui.model.view_state import ViewState
from descent_lab.gui.plotting.layer import Layer
from descent_lab.gui.plotting.plot import Plot
from descent_lab.gui.plotting.runs import selected_x
from descent_lab.gui.plotting.scales import Frame
from descent_lab.gui.plotting.strokes import DASHED
from descent_lab.gui.views.panel import Panel
from descent_lab.gui.views.phases import draw_phase_title, draw_working, phase_buttons

_WIDTH, _HEIGHT, _RADIUS, _TYPE = 620, 400, 38, 17
_COLUMNS, _ROWS = (40, 245, 450, 578), (88, 312)
"""The inputs, the hidden units, the outputs and the targets lie here, in a drawing of that size."""
_ERRORS_ACROSS = 530


class Diagram:
    """A diagram fills an area with the network as it stands at one stage of a step."""

    def __init__(self, layer: Layer, area: QRectF, working: Working, stage: int) -> None:
        self._layer, self._working, self._stage = layer, working, stage
        self._zoom = min(area.width() / _WIDTH, area.height() / _HEIGHT)
        self._centre = np.array([area.center().x(), area.center().y()])
        self._size = _TYPE * self._zoom / layer.look.scale
        self._forward, self._backward = layer.look.accent, layer.look.colour(1)

    def draw(self, lit: tuple[int, ...], is_backward: bool) -> list[QRectF]:
        """Draw it with arrows along the `lit` weights, and return where each weight's label is."""
        labels = self._draw_weights(lit, is_backward)
        self._draw_targets()
        for column, unit in product(range(3), range(2)):
            self._draw_unit(column, unit)
        return labels

    def _pixel(self, across: float, down: float) -> Array:
        pixel: Array = self._centre + self._zoom * np.array(
            [across - _WIDTH / 2, down - _HEIGHT / 2]
        )
        return pixel

    def _write(self, words: str, across: float, down: float, colour: str = "") -> None:
        """Write in the diagram's type, or smaller if a figure would be wider than a unit."""
        layer, (x, y) = self._layer, self._pixel(across, down)
        fit = min(1, 1.9 * _RADIUS * self._zoom / layer.text_width(words, self._size))
        layer.text(words, x, y, colour, size=fit * self._size)

    def _annotate(self, words: str, across: float, down: float, colour: str) -> None:
        x, y = self._pixel(across, down)
        self._layer.text(words, x, y, colour, size=self._size)

    def _draw_weights(self, lit: tuple[int, ...], is_backward: bool) -> list[QRectF]:
        layer, look, working = self._layer, self._layer.look, self._working
        bright, labels = self._backward if is_backward else self._forward, []
        for index, (column, unit, source) in enumerate(product(range(2), repeat=3)):
            tail = self._pixel(_COLUMNS[column], _ROWS[source])
            tip = self._pixel(_COLUMNS[column + 1], _ROWS[unit])
            rim = (tip - tail) * (_RADIUS + 2) * self._zoom / norm(tip - tail)
            start, end = (tip - rim, tail + rim) if is_backward else (tail + rim, tip - rim)
            colour = bright if index in lit else look.rule
            if index in lit and self._stage != UPDATE:
                layer.arrow(start, end, colour, 2.4)
            else:
                layer.segments(start, end, colour, 1.6)
            # Crossing edges are labelled past where they cross, and level ones clear of the arrow.
            if unit == source:
                place = (tail + tip) / 2 + (0, (18 if unit else -18) * self._zoom)
            else:
                place = tail + 0.66 * (tip - tail)
            labels.append((index, place))
        return [
            layer.text(
                f"{working.example.names[index]} = {working.brief(working.x[index])}",
                place[0],
                place[1],
                look.ink if index in lit else look.muted,
                size=0.9 * self._size,
                plate=look.paper,
            )
            for index, place in labels
        ]

    def _draw_unit(self, column: int, unit: int) -> None:
        layer, look, working, stage = self._layer, self._layer.look, self._working, self._stage
        across, down, outward = _COLUMNS[column], _ROWS[unit], 1 if unit else -1
        is_known, is_new = column <= stage + 1, column == stage + 1
        x, y = self._pixel(across, down)
        radius = _RADIUS * self._zoom / look.scale
        layer.points([x], [y], look.panel, radius, edge=self._forward if is_new else look.muted)
        self._write(working.example.unit_names[column][unit], across, down - 13, look.muted)
        output = working.brief(working.outputs[column][unit]) if is_known else "?"
        self._write(output, across, down + 8, self._forward if is_new else look.ink)
        if not column:
            return
        bias = tr("bias {bias}", bias=working.brief(working.layers[column - 1].biases[unit]))
        self._annotate(bias, across, down + 52 * outward, look.muted)
        if stage >= (BACK_TO_HIDDEN if column == 1 else BACK_TO_OUTPUT):
            delta = working.brief(working.deltas[column - 1][unit])
            self._annotate(f"δ = {delta}", across, down + 75 * outward, self._backward)

    def _draw_targets(self) -> None:
        layer, look, working = self._layer, self._layer.look, self._working
        across, colour = _COLUMNS[-1], self._backward if self._stage == ERROR else look.muted
        for unit, down in enumerate(_ROWS):
            output, target = self._pixel(_COLUMNS[-2], down), self._pixel(across, down)
            layer.segments(output, target, colour, 1.6, DASHED)
            left, top = self._pixel(across - _RADIUS, down - 28)
            right, bottom = self._pixel(across + _RADIUS, down + 28)
            layer.box((left, right), (top, bottom), look.grid)
            self._write(tr("target"), across, down - 13, look.muted)
            self._write(working.brief(working.targets[unit]), across, down + 8)
        if self._stage >= ERROR:
            total = f"E = {working.brief(working.errors.sum())}"
            self._annotate(total, _ERRORS_ACROSS, _HEIGHT / 2, self._backward)


_STAGE, _WALKED_STEP, _WEIGHT, _ALL_DIGITS = "phase", "walked", "weight", "all-digits"
_STEPS_WALKED_IN_A_TALK = 3


def _example(view_state: ViewState) -> WorkedExample:
    return cast(WorkedExample, view_state.problem.training)


class WalkPlot(Plot):
    """Draws the small network with its numbers, beside the working of one stage."""

    glides = False

    def __init__(self, view_state: ViewState) -> None:
        super().__init__(view_state, tr("The network, and the working of one training step"))
        self.weight_boxes: list[QRectF] = []
        """Where the screen shows each weight's label."""

    def weight_options(self) -> dict[str, str]:
        """Return the weights whose chain rule can be shown, with their labels."""
        names = enumerate(_example(self.view_state).names)
        return {"none": tr("chain rule…")} | {str(index): f"∂E/∂{name}" for index, name in names}

    @property
    def phase_index(self) -> int:
        """Return the stage of the walk. A later step that playback reached is shown whole."""
        view_state, stages = self.view_state, [str(index) for index in range(STAGES)]
        usual, step = str(UPDATE if view_state.step else 0), view_state.step
        has_walked = any(switch.startswith(_WALKED_STEP) for switch in view_state.switches)
        if has_walked and not view_state.is_on(f"{_WALKED_STEP}={step}"):
            return int(usual)
        return int(view_state.chosen(_STAGE, [usual, *stages]))

    @property
    def _weight(self) -> int | None:
        weight = self.view_state.chosen(_WEIGHT, self.weight_options())
        return None if weight == "none" else int(weight)

    def _working(self) -> Working:
        view_state = self.view_state
        example = _example(view_state)
        return Working(example, selected_x(view_state), view_state.is_on(_ALL_DIGITS))

    def stage(self) -> TrainingStage:
        """Return the chosen weight's chain rule, or else the current stage of the step."""
        if self._weight is not None:
            return self._working().explain_weight(self._weight)
        return self._working().stage(self.phase_index, selected_x(self.view_state, ahead=1))

    @override
    def draw_moving(self, layer: Layer) -> None:
        rect, look, stage = layer.frame.rect, layer.look, self.stage()
        index = self.phase_index if self._weight is None else BACK_TO_HIDDEN
        is_counted = self._weight is None and not self.view_state.result.experiment.stages
        rest = draw_phase_title(layer, rect, stage.title, (index, STAGES) if is_counted else None)
        network, sums = QRectF(rest), QRectF(rest)
        if rest.width() > 1.4 * rest.height():
            network.setWidth(0.58 * rest.width())
            sums.adjust(0.61 * rest.width(), 0, -0.01 * rest.width(), 0)
        else:
            network.setHeight(0.52 * rest.height())
            sums.setTop(network.bottom())
        is_backward = index in (BACK_TO_OUTPUT, BACK_TO_HIDDEN)
        labels = Diagram(layer, network, self._working(), index).draw(stage.lit, is_backward)
        if layer is self.moving:
            self.weight_boxes = [box.adjusted(-4, -2, 4, 2) for box in labels]
        draw_working(layer, sums, stage.lines, 28, look.ink)

    @override
    def press(self, frame: Frame, where: QPointF) -> bool:
        if self.view_state.hidden_after is not None:
            return False
        hit = next((i for i, box in enumerate(self.weight_boxes) if box.contains(where)), "none")
        self.view_state.choose(_WEIGHT, str(hit))
        return True


class WalkView(Panel):
    name, title = "walk", tr_lazy("Network")
    has_phases = True
    stands_alone = True  # the step's equations and the curves would give the answers away

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.plot = WalkPlot(self.view_state)
        options = [
            self.chooser(_WEIGHT, tr("Show one weight's chain rule"), self.plot.weight_options),
            self.toggle(_ALL_DIGITS, tr("All digits"), tr("Write eight or nine decimals.")),
            *phase_buttons(self),
        ]
        self.lay_out({self.plot: 1}, options)

    @property
    @override
    def phase_index(self) -> int:
        return self.plot.phase_index

    @override
    def hint(self) -> str:
        return "" if self.is_held else tr("Click a weight for its chain rule.")

    @override
    def advance(self, steps: int) -> None:
        view_state = self.view_state
        step, stage = divmod(max(view_state.step * STAGES + self.phase_index + steps, 0), STAGES)
        is_next_step = step > view_state.step
        if view_state.look.is_projected and is_next_step and step >= _STEPS_WALKED_IN_A_TALK:
            # A clicker has no End key, so it goes on to steps 10, 100 and so on.
            step, stage = 10 ** len(str(view_state.step)), UPDATE
        if step > view_state.steps:
            step, stage = view_state.steps, UPDATE
        view_state.wants_step.emit(step)
        for key, option in ((_WEIGHT, "none"), (_WALKED_STEP, step), (_STAGE, stage)):
            view_state.choose(key, str(option))
