"""Puts the words for users into their language, through gettext.

Every phrase is one whole template with named fields, so that a translation may reorder them:

    tr("Could not write {path}.", path=path)
    trn("Left out {count:,} row.", "Left out {count:,} rows.", count)
    title = tr_lazy("Steepest descent")  # where the code runs at import, before any language is set

The language is the system's until another is set. Its catalogue is `resources/<language>.po`.
"""

import gettext
import io
import locale
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

LANGUAGES = {"en": "English", "zh": "简体中文"}
"""Each language's name for itself, by its code."""
EXAMPLE_CONTEXT = "example"
"""The catalogue keeps the examples' titles and notes, which are not templates, in this context."""
_chosen: str | None = None
_spoken = ContextVar[str | None]("language", default=None)
"""One call's own language, which calls on other threads must not see."""
_FULL_WIDTH_OFFSET = 0xFEE0
_HALF_WIDTH = {
    **{code + _FULL_WIDTH_OFFSET: code for code in range(ord("!"), ord("~") + 1)},
    **str.maketrans("\u3000。、【】〔〕《》", " .,[][]<>"),
}


def system_language() -> str:
    """Return the first of the user's preferred languages that is among `LANGUAGES`, or English."""
    settings = (os.environ.get(name) for name in ("LANGUAGE", "LC_ALL", "LC_MESSAGES", "LANG"))
    preferred = next(filter(None, settings), "")
    if sys.platform == "win32" and not preferred:
        from ctypes import windll

        preferred = locale.windows_locale.get(windll.kernel32.GetUserDefaultUILanguage(), "")
    return next((name[:2] for name in preferred.split(":") if name[:2] in LANGUAGES), "en")


def current_language() -> str:
    global _chosen
    _chosen = _chosen or system_language()
    return _spoken.get() or _chosen


def set_language(language: str) -> None:
    """Put words into one of `LANGUAGES` from now on, on every thread."""
    global _chosen
    _chosen = language
    _spoken.set(None)


@contextmanager
def speaking(language: str | None) -> Iterator[None]:
    """Use a language on this thread for a while, or with None keep the current one."""
    everywhere, before = _chosen, _spoken.set(language or current_language())
    try:
        yield
    finally:
        if _spoken.get() is None:  # a window has set one for every thread meanwhile
            set_language(everywhere or system_language())
        _spoken.reset(before)


@cache
def _catalogue(language: str) -> gettext.NullTranslations:
    if language == "en":
        return gettext.NullTranslations()
    import polib

    entries = polib.pofile(str(files("descent_lab.resources") / f"{language}.po"), encoding="utf-8")
    return gettext.GNUTranslations(io.BytesIO(entries.to_binary()))


def tr(template: str, /, **fields: object) -> str:
    """Translate a template and fill in its fields. Double any braces that are meant as text."""
    return _catalogue(current_language()).gettext(template).format(**fields)


def trn(singular: str, plural: str, count: int, /, **fields: object) -> str:
    """Translate the form of a template that suits `count`, which is also one of its fields."""
    template = _catalogue(current_language()).ngettext(singular, plural, count)
    return template.format(count=count, **fields)


def example_words(text: str) -> str:
    """Translate the title or the notes of a shipped example, and return other text as it is."""
    return _catalogue(current_language()).pgettext(EXAMPLE_CONTEXT, text)


@dataclass(frozen=True)
class Message:
    """A message is translated each time that `str` or a format string shows it."""

    template: str
    fields: tuple[tuple[str, object], ...] = ()

    def __str__(self) -> str:
        return tr(self.template, **dict(self.fields))


def tr_lazy(template: str, /, **fields: object) -> Message:
    return Message(template, tuple(fields.items()))


Words = str | Message
"""Text for the user, whether or not it has been translated yet."""


def paragraph(sentences: Iterable[Words]) -> str:
    """Join the sentences that are not empty. A full-width stop brings its own space."""
    return " ".join(filter(None, map(str, sentences))).replace("。 ", "。")


def half_width(text: str) -> str:
    """Return the text with ASCII digits, letters and punctuation in place of full-width ones.

    Unlike Unicode's NFKC form, this keeps each character's position, and leaves x² and ½ alone.
    """
    return text.translate(_HALF_WIDTH)
