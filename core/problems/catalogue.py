"""This module lists the kinds of problem and the modifiers that an experiment may name."""

from descent_lab.core.problems.composite.penalty import Penalty
from descent_lab.core.problems.constraints.modifier import Constraints
from descent_lab.core.problems.curves.modifier import TypedModel
from descent_lab.core.problems.linear.data import Data
from descent_lab.core.problems.linear.definite_system import AsSystem
from descent_lab.core.problems.linear.hold_out import HoldOut
from descent_lab.core.problems.linear.known_truth import KnownTruth
from descent_lab.core.problems.linear.loss_choice import LossChoice
from descent_lab.core.problems.linear.weights import Uncertainties, Weights
from descent_lab.core.problems.modifier import Modifier
from descent_lab.core.problems.networks.backprop import Backprop
from descent_lab.core.problems.networks.iris import Iris
from descent_lab.core.problems.source import Source
from descent_lab.core.problems.surfaces.landscapes import Landscape, Valley
from descent_lab.core.problems.surfaces.surface import Formula

_LISTED: tuple[type[Source], ...] = (Data, Formula, Valley, Landscape, Backprop, Iris)
SOURCES = {source.kind: source for source in _LISTED}

MODIFIERS: dict[str, type[Modifier]] = {
    "model": TypedModel,
    "weights": Weights,
    "sigma": Uncertainties,
    "hold_out": HoldOut,
    "loss": LossChoice,
    "system": AsSystem,
    "penalty": Penalty,
    "constraints": Constraints,
    "truth": KnownTruth,
}
"""In the order in which they are applied, and shown."""
