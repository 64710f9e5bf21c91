"""Build the Windows installer and the portable zip, on Linux.

Both hold conda-forge's Python for Windows, the wheels that `uv run` would choose there, and two
small launchers. docs/lecturers.md has the layout.
"""

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import tomllib
import zipfile
from importlib.metadata import distributions
from pathlib import Path

from PIL import Image

from descent_lab.core.basics.errors import InputError
from descent_lab.core.experiment import included, storage
from descent_lab.gui.app.application import start_qt

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
NAME = "Descent Lab"
PYTHON = "3.13"
"""The newest for which mat-io, which reads MATLAB's tables, has a wheel."""

GCC, WINDRES = "x86_64-w64-mingw32-gcc", "x86_64-w64-mingw32-windres"
TOOLS = {
    "uv": "see https://docs.astral.sh/uv/",
    "micromamba": "see https://mamba.readthedocs.io/",
    "makensis": "sudo apt install nsis",
    GCC: "sudo apt install gcc-mingw-w64-x86-64-win32",
    WINDRES: "sudo apt install binutils-mingw-w64-x86-64",
}

PYTHON_FILES = ("python*.exe", "python3*.dll", "zlib.dll", "vcruntime140*.dll", "msvcp140.dll")
MODULE_LIBRARIES = ("ffi*.dll", "lib*.dll", "sqlite3.dll")
UNUSED_PACKAGES = ("ca-certificates", "pip", "tk", "tzdata", "ucrt", "vcomp14")
UNUSED = (
    "DLLs/_wmi.pyd",  # with it, importing SciPy or pandas waits on a query of Windows' WMI service
    *("DLLs/*test*", "DLLs/_tkinter.pyd", "DLLs/xx*", "DLLs/*.ico"),
    *(f"Lib/{name}" for name in ("ensurepip", "idlelib", "test", "tkinter", "turtle*", "venv")),
    *(f"Lib/site-packages/{name}" for name in ("bin", "*.whl", ".lock", "pyqtgraph/examples")),
    *("Lib/site-packages/*/include", "Lib/site-packages/*-info/direct_url.json"),
    *("**/__pycache__", "**/tests", "**/_examples"),
    *(f"**/*.{suffix}" for suffix in ("a", "c", "cpp", "h", "lib", "pxd", "pxi", "pyi", "pyx")),
)
# Only these are kept of Qt. All are offered under the LGPL, which some other modules are not.
QT_MODULES = ("Core", "Gui", "Widgets", "Svg", "OpenGL", "OpenGLWidgets", "PrintSupport", "Test")
QT_FILES = (
    *(f"Qt{module}.pyd" for module in QT_MODULES),
    *(f"Qt6{module}.dll" for module in QT_MODULES),
    *("*.py", "support/*.py", "pyside6.abi3.dll", "msvcp*.dll", "vcruntime*.dll"),
    *(f"plugins/platforms/q{name}.dll" for name in ("windows", "offscreen")),
    *(f"plugins/imageformats/q{name}.dll" for name in ("gif", "ico", "jpeg", "svg")),
    *("plugins/iconengines/qsvgicon.dll", "translations/qtbase_zh_CN.qm"),
)
LICENCE = re.compile("licen[cs]e|copying|notice", re.IGNORECASE)


def project():
    return tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]


def call(*command, cwd=ROOT, **variables):
    """Run a tool, and show its output only if it fails."""
    ended = subprocess.run(
        [str(part) for part in command],
        cwd=cwd,
        env=os.environ | variables,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        errors="replace",
    )
    if ended.returncode:
        sys.exit(f"{ended.stdout[-4000:]}\n{Path(command[0]).name} failed, as it says above.")


def matching(folder, patterns):
    return sorted({path for pattern in patterns for path in folder.glob(pattern)})


def files_in(folder):
    return sorted(path for path in folder.rglob("*") if path.is_file())


def copy(source, target):
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(source, target)


def remove(paths):
    for path in paths:
        if path.is_dir():
            shutil.rmtree(path)
        else:
            path.unlink(missing_ok=True)


def conda_create(prefix, *options):
    channel = ("--override-channels", "--channel", "conda-forge")
    call("micromamba", "create", "--yes", "--prefix", prefix, *channel, *options)


def install_wheels(site, *requirements):
    system = ("--python-platform", "x86_64-pc-windows-msvc", "--python-version", PYTHON)
    only_wheels = ("--only-binary", ":all:", "--link-mode", "copy")
    call("uv", "pip", "install", *system, *only_wheels, "--target", site, *requirements)


def add_python(app, work):
    conda, runtime = work / "conda", app / "runtime"
    conda_create(conda, "--platform", "win-64", f"python={PYTHON}")
    shutil.copytree(conda / "Lib", runtime / "Lib", ignore=shutil.ignore_patterns("site-packages"))
    shutil.copytree(conda / "DLLs", runtime / "DLLs")
    for path in matching(conda, PYTHON_FILES):
        copy(path, runtime / path.name)
    for path in matching(conda / "Library" / "bin", MODULE_LIBRARIES):
        copy(path, runtime / "DLLs" / path.name)
    # With these two, Python ignores PYTHONPATH, PYTHONHOME, the registry and the user's packages.
    paths = runtime / f"python{PYTHON.replace('.', '')}._pth"
    paths.write_text("DLLs\nLib\nLib\\site-packages\nimport site\n")
    (runtime / "pyvenv.cfg").write_text("include-system-site-packages = false\n")
    copy(HERE / "user_path.py", runtime / "user_path.py")
    for record in conda.glob("conda-meta/*.json"):
        package = json.loads(record.read_text("utf-8"))
        texts = Path(package["extracted_package_dir"], "info", "licenses")
        if texts.is_dir() and package["name"] not in UNUSED_PACKAGES:
            shutil.copytree(texts, app / "licences" / f"{package['name']}-{package['version']}")


def add_packages(app, work):
    site, lock = app / "runtime" / "Lib" / "site-packages", work / "pylock.toml"
    call("uv", "export", "--no-dev", "--no-emit-project", "--output-file", lock)
    install_wheels(site, "--requirements", lock)
    call("uv", "build", "--out-dir", work / "dist")
    install_wheels(site, "--no-deps", *work.glob("dist/*.whl"))
    whole_qt = (site / "PySide6").rename(work / "PySide6")
    for path in matching(whole_qt, QT_FILES):
        copy(path, site / path.relative_to(work))
    remove(matching(app / "runtime", UNUSED))


def add_licences(app):
    folder = app / "licences"
    shutil.copytree(HERE / "licences", folder, dirs_exist_ok=True)
    copy(ROOT / "LICENSE", folder / "Descent-Lab.txt")
    site = app / "runtime" / "Lib" / "site-packages"
    packages = {package.name.lower(): package for package in distributions(path=[str(site)])}
    for name, package in packages.items():
        if name.startswith(("descent", "pyside6", "shiboken6")):  # the notice speaks for these
            continue
        listed = [path for path in package.files if path.parts[0].endswith(".dist-info")]
        texts = [path for path in listed if LICENCE.search(str(path))]
        for path in texts or [path for path in listed if path.name == "METADATA"]:
            parts = [part for part in path.parts[1:] if part != "licenses"]
            copy(site / path, folder / f"{name}-{package.version}" / "-".join(parts))
    notice = folder / "README.txt"
    notice.write_text(notice.read_text().format(qt=packages["shiboken6"].version))


def compile_modules(app, work):
    """Compile ahead. Copying changes files' dates, so the compiled modules don't go by them."""
    conda_create(work / "compiler", f"python={PYTHON}")
    site = app / "runtime" / "Lib" / "site-packages"
    compileall = (work / "compiler" / "bin" / "python", "-I", "-m", "compileall", "-qfj0")
    call(*compileall, "-s", app, "--invalidation-mode=unchecked-hash", site.parent)
    replaceable = (site / "PySide6", site / "shiboken6")
    call(*compileall, "-s", app, "--invalidation-mode=checked-hash", *replaceable)


def draw_icons(work):
    from PySide6.QtGui import QImageReader

    drawing = QImageReader(str(ROOT / "resources" / "app.svg")).read()
    drawing.save(str(work / "app.png"))
    with Image.open(work / "app.png") as icon:
        icon.save(work / "app.ico", sizes=[(n, n) for n in (16, 20, 24, 32, 48, 64, 256)])
        side = Image.new("RGB", (328, 628), icon.getpixel((128, 8))[:3])  # NSIS's, at 200 %
        side.paste(icon, (36, 150), icon)
        side.save(work / "side.bmp")


def add_launchers(app, work, numbers):
    resources = work / "launcher.o"
    version = f"-DNUMBERS={','.join(numbers)}"
    call(WINDRES, "-c65001", "-I", work, version, "launcher.rc", resources, cwd=HERE)
    (app / "bin").mkdir()
    for kind, path in (("-mwindows", f"{NAME}.exe"), ("-DCONSOLE", "bin/descent-lab.exe")):
        sources = (HERE / "launcher.c", resources, "-lshlwapi")
        call(GCC, "-Os", "-s", "-municode", kind, *sources, "-o", app / path)


def add_lessons(app, folder):
    """Copy a lecturer's folder, and check that it will serve on another machine."""
    hidden = shutil.ignore_patterns(".*", "~$*", "__pycache__")
    lessons = shutil.copytree(folder, app / "lessons", ignore=hidden, copy_function=shutil.copyfile)
    seen = set()
    for path in (path.relative_to(lessons) for path in files_in(lessons)):
        if re.search(r'[<>:"|?*\\]', name := path.as_posix()) or name.lower() in seen:
            sys.exit(f"Windows can't hold a file named “{name}” here. Rename it.")
        seen.add(name.lower())
    if not (listed := included.listed(lessons)):
        sys.exit(f"--include {folder}: it holds no lessons or data.")
    for name in (name for name, path in listed.items() if included.is_lesson(path)):
        lesson = storage.load(folder / name)
        origins = [path for run in lesson.runs if run.origin for path in run.origin.paths]
        for path in (*lesson.source.paths, *origins):
            is_within = path.is_relative_to(folder.resolve()) and path.is_file()
            is_beside = (listed[name].parent / path.name).is_file()
            if not (is_within or is_beside or path.is_relative_to(ROOT / "data")):
                sys.exit(
                    f"{name} needs {path}, which is not in {folder}. Copy it beside the lesson."
                )


def write_zip(app, path):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
        for file in files_in(app):
            archive.write(file, file.relative_to(app.parent))


def write_installer(app, work, path, **defined):
    def installed(path):
        return "\\".join(["$INSTDIR", *(part.replace("$", "$$") for part in path.parts)])

    files = [file.relative_to(app) for file in files_in(app)]
    folders = sorted((path.relative_to(app) for path in app.rglob("*/")), reverse=True)
    # An upgrade would remove any change to a lesson, so a student has to save it elsewhere.
    lessons = (file for file in files if file.parts[0] == "lessons")
    protecting = (f'SetFileAttributes "{installed(file)}" READONLY' for file in lessons)
    scripts = {
        "install": [f'File /r "{app}/*"', *protecting],
        "uninstall": [
            *(f'Delete "{installed(file)}"' for file in files),
            *(f'RMDir "{installed(folder)}"' for folder in folders),
        ],
    }
    for name, lines in scripts.items():
        (work / f"{name}.nsh").write_text("\n".join(lines), "utf-8-sig")
    size = sum((app / file).stat().st_size for file in files)
    defined |= {"WORK": work, "OUT": path, "KILOBYTES": size // 1024}
    options = [f"-D{name}={value}" for name, value in defined.items() if value]
    script = HERE / "installer.nsi"
    call("makensis", "-V2", "-INPUTCHARSET", "UTF8", *options, script, LC_ALL="C.UTF-8")


def build(out, include, quick, work):
    version = project()["version"]
    numbers = [*re.findall(r"\d+", version)[:3], "0"]
    app, stem = work / NAME, f"descent-lab-{version}-windows"
    if include:
        add_lessons(app, include)
    draw_icons(work)
    print("Fetching Python and the libraries…", flush=True)
    add_python(app, work)
    add_packages(app, work)
    add_licences(app)
    print("Compiling…", flush=True)
    add_launchers(app, work, numbers)
    compile_modules(app, work)
    print("Compressing, which takes a few minutes…", flush=True)
    installer, portable = work / f"{stem}-setup.exe", work / f"{stem}.zip"
    write_installer(app, work, installer, VERSION=version, NUMBERS=".".join(numbers), QUICK=quick)
    write_zip(app, portable)
    for path in (installer, portable):
        print(f"{shutil.copy(path, out)}  {(path.stat().st_size / 1e6):.0f} MB")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    add = parser.add_argument
    add("--out", type=Path, required=True, metavar="FOLDER", help="where to write the two files")
    add("--include", type=Path, metavar="FOLDER", help="lessons and data to list under Examples")
    add("--quick", action="store_true", help="compress less, for a trial")
    given = parser.parse_args()
    if sys.platform == "win32":
        sys.exit("The build runs on Linux. On Windows, run it in WSL.")
    if lacking := [f"  {tool}: {how}" for tool, how in TOOLS.items() if not shutil.which(tool)]:
        sys.exit("\n".join(["The build lacks these tools:", *lacking]))
    if given.include and not given.include.is_dir():
        sys.exit(f"--include {given.include}: there is no such folder.")
    try:
        start_qt(headless=True)  # it draws the icon
        given.out.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory() as work:
            build(given.out, given.include, given.quick, Path(work).resolve())
    except (InputError, OSError) as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
