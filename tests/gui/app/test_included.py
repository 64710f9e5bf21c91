"""A lecturer's folder, which the app reads as it starts."""

import json
import os
import shutil
import subprocess
import sys

import pytest
from support import ROOT

WINDOW = """
import json, pathlib, sys
from descent_lab.gui.app.application import start_qt
start_qt()
from descent_lab.gui.app.window import Window
window = Window(pathlib.Path(sys.argv[1]))
menus = {action.text(): action.menu() for action in window.menuBar().actions()}
course = {action.text(): action.menu() for action in menus["E&xamples"].actions()}["Your course"]
course.aboutToShow.emit()
opened = {}
for action in course.actions():
    action.trigger()
    window.view_state.jobs.wait()
    paths = window.session.experiment.source.paths
    opened[action.text()] = [path.name for path in paths], window.session.document.path
print(json.dumps([opened, str(window.documents.folder)]))
window.close()
"""


@pytest.fixture
def python(tmp_path):
    (data := tmp_path / "course" / "data").mkdir(parents=True)
    shutil.copyfile(ROOT / "data" / "decay.csv", data / "decay.csv")
    (data / "README.txt").write_text("Measured in May.")
    problem = '[problem]\nkind = "data"\nfiles = [{ path = "data/decay.csv" }]\n'
    (data.parent / "lab2.toml").write_text(f'format = 2\ntitle = "R&D"\n{problem}')
    (data.parent / "lab10.toml").write_text(f"format = 2\n{problem}")

    def python(*arguments):
        environment = os.environ | {"DESCENT_LAB_LESSONS": str(data.parent)}
        command = [sys.executable, *arguments]
        return subprocess.run(
            command, env=environment, cwd=tmp_path, capture_output=True, encoding="utf-8"
        )

    return python


def test_its_files_are_under_examples_and_are_saved_elsewhere(python, tmp_path):
    ended = python("-c", WINDOW, tmp_path / "own")
    assert ended.returncode == 0, ended.stderr
    opened, folder = json.loads(ended.stdout)
    assert list(opened) == ["R&&D", "lab10.toml", "data/decay.csv"]
    assert list(opened.values()) == [[["decay.csv"], None]] * 3
    assert tmp_path.samefile(folder)


def test_its_code_needs_consent(python, tmp_path):
    lesson = (ROOT / "data" / "planted-mistake.toml").read_text("utf-8")
    (tmp_path / "course" / "code.toml").write_text(
        lesson.replace('shipped = "planted', 'file = "planted'), "utf-8"
    )
    (tmp_path / "course" / "planted_mistake.py").write_text("open('ran', 'w')")
    ended = python("-m", "descent_lab", "run", "--example=code.toml")
    assert "--allow-code" in ended.stderr
    assert not (tmp_path / "ran").exists()
