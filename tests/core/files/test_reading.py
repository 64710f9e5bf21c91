"""Each format, and the files that are refused."""

import io
import shutil
import struct
import subprocess
import sys
import zlib

import numpy as np
import pytest
import scipy.io
from fixtures.workbooks import workbook
from numpy.testing import assert_array_equal
from scipy import sparse
from scipy.io import mmwrite, savemat

from descent_lab.core.basics.errors import Cancelled, InputError
from descent_lab.core.files.reading import read_files

A, B = np.array([[1.0, 2], [3, 4], [5, 7]]), np.array([0.1, 2, 3])


def mat(variables, **options):
    file = io.BytesIO()
    savemat(file, variables, **options)
    return file.getvalue()


def npy(array):
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()


def assert_holds_a_and_b(data):
    assert_array_equal(sparse.csr_array(data.a).toarray(), A)
    assert_array_equal(data.b, B)
    assert data.a.dtype == data.b.dtype == np.float64


@pytest.mark.parametrize("options", [{"format": "4"}, {}, {"do_compression": True}])
@pytest.mark.parametrize("form", [np.float64, np.float32, np.uint8, sparse.csc_array])
def test_mat(load, write, options, form):
    assert_holds_a_and_b(load(write(mat({"A": form(A), "b": B}, **options), "data.mat")))


def test_an_export_reopens(load, write):
    fields = [(name, object) for name in ("solver", "x", "objective")]
    runs = np.array([("adam", A, B), ("newton", A[:2], B[:2])], fields)
    exact = {"x_exact": B[:2], "f_exact": 0.5, "names": np.array(["p", "q"], object)}
    content = mat({"A": A, "b": B, **exact, "runs": runs}, do_compression=True)
    assert_holds_a_and_b(load(write(content, "export.mat")))


@pytest.mark.skipif(not shutil.which("octave"), reason="Octave is not installed")
def test_octave_mistakes_are_mended(tmp_path):
    script = """
        some = sparse(logical([1 0; 1 1; 0 1])); every = sparse(true(3, 2)); g = ['a'; 'b'; 'c'];
        s = struct('g', g, 'h', g, 'some', some); huge = sparse(2, 1, true, 1e5, 1e5); b = [1 2 4];
        save -v7 7.mat some g every s huge b; save -v6 6.mat some every s huge b g"""
    subprocess.run(["octave", "-qf", "--eval", script], cwd=tmp_path, capture_output=True)
    for name in ("6.mat", "7.mat"):
        found = {name: v.values for name, v in read_files([tmp_path / name]).variables.items()}
        assert_array_equal(found["some"].toarray(), [[1, 0], [1, 1], [0, 1]])
        assert_array_equal(found["s.some"].toarray(), [[1, 0], [1, 1], [0, 1]])
        assert_array_equal(found["every"].toarray(), np.ones((3, 2)))
        assert_array_equal(found["huge"].nonzero(), [[1], [0]])
        assert_array_equal(found["b"], [[1, 2, 4]])


def test_octave_text(write):
    def entry(name, kind, *lines):
        return "\n".join([f"# name: {name}", f"# type: {kind}", *lines, "\n"])

    text = (
        entry("s", "scalar struct", "# ndims: 2", " 1 1", "# length: 2")
        + entry("c", "cell", "# rows: 1", "# columns: 1")
        + entry("<cell-element>", "matrix", "# rows: 2", "# columns: 2", " 1 2", " NA 4")
        + entry("z", "complex scalar", "(1,-2)")
        + entry("i", "int8 matrix", "# ndims: 2", " 2 2", "1", "2", "3", "4")
        + entry("r", "double_range", "# base, limit, increment", "0 0.3 0.1")
        + entry("p", "permutation matrix", "# size: 3", "# orient: c", "2", "3", "1")
        + entry("w", "sparse matrix", "# nnz: 1", "# rows: 2", "# columns: 2", "2 1 5")
    )
    found = {name: v.values for name, v in read_files([write(text, "o.mat")]).variables.items()}
    assert_array_equal(found["s.c{1}"], [[1, 2], [np.nan, 4]])
    assert_array_equal(found["s.z"], [[1 - 2j]])
    assert_array_equal(found["i"], [[1, 3], [2, 4]])
    assert_array_equal(found["r"], [[0, 0.1, 0.2, 0.3]])
    assert_array_equal(found["p"].toarray(), np.eye(3)[:, [1, 2, 0]])
    assert_array_equal(found["w"].toarray(), [[0, 0], [5, 0]])


def test_files_opened_together(load, write, tmp_path):
    mmwrite(tmp_path / "m.mtx", sparse.coo_array(A))
    sparse.save_npz(tmp_path / "m.npz", sparse.csr_array(A))
    np.savez(tmp_path / "z.npz", design=A)
    matrices = [tmp_path / name for name in ("m.mtx", "m.npz", "z.npz")]
    matrices += [write("1 2\n3 4\n5 7", "m.txt"), write("p,q\n1,2\n3,4\n5,7", "A.csv")]
    for matrix in matrices:
        for target in (write(npy(B), "m.npy"), write("0.1\n2\n3", "b.txt"), write("h\n.1\n2\n3")):
            assert_holds_a_and_b(load(matrix, target))


def test_tables_with_indices_opened_together(load, write):
    matrix, target = ",p,q\n0,1,2\n1,3,4\n2,5,7", ",0\n0,0.1\n1,2.0\n2,3.0"
    assert_holds_a_and_b(load(write(matrix, "A.csv"), write(target, "b.csv")))


def test_clashing_names_take_their_files(write):
    paths = [write(mat({"v": B}), name) for name in ("one.mat", "two.mat")]
    assert list(read_files(paths).variables) == ["one.v", "two.v"]


def test_workbook(load, write):
    cells = {"A1": "Title", "B3": "p", "C3": "q", "D3": "r"}
    for (i, j), value in np.ndenumerate(np.column_stack([A, B])):
        cells[f"{'BCD'[j]}{i + 4}"] = value
    assert_holds_a_and_b(load(write(workbook(cells), "book.xlsx"), intercept=False))


def lying(variables):
    """A compressed MAT file whose 3×2 array claims to be 90,000×90,000."""
    whole = mat(variables).replace(struct.pack("<2i", 3, 2), struct.pack("<2i", 90_000, 90_000))
    body = zlib.compress(whole[128:])
    return whole[:128] + struct.pack("<2I", 15, len(body)) + body


MARKET = "%%MatrixMarket matrix array real general\n"
OCTAVE = "# name: A\n# type: matrix\n# rows: {0}\n# columns: {0}\n1 2 3"
REFUSED = [
    (b"", "empty"),
    (b"Dear Ann, here it is.", "not a MAT file"),
    (bytes(range(256)) * 4, "not a MAT file"),
    (mat({}), "holds no data"),
    (mat({"A": A})[:60], "cut short"),
    (mat({"A": A})[:-8], "cut short"),
    (mat({"A": A}, format="4")[:-8], "cut short"),
    (mat({"A": A, "b": B}).replace(b"\0\0\6\0\0\0\0", b"\0\0\6\x08\0\0\0", 1), "A is not what"),
    (npy(A)[:-8], "cut short"),
    (OCTAVE.format(2), "in A, 3 of 4 numbers"),
    (lying({"A": A}), "A has 8,100,000,000 numbers, past the limit"),
    (lying({"s": {"A": A}}), "s has 8,100,000,000 numbers, past the limit"),
    (npy(A).replace(b"(3, 2), }" + b" " * 8, b"(90000, 90000), }"), "past the limit"),
    (OCTAVE.format(90_000), "past the limit"),
    (MARKET + "90000 90000\n1\n", "past the limit"),
    (workbook({"A1": 1, "XFD1048576": 2}), "past the limit"),
    (MARKET + "2 1\n1\n2,5\n", "Line 4 reads “2,5”"),
    (npy(np.array([{}, {}])), "pickle"),
]


@pytest.mark.parametrize(("content", "message"), REFUSED, ids=[case[1] for case in REFUSED])
def test_refusals(load, write, content, message):
    with pytest.raises(InputError, match=message):
        load(write(content, "data.mat"))


def test_what_is_not_a_file(tmp_path):
    with pytest.raises(InputError, match="folder"):
        read_files([tmp_path])
    with pytest.raises(InputError, match=r"gone\.mat: There is no such file"):
        read_files([tmp_path / "gone.mat"])


def test_cancelling_midway(write):
    def progress(activity, fraction):
        if fraction:
            raise Cancelled

    with pytest.raises(Cancelled):
        read_files([write("1,2\n3,4")], progress)


def test_a_flipped_bit_in_a_compressed_mat_file_is_never_read_as_data(tmp_path):
    values = np.random.default_rng(0).random((40, 5))
    savemat(path := tmp_path / "a.mat", {"A": values}, do_compression=True)
    whole = path.read_bytes()
    for place in range(300, len(whole), 37):
        path.write_bytes(whole[:place] + bytes([whole[place] ^ 4]) + whole[place + 1 :])
        with pytest.raises(InputError, match="damaged"):
            read_files([path])


@pytest.mark.parametrize(
    ("name", "unused"),
    [("a.csv", {"chardet"}), ("a.mat", {"pandas", "descent_lab.core.files.screening"})],
)
def test_a_small_file_is_run_without_the_imports_that_others_need(tmp_path, name, unused):
    (tmp_path / "a.csv").write_text("x,y\n1,2.5\n2,-4e1\n3,7\n")
    scipy.io.savemat(tmp_path / "a.mat", {"A": [[2.0, 0], [-1, 1], [0, 2]], "b": [1.0, 0, -1]})
    script = (
        f"import sys; from descent_lab.gui.app.cli import main; assert not main(['run', '{name}']);"
        f"assert not {unused} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, check=True)
