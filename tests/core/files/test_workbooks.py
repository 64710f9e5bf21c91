"""Sheets keep their rows in line, whatever stands in their cells."""

import zipfile

import pytest
from support import FIXTURES

from descent_lab.core.basics.errors import InputError

COVERED = object()
OFFICE = "urn:oasis:names:tc:opendocument:xmlns"


def ods(path, **sheets):
    def cell(value):
        if value is None:
            return "<table:table-cell/>"
        if value == COVERED:
            return "<table:covered-table-cell/>"
        if isinstance(value, tuple):  # a number that is merged down some rows
            typed = f'table:number-rows-spanned="{value[1]}" office:value-type="float" '
            typed += f'office:value="{value[0]}">'
        elif isinstance(value, str):
            typed = f'office:value-type="string"><text:p>{value}</text:p>'
        else:
            typed = f'office:value-type="float" office:value="{value}">'
        return f"<table:table-cell {typed}</table:table-cell>"

    tables = "".join(
        f'<table:table table:name="{name}">'
        + "".join(f"<table:table-row>{''.join(map(cell, row))}</table:table-row>" for row in rows)
        + "</table:table>"
        for name, rows in sheets.items()
    )
    spaces = " ".join(f'xmlns:{n}="{OFFICE}:{n}:1.0"' for n in ("office", "table", "text"))
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr(
            "content.xml",
            f"<office:document-content {spaces}><office:body><office:spreadsheet>{tables}"
            "</office:spreadsheet></office:body></office:document-content>",
        )
    return path


def test_a_stored_number_is_never_in_doubt(load, tmp_path):
    data = load(ods(tmp_path / "a.ods", S=[["Lab 2"], ["x", "v"], [3, 1], [1.125, 2], [850, 7]]))
    assert (list(data.predictor), list(data.b)) == ([3, 1.125, 850], [1, 2, 7])


@pytest.mark.parametrize("gap", [None, "#N/A"])
def test_gaps_in_two_sheets_keep_their_rows(load, tmp_path, gap):
    x, y = (
        [[None, v] for v in values]
        for values in (["x", 1, gap, 3, 4, 5], ["y", 10, 20, 30, gap, 50])
    )
    data = load(ods(tmp_path / "a.ods", P=x, Q=y))
    assert (list(data.predictor), list(data.b)) == ([1, 3, 5], [10, 30, 50])


def test_merged_cells_repeat_their_value(load, tmp_path):
    rows = [["x", "v"], [(1, 2), 3], [COVERED, 4], [(5, 3), 6], [COVERED, 7], [COVERED, 9]]
    path = ods(tmp_path / "a.ods", P=[[(8, 2)], [COVERED]], Q=[[None, *row] for row in rows])
    assert list(load(path, sheet="Q").predictor) == [1, 1, 5, 5, 5]


def test_each_sheet_is_offered(ask, load, tmp_path):
    path = ods(tmp_path / "a.ods", P=[["t", "u"], [1, 2], [2, 5]], Q=[["p", "q"], [1, 7], [3, 9]])
    assert [list(data.b) for data in ask(path)[1]] == [[2, 5], [7, 9]]
    assert load(path, sheet="Q").target_name == "q"


def test_a_sheet_of_notes_is_passed_over(load, tmp_path):
    path = ods(tmp_path / "a.ods", Notes=[["By"], ["Ann"]], Q=[["p", "q"], [1, 7], [3, 9]])
    assert list(load(path).b) == [7, 9]


def test_a_hidden_sheet_is_read_only_by_name(load):
    path = FIXTURES / "faults/hidden_sheet.xlsx"
    assert list(load(path, sheet="lists", target="generated").predictor) == [7, 8, 9, 1, 3]
    with pytest.raises(InputError, match="no sheet “Data”, only Sheet1, lists"):
        load(path, sheet="Data")
