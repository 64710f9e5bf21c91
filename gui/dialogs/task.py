"""The dialog for one question of an assignment."""

from collections.abc import Callable
from dataclasses import replace
from itertools import count

from PySide6.QtWidgets import QWidget
from typing_extensions import override

from descent_lab.core.basics.language import tr, tr_lazy
from descent_lab.core.experiment.assignment import Assignment, Task, read_task
from descent_lab.core.experiment.questions import KINDS, Question
from descent_lab.core.running.results import Result
from descent_lab.core.solvers import SOLVERS
from descent_lab.gui.dialogs.question import QuestionDialog

_TOLERANCE = 0.001
"""Homework is worked out, where a lesson's number is guessed."""


class TaskDialog(QuestionDialog[Task]):
    heading, why_wordless = tr_lazy("Ask"), tr_lazy("Write what the question asks.")

    def __init__(
        self,
        parent: QWidget,
        tasks: tuple[Task, ...],
        place: int,
        result: Result,
        take: Callable[[Task], None],
    ) -> None:
        """Edit the task at `place`, or a new one if that is past the last."""
        self._others, names = tasks[:place] + tasks[place + 1 :], {task.name for task in tasks}
        name = next(f"q{number}" for number in count(place + 1) if f"q{number}" not in names)
        old = (*tasks, Task(name, "", 1, Question("number")))[place]
        result = as_handed_out(result)
        super().__init__(parent, tr("Question {number}", number=place + 1), old.ask, result, take)
        kinds = {kind: str(words) for kind, words in KINDS.items()}
        paths = {"problem.condition": tr("Condition number")} if result.setup.problem.linear else {}
        kinds["matches"] = tr("Write a solver")
        self.add_question(old.question or Question("matches"), kinds, paths)
        solvers = {name: str(solver.title) for name, solver in SOLVERS.items()}
        running = (entry.run.solver for entry in result.entries)
        self.add_list("matches", tr("Solver"), solvers, old.matches or next(running, ""))
        self.add_field("until", tr("From step"), old.until)
        self.add_field("points", tr("Points"), old.points)
        self.add_field("name", tr("Short name"), old.name, tr("It heads its column in the marks."))
        if old in tasks and old.kind == "number" and old.question and not old.question.factor:
            self.fields["tolerance"].setText(str(old.question.share))  # type: ignore[union-attr]
        self.finish()

    @override
    def own_keys(self, kind: str) -> tuple[str, ...]:
        return "points", "name", *{"matches": ["matches"], "next": ["until"]}.get(kind, ())

    @override
    def read(self) -> tuple[Task, str]:
        kind, selected = self.value("question"), self._result.experiment.view.selected
        table = {} if kind == "matches" else self.question_table(selected)
        if kind == "number" and "factor" not in table:
            self.fields["tolerance"].setPlaceholderText(str(_TOLERANCE))
            table.setdefault("tolerance", _TOLERANCE)
        task = read_task(
            table | {k: self.value(k) for k in self.own_keys(kind)} | {"ask": self.words}
        )
        Assignment((*self._others, task))  # it refuses a name that is taken
        if task.question:
            return task, self.truth(task.question, task.until)
        return task, tr("A student's Python solver or saved iterates must never depart from it.")


def as_handed_out(result: Result) -> Result:
    """Leave out the lecturer's own solvers, which students don't get, and count the rest anew."""
    kept = [place for place, run in enumerate(result.experiment.runs) if not run.origin]
    entries = (replace(e, index=kept.index(e.index)) for e in result.entries if e.index in kept)
    return replace(result, entries=tuple(entries))
