"""Matrix Market files are read as written, or refused."""

from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse
from scipy.io import mmwrite

from descent_lab.core.basics.errors import InputError
from descent_lab.core.files.reading import read_files


def matrix_in(path):
    return sparse.csr_array(read_files([path]).variables["m"].values).toarray()


def market(write, kind, body):
    return write(f"%%MatrixMarket matrix {kind}\n{body.replace(';', chr(10))}", "m.mtx")


REAL = np.array([[0.1, 0, 3], [-4, 5e-300, 0], [7, 8, 1 / 3]])
COMPLEX = REAL + 2j * REAL.T
MATRICES = [
    ("general", REAL[:2]),
    ("general", COMPLEX),
    ("general", REAL.astype(int)),
    ("symmetric", REAL + REAL.T),
    ("skew-symmetric", REAL - REAL.T),
    ("hermitian", COMPLEX + COMPLEX.conj().T),
]


@pytest.mark.parametrize(("case", "form"), list(product(MATRICES, [np.array, sparse.coo_array])))
def test_what_scipy_writes(tmp_path, case, form):
    symmetry, matrix = case
    mmwrite(path := tmp_path / "m.mtx", form(matrix), symmetry=symmetry)
    assert_array_equal(matrix_in(path), matrix)


@pytest.mark.parametrize(
    ("kind", "body", "expected"),
    [
        ("array integer general", "3 1;1.5;1e3;-2", [[1.5], [1000], [-2]]),
        ("coordinate integer general", "1 2 1;1 2 0.25", [[0, 0.25]]),
        ("array real general", "1 3;+1.5;+.5E+1;2.5D-1", [[1.5, 5, 0.25]]),
        ("COORDINATE Real General", "% a;;+1 2 2\r;\t+1 1 +3 % b\r;;1 2 4;;", [[3, 4]]),
        ("coordinate pattern symmetric", "2 2 2;2 1;2 2", [[0, 1], [1, 1]]),
        ("coordinate real symmetric", "2 2 1;1 2 3", [[0, 3], [3, 0]]),
        ("coordinate real symmetric", "2 2 3;1 1 5;1 2 3;2 1 3", [[5, 3], [3, 0]]),
        ("coordinate real general", "1 2 0", [[0, 0]]),
    ],
)
def test_as_people_write_it(write, kind, body, expected):
    assert_array_equal(matrix_in(market(write, kind, body)), expected)


@pytest.mark.parametrize(
    ("kind", "body", "message"),
    [
        ("array real symmetric", "2 2;1;2", "2 entries where its header promises 3"),
        ("array real skew-symmetric", "3 3;1", "1 entry where its header promises 3"),
        ("array real general", "1 1;1;2", "2 entries where its header promises 1"),
        ("coordinate real general", "2 2 2;1 1 1", "1 entry where its header promises 2"),
        ("array real general", "% note;2 1;1;1.5.2", "Line 5 reads “1.5.2”"),
        ("array real general", "1 1;1-2", "Line 3 reads “1-2”"),
        ("coordinate real general", "1 1 1;1 1 2 3", "calls for 3 numbers"),
        ("coordinate pattern general", "1 1 1;1 1 7", "calls for 2 numbers"),
        ("coordinate real general", "2 2 1;0 1 1", "no row 0, column 1"),
        ("coordinate real general", "2 2 1;1 1.5 1", "no row 1, column 1.5"),
        ("coordinate real symmetric", "2 2 2;1 2 3;2 1 4", "lack the symmetry"),
        ("coordinate real symmetric", "2 3 1;1 1 1", "not square"),
        ("coordinate real general", "2 2;1 1 1", "“2 2” is not the size"),
        ("dense real", "1 1;1", "first line should be like"),
    ],
)
def test_refusals(write, kind, body, message):
    with pytest.raises(InputError, match=message):
        matrix_in(market(write, kind, body))
