"""This module reads Matrix Market files."""

import io
import re
from collections.abc import Iterator
from pathlib import Path

from descent_lab.core.basics.errors import InputError
from descent_lab.core.basics.progress import Progress
from descent_lab.core.files.formats.unpacking import unpack
from descent_lab.core.files.limits import check_shape
from descent_lab.core.files.text import read_bytes
from descent_lab.core.files.workspace import Variable, name_after

_MARKET_HEADER = re.compile(rb"(?:\s*%.*\n)*")
_MARKET_CHARACTERS = b"0123456789+-.eE \t\r\nNnAaIiFfTtYy"


def read_matrix_market(path: Path, progress: Progress) -> Iterator[Variable]:
    from scipy.io import mminfo, mmread

    name, data = name_after(path.name), read_bytes(path).removeprefix(b"\xef\xbb\xbf")
    data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n").strip() + b"\n"
    rows, columns, entries, *_ = mminfo(io.BytesIO(data))  # type: ignore[arg-type]
    check_shape(name, (rows, columns), entries)
    # SciPy stops a number at the first stray character, so 1,5 and 1D5 would both be 1.
    start = header.end() if (header := _MARKET_HEADER.match(data)) else 0
    if stray := data[start:].translate(None, _MARKET_CHARACTERS):
        line = data.count(b"\n", 0, data.index(stray[:1], start)) + 1
        raise InputError(
            f"Line {line:,} has “{stray[:4].decode(errors='replace')[0]}” among its numbers. "
            "Write them as in -1.5e3, with spaces between."
        )
    return unpack(name, mmread(io.BytesIO(data), spmatrix=False))
