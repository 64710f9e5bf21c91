"""What a typed model means: its columns, its b, its unknowns and their starts."""

import numpy as np
import pytest
from fixtures.cases import FIXTURES, added_to, as_table
from scipy.optimize import curve_fit

import descent_lab as dl
from descent_lab.core.basics.errors import InputError
from descent_lab.core.experiment import storage
from descent_lab.core.problems.model import Model
from descent_lab.core.reporting.summary import summary
from descent_lab.core.running import results
from descent_lab.core.sources.data import Data
from descent_lab.core.sources.models.common_models import COMMON_MODELS

T = np.arange(1.0, 25)
Y = 5 * np.exp(-0.3 * T) + 1
Z = np.cos(T)


def fitted(model, columns, **settings):
    return added_to(Data(pasted=as_table(**columns)), model=model, **settings)


def estimates(result):
    found = summary(result)
    return dict(zip(found["problem"]["names"], found["exact"]["x"], strict=True))


@pytest.fixture
def path(tmp_path):
    (tmp_path / "decay.csv").write_text(as_table(t=T, y=Y))
    return tmp_path / "decay.csv"


@pytest.mark.parametrize(
    ("model", "columns", "target"),
    [
        ("a*exp(-k*t) + c", {"volts": Y, "t": T}, "volts"),
        ("a*exp(-k*Time (s)) + c", {"Time (s)": T, "U (V)": Y}, "U (V)"),
        ("a exp(-k Time) + c", {"Time (s)": T, "U (V)": Y}, "U (V)"),
        ('a*exp(-k*"time since start") + c', {"time since start": T, "u": Y}, "u"),
        ("a*exp（-k*时间）+c", {"时间/s": T, "电压": Y, "序号": T - 1}, "电压"),
        ("a*exp（-k*时间）+c", {"序号": T, "时间": T, "电压": Y}, "电压"),
        ("a*exp(-k*Re number) + c", {"Re number": T, "drag": Y}, "drag"),
        ("u = a*exp(-k*t) + c", {"t": T, "u": Y, "v": Z}, "u"),
        ("u(t) = a*exp(-k*t) + c", {"t": T, "u": Y, "v": Z}, "u"),
        ("y = a*exp(-k*t) + c", {"t": T, "V": Y, "V_err": Z + 2}, "V"),
        ("exponential", {"t": T, "y": Y}, "y"),
    ],
)
def test_columns_are_data_and_the_one_left_over_is_b(model, columns, target):
    result = fitted(model, columns)
    assert estimates(result) == pytest.approx({"a": 5, "c": 1, "k": 0.3})
    assert summary(result)["problem"]["target"] == target


def test_a_letter_after_a_column_makes_a_name_and_one_before_it_a_product():
    assert Model("a*exp(-(x - xc)^2) + c + cx", ["x"]).names == ("a", "c", "xc")


def test_a_table_without_headers_has_x():
    table = as_table(t=T, y=Y).split("\n", 1)[1]
    result = added_to(Data(pasted=table), model="a*exp(-k*(x - x0)) + c", fixed="a=5")
    assert estimates(result) == pytest.approx({"c": 1, "k": 0.3, "x0": 0}, abs=1e-9)


@pytest.mark.parametrize(
    ("model", "settings", "message"),
    [
        ("a*exp(-k*tme)", {}, "takes a, k and tme as unknowns. The data has t, u and v"),
        ("a*exp(-k*t)", {}, "could be fitted to u and v(.|\n)*--target v"),
        ("a*t*u*v", {}, "leaves no column to be b"),
        ("u = a*u*t", {}, "u is on both sides"),
        ("u*v = a*t", {}, "left side must be one column"),
        ("u = a*log(t - 3)", {}, "has no value in row 2"),
        ("log(v) = a*t", {}, r"log\(v\) has no value in row 3"),
        ("u = __import__('os')", {}, "can't be used here"),
        ("u = a*exp(-k*t)", {"fixed": "q=1"}, "“q” is not one of the unknowns, which are a, k"),
        ("u = a*exp(-k*t)", {"fixed": "a=1,k=1"}, "Every parameter is held"),
        ("u = a*exp(-k*t)", {"fixed": "a=1,a=2"}, "each once"),
        ("gaussian", {}, "a curve in one predictor"),
        (" ", {}, "Type a model"),
    ],
)
def test_a_mistake_is_named(model, settings, message):
    with pytest.raises(InputError, match=message):
        fitted(model, {"t": T, "u": Y, "v": Z}, **settings)


def test_logistic_loss_refuses_a_curve():
    with pytest.raises(InputError, match="linear in its unknowns"):
        fitted("a*exp(k*t)", {"t": T, "y": T % 2}, loss="logistic")


def test_a_linear_model_is_ordinary_least_squares():
    result = fitted("a + b*log(t) + c*t*z", {"t": T, "z": Z, "y": Y})
    a = np.column_stack([T**0, np.log(T), T * Z])
    setup = result.setup
    assert setup.reference.kind == "exact"
    assert setup.problem.system.a == pytest.approx(a)
    assert setup.reference.x == pytest.approx(np.linalg.lstsq(a, Y)[0])
    assert setup.fit.design.rows_for(np.array([1.0, 2.0])).tolist() == [[1, 0, 2]]


def test_a_linear_model_keeps_its_own_parameters_on_years():
    years = T + 2000
    result = fitted("a + b*t + c*t^2 + sin(t)", {"t": years, "y": 2 * T**2 + np.sin(years)})
    assert estimates(result) == pytest.approx({"a": 8e6, "b": -8000, "c": 2})
    assert summary(result)["problem"]["target"].startswith("y")


@pytest.mark.parametrize(
    ("name", "truth"),
    {
        "power": (2, 1.5),
        "gaussian": (3, 1, 12, 2),
        "lorentzian": (3, 1, 12, 2),
        "logistic": (90, 11, 0.5),
        "michaelis-menten": (4, 30),
        "damped-sine": (2, 1, 0.1, 0.9, 0.5),
    }.items(),
)
def test_each_common_model_recovers_its_curve(name, truth):
    formula = COMMON_MODELS[name].written_in("t", ["t", "y"])
    y = Model(formula, ["t"]).values(np.array(truth, float), T[:, None])
    assert fitted(name, {"t": T, "y": y}).setup.reference.x == pytest.approx(truth)


def test_a_common_model_avoids_the_names_of_columns():
    assert COMMON_MODELS["power"].written_in("a (m)", ["a (m)", "p"]) == 'a1*"a (m)"^p1'


def test_a_start_by_name_may_leave_some_out(path):
    def start(given):
        result = dl.run(path, model="a*exp(-k*t) + c", start=given, stop={"steps": 0})
        return result.runs[0].iterates[0].tolist()

    assert start("k=0.1，a=4") == [4, start("default")[1], 0.1]
    assert dl.run(formula="x^2 + y^2", start="y=2,x=1").runs[0].iterates[0].tolist() == [1, 2]
    with pytest.raises(InputError, match="“t” is not one of the unknowns"):
        start({"t": 1})


def test_a_model_survives_saving(path):
    settings = {"model": "a*exp(-k*t) + c", "fixed": {"c": 1}, "start": {"k": 0.5}}
    dl.run(path, solvers="levenberg-marquardt", **settings).export(path.with_suffix(".toml"))
    result = results.perform(storage.load(path.with_suffix(".toml")))
    assert estimates(result) == pytest.approx({"a": 5, "k": 0.3})
    assert (result.setup.start[1], summary(result)["problem"]["fixed"]) == (0.5, {"c": 1})


def test_a_saved_model_still_opens():
    result = results.perform(storage.load(FIXTURES / "format-2" / "modifiers" / "model.toml"))
    t, y = np.arange(1, 5), [1, 3, 2, 6]
    expected = curve_fit(lambda t, a, k: a * np.exp(k * t) + 0.5, t, y)[0]
    assert result.setup.reference.x == pytest.approx(expected, rel=1e-4)
    assert (result.setup.start[1], result.setup.plane.unknowns) == (0.5, (1, 0))
