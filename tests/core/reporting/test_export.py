import codecs
import csv
import shutil
import subprocess
import sys
from importlib.util import find_spec

import numpy as np
import pytest
import scipy.io
import scipy.sparse
from fixtures.cases import Arrays, gaussian, iterates, performed

from descent_lab.core.basics.errors import Cancelled, quietly
from descent_lab.core.experiment import opening
from descent_lab.core.reporting import export
from descent_lab.core.running import results
from descent_lab.core.sources.data import Data

NAMED = Data(pasted='"=1+1";größe;y\n1;2;3\n2;1;5\n4;4;1\n5;0;2\n')
SPARSE = Arrays(scipy.sparse.csr_array(gaussian(9, 3)[0]), np.ones(9))


@pytest.mark.parametrize(("example", "steps"), [("rates", 2100), ("iris", 20), ("course", 0)])
def test_the_csv_holds_every_measure_of_every_step_exactly(tmp_path, example, steps):
    result = performed(example, rules={"steps": steps})
    export.write_csv(result, tmp_path / "a.csv", quietly)
    assert (tmp_path / "a.csv").read_bytes().startswith(codecs.BOM_UTF8 + b"run,")  # for Excel
    with (tmp_path / "a.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert len(rows) == sum(entry.trace.steps + 1 for entry in result.entries)
    for entry in result.entries:
        own = [row for row in rows if row["run"] == entry.label]
        assert [int(row["step"]) for row in own] == list(range(entry.trace.steps + 1))
        for name in entry.trace.measures:
            values = [float(row[name] or "nan") for row in own]
            np.testing.assert_array_equal(values, entry.trace[name])


@pytest.mark.parametrize("subject", ["stopping-rules", "study-time", "lauchli", NAMED, SPARSE])
def test_the_mat_file_reopens_as_the_same_problem(tmp_path, subject):
    result = performed(subject)
    export.write_mat(result, tmp_path / "a.mat", quietly)
    reopened = results.perform(opening.from_files([tmp_path / "a.mat"]))
    assert reopened.setup.reference.x == pytest.approx(result.setup.reference.x, rel=1e-14)
    saved = scipy.io.loadmat(tmp_path / "a.mat", squeeze_me=True, spmatrix=False)
    assert tuple(saved["names"]) == result.setup.problem.names
    for run, entry in zip(np.atleast_1d(saved["runs"]), result.entries, strict=True):
        np.testing.assert_array_equal(run["iterates"], iterates(entry.trace))
        np.testing.assert_array_equal(run["error"], entry.trace["error"])


def test_any_names_are_exported_without_mat_io(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "matio", None)
    result = performed(NAMED)
    export.write_mat(result, tmp_path / "a.mat", quietly)
    saved = scipy.io.loadmat(tmp_path / "a.mat", squeeze_me=True, spmatrix=False)
    assert list(saved["names"])[1:] == ["=1+1", "größe"]


def test_too_many_iterates_are_thinned_evenly(tmp_path, monkeypatch):
    monkeypatch.setattr(export, "MAX_ITERATE_VALUES", 400)
    result = performed("course")
    export.write_mat(result, tmp_path / "a.mat", quietly)
    run = scipy.io.loadmat(tmp_path / "a.mat", simplify_cells=True, spmatrix=False)["runs"]
    steps = [*range(0, 30, 4), 30]
    assert list(run["iterate_steps"]) == steps
    np.testing.assert_array_equal(run["iterates"], iterates(result.entries[0].trace)[steps])


@pytest.mark.skipif(not shutil.which("octave"), reason="Octave is not installed")
@pytest.mark.skipif(not find_spec("matio"), reason="mat-io has no wheel for this system")
def test_octave_loads_the_mat_file(tmp_path):
    export.write_mat(performed(NAMED, "newton", "momentum"), tmp_path / "a.mat", quietly)
    export.write_mat(performed("backprop", rules={"steps": 2}), tmp_path / "b.mat", quietly)
    script = """
        load a.mat; printf("%d|%s|%s|", norm(A \\ b - x_exact) < 1e-12, names{2}, names{3});
        printf("%s|%g|", runs(1).solver, runs(2).settings.momentum);
        load b.mat; printf("%s|%.9f", names{5}, runs.iterates(2, 5));
    """
    command = ["octave", "--no-gui", "--norc", "--quiet", "--eval", script]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, encoding="utf-8", check=True)
    assert done.stdout == "1|=1+1|größe|newton|0.9|w₅|0.358916480"


@pytest.mark.parametrize("write", [export.write_csv, export.write_mat])
def test_a_cancelled_export_leaves_the_old_file(tmp_path, write):
    def cancel(activity, fraction):
        raise Cancelled

    (path := tmp_path / "a").write_text("old")
    with pytest.raises(Cancelled):
        write(performed("course"), path, cancel)
    assert (list(tmp_path.iterdir()), path.read_text()) == ([path], "old")
