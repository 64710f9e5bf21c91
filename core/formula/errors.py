"""A mistake in a formula, and where it stands."""

from descent_lab.core.basics.errors import InputError

CONTEXT = 35
"""How many characters are quoted on either side of a mistake."""


class FormulaError(InputError):
    """`reason` is about the `length` characters from `position`, which may be the text's end."""

    def __init__(self, reason: str, text: str, position: int = 0, length: int | None = None):
        self.reason = reason
        self.position = position
        self.length = max(1, len(text) - position if length is None else length)
        before, after = text[:position], text[position:]
        if len(before) > CONTEXT:
            before = "…" + before[-CONTEXT:]
        if len(after) > CONTEXT:
            after = after[:CONTEXT] + "…"
        quoted = "".join(letter if letter.isprintable() else " " for letter in before + after)
        carets = " " * len(before) + "^" * min(self.length, CONTEXT)
        super().__init__(f"{reason}\n  {quoted}\n  {carets}")
