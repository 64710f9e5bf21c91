"""Shows what each λ would do, with the present one as a line to drag."""

from collections.abc import Iterator

import numpy as np
from PySide6.QtCore import QPointF, QRectF
from typing_extensions import override

from descent_lab.core.basics.language import tr, tr_lazy
from descent_lab.core.basics.notation import number
from descent_lab.core.basics.progress import Progress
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
from descent_lab.gui.plotting.annotations import draw_handle
from descent_lab.gui.plotting.frame import Frame
from descent_lab.gui.plotting.layer import Layer
from descent_lab.gui.plotting.plot import Plot, Scales
from descent_lab.gui.views import penalty_pictures as pictures
from descent_lab.gui.views.panel import Panel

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
    def _terms(self) -> Composition:
        return Composition.of(self.view_state.problem)

    def key_options(self) -> dict[str, str]:
        """Return the two penalties, with a lasso that is in use first."""
        keys = ("lasso", "ridge") if self._terms.lasso else ("ridge", "lasso")
        return {key: str(_SETTINGS[key].label) for key in keys}

    def picture_options(self) -> dict[str, str]:
        options, design = {"path": tr("Coefficients")}, self._terms.smooth.design
        if design and has_scores(self._terms):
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
        return float(getattr(self._terms, self.key))

    @property
    def _picture_name(self) -> str:
        return self.view_state.chosen(_PICTURE, self.picture_options())

    @override
    def placeholder_text(self) -> str:
        # Without the varied λ's own value, so that a drag does not start it all again.
        key = self.key
        terms = with_strength(self._terms, key, 0.0)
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
    def _picture(self) -> pictures.PenaltyPicture:
        path, reference = required(self._path.value), self.view_state.result.setup.reference
        match self._picture_name:
            case "l-curve":
                return pictures.LCurve(path)
            case "gcv":
                return pictures.Score(path, required(path.scores).gcv, tr("GCV"))
            case "validation":
                errors, margins, folds = required(self._validation.value)
                label = tr("mean squared error, {folds}-fold", folds=folds)
                return pictures.Score(path, errors, label, margins)
            case "test":
                errors = required(path.terms.smooth.design).measures(path.solutions)["test_error"]
                return pictures.Score(path, errors, tr("test error"))
        return pictures.Coefficients(path, reference.x if reference else None)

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
    """Offers the coefficients' path and the ways to judge λ, one at a time."""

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
        penalised = Composition.of(self.view_state.problem).penalised
        return tr(
            "λ = {value}, with {zeros:,} of {count:,} at zero",
            value=number(strength, 4),
            zeros=int(penalised @ (reference.x == 0)),
            count=int(penalised.sum()),
        )

    @override
    def hint(self) -> str:
        return tr("Drag to change λ.") if self.plot.strength else tr("Click to add this penalty.")
