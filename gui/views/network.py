"""A network's units and weights. For the worked example, one training step in stages."""

from functools import partial
from itertools import pairwise

import numpy as np
from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QColor

from descent_lab.core.problems.problem import required
from descent_lab.core.basics.arrays import Array
from descent_lab.core.problems.networks import backprop
from descent_lab.core.problems.networks.backprop import WorkedExample, decimals
from descent_lab.core.problems.problem import required
from descent_lab.core.running.results import Result
from descent_lab.gui.model.session import Session
from descent_lab.gui.model.view_state import ViewState
from descent_lab.gui.plotting.canvas import Canvas
from descent_lab.gui.plotting.plot import Plot
from descent_lab.gui.style.look import mix
from descent_lab.gui.style.typeset import draw_lines
from descent_lab.gui.views.panel import Panel
from descent_lab.gui.widgets.basic import tool

_PHASE, _WEIGHT = "phase", "weight"
_PHASES = tuple(map(str, range(6)))
_STRENGTHS = 6
_MAX_EDGES = 1200


def shown_x(view_state: ViewState, ahead: int = 0) -> Array:
    entry = view_state.selected
    return entry.trace.state(view_state.step + ahead).x if entry else view_state.result.setup.start


def _unit_places(sizes: tuple[int, ...], area: QRectF) -> list[Array]:
    xs = np.linspace(area.left(), area.right(), len(sizes))
    return [
        np.column_stack(
            [np.full(count, x), area.top() + area.height() * (np.arange(count) + 0.5) / count]
        )
        for x, count in zip(xs, sizes, strict=True)
    ]


def _edges(places: list[Array]) -> Array:
    """In the order of the weights in x."""
    pairs = (
        np.broadcast_arrays(before[None], after[:, None]) for before, after in pairwise(places)
    )
    return np.concatenate([np.stack(pair, axis=2).reshape(-1, 2, 2) for pair in pairs])


class WeightsPlot(Plot):
    has_axes = False

    def draw_live(self, canvas: Canvas) -> None:
        canvas.layer("weights", (self.revision, self.view_state.step), self._draw_weights)

    def _draw_weights(self, canvas: Canvas) -> None:
        problem, look = required(self.view_state.problem.training), canvas.look
        inputs, outputs = problem.unit_names[0], problem.unit_names[-1]
        left, right = (max(map(canvas.width_of, names)) + 16 for names in (inputs, outputs))
        places = _unit_places(problem.sizes, canvas.frame.adjusted(left, 4, -right, -4))
        edges = _edges(places)
        weights = shown_x(self.view_state)[: len(edges)]
        strongest = np.argsort(np.abs(weights))[-_MAX_EDGES:]
        edges, weights = edges[strongest], weights[strongest]
        strengths = np.ceil(np.abs(weights) / max(np.abs(weights).max(), 1e-300) * _STRENGTHS)
        for strength in range(1, _STRENGTHS + 1):
            share = strength / _STRENGTHS
            for sign, colour in ((1, look.accent), (-1, look.alarm)):
                chosen = edges[(strengths == strength) & (np.sign(weights) == sign)]
                width = 0.7 if share <= 0.5 else 2.4 * share
                canvas.segments(chosen, mix(look.paper, colour, 0.05 + 0.95 * share**1.3), width)
        for units in places:
            radius = min(7, 0.36 * canvas.frame.height() / len(units) / look.scale)
            canvas.marks(units, look.paper, round(radius, 1), edge=look.ink)
        for names, units, side in ((inputs, places[0], 1), (outputs, places[-1], 0)):
            for name, (x, y) in zip(names, units, strict=True):
                canvas.text(name, x + 12 - 24 * side, y, anchor=(side, 0.5))


class NetworkView(Panel):
    name, title = "network", "Network"

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.plot = WeightsPlot(
            self.view_state, "The network, with weights as the strength of edges"
        )
        self.lay_out({self.plot: 1}, [])

    @staticmethod
    def applies(result: Result) -> bool:
        return result.setup.problem.training is not None and not WalkView.applies(result)

    def caption(self) -> str:
        entry = self.view_state.selected
        return f"{entry.label if entry else 'The start'}: blue weights are positive, red negative."


class WalkPlot(Plot):
    has_axes = False

    def __init__(self, view_state: ViewState) -> None:
        super().__init__(view_state, "The network, and the working of one training step")
        self.weight_boxes: list[QRectF] = []

    @property
    def problem(self) -> WorkedExample:
        return required(self.view_state.problem.worked_example)

    def weight_options(self) -> dict[str, str]:
        names = enumerate(self.problem.names)
        return {"none": "chain rule…"} | {str(index): f"∂E/∂{name}" for index, name in names}

    def working(self) -> backprop.Stage:
        """The chosen weight's chain rule, or else the current stage of the step."""
        view_state, problem, x = self.view_state, self.problem, shown_x(self.view_state)
        if (weight := view_state.chosen(_WEIGHT, self.weight_options())) != "none":
            return problem.explain_weight(x, int(weight))
        phase = int(view_state.chosen(_PHASE, _PHASES))
        found = (*problem.walk(x), problem.update(x, shown_x(view_state, ahead=1)))[phase]
        return found._replace(title=f"{phase + 1} of {len(_PHASES)}  ·  {found.title}")

    def draw_live(self, canvas: Canvas) -> None:
        canvas.layer("walk", (self.revision, self.view_state.step), self._draw_walk)

    def _draw_walk(self, canvas: Canvas) -> None:
        frame, line, working = canvas.frame, 20 * canvas.look.scale, self.working()
        split = frame.top() + 0.57 * frame.height()
        self._draw_network(
            canvas,
            QRectF(frame.left(), frame.top(), frame.width(), split - frame.top()),
            working.lit,
        )
        canvas.text(
            working.title, frame.left() + 4, split, canvas.look.accent, (0, 0), 13, bold=True
        )
        canvas.painter.setPen(QColor(canvas.look.ink))
        area = QRectF(
            frame.left() + 4, split + line, frame.width() - 8, frame.bottom() - split - line
        )
        draw_lines(canvas.painter, working.lines, area, 15 * canvas.look.scale)

    def _draw_network(self, canvas: Canvas, area: QRectF, lit: tuple[int, ...]) -> None:
        problem, look, x = self.problem, canvas.look, shown_x(self.view_state)
        entry, line = self.view_state.selected, 15 * look.scale
        bright = look.colour(entry.run.colour) if entry else look.accent
        # Each unit sits a quarter of the way in, with two lines of figures outside it.
        inset = max(-0.4 * line, 6 * line - area.height() / 2)
        size = min(12, area.width() / look.scale / 48)
        places = _unit_places(problem.sizes, area.adjusted(3 * line, inset, -3.6 * line, -inset))
        edges, boxes = _edges(places), []
        for index, ends in enumerate(edges):
            canvas.line(ends, bright if index in lit else look.rule, 3 if index in lit else 1.6)
        for index, (tail, tip) in enumerate(edges):
            # Crossing edges are labelled short of where they cross.
            middle = tail + (tip - tail) * (0.5 if tail[1] == tip[1] else 0.68)
            words = f"{problem.names[index]} {decimals(x[index], 6)}"
            box = QRectF(0, 0, canvas.width_of(words, size) + 8, 1.15 * line)
            box.moveCenter(QPointF(*middle))
            canvas.plate(box, 1, bright if index in lit else look.rule)
            canvas.text(words, middle[0], middle[1], size=size)
            boxes.append(box)
        if canvas.layers is not None:
            self.weight_boxes = boxes
        values, layers = problem.signals(x).outputs, problem.layers(x)
        for depth, units in enumerate(places):
            canvas.marks(units, look.panel, 14, edge=look.ink)
            for unit, (across, up) in enumerate(units):
                canvas.text(problem.unit_names[depth][unit], across, up, size=13)
                notes = [
                    decimals(values[depth][0, unit]).rstrip("0")
                    if depth == 0
                    else decimals(values[depth][0, unit])
                ]
                if depth:
                    notes.append(f"bias {layers[depth - 1].biases[unit]:.6g}")
                outward = 2 * unit - 1
                for place, note in enumerate(notes):
                    y = up + outward * line * (1.5 + 0.9 * place)
                    canvas.text(note, across, y, look.muted if place else look.ink, size=size)

    def press(self, canvas: Canvas, where: QPointF) -> bool:
        hit = next((i for i, box in enumerate(self.weight_boxes) if box.contains(where)), "none")
        self.view_state.choose(_WEIGHT, str(hit))
        return True


class WalkView(Panel):
    name, title = "walk", "Network"

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.plot = WalkPlot(self.view_state)
        back, on = partial(self.advance, -1), partial(self.advance, 1)
        self.next_stage = tool("Next stage ›", "The next stage of this step (.)", on, "link")
        options = [
            self.chooser(_WEIGHT, "Show one weight's chain rule", self.plot.weight_options),
            tool("‹ Back", "The stage before (,)", back, "link"),
            self.next_stage,
        ]
        self.lay_out({self.plot: 1}, options)

    @staticmethod
    def applies(result: Result) -> bool:
        return result.setup.problem.worked_example is not None

    def hint(self) -> str:
        return "Click a weight for its chain rule."

    def advance(self, steps: int) -> None:
        view_state, count = self.view_state, len(_PHASES)
        place = view_state.step * count + int(view_state.chosen(_PHASE, _PHASES)) + steps
        step, phase = divmod(min(max(place, 0), (view_state.steps + 1) * count - 1), count)
        view_state.wants_step.emit(step)
        view_state.choose(_WEIGHT, "none")
        view_state.choose(_PHASE, str(phase))
