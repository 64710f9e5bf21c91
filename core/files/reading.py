"""From files to a workspace. A file is known by its first bytes, whatever it is called."""

import re
import zipfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from descent_lab.core.basics.errors import Cancelled, InputError
from descent_lab.core.basics.progress import Progress, quietly
from descent_lab.core.files.doubts import settled
from descent_lab.core.files.formats.matlab import read_mat4, read_mat5, read_mat73
from descent_lab.core.files.formats.matrix_market import read_matrix_market
from descent_lab.core.files.formats.numpy_arrays import read_npy, read_npz
from descent_lab.core.files.formats.octave import read_octave
from descent_lab.core.files.layout import NoTable
from descent_lab.core.files.limits import MAX_TEXT_BYTES, check_count
from descent_lab.core.files.workspace import Variable, Workspace, excerpt, unique

Read = Callable[[Path, Progress], Iterable[Variable]]


class Reader(NamedTuple):
    signature: bytes
    """A regular expression that the start of the file matches."""
    read: Read
    suffixes: tuple[str, ...] = ()


def _read_text(path: Path, progress: Progress) -> Iterable[Variable]:
    from descent_lab.core.files.table import read_table_file

    try:
        return read_table_file(path, progress)
    except NoTable:
        if path.suffix.lower() != ".mat":
            raise
        raise InputError(
            "This is not a MAT file, nor text with rows of numbers. "
            "Save it again with: save -v7 data.mat A b"
        ) from None


def _read_workbook(path: Path, progress: Progress) -> Iterable[Variable]:
    from descent_lab.core.files.workbook import read_sheets

    return read_sheets(path, progress)


def _read_archive(path: Path, progress: Progress) -> Iterable[Variable]:
    with zipfile.ZipFile(path) as archive:
        names = archive.namelist()
    if "xl/workbook.xml" in names:
        return _read_workbook(path, progress)
    if all(name.endswith(".npy") for name in names):
        return read_npz(path, progress)
    raise InputError("This is neither .xlsx nor .npz. Unpack it, or save the data as .csv.")


def _refuse(reason: str) -> Read:
    def read(path: Path, progress: Progress) -> Iterable[Variable]:
        raise InputError(reason)

    return read


_RESAVE = "Load it in Octave, then save it again with: save -v7 data.mat"
_DOWNLOAD = "Download the file itself, with the site's Raw or Download button."
READERS = (
    Reader(rb".{124}(\x00\x01IM|\x01\x00MI)", read_mat5, (".mat",)),
    Reader(rb".{124}(\x00\x02IM|\x02\x00MI)", read_mat73),
    Reader(rb"[\0-\x35]\0{3}.{8}[\0\x01]\0{3}|\0\0[\x03\x04].{9}\0{3}[\0\x01]", read_mat4),
    Reader(rb"MATLAB \d\.\d MAT", _refuse("The file is cut short or damaged. Copy it again.")),
    Reader(rb"Octave-1-[LB]", _refuse(f"Octave's binary format is not read. {_RESAVE}")),
    Reader(rb"\x89HDF", _refuse(f"This is HDF5, but not a version 7.3 MAT file. {_RESAVE}")),
    Reader(rb"(.*[\r\n])?[#%] name: [^\r\n]*\s+[#%] type: ", read_octave),
    Reader(rb"(?i:(\xef\xbb\xbf)?\s*%%?MatrixMarket)", read_matrix_market, (".mtx",)),
    Reader(rb"\x93NUMPY", read_npy, (".npy",)),
    Reader(rb"PK(\x03\x04|\x05\x06)", _read_archive, (".npz", ".xlsx")),
    Reader(rb"\xd0\xcf\x11\xe0", _read_workbook, (".xls",)),
    Reader(rb"\x1f\x8b", _refuse("The file is compressed with gzip. Unpack it, and open that.")),
    Reader(rb"(?i:\s*<(!doctype )?html)", _refuse(f"This is a web page, not data. {_DOWNLOAD}")),
    Reader(rb"version \S*git-lfs", _refuse(f"This is a Git LFS pointer, not data. {_DOWNLOAD}")),
    Reader(rb".", _read_text, (".csv", ".tsv", ".txt", ".dat", ".data")),
    Reader(rb"", _refuse("The file is empty. Save or copy it again.")),
)
"""The first whose signature matches is used."""

SUFFIXES = tuple(suffix for reader in READERS for suffix in reader.suffixes)


def read_files(paths: Sequence[Path], progress: Progress = quietly) -> Workspace:
    found: list[Variable] = []
    for path in dict.fromkeys(paths):
        progress(f"Reading {path.name}", None)
        with _blamed_on(path.name or str(path)):
            variables = _read(path, progress)
        # Files in different folders, or of different formats, may give their tables one name.
        taken = {variable.table for variable in found} - {""}
        for variable in variables:
            table = unique(variable.table, taken)
            name = table if variable.name == variable.table else variable.name
            found.append(replace(variable, name=name, table=table, file=path.name))
    return Workspace.of(settled(found))


def read_pasted(text: str) -> Workspace:
    from descent_lab.core.files.table import read_table

    with _blamed_on("The pasted text"):
        check_count("It", len(text), "characters", MAX_TEXT_BYTES // 4)
        return Workspace.of(settled(read_table(text.removeprefix("\ufeff"), "pasted", quietly)))


def _read(path: Path, progress: Progress) -> list[Variable]:
    if path.is_dir():
        raise InputError("This is a folder. Open the data files inside it.")
    if not path.exists():
        raise InputError(f"There is no such file in {path.absolute().parent}. Check the name.")
    if not path.is_file():
        raise InputError("This is a pipe or a device. Save the data to a file, and open that.")
    with path.open("rb") as file:
        start = file.read(1024)
    reader = next(reader for reader in READERS if re.match(reader.signature, start, re.DOTALL))
    variables = list(reader.read(path, progress))
    if not variables:
        raise InputError("The file holds no data. Save it again, with A and b.")
    return variables


@contextmanager
def _blamed_on(source: str) -> Iterator[None]:
    try:
        yield
    except (Cancelled, ImportError):
        raise
    except InputError as error:
        raise InputError(f"{source}: {error}") from None
    except PermissionError:
        raise InputError(
            f"{source}: Permission to read it was denied. Close it in other programs, or copy it."
        ) from None
    except MemoryError:
        raise InputError(f"{source}: There is too little memory. Open a smaller part.") from None
    except Exception as error:  # each library meets a damaged file with errors of its own
        raise InputError(
            f"{source}: The file is cut short or damaged ({excerpt(str(error), 160)}). "
            "Save or copy it again."
        ) from error
