"""NIST's certified curves, from both of its starts and from none."""

from dataclasses import replace
from functools import cache

import pytest
from fixtures.cases import added_to, as_table
from fixtures.nist_curves import FOLDER, SETS, columns_of, digits

import descent_lab as dl
from descent_lab.core.experiment.description import Run
from descent_lab.core.running import results
from descent_lab.core.sources.data import Data


@cache
def unstarted(name):
    return added_to(Data(pasted=as_table(**columns_of(name))), model=SETS[name]["formula"])


def assert_certified_sum(name, objective):
    # Lanczos1's residual is rounding noise.
    tolerance = 1e-2 if name == "Lanczos1" else 1e-8
    assert 2 * objective == pytest.approx(float(SETS[name]["certified_rss"]), rel=tolerance, abs=0)


@pytest.mark.parametrize("name", SETS)
def test_the_minimum_is_found_with_no_start(name):
    reference = unstarted(name).setup.reference
    assert_certified_sum(name, reference.objective)
    assert (reference.kind, reference.remarks) == ("best-found", ())


@pytest.mark.parametrize("start", ["start1", "start2"])
@pytest.mark.parametrize("name", SETS)
def test_ten_digits_from_each_start(name, start):
    known, earlier = SETS[name], unstarted(name)
    setup = results.prepare(replace(earlier.experiment, start=tuple(known[start])), earlier).setup
    assert digits(setup.reference.x, known["certified"]) >= 10
    if name != "Lanczos1":
        errors = setup.fit.statistics.standard_errors
        assert digits(errors, known["certified_sd"]) >= known["limit_digits_sd"] - 1


@pytest.mark.parametrize("name", SETS)
def test_the_rough_guess_leaves_something_to_watch_and_leads_home(name):
    earlier = unstarted(name)
    experiment = replace(earlier.experiment, runs=(Run("levenberg-marquardt"),))
    result = results.finish(results.prepare(experiment, earlier))
    trace = result.entries[0].trace
    assert trace["objective"][0] > 1.5 * result.setup.reference.objective
    assert trace.outcome.name == "stationary"
    assert_certified_sum(name, trace["objective"][-1])


@pytest.mark.parametrize("name", ["Hahn1", "Gauss3", "MGH10", "Eckerle4", "Bennett5", "Rat43"])
@pytest.mark.parametrize(("across", "up"), [(1e-7, 1e9), (3e5, 1e-12)])
def test_units_make_no_difference(name, across, up):
    columns = columns_of(name)
    table = as_table(x=across * columns["x"], y=up * columns["y"])
    found = added_to(Data(pasted=table), model=SETS[name]["formula"]).setup.reference
    assert_certified_sum(name, found.objective / up**2)


def test_the_file_as_published_with_a_function_of_b():
    known = SETS["Nelson"]
    result = dl.run(FOLDER / "Nelson.dat", model=f"log(y) = {known['formula']}", stop={"steps": 0})
    assert digits(result.exact.x, known["certified"]) >= 10
