"""The Data view, where the user sees the data and answers for it."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache, partial
from typing import Any

from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QApplication, QMenu, QPlainTextEdit, QPushButton, QSizePolicy, QWidget
from typing_extensions import override

from descent_lab.core.basics.errors import InputError
from descent_lab.core.basics.language import tr, tr_lazy
from descent_lab.core.files.ambiguity import Answer
from descent_lab.core.files.choice import GENERATED, Ambiguous, Choice, Unusable
from descent_lab.core.files.formats.brackets import with_entry
from descent_lab.core.files.naming import excerpt
from descent_lab.core.files.predictors import levels_of
from descent_lab.core.files.workspace import Variable, Workspace
from descent_lab.core.problems.observations import Observations
from descent_lab.core.sources.data import Data
from descent_lab.gui.model.session import Draft, Session
from descent_lab.gui.views.data.format_bar import FormatBar
from descent_lab.gui.views.data.grid import DataGrid
from descent_lab.gui.views.data.pages import Page, TablePage, pages_of
from descent_lab.gui.views.data.roles import (
    WEIGHTINGS,
    Role,
    role_of,
    weighting_roles,
    with_role,
    with_weighting,
)
from descent_lab.gui.views.panel import Panel
from descent_lab.gui.widgets.basic import (
    STRETCH,
    button,
    column,
    described,
    discard,
    holding,
    label,
    row,
    with_keys,
    without_mnemonics,
)
from descent_lab.gui.widgets.fields import Dropdown
from descent_lab.gui.widgets.menus import add_checkable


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


_MAX_COPIED, _MAX_BASELINES = 100_000, 40


@lru_cache(maxsize=1)
def _own_numbers(fitted: Observations) -> Workspace:
    """Return a student's A and b, since the file holds those from which they were varied."""
    arrays = {"A": fitted.a, "b": fitted.b[:, None]}
    return Workspace.of(Variable(name, each.shape, "", each) for name, each in arrays.items())


class DataView(Panel):
    """Shows the open data, or else a draft that waits for an answer."""

    name, title = "data", tr_lazy("Data")
    stands_alone = True

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.model = label(role="heading", wrap=True)
        self._question = Question(self._answer, lambda: session.hold(None))
        self.chooser_of_page = Dropdown(
            tr("Table"), tr("Show another table or matrix."), self._turn, "compact"
        )
        self.format_bar, self.grid = FormatBar(self._set_format), DataGrid()
        self.text = described(
            QPlainTextEdit(tabChangesFocus=True), tr("A and b, as MATLAB writes them")
        )
        self.apply = button(
            tr("Apply"), with_keys(tr("Fit what is typed"), "Ctrl+Return"), self._apply_text
        )
        self._typing = holding(row(self.text, column(self.apply, STRETCH)))
        heading = row(
            column(self.model, self._caption, spacing=0), self._unzoom, self.chooser_of_page
        )
        heading.setStretch(0, 1)
        parts = self._question.bar, heading, self._typing, self.format_bar, self.grid
        self.setLayout(column(*parts, margins=(0, 4, 0, 0)))
        self._typing.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Maximum)
        self._shown: tuple[Data, Workspace] | None = None
        self._weighting: dict[str, Role] = {}
        self._page_title, self._applied = "", ""
        self._connect()

    def _connect(self) -> None:
        self.session.drafted.connect(self.catch_up)
        self.grid.header.chosen.connect(self._give_role)
        self.grid.cells.toggled.connect(self._toggle)
        self.grid.cells.typed.connect(self._type_entry)
        self.grid.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.grid.customContextMenuRequested.connect(self._show_menu)
        self.grid.header.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.grid.header.customContextMenuRequested.connect(self._show_column_menu)
        own = Qt.ShortcutContext.WidgetShortcut
        QShortcut(QKeySequence("Ctrl+Return"), self.text, self._apply_text, context=own)
        QShortcut(QKeySequence.StandardKey.Delete, self.grid, self._toggle_selected, context=own)
        QShortcut(QKeySequence.StandardKey.Copy, self.grid, self._copy, context=own)
        QShortcut(QKeySequence("Shift+F10"), self.grid, self._show_menu, context=own)

    @property
    def page(self) -> Page:
        assert self.grid.cells.page
        return self.grid.cells.page

    @override
    def follow_result(self) -> None:
        result, draft = self.view_state.result, self.session.draft
        problem = result.setup.problem
        fitted = None if draft else problem.observations
        experiment = draft.experiment if draft else result.experiment
        origin = draft.error if draft else problem.origin
        workspace = origin.workspace if origin else None
        if not (workspace and (data := experiment.data)):
            return
        if data.variant and fitted:
            workspace = _own_numbers(fitted)
            data = replace(data, choice=Choice(("A",), "b"), pasted="")
        self._question.present(draft)
        self.model.setText(fitted.model if fitted else experiment.shown_title)
        if data.variant:
            advice = tr("These are the numbers of student {number}.", number=data.variant)
        elif fitted and fitted.is_target_a_guess:
            advice = tr(
                "{name} is the response only because it is last. "
                "Click b under another column to change that.",
                name=fitted.target_name,
            )
        else:
            advice = tr(
                "Click A, b or – under a name to give it a role. Right-click for weights and more."
            )
        self._caption.say(advice)
        weighting = weighting_roles(experiment, workspace)
        is_same = (self._shown, self._weighting) == ((data, workspace), weighting)
        if not is_same or self.grid.cells.look != self.view_state.look:
            self._shown, self._weighting = (data, workspace), weighting
            self._turn(self._page_title)

    def _turn(self, title: str) -> None:
        assert self._shown
        data, workspace = self._shown
        pages = {page.title: page for page in pages_of(workspace, data.choice)}
        draft = self.session.draft
        ambiguity = draft.error.ambiguity if draft and isinstance(draft.error, Ambiguous) else None
        questioned = ambiguity.table if ambiguity else ""
        page = pages.get(title) or pages.get(questioned) or next(iter(pages.values()))
        page.weighting = self._weighting
        self._page_title = title if title in pages else ""
        self.chooser_of_page.offer({title: title for title in pages}, page.title)
        self.chooser_of_page.setVisible(len(pages) > 1)
        self.format_bar.setVisible(isinstance(page, TablePage))
        if isinstance(page, TablePage):
            has_dates = any(v.kind == "date" for v in workspace.variables.values())
            self.format_bar.present(page.screening.grid, has_dates)
        is_typed = bool(data.pasted) and not workspace.tables
        self._typing.setVisible(is_typed)
        self.text.setFixedHeight(5 * self.text.fontMetrics().lineSpacing())
        if is_typed and data.pasted != self._applied:
            self._applied = data.pasted
            self.text.setPlainText(data.pasted)
        self.grid.present(page, self.view_state.look, is_typed and not data.choice.transpose)
        if ambiguity and ambiguity.row and page.table == questioned:
            self.grid.point_at(ambiguity.row - 1)

    @property
    def _data(self) -> Data:
        """Return the data as the user has last changed it, which may be ahead of the grid."""
        draft, session = self.session.draft, self.session
        if draft:
            latest = session.destination.experiment if session.is_pending else draft.experiment
            data = latest.data or draft.experiment.data
        else:  # a file or an example that is still opening is not what the user is looking at
            data = session.experiment.data or self.view_state.result.experiment.data
        assert data
        return data

    def _change(
        self,
        data: Data,
        stays: bool = True,
        incomplete: str = "",
        weighting: tuple[str, Role] | None = None,
    ) -> None:
        """Fit other data. Where something is `incomplete`, only hold it as a draft."""
        session, draft = self.session, self.session.draft
        if data.variant:
            self.view_state.failed.emit(InputError(tr("An assignment's data can't be changed.")))
            return
        experiment = (draft.experiment if draft else session.experiment).with_data(data)
        if weighting:
            experiment = with_weighting(experiment, *weighting)
        if not isinstance(experiment.start, str) and data.choice != self._data.choice:
            experiment = replace(experiment, start="default")
        document = draft.document if draft else session.document
        if incomplete:
            session.hold(Draft(experiment, document, Unusable(incomplete, self.page.workspace)))
        elif document is session.document:
            if experiment == session.experiment:
                session.hold(None)
            session.edit(experiment)
        else:
            view = replace(experiment.view, tab=self.name) if stays else experiment.view
            session.open(replace(experiment, view=view), document)

    def _set(self, options: Mapping[str, Any], table: str, stays: bool = True) -> None:
        try:
            self._change(self._data.with_options(options, table), stays)
        except InputError as error:
            self.view_state.failed.emit(error)
            self._turn(self._page_title)

    def _answer(self, answer: Answer, table: str) -> None:
        self._set(answer.options, table, stays=False)

    def _set_format(self, key: str, value: str) -> None:
        # A field that is being typed in also reports when something without data takes its place.
        if self.session.draft or self.view_state.result.experiment.data:
            self._set({key: value}, "" if key == "sheet" else self.page.table)

    def _give_role(self, place: int, role: Role) -> None:
        data, variable = self._data, self.page.variable(place)
        if variable is None or role_of(variable.name, data.choice, self._weighting) is role:
            return
        choice = with_role(variable.name, role, data.choice, self.page.workspace)
        incomplete = ""
        if data.choice.target and not choice.target:
            incomplete = tr("Click b under the column that is the response.")
        elif data.choice.matrix and not choice.matrix:
            incomplete = tr("Click A under each column that is a predictor.")
        reweights = role in WEIGHTINGS or variable.name in self._weighting
        weighting = (variable.name, role) if reweights else None
        self._change(data.choosing(choice), incomplete=incomplete, weighting=weighting)

    def _toggle(self, rows: list[int]) -> None:
        """Leave rows out or put them back, as suits the first of them."""
        options = self.page.toggling(rows[0])
        for key in options.keys() & {"keep", "leave_out"}:
            options[key] = [row + 1 for row in rows]
        self._set(options, self.page.table)

    def _selected_rows(self) -> list[int]:
        spans = (range(part.top(), part.bottom() + 1) for part in self.grid.selected_ranges())
        return sorted({row for span in spans for row in span})

    def _toggle_selected(self) -> None:
        if rows := self._selected_rows():
            self._toggle(rows)

    def _copy(self) -> None:
        for part in self.grid.selected_ranges()[-1:]:
            columns = range(max(part.left() - 1, 0), part.right())
            rows = range(part.top(), part.bottom() + 1)[: _MAX_COPIED // max(len(columns), 1)]
            lines = ("\t".join(self.page.text(row, place) for place in columns) for row in rows)
            QApplication.clipboard().setText("\n".join(lines))

    def _apply_text(self) -> None:
        self._applied = self.text.toPlainText()
        if self._applied != self._data.pasted:
            self._change(
                replace(self._data, pasted=self._applied, choice=Choice(), formats={}, edits=())
            )

    def _type_entry(self, row: int, place: int, text: str) -> None:
        variable = self.page.variable(place)
        if variable and row < variable.rows:
            pasted = with_entry(self.page.workspace, variable.name, row, text)
            self._change(replace(self._data, pasted=pasted, edits=()))

    def _show_column_menu(self, point: QPoint) -> None:
        grid = self.grid
        grid.setCurrentIndex(grid.cells.index(grid.rowAt(0), grid.header.logicalIndexAt(point)))
        grid.clearSelection()
        self._show_menu(grid.viewport().mapFromGlobal(grid.header.mapToGlobal(point)))

    def _show_menu(self, point: QPoint | None = None) -> None:
        menu, index = QMenu(self), self.grid.currentIndex()
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        if rows := self._selected_rows():
            is_used = "leave_out" in self.page.toggling(rows[0])
            text = (
                tr("Leave out the selected rows") if is_used else tr("Put back the selected rows")
            )
            menu.addAction(text, self._toggle_selected)
        own = self.grid.cells.role(index.column())
        if own and (variable := self.page.variable(index.column() - 1)):
            menu.addSection(without_mnemonics(variable.name))
            for role in Role:
                give = partial(self._give_role, index.column() - 1, role)
                add_checkable(menu, str(role.words), role is own, give)
            self._offer_categories(menu, variable)
        menu.addSeparator()
        choice = self._data.choice
        for text, key, is_on, value in (
            (tr("Generate a b"), "target", choice.target == GENERATED, GENERATED),
            (tr("Transpose the matrix"), "transpose", choice.transpose, not choice.transpose),
        ):
            add_checkable(menu, text, is_on, partial(self._set, {key: value}, ""))
        menu.popup(self.grid.viewport().mapToGlobal(point or self.grid.visualRect(index).center()))

    def _offer_categories(self, menu: QMenu, variable: Variable) -> None:
        def choose(baseline: str | None) -> None:
            others = {
                name: level for name, level in choice.categories.items() if name != variable.name
            }
            own = {} if baseline is None else {variable.name: baseline}
            self._change(self._data.choosing(replace(choice, categories=others | own, degree=1)))

        choice, levels = self._data.choice, list[str]()
        with suppress(InputError):
            levels = levels_of(variable)[0] if variable.is_vector else []
        if 1 < len(levels) <= _MAX_BASELINES and len(levels) < variable.rows:
            baselines = menu.addMenu(tr("Categories, against"))
            current = choice.categories.get(variable.name)
            for level in levels:
                add_checkable(
                    baselines, without_mnemonics(level), level == current, partial(choose, level)
                )
            if variable.usable:
                add_checkable(menu, tr("Numbers"), current is None, partial(choose, None))
