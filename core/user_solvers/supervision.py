"""Runs the user's code on a thread of its own, where it can fail or hang harmlessly.

A process would be easier to stop, but it could not take a notebook's functions, and each gradient
would cost a round trip.
"""

import ctypes
import re
import sys
import threading
import traceback
from collections import deque
from collections.abc import Generator, Iterable
from contextlib import closing, suppress
from contextvars import copy_context
from itertools import takewhile
from pathlib import Path
from queue import Empty, SimpleQueue
from types import FrameType
from typing import Generic, TypeVar

import numpy as np

from descent_lab.core.basics.errors import InputError
from descent_lab.core.basics.language import Words, tr_lazy
from descent_lab.core.basics.printable import printable_line

T = TypeVar("T")
_WAIT, _TICK = 0.05, 0.1
"""Seconds that a caller is kept waiting, and seconds between looks at the thread."""
_MAX_INTERRUPTIONS = 1000
_MAX_MESSAGE = 300
OWN_MODULE = "descent_lab_solver_"
"""How the name of each of the user's modules begins, before a serial number."""


class Fault(InputError):
    """The user's code has broken the contract. It holds the words, which name the line."""


class _Stop(BaseException):
    """Raised inside code that has to stop, and passes `except Exception`."""


def place(filename: str, line: int | None) -> Words:
    """Name a line of the user's file."""
    name = Path(filename).name
    return tr_lazy("{file}, line {line}", file=name, line=line) if line else name


def failure_of(error: BaseException, filename: str, first_line: int | None = None) -> Words:
    """Say what was raised, and at which line of the user's own file."""
    if isinstance(error, Fault):
        words: Words = error.args[0]
        return words
    where = _last_place(traceback.walk_tb(error.__traceback__), filename, first_line)
    text = traceback.format_exception_only(error)[0].strip()
    if isinstance(error, SyntaxError):
        text = f"{type(error).__name__}: {error.msg}"
        if error.filename and not error.filename.startswith("<"):
            where = place(error.filename, error.lineno)
    text = re.sub(rf"{OWN_MODULE}\d+\.", "", " ".join(text.split()))
    said = tr_lazy("{place}: {error}", place=where, error=printable_line(text[:_MAX_MESSAGE]))
    if isinstance(error, SyntaxError) and re.search(r"\bU\+(FF..|300.|201[89CD])\b", text):
        return tr_lazy("{error}. Type it again with English punctuation.", error=said)
    if isinstance(error, TypeError) and re.search(r"bitwise_xor|for \^", text):
        return tr_lazy("{error}. In Python a power is written **, and not ^.", error=said)
    return said


def _last_place(
    frames: Iterable[tuple[FrameType, int]], filename: str, first_line: int | None
) -> Words:
    """Name the innermost line that is in the user's file, or in a module beside it."""
    last = filename, first_line
    for frame, line in frames:
        name = frame.f_code.co_filename
        is_own = str(frame.f_globals.get("__name__")).startswith(OWN_MODULE)
        if name == filename or (is_own and name == frame.f_globals.get("__file__")):
            last = name, line
    return place(*last)


class Supervised(Generic[T]):
    """A supervised generator runs only as far as it is asked to, and never keeps its caller long.

    It fails if it raises, or takes over `patience` seconds for one item.
    """

    def __init__(
        self, items: Generator[T], filename: str, patience: float, first_line: int | None = None
    ) -> None:
        self.failure: Words | None = None
        self._filename, self._patience, self._first_line = filename, patience, first_line
        self._items: deque[T] = deque()
        self._made = self._taken = self._allowed = 0
        self._has_ended = False
        # Unlike locks, these queues are safe from an interruption at any point.
        self._go: SimpleQueue[None] = SimpleQueue()
        self._ready: SimpleQueue[None] = SimpleQueue()
        self._stopping = threading.Event()
        self._thread = threading.Thread(
            target=copy_context().run, args=(self._run, items), daemon=True
        )
        self._thread.start()
        threading.Thread(target=copy_context().run, args=(self._watch,), daemon=True).start()

    @property
    def is_busy(self) -> bool:
        """Say whether it is still working on items that were asked for."""
        return self._made < self._allowed and not self._has_ended

    @property
    def is_spent(self) -> bool:
        """Say whether it has ended, and all its items have been taken."""
        return self._has_ended and not self._items

    def take(self, count: int) -> list[T]:
        """Return the next `count` items, or as many as come within a moment."""
        self._allowed = self._taken + count
        self._go.put(None)
        with suppress(Empty):
            while self.is_busy:
                self._ready.get(timeout=_WAIT)
        taken = [self._items.popleft() for _ in range(min(count, len(self._items)))]
        self._taken += len(taken)
        return taken

    def whereabouts(self) -> Words:
        """Name the line of the user's file that is running now."""
        frame = sys._current_frames().get(self._thread.ident or 0)
        frames = reversed(list(traceback.walk_stack(frame))) if frame else ()
        return _last_place(frames, self._filename, self._first_line)

    def stop(self) -> None:
        """End it. Code that is stuck outside Python is left behind, and holds nothing up."""
        if self._stopping.is_set():
            return
        was_busy, self._has_ended = self.is_busy, True
        self._stopping.set()
        self._go.put(None)
        if was_busy:
            self._interrupt()
        if threading.current_thread() is not self._thread:
            self._thread.join(_TICK)

    def _run(self, items: Generator[T]) -> None:
        with suppress(_Stop):
            try:
                # A diverging run overflows, which its outcome says better than a warning.
                with np.errstate(all="ignore"), closing(items):
                    self._pull(items)
            except BaseException as error:
                if not self._stopping.is_set():
                    self.failure = failure_of(error, self._filename, self._first_line)
            self._has_ended = True
            self._ready.put(None)

    def _pull(self, items: Generator[T]) -> None:
        self._rest()
        for item in items:
            self._items.append(item)
            self._made += 1
            if self._made >= self._allowed:
                self._ready.put(None)
                self._rest()

    def _rest(self) -> None:
        while self._made >= self._allowed and not self._has_ended:
            self._go.get()
        if self._has_ended:
            raise _Stop

    def _watch(self) -> None:
        # Ticks are counted, not the clock read, so that a laptop's sleep is no hang.
        seen, silence = 0, 0.0
        while not self._stopping.wait(_TICK) and not self._has_ended:
            silence = silence + _TICK if self.is_busy and self._made == seen else 0.0
            seen = self._made
            if silence > self._patience:
                self.failure = tr_lazy(
                    "{place}: still running after {seconds} s, with nothing yielded",
                    place=self.whereabouts(),
                    seconds=round(self._patience),
                )
                self.stop()
        # A bare `except:` in a loop swallows an interruption, but sooner or later one gets past.
        self._thread.join(_TICK)
        for _ in takewhile(lambda _: self._thread.is_alive(), range(_MAX_INTERRUPTIONS)):
            self._interrupt()
            self._thread.join(0.01)

    def _interrupt(self) -> None:
        if self._thread.is_alive():
            thread = ctypes.c_ulong(self._thread.ident or 0)
            ctypes.pythonapi.PyThreadState_SetAsyncExc(thread, ctypes.py_object(_Stop))
