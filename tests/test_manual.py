"""The manual's links lead somewhere, it names every option, and its examples do as it shows."""

import re
import shlex
import shutil
import subprocess

import pytest
from support import ROOT

from descent_lab.gui.app.cli import main

MANUAL = sorted((ROOT / "docs").glob("*.md"))
STUDENTS = (ROOT / "docs" / "students.md").read_text("utf-8")


def prose(page):
    return re.sub(r"```.*?```|`.*?`", "", page.read_text("utf-8"), flags=re.DOTALL)


def anchors(page):
    """Those without punctuation, since Help → Guide and a web page spell the others differently."""
    headings = re.findall(r"^#+ ([\w -]+)$", prose(page), re.MULTILINE)
    return {"-".join(heading.lower().split()) for heading in headings}


@pytest.mark.parametrize(
    "page", [*MANUAL, ROOT / "README.md", ROOT / "CHANGELOG.md"], ids=lambda page: page.name
)
def test_every_link_leads_to_a_file_and_a_heading(page):
    for name, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", prose(page)):
        target = page.parent / name if name else page
        assert target.is_file()
        assert not anchor or anchor in anchors(target)


@pytest.mark.parametrize("command", ["run", "mark"])
def test_every_option_is_in_the_manual(command, capsys):
    with pytest.raises(SystemExit):
        main([command, "--help"])
    offered = set(re.findall(r"^  (--[a-z-]+)", capsys.readouterr().out, re.MULTILINE))
    manual = "".join(page.read_text("utf-8") for page in MANUAL)
    assert "--export" in offered
    assert offered <= set(re.findall(r"--[a-z-]+", manual))


def blocks(language):
    return re.findall(rf"^```{language}\n(.*?)^```", STUDENTS, re.DOTALL | re.MULTILINE)


def record_in_octave(folder):
    if not (octave := shutil.which("octave-cli")):
        pytest.skip("Octave is not installed")
    shutil.copy(ROOT / "data" / "course.mat", folder / "Matrix_A_b.mat")
    (folder / "record.m").write_text(blocks("matlab")[0])
    subprocess.run([octave, "--norc", "record.m"], check=True, timeout=60)


@pytest.mark.parametrize("session", blocks("console"), ids=range(len(blocks("console"))))
def test_a_students_command_prints_what_is_shown(session, tmp_path, monkeypatch, capsys):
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
