"""Tells a damaged file from a fault in the code that reads it."""

from collections.abc import Iterator
from contextlib import contextmanager

from descent_lab.core.basics.errors import Cancelled, InputError
from descent_lab.core.basics.language import tr
from descent_lab.core.files.naming import excerpt


class DamagedFileError(InputError):
    def __init__(self, detail: str) -> None:
        super().__init__(
            tr(
                "The file is cut short or damaged ({detail}). Save or copy it again.",
                detail=excerpt(detail, 160),
            )
        )


@contextmanager
def damage_reported() -> Iterator[None]:
    """Report a failure to parse as damage to the file.

    Each library meets a damaged file with errors of its own. Wrap only the call that parses, so
    that a bug in the code around it is not blamed on the user's data.
    """
    try:
        yield
    except (InputError, Cancelled, ImportError, MemoryError, PermissionError):
        raise
    except Exception as error:
        raise DamagedFileError(str(error) or type(error).__name__) from error
