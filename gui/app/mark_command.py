"""`descent-lab mark`, which marks a folder of hand-ins."""

import argparse
from pathlib import Path

from descent_lab.core.basics.language import tr
from descent_lab.core.experiment import storage
from descent_lab.core.reporting import gradebook
from descent_lab.core.reporting.plain_text import aligned
from descent_lab.gui.app.application import start_qt
from descent_lab.gui.app.options import Parser, add_language_and_help, with_plain_equals
from descent_lab.gui.app.terminal_progress import say, terminal_progress
from descent_lab.gui.export import formats


def _parse(arguments: list[str]) -> argparse.Namespace:
    about = tr("Mark the hand-ins in a folder or a zip.")
    parser = Parser("descent-lab mark", about)  # not words
    add = parser.add_argument_group(tr("the program")).add_argument
    add("paper", type=Path, metavar="FILE", help=tr("Your own file of the assignment."))
    add("folder", type=Path, metavar="FOLDER", help=tr("The hand-ins, in any folders and zips."))
    add("--export", type=Path, metavar="NAME.csv", help=tr("Save the marks for a spreadsheet."))
    add("--reports", type=Path, metavar="FOLDER", help=tr("Write every student's report as PDF."))
    add("--allow-code", action="store_true", help=str(gradebook.NO_SANDBOX))
    add_language_and_help(add)
    return parser.parse_args(with_plain_equals(arguments))


def run(arguments: list[str], encoding: str) -> str:
    """Mark the folder, write the files that are asked for, and return what is to be printed."""
    given = _parse(arguments)
    paper = storage.load(given.paper)
    if given.export:
        formats.check_path(given.export, formats.MARKS, paper.paths)
    ours = [*filter(None, (given.paper, given.export, given.reports)), *paper.paths]
    with terminal_progress() as progress:
        marked = gradebook.mark_all(paper, given.folder, given.allow_code, progress, ours)
        if given.export:
            gradebook.write_marks(paper, marked, given.export)
        if given.reports:
            start_qt(headless=True)
            from descent_lab.gui.export.headless import write_reports

            write_reports(gradebook.report_names(marked), given.reports, progress)
    say(gradebook.tally(marked))
    if gradebook.awaits_consent(marked):
        say(tr("The students' code was not run. If you trust it, add --allow-code."))
    return aligned(gradebook.gradebook(paper, marked), encoding)
