"""The window inside somebody else's program."""

import sys
from types import SimpleNamespace

import pytest
from PySide6.QtCore import QTimer
from PySide6.QtGui import QPalette

import descent_lab as dl
from descent_lab.gui.app.application import start_qt
from descent_lab.gui.app.launch import own_folder
from descent_lab.gui.app.window import Window


@pytest.fixture
def host(qapp, tmp_path, monkeypatch):
    """As `%gui qt` leaves it."""
    monkeypatch.setenv("DESCENT_LAB_HOME", str(tmp_path / "own"))
    name, colours = qapp.applicationName(), qapp.palette()
    qapp.setApplicationName(" ")
    qapp.setPalette(QPalette("pink"))
    yield qapp
    qapp.setApplicationName(name)
    qapp.setPalette(colours)


def close_windows(application):
    shown = [w for w in application.topLevelWidgets() if isinstance(w, Window) and w.isVisible()]
    return [window.close() for window in shown]


def test_unsaved_work_goes_where_the_app_looks_for_it(host, tmp_path, monkeypatch):
    assert own_folder() == tmp_path / "own"
    monkeypatch.delenv("DESCENT_LAB_HOME")
    assert own_folder().name == "Descent Lab"
    assert host.applicationName() == " "


@pytest.mark.skipif(sys.platform != "linux", reason="only there can the system's folder be moved")
def test_work_that_was_kept_under_the_hosts_name_is_listed(host, tmp_path, monkeypatch):
    monkeypatch.delenv("DESCENT_LAB_HOME")
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    (tmp_path / " ").mkdir()
    (tmp_path / " " / "unsaved-1.toml").write_text("mine")
    assert (own_folder() / "unsaved-1.toml").read_text() == "mine"


@pytest.mark.parametrize(
    ("interact", "loop", "simple", "blocks"),
    [
        (True, None, False, False),
        (True, "qt6", False, False),
        (False, None, False, True),
        (False, "qt6", False, True),
        (True, "tk", False, True),
        (True, None, True, True),
    ],
)
def test_it_blocks_unless_a_prompt_will_run_it(host, monkeypatch, interact, loop, simple, blocks):
    shell = SimpleNamespace(
        parent=SimpleNamespace(interact=interact), active_eventloop=loop, simple_prompt=simple
    )
    shell.enable_gui = lambda name: setattr(shell, "active_eventloop", name)
    monkeypatch.setitem(sys.modules, "IPython", SimpleNamespace(get_ipython=lambda: shell))
    timer = QTimer(interval=20)
    timer.timeout.connect(lambda: close_windows(host))
    timer.start()
    dl.show(formula="x^2")
    timer.stop()
    assert close_windows(host) == ([] if blocks else [True])
    assert host.palette().button().color().name() == "#ffc0cb"


def test_another_binding_of_qt_is_named_as_the_cause(monkeypatch):
    monkeypatch.setitem(sys.modules, "PyQt6.QtCore", SimpleNamespace())
    monkeypatch.setitem(sys.modules, "PySide6.QtCore", None)
    with pytest.raises(dl.InputError, match=r"loaded PyQt6.*import PySide6"):
        start_qt()
