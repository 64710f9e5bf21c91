"""Saves experiments as small, readable TOML files, and loads them."""

import re
import tomllib
from contextlib import suppress
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path

from descent_lab.core.basics.atomic import check_replaceable, replacing
from descent_lab.core.basics.errors import InputError
from descent_lab.core.basics.language import tr
from descent_lab.core.basics.settings import read_settings, settings_of, values_of
from descent_lab.core.basics.stored import (
    Table,
    as_count,
    as_switch,
    as_table,
    as_text,
    one_of,
    setting_values,
    take,
    take_each,
    take_required,
    without_none,
)
from descent_lab.core.experiment import homework, migration, user_runs
from descent_lab.core.experiment.description import (
    Experiment,
    Run,
    View,
    modifier_settings,
    read_plots,
    read_run,
    read_sliders,
    read_start,
)
from descent_lab.core.experiment.figure_format import FigureFormat
from descent_lab.core.experiment.rules import read_rules
from descent_lab.core.experiment.stages import read_stages, write_stages
from descent_lab.core.sources.catalogue import SOURCES

SUFFIX = ".toml"
_FORMAT_LINE = re.compile(rb"^(\xef\xbb\xbf)?[ \t]*format[ \t]*=[ \t]*\d+\s*(#|$)", re.MULTILINE)
_PROBLEM_LINE = re.compile(rb"^[ \t]*(\[ *problem *\]|problem *[=.])", re.MULTILINE)
_HEAD_BYTES, _MAX_NOTES_BYTES = 4096, 2**24


def is_experiment(path: Path) -> bool:
    """Return whether a file holds an experiment, by its contents, or is named like one."""
    if path.suffix.lower() == SUFFIX:
        return True
    with suppress(OSError):  # the data readers say why
        if path.is_file():
            with path.open("rb") as file:
                if _FORMAT_LINE.search(head := file.read(_HEAD_BYTES)):
                    return bool(_PROBLEM_LINE.search(head + file.read(_MAX_NOTES_BYTES)))
    return False


def save(experiment: Experiment, path: Path, embed_data: bool = False) -> None:
    """Write the experiment to a file, which may not be its own data or write-protected.

    With `embed_data`, the content of its data files goes inside, so that it opens anywhere.
    Arrays from Python go inside too or, if they are too large for that, into a folder beside it.
    """
    check_replaceable(path, experiment.paths)
    if embed_data:
        experiment = user_runs.with_iterates_embedded(experiment).with_data_inside()
    if data := experiment.data:
        folder = path.resolve().with_name(f"{path.stem}-arrays")
        files = (
            file.written_in(folder) if file.is_too_large_to_embed else file for file in data.files
        )
        experiment = experiment.with_data(replace(data, files=tuple(files)))
    write_document(to_document(experiment, path.resolve().parent), path)


def load(path: Path) -> Experiment:
    """Return the experiment in a file of any format so far, or raise `InputError`."""
    try:
        return from_document(read_document(path), path.resolve().parent)
    except InputError as error:
        raise InputError(
            tr("{name} can't be opened as an experiment. {reason}", name=path.name, reason=error)
        ) from None


def write_document(document: Table, path: Path) -> None:
    """Write tables to a file as TOML, whole or not at all."""
    import tomli_w

    # Not as multi-line strings, which would turn a pasted table's line ends into others.
    content = tomli_w.dumps(document).encode(errors="replace")
    with replacing(path) as draft:
        draft.write_bytes(content)


def read_document(path: Path) -> Table:
    """Return the tables of a TOML file, or raise `InputError` with the reason."""
    try:
        return parse_document(path.read_bytes())
    except OSError as error:
        raise InputError(f"{error.strerror}.") from None


def parse_document(content: bytes) -> Table:
    try:
        return tomllib.loads(content.decode("utf-8-sig"))
    except UnicodeDecodeError:
        raise InputError(
            tr("It is not UTF-8 text. If you edited it, save it again as UTF-8.")
        ) from None
    except (ValueError, RecursionError) as error:
        raise InputError(tr("It is damaged: {reason}.", reason=error)) from None


def to_document(experiment: Experiment, folder: Path) -> Table:
    write = partial(_tables, folder=folder)
    own = write_stages(experiment, write) if experiment.stages else write(experiment)
    return own | homework.to_tables(experiment, write)


def _tables(experiment: Experiment, folder: Path) -> Table:
    source, view = experiment.source, experiment.view
    added = {key: value for each in experiment.modifiers for key, value in values_of(each).items()}
    return {
        "format": migration.FORMAT,
        **setting_values(experiment),
        "start": experiment.start,
        "problem": {"kind": source.kind, **source.to_table(folder), **without_none(added)},
        "stop": dict(experiment.rules),
        "view": without_none(asdict(view) | {"switches": sorted(view.switches)}),
        "figure": setting_values(experiment.figure),
        "solver": [_run_table(run, folder) for run in experiment.runs],
    }


def from_document(document: Table, folder: Path) -> Experiment:
    """Return the experiment that tables from `folder` describe. They are used up."""
    migration.upgrade(document)
    return homework.from_tables(document, partial(_lesson, folder=folder))


def _lesson(document: Table, folder: Path) -> Experiment:
    stages, read = take_each(document, "stage", as_table), partial(_experiment, folder=folder)
    return read_stages(stages, document, read) if stages else read(document)


def _experiment(document: Table, folder: Path) -> Experiment:
    runs = take_each(document, "solver", as_table)
    figure: Table = take(document, "figure", as_table, {})
    problem = take_required(document, "problem", as_table)
    kind = SOURCES[take_required(problem, "kind", one_of(SOURCES))]
    own = settings_of(kind)  # these come first: a network's `weights` are not the modifier's
    added = {key: problem.pop(key) for key in modifier_settings() if key in problem.keys() - own}
    experiment = Experiment(
        kind.from_table(problem, folder),
        tuple(_run(table, index, folder) for index, table in enumerate(runs)),
        read_rules(take(document, "stop", as_table, {})),
        read_start(document.pop("start", "default")),
        _view(take(document, "view", as_table, {})),
        figure=FigureFormat(**read_settings(settings_of(FigureFormat), figure, tr("The figure"))),
    )
    settings = read_settings(settings_of(Experiment), document, tr("An experiment"))
    return replace(experiment, **settings).with_modifier_settings(added)


def _run_table(run: Run, folder: Path) -> Table:
    table = {"name": run.solver, **user_runs.to_table(run, folder)}
    table |= {"colour": run.colour, "shown": run.shown}
    return table if run.rules is None else table | {"stop": dict(run.rules)}


def _run(table: Table, index: int, folder: Path) -> Run:
    name, stop = take_required(table, "name", as_text), take(table, "stop", as_table, None)
    colour, shown = take(table, "colour", as_count, index), take(table, "shown", as_switch, True)
    rules = None if stop is None else read_rules(stop)
    run = user_runs.from_table(name, table, folder) or read_run(name, table)
    return replace(run, rules=rules, colour=colour, shown=shown)


def _view(table: Table) -> View:
    return View(
        take(table, "tab", as_text, ""),
        take(table, "step", as_count, None),
        frozenset(take_each(table, "switches", as_text)),
        take(table, "selected", as_count, 0),
        read_plots(take_each(table, "plots", as_text)),
        read_sliders(take_each(table, "sliders", as_text)),
    )
