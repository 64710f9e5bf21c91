"""Draws pictures of a finished result, with no window."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from PySide6.QtCore import QCoreApplication, QEvent

from descent_lab.core.basics.errors import InputError, Progress, quietly
from descent_lab.core.basics.language import tr
from descent_lab.core.problems.problem import required
from descent_lab.core.reporting.gradebook import Submission
from descent_lab.core.reporting.marks import Mark
from descent_lab.core.running.results import Result, perform
from descent_lab.gui.export.figure import Print
from descent_lab.gui.export.pictures import write_picture
from descent_lab.gui.export.report import write_report
from descent_lab.gui.model.session import Session
from descent_lab.gui.model.view_state import ViewState
from descent_lab.gui.style.look import LIGHT
from descent_lab.gui.views.board import Board


def export_pictures(
    result: Result,
    paths: list[Path],
    only: str | None,
    report: Path | None,
    progress: Progress = quietly,
    marks: Sequence[Mark] = (),
) -> None:
    """Write each picture, and the report. `only` names one view to draw in place of the set."""
    view, view_state = result.experiment.view, ViewState(result, LIGHT)
    view_state.move(result.steps if view.step is None else view.step)
    board = Board(Session(view_state, lambda: view))
    try:
        for path in paths:
            is_animated = path.suffix.lower() == ".gif"  # and a fit by itself would stand still
            shown = result.experiment.with_race(True).view if is_animated else view
            view_state.print_with(None, shown.switches)
            panels = [board.panel(only)] if only else board.whole_figure
            write_picture(Print(panels, result.experiment.figure), path, progress)
        if report:
            write_report(board, report, progress, marks)
    finally:
        view_state.jobs.close()
        # A notebook lives on, and would otherwise keep every figure's widgets and runs.
        for made in (board, view_state):
            made.deleteLater()
            QCoreApplication.sendPostedEvents(made, QEvent.Type.DeferredDelete)


def write_reports(works: Mapping[str, Submission], folder: Path, progress: Progress) -> None:
    """Write a report on each hand-in under its name. One that fails stops no other."""
    faults = []
    with suppress(OSError):  # writing will say why
        folder.mkdir(exist_ok=True)
    for done, (name, each) in enumerate(works.items()):

        def report(*_: object, share: float = done / len(works)) -> None:
            progress(tr("Writing the reports"), share)

        try:
            result = perform(required(each.work), report)
            export_pictures(result, [], None, folder / name, report, each.marks)
        except InputError as error:
            faults.append(tr("{name}: {words}", name=name, words=error))
    if faults:
        raise InputError("\n".join(faults))
