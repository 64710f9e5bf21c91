"""How long work reports on itself, and how it is stopped."""

from collections.abc import Callable

Progress = Callable[[str, float | None], None]
"""Takes what is being done and the fraction finished, if known. May raise `Cancelled`."""


def quietly(activity: str, fraction: float | None) -> None:
    """Ignore a report, as the `Progress` of a caller that is not watching."""
