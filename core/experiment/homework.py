"""Takes an assignment from the lecturer's file to one student's own, and on to their hand-in."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial, reduce

from descent_lab.core.basics.errors import InputError, quietly
from descent_lab.core.basics.language import tr, tr_lazy
from descent_lab.core.basics.settings import values_of
from descent_lab.core.basics.stored import Table, as_table, take
from descent_lab.core.experiment import user_runs
from descent_lab.core.experiment.assignment import Assignment, normal_number, take_assignment
from descent_lab.core.experiment.description import WRITE_UP, Experiment, Run
from descent_lab.core.experiment.questions import Question
from descent_lab.core.formula.names import values_by_place
from descent_lab.core.sources.data import Data
from descent_lab.core.sources.variants import nudged
from descent_lab.core.user_solvers.function import GivenFunction
from descent_lab.core.user_solvers.recorded import Recorded

ORPHANED = tr_lazy("Its solver is hidden or removed. Undo that, or edit the question.")
_NO_WRITE_UP: Table = dict.fromkeys(WRITE_UP, "")
_NUDGED = {"formula": (), "landscape": (), "valley": (), "backprop": ("inputs", "weights")}
"""The kinds of problem that vary, besides data, with those of their own settings that do."""


def assignment_of(experiment: Experiment) -> Assignment:
    if experiment.assignment is None:
        raise InputError(tr("This experiment is no assignment."))
    return experiment.assignment


def paper_of(experiment: Experiment) -> Experiment:
    """Return the experiment as it was set, of which the questions speak."""
    if experiment.paper:
        return experiment.paper
    own = [place for place, run in enumerate(experiment.runs) if run.origin]
    plain = reduce(Experiment.removing, reversed(own), experiment)
    return replace(plain, assignment=None, stages=(), stage=0, asked=(), **_NO_WRITE_UP)


def followed(before: Experiment, after: Experiment) -> Experiment:
    """Return an edit, with each question that is being set still about its own solver."""
    if (assignment := after.assignment) and not after.paper and assignment == before.assignment:
        follow = partial(_following, paper_of(before).runs, paper_of(after).runs)
        tasks = tuple(replace(task, question=follow(task.question)) for task in assignment.tasks)
        return replace(after, assignment=replace(assignment, tasks=tasks))
    stages = list(after.stages)
    if stages and (after.stage, after.stages) == (before.stage, before.stages):
        question = _following(before.runs, after.runs, stages[after.stage].question)
        stages[after.stage] = replace(stages[after.stage], question=question)
    return replace(after, stages=tuple(stages))


def _following(old: Sequence[Run], new: Sequence[Run], asked: Question | None) -> Question | None:
    places, free = {}, [(run.solver, run.colour) for run in new]
    for place, run in enumerate(old):
        if (key := (run.solver, run.colour)) in free:
            places[place] = free.index(key)
            free[places[place]] = "", 0
    return asked and asked.following(places, [r.shown for r in old], [r.shown for r in new])


def orphans(draft: Experiment) -> list[str]:
    """Name the questions whose solver is hidden or has been removed."""
    shown, tasks = [run.shown for run in paper_of(draft).runs], assignment_of(draft).tasks
    return [task.name for task in tasks if task.question and task.question.has_lost_its_run(shown)]


def issued(experiment: Experiment, number: str) -> Experiment:
    """Return the assignment on one student's numbers, with nothing that they have explored."""
    paper, assignment = paper_of(experiment), assignment_of(experiment)
    own = normal_number(number)
    words = {key: getattr(experiment, key) for key in ("title", "notes", "example", *WRITE_UP)}
    words["student_number"] = own
    variant = _varied(paper, own) if own and assignment.vary else paper
    return replace(variant, assignment=assignment, paper=paper, **words)


def with_number(experiment: Experiment, number: str) -> Experiment:
    """Begin again under a student number, and keep the answers, the words and the own runs."""
    return reduce(Experiment.adding, own_runs(experiment), issued(experiment, number))


def has_explored(work: Experiment, own: Experiment) -> bool:
    """Say whether a student has changed what the runs that they were issued would give."""

    def settings(each: Experiment) -> tuple[Experiment, object]:
        runs = tuple(run for run in each.runs if not run.origin)
        edits = each.data and [edit.place for edit in each.data.edits]
        # Building data fills in its choice and its checksums, so sources go by their settings.
        return replace(each, source=own.source, runs=runs), (values_of(each.source), edits)

    (one, first), (other, second) = settings(work), settings(own)
    return not one.runs_as(other) or first != second


def _varied(paper: Experiment, number: str) -> Experiment:
    source = paper.source
    if isinstance(source, Data):
        return paper.with_data(replace(source, variant=number))
    if source.kind not in _NUDGED:
        raise InputError(tr("This problem has no numbers that can be varied for each student."))
    own = {key: nudged(getattr(source, key), number, key) for key in _NUDGED[source.kind]}
    source = replace(source, **own)
    for name, value in source.held.items():
        # A whole power made fractional would leave f undefined where its base is negative.
        power = rf"(\^|\*\*)(\s*[({{][^)}}]*?)?[\s-]*{re.escape(name)}\b"
        if value and not (value % 1 == 0 and re.search(power, getattr(source, "text", ""))):
            source = source.holding(name, *nudged([value], number, name))
    if own and paper.start == "default":
        return replace(paper, source=source)
    return replace(paper, source=source, start=nudged(_start(paper), number, "start"))


def _start(paper: Experiment) -> tuple[float, ...]:
    if isinstance(paper.start, tuple):
        return paper.start
    problem = paper.source.build(quietly)
    start = problem.default_start(0) * (paper.start != "zero")
    if isinstance(paper.start, dict):
        places = values_by_place(paper.start, problem.names)
        start[list(places)] = list(places.values())
    return tuple(start.tolist())


def own_runs(experiment: Experiment, carried_only: bool = False) -> list[Run]:
    """List the student's solvers and iterates, or only those that came inside the file."""
    runs = experiment.runs
    return [run for run in runs if run.origin and (_is_carried(run) or not carried_only)]


def _is_carried(run: Run) -> bool:
    if isinstance(run.origin, Recorded):
        return not run.origin.paths and run.origin.file is not None
    return bool(run.solver_file and run.solver_file.is_carried)


def as_set(experiment: Experiment) -> Experiment:
    """Return any experiment as an assignment that is being set, with nobody's work in it."""
    blank = replace(experiment.assignment or Assignment(vary=True), answers={}, typed_as={})
    title, notes = experiment.shown_title, experiment.notes
    return replace(paper_of(experiment), assignment=blank, title=title, notes=notes, example="")


def handout(experiment: Experiment) -> Experiment:
    return as_set(experiment).with_data_inside()


def hand_in(experiment: Experiment) -> Experiment:
    """Return a student's work with the data, the code and the iterates inside."""
    assignment_of(experiment)
    if not normal_number(experiment.student_number):
        raise InputError(tr("A hand-in needs your student number."))
    for index, run in enumerate(experiment.runs):
        if run.solver_file:
            experiment = experiment.with_run(index, origin=run.solver_file.carried())
        elif isinstance(run.origin, GivenFunction):
            raise InputError(tr("To hand in {name}, give it as a .py file.", name=run.solver))
    whole = user_runs.with_iterates_embedded(experiment).with_data_inside()
    return replace(whole, paper=paper_of(experiment).with_data_inside())


def to_tables(experiment: Experiment, write: Callable[[Experiment], Table]) -> Table:
    """Return the tables of an assignment. `[paper]` is the experiment as it was set."""
    if experiment.assignment is None:
        return {}
    tables, paper = experiment.assignment.to_tables(experiment.student_number), experiment.paper
    if paper is None:
        return tables
    if paper.data and experiment.data and paper.data.file_names == experiment.data.file_names:
        paper = paper.with_data(replace(paper.data, files=()))  # the data is written once
    return tables | {"paper": write(paper)}


def from_tables(document: Table, read: Callable[[Table], Experiment]) -> Experiment:
    """Return the experiment, with any assignment ready to be done."""
    if (assignment := take_assignment(document)) is None:
        return read(document)
    saved = take(document, "paper", as_table, None)
    experiment = replace(read(document), assignment=assignment)
    if saved is None:
        return with_number(experiment, experiment.student_number)
    saved.pop("format", None)
    paper = read(saved)
    if paper.data and experiment.data and not paper.data.files:
        paper = paper.with_data(replace(paper.data, files=experiment.data.files))
    return replace(experiment, paper=paper)
