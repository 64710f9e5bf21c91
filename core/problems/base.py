"""What every problem offers to solvers, runs and views."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any, ClassVar, NamedTuple, Protocol

import numpy as np

from descent_lab.core.basics.arrays import Array, Indices, norms
from descent_lab.core.basics.progress import Progress
from descent_lab.core.problems.plane import Plane
from descent_lab.core.problems.residual import Linear


class Differentiable(Protocol):
    """All that a fixed-rate solver needs. A mini-batch offers no more."""

    def gradient(self, x: Array) -> Array: ...


class Ability(Enum):
    """What a solver may need beyond gradients."""

    LINE_SEARCH = auto()
    NEWTON_STEP = auto()


class Scale(NamedTuple):
    """The sizes from which solvers take their defaults. All are positive and finite."""

    distance: float
    """How far one coordinate has to travel."""
    curvature: float
    """L: plain descent at rate 1/L is stable."""
    gradient: float = 1.0
    """The largest component of the gradient at the start. The set-up fills it in."""


class Box(NamedTuple):
    left: float
    right: float
    bottom: float
    top: float


@dataclass(frozen=True, eq=False)
class Solution:
    """The known minima, one to a row, the lowest first."""

    points: Array
    objective: float
    label: str = "exact"
    """What to call it on a plot: "exact", "local" or "approximate"."""
    remarks: tuple[str, ...] = ()

    @property
    def x(self) -> Array:
        best: Array = self.points[0]
        return best

    @property
    def title(self) -> str:
        return "Local minimum" if self.label == "local" else f"{self.label.title()} solution"

    def distances(self, xs: Array) -> Array:
        """From each row to the nearest minimum."""
        nearest: Array = np.min([norms(xs - point) for point in self.points], axis=0)
        return nearest


class Problem(ABC):
    """A function to minimise. Never changed once built, so threads share it freely."""

    names: tuple[str, ...]
    """One for each unknown, as plain text."""
    objective_text: str
    """The function, in the markup of `notation`."""
    gradient_text: str = "∇f(x_{k})"
    facts: tuple[str, ...] = ()
    """Short phrases for the sidebar, such as "rank 40"."""
    notices: tuple[str, ...] = ()
    """Sentences on what was done to the user's data."""
    work: int = 100
    """About how many multiplications a gradient takes."""
    rows: int | None = None
    """How many data rows mini-batches can be drawn from."""
    measured_by_epoch: bool = False
    """Whether, with mini-batches, `measure` is too dear to take at every step."""
    curvatures: tuple[float, float] | None = None
    """The least and greatest curvature, μ and L, where they are the same everywhere."""
    box: Box | None = None
    """A good first view of a problem in two unknowns."""
    linear: Linear | None = None
    """Where f is half the squared length of a linear residual: that residual."""
    source: "Source | None" = None
    """Its description with all that was left open decided, where anything was."""
    lacks: Mapping[Ability, str] = {}
    """What it can't offer, each with the reason as a sentence."""

    @property
    def size(self) -> int:
        return len(self.names)

    @abstractmethod
    def value(self, xs: Array) -> Array:
        """f at each row of `xs`. NaN outside the domain."""

    @abstractmethod
    def gradient(self, x: Array) -> Array:
        """∇f at a point, or at each row of a batch of points."""

    @abstractmethod
    def scale(self, start: Array, batch_size: int | None) -> Scale: ...

    def default_start(self, seed: int) -> Array:
        return np.zeros(self.size)

    def solution(self, start: Array) -> Solution | None:
        """The minima that runs from `start` are measured against, if any is known."""
        return None

    def measure(self, xs: Array) -> dict[str, Array]:
        """Measures of each row, by their names in `measures.MEASURES`.

        A problem that can find "gap" without cancellation includes it.
        """
        return {"objective": self.value(xs), "gradient_norm": norms(self.gradient(xs))}

    def line_step(self, x: Array, gradient: Array, direction: Array) -> float:
        """The α ≥ 0 that minimises f(x − α·direction): 0 if nothing is lower that way."""
        raise NotImplementedError

    def newton_direction(self, x: Array, gradient: Array) -> Array:
        """H⁻¹·gradient, with H made positive where it is not, so that x − α·that descends."""
        raise NotImplementedError

    def stiffest_direction(self) -> Array | None:
        """The unit direction of greatest curvature, where it is the same everywhere."""
        return None

    def relief(self, plane: Plane) -> Callable[[Array], Array]:
        """f, less any constant, at rows of the plane's coordinates."""
        return lambda places: self.value(plane.lift(places))

    def solution_by(self, method: str, start: Array, progress: Progress) -> Solution | None:
        """`solution`, found by one of the direct methods where those apply."""
        return self.solution(start)

    def without_shortcuts(self) -> "Problem":
        """The problem as a user's own program would have it, for fair timings."""
        return self

    def batch(self, rows: Indices) -> Differentiable:
        """The estimate of this problem from some of its data rows."""
        raise NotImplementedError

    def reported(self, x: Array) -> Array:
        """x in the user's own units, where the problem has rescaled them."""
        return x

    def summary(self) -> dict[str, Any]:
        """Keys for the "problem" object of the JSON output."""
        return {}


@dataclass(frozen=True)
class Source(ABC):
    """An immutable, hashable description of a problem. Its fields are `settings.setting`s."""

    kind: ClassVar[str]
    """Its name in saved experiments."""

    @abstractmethod
    def build(self, progress: Progress) -> Problem:
        """Raises `InputError`."""
