"""Experiments as small, readable TOML files."""

import os
import tomllib
from collections.abc import Callable, Mapping
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, TypeVar

import descent_lab.data
from descent_lab.core.basics.atomic import replacing
from descent_lab.core.basics.errors import InputError
from descent_lab.core.basics.settings import (
    Number,
    Numbers,
    Switch,
    Text,
    read_settings,
    settings_of,
)
from descent_lab.core.experiment.description import Experiment, Run, View, read_run, read_start
from descent_lab.core.experiment.rules import read_rules
from descent_lab.core.files.choice import Choice
from descent_lab.core.problems.base import Source
from descent_lab.core.problems.linear.data import Data, DataFile
from descent_lab.core.problems.linear.fitted import Edit
from descent_lab.core.problems.networks.backprop import Backprop
from descent_lab.core.problems.networks.iris import Iris
from descent_lab.core.problems.surfaces.landscapes import Landscape, Valley
from descent_lab.core.problems.surfaces.surface import Formula

FORMAT = 1
SUFFIX = ".toml"
SHIPPED = Path(descent_lab.data.__file__).parent.resolve()

T = TypeVar("T")
_LISTED: tuple[type[Source], ...] = (Data, Formula, Valley, Landscape, Backprop, Iris)
_SOURCES = {source.kind: source for source in _LISTED}
_TEXT, _SWITCH, _COUNT = Text("", ""), Switch("", ""), Number("", "", 0, 2**53, whole=True)
_PLACE = Numbers("", "", Number("", ""), 2, 2)


def save(experiment: Experiment, path: Path) -> None:
    import tomli_w

    document = {
        "format": FORMAT,
        **_values(experiment),
        "start": experiment.start,
        "problem": _problem_table(experiment.source, path.resolve().parent),
        "stop": dict(experiment.rules),
        "view": _present(asdict(experiment.view) | {"switches": sorted(experiment.view.switches)}),
        "solver": [_run_table(run) for run in experiment.runs],
    }
    # Not as multi-line strings, which would turn a pasted table's line ends into others.
    with replacing(path) as draft:
        draft.write_bytes(tomli_w.dumps(document).encode(errors="replace"))


def load(path: Path) -> Experiment:
    try:
        document = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        version = document.pop("format", None)
        if type(version) is not int or version < 1:
            raise InputError("It does not begin with a line such as “format = 1”.")
        if version > FORMAT:
            raise InputError(f"It is in format {version}, from a newer Descent Lab. Please update.")
        return _experiment(document, path.resolve().parent)
    except OSError as error:
        reason = f"{error.strerror}."
    except InputError as error:
        reason = str(error)
    except UnicodeDecodeError:
        reason = "It is not UTF-8 text. If you edited it, save it again as UTF-8."
    except KeyError as error:
        reason = f"It is damaged: {error} is missing."
    except (ValueError, TypeError, AttributeError, RecursionError) as error:
        reason = f"It is damaged: {error}."
    raise InputError(f"{path.name} can't be opened as an experiment. {reason}")


def _values(owner: Any) -> dict[str, Any]:
    return {key: getattr(owner, key) for key in settings_of(owner)}


def _present(table: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in table.items() if value is not None}


def _run_table(run: Run) -> dict[str, Any]:
    table = {"name": run.solver, **run.settings, "colour": run.colour, "shown": run.shown}
    return table if run.rules is None else table | {"stop": dict(run.rules)}


def _problem_table(source: Source, folder: Path) -> dict[str, Any]:
    table = {"kind": source.kind, **_values(source)}
    if isinstance(source, Data):
        table |= _present(asdict(source.choice))
        parts = {
            "files": [_file_table(file, folder) for file in source.files],
            "pasted": source.pasted,
            "edits": [_present(edit._asdict()) for edit in source.edits],
        }
        table |= {key: part for key, part in parts.items() if part}
    return table


def _file_table(file: DataFile, folder: Path) -> dict[str, str]:
    path = file.path.parent.resolve() / file.path.name
    if path.parent == SHIPPED:
        return {"shipped": path.name}
    if path.drive == folder.drive:
        path = Path(os.path.relpath(path, folder))
    return {"path": path.as_posix(), "sha256": file.sha256}


def _table(value: Any, name: str) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise InputError(f"{name} must be a table of keys and values, not “{str(value)[:60]}”.")
    return value


def _each(table: dict[str, Any], key: str, read: Callable[[Any, str], T]) -> tuple[T, ...]:
    """The items of a list. One item may be written without the brackets."""
    items = table.pop(key, [])
    return tuple(read(item, key) for item in (items if isinstance(items, list) else [items]))


def _experiment(document: dict[str, Any], folder: Path) -> Experiment:
    view = _table(document.pop("view", {}), "view")
    step = view.get("step")
    experiment = Experiment(
        _source(_table(document.pop("problem"), "problem"), folder),
        tuple(_run(table, index) for index, table in enumerate(_each(document, "solver", _table))),
        read_rules(_table(document.pop("stop", {}), "stop")),
        read_start(document.pop("start", "default")),
        View(
            _TEXT.read(view.get("tab", ""), "tab"),
            None if step is None else _COUNT.read(step, "step"),
            frozenset(_each(view, "switches", _TEXT.read)),
            _COUNT.read(view.get("selected", 0), "selected"),
        ),
    )
    return replace(experiment, **read_settings(settings_of(Experiment), document, "An experiment"))


def _run(table: dict[str, Any], index: int) -> Run:
    own = {
        "rules": read_rules(_table(table.pop("stop"), "stop")) if "stop" in table else None,
        "colour": _COUNT.read(table.pop("colour", index), "colour"),
        "shown": _SWITCH.read(table.pop("shown", True), "shown"),
    }
    return replace(read_run(table.pop("name"), table), **own)


def _source(table: dict[str, Any], folder: Path) -> Source:
    kind = table.pop("kind")
    if kind not in _SOURCES:
        raise InputError(
            f"There is no kind of problem “{kind}”. Choose from {', '.join(_SOURCES)}."
        )
    source = _SOURCES[kind]
    parts = _data_parts(table, folder) if source is Data else {}
    return source(**parts, **read_settings(settings_of(source), table, f"A {kind} problem"))


def _data_parts(table: dict[str, Any], folder: Path) -> dict[str, Any]:
    choice = Choice(
        _each(table, "matrix", _TEXT.read),
        _TEXT.read(table.pop("target", ""), "target"),
        _SWITCH.read(table.pop("intercept"), "intercept") if "intercept" in table else None,
        _COUNT.read(table.pop("degree", 1), "degree"),
        _SWITCH.read(table.pop("transpose", False), "transpose"),
    )
    return {
        "choice": choice,
        "files": tuple(_file(file, folder) for file in _each(table, "files", _table)),
        "pasted": _TEXT.read(table.pop("pasted", ""), "pasted"),
        "edits": tuple(map(_edit, _each(table, "edits", _table))),
    }


def _file(table: dict[str, Any], folder: Path) -> DataFile:
    if "shipped" in table:
        return DataFile(SHIPPED / Path(table["shipped"]).name)
    path = (folder / table["path"]).resolve()
    return DataFile(path, _TEXT.read(table.get("sha256", ""), "sha256"))


def _edit(table: dict[str, Any]) -> Edit:
    place = _PLACE.read(table["place"], "place") if "place" in table else None
    return Edit(_COUNT.read(table["row"], "row"), place)
