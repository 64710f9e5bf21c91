"""Which column is b, which are predictors, and how words and dates become numbers."""

import pytest

from descent_lab.core.basics.errors import InputError

ROWS = "1,5,2.5,3\n2,3,4.5,8\n3,8,7.5,1\n4,1,1.5,9\n5,2,9.5,4\n"


@pytest.mark.parametrize(
    ("header", "model"),
    [
        ("序号,温度,压力,产量", "产量 against 温度 and 压力"),
        ("t,学号,u,v", "v against t and u"),
        ("Trial,p,q,r", "r against p and q"),
        ("t,p,q,Student ID", "q against t and p"),
        ("day,p,q,r", "r against day, p and q"),
        ("I (A),I_err (A),U (V),ΔU (V)", "U (V) against I (A)"),
        ("x,dx,y,dy", "y against x"),
        ("y,x1,x2,x3", "y against x1, x2 and x3"),
        ("t,dose,size,density", "density against t, dose and size"),
    ],
)
def test_names_give_roles(load, write, header, model):
    assert load(write(f"{header}\n{ROWS}")).model == f"{model}, with an intercept"


@pytest.mark.parametrize(
    ("header", "first"),
    [
        ("t,p,v,sigma", "v against t and p"),
        ("t,p,高度,不确定度", "高度 against t and p"),
        ("X1,X2,Y1,Y2", "Y1 against X1 and X2"),
        ("t,y,fit,residual", "y against t"),
    ],
)
def test_names_that_point_elsewhere_are_asked_about(ask, write, header, first):
    assert ask(write(f"{header}\n{ROWS}"))[1][0].model == f"{first}, with an intercept"


def test_b_is_a_guess_only_for_being_last_among_three(load, write):
    assert load(write("t,p,q,r\n" + ROWS)).is_target_a_guess
    assert not load(write("t,p,q,y\n" + ROWS)).is_target_a_guess
    assert not load(write("t,p\n1,2\n2,5\n")).is_target_a_guess


def test_categories_against_a_baseline(load, write):
    path = write("site,x,y\nsouth,1,2\nnorth,2,5\nwest,2,7\n?,4,1\nnorth,6,8\n")
    data = load(path, matrix=("site",), target="y")
    assert data.names == ("intercept", "site=south", "site=west")
    assert data.a.tolist() == [[1, 1, 0], [1, 0, 0], [1, 0, 1], [1, 0, 0]]
    data = load(path, categories={"site": "west"})
    assert data.names == ("intercept", "x", "site=north", "site=south")
    assert load(path, categories={"x": "2"}).names == ("intercept", "x=1", "x=4", "x=6")
    with pytest.raises(InputError, match="no level “east”"):
        load(path, categories={"site": "east"})


def test_a_response_of_two_words(load, write):
    assert list(load(write("x,ill\n1,no\n2,yes\n3,no\n"), target="ill").b) == [0, 1, 0]


@pytest.mark.parametrize(
    ("cells", "values", "unit"),
    [
        (["2024-02-27", "2024-03-01", "2025-02-27"], [0, 3, 366], "days"),
        (["27.02.2024", "01.03.2024", "2.3.2024"], [0, 3, 4], "days"),
        (["2/27/24", "3/1/24", "3/2/24"], [0, 3, 4], "days"),
        (["2024年2月27日", "2024年3月1日", "2024年3月2日"], [0, 3, 4], "days"),
        (["27-Feb-2024", "01-Mar-2024", "02-Mar-2024"], [0, 3, 4], "days"),
        (["2024/1/1 9:00", "2024/1/1 10:30", "2024/1/2 9:00"], [0, 1.5, 24], "hours"),
        (["10:00:00", "10:00:30", "10:02:00.5"], [0, 30, 120.5], "seconds"),
    ],
)
def test_dates_and_times_state_their_unit(load, write, cells, values, unit):
    data = load(write("when,y\n" + "".join(f"{cell},{y}\n" for y, cell in enumerate(cells))))
    assert list(data.predictor) == values
    assert data.predictor_name == f"when ({unit} since {cells[0]})"


def test_an_unclear_order_of_day_and_month_is_asked_about(ask, write):
    _, found = ask(write("when,y\n01/01/2024,1\n01/02/2024,2\n01/03/2024,4\n"))
    assert [list(data.predictor) for data in found] == [[0, 31, 60], [0, 1, 2]]
