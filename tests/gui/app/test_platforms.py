"""What differs on Windows and macOS, as far as it can be tried on any system."""

import sys
from types import SimpleNamespace
from xml.etree import ElementTree

import pytest
from PySide6.QtGui import QKeySequence

from descent_lab.gui.app.launch import shorten_switch_interval
from descent_lab.gui.widgets import menus


def test_the_switch_interval_is_one_that_windows_can_wait(monkeypatch):
    before = sys.getswitchinterval()
    monkeypatch.setattr(sys, "platform", "win32")
    try:
        shorten_switch_interval()
        assert sys.getswitchinterval() == pytest.approx(0.001)
    finally:
        sys.setswitchinterval(before)


def test_a_mac_needs_neither_fn_nor_the_systems_own_keys(launch, monkeypatch):
    monkeypatch.setattr(menus, "sys", SimpleNamespace(platform="darwin"))
    window = launch().window
    taken_by_the_system = {"Ctrl+Tab", "Ctrl+Shift+Tab", "Ctrl+H", "Ctrl+M", "Ctrl+Space"}
    function_keys = {f"{shift}F{number}" for shift in ("", "Shift+") for number in range(1, 13)}
    bound = [action for action in window.actions() if action.shortcuts()]
    assert len(bound) > 20
    for action in bound:
        keys = {
            key.toString(QKeySequence.SequenceFormat.PortableText) for key in action.shortcuts()
        }
        assert not keys & taken_by_the_system, action.text()
        assert keys - function_keys, action.text()


def test_leaving_the_full_screen_through_the_system_ends_the_presentation(user):
    window = user.window
    window.appearance.toggle_presentation()
    user.until(window.isFullScreen)
    assert not user.sidebar.isVisible()
    window.showNormal()
    user.until(user.sidebar.isVisible)
    assert not window.appearance.presenting


def test_svg_text_falls_back_on_a_generic_font(user):
    with user.answering(path := user.folder / "a.svg"):
        user.menu("File", "Export figure")
    families = {text.get("font-family") for text in ElementTree.parse(path).iterfind(".//{*}text")}
    assert families
    assert all(family.endswith(", sans-serif") for family in families)
    names = {name.strip() for family in families for name in family.split(",")}
    assert all(name.count("'") in (0, 2) for name in names)
