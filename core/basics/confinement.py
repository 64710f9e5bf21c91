"""Calls a function in a process of its own, under limits of time and memory.

That guards against accidents, and is no sandbox: the process can do all that its user can.
"""

import faulthandler
import multiprocessing
import os
import re
import signal
import struct
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import wait
from pathlib import Path

from descent_lab.core.basics.errors import InputError
from descent_lab.core.basics.language import current_language, set_language, tr

SECONDS, MEMORY = 10, 2 * 2**30
_STARTING_SECONDS = 120
"""The time for starting Python and for the preparations, which is not the work's own."""
_LATE = ".late"
_ENVIRONMENT = {"OPENBLAS_NUM_THREADS": "1", "PYTHONSAFEPATH": "1"}
"""Each thread would take memory, and the current folder may hold somebody's `random.py`."""
_SHARED = re.compile(r"descent_lab\.core\..*|(numpy|scipy)(\.[a-z]+)*")
"""What this process has needed of these, the others will too."""
_starting = threading.Lock()

Preparation = Callable[[], Callable[[], object]]
"""It is pickled, and returns the work that the limits are for."""


def run_confined(prepare: Preparation, folder: Path, check: Callable[[], object]) -> None:
    """Do work in `folder`, and raise `InputError` if its time runs out. `check` may raise too.

    Nothing comes back but what the work leaves in the folder.
    """
    arguments = (prepare, folder, current_language(), SECONDS)
    if sys.platform == "win32":
        process = multiprocessing.get_context("spawn").Process(target=_serve, args=arguments)
    else:  # a fork spares each process most of a second of imports
        context = multiprocessing.get_context("forkserver")
        context.set_forkserver_preload([*filter(_SHARED.fullmatch, sys.modules.copy())])
        process = context.Process(target=_serve, args=arguments)
    with _starting:
        added = {key: value for key, value in _ENVIRONMENT.items() if key not in os.environ}
        os.environ.update(added)
        try:
            process.start()
        finally:
            for key in added:
                del os.environ[key]
    deadline = time.monotonic() + _STARTING_SECONDS + SECONDS
    try:
        while not (has_ended := wait([process.sentinel], 0.1)) and time.monotonic() < deadline:
            check()
    finally:
        with _starting:  # starting one process polls all the others
            if sys.platform != "win32" and process.pid:
                with suppress(OSError):
                    os.killpg(process.pid, signal.SIGKILL)  # with all that it has started
            process.kill()
            process.join()
            process.close()
    if not has_ended or ((folder / _LATE).is_file() and (folder / _LATE).stat().st_size):
        raise InputError(tr("it was still running after {seconds} s", seconds=SECONDS))


def _serve(prepare: Preparation, folder: Path, language: str, seconds: float) -> None:
    os.chdir(folder)
    set_language(language)
    with Path(os.devnull).open("w", encoding="utf-8") as nowhere, Path(_LATE).open("wb") as late:
        sys.stdout = sys.stderr = nowhere
        for descriptor in (1, 2):
            os.dup2(nowhere.fileno(), descriptor)
        work = prepare()
        _limit_resources()
        # Its timer needs no interpreter, so it ends code that is stuck in a compiled library too.
        faulthandler.dump_traceback_later(seconds, exit=True, file=late)
        work()
        os._exit(0)  # with no wait for threads that the work has left behind


def _limit_resources() -> None:
    if sys.platform == "win32":
        from ctypes import WinDLL, c_void_p

        # JOBOBJECT_EXTENDED_LIMIT_INFORMATION, whose flags limit the job's memory, show no
        # dialog after a crash, and end whatever this process has started when it ends.
        limits = struct.pack("16xI100xQ16x", 0x200 | 0x400 | 0x2000, MEMORY)
        kernel = WinDLL("kernel32")
        kernel.CreateJobObjectW.restype = c_void_p
        job = c_void_p(kernel.CreateJobObjectW(None, None))
        kernel.SetInformationJobObject(job, 9, limits, len(limits))
        kernel.AssignProcessToJobObject(job, c_void_p(-1))
    else:
        import resource

        os.setsid()
        most = {resource.RLIMIT_DATA: MEMORY, resource.RLIMIT_FSIZE: MEMORY // 8}
        for kind, limit in (most | {resource.RLIMIT_CORE: 0}).items():
            with suppress(ValueError, OSError):  # a lower limit holds already, or macOS has none
                resource.setrlimit(kind, (limit, limit))
