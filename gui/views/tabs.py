"""Every view, with its tab and the results that it suits. None is imported until it is shown."""

from collections.abc import Callable
from typing import Any, NamedTuple

from descent_lab.core.analysis.graph import has_graph
from descent_lab.core.analysis.layout import layout_of
from descent_lab.core.analysis.sweep import sweepable
from descent_lab.core.basics.language import Words, tr_lazy
from descent_lab.core.basics.on_demand import Registry
from descent_lab.core.problems.networks.backprop import WorkedExample
from descent_lab.core.problems.problem import Composition
from descent_lab.core.running.results import Result
from descent_lab.core.sources.penalty_path import has_scores

TABS = {
    "data": tr_lazy("Data"),
    "path": tr_lazy("Path"),
    "fit": tr_lazy("Fit"),
    "solution": tr_lazy("Solution"),
    "tune": tr_lazy("Tune"),
    "methods": tr_lazy("Methods"),
}


class Listing(NamedTuple):
    """A view's place. Its two conditions count by their truth."""

    tab: str
    view: str
    """Its `Panel`, as "module:class"."""
    label: Words
    applies: Callable[[Result], object] = lambda result: True
    leads: Callable[[Result], object] = lambda result: False
    """Whether to open on it, when the experiment names no view."""
    is_offered: bool = True
    """Whether it stands in its tab's switch, even before a link has led to it."""


def _has_system(result: Result) -> bool:
    return result.setup.problem.system is not None


def _is_target_a_guess(result: Result) -> bool:
    problem = result.setup.problem
    return bool(problem.linear and problem.design and problem.design.data.is_target_a_guess)


def _has_fit(result: Result) -> bool:
    fit = result.setup.fit
    return fit is not None and (fit.has_minimum or fit.data.predictor is not None)


def _is_regression(result: Result) -> bool:
    fit = result.setup.fit
    return fit is not None and fit.design.is_model and not result.setup.problem.classifier


def _has_spectrum(result: Result) -> bool:
    system = result.setup.problem.smooth.system
    has_factor = system and system.exact.factor is not None and system.exact.rank
    return bool(has_factor and result.setup.reference)


def _has_penalty_path(result: Result) -> bool:
    terms = Composition.of(result.setup.problem)
    is_offered = has_scores(terms) or (terms.is_penalised and result.setup.minima.smooth.is_convex)
    return is_offered and bool(terms.penalised.any())


LISTINGS = {
    "data": Listing(
        "data",
        "data.view:DataView",
        tr_lazy("Data"),
        lambda r: r.setup.problem.origin is not None,
        _is_target_a_guess,
    ),
    "path": Listing(
        "path", "path:PathView", tr_lazy("Contours"), lambda r: r.setup.plane or has_graph(r.setup)
    ),
    "surface": Listing("path", "surface:SurfaceView", tr_lazy("3D"), lambda r: r.setup.plane),
    "fit": Listing("fit", "fit:FitView", tr_lazy("Fit"), _has_fit, _is_regression),
    "influence": Listing(
        "fit",
        "influence:InfluenceView",
        tr_lazy("Diagnostics"),
        lambda r: r.setup.fit and r.setup.fit.has_influence,
    ),
    "geometry": Listing("fit", "geometry:GeometryView", tr_lazy("Geometry"), _has_system),
    "classes": Listing(
        "fit",
        "classes:ClassesView",
        tr_lazy("Classes"),
        lambda r: r.setup.problem.classifier,
        lambda r: r.setup.problem.classifier and r.setup.problem.design,
    ),
    "walk": Listing(
        "solution",
        "walk:WalkView",
        tr_lazy("Network"),
        lambda r: isinstance(r.setup.problem.training, WorkedExample),
    ),
    "network": Listing(
        "solution",
        "network:NetworkView",
        tr_lazy("Network"),
        lambda r: r.setup.problem.training and r.setup.problem.classifier,
    ),
    "solution": Listing(
        "solution",
        "solution:SolutionView",
        tr_lazy("Components"),
        leads=lambda r: layout_of(r.setup.problem).is_signal,
    ),
    "spectrum": Listing("solution", "spectrum:SpectrumView", tr_lazy("Spectrum"), _has_spectrum),
    "departure": Listing(
        "solution",
        "departure:DepartureView",
        tr_lazy("Departure"),
        lambda r: r.first_built_in and any(entry.run.origin for entry in r.entries),
    ),
    "rate-sweep": Listing(
        "tune",
        "sweep:SweepView",
        tr_lazy("Rate sweep"),
        lambda r: any(sweepable(entry.trace.solver) for entry in r.entries),
    ),
    "stopping": Listing(
        "tune", "stopping:StoppingView", tr_lazy("Stopping"), lambda r: r.setup.reference
    ),
    "why": Listing("tune", "evidence:EvidenceView", tr_lazy("Why?"), is_offered=False),
    "penalty": Listing("tune", "penalty:PenaltyView", tr_lazy("Penalty"), _has_penalty_path),
    "direct-methods": Listing("methods", "direct:DirectView", tr_lazy("All methods"), _has_system),
    "direct-steps": Listing(
        "methods", "direct_steps:DirectStepsView", tr_lazy("Step by step"), _has_system
    ),
}
"""The key is the view's name, as in `--view` and in saved experiments."""
VIEWS = Registry[Any]("gui.views", {name: listing.view for name, listing in LISTINGS.items()})
