"""This module poses a 2-2-2 sigmoid network, which is small enough to train by hand."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from typing_extensions import override

from descent_lab.core.basics.arrays import Array
from descent_lab.core.basics.language import Words, tr_lazy
from descent_lab.core.basics.progress import Progress
from descent_lab.core.basics.settings import Number, Numbers, Switch, setting
from descent_lab.core.problems.networks.network import (
    SIGMOID,
    SQUARED_ERROR,
    Network,
    Training,
    numbered,
)
from descent_lab.core.problems.networks.problem import NetworkProblem
from descent_lab.core.sources.source import Source

LETTERS = "iho"
"""These name the input, hidden and output units."""
WEIGHTS = 8


class WorkedExample(Training):
    """The worked example trains on one sample. `Working` explains each of its steps."""

    unit_names = tuple(numbered(letter, 2) for letter in LETTERS)

    def __init__(self, source: "Backprop") -> None:
        biases = np.repeat(np.array(source.biases, float), 2)
        super().__init__(
            Network((2, 2, 2), SIGMOID, SQUARED_ERROR),
            np.array([source.inputs], float),
            np.array([source.targets], float),
            None if source.train_biases else biases,
        )
        self.start = np.concatenate([source.weights, biases])[: self.size]


class BackpropProblem(NetworkProblem):
    """This problem minimises the worked example's error."""

    gradient_text = r"\nabla E(x^{(k)})"
    distance, curvature = 0.4, 2.0
    worked_example: WorkedExample

    def __init__(self, example: WorkedExample) -> None:
        super().__init__(example, r"E = \sum_j \frac{1}{2}(t_j - o_j)^2")
        self.worked_example = example

    @override
    def default_start(self, seed: int) -> Array:
        return self.worked_example.start.copy()


def _values(label: Words, help: Words, count: int) -> Numbers:
    return Numbers(label, help, Number(label, help, low=-1000, high=1000), count, count)


@dataclass(frozen=True)
class Backprop(Source):
    """This source describes the worked example."""

    kind: ClassVar[str] = "backprop"

    inputs: tuple[float, ...] = setting(
        _values(tr_lazy("Inputs"), tr_lazy("i₁ and i₂."), 2), (0.05, 0.10)
    )
    targets: tuple[float, ...] = setting(
        _values(
            tr_lazy("Targets"),
            tr_lazy("What o₁ and o₂ should be. A sigmoid stays between 0 and 1."),
            2,
        ),
        (0.01, 0.99),
    )
    weights: tuple[float, ...] = setting(
        _values(tr_lazy("Weights"), tr_lazy("w₁ to w₈ at the start."), WEIGHTS),
        (0.15, 0.20, 0.25, 0.30, 0.40, 0.45, 0.50, 0.55),
    )
    biases: tuple[float, ...] = setting(
        _values(
            tr_lazy("Biases"),
            tr_lazy("That of the hidden units, then that of the output units."),
            2,
        ),
        (0.35, 0.60),
    )
    train_biases: bool = setting(
        Switch(
            tr_lazy("Train the biases"),
            tr_lazy("Each unit's bias then moves on its own, as b₁ to b₄."),
        ),
        False,
    )

    @override
    def build(self, progress: Progress) -> BackpropProblem:
        return BackpropProblem(WorkedExample(self))
