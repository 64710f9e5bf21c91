"""Notices when files change on disk."""

from collections.abc import Callable, Iterable
from concurrent.futures import Executor, Future
from pathlib import Path

from PySide6.QtCore import QObject, QTimer, Signal

from descent_lab.core.basics.atomic import file_stamp

POLL_MILLISECONDS = 300
_MAX_RESTLESS_POLLS = 10
"""After so many, a file that never stops changing, such as a log, counts as having stopped."""


class FileWatcher(QObject):
    """A file watcher signals that files have changed, once they have stopped changing.

    It polls, off the interface thread. The system's notifications miss network drives, and lose
    a file that an editor saves by renaming another over it.

        watcher.watch([path], differs=lambda: path.read_text() != loaded)
        watcher.changed.connect(load_again)
    """

    changed = Signal()

    def __init__(
        self,
        parent: QObject,
        disk: Executor,
        is_ready: Callable[[], bool],
        interval: int | None = None,
    ) -> None:
        """Poll on `disk`, and hold the signal back for as long as `is_ready` is false."""
        super().__init__(parent)
        self._disk, self._is_ready = disk, is_ready
        self._files = _Files((), lambda: False)
        self._poll: Future[bool] | None = None
        self._timer = QTimer(self, interval=interval or POLL_MILLISECONDS)
        self._timer.timeout.connect(self._tick)

    def watch(self, paths: Iterable[Path], differs: Callable[[], bool]) -> None:
        """Watch these files instead of any others.

        `differs` says whether they differ from what was read, so that a change since the reading
        is not missed, and a mere touch is passed over. It is called off the interface thread.
        """
        self._files, self._poll = _Files(tuple(paths), differs), None
        if self._files.paths:
            self._timer.start()
        else:
            self.stop()

    def stop(self) -> None:
        self._timer.stop()

    def _tick(self) -> None:
        if self._poll and not (self._poll.done() and self._is_ready()):
            return
        has_changed = self._poll is not None and self._poll.result()
        self._poll = self._disk.submit(self._files.poll)
        if has_changed:
            self.changed.emit()


class _Files:
    def __init__(self, paths: tuple[Path, ...], differs: Callable[[], bool]) -> None:
        self.paths, self._differs = paths, differs
        self._last_seen: object = None
        self._last_compared: object = None
        self._restless_polls = 0

    def poll(self) -> bool:
        """Return whether the files have just come to rest, and differ from what was read."""
        stamps = [file_stamp(path) for path in self.paths]
        is_at_rest, self._last_seen = stamps == self._last_seen, stamps
        if stamps == self._last_compared:
            return False
        if not is_at_rest and self._restless_polls < _MAX_RESTLESS_POLLS:
            self._restless_polls += 1
            return False
        self._last_compared, self._restless_polls = stamps, 0
        return self._differs()
