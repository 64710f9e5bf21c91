"""Marks a student's answers and solvers, from the lecturer's file and the student number alone."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from enum import StrEnum, auto
from functools import partial
from itertools import permutations, product
from typing import Any, NamedTuple

import numpy as np

from descent_lab.core.analysis.sweep import Sweep, closing_in, span, sweepable
from descent_lab.core.basics.arrays import norm
from descent_lab.core.basics.errors import InputError, Progress, quietly
from descent_lab.core.basics.language import (
    LANGUAGES,
    example_words,
    half_width,
    paragraph,
    speaking,
    tr,
)
from descent_lab.core.basics.notation import listed, percent, with_plain_numbers
from descent_lab.core.basics.settings import (
    NamedValues,
    Number,
    Numbers,
    OneOf,
    settings_of,
    values_of,
)
from descent_lab.core.experiment.assignment import Task
from descent_lab.core.experiment.description import Experiment, Run
from descent_lab.core.experiment.homework import assignment_of, issued, own_runs
from descent_lab.core.experiment.rules import last_step, tolerances
from descent_lab.core.problems.problem import required
from descent_lab.core.reporting import judging
from descent_lab.core.reporting.departures import sentences
from descent_lab.core.reporting.judging import Guess, judge, options, read_number
from descent_lab.core.running.departure import Beginning
from descent_lab.core.running.results import Entry, Result, finish, perform, prepare

FEWEST_STEPS = 10
"""A solver shows that it is a method over so many steps, unless it has arrived before."""
_SAMPLE = tuple(str(number) for number in range(1001, 1009))
_ROUNDING, _MOST_TYPED = 1e-12, 100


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
    judged: str = ""
    """The name of the student's own run that it is about."""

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
        return paragraph([openings.get(self.status, ""), self.why])

    @property
    def verdict(self) -> str:
        """Return what the lecturer reads: the points, and why any were lost."""
        why = "" if self.status is Status.RIGHT else f"{self.why} {self.truth}"
        points = "—" if self.points is None else f"{self.points:g}"
        earned = tr("Points: {points} / {most:g}.", points=points, most=self.task.points)
        return paragraph([earned, why])


class _Attempt(NamedTuple):
    """One of a student's runs, marked for one question."""

    mark: Mark
    run: tuple[int, int]
    steps: int = -1
    """For how long it agrees with the solver that is asked for."""


def mark(
    paper: Experiment,
    number: str,
    answers: Mapping[str, str],
    own: Sequence[Run] = (),
    progress: Progress = quietly,
) -> list[Mark]:
    """Mark each task, given the answers as typed and the student's `own` solvers and iterates."""
    result, marks = perform(issued(paper, number), progress), {}
    tasks, attempts = assignment_of(paper).tasks, list[_Attempt]()
    allowed = [run for run in own if not run.solver_file or run.solver_file.is_allowed]
    for task in tasks:
        try:
            if not task.matches:
                marks[task.name] = _mark_answer(task, result, answers.get(task.name, ""), progress)
                continue
            attempts += _attempts(task, result, allowed, progress)
            marks[task.name] = Mark(task, Status.BLANK, tr("No solver or iterates."))
            if len(allowed) < len(own):
                marks[task.name] = Mark(task, Status.NOT_RUN, tr("The code was not run."))
        except InputError as error:
            why = tr("This question has no answer on this data.")
            marks[task.name] = Mark(task, Status.NO_ANSWER, why, str(error))
    for each in _paired(attempts):
        if each.status is Status.RIGHT or len(allowed) == len(own):
            marks[each.task.name] = each
    return list(marks.values())


def check(work: Experiment, progress: Progress = quietly) -> list[Mark]:
    """Mark a student's own work, as the lecturer's file will."""
    answers = assignment_of(work).answers
    return mark(work, work.student_number, answers, own_runs(work), progress=progress)


def judged(work: Experiment, progress: Progress = quietly) -> dict[str, str]:
    """Name, for each question that asks for a solver, the student's run that answers it."""
    titles = dict.fromkeys(str(run.kind.title) for run in own_runs(work))
    named = {task.name: tr(", ").join(titles) for task in assignment_of(work).tasks if task.matches}
    if len(named) * len(titles) > 1:
        found = (each for each in check(work, progress) if each.task.matches)
        named |= {each.task.name: each.judged for each in found if each.status != Status.NOT_RUN}
    return named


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
                "remark": with_plain_numbers(paragraph(said)),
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
            return Numbers(tr("The answer"), "", Number("", ""), 1, _MOST_TYPED).read(text)  # type: ignore[no-any-return]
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


def _labelled(typed: str, known: dict[str, str], paper: Experiment) -> str:
    """Return the key of the slider with this label. Who marks may use another language."""
    for language, (key, name) in product(LANGUAGES, known.items()):
        owners: list[Any] = [paper, paper.source, *paper.modifiers]
        if name.startswith("solver."):
            owners = [run.kind for run in paper.runs[int(name.split(".")[1]) :][:1]]
        specs = (settings_of(owner).get(name.rpartition(".")[2]) for owner in owners)
        with speaking(language):
            words = [key, *(str(spec.label) for spec in specs if spec)]
        if typed not in known and typed.rpartition(":")[2].strip().lower() in map(str.lower, words):
            return key
    return typed


def _with_sliders(task: Task, experiment: Experiment, text: str) -> Experiment:
    known = slider_names(task, experiment)
    if "=" not in (text := half_width(text)):  # the values alone, in the sliders' order
        values = re.split(r"[,;\s]+", text.strip()) if len(known) > 1 else [text]
        if len(values) == len(known):
            text = ",".join(f"{k}={read_number(v)}" for k, v in zip(known, values, strict=True))
    for typed, value in NamedValues(tr("The answer"), "").read(text):
        if typed not in known.values():
            typed = _labelled(typed, known, experiment)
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
            own = {key: settings_of(source)[key].read(value, f"{source.kind}: {key}")}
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
            tuned, run = _with_sliders(task, result.experiment, text), task.question.run or 0
            if task.question.within:  # no other rule may cut it short
                tuned = tuned.with_run(run, rules={"steps": task.question.within})
            result = finish(prepare(tuned, result, progress), progress)
        size = result.setup.problem.size
        if isinstance(guess, tuple) and len(guess) not in (min(size, 2), size):
            raise InputError(tr("A point has one number for each axis, or for each unknown."))
        is_right, truth = judge(task.question, result, guess, task.until)
    except InputError as error:
        return Mark(task, Status.WRONG, str(error), truth)
    status = Status.RIGHT if is_right else Status.WRONG
    if task.kind == "goal":
        return Mark(task, status, truth)
    said = f"{guess:.15g}" if isinstance(guess, float) else text.strip()[:60]
    said = options(task.question, result).get(str(guess), said)
    why = tr("“{answer}” is not the answer.", answer=said)
    if task.kind == "number" and task.question.factor is None and task.question.share:
        share = percent(task.question.share)
        why = tr("{answer} is not within {share} of the answer.", share=share, answer=said)
    return Mark(task, status, "" if is_right else why, truth)


def _attempts(task: Task, result: Result, own: list[Run], progress: Progress) -> Iterator[_Attempt]:
    experiment, wrong = result.experiment, partial(Mark, task, Status.WRONG)
    model = next((run for run in experiment.runs if run.solver == task.matches), Run(task.matches))
    if reason := result.setup.obstacle(model):
        raise InputError(reason)
    for place, run in enumerate(own):
        rules = model.rules if run.solver_file else {}
        runs = replace(model, shown=True), replace(run, shown=True, rules=rules)
        try:
            race = finish(prepare(replace(experiment, runs=runs), result, progress), progress)
        except InputError as error:
            yield _Attempt(wrong(str(error), judged=str(run.kind.title)), (place, 1))
            continue
        for index, each in enumerate(race.experiment.runs):
            if why := race.setup.obstacle(each):
                yield _Attempt(wrong(why, judged=str(each.kind.title)), (place, index))
        for entry in race.entries[1:]:
            agreement, name = race.agreements[entry.index], str(entry.run.kind.title)
            found = Mark(task, Status.RIGHT, paragraph(sentences(agreement)), judged=name)
            if fault := _fault(race, entry):
                is_varied = experiment.data and experiment.data.variant
                if is_varied and not run.solver_file and agreement.steps < 1:
                    hint = tr(
                        "Iterates must come from your own A and b, as Export my data saves them."
                    )
                    fault = paragraph([fault, hint])
                found = wrong(tr("{solver}: {why}", solver=entry.label, why=fault), judged=name)
            yield _Attempt(found, (place, entry.index), agreement.steps)


def _paired(attempts: list[_Attempt]) -> Iterator[Mark]:
    """Give each question the run that earns it, or else the nearest that answers no other."""
    earning = {each.run for each in attempts if each.mark.status is Status.RIGHT}
    left = [
        each for each in attempts if each.mark.status is Status.RIGHT or each.run not in earning
    ]
    taken, tasks = set[tuple[int, int]](), [*dict.fromkeys(each.mark.task for each in left)]

    def rank(each: _Attempt) -> tuple[int, ...]:
        out_of_order = abs(tasks.index(each.mark.task) - each.run[0])
        return each.run in earning, each.run not in taken, each.steps, -out_of_order

    while left:
        yield (best := max(left, key=rank)).mark
        taken.add(best.run)
        left = [each for each in left if each.mark.task is not best.mark.task]


def _fault(race: Result, entry: Entry) -> str:
    """Say why a student's run is not the race's built-in one, or return nothing if it is."""
    agreement, own, model = race.agreements[entry.index], entry.trace, race.entries[0].trace
    if agreement.departure:
        return paragraph(sentences(agreement))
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
    for run in results[0].experiment.runs:
        if run.shown and (reason := results[0].setup.obstacle(run)):  # paths would pass over it
            title = run.kind.title
            raise InputError(tr("{solver} can't run here. {reason}", solver=title, reason=reason))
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
            list(_attempts(task, result, [], progress))
        return
    is_given = [judge(question, result, None, task.until).is_right for result in results]
    if task.kind == "goal":
        if not slider_names(task, results[0].experiment):
            yield tr("It needs sliders. Choose them in View → Sliders with the figure.")
        if any(is_given):
            yield tr("Some students reach the goal without moving a slider.")
        yield from _goal_doubts(task, results, progress)
        return
    rights = {result: _right_guess(task, result) for result in results}
    if any(isinstance(each, float) and 0 < abs(each) < _ROUNDING for each in rights.values()):
        yield tr("For some students it is so small that rounding, and so the machine, decides it.")
    pairs = list(permutations(results, 2))
    copied = sum(judge(question, own, rights[other], task.until).is_right for own, other in pairs)
    if 2 * copied > len(pairs):
        share = f"{copied / len(pairs):.0%}"
        yield tr(
            "It hardly varies: a neighbour's answer is right {share} of the time.", share=share
        )


def _goal_doubts(task: Task, results: list[Result], progress: Progress) -> Iterator[str]:
    """Search the sliders of a goal's solver, as far as a sweep can."""
    goal, first = required(task.question), results[0]
    paper, names = first.experiment, slider_names(task, first.experiment)
    run = paper.runs[goal.run or 0]
    rules = paper.rules if run.rules is None else run.rules
    steps, solver = goal.within or last_step(rules), first.setup.solver_for(run)
    usual = values_of(first.setup.solver_for(replace(run, settings={})))
    specs = {key: spec for key, spec in sweepable(solver).items() if key in names}
    ends = {key: span(spec, usual[key], first.setup.scale.gradient) for key, spec in specs.items()}
    if specs and goal.measure in (None, "error", "gap", "objective"):
        met, is_met = [], []
        for setup in (result.setup for result in results):
            floor = setup.reference.objective if setup.reference and goal.measure == "gap" else 0
            sweep = Sweep(setup, setup.solver_for(run), {}, steps)
            sweep = replace(sweep, is_of_objective=goal.measure in ("gap", "objective"))
            level = floor + required(goal.below)
            grids = closing_in(sweep, specs, ends, progress)
            met.append(next(grids) < level)
            is_met.append(met[-1].any() or any(grid.min() < level for grid in grids))
        if not all(is_met) and len(specs) == len(names):
            yield tr("A search of the sliders found no way to this goal for some students.")
        if len(results) > 1 and (share := np.mean(met, axis=0).max()) > 0.5:
            yield tr(
                "One student's answer could reach it for {share} of them.", share=f"{share:.0%}"
            )
    if goal.within and (tolerances(rules) or last_step(rules) < steps):
        yield tr("A stopping rule may end the plotted run early. The goal is marked without it.")


def _right_guess(task: Task, result: Result) -> Guess:
    question = required(task.question)
    if task.kind == "number":
        return float(judging.look_up(question, result))
    if task.kind == "next":
        return tuple(judging.step_taken(question, result, task.until)[1])
    offered = options(question, result)
    for key in (key for key in offered if judge(question, result, key).is_right):
        return key
    raise InputError(tr("None of {choices} is right.", choices=listed(list(offered.values()))))
