"""Output that is piped or redirected where the encoding is not Unicode, as on Windows."""

import os
import subprocess
import sys

import pytest

from descent_lab.core.basics.printable import encodable

SCRIPT = """
import numpy as np, descent_lab as dl
A = np.vander(np.linspace(0, 1, 9), 3)
solvers = ["steepest-descent", "adam:learning_rate=0.1", "adam:learning_rate=0.2"]
result = dl.run(A, np.sin(A[:, 1]), solvers=solvers, stop={"steps": 30})
print(result, result.runs, result.exact, sep="\\n")
"""


def printed(encoding, *arguments, language="en"):
    environment = os.environ | {"PYTHONIOENCODING": encoding, "LANGUAGE": language}
    ended = subprocess.run([sys.executable, *arguments], env=environment, capture_output=True)
    assert ended.returncode == 0, ended.stderr
    return ended.stdout.decode(encoding)


@pytest.mark.sweep
@pytest.mark.parametrize("encoding", ["cp1252", "cp437", "gbk"])
def test_a_result_prints_as_ascii_with_its_columns_in_line(encoding):
    text = printed(encoding, "-c", SCRIPT)
    assert text.isascii() and "\\u" not in text
    header, *rows = text.split("\n\n" if "\r" not in text else "\r\n\r\n")[1].splitlines()
    place = header.index("|x - x*|")
    assert len(rows) == 4
    assert all(row[place - 1] == " " and row[place].isdigit() for row in rows)


def test_the_command_writes_chinese_in_the_readers_code_page():
    text = printed("gbk", "-m", "descent_lab", "run", "--example=course", language="zh")
    assert "最速下降" in text and "1.311892" in text and "?" not in text


@pytest.mark.parametrize(
    ("text", "spelt"),
    [
        ("‖∇f‖ ≤ 10⁻³ · R²", "|grad f| <= 10^-3 | R^2"),
        ("η = ½, β₁, Δx, λ, AᵀA…", "eta = 1/2, beta1, Deltax, lambda, A^TA..."),
        ("“Durée” 温度", '"Durée" \\u6e29\\u5ea6'),
    ],
)
def test_mathematics_is_spelt_out_and_no_letter_is_lost(text, spelt):
    assert encodable(text, "cp1252") == spelt
    assert encodable(text, "UTF-8") == text
