"""This module finds the first step at which the user's run leaves a built-in solver's.

Two right programs round differently, and some methods magnify that until nothing agrees. So the
built-in solver is also run with rounding errors added, and only a difference far beyond what
those cause counts.
"""

from collections.abc import Iterator
from enum import StrEnum, auto
from itertools import chain, islice
from typing import Any, NamedTuple

import numpy as np

from descent_lab.core.basics.arrays import EPSILON, Array, norm
from descent_lab.core.basics.language import tr
from descent_lab.core.basics.progress import Progress
from descent_lab.core.running.recording import Recording
from descent_lab.core.running.trace import Trace

_MARGIN = 300
"""A difference counts when it is this many times what added rounding errors cause."""
_PLAIN = 100
"""An update is judged only when it is this many times longer than rounding."""
_SAMPLED, _FEWEST_DIGITS = 400, 5


class Cause(StrEnum):
    """A cause is what plainly differs at a departure."""

    START = auto()
    LATE = auto()
    """The same iterates, each one step later."""
    EARLY = auto()
    SIGN = auto()
    LENGTH = auto()


class Departure(NamedTuple):
    """A departure is the first step that differs, with the update that each run took to it."""

    step: int
    own: Array
    built_in: Array
    """At step 0, this and `own` are the two starts."""
    cause: Cause | None = None
    ratio: float | None = None
    """The user's update over the built-in one, where they lie on one line."""


class Agreement(NamedTuple):
    """An agreement tells how far the user's run keeps to a built-in one."""

    against: str
    """The built-in run's label."""
    steps: int
    """The last step that is known to agree."""
    departure: Departure | None = None
    is_lost_in_rounding: bool = False
    """Whether rounding alone could part the two from there on."""


class _Pair(NamedTuple):
    own: Array
    built_in: Array
    slack: float
    """How far apart rounding could put them."""

    @property
    def agrees(self) -> bool:
        return norm(self.own - self.built_in) <= self.slack


class _Precision(NamedTuple):
    computed: float
    """The relative error of one operation, which later steps may magnify."""
    stored: float
    """That of writing an iterate down, which they don't."""


@np.errstate(all="ignore")
def compare(own: Recording, built_in: Trace, label: str, progress: Progress) -> Agreement:
    """Follow the two runs step by step, until they part or the user's ends."""
    precision, before, reach = _precision(own), None, 0.0
    for step, pair in enumerate(_pairs(own, built_in, precision, progress)):
        reach = max(reach, norm(pair.built_in))
        if np.isfinite(pair.slack) and not pair.agrees:
            departure = _departure(step, before, pair)
            if step <= 1 and (shift := _shift(own, built_in, step, precision, progress)):
                departure = departure._replace(cause=shift, ratio=None)
            return Agreement(label, step - 1, departure)
        if not pair.slack <= 0.1 * reach:
            return Agreement(label, step - 1, is_lost_in_rounding=True)
        before = pair
    return Agreement(label, own.steps)


def _departure(step: int, before: _Pair | None, pair: _Pair) -> Departure:
    if before is None:
        return Departure(0, pair.own, pair.built_in, Cause.START)
    own, built_in = pair.own - before.own, pair.built_in - before.built_in
    length, slack = norm(built_in), pair.slack + before.slack
    ratio = float(own @ (built_in / length) / length)
    aside = norm(own - ratio * built_in)
    # Lengths must differ plainly, and by far more than the directions do.
    is_plain = min(length, norm(own), norm(own - built_in)) > _PLAIN * slack
    if not (is_plain and aside <= slack * (1 + abs(ratio))):
        return Departure(step, own, built_in)
    if norm(own + built_in) <= 2 * slack:
        ratio = -1.0
    return Departure(step, own, built_in, Cause.SIGN if ratio < 0 else Cause.LENGTH, ratio)


def _shift(
    own: Recording, built_in: Trace, first: int, precision: _Precision, progress: Progress
) -> Cause | None:
    """Return the way in which all the iterates from step `first` on are shifted, if they are."""
    if own.steps < 2:
        return None
    for cause, steps in ((Cause.LATE, (1, 0)), (Cause.EARLY, (first, first + 1))):
        if all(pair.agrees for pair in _pairs(own, built_in, precision, progress, steps)):
            return cause
    return None


def _pairs(
    own: Recording,
    built_in: Trace,
    precision: _Precision,
    progress: Progress,
    first_steps: tuple[int, int] = (0, 0),
) -> Iterator[_Pair]:
    """Yield the two runs' iterates side by side, from these steps of theirs on."""
    stepper, (own_first, built_in_first) = built_in.stepper, first_steps
    first = stepper.first_state(own.setup.start)
    states = chain([first], stepper.states_after(first, 0, own.steps + 1))
    side_by_side = zip(states, _disturbed(built_in, precision.computed), strict=False)
    drift, reach, roughness = 0.0, 0.0, 1.0
    for step, (state, disturbed) in zip(
        range(own_first, own.steps + 1), islice(side_by_side, built_in_first, None), strict=False
    ):
        progress(tr("Comparing the runs"), step / (own.steps + 1))
        drift, reach = max(norm(disturbed - state.x), drift), max(reach, norm(state.x))
        rounding, written = max(drift, precision.computed * reach), precision.stored * reach
        yield (pair := _Pair(own.state(step).x, state.x, _MARGIN * roughness * rounding + written))
        # A program that has rounded more coarsely so far may go on doing so.
        if rounding:
            roughness = max(roughness, (norm(pair.own - state.x) - written) / (10 * rounding))


def _disturbed(trace: Trace, error: float) -> Iterator[Array]:
    """Yield a run's iterates as they would be if each step rounded in another way."""
    generator, stepper = np.random.default_rng(0), trace.stepper
    plain = stepper.objective

    def noise(sizes: Array) -> Array:
        return sizes * generator.uniform(-4 * error, 4 * error, sizes.shape)

    def disturb(part: Any) -> Any:
        return part + noise(part) if isinstance(part, np.ndarray) and part.dtype == float else part

    def hessian_solve(x: Array, gradient: Array) -> Array:
        # Forming H rounds each entry, which a solve magnifies by the whole condition number.
        assert plain.hessian_solve
        if plain.residual:
            lengths = plain.residual.column_norms
        else:
            lengths = np.sqrt(plain.hessian(x).diagonal()) if plain.hessian else np.zeros_like(x)
        sizes = lengths * (lengths @ np.abs(plain.hessian_solve(x, gradient)))
        return plain.hessian_solve(x, gradient + noise(sizes))

    if plain.hessian_solve:
        stepper = stepper._replace(objective=plain._replace(hessian_solve=hessian_solve))
    state = stepper.first_state(disturb(trace.setup.start))
    for k, objective in enumerate(stepper.objectives(1)):
        yield state.x
        state = stepper.step(objective, state._make(map(disturb, state)), k)


def _precision(own: Recording) -> _Precision:
    """Tell from the numbers themselves whether they are singles, or were written out short."""
    rows = own.iterates(1, min(own.steps, 50)) if own.steps else np.zeros(0)
    values = rows.ravel()[:: rows.size // _SAMPLED + 1]
    # Steps such as 0.5 are short because they are exact, which says nothing of the precision.
    if np.array_equal(values.astype(np.float32), values):
        is_single = bool((np.ldexp(np.frexp(values)[0], 20) % 1).any())
        return _Precision(float(np.finfo(np.float32).eps) / 30 if is_single else EPSILON, 0.0)
    if own.solver.is_recorded_elsewhere:
        for digits in range(_FEWEST_DIGITS, 15):
            if all(float(f"{value:.{digits}g}") == value for value in values):
                return _Precision(EPSILON, 10.0 ** (1 - digits) * values.any())
    return _Precision(EPSILON, 0.0)
