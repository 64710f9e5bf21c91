"""Shows what a classifier decides over two features, and where it is wrong."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from PySide6.QtGui import QColor
from typing_extensions import override

from descent_lab.core.basics.arrays import Array, Indices
from descent_lab.core.basics.language import tr, tr_lazy
from descent_lab.core.basics.notation import percent
from descent_lab.core.files.naming import excerpt
from descent_lab.core.problems.classifier import Classifier
from descent_lab.core.problems.problem import required
from descent_lab.gui.model.session import Session
from descent_lab.gui.model.view_state import ViewState
from descent_lab.gui.plotting.images import draw_backdrop
from descent_lab.gui.plotting.layer import Layer
from descent_lab.gui.plotting.legend import Key, draw_legend
from descent_lab.gui.plotting.plot import Plot, Scales
from descent_lab.gui.plotting.runs import gliding_x, selected_x, styled_runs
from descent_lab.gui.plotting.scales import Scale
from descent_lab.gui.plotting.strokes import DASHED, symbol_of
from descent_lab.gui.style.look import Look, mix
from descent_lab.gui.views.fit_plot import FitPlot
from descent_lab.gui.views.panel import Panel
from descent_lab.gui.widgets.fields import Dropdown

_FEATURES = "features"
_GRID, _MAX_SHOWN = 110, 400


def _classifier(view_state: ViewState) -> Classifier:
    return required(view_state.problem.classifier)


def _feature_options(view_state: ViewState) -> dict[str, str]:
    classifier = _classifier(view_state)
    names = [name.partition(" (")[0] for name in classifier.feature_names]
    return {f"{i},{j}": f"{names[i]} × {names[j]}" for i, j in classifier.pairs()}


def chosen_features(view_state: ViewState) -> tuple[int, int]:
    """Return the indices of the features that run across and up, in all of a classifier's views."""
    first, second = view_state.chosen(_FEATURES, _feature_options(view_state)).split(",")
    return int(first), int(second)


def feature_scales(view_state: ViewState) -> Scales:
    classifier = _classifier(view_state)
    across, up = (
        Scale.around(classifier.features[:, index], label=classifier.feature_names[index])
        for index in chosen_features(view_state)
    )
    return across, up


def feature_chooser(view: Panel) -> Dropdown:
    options = partial(_feature_options, view.view_state)
    return view.chooser(_FEATURES, tr("The two features to plot"), options)


class Boundaries:
    """The log odds are linear over a plot, so those at its corners place every boundary."""

    def __init__(self, layer: Layer, view_state: ViewState, pair: tuple[int, int]) -> None:
        self._layer, self._view_state = layer, view_state
        self._classifier = _classifier(view_state)
        (left, right), (bottom, top) = layer.frame.x.spaced(2), layer.frame.y.spaced(2)
        self._corners = np.array([(left, bottom), (right, bottom), (right, top), (left, top)])
        self._features = self._classifier.completed(pair, self._corners)

    def tint_sides(self, tints: Sequence[QColor]) -> None:
        """Tint each side of the selected run's boundary by its class, paler where unsure."""
        entry, start = self._view_state.selected, self._view_state.result.setup.start
        x, sure = gliding_x(self._view_state, entry) if entry else start, np.log(9)
        pale = [mix(self._layer.look.paper, tint.name(), 0.4) for tint in tints]
        self._layer.area(self._corners[:, 0], self._corners[:, 1], tints[0])
        for level, tint in zip((-sure, 0, sure), (*pale, tints[1]), strict=True):
            if len(side := self._cut(x, level)[0]):
                self._layer.area(side[:, 0], side[:, 1], tint)

    def draw_lines(self) -> list[Key]:
        """Draw each run's boundary with the exact one dashed on top, and return that one's key."""
        layer, reference = self._layer, self._view_state.result.setup.reference
        for run in styled_runs(self._view_state, layer.look):
            _, ends = self._cut(gliding_x(self._view_state, run.entry))
            layer.line(ends[:, 0], ends[:, 1], run.colour, run.width + 0.4)
        if reference is None:
            return []
        _, ends = self._cut(reference.x)
        layer.line(ends[:, 0], ends[:, 1], layer.look.ink, 1.4, DASHED)
        return [Key(tr("exact boundary"), layer.look.ink, style=DASHED)]

    @np.errstate(all="ignore")
    def _cut(self, x: Array, level: float = 0) -> tuple[Array, Array]:
        """Return the polygon in which the log odds exceed a level, and its edge's two ends."""
        odds, side, ends = self._classifier.log_odds(x, self._features) - level, [], []
        for this, following in ((0, 1), (1, 2), (2, 3), (3, 0)):
            corner = self._corners[this]
            if odds[this] > 0:
                side.append(corner)
            if (odds[this] > 0) != (odds[following] > 0):
                share = odds[this] / (odds[this] - odds[following])
                ends.append(corner + share * (self._corners[following] - corner))
                side.append(ends[-1])
        return np.reshape(side, (-1, 2)), np.reshape(ends, (-1, 2))


def _shown_rows(classifier: Classifier) -> Indices:
    """Return as many samples as can be moved in every frame, the same ones each time."""
    count = len(classifier.labels)
    if count <= _MAX_SHOWN:
        return np.arange(count)
    return np.random.default_rng(0).choice(count, _MAX_SHOWN, replace=False)


def _class_keys(classifier: Classifier, look: Look) -> list[Key]:
    """Return each class's key, in colours other than those of the first two runs."""
    return [
        Key(name, look.colour((6, 4, 2)[index % 3]), symbol_of(index))
        for index, name in enumerate(classifier.class_names)
    ]


class RegionsPlot(Plot):
    """Shows the samples over two features, on the class that is predicted there."""

    has_grid = False
    shows_iterates = True

    @property
    def glides(self) -> bool:  # type: ignore[override]
        """Tell whether there are straight boundaries, which are cheap to move between steps."""
        return self.view_state.problem.design is not None

    @override
    def placeholder_text(self) -> str:
        has_pairs = _feature_options(self.view_state)
        return "" if has_pairs else tr("A has no columns that can be drawn.")

    @override
    def scales(self) -> Scales:
        return feature_scales(self.view_state)

    @override
    def draw_moving(self, layer: Layer) -> None:
        classifier, look, x = _classifier(self.view_state), layer.look, selected_x(self.view_state)
        keys, shown = _class_keys(classifier, look), _shown_rows(classifier)
        pair = chosen_features(self.view_state)
        (xs, ys), labels = classifier.features[shown][:, pair].T, classifier.labels[shown]
        tints = [mix(look.paper, str(key.colour), 0.2) for key in keys]
        if self.glides:
            boundaries = Boundaries(layer, self.view_state, pair)
            boundaries.tint_sides(tints)
        else:
            frame = layer.frame
            across, up = (scale.spaced(2 * _GRID + 1)[1::2] for scale in (frame.x, frame.y))
            cells = np.array([tint.getRgb() for tint in tints], np.uint8)
            draw_backdrop(layer, cells[classifier.regions(x, pair, (across, up))])
        is_test = classifier.is_test[shown]
        for index, key in enumerate(keys):
            train, test = (labels == index) & ~is_test, (labels == index) & is_test
            layer.points(xs[train], ys[train], key.colour, 3.2, key.symbol)
            layer.points(xs[test], ys[test], "", 3, key.symbol, edge=key.colour)
        is_wrong = classifier.decisions(x)[shown] != labels
        layer.points(xs[is_wrong], ys[is_wrong], "", 7, edge=look.alarm)
        if self.glides:
            keys += boundaries.draw_lines()
        draw_legend(layer, keys, clear_of=(xs, ys))


class ConfusionPlot(Plot):
    """Counts the test rows or else all: the true class down, the predicted across."""

    glides = False
    shows_iterates = True

    @override
    def draw_moving(self, layer: Layer) -> None:
        classifier, look, rect = _classifier(self.view_state), layer.look, layer.frame.rect
        counts = classifier.confusion(selected_x(self.view_state))
        line, classes = 16 * look.scale, len(counts)
        cell = min((rect.width() - 2 * line) / classes, 3.2 * line, rect.height() / 6)
        left = rect.center().x() - cell * classes / 2 + 0.6 * line
        top, middle = rect.center().y() - cell * classes / 2, left + cell * classes / 2
        rows = tr("Test rows") if classifier.is_test.any() else tr("All rows")
        layer.text(rows, middle, top - 3 * line, bold=True)
        layer.text(tr("predicted as"), middle, top - 1.7 * line, look.muted, size=11)
        for index, key in enumerate(_class_keys(classifier, look)):
            along = cell * (index + 0.5)
            layer.marker(left + along, top - 0.6 * line, key.colour, 4.5, key.symbol)
            layer.marker(left - 0.6 * line, top + along, key.colour, 4.5, key.symbol)
        for (true, predicted), count in np.ndenumerate(counts):
            x, y, side = left + cell * predicted, top + cell * true, cell - 2
            tone = look.accent if true == predicted else look.alarm
            strength = 0.15 + 0.3 * count / counts[true].sum() if count else 0
            layer.box((x, x + side), (y, y + side), mix(look.panel, tone, strength))
            layer.text(str(count), x + side / 2, y + side / 2, size=13 if count < 10_000 else 9)
        right = tr("{share} right", share=percent(counts.trace() / counts.sum()))
        layer.text(right, middle, top + cell * classes + line)
        if len(classifier.feature_names) < 2:  # no plot of regions has a legend for the symbols
            for index, key in enumerate(_class_keys(classifier, look)):
                y = top + cell * classes + (2.6 + index) * line
                layer.marker(left - 0.6 * line, y, key.colour, 4.5, key.symbol)
                layer.text(excerpt(key.words, 14), left, y, anchor=(0, 0.5), size=11)


class ClassesView(Panel):
    name, title = "classes", tr_lazy("Classes")
    side_by_side = True

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.regions = RegionsPlot(self.view_state, tr("Decision regions over two features"))
        self.confusion = ConfusionPlot(self.view_state, tr("Confusion matrix"))
        self.sigmoid = FitPlot(session)
        pairs = feature_chooser(self)
        self.lay_out({self.regions: 3, self.sigmoid: 3, self.confusion: 1}, [pairs])
        self.show_if(self.sigmoid, self._has_one_feature)
        self.show_if(self.regions, lambda: not self._has_one_feature())
        self.show_if(pairs, lambda: pairs.count() > 1)

    def _has_one_feature(self) -> bool:
        design = self.view_state.problem.design
        return design is not None and design.data.predictor is not None

    @override
    def caption(self) -> str:
        entry, classifier = self.view_state.selected, _classifier(self.view_state)
        run = entry.label if entry else tr("The start")
        if self._has_one_feature():
            return tr("The counts are those of {run}.", run=run)
        if classifier.is_test.any():
            said = tr("{run}. Ringed: wrong. Hollow: test.", run=run)
        else:
            said = tr("{run}. Ringed: wrong.", run=run)
        if self.regions.glides:
            said = tr("{caption} Pale: under 90 % sure.", caption=said)
        if len(classifier.labels) <= _MAX_SHOWN:
            return said
        return tr("{caption} {count} rows are drawn.", caption=said, count=_MAX_SHOWN)
