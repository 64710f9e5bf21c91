"""MAT files: objects beside arrays, version 7.3, and the stated limits."""

import sys
import warnings

import h5py
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse
from scipy.io import savemat
from support import FIXTURES, outside

from descent_lab.core.basics.errors import Cancelled, InputError
from descent_lab.core.files import limits
from descent_lab.core.files.formats import matlab, matlab_hdf5
from descent_lab.core.files.reading import read_files

A, B = np.array([[1.0, 2], [3, 4], [5, 7]]), np.array([[0.1], [2], [3]])
VERSIONS = pytest.mark.parametrize("version", ["v7", "v7.3"])


def variables(path):
    return read_files([path]).variables


@pytest.fixture
def matio():
    with warnings.catch_warnings(action="ignore"):
        yield pytest.importorskip("matio", reason="mat-io has no wheel for this system")


@pytest.fixture
def table(matio):
    import pandas as pd

    return pd.DataFrame({"x": np.arange(600.0), "y": np.arange(600.0) ** 2})


class Version73:
    """Writes the layout that MATLAB does, with h5py alone."""

    def __init__(self, path):
        self.path, self.file = path, h5py.File(path, "w", userblock_size=512)

    def array(self, name, values, matlab_class="double", **attributes):
        dataset = self.file.create_dataset(name, data=np.transpose(values))
        if matlab_class:
            dataset.attrs.update(MATLAB_class=np.bytes_(matlab_class), **attributes)
        return dataset.ref

    def references(self, name, references, matlab_class=""):
        return self.array(name, np.array([references], h5py.ref_dtype), matlab_class)

    def group(self, name, matlab_class, **attributes):
        group = self.file.create_group(name)
        group.attrs.update(MATLAB_class=np.bytes_(matlab_class), **attributes)
        return group

    def sparse(self, name, matrix):
        group = self.group(name, "double", MATLAB_sparse=np.uint64(matrix.shape[0]))
        group["data"], group["ir"], group["jc"] = matrix.data, matrix.indices, matrix.indptr

    def close(self):
        self.file.close()
        with self.path.open("r+b") as file:
            file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM")
        return self.path


@pytest.fixture
def v73(tmp_path):
    return Version73(tmp_path / "data.mat")


def test_version_73_arrays_need_no_mat_io(v73, monkeypatch):
    monkeypatch.setitem(sys.modules, "matio", None)
    v73.group("s", "struct")
    v73.array("s/A", A)
    v73.array("z", np.array([[(1, -2)]], [("real", "f8"), ("imag", "f8")]))
    v73.array("yes", np.array([[1, 0]], np.uint8), "logical")
    v73.array("word", np.array([[*map(ord, "时间")]], np.uint16), "char")
    v73.array("none", np.array([0, 3], np.uint64), MATLAB_empty=1)
    v73.sparse("S", sparse.csc_array(A))
    elements = [v73.array("#refs#/a", A), v73.array("#refs#/b", B)]
    v73.references("c", elements, "cell")
    v73.group("runs", "struct")
    v73.references("runs/x", elements)
    found = variables(v73.close())
    expected = {"s.A": A, "c{1}": A, "c{2}": B, "runs(1).x": A, "runs(2).x": B}
    for name, values in (expected | {"z": [[1 - 2j]], "yes": [[True, False]]}).items():
        assert_array_equal(found[name].values, values)
    assert_array_equal(found["S"].values.toarray(), A)
    assert (found["word"].text, found["none"].shape) == ("时间", (0, 3))


def test_a_cell_that_holds_itself_is_damage(v73):
    cell = v73.references("c", [v73.array("#refs#/a", A)], "cell")
    v73.file["c"][0, 0] = cell
    with pytest.raises(InputError, match="damaged"):
        variables(v73.close())


def test_a_sparse_matrix_is_limited_by_its_nonzeros_and_its_own_sides(v73, monkeypatch):
    monkeypatch.setattr(limits, "LONGEST_SIDE", 30)
    monkeypatch.setattr(limits, "MAX_NUMBERS", 900)
    v73.sparse("A", sparse.csc_array(np.ones((30, 30))))
    path = v73.close()
    assert variables(path)["A"].values.nnz == 900
    monkeypatch.setattr(limits, "MAX_NUMBERS", 899)
    monkeypatch.setattr(matlab_hdf5, "_Decoder", None)  # it is refused before any data is read
    with pytest.raises(InputError, match="900 numbers, past the limit of 899"):
        variables(path)


@VERSIONS
def test_a_table_is_limited_by_its_rows_not_its_bytes(matio, table, tmp_path, monkeypatch, version):
    matio.save_to_mat(path := tmp_path / "t.mat", {"T": table}, version=version)
    monkeypatch.setattr(limits, "LONGEST_SIDE", 600)
    assert_array_equal(variables(path)["T.y"].values.ravel(), table["y"])
    monkeypatch.setattr(limits, "LONGEST_SIDE", 599)
    with pytest.raises(InputError, match="600 rows or columns"):
        variables(path)


@VERSIONS
def test_maps_give_their_values(matio, tmp_path, version):
    maps = {"n": {2.0: A, 0.5: B}, "w": {"left": A}}
    contents = {name: matio.utils.MatlabContainerMap(items) for name, items in maps.items()}
    matio.save_to_mat(path := tmp_path / "m.mat", contents, version=version)
    found = variables(path)
    for name, values in {"n(2)": A, "n(0.5)": B, "w.left": A}.items():
        assert_array_equal(found[name].values, values)


@VERSIONS
def test_an_object_that_fails_to_decode_costs_only_itself(
    matio, table, tmp_path, monkeypatch, version
):
    contents = {"A": A, "odd": matio.utils.MatlabContainerMap({"k": B}), "T": table}
    matio.save_to_mat(path := tmp_path / "m.mat", contents, version=version)
    load = matio.load_from_mat

    def failing(path, variable_names, **options):
        if "odd" in variable_names:
            raise NotImplementedError
        return load(path, variable_names=variable_names, **options)

    monkeypatch.setattr(matio, "load_from_mat", failing)
    found = variables(path)
    assert found["A"].usable and found["T.x"].usable
    assert found["odd"].fault.startswith("odd is a MATLAB object that could not be decoded")


@VERSIONS
def test_without_mat_io_a_struct_keeps_its_arrays(matio, table, tmp_path, monkeypatch, version):
    matio.save_to_mat(path := tmp_path / "s.mat", {"s": {"A": A, "T": table}}, version=version)
    monkeypatch.setitem(sys.modules, "matio", None)
    found = variables(path)
    assert_array_equal(found["s.A"].values, A)
    assert "can't be opened on this system" in found["s.T"].fault


@pytest.mark.parametrize("has_mat_io", [True, False])
def test_arrays_open_beside_a_map(load, monkeypatch, has_mat_io):
    if not has_mat_io:
        monkeypatch.setitem(sys.modules, "matio", None)
    data = load(FIXTURES / "faults" / "with_map.mat")
    x = np.linalg.lstsq(data.a, data.b)[0]
    assert x == pytest.approx([0.6223889300414943, 0.656072084882349])


def test_without_mat_io_a_table_says_so_in_one_sentence(load, monkeypatch):
    monkeypatch.setitem(sys.modules, "matio", None)
    with pytest.raises(InputError) as refusal:
        load(outside("files/nyiso_timetable.mat"))
    assert refusal.value.headline.endswith(
        "nyiso is a MATLAB table or other object, which can't be opened on this system or "
        "version of Python, so save it with writetable or table2array."
    )


def test_a_long_read_can_be_cancelled(tmp_path):
    values = np.random.default_rng(0).random((40_000, 2))
    savemat(path := tmp_path / "a.mat", {"A": values}, do_compression=True)

    def progress(activity, fraction):
        if fraction and 0.4 < fraction < 0.9:
            raise Cancelled

    with pytest.raises(Cancelled):
        read_files([path], progress)


def test_a_bug_is_not_blamed_on_the_file(tmp_path, monkeypatch):
    savemat(path := tmp_path / "a.mat", {"A": A})
    monkeypatch.setattr(matlab, "unpack_with_objects", None)
    with pytest.raises(InputError, match=r"which is a bug \(TypeError") as failure:
        variables(path)
    assert "damaged" not in str(failure.value)
