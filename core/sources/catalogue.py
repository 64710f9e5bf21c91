"""The kinds of problem and the modifiers that an experiment may name."""

from descent_lab.core.basics.on_demand import Registry
from descent_lab.core.sources.modifier import Modifier
from descent_lab.core.sources.source import Source

SOURCES = Registry[type[Source]](
    "core.sources",
    {
        "data": "data:Data",
        "formula": "formula:Formula",
        "valley": "landscapes:Valley",
        "landscape": "landscapes:Landscape",
        "backprop": "networks:Backprop",
        "iris": "networks:Iris",
    },
)
"""By their `kind`."""

MODIFIERS = Registry[type[Modifier]](
    "core.sources",
    {
        "range": "fit_range:FitRange",
        "model": "models.typed_model:TypedModel",
        "weights": "weights:Weights",
        "sigma": "weights:Uncertainties",
        "hold_out": "hold_out:HoldOut",
        "loss": "loss_choice:LossChoice",
        "system": "as_system:AsSystem",
        "penalty": "penalty:Penalty",
        "constraints": "constraints:Constraints",
        "derive": "derivations:Derivations",
        "truth": "known_truth:KnownTruth",
    },
)
"""In the order in which they are applied, and shown."""
