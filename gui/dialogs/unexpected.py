"""The dialog for an error that nothing has caught."""

import sys
import threading
import traceback
from types import TracebackType

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtWidgets import QApplication, QPlainTextEdit, QWidget

from descent_lab.core.basics.language import tr
from descent_lab.gui.dialogs.about import copy_button, versions
from descent_lab.gui.dialogs.simple import open_sheet
from descent_lab.gui.widgets.basic import described, label


class ErrorReporter(QObject):
    """Shows the errors that nothing has caught, since there may be no console to print them."""

    _raised = Signal(str, str)
    """With the calls that led to an error, and the whole traceback."""

    def __init__(self, window: QWidget) -> None:
        """Take over the process's hooks. An error in painting recurs, so each is shown once."""
        super().__init__(window)
        self._window, self._earlier_hook = window, sys.excepthook
        self._shown: set[str] = set()
        self._details: QPlainTextEdit | None = None
        # Queued, since the error may come from another thread or from the midst of painting.
        self._raised.connect(self._show, Qt.ConnectionType.QueuedConnection)
        sys.excepthook, threading.excepthook = self._report, self._report_from_thread

    def _report(
        self, kind: type[BaseException], error: BaseException, calls: TracebackType | None
    ) -> None:
        self._earlier_hook(kind, error, calls)
        whole = traceback.format_exception(kind, error, calls)
        self._raised.emit("".join(traceback.format_tb(calls)), "".join(whole))

    def _report_from_thread(self, raised: threading.ExceptHookArgs) -> None:
        if isinstance(raised.exc_value, Exception):
            self._report(raised.exc_type, raised.exc_value, raised.exc_traceback)

    def _show(self, calls: str, whole: str) -> None:
        if calls in self._shown:
            return
        self._shown.add(calls)
        if self._details:
            self._details.appendPlainText(whole)
            return
        self._details = details = QPlainTextEdit(readOnly=True, tabChangesFocus=True)
        details.setPlainText(f"{whole.splitlines()[-1]}\n\n{versions()}\n\n{whole}")
        details.setMinimumWidth(620)
        details.destroyed.connect(lambda: setattr(self, "_details", None))
        advice = tr(
            "This is a bug in Descent Lab. You can go on, but save your work first. "
            "To report it, send these details."
        )
        open_sheet(
            QApplication.activeModalWidget() or self._window,
            tr("Unexpected error"),
            label(advice, wrap=True),
            described(details, tr("Details")),
            buttons=[copy_button(tr("Copy the details"), details.toPlainText)],
        )
