"""Writing a file so that it is either whole or untouched."""

import os
import shutil
import stat
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import gettempdir
from typing import TypeVar

from descent_lab.core.basics.errors import InputError
from descent_lab.core.basics.language import tr

_PREFIX, _LOCK = ".descent-lab-", ".descent-lab-lock"
_UNLOCKED_SECONDS = 60
"""How long a scratch folder is spared while it has no lock, since it may just have been made."""
_PAUSES = (0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.4, 0.0)
"""Seconds between tries at a file that another program holds."""
_HELD = (5, 32, 33)
"""Windows' errors for such a file: access denied, a sharing violation and a lock violation."""
_Value = TypeVar("_Value")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a draft's path to write to, which takes the place of `path` if the block succeeds."""
    check_replaceable(path)
    target = Path(os.path.realpath(path))
    try:
        with scratch_folder(target.parent) as folder:
            draft = folder / target.name
            yield draft
            with _once_free(lambda: draft.open("r+b"), path) as file:
                os.fsync(file.fileno())
            if target.is_file():
                shutil.copymode(target, draft)
            _once_free(lambda: draft.replace(target), path)
    except OSError as error:
        raise InputError(
            tr("Could not write {path}: {reason}.", path=path, reason=error.strerror or error)
        ) from error


def _once_free(act: Callable[[], _Value], path: Path) -> _Value:
    """Act on a file, waiting out an indexer or a virus scanner, but not a reader such as Word."""
    for pause in _PAUSES:
        try:
            return act()
        except PermissionError as error:
            # `open` goes through the C library, which drops Windows' own number.
            code = getattr(error, "winerror", 0)
            if code is not None and code not in _HELD:
                raise
        time.sleep(pause)
    raise InputError(
        tr(
            "Could not write {path}: it is open in another program, such as Word, Excel or a PDF "
            "reader. Close it there, and try again.",
            path=path,
        )
    )


def check_replaceable(path: Path, inputs: Iterable[Path] = ()) -> None:
    """Refuse a path that is write-protected, is no plain file, or is one of the `inputs`."""
    try:
        status = path.stat()
    except OSError:
        return  # nothing is there to lose
    for other in inputs:
        with suppress(OSError):
            if path.samefile(other):
                raise InputError(
                    tr("{name} is this experiment's own data. Choose another name.", name=path.name)
                )
    if not stat.S_ISREG(status.st_mode):
        raise InputError(tr("Could not write {path}: it is a folder or a device.", path=path))
    # Renaming over a file takes no right to write to it, so the system would not object.
    if not (status.st_mode & 0o222 and os.access(path, os.W_OK)):
        raise InputError(
            tr("Could not write {path}: it is write-protected. Choose another name.", path=path)
        )


def file_stamp(path: Path) -> tuple[int, ...] | None:
    """Return numbers that differ whenever a file's content may, or None if there is no file."""
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino


@contextmanager
def scratch_folder(parent: Path | None = None) -> Iterator[Path]:
    """Yield a new folder in `parent`, or else a private one among the temporary files.

    It is removed afterwards. If the process is killed, the next one made there removes it.
    """
    # Not `mkdtemp`: on Windows it retries a denied folder without end, and its owner-only
    # permissions would travel with the finished file.
    folder = (parent or Path(gettempdir())) / f"{_PREFIX}{os.urandom(6).hex()}"
    remove_abandoned_drafts(folder.parent)
    folder.mkdir(0o777 if parent else 0o700)
    try:
        with (folder / _LOCK).open("wb") as lock:
            with suppress(OSError):  # some network drives have no locks
                _take(lock.fileno())
            lock.write(b"locked")  # until now, others go by the age of the folder
            lock.flush()
            yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def remove_abandoned_drafts(parent: Path) -> None:
    """Remove the scratch folders that killed processes have left in a folder."""
    with suppress(OSError):
        for folder in parent.glob(f"{_PREFIX}*"):
            with suppress(OSError):
                if not folder.is_symlink() and _is_abandoned(folder):
                    shutil.rmtree(folder)


def _is_abandoned(folder: Path) -> bool:
    """Return whether the folder's maker has gone, or raise `OSError` while it holds the lock."""
    lock = folder / _LOCK
    if not (lock.is_file() and lock.stat().st_size):
        return time.time() - folder.stat().st_mtime > _UNLOCKED_SECONDS
    with lock.open("r+b") as file:
        _take(file.fileno())
    return True


def _take(descriptor: int) -> None:
    """Lock an open file until it is closed or the process ends, or raise `OSError`."""
    if sys.platform == "win32":
        import msvcrt

        msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
    else:
        import fcntl

        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
