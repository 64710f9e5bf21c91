"""Shows what each λ would do: the path of x*, and the curves by which λ is chosen."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from PySide6.QtCore import QPointF, QRectF
from typing_extensions import override

from descent_lab.core.basics.arrays import Array, Indices, norms
from descent_lab.core.basics.errors import Progress
from descent_lab.core.basics.language import tr, tr_lazy
from descent_lab.core.basics.notation import number
from descent_lab.core.problems.problem import Composition, Problem, required
from descent_lab.core.sources.penalty import LASSO, RIDGE, Penalty
from descent_lab.core.sources.penalty_path import (
    PenaltyPath,
    Validation,
    cross_validate,
    has_scores,
    penalty_path,
    with_strength,
)
from descent_lab.gui.model.session import Session
from descent_lab.gui.model.view_state import Study
from descent_lab.gui.plotting.annotations import draw_handle, draw_label
from descent_lab.gui.plotting.layer import Layer
from descent_lab.gui.plotting.plot import Plot, Scales
from descent_lab.gui.plotting.scales import Frame, LogScale, Scale
from descent_lab.gui.plotting.strokes import DOTTED, STAR
from descent_lab.gui.views.panel import Panel

_MAX_LINES, _MAX_NAMED = 60, 12
_MAX_RULED_KNOTS = 30
_ROOM_ABOVE_BEST = 6
"""Coefficients may be this many times those at the least GCV, before they leave the view."""


@dataclass(frozen=True, eq=False)
class PenaltyPicture(ABC):
    """A picture shows one side of a penalty path, with the present λ marked."""

    path: PenaltyPath
    is_against_strength: ClassVar[bool] = True
    """Whether λ runs along its bottom."""

    @abstractmethod
    def scales(self, strength: float) -> Scales:
        """Return scales that hold the path and the present λ."""

    @abstractmethod
    def draw(self, layer: Layer, strength: float) -> None:
        """Draw it, where a λ of 0 means that there is no penalty yet."""

    def why_empty(self) -> str:
        if np.nan_to_num(self.path.sizes).any():
            return ""
        return tr("Every coefficient is zero, whatever λ is.")

    def strength_at(self, frame: Frame, where: QPointF) -> float:
        """Return the λ that a pixel stands for."""
        return frame.round_values_at(where)[0]

    def _across(self, strength: float) -> Scale:
        return LogScale.around([*self.path.strengths[[0, -1]], strength], 0.01, label="λ")

    def _at(self, strength: float, values: Array) -> float:
        """Return the value of a curve at one λ, or NaN beyond its ends."""
        logs = np.log(self.path.strengths)
        return float(np.interp(np.log(strength), logs, values, left=np.nan, right=np.nan))


@dataclass(frozen=True, eq=False)
class Coefficients(PenaltyPicture):
    """Has a line for each penalised coefficient, and a lasso's knots."""

    x: Array | None
    """x* at the present λ."""

    @property
    def _shown(self) -> Indices:
        """The coefficients that are drawn: all, or else those that matter longest."""
        path = self.path
        shares = np.nan_to_num(np.abs(path.solutions) / path.sizes[:, None], posinf=0)
        counted = np.flatnonzero(path.terms.penalised)
        return np.sort(counted[np.argsort(-shares.sum(axis=0)[counted])[:_MAX_LINES]])

    @override
    def scales(self, strength: float) -> Scales:
        path, shown = self.path, self._shown
        heights = path.solutions[:, shown]
        if path.scores and (best := path.least(path.scores.gcv)):
            # On an ill-posed problem the smallest λ would flatten all the rest.
            peaks = np.abs(heights).max(axis=1)
            usual = max(self._at(best, peaks), np.quantile(peaks[peaks > 0], 0.3))
            if peaks.max() > _ROOM_ABOVE_BEST**2 * usual:
                heights = heights[peaks <= _ROOM_ABOVE_BEST * usual]
        present = self.x[shown] if strength and self.x is not None else np.empty(0)
        design = path.terms.smooth.design
        is_standardised = design and design.scaling
        label = tr("standardised coefficient") if is_standardised else tr("coefficient")
        return self._across(strength), Scale.around([0, *heights.ravel(), *present], label=label)

    @override
    def draw(self, layer: Layer, strength: float) -> None:
        path, look, shown = self.path, layer.look, self._shown
        knots, is_named = [knot.strength for knot in path.knots], len(shown) <= _MAX_NAMED
        if len(knots) <= _MAX_RULED_KNOTS:
            for knot in knots:
                layer.vertical(knot, look.muted, style=DOTTED)
        colours = [look.colour(place) if is_named else look.accent for place in range(len(shown))]
        for index, colour in zip(shown, colours, strict=True):
            layer.line(path.strengths, path.solutions[:, index], colour, 1.8 if is_named else 1)
        layer.horizontal(0, look.muted)
        layer.points(np.array(knots), np.zeros(len(knots)), look.muted, 2.5)
        if strength and self.x is not None:
            layer.points(np.full(len(shown), strength), self.x[shown], look.ink, 6, STAR)
        if is_named:
            for index, colour in zip(shown, colours, strict=True):
                self._name(layer, index, colour)

    def _name(self, layer: Layer, index: int, colour: str) -> None:
        """Label a line at the first of a few places along it that has room."""
        path, labelled = self.path, len(layer.labelled)
        for fraction in np.arange(0.04, 0.9, 0.06):
            strength = layer.frame.x.value(fraction)
            height = self._at(strength, path.solutions[:, index])
            if height:
                draw_label(layer, path.terms.smooth.names[index], strength, height, colour, gap=1)
            if len(layer.labelled) > labelled:
                return


@dataclass(frozen=True, eq=False)
class Score(PenaltyPicture):
    """Has an estimate of the error on new rows against λ, with its least marked."""

    scores: Array
    label: str
    margins: Array | None = None

    @override
    def why_empty(self) -> str:
        return "" if (self.scores > 0).any() else tr("This error is zero or undefined for every λ.")

    @override
    def scales(self, strength: float) -> Scales:
        known = self.scores[self.scores > 0]
        # The greatest λ predicts next to nothing, and far worse than that is of no interest.
        heights = known[known <= 100 * known[-1]]
        scale = LogScale if heights.max() > 10 * heights.min() else Scale
        return self._across(strength), scale.around(heights, 0.12, label=self.label)

    @override
    def draw(self, layer: Layer, strength: float) -> None:
        strengths, look = self.path.strengths, layer.look
        if self.margins is not None:
            edge = np.r_[self.scores - self.margins, (self.scores + self.margins)[::-1]]
            edge = np.maximum(edge, layer.frame.y.value(0))
            layer.area(np.r_[strengths, strengths[::-1]], edge, look.grid)
        layer.line(strengths, self.scores, look.accent)
        best = required(self.path.least(self.scores))
        words = tr("least at λ = {value}", value=_roughly(best))
        _draw_advice(layer, words, best, self._at(best, self.scores))
        if strength:
            layer.marker(strength, self._at(strength, self.scores), look.ink, 10, STAR)


@dataclass(frozen=True, eq=False)
class LCurve(PenaltyPicture):
    """Has the size of x* against its residual. The corner balances the two."""

    is_against_strength = False

    @property
    def _points(self) -> tuple[Array, Array]:
        sizes = self.path.sizes
        return required(self.path.scores).residual_norms, np.where(sizes > 0, sizes, np.nan)

    @override
    def scales(self, strength: float) -> Scales:
        residuals, sizes = self._points
        label = "‖x‖₁" if self.path.key == "lasso" else "‖x‖"
        return LogScale.around(residuals, label="‖Ax − b‖"), LogScale.around(sizes, label=label)

    @override
    def draw(self, layer: Layer, strength: float) -> None:
        layer.line(*self._points, layer.look.accent)
        if corner := required(self.path.scores).corner:
            words = tr("corner at λ = {value}", value=_roughly(corner))
            _draw_advice(layer, words, *self._place(corner))
        if strength:
            x, y = self._place(strength)
            layer.marker(x, y, layer.look.ink, 10, STAR)

    @override
    def strength_at(self, frame: Frame, where: QPointF) -> float:
        offsets = frame.place(*self._points) - (where.x(), where.y())
        return float(self.path.strengths[np.nanargmin(norms(offsets))])

    def _place(self, strength: float) -> tuple[float, float]:
        residuals, sizes = self._points
        return self._at(strength, residuals), self._at(strength, sizes)


def _roughly(strength: float) -> str:
    return number(float(f"{strength:.2g}"))


def _draw_advice(layer: Layer, words: str, x: float, y: float) -> None:
    layer.marker(x, y, layer.look.paper, 5, edge=layer.look.accent)
    draw_label(layer, words, x, y)


_KEY, _PICTURE = "penalty-kind", "penalty-picture"
_SETTINGS = {"ridge": RIDGE, "lasso": LASSO}


def _smooth(problem: Problem) -> Problem:
    return problem.smooth


class PenaltyPlot(Plot):
    """Shows one picture of the path of x*. A click or a drag sets λ."""

    follows_step = False

    def __init__(self, session: Session) -> None:
        super().__init__(session.view_state, tr("x* and its errors for each λ"))
        self._session = session
        self._path: Study[PenaltyPath] = Study(self.view_state, self, _smooth)
        self._validation: Study[Validation] = Study(self.view_state, self, _smooth)
        for study in (self._path, self._validation):
            study.advanced.connect(self.refresh)

    @property
    def terms(self) -> Composition:
        return Composition.of(self.view_state.problem)

    def key_options(self) -> dict[str, str]:
        """Return the two penalties, with a lasso that is in use first."""
        keys = ("lasso", "ridge") if self.terms.lasso else ("ridge", "lasso")
        return {key: str(_SETTINGS[key].label) for key in keys}

    def picture_options(self) -> dict[str, str]:
        options, design = {"path": tr("Coefficients")}, self.terms.smooth.design
        if design and has_scores(self.terms):
            options |= {"l-curve": tr("L-curve"), "gcv": tr("GCV")}
            if len(design.data.b) > 1:
                options["validation"] = tr("Cross-validation")
            if design.data.held_out:
                options["test"] = tr("Test error")
        return options

    @property
    def key(self) -> str:
        """Return which λ is varied."""
        return self.view_state.chosen(_KEY, self.key_options())

    @property
    def strength(self) -> float:
        return float(getattr(self.terms, self.key))

    @property
    def _picture_name(self) -> str:
        return self.view_state.chosen(_PICTURE, self.picture_options())

    @override
    def placeholder_text(self) -> str:
        # Without the varied λ's own value, so that a drag does not start it all again.
        key = self.key
        terms = with_strength(self.terms, key, 0.0)
        others = self.view_state.result.experiment.without_modifier(Penalty).modifiers

        def follow(progress: Progress) -> Iterator[PenaltyPath]:
            yield penalty_path(terms, key, progress)

        path = self._path.get((key, terms.ridge, terms.lasso, others), follow)
        if path is None:
            return self._path.placeholder_text

        def validate(progress: Progress) -> Iterator[Validation]:
            yield cross_validate(path, progress)

        if self._picture_name == "validation" and not self._validation.get(path, validate):
            return self._validation.placeholder_text
        return self._picture.why_empty()

    @property
    def _picture(self) -> PenaltyPicture:
        path, reference = required(self._path.value), self.view_state.result.setup.reference
        match self._picture_name:
            case "l-curve":
                return LCurve(path)
            case "gcv":
                return Score(path, required(path.scores).gcv, tr("GCV"))
            case "validation":
                errors, margins, folds = required(self._validation.value)
                label = tr("mean squared error, {folds}-fold", folds=folds)
                return Score(path, errors, label, margins)
            case "test":
                errors = required(path.terms.smooth.design).measures(path.solutions)["test_error"]
                return Score(path, errors, tr("test error"))
        return Coefficients(path, reference.x if reference else None)

    @override
    def scales(self) -> Scales:
        return self._picture.scales(self.strength)

    @override
    def draw_still(self, layer: Layer) -> None:
        picture = self._picture
        if picture.is_against_strength and self.strength:
            draw_handle(layer, self.strength, self._apply)
            column = float(layer.frame.across(self.strength))
            layer.labelled.append(QRectF(column - 1, 0, 2, layer.frame.rect.bottom()))
        picture.draw(layer, self.strength)

    @override
    def facts(self) -> list[str]:
        return [f"λ = {number(self.strength, 4)}", *super().facts()]

    @override
    def press(self, frame: Frame, where: QPointF) -> bool:
        return True

    @override
    def drag(self, frame: Frame, where: QPointF, gesture: object) -> None:
        if self._path.value and not self.placeholder_text():
            self._apply(self._picture.strength_at(frame, where), gesture)

    def _apply(self, strength: float, gesture: object) -> None:
        if self._path.value is None:  # another path began during the drag
            return
        key, tried = self.key, self._path.value.strengths
        if self.strength:
            tried = np.append(tried, self.strength)
        value = _SETTINGS[key].rounded(float(np.clip(strength, tried.min(), tried.max())))
        self.view_state.choose(_KEY, key)
        self._session.edit(self._session.experiment.with_modifier_settings({key: value}), gesture)


class PenaltyView(Panel):
    name, title = "penalty", tr_lazy("Penalty")

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.plot = plot = PenaltyPlot(session)
        self.pictures = self.chooser(_PICTURE, tr("What to show"), plot.picture_options)
        self.keys = self.chooser(_KEY, tr("The penalty to vary"), plot.key_options)
        self.lay_out({plot: 1}, [self.pictures, self.keys])

    @override
    def caption(self) -> str:
        strength, reference = self.plot.strength, self.view_state.result.setup.reference
        if not strength:
            return ""
        if self.plot.key == "ridge" or reference is None:
            return f"λ = {number(strength, 4)}"
        penalised = self.plot.terms.penalised
        return tr(
            "λ = {value}, with {zeros:,} of {count:,} at zero",
            value=number(strength, 4),
            zeros=int(penalised @ (reference.x == 0)),
            count=int(penalised.sum()),
        )

    @override
    def hint(self) -> str:
        return tr("Drag to change λ.") if self.plot.strength else tr("Click to add this penalty.")
