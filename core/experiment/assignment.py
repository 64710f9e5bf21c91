"""An assignment's questions, and what a student has typed for them. It holds no right answer."""

import hashlib
import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Self

from descent_lab.core.basics.errors import InputError
from descent_lab.core.basics.language import tr
from descent_lab.core.basics.settings import Number, OneOf, Switch, read_settings
from descent_lab.core.basics.stored import (
    Table,
    as_count,
    as_table,
    as_text,
    take,
    take_each,
    take_required,
)
from descent_lab.core.experiment.questions import Question, read_question
from descent_lab.core.solvers import SOLVERS

MAX_TASKS = 100
POINTS = Number("", "", 0, 1000)
_NAME = re.compile(r"\w[\w.-]{0,39}")
_COLUMNS = ("student_number", "student_name", "number_as_text", "total", "status", "why", "file")
_SWITCHES = dict.fromkeys(("vary", "check"), Switch("", ""))


def normal_number(text: str) -> str:
    """Return a student number in the one spelling that seeds the data. Leading zeros count."""
    letters = unicodedata.normalize("NFKC", text).upper()
    kinds = ((letter, unicodedata.category(letter)) for letter in letters)
    return "".join("-" if kind == "Pd" else each for each, kind in kinds if kind[0] not in "ZC")


@dataclass(frozen=True)
class Task:
    """A task is a lesson's kind of question, or a solver to write, with its points."""

    name: str
    ask: str
    points: float = 1
    question: Question | None = None
    until: int = 0
    """The step from which the next is to be clicked."""
    matches: str = ""
    """In place of a question: the solver from which the student's own must never depart."""

    @property
    def kind(self) -> str:
        return self.question.kind if self.question else "matches"

    def to_table(self) -> Table:
        asked = self.question.to_table() if self.question else {"matches": self.matches}
        step = {"until": self.until} if self.kind == "next" else {}
        return {"name": self.name, "ask": self.ask, **asked, **step, "points": self.points}


def read_task(table: Table, selected: int = 0) -> Task:
    """Check the keys of one `[[question]]`, and use them up."""
    name, ask = take_required(table, "name", as_text), take_required(table, "ask", as_text)
    if not _NAME.fullmatch(name):
        raise InputError(tr("A question's name is one word, not “{name}”.", name=name[:60]))
    if name in _COLUMNS:
        raise InputError(tr("The marks have a column “{name}”. Choose another name.", name=name))
    try:
        points = take(table, "points", POINTS.read, 1.0)
        task = Task(name, ask, int(points) if points.is_integer() else points)
        if "matches" in table:
            solver = {"matches": OneOf("", "", tuple(SOLVERS))}
            return replace(task, **read_settings(solver, table, name))
        until = take(table, "until", as_count, 0) if table.get("question") == "next" else 0
        return replace(task, question=read_question(table, selected), until=until)
    except InputError as error:
        raise in_task(name, error) from None


def in_task(name: str, error: InputError) -> InputError:
    return InputError(tr("Question “{name}”: {reason}", name=name, reason=error))


@dataclass(frozen=True)
class Assignment:
    tasks: tuple[Task, ...] = ()
    vary: bool = False
    """Whether the student number seeds the data."""
    check: bool = True
    """Whether students may check their answers."""
    answers: Mapping[str, str] = field(default_factory=dict)
    """As they were typed, by the task's name."""
    typed_as: Mapping[str, str] = field(default_factory=dict)
    """The student number under which each of them was."""

    def __post_init__(self) -> None:
        names = [task.name for task in self.tasks]
        if len(names) > MAX_TASKS:
            raise InputError(tr("An assignment has at most {most} questions.", most=MAX_TASKS))
        for name in (name for name in names if names.count(name) > 1):
            raise InputError(tr("Two questions are named “{name}”.", name=name))

    @property
    def identity(self) -> str:
        """Return a hash of what is asked, which tells work for another assignment."""
        asked = "\0".join(f"{task.name}\0{task.ask}" for task in self.tasks)
        return hashlib.sha256(asked.encode(errors="replace")).hexdigest()

    def answering(self, name: str, text: str, number: str) -> Self:
        """Return the assignment with one answer given, or with an empty text taken back."""
        answers = {key: each for key, each in {**self.answers, name: text}.items() if each.strip()}
        numbers = {**self.typed_as, name: normal_number(number)}
        return replace(self, answers=answers, typed_as={key: numbers[key] for key in answers})

    def stale(self, number: str) -> dict[str, str]:
        """Return the answers that were worked out on another number's data, with that number."""
        own = normal_number(number)
        return {name: old for name, old in self.typed_as.items() if self.vary and old != own}

    def to_tables(self, number: str) -> Table:
        tables = {
            "assignment": {"vary": self.vary, "check": self.check},
            "question": [task.to_table() for task in self.tasks],
            "answers": dict(self.answers),
            "typed_as": self.stale(number),
        }
        return {key: table for key, table in tables.items() if table}


def take_assignment(document: Table) -> Assignment | None:
    """Remove and check the tables of an assignment, if a document has any."""
    if not document.keys() & {"assignment", "question"}:
        return None
    switches = read_settings(_SWITCHES, take(document, "assignment", as_table, {}), "assignment")
    view = dict(as_table(document.get("view", {}), "view"))
    selected = take(view, "selected", as_count, 0)
    tasks = (read_task(table, selected) for table in take_each(document, "question", as_table))
    typed, stale = (as_table(document.pop(key, {}), key) for key in ("answers", "typed_as"))
    answers, own = {k: str(text) for k, text in typed.items()}, document.get("student_number", "")
    typed_as = {name: normal_number(str(stale.get(name, own))) for name in answers}
    return Assignment(tuple(tasks), answers=answers, typed_as=typed_as, **switches)
