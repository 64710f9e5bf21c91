"""This module lets the user add bounds and linear constraints to a problem."""

from dataclasses import dataclass
from typing import Self

from typing_extensions import override

from descent_lab.core.basics.language import tr, tr_lazy
from descent_lab.core.basics.progress import Progress
from descent_lab.core.basics.settings import Texts, setting
from descent_lab.core.problems.composite import composed
from descent_lab.core.problems.composite.terms import terms_of
from descent_lab.core.problems.feasible import FeasibleSet
from descent_lab.core.sources.constraint_reading import Ranges, read_bounds, read_relations
from descent_lab.core.sources.modifier import Modifier
from descent_lab.core.problems.problem import Problem

BOUNDS = Ranges(
    tr_lazy("bounds"),
    tr_lazy(
        "LOW,HIGH bounds every unknown but an intercept, and NAME=LOW,HIGH bounds one. "
        "0,inf gives non-negative least squares."
    ),
)
SUBJECT_TO = Texts(
    tr_lazy("subject to"),
    tr_lazy("A linear equality or inequality in the unknowns, such as x + y <= 2."),
)


@dataclass(frozen=True)
class Constraints(Modifier):
    """Constraints confine the unknowns. They are in the data's own units, even if standardised."""

    title = tr_lazy("Constraints")
    help = tr_lazy("Keep the unknowns non-negative, or give other bounds and linear constraints.")

    bounds: tuple[str, ...] = setting(BOUNDS, ())
    subject_to: tuple[str, ...] = setting(SUBJECT_TO, ())

    @classmethod
    @override
    def obstacle(cls, problem: Problem) -> str | None:
        if terms_of(problem).has_second_derivatives:
            return None
        return tr("Constraints need second derivatives to find x*, and this problem gives none.")

    @classmethod
    @override
    def suited_to(cls, problem: Problem) -> Self:
        return cls(bounds=("0, inf",))

    @override
    def apply(self, problem: Problem, progress: Progress) -> Problem:
        terms, names = terms_of(problem), problem.names
        notices, fit = terms.notices, terms.smooth.fit
        if fit and fit.centres is not None:
            notices += (tr_lazy("The constraints are on the coefficients of the centred form."),)
            if fit.data.degree == 1:  # centring leaves each slope as it is
                names = fit.data.names
        typed = read_bounds(self.bounds, names, terms.penalised)
        typed += read_relations(self.subject_to, names)
        if not typed:
            return problem
        feasible = FeasibleSet(typed, problem.size, problem.reported)
        return composed(problem, feasible=feasible, notices=notices)
