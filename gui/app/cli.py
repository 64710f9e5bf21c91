"""The `descent-lab` command."""

import argparse
import atexit
import builtins
import codecs
import errno
import gc
import io
import os
import stat
import sys
from contextlib import redirect_stdout, suppress

from descent_lab.core.basics.errors import NO_MEMORY, InputError
from descent_lab.core.basics.language import speaking
from descent_lab.core.basics.printable import output_encoding
from descent_lab.gui.app.application import start_qt
from descent_lab.gui.app.terminal_progress import say


def main(arguments: list[str] | None = None) -> int:
    arguments = sys.argv[1:] if arguments is None else arguments
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=_encoding_for(stream), errors="replace")
    # A solver file may end by plotting, and a second toolkit off the main thread would crash.
    os.environ.setdefault("MPLBACKEND", "agg")
    if arguments[:1] == ["mark"]:  # the students' processes want the cores
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    thresholds = gc.get_threshold()
    gc.disable()  # until the runs begin or the window is up: imports make objects, and no garbage
    try:
        from descent_lab.gui.app import options

        with speaking(options.language_among(arguments)):
            return _perform(arguments)
    finally:
        gc.set_threshold(*thresholds)
        gc.enable()


def _encoding_for(stream: io.TextIOWrapper) -> str:
    """Return UTF-8, unless the user has named an encoding or a pipe's reader expects another."""
    if named := os.environ.get("PYTHONIOENCODING", "").partition(":")[0]:
        return named
    if sys.platform == "win32":
        from ctypes import windll

        with suppress(OSError, LookupError):
            if stat.S_ISFIFO(os.fstat(stream.fileno()).st_mode):
                # PowerShell, `more` and `findstr` read in the console's code page.
                page = windll.kernel32.GetConsoleOutputCP() or windll.kernel32.GetACP()
                return codecs.lookup(f"cp{page}").name
    return "utf-8"


def _print_result(text: str) -> None:
    try:
        print(text, flush=True)
    except OSError as error:
        if error.errno == errno.EINVAL:  # Windows' word for a pipe that nobody reads
            raise BrokenPipeError from error
        raise


def _perform(arguments: list[str]) -> int:
    from descent_lab.gui.app import options

    try:
        if arguments[:1] == ["run"]:
            given = options.parse(arguments[1:], headless=True)
            encoding = output_encoding(sys.stdout)
            with redirect_stdout(sys.stderr):  # the user's own solver may print
                output = _run(given, encoding)
            _print_result(output)
            return 0
        if arguments[:1] == ["mark"]:
            from descent_lab.gui.app import mark_command

            gc.enable()
            _print_result(mark_command.run(arguments[1:], output_encoding(sys.stdout)))
            return 0
        return _open_window(options.parse(arguments, headless=False))
    except (InputError, MemoryError) as error:
        reason = error if isinstance(error, InputError) else NO_MEMORY
        say(f"descent-lab: {reason}")
        return 2
    except BrokenPipeError:  # a reader such as `head` has had enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or exiting would flush
        return 0
    except KeyboardInterrupt:
        return 130


def _open_window(given: argparse.Namespace) -> int:
    from descent_lab.gui.app import options

    experiment = options.experiment_from(given) if options.asks_for_anything(given) else None
    plain_import = builtins.__import__
    start_qt()
    # PySide's hook reads the source of every later module, for a `__feature__` that none uses.
    builtins.__import__ = plain_import
    from descent_lab.gui.app.launch import open_window

    return open_window(experiment, given.files, given.language)


def _run(given: argparse.Namespace, encoding: str) -> str:
    from descent_lab.core.experiment.user_runs import solver_files
    from descent_lab.gui.app import options, run_command

    gc.set_threshold(200_000)  # pandas or SciPy is still to be imported
    gc.enable()
    experiment = options.experiment_from(given)
    if not solver_files(experiment.runs):  # the user's code may leave a file for the exit to close
        atexit.register(gc.freeze)  # or collecting SciPy and pandas takes a quarter of a small run
    return run_command.run(experiment, given, encoding)
