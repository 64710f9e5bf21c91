"""Makes a problem of a Python program's own f and gradient."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
from typing_extensions import override

from descent_lab.core.basics.arrays import Array, norm
from descent_lab.core.basics.errors import InputError
from descent_lab.core.basics.language import tr, tr_lazy
from descent_lab.core.basics.progress import Progress
from descent_lab.core.basics.stored import Table
from descent_lab.core.problems.objective import Objective, Part, Profile
from descent_lab.core.problems.problem import Problem
from descent_lab.core.problems.scale import ProblemScale
from descent_lab.core.sources.gradient_check import check_gradient
from descent_lab.core.sources.source import Source

_NO_HESSIAN = {Part.HESSIAN: tr_lazy("It needs second derivatives: give them as hessian.")}


@dataclass(frozen=True)
class GivenFunctions(Source):
    """Holds functions of a vector. They are code, so it can't be saved."""

    kind = "functions"

    start: tuple[float, ...]
    f: Callable[[Array], Any]
    grad: Callable[[Array], Any]
    hessian: Callable[[Array], Any] | None = None

    @classmethod
    def at(cls, start: Any, **functions: Any) -> Self:
        """Return the source whose gradient is checked at `start`."""
        try:
            return cls(tuple(np.ravel(np.asarray(start, dtype=float)).tolist()), **functions)
        except (ValueError, TypeError, RuntimeError):
            raise InputError(tr("The start must be a vector of numbers.")) from None

    @override
    def build(self, progress: Progress) -> Problem:
        start, size = np.array(self.start), len(self.start)
        value, gradient = (
            _at_rows(self.f, "f", (), start),
            _at_rows(self.grad, "grad", (size,), start),
        )
        check_gradient(value, gradient, start)
        objective = Objective(
            value,
            gradient,
            profile=lambda x, direction: _profile(value, gradient, x, direction),
            hessian=self.hessian and _at_rows(self.hessian, "hessian", (size, size), start),
            reasons=_NO_HESSIAN,
        )
        return _FunctionsProblem(objective, start)

    @override
    def to_table(self, folder: Path) -> Table:
        raise InputError(
            tr("A problem made of Python functions can't be saved. Export its numbers.")
        )


class _FunctionsProblem(Problem):
    def __init__(self, objective: Objective, start: Array) -> None:
        super().__init__(tuple(f"x{place + 1}" for place in range(len(start))), objective, "f(x)")
        self._start = start

    @override
    def default_start(self, seed: int) -> Array:
        return self._start.copy()

    @override
    def scale(self, start: Array, batch_size: int | None) -> ProblemScale:
        return super().scale(start, batch_size)._replace(stride=max(norm(start), 1.0) / 10)


def _at_rows(
    function: Callable[[Array], Any], name: str, shape: tuple[int, ...], start: Array
) -> Callable[[Array], Array]:
    """Return the function for a point or rows of points, having tried it at the start."""

    def call(
        x: Array, outside: tuple[type[Exception], ...] = (ArithmeticError, ValueError)
    ) -> Array:
        if x.ndim > 1:
            return np.array([call(row) for row in x])
        try:
            found = np.array(function(x.copy()), dtype=float)
        except outside:  # as `math` says that x has left the domain
            return np.full(shape, np.nan)
        except Exception as error:
            reason = f"{type(error).__name__}: {error}"
            raise InputError(tr("{name} raised {reason}", name=name, reason=reason)) from error
        if found.size != np.prod(shape):
            message = tr(
                "{name} gave the shape {found}, where {wanted} is needed.",
                name=name,
                found=found.shape,
                wanted=shape,
            )
            raise InputError(message)
        return found.reshape(shape)

    call(start, outside=())
    return call


def _profile(
    value: Callable[[Array], Array], gradient: Callable[[Array], Array], x: Array, direction: Array
) -> Profile:
    """Follow f along a line. The curvature only speeds a search, so a difference will do."""
    unit, step = direction / norm(direction), 1e-7 * (norm(x) or 1.0)

    def at(alpha: float) -> tuple[float, float, float]:
        point = x - alpha * direction
        slope, further = (-float(gradient(p) @ unit) for p in (point, point - step * unit))
        return float(value(point)), slope, (further - slope) / step

    return at
