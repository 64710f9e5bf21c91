"""Lets the user fit a typed model to the data, in place of its plain columns."""

from copy import copy
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from typing_extensions import override

from descent_lab.core.basics.arrays import constant_columns
from descent_lab.core.basics.errors import InputError, Progress
from descent_lab.core.basics.language import half_width, tr, tr_lazy
from descent_lab.core.basics.notation import listed, number
from descent_lab.core.basics.settings import NamedValues, Pairs, Switch, Text, setting
from descent_lab.core.exact.estimates import Covariance
from descent_lab.core.files.choice import Choice
from descent_lab.core.files.workspace import Workspace
from descent_lab.core.formula import idioms, latex
from descent_lab.core.formula.idioms import blanked, subscripts
from descent_lab.core.formula.names import known_spellings, plain_name, without_unit
from descent_lab.core.formula.parser import Expression, parse
from descent_lab.core.formula.program import Program
from descent_lab.core.formula.terms import Term, derivative
from descent_lab.core.problems.design import Design
from descent_lab.core.problems.fitting import Fitting
from descent_lab.core.problems.model import Model
from descent_lab.core.problems.observations import Observations, Reading
from descent_lab.core.problems.problem import Problem, required
from descent_lab.core.references.determinacy import undetermined
from descent_lab.core.references.finding import tuned
from descent_lab.core.sources.models import roles
from descent_lab.core.sources.models.common_models import COMMON_MODELS
from descent_lab.core.sources.models.equation import Equation, read_equation
from descent_lab.core.sources.models.levels import grouping_columns, with_levels_in_use
from descent_lab.core.sources.models.refusals import distant_origin, refuse_distant_origin
from descent_lab.core.sources.modifier import NOT_STANDARDISED, DataModifier
from descent_lab.core.sources.renaming import Renaming, renamed_pairs
from descent_lab.core.sources.weights import STRETCH


def _names_a_weight(typed: "TypedModel", problem: Problem) -> str | None:
    """Find a name in the model that could mean an unknown, or the column that weights the rows."""
    data, workspace = required(problem.observations), required(problem.origin).workspace
    if typed.common_name in COMMON_MODELS:
        return None
    model = required(data.typed_model)
    columns = map(workspace.find, data.aside.keys() - {STRETCH, *data.groups})
    # An array that Python gave as sigma is named by its keyword, and not by the user.
    named = [v.name for v in columns if v.file not in ("weights.npy", "sigma.npy")]
    spellings = known_spellings([*named, *map(without_unit, named)])
    for name in filter(spellings.__contains__, (*model.parameters, *model.columns)):
        return tr(
            "The model names {name}, which is also the column of weights or σ. If that is an "
            "unknown, call it something else. If it is data, weight by a copy of the column.",
            name=plain_name(name),
        )
    return None


def _needs_no_search(typed: "TypedModel", problem: Problem) -> str | None:
    return None if problem.curve else tr("A linear model is solved exactly, with no search.")


@dataclass(frozen=True)
class TypedModel(DataModifier):
    """A typed model is fitted to b. One that is linear in its unknowns is plain least squares."""

    title = tr_lazy("Model")
    help = tr_lazy("Fit a curve, such as a·exp(−kt) + c.")
    model: str = setting(
        Text(
            tr_lazy("formula"),
            tr_lazy(
                "A formula such as a*exp(-k*t) + c. Names that are columns are data, "
                "and the others are unknowns."
            ),
            idle=_names_a_weight,
        ),
        "",
    )
    fixed: Pairs = setting(  # noqa: RUF009 (it declares a field)
        NamedValues("", tr_lazy("Names of the model or the formula to hold, as in c=0.")), ()
    )
    long_search: bool = setting(
        Switch(
            tr_lazy("Search longer"),
            tr_lazy("Seek the model's best fit in more rounds, on more rows."),
            idle=_needs_no_search,
        ),
        False,
    )

    @classmethod
    @override
    def obstacle(cls, problem: Problem) -> str | None:
        if problem.observations and not predictors_of(problem):
            return tr("A model needs columns of numbers to read.")
        return super().obstacle(problem)

    @classmethod
    @override
    def suited_to(cls, problem: Problem) -> Self:
        return cls(common_formula("exponential", problem))

    @override
    def solver(self, otherwise: str) -> str:
        return "levenberg-marquardt"

    @override
    def renamed(self, names: Renaming, problem: Problem) -> Self:
        return replace(self, fixed=renamed_pairs(self.fixed, names))

    @override
    def groups(self, choice: Choice, workspace: Workspace) -> tuple[str, ...]:
        return grouping_columns(self.model, choice, workspace)

    @override
    def choose(self, choice: Choice, workspace: Workspace, aside: tuple[str, ...]) -> Choice:
        if self.fixed and not self.model.strip():
            raise InputError(tr("--fixed holds parameters of a model, and there is no model."))
        if self.long_search and not self.model.strip():
            raise InputError(tr("--long-search seeks a model's best fit, and there is no model."))
        if not self.model.strip():
            raise InputError(tr("Type a model, such as a*exp(-k*t) + c."))
        choice = replace(choice, degree=1)
        if self.common_name in COMMON_MODELS:
            return choice
        plain = blanked(self.model, subscripts(self.model, self.groups(choice, workspace)))
        return roles.choice_for(plain, choice, workspace, aside)

    @override
    def shape(self, data: Observations) -> Observations:
        first = 1 if data.adds_intercept else 0
        names = data.names[first:]
        if not isinstance(data.a, np.ndarray) or data.is_complex:
            raise InputError(tr("A model needs columns of real numbers to read."))
        data = with_levels_in_use(data)
        equation = read_equation(self._text_for(names, data), [*names, data.target_name])
        headed = (_headed(name, data) for name in names)
        plain = blanked(equation.formula, subscripts(equation.formula, data.groups))
        called = roles.stand_ins(equation._replace(formula=plain), names)
        headers = dict(zip(called, headed, strict=True))
        called = list(headers)
        angles = [name for name in called if idioms.is_in_degrees(headers[name])]
        is_angle = idioms.is_in_degrees(target := _headed(data.target_name, data))
        gives_degrees = is_angle and not equation.transform
        held = dict(self.fixed)
        model = Model(
            equation.formula, called, held, angles, gives_degrees, self.long_search, data.groups
        )
        places = [called.index(name) for name in model.columns if name not in data.groups]
        if not places:
            raise InputError(roles.reads_nothing(model.parameters, names))
        headers |= {name: name for name in data.groups}
        reading = _reading(model, equation, headers, target)

        def modelled(rows: Observations, is_fitted: bool) -> Observations:
            rows = _defined(_transformed(rows, equation), equation.left, is_fitted)
            read = np.asarray(rows.a)[:, [first + place for place in places]]
            rows = replace(
                rows,
                a=np.column_stack([read, *(rows.aside[name] for name in rows.groups)]),
                names=model.columns,
                has_intercept=False,
                adds_intercept=False,
                predictor=read[:, 0] if len(places) == 1 else None,
                predictor_name=names[places[0]] if len(places) == 1 else "",
                model=_statement(model, rows.target_name, reading),
                reading=reading,
                typed_model=model,
                spares_constant=False,
            )
            if not model.is_linear:
                return rows
            return _defined(_as_columns(rows, model), model.text.strip(), is_fitted)

        outside = data.out_of_range and modelled(data.out_of_range, False)
        outside = outside if outside and len(outside.b) else None
        return replace(modelled(data, True), out_of_range=outside)

    @override
    def pose(self, data: Observations, standardise: bool, progress: Progress) -> Problem | None:
        model = required(data.typed_model)
        if model.is_linear:
            return None
        if not data.loss.is_of_residuals:
            raise InputError(
                tr("Logistic regression needs a model that is linear in its unknowns.")
            )
        refuse_distant_origin(self.model, model, data, progress)
        if standardise:
            data = data.with_notice(NOT_STANDARDISED)
        return Fitting(tuned(Design.of(data), progress))

    @override
    def apply(self, problem: Problem, progress: Progress) -> Problem:
        """Name the terms of a linear model that the data can't tell apart."""
        exact = problem.linear.exact if problem.linear else None
        if exact is None or exact.rank == problem.size or not (spread := Covariance.of(exact)):
            return problem
        is_lost = np.isnan(spread.deviations(problem.reported(np.eye(problem.size)).T))
        named = copy(problem)
        named.notices += (undetermined([problem.names[j] for j in np.flatnonzero(is_lost)]),)
        return named if is_lost.any() else problem

    @property
    def common_name(self) -> str:
        """Return the text as the name of a common model would be spelt."""
        return "-".join(self.model.lower().split())

    def _text_for(self, names: tuple[str, ...], data: Observations) -> str:
        if (common := COMMON_MODELS.get(self.common_name)) is None:
            return self.model
        if len(names) > 1:
            message = tr(
                "“{model}” is a curve in one predictor, and there are {names}. "
                "Choose one, or type the formula.",
                model=self.model,
                names=listed(names),
            )
            raise InputError(message)
        return common.written_in(names[0], [*names, data.target_name])


def predictors_of(problem: Problem) -> list[str]:
    """List the columns that a model of this problem's data could read, the chosen ones first."""
    workspace, choice = required(problem.origin)
    rows, columns = workspace.find(choice.matrix[0]).rows, roles.columns_of(workspace).values()
    names = [v.name for v in columns if v.kind != "text" and v.rows == rows]
    names = [name for name in names if name != choice.target]
    return sorted(names, key=lambda name: name not in choice.matrix)


def common_formula(name: str, problem: Problem) -> str:
    """Write one of the common models in a problem's first predictor."""
    columns = roles.columns_of(required(problem.origin).workspace)
    predictor = predictors_of(problem)[0]
    values = columns[predictor].values
    is_real = isinstance(values, np.ndarray) and np.isrealobj(values)
    origin = distant_origin(values) if is_real else 0
    return COMMON_MODELS[name].written_in(predictor, columns, origin)


def read_as_model(problem: Problem, text: str) -> Expression:
    """Read a formula as it would be read in place of a problem's model."""
    if (name := TypedModel(text).common_name) in COMMON_MODELS:
        text = common_formula(name, problem)
    workspace, choice = required(problem.origin)
    columns = roles.columns_of(workspace)
    equation = read_equation(text, columns)
    plain = blanked(equation.formula, subscripts(equation.formula, columns))
    called = roles.stand_ins(equation._replace(formula=plain), choice.matrix)
    return parse(plain, {*columns, *called})


def _headed(name: str, data: Observations) -> str:
    """Return a column's name with its unit, which may have stood in a row of its own."""
    has_unit = name in data.units and without_unit(name) == half_width(name)
    return f"{name} ({data.units[name]})" if has_unit else name


def _reading(model: Model, equation: Equation, headers: dict[str, str], target: str) -> Reading:
    left, clauses = equation.transform, list(model.readings)
    is_in_degrees = model.is_in_degrees
    if left:
        clauses += idioms.readings(equation.left, left.known, is_e_free=False)
        is_in_degrees |= _left_term(equation, target) is not left.term
    if is_in_degrees:
        clauses.append(tr("angles are in degrees"))
    elif any(map(idioms.is_in_degrees, headers.values())) and idioms.has_waves(model.term):
        clauses.append(tr("angles are converted only as typed"))
    called = {name: headers[name] for name in model.columns}
    called |= dict.fromkeys(left.known if left else (), target)
    clauses = [
        tr("{typed} is {meaning}", typed=plain_name(name), meaning=without_unit(header))
        for name, header in called.items()
        if name not in (header, without_unit(header).rstrip("."))
    ] + clauses
    markup = left.markup if left else latex.column(without_unit(target))
    data = tuple(headers[name] for name in model.columns)
    return Reading(f"{markup} = {model.markup}", data, tuple(dict.fromkeys(clauses)))


def _statement(model: Model, target: str, reading: Reading) -> str:
    said = tr(
        "{fit}, with unknowns {names} and data {columns}",
        fit=f"{target} = {model.text.strip()}",
        names=", ".join(model.names),
        columns=", ".join(reading.columns),
    )
    if held := ", ".join(f"{name} = {number(value)}" for name, value in model.held.items()):
        said = tr("{model}, holding {held}", model=said, held=held)
    if reading.clauses:
        said = tr("{model}, where {clauses}", model=said, clauses=listed(reading.clauses, 12))
    return said


def _left_term(equation: Equation, target: str) -> Term:
    left = required(equation.transform)
    return idioms.taking_degrees(left.term, left.known if idioms.is_in_degrees(target) else ())


def _transformed(data: Observations, equation: Equation) -> Observations:
    """Return the observations with the function of b that stands left of the equals sign."""
    if equation.transform is None:
        return data
    term, names = _left_term(equation, _headed(data.target_name, data)), equation.transform.known
    b, slope = Program([term, derivative(term, names[0])], names, term).broadcast(data.b).T.copy()
    aside = {**data.aside, STRETCH: np.abs(slope)}
    return replace(data, b=b, target_name=equation.left, aside=aside, is_editable=False)


def _as_columns(data: Observations, model: Model) -> Observations:
    """Return the A and b of a model that is linear in its unknowns."""
    known, a = model.terms_at(np.asarray(data.a))
    has_constant = len(a) > 0 and len(constant_columns(a)) > 0
    data = replace(data, a=np.asfortranarray(a), names=model.names, has_intercept=has_constant)
    if not known.any():
        return data
    name = tr("{name} less the known terms", name=data.target_name)
    return replace(data, b=data.b - known, target_name=name, is_editable=False)


def _defined(data: Observations, formula: str, is_fitted: bool) -> Observations:
    """Refuse a row to fit on which a formula had no value, and drop any that is only drawn."""
    is_defined = np.isfinite(data.b) & np.isfinite(np.asarray(data.a)).all(axis=1)
    if not is_fitted:
        return data.taking(np.flatnonzero(is_defined))
    for point in np.flatnonzero(~is_defined)[:1]:
        message = tr(
            "{formula} has no value in row {row:,}. Change it, or leave the row out.",
            formula=formula,
            row=data.row_numbers[point],
        )
        raise InputError(message)
    return data
