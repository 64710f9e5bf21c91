"""A new plot, written against the layer alone."""

from xml.etree import ElementTree

import numpy as np
import pytest
from PySide6.QtCore import QBuffer, QRectF
from PySide6.QtGui import QImage, QPainter
from PySide6.QtSvg import QSvgGenerator

from descent_lab.gui.plotting.annotations import draw_handle
from descent_lab.gui.plotting.images import draw_image
from descent_lab.gui.plotting.plot import Plot
from descent_lab.gui.plotting.scales import LogScale, Scale
from descent_lab.gui.style.look import LIGHT


class Sketch(Plot):
    def __init__(self, user, draw, scales):
        super().__init__(user.view_state, "A sketch")
        self.draw_still, self.scales = draw, lambda: scales
        self.setParent(user.window)
        self.setGeometry(0, 100, 500, 400)
        self.show()
        user.rest()


PLAIN = (Scale(0, 10, "across"), Scale(0, 10, "up"))


def test_shapes_take_values_and_are_cut_off_at_the_frame(user):
    def draw(layer):
        layer.segments((2, 1e-4), (2, 1e5), "#ff0000", 3)
        layer.box((6, 8), (1e-9, 1e9), "#00ff00")

    plot = Sketch(user, draw, (Scale(0, 10), LogScale(0, 3)))
    frame = plot.shown
    assert user.has_colour_at(plot, "#ff0000", frame.place(2, 100))
    green = user.where(plot, "#00ff00")
    assert green.min(axis=0) == pytest.approx(frame.place(6, 1000), abs=2)
    assert green.max(axis=0) == pytest.approx(frame.place(8, 1), abs=2)


def test_each_axis_zooms_on_its_own(user):
    plot = Sketch(user, lambda layer: None, PLAIN)
    user.scroll(plot, (20, 200), 3)
    assert plot.shown.x == PLAIN[0]
    zoomed = plot.shown.y
    assert zoomed.span < 5
    user.scroll(plot, (250, 380), 3)
    assert (plot.shown.x.span < 5, plot.shown.y) == (True, zoomed)


def test_a_handle_follows_the_hand_and_each_drag_is_one_gesture(user):
    moves = [(4, None)]

    def note(value, gesture):
        moves.append((value, gesture))
        plot.refresh()

    plot = Sketch(user, lambda layer: draw_handle(layer, moves[-1][0], note), PLAIN)
    for stops in ((4, 5, 6), (6, 3, 2)):
        user.drag(plot, *plot.shown.place(stops, 5))
    assert list(dict(moves)) == pytest.approx([4, 5, 6, 3, 2], abs=0.06)
    assert len({gesture for _, gesture in moves[1:]}) == 2
    assert not plot.is_zoomed


def test_an_image_keeps_its_cells_at_any_zoom(user):
    colours = np.array([[(255, 0, 0, 255), (0, 255, 0, 255)], [(0, 0, 255, 255), (0, 0, 0, 0)]])
    plot = Sketch(user, lambda layer: draw_image(layer, colours, Scale(2, 8), Scale(2, 8)), PLAIN)
    for reach in (0.5, 1e-8):
        plot.box.setRange(QRectF(0.5 - reach, 0.5 - reach, 2 * reach, 2 * reach))
        user.rest()
        corner = user.where(plot, "#ff0000")
        assert (corner[:, 0].max(), corner[:, 1].min()) == pytest.approx(
            plot.shown.place(5, 5), abs=2
        )


def draw_everything(layer):
    xs = np.linspace(0, 10, 500)
    layer.area([1, 4, 4], [1, 1, 4], "#00ff00")
    layer.line(xs, 5 + 4 * np.sin(40 * xs), "#0000ff", 1)
    layer.points(xs[::10], 9.5, "#ff0000", 3, "t", edge="#000000")
    layer.arrow((5, 5), (1e300, 1e300), "#000000")
    layer.text("a < b", 7, 0.5, plate="#ffff00")
    layer.marker(9, 2, "#ff00ff")


def test_an_export_is_vectors_and_text(user):
    plot, buffer, drawing = Sketch(user, draw_everything, PLAIN), QBuffer(), QSvgGenerator()
    drawing.setOutputDevice(buffer)
    with QPainter(drawing) as painter:
        plot.export(painter, QRectF(0, 0, 300, 200), LIGHT)
    elements = list(ElementTree.fromstring(buffer.data().data()).iter())
    assert not any(element.tag.endswith("image") for element in elements)
    assert {"a < b", "across", "up", "10"} <= {element.text for element in elements}
    clipped = (
        inner for element in elements if element.get("clip-path") for inner in element.iter()
    )
    assert "#ff00ff" in {element.get("fill") for element in elements}
    assert "#ff00ff" not in {element.get("fill") for element in clipped}


def test_an_export_is_the_screen_wherever_and_however_large_it_is_painted(user):
    plot = Sketch(user, draw_everything, PLAIN)
    image = QImage(1200, 1000, QImage.Format.Format_RGBX8888)
    image.fill("white")
    with QPainter(image) as painter:
        painter.scale(2, 2)
        plot.export(painter, QRectF(100, 100, 500, 400), LIGHT)
    pixels = np.frombuffer(image.constBits(), np.uint8).reshape(1000, 1200, 4)[200:, 200:, :3]

    def blurred(pixels, side):
        return pixels.reshape(20, side, 25, side, 3).mean(axis=(1, 3))

    assert np.abs(blurred(pixels, 40) - blurred(user.pixels(plot), 20)).max() < 30
