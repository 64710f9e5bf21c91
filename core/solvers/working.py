"""Writes a solver's working in LaTeX, with the numbers of one step."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from descent_lab.core.basics.arrays import Array, norm
from descent_lab.core.basics.language import tr, trn
from descent_lab.core.basics.notation import equation, tex_sentence
from descent_lab.core.problems.objective import Objective

Values = dict[str, Any]
NEXT, MOVE = "x^{(k+1)} = ", "x^{(k+1)} = x^{(k)} - "
SECANT = r"s = x^{(k)} - x^{(k-1)},\quad y = g^{(k)} - g^{(k-1)}"
MAX_WRITTEN_OUT = 3
"""Vectors and matrices with up to so many rows are written in full."""
_LISTED_REJECTIONS = 4


def given(values: Mapping[str, float]) -> str:
    return r",\; ".join(equation(symbol, value) for symbol, value in values.items())


def filled_in(rules: Iterable[str], values: Values) -> list[str]:
    """Follow each rule by the value of the symbol that it begins with. Other values come first."""
    lines, rest = [], dict(values)
    for rule in rules:
        symbol, _, right = rule.partition(" ")
        lines.append(worked(symbol, right, rest.pop(symbol)) if symbol in rest else rule)
    return [given(rest), *lines] if rest else lines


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
    if np.size(vector) <= MAX_WRITTEN_OUT:
        return equation(f"{symbol} {rule}", vector)
    return rf"{symbol} {rule},\; " + equation(rf"\|{symbol}\|", norm(vector))


def proximal_rule(objective: Objective, point: str) -> list[str]:
    """Write the gradient step to a point u, and then any shrinking and projection of it."""
    if (proximal := objective.proximal) is None:
        return [NEXT + point]
    end = r"\operatorname{shrink}(u, ηλ)" if proximal.weights.any() else "u"
    if proximal.feasible:
        is_joint = proximal.weights.any() and not proximal.is_separable
        end = r"\operatorname{prox}_C(u, ηλ)" if is_joint else f"P_C({end})"
    return [f"u = {point}", NEXT + end]
