"""Checks a gradient against differences of f, and names a component that is wrong."""

from collections.abc import Callable

import numpy as np

from descent_lab.core.basics.arrays import EPSILON, Array, Indices
from descent_lab.core.basics.errors import InputError
from descent_lab.core.basics.language import tr
from descent_lab.core.basics.notation import plain_number

Function = Callable[[Array], Array]
_GROUPS = 32
"""Components are tried in so many groups, so that the cost grows as the log of their number."""
_STEPS = 10.0 ** -np.arange(2, 9)
_AGREEMENT = 1e-3
"""Loose enough for a function in single precision."""


@np.errstate(all="ignore")
def check_gradient(f: Function, gradient: Function, start: Array) -> None:
    """Raise `InputError` if the gradient is plainly not that of f.

    It is tried beside the start too, since at a round start such as zero many mistakes cancel.
    """
    random = np.random.default_rng(0)
    sizes = np.where(start == 0, 1.0, np.abs(start))
    beside = start + 0.1 * sizes * random.uniform(0.5, 1, len(start))
    for x in (start, beside):
        claimed, weights = gradient(x), sizes * random.uniform(0.5, 1, len(start))
        if wrong := _wrong_component(f, x, claimed, weights, np.arange(len(x))):
            place, found = wrong
            message = tr(
                "The gradient disagrees with f in component {number}, grad(x)[{index}]: it gives "
                "{claimed} where differences of f give {found}, with x[{index}] = {x}.",
                number=place + 1,
                index=place,
                claimed=plain_number(claimed[place]),
                found=plain_number(found),
                x=plain_number(x[place]),
            )
            raise InputError(message)


def _wrong_component(
    f: Function, x: Array, claimed: Array, weights: Array, places: Indices
) -> tuple[int, float] | None:
    """Return the first wrong component among these, with the slope that f has there."""
    for group in np.array_split(places, min(len(places), _GROUPS)):
        direction = np.zeros_like(x)
        direction[group] = weights[group]
        slope = _other_slope(f, x, direction, float(claimed[group] @ weights[group]))
        if slope is not None and len(group) == 1:
            return int(group[0]), slope / weights[group[0]]
        if slope is not None and (wrong := _wrong_component(f, x, claimed, weights, group)):
            return wrong
    return None


def _other_slope(f: Function, x: Array, direction: Array, claimed: float) -> float | None:
    """Return f's slope along a direction, if differences agree on one that is not that claimed."""
    here = f(x)
    ahead, behind = (f(x + np.outer(sign * _STEPS, direction)) for sign in (1, -1))
    slopes = (ahead - behind) / (2 * _STEPS)
    uncertainties = np.abs(np.diff(slopes)) + 10 * EPSILON * np.abs(here) / _STEPS[1:]
    if np.isnan(uncertainties).all() or np.isnan(claimed):
        return None
    best = int(np.nanargmin(uncertainties))
    # Any slope between a kink's two sides is right. Unlike a bend, it shows at every step.
    kink = np.nanmin(np.abs(ahead + behind - 2 * here) / (2 * _STEPS))
    is_close = (
        np.abs(slopes - claimed) <= _AGREEMENT * abs(claimed) / np.count_nonzero(direction)
    ).any()
    is_within_uncertainty = (
        abs(slopes[best + 1] - claimed) <= 10 * uncertainties[best] + 1.01 * kink
    )
    return None if is_close or is_within_uncertainty else float(slopes[best + 1])
