"""Opens and saves experiments, and offers help when a file can't be used."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import QMimeData, QObject, QSettings, QTimer, QUrl, Signal
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QFileDialog, QLineEdit, QWidget

from descent_lab.core.basics.atomic import remove_abandoned_drafts
from descent_lab.core.basics.errors import InputError
from descent_lab.core.basics.language import tr, tr_lazy
from descent_lab.core.basics.settings import settings_of
from descent_lab.core.experiment import examples, included, opening, storage, user_runs
from descent_lab.core.experiment.description import WRITE_UP, Experiment
from descent_lab.core.files.choice import Unusable
from descent_lab.core.files.reading import SUFFIXES, import_readers
from descent_lab.core.sources.data_file import SHIPPED, MissingFile
from descent_lab.core.sources.formula import Formula
from descent_lab.core.user_solvers.file import is_solver_file
from descent_lab.gui.dialogs.simple import Kinds, ask_where_to_save, show_text
from descent_lab.gui.dialogs.unsaved import UnsavedDialog
from descent_lab.gui.documents.autosave import Autosave
from descent_lab.gui.documents.following import DataFollower
from descent_lab.gui.documents.own_solvers import OwnSolvers
from descent_lab.gui.model.document import Document
from descent_lab.gui.model.session import Draft, Moment, Session
from descent_lab.gui.widgets.banner import Banner
from descent_lab.gui.widgets.basic import button
from descent_lab.gui.widgets.fields import WrappingEdit

MAX_RECENT, _MAX_SHOWN = 10, 100_000
_PATTERNS = " ".join(f"*{suffix}" for suffix in sorted({*SUFFIXES, storage.SUFFIX}))
_SAVED = {storage.SUFFIX: tr_lazy("Experiment")}


def dropped_paths(content: QMimeData) -> list[Path]:
    return [Path(url.toLocalFile()) for url in content.urls() if url.isLocalFile()]


def _words_of(experiment: Experiment) -> str:
    """Return the notes and the write-up, each under its heading."""
    labels = {key: settings_of(Experiment)[key].label for key in WRITE_UP}
    parts = {tr("Notes"): experiment.notes}
    parts |= {str(label): getattr(experiment, key) for key, label in labels.items()}
    return "\n\n".join(f"{heading}\n{text}" for heading, text in parts.items() if text)


class Documents(QObject):
    """Holds the window's commands for opening and saving, and its autosave."""

    placed = Signal()
    """`place` or `done` may be different."""

    def __init__(
        self, window: QWidget, session: Session, banner: Banner, settings: QSettings
    ) -> None:
        super().__init__(window)
        self.session, self.window, self.banner, self._settings = session, window, banner, settings
        self.autosave = Autosave(self, Path(settings.fileName()).parent, session, banner)
        self._may_lose_work = False
        """Whether the user has been told, since the last change, that closing would."""
        session.committed.connect(lambda: setattr(self, "_may_lose_work", False))
        session.reworded.connect(self._follow_words)
        self._disk = ThreadPoolExecutor(1, "descent-lab-disk")
        for folder in {paths[0].parent for paths in self.recent}:
            self._disk.submit(remove_abandoned_drafts, folder)
        self.follower = DataFollower(self, session, banner, self._disk)
        self.follower.failed.connect(self._complain_of_data)
        self.own_solvers = OwnSolvers(
            window, session, banner, self._disk, lambda: self.folder, self.follower.is_interrupting
        )
        self._turned: tuple[Document, Path] | None = None
        """From which document the last turn was made, and to which file."""
        session.committed.connect(lambda: setattr(self, "_turned", None))
        session.failed.connect(self._offer_help)
        session.opened.connect(self._note_as_recent)
        self.place = 0, 1
        """Where it is in its folder or course, from 0, and how many that holds."""
        for signal in (session.opened, session.saved):
            signal.connect(self.find_place)
        self._saved_early: Document | None = None
        """It was saved while an edit was being worked on, and is saved again when that is done."""
        session.edited.connect(lambda: setattr(self, "_saved_early", None))
        session.committed.connect(self._finish_saving)

    @property
    def folder(self) -> Path:
        """Return the folder in which dialogs begin."""
        return next((paths[0].parent for paths in self.recent), Path.cwd())

    @property
    def recent(self) -> list[list[Path]]:
        """Return the recent files, the latest first, in the groups in which they were opened."""
        groups = str(self._settings.value("recent", "")).split("\n")
        return [list(map(Path, group.split("\t"))) for group in groups if group]

    @property
    def done(self) -> list[str]:
        """Return the lessons that the user has been through: examples' names, and files' paths."""
        return str(self._settings.value("done", "")).splitlines()

    @property
    def is_done(self) -> bool:
        return self._name in self.done

    @property
    def _name(self) -> str:
        return str(self.session.document.path or self.session.experiment.example)

    def note_done(self) -> None:
        """Tick the lesson on show, unless it is being shown to others."""
        if self._name and not (self.is_done or self.session.view_state.look.is_projected):
            self._settings.setValue("done", "\n".join([*self.done, self._name]))
            self.placed.emit()

    def titles(self) -> dict[str, str]:
        """Return each example's title, with a tick if it has been done."""
        done, titles = self.done, examples.titles()
        return {name: f"{text}  ✓" if name in done else text for name, text in titles.items()}

    def can_close(self) -> bool:
        """Return whether closing loses nothing, or the user has just been told that it would."""
        if self._may_lose_work or self.autosave.is_all_kept():
            return True
        self._may_lose_work = True
        text = tr(
            "Your changes can't be written to {folder}. Save them elsewhere, or close again to "
            "give them up.",
            folder=self.autosave.folder,
        )
        remedy = tr("Save elsewhere…"), self.save_as
        # After the autosave's own warning, which is on its way from the writer.
        QTimer.singleShot(0, self, lambda: self.banner.complain(text, remedy))
        return False

    def _follow_words(self, moment: Moment) -> None:
        self._may_lose_work = False
        if moment.document is not self.session.document:
            text = tr(
                "Another experiment has opened. What you write is kept with “{title}”, in "
                "File → Unsaved experiments.",
                title=moment.experiment.shown_title,
            )
            self.banner.complain(text)

    def close(self) -> None:
        """Finish all writing, and stop following the data."""
        self.autosave.close()
        self.follower.stop()
        self.own_solvers.stop()
        self._disk.shutdown()

    def browse(self) -> None:
        kinds = [tr("Data and experiments ({patterns})", patterns=_PATTERNS), tr("All files (*)")]
        # This is done while the user chooses. Should it fail, reading the file will say why.
        self.session.view_state.jobs.start(import_readers, lambda _: None, lambda _: None)
        names, _ = QFileDialog.getOpenFileNames(
            self.window, tr("Open"), str(self.folder), ";;".join(kinds)
        )
        if names:
            self.open_files(list(map(Path, names)))

    def open_files(self, paths: Sequence[Path], is_dropped: bool = False) -> None:
        """Open data files together or one saved experiment, and add any solver files to it."""
        code = [path for path in paths if is_solver_file(path)]
        if not (others := [path for path in paths if path not in code]):
            self.own_solvers.add_files(code)
            return
        work = self.session.experiment
        tasks = work.assignment.tasks if work.assignment and work.paper and is_dropped else ()
        if any(task.matches for task in tasks) and not any(map(storage.is_experiment, others)):
            # On homework that asks for a solver, a dropped file holds its iterates.
            runs = [*map(user_runs.file_run, code), *map(user_runs.recorded_run, others)]
            self.own_solvers.add(runs)
            return
        with self.banner.catching():
            experiment = opening.from_files(others)
            for path in code:
                experiment = experiment.adding(user_runs.file_run(path))
            self.session.open(experiment, Document.of(others))

    def show_unsaved(self) -> None:
        entries = self.autosave.unsaved()
        UnsavedDialog(self.window, entries, self.open_unsaved, self.autosave.discard).open()

    def open_unsaved(self, path: Path) -> None:
        if path == self.session.document.kept_at:
            return
        try:
            self.session.open(storage.load(path), Document.unsaved(path))
        except InputError as error:
            self.banner.complain(error, (tr("Show its text"), partial(self._show_source, path)))

    def _show_source(self, path: Path) -> None:
        try:
            with path.open(encoding="utf-8", errors="replace") as file:
                text = file.read(_MAX_SHOWN)
        except OSError as error:
            text = str(error)
        folder = partial(QDesktopServices.openUrl, QUrl.fromLocalFile(path.parent))
        opener = button(tr("Open its folder"), str(path.parent), folder)
        show_text(self.window, path.name, text, opener)

    def open_example(self, name: str) -> None:
        self.session.open(examples.example(name), Document())

    def open_formula(self) -> None:
        self.session.open(opening.from_formula(Formula().text), Document())

    def open_new_system(self) -> None:
        """Open a new experiment on a small A and b, ready to be typed over."""
        experiment = opening.from_pasted("A = [2 0; -1 1; 0 2]\nb = [1; 0; -1]\n")
        view = replace(experiment.view, tab="data")
        self.session.open(replace(experiment, title=tr("A and b"), view=view), Document())

    def open_content(self, content: QMimeData | None) -> None:
        """Open whatever was dropped or pasted."""
        content = content or QMimeData()
        if paths := dropped_paths(content):
            self.open_files(paths, is_dropped=True)
        elif content.text().strip():
            self.session.open(opening.from_pasted(content.text()), Document.unsaved())
        else:
            self.banner.complain(tr("Copy a table from a spreadsheet, then paste again."))

    def find_place(self) -> None:
        name, path = self.session.experiment.example, self.session.document.path
        course = included.FILES if name in included.FILES else examples.LESSONS
        items: list[object] = [*course]
        if path:  # a hand-in is no slide
            items = [] if self.session.experiment.paper else [*included.beside(path)]
        self.place = (items.index(path or name), len(items)) if (path or name) in items else (0, 1)
        self.placed.emit()

    def turn_by(self, places: int) -> None:
        """Turn by 1 or −1 to another lesson, or to another experiment in this one's folder."""
        experiment, document = self.session.destination
        if path := document.path:
            # A turn that has not left this document failed, and is stepped over.
            path = self._turned[1] if self._turned and self._turned[0] is document else path
            slides = included.beside(path)
            if 0 <= (place := slides.index(path) + places) < len(slides):
                self._turned = document, slides[place]
                self.open_files([slides[place]])
            return
        name = experiment.example
        names = examples.LESSONS if name in examples.LESSONS else examples.EXAMPLES
        place = names.index(name) + places if name in names and name != examples.FIRST else 0
        if 0 <= place < len(names):
            self.open_example(names[place])

    def save(self) -> None:
        if isinstance(field := self.window.focusWidget(), QLineEdit | WrappingEdit):
            field.editingFinished.emit()
        if path := self.session.document.path:
            self._save_to(path)
        else:
            self.save_as()

    def save_as(self) -> None:
        title = self.session.experiment.shown_title
        if reason := self.session.experiment.source.why_unsaved:
            self.banner.complain(str(reason))
        elif path := self.ask_for_file(tr("Save the experiment"), title):
            self._save_to(path)

    def save_with_data(self) -> None:
        """Ask for a file, and save a copy of the experiment that needs no other file."""

        def write(experiment: Experiment, path: Path) -> None:
            try:
                storage.save(experiment, path, embed_data=True)
                self.banner.good_news.emit(tr("Saved {path}", path=path))
            except InputError as error:
                self.banner.bad_news.emit(error)

        name = tr("{title} with data", title=self.session.experiment.shown_title)
        if path := self.ask_for_file(tr("Save a copy with the data inside"), name):
            self._disk.submit(write, self.session.snapshot(), path)

    def ask_for_file(self, caption: str, name: str, kinds: Kinds = _SAVED) -> Path | None:
        return ask_where_to_save(self.window, caption, self.folder, name, kinds)

    def _save_to(self, path: Path) -> None:
        document = self.session.document
        replaces_other = path == document.path and document.was_changed_elsewhere()
        try:
            copy = self.autosave.rescue(path) if replaces_other else None
            self.session.save_at(path)
        except InputError as error:
            self.banner.complain(error)
            return
        document.note_file()
        self._saved_early = document if self.session.is_ahead else None
        self._note_as_recent()
        if copy:
            text = tr(
                "Saved {path}. It had been changed elsewhere, and that version is kept in "
                "File → Unsaved experiments, as {copy}.",
                path=path,
                copy=copy,
            )
            self.banner.complain(text)
            return
        offer = tr("Save a copy with the data inside…"), self.save_with_data
        self.banner.confirm(tr("Saved {path}", path=path), offer if self._own_files() else None)

    def _finish_saving(self) -> None:
        document, self._saved_early = self._saved_early, None
        if document is self.session.document and document.path:
            self._save_to(document.path)

    def show_data(self) -> None:
        self.session.wants_view.emit("data")

    def _offer_help(self, error: InputError, experiment: Experiment, document: Document) -> None:
        if isinstance(error, Unusable) and error.workspace.variables:
            self.banner.hide()
            self.session.hold(Draft(experiment, document, error))
        elif isinstance(error, MissingFile):
            locate = partial(self._locate, error.path, experiment, document)
            words = _words_of(experiment)
            read = partial(show_text, self.window, experiment.shown_title, words)
            reading = (tr("Read the write-up"), read) if words else None
            self.banner.complain(error, (tr("Locate…"), locate), reading)
        else:
            self.banner.complain(error)

    def _complain_of_data(self, text: str, cause: InputError) -> None:
        if isinstance(cause, MissingFile):
            locate = partial(self._locate, cause.path, *self.session.destination)
            self.banner.complain(text, (tr("Locate…"), locate))
        else:
            self.banner.complain(text)

    def _locate(self, lost: Path, experiment: Experiment, document: Document) -> None:
        caption = tr("Find {name}", name=lost.name)
        name, _ = QFileDialog.getOpenFileName(self.window, caption, str(self.folder))
        if document is self.session.document:  # it may have been edited since the file went
            experiment = self.session.snapshot()
        if name and (data := experiment.data):
            self.session.open(experiment.with_data(data.relocated(lost, Path(name))), document)

    def _own_files(self) -> list[Path]:
        return [path for path in self.session.experiment.source.paths if path.parent != SHIPPED]

    def _note_as_recent(self) -> None:
        path = self.session.document.path
        paths = [path] if path else self._own_files()
        if not set(paths) <= set(included.FILES.values()):  # or dialogs would begin among those
            groups = [paths, *(group for group in self.recent if group != paths)][:MAX_RECENT]
            self._settings.setValue("recent", "\n".join("\t".join(map(str, g)) for g in groups))
