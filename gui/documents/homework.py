"""The window's commands for setting an assignment, and for doing one."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

from PySide6.QtCore import QTimer

from descent_lab.core.basics.atomic import check_replaceable
from descent_lab.core.basics.errors import InputError, Progress
from descent_lab.core.basics.language import paragraph, tr, trn
from descent_lab.core.basics.notation import listed
from descent_lab.core.basics.printable import printable_line
from descent_lab.core.experiment import homework, storage, user_runs
from descent_lab.core.experiment.assignment import (
    Assignment,
    Task,
    in_task,
    normal_number,
    take_assignment,
)
from descent_lab.core.experiment.description import Experiment
from descent_lab.core.running.results import prepare
from descent_lab.gui.documents.commands import Documents
from descent_lab.gui.model.document import Document
from descent_lab.gui.model.session import Moment

_DRAFTS = WeakKeyDictionary[Document, Moment]()
"""What the lecturer was setting, for each document in which they try it as a student."""


class Homework:
    """Setting, trying and doing each have a document of their own, so no answer strays."""

    def __init__(self, documents: Documents) -> None:
        self.session, self.documents, self._banner = documents.session, documents, documents.banner
        self.session.opened.connect(self._spare_the_handout)

    @property
    def assignment(self) -> Assignment:
        return self.session.experiment.assignment or Assignment()

    @property
    def is_setting(self) -> bool:
        experiment = self.session.experiment
        return experiment.assignment is not None and experiment.paper is None

    @property
    def is_trying(self) -> bool:
        return self.session.document in _DRAFTS

    def _spare_the_handout(self) -> None:
        """Have Save ask for another file, so that a blank assignment stays blank."""
        experiment = self.session.experiment
        if experiment.paper and not (experiment.student_number or self.assignment.answers):
            self.session.document.path = None
            self.documents.find_place()
            if not self.is_trying:  # later, since the window clears the banner as it opens
                QTimer.singleShot(0, self.documents, self._offer_earlier_work)

    def _offer_earlier_work(self) -> None:
        """Lead a student who opens the blank file again to the answers that they began."""
        if self.session.experiment.assignment is None:
            return
        for path, title, _, changed in self.documents.autosave.unsaved():
            with suppress(InputError):
                is_alike = title.startswith(self.session.experiment.title)
                found = take_assignment(tables := storage.read_document(path) if is_alike else {})
                if found and found.answers and found.identity == self.assignment.identity:
                    text = tr(
                        "The answers of student {number} to this assignment are kept, from {time}.",
                        number=printable_line(str(tables.get("student_number") or "—")),
                        time=changed.isoformat(" ", "minutes"),
                    )
                    resume = partial(self.documents.open_unsaved, path)
                    self._banner.offer(text, (tr("Go on with them"), resume))
                    return

    def set_assignment(self) -> None:
        """Begin to set the experiment on show, or go back to setting its assignment."""
        if self.is_trying:
            self.session.open(*_DRAFTS[self.session.document])
        elif not self.is_setting:
            self.session.open(homework.as_set(self.session.snapshot()), Document.unsaved())

    def change(self, **changes: Any) -> None:
        """Change fields of the assignment that is being set."""
        changed = replace(self.assignment, **changes)
        self.session.edit(replace(self.session.experiment, assignment=changed))

    def put(self, places: slice, *new: Task) -> None:
        """Replace some of the tasks, or raise `InputError`."""
        tasks = list(self.assignment.tasks)
        tasks[places] = new
        self.change(tasks=tuple(tasks))

    def try_out(self) -> None:
        draft, trial = self.session.snapshot(), Document()
        _DRAFTS[trial] = Moment(draft, self.session.document)
        self.session.open(homework.issued(draft, ""), trial)

    def save_handout(self, refusal: str, doubted: list[str]) -> None:
        """Ask for a file, and save what the students are to get."""
        draft = self.session.snapshot()
        name = tr("{title} for students", title=draft.shown_title)  # Save suggests the title alone
        if lost := homework.orphans(draft):
            self._banner.complain(in_task(lost[0], InputError(str(homework.ORPHANED))))
        elif refusal or not self.assignment.tasks:
            self._banner.complain(refusal or tr("Add a question first."))
        elif path := self._save(tr("Save for students"), name, homework.handout):
            tasks = enumerate(self.assignment.tasks, 1)
            names = [tr("Question {number}", number=n) for n, t in tasks if t.name in doubted]
            caution = names and tr("See the warnings on {names}.", names=listed(names))
            self._report(path, caution)

    def take_number(self, text: str) -> None:
        experiment, number = self.session.experiment, normal_number(text)
        if number == experiment.student_number:
            return
        if self.assignment.vary:
            self.restore(number)
        else:
            self.session.edit(replace(experiment, student_number=number))

    def restore(self, number: str | None = None) -> None:
        """Put back all that the student has explored, for their number or another."""
        work = self.session.experiment
        number = work.student_number if number is None else number
        with self._banner.catching():
            self.session.edit(homework.with_number(work, number))

    def export_data(self) -> None:
        """Ask for a file, and write the student's own A, b and start for MATLAB."""
        from descent_lab.core.reporting.export import write_problem

        work, kinds = self.session.experiment, {".mat": tr("MATLAB data")}

        def write(path: Path, progress: Progress) -> Iterator[Path]:
            check_replaceable(path, work.paths)
            own = homework.issued(work, work.student_number)
            write_problem(prepare(replace(own, runs=()), progress=progress), path)
            yield path

        name = f"data {_own_name(work)}"
        if path := self.documents.ask_for_file(tr("Export my data"), name, kinds):
            jobs = self.session.view_state.jobs
            jobs.start(partial(write, path), self._report, self._banner.complain)

    def hand_in(self) -> None:
        """Ask for a file, write the student's work, and say what it still lacks."""
        self.session.view_state.jobs.wait(seconds=1)  # a number just typed is still on its way
        work = self.session.experiment
        if user_runs.awaiting_consent(work) and not homework.own_runs(work, carried_only=True):
            said = tr("Nothing was handed in. Run your code first, or remove it.")
            self.documents.own_solvers.with_consent(
                self.hand_in, partial(self._banner.complain, said)
            )
        elif not work.student_number:
            self._banner.complain(tr("A hand-in needs your student number."))
        elif path := self._save(tr("Hand in"), _own_name(work), homework.hand_in):
            if caution := _still_to_do(work, self.assignment):
                self._report(path, caution)
            else:
                self._banner.confirm(tr("Saved {path}. Send it to your lecturer.", path=path))

    def _save(
        self, caption: str, name: str, make: Callable[[Experiment], Experiment]
    ) -> Path | None:
        if path := self.documents.ask_for_file(caption, name):
            with self._banner.catching():
                check_replaceable(path, (shown := self.session.snapshot()).paths)
                storage.save(make(shown), path)
                return path
        return None

    def _report(self, path: Path, caution: object = "") -> None:
        if caution:
            self._banner.complain(tr("Saved {path}. {caution}", path=path, caution=caution))
        else:
            self._banner.confirm(tr("Saved {path}", path=path))


def _own_name(work: Experiment) -> str:
    """Name a student's file so that the next assignment's does not replace it."""
    return f"{work.student_number} {work.shown_title}"


def _still_to_do(work: Experiment, assignment: Assignment) -> str:
    lacking, stale = [], []
    for place, task in enumerate(assignment.tasks, 1):
        is_answered = task.name in assignment.answers and not _is_unreadable(task, work)
        if not (homework.own_runs(work) if task.matches else is_answered):
            lacking.append(str(place))
        elif task.name in assignment.stale(work.student_number):
            stale.append(str(place))
    unanswered = trn(
        "Question {places} still needs an answer.",
        "Questions {places} still need an answer.",
        len(lacking),
        places=listed(lacking),
    )
    doubtful = trn(
        "Question {places} was answered under another student number, so check it.",
        "Questions {places} were answered under another student number, so check them.",
        len(stale),
        places=listed(stale),
    )
    return paragraph([unanswered if lacking else "", doubtful if stale else ""])


def _is_unreadable(task: Task, work: Experiment) -> bool:
    from descent_lab.core.reporting.marks import read_guess

    typed = homework.assignment_of(work).answers.get(task.name, "")
    try:
        read_guess(task, typed, homework.paper_of(work))
    except InputError:
        return True
    return False
