"""Names runs so that no two look alike."""

from collections import Counter
from typing import Any

from descent_lab.core.basics.language import tr
from descent_lab.core.basics.notation import number
from descent_lab.core.basics.settings import settings_of, values_of, variants_of
from descent_lab.core.experiment.rules import Rules, describe_all
from descent_lab.core.running.trace import Trace
from descent_lab.core.solvers.base import Solver


def run_labels(traces: list[Trace]) -> list[str]:
    """Return each run's solver's title, with whatever tells it from its namesakes."""
    labels = [_label(trace, traces) for trace in traces]
    seen: Counter[str] = Counter()
    for index, label in enumerate(labels):
        seen[label] += 1
        if seen[label] > 1:
            labels[index] = f"{label} ({seen[label]})"
    return labels


def key_text(solver: Solver[Any], key: str, symbol: str = "") -> str:
    """Write a setting with its value, as briefly as a legend needs."""
    value, label = values_of(solver)[key], symbol or settings_of(solver)[key].label
    if key in variants_of(solver):
        return str(getattr(solver, key).title)
    if key == "batch_size" and not value:
        return tr("all rows")
    if value is None:
        return str(label)
    if isinstance(value, bool):
        return str(label) if value else tr("{setting} off", setting=label)
    return f"{label} {value if isinstance(value, str | int) else number(value, 4)}"


def settings_texts(solver: Solver[Any]) -> list[str]:
    """Write each setting that is on, leaving out the solver's usual line search or schedule."""
    usual = values_of(type(solver)())
    return [
        key_text(solver, key)
        for key, value in values_of(solver).items()
        if value and not (isinstance(value, str) and value == usual[key])
    ]


def with_rules(label: str, rules: Rules) -> str:
    return tr("{run}, until {rules}", run=label, rules=describe_all(rules))


def _label(trace: Trace, traces: list[Trace]) -> str:
    solver, values = trace.solver, values_of(trace.solver)
    namesakes = [other for other in traces if other.solver.title == solver.title]
    others = [values_of(other.solver) for other in namesakes]
    keys = [key for key, own in values.items() if any(o.get(key, own) != own for o in others)]
    keys = [key for key in keys if values[key] is not False] or keys  # what is off goes unsaid
    details = [key_text(solver, key, "μ =" if key == "momentum" else "") for key in keys]
    label = tr(", ").join([str(solver.title), *details])
    twins = (other for other in namesakes if not details or values_of(other.solver) == values)
    if any(other.rules != trace.rules for other in twins):
        return with_rules(label, trace.rules)
    return label
