"""Run by an installed copy's Python, outside the checkout: the examples and the window work."""

import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

from descent_lab.core.experiment import examples
from descent_lab.core.sources.data_file import SHIPPED
from descent_lab.gui.app.application import start_qt
from descent_lab.gui.app.window import Window

assert SHIPPED.is_relative_to(Path(sys.prefix).resolve()), "this is the checkout's copy"
command = Path(sysconfig.get_path("scripts"), "descent-lab")
with tempfile.TemporaryDirectory() as folder:
    report = Path(folder, "report.pdf")
    subprocess.run([command, "run", "--report", report], check=True)
    assert report.read_bytes().startswith(b"%PDF")
    start_qt(headless=True)
    window = Window(Path(folder), "zh")
    window.show()
    for name, title in examples.titles().items():
        window.documents.open_example(name)
        window.view_state.jobs.wait()
        assert window.view_state.result.experiment.shown_title == title
        assert window.view_state.whole.steps > 0
        assert not window.grab().isNull()
    assert not window.menuBar().actions()[0].text().isascii()
    assert not window.windowIcon().isNull()
    window.close()
print(f"The installed copy runs all {len(examples.EXAMPLES)} examples.")
