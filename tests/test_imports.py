"""Importing the package leaves the process as it was, so that other programs can use it."""

import subprocess
import sys
import tomllib

from support import ROOT

SCRIPT = """
import gc, importlib, locale, logging, os, pkgutil, signal, sys, threading, warnings

import numpy as np
import scipy.io, scipy.linalg, scipy.sparse.linalg, scipy.special  # they add their own filters


def process_state():
    return {
        "collector": (gc.isenabled(), gc.get_threshold(), gc.get_freeze_count()),
        "switch interval": sys.getswitchinterval(),
        "signals": [signal.getsignal(number) for number in signal.valid_signals()],
        "recursion limit": sys.getrecursionlimit(),
        "hooks": (sys.excepthook, threading.excepthook, list(logging.root.handlers)),
        "streams": [(stream, stream.encoding) for stream in (sys.stdout, sys.stderr)],
        "threads": threading.active_count(),
        "environment": (dict(os.environ), os.getcwd(), list(sys.path)),
        "locale": locale.setlocale(locale.LC_ALL),
        "warnings": list(warnings.filters),
        "numpy": (np.geterr(), np.get_printoptions(), np.random.get_state()[1].tolist()),
        "qt": "PySide6" in sys.modules,
    }


before = process_state()
import descent_lab.core

modules = pkgutil.walk_packages(descent_lab.core.__path__, "descent_lab.core.")
names = [module.name for module in modules]
assert "descent_lab.core.files.reading" in names
for name in ["descent_lab", *names, "descent_lab.gui.app.cli"]:
    importlib.import_module(name)
    changed = [key for key, value in process_state().items() if value != before[key]]
    assert not changed, f"importing {name} changed {changed}"
"""


def test_importing_changes_nothing_in_the_process():
    ended = subprocess.run([sys.executable, "-c", SCRIPT], capture_output=True, text=True)
    assert (ended.returncode, ended.stdout, ended.stderr) == (0, "", "")


def test_the_first_example_runs_without_the_slow_imports():
    script = (
        "import sys; from descent_lab.gui.app.cli import main; main(['run', '--example=course']);"
        "assert not {'scipy', 'pandas'} & set(sys.modules)"
    )
    ended = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (ended.returncode, ended.stderr) == (0, "")


def test_every_package_is_installed():
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["tool"]["setuptools"]
    folders = {path.parent for top in ("core", "gui") for path in (ROOT / top).rglob("*.py")}
    folders.remove(ROOT / listed["package-dir"]["descent_lab"])
    names = {".".join(["descent_lab", *folder.relative_to(ROOT).parts]) for folder in folders}
    assert names - set(listed["packages"]) == set()
