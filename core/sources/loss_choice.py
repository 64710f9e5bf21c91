"""Lets the user choose the loss that is summed over the data's rows."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from typing_extensions import override

from descent_lab.core.basics.errors import InputError
from descent_lab.core.basics.language import tr, tr_lazy
from descent_lab.core.basics.notation import number
from descent_lab.core.basics.settings import nested
from descent_lab.core.files.choice import Choice
from descent_lab.core.files.predictors import coding_notice, has_two_values
from descent_lab.core.files.workspace import Workspace
from descent_lab.core.problems.loss import SQUARED, Huber, Logistic, Loss
from descent_lab.core.problems.observations import Observations
from descent_lab.core.problems.problem import Problem
from descent_lab.core.sources.modifier import DataModifier, Suggestion

_MAX_SCANNED = 50_000
"""Longer columns of words would hold up the window, which asks for suggestions."""


@dataclass(frozen=True)
class LossChoice(DataModifier):
    """Replaces the square by Huber's loss, or by the cross-entropy."""

    title = tr_lazy("Loss")
    help = tr_lazy("Resist outliers with Huber's loss, or tell two classes apart with logistic.")
    loss: Loss = nested(  # noqa: RUF009 (it declares a field)
        tr_lazy("loss"),
        tr_lazy("What is summed over the rows: squared, huber, or logistic for a b of two values."),
        {kind.name: kind for kind in (Loss, Huber, Logistic)},
        Loss.name,
    )

    @classmethod
    @override
    def suited_to(cls, problem: Problem) -> Self:
        return cls(loss=Logistic() if _has_classes(problem) else Huber())

    @classmethod
    @override
    def suggestion(cls, problem: Problem) -> Suggestion | None:
        design = problem.design
        if not (design and design.system and design.data.loss == SQUARED and design.is_model):
            return None
        other = "" if _has_classes(problem) else _passed_over_classes(problem)
        if not (other or _has_classes(problem)):
            return None
        reason = tr("{name} has only two values.", name=other or design.data.target_name)
        return Suggestion(reason, tr("Use logistic regression"), cls(loss=Logistic()), other)

    @override
    def solver(self, otherwise: str) -> str:
        return otherwise if self.loss.is_of_residuals else "steepest-descent"

    @override
    def slider_ends(self, key: str, problem: Problem) -> tuple[float, float] | None:
        if key != "threshold" or (data := problem.observations) is None:
            return None
        if system := problem.linear:
            residuals = system.a @ system.exact.x - system.b
        else:  # a curve's own residuals change with δ, so those of a level line stand in
            residuals = data.weighted(data.b - np.median(data.b))
        widest = float(np.abs(residuals).max()) or 1.0
        return 1e-3 * widest, 1.1 * widest

    @override
    def automatic(self, key: str, problem: Problem) -> float | None:
        settled = problem.observations.loss if problem.observations else None
        is_open = key == "threshold" and self.loss == Huber()
        return settled.threshold if is_open and settled and settled.is_robust else None

    @override
    def choose(self, choice: Choice, workspace: Workspace, aside: tuple[str, ...]) -> Choice:
        """Take the last column for b if it has two values, or else the only one that has."""
        if self.loss.is_of_residuals or choice.target:
            return choice
        columns = [
            variable
            for variable in workspace.variables.values()
            if variable.table and variable.name not in (*aside, *choice.matrix)
        ]
        if columns and has_two_values(columns[-1]):
            return replace(choice, target=columns[-1].name)
        suiting = list(filter(has_two_values, columns))
        return replace(choice, target=suiting[0].name) if len(suiting) == 1 else choice

    @override
    def shape(self, data: Observations) -> Observations:
        return replace(data if self.loss.is_of_residuals else _as_classes(data), loss=self.loss)


def _has_classes(problem: Problem) -> bool:
    """Say whether a problem fits a response of two values, and would suit logistic regression."""
    data = problem.observations
    if data is None or data.has_sigma or len(data.b) < 3:
        return False
    low, high = data.b.min(), data.b.max()
    return bool(low < high and ((data.b == low) | (data.b == high)).all())


def _passed_over_classes(problem: Problem) -> str:
    """Name a table's last column, if it holds two words and is unused for not being numbers."""
    if problem.origin is None:
        return ""
    workspace, choice = problem.origin
    target = workspace.variables.get(choice.target)
    columns = workspace.members(target.table) if target else []
    if len(columns) < 2 or columns[-2].name != choice.target:
        return ""
    last = columns[-1]
    is_unused = last.kind == "text" and last.name not in choice.matrix
    return last.name if is_unused and last.rows <= _MAX_SCANNED and has_two_values(last) else ""


def _as_classes(data: Observations) -> Observations:
    """Return the observations with b as 0 for its lower value, and 1 for its higher."""
    if data.has_sigma:
        raise InputError(tr("A class has no uncertainty σ. Logistic regression takes weights."))
    values = np.unique(np.append(data.b, data.held_out.b if data.held_out else []))
    if len(values) != 2:
        message = tr(
            "Logistic regression needs a b with two values, and {name} has {count:,}.",
            name=data.target_name,
            count=len(values),
        )
        raise InputError(message)
    low, high = (number(value, 15) for value in values)
    if not np.ptp(data.b):
        raise InputError(tr("Every row of one class is held out. Hold out fewer, or others."))

    def coded(rows: Observations) -> Observations:
        return replace(
            rows,
            b=np.select([rows.b == value for value in values], [0.0, 1.0], np.nan),
            held_out=rows.held_out and coded(rows.held_out),
            out_of_range=rows.out_of_range and coded(rows.out_of_range),
        )

    classes = replace(coded(data), levels=data.levels or (low, high))
    if values.tolist() == [0, 1]:
        return classes
    return classes.with_notice(coding_notice(data.target_name, low, high))
