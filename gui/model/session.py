"""The experiment being edited, its history, and the computing of each change."""

import time
from collections.abc import Callable, Iterator
from copy import copy
from dataclasses import replace
from functools import partial
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple

from PySide6.QtCore import QObject, Signal

from descent_lab.core.analysis.layout import layout_of
from descent_lab.core.basics.errors import InputError, Progress
from descent_lab.core.basics.language import tr
from descent_lab.core.experiment import homework, storage
from descent_lab.core.experiment.description import WRITE_UP, Experiment, View
from descent_lab.core.experiment.figure_format import BAND
from descent_lab.core.files.choice import Unusable
from descent_lab.core.running import results
from descent_lab.core.running.results import Result
from descent_lab.gui.model.document import Document
from descent_lab.gui.model.view_state import ViewState

FIRST_WAIT, LATER_WAITS, LONGEST_WAIT = 0.08, 0.25, 1.0
"""Seconds of computing before a result is first shown, and between showings as it grows."""
_FEW_TERMS, _MANY_ROWS = 100, 100_000
MAX_UNDOS = 500
_WORDS = ("title", "notes", "example", *WRITE_UP, "figure", "assignment")
"""The parts of an experiment on which no number depends."""

Complain = Callable[[InputError], object]


class Moment(NamedTuple):
    """A moment is one place in the history of undo."""

    experiment: Experiment
    document: Document


class Draft(NamedTuple):
    """A draft is data that was read, but can't be fitted until the user has had a say."""

    experiment: Experiment
    document: Document
    error: Unusable


class Session(QObject):
    """A session lets a change enter the history and the views only once it has proved usable.

    Words need no proof. They enter at once, and whatever is being computed carries them along.
    """

    edited = Signal()
    """`experiment` is different, and the controls should show it."""
    opened = Signal()
    """A whole other experiment is shown, with its own view."""
    committed = Signal()
    """A change has proved usable, and is shown."""
    reworded = Signal(object)
    """With the `Moment` whose words have changed, which need not be the one shown."""
    turning = Signal()
    """The user has asked for another moment or another experiment."""
    saved = Signal()
    drafted = Signal()
    """`draft` is different."""
    wants_view = Signal(str)
    """With the name of a view that a command asks to be shown."""
    wants_runs = Signal()
    """A command has added a run, whose result must be seen."""
    overtaken = Signal(object)
    """With an edited experiment that was still being worked on when another was opened."""
    failed = Signal(object, object, object)
    """With the `InputError`, and the experiment and the document that caused it."""

    def __init__(self, view_state: ViewState, current_view: Callable[[], View]) -> None:
        super().__init__(view_state)
        self.view_state, self._current_view = view_state, current_view
        self.experiment = view_state.result.experiment
        """With the latest edits, which may be ahead of the views."""
        self._history, self._place = [Moment(self.experiment, Document())], 0
        self.document.note_shown(self.experiment)
        self.draft: Draft | None = None
        self._heading_for = 0
        self._last_gesture: object = None
        self._pending: Moment | None = None
        self._is_new = False
        """Whether what is pending would add to the history."""
        self._queued: Callable[[], None] | None = None
        self._unproved: tuple[Experiment, ...] = ()
        """The edits since the last that was shown. If one is refused, the one before it stands."""
        self._can_reuse = True
        """Whether new results may be built on the one shown, whose words are in this language."""

    @property
    def document(self) -> Document:
        return self._history[self._place].document

    @property
    def destination(self) -> Moment:
        """Return what will be shown if all goes well."""
        return self._pending or Moment(self.experiment, self.document)

    @property
    def is_pending(self) -> bool:
        """Return whether any change is still being worked on."""
        return self._pending is not None

    @property
    def is_opening(self) -> bool:
        """Return whether another document is on its way."""
        return self.destination.document is not self.document

    @property
    def is_ahead(self) -> bool:
        """Return whether an edit has yet to be shown."""
        return self.experiment is not self.view_state.result.experiment

    @property
    def can_undo(self) -> bool:
        return self._is_new or self._heading_for > 0

    @property
    def can_redo(self) -> bool:
        return self._heading_for < len(self._history) - 1

    def snapshot(self) -> Experiment:
        """Return what is on the screen, as it would be saved."""
        return replace(self.view_state.result.experiment, view=self._current_view())

    def on_screen(self) -> Experiment:
        """Return the experiment with its latest edits, and the view as it now is."""
        now, own = self._current_view(), self.experiment.view
        return replace(self.experiment, view=replace(now, plots=own.plots, sliders=own.sliders))

    def save_at(self, path: Path) -> None:
        """Save what is shown. The file then belongs to this document, whichever had it before."""
        storage.save(experiment := self.snapshot(), path)
        for _, other in self._history:
            if other.path and other.path.resolve() == path.resolve():
                other.path = None
        self.document.path = path
        self.document.mark_safe(experiment)
        self.saved.emit()

    def remember(self, earlier: Moment) -> None:
        """Let undo lead back to an experiment from before this launch."""
        self._history.insert(0, earlier)
        self._place = self._heading_for = self._place + 1

    def take_over(self, earlier: "Session") -> None:
        """Go on with another session's history and its work in hand, in the current language."""
        self._history, self._can_reuse = earlier._history, False
        self._place = self._heading_for = earlier._place
        if earlier.is_opening:
            self.open(*earlier.destination)
        elif earlier.is_ahead:
            self.edit(earlier.experiment)
        else:
            self.reload(lambda: None, self.view_state.failed.emit, checks_data=False)
            if draft := earlier.draft:
                self._queued = partial(self.open, draft.experiment, draft.document)

    def edit(
        self, experiment: Experiment, gesture: object = None, complain: Complain | None = None
    ) -> None:
        """Change the experiment. Edits with one `gesture`, such as a drag, are undone as one."""
        if experiment == self.experiment:
            return
        if _worded_as(experiment, self.experiment) == self.experiment:
            self._reword(experiment, partial(self._push, gesture))
            return
        if self.is_opening:
            text = tr(
                "“{title}” is still opening. Make this change when it is shown, or press Esc to "
                "stay here.",
                title=self.destination.experiment.shown_title,
            )
            self.edited.emit()
            (complain or self.view_state.failed.emit)(InputError(text))
            return
        experiment = homework.followed(self.experiment, experiment)
        earlier = self._unproved if self.is_ahead and gesture is None else ()
        self.experiment, self._unproved = experiment, (*earlier, experiment)
        self._is_new = gesture is None or gesture is not self._last_gesture
        self.edited.emit()

        def begin() -> None:
            moment = Moment(self.experiment, self.document)
            self._begin(moment, partial(self._push, gesture), complain, earlier=earlier)

        if gesture is not None and self._pending:
            self._queued = begin  # cancelling at every move would leave nothing to show
        else:
            begin()

    def writer(self) -> Callable[[Callable[[Experiment], Experiment]], None]:
        """Return what a dialog calls with each change of words. Undo takes them back as one.

        They go to the document that is shown now, even if another opens under the dialog.
        """
        gesture, moment = object(), Moment(self.snapshot(), self.document)

        def write(change: Callable[[Experiment], Experiment]) -> None:
            nonlocal moment
            if moment.document is self.document:
                self.edit(change(self.experiment), gesture)
                return
            places = [i for i, each in enumerate(self._history) if each.document is moment.document]
            left = self._history[places[-1]] if places else moment
            moment = left._replace(experiment=change(left.experiment))
            if places:
                self._history[places[-1]] = moment
            self.reworded.emit(moment)

        return write

    def open(
        self,
        experiment: Experiment,
        document: Document,
        complain: Complain | None = None,
        in_place: bool = False,
    ) -> None:
        """Open an experiment. With `in_place`, what is shown is left out of the history."""
        self.turning.emit()
        if self.is_ahead:
            self.overtaken.emit(self.experiment)
        self._last_gesture = gesture = object() if in_place else None
        self._is_new = not in_place
        moment = Moment(experiment, document)
        self._begin(moment, partial(self._push, gesture), complain, checks_data=True)

    def hold(self, draft: Draft | None) -> None:
        """Keep a draft for the Data tab to show, outside the history, or give it up."""
        if draft is not self.draft:
            self.draft = draft
            self.drafted.emit()

    def reload(
        self,
        done: Callable[[], object],
        complain: Complain,
        equal: Experiment | None = None,
        checks_data: bool = True,
    ) -> None:
        """Read the files again. That is not the user's change, so there is nothing to undo.

        `equal` takes the experiment's place, and would be saved alike, as another stage is.
        """

        def record(moment: Moment) -> None:
            was_safe = not self.document.has_unsaved_changes(self.experiment)
            self._history[self._place] = moment
            if was_safe:
                moment.document.mark_safe(moment.experiment)
            done()

        moment = Moment(equal or self.experiment, self.document)
        self._begin(moment, record, complain, checks_data)

    def undo(self) -> None:
        """Take back the last change, or the one that is being worked on."""
        self.turning.emit()
        if self._is_new:
            self._withdraw()
        elif self.draft:
            self.hold(None)
        elif self.can_undo:
            self._revisit(self._heading_for - 1)

    def redo(self) -> None:
        """Make again the change that was last taken back."""
        self.turning.emit()
        if self.can_redo:
            self._revisit(self._heading_for + 1)

    def cancel(self) -> None:
        """Stop all work, and keep whatever the runs that are shown have reached."""
        self.view_state.jobs.cancel_all()
        self._fall_back()
        self.view_state.interrupted.emit()
        self._end_the_runs(_cancelling)

    def _revisit(self, place: int) -> None:
        history, (experiment, document) = self._history, self._history[place]

        def arrive(moment: Moment) -> None:
            if self._history is history:
                self._place, self._last_gesture = place, None
            else:  # words were written meanwhile
                self._push(None, moment)

        is_here = document is self.document and not self.is_pending
        if is_here and _edited(_worded_as(experiment, self.experiment)) == _edited(self.experiment):
            self._heading_for = place
            self._reword(experiment, arrive)
        else:
            self._begin(history[place], arrive, None)
            self._heading_for, self._is_new = place, False

    def _reword(self, words: Experiment, record: Callable[[Moment], None]) -> None:
        """Give these words to what is shown and to all that waits to take its place."""
        self._history[self._place] = Moment(self.snapshot(), self.document)
        before = self.view_state.result.experiment
        shown = _worded_as(before, words)
        self.experiment = _worded_as(self.experiment, words) if self.is_ahead else shown
        self.view_state.hold(_described_by(self.view_state.whole, shown))
        if self._pending and self._pending.document is self.document:
            self._pending = Moment(_worded_as(self._pending.experiment, words), self.document)
        if self.draft and self.draft.document is self.document:
            self.draft = self.draft._replace(experiment=_worded_as(self.draft.experiment, words))
        record(Moment(shown, self.document))
        if _in_view(shown) != _in_view(before):
            self.view_state.changed.emit()
        self.reworded.emit(Moment(self.snapshot(), self.document))

    def _show_progress(self, result: Result) -> None:
        """Show more of the same runs, under the words as they are by now."""
        self.view_state.show(_described_by(result, self.view_state.result.experiment))

    def _push(self, gesture: object, moment: Moment) -> None:
        merges = gesture is not None and gesture is self._last_gesture
        kept = self._place if merges else self._place + 1
        self._history = [*self._history[:kept], moment][-MAX_UNDOS:]
        self._place = self._heading_for = len(self._history) - 1
        self._last_gesture = gesture

    def _begin(
        self,
        moment: Moment,
        record: Callable[[Moment], None],
        complain: Complain | None,
        checks_data: bool = False,
        earlier: tuple[Experiment, ...] = (),
        then: Callable[[], object] = lambda: None,
    ) -> None:
        is_recorded = False

        def take(result: Result) -> None:
            nonlocal is_recorded
            if is_recorded:
                self._show_progress(result)
            else:
                is_recorded = True
                worded = _worded_as(result.experiment, self.destination.experiment)
                result = _described_by(result, worded)
                opening = moment.document is not self.document
                self._history[self._place] = Moment(self.snapshot(), self.document)
                record(Moment(result.experiment, moment.document))
                self._commit(result, opening)
                then()

        def fail(error: InputError) -> None:
            refused = moment if is_recorded else self.destination

            def tell(_: object = None) -> None:
                if complain:
                    complain(error)
                else:
                    self.failed.emit(error, *refused)

            if earlier and not is_recorded:
                self.experiment, self._unproved = _worded_as(earlier[-1], self.experiment), earlier
                self.edited.emit()
                before = Moment(self.experiment, self.document)
                self._begin(before, record, tell, earlier=earlier[:-1], then=tell)
            else:
                self._withdraw()
                tell()

        self.view_state.jobs.cancel_all()
        self._pending, self._queued, self._heading_for = moment, None, self._place
        shown, can_reuse = self.view_state.whole, self._can_reuse
        work = partial(_computing, moment.experiment, shown, checks_data, can_reuse)
        self.view_state.jobs.start(work, take, fail)

    def _commit(self, result: Result, opening: bool) -> None:
        queued, self._queued, self._pending, self._is_new = self._queued, None, None, False
        self._can_reuse = True
        self.document.note_shown(result.experiment)
        if opening or not queued:
            self.experiment = result.experiment
        if opening:
            self.view_state.switches = result.experiment.view.switches
        elif (self.view_state.problem.curve is None) != (result.setup.problem.curve is None):
            # The switch now means the opposite, and intervals that were on show must stay.
            stays = {BAND} - self.view_state.switches if self.view_state.problem.curve else set()
            self.view_state.switches = self.view_state.switches - {BAND} | stays
        if self.view_state.whole.unfinished:  # the user's code might go on looping
            self.view_state.jobs.errand(partial(results.cancel, self.view_state.whole, result))
        self.view_state.show(result)
        self.hold(None)
        self.committed.emit()
        if opening:
            self.opened.emit()
        elif queued:
            queued()

    def _withdraw(self) -> None:
        """Give up what is pending, and take up again all the work that gave way to it."""
        self.view_state.jobs.cancel_all()
        self._fall_back()
        self.view_state.show(self.view_state.whole)
        self._end_the_runs(_finishing)

    def _end_the_runs(self, work: Callable[[Result, Progress], Iterator[Result]]) -> None:
        view_state = self.view_state
        if not view_state.is_complete:
            view_state.jobs.start(
                partial(work, view_state.whole), self._show_progress, view_state.failed.emit
            )

    def _fall_back(self) -> None:
        self._pending, self._queued, self._heading_for = None, None, self._place
        self.experiment, self._is_new = self.view_state.result.experiment, False
        self.edited.emit()


def data_has_changed(experiment: Experiment) -> bool:
    """Return whether the data's files differ from what it read. This may read them whole."""
    return experiment.data is not None and any(file.has_changed() for file in experiment.data.files)


_in_view = attrgetter("title", "notes", "figure.terms", "figure.residuals")
"""What the views show of all that needs no new run."""


def _worded_as(experiment: Experiment, other: Experiment) -> Experiment:
    return replace(experiment, **{key: getattr(other, key) for key in _WORDS})


def _edited(experiment: Experiment) -> Experiment:
    """Leave out the parts of the view that change without an edit."""
    return experiment.with_view(tab="", step=None, switches=frozenset(), selected=0)


def _described_by(result: Result, experiment: Experiment) -> Result:
    """Return a twin of the result, which shares all that the worker has yet to fill in."""
    twin = copy(result)
    vars(twin)["experiment"] = experiment
    return twin


def _computing(
    experiment: Experiment, earlier: Result, checks_data: bool, can_reuse: bool, progress: Progress
) -> Iterator[Result]:
    is_stale = not can_reuse or (checks_data and data_has_changed(earlier.experiment))
    try:
        result = results.prepare(experiment, None if is_stale else earlier, progress)
    except InputError:
        if can_reuse or checks_data or not data_has_changed(earlier.experiment):
            raise
        # The data has gone, so remarks in the last language are the price of keeping its numbers.
        result = results.prepare(experiment, earlier, progress)
    layout_of(result.setup.problem)  # the window asks at once, and the guess reads much of A
    fit = result.setup.fit
    if fit and fit.design.is_model and (len(fit.x) <= _FEW_TERMS or len(fit.data.b) > _MANY_ROWS):
        # The intervals import SciPy, which would hold up the first drawing of the fit.
        _ = fit.statistics and fit.statistics.intervals, fit.residuals
    return _finishing(result, progress)


def _finishing(result: Result, progress: Progress) -> Iterator[Result]:
    began = time.perf_counter()
    due = began + FIRST_WAIT
    while results.advance_slowest(result, progress):
        if (now := time.perf_counter()) > due:
            yield result
            # The runs rest while they are drawn, and the longer they are, the less each wait adds.
            due = now + min(max((now - began) / 5, LATER_WAITS), LONGEST_WAIT)
    if better := results.rejudged(result):
        yield from _finishing(better, progress)
    else:
        yield result


def _cancelling(result: Result, progress: Progress) -> Iterator[Result]:
    results.cancel(result)
    yield result
