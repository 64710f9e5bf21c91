"""Someone at the window. Clicks and keys enter where the system's would, and Qt routes them."""

import warnings
from contextlib import contextmanager
from dataclasses import replace

from fixtures.driving import settle, show
from PySide6.QtCore import QMimeData, QPoint, QPointF, Qt, QTimer, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent, QKeySequence, QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QApplication,
    QCheckBox,
    QFileDialog,
    QLineEdit,
    QMessageBox,
)

from descent_lab.core.experiment import examples
from descent_lab.core.experiment.description import PLOTS, Experiment, Run
from descent_lab.gui.app.window import Window
from descent_lab.gui.dialogs.figure_format import FigureFormatDialog
from descent_lab.gui.views.tabs import LISTINGS, TABS, VIEWS

from .eyes import Eyes

LEFT, PLAIN = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier


def _entries(menu):
    for action in menu.actions():
        if not action.isSeparator():
            yield action
        if action.menu():
            yield from _entries(action.menu())


def _holds(menu, text):
    return menu and any(action.text().startswith(text) for action in _entries(menu))


class User(Eyes):
    def __init__(self, qtbot, folder):
        self.folder, self.until = folder, qtbot.waitUntil
        self.is_patient = True
        """Whether each action waits for the work that it sets off."""
        self.window = window = Window(folder / "settings")
        self.find_parts()
        window.resize(1280, 800)
        window.show()
        assert QTest.qWaitForWindowExposed(window)
        self.come_back()

    def find_parts(self):
        """A change of language makes them anew."""
        window = self.window
        self.view_state, self.session = window.view_state, window.session
        self.sidebar = window.sidebar
        self.plots = {panel.name: panel.plot for panel in window.board.convergence.panels}

    @property
    def experiment(self):
        return self.view_state.result.experiment

    @property
    def cards(self):
        return self.sidebar.solvers.cards

    @property
    def view(self):
        return self.window.board.gallery.current

    @property
    def message(self):
        return self.window.banner.message.text() if self.window.banner.isVisible() else ""

    def results(self):
        """Without the rows that verdicts cover."""
        table = self.window.records.results
        rows = enumerate(self.rows(table))
        return [row for at, row in rows if not table.indexWidget(table.model().index(at, 0))]

    def colour(self, run=0):
        return self.view_state.look.colour(run)

    def rest(self):
        settle(self.window)

    def _pause(self):
        self.rest() if self.is_patient else QApplication.processEvents()

    def come_back(self):
        """Shortcuts work only once the system has made the window active."""

        def is_active():
            top = QApplication.activeModalWidget() or self.window
            if not (is_done := QApplication.focusWindow() is top.windowHandle()):
                top.activateWindow()
            return is_done

        QApplication.processEvents()
        if not is_active():
            self.until(is_active)
        self._pause()

    def open(self, subject, *runs, step=None, all_plots=True, staged=False, **changes):
        """`subject` is an example's name or a source, and each run a `Run` or a solver's name.

        With `all_plots`, the plots that a lesson leaves out are put on show too. Unless it is
        `staged`, a lesson is only the experiment of its first stage.
        """
        experiment = examples.example(subject) if isinstance(subject, str) else Experiment(subject)
        if not staged:
            experiment = replace(experiment, stages=())
        if all_plots:
            experiment = experiment.with_view(plots=PLOTS)
        if runs:
            experiment = replace(experiment, runs=())
        for run in runs:
            experiment = experiment.adding(Run(run) if isinstance(run, str) else run)
        show(self.window, replace(experiment, **changes), step)
        assert not self.message

    def write(self, name, text):
        (self.folder / name).write_text(text, encoding="utf-8")
        return self.folder / name

    def _point(self, widget, at):
        if self.sidebar.isAncestorOf(widget) and not widget.isVisible():
            self.click(self.button(self.sidebar, "More settings"))
        assert widget.isVisible()
        if at is None:
            at = (8, widget.height() / 2) if isinstance(widget, QCheckBox) else None
        inside = widget.rect().center() if at is None else QPoint(*map(round, at))
        if self.sidebar.isAncestorOf(widget):
            self.sidebar.ensureWidgetVisible(widget)
        return widget.mapTo(widget.window(), inside)

    def mouse(self, action, widget, at=None, button=LEFT, held=PLAIN):
        action(widget.window().windowHandle(), button, held, self._point(widget, at))
        self._pause()

    def click(self, widget, at=None, button=LEFT):
        self.mouse(QTest.mouseClick, widget, at, button)

    def double_click(self, widget, at=None):
        self.mouse(QTest.mouseDClick, widget, at)

    def hover(self, widget, at=None):
        QTest.mouseMove(widget.window().windowHandle(), self._point(widget, at))
        self._pause()

    @contextmanager
    def holding(self, widget, at, held=PLAIN):
        """Gives a function that moves the mouse, with its button down."""
        handle, origin = widget.window().windowHandle(), self._point(widget, (0, 0))
        places = [origin + QPoint(*map(round, at))]

        def move(to):
            places.append(origin + QPoint(*map(round, to)))
            QTest.mouseMove(handle, places[-1])
            self._pause()

        QTest.mouseMove(handle, places[0])
        QTest.mousePress(handle, LEFT, held, places[0])
        self._pause()
        yield move
        QTest.mouseRelease(handle, LEFT, held, places[-1])
        self._pause()

    def drag(self, widget, start, *stops, held=PLAIN):
        with self.holding(widget, start, held) as move:
            for stop in stops:
                move(stop)

    def scroll(self, plot, at, notches):
        where, no = QPointF(*at), Qt.MouseButton.NoButton
        turn = (QPoint(), QPoint(0, 120 * notches), no, PLAIN, Qt.ScrollPhase.NoScrollPhase, False)
        QApplication.sendEvent(plot.viewport(), QWheelEvent(where, plot.mapToGlobal(where), *turn))
        self._pause()

    def press(self, *keys):
        for key in keys:
            top = QApplication.activeModalWidget() or self.window
            QTest.keySequence(top.windowHandle(), QKeySequence(key))
            self._pause()

    def type(self, field, text, then="Return"):
        self.click(field)
        self.press("Ctrl+A", "Del")
        if field.hasFocus():
            QTest.keyClicks(field, text)
        self.press(*filter(None, [then]))

    def button(self, owner, text):
        buttons = owner.findChildren(QAbstractButton)
        return next(each for each in buttons if each.text() == text and each.isVisible())

    def pick(self, dropdown, text):
        self.click(dropdown)
        view, row = dropdown.view(), dropdown.findText(text)
        assert row >= 0
        view.setCurrentIndex(view.model().index(row, 0))
        QTest.keyClick(view, Qt.Key.Key_Return)
        self.come_back()

    def _choose_in(self, menu, texts):
        for text in texts:
            entries = {action.text().replace("&", ""): action for action in menu.actions()}
            if not any(name.startswith(text) for name in entries):  # it is in one of the groups
                group = next(n for n, a in entries.items() if _holds(a.menu(), text))
                self._choose_in(menu, [group, *texts[texts.index(text) :]])
                return
            menu.setActiveAction(next(entries[name] for name in entries if name.startswith(text)))
            action = menu.activeAction()
            if not (action.menu() and action.menu().isVisible()):
                QTest.keyClick(menu, Qt.Key.Key_Return)
            menu = action.menu()

    def choose(self, button, *texts):
        """From a button's menu. Gives whether each of its entries was enabled."""
        offered = {}

        def act():
            try:
                offered.update({each.text(): each.isEnabled() for each in _entries(button.menu())})
                self._choose_in(button.menu(), texts)
            finally:
                button.menu().close()

        QTimer.singleShot(0, act)
        self.click(button)
        self.come_back()
        return offered

    def menu(self, title, *texts):
        bar = self.window.menuBar()
        action = next(each for each in bar.actions() if each.text().replace("&", "") == title)
        QTest.mouseClick(bar, LEFT, PLAIN, bar.actionGeometry(action).center())
        self._choose_in(action.menu(), texts)
        self.come_back()

    def tab(self, title, bar=None):
        """Goes to a view by its own title, through its tab and that tab's switch."""
        if bar is None:
            gallery = self.window.board.gallery
            listing = next(LISTINGS[n] for n in gallery.names if str(VIEWS[n].title) == title)
            self.tab(str(TABS[listing.tab]), gallery.tabs)
            if gallery.switch.isVisible():
                self.tab(str(listing.label), gallery.switch)
            return self.view
        index = [bar.tabText(index) for index in range(bar.count())].index(title)
        self.click(bar, bar.tabRect(index).center().toTuple())
        assert bar.currentIndex() == index
        return self.view

    @contextmanager
    def answering(self, *paths, choose_format=lambda: None):
        """Types the paths into the file dialog that comes up, or with none cancels it."""
        asked, accepting = [], []

        def accept():
            accepting[0].accept()
            accepting.clear()

        def answer():
            dialog = QApplication.activeModalWidget()
            if isinstance(dialog, QMessageBox):
                dialog.button(QMessageBox.StandardButton.Yes).click()
            elif isinstance(dialog, FigureFormatDialog):
                choose_format()
                dialog.accept()
            elif isinstance(dialog, QFileDialog) and not accepting:  # a busy machine ticks twice
                asked.append(dialog)
                if not paths or len(asked) > 1:
                    dialog.reject()
                    return
                names = " ".join(f'"{path}"' for path in paths) if paths[1:] else str(paths[0])
                dialog.findChild(QLineEdit, "fileNameEdit").setText(names)
                accepting.append(dialog)
                QTimer.singleShot(0, dialog, accept)

        timer = QTimer(interval=5)
        timer.timeout.connect(answer)
        timer.start()
        try:
            yield
        finally:
            timer.stop()
        assert len(asked) == 1
        self.come_back()

    def with_file(self, keys, *paths):
        with self.answering(*paths):
            self.press(keys)

    def drop(self, *paths):
        content = QMimeData()
        content.setUrls([QUrl.fromLocalFile(path) for path in paths])
        details = (Qt.DropAction.CopyAction, content, LEFT, PLAIN)
        with warnings.catch_warnings(action="ignore"):  # older Qt takes only the whole point
            entering = QDragEnterEvent(QPoint(600, 300), *details)
        for event in (entering, QDropEvent(QPointF(600, 300), *details)):
            QApplication.sendEvent(self.window.windowHandle(), event)
        self._pause()
        self.come_back()

    def paste(self, text):
        QApplication.clipboard().setText(text)
        self.press("Ctrl+V")
        self.come_back()
