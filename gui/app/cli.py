"""This module is the `descent-lab` command."""

import argparse
import gc
import io
import json
import os
import sys
from collections.abc import Iterable
from typing import Any

from descent_lab.core.analysis import diagnostics
from descent_lab.core.basics.errors import NO_MEMORY, InputError
from descent_lab.core.basics.language import tr
from descent_lab.core.basics.notation import number, with_plain_numbers
from descent_lab.core.basics.printable import printable, printable_line
from descent_lab.core.basics.progress import Progress
from descent_lab.core.experiment import storage
from descent_lab.core.reporting.fit_statistics import fit_figures, overall, statistics_of
from descent_lab.core.reporting.summary import summary
from descent_lab.core.reporting.tables import Table, cell_text, results_table
from descent_lab.core.running import results
from descent_lab.gui.app import options
from descent_lab.gui.app.application import start_qt
from descent_lab.gui.app.terminal_progress import terminal_progress
from descent_lab.gui.export import formats

MAX_COMPONENTS_PRINTED = 12


def main(arguments: list[str] | None = None) -> int:
    """Run the command, and return its exit status."""
    arguments = sys.argv[1:] if arguments is None else arguments
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    try:
        if arguments[:1] == ["run"]:
            _run(options.parse(arguments[1:], headless=True))
            return 0
        return _open_window(options.parse(arguments, headless=False))
    except (InputError, MemoryError) as error:
        reason = error if isinstance(error, InputError) else NO_MEMORY
        print(printable(f"descent-lab: {reason}"), file=sys.stderr)
        return 2
    except BrokenPipeError:  # a reader such as `head` has had enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or exiting would flush
        return 0
    except KeyboardInterrupt:
        return 130


def _open_window(given: argparse.Namespace) -> int:
    experiment = options.experiment_from(given) if options.asks_for_anything(given) else None
    gc.disable()  # until the window is up: imports make many objects, and no garbage
    start_qt()
    from descent_lab.gui.app.launch import open_window

    return open_window(experiment, given.files)


def _run(given: argparse.Namespace) -> None:
    experiment = options.experiment_from(given)
    with terminal_progress() as progress:
        result = results.prepare(experiment, progress=progress)
    for run in experiment.runs:
        if run.shown and (reason := result.setup.obstacle(run)):
            raise InputError(
                tr("{solver} can't run here. {reason}", solver=run.solver, reason=reason)
            )
    for path in given.export:
        formats.check_target(result, path, formats.ALL)
    if given.embed_data and storage.SUFFIX not in (path.suffix.lower() for path in given.export):
        raise InputError(tr("--embed-data needs an experiment to write: add --export NAME.toml."))
    if given.report:
        formats.check_target(result, given.report, formats.REPORTS)
        if given.report.resolve() in (path.resolve() for path in given.export):
            raise InputError(
                tr("{path} is named twice. Give the report a name of its own.", path=given.report)
            )
    with terminal_progress() as progress:
        result = results.finish(result, progress)
        _export(result, given, progress)
    for notice in diagnostics.notices(result):
        print(printable(with_plain_numbers(str(notice))), file=sys.stderr)
    for entry in result.entries:
        for remark in diagnostics.remarks(entry.trace):
            print(printable(with_plain_numbers(f"{entry.label}: {remark}")), file=sys.stderr)
    if given.json:
        print(json.dumps(summary(result), allow_nan=False), flush=True)
    else:
        print(_plain_text(result), flush=True)


def _export(result: results.Result, given: argparse.Namespace, progress: Progress) -> None:
    pictures = [path for path in given.export if path.suffix.lower() not in formats.WITHOUT_QT]
    if pictures or given.report:
        progress(tr("Drawing the figures"), None)
        start_qt(headless=True)
        from descent_lab.gui.export.headless import export_pictures

        export_pictures(result, pictures, given.view, given.report)
    for path in given.export:
        if given.embed_data and path.suffix.lower() == storage.SUFFIX:
            storage.save(result.experiment, path, embed_data=True)
        elif write := formats.WITHOUT_QT.get(path.suffix.lower()):
            write(result, path, progress)


def _plain_text(result: results.Result) -> str:
    problem, reference = result.setup.problem, result.setup.reference
    facts = (with_plain_numbers(str(fact)) for fact in result.setup.facts)
    parts = [
        printable_line(" · ".join([result.experiment.title, *facts])),
        _aligned(results_table(result)),
    ]
    statistics = statistics_of(result.setup)
    if problem.observations:
        parts[0] += "\n" + printable_line(problem.observations.model)
    if reference and problem.size <= MAX_COMPONENTS_PRINTED:
        values = [number(value, 15) for value in problem.reported(reference.x)]
        columns: dict[str, Iterable[Any]] = {tr("Unknown"): problem.names, "x*": values}
        if statistics:
            columns[tr("Standard error")] = statistics.standard_errors
        parts.append(_aligned(Table(list(columns), list(zip(*columns.values(), strict=True)))))
    if figures := fit_figures(problem.fit) if problem.fit else statistics and overall(statistics):
        parts.append(with_plain_numbers(figures))
    return "\n\n".join(parts)


def _aligned(table: Table) -> str:
    rows = [
        table.headers,
        *([with_plain_numbers(cell_text(cell)) for cell in row] for row in table.rows),
    ]
    rows = [[printable_line(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("   ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
