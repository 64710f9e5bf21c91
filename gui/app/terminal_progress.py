"""Writes to standard error: remarks, and the progress of long work on the command line."""

import shutil
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from descent_lab.core.basics.errors import Progress
from descent_lab.core.basics.printable import encodable, output_encoding, printable, printable_line

QUIET_SECONDS = 2.0
"""Work that ends sooner shows nothing."""
_TERMINAL_SECONDS = 0.2
_LOG_SECONDS = 5.0


def say(text: str) -> None:
    print(encodable(printable(text), output_encoding(sys.stderr)), file=sys.stderr)


@contextmanager
def terminal_progress() -> Iterator[Progress]:
    """Yield a `Progress` that rewrites one line of a terminal, or now and then adds one to a log.

    A thread does the writing, since a factorisation may not report again until it is done.
    """
    latest: tuple[str, float | None] = ("", None)
    finished, stream = threading.Event(), sys.stderr

    def progress(activity: str, fraction: float | None) -> None:
        nonlocal latest
        latest = activity, fraction

    def write_until_finished() -> None:
        if finished.wait(QUIET_SECONDS):
            return
        is_terminal = stream.isatty()
        # Spaces clear the line, as older Windows consoles print escape codes as they are.
        wipe = "\r" + " " * (shutil.get_terminal_size().columns - 1) + "\r" if is_terminal else ""
        while not finished.is_set():
            activity, fraction = latest
            if activity:
                line = f"{activity}…" if fraction is None else f"{activity}… {fraction:.0%}"
                print(
                    wipe + encodable(printable_line(line), output_encoding(stream)),
                    end="" if is_terminal else "\n",
                    file=stream,
                    flush=True,
                )
            finished.wait(_TERMINAL_SECONDS if is_terminal else _LOG_SECONDS)
        print(wipe, end="", file=stream, flush=True)

    writer = threading.Thread(target=write_until_finished, daemon=True)
    writer.start()
    try:
        yield progress
    finally:
        finished.set()
        writer.join()
