"""The description from which a problem is built, saved and loaded."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar, Self

from descent_lab.core.basics.errors import InputError, Progress
from descent_lab.core.basics.language import Words, tr
from descent_lab.core.basics.settings import read_settings, settings_of
from descent_lab.core.basics.stored import Table, setting_values
from descent_lab.core.problems.problem import Problem
from descent_lab.core.sources.modifier import Modifier


@dataclass(frozen=True)
class Source(ABC):
    """A source is an immutable, hashable description of a problem.

    Fields that are declared with `setting` get their controls and are saved without more code.
    A source with other fields overrides `to_table` and `from_table`. List it in
    `catalogue.SOURCES`, so that saved experiments can name it.
    """

    kind: ClassVar[str]
    """Its name in saved experiments."""
    why_unsaved: ClassVar[Words] = ""

    @abstractmethod
    def build(self, progress: Progress) -> Problem:
        """Make the problem, or raise `InputError`."""

    def build_with(
        self, modifiers: tuple[Modifier, ...], progress: Progress
    ) -> tuple[Problem, Self]:
        """Make the problem with the modifiers that shape data, and settle what was left open."""
        if modifiers:
            raise InputError(tr("“{name}” only applies to data.", name=modifiers[0].title))
        return self.build(progress), self

    @property
    def size(self) -> int | None:
        """Return the number of unknowns, where it is known unbuilt. This is an optional part."""
        return None

    @property
    def held(self) -> dict[str, float]:
        """Return the names that are held at a value, each of which is a slider."""
        return {}

    def holding(self, name: str, value: float | None) -> Self:
        """Return the source with a name held at this value, or with None let go."""
        raise InputError(tr("--fixed holds a name of a typed formula or of a model."))

    @property
    def paths(self) -> tuple[Path, ...]:
        """Return the files on disk that building the problem reads."""
        return ()

    def to_table(self, folder: Path) -> Table:
        return setting_values(self)

    @classmethod
    def from_table(cls, table: Table, folder: Path) -> Self:
        """Return the source that `to_table` saved, or raise `InputError`."""
        return cls(**read_settings(settings_of(cls), table, cls.kind))
