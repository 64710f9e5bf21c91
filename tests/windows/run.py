"""Test the Windows build under Wine: `uv run tests/windows/run.py`.

It builds the installer and the zip, tries them as a student would, and runs the suite on the
zip's own Python, so that anything trimmed away in error is missed.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import threading
import zipfile
from contextlib import contextmanager
from pathlib import Path

from wine import HERE, Wine, bridge_gaps, windows_path

ROOT = HERE.parents[1]
sys.path.append(str(ROOT / "resources" / "windows"))
import build  # noqa: E402

PACKAGES = (
    "wine wine64 nsis gcc-mingw-w64-x86-64-win32 xvfb xdotool openbox poppler-utils "
    "fonts-dejavu-core fonts-liberation fonts-wqy-microhei"
)
"""Debian's."""
SUITE_SECONDS = 3000
LESSON = """format = 2
title = "第一课 R&D"
[problem]
kind = "data"
files = [{ path = "数据/decay $1.csv" }]
"""


@contextmanager
def desktop():
    """Start a screen of its own, large enough for the window at 150 %."""
    screen = ["Xvfb", "-displayfd", "1", "-noreset", "-screen", "0", "1920x1080x24"]
    with subprocess.Popen(screen, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        try:
            os.environ["DISPLAY"] = f":{int(server.stdout.readline())}"
            starting = ["openbox", "--startup", "echo ready"]
            manager = subprocess.Popen(starting, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
            assert b"ready\n" in manager.stdout  # this reads until it is
            yield
        finally:
            server.terminate()
    manager.wait()


@contextmanager
def started(wine, work):
    shutil.rmtree(wine.prefix, ignore_errors=True)
    os.environ.pop("DISPLAY", None)
    wine.create(work / "conda" / "ucrtbase.dll")
    with desktop():
        try:
            wine.boot()
            yield wine
        finally:
            wine.shut_down()


def build_with_a_lesson(work, quick):
    (data := work / "course" / "数据").mkdir(parents=True, exist_ok=True)
    shutil.copyfile(ROOT / "data" / "decay.csv", data / "decay $1.csv")
    (data.parent / "lab 1.toml").write_text(LESSON, "utf-8")
    options = ["--out", work / "out", "--include", data.parent, *["--quick"] * quick]
    subprocess.run([sys.executable, build.__file__, *options], check=True)


def run_suite(wine, work, arguments):
    """Run it as in a clone, with the checkout's source in place of the installed package."""
    shutil.rmtree(folder := work / "suite", ignore_errors=True)
    with zipfile.ZipFile(next(work.glob("out/*.zip"))) as archive:
        archive.extractall(folder)
    runtime = folder / build.NAME / "runtime"
    site = runtime / "Lib" / "site-packages"
    build.remove(
        build.matching(runtime, ["*._pth", "pyvenv.cfg", "Lib/site-packages/descent_lab*"])
    )
    build.install_wheels(site, "--no-deps", "--editable", ROOT)
    for finder in site.glob("__editable__*.py"):
        finder.write_text(finder.read_text("utf-8").replace(f"'{ROOT}", f"'Z:{ROOT}"), "utf-8")
    build.install_wheels(site, *build.project()["optional-dependencies"]["test"])
    bridge_gaps(runtime)

    pytest = ("-m", "pytest", "-p", "no:cacheprovider", "-rfEs", *arguments)
    poppler = windows_path(work / "conda" / "Library" / "bin")
    suite = wine.start(
        runtime / "python.exe", *pytest, cwd=ROOT, WINEPATH=poppler, PYTHONUNBUFFERED="1"
    )
    (watchdog := threading.Timer(SUITE_SECONDS, wine.shut_down)).start()
    try:
        while output := suite.stdout.read1():
            sys.stdout.buffer.write(output)
            sys.stdout.flush()
    finally:
        watchdog.cancel()
    left = [*wine.home.glob("AppData/*/Descent Lab")]
    left += ["FileDialog"] * ("lastVisited" in wine.query(r"HKCU\Software\QtProject"))
    if left:
        print(f"The suite wrote to the user's own settings: {left}")
    return suite.wait() == 0 and not left


def check_installer(work, arguments):
    command = [sys.executable, "-m", "pytest", HERE / "check_installer.py", *arguments]
    environment = os.environ | {"WINDOWS_WORK": str(work)}
    return subprocess.run(command, cwd=ROOT, env=environment).returncode == 0


def main():
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other arguments go to pytest.")
    add = parser.add_argument
    add("--only", choices=("installer", "suite"))
    add("--work", type=Path, help="keep the screenshots and the build here, and reuse that build")
    add("--quick", action="store_true", help="compress less, and don't check the size")
    add("--packages", action="store_true", help="list the Debian packages that this needs")
    given, arguments = parser.parse_known_args()
    if given.packages:
        print(PACKAGES)
        return
    if not all(map(shutil.which, ("wine", "wineserver", "Xvfb", "xdotool", "openbox"))):
        sys.exit(f"This needs: sudo apt install {PACKAGES}")
    with tempfile.TemporaryDirectory() as scratch:
        work = Path(given.work or scratch).resolve()
        if not any(work.glob("out/*.zip")):
            build_with_a_lesson(work, given.quick)
        if not (work / "conda").exists():  # for its pdftotext, its ICU and its C library
            build.conda_create(work / "conda", "--platform", "win-64", "poppler", "ucrt")
        passed = True
        if given.only != "installer":
            with started(Wine(work / "english"), work) as wine:
                passed &= run_suite(wine, work, arguments)
        if given.only != "suite":
            with started(Wine(work / "chinese", "zh_CN.UTF-8"), work):
                skipping = ["-k", "not small_enough"] * given.quick
                passed &= check_installer(work, [*skipping, *arguments])
    sys.exit(0 if passed else 1)


if __name__ == "__main__":
    main()
