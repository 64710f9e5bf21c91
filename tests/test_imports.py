"""Imports change nothing in the process, run in no circle, and load only what is used."""

import ast
import os
import subprocess
import sys
import tomllib
from graphlib import TopologicalSorter

from support import ROOT

from descent_lab.core.files.reading import ARRAY_FORMATS
from descent_lab.core.solvers import SOLVERS
from descent_lab.core.sources.catalogue import MODIFIERS, SOURCES
from descent_lab.core.sources.modifier import Modifier
from descent_lab.gui.views.tabs import LISTINGS, VIEWS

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


def imported_by(path):
    """Those inside functions and under TYPE_CHECKING count too."""
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, f"{path} has a relative import"
            for alias in node.names:
                whole = f"{node.module}.{alias.name}"
                place = ROOT.joinpath(*whole.split(".")[1:])
                is_module = any(each.stem == alias.name for each in place.parent.glob("*"))
                yield whole if is_module else node.module


def test_no_imports_run_in_a_circle():
    graph = {}
    for path in (path for top in ("core", "gui") for path in (ROOT / top).rglob("*.py")):
        name = ".".join(["descent_lab", *path.relative_to(ROOT).with_suffix("").parts])
        graph[name.removesuffix(".__init__")] = set(imported_by(path))
    order = list(TopologicalSorter(graph).static_order())  # its error names the circle
    assert order.index("descent_lab.core.running.results") < order.index("descent_lab.gui.app.cli")


def test_every_name_in_a_registry_leads_to_its_member():
    assert [source.kind for source in SOURCES.values()] == list(SOURCES)
    assert [solver.name for solver in SOLVERS.values()] == list(SOLVERS)
    assert all(issubclass(kind, Modifier) for kind in MODIFIERS.values())
    assert all(read.__name__ == f"read_{kind}" for kind, read in ARRAY_FORMATS.items())
    assert [view.name for view in VIEWS.values()] == list(LISTINGS)


FIRST_FRAME = """
import os, signal, sys
from descent_lab.gui.app import cli

def hooked(*_):  # launch calls this once it has imported the window, and before it builds it
    from descent_lab.gui.plotting.plot import Plot
    paint = Plot.paintEvent
    Plot.paintEvent = lambda *given: (paint(*given), print(*sys.modules, flush=True), os._exit(0))

signal.signal = hooked
cli.main([])
"""


def test_the_first_frame_loads_only_what_it_shows(tmp_path):
    environment = os.environ | {"DESCENT_LAB_HOME": str(tmp_path), "QT_QPA_PLATFORM": "offscreen"}
    command = [sys.executable, "-c", FIRST_FRAME]
    ended = subprocess.run(command, capture_output=True, text=True, env=environment, check=True)
    loaded = set(ended.stdout.split())
    assert [name for name, view in VIEWS.items() if view.__module__ in loaded] == ["path"]
    readers = [kind for kind, read in ARRAY_FORMATS.items() if read.__module__ in loaded]
    assert readers == ["npy", "npz"]  # the first example's
    assert not loaded & {SOURCES[kind].__module__ for kind in ("landscape", "iris")}
    assert not loaded & {SOLVERS[name].__module__ for name in ("adam", "adagrad", "bfgs")}
    exports = {name.rpartition(".")[2] for name in loaded if ".gui.export." in name}
    assert exports == {"commands", "formats"}
    assert not loaded & {"scipy", "pandas", "ziamath", "descent_lab.core.reporting.report"}
