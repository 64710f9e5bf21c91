"""Problems whose curvature is the same everywhere, so that line search has a closed form."""

import math
from abc import abstractmethod

import numpy as np

from descent_lab.core.basics.arrays import Array
from descent_lab.core.problems.base import Problem


class ConstantCurvature(Problem):
    @abstractmethod
    def curvature_along(self, direction: Array) -> float:
        """dᵀHd."""

    def line_step(self, x: Array, gradient: Array, direction: Array) -> float:
        slope, curvature = gradient.dot(direction), self.curvature_along(direction)
        if 1e-280 < curvature < 1e280 and 1e-280 < slope < 1e280:
            return float(slope / curvature)
        # The squares may have left the range of a double: measure along a short direction.
        longest = float(np.abs(direction).max())
        if not 0 < longest < math.inf:
            return 0.0
        unit = direction / longest
        slope, curvature = gradient.dot(unit), self.curvature_along(unit)
        if slope <= 0:
            return 0.0
        return float(slope / longest / curvature) if curvature > 0 else math.inf
