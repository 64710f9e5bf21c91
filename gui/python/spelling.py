"""Writes a remedy as a line of Python, in the names that the calling program uses."""

import ast
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from types import FrameType
from typing import Any

import numpy as np

from descent_lab.core.diagnosis.verdict import Remedy

_LONGEST_LITERAL = 300


class Code(str):
    """An argument that is already written as Python."""


class Call:
    """The arguments of a call to `run`, and the variables that held them."""

    def __init__(self, caller: FrameType) -> None:
        variables = {**caller.f_globals, **caller.f_locals}.items()
        self._names = {id(value): name for name, value in variables if not name.startswith("_")}
        self._module = self._names.get(id(sys.modules["descent_lab"]))
        self._arguments: dict[str | int, Any] = {}

    def name_of(self, value: Any) -> str | None:
        """Return the caller's variable that holds a value, or its method."""
        if (owner := getattr(value, "__self__", None)) is not None and id(owner) in self._names:
            return f"{self._names[id(owner)]}.{value.__name__}"
        return None if isinstance(value, str | int | float) else self._names.get(id(value))

    def note(self, data: Sequence[Any], keywords: Mapping[str, Any]) -> "Call":
        """Keep the arguments that describe the problem and the start."""
        given: list[tuple[str | int, Any]] = [*enumerate(data), *keywords.items()]
        for key, value in given:
            if value is not None and key not in ("solver", "solvers", "stop", "iterates"):
                self._arguments[key] = Code(name) if (name := self.name_of(value)) else value
        return self

    def mending(self, remedy: Remedy, has_batches: bool) -> str:
        """Return the line that runs a remedy. It needs the verdict if an argument has no name."""
        texts = {key: _written(value) for key, value in self._arguments.items()}
        if None in texts.values() or has_batches or "seed" in texts:  # which a remedy may undo
            return "verdict.mend()"
        start = texts.pop("start", None) or '"default"'
        problem = (
            f"{key}={text}" if isinstance(key, str) else f"{text}" for key, text in texts.items()
        )
        settings = ",".join(f"{key}={str(value).lower()}" for key, value in remedy.settings.items())
        solver = f"{remedy.solver}:{settings}" if settings else remedy.solver
        running = f'start={start}, solvers="{solver}", stop={{"steps": {remedy.steps}}}'
        module = self._module or "import descent_lab as dl; dl"  # not words
        return f"{module}.run({', '.join(problem)}, {running})"


def _written(value: Any) -> str | None:
    if isinstance(value, Code):
        return value
    is_short = isinstance(value, np.ndarray) and value.size < _LONGEST_LITERAL
    text = repr(value.tolist() if is_short else value)
    with suppress(ValueError, SyntaxError):
        if len(text) <= _LONGEST_LITERAL:
            ast.literal_eval(text)
            return text
    return None
