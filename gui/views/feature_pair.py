"""Keeps the choice of two features, over which a classifier is drawn."""

from descent_lab.core.basics.language import tr
from descent_lab.core.problems.problem import required
from descent_lab.gui.model.view_state import ViewState
from descent_lab.gui.plotting.plot import Scales
from descent_lab.gui.plotting.scales import Scale
from descent_lab.gui.views.panel import Panel
from descent_lab.gui.widgets.dropdown import Dropdown

_FEATURES = "features"


class FeaturePair:
    """The feature pair is shared by all the views of a classifier."""

    def __init__(self, view_state: ViewState) -> None:
        self._view_state = view_state

    def options(self) -> dict[str, str]:
        classifier = required(self._view_state.problem.classifier)
        names = [name.partition(" (")[0] for name in classifier.feature_names]
        return {f"{i},{j}": f"{names[i]} × {names[j]}" for i, j in classifier.pairs()}

    @property
    def chosen(self) -> tuple[int, int]:
        """Return the indices of the features that run across and up."""
        first, second = self._view_state.chosen(_FEATURES, self.options()).split(",")
        return int(first), int(second)

    def scales(self) -> Scales:
        """Return scales that hold all the samples."""
        classifier = required(self._view_state.problem.classifier)
        across, up = (
            Scale.around(classifier.features[:, index], label=classifier.feature_names[index])
            for index in self.chosen
        )
        return across, up

    def chooser(self, view: Panel) -> Dropdown:
        """Return a drop-down list of the pairs, for a view's row of options."""
        return view.chooser(_FEATURES, tr("The two features to plot"), self.options)
