"""The exact solution."""

import numpy as np

from descent_lab.core.arrays import EPSILON, Array, Matrix, norm
from descent_lab.core.exact.result import Exact, Reduced
from descent_lab.core.progress import Progress, quietly


def solve(a: Matrix, b: Array, progress: Progress = quietly) -> Exact:
    dense = a if isinstance(a, np.ndarray) else a.toarray()
    u, values, vt = np.linalg.svd(dense, full_matrices=False)
    rank = int((values > max(a.shape) * EPSILON * values[0]).sum())
    x = (b @ u[:, :rank] / values[:rank]) @ vt[:rank]
    return Exact(
        x=x,
        residual_norm=norm(b - a @ x),
        reduced=Reduced(a, b, 0.0),
        largest_singular_value=float(values[0]),
        stiffest_direction=vt[0],
        rank=rank,
        condition=float(values[0] / values[rank - 1]) if rank else None,
        row_space=vt[:rank] if rank < a.shape[1] else None,
    )
