"""Carries out the window's export commands."""

import time
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QEventLoop, QObject, QSize, Qt
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QApplication, QMenu, QProgressDialog

from descent_lab.core.basics.errors import Cancelled, InputError
from descent_lab.core.basics.language import Words, tr
from descent_lab.core.basics.progress import Progress
from descent_lab.core.basics.settings import with_values
from descent_lab.core.experiment.figure_format import RACE, FigureFormat
from descent_lab.gui.dialogs.figure_format import FigureFormatDialog
from descent_lab.gui.dialogs.simple import ask_where_to_save
from descent_lab.gui.documents.commands import Documents
from descent_lab.gui.export import formats
from descent_lab.gui.model.playback import Playback
from descent_lab.gui.views.board import Board
from descent_lab.gui.views.panel import Panel
from descent_lab.gui.widgets.activity import PATIENCE
from descent_lab.gui.widgets.banner import Banner
from descent_lab.gui.widgets.basic import label

if TYPE_CHECKING:  # what draws and writes is imported at the first export
    from descent_lab.gui.export.marks_window import MarksWindow
    from descent_lab.gui.export.printing import Print


class Exports(QObject):
    """Exports draw what is on show, zoom included, so the window takes no edits meanwhile."""

    def __init__(
        self, board: Board, playback: Playback, documents: Documents, banner: Banner
    ) -> None:
        super().__init__(board)
        self._board, self._playback = board, playback
        self._documents, self._banner = documents, banner
        self.dialog: QProgressDialog | None = None
        self.marks: MarksWindow | None = None
        board.filling_menu.connect(self._add_to_menu)

    def figure(self, panel: Panel | None = None) -> None:
        """Ask for a format, and save one panel, or else all that are on show, as a picture."""
        session = self._documents.session
        preview = partial(self._preview, panel)
        is_fit = (panel or self._board.on_show[0]).is_fit_alone
        fitted = session.view_state.problem if is_fit else None
        dialog = FigureFormatDialog(self._board, session.experiment.figure, preview, fitted)
        is_accepted, chosen = dialog.exec(), dialog.chosen
        dialog.deleteLater()
        if not is_accepted:
            return
        session.edit(replace(session.experiment, figure=chosen))
        self._export(tr("Export the figure"), formats.FIGURES, partial(self._draw, panel))

    def animation(self) -> None:
        if self._board.on_show[0].is_fit_alone:  # which would stand still
            self._board.view_state.choose(RACE, "on")
        self._export(tr("Export the animation"), formats.ANIMATIONS, partial(self._draw, None))

    def write_up(self) -> None:
        """Ask for the report's title, and the student's name, number, analysis and conclusion."""
        from descent_lab.gui.dialogs.write_up import edit_write_up

        session = self._documents.session
        write = session.writer()

        def take(words: dict[str, str]) -> None:
            title = words.pop("title")
            write(lambda was: with_values(was, words).with_words(title, was.shown_notes))

        edit_write_up(self._board, session.experiment, take)

    def report(self) -> None:
        from descent_lab.gui.export.report import write_report

        self._export(
            tr("Export the lab report"), formats.REPORTS, partial(write_report, self._board)
        )

    def mark(self) -> None:
        """Show the window that marks a class's hand-ins."""
        from descent_lab.gui.export.marks_window import MarksWindow

        self.marks = self.marks or MarksWindow(self._board.window(), self._documents)
        self.marks.present()

    def numbers(self) -> None:
        def write(path: Path, progress: Progress) -> None:
            view_state, writer = self._board.view_state, formats.WITHOUT_QT[path.suffix.lower()]
            view_state.jobs.finish(partial(writer, view_state.result, path), progress)

        self._export(tr("Export the numbers"), formats.NUMBERS, write)

    def iterates(self) -> None:
        """Save the runs' measures with each step's x, which reopens as recorded iterates."""
        from descent_lab.core.reporting.export import write_csv

        def write(path: Path, progress: Progress) -> None:
            view_state = self._board.view_state
            writing = partial(write_csv, view_state.result, path, with_iterates=True)
            view_state.jobs.finish(writing, progress)

        self._export(tr("Export the iterates"), {".csv": tr("Measures and x at each step")}, write)

    def curve(self) -> None:
        """Save the fitted curve, its band and the residuals."""
        from descent_lab.core.reporting.fitted_curve import write_curve

        def write(path: Path, progress: Progress) -> None:
            view_state = self._board.view_state
            view_state.jobs.finish(partial(write_curve, view_state.result, path), progress)

        self._export(tr("Export the fitted curve"), formats.CURVES, write)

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
        from descent_lab.gui.export.printing import Print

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

    def _export(
        self, caption: str, kinds: Mapping[str, Words], write: Callable[[Path, Progress], None]
    ) -> None:
        def work(path: Path, progress: Progress) -> None:
            formats.check_target(self._board.view_state.result, path, kinds)
            write(path, progress)

        title, folder = self._board.view_state.result.experiment.shown_title, self._documents.folder
        if path := ask_where_to_save(self._board, caption, folder, title, kinds):
            self._perform(partial(work, path), tr("Saved {path}", path=path))

    def _perform(self, work: Callable[[Progress], None], done: str) -> None:
        self.dialog = dialog = QProgressDialog(self._board, autoReset=False)
        dialog.setWindowTitle(tr("Exporting"))
        dialog.setLabel(label())
        dialog.reset()  # stops its own timer
        dialog.setWindowModality(Qt.WindowModality.WindowModal)
        dialog.setMinimumWidth(360)
        try:
            progress = partial(_report, dialog, time.perf_counter() + PATIENCE / 1000)
            self._playback.settle()
            view_state = self._board.view_state
            view_state.show(view_state.result)  # so that views take up again what was cancelled
            view_state.jobs.wait(progress)
            work(progress)
            self._banner.confirm(done)
        except InputError as error:
            self._banner.complain(error)
        except Cancelled:
            self._documents.session.cancel()
        finally:
            self.dialog = None
            dialog.hide()
            dialog.deleteLater()


def _report(dialog: QProgressDialog, due: float, activity: str, fraction: float | None) -> None:
    if not dialog.isVisible() and time.perf_counter() > due and not dialog.wasCanceled():
        dialog.show()
    if dialog.isVisible():
        dialog.setLabelText(f"{activity}…")
        dialog.setMaximum(0 if fraction is None else 100)
        dialog.setValue(round(99 * (fraction or 0)))
    flags = QEventLoop.ProcessEventsFlag
    QApplication.processEvents(
        flags.AllEvents if dialog.isVisible() else flags.ExcludeUserInputEvents
    )
    if dialog.wasCanceled():
        raise Cancelled
