"""The columns by whose levels a model's unknowns differ, as `drug` in k[drug]."""

import re
from dataclasses import replace
from itertools import pairwise

import numpy as np

from descent_lab.core.basics.errors import InputError
from descent_lab.core.basics.language import tr
from descent_lab.core.files import predictors
from descent_lab.core.files.ambiguity import Ambiguity, Answer
from descent_lab.core.files.choice import Ambiguous, Choice
from descent_lab.core.files.workspace import Variable, Workspace
from descent_lab.core.formula.idioms import blanked, subscripts
from descent_lab.core.formula.names import without_unit
from descent_lab.core.formula.tokens import Kind, tokenise
from descent_lab.core.problems.observations import Observations
from descent_lab.core.sources.models import roles
from descent_lab.core.sources.models.equation import read_equation

_SPECIES = re.compile(r"(?:[A-Z][a-z]?\d*)+|.*[(/\[]\s*(?:[mµμunp]?M|[mµμun]?mol\b.*)[)\]]?")
"""A chemical formula such as S or NaOH, or any header with a molar unit."""


def grouping_columns(text: str, choice: Choice, workspace: Workspace) -> tuple[str, ...]:
    """Tell k[drug] from the product V[S], or ask. Words and `--categories` are always levels."""
    columns = roles.columns_of(workspace)
    formula = read_equation(text, columns).formula
    if not (found := subscripts(formula, columns)):
        return ()
    chosen = {workspace.find(name).name for name in choice.categories}
    rest = tokenise(blanked(formula, found), columns)
    named = {token.text for token in rest if token.kind is Kind.NAME}
    has_predictor = not named.isdisjoint([*columns, "x", "t"])
    has_bracketed = any(a.text == "[" and b.text in columns for a, b in pairwise(rest))
    groups = []
    for unknown, name, *_ in found:
        if columns[name].kind == "text" or (name in chosen and name not in named):
            groups.append(name)
        elif name in named or name.startswith("[") or has_bracketed or not _repeats(columns[name]):
            continue
        elif has_predictor and not _is_species(name):
            groups.append(name)
        elif has_predictor or (len(name) > 1 and not _is_species(name)):
            reason = tr(
                "{unknown}[{name}] could be one unknown for each level of {name}, or a product. "
                "For the product, write {unknown}*[{name}].",
                unknown=unknown,
                name=without_unit(name),
            )
            label = tr("Fit one for each level of {name}", name=name)
            answer = Answer(label, {"categories": name})
            raise Ambiguous(Ambiguity(reason, (answer,)), workspace)
    for name in named.intersection(groups):
        raise InputError(tr("{name} holds levels, so it can only stand in brackets.", name=name))
    return tuple(dict.fromkeys(groups))


def _is_species(name: str) -> bool:
    return bool(_SPECIES.fullmatch(name) or _SPECIES.fullmatch(without_unit(name)))


def _repeats(column: Variable) -> bool:
    try:
        return 1 < len(predictors.levels_of(column)[0]) <= column.rows / 2
    except InputError:  # there are far too many
        return False


def with_levels_in_use(data: Observations) -> Observations:
    """Forget the levels that no fitted row has, and number the rest afresh."""
    used = {name: np.unique(data.aside[name].astype(int)) for name in data.groups}
    groups = {name: tuple(data.groups[name][j] for j in used[name]) for name in used}

    def renumbered(rows: Observations) -> Observations:
        for name, numbers in used.items():
            rows = rows.taking(np.flatnonzero(np.isin(rows.aside[name].astype(int), numbers)))
            places = np.searchsorted(numbers, rows.aside[name].astype(int)).astype(float)
            rows = replace(rows, aside={**rows.aside, name: places}, is_editable=False)
        return replace(rows, groups=groups)

    outside = data.out_of_range and renumbered(data.out_of_range)
    return replace(renumbered(data), out_of_range=outside)
