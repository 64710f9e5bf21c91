"""Each solver file imports what lies beside it, and leaves the interpreter as it was."""

import code
import sys

import pytest
from fixtures.cases import Quartic, performed

from descent_lab.core.basics.errors import InputError
from descent_lab.core.experiment.user_runs import file_run
from descent_lab.core.running import results

EARLY = "{line}\ndef mine(problem, x):\n    yield x + {value}\n"
LATE = "def mine(problem, x):\n    {line}\n    yield x + {value}\n"
LAYOUTS = {
    "module": ("import helper", "helper.N", {"helper.py": "N = {n}"}),
    "standard name": ("import code", "code.N", {"code.py": "N = {n}"}),
    "through another": ("from a import N", "N", {"a.py": "from b import *", "b.py": "N = {n}"}),
    "package": (
        "import tools.steps",
        "tools.N + 0 * tools.steps.N",
        {"tools/__init__.py": "from .steps import N", "tools/steps.py": "N = {n}"},
    ),
    "bare folder": ("from lib import steps", "steps.N", {"lib/steps.py": "N = {n}"}),
    "by name": (
        "import importlib",
        "importlib.reload(importlib.import_module('helper')).N",
        {"helper.py": "N = {n}"},
    ),
    "added folder": (
        "import sys, os; sys.path.append(os.path.dirname(__file__) + '/lib'); import helper",
        "helper.N",
        {"lib/helper.py": "N = {n}"},
    ),
    "circle": (
        "import a",
        "a.b.a.N",
        {"a.py": "import b\nN = {n}", "b.py": "import a"},
    ),
    "dataclass": (
        "import pickle, helper",
        "pickle.loads(pickle.dumps(helper.Step())).n",
        {
            "helper.py": "from __future__ import annotations\nimport dataclasses\n"
            "@dataclasses.dataclass\nclass Step:\n    n: int = {n}"
        },
    ),
    "a folder named like a library": (
        "import numpy, helper",
        "numpy.abs(helper.N)",
        {"numpy/notes.txt": "", "helper.py": "N = {n}"},
    ),
}


def written(folder, files, n=0):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text.format(n=n) + "\n", "utf-8")
    return file_run(folder / next(iter(files)))


def steps(result):
    return [entry.trace.state(1).x[0] for entry in result.entries]


@pytest.mark.parametrize("form", [EARLY, LATE], ids=["early", "late"])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_two_files_keep_their_own_modules_and_follow_edits(layout, form, tmp_path):
    line, value, beside = LAYOUTS[layout]
    files = {"mine.py": form.format(line=line, value=value), **beside}
    runs = [written(tmp_path / str(n), files, n) for n in (1, 2)]
    path, modules = sys.path.copy(), sys.modules.copy()
    result = performed(Quartic(), *runs, start="zero")
    assert steps(result) == [1, 2]

    written(tmp_path / "1", files, 3)
    assert steps(results.finish(results.prepare(result.experiment, result))) == [3, 2]
    assert sys.path == path and sys.modules["code"] is code
    added = [vars(sys.modules[name]) for name in sys.modules.keys() - modules]
    assert not [module for module in added if str(tmp_path) in str(module.get("__spec__"))]
    assert not list(tmp_path.rglob("__pycache__"))


def test_the_callers_own_folder_and_module_are_left_alone(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setitem(sys.modules, "helper", code)
    files = {"mine.py": EARLY.format(line="import helper", value="helper.N"), "helper.py": "N = 4"}
    assert steps(performed(Quartic(), written(tmp_path, files), start="zero")) == [4]
    assert (sys.path[0], sys.modules["helper"]) == (str(tmp_path), code)


def test_a_file_named_like_a_library_imports_the_library(tmp_path):
    files = {"random.py": EARLY.format(line="import random", value="random.randint(5, 5)")}
    assert steps(performed(Quartic(), written(tmp_path, files), start="zero")) == [5]


def test_a_module_that_was_missing_is_found_once_it_is_written(tmp_path):
    run = written(tmp_path, {"mine.py": LATE.format(line="import helper", value="helper.N")})
    result = performed(Quartic(), run, start="zero")
    assert "mine.py, line 2: ModuleNotFoundError" in str(result.entries[0].trace.outcome.message)
    written(tmp_path, {"helper.py": "N = 6"})
    assert result.experiment.runs[0].origin.has_changed()
    assert steps(results.perform(result.experiment)) == [6]


@pytest.mark.parametrize(
    ("helper", "words"),
    [
        (b"\nN = (", "helper.py, line 2: SyntaxError"),
        ("N = max（1, 2)".encode(), "English punctuation"),
        (b"import numpy\nN = numpy.ones(2)^2", "a power is written"),
        (b"N = 2.0^2", "a power is written"),
        (b"class Bad(Exception): pass\nraise Bad('no')", "helper.py, line 2: helper.Bad: no"),
        ("# 步长".encode("gbk"), "helper.py is not in UTF-8"),
    ],
)
def test_a_fault_beside_the_file_is_named_there(helper, words, tmp_path):
    (tmp_path / "helper.py").write_bytes(helper)
    run = written(tmp_path, {"mine.py": EARLY.format(line="import helper", value=1)})
    with pytest.raises(InputError, match=words):
        performed(Quartic(), run)
