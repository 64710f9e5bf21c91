"""What a diagnosis returns: for the cause one sentence, one picture and one remedy."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from descent_lab.core.basics.arrays import Array
from descent_lab.core.basics.language import Words, tr


class Curve(NamedTuple):
    """One labelled series. A value that is not finite is a gap."""

    label: Words
    x: Array
    y: Array
    is_dotted: bool = False
    """Whether it is drawn as separate points, and not as a line."""


class Evidence(NamedTuple):
    """Curves over one pair of axes, or bars where it has `names`."""

    x_label: Words
    y_label: Words
    curves: tuple[Curve, ...]
    names: tuple[str, ...] = ()
    """Up to a dozen unknowns. Each curve then holds one bar for each, at x = 0, 1, 2 and so on."""
    is_logarithmic: bool = False
    """Whether the y axis is."""
    ceiling: float = math.inf
    """What lies higher may run off the top, so that a wall does not flatten the rest."""


class Remedy(NamedTuple):
    """A run that is free of a cause."""

    label: Words
    solver: str
    settings: Mapping[str, Any] = {}
    steps: int = 1000


class History(NamedTuple):
    """What a run adds to the point at which it ended."""

    start: Array
    heights: Array
    """f at each step, or NaN where it was not measured."""
    previous: Array
    """The iterate before the last."""
    has_diverged: bool = False
    has_rate: bool = False
    """Whether its steps may be sized by a rate, and not by a search."""
    has_batches: bool = False
    is_preconditioned: bool = False
    remedies: Mapping[str, Remedy] = {}
    """Its own solver with other settings, by the cause that they mend."""
    instability: Words | None = None
    """The remark that its rate is past the largest stable one."""


class Finding(NamedTuple):
    """A cause, as it shows at one point."""

    cause: str
    sentence: Words
    evidence: Evidence
    remedy: Remedy | None
    """None where no run can mend it, and the sentence says what can."""


@dataclass(frozen=True, eq=False)
class Verdict:
    """Why x is no sound minimum, or else what it has been cleared of."""

    x: Array
    finding: Finding | None = None
    ruled_out: tuple[str, ...] = ()
    is_sound: bool = False
    """Whether x was shown to be a minimum. With no finding either, the cause is unknown."""
    evaluations: int = 0
    """Of f and its gradient together."""
    is_cut_short: bool = False
    """Whether the budget ran out."""
    is_in_domain: bool = True

    @property
    def causes(self) -> list[str]:
        return [self.finding.cause] if self.finding else []

    @property
    def sentence(self) -> str:
        """Return the whole verdict in one line."""
        if self.finding:
            return str(self.finding.sentence)
        if self.is_sound:
            return tr("x is a sound minimum.")
        if self.is_cut_short:
            said = tr("No cause was found within the budget. Give a gradient, or a larger budget.")
            causes = ", ".join(self.ruled_out)
            return tr("{said} Ruled out: {causes}.", said=said, causes=causes) if causes else said
        return tr("No cause was looked for, since this run was not meant to go further.")
