"""The variables that files hold, by the names that the user picks them with."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True, eq=False)
class Variable:
    name: str
    shape: tuple[int, ...]
    kind: str
    values: Any = None

    @property
    def usable(self) -> bool:
        return self.values is not None

    @property
    def preview(self) -> str:
        return ""

    @property
    def columns(self) -> tuple[str, ...]:
        return ()


@dataclass(frozen=True, eq=False)
class Workspace:
    variables: dict[str, Variable]
