"""This module lists every view under its tab.

A new view is one more line: its `Panel` class, and its label on the tab's switch.
"""

from typing import NamedTuple

from descent_lab.core.basics.language import Words, tr_lazy
from descent_lab.gui.views.classes import ClassesView
from descent_lab.gui.views.data.view import DataView
from descent_lab.gui.views.departure import DepartureView
from descent_lab.gui.views.direct import DirectView
from descent_lab.gui.views.direct_steps import DirectStepsView
from descent_lab.gui.views.fit import FitView
from descent_lab.gui.views.geometry import GeometryView
from descent_lab.gui.views.influence import InfluenceView
from descent_lab.gui.views.network import NetworkView
from descent_lab.gui.views.panel import Panel
from descent_lab.gui.views.path import PathView
from descent_lab.gui.views.penalty import PenaltyView
from descent_lab.gui.views.solution import SolutionView
from descent_lab.gui.views.spectrum import SpectrumView
from descent_lab.gui.views.stopping import StoppingView
from descent_lab.gui.views.surface import SurfaceView
from descent_lab.gui.views.sweep import SweepView
from descent_lab.gui.views.walk import WalkView

TABS = {
    "data": tr_lazy("Data"),
    "path": tr_lazy("Path"),
    "fit": tr_lazy("Fit"),
    "solution": tr_lazy("Solution"),
    "tune": tr_lazy("Tune"),
    "methods": tr_lazy("Methods"),
}


class Listing(NamedTuple):
    """A listing places one view under a tab."""

    tab: str
    view: type[Panel]
    label: Words


_LISTINGS = (
    Listing("data", DataView, tr_lazy("Data")),
    Listing("path", PathView, tr_lazy("Contours")),
    Listing("path", SurfaceView, tr_lazy("3D")),
    Listing("fit", FitView, tr_lazy("Fit")),
    Listing("fit", InfluenceView, tr_lazy("Diagnostics")),
    Listing("fit", GeometryView, tr_lazy("Geometry")),
    Listing("fit", ClassesView, tr_lazy("Classes")),
    Listing("solution", WalkView, tr_lazy("Network")),
    Listing("solution", NetworkView, tr_lazy("Network")),
    Listing("solution", SolutionView, tr_lazy("Components")),
    Listing("solution", SpectrumView, tr_lazy("Spectrum")),
    Listing("solution", DepartureView, tr_lazy("Departure")),
    Listing("tune", SweepView, tr_lazy("Rate sweep")),
    Listing("tune", StoppingView, tr_lazy("Stopping")),
    Listing("tune", PenaltyView, tr_lazy("Penalty")),
    Listing("methods", DirectView, tr_lazy("Compare")),
    Listing("methods", DirectStepsView, tr_lazy("Step by step")),
)
LISTINGS = {listing.view.name: listing for listing in _LISTINGS}
"""The key is the view's name, as in `--view` and in saved experiments."""
