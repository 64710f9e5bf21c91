"""Word's equations keep the styles of their letters."""

import pytest
from docx.oxml import parse_xml
from docx.oxml.ns import qn

from descent_lab.gui.export.word_maths import word_equation


def styled(run):
    marks = [each.get(qn("m:val")) for each in run.iter(qn("m:scr"), qn("m:sty"))]
    marks += ["text in bold" for _ in run.iter(qn("w:b"))]
    return " ".join([run.find(qn("m:t")).text, *marks])


@pytest.mark.parametrize(
    ("latex", "runs"),
    [
        (r"A\mathbf{x}", ["A", "x b"]),
        (r"\mathbf{Ax+1}", ["A b", "x b", "+ b", "1 b"]),
        (r"\boldsymbol{\theta}_k", ["θ bi", "k"]),
        (r"\mathbf{0}", ["0 b"]),
        (r"\textbf{if}", ["if text in bold"]),
        (r"\mathbb{RN}", ["R double-struck p", "N double-struck p"]),
    ],
)
def test_a_style_is_kept(latex, runs):
    assert [styled(run) for run in parse_xml(word_equation(latex, False)).iter(qn("m:r"))] == runs
