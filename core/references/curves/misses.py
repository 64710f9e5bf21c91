"""Whether a fit has plainly missed the data. Noise, rounding and slight misfit must not count."""

import math

import numpy as np

from descent_lab.core.basics.arrays import Array, norm
from descent_lab.core.basics.language import Words, tr_lazy
from descent_lab.core.references.curves.clues import Clues
from descent_lab.core.references.curves.curve import Curve

PATTERN = tr_lazy(
    "The residuals follow a pattern, so the model or the search has missed something, and the "
    "error bars can't be trusted."
)
NOTHING = tr_lazy("The fit explains next to nothing, so the model or the search has missed.")
_SLIGHT = 0.02
"""Residuals below this share of the data's spread are too small to matter."""


@np.errstate(all="ignore")
def miss(curve: Curve, x: Array) -> Words | None:
    rows, residuals = len(curve.b), curve.at(x)
    pulls = curve.loss.slope(residuals)  # so an outlier counts as little as it does in the fit
    units = curve.scaled(np.ones(rows))
    level = np.average(curve.b, weights=np.square(units / units.max()))
    flat = curve.scaled(level - curve.b)
    last_digit = np.diff(np.unique(curve.b)).min(initial=np.inf)
    floor = max(
        _SLIGHT * norm(flat), 1e-9 * norm(curve.scaled(curve.b)), last_digit * norm(units) / 2
    )
    if rows < len(x) + 3 or not norm(pulls) > floor:
        return None
    if has_pattern(curve, pulls, clues := Clues(curve)):
        return PATTERN
    gain = 2 * (curve.total(flat) - curve.total(residuals)) / norm(pulls) ** 2
    # Among its many frequencies, a wave finds more in mere noise than other terms do.
    by_chance = 3 * len(x) + 4 * math.log(rows) * len(clues.waves)
    # To sit on a plateau is something, for a model with no constant of its own.
    slopes = curve.with_slopes(x)[1][:, curve.model.linear]
    is_plateau = norm(residuals) < 0.1 * norm(curve.scaled(curve.b)) and (slopes != 1).any(0).all()
    if gain < min(1 if clues.waves else 0.3, by_chance / rows) and not is_plateau:
        return NOTHING
    return None


def has_pattern(curve: Curve, residuals: Array, clues: Clues, share: float = 0.5) -> bool:
    """Say whether neighbours have that share in common, or one frequency holds it, beyond chance.

    Chance is that of random signs, so it doesn't matter whether the noise differs from row to row.
    """
    unit = residuals / norm(residuals)
    ties = np.random.default_rng(0).random(len(unit))  # a batch of replicates often errs together
    for column in curve.inputs.T:
        ordered = unit[np.lexsort((ties, column))]
        products = ordered[1:] * ordered[:-1]
        if products.sum() > max(share, 3.3 * norm(products)):
            return True
    return clues.loudest(unit) > share
