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

from descent_lab.core.basics.errors import Cancelled, InputError
from descent_lab.core.basics.language import Message, tr, tr_lazy
from descent_lab.core.basics.on_demand import Registry
from descent_lab.core.basics.progress import Progress, quietly
from descent_lab.core.files.contents import Contents, read_together, workspace_of
from descent_lab.core.files.damage import damage_reported
from descent_lab.core.files.grid import Grid, TableNames
from descent_lab.core.files.limits import MAX_TEXT_BYTES, check_count, check_text
from descent_lab.core.files.naming import excerpt
from descent_lab.core.files.table_format import Formats, TableFormat
from descent_lab.core.files.workspace import Variable, Workspace

Read = Callable[[Path, TableNames, Progress], Iterable[Grid | Variable]]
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


def _arrays(kind: str) -> Read:
    """Return the reader of a binary format, whose files leave nothing to guess."""

    def read_arrays(path: Path, tables: TableNames, progress: Progress) -> Iterator[Variable]:
        names: dict[str, str] = {}
        for variable in ARRAY_FORMATS[kind](path, progress):
            if variable.table and variable.table not in names:
                names[variable.table] = tables.distinct(variable.table)
            yield replace(variable, table=names.get(variable.table, ""))

    return read_arrays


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


def _read_workbook(path: Path, tables: TableNames, progress: Progress) -> Iterable[Grid]:
    from descent_lab.core.files.formats.workbook import read_sheets

    return read_sheets(path, tables, progress)


def _read_archive(path: Path, tables: TableNames, progress: Progress) -> Iterable[Grid | Variable]:
    with damage_reported(), zipfile.ZipFile(path) as archive:
        names = archive.namelist()
    if {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}.intersection(names):
        return _read_workbook(path, tables, progress)
    if all(name.endswith(".npy") for name in names):
        return _arrays("npz")(path, tables, progress)
    raise InputError(tr("This is neither a workbook nor .npz. Unpack it, or save it as .csv."))


READERS: dict[bytes, Read | Message] = {
    rb".{124}(\x00\x01IM|\x01\x00MI)": _arrays("mat5"),
    rb".{124}(\x00\x02IM|\x02\x00MI)": _arrays("mat73"),
    rb"[\0-\x35]\0{3}.{8}[\0\x01]\0{3}|\0\0[\x03\x04].{9}\0{3}[\0\x01]": _arrays("mat4"),
    rb"MATLAB \d\.\d MAT": tr_lazy("The file is cut short or damaged. Copy it again."),
    rb"Octave-1-[LB]": tr_lazy(
        "Octave's binary format is not read. "
        "Load it in Octave, then save it again with: save -v7 data.mat"
    ),
    rb"\x89HDF": tr_lazy(
        "This is HDF5, but not a version 7.3 MAT file. "
        "Load it in Octave, then save it again with: save -v7 data.mat"
    ),
    rb"(.*[\r\n])?[#%] name: [^\r\n]*\s+[#%] type: ": _arrays("octave"),
    rb"(?i:(\xef\xbb\xbf)?\s*%%?MatrixMarket)": _arrays("matrix_market"),
    rb"\x93NUMPY": _arrays("npy"),
    rb"PK(\x03\x04|\x05\x06)": _read_archive,
    rb"\xd0\xcf\x11\xe0": _read_workbook,
    rb"\x1f\x8b": tr_lazy("The file is compressed with gzip. Unpack it, and open that."),
    rb"(?i:\s*<(!doctype )?html)": tr_lazy(
        "This is a web page, not data. "
        "Download the file itself, with the site's Raw or Download button."
    ),
    rb"version \S*git-lfs": tr_lazy(
        "This is a Git LFS pointer, not data. "
        "Download the file itself, with the site's Raw or Download button."
    ),
    rb".": _read_text_file,
    rb"": tr_lazy("The file is empty. Save or copy it again."),
}
"""The first pattern that the start of a file matches gives its reader, or why it is refused."""
SUFFIXES = (
    *(".mat", ".mtx", ".npy", ".npz", ".xlsx", ".xlsm", ".ods", ".xls"),
    *(".csv", ".tsv", ".txt", ".dat", ".data"),
)
"""What the Open dialog lists."""


def read_files(
    paths: Sequence[Path], progress: Progress = quietly, formats: Formats | None = None
) -> Workspace:
    return workspace_of(contents_of_files(paths, formats or {}, progress), formats or {})


def contents_of_files(paths: Sequence[Path], formats: Formats, progress: Progress) -> Contents:
    def read(formats: Formats) -> Contents:
        contents: Contents = []
        tables = TableNames(formats)
        for path in dict.fromkeys(paths):
            progress(tr("Reading {name}", name=path.name), None)
            with _errors_naming(path.name or str(path)):
                contents += [replace(v, file=path.name) for v in _read(path, tables, progress)]
        return contents

    return read_together(read, formats)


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
    read = next(READERS[pattern] for pattern in READERS if re.match(pattern, start, re.DOTALL))
    if isinstance(read, Message):
        raise InputError(read)
    variables = list(read(path, tables, progress))
    if not variables:
        raise InputError(tr("The file holds no data. Save it again, with A and b."))
    return variables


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
