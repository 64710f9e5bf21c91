"""Draws the lab report's figures, and has the report written in its format."""

from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import QSize

from descent_lab.core.basics.errors import Progress
from descent_lab.core.basics.language import tr
from descent_lab.core.reporting.marks import Mark
from descent_lab.core.reporting.report.document import lab_report
from descent_lab.core.reporting.report.parts import Exhibit
from descent_lab.gui.export.figure import Figure
from descent_lab.gui.export.report_pdf import TEXT_WIDTH, write_pdf
from descent_lab.gui.model.verdicts import WHY
from descent_lab.gui.views.board import Board
from descent_lab.gui.views.convergence import MeasurePanel
from descent_lab.gui.views.panel import Panel
from descent_lab.gui.views.stopping import StoppingView
from descent_lab.gui.views.tabs import VIEWS

_LIVE_PLOT, _VIEW = 175, 270
"""The heights of the plots, without their legend."""


def write_report(board: Board, path: Path, progress: Progress, marks: Sequence[Mark] = ()) -> None:
    """Write the report on the board's result, as the kind of file that the path's suffix names."""
    view_state = board.view_state
    panels, studies = _panels(board), []
    for place, panel in enumerate(panels):
        if isinstance(panel, StoppingView):
            studies = panel.of_each_solver(panel.session)
            panels[place : place + 1] = studies
            break
    figures = {panel: _figure(panel) for panel in panels}
    was = view_state.position
    try:
        view_state.move(view_state.steps)
        for panel in panels:
            panel.table()  # asking begins its slow parts, which the figures then wait for
        for figure in figures.values():
            figure.prepare(progress)
        progress(tr("Writing the report"), None)
        shown = (each for each in panels if not all(plot.placeholder_text() for plot in each.plots))
        exhibits = [_exhibit(panel, figures[panel]) for panel in shown]
        parts = lab_report(view_state.result, exhibits, marks)
        if path.suffix.lower() == ".docx":
            from descent_lab.gui.export.report_docx import write_docx  # slow to import

            write_docx(parts, path, progress)
        else:
            write_pdf(parts, path, progress)
    finally:
        view_state.move(was)
        for study in studies:
            study.deleteLater()


def _panels(board: Board) -> list[Panel]:
    """Return the live plots, the main view, the one on show and those that ask to be reported."""
    gallery, result = board.gallery, board.view_state.result
    asking = [name for name in gallery.names if VIEWS[name].report_title(result)]
    left_out = [*asking, WHY]  # the cause is for the student to find
    names = [name for name in (gallery.main_name, gallery.plotted.name) if name not in left_out]
    return [*board.convergence.panels, *map(board.panel, dict.fromkeys(names + asking))]


def _figure(panel: Panel) -> Figure:
    def of_height(height: int) -> Figure:
        return Figure([panel], QSize(TEXT_WIDTH, height), titled=False, settings=False)

    plots = _LIVE_PLOT if isinstance(panel, MeasurePanel) else _VIEW
    return of_height(plots + of_height(plots).trim)


def _exhibit(panel: Panel, figure: Figure) -> Exhibit:
    title = panel.report_title(panel.view_state.result) or str(panel.title)
    if isinstance(panel, MeasurePanel):
        title = tr("{measure} at each step of each run", measure=title)
    if isinstance(panel, StoppingView) and panel.entry:
        title = tr("{name}: {words}", name=panel.entry.label, words=title)
    return Exhibit(panel.name, title, figure, panel.table(), panel.footnote())
