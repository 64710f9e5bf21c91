"""Checks the values in the tables of a saved experiment as it takes them out.

Each function removes the key that it reads, so that the keys left over can be refused as unknown.
"""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeVar

from descent_lab.core.basics.errors import InputError
from descent_lab.core.basics.language import tr
from descent_lab.core.basics.settings import Number, OneOf, Switch, Text, values_of

T = TypeVar("T")
Table = dict[str, Any]
Read = Callable[[Any, str], T]
"""A reader takes a stored value and its key, and returns the checked value."""

as_text: Read[str] = Text("", "").read
as_switch: Read[bool] = Switch("", "").read
as_count: Read[int] = Number("", "", 0, 2**53, whole=True).read


def one_of(options: Iterable[str]) -> Read[str]:
    return OneOf("", "", tuple(options)).read


def as_table(value: Any, key: str) -> Table:
    if not isinstance(value, dict):
        shown = str(value)[:60]
        raise InputError(
            tr("{key} must be a table of keys and values, not “{value}”.", key=key, value=shown)
        )
    return value


def take(table: Table, key: str, read: Read[T], default: T) -> T:
    """Remove and check the value of a key that may be absent."""
    return read(table.pop(key), key) if key in table else default


def take_required(table: Table, key: str, read: Read[T]) -> T:
    if key not in table:
        raise InputError(tr("It is damaged: '{key}' is missing.", key=key))
    return read(table.pop(key), key)


def take_each(table: Table, key: str, read: Read[T]) -> tuple[T, ...]:
    """Remove and check the items of a list. One item may be written without the brackets."""
    items = table.pop(key, [])
    return tuple(read(item, key) for item in (items if isinstance(items, list) else [items]))


def without_none(table: Mapping[str, Any]) -> Table:
    """Return the table without its None values, which TOML can't hold."""
    return {key: value for key, value in table.items() if value is not None}


def setting_values(owner: Any) -> Table:
    return without_none(values_of(owner))
