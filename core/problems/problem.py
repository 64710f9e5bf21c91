"""What every problem offers to runs and views."""

import math
from typing import Any, NamedTuple, TypeVar

import numpy as np

from descent_lab.core.basics.arrays import Array, norm, norms, squares
from descent_lab.core.basics.language import Words
from descent_lab.core.files.choice import Choice
from descent_lab.core.files.workspace import Workspace
from descent_lab.core.problems.classifier import Classifier
from descent_lab.core.problems.design import Design
from descent_lab.core.problems.model import Model
from descent_lab.core.problems.networks.network import Training
from descent_lab.core.problems.objective import Evaluation, Objective
from descent_lab.core.problems.observations import Observations
from descent_lab.core.problems.proximal import FeasibleSet
from descent_lab.core.problems.scale import ProblemScale, estimated_curvature, scale_from
from descent_lab.core.problems.surface import Surface
from descent_lab.core.problems.system import LinearSystem


class Truth(NamedTuple):
    name: str
    values: Array
    """In the data's own units: one for each unknown, or for each but an added intercept."""
    shape: tuple[int, int] | None = None
    """Its rows and columns, where it was given as an image."""
    is_by_rows: bool = False
    """Whether x lists that image row by row, and not column by column."""

    def distances(self, xs: Array) -> Array:
        """Return the distance from each row, which is in the data's own units too."""
        return norms(xs[:, -len(self.values) :] - self.values)

    def padded(self, size: int) -> Array:
        """Return a value for each of so many unknowns, with NaN for an intercept that it lacks."""
        return np.concatenate([np.full(size - len(self.values), np.nan), self.values])

    def share(self, distance: float) -> float:
        """Return a distance as a share of the truth's own length, or NaN if that is zero."""
        return float(distance) / (norm(self.values) or math.nan)


T = TypeVar("T")


class Origin(NamedTuple):
    """The variables of the open files, and which of them became A and b."""

    workspace: Workspace
    choice: Choice


class Problem:
    """An objective with its names, and with whichever parts it is made of. It knows no x*.

    It never changes once built, so threads share it freely. This is already a whole problem:

        Problem(("x", "y"), Objective(value, gradient), "x^{4} + y^{4}")
    """

    gradient_text: str = r"\nabla f(x^{(k)})"
    facts: tuple[Words, ...] = ()
    """Short phrases for the sidebar, such as "rank 40"."""
    notices: tuple[Words, ...] = ()
    """Sentences on what was done to the user's data."""
    curvatures: tuple[float, float] | None = None
    """μ and L, where f is convex and they are the same everywhere."""

    origin: Origin | None = None
    observations: Observations | None = None
    linear: LinearSystem | None = None
    design: Design | None = None
    surface: Surface | None = None
    training: Training | None = None
    classifier: Classifier | None = None
    truth: Truth | None = None
    composition: "Composition | None" = None

    def __init__(self, names: tuple[str, ...], objective: Objective, objective_text: Words) -> None:
        self.names, self.objective = names, objective
        self.objective_text = objective_text
        """The function, in LaTeX."""

    @property
    def size(self) -> int:
        return len(self.names)

    @property
    def rows(self) -> int | None:
        """Return the number of data rows, where mini-batches can be drawn from them."""
        return self.objective.mini_batches.rows if self.objective.mini_batches else None

    @property
    def smooth(self) -> "Problem":
        """Return the problem without its penalty and constraints."""
        return self.composition.smooth if self.composition else self

    @property
    def system(self) -> LinearSystem | None:
        """Return A and b, where f is just ½‖Ax − b‖²."""
        return self.linear if self.objective.residual and not self.composition else None

    @property
    def curve(self) -> Model | None:
        """Return the model that is fitted, where it is not linear in its unknowns."""
        return self.design.residuals.model if self.design else None

    def default_start(self, seed: int) -> Array:
        return np.zeros(self.size)

    def random_start(self, generator: np.random.Generator) -> Array:
        """Draw a start from where such a problem is usually begun."""
        return generator.standard_normal(self.size)

    def scale(self, start: Array, batch_size: int | None) -> ProblemScale:
        """Return the sizes that solvers' defaults follow."""
        objective = self.objective
        return scale_from(objective.gradient(start), estimated_curvature(objective, start))

    def evaluate(self, xs: Array) -> Evaluation:
        """Evaluate the gradient and the measures at each row."""
        return Evaluation(self.objective.gradient(xs), {"objective": self.objective.value(xs)})

    def reported(self, x: Array) -> Array:
        """Return x, or rows of it, in the user's own units."""
        return self.design.reported(x) if self.design else x

    def summary(self) -> dict[str, Any]:
        """Return keys for the "problem" object of the JSON output."""
        return {}


class Composition(NamedTuple):
    """A smooth problem's f + ½·ridge·‖x‖² + lasso·‖x‖₁, on a feasible set."""

    smooth: Problem
    ridge: float = 0.0
    lasso: float = 0.0
    feasible: FeasibleSet | None = None
    notices: tuple[Words, ...] = ()

    @classmethod
    def of(cls, problem: Problem) -> "Composition":
        """Return a problem's own, which for a smooth one adds nothing."""
        return problem.composition or cls(problem)

    @property
    def is_penalised(self) -> bool:
        return bool(self.ridge or self.lasso)

    @property
    def penalised(self) -> Array:
        """Return 1 for each unknown that a penalty acts on, and 0 for an intercept."""
        return self.smooth.objective.penalised * np.ones(self.smooth.size)

    def penalty(self, x: Array) -> Array:
        """Return both penalties together, at a point or at each row."""
        counted = self.penalised * x
        return np.asarray(
            self.lasso * np.abs(counted).sum(axis=-1) + 0.5 * squares(self.ridge**0.5 * counted)
        )


def required(part: T | None) -> T:
    """Return a part of a problem, to a view that applies only where that part is there."""
    assert part is not None
    return part
