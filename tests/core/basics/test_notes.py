"""The markup of notes."""

import pytest

from descent_lab.core.basics.notes import read_notes


@pytest.mark.parametrize(
    ("text", "bold"),
    [
        ("It **zigzags**.", ["zigzags"]),
        ("呈**“锯齿形”**，", ["“锯齿形”"]),
        ("x**2 + y**2", []),
        ("α**2 + (β + 1)**2", []),
    ],
)
def test_bold_may_follow_chinese_but_a_power_is_no_bold(text, bold):
    (block,) = read_notes(text)
    assert [words for words, kind in block.spans if kind == "bold"] == bold
