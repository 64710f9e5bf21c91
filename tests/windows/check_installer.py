"""A student's way through the installer, under Wine. `run.py` builds it, and then runs these.

They share one Chinese Windows, in order: install, use, upgrade, uninstall.
"""

import json
import os
import re
import shutil
import subprocess
import time
import zipfile
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
from fixtures.classroom import RIGHT, doing, hand_in, set_lab
from PIL import ImageGrab
from support import ROOT
from windows.wine import PATIENCE, Wine, windows_path

WORK = Path(os.environ["WINDOWS_WORK"])
INSTALLER, PORTABLE = next(WORK.glob("out/*.exe")), next(WORK.glob("out/*.zip"))
wine = Wine(WORK / "chinese", "zh_CN.UTF-8")
APP = wine.home / "AppData" / "Local" / "Programs" / "Descent Lab"
OWN = wine.home / "AppData" / "Roaming" / "Descent Lab"
SHORTCUT = OWN.parent / "Microsoft" / "Windows" / "Start Menu" / "Programs" / "Descent Lab.lnk"
WINDOW, COMMAND = APP / "Descent Lab.exe", APP / "bin" / "descent-lab.exe"
PYTHON = APP / "runtime" / "python.exe"
LAB = wine.home / "实验 一"
CLASSES = r"HKCU\Software\Classes"
LISTING = r"HKCU\Software\Microsoft\Windows\CurrentVersion\Uninstall\DescentLab"
LONG_PATH = ";".join(rf"%USERPROFILE%\tools\{number}" for number in range(100))

SOLVER = """
import numpy as np
import scipy.integrate, scipy.interpolate, scipy.optimize, scipy.signal, scipy.stats
from scipy.sparse.linalg import lsqr


def solve(problem, x):
    yield lsqr(np.asarray(problem.A), problem.b, atol=0, btol=0, iter_lim=500)[0]
"""
IN_POWERSHELL = """
import ctypes, subprocess, sys
ctypes.windll.kernel32.FreeConsole()
ctypes.windll.kernel32.AllocConsole()
assert ctypes.windll.kernel32.SetConsoleOutputCP(437)
sys.stdout.buffer.write(subprocess.check_output(sys.argv[1:], stdin=subprocess.DEVNULL))
"""
"""It reads a command through a pipe, in a console whose code page is not the system's."""


def until(condition):
    deadline = time.monotonic() + PATIENCE / 3
    while not (found := condition()):
        if time.monotonic() > deadline:
            screenshot("stuck")
            pytest.fail(f"Nothing came of this. The windows are: {titles()}")
        time.sleep(0.2)
    return found


def xdotool(*arguments):
    command = ["xdotool", *arguments]
    return subprocess.run(command, capture_output=True, encoding="utf-8", timeout=60).stdout


def windows(title):
    return xdotool("search", "--onlyvisible", "--name", title).split()


def titles():
    return [xdotool("getwindowname", window) for window in windows(".")]


def press(title, *keys):
    """Wait for a window, give it the keyboard, and press keys in it."""
    window = until(lambda: windows(title))[0]

    def is_active():
        xdotool("windowactivate", window)
        return xdotool("getactivewindow").strip() == window

    until(is_active)
    time.sleep(1)  # Wine hears of the focus after X does
    xdotool("key", "--delay", "100", *keys)


def screenshot(name=None):
    picture = ImageGrab.grab(xdisplay=os.environ["DISPLAY"])
    if name:
        picture.save(WORK / f"{name}.png")
    return np.asarray(picture)


def once_still(name=None):
    def is_still():
        before = screenshot()
        time.sleep(2)
        return (screenshot() != before).any(axis=2).sum() < 200  # a caret may blink

    until(is_still)
    return screenshot(name)


@contextmanager
def running(*command, status=0, **variables):
    """The program is to have been closed by the end. Otherwise, Windows is restarted."""
    with wine.start(*command, cwd=LAB, **variables) as process:
        try:
            yield
            assert status in (process.wait(PATIENCE / 3), None)
        except BaseException:
            wine.shut_down()
            wine.boot()
            raise


def run(*options, **more):
    return wine.run(COMMAND, "run", *options, cwd=LAB, **more)


def files_in(folder):
    return {path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file()}


def uninstall():
    """As Settings does it. The uninstaller starts a copy of itself, and returns at once."""
    wine.run(APP / "Uninstall.exe", "/S")
    until(lambda: not wine.query(LISTING))


@pytest.fixture(scope="module", autouse=True)
def installed():
    LAB.mkdir(parents=True)
    shutil.copyfile(ROOT / "data" / "course.mat", LAB / "course.mat")
    wine.set(rf"{CLASSES}\.csv", "", "Excel.CSV")
    wine.set(r"HKCU\Environment", "Path", LONG_PATH, "REG_EXPAND_SZ")
    settings = wine.query(CLASSES), wine.query(r"HKCU\Environment")
    wine.run(INSTALLER, "/S")
    return settings


def test_the_installer_is_small_enough():
    assert INSTALLER.stat().st_size <= 90e6


def test_the_zip_holds_the_same_files():
    with zipfile.ZipFile(PORTABLE) as archive:
        names = {name.removeprefix("Descent Lab/") for name in archive.namelist()}
    assert names == files_in(APP) - {"Uninstall.exe"}


def test_every_module_is_compiled():
    compiled = {
        path: path.parent / "__pycache__" / path.stem for path in APP.glob("runtime/Lib/**/*.py")
    }
    assert len(compiled) > 2000
    assert [path for path, to in compiled.items() if not any(to.parent.glob(f"{to.name}.*"))] == []


def test_no_library_is_needed_that_windows_lacks():
    programs = [path for path in APP.rglob("*") if path.suffix in (".dll", ".exe", ".pyd")]
    headers = subprocess.check_output(["x86_64-w64-mingw32-objdump", "-p", *programs])
    needed = {name.decode().lower() for name in re.findall(rb"DLL Name: (\S+)", headers)}
    assert "qt6core.dll" in needed
    needed -= {path.name.lower() for path in programs}
    # Wine has Visual C++'s libraries, which a new Windows lacks.
    system = {path.name for path in wine.prefix.glob("drive_c/windows/system32/*")}
    system = {name for name in system if not re.match("msvcp|vcruntime|vcomp|concrt", name)}
    assert {name for name in needed - system if not name.startswith("api-ms-win-")} == set()


def test_qt_comes_with_its_licence_and_nothing_that_is_only_under_the_gpl():
    assert "GNU LESSER" in (APP / "licences" / "LGPL-3.0.txt").read_text()
    assert {"GPL-3.0.txt", "README.txt"} < files_in(APP / "licences")
    only_gpl = re.compile("VirtualKeyboard|Lottie|Quick|Qml|Charts|Graphs|Designer", re.IGNORECASE)
    assert not [path for path in APP.rglob("PySide6/**/*.dll") if only_gpl.search(path.name)]


def test_windows_knows_of_it():
    assert "Descent Lab.exe".encode("utf-16-le") in SHORTCUT.read_bytes()
    assert '"DisplayName"="Descent Lab"' in wine.query(LISTING)
    for suffix, default in ((".mat", []), (".csv", ['"Excel.CSV"']), (".toml", [])):
        entry = wine.query(rf"{CLASSES}\{suffix}")
        assert "OpenWithProgids]" in entry and '"DescentLab.File"' in entry
        assert re.findall("@=(.*)", entry) == default
    listed = wine.run("reg", "query", r"HKCU\Environment", "/v", "Path").strip()
    assert f"{LONG_PATH};C:" in listed and listed.endswith(r"\Descent Lab\bin")


def test_it_runs_a_students_solver_and_ignores_another_python():
    (LAB / "mine.py").write_text(SOLVER)
    (other := wine.home / "Anaconda3").mkdir()
    (other / "numpy.py").write_text("raise SystemExit('the wrong NumPy')")
    (of_user := OWN.parent / "Python" / "Python313" / "site-packages").mkdir(parents=True)
    (of_user / "other.pth").write_text("import os; os._exit(9)")
    names = ("PYTHONPATH", "PYTHONHOME", "QT_PLUGIN_PATH", "QT_QPA_PLATFORM_PLUGIN_PATH")
    foreign = dict.fromkeys(names, windows_path(other))
    foreign["WINEPATH"] = windows_path(WORK / "conda" / "Library" / "bin")
    output = run("course.mat", "--solver=mine.py", "--json", "--export=图.png", **foreign)
    [found] = [json.loads(line) for line in output.splitlines() if line.startswith("{")]
    assert found["exact"]["objective"] == pytest.approx(0.6889042543828, abs=1e-12)
    assert found["runs"][0]["error"] < 1e-9
    assert (LAB / "图.png").read_bytes().startswith(b"\x89PNG")


def test_it_marks_a_class_with_code():
    lab = set_lab(LAB)
    cases = {"1": RIGHT, "2": doing("import os; os.abort()"), "3": doing("sum(range(10**15))")}
    for number, code in cases.items():
        hand_in(lab, LAB / "作业" / f"{number}.toml", number, code)
    wine.run(COMMAND, "mark", "lab.toml", "作业", "--allow-code", "--export=成绩.csv", cwd=LAB)
    rows = (LAB / "成绩.csv").read_text("utf-8-sig").splitlines()[1:]
    assert [row[:7] for row in rows] == ["1,2,3,5", "2,2,0,2", "3,2,0,2"]


def test_qt_gets_windows_own_icu_beside_anacondas():
    script = (
        "import ctypes, os, sys, _winapi; os.add_dll_directory(sys.argv[1]);"
        "import descent_lab.gui.app.window;"
        "print(_winapi.GetModuleFileName(ctypes.WinDLL('icuuc.dll', winmode=0)._handle));"
        "print(ctypes.windll.kernel32.GetModuleHandleW(sys.argv[2]))"
    )
    conda = WORK / "conda" / "Library" / "bin"
    [its_own] = conda.glob("icuuc[0-9]*.dll")
    said = wine.run(PYTHON, "-c", script, windows_path(conda), its_own.name)
    assert said.lower().split() == [r"c:\windows\system32\icuuc.dll", "0"]


def test_a_piped_table_is_in_the_consoles_code_page():
    table = run("--example=course", encoding="gbk")
    assert "最速下降" in table and "|x - x*|" in table
    table = wine.run(PYTHON, "-c", IN_POWERSHELL, windows_path(COMMAND), "run", "--example=course")
    assert table.isascii() and "1.311892" in table


def test_a_mistake_is_an_exit_status():
    assert "no file" in run("missing.mat", "--language=en", status=2)


def test_the_lecturers_lesson_is_an_example():
    [line] = [line for line in run("--example", "lab 1.toml", "--json").splitlines() if "{" in line]
    assert json.loads(line)["problem"]["rows"] > 10
    assert not (APP / "lessons" / "lab 1.toml").stat().st_mode & 0o222


def test_open_with_plays_the_course_and_writes_a_report():
    [command] = re.findall('@="(.*)"', wine.query(rf"{CLASSES}\DescentLab.File\shell"))
    program = json.loads(f'"{command}"').removesuffix(' "%1"').strip('"')
    with running(program, "course.mat", LANGUAGE="en"):
        press("course.mat.*Descent Lab", "End")
        ended = once_still("100")
        press("course.mat.*Descent Lab", "Home")
        until(lambda: (screenshot() != ended).any(axis=2).sum() > 1000)
        started = once_still()
        press("course.mat.*Descent Lab", "space")
        until(lambda: (screenshot() != started).any(axis=2).sum() > 1000)
        once_still()
        press("course.mat.*Descent Lab", "ctrl+r")
        press("lab report", "ctrl+a", *"lab", "Return")
        until((LAB / "lab.pdf").exists)
        once_still()
        press("course.mat.*Descent Lab", "ctrl+t")
        press("Title and notes", "ctrl+a", *"mine", "Return")
        press("mine.*Descent Lab", "ctrl+q")
    text = subprocess.check_output(["pdftotext", LAB / "lab.pdf", "-"], encoding="utf-8")
    assert "Steepest descent" in text and "0.688904" in text


def test_an_upgrade_waits_for_the_window_and_keeps_the_users_work():
    before = {name: (OWN / name).read_bytes() for name in files_in(OWN)}
    assert any(name.startswith("unsaved-") for name in before)
    (APP / "runtime" / "my notes.txt").write_text("mine")
    wine.run(INSTALLER, "/S")
    assert {name: (OWN / name).read_bytes() for name in files_in(OWN)} == before
    with running("start", "/unix", SHORTCUT, status=None):
        until(lambda: windows("mine.*Descent Lab"))
        files = files_in(APP)
        wine.run(INSTALLER, "/S", status=2)
        assert files_in(APP) == files
        press("mine.*Descent Lab", "ctrl+q")
        until(lambda: not windows("Descent Lab"))


def test_the_window_in_chinese_at_150_per_cent():
    wine.set(r"HKCU\Control Panel\Desktop", "LogPixels", "144", "REG_DWORD")
    wine.shut_down()
    wine.boot()
    with running(WINDOW, "--example=rosenbrock", DESCENT_LAB_HOME="settings"):
        press("Rosenbrock.*Descent Lab", "End")
        width = xdotool("getactivewindow", "getwindowgeometry", "--shell").split("WIDTH=")[1]
        assert int(width.split()[0]) > 1800
        assert len(np.unique(once_still("150").reshape(-1, 3), axis=0)) > 500
        press("Rosenbrock.*Descent Lab", "ctrl+q")


def test_a_failure_to_start_is_shown_without_a_console():
    library = APP / "runtime" / "Lib" / "site-packages" / "PySide6" / "Qt6Core.dll"
    quarantined = library.rename(WORK / library.name)
    try:
        with running(WINDOW, status=2):
            until(lambda: windows("^Descent Lab$"))
            once_still("failure")
            press("^Descent Lab$", "Return")
    finally:
        quarantined.rename(library)


def test_uninstalling_removes_what_was_installed_and_no_more(installed):
    kept = files_in(OWN)
    uninstall()
    assert [path.name for path in APP.rglob("*")] == ["runtime", "my notes.txt"]
    assert files_in(OWN) == kept
    assert not SHORTCUT.exists()
    assert (wine.query(CLASSES), wine.query(r"HKCU\Environment")) == installed


def test_the_zip_runs_where_it_is_unpacked():
    with zipfile.ZipFile(PORTABLE) as archive:
        archive.extractall(LAB)
    command = LAB / "Descent Lab" / "bin" / "descent-lab.exe"
    wine.run(command, "run", "--report=报告.docx", cwd=LAB)
    assert zipfile.is_zipfile(LAB / "报告.docx")
