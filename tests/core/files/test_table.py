"""A table as people save it gives the clean table's numbers, or a message naming the cause."""

import numpy as np
import pytest
from fixtures.cases import read_pasted
from numpy.testing import assert_array_equal

from descent_lab.core.basics.errors import InputError
from descent_lab.core.files.choice import Choice
from descent_lab.core.files.dataset import assemble
from descent_lab.core.files.reading import read_files

CLEAN = "t,u,v\n1.5,-2,1200.5\n2,0.25,7\n4,3,9\n"
BODY = CLEAN.partition("\n")[2]
A, B = [[1, 1.5, -2], [1, 2, 0.25], [1, 4, 3]], [1200.5, 7, 9]
GERMAN = CLEAN.replace(",", ";").replace(".", ",")
SAVED = {
    "clean": CLEAN,
    "windows": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "aligned": CLEAN.replace(",", " \t  ").strip(),
    "padded": CLEAN.replace(",", " , "),
    "decimal commas": GERMAN,
    "thousands points": GERMAN.replace("1200", "1.200"),
    "thousands commas": CLEAN.replace("1200.5", '"$1,200.50"'),
    "typeset": CLEAN.replace("-", "−"),
    "fortran": CLEAN.replace("1200.5", "1.2005D+03"),
    "title": "Results for 2024,,\n\n" + CLEAN,
    "units": "t,u,v\ns,m,kg\n" + BODY,
    "comments": "# made by me\n" + CLEAN.replace("\n4", "\n% 1,2,3\n,,\n4"),
    "commented header": "# " + CLEAN,
    "footer": CLEAN + "Total,1.25,1216.5\nSource: me\n",
    "long footer": CLEAN + "See the text\n" * 90,
    "settings above": "Gain,5\nModel,X\n" * 80 + CLEAN,
    "settings below": CLEAN + "\n[Instrument]\nGain,5\nLamp,2 W,on\n\nEnd of file 1\n",
    "many settings below": CLEAN + "\n" + "Gain,5,\n" * 8,
    "offset, with a result below": "".join(f",{r}\n" for r in CLEAN.split()) + "\n,slope,2,\n",
    "dots for gaps": CLEAN + "5,..,1\n6,:,1\n",
    "dated settings": "day,t,u,v\n"
    + "".join(f"2024-01-02,{row}\n" for row in BODY.split())
    + "\nRange,0,10,20\n",
    "row count": CLEAN.replace(",", " ") + "\n[3 rows x 3 columns]\n",
    "all like comments": "colour,t,u,v\n#FF00AA,1.5,-2,1200.5\n#000000,2,0.25,7\n#fff,4,3,9\n",
    "ranks": "rank,t,u,v\r#1,1.5,-2,1200.5\r#2,2,0.25,7\n#3,4,3,9\n",
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "index": ",t,u,v\n7,1.5,-2,1200.5\n0,2,0.25,7\n3,4,3,9\n",
    "two indices": ",index,t,u,v\n0,7,1.5,-2,1200.5\n1,0,2,0.25,7\n2,3,4,3,9\n",
    "printed": "     t     u       v\n0  1.5    -2  1200.5\n1    2  0.25       7\n"
    "2    4     3       9\n",
    "r": '"t" "u" "v"\n"1" 1.5 -2 1200.5\n"2" 2 0.25 7\n"3" 4 3 9\n',
    "text": 't,u,v,who\n1.5,-2,1200.5,"Ann\nLee"\n2,0.25,7,"B, o"\n4,3,9,2024-01-02\n',
    "markdown": "|t|u|v|\n|---|---|---|\n|1.5|-2|1200.5|\n|2|0.25|7|\n|4|3|9|\n",
    "boxed": "+---+---+\n|t|u|v|\n+---+---+\n|1.5|-2|1200.5|\n|2|0.25|7|\n|4|3|9|\n+---+---+\n",
    "mysql": "+---+\n|t|u|v|\n+---+\n|1.5|-2|1200.5|\n|2|0.25|7|\n|4|3|9|\n+---+\n3 rows in set\n",
    "joined files": CLEAN.replace("\n4", "\n\ufeff4"),
    "unseen marks": CLEAN.replace("-2", "\u200e-2\u200b").strip() + "\x1a",
    "repeated header": CLEAN.replace("\n4", "\nt,u,v\n4"),
    "wrapped header": CLEAN.replace("t,", '"t\n",'),
    "separator hint": "sep=;\n" + GERMAN,
    "double spaced": CLEAN.replace("\n", "\r\r\n"),
    "wide commas": CLEAN.replace(",", "，"),
    "wide spaces": CLEAN.replace(",", "\u3000"),
    "dated footer": CLEAN + "2024-01-02\n",
    "quote in a title": '"Lab 3\n\n' + CLEAN,
    "nulls": CLEAN + "\\N,1,2\n5,-nan(ind),6\n",
    "gaps": "t,u,v\n?,1,2\n" + BODY + "#N/A,1,2\n5, NA,\n",
}


@pytest.mark.parametrize("style", SAVED)
def test_saved_styles(load, write, style):
    data = load(write(SAVED[style]))
    assert_array_equal(data.a, A)
    assert_array_equal(data.b, B)
    assert (*data.names, data.target_name) == ("intercept", "t", "u", "v")


@pytest.mark.parametrize(
    ("header", "encoding"), [("Größe", "cp1252"), ("Größe", "utf-8"), ("身高", "gbk")]
)
def test_headers_keep_their_letters(write, header, encoding):
    path = write(f"{header},Gewicht\n1,2\n".encode(encoding), "données.csv")
    assert list(read_files([path]).variables) == [header, "Gewicht"]


def test_a_table_without_a_header_is_named_after_its_file(load, write):
    data = load(write(BODY, "2 runs.txt"))
    assert_array_equal(data.a, A)
    assert data.target_name == "X2_runs:3"


@pytest.mark.parametrize(
    "text",
    [
        "M = [1.5 -2 1200.5; 2 0.25 7; 4 3 9];",
        "[1.5, -2, 1200.5;\n 2, 0.25, 7\n 4, 3, 9]\n",
        "[[ 1.5 -2.\n  1200.5]\n [ 2. 0.25 7. ]\n [4. 3. 9.]]",
        "np.array([[1.5,-2,1200.5],[2,0.25,7],[4,3,9]])",
    ],
)
def test_a_matrix_in_brackets(load, write, text):
    data = load(write(text))
    assert_array_equal(data.a, np.array(A)[:, 1:])
    assert_array_equal(data.b, B)


@pytest.mark.parametrize(
    "text",
    [
        "A = [2 0; -1 1; 0 2]\nb = [1; 0; -1]",
        "% lab 1\nA=[2,0\n-1,1\n0,4/2]; b = [1 0 −1]';\nx = A\\b\n",
        "import numpy as np\nA = np.array([[2, 0], [-1, 1], [0, 2]])\nb = np.array([1, 0, -1])",
    ],
)
def test_a_typed_system_is_taken_as_written(load, write, text):
    for data in (load(write(text)), assemble(read_pasted(text), Choice())):
        assert (data.a.tolist(), data.b.tolist()) == ([[2, 0], [-1, 1], [0, 2]], [1, 0, -1])


def test_amounts():
    cells = ["$1,234.50", "-1,000", "-$2,000", " NA", "", "1 000", "12,345,678 $", "1e3", ".5"]
    cells += ["(7.10)", "($1,200)", "$ (3)", "45-", "TRUE", "false", " $ -   "]
    values = read_pasted("".join(f"{cell}\t1\n" for cell in cells)).find("pasted:1").values
    expected = [1234.5, -1000, -2000, np.nan, np.nan, 1000, 12345678, 1000, 0.5]
    expected += [-7.1, -1200, -3, -45, 1, 0, 0]
    assert_array_equal(values[:, 0], expected)


@pytest.mark.parametrize("mark", ".,")
def test_numbers_are_correctly_rounded(mark):
    random = np.random.default_rng(0)
    values = random.normal(size=500) * 10.0 ** random.integers(-300, 300, 500)
    cells = [*map(repr, values.tolist()), "9007199254740993.0000001", "2.2250738585072011e-308"]
    text = "".join(f"{cell.replace('.', mark)}\t1\n" for cell in cells)
    assert read_pasted(text).find("pasted:1").values[:, 0].tolist() == list(map(float, cells))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace("1.5", "about 1.5"), "Row 2 has “about 1.5” in t"),
        ("about " + BODY, "Row 1 has “about 1.5”"),
        ("x,y\n1 kg,2\n3 kg,4\n", "x holds “1 kg”"),
        (CLEAN.replace("0.25,", "").replace(",", " "), "row 3 .* fewer values"),
        (CLEAN + "5,6,1,200", "row 5 .* more values"),
        (CLEAN + "\n5,6,7 kg", "Row 6 has “7 kg”"),
        (CLEAN + "\nSecond run\n" + BODY, "Another table may begin at row 6"),
        (CLEAN.replace("0.25", "1_0"), "Row 3 has “1_0”"),
        ('x|y\n1|2\n3|4\n"5\n6"|7\n', "Row 4 has “5 6”"),
        ('x,y,z\n1,2,a\n3,4,"b\n5,6,c\n6,7,"c"\n7,8,d\n', "row 3 .* quote"),
        ('x,y,z\n1,2,a\n3,4,"b\n5,6,c\n', "Row 3 .* quote"),
        ("x\ty\n1\t1,234\n2\t2,345\n", "could be 1234 or 1.234"),
        ("x;y\n1;2,5\n2;3.5\n", "Row 2 has “2,5”"),
        (GERMAN.replace("0,25", "0.25"), "Row 3 has “0.25”"),
        (CLEAN.replace("0.25", "inf"), "u has Inf at row 3"),
        ("x,y\n1,5,2,5\n3,5,4,5\n", "2 names and the rows below have 4 values"),
        ("x,y\n", "no rows of numbers"),
    ],
)
def test_faults_are_named(load, write, text, message):
    with pytest.raises(InputError, match=message):
        load(write(text))


def test_a_faulty_column_does_not_spoil_the_others(load, write):
    data = load(write(CLEAN.replace("0.25", "?!")), matrix=("T",), target="v")
    assert_array_equal(data.predictor, [1.5, 2, 4])


@pytest.mark.parametrize("text", ["w\tx\ty\n1\t2\t3\n\t#N/A\t5\n", "  x  y\n  2  3\n  #N/A  5\n"])
def test_an_indented_spreadsheet_error_is_no_comment(text):
    assert read_pasted(text).find("y").values[:, 0].tolist() == [3, 5]


@pytest.mark.parametrize("separator", ["\t", ";", ","])
@pytest.mark.parametrize("text", ["Boeing 747", "Bought 20000 of these in 2019 and 30000 in 2020"])
def test_numbers_inside_text_do_not_part_columns(load, write, separator, text):
    rows = "".join(f"{row},{text}\n" for row in BODY.splitlines())
    data = load(write(f"t,u,v,what\n{rows}".replace(",", separator)))
    assert_array_equal(data.a, A)
    assert_array_equal(data.b, B)


def test_names_with_spaces_between_wider_gaps():
    text = "Time (s)    Peak load\n     0.5         12.5\n     1.0         14.0\n"
    assert list(read_pasted(text).variables) == ["Time (s)", "Peak load"]


def test_a_commented_header_with_units():
    assert list(read_pasted("# t [s] v (m/s)\n1 2\n2 5\n").variables) == ["t [s]", "v (m/s)"]


def test_numbers_that_start_late(load, write):
    data = load(
        write("day,t,u,v\n" + "May,,,\n" * 250 + "".join(f"May,{r}\n" for r in BODY.split()))
    )
    assert_array_equal(data.b, B)


def test_the_end_of_a_cell_is_not_told_of_as_a_comment(load, write):
    data = load(write('who,x,y\nAnn,1,2\n"Bo\n#2",2,5\nCy,3,7\n'))
    assert list(data.b) == [2, 5, 7]
    assert not any("comments" in notice for notice in data.notices)


def test_a_row_that_looks_like_a_comment_is_asked_about(ask, write):
    reason, found = ask(write("colour,x,y\nred,1,2\n#FF00AA,2,5\nblue,3,7\n"))
    assert "row 3 (“#FF00AA, 2, 5”)" in reason
    assert [list(data.b) for data in found] == [[2, 7], [2, 5, 7]]


@pytest.mark.parametrize("encoding", ["shift_jis", "big5", "utf-32"])
def test_any_encoding_can_be_named(load, write, encoding):
    path = write("時間,高度\n1,2\n2,5\n".encode(encoding))
    assert load(path, encoding=encoding).model == "高度 against 時間, with an intercept"


def test_a_wrong_encoding_is_blamed(load, write):
    with pytest.raises(InputError, match="not in that encoding"):
        load(write(CLEAN), encoding="utf-16")


def test_every_guess_can_be_overruled(load, write):
    path = write("9:9\nx:y\n0:0\n1.125:2\n2.250:5\n3.000:n.d.\n7:7\n")
    data = load(path, separator=":", header=2, rows="4-6", thousands="point", missing="n.d.")
    assert (list(data.predictor), list(data.b)) == ([1125, 2250], [2, 5])


def test_places_count_empty_columns(load, write):
    for header in ("", ",p,,q,r\n"):
        path = write(header + ",1,,5,2\n,2,,3,4\n,4,,9,7\n,5,,1,1\n")
        data = load(path, matrix=("data:2",), target="data:4")
        assert (list(data.predictor), list(data.b)) == ([1, 2, 4, 5], [5, 3, 9, 1])
