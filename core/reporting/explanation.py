"""Writes one step of a run as equations in LaTeX, with its numbers."""

import numpy as np

from descent_lab.core.basics.arrays import norm
from descent_lab.core.basics.language import tr
from descent_lab.core.basics.notation import equation, tex, tex_text, without_rounding
from descent_lab.core.running.trace import Trace
from descent_lab.core.solvers.working import MAX_WRITTEN_OUT


@np.errstate(all="ignore")
def explain_step(trace: Trace, step: int, is_slide: bool = False) -> list[str]:
    """Write the update from `step` to the next, or at the last step why there is none.

    A slide ends on the update in general instead, and shows nothing that is only rounding.
    """
    outcome, last = trace.outcome, trace.steps  # in this order, since the run may be going on
    step = min(step, last)
    setup, before = trace.setup, trace.state(step)
    problem, is_short = setup.problem, setup.problem.size <= MAX_WRITTEN_OUT
    gradient = problem.gradient_text
    if trace.batches:
        gradient = rf"\nabla f_{{{tex_text(tr('batch'))}}}(x^{{(k)}})"
    equations, x, g, digits = [], before.x, before.gradient, 4 if is_slide else 6
    if is_slide:
        x = without_rounding(x, norm(setup.start))
        g = without_rounding(g, trace.at("gradient_norm", 0))
    if is_short:
        equations.append(equation("x^{(k)}", x, min(digits, 5)))
        if step < last or step == 0 or not is_slide:
            gradient = equation(gradient, g, min(digits, 5))
    if trace.solver.uses_gradient:
        equations.append(equation(rf"g = {gradient},\; \|g\|", norm(g), digits))
    if problem.objective.proximal and not trace.batches and not is_slide:
        slope = tex_text(tr("steepest way down")) + r"\; \min \|\partial f\|"
        equations.append(equation(slope, trace.at("gradient_norm", step), digits))
    value, rules = trace.at("objective", step), list[str]()
    if step < last:
        after = trace.state(step + 1)
        solver = trace.solver.at_step(step)
        *working, update = solver.explain(problem.objective, before, after, step)
        if is_slide and solver.uses_gradient and not g.any():
            working = []  # it would be made of the rounding that g was cleared of
        x = without_rounding(after.x, norm(setup.start)) if is_slide else after.x
        equations += [*working, equation(update, x, min(digits, 5)) if is_short else update]
        if trace.measured_every == 1 and not is_slide:
            next_value = trace["objective"][step + 1]
            equations.append(rf"f\text{{:}}\; {tex(value, 6)} → {tex(next_value, 6)}")
    elif outcome and is_slide:
        rules = trace.solver.general_equations(problem.objective)
    elif outcome:
        ending = tr("stops here: {reason}", reason=outcome.brief)
        equations += [equation("f", value, 9), tex_text(ending)]
    return [
        each.replace("^{(k)}", f"^{{({step})}}").replace("^{(k+1)}", f"^{{({step + 1})}}")
        for each in equations
    ] + rules
