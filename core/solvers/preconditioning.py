"""This module lets a solver divide its gradient by D, the diagonal of the Hessian.

That is descent in units in which every unknown has curvature 1, so the columns' own units no
longer matter. Theory then holds with the curvatures of D^(−½)·H·D^(−½).
"""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from typing_extensions import override

from descent_lab.core.basics.arrays import EPSILON, Array
from descent_lab.core.basics.language import tr_lazy
from descent_lab.core.basics.settings import Switch, setting
from descent_lab.core.exact.definite import is_dominant
from descent_lab.core.problems.objective import Objective, Part
from descent_lab.core.problems.scale import estimated_curvature
from descent_lab.core.solvers.base import S, Solver

_FEW_UNKNOWNS = 500


@dataclass(frozen=True)
class Preconditionable(Solver[S]):
    """Such a solver steps along `downhill` in place of the gradient."""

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
    @override
    def is_preconditioned(self) -> bool:
        return self.precondition

    @property
    @override
    def needs(self) -> tuple[Part, ...]:
        return (Part.DIAGONAL, *super().needs) if self.precondition else super().needs

    @property
    def downhill_symbol(self) -> str:
        """Return `downhill` in LaTeX."""
        return r"\operatorname{diag}(H)^{-1}g" if self.precondition else "g"

    def downhill(self, objective: Objective, x: Array, gradient: Array) -> Array:
        """Return D⁻¹g, or without preconditioning g itself."""
        return gradient / objective.diagonal(x) if self.precondition else gradient


@np.errstate(all="ignore")
def scaled_curvatures(objective: Objective, x: Array) -> tuple[float, float] | None:
    """Return the least and greatest preconditioned curvature at x, if they are cheap to know."""
    if objective.hessian is None or len(x) > _FEW_UNKNOWNS:
        return None
    roots = np.sqrt(objective.diagonal(x))
    scaled = objective.hessian(x) / roots / roots[:, None]
    if not np.isfinite(scaled).all():
        return None
    found = np.linalg.eigvalsh(scaled)
    greatest = float(np.abs(found).max())
    return max(float(found[0]) - len(x) * EPSILON * greatest, 0.0), greatest


def rate_curvature(
    objective: Objective, x: Array, known: tuple[float, float] | None, batches: Iterable[Objective]
) -> float:
    """Return the L whose 1/L is the default rate, which is Jacobi's 1 where that converges.

    `known` is what `scaled_curvatures` gave. `batches` are some mini-batches' objectives, any of
    which may be far stiffer than the whole.
    """
    roots = np.sqrt(objective.diagonal(x))
    if objective.form and (known[1] < 2 - 1e-9 if known else is_dominant(objective.form.matrix)):
        return 1.0

    def estimate(part: Objective) -> float:
        scaled = part._replace(gradient=lambda y: part.gradient(y / roots) / roots)
        return estimated_curvature(scaled, x * roots)

    whole = known[1] if known else estimate(objective)
    return max(whole, 1.0) + max(map(estimate, batches), default=0.0)
