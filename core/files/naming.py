"""Names for what a file holds, and excerpts of it for messages."""

import re
from collections.abc import Collection

GENERATED = "generated"
"""The target that asks for a made-up b. No variable takes this name."""


def name_after(file: str) -> str:
    """Return the name that MATLAB gives to the contents of a file without names."""
    name = re.sub(r"\W", "_", file.rpartition(".")[0] or file)
    return f"X{name}" if name[:1].isdigit() else name


def unique(name: str, taken: Collection[str]) -> str:
    """Return a name, with a number after it if it is taken."""
    candidate, copy = name, 1
    while candidate in taken or candidate == GENERATED:
        copy += 1
        candidate = f"{name}_{copy}"
    return candidate


def excerpt(text: str, length: int = 40) -> str:
    """Return the start of a text from a file, fit to print on one line."""
    line = "".join(c if c.isprintable() else " " for c in text[: length + 1]).strip()
    return line if len(text) <= length else f"{line[:length]}…"
