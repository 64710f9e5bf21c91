"""Poses a 2-2-2 sigmoid network, which is small enough to train by hand."""

import numpy as np
from typing_extensions import override

from descent_lab.core.basics.arrays import Array
from descent_lab.core.problems.networks.network import (
    SIGMOID,
    SQUARED_ERROR,
    DenseLayer,
    Training,
    numbered,
)
from descent_lab.core.problems.networks.problem import NetworkProblem

LETTERS = "iho"
"""They name the input, hidden and output units."""
WEIGHTS = 8
Values = tuple[float, ...]


class WorkedExample(Training):
    """The worked example trains on one sample. `Working` explains each of its steps."""

    unit_names = tuple(numbered(letter, 2) for letter in LETTERS)

    def __init__(
        self, inputs: Values, targets: Values, weights: Values, biases: Values, train_biases: bool
    ) -> None:
        sample = np.array([inputs], float), np.array([targets], float)
        super().__init__((2, 2, 2), SIGMOID, SQUARED_ERROR, *sample)
        self._whole = np.concatenate([weights, np.repeat(np.array(biases, float), 2)])
        if not train_biases:
            self.names = self.names[:WEIGHTS]
        self.start = self._whole[: len(self.names)]

    @override
    def layers(self, x: Array) -> list[DenseLayer]:
        """Return the layers at x, with any biases that are not trained as they were given."""
        whole = np.full((*x.shape[:-1], len(self._whole)), self._whole)
        whole[..., : len(self.names)] = x
        return super().layers(whole)


class BackpropProblem(NetworkProblem):
    gradient_text = r"\nabla E(x^{(k)})"
    distance, curvature = 0.4, 2.0
    training: WorkedExample

    def __init__(self, example: WorkedExample) -> None:
        super().__init__(example, r"E = \sum_j \frac{1}{2}(t_j - o_j)^2")

    @override
    def default_start(self, seed: int) -> Array:
        return self.training.start.copy()
