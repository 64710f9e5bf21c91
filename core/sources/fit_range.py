"""Fitting only a stretch of the predictor."""

import math
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from typing_extensions import override

from descent_lab.core.basics.errors import InputError
from descent_lab.core.basics.language import tr, tr_lazy, trn
from descent_lab.core.basics.notation import number
from descent_lab.core.basics.settings import Setting, read_ends, setting
from descent_lab.core.problems.observations import Observations
from descent_lab.core.problems.problem import Problem, required
from descent_lab.core.sources.modifier import DataModifier

_NEEDS_ONE_PREDICTOR = tr_lazy("--range needs a fit with one predictor.")


class Ends(Setting):
    """Two numbers in rising order. One that is infinite or left off is an open end."""

    allowed = tr_lazy("two numbers with the lower first, as in 0,2.5")

    @override
    def convert(self, value: Any) -> tuple[float, float]:
        low, high = read_ends(value) if isinstance(value, str) else map(float, value)
        if not low <= high:
            raise ValueError
        return low, high


@dataclass(frozen=True)
class FitRange(DataModifier):
    """Keeps the rows whose predictor lies between two ends. The rest go to `out_of_range`."""

    title = tr_lazy("Range")
    help = tr_lazy("Fit only a stretch of the data.")
    range: tuple[float, float] = setting(
        Ends(
            tr_lazy("from, to"),
            tr_lazy("Fit only the rows whose one predictor lies in it, ends included."),
            metavar="LOW,HIGH",
        ),
        (-math.inf, math.inf),
    )

    @classmethod
    @override
    def obstacle(cls, problem: Problem) -> str | None:
        if problem.observations and problem.observations.predictor is None:
            return str(_NEEDS_ONE_PREDICTOR)
        return super().obstacle(problem)

    @classmethod
    @override
    def suited_to(cls, problem: Problem) -> Self:
        values = required(required(problem.observations).predictor)
        return cls((float(values.min()), float(values.max())))

    @override
    def shape(self, data: Observations) -> Observations:
        if (values := data.predictor) is None:
            raise InputError(str(_NEEDS_ONE_PREDICTOR))
        low, high = self.range
        is_inside = (low <= values) & (values <= high)
        if not is_inside.any():
            message = tr(
                "No row lies in the range: {name} runs from {low} to {high}.",
                name=data.predictor_name,
                low=number(values.min(), 12),
                high=number(values.max(), 12),
            )
            raise InputError(message)
        if is_inside.all():
            return data
        outside = data.taking(np.flatnonzero(~is_inside))
        notice = trn(
            "Left out {count:,} row where {name} is outside {low} to {high}.",
            "Left out {count:,} rows where {name} is outside {low} to {high}.",
            len(outside.b),
            name=data.predictor_name,
            low=number(low, 12),
            high=number(high, 12),
        )
        inside = data.taking(np.flatnonzero(is_inside))
        return replace(inside, out_of_range=outside).with_notice(notice)
