"""Finds where a run came closest to a known truth, which is often not at its end."""

from typing import NamedTuple

import numpy as np

from descent_lab.core.running.trace import Trace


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
