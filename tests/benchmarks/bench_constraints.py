"""x* under bounds."""

from functools import partial

import numpy as np
import scipy.io
import scipy.optimize
from fixtures.cases import FIXTURES, gaussian
from harness import Row, race

from descent_lab.core.basics.arrays import dense
from descent_lab.core.exact.active_face import Columns
from descent_lab.core.exact.constrained import solve_programme
from descent_lab.core.exact.programme import Polyhedron, Programme


def non_negative(a, b):
    zeros = np.zeros(a.shape[1])
    positive = Polyhedron.box(zeros, zeros + np.inf)
    return solve_programme(Programme(Columns(a, b), positive, zeros, zeros, zeros))


def rows():
    blur = scipy.io.loadmat(FIXTURES / "inverse" / "blur32.mat", spmatrix=False)
    cases = {
        "a blur of 1,024 pixels": (blur["A"].tocsr(), blur["b"].ravel()),
        "1,500×1,000": gaussian(1500, 1000),
    }
    for name, (a, b) in cases.items():
        peer = partial(scipy.optimize.nnls, dense(a), b, maxiter=50_000)
        ours, theirs = race(partial(non_negative, a, b), peer, repeats=3)
        yield Row(f"Non-negative x*, {name}", ours, "SciPy nnls", theirs)
