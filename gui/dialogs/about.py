"""Help → About, and the dialog for an error that nothing has caught. Both give the versions."""

import re
import sys
import threading
import traceback
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from types import TracebackType
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QSysInfo, Qt, QUrl, Signal, qVersion
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QApplication, QGridLayout, QPlainTextEdit, QWidget

from descent_lab.core.basics.language import tr
from descent_lab.gui.dialogs.simple import open_sheet
from descent_lab.gui.widgets.basic import button, described, label

if TYPE_CHECKING:
    from importlib.metadata import Distribution


_QT_LICENCE = "LGPL-3.0"
"""The one that we use, of those under which Qt and PySide6 are offered."""
_LICENCE_TEXTS = Path(sys.executable).parent.parent / "licences"
"""Where the Windows build keeps them."""


def components() -> Iterator[tuple[str, str, str]]:
    """Yield the name, version and licence of Python, Qt and each library that the app names."""
    from importlib import metadata  # not at launch, which it would slow

    yield "Python", sys.version.split()[0], "PSF-2.0"  # not words
    yield "Qt", qVersion(), _QT_LICENCE  # not words
    required = (line for line in metadata.requires("descent-lab") or () if "extra" not in line)
    for name in dict.fromkeys(re.split(r"[^\w.-]", line)[0] for line in required):
        with suppress(metadata.PackageNotFoundError):  # some are not for every system
            package = metadata.distribution(name)
            yield name, package.version, _licence(package)


def _licence(package: "Distribution") -> str:
    """Return its short name, from whichever of three fields the package has used."""
    fields = package.metadata
    if package.name.startswith("PySide6"):
        return _QT_LICENCE
    kinds = [line for line in fields.get_all("Classifier", []) if "OSI" in line]  # not words
    names = [
        *fields.get_all("License-Expression", []),
        *(kind.split(" :: ")[-1].removesuffix(" License") for kind in kinds),
        *fields.get_all("License", []),  # not words
    ]
    return str(names[0]).splitlines()[0].replace(" AND ", ", ") if names else ""


def _own_version() -> str:
    from importlib.metadata import version

    return version("descent-lab")


def versions() -> str:
    """Return the versions of the app, the system and the libraries, as a bug report needs them."""
    system = f"{QSysInfo.prettyProductName()} {QSysInfo.currentCpuArchitecture()}"
    libraries = ", ".join(f"{name} {version}" for name, version, _ in components())
    return f"descent-lab {_own_version()}, {system}\n{libraries}"


def show_about(parent: QWidget) -> None:
    table = QGridLayout()
    table.setHorizontalSpacing(24)
    table.setVerticalSpacing(1)
    for place, line in enumerate(components()):
        for part, text in enumerate(line):
            table.addWidget(label(text, "muted"), place, part)
    table.setColumnStretch(2, 1)
    buttons = [copy_button(tr("Copy the versions"), versions)]
    if _LICENCE_TEXTS.is_dir():
        folder = QUrl.fromLocalFile(_LICENCE_TEXTS)
        tip = tr("Open the folder that holds each licence in full.")
        buttons.append(button(tr("Licences"), tip, lambda: QDesktopServices.openUrl(folder)))
    open_sheet(
        parent,
        tr("About"),
        label(tr("Descent Lab {version}", version=_own_version()), "title"),
        label(tr("See least squares and gradient descent at work, beside the exact solution.")),
        label(tr("Free software under the MIT licence. It is built on:")),
        table,
        buttons=buttons,
    )


def copy_button(title: str, text: Callable[[], str]) -> QWidget:
    tip = tr("Copy this, to paste into a message.")
    return button(title, tip, lambda: QApplication.clipboard().setText(text()))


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
