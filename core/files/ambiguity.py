"""The questions that data raises, each with the options that answer it."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from descent_lab.core.basics.settings import flag


class Answer(NamedTuple):
    """An answer is a set of options, named as on the command line, with what they mean."""

    label: str
    options: Mapping[str, Any]

    def as_typed(self, table: str = "") -> str:
        """Return the options for the command line, confined to a table if one is named."""
        return " ".join(_typed(key, value, table) for key, value in self.options.items())


class Ambiguity(NamedTuple):
    """An ambiguity is something in a table that has two sensible readings."""

    reason: str
    answers: tuple[Answer, ...]
    """The likeliest is first."""
    table: str = ""
    row: int = 0
    """The row of that table to look at, if there is one."""


def either(reason: str, key: str, *labelled: tuple[str, Any], row: int = 0) -> Ambiguity:
    """Return the ambiguity whose answers are values of one option, each after its label."""
    return Ambiguity(reason, tuple(Answer(label, {key: v}) for label, v in labelled), row=row)


def _typed(key: str, value: Any, table: str) -> str:
    option = flag(key)
    if value is True:
        return option
    text = ",".join(value) if isinstance(value, tuple) else str(value)
    text = f"{table}={text}" if table else text
    joint = "=" if text.startswith("-") else " "
    if re.fullmatch(r"[-\w.:,=]+", text):
        return option + joint + text
    # Double quotes suit every shell, unless they hold something that a shell would expand.
    quote = "'" if re.search(r'["$`!\\]', text) else '"'
    return option + joint + quote + text.replace(quote, "'\\''") + quote
