"""Lets the user add ridge, lasso or both to a problem."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from typing_extensions import override

from descent_lab.core.basics.errors import InputError, Progress
from descent_lab.core.basics.language import Words, tr, tr_lazy
from descent_lab.core.basics.notation import number
from descent_lab.core.basics.settings import Number, setting
from descent_lab.core.problems.composite import composed
from descent_lab.core.problems.problem import Composition, Problem, required
from descent_lab.core.sources.modifier import Modifier
from descent_lab.core.sources.penalty_path import (
    cross_validate,
    has_scores,
    penalty_path,
    strength_range,
)


@dataclass(frozen=True)
class NumberOrRule(Number):
    """Takes a number, or the name of a rule that chooses one."""

    rules: tuple[str, ...] = ()

    @property
    @override
    def allowed(self) -> str:
        return tr(
            "{number}, or the rule {rules}", number=super().allowed, rules="/".join(self.rules)
        )

    @override
    def convert(self, value: Any) -> Any:
        name = str(value).strip().lower()
        return name if name in self.rules else super().convert(value)


RIDGE = NumberOrRule(
    tr_lazy("ridge"),
    tr_lazy(
        "Add ½λ‖x‖² to f, which pulls every coefficient but an intercept toward zero. "
        "gcv and l-curve choose λ from the data."
    ),
    0,
    logarithmic=True,
    rules=("gcv", "l-curve"),
)
LASSO = NumberOrRule(
    tr_lazy("lasso"),
    tr_lazy(
        "Add λ‖x‖₁ to f, which makes the least useful coefficients exactly zero. "
        "cv chooses λ by cross-validation."
    ),
    0,
    logarithmic=True,
    rules=("cv",),
)


@dataclass(frozen=True)
class Penalty(Modifier):
    """A penalty adds ½·ridge·‖x‖² + lasso·‖x‖₁, over every unknown but an intercept."""

    title = tr_lazy("Penalty")
    help = tr_lazy("Ridge keeps the coefficients small, and lasso makes some of them zero.")

    ridge: float | str = setting(RIDGE, 0.0)
    lasso: float | str = setting(LASSO, 0.0)

    @classmethod
    @override
    def obstacle(cls, problem: Problem) -> str | None:
        if problem.objective.has_second_derivatives:
            return None
        return tr("A penalty needs second derivatives to find x*, and this problem gives none.")

    @classmethod
    @override
    def suited_to(cls, problem: Problem) -> Self:
        low, high = np.log10(strength_range(problem.smooth, "ridge"))
        return cls(ridge=float(10.0 ** round((low + high) / 2)))

    @override
    def solver(self, otherwise: str) -> str:
        return "fista" if self.lasso else otherwise

    @override
    def slider_ends(self, key: str, problem: Problem) -> tuple[float, float]:
        return strength_range(problem.smooth, key)

    @override
    def apply(self, problem: Problem, progress: Progress) -> Problem:
        notices: list[Words] = []
        ridge, lasso = self.ridge, self.lasso
        if isinstance(ridge, str):
            ridge, notice = _chosen_ridge(problem, ridge)
            notices.append(notice)
        if isinstance(lasso, str):
            lasso, notice = _validated_lasso(Composition(problem, ridge), progress)
            notices.append(notice)
        if (ridge or lasso) and problem.design and problem.design.scaling:
            notices.append(tr_lazy("The penalty is on the standardised coefficients."))
        if (ridge or lasso) and (name := problem.design and problem.design.spared_name):
            spared = tr_lazy(
                "{name} is constant, so as an intercept it isn't penalised.", name=name
            )
            notices.append(spared)
        return composed(problem, ridge=ridge, lasso=lasso, notices=tuple(notices))


def _chosen_ridge(problem: Problem, rule: str) -> tuple[float, Words]:
    solver = problem.design.penalised_solver if problem.design else None
    if solver is None:
        raise InputError(
            tr("{rule} chooses λ for linear least squares only. Give a number.", rule=rule)
        )
    if solver.spectrum is None:
        raise InputError(
            tr("A is too large to find the spectrum that {rule} needs. Give a number.", rule=rule)
        )
    if rule == "gcv":
        ridge = solver.spectrum.by_gcv()
        return ridge, tr_lazy("GCV is least for ridge with λ = {value}.", value=number(ridge, 4))
    if (corner := solver.spectrum.by_l_curve()) is None:
        least = solver.spectrum.ends[0]
        return least, tr_lazy(
            "The L-curve has no corner, so ridge has λ = {value}, which changes little.",
            value=number(least, 4),
        )
    return corner, tr_lazy("The L-curve's corner is at λ = {value}.", value=number(corner, 4))


def _validated_lasso(terms: Composition, progress: Progress) -> tuple[float, Words]:
    """Return the λ at which the Penalty view's cross-validation is least."""
    lasso = None
    if has_scores(terms) and len(required(terms.smooth.observations).b) > 1:
        path = penalty_path(terms, "lasso", progress)
        lasso = path.least(cross_validate(path, progress).errors)
    if lasso is None:
        raise InputError(
            tr("{rule} chooses λ for linear least squares only. Give a number.", rule="cv")
        )
    notice = tr_lazy("Cross-validation chose lasso with λ = {value}.", value=number(lasso, 4))
    return lasso, notice
