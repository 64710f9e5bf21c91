"""Names the roles that a column can have, and changes a choice to give it one."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from enum import Enum

from descent_lab.core.basics.errors import InputError
from descent_lab.core.basics.language import Words, tr_lazy
from descent_lab.core.experiment.description import Experiment
from descent_lab.core.files.choice import Choice
from descent_lab.core.files.workspace import Workspace
from descent_lab.core.sources.modifier import find
from descent_lab.core.sources.weights import Uncertainties, Weighting, Weights


class Role(Enum):
    """A role has a sign, which is all that shows until a column takes it, and a name."""

    PREDICTOR = "A", tr_lazy("predictor")
    RESPONSE = "b", tr_lazy("response")
    WEIGHT = "w", tr_lazy("weight")
    SIGMA = "σ", tr_lazy("error σ")
    UNUSED = "–", tr_lazy("unused")

    def __init__(self, sign: str, words: Words) -> None:
        self.sign, self.words = sign, words


WEIGHTINGS: dict[Role, type[Weighting]] = {Role.WEIGHT: Weights, Role.SIGMA: Uncertainties}
"""The roles that are modifiers. A header shows their buttons only where a column has one."""


def weighting_roles(experiment: Experiment, workspace: Workspace) -> dict[str, Role]:
    """Return the role of the column that weights the rows, by its name, if there is one."""
    found: dict[str, Role] = {}
    for role, kind in WEIGHTINGS.items():
        if weighting := find(kind, experiment.modifiers):
            with suppress(InputError):
                found |= {workspace.find(name).name: role for name in weighting.columns}
    return found


def with_weighting(experiment: Experiment, name: str, role: Role) -> Experiment:
    """Return the experiment with its rows weighted by a column in this role, or else by none."""
    plain = experiment.without_modifier(Weighting)
    return plain.with_modifier(WEIGHTINGS[role].by(name)) if role in WEIGHTINGS else plain


def role_of(name: str, choice: Choice, weighting: Mapping[str, Role]) -> Role:
    if name in weighting:
        return weighting[name]
    if name == choice.target:
        return Role.RESPONSE
    is_in_a = name in choice.matrix or name.rpartition(":")[0] in choice.matrix
    return Role.PREDICTOR if is_in_a else Role.UNUSED


def with_role(name: str, role: Role, choice: Choice, workspace: Workspace) -> Choice:
    owner = name.rpartition(":")[0]
    if owner in choice.matrix:
        columns = tuple(column.name for column in workspace.members(owner))
        at = choice.matrix.index(owner)
        choice = replace(choice, matrix=choice.matrix[:at] + columns + choice.matrix[at + 1 :])
    own_columns = [other for other in choice.matrix if other.rpartition(":")[0] == name]
    before, changed = choice, choice.without(*own_columns)
    if role is Role.PREDICTOR:
        changed = changed.with_predictor(name)
    elif role is not Role.RESPONSE:
        changed = changed.without(name)
    elif choice.matrix == (name,) and choice.target in workspace.variables:
        changed = changed.with_target(name).with_predictor(choice.target)  # they change places
    else:
        changed = changed.with_target(name)
    if changed.matrix == before.matrix:
        return changed
    # Whether another kind of A wants an intercept is decided afresh.
    whole = [workspace.variables.get(other) for other in {*changed.matrix} ^ {*before.matrix}]
    is_same_kind = before.matrix and not any(v and not v.is_vector for v in whole)
    return replace(changed, degree=1, intercept=choice.intercept if is_same_kind else None)
