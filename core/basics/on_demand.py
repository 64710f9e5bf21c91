"""What is made only when it is asked for: the members of registries, and remembered values."""

import threading
from collections.abc import Callable, Iterator, Mapping, MutableMapping
from contextlib import suppress
from pkgutil import resolve_name
from typing import Generic, TypeVar

K = TypeVar("K")
V = TypeVar("V")


class Registry(Mapping[str, V]):
    """Members of a package, each named as "module:member" and imported when it is looked up."""

    def __init__(self, package: str, members: Mapping[str, str]) -> None:
        self._package, self._members = package, members

    def __getitem__(self, key: str) -> V:
        member: V = resolve_name(f"descent_lab.{self._package}.{self._members[key]}")
        return member

    def __contains__(self, key: object) -> bool:
        return key in self._members

    def __iter__(self) -> Iterator[str]:
        return iter(self._members)

    def __len__(self) -> int:
        return len(self._members)


class Memo(Generic[K, V]):
    """A cache that threads may share, in a weak `store` if need be. When full, it starts afresh.

    Values are made outside the lock, so nobody waits. If two threads make one, both get the first.
    """

    _lock = threading.RLock()

    def __init__(self, store: MutableMapping[K, V] | None = None, size: int | None = None) -> None:
        self._store: MutableMapping[K, V] = {} if store is None else store
        self._size = size

    def get(self, key: K, make: Callable[[], V]) -> V:
        """Return the value for a key, making it if there is none."""
        with self._lock:
            with suppress(KeyError):
                return self._store[key]
            self._make_room()  # first, since two values may not fit in memory
        value = make()
        with self._lock:
            if key not in self._store:
                self._make_room()
            return self._store.setdefault(key, value)

    def _make_room(self) -> None:
        if self._size and len(self._store) >= self._size:
            self._store.clear()
