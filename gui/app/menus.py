"""Every command, with its keys. The menus and the shortcut sheet are made from this one table."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QApplication, QMenu

from descent_lab.core.experiment import examples
from descent_lab.gui.dialogs import simple as dialogs
from descent_lab.gui.style.look import THEMES
from descent_lab.gui.widgets.basic import filled_when_shown

if TYPE_CHECKING:
    from descent_lab.gui.app.window import Window


class Command(NamedTuple):
    text: str
    keys: str
    """Alternatives are separated by spaces."""
    act: Callable[[], object]


class Submenu(NamedTuple):
    text: str
    fill: Callable[[QMenu], None]


Item = Command | Submenu | None
"""None is a separator."""


def _table(window: "Window") -> dict[str, list[Item]]:
    documents, exports, session = window.documents, window.exports, window.session
    view_state, board, playback = window.view_state, window.board, window.playback
    plots = ("the tab", "the objective plot", "the change plot", "the error plot")
    lessons = [
        Command(f"{place}.  {examples.titles()[name]}", "", partial(documents.open_example, name))
        for place, name in enumerate(examples.LESSONS, 1)
    ]
    return {
        "&File": [
            Command("&Open…", "Ctrl+O", documents.browse),
            Submenu("Open &recent", partial(_fill_recent, window)),
            Command("New &formula", "Ctrl+N", window.sidebar.problem.new_formula),
            None,
            Command("&Save experiment", "Ctrl+S", documents.save),
            Command("Save experiment &as…", "Ctrl+Shift+S", documents.save_as),
            None,
            Command("&Export figure…", "Ctrl+E", exports.figure),
            Command("Export a&nimation…", "Ctrl+G", exports.animation),
            Command("Export n&umbers…", "Ctrl+Shift+E", exports.numbers),
            Command("Export &lab report…", "Ctrl+R", exports.report),
            None,
            Command("&Quit", "Ctrl+Q", window.close),
        ],
        "&Edit": [
            Command("&Undo", "Ctrl+Z", session.undo),
            Command("&Redo", "Ctrl+Shift+Z Ctrl+Y", session.redo),
            None,
            Command("&Copy figure", "Ctrl+Shift+C", exports.copy),
            Command("&Paste a table", "Ctrl+V", lambda: _paste(window)),
            None,
            Command("&Title and notes…", "Ctrl+T", window.edit_words),
        ],
        "E&xamples": [
            Command("&Next lesson, or file in the folder", "N", lambda: documents.turn_by(1)),
            Command("&Previous lesson or file", "P", lambda: documents.turn_by(-1)),
            None,
            *lessons,
            None,
            Submenu("&More examples", partial(_fill_examples, window)),
        ],
        "&View": [
            Command("&Presentation mode", "F5 Shift+F5", window.toggle_presentation),
            Command("Cancel work, restore or leave", "Esc", window.escape),
            None,
            Command("Next &tab", "T Ctrl+Tab", lambda: board.gallery.turn_by(1)),
            Command("Previous tab", "Shift+T Ctrl+Shift+Tab", lambda: board.gallery.turn_by(-1)),
            Command("Select the next &solver", "S", view_state.select_next),
            Command("Show or hide the &notes", "H", window.headline.toggle_notes),
            Command("Show or hide the side&bar", "B", window.toggle_sidebar),
            None,
            *(
                Command(f"Enlarge {plot}", str(place + 1), partial(board.enlarge, place))
                for place, plot in enumerate(plots)
            ),
            None,
            Command("Zoom &in", "Ctrl++ Ctrl+=", lambda: board.on_show[0].zoom(1.5)),
            Command("Zoom &out", "Ctrl+-", lambda: board.on_show[0].zoom(1 / 1.5)),
            Command("&Reset zoom", "Ctrl+0", board.reset_zoom),
            None,
            Submenu("Th&eme", partial(_fill_themes, window)),
        ],
        "&Playback": [
            Command("&Play or pause", "Space", playback.toggle),
            Command("Step &forward", "Right PgDown", lambda: playback.step_by(1)),
            Command("Step &back", "Left PgUp", lambda: playback.step_by(-1)),
            Command("First step", "Home", lambda: playback.go_to(0)),
            Command("&Last step", "End", playback.go_to_end),
            None,
            Command("Faster", "+ =", lambda: playback.change_speed(1)),
            Command("&Slower", "-", lambda: playback.change_speed(-1)),
            None,
            Command("Next stage, turn or compare", ".", lambda: board.gallery.current.advance(1)),
            Command("Previous stage, or turn back", ",", lambda: board.gallery.current.advance(-1)),
        ],
        "&Help": [
            Command("&Keyboard shortcuts", "F1 ?", lambda: _show_keys(window)),
            Command("&About Descent Lab", "", lambda: dialogs.show_about(window)),
        ],
    }


def build(window: "Window") -> dict[str, dict[str, QAction]]:
    """The actions of each menu, by their text."""
    built: dict[str, dict[str, QAction]] = {}
    for title, items in _table(window).items():
        # Before 6.12, PySide takes a menu made by `addMenu(title)` for deleted once it is let go.
        menu, actions = QMenu(title, window), built.setdefault(title, {})
        window.menuBar().addMenu(menu)
        for item in items:
            if item is None:
                menu.addSeparator()
            elif isinstance(item, Submenu):
                menu.addMenu(filled_when_shown(QMenu(item.text, window), item.fill))
            else:
                actions[item.text] = action = menu.addAction(item.text, _ignoring_state(item.act))
                action.setShortcuts([QKeySequence(keys) for keys in item.keys.split()])
                window.addAction(action)  # so that its keys work while the menu bar is hidden
    return built


def _ignoring_state(act: Callable[[], object]) -> Callable[[], object]:
    """Qt would hand an optional parameter the action's checked state."""
    return lambda: act()


def _paste(window: "Window") -> None:
    window.documents.open_content(QApplication.clipboard().mimeData())


def _show_keys(window: "Window") -> None:
    groups = {
        title: [action for action in actions.values() if action.shortcuts()]
        for title, actions in window.commands.items()
    }
    dialogs.show_keys(window, groups)


def _fill_recent(window: "Window", menu: QMenu) -> None:
    def name(paths: list[Path]) -> str:
        return f"{' + '.join(path.name for path in paths)}  —  {paths[0].parent}".replace("&", "&&")

    for paths in window.documents.recent:
        menu.addAction(name(paths), partial(window.documents.open_files, paths))
    if menu.isEmpty():
        menu.addAction("Nothing yet").setEnabled(False)


def _fill_examples(window: "Window", menu: QMenu) -> None:
    for name in examples.OTHERS:
        menu.addAction(examples.titles()[name], partial(window.documents.open_example, name))


def _fill_themes(window: "Window", menu: QMenu) -> None:
    for theme in THEMES:
        action = menu.addAction(theme.title(), partial(window.set_theme, theme))
        action.setCheckable(True)
        action.setChecked(theme == window.theme)
