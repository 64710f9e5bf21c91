"""This module holds the functions that Python programs call."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Unpack

from descent_lab.core.basics.arrays import Array
from descent_lab.core.basics.errors import NO_MEMORY, InputError
from descent_lab.core.basics.language import speaking, tr
from descent_lab.core.basics.progress import quietly
from descent_lab.core.exact.auto import solve_for_x
from descent_lab.core.running import results
from descent_lab.gui.app.options import read_language
from descent_lab.gui.app.without_window import prepare_every_run
from descent_lab.gui.python.arrays import checked_system
from descent_lab.gui.python.keywords import Keywords, experiment_from_keywords
from descent_lab.gui.python.result import ExactSolution, Result, RunRecord

__all__ = ["ExactSolution", "InputError", "Result", "RunRecord", "lstsq", "run", "show"]


def run(*data: Any, **keywords: Unpack[Keywords]) -> Result:
    """Run solvers on a problem, and return their records beside the exact solution.

    The problem is A and b, a data frame, the paths of files, or one of the keywords `example`,
    `formula` and `f`. Every option of the command line that describes the experiment is a keyword:

        run(A, b, solvers=["steepest-descent", my_generator], stop={"steps": 30})
        run("cars.csv", target="mpg", ridge=0.1)
        run(formula="x^2 + 9y^2", start=(3, 1))
        run(f=f, grad=grad, start=x0)

    Raises:
        InputError: The input can't be used. The message is the one that the window would give.
    """
    with speaking(_take_language(keywords)), _memory_reported():
        return Result(results.finish(prepare_every_run(experiment_from_keywords(data, keywords))))


def lstsq(a: Any, b: Any) -> Array:
    """Return the shortest x that minimises ‖Ax − b‖, for a real A that is dense or sparse.

    Raises:
        InputError: The shapes don't fit, or a value is not a finite real number.
    """
    with _memory_reported():
        return solve_for_x(*checked_system(a, b), quietly)


def show(*subject: Any, **keywords: Unpack[Keywords]) -> None:
    """Open the window on a result, or on whatever `run` would take.

    In a script it returns when the window is closed. At IPython's or Jupyter's prompt it returns
    at once.

    Raises:
        InputError: The input can't be used, or there is no display.
    """
    from descent_lab.gui.python.drawing import show_experiment

    with speaking(language := _take_language(keywords)):
        match subject:
            case [Result() as result] if not keywords:
                experiment = result.recorded.experiment
            case [Result(), *_]:
                raise InputError(tr("Show a result alone. To change it, run it again."))
            case _:
                experiment = experiment_from_keywords(subject, keywords)
    show_experiment(experiment, language)


def _take_language(keywords: Keywords) -> str | None:
    language = keywords.pop("language", None)
    return None if language is None else read_language(language)


@contextmanager
def _memory_reported() -> Iterator[None]:
    try:
        yield
    except MemoryError:
        raise InputError(NO_MEMORY) from None
