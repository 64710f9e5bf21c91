"""A first row of numbers, and commas that may be decimal marks."""

import pytest
from numpy.testing import assert_array_equal

from descent_lab.core.basics.errors import InputError
from descent_lab.core.files.choice import Ambiguous

FRACTIONS = "0.5,1.25,3.5\n-1.5,0.75,2.5\n2.5,4.5,-1.5\n"
MATRIX = "1 2\n3 4\n5 7\n"


@pytest.mark.parametrize(
    ("text", "b"),
    [
        ("0,1,2\n" + FRACTIONS, [3.5, 2.5, -1.5]),
        ("2019,2020,2021\n" + FRACTIONS, [3.5, 2.5, -1.5]),
        ("Sales,,\n2000,2010,2015\n" + FRACTIONS, [3.5, 2.5, -1.5]),
        ("2019.0,2020.0\n5,7\n6,9\n8,4", [7, 9, 4]),
        ("2021,2020\n5,7\n6,9\n8,4", [7, 9, 4]),
        ("Country,2019,2020\nChad,5,7\nPeru,6,9\nMali,8,4", [7, 9, 4]),
        (",0,1\n0,5,7\n1,6,9\n2,8,4", [7, 9, 4]),
        ("t,u,v\n0,1,2\n" + FRACTIONS, [2, 3.5, 2.5, -1.5]),
        ("# t,u,v\n0,1,2\n" + FRACTIONS, [2, 3.5, 2.5, -1.5]),
        ("0,1\n0.5,1.65\n1,2.72", [1, 1.65, 2.72]),
        ("0,1\n1,3\n2,4", [1, 3, 4]),
        ("1,2\n2,4.1\n3,5.9", [2, 4.1, 5.9]),
        ("1,2,3\n4,5,6\n7,8,10", [3, 6, 10]),
        ("0,0,0\n" + FRACTIONS, [0, 3.5, 2.5, -1.5]),
        ("1990,1995\n1992,2001\n1985,1999", [1995, 2001, 1999]),
        ("2019,35\n2020,37\n2021,41", [35, 37, 41]),
    ],
)
def test_a_plain_first_row(load, write, text, b):
    assert_array_equal(load(write(text)).b, b)


@pytest.mark.parametrize(
    "text",
    [
        "0,1,2\n5,3,8\n9,4,1\n2,7,7",
        "0,1\n0.5,1.65\n1.25,2.72\n1.5,4.5",
        "0,1,2\n0.1,1.1,2.3\n0.2,1.4,2.2\n0.3,1.9,2.7",
        "2019,2020,2021\n1500,2600,900\n3000,1800,4100\n2100,700,2500",
        "400,410,420\n" + FRACTIONS,
    ],
)
def test_an_unclear_first_row_is_asked_about(load, write, text):
    path, last = write(text), [float(line.split(",")[-1]) for line in text.splitlines()]
    with pytest.raises(Ambiguous, match=r"line 1 .* names or a row of data") as question:
        load(path)
    assert_array_equal(load(path, **vars(question.value.suggestion)).b, last[1:])
    target = f"data_all:{text.splitlines()[0].count(',') + 1}"
    assert f"--target {target}" in str(question.value)
    assert_array_equal(load(path, target=target).b, last)
    with pytest.raises(InputError, match="names or a row of data"):
        load(path, target="data:2")


@pytest.mark.parametrize(
    ("text", "b"),
    [
        ("0\n1.5\n2.25\n0.5", [1.5, 2.25, 0.5]),
        ("0\n1.5\n2.25", [0, 1.5, 2.25]),
        ("2020\n1.5\n2.25\n0.5", [1.5, 2.25, 0.5]),
        ("1,5\n2,25\n3", [1.5, 2.25, 3]),
        ("3\n1,5\n2,25", [3, 1.5, 2.25]),
        ("1,5\n2,25\n3,75", [1.5, 2.25, 3.75]),
        ("b\n1,5\n-2,25\n3,75", [1.5, -2.25, 3.75]),
        ("1,05\n-0,5\n3,75", [1.05, -0.5, 3.75]),
        ("1.200,5\n2,25\n3", [1200.5, 2.25, 3]),
        ("1,200.5\n2.25\n3", [1200.5, 2.25, 3]),
    ],
)
def test_a_single_column(load, write, text, b):
    data = load(write(MATRIX, "A.txt"), write(text, "b.txt"))
    assert_array_equal(data.a, [[1, 2], [3, 4], [5, 7]])
    assert_array_equal(data.b, b)


def test_commas_alone_part_columns(load, write):
    assert_array_equal(load(write("1,5\n2,25\n3,75")).b, [5, 25, 75])


def test_a_late_line_without_a_comma(load, write):
    data = load(write("1,5\n2,5\n" * 150 + "3"), target="generated")
    assert_array_equal(data.predictor, [1.5, 2.5] * 150 + [3])


def test_another_file_shows_the_decimal_mark(load, write):
    x = write("1,5\n2,25\n3,75", "x.txt")
    assert_array_equal(load(x, write("2,5\n4\n7", "y.txt")).predictor, [1.5, 2.25, 3.75])
    assert load(x, write("2.5\n4\n7", "y.txt")).a.shape == (3, 2)
    for unclear in ("2\n4\n7", "2,5\n4,5\n7,5"):
        with pytest.raises(Ambiguous, match="several numbers or one"):
            load(x, write(unclear, "y.txt"))


def test_a_matrix_and_a_column_both_with_commas(load, write):
    paths = write("1,2\n3,4\n5,7", "A.csv"), write("1,5\n2,25\n3,75", "b.csv")
    with pytest.raises(Ambiguous, match="several numbers or one"):
        load(*paths)
    assert_array_equal(load(*paths, matrix=("A",), target="b_joined").b, [1.5, 2.25, 3.75])
