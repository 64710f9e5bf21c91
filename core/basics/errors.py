"""How long work reports on itself, and the ways in which it ends early."""

import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from descent_lab.core.basics.language import tr_lazy

NO_MEMORY = tr_lazy("There is not enough memory for this.")


class InputError(Exception):
    """The input can't be used. The text is for the user: the cause, the place and what to do."""

    @property
    def headline(self) -> str:
        """Return the cause alone, without the listing or quotation that may follow it."""
        return str(self).partition("\n")[0]


class Cancelled(Exception):
    """The user no longer wants the result."""


_filtering = threading.RLock()


@contextmanager
def warnings_ignored() -> Iterator[None]:
    """Silence warnings, one thread at a time: two at once could leave them silenced for good."""
    with _filtering, warnings.catch_warnings(action="ignore"):
        yield


Progress = Callable[[str, float | None], None]
"""Takes what is being done and the fraction finished, if known. May raise `Cancelled`."""


def quietly(activity: str, fraction: float | None) -> None:
    """Ignore a report, as the `Progress` of a caller that is not watching."""
