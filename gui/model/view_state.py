"""All that views are a function of, and the slow work that they ask for."""

import time
import weakref
from collections.abc import Callable, Collection, Iterator
from dataclasses import replace
from typing import Generic, TypeVar

from PySide6.QtCore import QObject, Signal

from descent_lab.core.basics.errors import InputError, Progress, quietly
from descent_lab.core.basics.language import tr, tr_lazy
from descent_lab.core.experiment.figure_format import RACE, FigureFormat, why_no_residuals
from descent_lab.core.problems.problem import Problem
from descent_lab.core.running.endings import CANCELLED
from descent_lab.core.running.results import Entry, Result
from descent_lab.gui.model.jobs import Job, Jobs, Turns
from descent_lab.gui.style.look import Look

T = TypeVar("T")
_MAX_REPLAY_WORK = 1e7
"""So much takes about as long as a frame may. A longer replay goes to the worker."""
_FRAME, _OUTDATED = 0.025, 0.25
"""Seconds that a paint waits for a tracing, and after which a newer one takes its place."""
_HIDDEN = CANCELLED._replace(message=tr_lazy("the rest is still hidden"))


class ViewState(QObject):
    """The view state holds the result, the step, the selected run, the switches and the look."""

    changed = Signal()
    """Anything but the position is different."""
    moved = Signal()
    failed = Signal(object)
    """With an `InputError` that no view has a place for."""
    interrupted = Signal()
    """The user has cancelled all work."""
    hid = Signal()
    """More or less of the runs is hidden."""
    wants_step = Signal(int)
    """A view asks playback to stop at this step."""

    def __init__(self, result: Result, look: Look, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.result, self.look = result, look
        self.whole = result
        """The result with nothing hidden. No view reads it, so none can give an answer away."""
        self.hidden_after: int | None = None
        self.asked_step: int | None = None
        """The step whose landing a lesson has asked for."""
        self.jobs, self.turns = Jobs(self), Turns(self)
        self.tracing = Jobs(self)
        """A second worker, so that contours and replays wait for no long run, and outlast edits."""
        self.jobs.closing.connect(self.tracing.close)
        self.switches = result.experiment.view.switches
        self.printing: FigureFormat | None = None
        """The format that is being drawn into a file, which may not be the experiment's yet."""
        self.position = 0.0
        """The step, with a fraction while the markers glide to the next."""
        self.is_complete, self.steps = not result.unfinished, result.steps
        """Both as of the last `changed`, though the runs may have gone on since."""
        self._selected = result.experiment.view.selected
        self.replay: Study[bool] = Study(self, self, jobs=self.tracing)
        """It brings every run's state at this step to hand. Its value says whether all are."""

    @property
    def step(self) -> int:
        return int(self.position)

    @property
    def explained_step(self) -> int:
        """Return the step whose move is explained: this one, or the one that was just asked for."""
        return self.step - (self.position - 1 == self.asked_step)

    @property
    def selected(self) -> Entry | None:
        """Return the run whose steps are explained, if any takes part."""
        entries = self.result.entries
        chosen = (entry for entry in entries if entry.index == self._selected)
        return next(chosen, entries[0] if entries else None)

    @property
    def problem(self) -> Problem:
        return self.result.setup.problem

    @property
    def figure(self) -> FigureFormat:
        """Return the format that says which parts of a fit are drawn."""
        return self.printing or self.result.experiment.figure

    @property
    def can_show_fit_alone(self) -> bool:
        """Tell whether there is a fit that is worth seeing without the solvers."""
        fit = self.result.setup.fit
        return bool(fit and fit.has_minimum and not why_no_residuals(self, self.problem))

    @property
    def is_racing(self) -> bool:
        """Tell whether the solvers are shown with the fit. With a model, they must be asked for."""
        data = self.problem.observations
        usually = self.result.experiment.suggests_race or not (data and data.typed_model)
        chosen = self.chosen(RACE, ("on", "off") if usually else ("off", "on"))
        return chosen == "on" or not self.can_show_fit_alone

    def show(self, result: Result) -> None:
        """Put a result on show, keeping the selected run and, if it can, the step."""
        before, after = ([run.colour for run in r.experiment.runs] for r in (self.result, result))
        if before != after and self._selected < len(before) and before[self._selected] in after:
            self._selected = after.index(before[self._selected])  # a run keeps its colour
        self.hold(result)
        self.is_complete, self.steps = not result.unfinished, self.result.steps
        self.position = min(self.position, self.steps)
        self.changed.emit()

    def hold(self, result: Result) -> None:
        """Take a result without telling the views, which get only the part that is not hidden."""
        self.whole = self.result = result = self.whole if result is self.result else result
        if (last := self.hidden_after) is not None:
            cut = (replace(e, trace=e.trace.cut_at(last, _HIDDEN)) for e in result.entries)
            self.result = replace(result, entries=tuple(cut))

    def hide_after(self, step: int | None) -> None:
        """Keep from every view what the runs do after a step, or with None show all."""
        if step != self.hidden_after:
            self.hidden_after = step
            self.show(self.whole)
            self.hid.emit()

    def move(self, position: float) -> None:
        """Go to a position, kept within the runs."""
        position = min(max(position, 0), self.steps)
        if position != self.position:
            self.position = position
            self.moved.emit()

    def awaits_replay(self, entries: Collection[Entry], ahead: int = 0) -> bool:
        """Tell whether the worker is replaying these runs, asking it to if that is slow here.

        Their states at this step, and with `ahead` at the next, are at hand once `replay` has
        advanced. `Trace.state` is exact either way: waiting only spares the window a stall.
        """
        step = self.step
        costs = (max(map(entry.trace.replay_work, {step, step + ahead})) for entry in entries)
        if sum(costs) < _MAX_REPLAY_WORK:
            return False
        selected = self.selected
        traces = [e.trace for e in sorted(self.result.entries, key=lambda e: e is not selected)]

        def work(progress: Progress) -> Iterator[bool]:
            for trace in traces:
                progress(tr("Working"), None)
                trace.state(step)
                trace.state(step + 1)
                yield trace is traces[-1]

        return not self.replay.get((traces, step), work) and self.replay.pending

    def awaits_iterates(self) -> bool:
        """Tell whether a view of the iterates is to keep what it shows, until `replay` ends."""
        is_gliding = self.position != self.step
        return self.awaits_replay(self.result.entries, ahead=int(is_gliding))

    def select(self, index: int) -> None:
        """Select a run by its place in the experiment."""
        if index != self._selected:
            self._selected = index
            self.changed.emit()

    def select_next(self) -> None:
        """Select the next run, or the first after the last."""
        if entry := self.selected:
            entries = self.result.entries
            self.select(entries[(entries.index(entry) + 1) % len(entries)].index)

    def is_on(self, switch: str, default: bool = False) -> bool:
        return (switch in self.switches) != default

    def flip(self, switch: str) -> None:
        self.switches ^= {switch}
        self.changed.emit()

    def chosen(self, key: str, options: Collection[str]) -> str:
        """Return the option last chosen for `key`, or else the first."""
        chosen = (option for option in options if f"{key}={option}" in self.switches)
        return next(chosen, next(iter(options), ""))

    def choose(self, key: str, option: str) -> None:
        """Choose an option for `key`, in place of any other."""
        others = (switch for switch in self.switches if not switch.startswith(f"{key}="))
        self.switches = frozenset([*others, f"{key}={option}"])
        self.changed.emit()

    def print_with(self, chosen: FigureFormat | None, switches: frozenset[str]) -> None:
        """Have the views draw in a figure's format and with these switches. None ends that."""
        before = self.figure, self.switches
        self.printing, self.switches = chosen, switches
        if (self.figure, switches) != before:
            self.changed.emit()

    def restyle(self, look: Look) -> None:
        self.look = look
        self.changed.emit()


class Study(QObject, Generic[T]):
    """A study works something out on the worker for a view, only once it is looked at.

    It is forgotten when its `subject` goes: the problem, unless another part of it is named.
    """

    advanced = Signal()

    def __init__(
        self,
        view_state: ViewState,
        parent: QObject,
        subject: Callable[[Problem], Problem] = lambda problem: problem,
        jobs: Jobs | None = None,
    ) -> None:
        super().__init__(parent)
        self._subject, self._jobs = subject, jobs or view_state.jobs
        self.value: T | None = None
        self.failure = ""
        self._view_state, self._about = view_state, object()
        self._problem = weakref.ref(subject(view_state.problem))
        self._job: Job | None = None
        view_state.changed.connect(self._forget_if_stale)
        view_state.interrupted.connect(self.advanced)

    @property
    def pending(self) -> bool:
        """Return whether the work is waiting or under way."""
        return bool(self._job and not self._job.ended and not self._job.cancelled)

    @property
    def was_cancelled(self) -> bool:
        return bool(self._job and self._job.cancelled)

    @property
    def placeholder_text(self) -> str:
        """Return what to show while there is no value."""
        return self.failure or (tr("Working…") if self.pending else tr("Cancelled."))

    def is_about(self, about: object) -> bool:
        """Return whether the latest work was begun about this."""
        return about == self._about

    def get(self, about: object, work: Callable[[Progress], Iterator[T]]) -> T | None:
        """Return the latest that `work` has yielded, begun anew if it was about something else."""
        if not self.is_about(about):
            self.start(about, work)
        return self.value

    def start(self, about: object, work: Callable[[Progress], Iterator[T]]) -> None:
        """Begin work about something, in place of any earlier work."""
        if self._job:
            self._job.cancel()
        self._about, self.value, self.failure = about, None, ""
        self._job = self._jobs.start(work, self._take, self._fail)

    def _forget_if_stale(self) -> None:
        """Forget work that gave way to an edit, or that was about a problem that has gone."""
        problem = self._subject(self._view_state.problem)
        if self.was_cancelled or self._problem() is not problem:
            self._problem = weakref.ref(problem)
            self._about, self._job, self.value = object(), None, None

    def _take(self, value: T) -> None:
        self.value = value
        self.advanced.emit()

    def _fail(self, error: InputError) -> None:
        self.failure = str(error)
        self.advanced.emit()


class Tracer(QObject, Generic[T]):
    """Traces the landscape under a plot on a worker, and keeps the last tracing meanwhile.

    Unlike a `Study` it lets brief work end before it begins anew, or a drag would show nothing.
    """

    advanced = Signal()

    def __init__(self, view_state: ViewState, parent: QObject) -> None:
        super().__init__(parent)
        self._view_state, self._jobs = view_state, view_state.tracing
        self._value: T | None = None
        self._about: object = None
        self._asked: object = None
        self._job: Job | None = None
        self._began, self._is_waiting = 0.0, False

    def latest(self, about: object, work: Callable[[Progress], T]) -> T | None:
        """Return the tracing of this if it is ready within a frame, and otherwise the last one."""
        if about == self._about:
            return self._value
        if self._job and not self._job.ended and not self._job.cancelled:
            if about == self._asked or time.perf_counter() < self._began + _OUTDATED:
                return self._value
            self._job.cancel()
        is_first = self._job is None  # its imports alone take longer than a frame

        def take(value: T | None) -> None:
            self._about, self._value, self._asked, self._began = about, value, None, 0.0
            if not self._is_waiting:
                self.advanced.emit()

        def fail(error: InputError) -> None:
            take(None)
            self._view_state.failed.emit(error)

        self._asked, self._began = about, time.perf_counter()
        self._job = self._jobs.start(lambda progress: iter([work(progress)]), take, fail)
        self._is_waiting = True
        self._jobs.wait(seconds=0 if is_first else _FRAME)
        self._is_waiting = False
        return self._value

    def whole(self, about: object, work: Callable[[Progress], T]) -> T | None:
        """Return the tracing of this, however long it takes, and leave the screen's alone."""
        return self._value if about == self._about else work(quietly)

    def forget(self) -> None:
        """Let go of the tracing, and of the problem that it refers to."""
        if self._job:
            self._job.cancel()
        self._about = self._asked = self._value = None
