"""Works out a question's answer from a finished result, and judges a guess against it."""

import math
import re
from typing import Any, NamedTuple

import numpy as np

from descent_lab.core.basics.arrays import Array, norm
from descent_lab.core.basics.errors import InputError
from descent_lab.core.basics.language import example_words, half_width, tr, tr_lazy
from descent_lab.core.basics.notation import listed, number, point
from descent_lab.core.basics.settings import Number
from descent_lab.core.experiment.questions import FATES, Question
from descent_lab.core.experiment.rules import MEASURES, tolerances
from descent_lab.core.reporting.summary import summary
from descent_lab.core.running.endings import is_cancelled
from descent_lab.core.running.results import Entry, Result
from descent_lab.core.running.trace import Trace

Guess = float | str | tuple[float, ...] | None
"""A number, a key of `options`, a point of the paths' plane or all of x, or no guess."""

_MOST_UNKNOWNS, _ROUNDING = 6, 1e-12
_NO_SOLVER = tr_lazy("The question is about a solver that is off, or has been removed.")
_RAISED = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁻⁺−", "0123456789-+-", " ")
_COUNTED = re.compile(r"(?<=\d)(steps?|iterations?|次迭代|次|步)$", re.IGNORECASE)
_POWER_OF_TEN = re.compile(r"(?:(.+)[x×*·]|(-?))10(?:(?:\^|\*\*)[({]?([-+−]?\d+)[)}]?|([⁰-⁻¹²³]+))")


class Judgement(NamedTuple):
    is_right: bool
    truth: str


def judge(question: Question, result: Result, guess: Guess, step: int = 0) -> Judgement:
    """Judge a guess made at `step`, or raise `InputError` if this result has no answer."""
    if any(map(is_cancelled, result.traces)):
        raise InputError(tr("The runs were cancelled, so there is no answer."))
    match question.kind:
        case "next":
            return _judge_landing(question, result, guess, step)
        case "winner":
            return _judge_winner(question, result, guess)
        case "goal":
            return _judge_goal(question, result)
        case "choice":
            return _judge_choice(question, result, guess)
    return _judge_number(question, result, guess)


def options(question: Question, result: Result) -> dict[str, str]:
    """Return the words for each guess that can be chosen."""
    if question.kind == "winner":
        return {str(entry.index): entry.label for entry in result.entries}
    return {value: example_words(words) for value, words in question.choices}


def numbers(result: Result) -> dict[str, str]:
    """Return words for the paths into the JSON that are most often asked for."""
    offered, names = {}, result.setup.problem.names[:_MOST_UNKNOWNS]
    for place, entry in enumerate(result.entries):
        parts = {"steps": tr("Steps")} | {k: str(MEASURES[k].title) for k in entry.trace.measures}
        for key, words in (parts | {f"x.{j}": name for j, name in enumerate(names)}).items():
            text = tr("{solver}: {setting}", solver=entry.label, setting=words)
            offered[f"runs.{place}.{key}"] = text
    if result.setup.reference:
        offered |= {f"exact.x.{j}": f"x*: {name}" for j, name in enumerate(names)}
        offered["exact.objective"] = "f(x*)"
    return offered


def fates(result: Result, run: int) -> dict[str, object]:
    """Return the keys of a choice of what becomes of a run."""
    place = result.entries.index(_entry(Question("choice", run=run), result))
    return {"answer": f"runs.{place}.fate", "choices": {k: str(v) for k, v in FATES.items()}}


def read_number(text: str) -> float:
    """Read a guess as people write it: 0.001, 1e-3, 10^-3, 1 × 10⁻³, 1/1000, 0,5, 5%, 30 steps."""
    text = _COUNTED.sub("", half_width(text).replace(" ", ""))
    if text.endswith("%") and text.count("%") == 1:
        return read_number(text[:-1]) / 100
    if re.fullmatch(r"[-−]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?", text):
        text = text.replace(",", "")
    text = text.replace(",", ".")
    if power := _POWER_OF_TEN.fullmatch(text):
        text = f"{power[1] or power[2] + '1'}e{(power[3] or power[4]).translate(_RAISED)}"
    above, slash, below = text.partition("/")
    value = float(Number("", "").read(above, tr("The answer")))
    return value / Number("", "", excluded=(0,)).read(below, tr("The divisor")) if slash else value


def step_taken(question: Question, result: Result, step: int) -> tuple[Array, Array]:
    """Return where the question's run is at `step` and at the next, as the paths show them."""
    trace, setup = _entry(question, result).trace, result.setup
    if setup.plane is None and setup.problem.size > 1:
        raise InputError(tr("This problem has no contours to click on."))
    here, there = (trace.path[min(k, trace.steps), : setup.problem.size] for k in (step, step + 1))
    return here, there


def _entry(question: Question, result: Result) -> Entry:
    for entry in result.entries:
        if entry.index == question.run:
            return entry
    raise InputError(str(_NO_SOLVER))


def _judge_landing(question: Question, result: Result, guess: Guess, step: int) -> Judgement:
    """Judge a point of the plot or, with more unknowns than that has axes, all of x."""
    drawn, trace = step_taken(question, result, step), _entry(question, result).trace
    whole = [trace.state(min(k, trace.steps)).x for k in (step, step + 1)]
    here, there = whole if isinstance(guess, tuple) and len(guess) > 2 else drawn
    miss = norm(np.array(guess) - there) if isinstance(guess, tuple) else math.inf
    truth = tr("It lands at {place}.", place=_landing(*drawn))
    if len(whole[0]) > _MOST_UNKNOWNS:
        truth = tr("It lands at {place} on the plot.", place=_landing(*drawn))
    elif len(whole[0]) > 2:
        x, place = _landing(*whole), _landing(*drawn)
        truth = tr("It lands at x = {x}, which is {place} on the plot.", x=x, place=place)
    return Judgement(bool(miss <= question.share * norm(there - here)), truth)


def _landing(here: Array, there: Array) -> str:
    # Beside the step, a coordinate that is only rounding reads as zero.
    there = np.where(np.abs(there) < 1e-12 * norm(there - here), 0.0, there)
    return point(there, 3) if len(there) > 1 else number(there[0], 3)


def _first_below(trace: Trace, measure: str, limit: float) -> float:
    below = np.flatnonzero(trace[measure] < limit)
    return int(below[0]) if len(below) else math.inf


def _measure(question: Question, result: Result, usual: str) -> str:
    name = question.measure or (usual if result.has(usual) else "objective")
    if not result.entries:
        raise InputError(str(_NO_SOLVER))
    if not all(name in trace for trace in result.traces):
        raise InputError(tr("These runs have no measure “{name}”.", name=name))
    return name


def _rounding_level(result: Result, measure: str) -> float | None:
    """Return the level under which several runs end, if only rounding tells them apart there."""
    ends = np.array([trace.at(measure, trace.steps) for trace in result.traces])
    best = float(np.fmin.reduce(ends))
    level = best + _ROUNDING * (result.traces[0].at(measure, 0) - best)
    return level if level > best and (ends < level).sum() > 1 else None


def _judge_winner(question: Question, result: Result, guess: Guess) -> Judgement:
    measure = _measure(question, result, "gap")
    sign = -1 if MEASURES[measure].is_share else 1
    below = question.below

    def has_arrived(trace: Trace) -> bool:
        return bool(trace.outcome and trace.outcome.name in tolerances(trace.rules))

    if below is None and sign > 0 and not any(map(has_arrived, result.traces)):
        below = _rounding_level(result, measure)

    def rank(trace: Trace) -> tuple[float, float]:
        if below is not None:
            steps = _first_below(trace, measure, below)
        else:
            steps = trace.steps if has_arrived(trace) else math.inf
        last = sign * trace.at(measure, trace.steps)
        return steps, 0 if steps < math.inf else math.inf if math.isnan(last) else last

    ranks = {entry: rank(entry.trace) for entry in result.entries}
    steps, last = best = min(ranks.values())
    winners = [entry for entry in ranks if ranks[entry] == best]
    names = listed([entry.label for entry in winners])
    if below != question.below:
        truth = tr(
            "First there, but for rounding: {names}, at step {step:,}.", names=names, step=steps
        )
    elif steps < math.inf:
        truth = tr("First there: {names}, at step {step:,}.", names=names, step=steps)
    else:
        truth = tr(
            "Best at the end: {names}, with {measure} = {value}.",
            names=names,
            measure=MEASURES[measure].heading,
            value=number(sign * last, 3),
        )
    return Judgement(guess in [str(entry.index) for entry in winners], truth)


def _judge_goal(question: Question, result: Result) -> Judgement:
    trace, measure = _entry(question, result).trace, _measure(question, result, "error")
    assert question.below is not None
    last = trace.steps if question.within is None else min(question.within, trace.steps)
    step, symbol = _first_below(trace, measure, question.below), MEASURES[measure].heading
    goal = number(question.below, 3)
    if step <= last:
        truth = tr("{measure} < {goal} at step {step:,}.", measure=symbol, goal=goal, step=step)
        return Judgement(True, truth)
    truth = tr(
        "{measure} = {value} at step {step:,}, and the goal is {goal}.",
        measure=symbol,
        value=number(trace.at(measure, last), 3),
        step=last,
        goal=goal,
    )
    return Judgement(False, truth)


def look_up(question: Question, result: Result) -> Any:
    path = question.answer or ""
    if (run := re.match(r"runs\.(\d{1,9})\.", path)) and int(run[1]) >= len(result.entries):
        raise InputError(str(_NO_SOLVER))
    is_slow = path.startswith(("regression", "derived")) or "causes" in path.split(".")
    value: Any = summary(result, with_statistics=is_slow)
    for key in path.split("."):
        inside = dict(enumerate(value)) if isinstance(value, list) else value
        inside = {str(k): v for k, v in inside.items()} if isinstance(inside, dict) else {}
        if key not in inside:
            message = tr(
                "The result has no “{path}”. In place of “{key}” it has {keys}.",
                path=path[:60],
                key=key[:60],
                keys=", ".join(list(map(str, inside))[:30]) or "—",
            )
            raise InputError(message)
        value = inside[key]
    return value


def _judge_choice(question: Question, result: Result, guess: Guess) -> Judgement:
    found, offered = look_up(question, result), options(question, result)
    values = [str(each).lower() for each in (found if isinstance(found, list) else [found])]
    right = [key for key in offered if key.lower() in values]
    words = listed([offered[key] for key in right]) if right else tr("none of these")
    return Judgement(guess in right, tr("The answer: {answer}", answer=words))


def _is_near(question: Question, guess: Guess, truth: float) -> bool:
    if not isinstance(guess, int | float):
        return False
    if question.factor and truth:
        return 1 / question.factor <= guess / truth <= question.factor
    is_zero = guess == 0 and abs(truth) < 1e-12  # but for rounding
    return is_zero or abs(guess - truth) <= question.share * abs(truth)


def _judge_number(question: Question, result: Result, guess: Guess) -> Judgement:
    truth = look_up(question, result)
    if not isinstance(truth, int | float):
        raise InputError(tr("“{path}” is not a number in this run.", path=question.answer))
    is_right = _is_near(question, guess, truth)
    digits = max(2 if question.factor else 3, 1 - math.floor(math.log10(question.tolerance or 1)))
    # Anyone who checks the mark against the number that is shown must come to the same.
    while digits < 17 and _is_near(question, guess, float(f"{truth:.{digits}g}")) != is_right:
        digits += 1
    is_whole = isinstance(truth, int) or 10 ** (digits - 1) <= abs(truth) < 1e6
    shown = f"{truth:,.0f}" if is_whole else number(truth, min(digits, 17))
    return Judgement(is_right, tr("It is {value}.", value=shown))
