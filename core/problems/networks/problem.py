"""Poses the problem of minimising a network's mean loss."""

from typing import Any

from typing_extensions import override

from descent_lab.core.basics.arrays import Array
from descent_lab.core.basics.language import Words, tr_lazy
from descent_lab.core.problems.networks.network import Training
from descent_lab.core.problems.objective import Objective, Part
from descent_lab.core.problems.problem import Problem
from descent_lab.core.problems.scale import ProblemScale, scale_from

_REASONS = {
    Part.LINE_CURVATURE: tr_lazy(
        "A network's loss has no exact line search: choose armijo or wolfe."
    ),
    Part.HESSIAN: tr_lazy("Backpropagation gives no second derivatives for Newton's method."),
}


class NetworkProblem(Problem):
    """A network problem offers gradients alone, and has no known minimum."""

    training: Training
    distance: float
    curvature: float
    """Fixed, with `distance`, because the loss is nearly flat where training starts."""

    def __init__(self, training: Training, objective_text: Words) -> None:
        objective = Objective(training.value, training.gradient, training.work, reasons=_REASONS)
        super().__init__(training.names, objective, objective_text)
        self.training = training
        self.facts = (
            tr_lazy("{sizes} network", sizes="-".join(map(str, training.sizes))),
            tr_lazy("{unknowns:,} unknowns", unknowns=self.size),
        )

    @override
    def scale(self, start: Array, batch_size: int | None) -> ProblemScale:
        return scale_from(self.objective.gradient(start), self.curvature, self.distance)

    @override
    def summary(self) -> dict[str, Any]:
        return {"layers": list(self.training.sizes)}
