"""What lies past the head of a file, from which its format is guessed, is read as carefully."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from descent_lab.core.basics.errors import Cancelled, InputError
from descent_lab.core.files import limits
from descent_lab.core.files.formats import text_table
from descent_lab.core.files.reading import read_files

X, Y = np.arange(300) + 0.5, 2 * np.arange(300)


@pytest.fixture(autouse=True)
def short_chunks(monkeypatch):
    """Makes 300 rows count as long."""
    monkeypatch.setattr(text_table, "_HEAD_LINES", 20)
    monkeypatch.setattr(text_table, "_CHARACTERS_FOR_A_COLUMN", 1)
    monkeypatch.setattr(text_table, "_BLOCK_CHARACTERS", 1000)


def table(line="", at=150, row="n,{x},{y}\n", header="who,x,y\n"):
    lines = [row.format(x=x, y=y) for x, y in zip(X, Y, strict=True)]
    return "".join([header, *lines[:at], line, *lines[at:]])


def check(data):
    assert_array_equal(data.a, np.column_stack([np.ones(300), X]))
    assert_array_equal(data.b, Y)


@pytest.mark.parametrize("line", [",,\n", "# n,1,2\n", "% a b c d e f\n", "n,?,1\n", "\n" * 200])
@pytest.mark.parametrize("marks", [",.", ";,", " ."])
def test_lines_between_the_rows(load, write, line, marks):
    check(load(write(table(line).translate(str.maketrans(",.", marks)).replace("\n", "\r\n"))))


@pytest.mark.parametrize(
    ("header", "row", "encoding"),
    [
        ("x y\n", "{x:9} \t{y:6}\n", "utf-8"),
        ("x,y\n", '"{x}","{y}"\n', "utf-8-sig"),
        ("x,y\n", "{x} , {y} \r\r\n", "utf-8"),
        ("x,y,who\n", '{x},{y},"Lee,\nAnn"\n', "utf-16"),
        ("x,y,what\n", '{x},{y},pipe of 5"\n', "utf-8"),
        ("x,Größe\n", "{x}D0,{y} €\n", "cp1252"),
    ],
)
def test_styles(load, write, header, row, encoding):
    check(load(write(table(row=row, header=header).encode(encoding))))


@pytest.mark.parametrize("cell", ['"1,234.5"', "$1234.50", "１２３４．５"])
def test_a_fraction_late_among_whole_numbers(load, write, cell):
    assert_array_equal(load(write(table(f"n,1,{cell}\n"))).b, np.insert(Y / 1, 150, 1234.5))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (table("\n\nn,1,7 kg\n"), "Row 154 has “7 kg”"),
        (table("n,1:5,7\n").translate(str.maketrans(",.:", ";,.")), r"Row 152 has “1\.5”"),
        (table("n,1,2,300\n"), "row 152 .* more values"),
        (table('1,2,"n\n', row="{x},{y},n\n"), "Row 152 .* quote"),
        (table('"Al,1,2\nn,3,4\n12" disc,5,6\n'), "row 152 .* quote"),
    ],
    ids=lambda value: value[-12:],
)
def test_late_faults_are_named(load, write, text, message):
    with pytest.raises(InputError, match=message):
        load(write(text))


@pytest.mark.parametrize("marks", [",,.", ";.,", "\t,."])
@pytest.mark.parametrize("cell", ["0,123", "1234,567", "1,23", "1,2345", "1.555,123"])
def test_a_misplaced_thousands_separator_is_no_number(load, write, marks, cell):
    cells = (c.translate(str.maketrans(",.", marks[1:])) for c in ["1,234.50"] * 150 + [cell])
    with pytest.raises(InputError, match=r"Row 152 has .* not a number"):
        load(write(f"x{marks[0]}y\n" + "".join(f'"{c}"{marks[0]}7\n' for c in cells)))


@pytest.mark.parametrize("marks", [",,.", ";.,", "; ,"])
def test_thousands_are_read_to_the_last_bit(load, write, marks):
    values = np.random.default_rng(0).normal(size=300) * 10.0 ** (Y % 17)
    cells = [f"{value:,.{at % 3}f}" for at, value in enumerate(values)]
    marked = (cell.translate(str.maketrans(",.", marks[1:])) for cell in cells)
    text = "".join(f'100{marks[0]}200{marks[0]}"{cell}"\n' for cell in marked)
    data = load(write(text))
    assert data.b.tolist() == [float(cell.replace(",", "")) for cell in cells]
    assert_array_equal(data.a, [[100, 200]] * 300)


def test_progress_is_a_fraction_and_can_cancel(write):
    def progress(activity, fraction):
        if fraction is not None:
            assert 0 < fraction <= 1
            raise Cancelled

    with pytest.raises(Cancelled):
        read_files([write(table())], progress)


def test_too_many_rows_are_refused_before_the_end(write, monkeypatch):
    monkeypatch.setattr(limits, "LONGEST_SIDE", 100)
    with pytest.raises(InputError, match=r"has 1\d\d rows"):
        read_files([write(table())])
