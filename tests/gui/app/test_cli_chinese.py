"""The command line and Python speak Chinese, and read what a Chinese keyboard types."""

import json
import re
from unicodedata import east_asian_width

import pytest

import descent_lab as dl
from descent_lab.core.basics.language import current_language, paragraph, system_language
from descent_lab.gui.app.cli import main

TABLE = "t,u,y\n1,4,2.1\n2,1,3.9\n3,5,6.2\n4,2,7.7\n5,9,10.4\n6,3,11.9\n"


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "table.csv").write_text(TABLE, encoding="utf-8")

    def run(line, status=0):
        assert main(["run", *line.split(" ")]) == status
        printed = capsys.readouterr()
        return printed.err if status else printed.out

    return run


@pytest.mark.parametrize(
    ("settings", "language"),
    [
        ({"LANG": "zh_CN.UTF-8"}, "zh"),
        ({"LANG": "zh_CN.UTF-8", "LC_ALL": "C"}, "en"),
        ({"LANG": "en_GB.UTF-8", "LANGUAGE": "fr:zh_CN:en"}, "zh"),
        ({"LANG": "de_DE.UTF-8"}, "en"),
    ],
)
def test_the_language_is_the_systems(monkeypatch, settings, language):
    for name in ("LANGUAGE", "LC_ALL", "LC_MESSAGES", "LANG"):
        monkeypatch.setenv(name, settings.get(name, ""))
    assert system_language() == language


def test_the_table_is_chinese_and_its_columns_line_up(run):
    heading, table, *_ = run("--language zh --solver steepest-descent --solver adam").split("\n\n")
    assert not re.search("[a-z]{4}", (heading + table).replace("Adam", ""))
    widened = [
        "".join(c * (1 + (east_asian_width(c) in "WF")) for c in row) for row in table.split("\n")
    ]
    assert widened[0].index("停") == widened[2].index("迭") == widened[3].index("迭")
    assert current_language() == "en"


def test_runs_that_differ_in_their_rules_have_them_in_brackets(run):
    table = run("--language zh --example homework-lab --student-number 001")
    assert "最速下降法（迭代 30 次）" in table and "最速下降法（相对变化小于 0.01）" in table


def test_only_english_sentences_have_a_space_between_them():
    assert paragraph(["It fell.", "", "It rose."]) == "It fell. It rose."
    assert paragraph(["f 下降。", "", "f 上升。"]) == "f 下降。f 上升。"


def test_what_programs_read_is_the_same_in_both_languages(run, tmp_path):
    def identifiers(value):
        if isinstance(value, dict):
            words = ("model", "label", "message", "notices", "remarks")
            return {key: key in words or identifiers(item) for key, item in value.items()}
        return list(map(identifiers, value)) if isinstance(value, list) else value

    line = "table.csv --solver adam --stop steps=5 --json --with-iterates"
    en, zh = (json.loads(run(f"{line} --language {to} --export {to}.csv")) for to in ("en", "zh"))
    assert identifiers(en) == identifiers(zh)
    assert zh["runs"][0]["message"] == "迭代满 5 次"
    assert (tmp_path / "en.csv").read_bytes() == (tmp_path / "zh.csv").read_bytes()


def test_an_unknown_for_a_date_has_one_name(run, tmp_path):
    (tmp_path / "days.csv").write_text("day,y\n2024-01-01,1\n2024-01-05,3\n2024-01-20,8\n", "utf-8")
    problem = json.loads(run("days.csv --matrix day --language zh --json"))["problem"]
    assert problem["names"][-1] == "day (days since 2024-01-01)"


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("--wat", "无法识别的参数 --wat"),
        ("--seed", "--seed 需要一个值"),
        ("--json=1", "--json 不接受值"),
    ],
)
def test_complaints_about_options_are_chinese(run, line, said):
    assert said in run(f"--language=zh {line}", status=2)


def test_the_help_is_chinese(capsys):
    with pytest.raises(SystemExit):
        main(["run", "--help", "--language", "zh"])
    shown = capsys.readouterr().out
    assert shown.startswith("用法： descent-lab run")
    assert not re.search("options|arguments|show this", shown)


def test_a_result_keeps_its_language_and_the_process_its_own():
    result = dl.run(example="course", language="zh")
    assert current_language() == "en"
    assert "求解器" in repr(result)
    assert (result.runs[0].label, result.runs[0].outcome) == ("最速下降法", "steps")
    with pytest.raises(dl.InputError, match="“none”无效"):
        dl.run(example="none", language="zh")
    with pytest.raises(dl.InputError, match="one of en, zh"):
        dl.run(example="course", language="fr")


@pytest.mark.parametrize(
    "line",
    [
        "--formula （x－１）＾２＋３y＊y --start （２，－１。５）",
        "--formula x^2+y^2 --start＝x＝１，y＝２ --subject-to １＜＝x＋y＜＝４ --solver fista",
        "--formula x^2+y^2 --bounds x＝１，２；y＝－３，－１ --solver fista",
        "--solver adam：learning_rate＝０．１，beta1＝0.5",
        "--stop steps＝７，error＝１e－３ --start random --seed ３",
        "table.csv --matrix t，u --rows ２－６ --leave-out ３，４ --header １ --ridge ０．５",
        "table.csv --matrix t --degree ２",
        "table.csv --plots tab，error --figure-width １２．５ --export e.toml",
        "table.csv --model y＝a＊t＋c --fixed c＝０．５ --start a＝２",
    ],
)
def test_full_width_values_mean_what_plain_ones_do(run, line):
    plain = "".join(chr(ord(c) - 0xFEE0) if "！" <= c <= "～" else c for c in line).replace(
        "。", "."
    )
    wide, expected = (json.loads(run(f"{typed} --json")) for typed in (line, plain))
    assert (wide["exact"], wide["runs"]) == (expected["exact"], expected["runs"])
