"""Lets a solver divide its gradient by D, the diagonal of the Hessian.

That is descent in units in which every unknown has curvature 1, so the columns' own units no
longer matter. Theory then holds with the curvatures of D^(−½)·H·D^(−½).
"""

from dataclasses import dataclass

from descent_lab.core.basics.arrays import Array
from descent_lab.core.basics.language import tr_lazy
from descent_lab.core.basics.settings import Switch, setting
from descent_lab.core.problems.objective import Objective
from descent_lab.core.solvers.base import S, Solver


@dataclass(frozen=True)
class Preconditionable(Solver[S]):
    """Such a solver steps along `downhill` in place of the gradient."""

    can_precondition = True

    precondition: bool = setting(
        Switch(
            tr_lazy("precondition"),
            tr_lazy(
                "Divide the gradient by the Hessian's diagonal, so that the unknowns' units don't "
                "matter. Gradient descent at rate 1 is then Jacobi's method."
            ),
        ),
        False,
        last=True,
    )

    @property
    def downhill_symbol(self) -> str:
        """Return `downhill` in LaTeX."""
        return r"\operatorname{diag}(H)^{-1}g" if self.precondition else "g"

    def downhill(self, objective: Objective, x: Array, gradient: Array) -> Array:
        """Return D⁻¹g, or without preconditioning g itself."""
        return gradient / objective.diagonal(x) if self.precondition else gradient
