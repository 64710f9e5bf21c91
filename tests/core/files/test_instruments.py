"""The table is the longest block of numbers, under the nearest names, and the rest is notes."""

from itertools import product, zip_longest

import pytest
from numpy.testing import assert_allclose

from descent_lab.core.basics.errors import quietly
from descent_lab.core.experiment import storage
from descent_lab.core.files.choice import Ambiguous
from descent_lab.core.files.reading import read_files

T = [0.5 * k for k in range(12)]
V = [1.02, 1.31, 1.48, 1.77, 2.05, 2.21, 2.56, 2.73, 3.08, 3.24, 3.47, 3.81]
SAMPLES = [[t, v] for t, v in zip(T, V, strict=True)]
SETTINGS = [["Model", "K 20"], ["Points", 12], ["Interval (s)", 0.5], ["Mode", "Average"]]
SETTINGS += [["Gain", 10], ["Started", "2024-05-14"], ["Offset", -0.25], ["Trigger", 0]]

ABOVE = {
    "nothing": [],
    "settings": SETTINGS,
    "settings in words": [["Operator", "Ann"], ["Probe", "left"]],
    "a section": [["[Setup]"], *SETTINGS, [], ["[Data]"]],
    "many numbers": [*([f"P{k}", k] for k in range(40)), []],
    "limits": [["Range", 0, 10], ["Window", 2, 5], []],
    "a row of settings": [["Gain", "Offset", "Rate"], [5, 0.1, 100], []],
}
HEADERS = {
    "names": [["Time", "Signal"]],
    "units": [["Time", "Signal"], ["s", "mV"]],
    "units in words": [["Time", "Signal"], ["Second", "Volt"], []],
    "rare units": [["Time", "Signal"], ["ticks", "lbf"]],
    "abbreviations": [["Time", "Signal"], ["RPM", "ft-lb"]],
    "a rule": [["Time", "Signal"], ["nm", "a.u."], ["-----", "====="]],
    "a group": [["Run 1", "Run 1"], ["Time", "Signal"], ["(s)", "(a.u.)"]],
    "a statistic": [["Time", "Signal"], ["sec", "Deg C"], ["", "Avg"]],
    "settings with the units": [["Time", "Signal", "Start", "Step"], ["s", "V", -0.001, 0.0001]],
}
BELOW = {
    "nothing": [],
    "results": [["Slope", 0.5], ["R2", 0.99]],
    "a plate": [[], ["Results"], ["", 1, 2], ["A", 24.1, 6.02], ["B", 20.3, 5.5]],
    "settings": [[], *SETTINGS * 3],
    "an end": [["END"], ["Checksum", 5120]],
}


def text_of(rows, separator=",", padded=False):
    """As an instrument writes rows or, padded, as a spreadsheet does."""
    width = max(map(len, rows)) if padded else 0
    lines = (separator.join(map(str, [*row, *[""] * (width - len(row))])) for row in rows)
    text = "\n".join(lines) + "\n"
    return text.replace(".", ",") if separator == ";" else text


def check(data):
    assert (data.predictor.tolist(), data.b.tolist()) == (T, V)


@pytest.mark.sweep
@pytest.mark.parametrize(("above", "header"), list(product(ABOVE, HEADERS)))
def test_notes_above_and_below(load, write, above, header):
    for below, style in product(BELOW, [(",", False), ("\t", True), (";", False)]):
        data = load(write(text_of(ABOVE[above] + HEADERS[header] + SAMPLES + BELOW[below], *style)))
        check(data)
        assert data.model == "Signal against Time, with an intercept", (below, style)


@pytest.mark.parametrize("above", list(ABOVE)[:-1])
def test_notes_around_a_table_with_no_names(load, write, above):
    for below, padded in product(BELOW, [False, True]):
        check(load(write(text_of(ABOVE[above] + SAMPLES + BELOW[below], ",", padded))))


@pytest.mark.parametrize("settings", [SETTINGS[:3], SETTINGS, SETTINGS[1:] * 3], ids=len)
@pytest.mark.parametrize("header", [[], [["Time", "Signal"]]], ids=len)
@pytest.mark.parametrize("gap", [[], [""]], ids=len)
def test_settings_beside_the_samples(load, write, settings, header, gap):
    pairs = list(zip_longest(settings, header + SAMPLES, fillvalue=["", ""]))
    on_the_left = [notes + gap + samples for notes, samples in pairs]
    on_the_right = [samples + gap + notes for notes, samples in pairs]
    ragged = [row if row[-1] != "" else row[:2] for row in on_the_right]
    for rows in on_the_left, on_the_right, ragged:
        data = load(write(text_of(rows)))
        check(data)
        assert any("notes beside the table" in notice for notice in data.notices)


@pytest.mark.parametrize(
    "text",
    [
        "u,v,,w\n1,5,,2\n2,3,,7\n4,8,,1\n5,1,,9\n7,2,,\n",
        "u,v,w\n1,5,2\n2,3,7\n4,8,1\n5,1,9\n7,2,\n8,3,\n9,9,\n6,4,\n3,7,\n",
        "u,v,who,w\n1,5,Al,2\n2,3,Bo,7\n4,8,Cy,1\n5,1,Di,9\n7,2,Ed,\n8,3,Fi,\n9,9,Gi,\n",
    ],
)
def test_a_response_that_stops_early_is_no_note(load, write, text):
    assert load(write(text)).b.tolist() == [2, 7, 1, 9]


@pytest.mark.parametrize("mark", ["#", "% ", "// "])
@pytest.mark.parametrize("units", ["[s]\t[mm]", "s\tmm", "(s)\t(furlongs)"])
def test_commented_names_above_their_units(load, write, mark, units):
    data = load(write(f"{mark}my log\n{mark}Time\tPos\n{mark}{units}\n" + text_of(SAMPLES, "\t")))
    assert data.model == "Pos against Time, with an intercept"


@pytest.mark.parametrize("padded", [False, True])
@pytest.mark.parametrize(
    ("first", "b"),
    [
        ([["c", "s"], [1, 7], [3, 9], []], [7, 9]),
        ([["# c", "s"], [1, 7], [3, 9], [4, 8], []], [7, 9, 8]),
        ([["c", "d", "e", "s"], [1, 5, 2, 7], [3, 1, 1, 9], [4, 4, 7, 8]], [7, 9, 8]),
        ([["who", "c", "s"], ["Al", 1, 7], ["Bo", 3, 9], ["Cy", 4, 8], []], [7, 9, 8]),
    ],
)
def test_a_short_table_above_a_long_one_is_asked_about(load, write, first, b, padded):
    second = [["t", "u", "v"], *([t, v * v, v] for t, v in SAMPLES)]
    with pytest.raises(Ambiguous, match="Another table") as question:
        load(path := write(text_of(first + second, padded=padded)))
    answers = [a.options for a in question.value.ambiguity.answers if "rows" in a.options]
    found = [load(path, **options) for options in answers]
    assert [(data.target_name, data.b.tolist()) for data in found] == [("v", V), ("s", b)]


@pytest.mark.parametrize("label", ["2024-05-14 09:{:02}", "p{}"])
def test_a_long_table_below_is_no_note(load, write, label):
    second = [["key", "t", "v"], *([label.format(k), *row] for k, row in enumerate(SAMPLES))]
    with pytest.raises(Ambiguous, match="Another table") as question:
        load(path := write(text_of([["c", "s"], [1, 7], [3, 9], [], *second])))
    check(load(path, **question.value.ambiguity.answers[0].options))


def test_decimal_commas_between_commas_and_spaces(load, write):
    check(load(write("t, v\n" + text_of(SAMPLES, ";").replace(";", ", "))))
    check(load(write(text_of(SAMPLES, ";").replace(";", ",\t"))))
    assert load(write("1,2, 3\n4,7, 5\n6,1, 9\n")).b.tolist() == [3, 5, 9]


@pytest.mark.parametrize(
    "codes",
    [
        ["+9.9E+37"],
        ["-9.9E37"],
        ["9.9E37", "-9.9E37", "9.91E37"],
        ["3.4028235e38"],
        ["9.999E+09"],
        ["-32768"],
    ],
)
def test_an_overload_code_is_asked_about(ask, write, codes):
    reason, found = ask(write(text_of([["t", "v"], *SAMPLES, *([7, code] for code in codes)])))
    assert "may stand for a missing value" in reason
    assert sorted(len(data.b) for data in found) == [12, 12 + len(codes)]


@pytest.mark.parametrize(
    "masses", [[2e27, 6e29, 2e30, 1e33], [1e150, 3e150, 2e150, 7e150], [1, 2, 3, 6.02e23]]
)
def test_huge_measurements_are_no_codes(load, write, masses):
    rows = [["r", "mass"], *zip([1, 2, 4, 5], masses, strict=True)]
    assert load(write(text_of(rows))).b.tolist() == masses


def timed(write, header, cells):
    return write(f"{header};v\n" + "".join(f"{c};{v}\n" for c, v in zip(cells, V, strict=False)))


@pytest.mark.parametrize(
    ("header", "cells", "since"),
    [
        ("Time", ["50:00", "55:00", "1:00:00", "1:05:00"], [0, 300, 600, 900]),
        ("Time", ["9:00", "9:00:30", "9:01", "9:01:30"], [0, 30, 60, 90]),
        ("Time (mm:ss)", ["0:00", "0:30", "1:00"], [0, 30, 60]),
        ("Time", ["59:58.5", "59:59.5", "00:00.5"], [0, 1, 2]),
        ("Time", ["10:00:00,25", "10:00:01,75", "10:00:03"], [0, 1.5, 2.75]),
        ("Time", ["11:40 PM", "11:55 PM", "12:10 AM", "1:00 AM"], [0, 900, 1800, 4800]),
        ("Time", ["11:59:30 a.m.", "12:00:00 p.m.", "1:00:00 p.m."], [0, 30, 3630]),
        ("时间", ["上午 11:50:00", "下午 12:10:00", "下午 1:00:00"], [0, 1200, 4200]),
        ("Time", ["06:00", "14:00", "22:00"] * 2, [0, 8, 16, 24, 32, 40]),
        ("Time", ["08:00", "10:00", "12:00"] * 2, [0, 2, 4, 0, 2, 4]),
        ("Date;Time", ["2024-05-14;21:00", "2024-05-15;03:00", "2024-05-16;3:30"], [0, 6, 30.5]),
        ("Time;Date", ["9:00 PM;5/14/24", "3:00 AM;5/15/24", "3:00 PM;5/15/24"], [0, 6, 18]),
        ("日期;时间", ["2024/5/14;9:00:00", "2024/5/14;9:00:20", "2024/5/14;9:01:00"], [0, 20, 60]),
        ("Day;Site;Clock", ["2024-05-14 00:00:00;a;21:00", "2024-05-15 00:00:00;b;3:00"], [0, 6]),
        ("Time;Half", ["11:00:00;AM", "12:00:00;PM", "3:00:00;PM"], [0, 1, 4]),
        ("Date;Lap", ["2024-05-14;21:00", "2024-05-15;20:40", "2024-05-17;20:10"], [0, 1, 3]),
    ],
)
def test_times_as_loggers_write_them(load, write, header, cells, since):
    assert_allclose(load(timed(write, header, cells)).predictor, since)


def test_either_half_of_a_timestamp_stands_for_it(load, write):
    path = timed(write, "Date;Time", ["2024-05-14;21:00", "2024-05-15;03:00", "2024-05-16;03:00"])
    assert load(path).notices == ()
    data = load(path, matrix=("Time",))
    assert data.predictor_name == "Time (hours since 2024-05-14 21:00)"
    assert data.predictor.tolist() == [0, 6, 30]
    assert load(path, matrix=("Date", "Time")).a[:, 1:].tolist() == [[0, 0], [1, 6], [2, 6]]


def test_a_stopwatch_is_asked_about(ask, write):
    _, (hours, seconds) = ask(timed(write, "Time", ["0:00", "1:30", "3:00"]))
    assert (hours.predictor.tolist(), seconds.predictor.tolist()) == ([0, 1.5, 3], [0, 90, 180])


@pytest.mark.parametrize("name", ["Time (s)", "t", "time_ms", "时间/s", "x"])
def test_an_even_time_is_not_b_for_standing_last(load, write, name):
    check(load(write(text_of([["Signal", name], *(row[::-1] for row in SAMPLES)]))))


def test_a_measured_time_is_b(load, write):
    check(load(write(text_of([["Distance", "Time"], *SAMPLES]))))


@pytest.mark.parametrize("header", [["Signal", "Dose"], []], ids=len)
def test_even_steps_alone_are_asked_about(ask, write, header):
    check(ask(write(text_of([header, *(row[::-1] for row in SAMPLES)])))[1][0])


@pytest.mark.parametrize("order", ["xyb", "xayb", "xyab"])
def test_uncertainties_with_no_names_are_asked_about(ask, write, order):
    rows = [{"x": t, "y": v, "a": 0.02 + v / 99, "b": v * v / 50} for t, v in SAMPLES]
    check(ask(write(text_of([[row[key] for key in order] for row in rows], " ")))[1][0])


@pytest.mark.parametrize("encoding", ["gbk", "utf-8", "utf-16-le"])
def test_letters_far_down_a_file_keep_categories_apart(load, write, encoding):
    text = "site,y\n" + "lab,1.25\n" * 40_000 + "北京,2\n上海,3\n广州,5\n" * 2
    data = load(write(text.encode(encoding)), matrix=("site",), target="y")
    assert data.names == ("intercept", "site=上海", "site=北京", "site=广州")


def test_a_wrong_encoding_merges_no_categories(load, write):
    path = write("site,y\n北京,2\n上海,3\n广州,5\n".encode("gbk"))
    assert len(load(path, matrix=("site",), target="y", encoding="ascii").names) == 3


def test_rows_with_no_values_do_not_part_a_table(load, write):
    rows = [["who", 2019, 2020], ["Al", 7, ""], ["Bo", "", ""], *(["p", *row] for row in SAMPLES)]
    data = load(write(text_of(rows)))
    check(data)
    assert data.target_name == "2020"


def test_results_below_a_time_that_stands_last(load, write):
    readings = [[t, v, f"00:{k:02}:29"] for k, (t, v) in enumerate(SAMPLES)]
    results = [[], ["", "", "Results"], [1, 2, ""], [6.02, 24.1, "A"], [5.5, 20.3, "B"]]
    check(load(write(text_of([["p", "q", "Time"], *readings, *results]))))


def test_results_in_the_columns_of_the_samples_are_asked_about(ask, write):
    rows = [["", "p", "q"], *(["", *row] for row in SAMPLES), [], ["Results"], ["A", 24.1, 6.02]]
    reason, found = ask(write(text_of([*rows, ["B", 20.3, 5.5], ["C", 8, 9]])))
    assert "Another table" in reason
    check(found[1])


BREAKS = [[["x", "y"]], [[], ["x", "y"]], [[], ["# Scan 2"], ["x", "y"]], [[], []], [["# Scan 2"]]]


@pytest.mark.parametrize("between", BREAKS, ids=str)
@pytest.mark.parametrize("way", [1, -1])
def test_a_table_that_starts_again_is_asked_about(ask, write, between, way):
    second = [[t, v + 9] for t, v in SAMPLES[::way]]
    rows = [["x", "y"], *SAMPLES, *between, *second, *between, *SAMPLES]
    reason, found = ask(write(text_of(rows)))
    assert "Another table" in reason
    later = [v for _, v in second]
    assert [data.b.tolist() for data in found] == [V + later + V, V, later]


@pytest.mark.parametrize("between", BREAKS, ids=str)
def test_a_table_runs_on_over_page_breaks(load, write, between):
    rows = [["x", "y"], *SAMPLES[:4], *between, *SAMPLES[4:8], *between, *SAMPLES[8:]]
    check(load(write(text_of(rows))))


@pytest.mark.parametrize("heading", [["Slope", "Intercept"], ["Fit results"]], ids=len)
def test_one_row_of_results_is_a_note(load, write, heading):
    data = load(write(text_of([["x", "y"], *SAMPLES, [], heading, [0.5, 1.01]])))
    check(data)
    assert heading[0] in data.notices[0]


@pytest.mark.parametrize(
    ("above", "names", "below"),
    [
        ([], "Load,Strain", ["====,======"]),
        (["=====,====="], "F,e", ["_____,_____"]),
        ([], "Speed,Torque", ["RPM,Nm"]),
        ([], "SPEED,FLOW", ["PSI,GPM"]),
        ([], "压力,流量", ["PSIG,SCFM"]),
        (["TOA5,CR1000"], "Temp,Volt", ["Deg C,mV", "Avg,Smp"]),
        (["Operator,Alice"], "CH1,CH2", []),
        (["Operator,Alice"], "U,I", []),
        (["Operator,Alice"], "Temp,pH", []),
        ([], "RPM,PSI", []),
    ],
)
def test_names_are_told_from_the_rows_around_them(load, write, above, names, below):
    data = load(write("\n".join([*above, names, *below, text_of(SAMPLES)])))
    check(data)
    assert f"{data.predictor_name},{data.target_name}" == names


@pytest.mark.parametrize("count", [1, 2, 3])
def test_a_setting_names_no_columns(load, write, count):
    settings = [["Operator", "Bob"], ["Date", "2026-01-02"], ["Temp", 23.5], ["Rate", 100]]
    data = load(write(text_of(settings[: count + 1] + SAMPLES)))
    check(data)
    assert data.target_name == "data:2"


def test_a_saved_fit_of_two_scans_keeps_its_numbers(write):
    write(text_of([["x", "y"], *SAMPLES, ["x", "y"], *SAMPLES]))
    saved = (
        'format = 2\n[problem]\nkind = "data"\nfiles = [{path = "data.csv"}]\n'
        'formats = [{table = "data", header = 1, rows = "2-", guessed = true}]'
    )
    problem = storage.load(write(saved, "old.toml")).source.build(quietly)
    assert problem.observations.b.tolist() == V + V


def test_a_table_that_is_not_in_use_keeps_its_question(write):
    paths = [write(text_of([["x", "y"], *SAMPLES, ["x", "y"], *SAMPLES]))]
    assert read_files(paths, formats=read_files(paths).formats).tables["data"].ambiguities
