"""The experiment being edited, its history, and the computing that each change sets off."""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import NamedTuple, Self

from PySide6.QtCore import QObject, Signal

from descent_lab.core.basics.errors import InputError
from descent_lab.core.basics.progress import Progress
from descent_lab.core.experiment import storage
from descent_lab.core.experiment.description import Experiment, View
from descent_lab.core.problems.linear.fitted import Fitted
from descent_lab.core.running import results
from descent_lab.core.running.results import Result
from descent_lab.gui.model.view_state import ViewState

FIRST_WAIT, LATER_WAITS = 0.08, 0.25
"""Seconds of computing before a result is first shown, and between showings as it grows."""
_MANY_ROWS = 100_000
MAX_UNDOS = 500

Complain = Callable[[InputError], object]


@dataclass(eq=False)
class Document:
    """All the edits that follow one opening belong to the same one."""

    path: Path | None = None
    """Where saving writes."""

    @classmethod
    def of(cls, opened: Sequence[Path]) -> Self:
        return cls(next((path.absolute() for path in opened if storage.is_experiment(path)), None))


class Moment(NamedTuple):
    experiment: Experiment
    document: Document


class Session(QObject):
    """A change enters the history and reaches the stage only once it has proved usable."""

    edited = Signal()
    """`experiment` is different, and the controls should show it."""
    opened = Signal()
    """A whole other experiment is on the stage, with its own view."""
    committed = Signal()
    failed = Signal(object, object, object)
    """With the `InputError`, and the experiment and the document that caused it."""

    def __init__(self, view_state: ViewState, current_view: Callable[[], View]) -> None:
        super().__init__(view_state)
        self.view_state, self._current_view = view_state, current_view
        self.experiment = view_state.result.experiment
        """With the latest edits, which may be ahead of the stage."""
        self._history, self._place = [Moment(self.experiment, Document())], 0
        self._heading_for = 0
        self._last_gesture: object = None
        self._pending: Moment | None = None
        self._is_new = False
        """Whether what is pending would add to the history."""
        self._queued: Callable[[], None] | None = None

    @property
    def document(self) -> Document:
        return self._history[self._place].document

    @property
    def destination(self) -> Moment:
        """What will be on the stage if all goes well."""
        return self._pending or Moment(self.experiment, self.document)

    @property
    def is_ahead(self) -> bool:
        """Whether an edit has yet to reach the stage."""
        return self.experiment is not self.view_state.result.experiment

    @property
    def can_undo(self) -> bool:
        return self._is_new or self._heading_for > 0

    @property
    def can_redo(self) -> bool:
        return self._heading_for < len(self._history) - 1

    def snapshot(self) -> Experiment:
        """What is on the screen, as it would be saved."""
        return replace(self.view_state.result.experiment, view=self._current_view())

    def save_at(self, path: Path) -> None:
        """The file then belongs to this document alone, whichever had it before."""
        storage.save(self.snapshot(), path)
        for _, other in self._history:
            if other.path and other.path.resolve() == path.resolve():
                other.path = None
        self.document.path = path

    def remember(self, earlier: Experiment) -> None:
        """Let undo lead back to an experiment from before this launch."""
        self._history.insert(0, Moment(earlier, Document()))
        self._place = self._heading_for = self._place + 1

    def edit(
        self, experiment: Experiment, gesture: object = None, complain: Complain | None = None
    ) -> None:
        """Successive edits with the same `gesture`, such as one drag, are undone as one."""
        if experiment == self.experiment:
            return
        self.experiment = experiment
        self._is_new = gesture is None or gesture is not self._last_gesture
        self.edited.emit()
        moment = Moment(experiment, self.document)
        begin = partial(self._begin, moment, partial(self._push, gesture), complain)
        if gesture is not None and self._pending:
            self._queued = begin  # cancelling at every move would leave nothing to show
        else:
            begin()

    def open(
        self,
        experiment: Experiment,
        document: Document,
        complain: Complain | None = None,
        in_place: bool = False,
    ) -> None:
        """`in_place` leaves what is on the stage out of the history."""
        self._last_gesture = gesture = object() if in_place else None
        self._is_new = not in_place
        self._begin(Moment(experiment, document), partial(self._push, gesture), complain)

    def undo(self, complain: Complain | None = None) -> None:
        if self._is_new:
            self._withdraw()
        elif self.can_undo:
            self._revisit(self._heading_for - 1, complain)

    def redo(self) -> None:
        if self.can_redo:
            self._revisit(self._heading_for + 1)

    def cancel(self) -> None:
        """Stop all work, and keep whatever the runs on the stage have reached."""
        self.view_state.jobs.cancel_all()
        self._fall_back()
        self.view_state.interrupted.emit()
        self._end_the_runs(_cancelling)

    def _revisit(self, place: int, complain: Complain | None = None) -> None:
        def arrive(_: Moment) -> None:
            self._place, self._last_gesture = place, None

        self._begin(self._history[place], arrive, complain)
        self._heading_for, self._is_new = place, False

    def _push(self, gesture: object, moment: Moment) -> None:
        merges = gesture is not None and gesture is self._last_gesture
        self._history = [*self._history[: self._place + (not merges)], moment][-MAX_UNDOS:]
        self._place = self._heading_for = len(self._history) - 1
        self._last_gesture = gesture

    def _begin(
        self, moment: Moment, record: Callable[[Moment], None], complain: Complain | None
    ) -> None:
        def take(result: Result) -> None:
            if result is self.view_state.result:
                self.view_state.show(result)
            else:
                opening = moment.document is not self.document
                self._history[self._place] = Moment(self.snapshot(), self.document)
                record(Moment(result.experiment, moment.document))
                self._commit(result, opening)

        def fail(error: InputError) -> None:
            self._withdraw()
            if complain:
                complain(error)
            else:
                self.failed.emit(error, *moment)

        self.view_state.jobs.cancel_all()
        self._pending, self._queued, self._heading_for = moment, None, self._place
        self.view_state.jobs.start(
            partial(_computing, moment.experiment, self.view_state.result), take, fail
        )

    def _commit(self, result: Result, opening: bool) -> None:
        queued, self._queued, self._pending, self._is_new = self._queued, None, None, False
        if opening or not queued:
            self.experiment = result.experiment
        if opening:
            self.view_state.switches = result.experiment.view.switches
        self.view_state.show(result)
        self.committed.emit()
        if opening:
            self.opened.emit()
        elif queued:
            queued()

    def _withdraw(self) -> None:
        """Give up what is pending, and take up again all the work that gave way to it."""
        self.view_state.jobs.cancel_all()
        self._fall_back()
        self.view_state.show(self.view_state.result)
        self._end_the_runs(_finishing)

    def _end_the_runs(self, work: Callable[[Result, Progress], Iterator[Result]]) -> None:
        view_state = self.view_state
        if not view_state.is_complete:
            view_state.jobs.start(
                partial(work, view_state.result), view_state.show, view_state.failed.emit
            )

    def _fall_back(self) -> None:
        self._pending, self._queued, self._heading_for = None, None, self._place
        self.experiment, self._is_new = self.view_state.result.experiment, False
        self.edited.emit()


def _computing(experiment: Experiment, earlier: Result, progress: Progress) -> Iterator[Result]:
    result = results.prepare(experiment, earlier, progress)
    problem = result.setup.problem
    if isinstance(problem, Fitted) and problem.is_model and problem.rows > _MANY_ROWS:
        # The statistics import SciPy, which would hold up the first drawing of so many points.
        _ = problem.regression, problem.residuals
    return _finishing(result, progress)


def _finishing(result: Result, progress: Progress) -> Iterator[Result]:
    due = time.perf_counter() + FIRST_WAIT
    while results.advance_slowest(result, progress):
        if time.perf_counter() > due:
            yield result
            due = time.perf_counter() + LATER_WAITS
    yield result


def _cancelling(result: Result, progress: Progress) -> Iterator[Result]:
    results.cancel(result)
    yield result
