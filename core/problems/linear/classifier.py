"""This module offers a logistic fit to the Classes view."""

from functools import cached_property
from itertools import combinations
from typing import cast

import numpy as np
from typing_extensions import override

from descent_lab.core.basics.arrays import Array, Indices, Matrix
from descent_lab.core.basics.matrices import dense
from descent_lab.core.problems.classifier import Classifier
from descent_lab.core.problems.design import LinearFit

_MAX_SPARSE_FEATURES = 50
_MAX_PAIRED = 8


class LinearClassifier(Classifier):
    """A linear classifier predicts the second class wherever Ax is positive.

    Its features are the single predictor, or else A's columns but for an intercept.
    """

    def __init__(self, fit: LinearFit) -> None:
        self._fit, data = fit, fit.data
        self._parts = [data, data.held_out] if data.held_out else [data]
        self.class_names = data.levels
        self.labels = np.concatenate([part.b for part in self._parts]).astype(np.intp)
        self.is_test = np.arange(len(self.labels)) >= len(data.b)
        self._shown = np.flatnonzero(fit.penalised)
        if not isinstance(data.a, np.ndarray) and len(self._shown) > _MAX_SPARSE_FEATURES:
            self._shown = self._shown[:0]  # filling them in could take all the memory
        self.feature_names = tuple(data.names[column] for column in self._shown)
        if data.predictor is not None:
            self.feature_names = (data.predictor_name,)

    @cached_property
    def features(self) -> Array:  # type: ignore[override]
        """Return a row for each sample."""
        if self._fit.data.predictor is not None:
            return np.concatenate([np.asarray(part.predictor) for part in self._parts])[:, None]
        return np.vstack([dense(cast(Matrix, part.a[:, self._shown])) for part in self._parts])

    @override
    @np.errstate(all="ignore")
    def log_odds(self, x: Array, features: Array) -> Array:
        data = self._fit.data
        if data.predictor is not None:
            return self._fit.rows_for(features[:, 0]) @ x
        rows = np.repeat(dense(data.a[:1]), len(features), axis=0)
        rows[:, self._shown] = features
        return np.asarray(self._fit.in_solvers_units(rows) @ x)

    @override
    def predict(self, x: Array, features: Array) -> Indices:
        return (self.log_odds(x, features) > 0).astype(np.intp)

    @override
    @np.errstate(all="ignore")
    def decisions(self, x: Array) -> Indices:
        fit = self._fit
        matrices = [fit.columns, fit.held_out_columns] if fit.data.held_out else [fit.columns]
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
