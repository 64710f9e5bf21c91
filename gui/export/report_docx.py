"""Renders a report for Word, with its styles, real tables and editable equations."""

import datetime
import io
import unicodedata
from collections.abc import Sequence
from itertools import zip_longest
from pathlib import Path
from typing import Any

import docx
from docx.document import Document
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.table import WD_TABLE_ALIGNMENT
from docx.enum.text import WD_ALIGN_PARAGRAPH as Align
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls, qn
from docx.shared import Mm, Pt, RGBColor
from docx.text.paragraph import Paragraph
from PySide6.QtCore import QBuffer

from descent_lab.core.basics.atomic import replacing
from descent_lab.core.basics.errors import Progress
from descent_lab.core.basics.language import tr
from descent_lab.core.basics.notes import Block
from descent_lab.core.reporting.report import parts as report
from descent_lab.core.reporting.report.parts import NumberedTable, Part, fit_columns, leads_on
from descent_lab.gui.export.figure import Figure
from descent_lab.gui.export.pictures import PRINT_DENSITY
from descent_lab.gui.export.word_maths import word_equation
from descent_lab.gui.style.typeset import can_typeset

_PAGE, _MARGIN = (Mm(210), Mm(297)), Mm(18)
_TEXT_WIDTH = Pt(_PAGE[0].pt - 2 * _MARGIN.pt)
_LATIN, _CHINESE, _CHINESE_BOLD = "Times New Roman", "SimSun", "SimHei"  # not words
_CELL, _CELL_SIZE, _CELL_PADDING, _INDENT = "Table Text", 10, 12, 18  # not words
_CODE, _FIXED = "Code", "Consolas"  # not words
_STYLES = {
    "Normal": (11, 0, 6),  # not words
    "Title": (20, 0, 8),  # not words
    "Heading 1": (14, 14, 6),  # not words
    "Heading 2": (12, 10, 4),  # not words
    "Caption": (10, 6, 6),  # not words
    _CELL: (_CELL_SIZE, 1, 1),
    _CODE: (9, 0, 0),
}
"""Each style has a size, and room before and after it, in points."""
_SHORT_TABLE = 10


def write_docx(parts: Sequence[Part], path: Path, progress: Progress) -> None:
    """Write a report on A4 pages, with its figures as pictures at the density of print."""
    document = _blank_document()
    for done, (part, following) in enumerate(zip_longest(parts, parts[1:])):
        progress(tr("Writing the report"), done / len(parts))
        match part:
            case report.Masthead(title, details):
                document.core_properties.title = title[:255]
                document.add_heading(title, 0).alignment = Align.CENTER
                document.add_paragraph("\u2003\u2003".join(details)).alignment = Align.CENTER
            case report.Heading(text, level):
                document.add_heading(text, level)
            case Block():
                paragraph = _add_block(document, part)
                paragraph.paragraph_format.keep_with_next = leads_on(part, following)
            case report.Picture(figure, caption):
                _add_figure(document, figure)
                _add_caption(document, caption)
            case NumberedTable():
                _add_caption(document, part.caption).paragraph_format.keep_with_next = True
                for table in fit_columns(part, _TEXT_WIDTH.pt, _width_of):
                    _add_table(document, table)
            case report.Listing(lines):
                style = document.styles[_CODE]
                for line in lines:
                    document.add_paragraph(line, style)
            case report.Room(lines):
                document.add_paragraph().paragraph_format.space_after = Pt(14 * lines)
    with replacing(path) as draft:
        document.save(str(draft))


def _xml(tag: str, attributes: str = "", inside: str = "") -> Any:
    """Return an element of Word's, for what python-docx has no method for."""
    return parse_xml(f"<w:{tag} {nsdecls('w')} {attributes}>{inside}</w:{tag}>")


def _blank_document() -> Document:
    document = docx.Document()
    about = document.core_properties
    about.author = about.comments = ""
    about.created = about.modified = datetime.datetime.now(datetime.UTC)
    page = document.sections[0]
    page.page_width, page.page_height = _PAGE
    page.left_margin = page.right_margin = page.top_margin = page.bottom_margin = _MARGIN
    page.footer_distance = Mm(9)
    footer = page.footer.paragraphs[0]
    footer.alignment = Align.CENTER
    footer._p.append(_xml("fldSimple", 'w:instr="PAGE"', "<w:r><w:t>1</w:t></w:r>"))
    for name in (_CELL, _CODE):
        added = document.styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH)
        added.base_style = document.styles["Normal"]  # not words
    for name, (size, before, after) in _STYLES.items():
        style, is_bold = document.styles[name], size > _STYLES["Normal"][0]  # not words
        style.element.remove_all("w:rPr")  # the template's colours and theme fonts
        style.font.name, style.font.size, style.font.bold = _LATIN, Pt(size), is_bold
        style.font.color.rgb = RGBColor(0, 0, 0)
        style.element.rPr.rFonts.set(qn("w:eastAsia"), _CHINESE_BOLD if is_bold else _CHINESE)
        style.element.rPr.append(_xml("lang", 'w:eastAsia="zh-CN"'))
        spacing = style.paragraph_format
        spacing.space_before, spacing.space_after, spacing.line_spacing = Pt(before), Pt(after), 1.1
        style.element.pPr.remove_all("w:pBdr")
    code = document.styles[_CODE]
    code.font.name, code.font.no_proof = _FIXED, True
    hanging = code.paragraph_format  # what runs on from a long line stands well to the right
    hanging.left_indent, hanging.first_line_indent = Pt(4 * _INDENT), Pt(-4 * _INDENT)
    return document


def _add_block(document: Document, block: Block) -> Paragraph:
    """Add a paragraph or an item, and return the last of the paragraphs that it takes."""
    is_bullet = block.depth and block.number is None
    paragraph = document.add_paragraph(style="List Bullet" if is_bullet else None)  # not words
    if block.depth:
        paragraph.paragraph_format.left_indent = Pt(_INDENT * (block.depth + 0.5))
        paragraph.paragraph_format.first_line_indent = Pt(-_INDENT)
        paragraph.paragraph_format.tab_stops.add_tab_stop(Pt(_INDENT * (block.depth + 0.5)))
    if block.number is not None:
        paragraph.add_run(f"{block.number}.\t")
    for place, (text, kind) in enumerate(block.spans):
        if kind in ("text", "bold"):
            if place and block.spans[place - 1].kind == "display":
                text = text.lstrip()
                paragraph = document.add_paragraph() if text else paragraph
            if any(span.kind == "display" for span in block.spans[place + 1 : place + 2]):
                text = text.rstrip()
            if text:
                paragraph.add_run(text).bold = kind == "bold" or None
        elif not can_typeset(text, kind == "inline"):
            paragraph.add_run(f"${text}$" if kind == "inline" else f"$${text}$$")
        else:
            if kind == "display" and place:
                paragraph = document.add_paragraph()
            paragraph._p.append(parse_xml(word_equation(text, kind == "display")))
    return paragraph


def _add_caption(document: Document, caption: str) -> Paragraph:
    paragraph = document.add_paragraph(caption, "Caption")  # not words
    paragraph.alignment = Align.CENTER
    return paragraph


def _add_figure(document: Document, figure: Figure) -> None:
    buffer = QBuffer()
    figure.image(PRINT_DENSITY).save(buffer, "PNG")  # type: ignore[call-overload]
    paragraph = document.add_paragraph()
    paragraph.paragraph_format.keep_with_next, paragraph.paragraph_format.space_after = True, Pt(0)
    paragraph.add_run().add_picture(io.BytesIO(buffer.data().data()), _TEXT_WIDTH)


def _width_of(text: str) -> float:
    """Estimate a cell's width in points, since Word chooses the glyphs."""
    return _CELL_SIZE * sum(map(_ems_of, text)) + _CELL_PADDING


def _ems_of(character: str) -> float:
    if unicodedata.east_asian_width(character) in ("W", "F"):
        return 1.0
    return 0.38 if character in " .,()⁻⁰¹²³⁴⁵⁶⁷⁸⁹" else 0.53


def _add_table(document: Document, grid: NumberedTable) -> None:
    """Add a table with three rules, as journals set them. Its header repeats on each page."""
    table = document.add_table(0, len(grid.widths))
    table.autofit, table.alignment = False, WD_TABLE_ALIGNMENT.CENTER
    for column, width in zip(table.columns, grid.widths, strict=True):
        column.width = Pt(width)
    for index, texts in enumerate([grid.headers, *grid.rows]):
        row = table.add_row()
        cells, is_last = row.cells, index == len(grid.rows)
        row._tr.get_or_add_trPr().append(_xml("cantSplit"))
        if not index:
            row._tr.get_or_add_trPr().append(_xml("tblHeader"))
        if len(texts) < len(cells):
            cells[len(texts) - 1].merge(cells[-1])
        rules = {"top": 10, "bottom": 5} if not index else {"bottom": 10} if is_last else {}
        borders = "".join(
            f'<w:{side} w:val="single" w:sz="{size}"/>' for side, size in rules.items()
        )
        for place, (cell, text) in enumerate(zip(cells, texts, strict=False)):
            if borders:
                cell._tc.get_or_add_tcPr().append(_xml("tcBorders", inside=borders))
            paragraph = cell.paragraphs[0]
            paragraph.style = _CELL
            paragraph.add_run(text)
            if grid.is_flush_right(texts, place):
                paragraph.alignment = Align.RIGHT
            if not is_last and (index < 2 or len(grid.rows) <= _SHORT_TABLE):
                paragraph.paragraph_format.keep_with_next = True
    document.add_paragraph(style=_CELL)  # or Word would join it to a table that follows
