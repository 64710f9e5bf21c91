"""Describes a problem that comes from files or from a pasted table."""

from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple, Self

from typing_extensions import override

from descent_lab.core.basics.errors import InputError, Progress
from descent_lab.core.basics.language import Words, tr, tr_lazy, trn
from descent_lab.core.basics.settings import Switch, setting, values_of
from descent_lab.core.basics.stored import Table, as_switch, as_table, as_text, take, take_each
from descent_lab.core.files import format_1
from descent_lab.core.files.choice import GENERATED, Choice, Unusable
from descent_lab.core.files.dataset import Dataset, assemble
from descent_lab.core.files.naming import name_after
from descent_lab.core.files.predictors import numbered
from descent_lab.core.files.reading import (
    Contents,
    contents_of_files,
    contents_of_text,
    workspace_of,
)
from descent_lab.core.files.table_format import (
    EVERY_TABLE,
    OPTIONS,
    Formats,
    TableFormat,
    with_options,
)
from descent_lab.core.files.workspace import Workspace
from descent_lab.core.problems.design import Design
from descent_lab.core.problems.fitting import Fitting
from descent_lab.core.problems.observations import Observations
from descent_lab.core.problems.problem import Origin, Problem
from descent_lab.core.references.finding import tuned
from descent_lab.core.sources.data_file import DataFile
from descent_lab.core.sources.edits import Edit, anchored, edited
from descent_lab.core.sources.modifier import (
    NOT_STANDARDISED,
    WOULD_SPOIL_SYMMETRY,
    DataModifier,
    Modifier,
)
from descent_lab.core.sources.source import Source
from descent_lab.core.sources.variants import varied


def _keeps_its_units(data: "Data", problem: Problem) -> Words | None:
    if problem.curve:
        return NOT_STANDARDISED
    return WOULD_SPOIL_SYMMETRY if problem.smooth.objective.form else None


@dataclass(frozen=True)
class Data(Source):
    """Fits the user's data: files or pasted text, a choice of columns, and edits."""

    kind = "data"

    files: tuple[DataFile, ...] = ()
    pasted: str = ""
    choice: Choice = field(default_factory=Choice)
    edits: tuple[Edit, ...] = ()
    formats: Formats = field(default_factory=dict)
    is_from_format_1: bool = False
    """Whether its names and guesses are still to be upgraded, which needs the data."""
    has_own_intercept: bool = False
    """Whether no intercept is added because A has a constant column, and not by the user's wish."""
    variant: str = ""
    """The student number for which an assignment has varied it."""
    standardise: bool = setting(
        Switch(
            tr_lazy("Standardise columns"),
            tr_lazy("Give every column mean 0 and spread 1 before descending."),
            idle=_keeps_its_units,
        ),
        False,
    )

    @property
    @override
    def paths(self) -> tuple[Path, ...]:
        return tuple(file.path for file in self.files if file.content is None)

    @property
    def file_names(self) -> list[str]:
        return [file.path.name for file in self.files]

    def choosing(self, choice: Choice) -> Self:
        """Return the data with another choice. Other columns start without the edits."""
        same_points = (choice.matrix, choice.target) == (self.choice.matrix, self.choice.target)
        is_own = self.has_own_intercept and choice.intercept is False
        edits = self.edits if same_points else ()
        return replace(self, choice=choice, edits=edits, has_own_intercept=is_own)

    def with_options(self, options: Mapping[str, Any], table: str = EVERY_TABLE) -> Self:
        """Return the data with keys of its choice set, and of the format of one table or all."""
        chosen = {key: value for key, value in options.items() if key not in OPTIONS}
        formats = with_options(self.formats, options, table)
        # Read in another way, a table has other names.
        renames = options.keys() & {"sheet", "encoding", "separator", "header"}
        choice = Choice() if renames and formats != self.formats else self.choice
        if isinstance(name := chosen.get("categories"), str):  # as an answer gives one more
            chosen["categories"] = {**choice.categories, name: ""}
        if "matrix" in chosen:
            kept = {
                name: level for name, level in choice.categories.items() if name in chosen["matrix"]
            }
            choice = replace(choice, categories=kept)
        is_own = self.has_own_intercept and "intercept" not in chosen
        changed = replace(self, formats=formats, has_own_intercept=is_own)
        return changed.choosing(replace(choice, **chosen))

    def with_edit(self, edit: Edit) -> Self:
        """Return the data with one more edit, which replaces any other of the same point."""
        earlier = next((other for other in self.edits if other.row == edit.row), edit)
        others = (other for other in self.edits if other is not earlier)
        return replace(self, edits=(*others, replace(earlier, place=edit.place)))

    def relocated(self, old: Path, new: Path) -> Self:
        files = (
            replace(file, path=new, beside=None) if file.path == old else file
            for file in self.files
        )
        return self._with_files(tuple(files))

    def _with_files(self, files: tuple[DataFile, ...]) -> Self:
        """Return the data with its files where they now are. A table is named after its file."""
        pairs = zip(self.files, files, strict=True)
        tables = {name_after(old.path.name): name_after(new.path.name) for old, new in pairs}

        def rename(name: str) -> str:
            table, colon, place = name.partition(":")
            # A name without a place may as well be a header, unless the table has none.
            is_bare = colon or (table in self.formats and not self.formats[table].header)
            return tables.get(table, table) + colon + place if is_bare else name

        formats = {tables.get(table, table): form for table, form in self.formats.items()}
        return replace(self, files=files, formats=formats, choice=self.choice.with_names(rename))

    def embedded(self) -> Self:
        """Return the data with the content of its files inside, so that it needs none on disk."""
        return replace(self, files=tuple(file.embedded() for file in self.files))

    @override
    def build(self, progress: Progress) -> Problem:
        return self.build_with((), progress)[0]

    @override
    def build_with(
        self, modifiers: tuple[Modifier, ...], progress: Progress
    ) -> tuple[Problem, Self]:
        data_modifiers = [modifier for modifier in modifiers if isinstance(modifier, DataModifier)]
        found = tuple(file.found(progress) for file in self.files)
        located = self._with_files(found)
        formats, choice, notices = located.formats, located.choice, list[str]()
        if self.is_from_format_1:
            formats, choice, notices = format_1.upgraded(
                lambda tried: _read(found, self.pasted, tried, progress)[0], formats, choice
            )
        workspace, files = _read(found, self.pasted, formats, progress)
        changed = [
            now.path.name
            for before, now in zip(self.files, files, strict=True)
            if before.sha256 not in ("", now.sha256)
        ]
        if changed:
            formats = {name: form.without_guesses() for name, form in formats.items()}
            workspace, files = _read(found, self.pasted, formats, progress)
        data, groups = _chosen(workspace, choice, data_modifiers)
        spares_constant = self.choice.intercept is not False or self.has_own_intercept
        units = {name: column.unit for name, column in workspace.variables.items() if column.unit}
        observations = Observations(
            **{name: part for name, part in vars(data).items() if name != "choice"},
            adds_intercept=bool(data.choice.intercept),
            degree=data.choice.degree,
            spares_constant=spares_constant,
            units=units,
            groups=groups,
        )
        if self.variant:
            observations = _for_student(observations, data, modifiers, self.variant)
        edits = anchored(self.edits, observations, has_changed=bool(changed))
        problem = _posed(edited(observations, edits), data_modifiers, self.standardise, progress)
        problem.origin = Origin(workspace, data.choice)
        notices += [
            tr("{name} has changed on disk. These are its new numbers.", name=name)
            for name in changed
        ]
        placed = [sum(edit.row is not None for edit in each) for each in (self.edits, edits)]
        if (lost := placed[0] - placed[1]) > 0:
            notice = trn(
                "{count:,} edit is not applied, as its point can't be found in the data now.",
                "{count:,} edits are not applied, as their points can't be found in the data now.",
                lost,
            )
            notices.append(notice)
        problem.notices += tuple(notices)
        return problem, replace(
            self,
            files=files,
            choice=data.choice,
            edits=edits,
            formats=workspace.formats,
            is_from_format_1=False,
            has_own_intercept=spares_constant and data.has_intercept and not data.choice.intercept,
        )

    @override
    def to_table(self, folder: Path) -> Table:
        parts = {
            "files": [file.to_table(folder) for file in self.files],
            "pasted": self.pasted,
            "formats": [{"table": name, **form.to_table()} for name, form in self.formats.items()],
            "from_format_1": self.is_from_format_1,
            "own_intercept": self.has_own_intercept,
            "variant": self.variant,
            "edits": [edit.to_table() for edit in self.edits],
        }
        filled = {key: part for key, part in parts.items() if part}
        return super().to_table(folder) | self.choice.to_table() | filled

    @classmethod
    @override
    def from_table(cls, table: Table, folder: Path) -> Self:
        files, formats, edits = (
            take_each(table, key, as_table) for key in ("files", "formats", "edits")
        )
        parts: Table = {
            "files": tuple(DataFile.from_table(file, folder) for file in files),
            "pasted": take(table, "pasted", as_text, ""),
            "choice": Choice.from_table(table),
            "edits": tuple(map(Edit.from_table, edits)),
            "formats": {
                take(saved, "table", as_text, EVERY_TABLE): TableFormat.from_table(saved)
                for saved in formats
            },
            "is_from_format_1": take(table, "from_format_1", as_switch, False),
            "has_own_intercept": take(table, "own_intercept", as_switch, False),
            "variant": take(table, "variant", as_text, ""),
        }
        return replace(super().from_table(table, folder), **parts)


def _chosen(
    workspace: Workspace, choice: Choice, data_modifiers: list[DataModifier]
) -> tuple[Dataset, dict[str, tuple[str, ...]]]:
    """Return A and b, and the levels of each column that groups the rows."""
    aside = tuple(name for modifier in data_modifiers for name in modifier.columns)
    groups, coded = {}, dict(workspace.variables)
    for name in (name for each in data_modifiers for name in each.groups(choice, workspace)):
        coded[name], levels = numbered(workspace.find(name), choice.categories.get(name, ""))
        groups[name] = tuple(levels)
    aside += tuple(groups)
    for modifier in data_modifiers:
        choice = modifier.choose(choice, workspace, aside)
    try:
        return assemble(replace(workspace, variables=coded), choice, aside), groups
    except Unusable as error:
        error.workspace = workspace  # the Data tab shows the levels, and not their numbers
        raise


def _for_student(
    observations: Observations, data: Dataset, modifiers: tuple[Modifier, ...], number: str
) -> Observations:
    added = {key: value for each in modifiers for key, value in values_of(each).items()}
    if data.choice.target == GENERATED:
        raise InputError(tr("A generated b differs between systems, so it can't be varied."))
    if added.get("truth"):
        raise InputError(tr("Varied data would no longer fit its true x. Remove True x."))
    return varied(
        observations,
        number,
        has_classes=bool(data.levels) or added.get("loss") == "logistic",
        has_model="model" in added,
        is_system=bool(added.get("system")),
    )


def _posed(
    data: Observations, data_modifiers: list[DataModifier], standardise: bool, progress: Progress
) -> Problem:
    for modifier in data_modifiers:
        data = modifier.shape(data)
    posed = (modifier.pose(data, standardise, progress) for modifier in data_modifiers)
    return next(filter(None, posed), None) or Fitting(
        tuned(Design.of(data, standardise, progress), progress)
    )


class _Reading(NamedTuple):
    """Files as they were read, and their workspace under either of two equivalent formats."""

    keys: tuple[object, ...]
    contents: Contents
    files: tuple[DataFile, ...]
    formats: tuple[Formats, ...]
    workspace: Workspace


last_read: _Reading | None = None
"""Kept so that other columns or a dragged point read nothing again. Threads replace it whole."""


def _read(
    files: tuple[DataFile, ...], pasted: str, formats: Formats, progress: Progress
) -> tuple[Workspace, tuple[DataFile, ...]]:
    """Return the variables, and the files with the checksums of what was read."""
    global last_read
    stamps = (pasted, *(file.stamp() for file in files))

    def key(formats: Formats) -> object:
        layouts = {name: replace(form, marks=()) for name, form in formats.items()}
        return stamps, frozenset(item for item in layouts.items() if item[1] != TableFormat())

    if (last := last_read) and key(formats) in last.keys:
        if formats in last.formats:
            return last.workspace, last.files
        keys, contents, files = last.keys, last.contents, last.files
    else:
        keys, last, last_read = (), None, None  # two large files may not fit in memory
        if files:
            with ThreadPoolExecutor(1) as beside, ExitStack() as stack:
                checked = beside.map(DataFile.as_it_is_now, files)
                paths = [stack.enter_context(file.on_disk()) for file in files]
                contents, files = contents_of_files(paths, formats, progress), tuple(checked)
        else:
            contents = contents_of_text(pasted, formats, progress)
    workspace = workspace_of(contents, formats)
    both = formats, workspace.formats  # the guesses are saved, and give the same again
    last_read = _Reading(tuple({*keys, *map(key, both)}), contents, files, both, workspace)
    return workspace, files
