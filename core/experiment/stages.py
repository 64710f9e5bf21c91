"""Reads and writes a lesson's stages, each of which is saved as its changes to the one before."""

from collections.abc import Callable, Iterator, Sequence
from copy import deepcopy
from dataclasses import fields, replace
from typing import Any

from descent_lab.core.basics.errors import InputError
from descent_lab.core.basics.language import tr
from descent_lab.core.basics.settings import NamedValues
from descent_lab.core.basics.stored import (
    Table,
    as_count,
    as_switch,
    as_table,
    as_text,
    take,
    take_each,
    take_required,
    without_none,
)
from descent_lab.core.experiment.description import Experiment, Stage, View
from descent_lab.core.experiment.questions import read_question

MAX_STAGES = 200
_SECTIONS = ("problem", "solver", "stop", "view")
_PLAIN_KEYS = ("start", "seed", "batch_size", "exact", "axes")
_VIEW_KEYS = tuple(field.name for field in fields(View) if field.name != "step")
_GONE = object()


def in_stage(index: int, error: InputError) -> InputError:
    return InputError(tr("Stage {number}: {reason}", number=index + 1, reason=error))


def read_stages(
    tables: Sequence[Table], document: Table, read: Callable[[Table], Experiment]
) -> Experiment:
    """Return the lesson at its first stage. `read` uses up the tables of one experiment."""
    if len(tables) > MAX_STAGES:
        raise InputError(tr("A lesson has at most {most} stages.", most=MAX_STAGES))
    top = read(deepcopy(document))
    stages: list[Stage] = []
    for index, table in enumerate(tables):
        try:
            for key in take_each(table, "unset", as_text):
                _put(document, key, _GONE)
            for key, value in _dotted(take(table, "set", as_table, {})):
                _put(document, key, value)
            # By way of the top, so that all stages share one copy of any data inside the file.
            scene = top.with_stages([Stage("", read(deepcopy(document)))], 0).scene
            stages.append(_stage(table, scene, stages[-1:]))
        except InputError as error:
            raise in_stage(index, error) from None
    return top.with_stages(stages, 0)


def _stage(table: Table, scene: Experiment, earlier: Sequence[Stage]) -> Stage:
    stage = Stage(
        take_required(table, "say", as_text),
        scene,
        take(table, "until", as_count, None),
        take(table, "plots", as_switch, True),
    )
    if table.keys() & {"question", "answer"}:
        why, then = take(table, "why", as_text, ""), take(table, "then", as_count, None)
        question = read_question(table, scene.view.selected)
        stage = replace(stage, question=question, why=why, then=then)
    elif table:
        message = tr(
            "A stage with no question has no key “{key}”. Choose from {keys}.",
            key=next(iter(table))[:60],
            keys="say, set, unset, until, plots, question",  # not words
        )
        raise InputError(message)
    rests = (each.rest for each in earlier if each.scene.runs_as(scene))
    return stage.checked(next(rests, 0) or 0)


def _dotted(table: Table, prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Yield each value of the sections under one dotted key, however TOML nested them."""
    for name, value in table.items():
        key = f"{prefix}{name}"
        if key == "solver" and isinstance(value, list):
            value = dict(enumerate(value))
        is_section = key in _SECTIONS or (key.startswith("solver.") and key.count(".") == 1)
        if is_section and isinstance(value, dict):
            yield from _dotted(value, f"{key}.")
        else:
            yield key, value


def _put(document: Table, key: str, value: Any) -> None:
    """Set or remove the value that a dotted key names."""
    match key.split("."):
        case [name] if name in _PLAIN_KEYS:
            table = document
        case ["view", name] if name in _VIEW_KEYS:
            table = document.setdefault("view", {})
        case ["stop", name]:
            table = document.setdefault("stop", {})
        case ["problem", name]:
            table = document["problem"]
            held = dict(NamedValues("", "").read(table.get("fixed", ()), "fixed"))
            if name in held:
                table["fixed"] = table = held
        case ["solver", place, *names] if place.isdecimal() and len(place) < 3:
            runs = document["solver"] = list(take_each(document, "solver", as_table))
            if names == ["name"] and int(place) == len(runs):
                runs.append({})
            if int(place) >= len(runs):
                raise InputError(tr("There is no {key}. Solvers count from 0.", key=key[:60]))
            if not names and value is _GONE:
                del runs[int(place)]
                return
            table, name = runs[int(place)], ".".join(names)
            if names[:1] == ["stop"] and names[1:]:
                table, name = as_table(table.setdefault("stop", {}), key), names[1]
        case _:
            keys = ["problem.…", "solver.0.…", "stop.…", *(f"view.{k}" for k in _VIEW_KEYS)]
            message = tr(
                "A stage can't set “{key}”. Choose from {keys}.",
                key=key[:60],
                keys=", ".join([*keys, *_PLAIN_KEYS]),
            )
            raise InputError(message)
    if value is not _GONE:
        table[name] = value
    elif table.pop(name, _GONE) is _GONE:
        raise InputError(tr("{key} is not set, so it can't be unset.", key=key[:60]))


def write_stages(lesson: Experiment, write: Callable[[Experiment], Table]) -> Table:
    """Return the first stage's tables, followed by what each stage says and changes."""
    documents = [write(lesson.at_stage(index)) for index in range(len(lesson.stages))]
    tables = []
    for stage, before, after in zip(lesson.stages, documents[:1] + documents, documents):  # noqa: B905
        own = {"say": stage.say, "until": stage.until, "plots": None if stage.has_plots else False}
        if stage.question:
            own |= stage.question.to_table() | {"then": stage.then, "why": stage.why or None}
        tables.append(without_none(own | _changes(before, after)))
    return documents[0] | {"stage": tables}


def _changes(before: Table, after: Table) -> Table:
    dropped = range(len(before["solver"]) - 1, len(after["solver"]) - 1, -1)
    old = dict(_dotted(before | {"solver": before["solver"][: len(after["solver"])]}))
    new = dict(_dotted(after))
    unset = [*(f"solver.{place}" for place in dropped), *(key for key in old if key not in new)]
    changed = {key: value for key, value in new.items() if old.get(key, _GONE) != value}
    return {"unset": unset or None, "set": changed or None}
