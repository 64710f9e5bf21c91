"""Checks and reads MAT files of versions 4 to 7, and MATLAB's objects.

The file is a tree of elements, each a tag (type and length) and a body. A top-level element may
be compressed. An array's body is more elements: its flags, shape, name and contents.

Octave makes two mistakes, which `mended` undoes: it gives a sparse logical array a dense class, and
it counts four bytes too many in a small array of characters and in all that hold it.

mat-io has no wheel for some systems. Arrays are read without it, so an object that can't be
decoded costs only itself: it is listed with the reason, and the rest of the file opens.
"""

import io
import math
import struct
import zlib
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field, replace
from importlib.util import find_spec
from pathlib import Path
from typing import Any, BinaryIO

from typing_extensions import override

from descent_lab.core.basics.errors import Progress, warnings_ignored
from descent_lab.core.basics.language import tr
from descent_lab.core.files.formats.unpacking import unpack
from descent_lab.core.files.limits import (
    MAX_ELEMENTS,
    DamagedFileError,
    check_count,
    check_file_numbers,
    check_shape,
    check_unpacked_bytes,
    damage_reported,
)
from descent_lab.core.files.naming import excerpt
from descent_lab.core.files.workspace import Variable

_HEADER_BYTES = 128
_ARRAY, _COMPRESSED = 14, 15
_PLAIN_TYPES = {1, 2, 3, 4, 5, 6, 7, 9, 12, 13, 16, 17, 18}
"""The types of element that hold numbers or characters."""
_CONTAINERS, _TEXT, _SPARSE, _OBJECT = (1, 2, 3, 16), 4, 5, 17
_COMPLEX, _LOGICAL = 0x800, 0x200


class _InflatingStream(io.RawIOBase):
    """Inflates a compressed element only as far as it is read."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self._inflater, self._position = zlib.decompressobj(), 0

    @override
    def readinto(self, buffer: Any) -> int:
        room = whole = memoryview(buffer).cast("B")
        while room and not self._inflater.eof:
            packed = self._inflater.unconsumed_tail or self._file.read(1 << 16)
            piece = self._inflater.decompress(packed, min(len(room), 1 << 22))
            if not packed and not piece:
                raise DamagedFileError(tr("it ends in the middle of a compressed variable"))
            room[: len(piece)], room = piece, room[len(piece) :]
        self._position += len(whole) - len(room)
        return len(whole) - len(room)

    @override
    def seek(self, position: int, whence: int = 0) -> int:
        while self._position < position and self.read(min(position - self._position, 1 << 20)):
            pass
        return self._position


_Stream = BinaryIO | _InflatingStream


@dataclass
class Survey:
    """A survey records what a walk over a file's headers has found."""

    byte_order: str
    """This is "<" or ">", as `struct` writes it."""
    numbers: int = 0
    names: list[str] = field(default_factory=list)
    object_holders: set[str] = field(default_factory=set)
    """The variables that are objects, such as tables, or have one inside."""
    needs_mending: bool = False
    mislabelled: list[int] = field(default_factory=list)
    """Where the class byte is, of each sparse logical array that Octave has called dense."""

    def read_tag(self, stream: _Stream, at: int) -> tuple[int, int, int]:
        """Return an element's type, and where its body starts and ends."""
        stream.seek(at)
        (kind,) = struct.unpack(f"{self.byte_order}I", stream.read(4))
        if kind >> 16:  # a body of up to four bytes shares the tag's eight
            return kind & 0xFFFF, at + 4, at + 4 + (kind >> 16)
        (length,) = struct.unpack(f"{self.byte_order}I", stream.read(4))
        return kind, at + 8, at + 8 + length

    def open_variable(self, file: BinaryIO, at: int) -> tuple[_Stream, int, int, int]:
        """Return a stream, where a variable starts and ends in it, and where the next one is."""
        kind, start, following = self.read_tag(file, at)
        if kind != _COMPRESSED:
            return file, start, following, following
        stream = _InflatingStream(file)
        return stream, *self.read_tag(stream, 0)[1:], following

    def check_array(self, stream: _Stream, at: int, end: int, name: str = "") -> int:
        """Check an array's body, and return how many bytes before `end` it really ends."""
        header: list[bytes] = []
        expected, excess, class_at = 0, 0, at + (8 if self.byte_order == "<" else 11)
        while at < end:
            if end - at == 4 and len(header) == 3 and expected == 0:
                return excess + 4
            kind, start, stop = self.read_tag(stream, at)
            # Some writers leave the last element's padding out of the array's length.
            allowed = kind in _PLAIN_TYPES or (
                kind == _ARRAY and len(header) == 3 and expected <= 0
            )
            if stop > end + 7 or not allowed:
                break
            expected -= 1
            if kind == _ARRAY:
                inner_excess = self.check_array(stream, start, stop, name)
                stop, end, excess = stop - inner_excess, end - inner_excess, excess + inner_excess
            elif len(header) < 3:
                header.append(stream.read(min(stop - start, 256)))
                if len(header) == 3:
                    if not name and (name := self._name(header)):
                        self.names.append(name)
                    expected = self._check_size(name, header, end - stop)
            at = stop + -(stop - at) % 8
        # SciPy crashes where it expects numbers and finds something else.
        if at < end or expected > 0 or 0 < len(header) < 3:
            raise DamagedFileError(
                tr("{name} is not what its header says", name=name or tr("a variable"))
            )
        # Two elements too many are a sparse array's indices, which SciPy would take for its values.
        if expected == -2 and self._flags(header) & _LOGICAL:
            self.mislabelled.append(class_at)
            self.needs_mending = True
        return excess

    def _flags(self, header: list[bytes]) -> int:
        """Return an array's flags, whose lowest byte is its class."""
        return int(struct.unpack_from(f"{self.byte_order}I", header[0])[0])

    def _name(self, header: list[bytes]) -> str:
        is_object = self._flags(header) & 0xFF == _OBJECT  # has no shape before its name
        return header[1 if is_object else 2].decode("latin-1")

    def _check_size(self, name: str, header: list[bytes], room: int) -> int:
        """Check an array's size, and return how many elements of numbers must follow."""
        if not name:  # the bytes of all the file's objects, in one row that is no user's array
            return 1
        bits = self._flags(header)
        array_class = bits & 0xFF
        if array_class == _OBJECT:
            self.object_holders.add(name)
            return 0
        shape = struct.unpack(f"{self.byte_order}{len(header[1]) // 4}I", header[1])
        stored = 0 if array_class == _SPARSE else math.prod(shape)
        if bits & _LOGICAL:  # may be sparse, whatever its class, and is a byte a number if dense
            stored = min(stored, room)
        check_shape(excerpt(name), shape, stored)
        if array_class in _CONTAINERS:
            check_count(excerpt(name), stored, "elements", MAX_ELEMENTS)
        self.numbers += stored
        check_file_numbers(self.numbers)
        if array_class in _CONTAINERS or (array_class == _TEXT and not stored):
            return 0
        indices = 2 if array_class == _SPARSE else 0
        return indices + (2 if bits & _COMPLEX else 1)


def survey(file: BinaryIO, copy: BinaryIO | None = None) -> Survey:
    """Walk over a file, refusing it if too large or damaged, and write it mended to `copy`."""
    file.seek(0)
    found = Survey("<" if file.read(_HEADER_BYTES).endswith(b"IM") else ">")
    size, at, unpacked = file.seek(0, io.SEEK_END), _HEADER_BYTES, 0
    while at < size:
        top = at
        stream, body, end, at = found.open_variable(file, top)
        unpacked += end - body
        check_unpacked_bytes(unpacked)
        excess = found.check_array(stream, body, end)
        if excess and stream is file:
            at, found.needs_mending = at - excess, True
        if at > size:
            where = tr(
                "it ends at byte {size:,}, in a variable that runs to {end:,}", size=size, end=at
            )
            raise DamagedFileError(where)
        if copy:
            stream = found.open_variable(file, top)[0]
            stream.seek(body)
            contents = bytearray(stream.read(end - excess - body))
            while found.mislabelled:
                contents[found.mislabelled.pop() - body] = _SPARSE
            copy.write(struct.pack(f"{found.byte_order}2I", _ARRAY, len(contents)) + contents)
    return found


def mended(file: BinaryIO) -> BinaryIO:
    """Return an uncompressed copy without Octave's mistakes."""
    copy = io.BytesIO()
    file.seek(0)
    copy.write(file.read(_HEADER_BYTES))
    survey(file, copy)
    return copy


class _ReportingFile(io.BufferedReader):
    """A reporting file tells how far it has been read, so that a library can be cancelled."""

    def __init__(self, path: Path, progress: Progress) -> None:
        super().__init__(io.FileIO(path))
        self._progress, self._size = progress, path.stat().st_size
        self._activity = tr("Reading {name}", name=path.name)

    @override
    def read(self, size: int | None = -1, /) -> bytes:
        self._progress(self._activity, min(self.tell() / self._size, 1))
        return super().read(size)


def read_mat4(path: Path, progress: Progress) -> Iterator[Variable]:
    from scipy.io import loadmat, whosmat

    with damage_reported():
        for name, shape, kind in whosmat(path, appendmat=False):
            check_shape(name, shape, 0 if kind == "sparse" else None)
        values = loadmat(path, appendmat=False, spmatrix=False)
    return unpack_with_objects(path, values, ())


def read_mat5(path: Path, progress: Progress) -> Iterator[Variable]:
    """Return the variables of a MAT file of version 5, 6 or 7, which share one layout."""
    from scipy.io import loadmat

    with _ReportingFile(path, progress) as file, damage_reported():
        found = survey(file)
        source = mended(file) if found.needs_mending else file
        values = loadmat(source, spmatrix=False, variable_names=found.names)  # type: ignore[arg-type]
    arrays = {name: values.get(name) for name in found.names}  # SciPy passes objects over
    return unpack_with_objects(path, arrays, found.object_holders)


def unpack_with_objects(
    path: Path, arrays: Mapping[str, Any], object_holders: Collection[str]
) -> Iterator[Variable]:
    """Yield a MAT file's variables, with the objects in `object_holders` decoded if possible."""
    can_decode = find_spec("matio") is not None
    decoded = _decode(path, list(object_holders)) if object_holders and can_decode else {}
    for name, value in arrays.items():
        is_undecoded = name in object_holders and name not in decoded
        for variable in unpack(name, decoded.get(name, value)):
            is_lost = is_undecoded and variable.kind == "object"
            yield _explained(variable, can_decode) if is_lost else variable


def _decode(path: Path, names: list[str]) -> dict[str, Any]:
    """Return those of the named variables that can be decoded."""
    with warnings_ignored():  # about time zones, formats and pandas options
        from matio import load_from_mat

        try:
            return dict(load_from_mat(path, variable_names=list(names), spmatrix=False))
        except MemoryError:
            raise
        except Exception:  # it meets an unknown class with errors of every kind
            if len(names) == 1:
                return {}
    middle = len(names) // 2
    return _decode(path, names[:middle]) | _decode(path, names[middle:])


def _explained(variable: Variable, can_decode: bool) -> Variable:
    if can_decode:
        fault = tr(
            "{name} is a MATLAB object that could not be decoded, so save its numbers as an array.",
            name=variable.name,
        )
        return replace(variable, text=tr("could not be decoded"), fault=fault)
    fault = tr(
        "{name} is a MATLAB table or other object, which can't be opened on this system or "
        "version of Python, so save it with writetable or table2array.",
        name=variable.name,
    )
    return replace(variable, text=tr("can't be opened on this system"), fault=fault)
