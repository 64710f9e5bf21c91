import io
import threading

import pytest

from descent_lab.gui.app import terminal_progress as module


class Stream(io.StringIO):
    def __init__(self, is_terminal):
        super().__init__()
        self.isatty, self.shown = lambda: is_terminal, threading.Event()

    def flush(self):
        self.shown.set()


@pytest.mark.parametrize("is_terminal", [False, True])
def test_long_work_is_shown_on_standard_error_alone(is_terminal, monkeypatch, capsys):
    monkeypatch.setattr(module, "QUIET_SECONDS", 0.05)
    monkeypatch.setattr("sys.stderr", stream := Stream(is_terminal))
    with module.terminal_progress() as progress:
        progress("Factorising A", 0.25)
        assert stream.shown.wait(30)
    assert "Factorising A… 25%" in stream.getvalue()
    assert stream.getvalue().endswith(" \r" if is_terminal else "%\n")
    assert capsys.readouterr().out == ""


def test_short_work_shows_nothing(capsys):
    with module.terminal_progress() as progress:
        progress("Factorising A", None)
    assert capsys.readouterr() == ("", "")
