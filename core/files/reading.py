"""Reads files into a workspace. It knows a format by its first bytes, not its name."""

import io
import re
import zipfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import TextIO

import numpy as np

from descent_lab.core.basics.errors import Cancelled, InputError, Progress, quietly
from descent_lab.core.basics.language import Message, tr, tr_lazy
from descent_lab.core.basics.notation import listed
from descent_lab.core.basics.on_demand import Registry
from descent_lab.core.files.ambiguity import Ambiguity, Answer
from descent_lab.core.files.cells import Grid, TableNames, read_number
from descent_lab.core.files.limits import MAX_TEXT_BYTES, check_count, check_text, damage_reported
from descent_lab.core.files.naming import excerpt
from descent_lab.core.files.table_format import (
    EVERY_TABLE,
    LAYOUT,
    Formats,
    TableFormat,
    format_for,
)
from descent_lab.core.files.workspace import Variable, Workspace

Contents = list[Grid | Variable]
"""What files hold, as it was read: the slow part, which leaving out a row does not repeat."""


def workspace_of(contents: Contents, formats: Formats) -> Workspace:
    """Return the variables, from the rows that are data and that the user has not left out."""
    general = formats.get(EVERY_TABLE, TableFormat())
    variables: list[Variable] = []
    tables = {}
    settled = {name: TableFormat(sheet=f.sheet) for name, f in formats.items() if f.sheet}
    for item in contents:
        if isinstance(item, Variable):
            variables.append(_with_gaps(item, general.missing or ()))
            continue
        from descent_lab.core.files.columns import variables_of  # arrays need neither
        from descent_lab.core.files.screening import Screening

        given = format_for(item.name, formats)
        tables[item.name] = table = Screening(item, given.marks)
        variables += variables_of(table)
        is_guess = given.is_guess or all(getattr(given, key) is None for key in LAYOUT)
        known = given if item.ambiguities else item.format
        if table.ambiguities:  # rows that are set would answer which of two tables is meant
            known = replace(known, rows=given.rows)
        settled[item.name] = replace(known, marks=table.marks, is_guess=is_guess)
    for name in formats.keys() - {EVERY_TABLE, *settled}:
        if formats[name].separator is None and not general.sheet:  # it was typed, and never saved
            names = listed(list(tables)) or "–"
            raise InputError(
                tr("There is no table “{name}”, only {names}.", name=name, names=names)
            )
    of_arrays = TableFormat(missing=general.missing if len(tables) < len(contents) else None)
    if not tables:
        of_arrays = replace(of_arrays, rows=general.rows, marks=general.marks, dates=general.dates)
    if of_arrays != TableFormat():
        settled[EVERY_TABLE] = of_arrays
    return replace(Workspace.of(variables), tables=tables, formats=settled)


@np.errstate(over="ignore")
def _with_gaps(array: Variable, missing: Sequence[str]) -> Variable:
    """Return an array with NaN for each missing value."""
    values = array.values
    for word in missing:
        if array.usable and (number := read_number(word, ".", "")):
            if isinstance(values, np.ndarray):
                values = np.where(values == number[0], np.nan, values)
            elif number[0]:
                values = values.copy()
                values.data = np.where(values.data == number[0], np.nan, values.data)
            else:
                raise InputError(tr("--missing can't be 0 for a sparse matrix."))
    return replace(array, values=values)


def contents_of_files(paths: Sequence[Path], formats: Formats, progress: Progress) -> Contents:
    """Return what files hold. The other files may give a table's second sign."""
    contents = _read_each(paths, formats, progress)
    if len(contents) == 1:
        return contents
    grids = [item for item in contents if isinstance(item, Grid)]
    revised = {
        grid.name: given.over(second_guess)
        for grid in grids
        for given in [format_for(grid.name, formats)]
        if (second_guess := _second_guess(grid, given, contents))
    }
    if revised:
        contents = _read_each(paths, {**formats, **revised}, progress)
    return [_questioned(item, {**formats, **revised}) for item in contents]


def _second_guess(grid: Grid, given: TableFormat, contents: Contents) -> TableFormat | None:
    if _may_be_one_column(grid, given) and grid.name in ("b", "y", "x"):
        return TableFormat(separator=";", decimal=",")
    # pandas heads a lone column with 0, and a spreadsheet may head it with a year.
    is_lone = len(grid.headers) == 1 and re.fullmatch(
        r"0|(19|20)\d\d", grid.cell(grid.first_row, 0) if _height(grid) else ""
    )
    is_questioned = any("header" in ambiguity.answers[0].options for ambiguity in grid.ambiguities)
    if given.header is None and not grid.format.header and (is_lone or is_questioned):
        heights = {_height(other) for other in contents if other is not grid}
        if _height(grid) - 1 in heights and _height(grid) not in heights:
            return TableFormat(header=grid.first_row)
        if is_questioned and _height(grid) in heights and not _are_questioned(contents, grid):
            return TableFormat(header=0)
    return None


def _are_questioned(contents: Sequence[Grid | Variable], besides: Grid) -> bool:
    return any(item.ambiguities for item in contents if item is not besides) or any(
        isinstance(item, Grid) and len(item.headers) == 1 and item.cell(item.first_row, 0) == "0"
        for item in contents
        if _height(item)
    )


def _questioned(item: Grid | Variable, formats: Formats) -> Grid | Variable:
    if isinstance(item, Variable) or item.name in ("A", "X"):
        return item
    if not _may_be_one_column(item, format_for(item.name, formats)):
        return item
    text = ",".join(item.cells(item.first_row)[:2])
    answers = (
        Answer(tr("It is two numbers"), {"separator": "comma"}),
        Answer(tr("It is one number"), {"separator": "semicolon", "decimal": "comma"}),
    )
    reason = tr("“{text}” could be two numbers, or one with a decimal comma.", text=text)
    return replace(item, ambiguities=(Ambiguity(reason, answers), *item.ambiguities))


def _may_be_one_column(grid: Grid, given: TableFormat) -> bool:
    """Return whether every line is like `1,5`."""
    is_pair = grid.format.separator == "," and list(grid.headers) == ["", ""] and _height(grid)
    if given.separator or not is_pair:
        return False
    whole, fraction = (column.values[np.isfinite(column.values)] for column in grid.columns[:2])
    return not (whole % 1).any() and not (fraction % 1).any() and bool((fraction >= 0).all())


def _height(item: Grid | Variable) -> int:
    if isinstance(item, Variable):
        return item.rows
    return max(int(np.count_nonzero(~np.isnan(column.values))) for column in item.columns)


_SNIFFED_CHARACTERS, _SAMPLED_BYTES = 4096, 100_000
_ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"),
    *("cp1252", "gb18030"),
)
"""A few words of header are too little to tell more encodings apart."""
ARRAY_FORMATS = Registry[Callable[[Path, Progress], Iterable[Variable]]](
    "core.files.formats",
    {
        "mat4": "matlab:read_mat4",
        "mat5": "matlab:read_mat5",
        "mat73": "matlab_hdf5:read_mat73",
        "octave": "octave:read_octave",
        "matrix_market": "matrix_market:read_matrix_market",
        "npy": "numpy_arrays:read_npy",
        "npz": "numpy_arrays:read_npz",
    },
)


def import_readers(progress: Progress) -> Iterator[object]:
    """Import and yield the libraries that the usual files need, ahead of the first such file."""
    for library in ("scipy.io", "pandas"):
        progress(tr("Working"), None)
        yield import_module(library)


def _read_text_file(path: Path, tables: TableNames, progress: Progress) -> Contents:
    size = path.stat().st_size
    check_text(size)
    name, given = tables.take(path.name)
    given = replace(given, encoding=given.encoding or _encoding_of(path))
    with path.open(encoding=given.encoding, errors="backslashreplace") as text:
        contents = _read_text(text, size, name, given, progress)
    has_numbers = any(isinstance(item, Variable) or item.has_numbers for item in contents)
    if path.suffix.lower() == ".mat" and not has_numbers:
        raise InputError(
            tr(
                "This is not a MAT file, nor text with rows of numbers. "
                "Save it again with: save -v7 data.mat A b"
            )
        )
    return contents


def _encoding_of(path: Path) -> str:
    with path.open("rb") as file:
        blocks = iter(partial(file.read, _SAMPLED_BYTES), b"")
        sample = next((b for b in blocks if b"\0" in b or not b.isascii()), b"") + next(blocks, b"")
    if not sample:
        return "utf-8"
    import chardet

    if b"\0" not in sample:  # ASCII reads alike in all of them, and would drown the other words
        words = sample.replace(b",", b" ").split()
        sample = b" ".join(dict.fromkeys(word for word in words if not word.isascii()))
    found = chardet.detect(sample, include_encodings=_ENCODINGS)["encoding"]
    if found is None:
        raise InputError(
            tr(
                "This is not a MAT file, a text table or another format that Descent Lab reads. "
                "Save the data as .mat or .csv."
            )
        )
    return "utf-8" if found == "ascii" else found.lower()


def _read_text(
    text: TextIO, size: int, name: str, given: TableFormat, progress: Progress
) -> Contents:
    from descent_lab.core.files.formats.brackets import is_bracketed, read_brackets
    from descent_lab.core.files.formats.text_table import read_grid

    start, _ = text.read(_SNIFFED_CHARACTERS), text.seek(0)
    if start.startswith("\ufeff"):
        text.read(1)
    if not given.separator and is_bracketed(start.removeprefix("\ufeff")):
        return [*read_brackets(text.read(), name)]
    return [read_grid(text, size, name, given, progress)]


def _kind_of_zip(path: Path) -> str:
    with damage_reported(), zipfile.ZipFile(path) as archive:
        names = archive.namelist()
    if {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}.intersection(names):
        return "workbook"
    if all(name.endswith(".npy") for name in names):
        return "npz"
    raise InputError(tr("This is neither a workbook nor .npz. Unpack it, or save it as .csv."))


READERS: dict[bytes, str | Message] = {
    rb".{124}(\x00\x01IM|\x01\x00MI)": "mat5",
    rb".{124}(\x00\x02IM|\x02\x00MI)": "mat73",
    rb"[\0-\x35]\0{3}.{8}[\0\x01]\0{3}|\0\0[\x03\x04].{9}\0{3}[\0\x01]": "mat4",
    rb"MATLAB \d\.\d MAT": tr_lazy("The file is cut short or damaged. Copy it again."),
    rb"Octave-1-[LB]": tr_lazy(
        "Octave's binary format is not read. "
        "Load it in Octave, then save it again with: save -v7 data.mat"
    ),
    rb"\x89HDF": tr_lazy(
        "This is HDF5, but not a version 7.3 MAT file. "
        "Load it in Octave, then save it again with: save -v7 data.mat"
    ),
    rb"(.*[\r\n])?[#%] name: [^\r\n]*\s+[#%] type: ": "octave",
    rb"(?i:(\xef\xbb\xbf)?\s*%%?MatrixMarket)": "matrix_market",
    rb"\x93NUMPY": "npy",
    rb"PK(\x03\x04|\x05\x06)": "zip",
    rb"\xd0\xcf\x11\xe0": "workbook",
    rb"\x1f\x8b": tr_lazy("The file is compressed with gzip. Unpack it, and open that."),
    rb"(?i:\s*<(!doctype )?html)": tr_lazy(
        "This is a web page, not data. "
        "Download the file itself, with the site's Raw or Download button."
    ),
    rb"version \S*git-lfs": tr_lazy(
        "This is a Git LFS pointer, not data. "
        "Download the file itself, with the site's Raw or Download button."
    ),
    rb".": "text",
    rb"": tr_lazy("The file is empty. Save or copy it again."),
}
"""The first pattern that the start of a file matches gives its kind, or why it is refused."""
SUFFIXES = (
    *(".mat", ".mtx", ".npy", ".npz", ".xlsx", ".xlsm", ".ods", ".xls"),
    *(".csv", ".tsv", ".txt", ".dat", ".data"),
)
"""What the Open dialog lists."""


def read_files(
    paths: Sequence[Path], progress: Progress = quietly, formats: Formats | None = None
) -> Workspace:
    return workspace_of(contents_of_files(paths, formats or {}, progress), formats or {})


def _read_each(paths: Sequence[Path], formats: Formats, progress: Progress) -> Contents:
    contents: Contents = []
    tables = TableNames(formats)
    for path in dict.fromkeys(paths):
        progress(tr("Reading {name}", name=path.name), None)
        with _errors_naming(path.name or str(path)):
            contents += [replace(v, file=path.name) for v in _read(path, tables, progress)]
    return contents


def contents_of_text(text: str, formats: Formats, progress: Progress) -> Contents:
    with _errors_naming(tr("The pasted text")):
        check_count(tr("The text"), len(text), "characters", MAX_TEXT_BYTES // 4)
        name, given = TableNames(formats).take("pasted")
        return _read_text(io.StringIO(text, newline=None), len(text), name, given, progress)


def _read(path: Path, tables: TableNames, progress: Progress) -> Contents:
    if path.is_dir():
        raise InputError(tr("This is a folder. Open the data files inside it."))
    if not path.exists():
        raise InputError(
            tr("There is no such file in {folder}. Check the name.", folder=path.absolute().parent)
        )
    if not path.is_file():
        raise InputError(tr("This is a pipe or a device. Save the data to a file, and open that."))
    with path.open("rb") as file:
        start = file.read(1024)
    kind = next(READERS[pattern] for pattern in READERS if re.match(pattern, start, re.DOTALL))
    if isinstance(kind, Message):
        raise InputError(kind)
    contents = _read_as(_kind_of_zip(path) if kind == "zip" else kind, path, tables, progress)
    if not contents:
        raise InputError(tr("The file holds no data. Save it again, with A and b."))
    return contents


def _read_as(kind: str, path: Path, tables: TableNames, progress: Progress) -> Contents:
    if kind == "text":
        return _read_text_file(path, tables, progress)
    if kind == "workbook":
        from descent_lab.core.files.formats.workbook import read_sheets

        return [*read_sheets(path, tables, progress)]
    arrays = list(ARRAY_FORMATS[kind](path, progress))
    own_tables = dict.fromkeys(array.table for array in arrays if array.table)
    names = {table: tables.distinct(table) for table in own_tables}
    return [replace(array, table=names.get(array.table, "")) for array in arrays]


@contextmanager
def _errors_naming(source: str) -> Iterator[None]:
    """Turn every failure into a message that names the source, and says whose fault it is."""
    try:
        yield
    except Cancelled:
        raise
    except Exception as error:
        message = tr("{source}: {reason}", source=source, reason=_reason(error))
        raise InputError(message) from error


def _reason(error: Exception) -> str:
    if isinstance(error, InputError):
        return str(error)
    if isinstance(error, PermissionError):
        return tr("Permission to read it was denied. Close it in other programs, or copy it.")
    if isinstance(error, UnicodeError):
        return tr("It is not in that encoding. Try another.")
    if isinstance(error, MemoryError):
        return tr("There is too little memory. Open a smaller part.")
    if isinstance(error, OSError):
        return tr("The system could not read it ({detail}).", detail=error.strerror or error)
    return tr(
        "Descent Lab failed while reading this, which is a bug ({detail}). "
        "The data may well be sound: try it in another format.",
        detail=excerpt(repr(error), 160),
    )
