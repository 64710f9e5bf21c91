"""Two signs that a row is not data leave it out, and one sign asks."""

import numpy as np
import pytest
from fixtures.cases import read_pasted

from descent_lab.core.files.choice import Ambiguous, Choice
from descent_lab.core.files.dataset import assemble
from descent_lab.core.files.reading import read_files
from descent_lab.core.files.table_format import with_options

X, Y = np.array([1.5, 2, 4, 7.25]), np.array([31.0, 17, 52, 40])
TABLE = "who,x,y\n" + "".join(f"p{x},{x},{y}\n" for x, y in zip(X, Y, strict=True))


def row(label, statistic):
    return f"{label},{statistic(X):.2f},{statistic(Y):.2f}\n"


@pytest.mark.parametrize(
    "footer",
    [
        row("Total", np.sum),
        row("合计", np.sum),
        row("一班小计", np.sum),
        "---,---,---\n" + row("North West total", np.sum),
        row("合 计", np.sum) + row("平均分", np.mean),
        row("Total of all sites", np.sum),
        row("Grand total:", np.sum) + row("AVERAGE", np.mean),
        row("Mean", np.mean) + row("Std. Dev.", lambda v: np.std(v, ddof=1)) + "95% CI,1,2\n",
        row("Min", np.min) + row("Max", np.max),
        row("n", len) + row("Median", np.median) + "SD,9,9\n",
        "\nClass average,9,9\n",
        "Total,,140\n",
        row("", np.sum),
    ],
)
def test_two_signs_act(load, write, footer):
    data = load(write(TABLE + footer))
    assert list(data.b) == list(Y)
    assert "Left out of data" in data.notices[0]


def test_subtotals_are_left_out_wherever_they_lie(load, write):
    text = TABLE + row("North total", np.sum) + "a,1,2\nb,3,5\nSouth total,4,7\nTotal,18.75,147\n"
    assert list(load(write(text)).b) == [*Y, 2, 5]


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        (TABLE + "Total,3,9\n", [*Y, 9]),
        (TABLE + "**Total 2023**,3,9\n", [*Y, 9]),
        (TABLE + "Mean,3,9\nq,1,2\n", [*Y, 9, 2]),
        (TABLE + "Min,3,9\nMax,5,20\n", [*Y, 9, 20]),
        (TABLE + row("Max", np.max), [*Y, 52]),
        (TABLE + row("Europe", np.sum) + "q,1,2\n", [*Y, 140, 2]),
        ("1,2\n2,4\n3,6\n4,8\n10,20\n", [2, 4, 6, 8, 20]),
        ("id,x,y\n1,1,2\n2,2,4\n3,3,6\n4,5,8\n5,11,20\n", [2, 4, 6, 8, 20]),
        ("x,y\n1,2\n2,4\n3,6\n4,8\n10,20\n", [2, 4, 6, 8, 20]),
    ],
)
def test_one_sign_asks(ask, write, text, kept):
    _, found = ask(write(text))
    shorter, longer = sorted((list(data.b) for data in found), key=len)
    assert longer == kept and shorter[:4] == kept[:4] and shorter[4:5] != kept[4:5]


@pytest.mark.parametrize(
    "labels",
    [
        ["Ann", "Bo", "Max"],
        ["ND", "SD", "NY"],
        ["Alien", "Brazil", "Total Recall"],
        ["poor", "average", "good", "average"],
        ["min", "max", "min", "max"],
        ["Ann", "Bo", "", "Cy"],
    ],
    ids=" ".join,
)
def test_data_is_kept(load, write, labels):
    rows = (f"{label},{y * y + 0.5},{y}\n" if label else ",,\n" for y, label in enumerate(labels))
    data = load(write("".join(["who,x,y\n", *rows])))
    assert list(data.b) == [y for y, label in enumerate(labels) if label]


@pytest.mark.parametrize("step", [1, -1])
def test_a_dilution_series_holds_no_total(load, write, step):
    rows = [f"{2.0**k},{3 * 2.0**k}\n" for k in range(14)][::step]
    assert len(load(write("".join(["c,s\n", *rows]))).b) == 14


def test_a_total_above_its_terms_and_subtotals_with_no_label(load, write):
    text = "g,x,y\nTotal,14,30\na,1,2\nb,2,5\n,3,7\nc,5,9\nd,6,14\n,11,23\n"
    assert list(load(write(text)).b) == [2, 5, 9, 14]


def test_a_narrower_table_above_is_asked_about(ask, write):
    _, found = ask(write("t,u\n1,2\n2,5\n3,7\n\np,q,r\n4,1,9\n5,3,2\n6,8,4\n"))
    assert [(data.target_name, list(data.b)) for data in found] == [
        ("u", [2, 5, 7]),
        ("r", [9, 2, 4]),
    ]


@pytest.mark.parametrize("layout", ["{table}\n{results}", "{results}\n{table}"])
def test_the_table_is_likelier_than_results_beside_it(layout):
    text = layout.format(table="t,u\n1,2\n2,5\n3,7\n", results="slope,r2\n2.5,0.99\n")
    with pytest.raises(Ambiguous) as question:
        assemble(read_pasted(text), Choice())
    formats = with_options({}, question.value.ambiguity.answers[0].options)
    assert list(assemble(read_pasted(text, formats), Choice()).b) == [2, 5, 7]


def test_groups_named_like_a_statistic_are_summed(load, write):
    text = "g,x,y\nN,1,2\nN,2,5\nN Total,3,7\nS,4,9\nS,6,11\nS Total,10,20\n"
    assert list(load(write(text)).b) == [2, 5, 9, 11]


def test_stacked_tables_can_each_be_chosen(ask, write):
    _, found = ask(write("t,u\n1,2\n2,5\n3,7\n\np,q\n4,1\n5,3\n6,8\n"))
    assert [list(data.b) for data in found] == [[2, 5, 7, 1, 3, 8], [2, 5, 7], [1, 3, 8]]
    assert found[2].target_name == "q"


def test_any_row_can_be_left_out_or_put_back(load, write):
    data = load(write(TABLE + row("Total", np.sum)), leave_out="2,4", keep="6")
    assert list(data.b) == [17, 40, 140]


def test_a_row_left_out_of_a_takes_its_b_with_it(write):
    paths = write("1 2\n3 4\n5 7", "A.txt"), write("7\n8\n9", "b.txt")
    workspace = read_files(paths, formats=with_options({}, {"leave_out": "2"}, "A"))
    assert list(assemble(workspace, Choice()).b) == [7, 9]


def test_a_left_out_row_is_followed_when_the_file_changes():
    formats = read_pasted(TABLE, with_options({}, {"leave_out": "3"})).formats
    moved = assemble(read_pasted(TABLE.replace("y\n", "y\nnew,9,9\n"), formats), Choice())
    assert list(moved.b) == [9, 31, 52, 40]
    gone = assemble(read_pasted(TABLE.replace("17.0", "18"), formats), Choice())
    assert list(gone.b) == [31, 18, 52, 40]
    assert "can't be found" in gone.notices[0]
