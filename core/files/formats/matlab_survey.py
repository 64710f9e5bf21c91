"""A walk over the headers of a version 5 MAT file, before a library takes them on trust.

The file is a tree of elements, each a tag (type and length) and a body. A top-level element may
be compressed. An array's body is more elements: its flags, shape, name and contents.

Octave makes two mistakes, which `mended` undoes: it gives a sparse logical array a dense class, and
it counts four bytes too many in a small array of characters and in all that hold it.
"""

import io
import math
import struct
import zlib
from dataclasses import dataclass, field
from typing import Any, BinaryIO

import numpy as np

from descent_lab.core.basics.progress import Progress
from descent_lab.core.files.limits import (
    MAX_BYTES,
    MAX_ELEMENTS,
    MAX_NUMBERS,
    check_count,
    check_shape,
)
from descent_lab.core.files.workspace import excerpt

_HEADER = 128
_ARRAY, _COMPRESSED = 14, 15
_NUMBER_TYPES = {
    1: "i1",
    2: "u1",
    3: "i2",
    4: "u2",
    5: "i4",
    6: "u4",
    7: "f4",
    9: "f8",
    12: "i8",
    13: "u8",
}
_PLAIN_TYPES = {*_NUMBER_TYPES, 16, 17, 18}
_NUMBER_CLASSES = range(6, 16)
_CONTAINERS, _TEXT, _SPARSE, _OBJECT = (1, 2, 3, 16), 4, 5, 17
_COMPLEX, _LOGICAL = 0x800, 0x200


class _Inflating(io.RawIOBase):
    """A compressed element, inflated only as far as it is read."""

    def __init__(self, file: BinaryIO, progress: Progress) -> None:
        self._file, self._progress = file, progress
        self._inflater, self._position = zlib.decompressobj(), 0

    def readinto(self, buffer: Any) -> int:
        room = whole = memoryview(buffer).cast("B")
        while room and not self._inflater.eof:
            packed = self._inflater.unconsumed_tail or self._file.read(1 << 16)
            piece = self._inflater.decompress(packed, min(len(room), 1 << 22))
            if not packed and not piece:
                raise ValueError("it ends in the middle of a compressed variable")
            room[: len(piece)], room = piece, room[len(piece) :]
            self._progress("Unpacking the file", None)
        self._position += len(whole) - len(room)
        return len(whole) - len(room)

    def seek(self, position: int, whence: int = 0) -> int:
        while self._position < position and self.read(min(position - self._position, 1 << 20)):
            pass
        return self._position


@dataclass
class Survey:
    order: str
    """The byte order, as `struct` writes it."""
    numbers: int = 0
    has_objects: bool = False
    is_plain: bool = True
    """Whether it holds nothing but dense arrays of real numbers."""
    needs_mending: bool = False
    mislabelled: list[int] = field(default_factory=list)
    """Where the class byte is, of each sparse logical array that Octave has called dense."""

    def tag(self, stream: BinaryIO | _Inflating, at: int) -> tuple[int, int, int]:
        """An element's type, and where its body starts and ends."""
        stream.seek(at)
        (kind,) = struct.unpack(f"{self.order}I", stream.read(4))
        if kind >> 16:  # a body of up to four bytes shares the tag's eight
            return kind & 0xFFFF, at + 4, at + 4 + (kind >> 16)
        (length,) = struct.unpack(f"{self.order}I", stream.read(4))
        return kind, at + 8, at + 8 + length

    def variable(
        self, file: BinaryIO, at: int, progress: Progress
    ) -> tuple[BinaryIO | _Inflating, int, int, int]:
        """A stream, where a top-level array's body starts and ends in it, and the next's place."""
        kind, start, following = self.tag(file, at)
        if kind != _COMPRESSED:
            return file, start, following, following
        stream = _Inflating(file, progress)
        return stream, *self.tag(stream, 0)[1:], following

    def array(self, stream: BinaryIO | _Inflating, at: int, end: int, name: str = "") -> int:
        """Checks an array's body, and returns how many bytes before `end` it really ends."""
        header: list[bytes] = []
        owed, excess, class_at = 0, 0, at + (8 if self.order == "<" else 11)
        while at < end:
            if end - at == 4 and len(header) == 3 and owed == 0:
                return excess + 4
            kind, start, stop = self.tag(stream, at)
            # Some writers leave the last element's padding out of the array's length.
            allowed = kind in _PLAIN_TYPES or (kind == _ARRAY and len(header) == 3 and owed <= 0)
            if stop > end + 7 or not allowed:
                break
            owed -= 1
            if kind == _ARRAY:
                over = self.array(stream, start, stop, name)
                stop, end, excess = stop - over, end - over, excess + over
            elif len(header) < 3:
                header.append(stream.read(min(stop - start, 256)))
                if len(header) == 3:
                    name = name or excerpt(header[2].decode("latin-1"))
                    owed = self._count(name or "A variable", header[0], header[1], end - stop)
            at = stop + -(stop - at) % 8
        # SciPy crashes where it expects numbers and finds something else.
        if at < end or owed > 0 or 0 < len(header) < 3:
            raise ValueError(f"{name or 'a variable'} is not what its header says")
        # Two elements too many are a sparse array's indices, which SciPy would take for its values.
        if owed == -2 and struct.unpack_from(f"{self.order}I", header[0])[0] & _LOGICAL:
            self.mislabelled.append(class_at)
            self.needs_mending = True
        return excess

    def _count(self, name: str, flags: bytes, sides: bytes, room: int) -> int:
        """Checks an array's size, and returns how many elements of numbers must follow."""
        (bits,) = struct.unpack_from(f"{self.order}I", flags)
        array_class = bits & 0xFF
        self.is_plain &= array_class in _NUMBER_CLASSES and not bits & (_COMPLEX | _LOGICAL)
        if array_class == _OBJECT:  # has no shape
            self.has_objects = True
            return 0
        shape = struct.unpack(f"{self.order}{len(sides) // 4}I", sides)
        stored = 0 if array_class == _SPARSE else math.prod(shape)
        if bits & _LOGICAL:  # may be sparse, whatever its class, and is a byte a number if dense
            stored = min(stored, room)
        check_shape(name, shape, stored)
        if array_class in _CONTAINERS:
            check_count(name, stored, "elements", MAX_ELEMENTS)
        self.numbers += stored
        check_count("The file", self.numbers, "numbers", MAX_NUMBERS)
        if array_class in _CONTAINERS or (array_class == _TEXT and not stored):
            return 0
        return (3 if array_class == _SPARSE else 1) + bool(bits & _COMPLEX)


def survey(file: BinaryIO, progress: Progress, copy: BinaryIO | None = None) -> Survey:
    """Raises `InputError` past the limits, and other errors where the file is damaged."""
    file.seek(0)
    found = Survey("<" if file.read(_HEADER).endswith(b"IM") else ">")
    size, at, unpacked = file.seek(0, io.SEEK_END), _HEADER, 0
    while at < size:
        top = at
        stream, body, end, at = found.variable(file, top, progress)
        unpacked += end - body
        check_count("Unpacked, the file", unpacked, "bytes", MAX_BYTES)
        excess = found.array(stream, body, end)
        if excess and stream is file:
            at, found.needs_mending = at - excess, True
        if at > size:
            raise ValueError(f"it ends after {size:,} bytes, in a variable that runs to {at:,}")
        if copy:
            stream = found.variable(file, top, progress)[0]
            stream.seek(body)
            contents = bytearray(stream.read(end - excess - body))
            while found.mislabelled:
                contents[found.mislabelled.pop() - body] = _SPARSE
            copy.write(struct.pack(f"{found.order}2I", _ARRAY, len(contents)) + contents)
    return found


def plain_arrays(file: BinaryIO, found: Survey, progress: Progress) -> dict[str, Any]:
    """What `loadmat` gives for a plain file, without the wait for SciPy's import."""
    size, following, arrays = file.seek(0, io.SEEK_END), _HEADER, {}
    while following < size:
        stream, at, end, following = found.variable(file, following, progress)
        parts = []
        for _ in ("flags", "shape", "name", "values"):
            kind, start, stop = found.tag(stream, at)
            parts.append(part := np.empty(stop - start, np.uint8))
            if stream.readinto(part) < len(part):  # type: ignore[union-attr]
                raise ValueError("it ends in the middle of a variable")
            at = stop + -(stop - at) % 8
        if stream is not file:
            stream.seek(end + 8)  # to its end, where zlib tests the checksum
        _, sides, name, values = parts
        values = values.view(found.order + _NUMBER_TYPES[kind])
        arrays[name.tobytes().decode("latin-1")] = values.reshape(
            sides.view(f"{found.order}u4"), order="F"
        )
    return arrays


def mended(file: BinaryIO, progress: Progress) -> BinaryIO:
    """An uncompressed copy without Octave's mistakes."""
    copy = io.BytesIO()
    file.seek(0)
    copy.write(file.read(_HEADER))
    survey(file, progress, copy)
    return copy
