"""Numbers are written as a textbook does for people, and in e notation for programs."""

import math

import numpy as np
import pytest

from descent_lab.core.basics.notation import number, plain_number, tex, with_plain_numbers
from descent_lab.core.reporting.tables import spreadsheet_text


@pytest.mark.parametrize(
    ("value", "shown", "plain", "latex"),
    [
        (2.56e-6, "2.56 × 10⁻⁶", "2.56e−6", r"2.56 \times 10^{-6}"),
        (-1.5e300, "−1.5 × 10³⁰⁰", "−1.5e300", r"-1.5 \times 10^{300}"),
        (-0.0, "0", "0", "0"),
        (-math.inf, "−∞", "−∞", r"-\infty "),
        (math.nan, "—", "—", r"\text{—}"),
    ],
)
def test_the_three_forms(value, shown, plain, latex):
    assert (number(value), plain_number(value), tex(value)) == (shown, plain, latex)
    assert with_plain_numbers(f"m² below {shown}.") == f"m² below {plain}."


def test_a_matrix_is_written_row_by_row():
    assert tex(np.array([[1, 2], [3, 4]])) == r"\begin{bmatrix}1 & 2 \\ 3 & 4\end{bmatrix}"


def test_copied_words_keep_e_notation():
    assert spreadsheet_text([[f"below {number(1e-6)}", 1e-6]]) == "below 1e−6\t1e-06\n"
