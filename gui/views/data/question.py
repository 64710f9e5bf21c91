"""The bar that puts a draft's question to the user."""

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QPushButton, QWidget

from descent_lab.core.basics.language import tr
from descent_lab.core.files.ambiguity import Answer
from descent_lab.core.files.choice import Ambiguous
from descent_lab.core.files.naming import excerpt
from descent_lab.gui.model.session import Draft
from descent_lab.gui.widgets.basic import button, label, without_mnemonics
from descent_lab.gui.widgets.layouts import STRETCH, column, discard, holding, row


class Question:
    """A question has a button for each answer. `answer` gets that, and the table it is about."""

    def __init__(
        self, answer: Callable[[Answer, str], object], cancel: Callable[[], object]
    ) -> None:
        self._answer, self._cancel = answer, cancel
        self._headline = label(role="heading", wrap=True)
        self._buttons: list[QPushButton] = []
        self._button_row = row()
        self.bar: QWidget = holding(
            column(self._headline, row(self._button_row, STRETCH), margins=(12, 9, 12, 9)),
            "question",
        )

    def present(self, draft: Draft | None) -> None:
        """Ask what the draft waits for, or take no room if there is none."""
        self.bar.setVisible(draft is not None)
        while self._buttons:
            discard(self._buttons.pop())
        if draft is None:
            return
        self._headline.setText(draft.error.headline)
        if isinstance(draft.error, Ambiguous):
            ambiguity = draft.error.ambiguity
            for answer in ambiguity.answers:
                text = without_mnemonics(excerpt(answer.label, 34 if ambiguity.answers[2:] else 48))
                self._buttons.append(
                    button(text, answer.label, partial(self._answer, answer, ambiguity.table))
                )
        self._buttons.append(button(tr("Cancel"), tr("Go back to what was open."), self._cancel))
        for made in self._buttons:
            made.setMinimumWidth(60)
            self._button_row.addWidget(made)
