"""Starting Qt, with one plain sentence in place of its abort where the system lacks something."""

import os
import sys
from typing import TYPE_CHECKING, Any

from descent_lab.core.basics.errors import InputError

if TYPE_CHECKING:
    from PySide6.QtWidgets import QApplication

LIBRARIES = (
    "libegl1 libgl1 libglib2.0-0 libdbus-1-3 libfontconfig1 fonts-dejavu-core libxkbcommon-x11-0 "
    "libxcb-cursor0 libxcb-icccm4 libxcb-keysyms1 libxcb-shape0"
)
NO_LIBRARIES = (
    f"Qt lacks system libraries: on Debian or Ubuntu, run “sudo apt install {LIBRARIES}”."
)
NO_DISPLAY = (
    "There is no display for the window: start it from a desktop, install xvfb and use xvfb-run, "
    "or use “descent-lab run”, which needs none."
)


def start_qt(headless: bool = False) -> "QApplication":
    try:
        from PySide6.QtCore import QtMsgType, qInstallMessageHandler
        from PySide6.QtWidgets import QApplication
    except ImportError as error:
        raise InputError(NO_LIBRARIES if sys.platform == "linux" else str(error)) from error
    if isinstance(running := QApplication.instance(), QApplication):
        return running
    said: list[str] = []

    def listen(kind: QtMsgType, context: Any, message: str) -> None:
        said.append(message)
        if kind == QtMsgType.QtFatalMsg:  # Qt aborts as soon as this returns
            print(f"descent-lab: {_diagnosis(said)}", file=sys.stderr, flush=True)
            os._exit(2)

    earlier = qInstallMessageHandler(listen)
    # Elsewhere the usual platform needs no display, and the offscreen one finds no fonts.
    offscreen = ["-platform", "offscreen"] * (headless and sys.platform == "linux")
    application = QApplication(["descent-lab", *offscreen])
    qInstallMessageHandler(earlier)
    application.setApplicationName("Descent Lab")
    application.setStyle("Fusion")
    return application


def _diagnosis(said: list[str]) -> str:
    if sys.platform != "linux":
        return said[-1].splitlines()[0]
    has_display = os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")
    is_refused = any("could not connect to display" in message for message in said)
    return NO_LIBRARIES if has_display and not is_refused else NO_DISPLAY
