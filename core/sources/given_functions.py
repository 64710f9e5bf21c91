"""Makes a problem of a Python program's own f, with whichever derivatives it has."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np
from typing_extensions import override

from descent_lab.core.basics.arrays import Array, norm
from descent_lab.core.basics.errors import InputError, Progress
from descent_lab.core.basics.language import tr, tr_lazy
from descent_lab.core.basics.on_demand import Memo
from descent_lab.core.basics.stored import Table
from descent_lab.core.problems.differences import Differences, capacity
from descent_lab.core.problems.objective import Objective, Part, Profile
from descent_lab.core.problems.problem import Problem
from descent_lab.core.problems.scale import ProblemScale, scouted_scale
from descent_lab.core.sources.source import Source

Function = Callable[[Array], Any]
_NO_HESSIAN = {Part.HESSIAN: tr_lazy("It needs second derivatives: give them as hessian.")}
_BUGS = (AttributeError, ImportError, MemoryError, NameError, TypeError)
"""Any other exception, away from the start, says that x has left the domain."""


@dataclass(frozen=True)
class GivenFunctions(Source):
    """Holds functions of a vector. They are code, so it can't be saved."""

    kind = "functions"
    why_unsaved = tr_lazy("A problem made of Python functions can't be saved. Export its numbers.")

    start: tuple[float, ...]
    f: Function
    grad: Function | Literal[True] | None = None
    """True where f returns its value and its gradient as a pair."""
    hessian: Function | None = None
    names: tuple[str, ...] = ()

    @classmethod
    def at(cls, start: Any, **functions: Any) -> Self:
        """Return the source whose functions are first tried at `start`."""
        try:
            x = _real(start).ravel()
        except (ValueError, TypeError, RuntimeError):
            x = np.empty(0)
        if not len(x):
            raise InputError(tr("The start must be a vector of numbers."))
        given = {name: function for name, function in functions.items() if function is not False}
        for name, function in given.items():
            if not (callable(function) or (name == "grad" and function is True)):
                raise InputError(tr("{name} must be a function of x.", name=name))
        return cls(tuple(x.tolist()), **given)

    @override
    def build(self, progress: Progress) -> Problem:
        start, size = np.array(self.start), len(self.start)
        gradient: Function
        if self.grad is True:
            both = _at_rows(partial(_joined, self.f), "f", (size + 1,), start)
            value, gradient = lambda x: both(x)[..., 0], lambda x: both(x)[..., 1:]
        else:
            value = _at_rows(self.f, "f", (), start)
            if self.grad:
                gradient = _at_rows(self.grad, "grad", (size,), start)
            else:
                gradient = Differences(value, start)
        objective = Objective(
            value,
            gradient,
            work=100 * size * (1 if self.grad else 2 * size),
            profile=getattr(gradient, "profile", partial(_profile, value, gradient)),
            hessian=self.hessian and _at_rows(self.hessian, "hessian", (size, size), start),
            reasons=_NO_HESSIAN,
            is_differenced=not self.grad,
            is_foreign=True,
        )
        names = self.names or tuple(f"x{place + 1}" for place in range(size))
        return _FunctionsProblem(names, objective, start)

    @override
    def to_table(self, folder: Path) -> Table:
        raise InputError(self.why_unsaved)


class _FunctionsProblem(Problem):
    def __init__(self, names: tuple[str, ...], objective: Objective, start: Array) -> None:
        super().__init__(names, objective, "f(x)")
        self._start = start
        if objective.is_differenced:
            self.facts = (tr_lazy("gradient by differences"),)

    @override
    def default_start(self, seed: int) -> Array:
        return self._start.copy()

    @override
    def scale(self, start: Array, batch_size: int | None) -> ProblemScale:
        return scouted_scale(self.objective, start)


def _real(found: Any) -> Array:
    """Return numbers as doubles, with NaN for complex ones, such as a negative number's root."""
    is_tensor = hasattr(found, "tolist") and not isinstance(found, np.ndarray | np.generic)
    array = np.asarray(found.tolist() if is_tensor else found)
    if array.dtype.kind == "c":
        array = np.where(array.imag == 0, array.real, np.nan)
    return array.astype(float)


def _joined(f: Function, x: Array) -> Array:
    found = f(x)
    if not (isinstance(found, tuple | list) and len(found) == 2):
        if np.isscalar(found) and not np.isfinite(_real(found)):  # all it says outside its domain
            return np.full(len(x) + 1, found)
        raise InputError(tr("With grad=True, f must return a pair: its value and its gradient."))
    return np.append(_shaped(found[0], "f", ()), _shaped(found[1], "grad", x.shape))


def _shaped(found: Any, name: str, shape: tuple[int, ...]) -> Array:
    if not shape and isinstance(found, tuple) and len(found) == 2:
        raise InputError(tr("f returns a pair. If the second is its gradient, add grad=True."))
    array = _real(found)
    if array.size == math.prod(shape):
        return array.reshape(shape)
    if array.size == 1 and not np.isfinite(array).all():
        return np.full(shape, np.nan)
    message = tr(
        "{name} gave the shape {found}, where {wanted} is needed.",
        name=name,
        found=array.shape,
        wanted=shape,
    )
    raise InputError(message)


def _at_rows(function: Function, name: str, shape: tuple[int, ...], start: Array) -> Function:
    """Return the function for a point or rows of points, having tried it at the start.

    It remembers recent values, since the driver measures each point that a solver has evaluated.
    """
    known = Memo[bytes, Array](size=capacity(start) if len(shape) < 2 else 1)

    def evaluate(x: Array) -> Array:
        try:
            return _shaped(function(x.copy()), name, shape)
        except InputError:
            raise
        except Exception as error:
            if x is not start and not isinstance(error, _BUGS):
                return np.full(shape, np.nan)
            reason = f"{type(error).__name__}: {error}"
            raise InputError(tr("{name} raised {reason}", name=name, reason=reason)) from error

    def call(x: Array) -> Array:
        if x.ndim > 1:
            return np.array([call(row) for row in x])
        if not np.isfinite(x).all():
            return np.full(shape, np.nan)
        return known.get(x.tobytes(), lambda: evaluate(x)).copy()

    call(start)
    return call


def _profile(value: Function, gradient: Function, x: Array, direction: Array) -> Profile:
    """Follow f along a line. The curvature only speeds a search, so the last secant will do."""
    length, last = norm(direction), (math.nan, math.nan)

    def at(alpha: float) -> tuple[float, float, float]:
        nonlocal last
        point = x - alpha * direction
        slope = -float(gradient(point) @ (direction / length))
        curvature = float(np.divide(slope - last[1], (alpha - last[0]) * length))
        last = alpha, slope
        return float(value(point)), slope, curvature

    return at
