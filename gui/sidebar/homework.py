"""Shows an assignment's questions beside the plots, to be set or to be answered."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import cast

from PySide6.QtCore import QObject, Qt, QTimer, Signal
from PySide6.QtWidgets import QApplication, QFrame, QLayout, QScrollArea, QWidget

from descent_lab.core.basics.errors import InputError
from descent_lab.core.basics.language import example_words, tr, trn
from descent_lab.core.basics.notation import plain_number
from descent_lab.core.basics.progress import Progress
from descent_lab.core.experiment import homework
from descent_lab.core.experiment.assignment import Task
from descent_lab.core.experiment.description import WRITE_UP, Experiment, Stage
from descent_lab.core.reporting import marks
from descent_lab.core.reporting.judging import Guess, numbers, options
from descent_lab.core.running.results import Result, prepare
from descent_lab.gui.dialogs.question import TaskDialog, as_handed_out
from descent_lab.gui.documents.homework import Homework
from descent_lab.gui.model.lesson import Lesson
from descent_lab.gui.model.view_state import Study
from descent_lab.gui.sidebar.sidebar import Sidebar
from descent_lab.gui.views.board import Board
from descent_lab.gui.views.crosshair import Crosshair
from descent_lab.gui.views.notes import Notes
from descent_lab.gui.widgets.basic import (
    STRETCH,
    LineEdit,
    button,
    check,
    column,
    described,
    discard,
    holding,
    label,
    row,
    say,
    set_state,
    tool,
)
from descent_lab.gui.widgets.dropdown import Dropdown

_WIDTH, _WIDTH_FOR_BOTH_SIDES = 290, 1500
_ONCE = Qt.ConnectionType.SingleShotConnection
_link = partial(tool, role="link")


class AssignmentPane(QFrame):
    """The pane takes no room, and holds nothing, unless an assignment is open."""

    def __init__(
        self, work: Homework, board: Board, sidebar: Sidebar, write_up: Callable[[], object]
    ) -> None:
        super().__init__()
        self.setObjectName("sidebar")
        self.work, self.board, self.sidebar, self.write_up = work, board, sidebar, write_up
        self.page: _Page | None = None
        self._built_for: object = None
        self._has_folded = False
        self.setLayout(column())
        self.hide()
        session = work.session
        for signal in (session.committed, session.reworded, session.view_state.changed):
            signal.connect(self._refresh)

    def focus(self) -> None:
        """Take the keyboard to the questions."""
        if self.page:
            self.page.first.setFocus()

    def _refresh(self) -> None:
        work, look = self.work, self.work.session.view_state.look
        is_open = work.session.experiment.assignment is not None
        wanted = is_open and (work.session.document, work.is_setting, work.assignment.tasks)
        if wanted != self._built_for:
            self._built_for, old = wanted, self.page
            self.page = (_Setting if work.is_setting else _Doing)(self) if is_open else None
            if old:
                discard(old)
            if self.page:
                cast(QLayout, self.layout()).addWidget(self.page)
            # The numbers of a formula are read from the sidebar, and data is exported.
            is_spare = is_open and not work.is_setting and work.session.experiment.data is not None
            folds = is_spare and self.window().width() < _WIDTH_FOR_BOTH_SIDES * look.scale
            if folds != self._has_folded and not look.is_projected:
                self._has_folded = folds
                self.sidebar.setHidden(folds)
        self.setFixedWidth(round(_WIDTH * max(look.scale, 1)))
        self.setVisible(is_open and not look.is_projected)
        if self.page:
            self.page.list.setFixedWidth(self.width() - 24)  # the scroll bar comes in the margin
            self.page.refresh()


class _Card(QFrame):
    """A card is one question, with room for its controls and for a remark."""

    def __init__(self, pane: AssignmentPane, place: int, task: Task, *parts: QWidget | QLayout):
        super().__init__()
        self.setObjectName("card")
        self.task, self.remark = task, label(wrap=True)
        self.ask = Notes(pane.work.session.view_state)
        self.ask.set_text(example_words(task.ask))
        number = label(tr("Question {number}", number=place + 1), "heading")
        number.setToolTip(task.name)
        head = row(number, STRETCH, label(_points(task.points), "muted"))
        self.setLayout(column(head, self.ask, *parts, self.remark, spacing=4, margins=(9, 7, 9, 8)))

    def tell(self, text: str, role: str) -> None:
        """Show a remark. The room for a short one is kept, or the cards below would jump."""
        self.remark.setText(text)
        if text and self.isVisible():
            self.remark.setMinimumHeight(0)
            height = self.remark.heightForWidth(self.remark.width())
            self.remark.setMinimumHeight(min(height, 2 * self.remark.fontMetrics().lineSpacing()))
        set_state(self.remark, "role", role)


def _points(points: float) -> str:
    return trn("{points} point", "{points} points", 1 + (points != 1), points=f"{points:g}")


class _Page(QWidget):
    first: QWidget
    """Where the keyboard begins."""

    def __init__(self, pane: AssignmentPane) -> None:
        super().__init__(pane)
        self.pane, self.work, self.session = pane, pane.work, pane.work.session
        self.cards: list[_Card] = []

    def lay_out(self, head: QLayout, foot: QLayout) -> None:
        """Put the cards between a head and a foot that never scroll away."""
        self.scroller = QScrollArea(widgetResizable=True)
        self.scroller.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.scroller.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list = holding(column(*self.cards, STRETCH, spacing=8))
        self.scroller.setWidget(self.list)
        for part in (head, foot):
            part.setContentsMargins(0, 0, 10, 0)
        whole = column(head, self.scroller, foot, spacing=8, margins=(12, 10, 2, 10))
        self.setLayout(column(holding(whole)))  # or the sidebar's style would take its frames
        cast(QApplication, QApplication.instance()).focusChanged.connect(self._follow_focus)

    def _follow_focus(self, old: QWidget | None, new: QWidget | None) -> None:
        for card in self.cards:
            if new and card.isAncestorOf(new):
                self.scroller.ensureWidgetVisible(card, 0, 8)

    def refresh(self) -> None:
        raise NotImplementedError


class _Setting(_Page):
    def __init__(self, pane: AssignmentPane) -> None:
        super().__init__(pane)
        work, tasks = self.work, self.work.assignment.tasks
        self._survey: Study[dict[str, str]] = Study(self.session.view_state, self)
        self._survey.advanced.connect(self._show_survey)
        self.vary = check(
            tr("Each student has their own numbers"),
            tr("The student number decides the data, or a formula's start and held names."),
            lambda is_on: work.change(vary=is_on),
        )
        self.check = check(tr("Students may check answers"), "", lambda on: work.change(check=on))
        self.refusal = label(role="alarm", wrap=True)
        self.first = _link(tr("+ Add a question…"), "", partial(self._edit, len(tasks)))
        for place, task in enumerate(tasks):
            edit = _link(tr("Edit…"), tr("Change this question."), partial(self._edit, place))
            up = tool("↑", tr("Move it up."), partial(self._swap, place - 1))
            down = tool("↓", tr("Move it down."), partial(self._swap, place))
            up.setEnabled(place > 0)
            down.setEnabled(place + 1 < len(tasks))
            remove = tool("×", tr("Remove it."), partial(self._put, slice(place, place + 1)))
            self.cards.append(_Card(pane, place, task, row(edit, STRETCH, up, down, remove)))
        self.trial = button(tr("Try it"), tr("Do it as a student would."), work.try_out)
        self.save = button(tr("Save for students…"), tr("One file, with no answers."), self._save)
        total = label(_points(sum(task.points for task in tasks)), "muted")
        heading = label(tr("Set the assignment"), "title")
        write, self.title = self.session.writer(), _field(tr("Title"))
        self.title.textEdited.connect(lambda text: write(partial(replace, title=text)))
        advice = label(tr("Students get the runs that are on the screen."), "muted", wrap=True)
        named = row(label(tr("Title"), "muted"), self.title)
        head = column(heading, named, advice, self.vary, self.refusal, self.check)
        self.lay_out(head, column(row(self.first, STRETCH, total), row(self.trial, self.save)))

    def refresh(self) -> None:
        assignment, draft = self.work.assignment, self.session.experiment
        _fill(self.title, draft.title)
        self.vary.setChecked(assignment.vary)
        self.check.setChecked(assignment.check)
        if self.session.view_state.is_complete and not self.session.is_pending:
            about = draft.scene, assignment.vary
            self._survey.get(about, lambda progress: iter([marks.survey(draft, progress)]))
        self._show_survey()

    def _show_survey(self) -> None:
        if self.pane.page is not self:
            return
        say(self.refusal, self._survey.failure)
        for part in (self.first, self.list):
            part.setEnabled(not self._survey.failure)
        lost = dict.fromkeys(homework.orphans(self.session.experiment), str(homework.ORPHANED))
        doubts = (self._survey.value or {}) | lost
        result = as_handed_out(self.session.view_state.whole)
        subjects = numbers(result) | {str(entry.index): entry.label for entry in result.entries}
        for card in self.cards:
            doubt, question = doubts.get(card.task.name), card.task.question
            subject = subjects.get(question.answer or str(question.run), "") if question else ""
            card.tell(doubt or subject, "caution" if doubt else "muted")

    def _save(self) -> None:
        self.session.view_state.jobs.wait(seconds=1)  # for the survey
        self.work.save_handout(self._survey.failure, list(self._survey.value or {}))

    def _put(self, places: slice, *tasks: Task) -> None:
        self.work.put(places, *tasks)
        if page := self.pane.page:  # which is a new one by now
            page.first.setFocus()
            bar, was = page.scroller.verticalScrollBar(), self.scroller.verticalScrollBar().value()
            card = page.cards[places.start] if tasks else None

            def scroll() -> None:  # again as the card grows by its warning
                bar.setValue(was)
                if card:
                    page.scroller.ensureWidgetVisible(card, 0, 8)

            bar.rangeChanged.connect(scroll, Qt.ConnectionType.QueuedConnection)
            bar.actionTriggered.connect(lambda: bar.rangeChanged.disconnect(scroll), _ONCE)

    def _swap(self, place: int) -> None:
        pair = slice(place, place + 2)
        self._put(pair, *reversed(self.work.assignment.tasks[pair]))

    def _edit(self, place: int) -> None:
        def take(task: Task) -> None:
            self._put(slice(place, place + 1), task)
            draft = self.session.experiment
            names = marks.slider_names(task, homework.paper_of(draft))
            if task.question and task.kind == "goal" and not names:
                handed_out = [k for k, run in enumerate(draft.runs) if not run.origin]
                offered, run = self.pane.sidebar.adjustables(), handed_out[task.question.run or 0]
                offered.pop(f"solver.{run}.batch_size", None)
                own = (name for name, each in offered.items() if each.slides and each.run == run)
                self.session.edit(draft.with_view(sliders=(*draft.view.sliders, *own)))

        result = self.session.view_state.whole
        TaskDialog(self.window(), self.work.assignment.tasks, place, result, take).open()


class _Pick(QObject):
    """A pick is what a lesson's crosshair needs, in order to take one click."""

    changed, picked = Signal(), Signal(str)
    is_asking, is_revealed = True, False

    def __init__(self, parent: QObject, stage: Stage) -> None:
        super().__init__(parent)
        self.stage, self.guess = stage, cast(Guess, None)

    def propose(self, guess: tuple[float, ...]) -> None:
        self.picked.emit(", ".join(plain_number(value, 6) for value in guess))

    def reveal(self) -> None:
        """Show nothing, since only a check may."""


class _Doing(_Page):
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
        self.first = self.number = _field(tr("Student number"))
        self.number.editingFinished.connect(self._take_number)
        self.name = _field(tr("Your name"))
        self.name.textEdited.connect(lambda text: self._write(partial(replace, student_name=text)))
        self.prompt, self.advice = label(role="caution", wrap=True), label(wrap=True)
        self.restore = _link(tr("Restore the assignment's settings"), "", work.restore)
        tip = tr("Your own A, b and start x0, as a .mat file.")
        self.export = _link(tr("Export my data for MATLAB…"), tip, work.export_data)
        back = _link(tr("‹ Back to setting it"), "", work.set_assignment)
        self.fields: dict[str, LineEdit | Dropdown] = {}
        for place, task in enumerate(work.assignment.tasks):
            self.cards.append(_Card(pane, place, task, self._controls(task)))
            if field := self.fields.get(task.name):
                field.setAccessibleDescription(example_words(task.ask))
        self.score = label(role="heading")
        self.check = button(tr("Check"), tr("See which answers are right."), self._check)
        self.hand_in = button(tr("Hand in…"), tr("Save all your work as one file."), self._hand_in)
        words = _link(tr("Write the analysis…"), "", pane.write_up)
        who = (
            column(label(f.accessibleName(), "muted"), f, spacing=2)
            for f in (self.number, self.name)
        )
        setup = _link(tr("Show or fold the sidebar"), "", pane.sidebar.toggle)
        links = (row(link, STRETCH) for link in (self.export, setup))
        head = column(row(back, STRETCH), row(*who), self.prompt, *links, spacing=4)
        # What comes and goes stands under the cards, where it moves none of them.
        last = row(words, STRETCH, self.score), row(self.check, self.hand_in)
        self.lay_out(head, column(self.advice, row(self.restore, STRETCH), *last, spacing=4))
        back.setVisible(work.is_trying)
        if not self.session.experiment.student_number:
            self.number.setFocus()
        if self.session.document.is_for_marking:
            self.session.committed.connect(self._check)
            QTimer.singleShot(0, self, self._check)

    def _controls(self, task: Task) -> QLayout:
        own, answer = self.work.documents.own_solvers, partial(self._answer, task.name)
        if task.matches:
            code = _link(tr("Python file…"), tr("Add a solver file"), own.browse_solver)
            iterates = _link(tr("Iterates…"), tr("Add recorded iterates"), own.browse_iterates)
            return row(code, iterates, STRETCH)
        if task.kind in ("choice", "winner"):
            self.fields[task.name] = Dropdown(tr("Your answer"), tr("Your answer"), answer)
            return row(self.fields[task.name])
        self.fields[task.name] = field = _field(tr("Your answer"))
        field.setPlaceholderText(tr("Your answer"))
        field.textEdited.connect(answer)
        field.returnPressed.connect(self._check)
        if task.kind == "next":
            field.setPlaceholderText("x, y")  # not words
            return row(field, _link(tr("Click it…"), "", partial(self._begin_pick, task)))
        if task.kind == "goal":
            names = marks.slider_names(task, homework.paper_of(self.session.experiment))
            field.setPlaceholderText(", ".join(f"{name}=…" for name in names))
            take = _link(tr("Use the sliders' values"), "", partial(self._take_sliders, task))
            return column(field, row(take, STRETCH), spacing=2)
        return row(field)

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
            self._crosshair = Crosshair(cast(Lesson, pick), next(iter(gallery.current.plots)))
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

    def _check(self) -> None:
        def work(progress: Progress) -> Iterator[list[marks.Mark]]:
            yield marks.check(asked, progress)

        def take(found: list[marks.Mark]) -> None:
            self._marks = {each.task.name: (_given(asked, each.task), each) for each in found}
            self.refresh()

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
        _fill(self.name, work.student_name)
        is_ready = bool(number) or not assignment.vary
        has_explored = is_ready and homework.has_explored(work, own)
        advice = tr("The plots show your changes. The questions are about the settings as set.")
        if self._crosshair:
            advice = tr("Click on the plot where the step will land. Your settings then return.")
        say(self.advice, advice if has_explored or self._crosshair else "")
        set_state(self.advice, "role", "caution" if self._crosshair else "muted")
        prompt = tr("Type your student number and press Enter. It decides your data.")
        say(self.prompt, "" if is_ready else prompt)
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
            _fill(field, text)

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


def _field(name: str) -> LineEdit:
    return described(LineEdit(maxLength=200), name)


def _fill(field: LineEdit, text: str) -> None:
    if field.text().strip() != text.strip():
        field.setText(text)
        field.setCursorPosition(0)
