"""Runs slow work on a worker, and spreads slow drawing over rounds of the event loop."""

import math
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import copy_context
from dataclasses import dataclass, field
from functools import partial
from typing import Any, TypeVar

from PySide6.QtCore import QCoreApplication, QObject, Qt, QTimer, Signal
from PySide6.QtWidgets import QWidget
from shiboken6 import isValid

from descent_lab.core.basics.errors import NO_MEMORY, Cancelled, InputError, Progress, quietly
from descent_lab.core.basics.language import tr

T = TypeVar("T")
_TURN, _LONGEST_WAIT = 0.002, 0.1


@dataclass(eq=False)
class Job:
    may_go_on: threading.Event
    do_errands: Callable[[], None]
    activity: str = field(default_factory=lambda: tr("Working"))
    fraction: float | None = None
    cancelled: bool = False
    ended: bool = False
    _turn_ends: float = 0.0

    def progress(self, activity: str, fraction: float | None) -> None:
        """Take a report from the work, and let it stop or give way to the interface."""
        self.do_errands()
        if self.cancelled:
            raise Cancelled
        self.activity, self.fraction = activity, fraction
        # NumPy drops and retakes the interpreter's lock too fast for a waiting thread to get it.
        if (now := time.perf_counter()) > self._turn_ends:
            time.sleep(0)
            self.may_go_on.wait(_LONGEST_WAIT)
            self._turn_ends = now + _TURN

    def cancel(self) -> None:
        """Have the work stop at its next report, and drop its results."""
        self.cancelled = True


class Jobs(QObject):
    """Does jobs in order on the worker, and calls back on the interface thread."""

    started = Signal()
    closing = Signal()
    _finished_part = Signal(object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.waiting: list[Job] = []
        """Oldest first, so the first is the one being worked on."""
        self._has_news, self._may_go_on = threading.Event(), threading.Event()
        self._may_go_on.set()
        self._errands: deque[Callable[[], object]] = deque()
        self._pool = ThreadPoolExecutor(1, "descent-lab")
        self._finished_part.connect(self._call, Qt.ConnectionType.QueuedConnection)

    def start(
        self,
        work: Callable[[Progress], Iterator[T]],
        take: Callable[[T], object],
        fail: Callable[[InputError], object],
    ) -> Job:
        """Queue work. `take` gets each thing that it yields, and `fail` its error."""
        job = Job(self._may_go_on, self._do_errands)
        self.waiting.append(job)
        self._pool.submit(copy_context().run, self._run, job, work, take, fail)
        self.started.emit()
        return job

    def errand(self, work: Callable[[], object]) -> None:
        """Have the worker do something brief at its next report. It can't be cancelled."""
        self._errands.append(work)
        self._pool.submit(self._do_errands)

    def _do_errands(self) -> None:
        while self._errands:
            self._errands.popleft()()

    def wait(self, progress: Progress = quietly, seconds: float = math.inf) -> None:
        """Take results until no work is left, passing on how it is going."""
        deadline = time.perf_counter() + seconds
        while self.waiting and time.perf_counter() < deadline:
            progress(self.waiting[0].activity, self.waiting[0].fraction)
            self._has_news.wait(0.015)
            self._has_news.clear()
            QCoreApplication.sendPostedEvents(self)

    def finish(self, work: Callable[[Progress], object], progress: Progress) -> None:
        """Do work on the worker and wait for it, while `progress` is called on this thread."""
        failures: list[InputError] = []
        job = self.start(lambda report: iter([work(report)]), lambda _: None, failures.append)
        self.wait(progress)
        if job.cancelled:
            raise Cancelled
        if failures:
            raise failures[0]

    @contextmanager
    def giving_way(self) -> Iterator[None]:
        """Have the worker rest at its next report, rather than fight for the interpreter."""
        self._may_go_on.clear()
        try:
            yield
        finally:
            self._may_go_on.set()

    def cancel_all(self) -> None:
        for job in self.waiting:
            job.cancel()

    def close(self) -> None:
        """Cancel all jobs, and wait for the worker to end."""
        self.cancel_all()
        self.closing.emit()
        self._pool.shutdown()

    def _run(self, job: Job, work: Any, take: Any, fail: Any) -> None:
        def send(receiver: Callable[[Any], object], value: object) -> None:
            self._finished_part.emit(lambda: job.cancelled or receiver(value))

        try:
            job.progress(job.activity, None)
            for value in work(job.progress):
                send(take, value)
        except Cancelled:
            pass
        except InputError as error:
            send(fail, error)
        except MemoryError:
            send(fail, InputError(NO_MEMORY))
        except Exception as error:
            text = tr("Descent Lab failed here, which is a bug: {error}", error=repr(error))
            send(fail, InputError(text))
            self._finished_part.emit(partial(_raise, error))
        finally:
            self._finished_part.emit(partial(self._end, job))
            self._has_news.set()

    def _end(self, job: Job) -> None:
        job.ended = True
        self.waiting.remove(job)

    def _call(self, call: Callable[[], object]) -> None:
        with self.giving_way():
            call()


def _raise(error: Exception) -> None:
    raise error


class Turns(QObject):
    """Repaints one widget in each round, so that keys and clicks get in between."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.waiting: list[QWidget] = []
        """These are to show what they last drew, until their turn."""
        self._timer = QTimer(self, interval=0)
        self._timer.timeout.connect(self._give_next)

    def join(self, widget: QWidget) -> None:
        """Have a widget repainted after those that already wait."""
        if widget not in self.waiting:
            self.waiting.append(widget)
            self._timer.start()

    def _give_next(self) -> None:
        widget = self.waiting.pop(0)
        if not self.waiting:
            self._timer.stop()
        if isValid(widget):
            widget.update()
