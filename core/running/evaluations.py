"""Counts how often a solver evaluates f and its derivatives."""

from collections.abc import Callable
from typing import Any, cast

from descent_lab.core.basics.arrays import Array
from descent_lab.core.problems.differences import PROFILE_PRICE, Differences
from descent_lab.core.problems.objective import Objective, Profile

COUNTS = ("f_evaluations", "gradient_evaluations", "hessian_evaluations")
"""The names under which a trace records the counts so far, at each step."""
_F, _GRADIENT, _HESSIAN = range(3)


def counting(objective: Objective, tally: list[int]) -> Objective:
    """Return the objective with each evaluation added to `tally`, in the order of `COUNTS`.

    The curvature along a direction costs as much as f. A product with Aᵀ completes a gradient.
    So does a Jacobian. A point of a line's profile is both f and a slope. Differences are charged
    as the values of f that they take.
    """

    def counted(function: Any, kind: int, price: int = 1) -> Any:
        def call(*arguments: Any) -> Any:
            tally[kind] += price
            return function(*arguments)

        return function and call

    def counted_profile(profile: Callable[[Array, Array], Profile]) -> Any:
        if objective.is_differenced:
            return lambda x, direction: counted(profile(x, direction), _F, PROFILE_PRICE)
        return lambda x, direction: counted(counted(profile(x, direction), _F), _GRADIENT)

    def differenced(x: Array) -> Array:
        gradient, price = cast(Differences, objective.gradient).priced(x)
        tally[_F] += price
        return gradient

    residual, batches = objective.residual, objective.mini_batches
    if residual:
        residual = residual._replace(transposed_times=counted(residual.transposed_times, _GRADIENT))
    if form := objective.form:
        form = form._replace(times=counted(form.times, _GRADIENT))
    if batches:
        batches = batches._replace(gradient=counted(batches.gradient, _GRADIENT))
    gradient = differenced if objective.is_differenced else counted(objective.gradient, _GRADIENT)
    return objective._replace(
        value=counted(objective.value, _F),
        gradient=gradient,
        curvature_along=counted(objective.curvature_along, _F),
        profile=objective.profile and counted_profile(objective.profile),
        hessian=counted(objective.hessian, _HESSIAN),
        hessian_solve=counted(objective.hessian_solve, _HESSIAN),
        linearised=counted(objective.linearised, _GRADIENT),
        residual=residual,
        form=form,
        mini_batches=batches,
    )
