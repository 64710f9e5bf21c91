"""Help → About: the versions and licences of what the app is made of."""

import re
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QSysInfo, QUrl, qVersion
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QApplication, QGridLayout, QWidget

from descent_lab.core.basics.language import tr
from descent_lab.gui.dialogs.simple import open_sheet
from descent_lab.gui.widgets.basic import button, label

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
