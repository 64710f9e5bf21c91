"""Tracks where an opened experiment is saved, and whether it has changed since."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from descent_lab.core.basics.atomic import file_stamp
from descent_lab.core.experiment import storage
from descent_lab.core.experiment.description import Experiment, View


@dataclass(eq=False)
class Document:
    """A document is one opening of an experiment, to which all the edits that follow belong."""

    path: Path | None = None
    """Where saving writes."""
    can_be_opened_again: bool = True
    """Whether it comes from files or an example, so that only changes to it need keeping."""
    kept_at: Path | None = None
    """The file in which the autosave keeps its unsaved changes."""
    is_for_marking: bool = False
    """Whether it is a student's work that was opened from the marks."""
    _safe: Experiment | None = None
    _stamp: tuple[int, ...] | None = None

    @classmethod
    def of(cls, opened: Sequence[Path]) -> Self:
        """Return the document for these files, which saves to the experiment among them."""
        experiments = (path.absolute() for path in opened if storage.is_experiment(path))
        document = cls(next(experiments, None))
        document.note_file()
        return document

    @classmethod
    def unsaved(cls, kept_at: Path | None = None) -> Self:
        """Return a document that is unsaved from its beginning, as a pasted table is."""
        return cls(can_be_opened_again=False, kept_at=kept_at)

    def note_file(self) -> None:
        """Record how its file stands on disk, having just read or written it."""
        self._stamp = file_stamp(self.path) if self.path else None

    def was_changed_elsewhere(self) -> bool:
        """Return whether another window or program has written to its file since then."""
        return self.path is not None and file_stamp(self.path) not in (None, self._stamp)

    def note_shown(self, experiment: Experiment) -> None:
        """Take the first experiment that is shown as the one from which changes count."""
        if self._safe is None and self.can_be_opened_again:
            self.mark_safe(experiment)

    def mark_safe(self, experiment: Experiment) -> None:
        """Record that this state of the document needs no keeping."""
        self._safe = replace(experiment, view=View())

    def has_unsaved_changes(self, experiment: Experiment) -> bool:
        """Return whether the experiment differs from the safe state in more than its view."""
        return replace(experiment, view=View()) != self._safe
