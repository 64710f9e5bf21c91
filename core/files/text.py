"""This module turns a file's bytes into text."""

from functools import partial
from pathlib import Path

from descent_lab.core.basics.errors import InputError
from descent_lab.core.basics.language import tr

_ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"),
    *("cp1252", "gb18030"),
)
"""A few words of header are too little to tell more encodings apart."""
_SAMPLED_BYTES = 100_000


def encoding_of(path: Path) -> str:
    """Return the likeliest encoding of a text file."""
    import chardet

    with path.open("rb") as file:
        blocks = iter(partial(file.read, _SAMPLED_BYTES), b"")
        sample = next((b for b in blocks if b"\0" in b or not b.isascii()), b"") + next(blocks, b"")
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
