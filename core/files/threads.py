"""Sharing passes over large arrays among the processor's cores."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

THREADS = 4
_FEWEST_NUMBERS = 1 << 17

T = TypeVar("T")


def shared(numbers: int, work: Callable[..., T], *arguments: Iterable[Any]) -> list[T]:
    """Like `map`, on several threads if each call handles enough numbers to pay for them."""
    if numbers < _FEWEST_NUMBERS:
        return list(map(work, *arguments))
    with ThreadPoolExecutor(THREADS) as pool:
        return list(pool.map(work, *arguments))
