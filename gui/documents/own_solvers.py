"""The window's commands for the user's solver files and recorded iterates."""

import os
import sys
from collections.abc import Callable, Iterable
from concurrent.futures import Executor
from contextlib import suppress
from dataclasses import replace
from functools import partial, reduce
from pathlib import Path

from PySide6.QtCore import QObject, QProcess, Qt, QTimer, QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QFileDialog, QWidget

from descent_lab.core.basics.atomic import replacing
from descent_lab.core.basics.language import tr
from descent_lab.core.experiment import user_runs
from descent_lab.core.experiment.description import Experiment, Run
from descent_lab.core.sources.data_file import SHIPPED
from descent_lab.core.user_solvers.file import SUFFIX, SolverFile, template
from descent_lab.core.user_solvers.solver import Origin
from descent_lab.gui.dialogs.simple import ConsentDialog, ask_where_to_save, listing, open_sheet
from descent_lab.gui.model.session import Session
from descent_lab.gui.model.watcher import FileWatcher
from descent_lab.gui.widgets.banner import Banner

_POLL_MILLISECONDS = 80


def open_in_editor(path: Path) -> None:
    """Open a Python file for editing. On Windows and macOS, just opening it might run it."""
    if sys.platform == "win32":
        try:
            os.startfile(path, "edit")
        except OSError:
            QProcess.startDetached("notepad", [str(path)])
    elif sys.platform == "darwin":
        QProcess.startDetached("open", ["-t", str(path)])
    else:
        QDesktopServices.openUrl(QUrl.fromLocalFile(path))


class OwnSolvers(QObject):
    """Adds the user's own runs, asks before code is run, and reruns a file that is saved."""

    def __init__(
        self,
        window: QWidget,
        session: Session,
        banner: Banner,
        disk: Executor,
        folder: Callable[[], Path],
        is_held: Callable[[], bool],
    ) -> None:
        """Dialogs begin in `folder`, and a rerun waits for as long as `is_held` is true."""
        super().__init__(window)
        self._window, self._session, self._banner, self._folder = window, session, banner, folder
        # A rerun that hangs is pending too, and the next save must get past it.
        self._watcher = FileWatcher(
            self,
            disk,
            lambda: not (is_held() or session.is_ahead or session.is_opening),
            _POLL_MILLISECONDS,
        )
        self._watcher.changed.connect(self._rerun)
        self._watched: list[Path] = []
        session.committed.connect(self._watch)
        session.view_state.changed.connect(self._watch_late_imports)
        # Queued, since the window clears the banner as an experiment opens.
        session.opened.connect(self._offer_consent, Qt.ConnectionType.QueuedConnection)

    def stop(self) -> None:
        with suppress(RuntimeError):
            self._session.committed.disconnect(self._watch)
            self._session.view_state.changed.disconnect(self._watch_late_imports)
        self._watcher.stop()

    def add(self, runs: list[Run]) -> None:
        """Add runs to the race, and select the first of them."""
        before, setup = self._session.experiment, self._session.view_state.result.setup
        names = {file.path.name for file in user_runs.solver_files(runs)}
        if before.assignment:  # a student may never see the sidebar, to take a wrong file out
            for place, run in reversed(list(enumerate(before.runs))):
                file = run.solver_file
                is_old_copy = file and file.is_carried and file.path.name in names
                if is_old_copy or (run.origin and not file and setup.obstacle(run)):
                    before = before.removing(place)
        self._session.edit(reduce(Experiment.adding, runs, before))
        self._session.view_state.select(len(before.runs))
        self._session.wants_runs.emit()

    def add_files(self, paths: Iterable[Path]) -> None:
        """Add the solvers in files that the user has chosen, unless they are racing already."""
        runs = [user_runs.file_run(path) for path in paths]
        present = user_runs.solver_files(self._session.experiment.runs)
        racing = [file for file in present if file.is_allowed]
        if fresh := [run for run in runs if run.origin not in racing]:
            self._banner.hide()  # it may be about this file, before that was mended
            self.add(fresh)
        else:
            self._banner.confirm(tr("That file is in the race, and runs again when it is saved."))

    def browse_solver(self) -> None:
        kinds = f"{tr('Python source')} (*{SUFFIX})"
        if paths := self._ask_for_files(tr("Add a solver file"), kinds):
            self.add_files(paths)

    def browse_iterates(self) -> None:
        if paths := self._ask_for_files(tr("Add recorded iterates"), tr("All files (*)")):
            self.add([user_runs.recorded_run(path) for path in paths])

    def new_solver(self) -> None:
        """Ask for a file, write the template to it, add it, and open it for editing."""
        if path := self._write(tr("New solver"), "solver", template().encode()):
            self.add_files([path])
            open_in_editor(path)

    def edit(self, file: SolverFile) -> None:
        """Open a solver file to edit. A lesson's or a hand-in's is copied, and the copy races."""
        if file.apart:  # a student's is only to be read
            (box := listing(file.path)).setMinimumSize(720, 400)
            open_sheet(self._window, file.path.name, box)
        elif file.path.parent != SHIPPED and not file.is_carried:
            open_in_editor(file.path)
        elif path := self._write(tr("Save a copy to edit"), file.path.stem, file.path.read_bytes()):
            with self._banner.catching():
                file.copy_its_modules(path.parent)
            experiment, copy = self._session.experiment, user_runs.file_run(path).origin
            runs = (replace(r, origin=copy) if r.origin == file else r for r in experiment.runs)
            self._session.edit(replace(experiment, runs=tuple(runs)))
            open_in_editor(path)

    def ask_consent(self) -> None:
        """Show the code that the experiment names, and run it if the user agrees."""
        self.with_consent(lambda: None, lambda: None)

    def with_consent(self, go_on: Callable[[], object], give_up: Callable[[], object]) -> None:
        """Ask whether to run the code, and go on once it has been loaded."""
        paths, warning = user_runs.awaiting_consent(self._session.experiment), ""
        if all(file.is_carried for file in user_runs.solver_files(self._session.experiment.runs)):
            warning = tr(
                "Python code can do all that you can on this computer. Run it only if you trust "
                "it. This is the copy inside the hand-in. To use a newer one, add that file again."
            )

        def agree() -> None:
            self._banner.hide()
            allowed = user_runs.allowing_code(self._session.experiment, paths)
            later = partial(QTimer.singleShot, 0, self, go_on)  # once the result is on show
            self._session.reload(later, self._banner.complain, allowed)

        if paths:
            dialog = ConsentDialog(self._window, paths, warning)
            dialog.accepted.connect(agree)
            dialog.rejected.connect(give_up)
            dialog.open()

    def _offer_consent(self) -> None:
        if paths := user_runs.awaiting_consent(self._session.experiment):
            text = tr(
                "This experiment names code in {files}. It runs only if you agree.",
                files=", ".join(path.name for path in paths),
            )
            self._banner.complain(text, (tr("Review the code…"), self.ask_consent))

    def _ask_for_files(self, caption: str, kinds: str) -> list[Path]:
        names, _ = QFileDialog.getOpenFileNames(self._window, caption, str(self._folder()), kinds)
        return list(map(Path, names))

    def _write(self, caption: str, name: str, content: bytes) -> Path | None:
        kinds = {SUFFIX: tr("Python source")}
        if path := ask_where_to_save(self._window, caption, self._folder(), name, kinds):
            with self._banner.catching():
                with replacing(path) as draft:
                    draft.write_bytes(content)
                return path
        return None

    def _origins(self) -> list[Origin]:
        return [run.origin for run in self._session.view_state.result.experiment.runs if run.origin]

    def _paths(self) -> list[Path]:
        return list(dict.fromkeys(path for origin in self._origins() for path in origin.paths))

    def _watch(self) -> None:
        origins, self._watched = self._origins(), self._paths()
        self._watcher.watch(self._watched, lambda: any(each.has_changed() for each in origins))

    def _watch_late_imports(self) -> None:
        if self._watched and self._paths() != self._watched:
            self._watch()

    def _rerun(self) -> None:
        self._session.reload(lambda: None, self._banner.complain)
