"""Bounds and linear constraints, from what the user types to x* and the runs."""

import json
import re
from fractions import Fraction
from itertools import product

import numpy as np
import pytest
import scipy.io
from fixtures.cases import FIXTURES, Arrays, gaussian, iterates, performed

from descent_lab.core.analysis.notices import notices
from descent_lab.core.analysis.verdicts import verdict_on
from descent_lab.core.basics.errors import InputError
from descent_lab.core.experiment import storage
from descent_lab.core.experiment.description import Experiment
from descent_lab.core.reporting.summary import summary
from descent_lab.core.running.results import perform
from descent_lab.core.sources.constraints import Constraints
from descent_lab.core.sources.data import Data
from descent_lab.core.sources.formula import Formula
from descent_lab.core.sources.penalty import Penalty

BOWL = Formula("(x - 3)^2 + 2(y - 2)^2")
YEARS = "year,dose,y\n2001,3,9\n2002,1,7\n2003,4,8\n2004,1,3\n2005,5,6\n2006,9,8\n2007,2,0\n"


def solved(source, *runs, bounds=(), subject_to=(), penalty=(), steps=1, **changes):
    given = {"bounds": bounds, "subject_to": subject_to}
    modifiers = (*penalty, *Experiment(source).with_modifier_settings(given).modifiers)
    runs = runs or ("gradient-descent",)
    return performed(source, *runs, modifiers=modifiers, rules={"steps": steps}, **changes)


def exact(*arguments, **keywords):
    return summary(solved(*arguments, **keywords))["exact"]


def multipliers(found):
    return {each["constraint"]: each["multiplier"] for each in found["active"]}


@pytest.mark.parametrize(
    ("formula", "constraints", "x", "active"),
    [
        ("x^2 + y^2", "x + y = 2", [1, 1], {"x + y = 2": -2}),
        ("(x-2)^2 + (y-2)^2", "x+y<=2", [1, 1], {"x+y ≤ 2": 2}),
        ("(x-2)^2 + (y-2)^2", "x + y <= 5", [2, 2], {}),
        ("(x-2)^2 + (y-2)^2", "x + y <= 4", [2, 2], {"x + y ≤ 4": 0}),
        ("(x-2)^2 + (y+2)^2", "0 <= y <= 1; 2x <= 1", [0.5, 0], {"0 ≤ y": 4, "2x ≤ 1": 1.5}),
        ("-x*y", "x + y = 10", [5, 5], {"x + y = 10": 5}),
        ("-x - 2y", "x + y <= 4; y <= 3; x >= 0", [1, 3], {"x + y ≤ 4": 1, "y ≤ 3": 1}),
        # Nocedal and Wright's example 16.4.
        (
            "(x-1)^2 + (y-2.5)^2",
            "x - 2y + 2 >= 0; -x - 2y + 6 >= 0; -x + 2y + 2 >= 0; x >= 0; y >= 0",
            [1.4, 1.7],
            {"x - 2y + 2 ≥ 0": 0.8},
        ),
    ],
)
def test_quadratics_have_their_textbook_answers(formula, constraints, x, active):
    found = exact(Formula(formula), subject_to=constraints)
    assert (found["kind"], found["x"]) == ("exact", pytest.approx(x, rel=3e-16, abs=0))
    assert multipliers(found) == pytest.approx(active, rel=1e-14, abs=0)


def test_a_multiplier_is_the_price_of_its_constraint():
    tight, loose = (exact(BOWL, subject_to=f"x + y <= {limit}") for limit in (1.9, 2.1))
    price = (tight["objective"] - loose["objective"]) / 0.2
    assert multipliers(exact(BOWL, subject_to="x + y <= 2")) == {"x + y ≤ 2": pytest.approx(price)}


def test_no_minimum_is_claimed_where_there_is_none():
    assert solved(Formula("x + y^2"), subject_to="x + y <= 1").setup.reference is None
    # Its one stationary point is the maximum along the line.
    assert solved(Formula("x*y"), subject_to="x + y = 2").setup.reference is None


def test_other_formulas_have_local_minima_on_their_edges():
    found = exact(Formula("(1-x)^2 + 100(y-x^2)^2"), bounds="x=-inf,0.5")
    assert (found["kind"], found["x"]) == ("local", pytest.approx([0.5, 0.25], rel=1e-14))
    assert multipliers(found) == {"x ≤ 0.5": pytest.approx(1)}
    cap = solved(Formula("-x^2 - y^2"), bounds="-1,2").setup.reference
    assert (cap.x.tolist(), cap.objective) == ([2, 2], -8)
    assert {*cap.points.ravel()} == {-1, 2}
    box = exact(Formula("-x*y*z"), subject_to="x + 2y + 2z <= 72", bounds="0,42")
    assert box["x"] == pytest.approx([24, 12, 12], rel=1e-13)


def least_by_enumeration(a, b, low, high):
    """Try each way of putting unknowns on their bounds."""
    best = np.inf
    for choice in product((low, high, np.nan), repeat=a.shape[1]):
        x = np.array(choice)
        free = np.isnan(x)
        if np.isfinite(x[~free]).all():
            x[free] = np.linalg.lstsq(a[:, free], b - a[:, ~free] @ x[~free])[0]
            if (low - 1e-12 <= x).all() and (x <= high + 1e-12).all():
                best = min(best, ((a @ x - b) ** 2).sum() / 2)
    return best


@pytest.mark.parametrize(("low", "high"), [(0, np.inf), (-1, 1)])
def test_small_tables_are_exact_and_runs_reach_them(low, high):
    rng = np.random.default_rng(0)
    for _ in range(12):
        a = rng.integers(-2, 3, (rng.integers(2, 6), 3)).astype(float)
        a[:, 0] = a[:, rng.integers(0, 2)]
        b = rng.integers(-5, 6, len(a)).astype(float)
        result = solved(Arrays(a, b), "fista", bounds=(low, high), steps=600)
        reference, trace = result.setup.reference, result.entries[0].trace
        assert reference.kind == "exact"
        assert reference.objective == pytest.approx(
            least_by_enumeration(a, b, low, high), abs=1e-12
        )
        assert trace["error"][-1] < 1e-2
        assert trace["gap"] == pytest.approx(trace["objective"] - reference.objective, abs=1e-11)


def test_equal_columns_share_their_coefficient():
    a = np.array([[1.0, 1, 1], [2, 2, 0], [0, 0, 1]])
    result = solved(Arrays(a, np.array([2.0, 4, -5])), bounds="0,inf")
    assert result.setup.reference.x == pytest.approx([1, 1, 0], rel=1e-15, abs=0)
    assert any("not unique" in notice for notice in notices(result))
    pinned = solved(Arrays(a[:, :2], -a[:, 0]), bounds="0,inf").setup.reference
    assert pinned.is_unique


def test_an_ill_conditioned_fit_keeps_its_last_digit():
    t = np.arange(1.0, 13)
    a, b = np.vander(t, 8, increasing=True), np.round(100 * np.sin(t))
    x = solved(Arrays(a, b), bounds="x1=0,inf; x8=-inf,-0.01").setup.reference.x
    free = [j for j in range(8) if x[j] not in (0, -0.01)]
    whole = np.vectorize(Fraction)(a)
    gradient = (whole @ np.vectorize(Fraction)(x) - b.astype(int)) @ whole[:, free]
    inverse = np.linalg.pinv(a[:, free] / a[-1, free]) / a[-1, free, None]
    assert len(free) < 8
    assert (abs(inverse @ (gradient.astype(float) @ inverse)) <= 1e-15 * abs(x[free])).all()


@pytest.mark.parametrize("subject_to", ["dose + 2year >= 0.5", "intercept = 0", "dose <= 0.3"])
def test_constraints_are_in_the_datas_own_units(subject_to):
    plain, scaled = (
        exact(Data(pasted=YEARS, standardise=standardise), subject_to=subject_to)
        for standardise in (False, True)
    )
    assert scaled["x"] == pytest.approx(plain["x"], rel=1e-9, abs=0)
    assert multipliers(scaled) == pytest.approx(multipliers(plain), rel=1e-7)
    assert any(multipliers(plain).values())


def test_bounds_spare_the_intercept_and_yield_to_a_name():
    data = Data(pasted=YEARS)
    intercept, year, dose = exact(data, bounds="-0.5,0.5")["x"]
    assert (year, dose) == (-0.5, 0.5)
    assert intercept > 1000
    assert exact(data, bounds=["-0.5,0.5", "year=-inf,inf"])["x"][1] < -1
    assert exact(data, bounds={"dose": (None, 0)})["x"][2] == 0


def test_a_slope_keeps_its_name_in_centred_form():
    rows = "".join(f"{10**15 + k},{k * k}\n" for k in range(6))
    result = solved(Data(pasted=f"t,y\n{rows}"), bounds="t=0,2")
    assert result.setup.problem.design.centres is not None
    assert summary(result)["exact"]["x"][1] == 2
    assert any("constraints are on the coefficients" in notice for notice in notices(result))


def test_columns_of_very_different_sizes_make_no_contradiction():
    thin = "y >= -1e-4; 2e4*y - 2e3*z <= -4; 2e-4*x + 1e4*y <= -5; 1e-4*x - 1e4*y - 2e3*z <= -2"
    result = solved(Formula("x^2 + y^2 + z^2"), subject_to=thin)
    assert result.setup.reference.x == pytest.approx([-20000, -0.0001, 0.001], rel=1e-12)


def test_saved_constraints_open(tmp_path):
    saved = storage.load(FIXTURES / "format-2" / "modifiers" / "constraints.toml")
    assert summary(perform(saved))["exact"]["x"] == [1.5, 0.5]
    storage.save(saved, tmp_path / "again.toml")
    assert storage.load(tmp_path / "again.toml").modifiers == saved.modifiers


@pytest.mark.parametrize("penalty", [(), (Penalty(lasso=2.0),), (Penalty(ridge=3.0, lasso=1.0),)])
@pytest.mark.parametrize("subject_to", ["", "x1 + x2 + x3 + x4 = 1; x1 - x2 <= 0"])
def test_every_run_stays_feasible_and_converges(penalty, subject_to):
    runs = "gradient-descent", "fista", "coordinate-descent", "newton"
    result = solved(
        Arrays(*gaussian(20, 4, 3)),
        *runs,
        bounds="-0.1,0.5",
        subject_to=subject_to,
        penalty=penalty,
        steps=200,
    )
    assert len(result.entries) == (2 if subject_to else 3)
    for entry in result.entries:
        xs = iterates(entry.trace)
        assert xs.min() >= -0.1
        assert not subject_to or xs.sum(axis=1) == pytest.approx(1, abs=1e-13)
        assert max(entry.trace["error"][-1], entry.trace["gradient_norm"][-1]) < 1e-9


@pytest.mark.parametrize("solver", ["fista", "barrier", "rescaled-bfgs"])
@pytest.mark.parametrize(
    ("text", "minimiser"),
    [
        ("sqrt(x) + x", [0]),
        ("x^1.5 + x + (y - 1)^2", [0, 1]),
        ("sqrt(x) + (y - 1)^2", [0, 1]),
        ("x log(x) + x", [np.exp(-2)]),
        ("x - sqrt(x) + (y - 2)^2", [0.25, 2]),
    ],
)
def test_a_bound_at_the_edge_of_the_domain_keeps_a_run_going(text, minimiser, solver):
    result = solved(Formula(text), solver, subject_to="x >= 0", steps=1000)
    (run,) = summary(result)["runs"]
    assert run["x"] == pytest.approx(minimiser, abs=1e-6)
    assert run["causes"] == []
    assert result.entries[0].trace.outcome.name != "diverged"


def test_non_negative_deblurring_meets_its_conditions():
    file = scipy.io.loadmat(FIXTURES / "inverse" / "blur1d.mat")
    a, b = file["A"], file["b"].ravel()
    x = solved(Arrays(a, b), bounds="0,inf").setup.reference.x
    gradient = (a @ x - b) @ a
    assert x.min() == 0
    assert abs(gradient[x > 0]).max() < 1e-14
    assert gradient[x == 0].min() > -1e-14


def test_the_diabetes_data_has_its_known_solutions():
    data = pytest.importorskip("sklearn.datasets").load_diabetes()
    known = json.loads((FIXTURES / "worked_examples.json").read_text())["diabetes"]
    source = Arrays(data.data, data.target - data.target.mean())
    for key, bounds in {"nnls": "0,inf", "within_300": "-300,300"}.items():
        assert exact(source, bounds=bounds)["x"] == pytest.approx(known[key], rel=1e-11, abs=0)


def test_an_infeasible_start_is_projected_with_a_notice():
    result = solved(BOWL, subject_to="x + y <= 2", start=(4.0, 0.0))
    assert result.setup.start.tolist() == [3, -1]
    assert any("(3, −1)" in notice for notice in notices(result))
    inside = solved(BOWL, subject_to="x + y <= 2", start=(0.0, 0.0))
    assert not any("start" in notice for notice in notices(inside))


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({"subject_to": "x<=9; x+y<=1; y>=1; x>=1"}, "each other: x+y ≤ 1; y ≥ 1; x ≥ 1."),
        ({"bounds": "0,inf", "subject_to": "x + y = -1"}, ": x ≥ 0; y ≥ 0; x + y = -1."),
        ({"bounds": "y=2,1"}, ": y ≥ 2; y ≤ 1."),
        ({"subject_to": "x + y = 1; 2x + 2y = 2.000001"}, "contradict"),
        ({"bounds": "z=0,1"}, "“z” is not one of the unknowns, which are x, y."),
        ({"bounds": "0"}, "must be LOW,HIGH"),
        ({"bounds": "nan,1"}, "must be LOW,HIGH"),
        ({"subject_to": "x*y <= 1"}, "must be linear"),
    ],
)
def test_mistakes_are_named(given, words):
    with pytest.raises(InputError) as raised:
        solved(BOWL, **given)
    assert words in str(raised.value)


def test_a_network_says_why_it_takes_none():
    assert "second derivatives" in Constraints.obstacle(performed("backprop").setup.problem)


def test_the_bound_that_is_advised_for_a_logarithm_can_be_typed_and_works():
    entropy, start = Formula("x log(x) + 20x + (y - 1)^2"), (1.0, 1.0)
    (entry,) = performed(entropy, "gradient-descent", start=start).entries
    bound = re.fullmatch(r".* Add the bound (x ≥ \S+)\.", verdict_on(entry.trace).sentence)[1]
    (entry,) = solved(entropy, subject_to=bound, start=start, steps=100).entries
    assert entry.trace.outcome.name != "diverged" and entry.trace.steps > 1


@pytest.mark.parametrize(
    "typed",
    [
        "x <= 1; y >= 2.5",
        "x≤1; y ≥ 25e−1",
        "x < 1; y＞＝2.5; y <= 9",
        "-inf < x < 1; 9 ≥ y ⩾ 2.5",
        "1 > x; 2.5e0 <= y",
    ],
)
def test_a_bound_may_be_written_as_an_inequality(typed):
    assert exact(BOWL, bounds=typed)["x"] == pytest.approx([1, 2.5])


def test_a_held_name_must_keep_to_its_bounds():
    held = Formula("(x - a)^2", fixed=(("a", 2.0),))
    assert exact(held, bounds="a >= 0; x <= 1")["x"] == [1]
    with pytest.raises(InputError, match="a is held at 2, outside its bounds"):
        exact(held, bounds="a <= 0")


@pytest.mark.parametrize("typed", ["x >= 0; z=0,1", "0 < x > 1", "0 < x < y < 1", "x < y"])
def test_what_is_no_bound_on_an_unknown_is_refused(typed):
    with pytest.raises(InputError, match=r"“z” is not one of the unknowns|must be LOW,HIGH"):
        exact(BOWL, bounds=typed)
