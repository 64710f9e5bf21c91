"""Works out functions of a fit's estimates, such as a half-life, with their standard errors."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from descent_lab.core.basics.arrays import Array
from descent_lab.core.basics.errors import InputError
from descent_lab.core.basics.language import tr
from descent_lab.core.basics.settings import at_equals
from descent_lab.core.exact.estimates import Estimates
from descent_lab.core.formula.names import levels_named, values_by_place, with_raised_powers
from descent_lab.core.formula.parser import parse_side
from descent_lab.core.formula.program import Program
from descent_lab.core.formula.terms import derivative
from descent_lab.core.formula.tokens import Kind, tokenise
from descent_lab.core.problems.design import Design


class Derived(NamedTuple):
    """Either is NaN where it is undefined."""

    value: float
    standard_error: float


@np.errstate(all="ignore")
def derive(
    design: Design, x: Array, found: Estimates | None = None
) -> tuple[dict[str, Derived], dict[str, InputError]]:
    """Work out the data's derivations at x. Each may use the parameters and those before it.

    Those that don't suit the model come apart, with the reason, so that none holds up a new model.
    """
    model, derived, faults = design.data.typed_model, {}, {}
    held = model.held if model else {}
    names, values = [*design.names, *held], [*design.reported(x), *held.values()]
    gradients = np.eye(len(names), len(x))
    for name, text in _definitions(design.data.derivations, design):
        try:
            if name in names:
                taken = tr("{name} is taken: give the derived value another name.", name=name)
                raise InputError(taken)
            value, slopes = _evaluated(text, names, values, next(iter(design.data.groups), ""))
        except InputError as error:
            faults[name] = error
            continue
        gradient = slopes[slopes != 0] @ gradients[slopes != 0]  # an unused one may be NaN
        derived[name] = Derived(value, found.error_of(gradient) if found else np.nan)
        names, values = [*names, name], [*values, value]
        gradients = np.vstack([gradients, gradient])
    return derived, faults


def _evaluated(text: str, names: list[str], values: list[float], group: str) -> tuple[float, Array]:
    """Return a formula's value, and its slope in each name."""
    used = list(dict.fromkeys(t.text for t in tokenise(text, names) if t.kind is Kind.NAME))
    for typed in used:
        if levels := levels_named(typed, names):
            message = tr(
                "{name} has a value for each level. Write {one} for one, or {each} for each.",
                name=typed,
                one=levels[0],
                each=f"{typed}[{group}]",
            )
            raise InputError(message)
    places = list(values_by_place(dict.fromkeys(used, 0), names))
    term = parse_side(text, names).term
    program = Program([term, *(derivative(term, each) for each in used)], used, term)
    value, *slopes = program.broadcast(*(values[j] for j in places))
    return float(value), np.bincount(np.array(places, int), slopes, len(names)).astype(float)


def _definitions(texts: Sequence[str], design: Design) -> Iterator[tuple[str, str]]:
    """Split each at its equals sign. One in k[drug] gives a definition for each level."""
    for text in texts:
        name, _, formula = at_equals(text)
        if not (name and formula):
            message = tr("“{typed}” needs a name and a formula, as in half = log(2)/k.", typed=text)
            raise InputError(message)
        found = [(name, with_raised_powers(formula, design.names))]
        for column, levels in design.data.groups.items():
            if (index := f"[{column}]") in formula:
                found = [
                    (f"{left.replace(index, '')}[{level}]", right.replace(index, f"[{level}]"))
                    for left, right in found
                    for level in levels
                ]
        yield from found
