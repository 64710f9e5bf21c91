from functools import cache

from descent_lab.core import examples
from descent_lab.core.experiment import Experiment
from descent_lab.core.lab import Result
from descent_lab.core.notation import point
from descent_lab.core.problems.base import Solution
from descent_lab.core.problems.data import Data
from descent_lab.core.tables import ColumnRows, Table
from descent_lab.core.exact.direct import METHODS
from descent_lab.core import tables, verdict
from descent_lab.core.errors import InputError


@cache
def titles() -> dict[str, str]:
    return {name: examples.example(name).title for name in examples.EXAMPLES}


def name_of(experiment: Experiment) -> str | None:
    """The example that it began as, going by its title."""
    return next((name for name, title in titles().items() if title == experiment.title), None)


def conditions(result: Result) -> str:
    """What a reader needs, besides the solvers, to repeat the runs."""
    experiment, setup = result.experiment, result.setup
    said, start = [], setup.start
    if isinstance(source := experiment.source, Data):
        origin = " + ".join(file.path.name for file in source.files) or "a pasted table"
        said.append(f"Data: {origin}, with {source.choice.summary}.")
        said += ["The columns are standardised."] * source.standardise
    where = point(start, 9) if len(start) <= 12 else f"{experiment.start}, seed {experiment.seed}"
    if isinstance(experiment.start, tuple) and len(start) > 12:
        where = "typed"
    said.append(f"Start: {where if start.any() else 'zero'}.")
    if setup.batches:
        said.append(f"Batches of {setup.batches.size}, seed {experiment.seed}.")
    if experiment.exact in METHODS:
        said.append(f"x* is by {METHODS[experiment.exact].title}.")
    return " ".join(said)


def solution_table(result: Result, step: int) -> Table:
    """Each unknown in x*, and in each run at `step`."""
    problem, solution = result.setup.problem, result.setup.solution
    columns = {f"{solution.label} x*": solution.x} if solution else {}
    columns |= {entry.label: entry.trace.state(step).x for entry in result.entries}
    rows = ColumnRows([problem.names, *map(problem.reported, columns.values())])
    return Table(["Unknown", *columns], rows)


from descent_lab.core.files.choice import Choice

examples.titles, examples.name_of, verdict.conditions, tables.solution_table = (
    titles,
    name_of,
    conditions,
    solution_table,
)
Solution.title = property(
    lambda s: "Local minimum" if s.label == "local" else f"{s.label.title()} solution"
)
InputError.headline = property(lambda e: getattr(e, "reason", None) or str(e).partition("\n")[0])
Choice.summary = property(
    lambda c: (
        f"{c.target or '?'} against {', '.join(c.matrix[:6]) + ', …' * (len(c.matrix) > 6) or '?'}"
    )
)
from descent_lab.core import rules

rules.describe_all = lambda r: " or ".join(
    rules.describe(*x) for x in ({"steps": rules.STEP_CAP} if not r else r).items()
)
