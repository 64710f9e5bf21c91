"""The room that axes need, and their grid, ticks and labels."""

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QFontMetricsF

from descent_lab.gui.look import Look
from descent_lab.gui.plotting.axes import Axis, Tick
from descent_lab.gui.plotting.canvas import Canvas

TICK_SIZE = 11


def frame_within(bounds: QRectF, look: Look, x: Axis, y: Axis) -> QRectF:
    line = 16 * look.scale
    below = 1.25 + (bool(x.label) and not _is_tucked(x, bounds, look))
    frame = bounds.adjusted(0, 7 * look.scale, -14 * look.scale, -line * below)
    widest = _widest(_up_ticks(y, frame, look), look)
    frame.setLeft(frame.left() + round(max(50 * look.scale, widest + 10) + line * bool(y.label)))
    frame.setSize(frame.size().expandedTo(QRectF(0, 0, 20, 20).size()))
    return frame


def _is_tucked(x: Axis, bounds: QRectF, look: Look) -> bool:
    """A low plot can't spare a line for a short label, which goes beside the first tick."""
    return len(x.label) <= 6 and x.low == 0 and bounds.height() < 230 * look.scale


def _widest(ticks: list[Tick], look: Look) -> float:
    metrics = QFontMetricsF(look.font(TICK_SIZE))
    return max((metrics.horizontalAdvance(text) for _, text in ticks), default=0)


def _up_ticks(y: Axis, frame: QRectF, look: Look) -> list[Tick]:
    pitch = 22 if frame.height() < 200 * look.scale else 40
    return y.ticks(max(3, int(frame.height() / look.scale / pitch)))


def _across_ticks(x: Axis, frame: QRectF, look: Look) -> list[Tick]:
    ticks = x.ticks(max(2, int(frame.width() / look.scale / 50)))
    room = int(frame.width() / (_widest(ticks, look) + 14 * look.scale))
    return ticks if len(ticks) <= room else x.ticks(max(room, 1))


def draw_axes(canvas: Canvas, grid: bool) -> None:
    look, frame, bounds = canvas.look, canvas.frame, canvas.bounds
    for value, text in _up_ticks(canvas.y, frame, look):
        y = canvas.up(value)
        if value and y > frame.bottom() - canvas.footroom - 1 and canvas.footroom:
            continue
        if grid:
            canvas.level(y, look.grid)
        canvas.text(text, frame.left() - 6, y, look.muted, (1, 0.5), TICK_SIZE)
    for value, text in _across_ticks(canvas.x, frame, look):
        x = canvas.across(value)
        if grid:
            canvas.upright(x, look.grid)
        x = min(x, bounds.right() - canvas.width_of(text, TICK_SIZE) / 2)
        canvas.text(text, x, frame.bottom() + 4, look.muted, (0.5, 0), TICK_SIZE)
    canvas.upright(frame.left(), look.rule)
    canvas.level(frame.bottom(), look.rule)
    metrics, cut = QFontMetricsF(look.font(TICK_SIZE)), Qt.TextElideMode.ElideRight
    if _is_tucked(canvas.x, bounds, look):
        canvas.text(
            canvas.x.label, bounds.left(), frame.bottom() + 4, look.muted, (0, 0), TICK_SIZE
        )
    elif canvas.x.label:
        label = metrics.elidedText(canvas.x.label, cut, bounds.width())
        x = min(frame.center().x(), bounds.right() - metrics.horizontalAdvance(label) / 2)
        canvas.text(label, x, bounds.bottom() - 1, look.muted, (0.5, 1), TICK_SIZE)
    if canvas.y.label:
        with canvas.within():
            canvas.painter.translate(bounds.left(), frame.center().y())
            canvas.painter.rotate(-90)
            label = metrics.elidedText(canvas.y.label, cut, frame.height() + 20)
            canvas.text(label, 0, 1, look.muted, (0.5, 0), TICK_SIZE)
