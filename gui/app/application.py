"""Starts Qt. Where the system lacks something, one sentence replaces Qt's abort."""

import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

from descent_lab.core.basics.errors import InputError
from descent_lab.core.basics.language import Words, tr, tr_lazy

if TYPE_CHECKING:
    from PySide6.QtWidgets import QApplication

NAME = "Descent Lab"  # not words
LIBRARIES = (
    "libegl1 libgl1 libglib2.0-0 libdbus-1-3 libfontconfig1 fonts-dejavu-core libxkbcommon-x11-0 "
    "libxcb-cursor0 libxcb-icccm4 libxcb-keysyms1 libxcb-shape0"  # not words
)
NO_LIBRARIES = tr_lazy(
    "Qt lacks system libraries: on Debian or Ubuntu, run “sudo apt install {packages}”.",
    packages=LIBRARIES,
)
NO_DISPLAY = tr_lazy(
    "There is no display for the window: start it from a desktop, install xvfb and use xvfb-run, "
    "or use “descent-lab run”, which needs none."
)
_OFFSCREEN_FONTS = {"win32": "Segoe UI", "darwin": "Helvetica Neue"}
"""Qt's offscreen platform asks for a generic family, which only Linux can resolve."""


def start_qt(headless: bool = False, platform: str = "") -> "QApplication":
    """Return the running application, or start one. A `headless` one needs no display."""
    try:
        from PySide6.QtCore import QtMsgType, qInstallMessageHandler
        from PySide6.QtGui import QFont
        from PySide6.QtWidgets import QApplication

        from descent_lab.gui.style.look import with_chinese_face
    except ImportError as error:
        raise InputError(_reason_for_no_import(error)) from error
    if isinstance(running := QApplication.instance(), QApplication):
        return running
    messages: list[str] = []

    def listen(kind: QtMsgType, context: Any, message: str) -> None:
        messages.append(message)
        if kind == QtMsgType.QtFatalMsg:  # Qt aborts as soon as this returns
            print(f"descent-lab: {_reason_for_abort(messages)}", file=sys.stderr, flush=True)
            os._exit(2)

    arguments = ["descent-lab"]
    if headless and sys.platform == "linux":  # elsewhere the usual platform needs no display
        platform = "offscreen"
    if platform:
        arguments += ["-platform", platform]
    if sys.platform == "win32":  # where the offscreen platform finds no fonts by itself
        fonts = Path(os.environ.get("WINDIR", "C:/Windows"), "Fonts")  # not words
        os.environ.setdefault("QT_QPA_FONTDIR", str(fonts))
    earlier_handler = qInstallMessageHandler(listen)
    application = QApplication(arguments)
    qInstallMessageHandler(earlier_handler)
    application.setApplicationName(NAME)
    application.setStyle("Fusion")  # not words
    if application.platformName() == "offscreen" and sys.platform in _OFFSCREEN_FONTS:
        application.setFont(QFont(_OFFSCREEN_FONTS[sys.platform], application.font().pointSize()))
    application.setFont(with_chinese_face(application.font()))
    return application


def _reason_for_no_import(error: ImportError) -> Words:
    for rival in ("PyQt6", "PyQt5", "PySide2"):  # not words
        if f"{rival}.QtCore" in sys.modules:
            return tr(
                "This Python has loaded {rival}, which can't run beside PySide6. Start it again, "
                "and run “import PySide6.QtCore” before anything else that uses Qt.",
                rival=rival,
            )
    lacks_library = sys.platform == "linux" and not isinstance(error, ModuleNotFoundError)
    return NO_LIBRARIES if lacks_library else str(error)


def _reason_for_abort(messages: list[str]) -> Words:
    if sys.platform != "linux":
        return messages[-1].splitlines()[0]
    has_display = os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")
    is_refused = "could not connect to display" in " ".join(messages)  # not words
    return NO_LIBRARIES if has_display and not is_refused else NO_DISPLAY
