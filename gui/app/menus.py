"""Lists every command with its keys, for the menus and the shortcut sheet."""

from collections.abc import Callable, Iterable
from functools import partial

from PySide6.QtWidgets import QApplication, QMenu, QWidget

from descent_lab.core.basics.language import tr
from descent_lab.core.experiment import examples, included
from descent_lab.gui.app.appearance import Appearance, LanguageChoice
from descent_lab.gui.app.folds import Folds
from descent_lab.gui.dialogs.about import show_about
from descent_lab.gui.dialogs.guide import show_guide
from descent_lab.gui.documents.authoring import Authoring
from descent_lab.gui.documents.commands import Documents
from descent_lab.gui.export.commands import Exports
from descent_lab.gui.model.playback import Playback
from descent_lab.gui.sidebar.homework.pane import AssignmentPane
from descent_lab.gui.sidebar.sidebar import Sidebar
from descent_lab.gui.sidebar.sliders import Sliders
from descent_lab.gui.style.look import THEMES
from descent_lab.gui.views.board import Board
from descent_lab.gui.widgets.basic import without_mnemonics
from descent_lab.gui.widgets.menus import SEPARATOR, Command, Menu, add_checkable

Act = Callable[[], object]
Entries = list[Command | Menu | None]
_ZOOM = 1.5


def file(
    documents: Documents, exports: Exports, pane: AssignmentPane, sidebar: Sidebar, close: Act
) -> Entries:
    return [
        Command("open", tr("&Open…"), documents.browse, "Ctrl+O"),
        Menu(tr("Open &recent"), partial(_fill_recent, documents)),
        Command("unsaved", tr("Unsave&d experiments…"), documents.show_unsaved),
        Command("new", tr("New A and &b"), documents.open_new_system, "Ctrl+Shift+N"),
        Command("new-formula", tr("New &formula"), sidebar.new_formula, "Ctrl+N"),
        Command("new-solver", tr("New sol&ver…"), documents.own_solvers.new_solver),
        SEPARATOR,
        Command("save", tr("&Save experiment"), documents.save, "Ctrl+S"),
        Command("save-as", tr("Save experiment &as…"), documents.save_as, "Ctrl+Shift+S"),
        Command("save-copy", tr("Save a &copy with the data inside…"), documents.save_with_data),
        SEPARATOR,
        Command("export-figure", tr("&Export figure…"), exports.figure, "Ctrl+E"),
        Command("export-animation", tr("Export a&nimation…"), exports.animation, "Ctrl+G"),
        Command("export-numbers", tr("Export n&umbers…"), exports.numbers, "Ctrl+Shift+E"),
        Command("export-iterates", tr("Export numbers with &x…"), exports.iterates),
        Command("export-curve", tr("Export f&itted curve…"), exports.curve),
        Command("write-up", tr("&Write in the lab report…"), exports.write_up, "Ctrl+Shift+R"),
        Command("export-report", tr("Export &lab report…"), exports.report, "Ctrl+R"),
        SEPARATOR,
        Command("set-assignment", tr("Set an assi&gnment"), pane.work.set_assignment),
        Command("questions", tr("Go to the assignmen&t's questions"), pane.focus, "Ctrl+J"),
        Command("mark", tr("&Mark a folder…"), exports.mark),
        SEPARATOR,
        Command("quit", tr("&Quit"), close, "Ctrl+Q"),
    ]


def edit(documents: Documents, exports: Exports, edit_words: Act, stages: Authoring) -> Entries:
    def paste() -> None:
        documents.open_content(QApplication.clipboard().mimeData())

    return [
        Command("undo", tr("&Undo"), documents.session.undo, "Ctrl+Z"),
        Command("redo", tr("&Redo"), documents.session.redo, "Ctrl+Shift+Z Ctrl+Y"),
        SEPARATOR,
        Command("copy-figure", tr("&Copy figure"), exports.copy, "Ctrl+Shift+C"),
        Command("paste", tr("&Paste a table"), paste, "Ctrl+V"),
        SEPARATOR,
        Command("title-and-notes", tr("&Title and notes…"), edit_words, "Ctrl+T"),
        SEPARATOR,
        Command("stage-add", tr("&New stage from the screen…"), stages.add, "Ctrl+L"),
        Command("stage-edit", tr("Edit this &stage…"), stages.edit, "Ctrl+Shift+L"),
        Command("stage-earlier", tr("Move the stage &earlier"), partial(stages.move, -1)),
        Command("stage-later", tr("Move the stage &later"), partial(stages.move, 1)),
        Command("stage-delete", tr("&Delete the stage"), stages.delete),
    ]


def lesson_titles(documents: Documents) -> dict[str, str]:
    titles = documents.titles()
    return {name: f"{n}.  {titles[name]}" for n, name in enumerate(examples.LESSONS, 1)}


def lessons(documents: Documents) -> Entries:
    titles, (on, back) = lesson_titles(documents), _both_ways(documents.turn_by)

    def lesson(name: str) -> Command:
        return Command(f"lesson-{name}", titles[name], partial(documents.open_example, name))

    course = Menu(str(examples.COURSE), partial(_fill_examples, documents, included.FILES))
    return [
        Command("next-lesson", tr("&Next lesson, or file in the folder"), on, "Ctrl+PgDown N"),
        Command("previous-lesson", tr("&Previous lesson or file"), back, "Ctrl+PgUp P"),
        SEPARATOR,
        *([course] if included.FILES else []),
        *(Menu(str(each.title), list(map(lesson, each.lessons))) for each in examples.CHAPTERS),
        SEPARATOR,
        Menu(tr("&Assignments"), partial(_fill_examples, documents, examples.ASSIGNMENTS)),
        Menu(tr("&More examples"), partial(_fill_examples, documents, examples.OTHERS)),
    ]


def view(
    board: Board,
    sliders: Sliders,
    folds: Folds,
    sidebar: Sidebar,
    look: Appearance,
    escape: Act,
    move_focus: Callable[[int], None],
) -> Entries:
    def zoom(factor: float) -> None:
        board.on_show[0].zoom(factor)

    def fold(name: str, text: str, key: str) -> Command:
        return Command(name, text, partial(folds.toggle, name), key)

    def enlarge(name: str, text: str, key: str) -> Command:
        return Command(f"enlarge-{name}", text, partial(board.enlarge, name), key)

    folding = [
        fold("notes", tr("Show or fold the &notes"), "H"),
        fold("step", tr("Show or fold the &equations"), "Q"),
        fold("tables", tr("Show or fold the &tables"), "R"),
        Command("sidebar", tr("Show or fold the side&bar"), sidebar.toggle, "B"),
    ]
    enlarging = [
        enlarge("tab", tr("Enlarge the tab"), "1"),
        enlarge("objective", tr("Enlarge the objective plot"), "2"),
        enlarge("change", tr("Enlarge the change plot"), "3"),
        enlarge("error", tr("Enlarge the error plot"), "4"),
    ]
    on, back = _both_ways(board.gallery.turn_by)
    to_next_part, to_last_part = _both_ways(move_focus)
    to_leave_part = "Shift+F6", "Ctrl+[ Shift+F6"
    to_present = "F5 Shift+F5 Ctrl+Shift+F", "Ctrl+Shift+F F5 Shift+F5"
    to_go_back = "Shift+T Ctrl+Shift+Tab", "Shift+T Meta+Shift+Tab"
    return [
        Command("present", tr("&Presentation mode"), look.toggle_presentation, *to_present),
        Command("escape", tr("Cancel work, restore or leave"), escape, "Esc"),  # not words
        SEPARATOR,
        Command("next-view", tr("Next &view"), on, "T Ctrl+Tab", "T Meta+Tab"),
        Command("previous-view", tr("Previous view"), back, *to_go_back),
        Command("next-run", tr("Select the next &solver"), board.view_state.select_next, "S"),
        Command("next-part", tr("Next part of the window"), to_next_part, "F6", "Ctrl+] F6"),
        Command("previous-part", tr("Previous part of the window"), to_last_part, *to_leave_part),
        SEPARATOR,
        Menu(tr("Plots on sho&w"), board.fill_plots_menu),
        Menu(tr("Sli&ders with the figure"), sliders.fill_menu),
        Menu(tr("Show or &fold"), folding),
        Menu(tr("En&large"), enlarging),
        SEPARATOR,
        Command("zoom-in", tr("Zoom &in"), partial(zoom, _ZOOM), "Ctrl++ Ctrl+="),
        Command("zoom-out", tr("Zoom &out"), partial(zoom, 1 / _ZOOM), "Ctrl+-"),
        Command("reset-zoom", tr("&Reset zoom"), board.reset_zoom, "Ctrl+0"),
    ]


def looks(appearance: Appearance, language: LanguageChoice) -> Entries:
    larger, smaller = _both_ways(appearance.change_text_size)
    sizes = [
        Command("larger-text", tr("&Larger text"), larger, "]"),
        Command("smaller-text", tr("&Smaller text"), smaller, "["),
        Command("usual-text", tr("Text that suits the screen"), appearance.reset_text_size),
    ]
    return [
        Menu(tr("&Text size"), sizes),
        Menu(tr("Th&eme"), partial(_fill_themes, appearance)),
        Menu(tr("L&anguage (语言)"), language.fill_menu),
    ]


def playing(playback: Playback, board: Board, click: Callable[[int], None]) -> Entries:
    def advance(phases: int) -> None:
        if not board.gallery.current.is_held:
            board.gallery.current.advance(phases)

    def step(count: int) -> None:
        if board.view_state.look.is_projected:  # some clickers send the arrow keys
            click(count)
        else:
            playback.step_by(count)

    one_on, one_back = _both_ways(playback.step_by)
    first, last = partial(playback.go_to, 0), playback.go_to_end
    return [
        Command("play", tr("&Play or pause"), playback.toggle, "Space"),  # not words
        Command("forward", tr("Step &forward"), partial(step, 1), "Right"),  # not words
        Command("back", tr("Step &back"), partial(step, -1), "Left"),  # not words
        Command("one-on", tr("One step on, in a talk too"), one_on, "Shift+Right"),
        Command("one-back", tr("One step back, in a talk too"), one_back, "Shift+Left"),
        Command("first", tr("First step"), first, "Home", "Ctrl+Left Home"),  # not words
        Command("last", tr("&Last step"), last, "End", "Ctrl+Right End"),  # not words
        SEPARATOR,
        Command("faster", tr("Faster"), partial(playback.change_speed, 1), "+ ="),
        Command("slower", tr("&Slower"), partial(playback.change_speed, -1), "-"),
        SEPARATOR,
        Command("click-on", tr("Next stage or step"), partial(click, 1), "PgDown"),
        Command("click-back", tr("Previous stage or step"), partial(click, -1), "PgUp"),
        Command("advance", tr("Next phase, turn or compare"), partial(advance, 1), "."),
        Command("retreat", tr("Previous phase, or turn back"), partial(advance, -1), ","),
    ]


def helping(window: QWidget, show_keys: Act) -> Entries:
    return [
        Command("guide", tr("&Guide"), partial(show_guide, window), "G"),
        Command("keys", tr("&Keyboard shortcuts"), show_keys, "F1 ?", "? F1"),
        Command("about", tr("&About Descent Lab"), partial(show_about, window)),
    ]


def _both_ways(act: Callable[[int], object]) -> tuple[Act, Act]:
    return partial(act, 1), partial(act, -1)


def _fill_recent(documents: Documents, menu: QMenu) -> None:
    for paths in documents.recent:
        text = f"{' + '.join(path.name for path in paths)}  —  {paths[0].parent}"
        menu.addAction(without_mnemonics(text), partial(documents.open_files, paths))
    if menu.isEmpty():
        menu.addAction(tr("Nothing yet")).setEnabled(False)


def _fill_examples(documents: Documents, names: Iterable[str], menu: QMenu) -> None:
    titles = documents.titles()
    for name in names:
        menu.addAction(without_mnemonics(titles[name]), partial(documents.open_example, name))


def _fill_themes(appearance: Appearance, menu: QMenu) -> None:
    for theme, text in THEMES.items():
        choose = partial(appearance.set_theme, theme)
        add_checkable(menu, str(text), theme == appearance.theme, choose)
