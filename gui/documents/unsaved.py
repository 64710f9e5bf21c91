"""Stores the experiments with unsaved changes, for every window and every launch.

Each is a file that is named after its content. So two windows never write over each other's work,
and the same work is stored once.
"""

import hashlib
import json
import tomllib
from contextlib import suppress
from datetime import datetime
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from descent_lab.core.basics.atomic import replacing
from descent_lab.core.basics.errors import InputError
from descent_lab.core.basics.language import tr
from descent_lab.core.basics.stored import Table
from descent_lab.core.experiment import storage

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
            if path.name.startswith(_UNOPENED) and not _loads(path):
                title = tr("Could not be opened: {title}", title=title or tr("Untitled"))
            found.append(Unsaved(path, title, notes, changed))
    return sorted(found, key=lambda unsaved: unsaved.changed, reverse=True)


def _loads(path: Path) -> bool:
    with suppress(InputError):
        return storage.load(path) is not None
    return False


def _first_keys(path: Path) -> Table:
    """Return the format, the title and the notes, without parsing the data that may follow."""
    with path.open(encoding="utf-8", errors="replace") as file:
        try:
            return tomllib.loads("".join(islice(file, 3)))
        except tomllib.TOMLDecodeError:
            return {}
