"""Shortens labels that have to be told apart."""

from collections.abc import Sequence
from itertools import takewhile

from PySide6.QtCore import Qt
from PySide6.QtGui import QFontMetricsF


def shorten_distinctly(labels: Sequence[str], metrics: QFontMetricsF, width: float) -> list[str]:
    """Fit each label into `width`, so that those which differed still do.

    Where cutting out the middle would make labels alike, the words that they share give way.
    Where that is not enough, they are numbered.
    """

    def elided(text: str, room: float = width) -> str:
        return metrics.elidedText(text, Qt.TextElideMode.ElideMiddle, room)

    def differences(group: list[str]) -> list[str]:
        words = [label.split(" ") for label in group]
        places = zip(*words, strict=False)
        shared = len(list(takewhile(lambda place: len(set(place)) == 1, places)))
        tails = [" ".join(each[shared:]) for each in words]
        head = " ".join(words[0][:shared])
        room = max(width - max(map(metrics.horizontalAdvance, tails)), width / 3)
        head = metrics.elidedText(f"{head} ", Qt.TextElideMode.ElideRight, room)
        return [head + elided(tail, width - metrics.horizontalAdvance(head)) for tail in tails]

    def numbered(group: list[str]) -> list[str]:
        return [elided(f"{label} ({place})") for place, label in enumerate(group, 1)]

    short = {label: elided(label) for label in labels}
    for remedy in (differences, numbered):
        for text in set(short.values()):
            if len(alike := [label for label in short if short[label] == text]) > 1:
                short.update(zip(alike, remedy(alike), strict=True))
    return [short[label] for label in labels]
