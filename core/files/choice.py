"""Which variables make A and b."""

from dataclasses import dataclass

from descent_lab.core.errors import InputError
from descent_lab.core.files.workspace import Workspace

GENERATED = "(generated)"


@dataclass(frozen=True)
class Choice:
    matrix: tuple[str, ...] = ()
    target: str = ""
    intercept: bool | None = None
    degree: int = 1
    transpose: bool = False


class Ambiguous(InputError):
    def __init__(self, reason: str, workspace: Workspace, suggestion: Choice) -> None:
        super().__init__(reason)
        self.reason, self.workspace, self.suggestion = reason, workspace, suggestion
