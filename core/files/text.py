"""From a file's bytes to its text."""

from pathlib import Path

from descent_lab.core.errors import InputError
from descent_lab.core.files.limits import MOST_TEXT_BYTES, check_count

_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252", "gb18030"]
"""A few words of header are too little to tell more encodings apart."""
_SAMPLE = 1 << 16


def read_bytes(path: Path) -> bytes:
    check_count("The text", path.stat().st_size, "bytes", MOST_TEXT_BYTES)
    return path.read_bytes()


def read_text(path: Path) -> str:
    from charset_normalizer import from_bytes

    data = read_bytes(path)
    sample = data[: max(_SAMPLE, data.find(b"\n", _SAMPLE))]
    # Tables are mostly punctuation, which the default threshold takes for a wrong guess.
    match = from_bytes(sample, cp_isolation=_ENCODINGS, threshold=1).best()
    if match is None or "\0" in str(match):
        raise InputError(
            "This is not a MAT file, a text table or another format that Descent Lab reads. "
            "Save the data as .mat or .csv."
        )
    return data.decode(match.encoding, errors="replace").removeprefix("\ufeff")
