"""Keeps work on disk as it changes: all that is unsaved, and what to show next time."""

import hashlib
import json
import tomllib
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import datetime
from functools import partial
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from PySide6.QtCore import QObject, Qt, QTimer

from descent_lab.core.basics.atomic import remove_abandoned_drafts, replacing
from descent_lab.core.basics.errors import InputError
from descent_lab.core.basics.language import tr
from descent_lab.core.basics.stored import Table
from descent_lab.core.experiment import examples, storage
from descent_lab.core.experiment.description import Experiment
from descent_lab.gui.model.document import Document
from descent_lab.gui.model.session import Moment, Session
from descent_lab.gui.widgets.banner import Banner

# Stores the experiments with unsaved changes, for every window and every launch. Each is a file
# that is named after its content. So two windows never write over each other's work, and the same
# work is stored once.

_PREFIX, _UNOPENED = "unsaved-", "unopened-"


class Unsaved(NamedTuple):
    path: Path
    title: str
    notes: str
    changed: datetime


def path_for(document: Table, folder: Path) -> Path:
    """Return the file for an experiment's tables. What the window shows of it has no say."""
    work = {key: value for key, value in document.items() if key != "view"}
    text = json.dumps(work, sort_keys=True, ensure_ascii=False, default=str)
    return _named(_PREFIX, text.encode(errors="replace"), folder)


def copy_aside(path: Path, folder: Path) -> Path:
    """Keep the very bytes of a file that can't be opened, and return the copy's path."""
    content = path.read_bytes()
    with replacing(copy := _named(_UNOPENED, content, folder)) as draft:
        draft.write_bytes(content)
    return copy


def _named(prefix: str, content: bytes, folder: Path) -> Path:
    return folder / f"{prefix}{hashlib.sha256(content).hexdigest()[:20]}{storage.SUFFIX}"


def listed(folder: Path) -> list[Unsaved]:
    """Return the unsaved experiments, and those that could not be opened, the latest first."""
    found = []
    for path in (*folder.glob(f"{_PREFIX}*"), *folder.glob(f"{_UNOPENED}*")):
        with suppress(OSError):  # another window may be replacing it
            words, changed = _first_keys(path), datetime.fromtimestamp(path.stat().st_mtime)
            title, notes = str(words.get("title", "")), str(words.get("notes", ""))
            if path.name.startswith(_UNOPENED) and _loaded(path) is None:
                title = tr("Could not be opened: {title}", title=title or tr("Untitled"))
            found.append(Unsaved(path, title, notes, changed))
    return sorted(found, key=lambda unsaved: unsaved.changed, reverse=True)


def _loaded(path: Path) -> Experiment | None:
    with suppress(InputError):
        return storage.load(path)
    return None


def _first_keys(path: Path) -> Table:
    """Return the format, the title and the notes, without parsing the data that may follow."""
    with path.open(encoding="utf-8", errors="replace") as file:
        try:
            return tomllib.loads("".join(islice(file, 3)))
        except tomllib.TOMLDecodeError:
            return {}


DELAY = 300
"""Milliseconds from a change to its being written."""
RETRY = 2000
"""Milliseconds between attempts at what the disk has refused."""


class _Unfinished(NamedTuple):
    """A typed or pasted table that can't be fitted yet is kept apart from its document."""

    document: Document
    text_before: str | None
    apart: Document


class Autosave(QObject):
    """The autosave writes each document's unsaved changes, and the experiment last worked on."""

    def __init__(self, parent: QObject, folder: Path, session: Session, banner: Banner) -> None:
        super().__init__(parent)
        self.folder, self._session, self._banner = folder.resolve(), session, banner
        self.path = self.folder / f"current{storage.SUFFIX}"
        self._changed: dict[Document, Experiment] = {}
        """The latest of each document that has changed since the last writing."""
        self._last_noted: dict[Document, Experiment] = {}
        self._last_current: Experiment | None = None
        self._stand_in = session.document
        """The first example, which is on the screen while the launch opens something else."""
        self._owed: dict[Document | Path, Callable[[], object]] = {}
        """The latest write for each document or file, until it succeeds. The writer owns it."""
        self._has_warned = self._is_failing = self._is_closed = False
        self._reasons_given: set[str] = set()
        # A thread of its own, because the worker may be busy for minutes and a disk can stall.
        self._writer = ThreadPoolExecutor(1, "descent-lab-autosave")
        self._timer = QTimer(self, singleShot=True, interval=DELAY)
        self._timer.timeout.connect(self._write_changes)
        self._retry = QTimer(self, interval=RETRY)
        self._retry.timeout.connect(self._try_again)
        self._retry.start()
        session.committed.connect(self._note_work)
        session.reworded.connect(self._note_work)
        session.saved.connect(self.note_change)
        session.overtaken.connect(self.keep_apart)
        self._unfinished: _Unfinished | None = None
        session.drafted.connect(self._keep_unfinished)
        session.committed.connect(self._forget_finished)

    def begin(self, experiment: Experiment | None, document: Document) -> None:
        """Open the experiment given, or else the one last worked on, if there is any."""
        self._writer.submit(remove_abandoned_drafts, self.folder)
        # An idle write, so that a folder which can't be made is pointed out before any work.
        self._submit(self.folder, lambda: None, self._session.snapshot())
        self._take_as_idle()
        kept = self._kept()
        if experiment:
            if kept:
                self._session.remember(kept)
            self._session.open(experiment, document, in_place=True)
        elif kept:

            def lose(error: InputError) -> None:
                self._session.failed.emit(self._set_aside(error, kept.document), *kept)

            self._session.opened.connect(self._take_as_idle, Qt.ConnectionType.SingleShotConnection)
            self._session.open(*kept, lose, in_place=True)

    def note_change(self) -> None:
        """Have what is on the screen written soon."""
        if not self._is_closed:
            # The document that is being left is written too, as another window on the same work
            # may have taken its file over.
            noted = {self._session.document: self._session.snapshot()}
            self._changed |= self._last_noted | noted
            self._last_noted = noted
            if not self._timer.isActive():
                self._timer.start()

    def _note_work(self, moment: Moment | None = None) -> None:
        self._has_warned = False  # there is more to lose than the last warning spoke of
        self.note_change()
        if moment:
            self._changed[moment.document] = moment.experiment

    def take_over(self, earlier: "Autosave") -> None:
        """Go on trying to write what a closed autosave could not."""
        self._writer.submit(self._owed.update, earlier._owed)

    def keep_apart(self, experiment: Experiment) -> None:
        """Keep a version that is not on the screen, such as an edit not yet proved usable."""
        self._keep_soon(Document(), experiment)

    def rescue(self, path: Path) -> Path | None:
        """Keep what is in a file before the work on screen replaces it, unless they are the same.

        Return the copy's path, or raise `InputError` if there can be none.
        """
        other, document = _loaded(path), Document()
        document.mark_safe(self._session.snapshot())
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            if other is None:
                return copy_aside(path, self.folder)
            if document.has_unsaved_changes(other):
                self._keep(document, other)
            return document.kept_at
        except (InputError, OSError) as error:
            text = tr(
                "{name} was changed elsewhere, and no copy of that version could be kept. "
                "Save under another name. {reason}",
                name=path.name,
                reason=error,
            )
            raise InputError(text) from None

    def is_all_kept(self) -> bool:
        """Write all that waits, and return whether every unsaved change is now on disk."""
        if self._is_closed:
            return True
        self.note_change()
        self._write_changes()
        self._writer.submit(self._write_owed).result()
        return not any(isinstance(key, Document) for key in self._owed)

    def unsaved(self) -> list[Unsaved]:
        """Return all experiments with unsaved changes, from any window, the latest first."""
        self._write_changes()
        return self._writer.submit(listed, self.folder).result()

    def discard(self, path: Path) -> None:
        """Delete an unsaved experiment. If it is on the screen, only more changes bring it back."""
        document = self._session.document
        if document.kept_at == path:
            document.mark_safe(self._session.snapshot())
            self._keep_soon(document, None)
        self._submit(path, partial(path.unlink, missing_ok=True))

    def close(self) -> None:
        """Write what is left, and wait for that."""
        if self._is_closed:
            return
        if self._session.is_ahead:
            self.keep_apart(self._session.experiment)
        self.is_all_kept()
        self._retry.stop()
        self._is_closed = True
        self._writer.shutdown()

    def _kept(self) -> Moment | None:
        if not self.path.is_file():
            return None
        document = Document()
        try:
            experiment, tables = storage.load(self.path), storage.read_document(self.path)
        except InputError as error:
            self._banner.complain(self._set_aside(error, document))
            return None
        if (path := path_for(tables, self.folder)).is_file():
            document = Document.unsaved(path)
        elif tables["format"] == 1 and not _is_plain_example(experiment):
            # Format 1 did not record whether the work had been saved.
            document = Document.unsaved(self._copy_aside())
        return Moment(experiment, document)

    def _set_aside(self, error: InputError, document: Document) -> InputError:
        """Keep what could not be brought back from being overwritten by what is shown instead."""
        document.kept_at = spare = document.kept_at or self._copy_aside()
        if spare is None:
            return error
        self._last_current = None
        text = tr("{reason}\nYour last experiment is safe in {path}.", reason=error, path=spare)
        error.args = (text,)
        return error

    def _copy_aside(self) -> Path | None:
        try:
            return copy_aside(self.path, self.folder)
        except (InputError, OSError):
            return None

    def _take_as_idle(self) -> None:
        """Leave the next launch to other windows, until the user does something in this one."""
        self._last_current = self._session.snapshot()

    def _write_changes(self) -> None:
        self._timer.stop()
        changed, self._changed = self._changed, {}
        for document, experiment in changed.items():
            is_unsaved = document.has_unsaved_changes(experiment)
            self._keep_soon(document, experiment if is_unsaved else None)
        session, current = self._session, self._session.snapshot()
        is_launching = session.document is self._stand_in and session.is_opening
        if current != self._last_current and not is_launching:
            self._last_current = current
            self._submit(self.path, partial(storage.save, current, self.path), current)

    def _keep_unfinished(self) -> None:
        draft, shown = self._session.draft, self._session.snapshot()
        if draft is None or not _table_text(draft.experiment):
            return
        before = _table_text(shown) if draft.document is self._session.document else None
        if self._unfinished is None or self._unfinished[:2] != (draft.document, before):
            self._unfinished = _Unfinished(draft.document, before, Document())
        if _table_text(draft.experiment) != before:
            self._keep_soon(self._unfinished.apart, draft.experiment)

    def _forget_finished(self) -> None:
        unfinished, session = self._unfinished, self._session
        if unfinished is None or unfinished.document is not session.document:
            return
        if _table_text(session.snapshot()) != unfinished.text_before:
            # Removed first, as the finished table may well be kept under the same name.
            self._keep_soon(unfinished.apart, None)
            self._unfinished = None

    def _keep(self, document: Document, experiment: Experiment | None) -> None:
        """Store a document's unsaved work, if it has any, in place of its version before."""
        before, path = document.kept_at, None
        if experiment:
            tables = storage.to_document(experiment, self.folder)
            path = path_for(tables, self.folder)
            if path != before or not path.is_file():
                storage.write_document(tables, path)
        document.kept_at = path
        if before and before != path:
            with suppress(OSError):
                before.unlink()

    def _keep_soon(self, document: Document, experiment: Experiment | None) -> None:
        self._submit(document, partial(self._keep, document, experiment), experiment)

    def _submit(
        self, key: Document | Path, write: Callable[[], object], content: Experiment | None = None
    ) -> None:
        """Have the writer do this in place of what it owes for `key`, which may be a deletion."""

        def owe() -> None:
            self._owed.pop(key, None)
            if content is None:
                with suppress(OSError):
                    write()
                return
            try:
                storage.to_document(content, self.folder)
            except InputError as error:  # Python's functions, say, which no later try would mend
                has_words = content.notes or content.analysis or content.conclusion
                is_work = has_words or content.source.kind != "functions"  # or its program has all
                if is_work and str(error) not in self._reasons_given:
                    self._reasons_given.add(str(error))
                    self._warn(error)
                return
            self._owed[key] = write
            self._write_owed()

        if not self._is_closed:
            self._writer.submit(owe)

    def _try_again(self) -> None:
        if self._owed:
            self._writer.submit(self._write_owed)

    def _write_owed(self) -> None:
        for key, write in list(self._owed.items()):
            try:
                self.folder.mkdir(parents=True, exist_ok=True)
                write()
                del self._owed[key]
            except (InputError, OSError) as error:
                if not self._has_warned:
                    self._warn(error)
                self._has_warned = self._is_failing = True
        if self._is_failing and not self._owed:
            self._has_warned = self._is_failing = False
            self._banner.good_news.emit(tr("Unsaved work is being kept again."))

    def _warn(self, error: Exception) -> None:
        text = tr("This work won't be back at the next launch. {reason}", reason=error)
        self._banner.bad_news.emit(text)


def _table_text(experiment: Experiment) -> str:
    return experiment.data.pasted if experiment.data else ""


def _is_plain_example(experiment: Experiment) -> bool:
    if experiment.example not in examples.EXAMPLES:
        return False
    document = Document()
    document.mark_safe(examples.example(experiment.example))
    return not document.has_unsaved_changes(experiment)
