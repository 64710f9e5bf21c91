"""Tabulates the comparisons of stopping rules and of methods."""

from descent_lab.core.analysis.diagnostics import share_of_solution
from descent_lab.core.analysis.stopping import TOLERANCES, stops
from descent_lab.core.basics.language import tr, trn
from descent_lab.core.basics.notation import UNDEFINED
from descent_lab.core.exact.comparison import Comparison
from descent_lab.core.experiment.rules import MEASURES, RULES, measure_against
from descent_lab.core.problems.problem import required
from descent_lab.core.reporting.tables import Cell, Rough, Share, Table, cell_text
from descent_lab.core.running.trace import Trace


def stops_table(trace: Trace) -> Table:
    """Tabulate where each rule would stop a run, and how far from x*."""
    setup, rows = trace.setup, list[list[Cell]]()
    for name, found in stops(trace, TOLERANCES[1:7]).items():
        rule = str(MEASURES[required(RULES[name].measure)].title)
        for tolerance, step, error in zip(*(each.tolist() for each in found), strict=True):
            rows.append([rule, tolerance, step, error, Share(share_of_solution(setup, error))])
    distance = measure_against("error", setup.reference, setup.problem).heading
    headers = [tr("Rule"), tr("Tolerance"), tr("Stops at"), distance, tr("Error ÷ ‖x*‖")]
    return Table(headers, rows)


def brief_stops_table(trace: Trace) -> Table:
    """Tabulate the same with a column for each rule, and a row for each tolerance."""
    rows = stops_table(trace).rows
    rules, by_tolerance = {str(row[0]): UNDEFINED for row in rows}, dict[str, dict[str, str]]()
    for rule, tolerance, step, error, _ in rows:
        cells = by_tolerance.setdefault(cell_text(tolerance), dict(rules))
        cells[str(rule)] = f"{cell_text(step)} ({cell_text(error, 3)})"
    brief = [[tolerance, *cells.values()] for tolerance, cells in by_tolerance.items()]
    return Table([tr("Tolerance"), *rules], brief)


def methods_table(comparisons: list[Comparison]) -> Table:
    headers = [tr("Method"), "‖x − x*‖", "‖Ax − b‖", "‖Aᵀr‖", "‖QᵀQ − I‖", tr("Time (ms)"), "± ms"]
    return Table(headers, [_method_row(comparison) for comparison in comparisons])


def timing_method(comparisons: list[Comparison]) -> str:
    counts = [found.timing.repeats for found in comparisons if found.timing.repeats]
    if min(counts) < max(counts):
        return tr(
            "Times are means of {fewest} to {most} runs on the original A and b.",
            fewest=min(counts),
            most=max(counts),
        )
    return trn(
        "Times are of {count} run on the original A and b.",
        "Times are means of {count} runs on the original A and b.",
        counts[0],
    )


def _method_row(found: Comparison) -> list[Cell]:
    if found.breakdown:
        return [str(found.title), str(found.breakdown)]
    mean, spread, _ = found.timing
    sizes = (found.gradient_norm, found.orthogonality_loss, 1e3 * mean, 1e3 * spread)
    distance = Rough(found.distance) if found.distance < 1e-4 else found.distance
    return [str(found.title), distance, found.residual_norm, *map(Rough, sizes)]
