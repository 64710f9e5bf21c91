"""This module puts the words for users into their language, through gettext.

Every phrase is one whole template with named fields, so that a translation may reorder them:

    tr("Could not write {path}.", path=path)
    trn("Left out {count:,} row.", "Left out {count:,} rows.", count)
    title = tr_lazy("Steepest descent")  # where the code runs at import, before any language is set
"""

import gettext
from dataclasses import dataclass

_catalogue = gettext.NullTranslations()


def tr(template: str, /, **fields: object) -> str:
    """Translate a template and fill in its fields. Double any braces that are meant as text."""
    return _catalogue.gettext(template).format(**fields)


def trn(singular: str, plural: str, count: int, /, **fields: object) -> str:
    """Translate the form of a template that suits `count`, which is also one of its fields."""
    return _catalogue.ngettext(singular, plural, count).format(count=count, **fields)


@dataclass(frozen=True)
class Message:
    """A message is translated each time that `str` or a format string shows it."""

    template: str
    fields: tuple[tuple[str, object], ...] = ()

    def __str__(self) -> str:
        return tr(self.template, **dict(self.fields))


def tr_lazy(template: str, /, **fields: object) -> Message:
    """Keep a template and its fields, to be translated when they are shown."""
    return Message(template, tuple(fields.items()))


Words = str | Message
"""Text for the user, whether or not it has been translated yet."""
