"""Shows what the worker is doing, with a way to stop it."""

from collections.abc import Callable

from PySide6.QtCore import QTimer, Signal
from PySide6.QtWidgets import QProgressBar, QWidget

from descent_lab.core.basics.language import tr
from descent_lab.gui.model.jobs import Job, Jobs
from descent_lab.gui.widgets.basic import Caption, column, row, tool, with_keys

PATIENCE = 250
"""Work that takes fewer milliseconds than this shows no progress."""


class Activity(QWidget):
    """The activity bar appears once a job has run for a while."""

    showing = Signal(bool)

    def __init__(self, jobs: Jobs, cancel: Callable[[], object]) -> None:
        super().__init__()
        self._jobs = jobs
        self._seen: Job | None = None
        self.words, self.bar = Caption(), QProgressBar(textVisible=False)
        tip = with_keys(tr("Stop this work"), "Esc")  # not words
        self.cancel = tool(tr("Cancel"), tip, cancel, "link")
        line = row(self.words, self.cancel, growing=[self.words])
        self.setLayout(column(line, self.bar, spacing=1))
        self.setMaximumWidth(260)
        self.hide()
        self._timer = QTimer(self, interval=PATIENCE // 2)
        self._timer.timeout.connect(self._look)
        jobs.started.connect(self._watch)

    def _watch(self) -> None:
        if not self._timer.isActive():
            self._timer.start()

    def _look(self) -> None:
        job = next((job for job in self._jobs.waiting if not job.cancelled), None)
        self.setVisible(job is not None and job is self._seen)
        self.showing.emit(not self.isHidden())
        self._seen = job
        if job is None:
            self._timer.stop()
            return
        self.words.say(f"{job.activity}…")
        self.bar.setMaximum(0 if job.fraction is None else 100)
        self.bar.setValue(round(100 * (job.fraction or 0)))
