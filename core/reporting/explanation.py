"""This module writes one step of a run as equations with its numbers."""

import numpy as np

from descent_lab.core.basics.arrays import norm
from descent_lab.core.basics.language import tr
from descent_lab.core.basics.notation import number, point
from descent_lab.core.running.trace import Trace
from descent_lab.core.solvers.base import shown

_WRITTEN_OUT = 3
"""Vectors up to this long are given in full."""


@np.errstate(all="ignore")
def explain_step(trace: Trace, step: int) -> list[str]:
    """Write the update from `step` to the next, or at the last step why there is none."""
    outcome, last = trace.outcome, trace.steps  # in this order, since the run may be going on
    step = min(step, last)
    setup, before = trace.setup, trace.state(step)
    problem, is_short = setup.problem, setup.problem.size <= _WRITTEN_OUT
    gradient = "∇f_{batch}(x_{k})" if setup.batches else problem.gradient_text
    if is_short:
        gradient += f" = {point(before.gradient)}"
    said = [shown("x_{k}", before.x)] if is_short else []
    said.append(f"g = {gradient},  ‖g‖ = {number(norm(before.gradient))}")
    height = trace.at("objective", step)
    if step < last:
        after = trace.state(step + 1)
        said += trace.solver.explain(problem.objective, before, after, step)
        said[-1] += f" = {point(after.x)}" if is_short else ""
        if setup.measured_every == 1:
            said.append(f"f:  {number(height)} → {number(trace['objective'][step + 1])}")
    elif outcome:
        said += [
            f"f = {number(height, 9)}",
            "~{" + tr("stops here: {reason}", reason=outcome.message) + "}",
        ]
    return [
        part.replace("_{k}", f"_{{{step}}}").replace("_{k+1}", f"_{{{step + 1}}}") for part in said
    ]
