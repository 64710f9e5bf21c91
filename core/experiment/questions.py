"""What a lesson can ask about a run. No answer is stored, and nothing in a question is executed."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

from descent_lab.core.basics.errors import InputError
from descent_lab.core.basics.language import tr, tr_lazy
from descent_lab.core.basics.settings import (
    Number,
    OneOf,
    Text,
    read_settings,
    setting,
    settings_of,
)
from descent_lab.core.basics.stored import (
    Table,
    as_table,
    as_text,
    one_of,
    setting_values,
    take,
    take_required,
)
from descent_lab.core.experiment.rules import MEASURES

KINDS = {
    "next": tr_lazy("Click where the next step lands"),
    "winner": tr_lazy("Choose the run that wins"),
    "number": tr_lazy("Give a number"),
    "choice": tr_lazy("Choose what happens"),
    "goal": tr_lazy("Reach a goal with the sliders"),
}
FATES = {
    "converges": tr_lazy("It converges"),
    "crawls": tr_lazy("It crawls, or stops short"),
    "bounces": tr_lazy("It keeps bouncing"),
    "diverges": tr_lazy("It diverges"),
}
KEYS = {
    "next": ("run", "tolerance"),
    "winner": ("measure", "below"),
    "number": ("answer", "tolerance", "factor"),
    "choice": ("answer", "choices"),
    "goal": ("run", "measure", "below", "within"),
}
"""The keys that each kind takes."""
TOLERANCES = {"next": 0.25, "number": 0.1}
"""The usual ones, as shares of the step's length and of the number."""
_NEEDED = {"number": ("answer",), "choice": ("answer", "choices"), "goal": ("below",)}
_GONE, _HIDDEN = 99, 100
"""Places that no run has. A hidden run's is counted on from the second, so that it can return."""
_RUN_IN_PATH = re.compile(r"(?<=^runs\.)\d{1,3}(?=\.)")


@dataclass(frozen=True)
class Question:
    """A question says what to read from a result, and how near a guess must come."""

    kind: str
    choices: tuple[tuple[str, str], ...] = ()
    """Each value that `answer` may have, with the words for it."""
    answer: str | None = setting(Text(tr_lazy("Answer"), tr_lazy("A path into the JSON.")), None)
    run: int | None = setting(Number("", "", 0, 99, whole=True), None)
    """The place in the experiment of the run that it is about."""
    measure: str | None = setting(
        OneOf(
            tr_lazy("Measure"),
            tr_lazy("What is to be small."),
            tuple(MEASURES),
            tuple(measure.title for measure in MEASURES.values()),
        ),
        None,
    )
    below: float | None = setting(
        Number(tr_lazy("Below"), tr_lazy("The level to get under.")), None
    )
    within: int | None = setting(
        Number(tr_lazy("Within steps"), tr_lazy("The most steps it may take."), 0, whole=True), None
    )
    tolerance: float | None = setting(
        Number(
            tr_lazy("Relative tolerance"), tr_lazy("How far off a guess may be: 0.1 is a tenth."), 0
        ),
        None,
    )
    factor: float | None = setting(
        Number(tr_lazy("Or within a factor of"), tr_lazy("For a guess at the size alone."), 1), None
    )

    @property
    def hides_the_runs(self) -> bool:
        """Say whether it asks for a prediction. A goal is reached by watching."""
        return self.kind != "goal"

    @property
    def share(self) -> float:
        return TOLERANCES[self.kind] if self.tolerance is None else self.tolerance

    def following(self, places: Mapping[int, int], was: list[bool], now: list[bool]) -> Self:
        """Keep to the same run, given the runs' new places, and which were and are shown."""
        moved = {_in_path(was, old): _in_path(now, new) for old, new in places.items()}
        path = _RUN_IN_PATH.sub(lambda n: str(moved.get(int(n[0]), _GONE)), self.answer or "")
        run = None if self.run is None else places.get(self.run, _GONE)
        return replace(self, run=run, answer=path or None)

    def has_lost_its_run(self, shown: list[bool]) -> bool:
        if place := _RUN_IN_PATH.search(self.answer or ""):
            return int(place[0]) >= sum(shown)
        return self.run is not None and not any(shown[self.run : self.run + 1])

    def to_table(self) -> Table:
        choices = {"choices": dict(self.choices)} if self.choices else {}
        return {"question": self.kind, **setting_values(self), **choices}


def _in_path(shown: list[bool], place: int) -> int:
    """Return a run's place in a path into the JSON, which counts only those that are shown."""
    return sum(shown[:place]) if shown[place] else _HIDDEN + place


def read_question(given: Mapping[str, object], selected: int = 0) -> Question:
    """Check a question's keys. One about a single run is about `selected`, unless it names one."""
    table = dict(given)
    kind = take(table, "question", one_of(KINDS), "number")
    for key in _NEEDED.get(kind, ()):
        if table.get(key) in (None, "", {}):
            raise InputError(tr("This kind of question needs a value for “{key}”.", key=key))
    if {"tolerance", "factor"} <= table.keys():
        raise InputError(tr("Give a tolerance or a factor, and not both."))
    choices = take_required(table, "choices", as_table) if "choices" in KEYS[kind] else {}
    specs = {key: spec for key, spec in settings_of(Question).items() if key in KEYS[kind]}
    usual: Table = {"run": selected} if "run" in specs else {}
    values = usual | read_settings(specs, table, kind)
    return Question(kind, tuple((k, as_text(v, k)) for k, v in choices.items()), **values)
