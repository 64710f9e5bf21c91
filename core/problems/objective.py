"""The objective, which is all that a solver sees of a problem."""

from collections.abc import Callable, Mapping
from enum import Enum, auto
from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np

from descent_lab.core.basics.arrays import Array, Indices
from descent_lab.core.basics.language import Words, tr_lazy
from descent_lab.core.problems.products import LinearResidual, SymmetricForm
from descent_lab.core.problems.proximal import Proximal

Profile = Callable[[float], tuple[float, float, float]]
"""Takes α, and gives f at x − αd with its slope and curvature for each unit of distance."""


class Part(Enum):
    """A part is something that a solver may need beyond the value and the gradient."""

    LINE_CURVATURE = auto()
    HESSIAN = auto()
    DIAGONAL = auto()
    QUADRATIC = auto()
    JACOBIAN = auto()


_USUAL_REASONS = {
    Part.LINE_CURVATURE: tr_lazy(
        "An exact line search needs second derivatives, and this problem gives none."
    ),
    Part.HESSIAN: tr_lazy("This problem gives no second derivatives."),
    Part.DIAGONAL: tr_lazy(
        "Preconditioning needs the Hessian's diagonal, and this problem gives no second "
        "derivatives."
    ),
    Part.QUADRATIC: tr_lazy("It needs a quadratic, whose lowest point along an axis is known."),
    Part.JACOBIAN: tr_lazy("It needs residuals to fit, and this problem has none."),
}


class MiniBatches(NamedTuple):
    """Mini-batches estimate the gradient from some of the data's rows."""

    rows: int
    gradient: Callable[[Indices, Array], Array]
    """Takes the rows and x, and gives an unbiased estimate of the whole gradient."""


class Evaluation(NamedTuple):
    """What a problem can tell about many points without knowing x*."""

    gradients: Array
    measures: dict[str, Array]
    """By their names in `MEASURES`. "objective" is always among them."""


class Objective(NamedTuple):
    """An objective gives f and ∇f, and whichever optional parts it can afford.

    It holds no solution, so a solver can't read one. Both functions take a point, or many points
    as rows. The smallest objective is

        Objective(value=lambda x: (x**4).sum(axis=-1), gradient=lambda x: 4 * x**3)
    """

    value: Callable[[Array], Array]
    """NaN outside the domain. It alone includes a lasso's term."""
    gradient: Callable[[Array], Array]
    work: int = 100
    """About how many multiplications a gradient takes."""
    curvature_along: Callable[[Array], float] | None = None
    """Where f is quadratic: dᵀHd for a direction d."""
    profile: Callable[[Array, Array], Profile] | None = None
    """Takes x and a direction, and gives f along that line."""
    stride: float = 1.0
    """That of the problem's scale at the start, with which a search along a profile sets out."""
    hessian: Callable[[Array], Array] | None = None
    hessian_solve: Callable[[Array, Array], Array] | None = None
    """Where H has no negative curvature: takes x and a gradient g, and gives H⁺g."""
    residual: LinearResidual | None = None
    """Where f is half the squared length of a linear residual, plus a constant."""
    form: SymmetricForm | None = None
    """Where f is ½xᵀAx − bᵀx for a positive definite A."""
    linearised: Callable[[Array], tuple[Array, Array]] | None = None
    """Where f sums over residuals: takes one x, and gives r and its Jacobian J, with ∇f = Jᵀr."""
    excess: Callable[[Array, Array], Array] | None = None
    """Takes x and rows of moves d, and gives f(x + d) − f(x) − ∇f·d without cancellation."""
    mini_batches: MiniBatches | None = None
    proximal: Proximal | None = None
    """A lasso or constraints. The gradient and the parts above are those of the smooth rest."""
    penalised: Array | float = 1.0
    """1 for each unknown that a penalty acts on, and 0 for an intercept."""
    curvature_text: str = r"{d}^\top \nabla^2 f\,{d}"
    """`curvature_along` in LaTeX, with a field for the direction's name."""
    reasons: Mapping[Part, Words] = {}
    """Why a part is missing, where the usual reason would not be the true one."""
    is_differenced: bool = False
    """Whether f came alone, so that the gradient is only differences of it."""
    is_foreign: bool = False
    """Whether f and the gradient are a user's code, which may be wrong, noisy or dear."""

    @property
    def is_quadratic(self) -> bool:
        return self.curvature_along is not None

    @property
    def has_second_derivatives(self) -> bool:
        """Say whether it gives what the search for x* under added terms needs."""
        return bool(self.hessian or self.residual)

    @property
    def residual_length(self) -> int:
        """Return how many numbers each point's residual holds, or 0 if there is none."""
        return len(self.residual.target) if self.residual else 0

    def why_missing(self, part: Part) -> str | None:
        """Return the reason that a part is missing, or None if it is there."""
        offered = {
            Part.LINE_CURVATURE: self.curvature_along or self.profile,
            Part.HESSIAN: self.hessian_solve or self.hessian,
            Part.DIAGONAL: self.residual or self.form or self.hessian,
            Part.QUADRATIC: self.is_quadratic and (self.residual or self.form or self.hessian),
            Part.JACOBIAN: self.linearised,
        }
        return None if offered[part] else str(self.reasons.get(part, _USUAL_REASONS[part]))

    def diagonal(self, x: Array) -> Array:
        """Return the sizes of the Hessian's diagonal entries, with 1 in place of any 0."""
        if self.form:
            return self.form.diagonal
        if self.residual:
            entries = np.square(self.residual.column_norms)
        else:
            assert self.hessian
            hessian = self.hessian
            entries = np.abs(np.apply_along_axis(lambda point: hessian(point).diagonal(), -1, x))
        return np.where((entries > 0) & (entries < np.inf), entries, 1.0)

    def proximal_part(self, size: int) -> Proximal:
        """Return the proximal part, or one for so many unknowns that does nothing."""
        return self.proximal or Proximal(np.zeros(size))

    def proximal_step(self, point: Array, rate: Any) -> Array:
        """Return where a gradient step to `point` ends, after any shrinking and projection."""
        return self.proximal.step(point, rate) if self.proximal else point

    def on_rows(self, rows: Indices) -> Self:
        """Return the objective with the gradient of one mini-batch."""
        assert self.mini_batches
        return self._replace(gradient=partial(self.mini_batches.gradient, rows))
