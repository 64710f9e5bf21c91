"""The student's page, on which questions are answered, checked and handed in."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, partial
from typing import cast

from PySide6.QtCore import QEvent, QObject, QTimer, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QLayout, QToolButton, QWidget
from typing_extensions import override

from descent_lab.core.basics.errors import InputError, Progress
from descent_lab.core.basics.language import example_words, tr
from descent_lab.core.basics.notation import plain_number
from descent_lab.core.experiment import homework
from descent_lab.core.experiment.assignment import Task
from descent_lab.core.experiment.description import WRITE_UP, Experiment, Stage
from descent_lab.core.reporting import marks
from descent_lab.core.reporting.judging import Guess, options
from descent_lab.core.running.results import Result, prepare
from descent_lab.gui.model.lesson import Lesson
from descent_lab.gui.model.view_state import Study
from descent_lab.gui.sidebar.homework.pane import (
    AssignmentPane,
    Page,
    QuestionCard,
    fill,
    link,
    short_field,
)
from descent_lab.gui.views.crosshair import ARROWS, ENTER, Crosshair
from descent_lab.gui.widgets.basic import (
    STRETCH,
    LineEdit,
    button,
    column,
    discard,
    label,
    row,
    say,
    set_state,
)
from descent_lab.gui.widgets.fields import Dropdown


class _Pick(QObject):
    """A pick is what a lesson's crosshair needs to take one click, or arrows and Enter."""

    changed, picked, nudged = Signal(), Signal(str), Signal(object)
    is_asking, is_revealed = True, False

    def __init__(self, parent: QObject, stage: Stage) -> None:
        super().__init__(parent)
        self.stage, self.guess = stage, cast(Guess, None)

    def propose(self, guess: tuple[float, ...]) -> None:
        self.guess = guess
        self.changed.emit()

    def reveal(self) -> None:
        """Give the answer, and show nothing, since only a check may."""
        if isinstance(self.guess, tuple):
            self.picked.emit(", ".join(plain_number(value, 6) for value in self.guess))

    @override
    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if not (isinstance(event, QKeyEvent) and event.key() in (*ARROWS, *ENTER)):
            return False
        event.accept()  # or the window's shortcuts would take it
        if event.type() == QEvent.Type.KeyPress:
            self.reveal() if event.key() in ENTER else self.nudged.emit(event)
        return True


class DoingPage(Page):
    def __init__(self, pane: AssignmentPane) -> None:
        super().__init__(pane)
        work, view_state = self.work, self.session.view_state
        self._write = self.session.writer()
        self._marks: dict[str, tuple[object, marks.Mark]] = {}
        self._issued: Experiment | None = None
        self._labelling: Study[Result] = Study(view_state, self)
        self._labelling.advanced.connect(self.refresh)
        self._judged: Study[dict[str, str]] = Study(view_state, self)
        self._judged.advanced.connect(self.refresh)
        self._crosshair: Crosshair | None = None
        self._explored = self.session.experiment
        self.session.committed.connect(self._end_pick)
        self.number = short_field(tr("Student number"))
        self.number.editingFinished.connect(self._take_number)
        self.name = short_field(tr("Your name"))
        self.name.textEdited.connect(lambda text: self._write(partial(replace, student_name=text)))
        self.prompt, self.advice = label(role="caution", wrap=True), label(wrap=True)
        self.restore = link(tr("Restore the assignment's settings"), "", work.restore)
        tip = tr("Your own A, b and start x0, as a .mat file.")
        self.export = link(tr("Export my data for MATLAB…"), tip, work.export_data)
        is_for_marking = self.session.document.is_for_marking
        if is_for_marking:
            self.back = link(tr("‹ Back to the marks"), "", pane.show_marks)
        else:
            self.back = link(tr("‹ Back to setting it"), "", work.set_assignment)
        self.fields: dict[str, LineEdit | Dropdown] = {}
        for place, task in enumerate(work.assignment.tasks):
            self.cards.append(QuestionCard(pane, place, task, self._controls(task)))
            if field := self.fields.get(task.name):
                field.setAccessibleDescription(example_words(task.ask))
        self.score = label(role="heading")
        check = partial(self._check, goes_to_a_fault=True)  # unlike Enter, which keeps to its field
        self.check = button(tr("Check"), tr("See which answers are right."), check)
        self.hand_in = button(tr("Hand in…"), tr("Save all your work as one file."), self._hand_in)
        words = link(tr("Write the analysis…"), "", pane.write_up)
        who = (
            column(label(f.accessibleName(), "muted"), f, spacing=2)
            for f in (self.number, self.name)
        )
        setup = link(tr("Show or fold the sidebar"), "", pane.sidebar.toggle)
        links = (row(each, STRETCH) for each in (self.export, setup))
        head = column(row(self.back, STRETCH), row(*who), self.prompt, *links, spacing=4)
        # What comes and goes stands under the cards, where it moves none of them.
        last = row(words, STRETCH, self.score), row(self.check, self.hand_in)
        self.lay_out(head, column(self.advice, row(self.restore, STRETCH), *last, spacing=4))
        self.back.setVisible(work.is_trying or is_for_marking)
        if not self.session.experiment.student_number:
            self.number.setFocus()
        if is_for_marking:
            self.session.committed.connect(self._check)
            QTimer.singleShot(0, self, self._check)

    def _controls(self, task: Task) -> QLayout:
        own, answer = self.work.documents.own_solvers, partial(self._answer, task.name)
        if task.matches:
            code = link(tr("Python file…"), tr("Add a solver file"), own.browse_solver)
            iterates = link(tr("Iterates…"), tr("Add recorded iterates"), own.browse_iterates)
            return row(code, iterates, STRETCH)
        if task.kind in ("choice", "winner"):
            self.fields[task.name] = Dropdown(tr("Your answer"), tr("Your answer"), answer)
            return row(self.fields[task.name])
        self.fields[task.name] = field = short_field(tr("Your answer"))
        field.setPlaceholderText(tr("Your answer"))
        field.textEdited.connect(answer)
        field.returnPressed.connect(self._check)
        if task.kind == "next":
            field.setPlaceholderText("x, y")  # not words
            return row(field, link(tr("Click it…"), "", partial(self._begin_pick, task)))
        if task.kind == "goal":
            names = marks.slider_names(task, homework.paper_of(self.session.experiment))
            field.setPlaceholderText(", ".join(f"{name}=…" for name in names))
            take = link(tr("Use the sliders' values"), "", partial(self._take_sliders, task))
            return column(field, row(take, STRETCH), spacing=2)
        return row(field)

    @cached_property
    def _entrance(self) -> QWidget:
        """Return the first question's first control."""
        parts = (part for card in self.cards for part in card.findChildren(QWidget))
        controls = (part for part in parts if isinstance(part, LineEdit | Dropdown | QToolButton))
        return next(controls, self.name)

    def _take_number(self) -> None:
        self.work.take_number(self.number.text())
        self.number.setText(self.session.experiment.student_number)
        self.refresh()

    def _answer(self, name: str, text: str) -> None:
        changed = self.work.assignment.answering(name, text, self.session.experiment.student_number)
        self._write(partial(replace, assignment=changed))

    def _take_sliders(self, task: Task) -> None:
        names = marks.slider_names(task, homework.paper_of(self.session.experiment))
        now = self.pane.sidebar.adjustables()
        pairs = (f"{key}={now[name].value!r}" for key, name in names.items() if name in now)
        self._answer(task.name, ", ".join(pairs))

    def _begin_pick(self, task: Task) -> None:
        """Show the run as it was set, up to the step in question, and wait for a click."""
        view_state, gallery = self.session.view_state, self.pane.board.gallery
        if self._crosshair:
            self._put_back()
            return
        self._explored = self.session.experiment
        self.work.restore()
        view_state.jobs.wait(seconds=1)
        gallery.choose("path")
        if gallery.current.name == "path":
            view_state.hide_after(task.until)
            view_state.move(task.until)
            pick = _Pick(self, Stage("", self.session.experiment, task.until, True, task.question))
            pick.picked.connect(partial(self._answer, task.name))
            pick.picked.connect(self._put_back)
            pick.picked.connect(lambda: self.fields[task.name].setFocus())
            plot = next(iter(gallery.current.plots))
            self._crosshair = Crosshair(cast(Lesson, pick), plot)
            pick.setParent(self._crosshair)
            pick.nudged.connect(self._crosshair.nudge)
            plot.installEventFilter(pick)
            plot.setFocus()
            self.destroyed.connect(self._crosshair.deleteLater)
            self.refresh()
        else:
            self._put_back()

    def _put_back(self) -> None:
        """End the pick, and return to the student's own settings."""
        self._end_pick()
        words = {key: getattr(self.session.experiment, key) for key in ("assignment", *WRITE_UP)}
        self.session.edit(replace(self._explored, **words))

    def _end_pick(self) -> None:
        if crosshair := self._crosshair:
            self._crosshair = None
            discard(crosshair)
            self.session.view_state.hide_after(None)

    def _hand_in(self) -> None:
        self._take_number()
        self.work.hand_in()

    def _check(self, *, goes_to_a_fault: bool = False) -> None:
        def work(progress: Progress) -> Iterator[list[marks.Mark]]:
            yield marks.check(asked, progress)

        def take(found: list[marks.Mark]) -> None:
            self._marks = {each.task.name: (_given(asked, each.task), each) for each in found}
            self.refresh()
            pairs = zip(self.cards, found, strict=False)
            wrong = [card for card, mark in pairs if mark.status is not marks.Status.RIGHT]
            if wrong and goes_to_a_fault:
                self.scroller.ensureWidgetVisible(wrong[0], 0, 8)

        may_check = self.work.assignment.check or self.session.document.is_for_marking
        if may_check and self.pane.page is self:
            self._take_number()
            asked, view_state = self.session.experiment, self.session.view_state
            view_state.jobs.start(work, take, view_state.failed.emit)

    def refresh(self) -> None:
        work, assignment = self.session.experiment, self.work.assignment
        if self.pane.page is not self:
            return
        number, own = work.student_number, self._issued
        if not own or (own.paper, own.student_number) != (work.paper, number):
            self._issued = own = homework.issued(work, number)
        if not self.number.isModified():
            self.number.setText(number)
        fill(self.name, work.student_name)
        is_ready = bool(number) or not assignment.vary
        has_explored = is_ready and homework.has_explored(work, own)
        advice = tr("The plots show your changes. The questions are about the settings as set.")
        if self._crosshair:
            advice = tr("Click on the plot, or move the cross with the arrow keys and press Enter.")
        say(self.advice, advice if has_explored or self._crosshair else "")
        set_state(self.advice, "role", "caution" if self._crosshair else "muted")
        prompt = tr("Type your student number and press Enter. It decides your data.")
        say(self.prompt, "" if is_ready else prompt)
        self.first = self._entrance if number else self.number
        self.restore.setVisible(has_explored)
        self.export.setVisible(is_ready and work.data is not None)
        self.check.setVisible(assignment.check)
        self.check.setEnabled(is_ready)
        found = {}
        for card in self.cards:
            card.setEnabled(is_ready)
            given, mark = self._marks.get(card.task.name, (None, None))
            found[card.task.name] = mark if given == _given(work, card.task) else None
            self._show_answer(card.task, own)
            card.tell(*self._remark(card.task, found[card.task.name]))
        points = sum(mark.points or 0 for mark in found.values() if mark)
        total = sum(task.points for task in assignment.tasks)
        say(self.score, f"{points:g} / {total:g}" if all(found.values()) else "")

    def _show_answer(self, task: Task, own: Experiment) -> None:
        field, text = self.fields.get(task.name), self.work.assignment.answers.get(task.name, "")
        if isinstance(field, Dropdown) and task.question:
            result: Result | None = self.session.view_state.result
            if task.kind == "winner":  # among the runs as they were set
                result = self._labelling.get(own, lambda report: iter([prepare(own, None, report)]))
            if result:
                with suppress(InputError):
                    text = str(marks.read_guess(task, text, own))
                field.offer({"": tr("Choose…")} | options(task.question, result), text)
        elif isinstance(field, LineEdit):
            fill(field, text)

    def _remark(self, task: Task, mark: marks.Mark | None) -> tuple[str, str]:
        """Return what to say under an answer, and in which role."""
        work, assignment = self.session.experiment, self.work.assignment
        stale = assignment.stale(work.student_number)
        if mark and self.session.document.is_for_marking:
            return mark.verdict, "heading" if mark.points else "caution"
        if mark and mark.status is marks.Status.RIGHT:
            return mark.remark, "heading"
        if task.name in stale:
            return marks.stale_remark(stale[task.name]), "caution"
        if mark:
            return mark.remark, "caution"
        if task.matches:
            result = self.session.view_state.result
            own = homework.own_runs(result.experiment)
            if own and (fault := result.setup.obstacle(own[-1])):
                return fault.partition("\n\n")[0], "caution"  # the sidebar may be folded away
            named = self._judged.get(_given(work, task), lambda p: iter([marks.judged(work, p)]))
            return (named or {}).get(task.name, ""), "muted"
        if not (text := assignment.answers.get(task.name, "").strip()):
            return "", ""
        try:
            guess = marks.read_guess(task, text, homework.paper_of(work))
        except InputError as error:
            return str(error), "alarm"
        is_plain = not isinstance(guess, float) or not text.strip("0123456789.-")
        return "" if is_plain else tr("Read as {number}", number=f"{guess:.15g}"), "muted"


def _given(work: Experiment, task: Task) -> object:
    """Return all that a task's mark depends on, so that an outdated one is never shown."""
    if not task.matches:
        return work.student_number, homework.assignment_of(work).answers.get(task.name)
    return work.student_number, [(run, run.kind) for run in homework.own_runs(work)]
