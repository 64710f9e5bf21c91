"""Steps through a formula's tokens, and points at those that are wrong."""

from collections.abc import Collection

from descent_lab.core.formula.errors import FormulaError
from descent_lab.core.formula.tokens import Kind, Token, tokenise

_HEADINGS = ("f", "y", "z")


class Cursor:
    def __init__(self, text: str, known: Collection[str], is_e_free: bool = False) -> None:
        self.text = text
        self.tokens = tokenise(text, known, is_e_free)
        self.index = 0

    @property
    def next(self) -> Token:
        return self.tokens[self.index]

    @property
    def last(self) -> Token:
        return self.tokens[self.index - 1]

    def take(self) -> Token:
        """Step over the token ahead, and return it."""
        self.index += 1
        return self.last

    def mistake(self, reason: str, start: int, end: int) -> FormulaError:
        return FormulaError(reason, self.text, start, end - start)

    def mistake_at(self, token: Token, reason: str) -> FormulaError:
        return self.mistake(reason, token.start, token.end)

    def typed(self, token: Token) -> str:
        """Return a token as it was typed, short enough to quote."""
        return self.text[token.start : token.end][:20]

    def precedes_power(self) -> bool:
        return self.next.kind is Kind.SUPERSCRIPT or self.next.text == "^"

    def skip_heading(self) -> Token | None:
        """Skip an opening such as "f(x, y) =" or "z =", and return its first token."""
        texts = [token.text for token in self.tokens]
        if "=" not in texts or texts[0].lower() not in _HEADINGS:
            return None
        equals = texts.index("=")
        if equals > 1 and (texts[1] != "(" or ")" in texts[2 : equals - 1]):
            return None
        self.index = equals + 1
        return self.tokens[0]
