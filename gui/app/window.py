"""The window: it lays the parts out and wires them together."""

from pathlib import Path

from PySide6.QtCore import QByteArray, QEvent, QSettings, QSize, Qt, QTimer
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QResizeEvent
from PySide6.QtWidgets import QApplication, QMainWindow, QSplitter

from descent_lab.core.basics.errors import InputError
from descent_lab.core.experiment import examples
from descent_lab.core.experiment.description import Experiment, View
from descent_lab.core.running import results
from descent_lab.gui.app import menus
from descent_lab.gui.app.focus_keys import FocusKeys, put_in_tab_order
from descent_lab.gui.app.headline import Headline
from descent_lab.gui.dialogs import simple as dialogs
from descent_lab.gui.documents.autosave import Autosave
from descent_lab.gui.documents.commands import Documents, dropped_paths
from descent_lab.gui.export.commands import Exports
from descent_lab.gui.model.playback import Playback
from descent_lab.gui.model.session import Document, Session
from descent_lab.gui.model.view_state import ViewState
from descent_lab.gui.sidebar.sidebar import Sidebar
from descent_lab.gui.style.look import LIGHT, icon, look_of, palette, style_sheet
from descent_lab.gui.views.board import Board
from descent_lab.gui.views.records import Records
from descent_lab.gui.views.strip import StepStrip
from descent_lab.gui.widgets.activity import Activity
from descent_lab.gui.widgets.banner import Banner
from descent_lab.gui.widgets.basic import column, holding, row
from descent_lab.gui.widgets.transport import Transport

_LAST_EDIT_WAIT = 0.3
"""Seconds that closing gives an edit to prove usable, and so be kept."""


class Window(QMainWindow):
    def __init__(self, folder: Path) -> None:
        """`folder` is where it keeps its settings and the current experiment."""
        super().__init__()
        self.setWindowIcon(icon("app"))
        self.setAcceptDrops(True)
        self.settings = QSettings(str(folder / "settings.ini"), QSettings.Format.IniFormat, self)
        self.theme, self.presenting = str(self.settings.value("theme", "system")), False
        self._has_controls = True
        self.view_state = view_state = ViewState(
            results.perform(examples.example(examples.FIRST)), LIGHT, self
        )
        self._restyle()
        self.session, self.playback = Session(view_state, self._current_view), Playback(view_state)
        self.autosave = Autosave(self, folder, self.session.snapshot)
        self.banner = Banner()
        self.documents = Documents(self, self.session, self.banner, self.settings)
        self.sidebar, self.headline = Sidebar(self.documents), Headline(self.documents)
        self.board, self.strip, self.records = (
            Board(self.session),
            StepStrip(view_state),
            Records(view_state),
        )
        self.activity = Activity(view_state.jobs, self.session.cancel)
        self.transport = Transport(self.playback, self.activity)
        self.exports = Exports(self.board, self.playback, self.documents, self.banner)
        self.commands = menus.build(self)
        self._lay_out()
        self._connect()
        self._show_standing()

    def _lay_out(self) -> None:
        self._splitter = QSplitter(Qt.Orientation.Vertical, handleWidth=6)
        self._splitter.addWidget(holding(column(self.board, self.strip, spacing=4)))
        self._splitter.addWidget(self.records)
        self._splitter.setCollapsible(0, False)
        self._splitter.setStretchFactor(0, 1)
        content = column(
            self.banner, self.headline, self._splitter, spacing=4, margins=(16, 6, 16, 2)
        )
        content.setStretchFactor(self._splitter, 1)
        self.centre = holding(column(content, self.transport, spacing=0), "centre")
        self.centre.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.setCentralWidget(holding(row(self.sidebar, self.centre, spacing=0)))
        self.centre.setFocus()
        geometry = self.settings.value("geometry")
        if not (isinstance(geometry, QByteArray) and self.restoreGeometry(geometry)):
            self.resize(QSize(1440, 900).boundedTo(self.screen().availableSize() - QSize(8, 40)))

    def _connect(self) -> None:
        FocusKeys(self)
        QApplication.styleHints().colorSchemeChanged.connect(self._restyle)
        for signal in (self.session.committed, self.session.edited):
            signal.connect(self._show_standing)
        self.session.committed.connect(self.autosave.resume)
        self.session.opened.connect(self._show_its_view)
        self.board.rearranged.connect(self._show_parts)
        self.records.outgrown.connect(self._fit_records, Qt.ConnectionType.QueuedConnection)
        for failed in (self.autosave.failed, self.view_state.failed):
            failed.connect(self.banner.complain)
        for signal in (
            self.view_state.changed,
            self.session.committed,
            self.playback.changed,
            self.board.gallery.turned,
        ):
            signal.connect(self.autosave.note_change)

    def begin(self, experiment: Experiment | None, document: Document) -> None:
        """With the experiment given, or else the one kept, or else the first example."""
        kept = None
        try:
            kept = self.autosave.kept()
        except InputError as error:
            self.banner.complain(self.autosave.set_aside(error))

        def lose(error: InputError) -> None:
            self.session.failed.emit(self.autosave.set_aside(error), kept, document)

        self.playback.play()
        if kept:
            self.session.remember(kept)
        if experiment:
            self.session.open(experiment, document, in_place=True)
        elif kept:
            self.session.undo(lose)

    def _current_view(self) -> View:
        view_state, tab = self.view_state, self.board.gallery.current.name
        selected = view_state.selected.index if view_state.selected else 0
        return View(tab, self.playback.chosen_step, view_state.switches, selected)

    def _show_standing(self) -> None:
        title, undo = self.session.experiment.title or "Untitled", self.commands["&Edit"]
        self.setWindowTitle(f"{title.replace('[*]', '[*][*]')} — Descent Lab")
        undo["&Undo"].setEnabled(self.session.can_undo)
        undo["&Redo"].setEnabled(self.session.can_redo)

    def _show_its_view(self) -> None:
        view = self.session.experiment.view
        self.banner.hide()
        self.view_state.select(view.selected)
        self.board.reset_zoom()
        self.board.gallery.choose(view.tab)
        self.playback.begin_at(view.step)

    def _fit_records(self) -> None:
        height = sum(self._splitter.sizes())
        wanted = self.records.wanted_height(round(0.27 * height))
        self._splitter.setSizes([height - wanted, wanted])

    def edit_words(self) -> None:
        def take(title: str, notes: str) -> None:
            self.session.edit(self.session.experiment.with_words(title, notes))

        dialogs.edit_words(self, self.session.experiment.title, self.session.experiment.notes, take)

    def set_theme(self, theme: str) -> None:
        self.theme = theme
        self.settings.setValue("theme", theme)
        self._restyle()

    def _restyle(self) -> None:
        look = look_of(self.theme)
        look = look.for_projector() if self.presenting else look
        QApplication.setPalette(palette(look))
        self.setStyleSheet(style_sheet(look))
        self.view_state.restyle(look)

    def toggle_presentation(self) -> None:
        self.presenting = not self.presenting
        self._has_controls = not self.presenting
        self.centre.setFocus()
        self._show_parts()
        self._restyle()
        state, full = self.windowState(), Qt.WindowState.WindowFullScreen
        self.setWindowState(state | full if self.presenting else state & ~full)

    def toggle_sidebar(self) -> None:
        self._has_controls = not self._has_controls
        self.centre.setFocus()
        self._show_parts()

    def _show_parts(self) -> None:
        self.menuBar().setVisible(not self.presenting)
        self.sidebar.setVisible(self._has_controls)
        self.records.setVisible(not self.presenting and self.board.alone is None)
        self.strip.setVisible(self.board.alone is None)

    def escape(self) -> None:
        """Back out of one thing at a time."""
        if self.activity.isVisible():
            self.session.cancel()
        elif self.banner.isVisible():
            self.banner.hide()
        elif self.board.enlarged is not None:
            self.board.enlarge(None)
        elif self.presenting:
            self.toggle_presentation()
        else:
            self.centre.setFocus()

    def focusNextPrevChild(self, next: bool) -> bool:
        put_in_tab_order(self)
        return super().focusNextPrevChild(next)

    def event(self, event: QEvent) -> bool:
        if event.type() != QEvent.Type.UpdateRequest:
            return super().event(event)
        with self.view_state.jobs.giving_way():
            return super().event(event)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit_records()

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        event.setAccepted(bool(dropped_paths(event.mimeData())) or event.mimeData().hasText())

    def dropEvent(self, event: QDropEvent) -> None:
        self.documents.open_content(event.mimeData())
        event.setDropAction(Qt.DropAction.CopyAction)
        event.accept()

    def closeEvent(self, event: QCloseEvent) -> None:
        if self.exports.cancel():
            event.ignore()
            QTimer.singleShot(20, self, self.close)  # once the export has let go
            return
        self.centre.setFocus()  # enters anything that was being typed
        if self.session.is_ahead:
            self.view_state.jobs.wait(seconds=_LAST_EDIT_WAIT)
        self.autosave.close()
        self.playback.pause()
        self.view_state.jobs.close()
        if not self.presenting:
            self.settings.setValue("geometry", self.saveGeometry())
        self.settings.sync()
