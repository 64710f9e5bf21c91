"""Writes a solver's working in LaTeX, with the numbers of one step.

[given({"η": 0.1, "μ": 0.9}), worked("v", "← μv + g", velocity), "x^{(k+1)} = x^{(k)} - ηv"]
"""

import math
from collections.abc import Iterator, Mapping, Sequence

from descent_lab.core.basics.arrays import Array, norm
from descent_lab.core.basics.language import tr, trn
from descent_lab.core.basics.notation import equation, tex_sentence
from descent_lab.core.problems.objective import Objective

NEXT, MOVE = "x^{(k+1)} = ", "x^{(k+1)} = x^{(k)} - "
SECANT = r"s = x^{(k)} - x^{(k-1)},\quad y = g^{(k)} - g^{(k-1)}"
MAX_WRITTEN_OUT = 3
"""Vectors and matrices with up to so many rows are written in full."""
_LISTED_REJECTIONS = 4


def given(values: Mapping[str, float]) -> str:
    return r",\; ".join(equation(symbol, value) for symbol, value in values.items())


def after_trials(symbol: str, alpha: float, trials: int) -> str:
    """Write the step length that a search found, and how many it tried."""
    sentence = trn(
        "${found}$ after {count} trial",
        "${found}$ after {count} trials",
        trials,
        found=equation(symbol, alpha),
    )
    return tex_sentence(sentence)


def rejections(setting: str, test: str, trials: Sequence[tuple[float, float]]) -> Iterator[str]:
    """Write the first few rejected trials, from each one's setting and the value that failed."""
    for chosen, value in trials[:_LISTED_REJECTIONS]:
        tried, found = equation(setting, chosen), equation(test, value)
        if math.isfinite(value):
            yield tex_sentence(tr("${tried}$ rejected: ${value}$", tried=tried, value=found))
        else:
            yield tex_sentence(tr("${tried}$ rejected: f is not finite", tried=tried))
    if more := len(trials[_LISTED_REJECTIONS:]):
        yield tex_sentence(trn("{count} more rejected", "{count} more rejected", more))


def worked(symbol: str, rule: str, vector: Array) -> str:
    """Write the rule for a vector, and then the vector if it is short or else its length."""
    if len(vector) <= MAX_WRITTEN_OUT:
        return equation(f"{symbol} {rule}", vector)
    return rf"{symbol} {rule},\; " + equation(rf"\|{symbol}\|", norm(vector))


def proximal_update(objective: Objective, rule: str, point: Array) -> list[str]:
    """Write the gradient step to a point, and then any shrinking and projection of it."""
    if objective.proximal is None:
        return [f"x^{{(k+1)}} = {rule}"]
    return [worked("u", f"= {rule}", point), f"x^{{(k+1)}} = {proximal_rule(objective, 'u')}"]


def proximal_rule(objective: Objective, point: str) -> str:
    """Write where any shrinking and projection take a point."""
    proximal = objective.proximal
    if proximal is None:
        return point
    if not proximal.weights.any():
        return f"P_C({point})"
    shrunk = rf"\operatorname{{shrink}}({point}, ηλ)"
    if proximal.feasible is None:
        return shrunk
    return f"P_C({shrunk})" if proximal.is_separable else rf"\operatorname{{prox}}_C({point}, ηλ)"
