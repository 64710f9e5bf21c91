"""Says where the user's run leaves a built-in one, and no more than is plain."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from descent_lab.core.analysis import diagnostics
from descent_lab.core.basics.language import paragraph, tr, trn
from descent_lab.core.basics.notation import number
from descent_lab.core.reporting.tables import ColumnRows, Table
from descent_lab.core.running.departure import Agreement, Beginning, Cause, Departure
from descent_lab.core.running.results import Entry, Result


def remarks_on(result: Result, entry: Entry, with_verdicts: bool = True) -> list[str]:
    """Return all the sentences on one run, beginning with any failure and comparison."""
    outcome, agreement = entry.trace.outcome, result.agreements.get(entry.index)
    said = [str(outcome.message)] if outcome and outcome.short else []
    said += sentences(agreement) if agreement else []
    return said + diagnostics.remarks(entry.trace, with_verdicts)


def sentences(agreement: Agreement) -> list[str]:
    """Say what the run matches, where it leaves the built-in one, and from where it is compared."""
    solver, departure = agreement.against, agreement.departure
    kept_to = agreement.match[1] if agreement.match else agreement
    said, beginning = [] if kept_to.departure else [*_likeness(kept_to)], kept_to.beginning
    if departure:
        step = departure.step
        where = tr("It departs from {solver} at step {step:,}.", solver=solver, step=step)
        if agreement.match:
            where = tr(
                "So it differs from this race's {solver}, at step {step:,}.",
                solver=solver,
                step=step,
            )
        said.append(paragraph([where, what_differs(departure)]))
    if said and beginning is Beginning.FIRST_STEP:
        said.append(tr("Its start was not recorded, so it is drawn one step ahead."))
    if said and beginning is Beginning.ELSEWHERE:
        said.append(tr("It begins at another point, and is compared from there."))
    if said and beginning is Beginning.PLACEHOLDER and not (departure and departure.cause):
        said.append(tr("It first jumps to a start of its own, and is compared from there."))
    return said


def _likeness(agreement: Agreement) -> Iterator[str]:
    solver, steps = agreement.against, agreement.steps
    if agreement.is_lost_in_rounding:
        yield tr(
            "It matches {solver} as far as step {step:,}. From there, rounding alone could "
            "part them.",
            solver=solver,
            step=steps,
        )
    elif steps := steps - (agreement.beginning is Beginning.PLACEHOLDER):
        yield trn(
            "It matches {solver} to rounding, over its {count:,} step.",
            "It matches {solver} to rounding, over all {count:,} steps.",
            steps,
            solver=solver,
        )


def what_differs(departure: Departure) -> str:
    """Say what plainly differs at a departure, or nothing."""
    size = abs(departure.ratio or 1.0)
    # A ratio such as 1.0000001 needs enough digits to show that it is not 1.
    ratio = number(size, 4 + max(0, -int(np.log10(abs(size - 1) or 1))))
    match departure.cause:
        case Cause.LATE:
            return tr(
                "The iterates are the same, shifted by one step late: x is recorded before its "
                "update, not after."
            )
        case Cause.EARLY:
            return tr(
                "The iterates are the same, shifted by one step early: the first is left out."
            )
        case Cause.SIGN if size == 1:
            return tr("That update has the opposite sign.")
        case Cause.SIGN:
            return tr(
                "That update has the opposite sign, and {ratio} times the length.", ratio=ratio
            )
        case Cause.LENGTH:
            return tr(
                "That update has the right direction, but {ratio} times the step length.",
                ratio=ratio,
            )
    return ""


@np.errstate(all="ignore")
def updates_table(result: Result, entry: Entry) -> Table | None:
    """Tabulate the two updates at the step where a run departs, if it does."""
    agreement = result.agreements.get(entry.index)
    if agreement is None or (departure := agreement.departure) is None:
        return None
    own, built_in = departure.own, departure.built_in
    ratios = np.where(built_in == 0, np.nan, own / built_in)
    headers = [tr("Unknown"), entry.label, agreement.against, tr("Difference"), tr("Ratio")]
    names = result.setup.problem.names
    return Table(headers, ColumnRows([names, own, built_in, own - built_in, ratios]))


def as_json(agreement: Agreement | None) -> dict[str, Any]:
    """Return the keys that the user's own run adds to its JSON object."""
    if agreement is None or (departure := agreement.departure) is None:
        return {"departs_at": None, "departure": None, "matches": None}
    details = {
        "cause": departure.cause and departure.cause.value,
        "ratio": departure.ratio,
        "update": departure.own,
        "built_in_update": departure.built_in,
    }
    run = agreement.match[0] if agreement.match else None
    matches = run and {"solver": run.solver, "settings": dict(run.settings)}
    return {"departs_at": departure.step, "departure": details, "matches": matches}
