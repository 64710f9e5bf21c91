"""Which of a curve's parameters the data leaves loose, so that their error bars would mislead."""

from collections.abc import Iterator, Sequence

import numpy as np

from descent_lab.core.basics.arrays import EPSILON, Array, Mask, norm, norms
from descent_lab.core.basics.language import Words, tr_lazy
from descent_lab.core.basics.notation import listed
from descent_lab.core.exact.estimates import Covariance
from descent_lab.core.problems.residuals import Residuals

_DEPENDENT = 1e-12
"""With unit columns, a singular value below this is taken for rounding error."""
_INVOLVED = 1e-6
_HUGE = 10
"""An error bar of so many times its parameter is withheld, unless the model is straight there."""
_ALIKE = 0.95


def curve_covariance(jacobian: Array) -> Covariance:
    """Return it for unit noise. A Jacobian is less exact than data, so its rank is judged so."""
    lengths = norms(jacobian.T)
    lengths[lengths < 1e-305] = 1
    _, values, rows = np.linalg.svd(jacobian / lengths, full_matrices=False)
    values, rows = values[values > _DEPENDENT], rows[values > _DEPENDENT]
    return Covariance((rows / lengths).T / values, lengths, rows, _INVOLVED)


class Determinacy:
    """Flags for each parameter, and a likeness for each pair."""

    @np.errstate(all="ignore")
    def __init__(
        self, curve: Residuals, x: Array, jacobian: Array, covariance: Covariance, noise: float
    ) -> None:
        root, deviations = covariance.root, covariance.deviations(np.eye(len(x)))
        gradient = np.nan_to_num(curve.loss.slope(curve.at(x)) @ jacobian)
        # Where f only levels off, as for an exponential through a line, the next step is vast.
        step = np.abs(root @ (gradient @ root))
        is_vast = step * norms(jacobian.T) > 0.1 * norm(curve.scaled(curve.b))
        self._is_dependent = np.isnan(deviations) | (is_vast & (step > 0.1 * np.abs(x)))
        """Whether others can make up for any change in it."""
        self._is_loose = _loose(curve, x, root, noise) & ~self._is_dependent
        """Whether its error bar is wider than itself, and than the model is straight."""
        self._widths = noise * deviations / np.abs(x)
        self.is_withheld = self._is_dependent | (self._is_loose & (self._widths > _HUGE))
        """Whether its standard error would mean nothing."""
        free = covariance.undetermined(np.eye(len(x)))
        units = root / np.maximum(norms(root), 1e-300)[:, None]
        self._likeness = np.maximum(np.abs(units @ units.T), np.abs(free @ free.T) > _INVOLVED)
        """From 0 to 1: how nearly one can stand in for the other."""

    def remarks(self, names: Sequence[str]) -> Iterator[Words]:
        """Yield a sentence on each parameter, or set of them, that the data does not determine."""
        for group in self._groups(self._is_dependent):
            yield undetermined([names[j] for j in group])
        for group in self._groups(self._is_loose):
            if (self.is_withheld | np.isnan(self._widths))[group].any():
                yield undetermined([names[j] for j in group])
            elif len(group) > 1 or self._widths[group[0]] > 2:
                yield _barely([names[j] for j in group])

    def _groups(self, is_flagged: Mask) -> list[list[int]]:
        """Gather the flagged parameters that can stand in for each other."""
        is_linked = (self._likeness > _ALIKE) & is_flagged & is_flagged[:, None]
        reach = np.linalg.matrix_power(is_linked | np.diag(is_flagged), len(is_flagged))
        groups = dict.fromkeys(tuple(np.flatnonzero(row).tolist()) for row in reach[is_flagged])
        return [list(group) for group in groups]


def _loose(curve: Residuals, x: Array, root: Array, noise: float) -> Mask:
    """Walk each wide error bar to its ends, and see whether the curve moves as little as it says.

    Width alone proves nothing, since a parameter may be well determined to be near zero.
    """
    assert curve.model
    noise = max(np.nan_to_num(noise), 1e6 * EPSILON * norm(curve.scaled(curve.b)))
    spreads, residuals = norms(root), curve.at(x)
    is_loose = noise * spreads > np.abs(x)
    for j in np.flatnonzero(is_loose):
        move = noise * root @ (root[j] / spreads[j])
        shifts = norms(curve.at(np.array([x - move, x + move])) - residuals) / noise
        is_loose[j] = not (np.abs(shifts - 1) < 0.9).all()
    # The curve's bend may be another parameter's doing, where this one is plainly small.
    is_small = noise * spreads * curve.leverage(x) < 0.1 * norm(curve.scaled(curve.b))
    is_small &= np.isin(np.arange(len(x)), curve.model.linear)
    return is_loose & ~is_small


def undetermined(names: Sequence[str]) -> Words:
    """Say that the data leaves a parameter free, or a set of them that make up for each other."""
    if len(names) == 1:
        return tr_lazy(
            "The data can't determine {name}: other values fit as well. Hold it fixed, or drop it.",
            name=names[0],
        )
    return tr_lazy(
        "The data can't tell {names} apart: a change in one is made up by the rest. "
        "Hold one fixed, or simplify the model.",
        names=listed(names),
    )


def _barely(names: Sequence[str]) -> Words:
    if len(names) == 1:
        return tr_lazy(
            "The data can't determine {name} well, so its error bar is only rough.", name=names[0]
        )
    return tr_lazy(
        "The data can't tell {names} apart well, so their error bars are only rough.",
        names=listed(names),
    )
