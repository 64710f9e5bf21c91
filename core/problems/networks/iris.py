"""Trains a network that tells the species of Fisher's irises from four measurements."""

import numpy as np
from typing_extensions import override

from descent_lab.core.basics.arrays import Array, Indices
from descent_lab.core.basics.language import tr, tr_lazy
from descent_lab.core.basics.notation import tex_sentence
from descent_lab.core.problems.classifier import Classifier
from descent_lab.core.problems.networks.network import (
    ACTIVATIONS,
    CROSS_ENTROPY,
    Training,
    numbered,
)
from descent_lab.core.problems.networks.problem import NetworkProblem
from descent_lab.core.problems.objective import Evaluation, MiniBatches

_MEASURED_AT_ONCE = 8
"""So few points' signals stay in the processor's cache."""


class NetworkClassifier(Training, Classifier):
    """Trains on the even rows of a table, standardised, and is tested on the odd."""

    def __init__(self, table: list[list[str]], hidden: tuple[int, ...], activation: str) -> None:
        """Read a table that has a header, and the class in its last column."""
        header, *records = table
        self.feature_names = tuple(header[:-1])
        self.class_names = tuple(dict.fromkeys(record[-1] for record in records))
        self.features = np.array([record[:-1] for record in records], dtype=float)
        self.labels = np.array([self.class_names.index(row[-1]) for row in records])
        self.is_test = np.arange(len(records)) % 2 == 1
        self._mean, self._spread = self.features.mean(axis=0), self.features.std(axis=0)

        sizes = (len(self.feature_names), *hidden, len(self.class_names))
        inputs, targets = self.inputs_for(self.features), np.eye(sizes[-1])[self.labels]
        trained = inputs[~self.is_test], targets[~self.is_test]
        super().__init__(sizes, ACTIVATIONS[activation], CROSS_ENTROPY, *trained)
        self._test_inputs, self._test_targets = inputs[self.is_test], targets[self.is_test]
        hidden_names = (numbered("h", units) for units in hidden)
        self.unit_names = (self.feature_names, *hidden_names, self.class_names)

    def evaluate(self, xs: Array) -> Evaluation:
        """Measure the loss and the accuracy of each row of weights, in training and in the test."""
        trained = self.signals(xs)
        tested, _ = self.forward(self.layers(xs), self._test_inputs)
        measures = {
            "objective": self.loss(trained.nets[-1], self.targets),
            "test_loss": self.loss(tested[-1], self._test_targets),
            "train_accuracy": _accuracy(trained.nets[-1], self.labels[~self.is_test]),
            "test_accuracy": _accuracy(tested[-1], self.labels[self.is_test]),
        }
        return Evaluation(self.gradient_from(trained), measures)

    @override
    def inputs_for(self, features: Array) -> Array:
        return np.asarray((features - self._mean) / self._spread)

    @override
    @np.errstate(all="ignore")
    def predict(self, x: Array, features: Array) -> Indices:
        nets, _ = self.forward(self.layers(x), self.inputs_for(features))
        return np.asarray(nets[-1].argmax(axis=-1))


class ClassifierProblem(NetworkProblem):
    distance, curvature = 0.02, 25.0
    classifier: NetworkClassifier

    def __init__(self, classifier: NetworkClassifier) -> None:
        goal = tr(r"the mean of $-\log p$ of the true class")
        super().__init__(classifier, tex_sentence(goal))
        self.classifier, rows = classifier, len(classifier.inputs)
        batches = MiniBatches(rows, lambda batch, x: classifier.gradient(x, batch))
        self.objective = self.objective._replace(mini_batches=batches)
        tested = int(classifier.is_test.sum())
        self.facts += (tr_lazy("{train} rows train, {test} test", train=rows, test=tested),)

    @override
    def default_start(self, seed: int) -> Array:
        return 0.1 * np.random.default_rng(seed).standard_normal(self.size)

    @override
    def random_start(self, generator: np.random.Generator) -> Array:
        return 0.05 * super().random_start(generator)

    @override
    def evaluate(self, xs: Array) -> Evaluation:
        starts = range(_MEASURED_AT_ONCE, len(xs), _MEASURED_AT_ONCE)
        gradients, blocks = zip(*map(self.classifier.evaluate, np.split(xs, starts)), strict=True)
        measures = {name: np.concatenate([block[name] for block in blocks]) for name in blocks[0]}
        return Evaluation(np.concatenate(gradients), measures)


def _accuracy(nets: Array, labels: Indices) -> Array:
    right = (nets.argmax(axis=-1) == labels).mean(axis=-1)
    return np.where(np.isnan(nets).any(axis=(-2, -1)), np.nan, right)
