"""This module defines what every problem offers to runs and views."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

import numpy as np

from descent_lab.core.basics.arrays import Array, Matrix
from descent_lab.core.basics.language import Words
from descent_lab.core.basics.progress import Progress
from descent_lab.core.problems.objective import Objective
from descent_lab.core.problems.plane import Box, Plane
from descent_lab.core.references.reference import Reference
from descent_lab.core.problems.scale import ProblemScale, estimated_curvature, scale_from
from descent_lab.core.problems.truth import Truth

if TYPE_CHECKING:
    from descent_lab.core.files.workspace import Workspace
    from descent_lab.core.problems.classifier import Classifier
    from descent_lab.core.problems.composite.terms import Terms
    from descent_lab.core.references.curves.best_minimum import BestMinimum
    from descent_lab.core.problems.curves.fit import CurveFit
    from descent_lab.core.problems.design import LinearFit
    from descent_lab.core.problems.observations import Observations
    from descent_lab.core.problems.system import LinearSystem
    from descent_lab.core.problems.networks.backprop import WorkedExample
    from descent_lab.core.problems.networks.network import Training
    from descent_lab.core.sources.source import Source

T = TypeVar("T")


class Evaluation(NamedTuple):
    """An evaluation holds what a problem can tell about many points without knowing x*."""

    gradients: Array
    measures: dict[str, Array]
    """By their names in `MEASURES`. "objective" is always among them."""


class Problem:
    """A problem joins an objective to its names, its reference and the parts that views draw.

    It never changes once built, so threads share it freely. A new one offers nothing until it sets
    a part or overrides a method, and this is already a whole problem:

        Problem(("x", "y"), Objective(value, gradient), "x^{4} + y^{4}")
    """

    gradient_text: str = r"\nabla f(x^{(k)})"
    facts: tuple[Words, ...] = ()
    """Short phrases for the sidebar, such as "rank 40"."""
    notices: tuple[Words, ...] = ()
    """Sentences on what was done to the user's data."""
    measured_by_epoch: bool = False
    """Whether, with mini-batches, `evaluate` is too dear to call at every step."""
    curvatures: tuple[float, float] | None = None
    """The least and greatest curvature, μ and L, where they are the same everywhere."""
    stiffest_direction: Array | None = None
    """The unit direction of greatest curvature, where it is the same everywhere."""
    box: Box | None = None
    """A good first view of a problem in two unknowns."""
    reference_below: Callable[[Sequence[Array]], Reference | None] | None = None
    """Where minima are searched for: gives the reference, with any below these points too."""
    minimum_under: "Callable[[Terms, Progress], Array | None] | None" = None
    """Where it is convex, and has a better way than plain Newton to x* under added terms."""
    why_no_minimum: Words | None = None
    """Where it has no reference, and can tell why."""
    is_separable: bool = False
    """Whether it has no minimum because its classes can be told apart, which ridge mends."""
    source: "Source | None" = None
    """Its description with all that was left open decided, where anything was."""

    terms: "Terms | None" = None
    """Where it has a penalty or constraints: those, and the smooth problem under them."""
    workspace: "Workspace | None" = None
    """The variables that its data was chosen from."""
    observations: "Observations | None" = None
    """The rows that are fitted, wherever it is made from data."""
    system: "LinearSystem | None" = None
    fit: "LinearFit | None" = None
    curve_fit: "CurveFit | None" = None
    training: "Training | None" = None
    worked_example: "WorkedExample | None" = None
    classifier: "Classifier | None" = None
    truth: Truth | None = None
    """The x that the data came from, where the user has named it."""

    def __init__(self, names: tuple[str, ...], objective: Objective, objective_text: Words) -> None:
        self.names = names
        """One for each unknown, as plain text."""
        self.objective = objective
        self.objective_text = objective_text
        """The function, in LaTeX."""

    @property
    def size(self) -> int:
        """Return the number of unknowns."""
        return len(self.names)

    @property
    def smooth(self) -> "Problem":
        """Return the problem without its penalty and constraints."""
        return self.terms.smooth if self.terms else self

    @property
    def matrix_and_target(self) -> tuple[Matrix, Array] | None:
        """Return A and b, wherever the problem is a linear fit or system."""
        if form := self.objective.form:
            return form.matrix, form.target
        system = self.fit.system if self.fit else None
        return (system.a, system.b) if system else None

    @property
    def rows(self) -> int | None:
        """Return the number of data rows, where mini-batches can be drawn from them."""
        return self.objective.mini_batches.rows if self.objective.mini_batches else None

    @property
    def is_convex(self) -> bool:
        """Say whether f is known to be convex, so that any minimum is the lowest."""
        return self.curvatures is not None

    def default_start(self, seed: int) -> Array:
        """Return the start of an experiment that names none."""
        return np.zeros(self.size)

    def typed_start(self, values: Sequence[float]) -> Sequence[float]:
        """Return the start that the user's values stand for."""
        return values

    def random_start(self, generator: np.random.Generator) -> Array:
        """Draw a start from the first view, or else from a normal distribution."""
        if box := self.box:
            return generator.uniform((box.left, box.bottom), (box.right, box.top))
        return generator.standard_normal(self.size)

    def scale(self, start: Array, batch_size: int | None) -> ProblemScale:
        """Return the sizes that solvers' defaults follow, which must not depend on x*."""
        return scale_from(
            self.objective.gradient(start), estimated_curvature(self.objective, start)
        )

    def reference(self, start: Array, method: str, progress: Progress) -> Reference | None:
        """Find the minima that runs from `start` are judged against, if any can be found.

        `method` is "auto", or the direct method that the user chose.
        """
        return None

    def kinked_minima(self, ridge: float, lasso: float, start: Array) -> list[Array]:
        """Search under a penalty for minima on kinks of f, where Newton's method fails."""
        return []

    def minima_under(self, terms: "Terms") -> "BestMinimum | None":
        """Return its own search for x* under a penalty or constraints, if it has one for these."""
        return None

    def evaluate(self, xs: Array) -> Evaluation:
        """Evaluate the gradient and the measures at each row."""
        return Evaluation(self.objective.gradient(xs), {"objective": self.objective.value(xs)})

    def heights_over(self, plane: Plane) -> Callable[[Array], Array]:
        """Return f, less any constant, as a function of rows of the plane's coordinates."""
        return lambda places: self.objective.value(plane.lift(places))

    def reported(self, x: Array) -> Array:
        """Return x in the user's own units, where the problem has rescaled them."""
        return x

    def summary(self) -> dict[str, Any]:
        """Return keys for the "problem" object of the JSON output."""
        return {}


def required(part: T | None) -> T:
    """Return a part of a problem, to a view that applies only where that part is there."""
    assert part is not None
    return part
