"""The numbers that a run records at every step, and the stopping rules that test them."""

from collections.abc import Mapping
from dataclasses import replace
from functools import reduce
from typing import Any, NamedTuple

from descent_lab.core.basics.language import Message, Words, tr, tr_lazy
from descent_lab.core.basics.notation import number
from descent_lab.core.basics.settings import Number, read_settings
from descent_lab.core.problems.problem import Problem
from descent_lab.core.references.reference import Reference


class Measure(NamedTuple):
    title: Words
    symbol: str = ""
    is_share: bool = False
    is_headed_by_title: bool = False
    """Whether its symbol is too long to head a column."""

    @property
    def heading(self) -> str:
        return str(self.title) if self.is_headed_by_title or not self.symbol else self.symbol


MEASURES = {
    "objective": Measure(tr_lazy("Objective"), "f(x)"),
    "gap": Measure(tr_lazy("Objective gap"), "f(x) − f(x*)"),
    "objective_drop": Measure(tr_lazy("Objective drop"), "|f(x⁽ᵏ⁻¹⁾) − f(x⁽ᵏ⁾)|"),
    "relative_change": Measure(
        tr_lazy("Relative change"), "‖x⁽ᵏ⁾ − x⁽ᵏ⁻¹⁾‖ / ‖x⁽ᵏ⁻¹⁾‖", is_headed_by_title=True
    ),
    "gradient_norm": Measure(tr_lazy("Gradient norm"), "‖∇f(x)‖"),
    "error": Measure(tr_lazy("Error"), "‖x − x*‖"),
    "truth_error": Measure(tr_lazy("Error from the truth"), "‖x − x_true‖"),
    "residual_norm": Measure(tr_lazy("Residual"), "‖Ax − b‖"),
    "test_error": Measure(tr_lazy("Test error")),
    "test_loss": Measure(tr_lazy("Test loss")),
    "train_accuracy": Measure(tr_lazy("Train accuracy"), is_share=True),
    "test_accuracy": Measure(tr_lazy("Test accuracy"), is_share=True),
    "learning_rate": Measure(tr_lazy("Rate"), "η"),
}


def measure_against(name: str, reference: Reference | None, problem: Problem) -> Measure:
    """Return a measure as it is labelled here: among several minima, error is not from x*."""
    if name == "error" and reference and not reference.is_unique:
        return MEASURES[name]._replace(symbol=tr("To nearest minimum"))
    if name == "gradient_norm" and problem.objective.proximal:
        return MEASURES[name]._replace(symbol="min ‖∂f(x)‖")  # not words
    return MEASURES[name]


STEP_CAP = 1_000_000
"""Where a run ends when it has no step rule."""
MAX_STEPS = 10_000_000

Rules = Mapping[str, float]
"""The chosen rules' limits, by name. A run ends when any of them holds."""


class Rule(NamedTuple):
    """A rule ends a run at a step, or when a measure falls below a tolerance."""

    limit: Number
    default: float
    reached: Message
    """Says that the rule held, once its `limit` field is given."""
    measure: str | None = None
    """The rule holds when this is strictly below the limit."""
    is_rare: bool = False
    """Whether it serves only some problems, and so takes no room until it is wanted."""


def _tolerance(measure: str, default: float, label: Message, reached: Message) -> Rule:
    help = tr_lazy("Stop when {symbol} is below this.", symbol=MEASURES[measure].symbol)
    return Rule(Number(label, help, 0, excluded=(0,)), default, reached, measure)


_STEPS = Number(
    tr_lazy("Maximum steps"), tr_lazy("Stop after so many updates."), 0, MAX_STEPS, whole=True
)
_NOISE = tr_lazy("Stop when ‖Ax − b‖ is below this: the length of the noise in b.")
RULES = {
    "steps": Rule(_STEPS, 1000, tr_lazy("steps reached {limit}", limit="")),
    "relative-change": _tolerance(
        "relative_change",
        0.01,
        tr_lazy("Relative change below"),
        tr_lazy("relative change below {limit}", limit=""),
    ),
    "gradient-norm": _tolerance(
        "gradient_norm",
        1e-6,
        tr_lazy("Gradient norm below"),
        tr_lazy("gradient norm below {limit}", limit=""),
    ),
    "objective-drop": _tolerance(
        "objective_drop",
        1e-9,
        tr_lazy("Objective drop below"),
        tr_lazy("objective drop below {limit}", limit=""),
    ),
    "error": _tolerance(
        "error", 1e-6, tr_lazy("Error below"), tr_lazy("error below {limit}", limit="")
    ),
    "discrepancy": Rule(
        Number(tr_lazy("Discrepancy below"), _NOISE, 0, excluded=(0,)),
        0.1,
        tr_lazy("discrepancy below {limit}", limit=""),
        "residual_norm",
        is_rare=True,
    ),
}


def read_rules(given: Mapping[str, Any]) -> Rules:
    return read_settings({name: rule.limit for name, rule in RULES.items()}, given, tr("Stopping"))


def last_step(rules: Rules) -> int:
    """Return the step past which no run under these rules goes."""
    return int(rules.get("steps", STEP_CAP))


def tolerances(rules: Rules) -> dict[str, tuple[str, float]]:
    """Return the measure and the limit of each chosen rule that watches one."""
    return {
        name: (rule.measure, rules[name])
        for name, rule in RULES.items()
        if rule.measure and name in rules
    }


def describe(name: str, limit: float) -> Message:
    """Say that a rule has held."""
    figure = f"{int(limit):,}" if name == "steps" else number(limit)
    return replace(RULES[name].reached, fields=(("limit", figure),))


def describe_all(rules: Rules) -> str:
    """List the conditions that end a run, as a phrase to follow "until"."""
    phrases = (
        tr("step {step:,}", step=int(limit)) if name == "steps" else str(describe(name, limit))
        for name, limit in (rules or {"steps": STEP_CAP}).items()
    )
    return reduce(lambda one, other: tr("{one} or {other}", one=one, other=other), phrases)
