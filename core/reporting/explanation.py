"""Writes one step of a run as equations in LaTeX, with its numbers."""

import numpy as np

from descent_lab.core.basics.arrays import norm
from descent_lab.core.basics.language import tr
from descent_lab.core.basics.notation import equation, tex, tex_text
from descent_lab.core.running.trace import Trace
from descent_lab.core.solvers.working import MAX_WRITTEN_OUT


@np.errstate(all="ignore")
def explain_step(trace: Trace, step: int) -> list[str]:
    """Write the update from `step` to the next, or at the last step why there is none."""
    outcome, last = trace.outcome, trace.steps  # in this order, since the run may be going on
    step = min(step, last)
    setup, before = trace.setup, trace.state(step)
    problem, is_short = setup.problem, setup.problem.size <= MAX_WRITTEN_OUT
    gradient = problem.gradient_text
    if trace.batches:
        gradient = rf"\nabla f_{{{tex_text(tr('batch'))}}}(x^{{(k)}})"
    equations = []
    if is_short:
        equations.append(equation("x^{(k)}", before.x))
        gradient = equation(gradient, before.gradient)
    equations.append(equation(rf"g = {gradient},\; \|g\|", norm(before.gradient), 6))
    if problem.objective.proximal and not trace.batches:
        equations.append(equation(r"\min \|\partial f\|", trace.at("gradient_norm", step), 6))
    value = trace.at("objective", step)
    if step < last:
        after = trace.state(step + 1)
        solver = trace.solver.at_step(step)
        *working, update = solver.explain(problem.objective, before, after, step)
        equations += [*working, equation(update, after.x) if is_short else update]
        if trace.measured_every == 1:
            next_value = trace["objective"][step + 1]
            equations.append(rf"f\text{{:}}\; {tex(value, 6)} → {tex(next_value, 6)}")
    elif outcome:
        ending = tr("stops here: {reason}", reason=outcome.brief)
        equations += [equation("f", value, 9), tex_text(ending)]
    return [
        each.replace("^{(k)}", f"^{{({step})}}").replace("^{(k+1)}", f"^{{({step + 1})}}")
        for each in equations
    ]
