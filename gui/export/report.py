"""This module writes the lab report: the problem, x*, the runs and their comparisons."""

from pathlib import Path

from PySide6.QtCore import QSize
from PySide6.QtGui import QPageSize, QPainter

from descent_lab.core.analysis import diagnostics
from descent_lab.core.basics.arrays import norm
from descent_lab.core.basics.language import tr
from descent_lab.core.basics.notation import number, point, tex_goal
from descent_lab.core.basics.progress import Progress
from descent_lab.core.reporting import tables
from descent_lab.core.reporting.departures import remarks_on
from descent_lab.core.reporting.summary import conditions
from descent_lab.core.running.results import Result
from descent_lab.gui.export.figure import Figure
from descent_lab.gui.export.pages import Pages
from descent_lab.gui.export.pictures import pdf_writer, written_to
from descent_lab.gui.style.look import LIGHT
from descent_lab.gui.views.board import Board
from descent_lab.gui.views.tabs import LISTINGS


def write_report(board: Board, path: Path, progress: Progress) -> None:
    """Write the report on the board's result as one PDF."""
    view_state, names = board.view_state, board.gallery.names
    result, was = view_state.result, view_state.position
    titles = {name: LISTINGS[name].view.report_title(result) for name in names}
    overview = Figure(
        [board.panel(board.gallery.main_name), *board.convergence.panels], QSize(892, 620), False
    )
    studies = {
        title: Figure([board.panel(name)], QSize(892, 360), titled=False)
        for name, title in titles.items()
        if title
    }
    try:
        view_state.move(view_state.steps)
        for figure in (overview, *studies.values()):
            figure.prepare(progress)
        with written_to(path) as buffer:
            writer = pdf_writer(buffer, QPageSize(QPageSize.PageSizeId.A4), result.experiment.title)
            with QPainter(writer) as painter:
                pages = Pages(writer, painter)
                _write_findings(pages, result)
                pages.figure(overview)
                for title, figure in studies.items():
                    progress(tr("Writing the report"), None)
                    _write_study(pages, title, figure)
                pages.heading(tr("The unknowns, where each run ended"))
                pages.table(tables.solution_table(result, result.steps), digits=12)
    finally:
        view_state.move(was)


def _write_findings(pages: Pages, result: Result) -> None:
    experiment, problem, reference = result.experiment, result.setup.problem, result.setup.reference
    pages.paragraph(experiment.title or tr("Untitled"), size=22, bold=True)
    pages.paragraph(experiment.notes, LIGHT.muted)
    pages.heading(tr("Problem"))
    pages.mathematics(tex_goal(problem.objective_text))
    pages.paragraph("  ·  ".join(map(str, result.setup.facts)))
    pages.paragraph(conditions(result))
    pages.paragraph("\n".join(diagnostics.notices(result)), LIGHT.caution)
    if reference:
        pages.heading(reference.title)
        x = problem.reported(reference.x)
        where = (
            f"x* = {point(x, 15)}"
            if len(x) <= 6
            else tr("‖x*‖ = {length}, listed in the last table", length=number(norm(x), 15))
        )
        pages.paragraph(f"f(x*) = {number(reference.objective, 15)}\n{where}")
    pages.heading(tr("Results"))
    pages.table(tables.results_table(result))
    for entry in result.entries:
        for remark in remarks_on(result, entry):
            pages.paragraph(f"{entry.label}: {remark}", LIGHT.caution, 11)


def _write_study(pages: Pages, title: str, figure: Figure) -> None:
    [panel] = figure.panels
    pages.heading(title, keep_with=pages.height_of(figure))
    pages.figure(figure)
    if table := panel.table():
        pages.table(table, digits=5)
    pages.paragraph(panel.footnote(), LIGHT.muted, 11)
