"""Keeps the current experiment on disk as it changes, for the next launch."""

import shutil
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from PySide6.QtCore import QObject, QTimer, Signal

from descent_lab.core.basics.errors import InputError
from descent_lab.core.experiment import storage
from descent_lab.core.experiment.description import Experiment

DELAY = 300
"""Milliseconds from a change to its being written."""


class Autosave(QObject):
    failed = Signal(object)

    def __init__(self, parent: QObject, folder: Path, snapshot: Callable[[], Experiment]) -> None:
        super().__init__(parent)
        self.path, self._snapshot = folder / f"current{storage.SUFFIX}", snapshot
        self._has_failed = False
        self._is_paused = False
        # A thread of its own, because the worker may be busy for minutes and a disk can stall.
        self._writer = ThreadPoolExecutor(1, "descent-lab-autosave")
        self._timer = QTimer(self, singleShot=True, interval=DELAY)
        self._timer.timeout.connect(self._keep)

    def kept(self) -> Experiment | None:
        """Raises `InputError`. Nothing overwrites it until `resume`, however slow it is to open."""
        self._is_paused = self.path.is_file()
        return storage.load(self.path) if self._is_paused else None

    def resume(self) -> None:
        self._is_paused = False

    def set_aside(self, error: InputError) -> InputError:
        """What could not be brought back must not be overwritten by what is shown instead."""
        spare = self.path.with_stem(f"unopened-{int(self.path.stat().st_mtime)}")
        with suppress(OSError):
            shutil.copyfile(self.path, spare)
        self.resume()
        error.args = (f"{error}\nYour last experiment is safe in {spare}.",)
        return error

    def note_change(self) -> None:
        if not (self._is_paused or self._timer.isActive()):
            self._timer.start()

    def close(self) -> None:
        self._timer.stop()
        self._keep()
        self._is_paused = True
        self._writer.shutdown()

    def _keep(self) -> None:
        if not self._is_paused:
            self._writer.submit(self._write, self._snapshot())

    def _write(self, experiment: Experiment) -> None:
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            storage.save(experiment, self.path)
        except (InputError, OSError) as error:
            if not self._has_failed:
                self.failed.emit(InputError(f"This work won't be back at the next launch. {error}"))
            self._has_failed = True
