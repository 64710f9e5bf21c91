"""Mathematics is drawn as a textbook sets it, and what cannot be set is drawn as text."""

import numpy as np
import pytest
from PySide6.QtCore import QBuffer, QRectF
from PySide6.QtGui import QColor, QFont, QImage, QPainter, QPen
from PySide6.QtSvg import QSvgGenerator

from descent_lab.core.basics.notation import equation, tex, tex_text
from descent_lab.gui.style.prose import NotesDocument
from descent_lab.gui.style.typeset import TypesetterLoader, can_typeset, typeset, typeset_lines

pytestmark = pytest.mark.usefixtures("qapp")


def boxes(latex):
    """The box of each contour that is drawn, from left to right."""
    contours = typeset(latex, 100).outline.toSubpathPolygons()
    return sorted((contour.boundingRect() for contour in contours), key=QRectF.left)


def notes(text):
    font = QFont()
    font.setPixelSize(13)
    document = NotesDocument(text, font)
    document.setTextWidth(400)
    return document


def test_a_fraction_is_stacked():
    rule, *digits = boxes(r"\frac{1}{7}")
    above, below = sorted(digits, key=QRectF.top)
    assert above.bottom() < rule.top() < rule.bottom() < below.top()
    assert above.center().x() == pytest.approx(below.center().x(), abs=5)


def test_an_exponent_is_raised_and_smaller():
    base, exponent = boxes("7^{7}")
    assert exponent.bottom() < base.center().y() + 5
    assert exponent.height() == pytest.approx(0.7 * base.height(), rel=0.05)


def test_a_matrix_has_rows_and_columns_inside_its_brackets():
    left, *entries, right = boxes(tex(np.ones((2, 2))))
    assert len({round(box.left()) for box in entries}) == 2
    assert len({round(box.top()) for box in entries}) == 2
    assert all(left.united(right).contains(box) for box in entries)


def test_a_layout_that_is_used_again_shows_the_new_digits():
    assert [len(boxes(rf"\frac{{{digits}}}{{1}}")) for digits in ("11", "88", "10")] == [4, 8, 5]


def test_a_number_before_a_function_is_drawn_as_digits():
    assert len(boxes(r"8\sin x")) == len(boxes(r"\sin x")) + 3


@pytest.mark.parametrize("words", ["停止", "50% of {a} & $b$ \\ <i>"])
def test_words_of_any_kind_stand_in_mathematics(words):
    assert can_typeset(rf"\frac{{{tex_text(words)}}}{{2}}")
    assert typeset(tex_text(words), 10).width > 4 * len(words)


def test_a_long_sum_wraps_at_its_signs():
    latex = equation(" + ".join(f"a_{{{i}}}" for i in range(20)), -2.56e-6)
    lines = typeset_lines(latex, 15, 150)
    assert max(line.width for line in lines) <= 150
    assert sum(line.width for line in lines) == pytest.approx(typeset(latex, 15).width)


def test_a_vector_export_holds_paths_in_the_colour_of_the_pen():
    buffer, generator = QBuffer(), QSvgGenerator()
    generator.setOutputDevice(buffer)
    with QPainter(generator) as painter:
        painter.setPen(QPen(QColor("#123456")))
        typeset(r"\sqrt{2}", 20).draw(painter, 0, 20)
    svg = buffer.data().toStdString()
    assert 'fill="#123456"' in svg
    assert ("<path" in svg, "<image" in svg, "<text" in svg) == (True, False, False)


@pytest.mark.parametrize(
    "latex",
    [
        r"\frac{1",
        "x^",
        r"\nosuchcommand x",
        r"\def\a{\a\a}\a",
        r"\frac{1}{" * 40 + "x" + "}" * 40,
        "{" * 1500 + "}" * 1500,
        "x+" * 5000 + "x",
    ],
    ids=range(7),
)
def test_bad_mathematics_in_notes_is_its_own_text(latex):
    assert notes(f"See ${latex}$.").toPlainText() == f"See ${latex}$."


def test_notes_set_only_so_many_formulas():
    text = notes("$x$ " * 4000).toPlainText()
    assert text.startswith("\ufffc")
    assert text.endswith("$x$")


def test_outsize_lengths_are_dropped():
    maths = typeset(r"\left(\rule{9999999cm}{9999999cm}\hspace{99999em}x\right)", 10)
    assert max(maths.width, maths.height) < 400


def test_notes_keep_paragraphs_lists_prices_and_html():
    document = notes("<b>It</b> costs $5 or $10.\n\n- $x^2$\n- 价格$5，而$y$\n\n3. **Try:** x*, y*")
    blocks = [document.findBlockByNumber(i) for i in range(document.blockCount())]
    assert [block.text() for block in blocks] == [
        "<b>It</b> costs $5 or $10.",
        "\ufffc",
        "价格$5，而\ufffc",
        "Try: x*, y*",
    ]
    assert [block.textList() is not None for block in blocks] == [False, True, True, True]
    assert blocks[3].textList().itemText(blocks[3]) == "3."


def test_mathematics_in_notes_is_drawn_in_the_colour_of_the_words():
    image = QImage(400, 80, QImage.Format.Format_RGB32)
    image.fill(0)
    with QPainter(image) as painter:
        notes(r"$$\frac{A}{B}$$").draw(painter, "#00ff00", QRectF(image.rect()))
    blue, green, red, _ = np.frombuffer(image.constBits(), np.uint8).reshape(-1, 4).max(axis=0)
    assert (red, blue) == (0, 0)
    assert green > 200


def test_mathematics_is_blank_only_until_the_loader_finishes():
    loader = TypesetterLoader()
    was_blank = typeset("x", 10).outline.isEmpty()
    loader.start()
    loader.wait()
    assert was_blank
    assert not typeset("x", 10).outline.isEmpty()
