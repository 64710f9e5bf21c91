"""Carries out the window's export commands."""

import datetime
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QSize
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QApplication, QMenu

from descent_lab.core.basics.errors import InputError, Progress
from descent_lab.core.basics.language import tr
from descent_lab.core.basics.settings import with_values
from descent_lab.core.experiment.description import WRITE_UP
from descent_lab.core.experiment.figure_format import BAND, RACE, FigureFormat
from descent_lab.core.experiment.user_runs import awaiting_consent
from descent_lab.core.reporting.fit_statistics import write_curve
from descent_lab.core.running.results import Result
from descent_lab.gui.dialogs.figure_format import FIT_ALONE, FigureFormatDialog
from descent_lab.gui.dialogs.simple import Kinds, Waiting, ask_where_to_save, edit_words
from descent_lab.gui.documents.commands import Documents
from descent_lab.gui.export import formats
from descent_lab.gui.model.playback import Playback
from descent_lab.gui.views.board import Board
from descent_lab.gui.views.panel import Panel

if TYPE_CHECKING:  # what draws and writes is imported at the first export
    from descent_lab.gui.export.figure import Print
    from descent_lab.gui.export.marks_window import MarksWindow


class Exports(QObject):
    """Exports draw what is on show, zoom included, so the window takes no edits meanwhile."""

    def __init__(self, board: Board, playback: Playback, documents: Documents) -> None:
        super().__init__(board)
        self._board, self._playback = board, playback
        self._documents, self._banner = documents, documents.banner
        self.dialog: Waiting | None = None
        self.marks: MarksWindow | None = None
        board.filling_menu.connect(self._add_to_menu)

    def figure(self, panel: Panel | None = None) -> None:
        """Ask for a format, and save one panel, or else all that are on show, as a picture."""
        session = self._documents.session
        preview = partial(self._preview, panel)
        is_fit = (panel or self._board.on_show[0]).is_fit_alone
        fitted = session.view_state.problem if is_fit else None
        dialog = FigureFormatDialog(self._board, session.experiment.figure, preview, fitted)
        if not is_fit and (panel or self._board.on_show[0]).name == "fit":
            dialog.fit_alone.setVisible(session.view_state.can_show_fit_alone)
        if (answer := dialog.exec()) == FIT_ALONE:
            session.view_state.choose(RACE, "off")
            self.figure(panel)
        elif answer:
            session.edit(replace(session.experiment, figure=dialog.chosen))
            self._export(tr("Export the figure"), formats.FIGURES, partial(self._draw, panel))

    def animation(self) -> None:
        if self._board.on_show[0].is_fit_alone:  # which would stand still
            self._board.view_state.choose(RACE, "on")
        self._export(tr("Export the animation"), formats.ANIMATIONS, partial(self._draw, None))

    def write_up(self) -> None:
        """Ask for the report's title, and the student's name, number, analysis and conclusion."""
        from descent_lab.core.reporting.report.document import own_title

        experiment, write = self._documents.session.experiment, self._documents.session.writer()
        words = {"title": own_title(experiment)} | {k: getattr(experiment, k) for k in WRITE_UP}
        unnamed = "" if words["title"] else experiment.title
        if experiment.assignment:  # where it changes the data
            del words["student_number"]

        def take(typed: dict[str, str]) -> None:
            title = typed.pop("title") or unnamed
            write(lambda was: with_values(was, typed).with_words(title, was.shown_notes))

        caption, today = tr("Your part of the lab report"), datetime.date.today().isoformat()
        first = "analysis" if experiment.assignment else "title"  # which the lecturer wrote
        edit_words(self._board, caption, words, take, first, title=tr("Lab report"), date=today)

    def report(self) -> None:
        from descent_lab.gui.export.report import write_report

        def write(path: Path, progress: Progress) -> None:
            write_report(self._board, path, progress)
            saved.append(path)

        saved, own = list[Path](), self._documents.own_solvers
        self._export(tr("Export the lab report"), formats.REPORTS, write)
        if saved and awaiting_consent(self._documents.session.experiment):
            text = tr("Saved {path}, without the code that has not been run.", path=saved[0])
            self._banner.complain(text, (tr("Review the code…"), own.ask_consent))

    def mark(self) -> None:
        from descent_lab.gui.export.marks_window import MarksWindow

        self.marks = self.marks or MarksWindow(self._documents)
        self.marks.present()

    def numbers(self) -> None:
        """Save the runs' numbers or, in a CSV, the estimates if those were asked for."""
        from descent_lab.core.reporting.export import write_estimates, write_numbers

        def write(result: Result, path: Path, progress: Progress) -> None:
            is_estimates = is_fit and path.suffix.lower() == ".csv"
            (write_estimates if is_estimates else write_numbers)(result, path, progress)

        view, state = self._board.on_show[0], self._board.view_state
        has_intervals = view.name == "fit" and state.is_on(BAND) and not state.problem.curve
        is_fit = view.is_fit_alone or (has_intervals and view.has_numbers())
        kinds = formats.ESTIMATES if is_fit else formats.NUMBERS
        self._export_result(tr("Export the numbers"), kinds, write)

    def iterates(self) -> None:
        """Save the runs' measures with each step's x, which reopens as recorded iterates."""
        from descent_lab.core.reporting.export import write_csv

        kinds = {".csv": tr("Measures and x at each step")}
        self._export_result(
            tr("Export the iterates"), kinds, partial(write_csv, with_iterates=True)
        )

    def curve(self) -> None:
        self._export_result(tr("Export the fitted curve"), formats.CURVES, write_curve)

    def copy(self, panel: Panel | None = None) -> None:
        """Put one panel, or else all that are on show, on the clipboard."""
        from descent_lab.gui.export.pictures import PRINT_DENSITY

        def work(progress: Progress) -> None:
            printed = self._print(panel)
            with printed.axes_chosen():
                printed.figure.prepare(progress)
                QApplication.clipboard().setImage(printed.image(PRINT_DENSITY))

        self._perform(work, tr("Copied the figure."))

    def cancel(self) -> bool:
        """Cancel the export under way, and return whether there was one."""
        if self.dialog:
            self.dialog.cancel()
        return self.dialog is not None

    def _add_to_menu(self, panel: Panel, menu: QMenu) -> None:
        menu.addAction(tr("Copy as a picture"), lambda: self.copy(panel))
        menu.addAction(tr("Export…"), lambda: self.figure(panel))

    def _print(self, panel: Panel | None, chosen: FigureFormat | None = None) -> "Print":
        from descent_lab.gui.export.figure import Print

        if panel and not panel.applies(self._board.view_state.result):
            raise InputError(tr("Another experiment has opened, which does not have that view."))
        chosen = chosen or self._documents.session.experiment.figure
        return Print([panel] if panel else self._board.on_show, chosen)

    def _preview(self, panel: Panel | None, chosen: FigureFormat, room: QSize) -> QImage:
        printed = self._print(panel, chosen)
        with printed.axes_chosen():
            width, height = printed.size.width(), printed.size.height()
            return printed.image(min(room.width() / width, room.height() / height))

    def _draw(self, panel: Panel | None, path: Path, progress: Progress) -> None:
        from descent_lab.gui.export.pictures import write_picture

        write_picture(self._print(panel), path, progress)

    def _export_result(
        self, caption: str, kinds: Kinds, write: Callable[[Result, Path, Progress], None]
    ) -> None:
        """Export what needs no drawing, and so can be written by the worker."""
        view_state = self._board.view_state

        def on_worker(path: Path, progress: Progress) -> None:
            view_state.jobs.finish(partial(write, view_state.result, path), progress)

        self._export(caption, kinds, on_worker)

    def _export(self, caption: str, kinds: Kinds, write: Callable[[Path, Progress], None]) -> None:
        def work(path: Path, progress: Progress) -> None:
            formats.check_path(path, kinds, self._board.view_state.result.experiment.paths)
            write(path, progress)

        title, folder = self._board.view_state.result.experiment.shown_title, self._documents.folder
        if path := ask_where_to_save(self._board, caption, folder, title, kinds):
            self._perform(partial(work, path), tr("Saved {path}", path=path))

    def _perform(self, work: Callable[[Progress], None], done: str) -> None:
        def once_settled(progress: Progress) -> None:
            self._playback.settle()
            view_state = self._board.view_state
            view_state.show(view_state.result)  # so that views take up again what was cancelled
            view_state.jobs.wait(progress)
            work(progress)
            self._banner.confirm(done)

        self.dialog = Waiting(self._board, tr("Exporting"))
        try:
            self.dialog.perform(once_settled, self._banner, self._documents.session.cancel)
        finally:
            self.dialog = None
