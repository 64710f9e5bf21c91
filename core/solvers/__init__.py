"""The iterative solvers. Listing a class here puts it in the window and on the command line."""

from typing import Any

from descent_lab.core.solvers import adaptive, fixed_rate, penalised, searching
from descent_lab.core.solvers.base import Solver

_LISTED: tuple[type[Solver[Any]], ...] = (
    searching.SteepestDescent,
    fixed_rate.GradientDescent,
    searching.ConjugateGradient,
    searching.Newton,
    searching.BarzilaiBorwein,
    fixed_rate.Momentum,
    adaptive.Adagrad,
    penalised.AdagradDA,
    adaptive.Adadelta,
    adaptive.RMSProp,
    adaptive.Adam,
    penalised.Ftrl,
    penalised.ProximalGradientDescent,
    penalised.ProximalAdagrad,
)
SOLVERS = {solver.name: solver for solver in _LISTED}
