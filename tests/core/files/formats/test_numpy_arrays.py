"""NumPy's files, with any field names and up to the stated limits."""

import warnings

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse

from descent_lab.core.files import limits
from descent_lab.core.files.reading import read_files


@pytest.mark.parametrize("names", [["时间", "温度"], ["größe", "y"], [f"x{k}" for k in range(900)]])
@pytest.mark.parametrize(("save", "file"), [(np.save, "t.npy"), (np.savez, "t.npz")])
def test_fields_keep_their_names(tmp_path, names, save, file):
    values = np.arange(3.0 * len(names)).reshape(-1, 3)
    with warnings.catch_warnings(action="ignore"):  # that old versions of NumPy can't read it
        save(tmp_path / file, np.rec.fromarrays(values, names=names))
    found = read_files([tmp_path / file]).variables
    assert_array_equal([found[name].values.ravel() for name in names], values)


@pytest.mark.parametrize("layout", ["csr", "csc", "coo", "bsr", "dia"])
def test_a_sparse_matrix_is_limited_by_its_own_sides(tmp_path, monkeypatch, layout):
    monkeypatch.setattr(limits, "LONGEST_SIDE", 4)
    matrix = np.arange(1.0, 13).reshape(4, 3)
    sparse.save_npz(tmp_path / "m.npz", sparse.csr_array(matrix).asformat(layout))
    assert_array_equal(read_files([tmp_path / "m.npz"]).variables["m"].values.toarray(), matrix)
