import os
import subprocess
import sys

import pytest

from descent_lab.core.basics.atomic import replacing
from descent_lab.core.basics.errors import InputError

WRITER = """
import sys
from pathlib import Path
from descent_lab.core.basics.atomic import replacing
with replacing(Path(sys.argv[1])) as draft:
    draft.write_text("half")
    print(flush=True)
    sys.stdin.read()
"""


def write(path, text="new"):
    with replacing(path) as draft:
        draft.write_text(text)


def test_a_write_protected_file_stays_as_it_is(tmp_path):
    write(path := tmp_path / "a.csv", "old")
    path.chmod(0o444)
    with pytest.raises(InputError, match="write-protected"):
        write(path)
    assert path.read_text() == "old"


def test_a_new_file_gets_the_permissions_of_any_other(tmp_path):
    write(tmp_path / "a")
    (tmp_path / "b").write_text("")
    assert (tmp_path / "a").stat().st_mode == (tmp_path / "b").stat().st_mode


def test_a_draft_is_removed_once_its_writer_is_killed_and_not_before(tmp_path):
    command = [sys.executable, "-c", WRITER, tmp_path / "slow.gif"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as writer:
        writer.stdout.readline()
        write(tmp_path / "a")
        assert len(list(tmp_path.glob(".*/slow.gif"))) == 1
        writer.kill()
        writer.wait()
    if sys.platform == "win32":  # there a virtual environment's Python is a child of the launcher
        return
    write(tmp_path / "a")
    assert [path.name for path in tmp_path.iterdir()] == ["a"]


def test_an_old_draft_from_the_first_release_is_removed(tmp_path):
    (left := tmp_path / ".descent-lab-x1").mkdir()
    (left / "a.gif").write_text("half")
    os.utime(left, (0, 0))
    write(tmp_path / "a")
    assert not left.exists()


def held(monkeypatch, times):
    """Refuse to replace a file so many times, as Windows does while another program has it open."""
    refusals, replace = iter(range(times)), os.replace

    def refusing(*paths):
        if next(refusals, None) is None:
            return replace(*paths)
        error = PermissionError(13, "Access is denied")
        error.winerror = 5
        raise error

    monkeypatch.setattr(os, "replace", refusing)


def test_a_virus_scanner_is_waited_out(tmp_path, monkeypatch):
    write(path := tmp_path / "a.csv", "old")
    held(monkeypatch, 3)
    write(path)
    assert path.read_text() == "new"


def test_a_file_that_stays_open_elsewhere_is_kept_and_the_user_is_told(tmp_path, monkeypatch):
    write(path := tmp_path / "lab.docx", "old")
    if sys.platform != "win32":
        held(monkeypatch, 1000)
    with path.open() as reader:
        with pytest.raises(InputError, match=r"lab\.docx: it is open in .*Word.*Close it"):
            write(path)
        assert reader.read() == "old"
    assert list(tmp_path.iterdir()) == [path]
