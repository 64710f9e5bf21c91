"""What the command line writes, and what it must leave alone."""

from xml.etree import ElementTree

import pytest

from descent_lab.gui.app.cli import main

pytestmark = pytest.mark.usefixtures("qapp")


@pytest.fixture
def data(tmp_path):
    (tmp_path / "line.csv").write_text("t\x1b[2J\x07,y\x9b\x01\n0,1\n1,3\n2,6\n", "utf-8")
    return tmp_path / "line.csv"


def run(*arguments):
    return main(["run", *map(str, arguments)])


def test_control_characters_reach_neither_svg_nor_the_terminal(data, tmp_path, capsys):
    assert run(data, "--view", "fit", "--export", tmp_path / "a.svg") == 0
    assert run(data, "--target", "gone\x1b[2J") == 2
    assert "t\ufffd[2J" in "".join(ElementTree.parse(tmp_path / "a.svg").getroot().itertext())
    printed = "".join(capsys.readouterr())
    assert "t\ufffd[2J" in printed
    assert not set(printed) & set("\x1b\x07\x9b\x01")


def test_a_saved_step_0_is_exported_as_step_0(tmp_path):
    (saved := tmp_path / "a.toml").write_text(
        'format = 2\nproblem.kind = "valley"\nview.step = 0\nstop.steps = 9\nsolver.name = "adam"'
    )
    assert run(saved, "--view", "error", "--export", tmp_path / "a.svg") == 0
    assert "step 0 of 9" in (tmp_path / "a.svg").read_text("utf-8")


def test_exports_spare_the_data_and_protected_files(data, tmp_path, capsys):
    (protected := tmp_path / "b.csv").write_text("old")
    protected.chmod(0o444)
    before = data.read_bytes()
    assert run(data, "--export", tmp_path / "first.csv", "--export", protected) == 2
    assert "write-protected" in capsys.readouterr().err
    assert run(data, "--export", data) == 2
    assert (data.read_bytes(), protected.read_text()) == (before, "old")
    assert not (tmp_path / "first.csv").exists()


def test_an_experiment_with_its_data_inside_needs_no_other_file(data, tmp_path, capsys):
    assert run(data, "--json", "--export", tmp_path / "a.toml", "--embed-data") == 0
    before = capsys.readouterr().out
    data.unlink()
    assert run(tmp_path / "a.toml", "--json") == 0
    assert capsys.readouterr().out == before
