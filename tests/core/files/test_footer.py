"""Statistics under a table are not fitted, and rows that only sound like them are."""

import pytest


def table(*labels):
    """Each label's row has its place, from 0, as y. An empty label is an empty row."""
    rows = (f"{label},{y * y + 0.5},{y}\n" if label else ",,\n" for y, label in enumerate(labels))
    return "".join(["who,x,y\n", *rows])


@pytest.mark.parametrize(
    "footer",
    [
        ["Mean", "Std. Dev.", "Min", "Max"],
        ["AVERAGE", "STDEV.S"],
        ["Min", "Max"],
        ["n", "Mean", "SD"],
        ["Median:"],
        ["Total (all)"],
        ["Mittelwert"],
        ["", "Max"],
        ["", "Class average"],
        ["", "Mean", "Slope", "", "Total"],
    ],
    ids=" ".join,
)
def test_statistics_are_left_out(load, write, footer):
    data = load(write(table("Ann", "Bo", "Cy", *footer)))
    assert list(data.b) == [0, 1, 2]
    assert f"(“{next(filter(None, footer))}," in data.notices[0]


@pytest.mark.parametrize(
    "labels",
    [
        ["Ann", "Bo", "Max"],
        ["ND", "NY", "SD"],
        ["Alien", "Brazil", "Total Recall"],
        ["poor", "average", "good", "average"],
        ["min", "max", "min", "max"],
        ["Chile", "Average", "Peru"],
        ["Ann", "Bo", "", "Cy"],
        ["Ann", "", "Bo", "", "Max"],
    ],
    ids=" ".join,
)
def test_data_is_kept(load, write, labels):
    assert list(load(write(table(*labels))).b) == [y for y, label in enumerate(labels) if label]


def test_a_name_above_a_total_is_data(load, write):
    assert list(load(write(table("Ann", "Bo", "Max", "Total"))).b) == [0, 1, 2]


def test_subtotals_are_told_of(load, write):
    data = load(write(table("Ann", "Bo", "Subtotal", "Cy", "Di", "Subtotal", "Total")))
    assert any("Line 4 of data (“Subtotal,4.5,2”)" in notice for notice in data.notices)
