"""Long tables are read in pieces or in bulk, and either way give what a short one would."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from descent_lab.core.basics.errors import Cancelled, InputError
from descent_lab.core.files import bulk, limits, passages, rows
from descent_lab.core.files.reading import read_files

X, Y = np.arange(300) + 0.5, 2 * np.arange(300)
GERMAN = str.maketrans(",.:", ";,.")


@pytest.fixture(autouse=True, params=["pieces", "bulk"])
def refused(request, monkeypatch):
    """Makes 300 rows count as long. Holds, for each span given to Polars, whether it declined."""
    monkeypatch.setattr(passages, "_FIRST_BYTES", 1024)
    monkeypatch.setattr(passages, "PIECE_BYTES", 256)
    monkeypatch.setattr(rows, "PIECE_BYTES", 256)
    monkeypatch.setattr(rows, "BULK_BYTES", 400)
    monkeypatch.setattr(rows, "BULK_FROM", 1 if request.param == "bulk" else 10**9)
    parse, outcomes = bulk.parse, []

    def watched(data, plan):
        outcomes.append((parsed := parse(data, plan)) is None)
        return parsed

    monkeypatch.setattr(bulk, "parse", watched)
    yield outcomes
    assert bool(outcomes) == (request.param == "bulk")


def table(line="", at=150, row="n,{x},{y}\n", header="who,x,y\n"):
    lines = [row.format(x=x, y=y) for x, y in zip(X, Y, strict=True)]
    return "".join([header, *lines[:at], line, *lines[at:]])


def check(data):
    assert_array_equal(data.a, np.column_stack([np.ones(300), X]))
    assert_array_equal(data.b, Y)


@pytest.mark.parametrize("line", ["", "\n", ",,\n", "# n,1,2\n", "% note\n", "n,?,1\n", "\n" * 900])
@pytest.mark.parametrize("marks", [",.", ";,", "\t.", " ."])
@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_lines_between_the_rows(load, write, refused, line, marks, end):
    data = load(write(table(line).translate(str.maketrans(",.", marks)).replace("\n", end)))
    check(data)
    assert any("1 row of 301" in notice for notice in data.notices) == ("?" in line)
    assert not any(refused)


@pytest.mark.parametrize(
    ("header", "row", "encoding"),
    [
        ("x y\n", "{x:9} \t{y:6}\n", "utf-8"),
        ("x y\n", "{x:<9} {y:<6}\n", "utf-8"),
        ("x,y\n", '"{x}","{y}"\n', "utf-8-sig"),
        ("x,y\n", "{x} , {y} \r\r\n", "utf-8"),
        ("x,y,\n", "{x},{y},\n", "utf-8"),
        ("x,y,who\n", '{x},{y},"Lee, Ann"\n', "utf-16"),
        ("x,y,what\n", '{x},{y},pipe of 5"\n', "utf-8"),
        ("x,Größe\n", "{x}D0,{y} €\n", "cp1252"),
    ],
)
def test_styles(load, write, refused, header, row, encoding):
    check(load(write(table(row=row, header=header).encode(encoding))))
    assert not any(refused)


@pytest.mark.parametrize("cell", ["a\n1,2,3\nb", "a\n\n#1 host", "a\n---\n% b\n"])
@pytest.mark.parametrize("notes", [1, 2])
def test_cells_that_span_lines_and_pieces(load, write, cell, notes):
    lines = [
        f"{x},{y}" + f',"{cell * int(x > 9)}"' * notes + "\n" for x, y in zip(X, Y, strict=True)
    ]
    check(
        load(
            write("".join(["x,y" + ",note" * notes + "\n", '# 5" pipes\n', *lines, '# 7" pipes\n']))
        )
    )


@pytest.mark.parametrize("at", [0, 150, 300])
def test_a_row_like_a_comment_is_told_of_wherever_it_lies(load, write, at):
    check(data := load(write(table("\n# a note\n#FF00AA,1,2\n", at))))
    assert any(f"Line {at + 4} of data (“#FF00AA,1,2”)" in notice for notice in data.notices)


def test_a_footer_above_many_empty_rows(load, write):
    data = load(write(table("Total,5000,9900\n" + ",,\n" * 999, 300)))
    check(data)
    assert "line 302 (“Total,5000,9900”)" in data.notices[0]


@pytest.mark.parametrize("cell", ['"1,234.5"', "1234.5", "$1234.50", "１２３４．５"])
def test_a_fraction_late_among_whole_numbers(load, write, cell):
    assert_array_equal(load(write(table(f"n,1,{cell}\n"))).b, np.insert(Y / 1, 150, 1234.5))


def test_a_column_that_starts_late(write):
    text = table(row="{x},{y},\n", header="x,y,z\n") + "1,2,3.5\n" * 900
    assert_array_equal(
        read_files([write(text)]).find("z").values[:, 0], [np.nan] * 300 + [3.5] * 900
    )


def test_a_late_comma_decides_what_earlier_points_meant(write):
    text = "x;y\n" + "1.200;7\n" * 300 + "2,5;7\n" + "3;7\n" * 300
    values = read_files([write(text)]).find("x").values
    assert_array_equal(values[:, 0], [1200] * 300 + [2.5] + [3] * 300)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (table("\n\nn,1,7 kg\n"), "Line 154 has “7 kg”"),
        (table("n,1,7 kg\n", 299), "Line 301 has “7 kg”"),
        (table("n,1:5,7\n").translate(GERMAN), r"Line 152 has “1\.5”"),
        (table('n,"12,34.5",7\n'), r"Line 152 has “12,34\.5”"),
        (table("n,1\n"), "Line 152 .* 2 values"),
        (table('"n,n",1\n'), "Line 152 .* 2 values"),
        (table("n,1,2,\n"), "Line 152 .* 4 values"),
        (table("n,1,  \n").replace(",", " "), "Line 152 .* 2 values"),
        (table('1,2,"n\n', row="{x},{y},n\n"), "Line 152 .* quote"),
    ],
    ids=lambda value: value[-12:],
)
def test_late_faults_are_named(load, write, text, message):
    with pytest.raises(InputError, match=message):
        load(write(text))


@pytest.mark.parametrize("mark", ".,")
def test_numbers_are_correctly_rounded(write, mark):
    random = np.random.default_rng(0)
    values = random.normal(size=500) * 10.0 ** random.integers(-320, 300, 500)
    pairs = [(repr(x), str(2**53 + i)) for i, x in enumerate(values.tolist())]
    pairs[250:252] = ("9007199254740993.0000001", "1"), ("2.2250738585072011e-308", "9" * 30)
    text = "".join(f"{x};{n}\n" for x, n in pairs).replace(".", mark)
    found = read_files([write(text)]).find("data").values
    assert found.tolist() == [[float(x), float(n)] for x, n in pairs]


def test_progress_is_a_fraction_and_can_cancel(write):
    fractions = []

    def progress(activity, fraction):
        fractions.append(fraction or 0)
        if fractions[-1] > 0.5:
            raise Cancelled

    with pytest.raises(Cancelled):
        read_files([write(table())], progress)
    assert fractions == sorted(fractions) and fractions[-1] < 0.9


def test_too_many_rows_are_refused_before_the_end(write, monkeypatch):
    monkeypatch.setattr(limits, "LONGEST_SIDE", 100)
    with pytest.raises(InputError, match=r"Even the start of the table has 1\d\d rows"):
        read_files([write(table())])


def test_a_late_comma_decides_for_every_column(write):
    found = read_files([write("x;y\n" + "3;1.001\n" * 300 + "2,5;1.002\n")])
    assert_array_equal(found.find("y").values[:, 0], [1001] * 300 + [1002])


@pytest.mark.parametrize("note", ["", ";1.2.2020"])
@pytest.mark.parametrize("gap", ["", "5;?{}\n"])
def test_points_that_part_thousands_among_whole_numbers(load, write, note, gap):
    counts = np.arange(700, 1100)
    lines = [f"{n % 7};{n:,}{note}\n".replace(",", ".") for n in counts]
    lines[300:300] = [gap.format(note)]
    data = load(write("".join(["x;y", ";day" * bool(note), "\n", *lines, f"1;9{note}\n" * 200])))
    assert_array_equal(data.b[:400], counts)
    assert "In y, “1.000” was read as 1000." in data.notices


def test_points_between_semicolons_are_told_of(load, write):
    data = load(write("x;y\n" + "1;2.011\n2;3.017\n" * 150))
    assert list(data.b[:2]) == [2.011, 3.017]
    assert data.notices == ("In y, “2.011” was read as 2.011.",)


def test_a_late_million_decides_what_earlier_points_meant(write):
    found = read_files([write("x;y\n" + "1.007;2.011\n" * 300 + "5.007;1.234.567\n")])
    assert_array_equal(found.find("x").values[:, 0], [1007] * 300 + [5007])


def test_an_earlier_point_decides_what_late_commas_mean(write):
    text = "x\ty\n" + "1\t2\n" * 200 + "2.5\t3\n" + "1\t2\n" * 200 + "4\t1,234\n" + "1\t2\n" * 200
    assert read_files([write(text)]).find("y").values[401, 0] == 1234


def test_stray_quotes_swallow_no_rows(load, write):
    lines = table(row="{x},{y},n\n", header="x,y,what\n").splitlines(keepends=True)
    for at in (150, 155):
        lines[at] = lines[at].replace("n", r'"5\" disk"')
    check(load(write("".join(lines))))


@pytest.mark.parametrize(("first", "second"), [('"Weird Al', '12" vinyl'), ('"', '"')])
def test_stray_quotes_that_pair_up_are_refused(write, first, second):
    with pytest.raises(InputError, match=r"Line 152 .* quote"):
        read_files([write(table(f"{first},1,2\nn,3,4\n{second},5,6\n").replace(",", "\t"))])


def test_a_column_of_notes_that_starts_with_a_number(load, write):
    lines = [f"{x},{y},{'redo' * int(x > 150)}\n" for x, y in zip(X, Y, strict=True)]
    check(load(write("x,y,note\n" + "".join(lines).replace(",\n", ",7\n", 1))))


def test_a_long_text_in_the_first_row(load, write):
    article = '"' + "12 of 345\n" * 40 + '"'
    check(load(write(table().replace("n,0.5", f"{article},0.5", 1))))


GROUPED = [",,.", ";.,", "\t,.", ";'.", "; ,", " ,."]
"""What parts cells, thousands and decimals."""


def grouped_table(cells, separator, grouping, mark):
    cells = (cell.translate(str.maketrans(",.", grouping + mark)) for cell in cells)
    quoted = (f'"{cell}"' if separator in cell else cell for cell in cells)
    lines = (f"{cell}{separator}100{separator}200\n" for cell in quoted)
    return "".join([separator.join("xyz"), "\n", *lines])


@pytest.mark.parametrize("marks", GROUPED)
def test_thousands_separators_need_no_second_look(write, monkeypatch, refused, marks):
    monkeypatch.delattr(bulk, "_spelt_out")
    random = np.random.default_rng(0)
    values = (random.normal(size=400) * 10.0 ** random.integers(0, 18, 400)).round(2)
    cells = [f"{value:,.{at % 2 * 2}f}" for at, value in enumerate(values)]
    found = read_files([write(grouped_table(cells, *marks))])
    assert found.find("x").values[:, 0].tolist() == [float(c.replace(",", "")) for c in cells]
    assert_array_equal(found.find("z").values, 200)
    assert not any(refused)


@pytest.mark.parametrize("marks", [*GROUPED, ",.,"])
@pytest.mark.parametrize(
    "cell", ["0,123", "1234,567", "1,23", "1,2345", "1.555,123", "1e-1,234", "1,234,56", "-,123"]
)
def test_a_misplaced_thousands_separator_is_no_number(write, marks, cell):
    cells = ["1,234.50"] * 150
    with pytest.raises(InputError, match=r"Line 152 has .* not a number"):
        read_files([write(grouped_table([*cells, cell, *cells], *marks))]).find("x")


def test_rows_that_grow_shorter_outrun_the_forecast(load, write):
    digits = np.linspace(60, 1, 300).astype(int)
    lines = (f"{x:.{count}f},{y}\n" for x, y, count in zip(X, Y, digits, strict=True))
    check(data := load(write("".join(["x,y\n", *lines]))))
    assert data.a.flags.f_contiguous and not data.a.flags.owndata


def test_columns_keep_their_order_whenever_they_start(write):
    found = read_files([write(",1,2\n" * 300 + "3,4,5\n" * 300)]).find("data").values
    assert_array_equal(found, [[np.nan, 1, 2]] * 300 + [[3, 4, 5]] * 300)
