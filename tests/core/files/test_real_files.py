"""Files that other people made, against answers that were computed elsewhere."""

from importlib.util import find_spec

import numpy as np
import pytest
from scipy.sparse import issparse
from support import outside

from descent_lab.core.basics.errors import InputError
from descent_lab.core.files.choice import Ambiguous


def choice_from(options):
    given = dict(option.strip().partition(" ")[::2] for option in options.split("--")[1:])
    return {
        "matrix": tuple(given["matrix"].split(",")) if "matrix" in given else (),
        "target": given.get("target", ""),
        "degree": int(given.get("degree", 1)),
        "intercept": "intercept" in given if given.keys() & {"intercept", "no-intercept"} else None,
    }


def test_solution(load, real_case):
    case = real_case
    paths = [outside(f"files/{name}") for name in case["files"]]
    data = load(*paths, **choice_from(case["options"]))
    a = data.a.toarray() if issparse(data.a) else data.a
    x, _, rank, _ = np.linalg.lstsq(a, data.b)
    assert (*a.shape, rank) == (case["rows"], case["columns"], case["rank"])
    assert np.linalg.norm(x) == pytest.approx(case["solution_norm"], rel=1e-6)
    residual = pytest.approx(case["residual_norm"], rel=1e-6, abs=1e-9 * np.linalg.norm(data.b))
    assert np.linalg.norm(a @ x - data.b) == residual


@pytest.mark.parametrize(
    "name",
    ["ash219", "biscuits", "carsmall", "fixture_sparse_v73", "fixture_tables_v73", "servo"],
)
def test_every_answer_that_is_offered_works(load, name):
    if "tables" in name and not find_spec("matio"):
        pytest.skip("mat-io has no wheel for this system")
    path = outside(f"files/{name}.mat")
    with pytest.raises(Ambiguous) as question:
        load(path)
    for answer in question.value.ambiguity.answers:
        load(path, **answer.options)


@pytest.mark.parametrize("name", ["hald_octave_binary", "hald_octave_hdf5"])
def test_octave_only_formats_say_how_to_resave(load, name):
    with pytest.raises(InputError, match="save -v7"):
        load(outside(f"files/{name}.mat"))
