"""Words what there is to say of the problem as a whole."""

from collections.abc import Iterator

from descent_lab.core.basics.language import Words, tr, trn
from descent_lab.core.basics.notation import number, point
from descent_lab.core.problems.problem import required
from descent_lab.core.problems.proximal import listed
from descent_lab.core.running.results import Result
from descent_lab.core.running.setup import Setup

_ACTIVE_LISTED = 4


def facts_of(setup: Setup) -> tuple[Words, ...]:
    """Return the problem's facts, with the number of minima where they are searched for."""
    if not setup.minima.is_searched:
        return setup.problem.facts
    if setup.reference is None:
        return (*setup.problem.facts, tr("no minimum found"))
    if setup.reference.kind == "best-found":
        return setup.problem.facts
    count = len(setup.reference.points)
    return (*setup.problem.facts, trn("{count} minimum found", "{count} minima found", count))


def on_data_and_start(setup: Setup) -> tuple[Words, ...]:
    if setup.is_start_from_minimum or not setup.is_start_projected:
        return setup.problem.notices
    if setup.problem.size > 3:
        moved = tr("The start breaks a constraint, so runs begin at the nearest feasible point.")
    else:
        moved = tr(
            "The start breaks a constraint, so runs begin at the nearest feasible point, {point}.",
            point=point(setup.start),
        )
    return (*setup.problem.notices, moved)


def has_missed(setup: Setup) -> bool:
    """Say whether the best fit that was found of a curve plainly misses the data."""
    if not (setup.problem.curve and setup.reference):
        return False
    from descent_lab.core.references.curves.clues import NOTHING, PATTERN

    return any(remark in (NOTHING, PATTERN) for remark in setup.reference.remarks)


def is_long_search(setup: Setup) -> bool:
    """Say whether a curve's best fit was sought for longer than usual."""
    return required(required(setup.problem.observations).typed_model).long_search


def notices(result: Result) -> list[str]:
    """Return all that there is to say about the problem and the runs that could not take part."""
    return list(map(str, (*_on_the_problem(result.setup), *_on_the_runs(result))))


def _on_the_problem(setup: Setup) -> Iterator[Words]:
    yield from on_data_and_start(setup)
    yield from setup.reference.remarks if setup.reference else ()
    if has_missed(setup) and is_long_search(setup):
        yield tr("Give a start, or try another model.")
    elif has_missed(setup):
        yield tr("Search longer with --long-search, give a start, or try another model.")
    yield from on_active_constraints(setup)
    if setup.reference is None and setup.minima.why_none:
        yield setup.minima.why_none
    if setup.noise:
        yield setup.noise.notice


def _on_the_runs(result: Result) -> Iterator[Words]:
    setup, runs, shared = result.setup, result.experiment.runs, result.experiment.rules
    for run in runs:
        if reason := setup.obstacle(run):
            yield tr("{solver} can't run here. {reason}", solver=run.kind.title, reason=reason)
    if not setup.problem.rows and any(r.settings.get("batch_size") for r in runs if not r.origin):
        yield tr("This problem has no rows to draw batches from, so every step is exact.")
    rules = {name for run in runs for name in (shared if run.rules is None else run.rules)}
    if "discrepancy" in rules and result.entries and not result.has("residual_norm"):
        yield tr("This problem has no residual, so the discrepancy rule never holds.")
    if "error" in rules and setup.reference is None:
        yield tr("No minimum is known here, so the error rule never holds.")


def on_active_constraints(setup: Setup) -> list[str]:
    if not (setup.feasible and setup.reference):
        return []
    if not (active := setup.active):
        return [tr("No constraint is active at x*.")]
    if len(active) > _ACTIVE_LISTED:
        return [tr("{count:,} constraints are active at x*.", count=len(active))]
    texts = [f"{each.constraint.text} (μ = {number(each.multiplier)})" for each in active]
    return [tr("Active at x*: {constraints}.", constraints=listed(texts))]
