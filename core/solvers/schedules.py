"""The schedules, which change a solver's rate as the steps go by."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from typing_extensions import override

from descent_lab.core.basics.language import Words, tr_lazy
from descent_lab.core.basics.settings import Number, setting

_FINAL_RATE = Number(
    tr_lazy("final rate"), tr_lazy("The rate at the end of the period."), 0, logarithmic=True
)


def _period(help: Words, default: int) -> Any:
    spec = Number(tr_lazy("period"), help, 1, 10**9, whole=True, logarithmic=True)
    return setting(spec, default)


def _factor(help: Words, default: float) -> Any:
    return setting(Number(tr_lazy("factor"), help, 0, 1, excluded=(0,)), default)


@dataclass(frozen=True)
class Schedule:
    """A schedule gives the rate of each update. Its fields become keys of every solver with a rate.

    This one keeps the rate as it is, and the others override it.
    """

    title: ClassVar[Words] = tr_lazy("constant rate")
    formula: ClassVar[str] = "η_0"
    """Its rate at step k, in LaTeX."""

    def rate(self, base: Any, k: Any) -> Any:
        """Return the rate of the update from step k. Either argument may be an array."""
        return base

    def peaks_after(self, k: int) -> tuple[int, ...]:
        """List any later steps at which the rate may be greater than at k."""
        return ()


@dataclass(frozen=True)
class StepDecay(Schedule):
    """PyTorch's StepLR."""

    title = tr_lazy("step decay")
    formula = r"η_0 γ^{\lfloor k/T \rfloor}"

    period: int = _period(tr_lazy("The steps from one cut in the rate to the next."), 100)
    factor: float = _factor(tr_lazy("What each cut multiplies the rate by."), 0.1)

    @override
    def rate(self, base: Any, k: Any) -> Any:
        return base * self.factor ** (k // self.period)


@dataclass(frozen=True)
class ExponentialDecay(Schedule):
    """PyTorch's ExponentialLR."""

    title = tr_lazy("exponential decay")
    formula = r"η_0 γ^k"

    factor: float = _factor(tr_lazy("What each step multiplies the rate by."), 0.99)

    @override
    def rate(self, base: Any, k: Any) -> Any:
        return base * self.factor**k


@dataclass(frozen=True)
class CosineAnnealing(Schedule):
    """Cosine annealing falls to a final rate and then rises again, as CosineAnnealingLR does."""

    title = tr_lazy("cosine schedule")
    formula = r"η_T + \frac{η_0 - η_T}{2}(1 + \cos\frac{πk}{T})"

    period: int = _period(tr_lazy("The steps that the rate takes to reach the final rate."), 1000)
    final_rate: float = setting(_FINAL_RATE, 0.0)

    @override
    def rate(self, base: Any, k: Any) -> Any:
        share = (1 + np.cos(np.pi * (k % (2 * self.period)) / self.period)) / 2
        return self.final_rate + (base - self.final_rate) * share

    @override
    def peaks_after(self, k: int) -> tuple[int, ...]:
        turn = (k // self.period + 1) * self.period
        return turn, turn + self.period


@dataclass(frozen=True)
class WarmUp(Schedule):
    """A warm-up rises evenly from a share of the rate to all of it, as LinearLR does."""

    title = tr_lazy("warm-up")
    formula = r"η_0 (γ + (1 - γ)\min(k/T, 1))"

    period: int = _period(tr_lazy("The steps that it takes to reach the full rate."), 5)
    factor: float = _factor(tr_lazy("The share of the rate that the first step takes."), 1 / 3)

    @override
    def rate(self, base: Any, k: Any) -> Any:
        return base * (self.factor + (1 - self.factor) * np.minimum(k / self.period, 1))

    @override
    def peaks_after(self, k: int) -> tuple[int, ...]:
        return (max(k, self.period),)


@dataclass(frozen=True)
class InverseDecay(Schedule):
    """Inverse decay takes η/(1 + k/period), which fades slowly enough to average noise away."""

    title = tr_lazy("inverse decay")
    formula = r"\frac{η_0}{1 + k/T}"

    period: int = _period(tr_lazy("The steps after which the rate has halved."), 100)

    @override
    def rate(self, base: Any, k: Any) -> Any:
        return base / (1 + k / self.period)


SCHEDULES: dict[str, type[Schedule]] = {
    "none": Schedule,
    "step": StepDecay,
    "exponential": ExponentialDecay,
    "cosine": CosineAnnealing,
    "warm-up": WarmUp,
    "inverse": InverseDecay,
}
