"""From a file's bytes to its text."""

from pathlib import Path

from descent_lab.core.basics.errors import InputError
from descent_lab.core.files.limits import MAX_TEXT_BYTES, check_count

_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252", "gb18030")
"""A few words of header are too little to tell more encodings apart."""


def read_bytes(path: Path, most: int = -1) -> bytes:
    check_count("The text", path.stat().st_size, "bytes", MAX_TEXT_BYTES)
    with path.open("rb") as file:
        return file.read(most)


def encoding_of(data: bytes) -> str:
    import chardet

    encoding = chardet.detect(data, include_encodings=_ENCODINGS)["encoding"]
    if encoding is None:
        raise InputError(
            "This is not a MAT file, a text table or another format that Descent Lab reads. "
            "Save the data as .mat or .csv."
        )
    return encoding


def read_text(path: Path) -> str:
    data = read_bytes(path)
    return data.decode(encoding_of(data), errors="replace")
