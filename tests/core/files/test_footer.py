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
        ["Mean", "SD", "95% CI"],
        ["Min", "Q1", "Median", "Q3", "Max"],
        ["Sample mean"],
        ["Σ"],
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


@pytest.mark.parametrize("labels", [("Subtotal", "Subtotal"), ("North total", "South total")])
def test_subtotals_are_told_of(load, write, labels):
    data = load(write(table("Ann", "Bo", labels[0], "Cy", "Di", labels[1], "Total")))
    assert any(f"Line 4 of data (“{labels[0]},4.5,2”)" in notice for notice in data.notices)


def test_sums_need_no_label(load, write):
    data = load(write("x,y\n1,2.1\n2,3.9\n3,\n4,6.2\n5,8.1\n15,20.3\n"))
    assert list(data.b) == [2.1, 3.9, 6.2, 8.1]
    assert any("line 7 (“15,20.3”)" in notice for notice in data.notices)


@pytest.mark.parametrize(
    ("header", "xs"),
    [("x,y\n", [0, 1, 2, 3]), ("x,y\n", [2**k for k in range(16)]), ("", [3, 2, 5, 4, 14])],
    ids=["by chance", "doubling", "a bare matrix"],
)
def test_a_last_row_that_merely_equals_the_sums_is_data(load, write, header, xs):
    data = load(write(header + "".join(f"{x},{8.5 * x}\n" for x in xs)))
    assert list(data.b) == [8.5 * x for x in xs]
