"""The lecturer's page, on which questions are added, changed and put in order."""

from dataclasses import replace
from functools import partial

from PySide6.QtCore import Qt

from descent_lab.core.basics.language import tr
from descent_lab.core.experiment import homework
from descent_lab.core.experiment.assignment import Task
from descent_lab.core.reporting import marks
from descent_lab.core.reporting.judging import numbers
from descent_lab.gui.dialogs.question import TaskDialog, as_handed_out
from descent_lab.gui.model.view_state import Study
from descent_lab.gui.sidebar.homework.pane import (
    AssignmentPane,
    Page,
    QuestionCard,
    fill,
    in_points,
    link,
    short_field,
)
from descent_lab.gui.widgets.basic import (
    STRETCH,
    button,
    check,
    column,
    label,
    row,
    say,
    tool,
)

_ONCE = Qt.ConnectionType.SingleShotConnection


class SettingPage(Page):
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
        self.first = link(tr("+ Add a question…"), "", partial(self._edit, len(tasks)))
        for place, task in enumerate(tasks):
            edit = link(tr("Edit…"), tr("Change this question."), partial(self._edit, place))
            up = tool("↑", tr("Move it up."), partial(self._swap, place - 1))
            down = tool("↓", tr("Move it down."), partial(self._swap, place))
            up.setEnabled(place > 0)
            down.setEnabled(place + 1 < len(tasks))
            remove = tool("×", tr("Remove it."), partial(self._put, slice(place, place + 1)))
            self.cards.append(QuestionCard(pane, place, task, row(edit, STRETCH, up, down, remove)))
        self.trial = button(tr("Try it"), tr("Do it as a student would."), work.try_out)
        self.save = button(tr("Save for students…"), tr("One file, with no answers."), self._save)
        total = label(in_points(sum(task.points for task in tasks)), "muted")
        heading = label(tr("Set the assignment"), "title")
        write, self.title = self.session.writer(), short_field(tr("Title"))
        self.title.textEdited.connect(lambda text: write(partial(replace, title=text)))
        advice = label(tr("Students get the runs that are on the screen."), "muted", wrap=True)
        named = row(label(tr("Title"), "muted"), self.title)
        head = column(heading, named, advice, self.vary, self.refusal, self.check)
        self.lay_out(head, column(row(self.first, STRETCH, total), row(self.trial, self.save)))

    def refresh(self) -> None:
        assignment, draft = self.work.assignment, self.session.experiment
        fill(self.title, draft.title)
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
