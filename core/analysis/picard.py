"""Splits b and x along A's singular directions, to show where noise takes over."""

from typing import NamedTuple

import numpy as np

from descent_lab.core.basics.arrays import Array, Mask, norm
from descent_lab.core.exact.result import Spectrum, spectrum
from descent_lab.core.problems.system import LinearSystem


class Expansion(NamedTuple):
    """An expansion writes the plain least-squares solution as Σ (uᵢᵀb/σᵢ)·vᵢ (Hansen, 1990)."""

    spectrum: Spectrum
    of_b: Array
    """Each uᵢᵀb."""
    of_solution: Array
    """Each uᵢᵀb/σᵢ. Picard's condition is that these die away."""

    @property
    def is_significant(self) -> Mask:
        """Say for each term whether b has more than rounding along it."""
        return np.abs(self.of_b) > 1e-13 * norm(self.of_b)

    @np.errstate(all="ignore")
    def filter_factors(self, x: Array) -> Array:
        """Return the share of each term that x holds, or NaN where the term is lost in rounding."""
        shares = self.spectrum.directions @ x / self.of_solution
        return np.where(self.is_significant, shares, np.nan)


def expansion(system: LinearSystem) -> Expansion:
    """Return the expansion of a system whose solve left a `factor`."""
    exact = system.exact
    values, directions = found = spectrum(exact)
    # Rounding in a huge x* swamps its steep terms, and rounding in Aᵀb swamps the flat ones.
    steep = directions @ np.asarray(system.b @ system.a) / values / values
    is_steep = values * norm(exact.x) > values[0] / values * norm(system.b)
    terms = np.where(is_steep, steep, directions @ exact.x)
    return Expansion(found, terms * values, terms)
