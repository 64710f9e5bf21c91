"""Keeps some rows from the fit, to test it on."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from typing_extensions import override

from descent_lab.core.basics.errors import InputError
from descent_lab.core.basics.language import tr, tr_lazy
from descent_lab.core.basics.settings import Number, setting
from descent_lab.core.problems.observations import Observations
from descent_lab.core.problems.problem import Problem
from descent_lab.core.sources import variants
from descent_lab.core.sources.modifier import DataModifier


def _holds_nothing_out(split: "HoldOut", problem: Problem) -> str | None:
    return None if split.hold_out else tr("No rows are held out. Give a share with --hold-out.")


@dataclass(frozen=True)
class HoldOut(DataModifier):
    """A hold-out sets aside a random share of the rows, so that overfitting shows."""

    title = tr_lazy("Hold out rows")
    help = tr_lazy("Keep some rows from the fit, and measure its error on them.")
    hold_out: float = setting(
        Number(
            tr_lazy("share"),
            tr_lazy("The share of the rows that is kept from the fit, to give a test error."),
            0,
            1,
            (1,),
        ),
        0.0,
    )
    hold_out_seed: int = setting(
        Number(
            tr_lazy("seed"),
            tr_lazy("Which rows are held out."),
            0,
            2**32 - 1,
            whole=True,
            idle=_holds_nothing_out,
        ),
        0,
    )

    @classmethod
    @override
    def suited_to(cls, problem: Problem) -> Self:
        return cls(0.25)

    @override
    def slider_ends(self, key: str, problem: Problem) -> tuple[float, float] | None:
        return (0.05, 0.8) if key == "hold_out" else None

    @override
    def shape(self, data: Observations) -> Observations:
        if not self.hold_out:
            return data
        if len(data.b) < 2:
            raise InputError(tr("There is only one row, so none can be held out."))
        count = min(max(round(self.hold_out * len(data.b)), 1), len(data.b) - 1)
        # Each point keeps its lot when others are added or removed, so the split barely moves.
        lots = np.random.default_rng(self.hold_out_seed).random(data.next_row)
        if data.is_varied:  # NumPy doesn't promise to keep its stream
            lots = variants.lots(str(self.hold_out_seed), "hold-out", data.next_row)
        order = np.argsort(lots[data.edit_rows], kind="stable")
        held_out = data.taking(np.sort(order[:count]))
        return replace(data.taking(np.sort(order[count:])), held_out=held_out)
