"""Opening and saving: dialogs, recent files, and what to offer when a file can't be used."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import QMimeData, QObject, QSettings
from PySide6.QtWidgets import QFileDialog, QLineEdit, QWidget

from descent_lab.core.basics.errors import InputError
from descent_lab.core.experiment import examples, opening, storage
from descent_lab.core.experiment.description import Experiment
from descent_lab.core.files.choice import Ambiguous, Choice
from descent_lab.core.files.reading import SUFFIXES
from descent_lab.core.files.workspace import Workspace
from descent_lab.core.problems.linear.data_file import SHIPPED, MissingFile
from descent_lab.core.problems.linear.fitted import Fitted
from descent_lab.core.problems.surfaces.surface import Formula
from descent_lab.gui.dialogs.picker import Picker
from descent_lab.gui.dialogs.simple import ask_where_to_save
from descent_lab.gui.model.session import Complain, Document, Session
from descent_lab.gui.widgets.banner import Banner

MAX_RECENT = 10
_PATTERNS = " ".join(f"*{suffix}" for suffix in sorted({*SUFFIXES, storage.SUFFIX}))
_OPENABLE = f"Data and experiments ({_PATTERNS});;All files (*)"


def dropped_paths(content: QMimeData) -> list[Path]:
    return [Path(url.toLocalFile()) for url in content.urls() if url.isLocalFile()]


class Documents(QObject):
    def __init__(
        self, window: QWidget, session: Session, banner: Banner, settings: QSettings
    ) -> None:
        super().__init__(window)
        self.session, self._window, self._banner, self._settings = session, window, banner, settings
        self.picker: Picker | None = None
        self._turned: tuple[Document, Path] | None = None
        """From which document the last turn was made, and to which file."""
        session.committed.connect(lambda: setattr(self, "_turned", None))
        session.failed.connect(self._offer_help)
        session.opened.connect(self._note_as_recent)
        session.committed.connect(self._close_picker)
        self._saved_early: Document | None = None
        """It was saved while an edit was being worked on, and is saved again when that is done."""
        session.edited.connect(lambda: setattr(self, "_saved_early", None))
        session.committed.connect(self._finish_saving)

    @property
    def folder(self) -> Path:
        """Where dialogs begin."""
        return next((paths[0].parent for paths in self.recent), Path.cwd())

    @property
    def recent(self) -> list[list[Path]]:
        """The latest first. Files that were opened together stay together."""
        groups = str(self._settings.value("recent", "")).split("\n")
        return [list(map(Path, group.split("\t"))) for group in groups if group]

    def browse(self) -> None:
        names, _ = QFileDialog.getOpenFileNames(self._window, "Open", str(self.folder), _OPENABLE)
        if names:
            self.open_files(list(map(Path, names)))

    def open_files(self, paths: Sequence[Path]) -> None:
        try:
            self.session.open(opening.from_files(paths), Document.of(paths))
        except InputError as error:
            self._banner.complain(error)

    def open_example(self, name: str) -> None:
        self.session.open(examples.example(name), Document())

    def open_formula(self) -> None:
        self.session.open(opening.from_formula(Formula().text), Document())

    def open_content(self, content: QMimeData | None) -> None:
        """Whatever was dropped or pasted."""
        content = content or QMimeData()
        if paths := dropped_paths(content):
            self.open_files(paths)
        elif content.text().strip():
            self.session.open(opening.from_pasted(content.text()), Document())
        else:
            self._banner.complain(InputError("Copy a table from a spreadsheet, then paste again."))

    def turn_by(self, places: int) -> None:
        """To another lesson, or to another experiment in the folder of this one."""
        experiment, document = self.session.destination
        if path := document.path:
            # A turn that has not left this document failed, and is stepped over.
            path = self._turned[1] if self._turned and self._turned[0] is document else path
            siblings = sorted({path, *path.parent.glob(f"[!.]*{storage.SUFFIX}")})
            if 0 <= (place := siblings.index(path) + places) < len(siblings):
                self._turned = document, siblings[place]
                self.open_files([siblings[place]])
            return
        name, names = experiment.example, examples.EXAMPLES
        place = names.index(name) + places if name in names and name != examples.FIRST else 0
        if 0 <= place < len(names):
            self.open_example(names[place])

    def save(self) -> None:
        if isinstance(field := self._window.focusWidget(), QLineEdit):
            field.editingFinished.emit()
        if path := self.session.document.path:
            self._save_to(path)
        else:
            self.save_as()

    def save_as(self) -> None:
        title, kinds = self.session.experiment.title, {storage.SUFFIX: "Experiment"}
        if path := ask_where_to_save(
            self._window, "Save the experiment", self.folder, title, kinds
        ):
            self._save_to(path)

    def _save_to(self, path: Path) -> None:
        try:
            self.session.save_at(path)
        except InputError as error:
            self._banner.complain(error)
            return
        self._saved_early = self.session.document if self.session.is_ahead else None
        self._note_as_recent()
        self._banner.confirm(f"Saved {path}")

    def _finish_saving(self) -> None:
        document, self._saved_early = self._saved_early, None
        if document is self.session.document and document.path:
            self._save_to(document.path)

    def pick_again(self) -> None:
        problem = self.session.view_state.result.setup.problem
        if isinstance(problem, Fitted):
            question = "Tick the variables or columns that make A, and the one that is b."
            experiment = replace(self.session.snapshot(), start="default")
            self._pick(question, problem.workspace, problem.data.choice, experiment, None)

    def _offer_help(self, error: InputError, experiment: Experiment, document: Document) -> None:
        if isinstance(error, Ambiguous):
            self._pick(error.reason, error.workspace, error.suggestion, experiment, document)
        elif isinstance(error, MissingFile):
            locate = partial(self._locate, error.path, experiment, document)
            self._banner.complain(error, ("Locate…", locate))
        else:
            self._banner.complain(error)

    def _pick(
        self,
        question: str,
        workspace: Workspace,
        choice: Choice,
        experiment: Experiment,
        document: Document | None,
    ) -> None:
        def take(choice: Choice, complain: Complain) -> None:
            def refuse(error: InputError) -> None:
                (complain if self.picker else self._banner.complain)(error)

            if data := experiment.source.data:
                chosen = experiment.with_data(data.choosing(choice))
                self.session.open(chosen, document or self.session.document, refuse)

        self._close_picker()
        self.picker = Picker(self._window, question, workspace, choice, take)
        self.picker.finished.connect(self._forget_picker)
        self.picker.open()

    def _close_picker(self) -> None:
        if self.picker:
            self.picker.accept()

    def _forget_picker(self) -> None:
        self.picker = None

    def _locate(self, lost: Path, experiment: Experiment, document: Document) -> None:
        name, _ = QFileDialog.getOpenFileName(self._window, f"Find {lost.name}", str(self.folder))
        if name and (data := experiment.source.data):
            self.session.open(experiment.with_data(data.relocated(lost, Path(name))), document)

    def _note_as_recent(self) -> None:
        source, path = self.session.experiment.source, self.session.document.path
        paths = [path] if path else [file for file in source.paths if file.parent != SHIPPED]
        if paths:
            groups = [paths, *(group for group in self.recent if group != paths)][:MAX_RECENT]
            self._settings.setValue("recent", "\n".join("\t".join(map(str, g)) for g in groups))
