"""Finds a problem's curvatures after dividing by the Hessian's diagonal."""

from dataclasses import dataclass
from functools import cached_property
from itertools import islice

import numpy as np

from descent_lab.core.basics.arrays import EPSILON, Array
from descent_lab.core.exact.definite import is_dominant
from descent_lab.core.problems.objective import Objective
from descent_lab.core.problems.problem import Problem
from descent_lab.core.problems.scale import estimated_curvature
from descent_lab.core.running.stepping import Batches

_FEW_UNKNOWNS = 500
_BATCHES_TRIED = 30


@dataclass(frozen=True, eq=False)
class Preconditioning:
    """Preconditioning rescales the unknowns so that each has curvature 1 at the start."""

    problem: Problem
    start: Array

    @cached_property
    @np.errstate(all="ignore")
    def curvatures(self) -> tuple[float, float] | None:
        """Return the least and greatest curvature at the start, if they are cheap to know."""
        objective, x = self.problem.objective, self.start
        if objective.hessian is None or len(x) > _FEW_UNKNOWNS:
            return None
        roots = np.sqrt(objective.diagonal(x))
        scaled = objective.hessian(x) / roots / roots[:, None]
        if not np.isfinite(scaled).all():
            return None
        found = np.linalg.eigvalsh(scaled)
        greatest = float(np.abs(found).max())
        return max(float(found[0]) - len(x) * EPSILON * greatest, 0.0), greatest

    def rate_curvature(self, batches: Batches | None) -> float:
        """Return the L whose 1/L is the default rate, which is Jacobi's 1 where that converges."""
        objective, known = self.problem.objective, self.curvatures
        form, roots = objective.form, np.sqrt(objective.diagonal(self.start))
        if form and (known[1] < 2 - 1e-9 if known else is_dominant(form.matrix)):
            return 1.0

        def estimate(part: Objective) -> float:
            scaled = part._replace(gradient=lambda y: part.gradient(y / roots) / roots)
            return estimated_curvature(scaled, self.start * roots)

        whole = known[1] if known else estimate(objective)
        # Any one batch may be far stiffer than the whole.
        tried = islice(batches.from_step(0), _BATCHES_TRIED) if batches else ()
        stiffest = max((estimate(objective.on_rows(rows)) for rows in tried), default=0.0)
        return max(whole, 1.0) + stiffest
