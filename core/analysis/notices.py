"""Words what there is to say of the problem as a whole."""

from descent_lab.core.basics.language import Words, tr, trn
from descent_lab.core.basics.notation import number, point
from descent_lab.core.problems.feasible import listed
from descent_lab.core.problems.problem import required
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
    if not setup.is_start_projected:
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
    from descent_lab.core.references.curves.misses import NOTHING, PATTERN

    return any(remark in (NOTHING, PATTERN) for remark in setup.reference.remarks)


def is_long_search(setup: Setup) -> bool:
    """Say whether a curve's best fit was sought for longer than usual."""
    return required(required(setup.problem.observations).typed_model).long_search


def notices(result: Result) -> list[str]:
    """Return all that there is to say about the problem and the runs that could not take part."""
    setup, experiment = result.setup, result.experiment
    said = [*on_data_and_start(setup), *(setup.reference.remarks if setup.reference else ())]
    if has_missed(setup):
        said.append(
            tr("Give a start, or try another model.")
            if is_long_search(setup)
            else tr("Search longer with --long-search, give a start, or try another model.")
        )
    said += on_active_constraints(setup)
    if setup.reference is None and setup.minima.why_none:
        said.append(setup.minima.why_none)
    if setup.noise:
        said.append(setup.noise.notice)
    for run in experiment.runs:
        if reason := setup.obstacle(run):
            title = run.kind.title
            said.append(tr("{solver} can't run here. {reason}", solver=title, reason=reason))
    if not setup.problem.rows and any(
        run.settings.get("batch_size") for run in experiment.runs if not run.origin
    ):
        said.append(tr("This problem has no rows to draw batches from, so every step is exact."))
    chosen = [experiment.rules if run.rules is None else run.rules for run in experiment.runs]
    if (
        result.entries
        and not result.has("residual_norm")
        and any("discrepancy" in r for r in chosen)
    ):
        said.append(tr("This problem has no residual, so the discrepancy rule never holds."))
    if setup.reference is None and any("error" in rules for rules in chosen):
        said.append(tr("No minimum is known here, so the error rule never holds."))
    return [str(sentence) for sentence in said]


def on_active_constraints(setup: Setup) -> list[str]:
    if not (setup.feasible and setup.reference):
        return []
    if not (active := setup.active):
        return [tr("No constraint is active at x*.")]
    if len(active) > _ACTIVE_LISTED:
        return [tr("{count:,} constraints are active at x*.", count=len(active))]
    texts = [f"{each.constraint.text} (μ = {number(each.multiplier)})" for each in active]
    return [tr("Active at x*: {constraints}.", constraints=listed(texts))]
