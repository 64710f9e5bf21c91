import json
import os
import sys
from importlib.util import find_spec

import pytest
from support import outside

from descent_lab.gui.app.application import NO_LIBRARIES

MAX_WORKERS = 8
REAL_CASES = 23
"""The count is kept here so that, without the outside data, each case shows as a skip."""

# The same windows, sizes and focus with or without a display. Set it yourself to watch.
os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
# English on any system, here and in the programs that the tests start.
os.environ["LANGUAGE"] = "en"
# What the tests read from those programs is UTF-8, whatever Windows' code page.
os.environ["PYTHONIOENCODING"] = "utf-8"
os.environ.pop("DESCENT_LAB_LESSONS", None)
# The tests share the cores among processes, so BLAS's own threads would only compete with them.
for variable in ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"):
    os.environ.setdefault(variable, "1")


@pytest.hookimpl(wrapper=True)
def pytest_cmdline_main(config):
    """Run the whole suite on every core. Named tests run in one process, unless -n is given."""
    is_whole_suite = config.args_source != pytest.Config.ArgsSource.ARGS
    is_unset = config.pluginmanager.has_plugin("xdist") and config.option.numprocesses is None
    if is_whole_suite and is_unset and not hasattr(config, "workerinput"):
        config.option.numprocesses = "auto"
        config.option.maxprocesses = MAX_WORKERS
        config.option.dist = "worksteal"
    return (yield)


def pytest_addoption(parser):
    said = "run every case of the long sweeps, as CI does"
    parser.addoption("--sweeps", action="store_true", default="CI" in os.environ, help=said)


def pytest_collection_modifyitems(config, items):
    """Keep only the first case of each long sweep, unless tests are named or all are asked for."""
    if config.option.sweeps or config.args_source == pytest.Config.ArgsSource.ARGS:
        return
    sweeps, first = [item for item in items if item.get_closest_marker("sweep")], {}
    left = {item for item in sweeps if first.setdefault(item.function, item) is not item}
    config.hook.pytest_deselected(items=list(left))
    items[:] = [item for item in items if item not in left]


@pytest.hookimpl(tryfirst=True)
def pytest_configure(config):
    # Named in pyproject.toml, this would load NumPy before its threads are set above.
    config.addinivalue_line("filterwarnings", "default::numpy.exceptions.VisibleDeprecationWarning")
    try:
        import PySide6.QtWidgets  # noqa: F401
    except ImportError:
        raise pytest.UsageError(str(NO_LIBRARIES)) from None
    if sys.platform == "win32":
        let_scipy_write_any_path()
    if sys.platform != "linux" and not hasattr(config, "workerinput"):
        config.add_cleanup(restorer_of_file_dialog())


def let_scipy_write_any_path():
    """On Windows, `mmwrite` writes nothing, in silence, where a user's name is not ASCII."""
    import scipy.io

    by_name = scipy.io.mmwrite

    def mmwrite(path, *arguments, **options):
        with path.open("wb") as file:
            by_name(file, *arguments, **options)

    scipy.io.mmwrite = mmwrite


def restorer_of_file_dialog():
    """Qt's file dialog keeps its history in the registry or a plist, which can't be redirected."""
    from PySide6.QtCore import QSettings

    settings = QSettings(QSettings.Scope.UserScope, "QtProject")
    settings.setFallbacksEnabled(False)
    settings.beginGroup("FileDialog")
    before = {key: settings.value(key) for key in settings.allKeys()}

    def restore():
        settings.sync()
        settings.remove("")
        for key, value in before.items():
            settings.setValue(key, value)
        settings.sync()

    return restore


@pytest.fixture(scope="session", autouse=True)
def home(tmp_path_factory):
    """Neither the app nor Qt's file dialog may write to the real user's folders."""
    folder = tmp_path_factory.mktemp("home")
    with pytest.MonkeyPatch.context() as patch:
        for kind in ("CONFIG", "DATA", "STATE"):
            patch.setenv(f"XDG_{kind}_HOME", str(folder))
        patch.setenv("DESCENT_LAB_HOME", str(folder / "Descent Lab"))
        yield folder


@pytest.fixture(params=range(REAL_CASES))
def real_case(request):
    """Return other people's files, the options to open them with, and the answers to expect."""
    cases = json.loads(outside("files/expected.json").read_text("utf-8"))
    assert len(cases) == REAL_CASES
    if "timetable" in cases[request.param]["files"][0] and not find_spec("matio"):
        pytest.skip("mat-io has no wheel for this system")
    return cases[request.param]
