"""Goes through a folder or a zip as a course site delivers it. Nothing is unpacked to disk."""

import io
import zipfile
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import IO, NamedTuple

from descent_lab.core.basics.errors import InputError
from descent_lab.core.basics.language import tr

MAX_FILES, MAX_ZIP_BYTES, MAX_DEPTH = 5000, 200_000_000, 3
"""The files in one folder or zip, the size of a zip inside another, and how deep zips may lie."""
_LITTER = {"__macosx", "__pycache__", "thumbs.db", "desktop.ini"}
_UTF8_FLAG = 0x800


class Oversized(InputError):
    """A file or a zip is past a limit."""


class Delivered(NamedTuple):
    """A delivered file can be read until the next is asked for."""

    name: PurePosixPath
    """Its place among the folders and zips. It is for showing, and leads nowhere on disk."""
    size: int
    open: Callable[[], IO[bytes]]
    fault: InputError | None = None
    """Why it can't be read, if that is known already."""

    def read(self, most: int) -> bytes:
        """Return its first bytes, or raise `InputError`."""
        if self.fault:
            raise self.fault
        try:
            with self.open() as file:
                return file.read(most)
        except Exception as error:  # each kind of compression has errors of its own
            raise _unreadable(error) from None

    def whole(self, most: int) -> bytes:
        """Return its content, or raise `InputError` if that is over so many bytes."""
        if self.size > most:
            raise Oversized(tr("It is over the limit of {limit} MB.", limit=most // 10**6))
        return self.read(self.size)


def delivered(path: Path) -> Iterator[Delivered]:
    """Yield each file in a folder or a zip, and in the zips among them, or else the one file."""
    if not path.exists():
        raise InputError(tr("There is no such folder or file."))
    if path.is_dir():
        files = _within_limit(list(islice(_walked(path, PurePosixPath()), MAX_FILES + 1)))
        for file in sorted(files, key=lambda file: file.name):
            yield from _opened(file, 0)
    elif _is_zip(only := _on_disk(path.resolve(), PurePosixPath(path.name))):
        yield from _unzipped(only._replace(name=PurePosixPath()), 0)
    else:
        yield only


def _walked(folder: Path, name: PurePosixPath) -> Iterator[Delivered]:
    try:
        for path in (path for path in folder.iterdir() if not _is_litter(path.name)):
            if path.is_dir() and not path.is_symlink():
                yield from _walked(path, name / path.name)
            else:
                yield _on_disk(path, name / path.name)
    except OSError as error:
        yield Delivered(name, 0, io.BytesIO, _unreadable(error))


def _on_disk(path: Path, name: PurePosixPath) -> Delivered:
    if path.is_symlink() or not path.is_file():
        fault = InputError(tr("It is a link or a device, and was not read."))
        return Delivered(name, 0, io.BytesIO, fault)
    return Delivered(name, path.stat().st_size, lambda: path.open("rb"))


def _opened(file: Delivered, depth: int) -> Iterator[Delivered]:
    """Yield a file, or all that it holds if it is a zip. A bad zip stands for its own fault."""
    try:
        yield from _unzipped(file, depth) if _is_zip(file) else [file]
    except InputError as error:
        yield file._replace(fault=error)


def _unzipped(file: Delivered, depth: int) -> Iterator[Delivered]:
    if depth > MAX_DEPTH:
        raise Oversized(tr("It lies inside too many zips."))
    try:
        source = io.BytesIO(file.whole(MAX_ZIP_BYTES)) if depth else file.open()
    except OSError as error:
        raise _unreadable(error) from None
    with source:
        try:
            archive = zipfile.ZipFile(source)
        except (zipfile.BadZipFile, OSError, ValueError, NotImplementedError) as error:
            raise _unreadable(error) from None
        members = [
            Delivered(file.name.joinpath(*parts), info.file_size, partial(archive.open, info))
            for info in archive.infolist()
            if (parts := _name_of(info).split("/"))[-1] and not any(map(_is_litter, parts))
        ]
        members = sorted(_within_limit(members), key=lambda member: member.name)
        inside = (each for member in members for each in _opened(member, depth + 1))
        yield from islice(inside, MAX_FILES)
        if next(inside, None):
            raise _too_many()


def _name_of(info: zipfile.ZipInfo) -> str:
    """Return a member's name. Without the flag, macOS means UTF-8 and Chinese Windows GBK."""
    name = info.orig_filename
    if not info.flag_bits & _UTF8_FLAG:
        try:
            name = name.encode("cp437").decode()
        except UnicodeDecodeError:
            name = name.encode("cp437").decode("gb18030", "replace")
    return name.replace("\\", "/")


def _is_zip(file: Delivered) -> bool:
    return file.name.suffix.lower() == ".zip" and not file.fault


def _is_litter(name: str) -> bool:
    return name.lower() in _LITTER or (name.startswith(".") and bool(name.strip(".")))


def _within_limit(files: list[Delivered]) -> list[Delivered]:
    if len(files) > MAX_FILES:
        raise _too_many()
    return files


def _too_many() -> InputError:
    return Oversized(tr("It holds over {limit:,} files.", limit=MAX_FILES))


def _unreadable(error: Exception) -> InputError:
    if isinstance(error, OSError) and error.strerror:
        return InputError(tr("It can't be read: {reason}.", reason=error.strerror))
    return InputError(tr("The zip is damaged, or has a password."))
