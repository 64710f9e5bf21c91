"""Descent Lab shows least squares and gradient descent at work, beside the exact solution.

    import descent_lab as dl

    result = dl.run(A, b, solvers=["steepest-descent", "adam"], stop={"steps": 30})
    result.exact.x, result.runs[0].error
    dl.show(result)

The names in `__all__` are the public interface. This folder installs as the `descent_lab` package,
with `core` and `gui` inside it, and those may change in any release.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from descent_lab.core.basics.errors import InputError
    from descent_lab.gui.python.interface import diagnose, lstsq, run, show
    from descent_lab.gui.python.result import ExactSolution, Result, RunRecord, Verdict

__all__ = [
    "ExactSolution",
    "InputError",
    "Result",
    "RunRecord",
    "Verdict",
    "diagnose",
    "lstsq",
    "run",
    "show",
]


def __getattr__(name: str) -> Any:
    # On first use, or importing any part of the package would load all of it.
    if name in __all__:
        module = "interface" if name.islower() else "result"  # functions, and classes
        return getattr(import_module(f"descent_lab.gui.python.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
