"""Completes a choice of A and b from names and shapes, and asks between rivals."""

from collections.abc import Collection, Iterable
from dataclasses import replace

import numpy as np

from descent_lab.core.basics.arrays import Array
from descent_lab.core.basics.errors import InputError
from descent_lab.core.basics.language import tr
from descent_lab.core.files import roles
from descent_lab.core.files.ambiguity import Ambiguity, Answer
from descent_lab.core.files.choice import GENERATED, Ambiguous, Choice, fitting
from descent_lab.core.files.limits import MAX_TABLE_COLUMNS
from descent_lab.core.files.predictors import timestamp
from descent_lab.core.files.workspace import Variable, Workspace, names_of

TARGET_NAMES = ("b", "y", "Y")
_JUDGED, _JITTER = 200, 0.2
_ERROR_BARS = {3: [(1, {2: 1})], 4: [(2, {1: 0, 3: 2}), (1, {2: 0, 3: 1}), (1, {2: 1, 3: 1})]}
"""For each width, the usual places of y, and of each uncertainty with what it belongs to."""


def response_among(columns: list[Variable], rightmost: Variable) -> Variable | Ambiguity:
    """Return b, or the ambiguity about it. `rightmost` is the table's last column, of any kind."""

    def against_the_rest(target: Variable, unused: list[Variable]) -> Answer:
        rest = [column for column in columns if column is not target and column not in unused]
        return fitting(rest or columns[:1], target.name)

    last, responses = columns[-1], roles.responses(columns)
    as_it_lies = against_the_rest(last, [])
    if rightmost.kind == "empty" and roles.may_be_unsaved_formulas(rightmost):
        reason = tr(
            "{name}, the last column, is empty. If it holds formulas, "
            "open the file in a spreadsheet and save it, so that it has their values.",
            name=rightmost.name,
        )
        return Ambiguity(reason, (as_it_lies,))
    if 1 < len(responses) < len(columns):
        reason = tr("{names} are all named like a response.", names=names_of(responses))
        return Ambiguity(reason, tuple(against_the_rest(each, responses) for each in responses))
    if len(columns) > 2 and roles.is_uncertainty(last, columns):
        errors = [column for column in columns if roles.is_uncertainty(column, columns)]
        measured = responses or [v for v in columns[1:] if v not in errors] or [columns[-2]]
        reason = tr("{name}, the last column, is named like an uncertainty.", name=last.name)
        return Ambiguity(reason, (against_the_rest(measured[-1], errors), as_it_lies))
    if not responses and last.label not in TARGET_NAMES and columns[-2].usable:
        heads = [v.values[:_JUDGED].real.ravel().astype(float) for v in columns[-4:] if v.usable]
        heads = [head[np.isfinite(head)] for head in heads]
        if (
            len(columns) == len(heads)
            and roles.is_unnamed(last)
            and (at := _beside_error_bars(heads))
        ):
            reason = tr("{name}, the last column, is as small as an uncertainty.", name=last.name)
            return Ambiguity(reason, (fitting(columns[:1], columns[at].name), as_it_lies))
        is_named = roles.is_time(last) or (roles.is_predictor(last) and len(columns) == 2)
        if signs := _signs_of_a_predictor(heads, is_named):
            reason = tr("{name}, the last column, runs like a predictor.", name=last.name)
            answers = (*(fitting([last], v.name) for v in columns[-2::-1][:3]), as_it_lies)
            return columns[0] if signs == len(columns) == 2 else Ambiguity(reason, answers)
    if len(responses) != 1 or responses == [last] or last.label in TARGET_NAMES:
        return last
    named = responses[0]
    others = [column for column in columns if column is not named]
    if roles.is_response(named) and all(map(roles.is_predictor, others)):
        return named
    reason = tr(
        "b could be {named}, by its name, or {last}, the last column.",
        named=named.name,
        last=last.name,
    )
    to_its_right = columns[columns.index(named) :] if named is not columns[0] else []
    answers = against_the_rest(named, to_its_right), against_the_rest(named, []), as_it_lies
    return Ambiguity(reason, answers)


def _beside_error_bars(columns: list[Array]) -> int:
    """Return the place of y, or 0, if the columns may be x, y and their small uncertainties."""
    for y, pairs in _ERROR_BARS.get(len(columns), ()) if min(map(len, columns)) > 3 else ():
        bars = ((columns[error], abs(columns[of])) for error, of in pairs.items())
        if all(bar.min() > 0 and 5 * bar.mean() < size.mean() for bar, size in bars):
            return y
    return 0


def _signs_of_a_predictor(columns: list[Array], is_named: bool) -> int:
    """Count the signs that the last column was set and not measured: its name, and even steps."""
    last, (*others, own) = columns[-1], (roles.unevenness(v, 0.8) for v in columns)
    if not is_named:
        return int(len(last) > 5 and not roles.unevenness(last) and all(others))
    if len(last) < 4 or own > others[-1]:
        return 0
    return 2 if own < _JITTER else int(last[0] == 0 and (np.diff(last) > 0).all())


_FIRM_NAMES = (("A", "b"), ("X", "y"))
"""Pairs that are meant even if their shapes don't fit, which is then the fault to report."""
_USUAL_NAMES = (*_FIRM_NAMES, ("A", "B"), ("A", "y"), ("X", "Y"), ("x", "y"), ("x", "Y"))
_MAX_ANSWERS, _MAX_COLUMNS_OFFERED = 4, 20

Model = tuple[list[Variable], str]
"""The variables that make A, and the name of b."""


class Selection:
    """A selection holds a choice with its matrix and target filled in, or raises `Ambiguous`."""

    def __init__(self, workspace: Workspace, choice: Choice, aside: Collection[str] = ()) -> None:
        self._workspace, self._given = workspace, choice
        self._aside = aside
        """The names of the columns with other roles, which are never in A or b."""
        self.notices: list[str] = []
        """Of the columns that were passed over."""
        self.is_target_a_guess = False
        """Whether b was taken only for being last among three or more columns."""
        self._all = [v for v in workspace.variables.values() if v.name not in aside]
        self._arrays = [v for v in self._all if v.usable and v.shape != (1, 1)]
        self._vectors = [v for v in self._arrays if v.is_vector]
        self._matrices = [v for v in self._arrays if not v.is_vector]
        self._tables = list(dict.fromkeys(v.table for v in self._all if v.table))
        if len({v.file for v in self._all}) == 1:  # a sheet of only words is a workbook's notes
            filled = {v.table for v in self._all if v.usable or v.fault or v.kind == "date"}
            self._tables = [table for table in self._tables if table in filled] or self._tables
        self._categories = {workspace.find(n).name: level for n, level in choice.categories.items()}

        matrix, target = [v for name in choice.matrix for v in self._expand(name)], choice.target
        if not matrix and not target:
            matrix, target = self._matrix_and_target()
        elif not matrix:
            matrix = self._matrix_for(target)
        elif not target:
            target = self._target_for(matrix)
        target = target if target == GENERATED else workspace.find(target).name
        if target in aside:
            raise InputError(tr("{name} is b, so it can't also weight the rows.", name=target))
        names = tuple(column.name for variable in matrix for column in self._less_aside(variable))
        names += tuple(name for name in self._categories if name not in (*names, target, *aside))
        if not names:
            raise self._ask(tr("Nothing is left to make A from."))
        self.choice = replace(choice, matrix=names, target=target, categories=self._categories)

    def _less_aside(self, variable: Variable) -> list[Variable]:
        """Return a variable whole, or else those of its columns that are not set aside."""
        is_split = any(name.rpartition(":")[0] == variable.name for name in self._aside)
        if is_split and variable.column_places:
            return self._members(variable.name)
        return [] if variable.name in self._aside else [variable]

    def _members(self, table: str) -> list[Variable]:
        return [v for v in self._workspace.members(table) if v.name not in self._aside]

    def _matrix_and_target(self) -> Model:
        if len(self._tables) == 1 and all(v.table for v in self._arrays):
            return self._within(self._tables[0])
        pairs = self._named(_FIRM_NAMES) or self._plain_pairs()
        if len(pairs) == 1:
            return [pairs[0][0]], pairs[0][1].name
        if pairs:
            answers = [fitting([a], b.name) for a, b in pairs]
            raise self._ask(tr("Several pairs of variables could be A and b."), *answers)
        # A table in one file or sheet, and its right-hand side in another.
        data = [v for v in self._arrays if not (v.table and v.is_vector and roles.is_index(v))]
        for table in self._tables:
            inside = [v for v in data if v.table == table]
            outside = [v for v in data if v.table != table]
            if inside and inside[0].is_vector and len(outside) == 1 and outside[0].is_vector:
                target = outside[0]
                is_named = target.label in TARGET_NAMES or target.table in TARGET_NAMES
                is_apart = target.file != inside[0].file or bool(target.table)
                are_settings = target.rows != inside[0].rows and target.file == inside[0].file
                if is_named or (is_apart and len(inside) > 1 and not are_settings):
                    return self._data_columns(table, besides=target), target.name
        return self._without_a_pair()

    def _plain_pairs(self) -> list[tuple[Variable, Variable]]:
        named = [(a, b) for a, b in self._named(_USUAL_NAMES) if a.rows == b.rows]
        shaped = [
            (a, b)
            for a in self._matrices
            for b in self._vectors
            # What lies deeper in A's struct describes A, as a graph's class labels do.
            if a.rows == b.rows and not (_owner(a) and _owner(b).startswith(f"{_owner(a)}."))
        ]
        # Beside a matrix that fits y, a vector x may be the solution and not a predictor.
        rivals = [(a, b) for a, b in shaped if any(x.is_vector and y is b for x, y in named)]
        return rivals + named or shaped

    def _named(self, conventions: Iterable[tuple[str, str]]) -> list[tuple[Variable, Variable]]:
        """Return the pairs with conventional names, side by side in a file or in one struct."""
        usable = {variable.name: variable for variable in self._all if variable.usable}
        return [
            (a, usable[partner])
            for first, second in conventions
            for a in usable.values()
            if a.label == first
            and (partner := a.name.removesuffix(first) + second) in usable
            and not (a.table and a.table == usable[partner].table)
        ]

    def _without_a_pair(self) -> Model:
        if not self._arrays:
            fault = next((v.fault for v in self._all if v.fault), "")
            reason = fault or tr("There are no rows of numbers to make A from.")
            raise InputError(f"{reason}\n\n{self._workspace.listing()}".strip())
        targets = [v for v in self._vectors if v.label in TARGET_NAMES and not v.table]
        if len(targets) == 1 and any(v.rows == targets[0].rows for v in self._others(targets)):
            return self._matrix_for(targets[0].name), targets[0].name
        if len(self._matrices) == len(self._vectors) == 1:
            vector = self._vectors[0]
            if self._matrices[0].rows != vector.rows:
                return self._matrices, vector.name  # the mismatch is reported by name
            reason = tr("{name} has as many rows as A, but may not be b.", name=vector.name)
            answers = (fitting(self._matrices, name) for name in (GENERATED, vector.name))
            raise self._ask(reason, *answers)
        reason = tr("Neither names nor shapes tell which are A and b.")
        tables = [self._data_columns(table, explain=False) for table in self._tables]
        models = [fitting(columns[:-1], columns[-1].name) for columns in tables if columns[1:]]
        if models and not self._matrices:
            raise self._ask(reason, *models)
        largest = max(self._matrices or self._vectors, key=lambda v: v.shape[0] * v.shape[1])
        if others := [v for v in self._others([largest]) if v.rows == largest.rows]:
            if largest.is_vector and len(others) > 1:
                raise self._ask(reason)  # no pair is likelier than another
            targets = [v.column(v.column_places[0]) if v.column_places else v for v in others]
            raise self._ask(reason, *(fitting([largest], v.name) for v in reversed(targets)))
        is_narrow = 1 < len(largest.column_places) <= _MAX_COLUMNS_OFFERED
        if is_narrow and largest.kind != "sparse" and largest.label != "A":
            columns = self._members(largest.name)
            reason = tr("No b fits {name}, unless it is a column.", name=largest.name)
            first_two = (fitting(columns[:1], second.name) for second in columns[1:2])
            raise self._ask(reason, fitting(columns[:-1], columns[-1].name), *first_two)
        raise self._no_target([largest])

    def _within(self, table: str) -> Model:
        """Return the column that a table's names point to, or else its last, against the others."""
        whole = self._workspace.variables.get(table)
        turned = Answer(tr("Its rows are the variables"), {"transpose": True})
        wide = tr("{name} has more columns than rows, which may be its variables.", name=table)
        if whole and whole.column_places and whole.shape[1] > whole.shape[0] + 1:
            raise self._ask(wide, turned, fitting([whole], GENERATED))
        if not (columns := self._data_columns(table)):
            return self._without_a_pair()
        members, last = [v for v in self._members(table) if not v.is_note], columns[-1]
        if len(columns) > last.rows + 1 and roles.is_unnamed(last) and members[0].cells:
            raise self._ask(wide, turned, fitting(columns[:-1], last.name))
        if len(columns) == 1 or (table == "A" and last.label not in TARGET_NAMES):
            texts = [v for v in members if v.kind == "text" and v.cells]
            if len(columns) == 1 and texts:
                reason = tr("{name} is the only column of numbers.", name=last.name)
                raise self._ask(reason, *(fitting([text], last.name) for text in texts))
            raise self._no_target([whole] if whole else columns)

        found = response_among(columns, members[-1])
        if isinstance(found, Ambiguity):
            raise self._ask(found.reason, *found.answers)
        is_named = roles.is_response(found) or found.label == "b"
        self.is_target_a_guess = len(columns) > 2 and not is_named
        return [column for column in columns if column is not found], found.name

    def _matrix_for(self, name: str) -> list[Variable]:
        if name == GENERATED:
            if len(self._tables) == 1 and not self._matrices:
                return self._expand(self._tables[0]) or self._without_a_pair()[0]
            rivals = self._matrices or self._vectors or self._without_a_pair()[0]
            return self._only([v for v in rivals if v.label == "A"] or rivals, name)
        target = self._workspace.find(name)
        owner = self._workspace.variables.get(target.name.rpartition(":")[0], target)
        suiting = [v for v in self._others([owner]) if v.rows == target.rows]
        partners = [v for v in suiting if _are_partners(v, owner)]
        matrices = [v for v in suiting if not v.is_vector]
        in_table = target.table and (owner is target or not matrices)
        if in_table and (siblings := self._data_columns(target.table, besides=target)):
            others = [v for v in siblings if not roles.is_response(v)]
            return others if others and roles.is_response(target) else siblings
        if partners or matrices:
            return self._only(partners or matrices, name)
        if owner is not target and not suiting:
            return self._data_columns(owner.name, besides=target)
        tables = {v.table for v in suiting}
        if len(tables) == 1 and tables != {""}:
            return self._expand(suiting[0].table)
        if not suiting:
            reason = tr(
                "Nothing else has the {rows:,} rows of {name}.", rows=target.rows, name=target.name
            )
            turned = [v for v in self._matrices if v.shape[1] == target.rows]
            raise self._ask(reason, *(fitting([v], name, transpose=True) for v in turned))
        return self._only(suiting, name)

    def _target_for(self, matrix: list[Variable]) -> str:
        first, taken = matrix[0], {variable.name for variable in matrix}
        suiting = [v for v in self._others(matrix) if v.rows == first.rows]
        partners = [v for v in suiting if _are_partners(first, v)]
        if first.table and first.table != first.name and not partners:
            columns = self._data_columns(first.table, explain=False)
            rest = [v for v in columns if v.name not in taken]
            last = [v for v in columns[-1:] if v in rest and not roles.is_uncertainty(v)]
            partners = list(filter(roles.is_response, rest)) or last
        vectors = [v for v in suiting if v.is_vector]
        rivals = partners or [v for v in vectors if v.label in TARGET_NAMES] or vectors
        if not rivals:
            raise self._no_target(matrix)
        if len(rivals) > 1:
            answers = (fitting(matrix, rival.name) for rival in rivals)
            raise self._ask(tr("Several variables could be b."), *answers)
        return rivals[0].name

    def _expand(self, name: str) -> list[Variable]:
        """Return the variable of this name, or the columns of the table."""
        if name in self._tables and name not in self._workspace.variables:
            has_target = self._given.target not in ("", GENERATED)
            besides = self._workspace.find(self._given.target) if has_target else None
            return self._data_columns(name, besides)
        return [self._workspace.find(name)]

    def _data_columns(
        self, table: str, besides: Variable | None = None, explain: bool = True
    ) -> list[Variable]:
        """Return a table's columns of numbers, without its indices, error bars and notes."""
        whole = self._workspace.variables.get(table)
        if whole and len(whole.column_places) > MAX_TABLE_COLUMNS:
            raise self._no_target([whole])
        everything = self._members(table)
        members = [v for v in everything if not (besides and besides.name == v.name)]
        notes = [v for v in members if v.is_note and v.kind != "empty"]
        members = [v for v in members if not v.is_note]
        columns = [v for v in members if v.usable]
        dates = [v for v in members if v.kind == "date" and v.cells]
        fewest = 1 if besides else 2
        spare = max(len(columns) + len(dates[:1]) + len(self._categories) - fewest, 0)
        named = [] if all(map(roles.is_unnamed, columns)) else columns
        errors = [v for v in named if roles.is_uncertainty_of(v, everything)][:spare]
        indices = list(filter(roles.is_index, named))[: spare - len(errors)]
        columns = [v for v in columns if v not in errors and v not in indices]
        first = [v for v in columns[:1] if spare and not named and v.places == (1,)]
        if len(columns) == fewest - 1 and len(everything) > 1:
            columns = [*(v for v in members if v.name in self._categories and v.cells), *columns]
        if len(columns) == fewest - 1 and len(self._tables) == 1:
            columns = [*dates[:1], *columns]
        if not explain:
            return columns
        used = {*columns, *(timestamp(columns[0], dates) if columns else ())}
        others = [v for v in members if not (v.usable or v.name in self._categories or v in used)]
        if fault := next((v.fault for v in others if v.fault), ""):
            rest = [*columns, besides] if besides else columns
            raise self._ask(fault, *([fitting(rest[:-1], rest[-1].name)] if rest[1:] else []))
        times, words = [v for v in others if v in dates], [v for v in others if v not in dates]
        counter = names_of(filter(roles.counts_the_rows, first))
        notices = (
            notes and tr("Left out, as notes beside the table: {names}.", names=names_of(notes)),
            counter and tr("{name} counts the rows. Leave it out if it is an index.", name=counter),
            errors and tr("Left out, as uncertainties: {names}.", names=names_of(errors)),
            indices
            and tr("Left out, as row numbers or identifiers: {names}.", names=names_of(indices)),
            times and tr("Dates or times that you could put in A: {names}.", names=names_of(times)),
            words and tr("Left out, for not holding numbers: {names}.", names=names_of(words)),
        )
        self.notices += [notice for notice in notices if isinstance(notice, str) and notice]
        return columns

    def _others(self, taken: list[Variable]) -> list[Variable]:
        names = {variable.name for variable in taken}
        return [variable for variable in self._arrays if variable.name not in names]

    def _only(self, rivals: list[Variable], target: str) -> list[Variable]:
        if len(rivals) > 1:
            answers = [fitting([rival], target) for rival in rivals]
            if all(rival.is_vector for rival in rivals):
                answers.insert(0, fitting(rivals, target))
            raise self._ask(tr("Several variables could make A."), *answers)
        return rivals

    def _no_target(self, matrix: list[Variable]) -> Ambiguous:
        reason = tr(
            "There is no b to go with {names}. Open its file together with this one.",
            names=names_of(matrix),
        )
        return self._ask(reason, fitting(matrix, GENERATED))

    def _ask(self, reason: str, *answers: Answer) -> Ambiguous:
        distinct = {answer.label: answer for answer in answers}.values()
        return Ambiguous(Ambiguity(reason, tuple(distinct)[:_MAX_ANSWERS]), self._workspace)


def _owner(variable: Variable) -> str:
    return "" if variable.table else variable.name.rpartition(".")[0]


def _are_partners(a: Variable, b: Variable) -> bool:
    """Return whether two variables are named as X is to y, and Xtest to ytest."""
    return any(
        a.label.startswith(first)
        and b.name == a.name.removesuffix(a.label) + second + a.label.removeprefix(first)
        for first, second in _USUAL_NAMES
    )
