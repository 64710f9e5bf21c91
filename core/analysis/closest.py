"""Finds where a run came closest to a known truth, which is often not at its end."""

from typing import NamedTuple

import numpy as np

from descent_lab.core.basics.language import tr
from descent_lab.core.basics.notation import percent
from descent_lab.core.running.trace import Trace

_WORSE = 1.2


class Closest(NamedTuple):
    """The closest step has the least `truth_error`. Shares are of the truth's own length."""

    step: int
    error: float
    share: float
    last_share: float


def closest(trace: Trace) -> Closest | None:
    """Return the first step with the least error from the truth, if a truth is known."""
    if (truth := trace.setup.problem.truth) is None:
        return None
    errors = trace["truth_error"]
    step = int(np.fmin(errors, np.inf).argmin())
    return Closest(step, float(errors[step]), truth.share(errors[step]), truth.share(errors[-1]))


def closest_as_json(trace: Trace) -> dict[str, float]:
    """Return the keys that a known truth adds to a run's JSON."""
    if (found := closest(trace)) is None:
        return {}
    return {
        "relative_truth_error": found.last_share,
        "closest_step": found.step,
        "closest_truth_error": found.error,
        "closest_relative_truth_error": found.share,
    }


def semi_convergence(trace: Trace) -> list[str]:
    """Say so if a run has come near the truth and left it again."""
    found = closest(trace)
    if not (found and found.step and found.last_share > _WORSE * found.share + 1e-9):
        return []
    return [
        tr(
            "It was closest to the truth at step {step:,}, {least} off, and ends {last} off.",
            step=found.step,
            least=percent(found.share),
            last=percent(found.last_share),
        )
    ]
