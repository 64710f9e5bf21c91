"""Excel workbooks. Each sheet is read as the text that copying it would give."""

import csv
import io
import re
import zipfile
from collections.abc import Iterator
from pathlib import Path

from python_calamine import CalamineWorkbook

from descent_lab.core.basics.progress import Progress
from descent_lab.core.files.layout import NoTable
from descent_lab.core.files.limits import MAX_SHEET_CELLS, MAX_TEXT_BYTES, check_count
from descent_lab.core.files.table import read_table
from descent_lab.core.files.workspace import Variable, name_after

_FILLED_CELL = re.compile(rb' r="([A-Z]+)(\d+)"[^>/]*>')


def read_sheets(path: Path, progress: Progress) -> Iterator[Variable]:
    if zipfile.is_zipfile(path):
        _check_size(path, progress)
    with path.open("rb") as file:
        book = CalamineWorkbook.from_filelike(file)
    for sheet in book.sheet_names:
        progress(f"Reading the sheet {sheet}", None)
        text = io.StringIO()
        rows = book.get_sheet_by_name(sheet, load_merged_cells=False).to_python(
            skip_empty_area=False
        )
        csv.writer(text, "excel-tab").writerows(map(_as_shown, row) for row in rows)
        name = name_after(f"{sheet}." if len(book.sheet_names) > 1 else path.name)
        try:
            yield from read_table(text.getvalue(), name, progress, "\t")
        except NoTable:
            continue


def _as_shown(cell: object) -> object:
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0")
    return " ".join(cell.split()) if isinstance(cell, str) else cell


def _check_size(path: Path, progress: Progress) -> None:
    """A sheet is held as one rectangle, so a single far-off cell could exhaust the memory."""
    with zipfile.ZipFile(path) as archive:
        size = sum(member.file_size for member in archive.infolist())
        check_count("Unpacked, the workbook", size, "bytes", MAX_TEXT_BYTES)
        for member in archive.namelist():
            rows = columns = 0
            with archive.open(member) as file:
                overlap = b""
                while block := file.read(1 << 19):
                    progress("Checking the workbook", None)
                    cells = _FILLED_CELL.findall(overlap + block)
                    rows = max([rows, *(int(row) for _, row in cells)])
                    columns = max([columns, *map(_column_number, {name for name, _ in cells})])
                    overlap = block[-200:]
            what = f"Out to its furthest cell, {Path(member).stem}"
            check_count(what, rows * columns, "cells", MAX_SHEET_CELLS)


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("@")) * 26**place for place, letter in enumerate(letters[::-1]))
