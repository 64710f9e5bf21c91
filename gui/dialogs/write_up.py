"""Asks for the student's own part of the lab report."""

import datetime
from collections.abc import Callable

from PySide6.QtWidgets import QLineEdit, QPlainTextEdit, QWidget

from descent_lab.core.basics.language import tr
from descent_lab.core.basics.settings import settings_of
from descent_lab.core.experiment.description import Experiment
from descent_lab.core.reporting.report.document import own_title
from descent_lab.gui.dialogs.simple import open_sheet
from descent_lab.gui.widgets.basic import described, label
from descent_lab.gui.widgets.layouts import column, row


def edit_write_up(
    parent: QWidget, experiment: Experiment, take: Callable[[dict[str, str]], object]
) -> None:
    """Edit the student's words. `take` gets them all as they are typed."""
    specs = settings_of(Experiment)
    lines = {
        key: QLineEdit(getattr(experiment, key))
        for key in ("student_name", "student_number", "date")
        if not (key == "student_number" and experiment.assignment)  # there it changes the data
    }
    heading = QLineEdit(own_title(experiment), placeholderText=tr("Lab report"))
    unnamed = "" if heading.text() else experiment.title
    lines["date"].setPlaceholderText(datetime.date.today().isoformat())
    texts = {
        key: QPlainTextEdit(getattr(experiment, key), tabChangesFocus=True)
        for key in ("analysis", "conclusion")
    }

    def keep(*_: object) -> None:
        typed = {key: box.text() for key, box in lines.items()}
        typed["title"] = heading.text() or unnamed
        take(typed | {key: box.toPlainText() for key, box in texts.items()})

    fields = {}
    for key, box in ({"title": heading} | lines | texts).items():
        box.textChanged.connect(keep)
        title = str(specs[key].label)
        fields[key] = column(label(title, "heading"), described(box, title, str(specs[key].help)))
    for box in texts.values():
        box.setMinimumWidth(620)
    advice = tr("Write mathematics between dollar signs, as in $x^2$. Start a list's items with -.")
    open_sheet(
        parent,
        tr("Your part of the lab report"),
        fields["title"],
        row(*(fields[key] for key in lines), spacing=10),
        *(fields[key] for key in texts),
        label(advice, "muted"),
    )
