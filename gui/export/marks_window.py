"""Marks a folder, in a window that stands beside the one in which each student's work opens."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QDialog, QFileDialog, QPlainTextEdit, QPushButton
from typing_extensions import override

from descent_lab.core.basics.errors import Progress
from descent_lab.core.basics.language import tr
from descent_lab.core.basics.printable import printable_line
from descent_lab.core.experiment import storage
from descent_lab.core.experiment.description import Experiment, View
from descent_lab.core.experiment.homework import assignment_of
from descent_lab.core.problems.problem import required
from descent_lab.core.reporting import gradebook
from descent_lab.core.reporting.gradebook import Submission
from descent_lab.gui.dialogs.simple import ConsentDialog, Waiting, ask_where_to_save
from descent_lab.gui.documents.commands import Documents
from descent_lab.gui.export import formats
from descent_lab.gui.export.headless import write_reports
from descent_lab.gui.model.document import Document
from descent_lab.gui.model.jobs import Jobs
from descent_lab.gui.widgets.banner import Banner
from descent_lab.gui.widgets.basic import STRETCH, button, column, described, discard, label, row
from descent_lab.gui.widgets.table import TableView


class MarksWindow(QDialog):
    """It has a worker of its own, so that opening a student's work cancels no marking."""

    def __init__(self, documents: Documents) -> None:
        super().__init__(None, Qt.WindowType.Window)  # a child would cover the student's work
        self._main, self._documents, self._jobs = documents.window, documents, Jobs(self)
        self._paper: Experiment | None = None
        self._last_open: Experiment | None = None
        self._ours: list[Path] = []
        self._folder = Path()
        self.marked: list[Submission] = []
        view_state = documents.session.view_state
        self.banner, self.status = Banner(), label()
        self.heading = label(tr("Choose your assignment's file."), "heading", wrap=True)
        self.table = TableView(view_state, tr("Marks"))
        self.table.setTextElideMode(Qt.TextElideMode.ElideRight)
        self.table.setSelectionMode(TableView.SelectionMode.SingleSelection)
        self.table.selectionModel().currentRowChanged.connect(self._explain)
        self.table.doubleClicked.connect(self._open_work)
        header = self.table.horizontalHeader()
        header.setSectionsClickable(True)
        header.setSortIndicatorShown(True)
        header.setSortIndicatorClearable(True)
        header.setHighlightSections(False)
        header.sortIndicatorChanged.connect(lambda: self._show_marks(self.marked))
        self.why = described(QPlainTextEdit(readOnly=True, tabChangesFocus=True), tr("Why"))
        self._hint = label(tr("Double-click a row to open that student's work."), "muted")
        hand_ins, zipped = tr("The hand-ins, in any folders and zips."), tr("Mark a zip…")
        paper, reports = tr("Assignment…"), tr("Write every student's report as PDF.")
        self.assignment = button(paper, tr("Your own file of the assignment."), self._choose_paper)
        self.folder = button(tr("Mark a folder…"), hand_ins, self._choose_folder)
        self.zip = button(zipped, hand_ins, lambda: self._mark(self._ask_for(zipped, "*.zip")))
        self.code = button(tr("Run their code…"), str(gradebook.NO_SANDBOX), self._ask_consent)
        self.reports = button(tr("Write reports…"), reports, self._write_reports)
        marks = tr("Save the marks for a spreadsheet.")
        self.export = button(tr("Export marks…"), marks, self._export)
        top = row(self.heading, self.assignment, self.folder, self.zip, growing=[self.heading])
        foot = row(self.status, self._hint, STRETCH, self.code, self.reports, self.export)
        parts = top, self.banner.berth, self.table, self.why, foot
        whole = column(*parts, spacing=8, margins=(14,) * 4)
        whole.setStretchFactor(self.table, 4)
        whole.setStretchFactor(self.why, 1)
        self.setLayout(whole)
        for each in self.findChildren(QPushButton):
            each.setAutoDefault(False)  # or Enter in the table would press one
        self.setWindowTitle(tr("Marks"))
        self.setWindowIcon(self._main.windowIcon())
        size = QSize(1100, 640) * view_state.look.scale
        self.resize(size.boundedTo(self._main.screen().availableSize() - QSize(20, 60)))
        view_state.changed.connect(self._restyle)
        view_state.jobs.closing.connect(self._end)

    def present(self) -> None:
        """Come to the front, and ask for what is needed to mark."""
        was_open = self.isVisible()
        self._follow_what_is_open()
        self._restyle()
        self._refresh()
        self.show()
        (self.table if self.marked else self.folder if self._paper else self.assignment).setFocus()
        self.raise_()
        self.activateWindow()
        if self.marked and not was_open:  # hand-ins may have come since
            text = tr("These marks are from earlier. Files may have changed since.")
            self.banner.offer(text, (tr("Mark them again"), lambda: self._mark(self._folder)))
        elif not (self.marked or self._jobs.waiting):
            (self._choose_folder if self._paper else self._choose_paper)()

    def _follow_what_is_open(self) -> None:
        """Take an assignment that has been opened or changed since, unless it is a student's."""
        session = self._documents.session
        shown = replace(session.experiment, view=View())
        is_paper = shown.assignment and not (shown.student_number or self._jobs.waiting)
        if is_paper and shown != self._last_open:
            self._last_open = shown
            self._take_paper(session.experiment, session.document.path)

    def _restyle(self) -> None:
        if self.styleSheet() != self._main.styleSheet():
            self.setStyleSheet(self._main.styleSheet())

    def _take_paper(self, paper: Experiment, path: Path | None) -> None:
        assignment_of(paper)
        self._paper, self._ours = paper, [*filter(None, [path]), *paper.paths]
        self.heading.setText("  ·  ".join([paper.shown_title, *([path.name] if path else [])]))
        self._show_marks([])
        self.table.horizontalHeader().setSortIndicator(-1, Qt.SortOrder.AscendingOrder)

    def _show_marks(self, marked: list[Submission]) -> None:
        """List them by the column that was clicked, or else the files to look into first."""
        paper, header = required(self._paper), self.table.horizontalHeader()
        place, rows = header.sortIndicatorSection(), gradebook.gradebook(paper, marked).rows

        def key(index: int) -> tuple[object, ...]:
            cell, number = rows[index][place], marked[index].number
            first = (not isinstance(cell, str), cell) if place > 0 else ()
            return first, place < 0 and marked[index].status == "marked", len(number), number

        is_falling = place >= 0 and header.sortIndicatorOrder() == Qt.SortOrder.DescendingOrder
        self.marked = [marked[i] for i in sorted(range(len(marked)), key=key, reverse=is_falling)]
        self.table.present(gradebook.gradebook(paper, self.marked))
        self.table.selectRow(0)
        self._explain()
        self._refresh()

    def _refresh(self) -> None:
        paper, marked = self._paper, self.marked
        self.status.setText(gradebook.tally(marked) if marked else "")
        for each in (self.folder, self.zip):
            each.setEnabled(paper is not None)
        for each in (self.reports, self.export):
            each.setEnabled(bool(marked))
        for part in (self._hint, self.why):
            part.setVisible(bool(marked))
        self.code.setVisible(gradebook.awaits_consent(marked))

    def _ask_for(self, caption: str, pattern: str) -> Path | None:
        name, _ = QFileDialog.getOpenFileName(self, caption, str(self._documents.folder), pattern)
        return Path(name) if name else None

    def _ask_for_folder(self, caption: str, start: Path | None = None) -> Path | None:
        name = QFileDialog.getExistingDirectory(self, caption, str(start or self._documents.folder))
        return Path(name) if name else None

    def _choose_paper(self) -> None:
        if path := self._ask_for(tr("Assignment…"), f"*{storage.SUFFIX}"):
            self._perform(lambda _: self._take_paper(storage.load(path), path))

    def _mark_against_another(self) -> None:
        self._choose_paper()
        if not self.marked:  # as a new assignment leaves it
            self._mark(self._folder)

    def _choose_folder(self) -> None:
        last = self._folder if self.marked and self._folder.is_dir() else None
        self._mark(self._ask_for_folder(tr("Mark a folder…"), last))

    def _ask_consent(self) -> None:
        if ConsentDialog(self, [], str(gradebook.NO_SANDBOX)).exec():
            self._mark(self._folder, allow_code=True)

    def _mark(self, folder: Path | None, allow_code: bool = False) -> None:
        def work(place: Path, progress: Progress) -> None:
            mark = partial(gradebook.mark_all, required(self._paper), place, allow_code)
            found: list[Submission] = []
            self._jobs.finish(lambda report: found.extend(mark(report, self._ours)), progress)
            self._folder = place
            self._show_marks(found)
            self.table.setFocus()
            if any(each.has_other_settings for each in found):
                text = tr(
                    "These marks may be wrong: the assignment has been changed since it was handed "
                    "out. Mark against the file that the students got."
                )
                self.banner.complain(text, (self.assignment.text(), self._mark_against_another))
            elif gradebook.awaits_consent(found):
                self.banner.offer(
                    str(gradebook.CODE_NOT_RUN), (self.code.text(), self._ask_consent)
                )

        if folder:
            if not allow_code:  # consent is for the marks on show
                self._follow_what_is_open()
            self._perform(partial(work, folder))

    def _export(self) -> None:
        def write(path: Path, _: Progress) -> None:
            formats.check_path(path, formats.MARKS, self._ours)
            gradebook.write_marks(required(self._paper), self.marked, path)
            saved = tr("Saved {path}", path=path)
            if gradebook.awaits_consent(self.marked):
                self.banner.complain(f"{saved}\n{gradebook.CODE_NOT_RUN}")
            else:
                self.banner.confirm(saved)

        folder = self._documents.folder
        if path := ask_where_to_save(self, tr("Export marks…"), folder, "marks", formats.MARKS):
            self._perform(partial(write, path))

    def _write_reports(self) -> None:
        def write(folder: Path, progress: Progress) -> None:
            write_reports(gradebook.report_names(self.marked), folder, progress)
            self.banner.confirm(tr("Saved {path}", path=folder))

        if folder := self._ask_for_folder(tr("Write reports…")):
            self._perform(partial(write, folder))

    def _perform(self, work: Callable[[Progress], object]) -> None:
        self.banner.hide()
        Waiting(self, tr("Marks")).perform(work, self.banner, self._jobs.cancel_all)

    def _end(self) -> None:
        for waiting in self.findChildren(Waiting):
            waiting.cancel()
        self._jobs.close()
        discard(self)

    @property
    def _chosen(self) -> Submission | None:
        place = self.table.currentIndex().row()
        return self.marked[place] if 0 <= place < len(self.marked) else None

    def _explain(self) -> None:
        lines = [printable_line(str(each.file)), *each.reasons] if (each := self._chosen) else []
        self.why.setPlainText("\n".join(lines))

    def _open_work(self) -> None:
        if self._chosen and (work := self._chosen.work):
            self._documents.session.open(work, Document(is_for_marking=True))
            self._main.raise_()
            self._main.activateWindow()

    @override
    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and self.table.hasFocus():
            self._open_work()
        else:
            super().keyPressEvent(event)
