"""Asking for functions of the estimates."""

from collections.abc import Mapping
from copy import copy
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from typing_extensions import override

from descent_lab.core.basics.errors import InputError, Progress
from descent_lab.core.basics.language import tr, tr_lazy
from descent_lab.core.basics.settings import Texts, setting
from descent_lab.core.problems.observations import Observations
from descent_lab.core.problems.problem import Problem, required
from descent_lab.core.references.derived import derive
from descent_lab.core.sources.modifier import DataModifier
from descent_lab.core.sources.renaming import Renaming, respelt


class _Definitions(Texts):
    @override
    def convert(self, value: Any) -> tuple[str, ...]:
        if isinstance(value, Mapping):
            value = [f"{name} = {formula}" for name, formula in value.items()]
        return super().convert(value)


def _faults(problem: Problem) -> dict[str, InputError]:
    return derive(required(problem.design), np.ones(problem.size))[1]


def _refuse_a_fault(given: "Derivations", problem: Problem) -> None:
    """Refuse a definition as it is typed. One that a later model has broken is only remarked on."""
    for error in _faults(problem).values():
        raise error


@dataclass(frozen=True)
class Derivations(DataModifier):
    """Named formulas in the unknowns, which `Fit.derived` works out. They leave f as it is."""

    title = tr_lazy("Derived values")
    help = tr_lazy("Work out a half-life, an area or the like, with its standard error.")
    derive: tuple[str, ...] = setting(
        _Definitions(
            tr_lazy("name = formula; …"),
            tr_lazy("A function of the unknowns, such as half = log(2)/k."),
            metavar="NAME=FORMULA",
            idle=_refuse_a_fault,
        ),
        (),
    )

    @override
    def renamed(self, names: Renaming, problem: Problem) -> Self:
        return replace(self, derive=tuple(respelt(text, names) for text in self.derive))

    @override
    def shape(self, data: Observations) -> Observations:
        return replace(data, derivations=self.derive)

    @override
    def apply(self, problem: Problem, progress: Progress) -> Problem:
        faults = [
            tr(
                "{name} can't be derived from this model. {reason}",
                name=name,
                reason=error.headline,
            )
            for name, error in _faults(problem).items()
        ]
        if not faults:
            return problem
        problem = copy(problem)
        problem.notices += tuple(faults)
        return problem
