"""Trajectories recorded from TensorFlow's v1 optimizers."""

import json
import re

import numpy as np
import pytest
from fixtures.cases import FIXTURES, Arrays, iterates, traced

from descent_lab.core.experiment.description import read_run
from descent_lab.core.sources.formula import Formula

RECORD = json.loads((FIXTURES / "tensorflow_optimizers.json").read_text())


def our_key(theirs):
    return re.sub(r"^use_|gradient_squared_|_value$|_regularization_strength$", "", theirs)


def our_name(theirs):
    words = re.sub("(?<=[a-z])(?=[A-Z])", "-", theirs.removesuffix("Optimizer"))
    return words.lower()


def test_the_record_is_whole():
    assert len(RECORD["cases"]) == 52


@pytest.mark.parametrize("case", RECORD["cases"], ids=lambda case: case["id"])
def test_follows_tensorflow(case):
    given = RECORD["problems"][case["problem"]]
    source = Formula(given["f"])
    if "A" in given:
        source = Arrays(np.array(given["A"], float), np.array(given["b"], float))
    settings = {our_key(key): value for key, value in case["hyperparameters"].items()}
    run = read_run(our_name(case["optimizer"]), settings)
    trace = traced(source, run, start=tuple(given["x0"]), rules={"steps": 25})
    np.testing.assert_allclose(iterates(trace), case["iterates"], rtol=1e-12, atol=1e-13)


@pytest.mark.parametrize(
    "case", [case for case in RECORD["cases"] if "/default/" in case["id"]], ids=lambda c: c["id"]
)
def test_a_rate_alone_brings_the_other_defaults(case):
    keys = ("learning_rate", "momentum", "use_nesterov", "centered")
    chosen = {key: value for key, value in case["hyperparameters"].items() if key in keys}
    test_follows_tensorflow(case | {"hyperparameters": chosen})
