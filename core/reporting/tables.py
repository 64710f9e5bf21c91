"""Makes the tables that the window, the command line and the report all show."""

import csv
import io
import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, Self, TextIO

from descent_lab.core.analysis.diagnostics import closest, relative_error
from descent_lab.core.analysis.theory import EVALUATIONS, PASSES, cost, expected_rate, observed_rate
from descent_lab.core.basics.arrays import norm
from descent_lab.core.basics.atomic import replacing
from descent_lab.core.basics.language import tr
from descent_lab.core.basics.notation import number, number_within, percent, with_plain_numbers
from descent_lab.core.experiment.rules import MEASURES, measure_against
from descent_lab.core.problems.problem import required
from descent_lab.core.running.results import Result
from descent_lab.core.running.trace import Trace
from descent_lab.core.solvers.base import Order

COST = "cost"
"""The switch of a view that adds each run's work and rate to the results."""


class Share(float):
    """A share is a fraction that reads best as a percentage."""


class Rough(float):
    """A rough figure is one of which only the size matters."""


class Factor(float):
    """A factor is a rate of convergence, of which the distance from 1 matters."""


class Within(float):
    """The middle or an end of an interval, which needs more digits the narrower that is."""

    width: float

    def __new__(cls, value: float, width: float = math.nan) -> Self:
        cell = super().__new__(cls, value)
        cell.width = width
        return cell


Cell = str | int | float
Row = Sequence[Cell]


class Table(NamedTuple):
    headers: Sequence[str]
    rows: Sequence[Row]


class ColumnRows(Sequence[Any]):
    """Rows made only when asked for, from columns that may be millions long.

    With a `kind` of cell, each row is made into one of those, and the whole serves as a column.
    """

    def __init__(self, columns: Sequence[Any], kind: Callable[..., Cell] | None = None) -> None:
        self._columns, self._kind = columns, kind

    def __len__(self) -> int:
        return min(map(len, self._columns))

    def __getitem__(self, index: Any) -> Any:
        cells = [column[index] for column in self._columns]
        return self._kind(*cells) if self._kind else cells


def cell_text(cell: Cell, digits: int = 7) -> str:
    match cell:
        case Share():
            return percent(cell)
        case Factor():
            return number(cell, 2 + int(-math.log10(min(max(abs(1 - cell), 1e-9), 0.1))))
        case Rough():
            return number(cell, 3)
        case Within():
            return number_within(cell, cell.width, digits)
        case float():
            return number(cell, digits)
        case int():
            return f"{cell:,}"
    return cell


def spreadsheet_text(rows: Iterable[Row], separator: str = "\t") -> str:
    """Write numbers at full precision, and text so that no spreadsheet takes it for a formula."""
    text = io.StringIO()
    writer = csv.writer(text, delimiter=separator, lineterminator="\n")
    writer.writerows(map(_spreadsheet_cell, row) for row in rows)
    return text.getvalue()


@contextmanager
def csv_file(path: Path) -> Iterator[TextIO]:
    """Open a CSV that replaces `path` only once it is whole."""
    # Without a byte-order mark, Excel reads the file in the system's own code page.
    with replacing(path) as draft, draft.open("w", encoding="utf-8-sig", newline="") as file:
        yield file


def _spreadsheet_cell(cell: Cell) -> Cell:
    if isinstance(cell, str):
        cell = with_plain_numbers(cell)
        return f"'{cell}" if cell.lstrip().startswith(("=", "+", "-", "@")) else cell
    if isinstance(cell, float):
        return "" if math.isnan(cell) else float(cell)
    return cell


def results_table(result: Result, with_cost: bool | None = None) -> Table:
    """Tabulate the exact solution, if there is one, and then how each run ended.

    Each run's work and rate are added `with_cost`, or by default if the experiment shows them.
    """
    if with_cost is None:
        with_cost = COST in result.experiment.view.switches
    headers, at_minimum, readers = zip(*_result_columns(result, with_cost), strict=True)
    rows = [[entry.label, *(read(entry.trace) for read in readers)] for entry in result.entries]
    if reference := result.setup.reference:
        rows.insert(0, [reference.title, *at_minimum])
    return Table([tr("Solver"), *headers], rows)


def _result_columns(
    result: Result, with_cost: bool
) -> Iterator[tuple[str, Cell, Callable[[Trace], Cell]]]:
    """Yield each column's heading, its cell for x*, and what reads its cell from a run."""
    problem, reference = result.setup.problem, result.setup.reference
    yield tr("Stopped because"), "", lambda t: t.outcome.brief if t.outcome else tr("still running")
    yield tr("Steps"), "", lambda trace: trace.steps
    if with_cost:
        yield tr("Evaluations"), "", lambda trace: int(cost(trace, EVALUATIONS, trace.steps))
    if with_cost and any(trace.batches for trace in result.traces):
        yield tr("Passes"), "", lambda trace: float(cost(trace, PASSES, trace.steps))
    if with_cost and reference:
        yield tr("Observed rate"), "", lambda trace: _rate_cell(observed_rate(trace))
        yield tr("Theoretical rate"), "", lambda trace: _rate_cell(expected_rate(trace))
    names = ["objective", "gap", "error"]
    if reference is None:
        names = [*filter(result.has, ("objective", "test_loss", "train_accuracy", "test_accuracy"))]
        names += ["gradient_norm"] if len(names) == 1 else []
    for name in names:
        least = reference.objective if reference and name == "objective" else 0.0
        yield measure_against(name, reference, problem).heading, least, partial(_last_cell, name)
    if reference:
        share = Share(0 if norm(reference.x) else math.nan)
        yield tr("Error ÷ ‖x*‖"), share, lambda trace: Share(relative_error(trace))
    if truth := problem.truth:
        off = truth.distances(problem.reported(reference.x[None]))[0] if reference else math.nan
        share = Share(truth.share(off))
        yield tr("Error ÷ ‖truth‖"), share, lambda trace: Share(required(closest(trace)).last_share)
        yield tr("Closest step"), "", lambda trace: required(closest(trace)).step


def _rate_cell(rate: float | Order | None) -> Cell:
    if isinstance(rate, Order):
        return str(rate.value)
    return math.nan if rate is None else Factor(rate)


def _last_cell(name: str, trace: Trace) -> Cell:
    return measure_cell(name, trace.at(name, trace.steps))


def iterates_table(trace: Trace) -> Table:
    setup, headings, columns = trace.setup, ["k"], list[Any]([range(trace.steps + 1)])
    for name in trace.measures:
        headings.append(measure_against(name, setup.reference, setup.problem).heading)
        columns.append(ColumnRows([trace[name]], Share) if MEASURES[name].is_share else trace[name])
    return Table(headings, ColumnRows(columns))


def solution_table(result: Result, step: int) -> Table:
    """Tabulate each unknown in x*, and in each run at `step`."""
    problem, reference = result.setup.problem, result.setup.reference
    columns = {f"{reference.label} x*": reference.x} if reference else {}
    columns |= {entry.label: entry.trace.state(step).x for entry in result.entries}
    columns = {heading: problem.reported(x) for heading, x in columns.items()}
    if truth := problem.truth:
        columns = {tr("the truth, {name}", name=truth.name): truth.padded(problem.size)} | columns
    rows = ColumnRows([problem.names, *columns.values()])
    return Table([tr("Unknown"), *columns], rows)


def measure_cell(name: str, value: float) -> float:
    return Share(value) if MEASURES[name].is_share else float(value)
