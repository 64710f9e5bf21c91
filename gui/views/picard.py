"""Draws the Picard plot and the filter factors, on the Spectrum view's two plots."""

import numpy as np

from descent_lab.core.analysis.picard import Expansion
from descent_lab.core.basics.arrays import Array
from descent_lab.core.basics.language import tr
from descent_lab.gui.plotting.images import draw_specks
from descent_lab.gui.plotting.layer import Layer
from descent_lab.gui.plotting.scales import LogScale, Scale
from descent_lab.gui.plotting.strokes import DASHED
from descent_lab.gui.views.solution import MAX_MARKED

FILTER_ENDS = (-0.25, 1.6)
"""Conjugate gradient's factors swing about 1 before they settle."""


def picard_scale(found: Expansion) -> Scale:
    """Return the scale for σ, |uᵀb| and their ratio, less the terms that are zero by rounding."""
    sizes = np.abs([found.of_b, found.of_solution])[:, found.is_significant]
    return LogScale.around([*found.spectrum.values[[0, -1]], *sizes.ravel()], 0.15)


def draw_picard(layer: Layer, found: Expansion) -> None:
    """Draw the parts of b and of the plain solution, beside the singular values."""
    look, places = layer.look, np.arange(1, len(found.of_b) + 1)
    series = (("|uᵀb|", found.of_b, look.muted), ("|uᵀb| / σ", found.of_solution, look.caution))
    for _, values, colour in series:
        if len(places) > MAX_MARKED:
            draw_specks(layer, places, np.abs(values), colour, 2.4)
        else:
            layer.points(places, np.abs(values), colour, 2.6)
    left, top = layer.frame.rect.left() + 6, layer.frame.rect.top()
    with layer.in_pixels():
        for words, colour in (("— σ", look.ink), *((f"• {name}", c) for name, _, c in series)):
            left = layer.text(words, left, top, colour, (0, 0), 11).right() + 8


def filter_scale() -> Scale:
    return Scale(*FILTER_ENDS, tr("filter factor"))


def draw_whole_shares(layer: Layer, of_reference: Array | None) -> None:
    """Draw the level at which a direction is fully fitted, and the factors of a penalised x*."""
    layer.horizontal(0, layer.look.rule)
    layer.horizontal(1, layer.look.muted, style=DASHED)
    if of_reference is not None:
        layer.line(np.arange(1, len(of_reference) + 1), of_reference, layer.look.ink, 1.4)
