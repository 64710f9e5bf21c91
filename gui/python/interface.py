"""The functions that Python programs call."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from inspect import Parameter, signature
from os import PathLike
from pathlib import Path
from typing import Any

from descent_lab.core.basics.arrays import Array
from descent_lab.core.basics.errors import NO_MEMORY, InputError, quietly
from descent_lab.core.basics.language import speaking, tr
from descent_lab.core.basics.settings import Number
from descent_lab.core.diagnosis import causes
from descent_lab.core.exact.auto import solve_for_x
from descent_lab.core.running import results
from descent_lab.gui.app.options import read_language
from descent_lab.gui.app.terminal_progress import terminal_progress
from descent_lab.gui.app.without_window import Outputs, prepare_every_run
from descent_lab.gui.python.keywords import checked_system, experiment_from_keywords, keyword_names
from descent_lab.gui.python.result import Result, Verdict
from descent_lab.gui.python.spelling import Call
from descent_lab.gui.python.stall import stalled_problem, with_stop

_BUDGET = Number("", "", 1, whole=True)


def run(*data: Any, hand_in: str | PathLike[str] | None = None, **keywords: Any) -> Result:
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
        recorded = results.finish(prepare_every_run(experiment_from_keywords(data, keywords)))
        outputs = Outputs(hand_in=None if hand_in is None else Path(hand_in).expanduser())
        outputs.check(recorded)
        outputs.write(recorded, quietly)
        return Result(recorded, Call(sys._getframe(1)).note(data, keywords))


def diagnose(
    f: Callable[[Array], Any],
    x: Any,
    grad: Callable[[Array], Any] | bool | None = None,
    *,
    bounds: Any = None,
    subject_to: str | Sequence[str] | None = None,
    names: Sequence[str] | None = None,
    budget: int | None = None,
    language: str | None = None,
) -> Verdict:
    """Say why an optimiser stopped at x, if that is no sound minimum of f.

    `x` is a point, or the result of SciPy's `minimize`. With that of `least_squares`, f may be the
    residuals and `grad` their Jacobian. `budget` limits the evaluations of f and `grad` together.

    Raises:
        InputError: The input can't be used.
    """
    call = Call(sys._getframe(1))
    with speaking(language and read_language(language)), terminal_progress() as progress:
        budget = causes.BUDGET if budget is None else _BUDGET.read(budget, "budget")
        experiment, problem = stalled_problem(f, x, grad, bounds, subject_to, names, call)
        point = problem.objective.proximal_step(problem.default_start(0), 0.0)
        found = causes.diagnose(problem.objective, problem.names, point, progress, budget)
        return Verdict(found, point, with_stop(experiment, found), call)


def lstsq(a: Any, b: Any) -> Array:
    """Return the shortest x that minimises ‖Ax − b‖, for a real A that is dense or sparse.

    Raises:
        InputError: The shapes don't fit, or a value is not a finite real number.
    """
    with _memory_reported():
        return solve_for_x(*checked_system(a, b), quietly)


def show(*subject: Any, **keywords: Any) -> None:
    """Open the window on a result, on the evidence for a verdict, or on whatever `run` would take.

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
            case [Verdict() as verdict] if not keywords:
                experiment = verdict.experiment
            case [Result() | Verdict(), *_]:
                raise InputError(tr("Show a result alone. To change it, run it again."))
            case _:
                experiment = experiment_from_keywords(subject, keywords)
    show_experiment(experiment, language)


def _take_language(keywords: dict[str, Any]) -> str | None:
    language = keywords.pop("language", None)
    return None if language is None else read_language(language)


@contextmanager
def _memory_reported() -> Iterator[None]:
    try:
        yield
    except MemoryError:
        raise InputError(NO_MEMORY) from None


def _list_the_keywords(function: Any) -> None:
    """Spell the keywords out, for `help` and a notebook's completion."""
    written = signature(function)
    keywords = (Parameter(name, Parameter.KEYWORD_ONLY, default=None) for name in keyword_names())
    *own, _ = written.parameters.values()
    function.__signature__ = written.replace(parameters=[*own, *keywords])


_list_the_keywords(run)
_list_the_keywords(show)
