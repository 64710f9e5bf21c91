"""Reports a mistake in a formula, and points at it."""

from descent_lab.core.basics.errors import InputError

_QUOTED_CHARACTERS = 35
"""How many characters are quoted on either side of a mistake."""


class FormulaError(InputError):
    """A formula error blames `length` characters from `position`, which may be the text's end."""

    def __init__(self, reason: str, text: str, position: int = 0, length: int | None = None):
        self.reason = reason
        self.position = position
        self.length = max(1, len(text) - position if length is None else length)
        before, after = text[:position], text[position:]
        if len(before) > _QUOTED_CHARACTERS:
            before = "…" + before[-_QUOTED_CHARACTERS:]
        if len(after) > _QUOTED_CHARACTERS:
            after = after[:_QUOTED_CHARACTERS] + "…"
        quoted = "".join(letter if letter.isprintable() else " " for letter in before + after)
        carets = " " * len(before) + "^" * min(self.length, _QUOTED_CHARACTERS)
        super().__init__(f"{reason}\n  {quoted}\n  {carets}")
