"""This module writes each solver's update rule in LaTeX, in general and with no step's numbers.

g is the gradient at x^{(k)}. An arrow replaces what a solver remembers, as in its working.
"""

from collections.abc import Iterator
from typing import Any

from descent_lab.core.problems.objective import Objective
from descent_lab.core.problems.problem import Problem
from descent_lab.core.solvers import adam, adaptive, penalised, schedules
from descent_lab.core.solvers.base import LearningRateSolver, Solver
from descent_lab.core.solvers.conjugate_gradient import ConjugateGradient
from descent_lab.core.solvers.coordinate_descent import CoordinateDescent
from descent_lab.core.solvers.descent import BarzilaiBorwein, SteepestDescent
from descent_lab.core.solvers.fista import Fista
from descent_lab.core.solvers.fixed_rate import GradientDescent, Momentum
from descent_lab.core.solvers.gauss_newton import GaussNewton, LevenbergMarquardt
from descent_lab.core.solvers.line_search import LineSearchSolver
from descent_lab.core.solvers.newton import Newton
from descent_lab.core.solvers.quasi_newton import QuasiNewtonSolver
from descent_lab.core.solvers.searches.inexact import ArmijoSearch, WolfeSearch
from descent_lab.core.solvers.working import proximal_rule

_NEXT, _MOVE = "x^{(k+1)} = ", "x^{(k+1)} = x^{(k)} - "
_SECANT = r"s = x^{(k)} - x^{(k-1)},\quad y = g^{(k)} - g^{(k-1)}"
_MOMENTS = r"m ← β_1 m + (1 - β_1)g,\quad v ← β_2 v + (1 - β_2)g^2"
_ADAGRAD_RATES = r"a ← a + g^2,\quad h = \frac{η}{\sqrt{a}}"
_SCHEDULES: dict[type[schedules.Schedule], str] = {
    schedules.StepDecay: r"η_0 γ^{\lfloor k/T \rfloor}",
    schedules.ExponentialDecay: r"η_0 γ^k",
    schedules.CosineAnnealing: r"η_T + \frac{η_0 - η_T}{2}(1 + \cos\frac{πk}{T})",
    schedules.WarmUp: r"η_0 (γ + (1 - γ)\min(k/T, 1))",
    schedules.InverseDecay: r"\frac{η_0}{1 + k/T}",
}


def update_rule(solver: Solver[Any], problem: Problem) -> list[str]:
    """Return the equations of one step on this problem. The user's own solver has none."""
    if isinstance(solver, LineSearchSolver):
        return list(_along_a_line(solver, problem))
    equations = list(_with_no_search(solver, problem.objective))
    if isinstance(solver, LearningRateSolver) and solver.is_scheduled:
        # A solver that rebuilds x keeps its rate, and weights each new gradient instead.
        scheduled = "wη" if isinstance(solver, penalised.RebuildingSolver) else "η"
        equations.insert(0, f"{scheduled} = {_SCHEDULES[type(solver.schedule)]}")
    return equations


def _along_a_line(solver: LineSearchSolver[Any], problem: Problem) -> Iterator[str]:
    match solver:
        case SteepestDescent() if solver.precondition:
            yield f"d = {solver.downhill_symbol}"
        case SteepestDescent():
            yield from _searched(solver, problem, "g")
            return
        case BarzilaiBorwein():
            yield _SECANT
            yield rf"α = \frac{{s^\top y}}{{y^\top y}},\quad {_MOVE}αg"
            return
        case ConjugateGradient():
            yield _conjugate_direction(solver, problem.objective)
        case Newton():
            yield r"H = \nabla^2 f(x^{(k)}),\quad d = H^{-1}g"
        case GaussNewton():
            yield r"d = (J^\top J)^{-1}g"
        case QuasiNewtonSolver():
            yield _SECANT
            update = r"B - \frac{Bss^\top B}{s^\top Bs} + \frac{yy^\top}{y^\top s}"
            yield rf"B ← {update},\quad d = B^{{-1}}g"
    yield from _searched(solver, problem, "d")


def _conjugate_direction(solver: ConjugateGradient, objective: Objective) -> str:
    z, definition = (
        ("z", rf"z = {solver.downhill_symbol},\quad ") if solver.precondition else ("g", "")
    )
    before = rf"({z}^{{(k-1)}})^\top g^{{(k-1)}}"
    if (objective.residual or objective.form) and solver.line_search.is_exact:
        beta = rf"\frac{{{z}^\top g}}{{{before}}}"
    else:
        beta = rf"\max(0, \frac{{{z}^\top (g - g^{{(k-1)}})}}{{{before}}})"
    return rf"{definition}β = {beta},\quad d ← {z} + βd"


def _searched(solver: LineSearchSolver[Any], problem: Problem, d: str) -> Iterator[str]:
    search, slope, trial = solver.line_search, rf"g^\top {d}", f"x^{{(k)}} - α{d}"
    if search.is_exact:
        least = rf"α = \operatorname{{argmin}}_α\, f({trial})"
        curvature = _curvature_along(problem, d)
        yield rf"{least} = \frac{{{slope}}}{{{curvature}}}" if curvature else least
    elif isinstance(search, ArmijoSearch | WolfeSearch):
        yield rf"f({trial}) ≤ f(x^{{(k)}}) - c_1 α\,{slope}"
        if isinstance(search, WolfeSearch):
            yield rf"|\nabla f({trial})^\top {d}| ≤ c_2 |{slope}|"
    else:
        yield "α = 1"
    yield _NEXT + trial


def _curvature_along(problem: Problem, d: str) -> str:
    """Write dᵀHd in the problem's own terms, or nothing where f is not quadratic."""
    objective, data = problem.objective, problem.observations
    if objective.residual and not problem.terms and not (data and data.scales is not None):
        return rf"\|A{d}\|^2"
    if objective.form and not problem.terms:
        return rf"{d}^\top A{d}"
    return rf"{d}^\top \nabla^2 f\,{d}" if objective.is_quadratic else ""


def _with_no_search(solver: Solver[Any], objective: Objective) -> Iterator[str]:
    match solver:
        case GradientDescent():
            yield _NEXT + proximal_rule(objective, f"x^{{(k)}} - η{solver.downhill_symbol}")
        case Momentum():
            yield "v ← μv + g"
            yield _MOVE + ("η(g + μv)" if solver.nesterov else "ηv")
        case Fista():
            following = r"t_{k+1} = \frac{1 + \sqrt{1 + 4t_k^2}}{2}"
            yield rf"t_1 = 1,\quad {following},\quad β = \frac{{t_k - 1}}{{t_{{k+1}}}}"
            yield "y = x^{(k)} + β(x^{(k)} - x^{(k-1)})"
            yield _NEXT + proximal_rule(objective, r"y - η\nabla f(y)")
        case CoordinateDescent():
            yield rf"x_j ← {solver.best_value(objective)},\quad j = 1, \ldots, n"
        case LevenbergMarquardt():
            yield _MOVE + r"(J^\top J + λD^2)^{-1}g"
        case adam.Adam():
            yield _MOMENTS
            rate = r"α = \frac{η\sqrt{1 - β_2^{k+1}}}{1 - β_1^{k+1}}"
            yield rf"{rate},\quad {_MOVE}\frac{{αm}}{{\sqrt{{v}} + ε}}"
        case adam.AdamW():
            yield _MOMENTS
            yield solver.update_text("k+1")
        case adaptive.Adagrad():
            yield rf"a ← a + g^2,\quad {_MOVE}\frac{{ηg}}{{\sqrt{{a}}}}"
        case adaptive.Adadelta():
            yield r"a ← ρa + (1 - ρ)g^2,\quad d = \frac{\sqrt{u + ε}}{\sqrt{a + ε}} g"
            yield rf"u ← ρu + (1 - ρ)d^2,\quad {_MOVE}ηd"
        case adaptive.RMSProp():
            yield "a ← ρa + (1 - ρ)g^2"
            if solver.centered:
                yield "m ← ρm + (1 - ρ)g"
            divisor = "a - m^2 + ε" if solver.centered else "a + ε"
            yield rf"v ← μv + \frac{{ηg}}{{\sqrt{{{divisor}}}}},\quad {_MOVE}v"
        case penalised.ProximalGradientDescent():
            yield _NEXT + r"\frac{\operatorname{shrink}(x^{(k)} - ηg, ηλ_1)}{1 + ηλ_2}"
        case penalised.ProximalAdagrad():
            yield _ADAGRAD_RATES
            yield _NEXT + r"\frac{\operatorname{shrink}(x^{(k)} - hg, hλ_1)}{1 + hλ_2}"
        case penalised.AdagradDA():
            w = solver.share_symbol
            yield rf"s ← s + {w}g,\quad t ← t + {w or 1},\quad {_ADAGRAD_RATES}"
            origin = "x^{(0)}" if solver.from_start else ""
            yield _NEXT + rf"\frac{{\operatorname{{shrink}}({origin} - hs, thλ_1)}}{{1 + thλ_2}}"
        case penalised.Ftrl():
            w = solver.share_symbol
            yield r"c ← a^p,\quad a ← a + g^2"
            yield rf"z ← z + {w}g + 2{w}λ_s x - \frac{{a^p - c}}{{η}} x"
            yield _NEXT + r"-\frac{\operatorname{shrink}(z, λ_1)}{(a^p + β)/η + 2λ_2}"
