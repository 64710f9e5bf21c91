import os

import pytest

from descent_lab.gui.app.application import NO_LIBRARIES

# The same windows, sizes and focus with or without a display. Set it yourself to watch.
os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")


@pytest.hookimpl(tryfirst=True)
def pytest_configure():
    try:
        import PySide6.QtWidgets  # noqa: F401
    except ImportError:
        raise pytest.UsageError(NO_LIBRARIES) from None


@pytest.fixture(scope="session", autouse=True)
def home(tmp_path_factory):
    """Neither the app nor Qt's file dialog may write to the real user's folders."""
    folder = tmp_path_factory.mktemp("home")
    with pytest.MonkeyPatch.context() as patch:
        for kind in ("CONFIG", "DATA", "STATE"):
            patch.setenv(f"XDG_{kind}_HOME", str(folder))
        yield folder
