"""Stopping rules: stateless tests on the recorded measures."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from descent_lab.core.basics.notation import number
from descent_lab.core.basics.settings import Number, read_settings
from descent_lab.core.experiment.measures import MEASURES

STEP_CAP = 1_000_000
"""Where a run ends when it has no step rule."""

Rules = Mapping[str, float]
"""The chosen rules' limits, by name. A run ends when any of them holds."""


class Rule(NamedTuple):
    limit: Number
    default: float
    measure: str | None = None
    """The rule holds when this is strictly below the limit."""


def _tolerance(measure: str, default: float) -> Rule:
    title, symbol, _ = MEASURES[measure]
    limit = Number(f"{title} below", f"Stop when {symbol} is below this.", 0, excluded=(0,))
    return Rule(limit, default, measure)


RULES = {
    "steps": Rule(Number("Steps reach", "Stop after so many updates.", 0, 1e7, whole=True), 1000),
    "relative-change": _tolerance("relative_change", 0.01),
    "gradient-norm": _tolerance("gradient_norm", 1e-6),
    "objective-drop": _tolerance("objective_drop", 1e-9),
    "error": _tolerance("error", 1e-6),
}


def read_rules(given: Mapping[str, Any]) -> Rules:
    return read_settings({name: rule.limit for name, rule in RULES.items()}, given, "Stopping")


def last_step(rules: Rules) -> int:
    return int(rules.get("steps", STEP_CAP))


def tolerances(rules: Rules) -> dict[str, tuple[str, float]]:
    """The measure and the limit of each chosen rule that watches one."""
    return {
        name: (rule.measure, rules[name])
        for name, rule in RULES.items()
        if rule.measure and name in rules
    }


def describe(name: str, limit: float) -> str:
    if name == "steps":
        return f"steps reached {int(limit):,}"
    return f"{str(RULES[name].limit.label).lower()} {number(limit)}"


def describe_all(rules: Rules) -> str:
    """To follow "until"."""
    phrases = (
        f"step {int(limit):,}" if name == "steps" else describe(name, limit)
        for name, limit in (rules or {"steps": STEP_CAP}).items()
    )
    return " or ".join(phrases)
