"""The room that axes need, and their grid, ticks and labels."""

from PySide6.QtCore import QLineF, QRectF, Qt
from PySide6.QtGui import QFontMetricsF

from descent_lab.gui.plotting.axes import Axis, LogAxis, Tick
from descent_lab.gui.plotting.canvas import Canvas
from descent_lab.gui.style.look import Look

TICK_SIZE = 11


def frame_within(bounds: QRectF, look: Look, x: Axis, y: Axis) -> QRectF:
    line = 16 * look.scale
    below = 1.25 + (bool(x.label) and not _is_tucked(x, bounds, look))
    below = 0.2 if _is_left_to_the_next(x, bounds, look) else below
    frame = bounds.adjusted(0, 7 * look.scale, -14 * look.scale, -line * below)
    widest = _widest(_up_ticks(y, frame, look), look)
    frame.setLeft(frame.left() + round(max(50 * look.scale, widest + 10) + line * bool(y.label)))
    frame.setSize(frame.size().expandedTo(QRectF(0, 0, 20, 20).size()))
    return frame


def _is_tucked(x: Axis, bounds: QRectF, look: Look) -> bool:
    """A low plot can't spare a line for a short label, which goes beside the first tick."""
    return len(x.label) <= 6 and x.low == 0 and bounds.height() < 230 * look.scale


def _is_left_to_the_next(x: Axis, bounds: QRectF, look: Look) -> bool:
    return x.shared and bounds.height() < 140 * look.scale


def _widest(ticks: list[Tick], look: Look) -> float:
    metrics = QFontMetricsF(look.font(TICK_SIZE))
    return max((metrics.horizontalAdvance(text) for _, text in ticks), default=0)


def _up_ticks(y: Axis, frame: QRectF, look: Look) -> list[Tick]:
    pitch = 19 if frame.height() < 200 * look.scale else 40
    return y.ticks(max(4, int(frame.height() / look.scale / pitch)))


def _across_ticks(x: Axis, frame: QRectF, look: Look) -> list[Tick]:
    ticks = x.ticks(max(2, int(frame.width() / look.scale / 50)))
    room = int(frame.width() / (_widest(ticks, look) + 14 * look.scale))
    return ticks if len(ticks) <= room else x.ticks(max(room, 1))


def draw_axes(canvas: Canvas, grid: bool) -> None:
    look, frame, bounds = canvas.look, canvas.frame, canvas.bounds
    is_numbered = not _is_left_to_the_next(canvas.x, bounds, look)
    clearance = 9 * look.scale if isinstance(canvas.y, LogAxis) else 1
    for value, text in _up_ticks(canvas.y, frame, look):
        y = canvas.up(value)
        if value and canvas.footroom and y > frame.bottom() - canvas.footroom - clearance:
            continue
        if grid:
            canvas.level(y, look.grid)
        canvas.text(text, frame.left() - 6, y, look.muted, (1, 0.5), TICK_SIZE)
    for value, text in _across_ticks(canvas.x, frame, look):
        x = canvas.across(value)
        if grid:
            canvas.upright(x, look.grid)
        if is_numbered:
            x = min(x, bounds.right() - canvas.width_of(text, TICK_SIZE) / 2)
            canvas.text(text, x, frame.bottom() + 4, look.muted, (0.5, 0), TICK_SIZE)
    canvas.rule(QLineF(frame.topLeft(), frame.bottomLeft()).translated(0.5, 0), look.rule)
    canvas.level(frame.bottom(), look.rule)
    metrics, cut = QFontMetricsF(look.font(TICK_SIZE)), Qt.TextElideMode.ElideRight
    if is_numbered and _is_tucked(canvas.x, bounds, look):
        canvas.text(
            canvas.x.label, bounds.left(), frame.bottom() + 4, look.muted, (0, 0), TICK_SIZE
        )
    elif is_numbered and canvas.x.label:
        label = metrics.elidedText(canvas.x.label, cut, bounds.width())
        x = min(frame.center().x(), bounds.right() - metrics.horizontalAdvance(label) / 2)
        canvas.text(label, x, bounds.bottom() - 1, look.muted, (0.5, 1), TICK_SIZE)
    if canvas.y.label:
        with canvas.within():
            canvas.painter.translate(bounds.left(), frame.center().y())
            canvas.painter.rotate(-90)
            label = metrics.elidedText(canvas.y.label, cut, frame.height() + 20)
            canvas.text(label, 0, 1, look.muted, (0.5, 0), TICK_SIZE)
