"""Remembers the window's language, and has Qt's own dialogs speak it."""

from functools import partial

from PySide6.QtCore import QLibraryInfo, QObject, QSettings, QTranslator, Signal
from PySide6.QtWidgets import QApplication, QFileDialog, QMenu, QWidget

from descent_lab.core.basics.language import (
    LANGUAGES,
    current_language,
    set_language,
    system_language,
    tr,
)
from descent_lab.gui.widgets.menus import add_checkable

_QT_CATALOGUES = {"zh": "qtbase_zh_CN"}
_SYSTEM = "system"


class LanguageChoice(QObject):
    """Holds the user's choice among `LANGUAGES`, or of following the system."""

    changing = Signal(str)
    """With the code of another language, which the receiver is to `apply`."""

    def __init__(self, parent: QObject, settings: QSettings, given: str | None) -> None:
        """Apply the language `given` for this launch alone, or else the one last chosen."""
        super().__init__(parent)
        self._settings, self._translator = settings, QTranslator(self)
        chosen = given or str(settings.value("language"))
        self._chosen = chosen if chosen in LANGUAGES else _SYSTEM
        self.apply(chosen if chosen in LANGUAGES else current_language())
        application = QApplication.instance()
        assert isinstance(application, QApplication)
        application.focusChanged.connect(self._label_file_dialog)

    def apply(self, language: str) -> None:
        """Put the app's words and Qt's into a language from now on."""
        set_language(language)
        QApplication.removeTranslator(self._translator)
        folder = QLibraryInfo.path(QLibraryInfo.LibraryPath.TranslationsPath)
        if language in _QT_CATALOGUES and self._translator.load(_QT_CATALOGUES[language], folder):
            QApplication.installTranslator(self._translator)

    def fill_menu(self, menu: QMenu) -> None:
        for choice, text in {_SYSTEM: tr("System"), **LANGUAGES}.items():
            add_checkable(menu, text, choice == self._chosen, partial(self._choose, choice))

    def _label_file_dialog(self, _: QWidget | None, focused: QWidget | None) -> None:
        """Translate the two labels of Qt's file dialog that its own catalogue lacks."""
        if focused and isinstance(dialog := focused.window(), QFileDialog):
            dialog.setLabelText(QFileDialog.DialogLabel.LookIn, tr("&Look in:"))
            dialog.setLabelText(QFileDialog.DialogLabel.FileType, tr("Files of &type:"))

    def _choose(self, choice: str) -> None:
        self._chosen = choice
        self._settings.setValue("language", choice)
        language = system_language() if choice == _SYSTEM else choice
        if language != current_language():
            self.changing.emit(language)
