"""Makes a solver of a plain generator function."""

import inspect
import time
from collections.abc import Callable, Generator, Iterator
from contextlib import AbstractContextManager, closing, nullcontext
from dataclasses import dataclass, field, make_dataclass
from functools import cached_property, partial
from pathlib import Path
from types import GeneratorType
from typing import Any, ClassVar

import numpy as np
from typing_extensions import override

from descent_lab.core.basics.arrays import Array
from descent_lab.core.basics.language import Words, tr, tr_lazy
from descent_lab.core.basics.settings import values_of
from descent_lab.core.basics.stored import Table, without_none
from descent_lab.core.problems.objective import Objective
from descent_lab.core.problems.problem import Problem
from descent_lab.core.user_solvers.keywords import keywords_of
from descent_lab.core.user_solvers.problem import OwnProblem
from descent_lab.core.user_solvers.solver import Feed, Origin, OwnSolver, Step
from descent_lab.core.user_solvers.supervision import Fault, Supervised, place

PATIENCE = 10.0
"""The seconds that one step may take, beyond the time of a thousand gradients."""
_DOUBLE = np.dtype(float)
_FINISHED = tr_lazy("the function returned")

Function = Callable[..., Any]
Surroundings = Callable[[], AbstractContextManager[None]]


@dataclass(frozen=True)
class FunctionSolver(OwnSolver):
    """Its steps are what a function yields. `solver_of` makes one for each function."""

    function: ClassVar[Function]
    filename: ClassVar[str]
    first_line: ClassVar[int | None] = None
    surroundings: ClassVar[Surroundings] = nullcontext
    """What must hold for as long as the function runs."""

    @override
    def feed(self, problem: Problem, start: Array, objectives: Iterator[Objective]) -> Feed:
        began = time.perf_counter()
        with np.errstate(all="ignore"):
            problem.objective.gradient(start)
        patience = PATIENCE + 1000 * (time.perf_counter() - began)
        steps = self._steps(OwnProblem(problem), start.copy(), objectives)
        return Feed(start, Supervised(steps, self.filename, patience, self.first_line), _FINISHED)

    def _steps(
        self, problem: OwnProblem, x: Array, objectives: Iterator[Objective]
    ) -> Generator[Step]:
        shape, has_yielded = x.shape, False
        problem._objective = next(objectives)
        generator: Any = type(self).function(problem, x, **without_none(values_of(self)))
        if type(generator) is not GeneratorType:
            raise self._fault(tr_lazy("the function has no yield"))
        with type(self).surroundings(), closing(generator):
            for x in generator:
                if type(x) is not np.ndarray or x.shape != shape or x.dtype is not _DOUBLE:
                    x = self._converted(x, shape, generator)
                has_yielded = True
                # The copy keeps this step from a solver that goes on to change x in place.
                yield x.copy(), problem._f_calls, problem._gradient_calls, problem._hessian_calls
                problem._objective = next(objectives)
        if not has_yielded:
            raise self._fault(tr_lazy("the function returned before its first yield"))

    def _converted(self, value: Any, shape: tuple[int, ...], generator: Any) -> Array:
        """Return a list, a tensor or the like as an iterate, or say why it is none."""
        try:
            x = np.array(np.asarray(value), ndmin=1)
        except (ValueError, TypeError, RuntimeError):
            x = np.array(None)
        if x.dtype.kind in "iuf" and x.shape == shape:
            return x.astype(float)
        if x.dtype.kind in "iuf":
            words = tr_lazy("it yields shape {got}, but x has shape {due}", got=x.shape, due=shape)
        else:
            kind = x.dtype.name if x.dtype.kind in "bc" else type(value).__name__
            words = tr_lazy("it yields {kind}, where x alone, in real numbers, is due", kind=kind)
        while inspect.isgenerator(generator.gi_yieldfrom):
            generator = generator.gi_yieldfrom
        raise self._fault(words, place(generator.gi_code.co_filename, generator.gi_frame.f_lineno))

    def _fault(self, words: Words, where: Words | None = None) -> Fault:
        where = where or place(self.filename, self.first_line)
        return Fault(tr_lazy("{place}: {error}", place=where, error=words))


def defining(function: Function) -> Any:
    """Return the function that was written, under any decorators and partial applications."""
    function = inspect.unwrap(function)
    return defining(function.func) if isinstance(function, partial) else function


def solver_of(
    function: Function, name: str, surroundings: Surroundings = nullcontext
) -> type[FunctionSolver]:
    written = defining(function)
    code = getattr(written, "__code__", None)
    # A keyword may be called `step` or `name`, so its field can't have the same name.
    fields = [
        (f"keyword_{key}", Any, field(default=default, metadata={"setting": spec, "key": key}))
        for key, (spec, default) in keywords_of(function).items()
    ]
    summary = " ".join((inspect.getdoc(written) or "").partition("\n\n")[0].split())
    attributes = {
        "name": name,
        "title": name,
        "help": summary or tr_lazy("Your own solver."),
        "function": staticmethod(function),
        "surroundings": staticmethod(surroundings),
        "filename": code.co_filename if code else name,
        "first_line": code.co_firstlineno if code else None,
    }
    return make_dataclass(
        "UsersSolver", fields, bases=(FunctionSolver,), namespace=attributes, frozen=True
    )


def failing_solver(name: str, reason: Words) -> type[FunctionSolver]:
    """Return the solver class that stands for a function that can't be had, and fails at once."""

    def fail(problem: object, x: object) -> None:
        raise Fault(reason)

    return solver_of(fail, name)


@dataclass(frozen=True)
class GivenFunction(Origin):
    """A given function was passed from Python. Code is never saved, so it reopens as None."""

    function: Function | None
    name: str

    @cached_property
    def _kind(self) -> type[FunctionSolver]:
        if self.function is None:
            return failing_solver(self.name, "")
        return solver_of(self.function, self.name)

    @override
    def kind(self, name: str) -> type[FunctionSolver]:
        return self._kind

    @override
    def to_table(self, folder: Path) -> Table:
        return {"given_from_python": True}

    @override
    def obstacle(self, problem: Problem) -> str | None:
        if self.function is None:
            return tr("It was given from Python, and code is never saved. Put it in a file.")
        return None
