"""The examples on the page about users' own solvers do what it shows."""

import re
import shlex
import shutil
import subprocess

import pytest
from support import ROOT

from descent_lab.gui.app.cli import main

PAGE = (ROOT / "docs" / "own-solvers.md").read_text("utf-8")


def blocks(language):
    return re.findall(rf"^```{language}\n(.*?)^```", PAGE, re.DOTALL | re.MULTILINE)


def record_in_octave(folder):
    if not (octave := shutil.which("octave-cli")):
        pytest.skip("Octave is not installed")
    shutil.copy(ROOT / "data" / "course.mat", folder / "Matrix_A_b.mat")
    (folder / "record.m").write_text(blocks("matlab")[0])
    subprocess.run([octave, "--norc", "record.m"], check=True, timeout=60)


@pytest.mark.parametrize("session", blocks("console"), ids=range(len(blocks("console"))))
def test_each_command_prints_what_the_page_shows(session, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for code in blocks("python"):
        (tmp_path / code.split()[1]).write_text(code)
    if "history.mat" in session:
        record_in_octave(tmp_path)
    for example in session.split("$ descent-lab ")[1:]:
        command, _, shown = example.partition("\n")
        status = main(shlex.split(command))
        assert status == (2 if "If you trust it" in shown else 0)
        assert shown.strip() in "".join(capsys.readouterr())
