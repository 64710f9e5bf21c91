"""This module draws the lab report's figures, and has the report written in its format."""

from pathlib import Path

from PySide6.QtCore import QSize

from descent_lab.core.basics.language import tr
from descent_lab.core.basics.progress import Progress
from descent_lab.core.reporting.report.document import lab_report
from descent_lab.core.reporting.report.exhibits import CONVERGENCE, Exhibit
from descent_lab.gui.export.figure import Figure
from descent_lab.gui.export.report_pdf import TEXT_WIDTH, write_pdf
from descent_lab.gui.views.board import Board
from descent_lab.gui.views.panel import Panel
from descent_lab.gui.views.tabs import LISTINGS

_ONE_PANEL, _SEVERAL_PANELS = 280, 480
"""These are the heights of the plots, without their legend."""


def write_report(board: Board, path: Path, progress: Progress) -> None:
    """Write the report on the board's result, as the kind of file that the path's suffix names."""
    view_state = board.view_state
    figures = {name: _figure(panels) for name, panels in _panels(board).items()}
    was = view_state.position
    try:
        view_state.move(view_state.steps)
        for figure in figures.values():
            figure.prepare(progress)
        progress(tr("Writing the report"), None)
        exhibits = [_exhibit(name, figure.panels[0]) for name, figure in figures.items()]
        parts = lab_report(view_state.result, exhibits)
        if path.suffix.lower() == ".docx":
            from descent_lab.gui.export.report_docx import write_docx  # slow to import

            write_docx(parts, figures, path, progress)
        else:
            write_pdf(parts, figures, path, progress)
    finally:
        view_state.move(was)


def _panels(board: Board) -> dict[str, list[Panel]]:
    """Return the live plots, the main view, the one on show and those that ask to be reported."""
    gallery, result = board.gallery, board.view_state.result
    asking = [name for name in gallery.names if LISTINGS[name].view.report_title(result)]
    names = [name for name in (gallery.main_name, gallery.plotted.name) if name not in asking]
    views = {name: [board.panel(name)] for name in (*names, *asking)}
    return {CONVERGENCE: list(board.convergence.panels), **views}


def _figure(panels: list[Panel]) -> Figure:
    def of_height(height: int) -> Figure:
        return Figure(panels, QSize(TEXT_WIDTH, height), titled=False, settings=False, stacked=True)

    plots = _ONE_PANEL if len(panels) == 1 else _SEVERAL_PANELS
    return of_height(plots + of_height(plots).trim)


def _exhibit(name: str, panel: Panel) -> Exhibit:
    title = panel.report_title(panel.view_state.result) or str(panel.title)
    return Exhibit(name, title, panel.table(), panel.footnote())
