"""Octave's text format stores a range as three numbers, from which its elements must follow."""

from decimal import Decimal
from itertools import product

import pytest

from descent_lab.core.files.reading import read_files


def ranges_in(write, ranges):
    text = "".join(
        f"# name: r{place}\n# type: double_range\n# base, limit, increment\n"
        f"{float(base):.17g} {float(limit):.17g} {float(step):.17g}\n\n"
        for place, (base, step, limit) in enumerate(ranges)
    )
    return list(read_files([write(text, "ranges.mat")]).variables.values())


def test_a_range_keeps_its_last_element_and_gains_none(write):
    bases = map(Decimal, ["0", "1", "20", "-20.9", "1990.5", "1000000"])
    steps = map(Decimal, ["0.1", "0.01", "0.3", "0.05", "-0.1", "-0.7", "2"])
    cases = list(product(bases, steps, [2, 3, 9, 10, 33], [0, Decimal("0.5"), Decimal("0.99")]))
    ranges = [(base, step, base + (count + extra) * step) for base, step, count, extra in cases]
    for variable, (base, step, count, _) in zip(ranges_in(write, ranges), cases, strict=True):
        assert variable.shape == (1, count + 1)
        assert variable.values[0, -1] == pytest.approx(float(base + count * step), abs=1e-9)


def test_empty_single_and_constant_ranges(write):
    found = ranges_in(write, [(1, 1, 0), (1, -1, 1.5), (2, 1, 2), (2, 5, 3), (7, 0, 4)])
    assert [variable.shape[1] for variable in found] == [0, 0, 1, 1, 4]
