"""Solves Ax = b for a symmetric positive definite A, without squaring it."""

from dataclasses import dataclass, replace
from typing import Self

from typing_extensions import override

from descent_lab.core.basics.errors import InputError, Progress
from descent_lab.core.basics.language import tr, tr_lazy
from descent_lab.core.basics.settings import Switch, setting
from descent_lab.core.files.choice import Choice
from descent_lab.core.files.workspace import Workspace
from descent_lab.core.problems.definite_system import DefiniteSystem
from descent_lab.core.problems.loss import SQUARED
from descent_lab.core.problems.observations import Observations
from descent_lab.core.problems.problem import Problem
from descent_lab.core.sources.modifier import WOULD_SPOIL_SYMMETRY, DataModifier, Suggestion


@dataclass(frozen=True)
class AsSystem(DataModifier):
    """Minimises ½xᵀAx − bᵀx, whose condition number is A's and not its square."""

    title = tr_lazy("System Ax = b")
    help = tr_lazy("For a symmetric positive definite A: minimise ½xᵀAx − bᵀx.")
    system: bool = setting(Switch(tr_lazy("minimise ½xᵀAx − bᵀx"), help), False)

    @classmethod
    @override
    def obstacle(cls, problem: Problem) -> str | None:
        if (data := problem.observations) is None:
            return super().obstacle(problem)
        return _conflict(data) or data.why_not_definite

    @classmethod
    @override
    def suited_to(cls, problem: Problem) -> Self:
        return cls(system=True)

    @classmethod
    @override
    def suggestion(cls, problem: Problem) -> Suggestion | None:
        system = problem.system
        if not system or problem.size < 2 or system.exact.rank != problem.size:
            return None
        if cls.obstacle(problem) or (problem.design and problem.design.scaling):
            return None
        reason = tr("A is symmetric positive definite. Least squares squares its condition number.")
        return Suggestion(reason, tr("Solve it as a system"), cls(system=True))

    @override
    def choose(self, choice: Choice, workspace: Workspace, aside: tuple[str, ...]) -> Choice:
        return replace(choice, intercept=bool(choice.intercept)) if self.system else choice

    @override
    def shape(self, data: Observations) -> Observations:
        if self.system and (reason := _conflict(data) or data.why_not_definite):
            raise InputError(reason)
        return data

    @override
    def pose(self, data: Observations, standardise: bool, progress: Progress) -> Problem | None:
        if not self.system:
            return None
        if standardise:
            raise InputError(WOULD_SPOIL_SYMMETRY)
        return DefiniteSystem(data, progress)


def _conflict(data: Observations) -> str | None:
    if data.scales is None and data.loss is SQUARED and not (data.held_out or data.typed_model):
        return None
    return tr("A system takes no model, weights, loss or held-out rows.")
