"""Decides how each run is drawn, so that all views agree."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from descent_lab.core.basics.arrays import Array
from descent_lab.core.basics.language import tr
from descent_lab.core.basics.notation import listed, number
from descent_lab.core.running.results import Entry
from descent_lab.core.running.trace import Trace
from descent_lab.gui.model.view_state import ViewState
from descent_lab.gui.plotting.layer import Layer
from descent_lab.gui.plotting.strokes import symbol_of
from descent_lab.gui.style.look import Look

_MOST_READ = 6


@dataclass(frozen=True)
class StyledRun:
    entry: Entry
    colour: str
    symbol: str
    width: float
    """The width of its lines."""
    radius: float
    """The radius of the marker at its current step."""

    @property
    def trace(self) -> Trace:
        return self.entry.trace

    def draw_head(self, layer: Layer, x: float, y: float, wider_by: float = 0) -> None:
        """Mark where the run is now."""
        layer.marker(x, y, self.colour, self.radius + wider_by, self.symbol, layer.look.paper)

    def draw_points(self, layer: Layer, xs: Any, ys: Any, radius: float) -> None:
        """Mark some points as the run's, more boldly if it is selected."""
        layer.points(xs, ys, self.colour, radius * self.radius / 5, self.symbol)


def styled_runs(view_state: ViewState, look: Look) -> list[StyledRun]:
    """Return the runs in drawing order. Among several, the selected one is bold and last."""
    entries, selected = view_state.result.entries, view_state.selected

    def styled(entry: Entry) -> StyledRun:
        width, radius = 2.0, 5.0
        if len(entries) > 1:
            width, radius = (2.8, 5.8) if entry is selected else (1.6, 4.6)
        colour = entry.run.colour
        return StyledRun(entry, look.colour(colour), symbol_of(colour), width, radius)

    return [styled(entry) for entry in sorted(entries, key=lambda entry: entry is selected)]


def readings(
    view_state: ViewState, read: Callable[[Trace, int], str], exact: str = ""
) -> list[str]:
    """Put into words where each run is now, and then x*, unless a question may be asking for it."""
    result, step = view_state.result, view_state.step
    pairs = [(e.label, read(e.trace, min(step, e.trace.steps))) for e in result.entries]
    if exact and result.setup.reference and view_state.hidden_after is None:
        pairs.append((result.setup.reference.title, exact))
    return [tr("{name}: {words}", name=name, words=words) for name, words in pairs]


def objectives(view_state: ViewState) -> list[str]:
    return readings(view_state, lambda t, k: named_values("f", [t.at("objective", k)]))


def spread(values: Array) -> str:
    return tr("from {low} to {high}", low=number(values.min(), 4), high=number(values.max(), 4))


def named_values(names: Sequence[str], values: Iterable[float]) -> str:
    """Put the first few into words, such as "a = 1 and k = 0.5"."""
    pairs = zip(names[:_MOST_READ], values, strict=False)
    return listed([*(f"{n} = {number(v, 5)}" for n, v in pairs), *names[_MOST_READ:]], _MOST_READ)


def gliding_x(view_state: ViewState, entry: Entry) -> Array:
    """Return a run's iterate, which between two steps is on its way from one to the next."""
    x, glide = entry.trace.state(view_state.step).x, view_state.position % 1
    return x + glide * (entry.trace.state(view_state.step + 1).x - x) if glide else x


def selected_x(view_state: ViewState, ahead: int = 0) -> Array:
    """Return the selected run's iterate at this step or a later one. With no run, the start."""
    entry = view_state.selected
    return entry.trace.state(view_state.step + ahead).x if entry else view_state.result.setup.start
