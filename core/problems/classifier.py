"""This module defines what the Classes view draws, for a network or a logistic regression."""

from abc import ABC, abstractmethod
from itertools import combinations

import numpy as np

from descent_lab.core.basics.arrays import Array, Indices, Mask


class Classifier(ABC):
    """A classifier predicts a class from features, given its unknowns x."""

    feature_names: tuple[str, ...]
    class_names: tuple[str, ...]
    features: Array
    """A row for each sample, in the table's own units."""
    labels: Indices
    is_test: Mask

    @abstractmethod
    def predict(self, x: Array, features: Array) -> Indices:
        """Predict the class of each row of `features`."""

    def decisions(self, x: Array) -> Indices:
        """Predict the class of each sample."""
        return self.predict(x, self.features)

    def confusion(self, x: Array) -> Indices:
        """Count the test rows, or all if there are none: the true class down, predicted across."""
        size = len(self.class_names)
        cells = self.labels * size + self.decisions(x)
        counted = cells[self.is_test] if self.is_test.any() else cells
        return np.bincount(counted, minlength=size * size).reshape(size, size)

    def pairs(self) -> list[tuple[int, int]]:
        """Return the pairs of features that are worth plotting, the most telling first."""
        return list(combinations(range(len(self.feature_names)), 2))[::-1]

    def completed(self, pair: tuple[int, int], points: Array) -> Array:
        """Return all the features at points that give two of them.

        The others take their least-squares estimates from these two. Held at their means, they
        would describe samples that don't exist.
        """
        shown, sample = list(pair), self.features[:: 1 + len(self.features) // 2000]
        mean = sample.mean(axis=0)
        slopes = np.linalg.lstsq(sample[:, shown] - mean[shown], sample - mean)[0]
        slopes[:, shown] = np.eye(2)
        features: Array = (points - mean[shown]) @ slopes + mean
        return features

    def regions(self, x: Array, pair: tuple[int, int], grid: tuple[Array, Array]) -> Indices:
        """Predict the class at each point of a grid over two features, indexed [up, across]."""
        points = np.stack(np.meshgrid(*grid), axis=-1)
        features = self.completed(pair, points.reshape(-1, 2))
        # Bands of the grid stay in the processor's cache.
        bands = np.array_split(features, 1 + points.size // 1000)
        return np.concatenate([self.predict(x, band) for band in bands]).reshape(points.shape[:2])

    def log_odds(self, x: Array, features: Array) -> Array:
        """Return those of the second class for each row of `features`, if they are linear."""
        raise NotImplementedError
