"""What a solver is: settings, and two pure functions."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from enum import Enum
from typing import Any, ClassVar, Generic, NamedTuple, Protocol, Self, TypeVar, cast

import numpy as np
from typing_extensions import override

from descent_lab.core.basics.arrays import Array
from descent_lab.core.basics.language import Words, tr_lazy
from descent_lab.core.basics.settings import Number, Switch, nested, scaled, setting, with_values
from descent_lab.core.problems.objective import Objective, Part
from descent_lab.core.problems.proximal import Proximal
from descent_lab.core.problems.scale import ProblemScale
from descent_lab.core.solvers.schedules import SCHEDULES, Schedule
from descent_lab.core.solvers.working import Values, filled_in


def positive(label: Words, help: Words, kind: type[Number] = Number) -> Number:
    return kind(label, help, 0, excluded=(0,), logarithmic=True)


def fraction(label: Words, help: Words) -> Number:
    """Return a setting that runs from 0 up to, but not including, 1."""
    return Number(label, help, 0, 1, excluded=(1,))


def divisor(help: Words, default: float) -> Any:
    """Declare the factor by which a solver eases a safeguard."""
    return setting(Number(tr_lazy("factor"), help, 1.1, 1000, logarithmic=True), default)


def penalty(label: Words, help: Words) -> Any:
    return setting(Number(label, help, 0, logarithmic=True), 0.0)


SCALED = "scaled"
"""In place of a number: the default that follows the problem, even with a rate set by hand."""
RATE = positive(tr_lazy("rate"), tr_lazy("The learning rate η."))
BATCH_SIZE = Number(
    tr_lazy("batch size"), tr_lazy("Data rows in each step. 0 uses them all."), 0, whole=True
)


class Family(Enum):
    """A family holds the solvers that are listed together. Its value is its heading."""

    LINE_SEARCH = tr_lazy("Gradient with a line search")
    NEWTON = tr_lazy("Newton and quasi-Newton")
    FIXED_RATE = tr_lazy("Single learning rate")
    ADAPTIVE = tr_lazy("Adaptive learning rates")
    PROXIMAL = tr_lazy("Proximal and sparse")
    OTHER = tr_lazy("Others")


class Order(Enum):
    """An order names convergence that is faster than by any fixed factor."""

    SUPERLINEAR = tr_lazy("superlinear")
    QUADRATIC = tr_lazy("quadratic")


class State(Protocol):
    """A named tuple of all that a solver remembers."""

    @property
    def x(self) -> Array: ...

    @property
    def gradient(self) -> Array: ...


class GradientState(NamedTuple):
    x: Array
    gradient: Array


class SearchedLine(NamedTuple):
    """A searched line is x − αd, with the α that was taken and each that was tried."""

    direction: Array
    step_length: float
    trials: tuple[float, ...]
    sufficient_decrease: float | None
    """The share c₁ of the first slope that a trial had to earn, if any."""


S = TypeVar("S", bound=State)


@dataclass(frozen=True)
class Solver(ABC, Generic[S]):
    """A solver steps from one state to the next. It never stops, measures or records.

    Its settings are its fields. `GradientDescent` is the shortest example.
    """

    name: ClassVar[str]
    title: ClassVar[Words]
    help: ClassVar[Words]
    family: ClassVar[Family] = Family.OTHER
    state_type: ClassVar[Any] = GradientState
    """What it remembers, unless it has a `start` of its own."""
    uses: ClassVar[tuple[Part, ...]] = ()
    """The optional parts of the objective that it can't do without, whatever its settings."""
    max_unknowns: ClassVar[int | None] = None
    penalties: ClassVar[tuple[str, ...]] = ()
    """The settings that add a penalty to f, unless they are 0."""
    penalty_remark: ClassVar[Words] = tr_lazy(
        "With a penalty it heads for a different point than x*, so the error that remains "
        "is no failure. Its gradient norm includes the penalty."
    )
    """What a reader needs to know when it `is_penalised`."""
    takes_mini_batches: ClassVar[bool] = False
    """Whether it can work from a gradient that is another estimate at each step."""
    uses_gradient: ClassVar[bool] = True
    has_workings: ClassVar[bool] = False
    """Whether the contours always show its state, as they do a simplex."""
    can_precondition: ClassVar[bool] = False
    is_replayable: ClassVar[bool] = True
    """Whether `step` takes its steps. If not, they are the user's, and have to be recorded."""
    scheduled_symbol: ClassVar[str] = "η"
    """What its schedule sets, in LaTeX."""
    is_vectorised: ClassVar[bool] = False
    """Whether it can step many points as rows of x, with settings of that shape, as sweeps ask."""
    gap_constant: ClassVar[float | None] = None
    """C, where theory keeps the gap after k steps within C·`gap_factor`ᵏ of the first."""

    # These hold for a solver that has no such setting.
    momentum = 0.0
    precondition = False
    schedule = Schedule()

    @classmethod
    def suited_to(cls, scale: ProblemScale, chosen: Mapping[str, Any]) -> Self:
        """Return the solver with the settings chosen, and defaults that follow the problem."""
        return with_values(cls(), chosen, scale)

    @property
    def needs(self) -> tuple[Part, ...]:
        """List the optional parts of the objective that it uses with these settings."""
        return (Part.DIAGONAL, *self.uses) if self.precondition else self.uses

    def respects(self, proximal: Proximal) -> bool:
        """Say whether its steps take account of a lasso or constraints. If not, it is off."""
        return False

    def obstacle(self, objective: Objective) -> str | None:
        """Return any reason of its own that it is off here."""
        return None

    def gradient_step(self, objective: Objective, state: S) -> Array | None:
        """Return where its step lands before any shrinking or projection, if it takes them."""
        return None

    def start(self, objective: Objective, x: Array) -> S:
        """Return the state at the start x, with zeros for each field that has no default."""
        kind = self.state_type
        zeros = [np.zeros_like(x) for name in kind._fields[2:] if name not in kind._field_defaults]
        return cast(S, kind(x, objective.gradient(x), *zeros))

    @abstractmethod
    def step(self, objective: Objective, state: S, k: int) -> S:
        """Return the state that follows the one at step k, which counts from 0.

        It must change no array in place, and give the same result each time, because any step may
        be replayed. Plain descent is

            x = state.x - self.learning_rate * state.gradient
            return GradientState(x, objective.gradient(x))
        """

    def update_rule(self, objective: Objective) -> Iterable[str]:
        """Yield its equations in LaTeX. g is the gradient at x^{(k)}. The last gives x^{(k+1)}."""
        return ()

    def explain(self, objective: Objective, before: S, after: S, k: int) -> list[str]:
        """Write one step's equations with their numbers, but for the value of x^{(k+1)}."""
        return [*self.update_rule(objective)]

    def general_equations(self, objective: Objective) -> list[str]:
        """Return its update rule, after any schedule's."""
        rate = [f"{self.scheduled_symbol} = {self.schedule.formula}"] if self.is_scheduled else []
        return [*rate, *self.update_rule(objective)]

    @property
    def is_preconditioned(self) -> bool:
        """Say whether it divides the gradient by the Hessian's diagonal."""
        return self.precondition

    def classical_name(self, objective: Objective) -> str | None:
        """Say which classical method for Ax = b it is on this objective, if any."""
        return None

    @property
    def base_rate(self) -> float | None:
        """Return its learning rate before any schedule, if it has one."""
        return None

    @property
    def own_batch_size(self) -> int | None:
        """Return the rows in each of its steps, or None to follow the experiment."""
        return None

    def searched_line(self, before: S, after: S) -> SearchedLine | None:
        """Return the line search that led from one state to the next, if it made any trials."""
        return None

    def found_no_bottom(self, state: S) -> bool:
        """Say whether the step to this state showed that f falls without bound."""
        return False

    @property
    def is_scheduled(self) -> bool:
        return type(self.schedule) is not Schedule

    def at_step(self, k: int) -> Self:
        """Return the solver that takes and explains the update from step k."""
        return self

    def peaks_after(self, k: int) -> tuple[int, ...]:
        return self.schedule.peaks_after(k)

    def rates(self, steps: Array) -> Array | None:
        """Return the rate of the update from each of these steps, if it has one."""
        rate = self.base_rate
        return None if rate is None else np.full(len(steps), self.schedule.rate(rate, steps))

    def work(self, size: int) -> int:
        """Return about how many multiplications a step takes beyond its evaluations, if many."""
        return 0

    def model_hessian(self, objective: Objective, state: S) -> Array | None:
        """Return the curvature of the quadratic model that its next step trusts, if it has one."""
        return None

    def is_at_rest(self, state: S) -> bool:
        """Say whether x, which has stopped, stays put even though the state goes on changing."""
        return False

    def may_stop(self, objective: Objective, state: S, measure: str, limit: float) -> bool:
        """Say whether a measure that is below its limit means here what a stopping rule assumes."""
        return True

    def stable_rate(self, curvature: float) -> Any:
        """Return the rate past which it diverges on a quadratic of that curvature, if known."""
        return None

    def gap_factor(self, least: float, greatest: float) -> float | None:
        """Return what theory says each step multiplies the gap by in the end, given μ and L."""
        return None

    def local_rate(self, least: float, greatest: float) -> float | Order | None:
        """Return how it converges near a smooth minimum whose curvatures are μ to L."""
        return self.gap_factor(least, greatest)

    def gap_bound(self, least: float, greatest: float, steps: Array) -> Array | None:
        """Return theory's limit on the objective gap, as a share of the first, given μ and L."""
        factor = self.gap_factor(least, greatest)
        if factor is None or self.gap_constant is None:
            return None
        bound = self.gap_constant * np.power(factor, steps)
        return np.minimum(1, bound) if factor <= 1 else bound

    @property
    def is_penalised(self) -> bool:
        """Say whether it minimises f plus a penalty, and so heads for another point than x*."""
        return any(getattr(self, key) for key in self.penalties)

    def optimality(self, objective: Objective, xs: Array, gradients: Array) -> Array:
        """Return the gradient, at each row, of the function that it really minimises."""
        return gradients


@dataclass(frozen=True)
class LearningRateSolver(Solver[S]):
    """Such a solver sizes its steps by a rate, and needs nothing but gradients.

    It works coordinate by coordinate, with `np.where` for `if`, so that sweeps can step many
    points at once. Its `step` reads `learning_rate` and `objective.gradient`, and needs to know
    nothing of schedules or batches.
    """

    family = Family.FIXED_RATE
    takes_mini_batches = True
    is_vectorised = True
    library_defaults: ClassVar[Values] = {}
    """TensorFlow's or PyTorch's. They go with a rate set by hand, so that it acts as there."""

    learning_rate: float = scaled(RATE, lambda scale: 1 / scale.curvature)
    schedule: Schedule = nested(  # noqa: RUF009 (it declares a field)
        tr_lazy("schedule"), tr_lazy("How the rate changes with the step."), SCHEDULES, "none"
    )
    batch_size: int = setting(BATCH_SIZE, 0, last=True)

    @classmethod
    @override
    def suited_to(cls, scale: ProblemScale, chosen: Mapping[str, Any]) -> Self:
        if "learning_rate" in chosen:  # nothing then says that a step is a stable one
            scale, chosen = scale._replace(stable_gradient=0.0), {**cls.library_defaults, **chosen}
        return super().suited_to(scale, {k: v for k, v in chosen.items() if v != SCALED})

    def coefficients(self, objective: Objective) -> Values:
        """Return the rate and any penalties, by their symbols in its update rule."""
        return {"η": self.learning_rate}

    def values(self, before: S, after: S, k: int) -> Values:
        """Return what the other symbols of its update rule stand for in one step."""
        return {}

    @override
    def explain(self, objective: Objective, before: S, after: S, k: int) -> list[str]:
        values = self.coefficients(objective) | self.values(before, after, k)
        if objective.proximal and (point := self.gradient_step(objective, before)) is not None:
            values["u"] = point
        return filled_in(self.update_rule(objective), values)

    @property
    @override
    def base_rate(self) -> float:
        return self.learning_rate

    @property
    @override
    def own_batch_size(self) -> int:
        return self.batch_size

    @override
    def at_step(self, k: int) -> Self:
        return replace(self, learning_rate=self.schedule.rate(self.learning_rate, k))

    @override
    def is_at_rest(self, state: S) -> bool:
        return not state.gradient.any()


@dataclass(frozen=True)
class Preconditionable(Solver[S]):
    """Such a solver steps along `downhill`: the gradient divided by D, the Hessian's diagonal.

    That is descent in units in which every unknown has curvature 1, so the columns' own units no
    longer matter. Theory then holds with the curvatures of D^(−½)·H·D^(−½).
    """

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
