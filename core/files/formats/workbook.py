"""Reads workbooks. Each sheet is read as the text that copying it would give."""

import csv
import io
import re
import zipfile
from collections.abc import Iterator
from dataclasses import replace
from datetime import timedelta
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from python_calamine import CalamineWorkbook, CellError, MergedCellsNotSupported, SheetVisibleEnum

from descent_lab.core.basics.errors import InputError, Progress
from descent_lab.core.basics.language import tr
from descent_lab.core.files.cells import Grid, TableNames, number_text
from descent_lab.core.files.formats.text_table import read_grid
from descent_lab.core.files.limits import (
    MAX_SHEET_CELLS,
    MAX_TEXT_BYTES,
    check_count,
    damage_reported,
)
from descent_lab.core.files.table_format import TableFormat

_ODS = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_FILLED_CELL = re.compile(rb' r="([A-Z]+)(\d+)"[^>/]*>')


def read_sheets(path: Path, tables: TableNames, progress: Progress) -> Iterator[Grid]:
    """Yield the sheet that the file's format asks for, or else each that is not hidden."""
    if zipfile.is_zipfile(path):
        _check_size(path, progress)
    with path.open("rb") as file, damage_reported():
        book = CalamineWorkbook.from_filelike(file)
    sheets = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
    if wanted := tables.sheet_for(path):
        if wanted not in book.sheet_names:
            names = ", ".join(book.sheet_names)
            raise InputError(
                tr("There is no sheet “{name}”, only {names}.", name=wanted, names=names)
            )
        sheets = [wanted]
    for sheet in sheets:
        progress(tr("Reading {name}", name=sheet), None)
        with damage_reported():
            rows = _rows_of(path, book, sheet)
        text = io.StringIO()
        csv.writer(text, "excel-tab", lineterminator="\n").writerows(rows)
        size, _ = text.tell(), text.seek(0)
        name, given = tables.take(f"{sheet}." if len(book.sheet_names) > 1 else path.name)
        # Numbers that were stored as text show their decimal mark as in any other text.
        has_points = any("." in cell for row in rows for cell in row if isinstance(cell, _Number))
        known = TableFormat(decimal="." if has_points else None)
        if size:
            grid = read_grid(text, size, name, replace(given.over(known), separator="\t"), progress)
            yield replace(grid, sheets=book.sheet_names)


class _Number(str):
    """The text of a cell that the workbook stores as a number."""


def _rows_of(path: Path, book: CalamineWorkbook, name: str) -> list[list[str]]:
    try:
        sheet = book.get_sheet_by_name(name, load_merged_cells=True)
        merged = sheet.merged_cell_ranges
    except MergedCellsNotSupported:
        sheet = book.get_sheet_by_name(name, load_merged_cells=False)
        merged = list(_merged_in_ods(path, name))
    stored = sheet.to_python(skip_empty_area=False, preserve_errors=True)
    rows = [list(map(_as_text, row)) for row in stored]
    for (top, left), (bottom, right) in merged:
        for row in rows[top : bottom + 1]:
            # Words that are merged across columns are a title, and stay in the first.
            value = rows[top][left] if left < len(row) else ""
            end = min(right + 1 if isinstance(value, _Number) else left + 1, len(row))
            row[left:end] = [cell or value for cell in row[left:end]]
    return rows


def _merged_in_ods(path: Path, name: str) -> Iterator[tuple[tuple[int, int], tuple[int, int]]]:
    """Yield the corners of each merged range, which calamine does not tell for this format."""

    def number(element: Any, of: str) -> int:
        return max(int(element.get(f"{_ODS}number-{of}", 1)), 1)

    top, sheet = 0, None
    with zipfile.ZipFile(path) as archive, archive.open("content.xml") as content:
        for event, element in ElementTree.iterparse(content, ("start", "end")):
            if (event, element.tag) == ("start", f"{_ODS}table"):
                top, sheet = 0, element.get(f"{_ODS}name")
            elif (event, element.tag) == ("end", f"{_ODS}table-row"):
                left = 0
                for cell in element if sheet == name else ():
                    height, width = number(cell, "rows-spanned"), number(cell, "columns-spanned")
                    if height * width > 1:
                        yield (top, left), (top + height - 1, left + width - 1)
                    left += number(cell, "columns-repeated")
                top += number(element, "rows-repeated")
                element.clear()


def _as_text(cell: object) -> str:
    if isinstance(cell, float):
        return _Number(number_text(cell))
    if isinstance(cell, timedelta):  # as [h]:mm:ss, which does not turn over into days
        minutes, seconds = divmod(cell.total_seconds(), 60)
        return f"{minutes // 60:.0f}:{minutes % 60:02.0f}:{seconds:06.3f}".removesuffix(".000")
    return "#N/A" if isinstance(cell, CellError) else " ".join(str(cell).split())


def _check_size(path: Path, progress: Progress) -> None:
    """Refuse a huge sheet. It is held as one rectangle, which one far-off cell can make vast."""
    with damage_reported(), zipfile.ZipFile(path) as archive:
        size = sum(member.file_size for member in archive.infolist())
        check_count(tr("Unpacked, the workbook"), size, "bytes", MAX_TEXT_BYTES)
        for member in archive.namelist():
            rows = columns = 0
            with archive.open(member) as file:
                overlap = b""
                while block := file.read(1 << 19):
                    progress(tr("Checking the workbook"), None)
                    cells = _FILLED_CELL.findall(overlap + block)
                    rows = max([rows, *(int(row) for _, row in cells)])
                    columns = max([columns, *map(_column_number, {name for name, _ in cells})])
                    overlap = block[-200:]
            check_count(Path(member).stem, rows * columns, "cells", MAX_SHEET_CELLS)


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("@")) * 26**place for place, letter in enumerate(letters[::-1]))
