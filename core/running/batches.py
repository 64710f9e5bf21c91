"""Deals mini-batches from the seed and the step alone, so any step can be replayed."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from descent_lab.core.basics.arrays import Indices


@dataclass(frozen=True)
class Batches:
    """Each epoch shuffles the rows and deals whole batches. The rows left over sit it out."""

    rows: int
    size: int
    seed: int

    @property
    def per_epoch(self) -> int:
        return self.rows // self.size

    def from_step(self, step: int) -> Iterator[Indices]:
        """Yield the rows of each batch from this step on."""
        epoch, first = divmod(step, self.per_epoch)
        while True:
            order = np.random.default_rng([self.seed, epoch]).permutation(self.rows)
            yield from order[: self.per_epoch * self.size].reshape(-1, self.size)[first:]
            epoch, first = epoch + 1, 0
