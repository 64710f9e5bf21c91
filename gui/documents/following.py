"""Keeps the window up to date with its data files."""

from collections.abc import Callable
from concurrent.futures import Executor

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtWidgets import QApplication

from descent_lab.core.basics.errors import InputError
from descent_lab.core.basics.language import tr
from descent_lab.gui.model.session import Session, data_has_changed
from descent_lab.gui.model.watcher import FileWatcher
from descent_lab.gui.widgets.banner import Banner


class DataFollower(QObject):
    """A data follower reads the data again when it changes on disk, and keeps all else."""

    failed = Signal(str, object)
    """With words for the user, and the `InputError` behind them."""

    def __init__(self, parent: QObject, session: Session, banner: Banner, disk: Executor) -> None:
        super().__init__(parent)
        self.is_held: Callable[[], bool] = lambda: False
        """Says whether something, such as an export, needs the numbers to stay as they are."""
        self._session, self._banner = session, banner
        self._watched: object = None
        self._is_stopped = False
        self._watcher = FileWatcher(self, disk, self._is_ready)
        self._watcher.changed.connect(self._reload)
        session.committed.connect(self._watch)

    def stop(self) -> None:
        self._is_stopped = True
        self._watcher.stop()

    def is_interrupting(self) -> bool:
        """Say whether new numbers would upset a drag, a dialog or an export."""
        is_dragging = QApplication.mouseButtons() != Qt.MouseButton.NoButton
        is_asking = QApplication.activeModalWidget() is not None
        return is_dragging or is_asking or self.is_held()

    def _is_ready(self) -> bool:
        return not (self._session.is_pending or self.is_interrupting())

    def _watch(self) -> None:
        experiment = self._session.view_state.result.experiment
        watched = experiment.data and experiment.data.files, self._session.document
        if watched != self._watched and not self._is_stopped:
            self._watched = watched
            self._watcher.watch(experiment.source.paths, lambda: data_has_changed(experiment))

    def _reload(self) -> None:
        # If an edit overtakes the reading, the files are compared again once that is shown.
        watched, self._watched = self._watched, None

        def fail(error: InputError) -> None:
            self._watched = watched
            text = tr(
                "The data has changed on disk, but the window still shows the earlier numbers. "
                "{reason}",
                reason=error.headline,
            )
            self.failed.emit(text, error)

        news = tr("The data has changed on disk, and was read again.")
        self._session.reload(lambda: self._banner.confirm(news), fail)
