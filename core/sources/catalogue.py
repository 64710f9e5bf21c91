"""This module lists the kinds of problem and the modifiers that an experiment may name."""

from descent_lab.core.sources.as_system import AsSystem
from descent_lab.core.sources.constraints import Constraints
from descent_lab.core.sources.data import Data
from descent_lab.core.sources.formula import Formula
from descent_lab.core.sources.hold_out import HoldOut
from descent_lab.core.sources.known_truth import KnownTruth
from descent_lab.core.sources.landscapes import Landscape, Valley
from descent_lab.core.sources.loss_choice import LossChoice
from descent_lab.core.sources.models.typed_model import TypedModel
from descent_lab.core.sources.modifier import Modifier
from descent_lab.core.sources.networks import Backprop, Iris
from descent_lab.core.sources.penalty import Penalty
from descent_lab.core.sources.source import Source
from descent_lab.core.sources.weights import Uncertainties, Weights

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
