"""Has the runs on show diagnosed while the user rests, and applies their remedies."""

from collections.abc import Iterator, Sequence
from weakref import WeakKeyDictionary

from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtGui import QGuiApplication

from descent_lab.core.basics.errors import InputError, Progress
from descent_lab.core.basics.language import tr
from descent_lab.core.diagnosis.verdict import Remedy, Verdict
from descent_lab.core.experiment.description import MAX_RUNS, Experiment
from descent_lab.core.running.results import Entry
from descent_lab.core.running.trace import Trace
from descent_lab.gui.model.jobs import Job
from descent_lab.gui.model.session import Session

HELD_BACK = "no-verdict"
"""The switch with which a lesson keeps causes and remedies to itself."""
WHY = "why"
"""The name of the view of the evidence."""
_DRAG_POLL = 100


class Verdicts(QObject):
    """The work goes to the session's worker, so any edit or Esc cancels it."""

    advanced = Signal()
    """Something is different, so a view that is on show should `ask` again."""

    def __init__(self, session: Session, parent: QObject) -> None:
        super().__init__(parent)
        self._session, self._view_state = session, session.view_state
        self._known = WeakKeyDictionary[Trace, Verdict | str]()
        self._job: Job | None = None
        self._asked: list[Trace] = []
        self._later = QTimer(self, singleShot=True, interval=_DRAG_POLL)
        self._later.timeout.connect(self.advanced)
        self._view_state.interrupted.connect(self._note_cancelled)

    @property
    def is_held_back(self) -> bool:
        """Tell whether a lesson wants no cause named, or waits for an answer."""
        view_state, experiment = self._view_state, self._view_state.result.experiment
        question = experiment.stages[experiment.stage].question if experiment.stages else None
        is_goal = question is not None and not question.hides_the_runs
        return view_state.is_on(HELD_BACK) or view_state.hidden_after is not None or is_goal

    def of(self, entry: Entry) -> Verdict | str | None:
        """Return a run's verdict, or why it has none, or None while that is yet to come."""
        if entry.trace.outcome and entry.trace.outcome.name in ("cancelled", "failed"):
            return ""
        return getattr(entry.run.origin, "verdict", None) or self._known.get(entry.trace)

    def ask(self, entries: Sequence[Entry]) -> None:
        """Begin on these runs, unless they are unfinished or something is being dragged."""
        traces = [entry.trace for entry in entries if self.of(entry) is None]
        job, is_settled = self._job, self._view_state.is_complete and not self._session.is_pending
        if not (traces and is_settled):
            return
        if job and not (job.cancelled or job.ended) and {*traces} <= {*self._asked}:
            return
        if QGuiApplication.mouseButtons():
            self._later.start()
            return
        if job:
            job.cancel()

        def work(progress: Progress) -> Iterator[tuple[Trace, Verdict]]:
            from descent_lab.core.analysis.verdicts import verdict_on  # launch is spared it

            for trace in traces:
                yield trace, verdict_on(trace, progress)

        self._asked = traces
        self._job = self._view_state.jobs.start(work, self._take, self._give_up)

    def retry(self, entry: Entry) -> None:
        """Forget that a run's diagnosis was cancelled or failed."""
        if isinstance(self._known.get(entry.trace), str):
            del self._known[entry.trace]
            self.advanced.emit()

    def can_apply(self, remedy: Remedy | None) -> bool:
        """Tell whether there is room for a remedy's run, and it is not in the race already."""
        if remedy is None or len(self._session.experiment.runs) >= MAX_RUNS:
            return False
        *others, added = ((r.solver, r.settings, r.rules) for r in self._mended(remedy).runs)
        return added not in others

    def apply(self, remedy: Remedy) -> None:
        """Add the remedy's run, as an edit that can be undone, and select it."""
        if self.can_apply(remedy):
            self._session.edit(self._mended(remedy))
            self._view_state.select(len(self._session.experiment.runs) - 1)

    def _mended(self, remedy: Remedy) -> Experiment:
        from descent_lab.core.analysis.verdicts import mended

        return mended(self._session.experiment, remedy)

    def _take(self, found: tuple[Trace, Verdict]) -> None:
        trace, verdict = found
        self._known[trace] = verdict
        self._asked = [each for each in self._asked if each is not trace]
        self.advanced.emit()

    def _give_up(self, reason: InputError | str) -> None:
        self._known.update(dict.fromkeys(self._asked, str(reason)))
        self._asked = []
        self.advanced.emit()

    def _note_cancelled(self) -> None:
        self._give_up(tr("The diagnosis was cancelled."))
