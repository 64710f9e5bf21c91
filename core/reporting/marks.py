"""Marks a student's answers and solvers, from the lecturer's file and the student number alone."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from enum import StrEnum, auto
from itertools import permutations
from typing import Any, NamedTuple

from descent_lab.core.basics.arrays import norm
from descent_lab.core.basics.errors import InputError
from descent_lab.core.basics.language import example_words, half_width, tr
from descent_lab.core.basics.named_values import NamedValues
from descent_lab.core.basics.notation import listed, with_plain_numbers
from descent_lab.core.basics.progress import Progress, quietly
from descent_lab.core.basics.settings import Number, Numbers, OneOf, read_settings, settings_of
from descent_lab.core.experiment.assignment import Task
from descent_lab.core.experiment.description import Experiment, Run
from descent_lab.core.experiment.homework import assignment_of, issued, own_runs
from descent_lab.core.reporting.departures import sentences
from descent_lab.core.reporting.judging import (
    Guess,
    judge,
    look_up,
    options,
    read_number,
    step_taken,
)
from descent_lab.core.running.departure import Beginning
from descent_lab.core.running.results import Entry, Result, finish, perform, prepare

FEWEST_STEPS = 10
"""A solver shows that it is a method over so many steps, unless it has arrived before."""
_SAMPLE = tuple(str(number) for number in range(1001, 1009))
_ROUNDING = 1e-12


class Status(StrEnum):
    RIGHT = auto()
    WRONG = auto()
    BLANK = auto()
    NOT_RUN = auto()
    NO_ANSWER = auto()
    """The question has none on this student's data."""


class Mark(NamedTuple):
    task: Task
    status: Status
    why: str
    """It gives no answer away."""
    truth: str = ""

    @property
    def points(self) -> float | None:
        """Return what was earned, or None if that can't be told."""
        if self.status in (Status.NOT_RUN, Status.NO_ANSWER):
            return None
        return self.task.points if self.status is Status.RIGHT else 0

    @property
    def remark(self) -> str:
        """Return what the student's check says."""
        openings = {Status.RIGHT: tr("✓ Right."), Status.WRONG: tr("Not yet.")}
        return f"{openings.get(self.status, '')} {self.why}".strip()


def mark(
    paper: Experiment,
    number: str,
    answers: Mapping[str, str],
    own: Sequence[Run] = (),
    progress: Progress = quietly,
) -> list[Mark]:
    """Mark each task, given the answers as typed and the student's `own` solvers and iterates."""
    result, marks = perform(issued(paper, number), progress), []
    for task in assignment_of(paper).tasks:
        try:
            if task.matches:
                marks.append(_mark_solvers(task, result, own, progress))
            else:
                marks.append(_mark_answer(task, result, answers.get(task.name, ""), progress))
        except InputError as error:
            why = tr("This question has no answer on this data.")
            marks.append(Mark(task, Status.NO_ANSWER, why, str(error)))
    return marks


def check(work: Experiment, progress: Progress = quietly) -> list[Mark]:
    """Mark a student's own work, as the lecturer's file will."""
    answers = assignment_of(work).answers
    return mark(work, work.student_number, answers, own_runs(work), progress=progress)


def stale_remark(number: str) -> str:
    return tr("You typed this as student {number}, whose data is different.", number=number or "—")


def as_json(work: Experiment, progress: Progress = quietly) -> dict[str, Any]:
    """Return the key that an assignment adds to the JSON: its questions, checked if they may be."""
    if (assignment := work.assignment) is None:
        return {}
    is_checked = assignment.check and (assignment.answers or own_runs(work))
    marks = {each.task.name: each for each in check(work, progress)} if is_checked else {}
    stale, rows = assignment.stale(work.student_number), []
    for task in assignment.tasks:
        found = marks.get(task.name)
        said = [found.remark] if found else []
        said += [stale_remark(stale[task.name])] if task.name in stale else []
        rows.append(
            {
                "name": task.name,
                "ask": example_words(task.ask),
                "answer": assignment.answers.get(task.name),
                "status": found and found.status.value,
                "points": found and found.points,
                "out_of": task.points,
                "remark": with_plain_numbers(" ".join(said)),
            }
        )
    return {"questions": rows}


def read_guess(task: Task, text: str, paper: Experiment) -> Guess:
    """Read an answer as it was typed. A goal's is checked here, and judged by its run."""
    text = half_width(text).strip()
    match task.kind:
        case "number":
            return read_number(text)
        case "next":
            return Numbers(tr("The answer"), "", Number("", ""), 1, 2).read(text)  # type: ignore[no-any-return]
        case "goal":
            _with_sliders(task, paper, text)
            return None
        case "matches":
            raise InputError(tr("It is answered with --solver FILE.py or --iterates FILE."))
    keys = {key: key for key, _ in task.question.choices} if task.question else {}
    if task.kind == "winner":
        places = {str(place): run.solver for place, run in enumerate(paper.runs) if run.shown}
        names = list(places.values())
        keys = {name: place for place, name in places.items() if names.count(name) == 1}
        keys |= {place: place for place in places}
    return keys[OneOf(tr("The answer"), "", tuple(keys)).read(text)]


def slider_names(task: Task, paper: Experiment) -> dict[str, str]:
    """Return the sliders that bear on a goal, by the shortest names that tell them apart."""
    own = f"solver.{task.question and task.question.run}."
    names = [n for n in paper.view.sliders if n.startswith(own) or not n.startswith("solver.")]
    ends = [name.rpartition(".")[2] for name in names]
    pairs = zip(ends, names, strict=True)
    return {end if ends.count(end) == 1 else name: name for end, name in pairs}


def _with_sliders(task: Task, experiment: Experiment, text: str) -> Experiment:
    known = slider_names(task, experiment)
    if "=" not in (text := half_width(text)):  # the values alone, in the sliders' order
        values = re.split(r"[,;\s]+", text.strip()) if len(known) > 1 else [text]
        if len(values) == len(known):
            text = ",".join(f"{k}={read_number(v)}" for k, v in zip(known, values, strict=True))
    for typed, value in NamedValues(tr("The answer"), "").read(text):
        if typed not in known.values():
            typed = known[OneOf(tr("A slider's name"), "", tuple(known)).read(typed)]
        *owner, key = typed.split(".")
        source = experiment.source
        if owner[:1] == ["solver"] and int(owner[1]) < len(experiment.runs):
            experiment = experiment.with_setting(int(owner[1]), key, value)
        elif not owner:
            experiment = replace(experiment, batch_size=settings_of(experiment)[key].read(value))
        elif key in source.held:
            experiment = replace(experiment, source=source.holding(key, value))
        elif key in settings_of(source):
            own = read_settings(settings_of(source), {key: value}, source.kind)
            experiment = replace(experiment, source=replace(source, **own))
        else:
            experiment = experiment.with_modifier_settings({key: value})
    return experiment


def _mark_answer(task: Task, result: Result, text: str, progress: Progress) -> Mark:
    assert task.question
    truth = judge(task.question, result, None, task.until).truth
    if not text.strip():
        return Mark(task, Status.BLANK, tr("No answer."), "" if task.kind == "goal" else truth)
    try:
        guess = read_guess(task, text, result.experiment)
        if task.kind == "goal":
            tuned = _with_sliders(task, result.experiment, text)
            result = finish(prepare(tuned, result, progress), progress)
        if isinstance(guess, tuple) and len(guess) != min(result.setup.problem.size, 2):
            raise InputError(tr("A point has one number for each axis."))
        is_right, truth = judge(task.question, result, guess, task.until)
    except InputError as error:
        return Mark(task, Status.WRONG, str(error), truth)
    status = Status.RIGHT if is_right else Status.WRONG
    if task.kind == "goal":
        return Mark(task, status, truth)
    said = f"{guess:.15g}" if isinstance(guess, float) else text.strip()[:60]
    said = options(task.question, result).get(str(guess), said)
    return Mark(task, status, "" if is_right else tr("It is not {answer}.", answer=said), truth)


def _mark_solvers(task: Task, result: Result, own: Sequence[Run], progress: Progress) -> Mark:
    experiment = result.experiment
    model = next((run for run in experiment.runs if run.solver == task.matches), Run(task.matches))
    if reason := result.setup.obstacle(model):
        raise InputError(reason)
    allowed = [run for run in own if not run.solver_file or run.solver_file.is_allowed]
    lost: list[tuple[int, str]] = []
    for run in allowed:
        rules = model.rules if run.solver_file else {}
        runs = replace(model, shown=True), replace(run, shown=True, rules=rules)
        try:
            race = finish(prepare(replace(experiment, runs=runs), result, progress), progress)
        except InputError as error:
            lost.append((-1, str(error)))
            continue
        lost += [(-1, why) for why in map(race.setup.obstacle, race.experiment.runs) if why]
        for entry in race.entries[1:]:
            agreement = race.agreements[entry.index]
            if not (fault := _fault(race, entry)):
                return Mark(task, Status.RIGHT, " ".join(sentences(agreement)))
            lost.append((agreement.steps, tr("{solver}: {why}", solver=entry.label, why=fault)))
    if len(allowed) < len(own):
        return Mark(task, Status.NOT_RUN, tr("The code was not run."))
    if not lost:
        return Mark(task, Status.BLANK, tr("No solver or iterates."))
    return Mark(task, Status.WRONG, max(lost, key=lambda each: each[0])[1])


def _fault(race: Result, entry: Entry) -> str:
    """Say why a student's run is not the race's built-in one, or return nothing if it is."""
    agreement, own, model = race.agreements[entry.index], entry.trace, race.entries[0].trace
    if agreement.departure:
        return " ".join(sentences(agreement))
    if own.outcome and own.outcome.name in ("failed", "cancelled"):
        return str(own.outcome.message)
    if agreement.beginning in (Beginning.ELSEWHERE, Beginning.PLACEHOLDER):
        return tr("It does not begin at the assignment's start.")
    steps = own.steps + (agreement.beginning is Beginning.FIRST_STEP)
    end, needed = model.state(model.steps).x, min(FEWEST_STEPS, model.steps)
    if steps < needed and norm(own.state(own.steps).x - end) > 1e-6 * norm(race.setup.start - end):
        return tr("It ends at step {step:,}, and must reach step {goal}.", step=steps, goal=needed)
    return ""


def survey(experiment: Experiment, progress: Progress = quietly) -> dict[str, str]:
    """Try a sample of student numbers, and say by name what is amiss with each question."""
    assignment = assignment_of(experiment)
    numbers = _SAMPLE if assignment.vary else _SAMPLE[:1]
    results = [perform(issued(experiment, number), progress) for number in numbers]
    found = {}
    for task in assignment.tasks:
        try:
            found[task.name] = next(_doubts(task, results, progress), "")
        except InputError as error:
            found[task.name] = tr("It has no answer for some students. {reason}", reason=error)
    return {name: doubt for name, doubt in found.items() if doubt}


def _doubts(task: Task, results: list[Result], progress: Progress) -> Iterator[str]:
    if not (question := task.question):
        for result in results:
            _mark_solvers(task, result, (), progress)
        return
    is_given = [judge(question, result, None, task.until).is_right for result in results]
    if task.kind == "goal":
        if not slider_names(task, results[0].experiment):
            yield tr("It needs sliders. Choose them in View → Sliders with the figure.")
        if any(is_given):
            yield tr("Some students reach the goal without moving a slider.")
        return
    rights = {result: _right_guess(task, result) for result in results}
    if any(isinstance(each, float) and 0 < abs(each) < _ROUNDING for each in rights.values()):
        yield tr("Its answer is so small that it may be rounding, which differs between machines.")
    pairs = list(permutations(results, 2))
    copied = sum(judge(question, own, rights[other], task.until).is_right for own, other in pairs)
    if 2 * copied > len(pairs):
        share = f"{copied / len(pairs):.0%}"
        yield tr(
            "It hardly varies: a neighbour's answer is right {share} of the time.", share=share
        )


def _right_guess(task: Task, result: Result) -> Guess:
    question = task.question
    assert question
    if task.kind == "number":
        return float(look_up(question, result))
    if task.kind == "next":
        return tuple(step_taken(question, result, task.until)[1])
    offered = options(question, result)
    for key in (key for key in offered if judge(question, result, key).is_right):
        return key
    raise InputError(tr("None of {choices} is right.", choices=listed(list(offered.values()))))
