"""A first row of numbers, and commas that may be decimal marks."""

import pytest
from numpy.testing import assert_array_equal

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
def test_an_unclear_first_row_is_asked_about(ask, write, text):
    last = [float(line.split(",")[-1]) for line in text.splitlines()]
    reason, found = ask(write(text))
    assert "names or a row of data" in reason
    assert [list(data.b) for data in found] == [last, last[1:]]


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


def test_commas_beside_another_file(ask, load, write):
    x, b = write("1,5\n2,25\n3,75", "x.txt"), write("2,5\n4\n7", "y.txt")
    assert_array_equal(load(x, b).predictor, [1.5, 2.25, 3.75])
    reason, (two, one) = ask(write("1,5\n2,25\n3,75", "m.txt"), b, target="y")
    assert "decimal comma" in reason
    assert (two.a.shape, list(one.predictor)) == ((3, 2), [1.5, 2.25, 3.75])


@pytest.mark.parametrize(
    ("text", "x"),
    [
        ("x;y\n850;1\n1.040;2\n", [850, 1040]),
        ("x;y\n2,011;1\n3,017;2\n", [2.011, 3.017]),
        ("x\ty\n1.125\t1\n3\t2.5\n", [1.125, 3]),
        ('x,y\n"1,125",1\n3,2\n', [1125, 3]),
    ],
)
def test_two_signs_settle_a_mark(load, write, text, x):
    assert list(load(write(text)).predictor) == x


@pytest.mark.parametrize("separator", ";\t")
def test_one_sign_of_thousands_is_asked_about(ask, write, separator):
    _, found = ask(write("x,y\n3,1\n1.125,2\n".replace(",", separator)))
    assert [list(data.predictor) for data in found] == [[3, 1.125], [3, 1125]]


@pytest.mark.parametrize(
    ("text", "decimals", "thousands"),
    [
        ("2.104;3;399.900\n1.600;2;329.900\n", [399.9, 329.9], [399_900, 329_900]),
        ("x;y\n1;980\n2;1,125\n", [980, 1.125], [980, 1125]),
    ],
)
def test_a_mark_that_its_semicolons_do_not_settle(ask, write, text, decimals, thousands):
    assert [list(data.b) for data in ask(write(text))[1]] == [decimals, thousands]


@pytest.mark.parametrize(
    "header",
    ["t,V,dV", "t,V,delta V", "t,V,StdDev", "t,V,标准偏差", "t,y_a,y_b", "t,Response 1,Response 2"],
)
def test_a_last_column_that_is_hardly_b(ask, write, header):
    likeliest = ask(write(f"{header}\n{FRACTIONS}"))[1][0]
    assert (list(likeliest.predictor), list(likeliest.b)) == ([0.5, -1.5, 2.5], [1.25, 0.75, 4.5])


def test_a_first_column_beside_numbered_predictors(ask, write):
    assert ask(write("price,x1,x2\n" + FRACTIONS))[1][0].target_name == "price"


@pytest.mark.parametrize("name", ["Roll No", "Sl. No", "S/N", "Subject", "实验次数", "考号"])
def test_an_identifier_is_no_predictor(load, write, name):
    assert load(write(f"{name},u,v\n1,5,2\n2,3,8\n3,9,1\n")).names == ("intercept", "u")


def test_a_log_that_runs_past_midnight(load, write):
    data = load(write("time,v\n23:30,2\n23:50,5\n00:15,7\n"))
    assert list(data.predictor) == [0, 1200, 2700]


def test_a_stand_in_for_a_missing_value_is_asked_about(ask, load, write):
    _, found = ask(write("x,y\n1,2\n2,-999.0\n3,5\n4,9\n"))
    assert [list(data.b) for data in found] == [[2, -999, 5, 9], [2, 5, 9]]
    assert len(load(write("x,y\n1,499\n2,999\n3,250\n4,780\n")).b) == 4
