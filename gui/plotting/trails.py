"""The runs' paths up to the current step, wherever a view has placed them."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from descent_lab.core.analysis.studies import sample_steps
from descent_lab.core.basics.arrays import Array, Indices
from descent_lab.core.running.results import Entry
from descent_lab.gui.plotting.canvas import Canvas

Placer = Callable[[Entry, Indices], Array]
"""The pixels of a run at some of its steps."""


class Trails(NamedTuple):
    entries: tuple[Entry, ...]
    place: Placer
    about: object
    """Changes whenever the placing does."""

    def draw_lines(self, canvas: Canvas, position: float) -> None:
        step = int(position)

        def extend(layer: Canvas, drawn: float) -> None:
            with layer.within(layer.frame):
                for entry in self.entries:
                    self._draw_stretch(layer, entry, int(drawn), step)

        canvas.growing("trails", self.about, step, extend)

    def draw_heads(self, canvas: Canvas, position: float) -> None:
        step = int(position)
        with canvas.within(canvas.frame):
            for entry in self.entries:
                here, ahead = self.place(entry, np.minimum([step, step + 1], entry.trace.steps))
                head = here + (position - step) * (ahead - here) if position > step else here
                if position > step:
                    canvas.line(np.array([here, head]), canvas.look.colour(entry.run.colour))
                canvas.run_marks(head, entry.run.colour, 6)

    def _draw_stretch(self, canvas: Canvas, entry: Entry, drawn: int, step: int) -> None:
        step = min(step, entry.trace.steps)
        if step <= drawn:
            return
        steps = drawn_steps(entry.trace.steps)
        between = steps[np.searchsorted(steps, drawn, "right") : np.searchsorted(steps, step)]
        points = self.place(entry, np.concatenate([[max(drawn, 0)], between, [step]]))
        canvas.line(points, canvas.look.colour(entry.run.colour))
        if step - drawn == len(between) + 1:
            apart = np.hypot(*np.diff(points, axis=0).T) > 4 * canvas.look.scale
            canvas.run_marks(points[1:][apart][:300], entry.run.colour, 2.6, ringed=False)


def drawn_steps(last: int) -> Indices:
    return sample_steps(last, dense=2000, sparse=500)
