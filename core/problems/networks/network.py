"""Passes signals forward and back through a dense network.

All weights come first in x, layer by layer and unit by unit, and then all biases. Everything
broadcasts over leading axes of x. Inputs, targets and the values of units have a row to a sample.
"""

from collections.abc import Callable, Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np

from descent_lab.core.basics.arrays import Array, Indices, squares

_LOWEST = float(np.finfo(float).min)
_SUBSCRIPTS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")


class Activation(NamedTuple):
    apply: Callable[[Array], Array]
    slope: Callable[[Array], Array]
    """Its derivative, from its output."""


ACTIVATIONS = {
    "relu": Activation(lambda net: np.maximum(net, 0.0), np.sign),
    "tanh": Activation(np.tanh, lambda out: 1 - out * out),
    "sigmoid": Activation(
        lambda net: 1 / (1 + np.exp(-np.maximum(net, -700.0))), lambda out: out * (1 - out)
    ),
}
SIGMOID = ACTIVATIONS["sigmoid"]


class Head(NamedTuple):
    """A head is the last layer's activation, with the loss that goes with it."""

    apply: Callable[[Array], Array]
    losses: Callable[[Array, Array], Array]
    """Of each sample, from the net inputs and the targets."""
    delta: Callable[[Array, Array], Array]
    """∂loss/∂net, from the outputs and the targets."""


def softmax(nets: Array) -> Array:
    powers = np.exp(nets - np.maximum.reduce(nets, -1, keepdims=True))
    powers /= np.add.reduce(powers, -1, keepdims=True)
    return powers


def cross_entropy(nets: Array, targets: Array) -> Array:
    """Return −log p(true class) for each sample, which stays finite for finite net inputs."""
    shifted = np.maximum(nets - nets.max(axis=-1, keepdims=True), _LOWEST)
    return np.asarray(np.log(np.exp(shifted).sum(axis=-1)) - (shifted * targets).sum(axis=-1))


CROSS_ENTROPY = Head(softmax, cross_entropy, np.subtract)
SQUARED_ERROR = Head(
    SIGMOID.apply,
    lambda nets, targets: squares(SIGMOID.apply(nets) - targets) / 2,
    lambda outputs, targets: (outputs - targets) * SIGMOID.slope(outputs),
)


class DenseLayer(NamedTuple):
    weights: Array
    """A row for each of its units, a column for each unit of the layer before."""
    biases: Array


class Signals(NamedTuple):
    """Signals record one pass forward and back. `outputs` begins with the inputs."""

    nets: list[Array]
    outputs: list[Array]
    deltas: list[Array]
    """∂loss/∂net."""


class Training:
    """A network, whose weights are x, and the samples whose mean loss is minimised."""

    unit_names: tuple[tuple[str, ...], ...]
    """For each layer, the inputs included, as plain text."""

    def __init__(
        self, sizes: Sequence[int], hidden: Activation, head: Head, inputs: Array, targets: Array
    ) -> None:
        self.sizes, self.inputs, self.targets = tuple(sizes), inputs, targets
        self._hidden, self._head = hidden, head
        shapes = [(units, before) for before, units in pairwise(sizes)]
        weights, biases = [units * before for units, before in shapes], list(sizes[1:])
        ends = [0, *accumulate(weights + biases)]
        parts = [np.s_[..., start:end] for start, end in pairwise(ends)]
        self._layout = list(zip(parts, shapes, parts[len(shapes) :], strict=False))
        self._activations = [hidden.apply] * (len(shapes) - 1) + [head.apply]
        self.names = numbered("w", sum(weights)) + numbered("b", sum(biases))
        self.work = 3 * len(self.names) * len(inputs)

    def layers(self, x: Array) -> list[DenseLayer]:
        """Return the layers, as views of x."""
        batch = x.shape[:-1]
        return [
            DenseLayer(x[weights].reshape(batch + shape), x[biases])
            for weights, shape, biases in self._layout
        ]

    def forward(self, layers: list[DenseLayer], inputs: Array) -> tuple[list[Array], list[Array]]:
        """Return the `nets` and `outputs` of `Signals`."""
        nets, outputs = [], [inputs]
        for (weights, biases), activate in zip(layers, self._activations, strict=True):
            net = outputs[-1] @ weights.mT
            net += biases[..., None, :]
            nets.append(net)
            outputs.append(activate(net))
        return nets, outputs

    def signals(self, x: Array, rows: Indices | None = None) -> Signals:
        """Pass the samples forward, or these rows of them, and their errors back."""
        layers, inputs, targets = self.layers(x), self.inputs, self.targets
        if rows is not None:
            inputs, targets = inputs.take(rows, 0), targets.take(rows, 0)
        nets, outputs = self.forward(layers, inputs)
        deltas = [self._head.delta(outputs[-1], targets)]
        for index in range(len(layers) - 1, 0, -1):
            delta = deltas[0] @ layers[index].weights
            delta *= self._hidden.slope(outputs[index])
            deltas.insert(0, delta)
        return Signals(nets, outputs, deltas)

    def loss(self, nets: Array, targets: Array) -> Array:
        """Return the mean loss of the samples, from the last layer's net inputs."""
        # Dividing first keeps the sum of huge losses in range.
        return np.asarray((self._head.losses(nets, targets) / len(targets)).sum(axis=-1))

    def value(self, xs: Array) -> Array:
        nets, _ = self.forward(self.layers(xs), self.inputs)
        return self.loss(nets[-1], self.targets)

    def gradient(self, x: Array, rows: Indices | None = None) -> Array:
        return self.gradient_from(self.signals(x, rows))

    def gradient_from(self, signals: Signals) -> Array:
        _, outputs, deltas = signals
        flat = (*deltas[0].shape[:-2], -1)
        parts = [
            (delta.mT @ fed).reshape(flat) for delta, fed in zip(deltas, outputs, strict=False)
        ]
        parts.append(np.add.reduce(np.concatenate(deltas, -1), -2))
        total = np.concatenate(parts, -1)
        total *= 1 / len(outputs[0])
        return total[..., : len(self.names)]

    def inputs_for(self, features: Array) -> Array:
        """Return the network's inputs for features in the samples' own units."""
        return features

    @np.errstate(all="ignore")
    def responses(self, x: Array, features: Array) -> list[Array]:
        """Return the outputs of each layer, the inputs included, with a row for each unit.

        The last layer's are left as they are. Every other unit's are shares of its own greatest.
        """
        *inner, last = self.forward(self.layers(x), self.inputs_for(features))[1]
        shares = [outputs / np.abs(outputs).max(axis=0) for outputs in inner]
        return [np.nan_to_num(outputs.T) for outputs in (*shares, last)]


def numbered(letter: str, count: int) -> tuple[str, ...]:
    """Return names such as w₁, w₂ and w₃."""
    return tuple(f"{letter}{index + 1}".translate(_SUBSCRIPTS) for index in range(count))
