"""Which variables make A and b, and the question to ask when a file doesn't make that plain."""

import re
from dataclasses import dataclass

from descent_lab.core.basics.errors import InputError
from descent_lab.core.files.workspace import GENERATED, Workspace

__all__ = ["GENERATED", "Ambiguous", "Choice"]


@dataclass(frozen=True)
class Choice:
    """Whatever is empty or None is decided from the data."""

    matrix: tuple[str, ...] = ()
    target: str = ""
    intercept: bool | None = None
    degree: int = 1
    transpose: bool = False

    @property
    def summary(self) -> str:
        names = ", ".join(self.matrix[:6]) + ", …" * (len(self.matrix) > 6)
        target = "a generated b" if self.target == GENERATED else self.target
        return f"{target or '?'} against {names or '?'}"


class Ambiguous(InputError):
    """The user has to choose. `reason` says why, and the full text is for the command line."""

    def __init__(
        self, reason: str, workspace: Workspace, suggestion: Choice, advice: str = ""
    ) -> None:
        self.reason, self.workspace, self.suggestion = reason, workspace, suggestion
        example = f", for example:\n  {as_options(suggestion)}" if suggestion.matrix else "."
        super().__init__(
            f"{reason} {advice}".strip() + f"\n\n{workspace.listing()}\n\n"
            f"Choose A with --matrix NAME,… and b with --target NAME{example}"
        )

    @property
    def headline(self) -> str:
        return self.reason


def as_options(choice: Choice) -> str:
    def quoted(text: str) -> str:
        return text if re.fullmatch(r"[\w.:,]+", text) else f'"{text}"'

    options = f"--matrix {quoted(','.join(choice.matrix[:12]))} --target {quoted(choice.target)}"
    return options + " --transpose" * choice.transpose
