"""The solvers. Listing one here puts it in the window and the command line."""

from typing import Any

from descent_lab.core.basics.on_demand import Registry
from descent_lab.core.solvers.base import Solver

SOLVERS = Registry[type[Solver[Any]]](
    "core.solvers",
    {
        "steepest-descent": "descent:SteepestDescent",
        "gradient-descent": "fixed_rate:GradientDescent",
        "conjugate-gradient": "conjugate_gradient:ConjugateGradient",
        "newton": "newton:Newton",
        "trust-region": "trust_region:TrustRegion",
        "gauss-newton": "gauss_newton:GaussNewton",
        "levenberg-marquardt": "gauss_newton:LevenbergMarquardt",
        "barrier": "barrier:Barrier",
        "bfgs": "quasi_newton:BFGS",
        "l-bfgs": "quasi_newton:LimitedMemoryBFGS",
        "rescaled-bfgs": "rescaled:RescaledBFGS",
        "barzilai-borwein": "descent:BarzilaiBorwein",
        "momentum": "fixed_rate:Momentum",
        "adagrad": "adaptive:Adagrad",
        "adagrad-da": "penalised:AdagradDA",
        "adadelta": "adaptive:Adadelta",
        "rmsprop": "adaptive:RMSProp",
        "adam": "adaptive:Adam",
        "adamw": "adaptive:AdamW",
        "ftrl": "penalised:Ftrl",
        "proximal-gradient-descent": "penalised:ProximalGradientDescent",
        "proximal-adagrad": "penalised:ProximalAdagrad",
        "fista": "fista:Fista",
        "coordinate-descent": "coordinate_descent:CoordinateDescent",
        "nelder-mead": "nelder_mead:NelderMead",
    },
)
"""By their `name`."""
