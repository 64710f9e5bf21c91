"""Lays out the window's parts and wires them together."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import QByteArray, QEvent, QPointF, QSettings, QSize, Qt, QTimer, Signal
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QMouseEvent
from PySide6.QtWidgets import QApplication, QMainWindow, QWidget
from typing_extensions import override

from descent_lab.core.basics.language import tr
from descent_lab.core.experiment import examples
from descent_lab.core.experiment.description import Experiment, View
from descent_lab.core.running import results
from descent_lab.gui.app import menus
from descent_lab.gui.app.appearance import Appearance, LanguageChoice
from descent_lab.gui.app.focus_keys import FocusKeys, focus_next, put_in_tab_order
from descent_lab.gui.app.folds import Folds
from descent_lab.gui.app.headline import Headline
from descent_lab.gui.app.lesson_bar import Clicker, LessonBar
from descent_lab.gui.app.lesson_commands import keep_up_to_date
from descent_lab.gui.dialogs import simple as dialogs
from descent_lab.gui.documents.authoring import Authoring
from descent_lab.gui.documents.commands import Documents, dropped_paths
from descent_lab.gui.documents.homework import Homework
from descent_lab.gui.export.commands import Exports
from descent_lab.gui.model.document import Document
from descent_lab.gui.model.lesson import Lesson
from descent_lab.gui.model.playback import Playback
from descent_lab.gui.model.session import Session
from descent_lab.gui.model.view_state import ViewState
from descent_lab.gui.sidebar.homework.pane import AssignmentPane
from descent_lab.gui.sidebar.sidebar import Sidebar
from descent_lab.gui.sidebar.sliders import Sliders
from descent_lab.gui.style.look import LIGHT, icon
from descent_lab.gui.views.board import Board
from descent_lab.gui.views.records import Records
from descent_lab.gui.views.strip import StepStrip
from descent_lab.gui.widgets.activity import Activity
from descent_lab.gui.widgets.banner import Banner
from descent_lab.gui.widgets.basic import column, discard, holding, row
from descent_lab.gui.widgets.menus import SEPARATOR, Menu, install_menus
from descent_lab.gui.widgets.transport import Transport

_LAYOUT_DEPTH = 12
_LAST_EDIT_WAIT = 0.3
"""Closing gives an edit this many seconds to prove usable, and so be kept."""


class Window(QMainWindow):
    closed = Signal()

    def __init__(self, folder: Path, language: str | None = None, is_guest: bool = False) -> None:
        """Open on the first example. `folder` keeps the settings and the current experiment.

        A guest lives in somebody else's program, and leaves that program's colours alone.
        """
        super().__init__()
        self._is_guest = is_guest
        self.setWindowIcon(icon("app"))
        self.setAcceptDrops(True)
        self.settings = QSettings(str(folder / "settings.ini"), QSettings.Format.IniFormat, self)
        self.language = LanguageChoice(self, self.settings, language)
        # Queued, since the menu that asks for the change is among the parts that it replaces.
        self.language.changing.connect(self._change_language, Qt.ConnectionType.QueuedConnection)
        FocusKeys(self)
        self._build(results.perform(examples.example(examples.FIRST)))
        geometry = self.settings.value("geometry")
        if not (isinstance(geometry, QByteArray) and self.restoreGeometry(geometry)):
            wanted = QSize(1440, 900) * self.view_state.look.scale
            self.resize(wanted.boundedTo(self.screen().availableSize() - QSize(8, 40)))

    def _build(self, first: results.Result) -> None:
        """Make every part that holds words, in the current language."""
        self.view_state = view_state = ViewState(first, LIGHT, self)
        self.appearance = Appearance(self, view_state, self.settings, self._is_guest)
        self.session, self.playback = Session(view_state, self._current_view), Playback(view_state)
        self.banner = Banner()
        self.documents = Documents(self, self.session, self.banner, self.settings)
        self.sidebar, self.headline = Sidebar(self.documents), Headline(self.documents)
        self.board = Board(self.session)
        self.sliders = Sliders(self.session, self.sidebar.adjustables)
        self.board.filling_menu.connect(lambda _, menu: self.sliders.add_to_menu(menu))
        self.strip, self.records = StepStrip(view_state), Records(self.session)
        self.lesson = Lesson(self.session, self.playback)
        self.clicker = Clicker(self.lesson, self.board, self.documents)
        self.bar = LessonBar(self.lesson, self.clicker, self.board, self)
        self.folds = Folds(
            self.headline, self.bar, self.board, self.sliders, self.strip, self.records
        )
        self.activity = Activity(view_state.jobs, self.session.cancel)
        self.transport = Transport(self.playback, self.activity, self.folds.buttons)
        self.exports = Exports(self.board, self.playback, self.documents)
        work = Homework(self.documents)
        self.pane = AssignmentPane(
            work, self.board, self.sidebar, self.exports.write_up, self.exports.mark
        )
        self.menus = self._list_menus()
        self.commands = install_menus(self, self.menus)
        self._lay_out()
        self._connect()
        self._show_title_and_history()

    def _list_menus(self) -> list[Menu]:
        documents, exports, board, sidebar = self.documents, self.exports, self.board, self.sidebar
        authoring = Authoring(self, self.lesson, self.sliders.of_run)
        looks = menus.looks(self.appearance, self.language)
        parts = (sidebar, self.bar, board, self.records, self.transport, self.pane)
        view = menus.view(
            board,
            self.sliders,
            self.folds,
            sidebar,
            self.appearance,
            self.escape,
            lambda by: focus_next(parts, by),
        )
        return [
            Menu(tr("&File"), menus.file(documents, exports, self.pane, sidebar, self.close)),
            Menu(tr("&Edit"), menus.edit(documents, exports, self.edit_words, authoring)),
            Menu(tr("E&xamples"), menus.lessons(documents)),
            Menu(tr("&View"), [*view, SEPARATOR, *looks]),
            Menu(tr("&Playback"), menus.playing(self.playback, board, self.clicker.click)),
            Menu(tr("&Help"), menus.helping(self, lambda: dialogs.show_keys(self, self.menus))),
        ]

    def _lay_out(self) -> None:
        content = column(self.banner.berth, self.folds, spacing=4, margins=(14, 6, 14, 2))
        content.setStretchFactor(self.folds, 1)
        self.centre = holding(column(content, self.transport, spacing=0), "centre")
        self.centre.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.setCentralWidget(holding(row(self.sidebar, self.centre, self.pane, spacing=0)))
        self.centre.setFocus()

    def _connect(self) -> None:
        for signal in (self.session.committed, self.session.edited, self.session.reworded):
            signal.connect(self._show_title_and_history)
        self.session.turning.connect(self._end_drag)
        self.session.reworded.connect(self.sidebar.problem.refresh)
        self.documents.follower.is_held = lambda: self.exports.dialog is not None
        self.session.opened.connect(self._show_what_opened)
        self.lesson.arrived.connect(self._show_its_view)
        self.lesson.changed.connect(lambda: self.transport.setHidden(self.bar.is_alone))
        keep_up_to_date(self.commands, self.lesson, self.documents)
        self.documents.placed.connect(self.sidebar.problem.refresh)
        self.bar.addActions([each for name, each in self.commands.items() if "stage-" in name])
        self.appearance.presenting_changed.connect(self._follow_presenting)
        self.session.drafted.connect(self._dim_for_draft)
        self.sidebar.hiding.connect(self.centre.setFocus)
        self.view_state.failed.connect(self.banner.complain)
        for signal in (self.view_state.changed, self.playback.changed, self.board.gallery.turned):
            signal.connect(self.documents.autosave.note_change)

    def begin(self, experiment: Experiment | None, document: Document) -> None:
        """Start with the experiment given, or else the one kept, or else the first example."""
        self.playback.play()
        self.documents.autosave.begin(experiment, document)

    def _change_language(self, language: str) -> None:
        """Build the parts again in another language, and hand them all that the old ones held."""
        self.centre.setFocus()  # enters anything that was being typed
        session, playback, board, folds = self.session, self.playback, self.board, self.folds
        lesson = self.lesson
        shown = replace(self.view_state.whole, experiment=session.snapshot())
        is_playing, step = playback.playing, self.view_state.step
        has_sidebar, autosave = self.sidebar.isVisible(), self.documents.autosave
        self._stop_work()
        self._discard_parts()
        self.language.apply(language)
        self._build(shown)
        self.documents.autosave.take_over(autosave)
        self.session.take_over(session)
        self.lesson.take_over(lesson)
        self.documents.find_place()
        self._show_its_view()
        self.playback.set_speed(playback.speed)
        self.playback.begin_at(step)
        if is_playing:
            self.playback.play_between(step, playback.last)
        self.board.enlarge(board.enlarged)
        self.folds.wishes = folds.wishes
        self.sidebar.setVisible(has_sidebar)

    def _discard_parts(self) -> None:
        self.menuBar().clear()
        for action in self.actions():
            self.removeAction(action)
        for part in (self.view_state, self.appearance, self.documents, self.documents.own_solvers):
            part.blockSignals(True)
            part.deleteLater()
        for widget in self.findChildren(QWidget, options=Qt.FindChildOption.FindDirectChildrenOnly):
            if widget is not self.menuBar():
                discard(widget)

    def _stop_work(self) -> None:
        self.documents.close()
        self.playback.pause()
        self.view_state.jobs.close()

    def _current_view(self) -> View:
        view_state = self.view_state
        return replace(
            view_state.result.experiment.view,
            tab=self.board.gallery.current.name,
            step=self.playback.chosen_step,
            switches=view_state.switches,
            selected=view_state.selected.index if view_state.selected else 0,
        )

    def _show_title_and_history(self) -> None:
        title = self.session.experiment.shown_title or tr("Untitled")
        self.setWindowTitle(tr("{title} — Descent Lab", title=title.replace("[*]", "[*][*]")))
        self.commands["questions"].setEnabled(self.session.experiment.assignment is not None)
        self.commands["undo"].setEnabled(self.session.can_undo)
        self.commands["redo"].setEnabled(self.session.can_redo)

    def _end_drag(self) -> None:
        """Let go of whatever the mouse holds, since it is about to be taken from under it."""
        left, away = Qt.MouseButton.LeftButton, QPointF(-1, -1)
        if QApplication.mouseButtons() & left:
            up = QEvent.Type.MouseButtonRelease, away, self.mapToGlobal(away), left
            release = QMouseEvent(*up, Qt.MouseButton.NoButton, Qt.KeyboardModifier.NoModifier)
            QApplication.sendEvent(self.windowHandle(), release)

    def _dim_for_draft(self) -> None:
        """Grey out what still describes the last experiment, while another waits for an answer."""
        draft = self.session.draft
        for part in (self.sidebar, self.headline):
            part.setEnabled(draft is None or draft.document is self.session.document)

    def _show_its_view(self) -> None:
        view, question = self.session.experiment.view, self.lesson.question
        self.banner.hide()
        self.view_state.select(view.selected)
        self.board.reset_zoom()
        self.board.gallery.choose(view.tab)
        if self.lesson.stage:
            self.board.enlarge(None)
        if question and not question.hides_the_runs and not self.appearance.presenting:
            self.sliders.take_focus()

    def _show_what_opened(self) -> None:
        self._show_its_view()
        self.playback.begin_at(self.session.experiment.view.step)
        self.lesson.begin()
        if self.isVisible():  # all else is new too, and to paint it at one go would be a stall
            for plot in (plot for panel in self.board.panels.values() for plot in panel.plots):
                self.view_state.turns.join(plot.viewport())

    def edit_words(self) -> None:
        experiment, write = self.session.experiment, self.session.writer()

        def take(typed: dict[str, str]) -> None:
            # From the words as they were, so that a slip that is mended leaves a lesson a lesson.
            worded = experiment.with_words(typed["title"], typed["notes"])
            write(partial(replace, title=worded.title, notes=worded.notes, example=worded.example))

        words = {"title": experiment.shown_title, "notes": experiment.shown_notes}
        dialogs.edit_words(self, tr("Title and notes"), words, take)

    def _follow_presenting(self) -> None:
        self.centre.setFocus()
        for part in (self.menuBar(), self.sidebar):
            part.setVisible(not self.appearance.presenting)

    def escape(self) -> None:
        """Back out of one thing at a time."""
        if self.activity.isVisible():
            self.session.cancel()
        elif self.banner.isVisible():
            self.banner.hide()
        elif self.board.enlarged is not None:
            self.board.enlarge(None)
        elif self.appearance.presenting:
            self.appearance.toggle_presentation()
        else:
            self.centre.setFocus()

    @override
    def focusNextPrevChild(self, next: bool) -> bool:
        put_in_tab_order(self)
        return super().focusNextPrevChild(next)

    @override
    def event(self, event: QEvent) -> bool:
        if event.type() != QEvent.Type.UpdateRequest:
            return super().event(event)
        with self.view_state.jobs.giving_way():
            # Layouts settle by one level in a round, and the plots would be drawn after each.
            for _ in range(_LAYOUT_DEPTH):
                self.folds.catch_up()
                QApplication.sendPostedEvents(None, QEvent.Type.LayoutRequest)
            return super().event(event)

    @override
    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.WindowStateChange:
            self.appearance.follow_window_state()
        super().changeEvent(event)

    @override
    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        event.setAccepted(bool(dropped_paths(event.mimeData())) or event.mimeData().hasText())

    @override
    def dropEvent(self, event: QDropEvent) -> None:
        self.documents.open_content(event.mimeData())
        event.setDropAction(Qt.DropAction.CopyAction)
        event.accept()

    @override
    def closeEvent(self, event: QCloseEvent) -> None:
        if self.exports.cancel():
            event.ignore()
            QTimer.singleShot(20, self, self.close)  # once the export has let go
            return
        self.centre.setFocus()  # enters anything that was being typed
        if self.session.is_ahead:
            self.view_state.jobs.wait(seconds=_LAST_EDIT_WAIT)
        if not self.documents.can_close():
            event.ignore()
            return
        self._stop_work()
        results.cancel(self.view_state.whole)  # the user's own code may still be running
        if not self.appearance.presenting:
            self.settings.setValue("geometry", self.saveGeometry())
        self.settings.sync()
        self.closed.emit()
