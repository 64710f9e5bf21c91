"""Writes a result as plain text, for a terminal."""

from itertools import islice
from typing import Any
from unicodedata import combining, east_asian_width

from descent_lab.core.analysis.notices import facts_of, notices
from descent_lab.core.analysis.verdicts import verdict_on
from descent_lab.core.basics.language import tr
from descent_lab.core.basics.notation import number, with_plain_numbers
from descent_lab.core.basics.printable import encodable, printable, printable_line
from descent_lab.core.reporting.departures import remarks_on, updates_table
from descent_lab.core.reporting.fit_statistics import (
    fit_figures,
    shown_statistics,
    with_further_rows,
    within_intervals,
)
from descent_lab.core.reporting.tables import Table, cell_text, results_table
from descent_lab.core.running.results import Entry, Result
from descent_lab.core.running.starts import START_FROM_MINIMUM

MAX_COMPONENTS_PRINTED = 12


def cautions(result: Result) -> list[str]:
    """Return the notices on the problem, and then the remarks that no verdict has made."""
    remarks = (_on(entry, said) for entry in result.entries for said in remarks_on(result, entry))
    said = [printable(with_plain_numbers(each)) for each in (*notices(result), *remarks)]
    told = "".join(verdicts(result))
    return [sentence for sentence in said if sentence not in told]


def verdicts(result: Result) -> list[str]:
    """Say why each run stalled. A user's own f may be dear, so it waits until they ask."""
    entries = () if result.setup.problem.objective.is_foreign else result.entries
    said = (_on(e, finding.sentence) for e in entries if (finding := verdict_on(e.trace).finding))
    return [printable_line(with_plain_numbers(each)) for each in said]


def _on(entry: Entry, remark: object) -> str:
    return tr("{run}: {remark}", run=entry.label, remark=remark)


def plain_text(result: Result, encoding: str = "utf-8") -> str:
    """Write the problem, how each run ended and, where it is short, x*."""
    problem, reference = result.setup.problem, result.setup.reference
    facts = (with_plain_numbers(str(fact)) for fact in facts_of(result.setup))
    parts = [
        printable_line(" · ".join([result.experiment.shown_title, *facts])),
        aligned(results_table(result), encoding),
    ]
    fit = result.setup.fit
    if problem.observations:
        parts[0] += "\n" + printable_line(problem.observations.model)
    if result.setup.is_start_from_minimum and result.entries:
        parts[1] += f"\n{START_FROM_MINIMUM}"
    if said := verdicts(result):
        parts.append("\n".join(said))
    is_asked_for = fit and (fit.data.typed_model or fit.derived)
    if reference and (problem.size <= MAX_COMPONENTS_PRINTED or is_asked_for):
        values = [number(value, 15) for value in problem.reported(reference.x)]
        columns: dict[str, Any] = {tr("Unknown"): problem.names, "x*": values}
        if fit and (found := shown_statistics(fit)):
            columns[tr("Standard error")] = found.standard_errors
        if fit and fit.is_profiled:  # which the standard errors don't tell
            _, low, high = within_intervals(fit, fit.intervals())
            columns |= {tr("Lower 95 %"): low, tr("Upper 95 %"): high}
        table = Table(list(columns), list(zip(*columns.values(), strict=True)))
        parts.append(aligned(with_further_rows(fit, table) if fit else table, encoding))
    if figures := fit and fit_figures(fit):
        parts.append(with_plain_numbers(figures))
    for entry in result.entries:
        if (updates := updates_table(result, entry)) and not result.agreements[entry.index].match:
            heading = tr("The two updates where {run} departs:", run=entry.label)
            parts.append(f"{printable_line(heading)}\n{aligned(_shortened(updates), encoding)}")
    return encodable("\n\n".join(parts), encoding)


def _shortened(table: Table) -> Table:
    rows = [*islice(table.rows, MAX_COMPONENTS_PRINTED)]
    if len(rows) < len(table.rows):
        rows.append(["…"] * len(table.headers))
    return Table(table.headers, rows)


def aligned(table: Table, encoding: str) -> str:
    cells = ([with_plain_numbers(cell_text(cell)) for cell in row] for row in table.rows)
    rows = [[encodable(printable_line(c), encoding) for c in r] for r in (table.headers, *cells)]
    widths = [max(map(_width, column)) for column in zip(*rows, strict=True)]
    return "\n".join("   ".join(map(_padded, row, widths)).rstrip() for row in rows)


def _padded(text: str, width: int) -> str:
    return text + " " * (width - _width(text))


def _width(text: str) -> int:
    """Return the terminal's cells that a text takes: two for a Chinese character."""
    spacing = (character for character in text if not combining(character))
    return sum(2 if east_asian_width(character) in ("W", "F") else 1 for character in spacing)
