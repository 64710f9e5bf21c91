"""The dialog in which the user says which variables make A and b."""

from collections.abc import Callable
from dataclasses import replace

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QDialog, QHeaderView, QTreeWidget, QTreeWidgetItem, QWidget

from descent_lab.core.basics.errors import InputError
from descent_lab.core.files.choice import GENERATED, Choice
from descent_lab.core.files.workspace import Variable, Workspace
from descent_lab.gui.model.session import Complain
from descent_lab.gui.widgets.basic import STRETCH, button, check, column, label, row, say

NAME, IN_A, AS_B = range(3)
_MAX_LISTED = 2000
_TICKS = {True: Qt.CheckState.Checked, False: Qt.CheckState.Unchecked}


class Picker(QDialog):
    """It stays open, with the reason, if the choice turns out to be unusable."""

    def __init__(
        self,
        parent: QWidget,
        question: str,
        workspace: Workspace,
        choice: Choice,
        take: Callable[[Choice, Complain], object],
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle("Choose A and b")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._workspace, self._first, self.choice, self._take = workspace, choice, choice, take
        self.items: dict[str, QTreeWidgetItem] = {}
        self.tree = QTreeWidget()
        self.tree.setAccessibleName("Variables")
        self.tree.setHeaderLabels(["Name", "In A", "Is b", "Size", "Type", "Preview"])
        self.tree.setSelectionBehavior(QTreeWidget.SelectionBehavior.SelectItems)
        self.tree.header().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        self.transpose = check("Transpose", "Read the matrix's rows as columns.", self._turn)
        self.summary, self.alarm = label(role="muted", wrap=True), label(role="alarm", wrap=True)
        self.use = button("Use these", "Fit b with these columns of A.", self._submit)
        self.use.setDefault(True)
        buttons = row(self.transpose, STRETCH, button("Cancel", "", self.reject), self.use)
        parts = (label(question, wrap=True), self.tree, self.summary, self.alarm, buttons)
        self.setLayout(column(*parts, spacing=10, margins=(18, 16, 18, 16)))
        self.resize(780, 500)
        self.tree.itemChanged.connect(self._on_tick)
        self.tree.itemExpanded.connect(self._list_columns)
        self.transpose.setChecked(choice.transpose)
        self._list_variables()

    def _list_variables(self) -> None:
        variables = self._workspace.variables
        matrices = [name for name, variable in variables.items() if variable.columns]
        self._view = self._workspace.transposed(matrices if self.choice.transpose else ())
        self.tree.clear()
        self.items.clear()
        listed = sorted(self._view.variables.values(), key=lambda variable: not variable.usable)
        for variable in listed[:_MAX_LISTED]:
            self.tree.addTopLevelItem(self._item(variable))
        made_up = QTreeWidgetItem([GENERATED, "", "", "", "", "A times a random x, plus noise"])
        made_up.setCheckState(AS_B, _TICKS[False])
        self.items[GENERATED] = made_up
        self.tree.addTopLevelItem(made_up)
        for name in (*self.choice.matrix, self.choice.target):
            if name not in self.items and (owner := self.items.get(name.rpartition(":")[0])):
                owner.setExpanded(True)
        self._present()

    def _item(self, variable: Variable) -> QTreeWidgetItem:
        preview = variable.fault or variable.preview
        item = QTreeWidgetItem([variable.name, "", "", variable.size_text, variable.kind, preview])
        item.setDisabled(not variable.usable)
        if variable.usable:
            self.items[variable.name] = item
            for place in (IN_A, AS_B)[: 1 + variable.is_vector]:
                item.setCheckState(place, _TICKS[False])
        if variable.columns:
            item.setChildIndicatorPolicy(QTreeWidgetItem.ChildIndicatorPolicy.ShowIndicator)
        return item

    def _list_columns(self, item: QTreeWidgetItem) -> None:
        if not item.childCount() and item.text(NAME) in self._view.variables:
            names = self._view.variables[item.text(NAME)].columns[:_MAX_LISTED]
            item.addChildren([self._item(self._view.find(name)) for name in names])
            self._present()

    def _on_tick(self, item: QTreeWidgetItem, place: int) -> None:
        name, ticked = item.text(NAME), item.checkState(place) == _TICKS[True]
        matrix = tuple(other for other in self.choice.matrix if other != name)
        target = "" if self.choice.target == name else self.choice.target
        if ticked:
            matrix, target = ((*matrix, name), target) if place == IN_A else (matrix, name)
        self.choice = replace(self.choice, matrix=matrix, target=target)
        self._present()

    def _turn(self, transpose: bool) -> None:
        self.choice = replace(self.choice, transpose=transpose)
        self._list_variables()

    def _present(self) -> None:
        matrix, target = self.choice.matrix, self.choice.target
        with QSignalBlocker(self.tree):
            for name, item in self.items.items():
                for place, ticked in ((IN_A, name in matrix), (AS_B, name == target)):
                    if item.data(place, Qt.ItemDataRole.CheckStateRole) is not None:
                        item.setCheckState(place, _TICKS[ticked])
        self.summary.setText(self.choice.summary)
        self.use.setEnabled(bool(matrix and target))
        self.alarm.hide()

    def _submit(self) -> None:
        """Whether other predictors want an intercept or a degree is decided afresh."""
        choice = self.choice
        fresh = Choice(choice.matrix, choice.target, transpose=choice.transpose)
        self._take(choice if choice.matrix == self._first.matrix else fresh, self._complain)

    def _complain(self, error: InputError) -> None:
        say(self.alarm, error.headline)
