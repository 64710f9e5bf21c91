"""This package holds the solvers. Listing one here puts it in the window and the command line."""

from typing import Any

from descent_lab.core.solvers import (
    adam,
    adaptive,
    conjugate_gradient,
    coordinate_descent,
    descent,
    fista,
    fixed_rate,
    gauss_newton,
    newton,
    penalised,
    quasi_newton,
)
from descent_lab.core.solvers.base import Solver

_LISTED: tuple[type[Solver[Any]], ...] = (
    descent.SteepestDescent,
    fixed_rate.GradientDescent,
    conjugate_gradient.ConjugateGradient,
    newton.Newton,
    gauss_newton.GaussNewton,
    gauss_newton.LevenbergMarquardt,
    quasi_newton.BFGS,
    quasi_newton.LimitedMemoryBFGS,
    descent.BarzilaiBorwein,
    fixed_rate.Momentum,
    adaptive.Adagrad,
    penalised.AdagradDA,
    adaptive.Adadelta,
    adaptive.RMSProp,
    adam.Adam,
    adam.AdamW,
    penalised.Ftrl,
    penalised.ProximalGradientDescent,
    penalised.ProximalAdagrad,
    fista.Fista,
    coordinate_descent.CoordinateDescent,
)
SOLVERS = {solver.name: solver for solver in _LISTED}
