"""Makes a solver of a plain generator function."""

import inspect
import math
import time
from collections.abc import Callable, Generator, Iterator
from contextlib import AbstractContextManager, closing, nullcontext, suppress
from dataclasses import dataclass, field, make_dataclass
from functools import cached_property, partial
from numbers import Integral, Real
from pathlib import Path
from types import GeneratorType
from typing import Any, ClassVar

import numpy as np
from typing_extensions import override

from descent_lab.core.basics.arrays import EPSILON, Array, Matrix
from descent_lab.core.basics.language import Words, tr, tr_lazy
from descent_lab.core.basics.settings import Number, Setting, Switch, Text, values_of
from descent_lab.core.basics.stored import Table, without_none
from descent_lab.core.problems.objective import Objective, Part
from descent_lab.core.problems.problem import Problem
from descent_lab.core.user_solvers.solver import Feed, Origin, OwnSolver, Step
from descent_lab.core.user_solvers.supervision import Fault, Supervised, place

_ANY_NUMBER = Number("", "")


class KeywordNumber(Number):
    """Its range only shapes its slider, since the user's code may take any value."""

    @property
    @override
    def allowed(self) -> str:
        return _ANY_NUMBER.allowed

    @override
    def convert(self, value: Any) -> float:
        number = _ANY_NUMBER.convert(value)
        return int(number) if self.whole and number.is_integer() else number

    @override
    def warp(self, values: Any) -> Any:
        return super().warp(min(values, 1 - EPSILON) if self.is_fraction else values)


class KeywordValue(Text):
    """It has no default to show its type, so what is typed decides."""

    allowed = tr_lazy("a number, true, false or text")

    @override
    def convert(self, value: Any) -> Any:
        if isinstance(value, str):
            for convert in (int, _ANY_NUMBER.convert, Switch("", "").convert):
                with suppress(ValueError):
                    return convert(value)
        return value


def keywords_of(function: Callable[..., Any]) -> dict[str, tuple[Setting, Any]]:
    """Return the setting and the default of each parameter after the problem and the start."""
    found = {}
    for parameter in list(inspect.signature(function).parameters.values())[2:]:
        default = None if parameter.default is parameter.empty else parameter.default
        is_named = parameter.kind in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY)
        if is_named and (declared := _declared(parameter.name, default)):
            found[parameter.name] = declared
    return found


def _declared(name: str, default: Any) -> tuple[Setting, Any] | None:
    help = tr_lazy("Your function's keyword {name}.", name=name)
    match default:
        case bool():
            return Switch(name, help), default
        case str():
            return Text(name, help), default
        case None:
            return KeywordValue(name, help), None
        case Integral():
            count = int(default)
            low, high = sorted((1 if count > 0 else 0, 4 * count + 6))
            return KeywordNumber(name, help, min(low, count), high, whole=True), count
        case Real() if math.isfinite(value := float(default)):
            if 0.8 <= value < 1:  # most likely a momentum, for which 0.99 and 0.999 differ greatly
                return KeywordNumber(name, help, 0, 1, excluded=(1,)), value
            if value > 0:
                return KeywordNumber(name, help, 0, logarithmic=True), value
            return KeywordNumber(name, help, 2 * value, -2 * value or 1.0), value
    return None


class OwnProblem:
    """All that a user's solver sees, and x* can't be read from any of it.

    A part that the problem lacks raises `AttributeError`, so `hasattr` tests for it. Every array
    is the solver's own copy, so one that changes an array harms no other run.
    """

    def __init__(self, problem: Problem) -> None:
        self._objective: Objective = problem.objective
        """That of the step being taken, which with mini-batches is another each time."""
        self._shape = (problem.size,)
        self._system = (system.a, system.b) if (system := problem.linear) else None
        self._f_calls = self._gradient_calls = self._hessian_calls = 0

    def f(self, x: Any) -> float:
        """Return the objective at x."""
        self._f_calls += 1
        return float(self._objective.value(self._point(x)))

    def grad(self, x: Any) -> Array:
        """Return the gradient at x, without any lasso term."""
        self._gradient_calls += 1
        return self._objective.gradient(self._point(x)).copy()

    def prox(self, x: Any, rate: float) -> Array:
        """Return x shrunk by any lasso for a step of this rate, and inside any constraints."""
        return self._objective.proximal_step(self._point(x), rate).copy()

    @property
    def hessian(self) -> Any:
        """Return the function that takes x and gives the matrix of second derivatives."""
        if (hessian := self._objective.hessian) is None:
            reason = self._objective.why_missing(Part.HESSIAN)
            raise AttributeError(reason or tr("The Hessian is too large to form."))

        def at(x: Any) -> Array:
            self._hessian_calls += 1
            return hessian(self._point(x)).copy()

        return at

    @cached_property
    def A(self) -> Matrix:
        """Return the matrix of a linear problem, which is sparse if the data is."""
        return self._linear_parts()[0].copy()

    @cached_property
    def b(self) -> Array:
        """Return the right-hand side of a linear problem."""
        return self._linear_parts()[1].copy()

    def _linear_parts(self) -> tuple[Matrix, Array]:
        if self._system is None:
            raise AttributeError(tr("This problem has no A and b. Use problem.f and problem.grad."))
        return self._system

    def _point(self, x: Any) -> Array:
        point = np.asarray(x, float)
        if point.shape != self._shape:
            raise ValueError(
                tr("x has shape {shape}, not {wanted}.", shape=point.shape, wanted=self._shape)
            )
        return point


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
