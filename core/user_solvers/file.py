"""Loads a file of solvers, which is the only code that the app ever runs."""

import atexit
import hashlib
import inspect
import re
import textwrap
from collections.abc import Callable, Generator, Mapping
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field, replace
from functools import cache
from io import BytesIO
from pathlib import Path
from tokenize import detect_encoding
from typing import NamedTuple, Self

from typing_extensions import override

from descent_lab.core.basics.atomic import replacing, scratch_folder
from descent_lab.core.basics.errors import InputError, Progress
from descent_lab.core.basics.language import Words, tr, tr_lazy
from descent_lab.core.basics.stored import Table, as_text
from descent_lab.core.problems.problem import Problem
from descent_lab.core.sources.data_file import DataFile
from descent_lab.core.user_solvers.function import (
    FunctionSolver,
    defining,
    failing_solver,
    solver_of,
)
from descent_lab.core.user_solvers.imports import Imports, code_in, source_of
from descent_lab.core.user_solvers.solver import Origin
from descent_lab.core.user_solvers.supervision import Supervised

SUFFIX = ".py"
LOADING_PATIENCE = 30.0
"""Longer than for a step, since a first import of a large library is slow."""
MAX_MODULES = 50
_MODULE_PATH = re.compile(r'(?:\w+/){0,5}[^\\/:*?"<>|\0-\x1f]{1,120}\.py', re.IGNORECASE)

Solvers = Mapping[str, type[FunctionSolver]]
_failing = cache(failing_solver)


class Loaded(NamedTuple):
    """What came of running one version of a file."""

    sources: Mapping[Path, bytes | None]
    """Its own content and that of the modules beside it, which grows with each late import."""
    solvers: Solvers
    """After a failure, those of the last version that ran."""
    failure: Words | None = None


@dataclass(frozen=True)
class SolverFile(Origin):
    """A solver file offers its public generator functions, once the user has agreed to run it."""

    path: Path
    is_allowed: bool = field(default=False, compare=False)
    """Never saved, so that no experiment from disk can agree on the user's behalf."""
    loaded: Loaded | None = field(default=None, compare=False, repr=False)
    is_carried: bool = False
    """Whether it is saved inside a hand-in. Its `path` is then in a temporary folder of its own."""
    apart: Callable[..., Loaded] | None = field(default=None, compare=False, repr=False)
    """What runs a student's file in another process. With that, it is never loaded in this one."""

    @classmethod
    def unpacked(cls, texts: Table) -> Self:
        """Return the first of these files, written with the rest where they can be reviewed."""
        folder = _scratch() / hashlib.sha256(repr(texts).encode()).hexdigest()[:16]
        try:
            if not 0 < len(texts) <= MAX_MODULES or not all(map(_MODULE_PATH.fullmatch, texts)):
                raise ValueError
            for name, text in texts.items():
                encoding, _ = detect_encoding(BytesIO(as_text(text, name).encode()).readline)
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                (folder / name).write_bytes(text.encode(encoding))
        except (ValueError, SyntaxError, LookupError, OSError):
            message = tr("Code must be 1 to {most} .py files with plain names.", most=MAX_MODULES)
            raise InputError(message) from None
        return cls(folder / next(iter(texts)), is_carried=True)

    def texts(self) -> dict[str, str]:
        """Return its code and then that of the modules that it imports from beside it, by name."""
        folder, found = self.path.parent, dict[str, str]()
        beside = sorted(folder.rglob(f"*{SUFFIX}")) if self.is_carried else self.paths[1:]
        for path in (self.path, *filter(Path.is_file, filter(is_solver_file, beside))):
            name = path.relative_to(folder) if path.is_relative_to(folder) else Path(path.name)
            found.setdefault(name.as_posix(), code_in(path))
        return found

    def copy_its_modules(self, folder: Path) -> None:
        """Put the modules that it imports in a folder, unless that has files of their names."""
        for name in list(self.texts())[1:]:
            if not (path := folder / name).exists():
                with suppress(OSError):  # writing will say why
                    path.parent.mkdir(parents=True, exist_ok=True)
                with replacing(path) as draft:
                    draft.write_bytes((self.path.parent / name).read_bytes())

    def carried(self) -> Self:
        """Return a copy to be saved inside a hand-in. No file goes in that the user never chose."""
        if not (self.is_allowed or self.is_carried):
            raise InputError(tr("Review and run {file} first, or remove it.", file=self.path.name))
        return self if self.is_carried else self.unpacked(self.texts())

    @override
    def kind(self, name: str) -> type[FunctionSolver]:
        if self.loaded is None:
            return _failing(name or self.path.name, "")
        if self.loaded.failure or name not in self.loaded.solvers:
            missing = tr_lazy(
                "{file} has no generator function {name}", file=self.path.name, name=name
            )
            return _failing(name, self.loaded.failure or missing)
        return self.loaded.solvers[name]

    @override
    def to_table(self, folder: Path) -> Table:
        if self.is_carried:
            return {"code": self.texts()}
        table = DataFile(self.path).to_table(folder)
        return {"file": table["path"]} if "path" in table else table

    @property
    @override
    def paths(self) -> tuple[Path, ...]:
        return tuple(dict.fromkeys([self.path, *(self.loaded.sources if self.loaded else ())]))

    @override
    def has_changed(self) -> bool:
        sources = dict(self.loaded.sources) if self.loaded else {}
        return any(source_of(path) != source for path, source in sources.items())

    @override
    def obstacle(self, problem: Problem) -> str | None:
        if self.is_allowed:
            return None
        return tr("It is code in {file}, which runs only if you agree.", file=self.path.name)

    def as_it_is_now(self, progress: Progress) -> Self:
        """Return the file with its present content loaded, if the user has agreed to that."""
        if not self.is_allowed or (self.loaded and not self.has_changed()):
            return self
        imports, earlier = Imports(self.path), self.loaded.solvers if self.loaded else {}
        loading = Supervised(_load(imports, self.path), str(self.path), LOADING_PATIENCE)
        try:
            while not (found := loading.take(1)) and not loading.is_spent:
                progress(tr("Running {place}", place=loading.whereabouts()), None)
        finally:
            loading.stop()
        solvers = found[0] if found else earlier
        return replace(self, loaded=Loaded(imports.sources, solvers, loading.failure))


@cache
def _scratch() -> Path:
    stack = ExitStack()
    atexit.register(stack.close)
    return stack.enter_context(scratch_folder()).resolve()


def is_solver_file(path: Path) -> bool:
    return path.suffix.lower() == SUFFIX


def _load(imports: Imports, path: Path) -> Generator[Solvers]:
    yield {
        name: solver_of(value, name, imports.in_use)
        for name, value in vars(imports.run()).items()
        if not name.startswith("_") and _is_generator_of(value, path)
    }


def _is_generator_of(value: object, path: Path) -> bool:
    if not callable(value) or not inspect.isgeneratorfunction(written := defining(value)):
        return False
    return inspect.getfile(written) == str(path)


_CODE = """\
def my_descent(problem, x, rate=1.0):
    while True:
        g = problem.grad(x)
        alpha = rate
{search}
        while problem.f(x - alpha * g) > problem.f(x) - 0.5 * alpha * (g @ g) and alpha > 0:
            alpha /= 2
        x = x - alpha * g
{record}
        yield x
"""  # not words


def template() -> str:
    """Return a working solver, with comments in the user's language."""
    paragraphs = (
        tr("A solver for Descent Lab. Save this file, and it runs again."),
        tr(
            "Each generator function here is one solver. It gets the problem and the start x, a "
            "NumPy vector, and yields x after each step. The stopping rules end it. Its keyword "
            "defaults become sliders. Begin a helper's name with an underscore."
        ),
    )
    parts = {
        "problem.f(x)": tr("the objective"),
        "problem.grad(x)": tr("its gradient"),
        "problem.hessian(x)": tr("its second derivatives, where the problem has them"),
        "problem.A, problem.b": tr("the matrix and the vector of a linear problem"),  # not words
    }
    heading = "\n#\n".join(map(_comment, paragraphs))
    listing = "\n".join(f"#   {name:<23}{meaning}" for name, meaning in parts.items())
    code = _CODE.format(
        search=_comment(tr("Halve the step until f falls enough."), 8),
        record=_comment(tr("Yield after the update. The start is recorded for you."), 8),
    )
    return f"{heading}\n#\n{listing}\n\n\n{code}"


def _comment(text: str, indent: int = 0) -> str:
    lead = " " * indent + "# "
    return textwrap.fill(text, 88, initial_indent=lead, subsequent_indent=lead)
