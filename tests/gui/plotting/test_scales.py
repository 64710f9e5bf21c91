import math

import numpy as np
import pytest
from PySide6.QtCore import QRectF

from descent_lab.gui.plotting import strokes
from descent_lab.gui.plotting.scales import LogScale, Scale

VALUES = (0.0, 5e-324, 1e-300, 1.0, 1 + 1e-15, -3.0, 1e300, -1e300, math.nan, math.inf)


@pytest.mark.parametrize("kind", [Scale, LogScale])
@np.errstate(all="ignore")
def test_any_two_values_give_an_axis_with_distinct_ticks(kind):
    for pair in ((first, second) for first in VALUES for second in VALUES):
        axis = kind.around(pair)
        ticks = axis.ticks(5)
        assert 0 < axis.span < math.inf
        assert len({text for _, text in ticks}) == len(ticks) > 0, pair
        for value in pair:
            assert not math.isfinite(axis.warp(value)) or 0 <= axis.fraction(value) <= 1


def test_the_envelope_misses_no_spike():
    values = np.zeros(100_000)
    values[[12_345, 77_777, 50_000]] = 5, -2, np.nan
    _, lows, highs = strokes.envelope(values, np.linspace(0, len(values), 101))
    assert (np.flatnonzero(highs).tolist(), np.flatnonzero(lows).tolist()) == ([12], [77])


def test_a_segment_from_far_away_is_clipped_where_it_enters():
    segment = np.array([[[1e300, 1e300], [2.0, 2.0]]])
    ends = strokes.clipped_to(QRectF(0.5, 0.5, 9, 9), segment)
    assert sorted(ends[0].tolist()) == [[2, 2], [10, 10]]
