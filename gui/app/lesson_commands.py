"""Keeps the commands for lessons true to the lesson on show, and to those that are done."""

from collections.abc import Mapping

from PySide6.QtGui import QAction

from descent_lab.core.experiment import examples
from descent_lab.gui.app.menus import lesson_titles
from descent_lab.gui.documents.commands import Documents
from descent_lab.gui.model.lesson import Lesson


def keep_up_to_date(actions: Mapping[str, QAction], lesson: Lesson, documents: Documents) -> None:
    turning = {name: actions[name].shortcuts() for name in ("next-lesson", "previous-lesson")}

    def offer_letters() -> None:
        """Let N and P turn only lessons and slides. Elsewhere a stray letter would replace work."""
        name, path = lesson.experiment.example, lesson.session.document.path
        is_lesson = lesson.stage if path else name in examples.LESSONS
        is_slide = lesson.view_state.look.is_projected and bool(name or path)
        for command, (chord, letter) in turning.items():
            actions[command].setShortcuts([letter, chord] if is_lesson or is_slide else [chord])

    def offer_edits() -> None:
        place, count = lesson.session.experiment.stage, len(lesson.session.experiment.stages)
        possible = {"edit": count, "delete": count, "earlier": place, "later": place + 1 < count}
        for name, is_possible in possible.items():
            actions[f"stage-{name}"].setEnabled(bool(is_possible))

    def tick() -> None:
        for name, text in lesson_titles(documents).items():
            actions[f"lesson-{name}"].setText(text)

    for signal in (lesson.view_state.changed, lesson.session.saved):
        signal.connect(offer_letters)
    for signal in (lesson.changed, lesson.session.edited):
        signal.connect(offer_edits)
    lesson.finished.connect(documents.note_done)
    documents.placed.connect(tick)
    offer_letters()
    offer_edits()
