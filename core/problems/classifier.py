"""What the Classes view draws, for a network or a logistic regression."""

from abc import ABC, abstractmethod
from functools import cached_property
from itertools import combinations
from typing import cast

import numpy as np
from typing_extensions import override

from descent_lab.core.basics.arrays import Array, Indices, Mask, Matrix, dense
from descent_lab.core.problems.design import Design

_MAX_SPARSE_FEATURES = 50
_MAX_PAIRED = 8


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
        return np.asarray((points - mean[shown]) @ slopes + mean)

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


class LinearClassifier(Classifier):
    """A linear classifier predicts the second class wherever Ax is positive.

    Its features are the single predictor, or else A's columns but for an intercept.
    """

    def __init__(self, design: Design) -> None:
        self._design, data = design, design.data
        self._parts = [data, data.held_out] if data.held_out else [data]
        self.class_names = data.levels
        self.labels = np.concatenate([part.b for part in self._parts]).astype(np.intp)
        self.is_test = np.arange(len(self.labels)) >= len(data.b)
        self._shown = np.flatnonzero(np.arange(len(data.names)) != data.intercept_column())
        if not isinstance(data.a, np.ndarray) and len(self._shown) > _MAX_SPARSE_FEATURES:
            self._shown = self._shown[:0]  # filling them in could take all the memory
        self.feature_names = tuple(data.names[column] for column in self._shown)
        if data.predictor is not None:
            self.feature_names = (data.predictor_name,)

    @cached_property
    def features(self) -> Array:  # type: ignore[override]
        if self._design.data.predictor is not None:
            return np.concatenate([np.asarray(part.predictor) for part in self._parts])[:, None]
        return np.vstack([dense(cast(Matrix, part.a[:, self._shown])) for part in self._parts])

    @override
    @np.errstate(all="ignore")
    def log_odds(self, x: Array, features: Array) -> Array:
        data = self._design.data
        if data.predictor is not None:
            return self._design.rows_for(features[:, 0]) @ x
        rows = np.repeat(dense(data.a[:1]), len(features), axis=0)
        rows[:, self._shown] = features
        return np.asarray(self._design.in_solvers_units(rows) @ x)

    @override
    def predict(self, x: Array, features: Array) -> Indices:
        return (self.log_odds(x, features) > 0).astype(np.intp)

    @override
    @np.errstate(all="ignore")
    def decisions(self, x: Array) -> Indices:
        design = self._design
        matrices = [design.columns, *([design.held_out_columns] if design.data.held_out else [])]
        return (np.concatenate([matrix @ x for matrix in matrices]) > 0).astype(np.intp)

    @override
    def pairs(self) -> list[tuple[int, int]]:
        return list(combinations(self._telling, 2))

    @cached_property
    @np.errstate(all="ignore")
    def _telling(self) -> list[int]:
        """Return a few features, with those whose means differ most between the classes first."""
        if len(self.feature_names) <= 2:
            return list(range(len(self.feature_names)))
        means = [self.features[self.labels == label].mean(axis=0) for label in (0, 1)]
        gaps = np.nan_to_num(np.abs(means[1] - means[0]) / self.features.std(axis=0))
        return list(map(int, np.argsort(-gaps, kind="stable")[:_MAX_PAIRED]))
