"""Tries each cause in turn."""

import numpy as np

from descent_lab.core.basics.arrays import Array, norm
from descent_lab.core.basics.language import tr_lazy
from descent_lab.core.basics.progress import Progress, quietly
from descent_lab.core.diagnosis.verdict import Curve, Evidence, Finding, Remedy, Verdict
from descent_lab.core.problems.objective import Objective

BUDGET = 5000


@np.errstate(all="ignore")
def diagnose(
    objective: Objective,
    names: tuple[str, ...],
    x: Array,
    progress: Progress = quietly,
    budget: int = BUDGET,
) -> Verdict:
    """Say why x is no sound minimum, within `budget` evaluations of f and its gradient."""
    gradient = objective.gradient(x)
    if objective.proximal or not norm(gradient) > 0:
        return Verdict(x, ())
    moves = np.linspace(-0.01, 0.05, 61) * (norm(x) or 1.0)
    heights = objective.value(x - np.outer(moves, gradient / norm(gradient)))
    if not heights[-1] < heights[10]:
        return Verdict(x, ())
    curve = Curve("f", moves, heights)
    finding = Finding(
        "stopped-early",
        tr_lazy("f still falls along {names}.", names=names[np.abs(gradient).argmax()]),
        Evidence(tr_lazy("distance from x"), "f", (curve,)),
        Remedy(tr_lazy("Run it further"), "l-bfgs"),
    )
    return Verdict(x, (finding,))
