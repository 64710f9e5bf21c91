"""Completing a choice of A and b from names and shapes, without guessing between rivals."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from descent_lab.core.basics.errors import InputError
from descent_lab.core.files.choice import GENERATED, Ambiguous, Choice, as_options
from descent_lab.core.files.limits import MAX_TABLE_COLUMNS
from descent_lab.core.files.workspace import Variable, Workspace

_FIRM_NAMES = (("A", "b"), ("X", "y"))
"""Pairs that are meant even if their shapes don't fit, which is then the fault to report."""
_USUAL_NAMES = (*_FIRM_NAMES, ("A", "B"), ("A", "y"), ("X", "Y"), ("x", "y"), ("x", "Y"))
_TARGET_NAMES = ("b", "y", "Y")
_INDEX_NAME = re.compile(
    r"(?i:index|idx|no\.?|nr\.?|#|row|rownames|obs|unnamed: 0|(.*[ _.])?id)|.*[a-z]I[dD]|.*:1"
)


def decide(workspace: Workspace, choice: Choice) -> tuple[Choice, tuple[str, ...]]:
    """The choice with its matrix and target filled in, and notices of what was passed over."""
    if workspace.doubts and not choice.matrix and choice.target in ("", GENERATED):
        raise _which_reading(workspace, choice)
    decider = _Decider(workspace, choice, [])
    matrix = [column for name in choice.matrix for column in decider.expand(name)]
    target = choice.target
    if not matrix and not target:
        matrix, target = decider.both()
    elif not matrix:
        matrix = decider.matrix_for(target)
    elif not target:
        target = decider.target_for(matrix)
    if not matrix:
        raise InputError(f"Nothing is left to make A from. Choose from:\n{workspace.listing()}")
    names = tuple(variable.name for variable in matrix)
    target = target if target == GENERATED else workspace.find(target).name
    # A table named A is a matrix like any other, though it is held as columns.
    whole = choice.intercept is None and {v.table for v in matrix} == {"A"} and "A" not in names
    if whole and (target == GENERATED or workspace.find(target).table != "A"):
        choice = replace(choice, intercept=False)
    return replace(choice, matrix=names, target=target), tuple(decider.notices)


def _which_reading(workspace: Workspace, choice: Choice) -> Ambiguous:
    """Suggests what each table's first reading would give, and tells of its last."""
    suggestions = []
    variables = list(workspace.variables.values())
    for ordered in (variables[::-1], variables):
        taken = {v.table.removesuffix(v.reading): v.table for v in ordered if v.reading}.values()
        kept = {
            v.name: replace(v, doubt="") for v in variables if not v.reading or v.table in taken
        }
        try:
            suggestions.append(decide(Workspace(kept), choice)[0])
        except Ambiguous as question:
            suggestions.append(question.suggestion)
        except InputError:
            suggestions.append(choice)
    first, last = suggestions
    reason = f"{workspace.doubts} Both readings are listed: choose from the right one."
    advice = f"For the latter, try: {as_options(last)}" if last.matrix else ""
    return Ambiguous(reason, workspace, first, advice)


@dataclass
class _Decider:
    workspace: Workspace
    choice: Choice
    notices: list[str]

    def __post_init__(self) -> None:
        self.all = list(self.workspace.variables.values())
        self.arrays = [v for v in self.all if v.usable and v.shape != (1, 1)]
        self.vectors = [v for v in self.arrays if v.is_vector]
        self.matrices = [v for v in self.arrays if not v.is_vector]
        self.tables = list(dict.fromkeys(v.table for v in self.all if v.table))

    def both(self) -> tuple[list[Variable], str]:
        if len(self.tables) == 1 and all(v.table for v in self.arrays):
            return self._within(self.tables[0])
        pairs = self._named(_FIRM_NAMES) or self._plain_pairs()
        if len(pairs) == 1:
            return [pairs[0][0]], pairs[0][1].name
        if pairs:
            rivals = _either(f"{a.name} with {b.name}" for a, b in pairs)
            raise self._ask(f"A and b could be {rivals}.", [pairs[0][0]], pairs[0][1].name)
        # A table in one file or sheet, and its right-hand side in another.
        data = [v for v in self.arrays if not (v.table and v.is_vector and _is_index(v))]
        for table in self.tables:
            inside = [v for v in data if v.table == table]
            outside = [v for v in data if v.table != table]
            if (
                inside
                and inside[0].is_vector
                and len(outside) == 1
                and (target := outside[0]).is_vector
            ):
                is_named = target.label in _TARGET_NAMES or target.table in _TARGET_NAMES
                is_apart = target.file != inside[0].file or bool(target.table)
                if target.rows != inside[0].rows and target.file == inside[0].file and not is_named:
                    continue  # a sheet of settings
                if is_named or (is_apart and len(inside) > 1):
                    return self._data_columns(table, besides=target), target.name
        return self._without_a_pair()

    def _plain_pairs(self) -> list[tuple[Variable, Variable]]:
        named = [(a, b) for a, b in self._named(_USUAL_NAMES) if a.rows == b.rows]
        shaped = [(a, b) for a in self.matrices for b in self.vectors if a.rows == b.rows]
        # Beside a matrix that fits y, a vector x may be the solution and not a predictor.
        rivals = [(a, b) for a, b in shaped if any(x.is_vector and y is b for x, y in named)]
        return rivals + named or shaped

    def _named(self, conventions: Iterable[tuple[str, str]]) -> list[tuple[Variable, Variable]]:
        """Pairs with conventional names, side by side in a file or in one struct."""
        usable = {variable.name: variable for variable in self.all if variable.usable}
        return [
            (a, usable[partner])
            for first, second in conventions
            for a in usable.values()
            if a.label == first
            and (partner := a.name.removesuffix(first) + second) in usable
            and not (a.table and a.table == usable[partner].table)
        ]

    def _without_a_pair(self) -> tuple[list[Variable], str]:
        if not self.arrays:
            fault = next((v.fault for v in self.all if v.fault), "")
            reason = fault or "There is no vector or matrix of numbers to make A from."
            raise InputError(f"{reason}\n\n{self.workspace.listing()}")
        targets = [v for v in self.vectors if v.label in _TARGET_NAMES and not v.table]
        if len(targets) == 1 and any(v.rows == targets[0].rows for v in self._others(targets)):
            return self.matrix_for(targets[0].name), targets[0].name
        if len(self.matrices) == len(self.vectors) == 1:
            return self.matrices, self.vectors[0].name  # the mismatch is reported by name
        largest = max(self.matrices or self.vectors, key=lambda v: v.shape[0] * v.shape[1])
        others = [v for v in self._others([largest]) if v.rows == largest.rows]
        if others:
            target = others[-1].columns[0] if others[-1].columns else others[-1].name
            raise self._ask("Neither names nor shapes tell which are A and b.", [largest], target)
        if largest.kind != "sparse" and largest.label != "A" and 1 < len(largest.columns) <= 20:
            *matrix, last = self.workspace.members(largest.name)
            raise self._ask(f"No b fits {largest.name}, unless it is a column.", matrix, last.name)
        raise self._no_target([largest])

    def _within(self, table: str) -> tuple[list[Variable], str]:
        """A table's last numeric column against the others."""
        whole = self.workspace.variables.get(table)
        if whole and whole.columns and whole.shape[1] > whole.shape[0] + 1:
            reason = f"{table} is {whole.size_text}, so its rows may be the variables."
            raise self._ask(f"{reason}", [whole], GENERATED, "If so, transpose it.")
        columns = self._data_columns(table)
        if not columns:
            return self._without_a_pair()
        *others, last = columns
        if len(columns) > last.rows + 1 and _is_unnamed(last):
            self.notices.append(
                f"{table} has more columns than rows. If each row is a variable, "
                "paste it transposed into a spreadsheet, and open that."
            )
        if not others or (table == "A" and last.label not in _TARGET_NAMES):
            raise self._no_target([whole] if whole else columns)
        named = [v for v in others if v.label in ("y", "Y") and last.label not in _TARGET_NAMES]
        if not named:
            return others, last.name
        others = [v for v in columns if v is not named[0]]
        if all(re.fullmatch(r"[xX]_?\d*", v.label) for v in others):
            return others, named[0].name
        reason = f"b could be {named[0].name}, by its name, or {last.name}, the last column."
        raise self._ask(reason, others, named[0].name)

    def matrix_for(self, name: str) -> list[Variable]:
        if name == GENERATED:
            if len(self.tables) == 1 and not self.matrices:
                return self.expand(self.tables[0]) or self._without_a_pair()[0]
            fitting = self.matrices or self.vectors or self._without_a_pair()[0]
            return self._only([v for v in fitting if v.label == "A"] or fitting, name)
        target = self.workspace.find(name)
        owner = self.workspace.variables.get(target.name.rpartition(":")[0], target)
        fitting = [v for v in self._others([owner]) if v.rows == target.rows]
        partners = [v for v in fitting if _are_partners(v, owner)]
        matrices = [v for v in fitting if not v.is_vector]
        in_table = target.table and (owner is target or not matrices)
        if in_table and (siblings := self._data_columns(target.table, besides=target)):
            return siblings
        if partners or matrices:
            return self._only(partners or matrices, name)
        if owner is not target and not fitting:
            return self._data_columns(owner.name, besides=target)
        tables = {v.table for v in fitting}
        if len(tables) == 1 and tables != {""}:
            return self.expand(fitting[0].table)
        if not fitting:
            reason = f"Nothing else has the {target.rows:,} rows of {target.name}."
            raise self._ask(reason, self.matrices[:1], name)
        return self._only(fitting, name)

    def target_for(self, matrix: list[Variable]) -> str:
        first = matrix[0]
        fitting = [v for v in self._others(matrix) if v.rows == first.rows]
        partners = [v for v in fitting if _are_partners(first, v)]
        if first.table and first.table != first.name and not partners:
            last = self._data_columns(first.table, explain=False)[-1:]
            partners = [v for v in last if v.name not in {column.name for column in matrix}]
        vectors = [v for v in fitting if v.is_vector]
        rivals = partners or [v for v in vectors if v.label in _TARGET_NAMES] or vectors
        if not rivals:
            raise self._no_target(matrix)
        if len(rivals) > 1:
            raise self._ask(
                f"b could be {_either(v.name for v in rivals)}.", matrix, rivals[0].name
            )
        return rivals[0].name

    def expand(self, name: str) -> list[Variable]:
        """The variable of this name, or the columns of the table."""
        if name in self.tables and name not in self.workspace.variables:
            target = self.choice.target not in ("", GENERATED)
            besides = self.workspace.find(self.choice.target) if target else None
            return self._data_columns(name, besides)
        return [self.workspace.find(name)]

    def _data_columns(
        self, table: str, besides: Variable | None = None, explain: bool = True
    ) -> list[Variable]:
        """A table's columns of numbers, without its index."""
        whole = self.workspace.variables.get(table)
        if whole and len(whole.columns) > MAX_TABLE_COLUMNS:
            raise self._no_target([whole])
        members, taken = self.workspace.members(table), {besides and besides.name}
        notices = []
        if notes := [v.name for v in _side_notes(members) if v.name not in taken]:
            notices.append(f"Left out, as notes beside the table: {_some(notes, 'and')}.")
        members = [v for v in members if v.name not in taken and v.name not in notes]
        columns = [v for v in members if v.usable]
        while len(columns) > (1 if besides else 2) and _is_index(first := columns[0]):
            if first.name.endswith(":1") and all(":" in v.name for v in columns):
                if (first.values[:, 0] == np.arange(1, first.rows + 1)).all():
                    notices.append(f"{first.name} counts the rows. Leave it out if it is an index.")
                break
            notices.append(f"The table's index, {columns.pop(0).name}, was left out.")
        if unusable := [v.name for v in members if not v.usable]:
            notices.append(f"Left out, for not holding numbers: {_some(unusable, 'and')}.")
        if explain:
            if fault := next((v.fault for v in members if v.fault), ""):
                reason, _, advice = fault.rpartition(". ")
                if not (rest := [*columns, besides] if besides else columns):
                    raise InputError(fault)
                raise self._ask(f"{reason}.", rest[:-1], rest[-1].name, advice)
            self.notices += notices
        return columns

    def _others(self, taken: list[Variable]) -> list[Variable]:
        names = {variable.name for variable in taken}
        return [variable for variable in self.arrays if variable.name not in names]

    def _only(self, rivals: list[Variable], target: str) -> list[Variable]:
        if len(rivals) > 1:
            reason = f"A could be made from {_either(v.name for v in rivals)}."
            raise self._ask(reason, rivals[:1], target)
        return rivals

    def _no_target(self, matrix: list[Variable]) -> Ambiguous:
        reason = f"There is no b to go with {_some([v.name for v in matrix], 'and')}."
        advice = "Open its file together with this one, or use a generated b."
        return self._ask(reason, matrix, GENERATED, advice)

    def _ask(self, reason: str, matrix: list[Variable], target: str, advice: str = "") -> Ambiguous:
        suggestion = replace(self.choice, matrix=tuple(v.name for v in matrix), target=target)
        return Ambiguous(reason, self.workspace, suggestion, advice)


def _are_partners(a: Variable, b: Variable) -> bool:
    """As X is to y, and Xtest to ytest."""
    return any(
        a.label.startswith(first)
        and b.name == a.name.removesuffix(a.label) + second + a.label.removeprefix(first)
        for first, second in _USUAL_NAMES
    )


def _side_notes(members: list[Variable]) -> list[Variable]:
    """Last columns with a few cells, as where a slope is worked out beside the data."""
    is_headed = sum(not _is_unnamed(v) for v in members) > 1
    found: list[Variable] = []
    for column in reversed(members[2:] if is_headed else []):
        if column.usable:
            values = column.values
            if not (isinstance(values, np.ndarray) and np.isnan(values[-1]).all()):
                break
            filled = np.count_nonzero(~np.isnan(values))
            if not (_is_unnamed(column) or filled <= min(2, column.rows // 2)):
                break
        elif not _is_unnamed(column):
            continue
        found.insert(0, column)
    return found if any(v.usable or v.fault for v in found) else []


def _is_unnamed(column: Variable) -> bool:
    return column.name.startswith(f"{column.table}:")


def _is_index(column: Variable) -> bool:
    """Named like one, or not named at all, and a different whole number in each row."""
    values = column.values
    if not (_INDEX_NAME.fullmatch(column.label) and isinstance(values, np.ndarray)):
        return False
    ordered = np.sort(values.real.astype(float), axis=None)
    return bool((ordered == np.floor(ordered)).all() and (ordered[1:] > ordered[:-1]).all())


def _either(names: Iterable[str]) -> str:
    return _some(list(names), "or")


def _some(names: list[str], conjunction: str) -> str:
    *first, last = names if len(names) <= 5 else [*names[:4], f"{len(names) - 4:,} others"]
    return f"{', '.join(first)} {conjunction} {last}" if first else last
