"""Keeps the window's theme, language and size of type, and presentation mode."""

from functools import partial

from PySide6.QtCore import QLibraryInfo, QObject, QSettings, Qt, QTranslator, Signal
from PySide6.QtWidgets import QApplication, QFileDialog, QMenu, QWidget

from descent_lab.core.basics.language import (
    LANGUAGES,
    current_language,
    set_language,
    system_language,
    tr,
)
from descent_lab.gui.model.view_state import ViewState
from descent_lab.gui.style.look import look_of, palette, style_sheet
from descent_lab.gui.widgets.menus import add_checkable

TEXT_SIZES = (80, 90, 100, 110, 125, 150)
"""The percentages of the size that suits the screen."""


class Appearance(QObject):
    """The appearance restyles a window, and remembers the user's choices between launches."""

    presenting_changed = Signal()

    def __init__(
        self, window: QWidget, view_state: ViewState, settings: QSettings, is_guest: bool
    ) -> None:
        super().__init__(window)
        self._is_guest = is_guest
        self._window, self._view_state, self._settings = window, view_state, settings
        self.theme, self.presenting = str(settings.value("theme", "system")), False
        self._restyle()
        window.winId()  # makes the native window, which alone hears of a change of screen
        window.windowHandle().screenChanged.connect(self._restyle)
        QApplication.styleHints().colorSchemeChanged.connect(self._restyle)

    @property
    def text_size(self) -> int:
        """Return the chosen one of `TEXT_SIZES`. The desk and the projector each have their own."""
        kept = str(self._settings.value(self._text_size_key))
        return next((size for size in TEXT_SIZES if str(size) == kept), 100)

    @property
    def _text_size_key(self) -> str:
        return "projected_text_size" if self.presenting else "text_size"

    def reset_text_size(self) -> None:
        self._settings.remove(self._text_size_key)
        self._restyle()

    def change_text_size(self, notches: int) -> None:
        """Make the type so many sizes larger, or smaller."""
        place = TEXT_SIZES.index(self.text_size) + notches
        if 0 <= place < len(TEXT_SIZES):
            self._settings.setValue(self._text_size_key, TEXT_SIZES[place])
            self._restyle()

    def set_theme(self, theme: str) -> None:
        self.theme = theme
        self._settings.setValue("theme", theme)
        self._restyle()

    def toggle_presentation(self) -> None:
        """Enter or leave presentation mode, and with it the full screen."""
        self._set_presenting(not self.presenting)
        state, full = self._window.windowState(), Qt.WindowState.WindowFullScreen
        self._window.setWindowState(state | full if self.presenting else state & ~full)

    def follow_window_state(self) -> None:
        """End the presentation if the system's own controls have left the full screen."""
        if self.presenting and not self._window.isFullScreen() and not self._window.isMinimized():
            self._set_presenting(False)

    def _set_presenting(self, presenting: bool) -> None:
        self.presenting = presenting
        self.presenting_changed.emit()
        self._restyle()

    def _restyle(self) -> None:
        screen = self._window.screen().size()
        look = look_of(self.theme).sized_for(screen, self.presenting, self.text_size / 100)
        (self._window if self._is_guest else QApplication).setPalette(palette(look))
        self._window.setStyleSheet(style_sheet(look))
        self._view_state.restyle(look)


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
