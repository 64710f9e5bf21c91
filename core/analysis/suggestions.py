"""Picks the few solvers that suit a problem."""

from descent_lab.core.experiment.description import Run
from descent_lab.core.problems.objective import Part
from descent_lab.core.running.setup import Setup

_FEW = 4
_FOR_NOISE = ("gradient-descent", "momentum", "adam", "adamw")
_FOR_QUADRATICS = ("steepest-descent", "gradient-descent", "conjugate-gradient", "momentum")
_FOR_CORNERS = ("gradient-descent", "fista", "coordinate-descent")
_FOR_SMOOTH = ("levenberg-marquardt", "newton", "bfgs", "l-bfgs", "gradient-descent")


def first_run(setup: Setup, solver: str) -> Run:
    """Return a solver's default run, with a Wolfe search where there can be no exact one."""
    run = Run(solver)
    if solver == "nelder-mead" and setup.problem.size == 2:  # the usual simplex is too small to see
        size = max(setup.scale.distance, setup.scale.stride) / 2
        return Run(solver, {"size": float(f"{size:.1g}")})
    is_exact = Part.LINE_CURVATURE in setup.solver_for(run).needs
    if is_exact and setup.problem.objective.why_missing(Part.LINE_CURVATURE):
        return Run(solver, {"line_search": "wolfe"})
    return run


def suited_solvers(setup: Setup) -> list[str]:
    problem, names = setup.problem, list(_FOR_SMOOTH)
    if problem.objective.proximal:
        names = list(_FOR_CORNERS)
    elif setup.batches or problem.training:
        names = list(_FOR_NOISE)
    elif problem.objective.is_quadratic:
        names = list(_FOR_QUADRATICS)
    return [name for name in names if not setup.obstacle(first_run(setup, name))][:_FEW]
