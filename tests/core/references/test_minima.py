import math
from dataclasses import replace

import numpy as np
import pytest
from fixtures.cases import formula, performed

from descent_lab.core.analysis.diagnostics import relative_error, remarks
from descent_lab.core.experiment.description import Experiment, Run
from descent_lab.core.references.finding import find
from descent_lab.core.reporting.tables import results_table
from descent_lab.core.running.results import finish, perform, prepare
from descent_lab.core.sources.formula import Formula
from descent_lab.core.sources.landscapes import Landscape

RULES = {"steps": 200, "gradient-norm": 1e-8}


def reference_of(text):
    problem = formula(text)
    return find(problem).reference([problem.default_start(0)])


def experiment(source, start="default", solver="newton", rules=RULES):
    return Experiment(source, runs=(Run(solver),), rules=rules, start=start)


@pytest.mark.parametrize(
    ("text", "minimum"),
    [
        ("x^10+y^2", (0, 0)),
        ("(y-x^2)^2+x^6", (0, 0)),
        ("(x-y)^2+(x+y)^6", (0, 0)),
        ("(x-y)^2+(x+y)^4", (0, 0)),
        ("(x-y-1)^2+(x+y-3)^8", (2, 1)),
        ("(2x-2y-6)^2+(x-4y+1)^6-1", (13 / 3, 4 / 3)),
        ("(x-1)^20+(y-pi)^2+5", (1, math.pi)),
        ("x^4-4x^3+6x^2-4x+1+y^2", (1, 0)),
        ("(100-x)^2+100(y-x^2)^2", (100, 10_000)),
        ("x^2+y^2+|3x-y-3|+|x-1|", (0.95, -0.15)),
        ("|x+y-1|+|x-2y|+|3x+y|", (0, 0)),
        ("|1-x|+10|y-x^2|", (1, 1)),
        ("max(|x|, |y-1|)", (0, 1)),
        ("sqrt(x^2+y^2)", (0, 0)),
        ("-sin(sqrt(x^2+y^2))/sqrt(x^2+y^2)", (0, 0)),
        ("(t-2)^4", (2,)),
        ("(a+10b)^2+5(c-d)^2+(b-2c)^4+10(a-d)^4", (0, 0, 0, 0)),
        ("+".join(f"x{n} - {n}log(x{n})" for n in range(1, 21)), range(1, 21)),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_flat_distant_or_kinked_minimum_is_found_once(text, minimum):
    assert reference_of(text).points.tolist() == [pytest.approx(list(minimum), rel=1e-15, abs=0)]


@pytest.mark.parametrize(
    "text",
    [
        "100sqrt(|y-0.01x^2|)+0.01x",
        "(y-x^2)(y-2x^2)",
        "x^3-3xy^2",
        "x^5+y^4",
        "-1/((x-pi)^2+y^2)",
        "log((x-pi)^2+y^2)",
        "tanh(x) + y^2",
        "exp(-x^2) + y^2",
        "exp(x + y) + 1",
        "exp(x) + |y|",
        "exp(-x) + (y-2)^2",
        "|x| - 2x + y^4",
        "(x-y)^3 + |x+y|",
        "1/(1+x^2+y^2)",
    ],
)
def test_a_crease_saddle_pole_or_curve_is_no_minimum(text):
    assert reference_of(text) is None


def test_bukins_sixth_function_gets_no_false_minimum():
    reference = reference_of("100sqrt(|y-0.01x^2|)+0.01|x+10|")
    assert reference is None or reference.points.tolist() == [[-10, 1]]


def test_a_ridge_with_a_zero_gradient_is_no_minimum():
    assert sorted(reference_of("x^2+y^2-|x|").points.tolist()) == [[-0.5, 0], [0.5, 0]]


def test_there_is_no_relative_error_against_the_origin():
    (entry,) = perform(experiment(Formula("(x-y)^2+(x+y)^4"))).entries
    assert math.isnan(relative_error(entry.trace))


@pytest.mark.parametrize("start", ["default", (9.0, 9.0), (-3.0, 7.5), (8.0, -1.0)])
def test_the_minimum_where_a_run_ends_joins_the_reference(start):
    source = Formula("sin(3x)cos(2y)+((x-4)^2+(y-5)^2)/5")
    (entry,) = perform(experiment(source, start)).entries
    assert entry.trace.at("error", entry.trace.steps) < 1e-7
    assert not any("early" in remark for remark in remarks(entry.trace))


def test_a_minimum_that_only_a_run_finds_joins_and_leaves_with_it():
    calm = experiment(Formula("cos(x) + (x/100)^2"), (0.1,))
    leap = Run("momentum", {"learning_rate": 3.0, "momentum": 0.9})
    both = replace(calm, runs=(*calm.runs, leap), rules={"steps": 3000})
    before = perform(calm)
    finish(after := prepare(both, before))
    assert len(after.setup.reference.points) == len(before.setup.reference.points) + 1
    assert all(entry.trace.at("error", entry.trace.steps) < 1e-7 for entry in after.entries)
    assert np.array_equal(
        prepare(calm, after).setup.reference.points, before.setup.reference.points
    )


def test_an_error_from_another_minimum_is_not_called_a_distance_from_the_solution():
    result = perform(experiment(Landscape("hills"), (-1.9, 1.9)))
    assert "‖x − x*‖" not in results_table(result).headers
    assert remarks(result.entries[0].trace) == [
        "It ends by the local minimum (−1.87, 1.87), 2.64 from x*. Its error is measured to it."
        " Try another start."
    ]


@pytest.mark.parametrize(("text", "start"), [("x^4 - 4x^2", 3), ("y^4 - 4y^2", -5), ("x2^2", -5)])
def test_a_formula_of_one_unknown_takes_its_part_of_a_pair(text, start):
    setup = perform(experiment(Formula(text), (3.0, -5.0))).setup
    assert (setup.start.tolist(), setup.plane) == ([start], None)


@pytest.mark.parametrize("text", ["(x-1)^2 + 2(y-x)^2 + (z+y)^2", "(x-1)^2 + (y-x)^4 + cosh(z+y)"])
def test_more_than_two_unknowns_are_sliced_through_the_start_and_the_minimum(text):
    setup = perform(experiment(Formula(text))).setup
    ends = np.array([setup.start, [1, 1, -1]])
    assert setup.plane.lift(setup.plane.project(ends)) == pytest.approx(ends)


def test_a_quadratic_in_many_unknowns_has_its_exact_minimum():
    # The normal matrix is Hilbert's of order 6 times 27720, whose inverse is known in integers.
    terms = (f"{27720 // (i + j - 1)}x{i}x{j}" for i in range(1, 7) for j in range(1, 7))
    reference = reference_of(f"({'+'.join(terms)})/2 - 27720x1")
    assert reference.x.tolist() == [36, -630, 3360, -7560, 7560, -2772]
    assert (reference.kind, reference.objective) == ("exact", -27720 * 18)


def test_a_plane_of_minima_is_measured_from_its_nearest_point():
    reference = reference_of("(x + 2y + 2z - 9)^2")
    assert reference.x.tolist() == [1, 2, 2]
    assert reference.distances(np.array([[9.0, 0, 0], [0, 0, 0]])) == pytest.approx([0, 3])
    assert reference.gaps(np.zeros((1, 3))) == pytest.approx([81])


def test_a_minimum_a_hair_from_the_edge_of_the_domain_is_found():
    result = performed(Formula("x log(x) + 20x + (y - 1)^2"), "rescaled-bfgs", start=(1.0, 2.0))
    assert result.setup.reference.x == pytest.approx([np.exp(-21), 1], rel=1e-9, abs=0)
