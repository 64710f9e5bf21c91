"""Names a data file in an experiment, finds it again, or carries it inside."""

import base64
import hashlib
import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import Self

import descent_lab.data
from descent_lab.core.basics.atomic import file_stamp, replacing, scratch_folder
from descent_lab.core.basics.errors import InputError, Progress
from descent_lab.core.basics.language import tr
from descent_lab.core.basics.stored import Table, as_count, as_text, take, take_required

SHIPPED = Path(descent_lab.data.__file__).parent.resolve()
MAX_EMBEDDED_BYTES = 20_000_000


class MissingFile(InputError):
    """A data file is neither where the experiment says nor beside the experiment."""

    def __init__(self, path: Path) -> None:
        super().__init__(
            tr("There is no file {path}. It may have been moved or renamed.", path=path)
        )
        self.path = path


@dataclass(frozen=True)
class DataFile:
    """A data file lies on disk at `path`, or is embedded in the experiment as `content`.

    Arrays that never were in a file are embedded as the bytes of one:

        DataFile(Path("arrays.npz"), content=buffer.getvalue())
    """

    path: Path
    """Of an embedded file, only the name."""
    sha256: str = ""
    """Of the content that was last read. Empty until the file is first read."""
    size: int | None = None
    """Of that content. It spares reading the other files when this one is looked for."""
    content: bytes | None = field(default=None, repr=False)
    beside: Path | None = field(default=None, compare=False)
    """The folder of the experiment that named it, until the file has been found."""

    @property
    def is_too_large_to_embed(self) -> bool:
        """Say whether it is an array from Python that has to be saved as a file of its own."""
        return len(self.content or b"") > MAX_EMBEDDED_BYTES

    def written_in(self, folder: Path) -> Self:
        """Write embedded content as a file in `folder`, and return that file."""
        assert self.content is not None
        with suppress(OSError):  # writing will say why
            folder.mkdir(exist_ok=True)
        with replacing(path := folder / self.path.name) as draft:
            draft.write_bytes(self.content)
        return type(self)(path, hashlib.sha256(self.content).hexdigest(), len(self.content))

    def to_table(self, folder: Path) -> Table:
        """Return the keys that save this file in an experiment that lies in `folder`."""
        if self.is_too_large_to_embed:
            raise InputError(
                tr("{name} is too large to be kept unless it is saved.", name=self.path)
            )
        if self.content is not None:
            packed = base64.b64encode(zlib.compress(self.content, 1)).decode()
            return {"name": self.path.name, "content": packed}
        path = self.path.parent.resolve() / self.path.name
        if path.parent == SHIPPED:
            return {"shipped": path.name}
        if path.drive == folder.drive:
            path = Path(os.path.relpath(path, folder))
        table = {"path": path.as_posix(), "sha256": self.sha256}
        return table if self.size is None else {**table, "size": self.size}

    @classmethod
    def from_table(cls, table: Table, folder: Path) -> Self:
        if "shipped" in table:
            return cls(SHIPPED / take_required(table, "shipped", _as_path).name)
        if "content" in table:
            name = Path(take_required(table, "name", _as_path).name)
            return cls(name, content=_unpacked(take_required(table, "content", as_text)))
        path = Path(os.path.realpath(folder / take_required(table, "path", _as_path)))
        checksum, size = take(table, "sha256", as_text, ""), take(table, "size", as_count, None)
        return cls(path, checksum, size, beside=folder)

    def embedded(self) -> Self:
        """Return the file with its content inside, or refuse if that is not what was last read."""
        if self.content is not None:
            return self
        name = self.path.name
        try:
            with self.path.open("rb") as file:
                content = file.read(MAX_EMBEDDED_BYTES + 1)
        except FileNotFoundError:
            raise MissingFile(self.path) from None
        except OSError as error:
            raise InputError(
                tr("Could not read {name}: {reason}.", name=name, reason=error.strerror)
            ) from error
        if len(content) > MAX_EMBEDDED_BYTES:
            raise InputError(
                tr(
                    "{name} is over {limit} MB, which is too large to go inside an experiment. "
                    "Hand it out in the same folder instead.",
                    name=name,
                    limit=MAX_EMBEDDED_BYTES // 10**6,
                )
            )
        if self.sha256 not in ("", hashlib.sha256(content).hexdigest()):
            raise InputError(tr("{name} has just changed on disk. Try again.", name=name))
        return type(self)(Path(name), content=content)

    def found(self, progress: Progress) -> Self:
        """Return the file where it is now: where it was, or beside the experiment by checksum."""
        if self.beside is None:
            return self
        namesake = self.beside / self.path.name
        candidates = [self.path, namesake]
        if file_stamp(self.path):
            # A file that has changed is followed, so a backup under another name must not win.
            if namesake == self.path:
                candidates = []
        elif self.sha256:
            with suppress(OSError):
                candidates += sorted(filter(self._is_worth_a_look, self.beside.iterdir()))
        for path in candidates:
            progress(tr("Looking for {name}", name=self.path.name), None)
            if self._is_at(path):
                return replace(self, path=path, beside=None)
        return replace(self, beside=None)

    def stamp(self) -> object:
        """Return a value that differs whenever the content may."""
        if self.content is not None:
            return self.path, self.content
        if (stamp := file_stamp(self.path)) is None:
            raise MissingFile(self.path)
        return self.path, stamp

    def has_changed(self) -> bool:
        """Return whether the file is gone, or holds other content than was last read."""
        return self.content is None and not self._is_at(self.path)

    def as_it_is_now(self) -> Self:
        """Return the file with the checksum and the size of its present content."""
        if self.content is not None:
            return self
        try:
            if self.path.is_file():  # reading a pipe would never end
                return type(self)(self.path, _checksum(self.path), self.path.stat().st_size)
        except OSError:
            pass  # the reader says why
        return self

    @contextmanager
    def on_disk(self) -> Iterator[Path]:
        """Yield a path at which a reader finds the content."""
        if self.content is None:
            yield self.path
            return
        with scratch_folder() as folder:
            (folder / self.path.name).write_bytes(self.content)
            yield folder / self.path.name

    def _is_worth_a_look(self, path: Path) -> bool:
        # Without a size to go by, every file in a folder of downloads would be read whole.
        return self.size is not None or path.suffix.lower() == self.path.suffix.lower()

    def _is_at(self, path: Path) -> bool:
        """Return whether a file matches all that is known of this one's content."""
        try:
            is_likely = path.is_file() and self.size in (None, path.stat().st_size)
            return is_likely and (not self.sha256 or _checksum(path) == self.sha256)
        except OSError:
            return False


def _as_path(value: object, key: str) -> Path:
    text = as_text(value, key)
    if "\0" in text or Path(text).name in ("", ".."):
        raise InputError(tr("{key} must name a file, not “{value}”.", key=key, value=text[:60]))
    return Path(text)


def _unpacked(packed: str) -> bytes:
    unpacker = zlib.decompressobj()
    with suppress(ValueError, zlib.error):
        content = unpacker.decompress(base64.b64decode(packed), MAX_EMBEDDED_BYTES + 1)
        if unpacker.eof:
            return content
    raise InputError(tr("The data inside it is cut short or damaged."))


def _checksum(path: Path) -> str:
    return _checksum_at(path, file_stamp(path))


@lru_cache(maxsize=64)
def _checksum_at(path: Path, stamp: object) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
