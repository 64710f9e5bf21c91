"""Finds the first step at which the user's run leaves a built-in solver's.

Two right programs round differently, and some methods magnify that until nothing agrees. So the
built-in solver is also run with rounding errors added, and only a difference far beyond what
those cause counts.
"""

from collections.abc import Iterator
from enum import StrEnum, auto
from itertools import islice, takewhile
from typing import Any, NamedTuple

import numpy as np

from descent_lab.core.basics.arrays import EPSILON, Array, norm
from descent_lab.core.basics.errors import Progress
from descent_lab.core.basics.language import tr
from descent_lab.core.experiment.description import Run
from descent_lab.core.running.recording import Recording
from descent_lab.core.running.stepping import Stepper

_MARGIN = 300
"""A difference counts when it is this many times what added rounding errors cause."""
_PLAIN = 100
"""An update is judged only when it is this many times longer than rounding."""
_FINELY_WRITTEN = 1e-9
_SAMPLED, _FEWEST_DIGITS = 400, 5


class Cause(StrEnum):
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
    cause: Cause | None = None
    ratio: float | None = None
    """The user's update over the built-in one, where they lie on one line."""


class Beginning(StrEnum):
    """What a history begins with."""

    START = auto()
    FIRST_STEP = auto()
    """The step after the experiment's start, which was not recorded."""
    ELSEWHERE = auto()
    """Another point, which is taken for its start."""
    PLACEHOLDER = auto()
    """A point that was never stepped from. The second iterate is taken for its start."""


class Agreement(NamedTuple):
    """An agreement tells how far the user's run keeps to a built-in one."""

    against: str
    """The built-in run's label."""
    steps: int
    """The last step that is known to agree."""
    departure: Departure | None = None
    is_lost_in_rounding: bool = False
    """Whether rounding alone could part the two from there on."""
    beginning: Beginning = Beginning.START
    match: "tuple[Run, Agreement] | None" = None
    """After a departure, another built-in run that it keeps to throughout."""


class _Pair(NamedTuple):
    own: Array
    built_in: Array
    slack: float
    """How far apart rounding could put them."""
    has_searched: bool
    """Whether the built-in step came of comparing values of f."""

    @property
    def agrees(self) -> bool:
        return norm(self.own - self.built_in) <= self.slack


class _Precision(NamedTuple):
    computed: float
    """The relative error of one operation, which later steps may magnify."""
    stored: float
    """That of writing an iterate down, which they don't."""
    last_place: float = 0.0
    """The absolute error of writing it down with a fixed number of decimals."""

    def written(self, size: float) -> float:
        """Return how far writing it down may move an iterate of this size."""
        return self.stored * size + self.last_place


class Reading(NamedTuple):
    """One way to count the user's iterates as steps from a start."""

    own: Recording
    precision: _Precision
    beginning: Beginning

    @property
    def unrecorded(self) -> int:
        """Return how many steps came before the first iterate, or −1 if it is passed over."""
        return {Beginning.FIRST_STEP: 1, Beginning.PLACEHOLDER: -1}.get(self.beginning, 0)

    @property
    def steps(self) -> int:
        return self.own.steps + self.unrecorded

    def x(self, step: int) -> Array:
        if (step == 0 and self.beginning is Beginning.START) or step < self.unrecorded:
            return self.own.setup.start
        return self.own.state(step - self.unrecorded).x

    def error(self, step: int) -> float:
        """Return how far rounding may have moved that iterate."""
        size = norm(self.x(step))
        return self.precision.written(size) + 30 * self.precision.computed * size


def readings(own: Recording) -> list[Reading]:
    """Return the ways to read a run. One that begins away from the start may have left it out."""
    elsewhere = Reading(own, _precision(own), Beginning.ELSEWHERE)
    if norm(elsewhere.x(0) - own.setup.start) <= elsewhere.error(0):
        return [elsewhere._replace(beginning=Beginning.START)]
    return [elsewhere._replace(beginning=Beginning.FIRST_STEP), elsewhere]


@np.errstate(all="ignore")
def compare(reading: Reading, stepper: Stepper[Any], label: str, progress: Progress) -> Agreement:
    """Follow the two runs until they part or the user's ends. Steps count as they were recorded."""
    pairs = _pairs(reading, stepper, progress)
    before, agreed, departure = next(pairs), 0, None
    reach = norm(before.built_in)
    for pair in pairs:
        reach = max(reach, norm(pair.built_in))
        if np.isfinite(pair.slack) and not pair.agrees:
            if not _is_level(before, pair, reading):
                departure = _departure(agreed + 1 - reading.unrecorded, before, pair)
            break
        if not pair.slack <= 0.1 * reach:
            break
        before, agreed = pair, agreed + 1
    if departure and not agreed and (shift := _shift(reading, stepper, progress)):
        departure = departure._replace(cause=shift, ratio=None)
    is_lost = departure is None and agreed < reading.steps
    return Agreement(label, agreed - reading.unrecorded, departure, is_lost, reading.beginning)


def _is_level(before: _Pair, pair: _Pair, reading: Reading) -> bool:
    """Say whether a search chose between values of f that differ by little more than rounding."""
    if not pair.has_searched:
        return False
    value = reading.own.stepper.objective.value
    heights = np.array([value(x) for x in (before.built_in, pair.built_in, pair.own)])
    return bool(np.ptp(heights) <= _MARGIN * _PLAIN * reading.precision.computed * abs(heights[0]))


def _departure(step: int, before: _Pair, pair: _Pair) -> Departure:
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


def _shift(reading: Reading, stepper: Stepper[Any], progress: Progress) -> Cause | None:
    """Return the way in which all the iterates after the start are shifted, if they are."""
    if reading.steps < 2:
        return None
    for cause, steps in ((Cause.LATE, (1, 0)), (Cause.EARLY, (1, 2))):
        agreeing = takewhile(lambda pair: pair.agrees, _pairs(reading, stepper, progress, steps))
        if sum(1 for _ in agreeing) == reading.steps:
            return cause
    return None


def _pairs(
    reading: Reading, stepper: Stepper[Any], progress: Progress, firsts: tuple[int, int] = (0, 0)
) -> Iterator[_Pair]:
    """Yield the two runs' iterates side by side, from these steps of theirs on."""
    precision, (own_first, skipped) = reading.precision, firsts
    states = stepper.states_from(reading.x(0), reading.steps + 1)
    side_by_side = islice(zip(states, _disturbed(reading, stepper), strict=False), skipped, None)
    drift, reach, roughness = 0.0, 0.0, 1.0
    steps = range(own_first, reading.steps + 1)
    for step, (state, disturbed) in zip(steps, side_by_side, strict=False):
        progress(tr("Comparing the runs"), step / steps.stop)
        drift, reach = max(norm(disturbed - state.x), drift), max(reach, norm(state.x))
        rounding, written = max(drift, precision.computed * reach), precision.written(reach)
        slack = _MARGIN * roughness * rounding + written
        yield (pair := _Pair(reading.x(step), state.x, slack, bool(getattr(state, "trials", ()))))
        if not np.isfinite(state.gradient).all():
            return
        # A program that has rounded more coarsely so far may go on doing so. Few digits hide that.
        if rounding and written < _FINELY_WRITTEN * reach:
            roughness = max(roughness, (norm(pair.own - state.x) - written) / (10 * rounding))


def _disturbed(reading: Reading, stepper: Stepper[Any]) -> Iterator[Array]:
    """Yield a run's iterates as they would be if each step rounded in another way."""
    generator, error = np.random.default_rng(0), reading.precision.computed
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
    start = disturb(reading.x(0))
    if reading.beginning in (Beginning.ELSEWHERE, Beginning.PLACEHOLDER):  # known only as written
        size = 2 * reading.precision.written(norm(start)) / _MARGIN
        anywhere = generator.standard_normal(len(start))
        anywhere *= size / norm(anywhere)
        # An error matters most where f curves most, which a random one may all but miss.
        steep = plain.gradient(start + anywhere) - plain.gradient(start)
        start = start + anywhere + np.nan_to_num(steep * size / norm(steep))
    state = stepper.first_state(start)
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
    if not own.solver.is_recorded_elsewhere:
        return _Precision(EPSILON, 0.0)

    def last_digit(style: str, fewest: int) -> float:
        for digits in range(fewest, 15):
            if all(float(f"{value:.{digits}{style}}") == value for value in values):
                return 10.0**-digits
        return 0.0

    stored, place = 10 * last_digit("g", _FEWEST_DIGITS), last_digit("f", _FEWEST_DIGITS - 1)
    return _Precision(EPSILON, stored, place * rows.shape[1] ** 0.5 / 2)
