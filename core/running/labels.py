"""This module names runs so that no two look alike."""

from collections import Counter
from typing import Any

from descent_lab.core.basics.language import Words, tr
from descent_lab.core.basics.notation import number
from descent_lab.core.basics.settings import settings_of, values_of
from descent_lab.core.experiment.rules import describe_all
from descent_lab.core.running.trace import Trace


def run_labels(traces: list[Trace]) -> list[str]:
    """Return each run's solver's title, with whatever tells it from its namesakes."""
    labels = [_label(trace, traces) for trace in traces]
    seen: Counter[str] = Counter()
    for index, label in enumerate(labels):
        seen[label] += 1
        if seen[label] > 1:
            labels[index] = f"{label} ({seen[label]})"
    return labels


def setting_text(label: Words, value: Any) -> str:
    """Write a setting with its value, as briefly as a legend needs."""
    if isinstance(value, bool):
        return str(label) if value else tr("not {setting}", setting=label)
    return f"{label} {value if isinstance(value, str) else number(value, 4)}"


def _label(trace: Trace, traces: list[Trace]) -> str:
    solver, values = trace.solver, values_of(trace.solver)
    namesakes = [other for other in traces if other.solver.name == solver.name]
    others = [values_of(other.solver) for other in namesakes]
    details = [
        setting_text(spec.label, values[key])
        for key, spec in settings_of(solver).items()
        if any(other.get(key, values[key]) != values[key] for other in others)
    ]
    if not details and any(other.rules != trace.rules for other in namesakes):
        details = [tr("until {rules}", rules=describe_all(trace.rules))]
    return ", ".join([str(solver.title), *details])
