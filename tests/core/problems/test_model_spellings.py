"""Models as they are written in papers, and pasted from other programs."""

import re

import numpy as np
import pytest
from fixtures.cases import added_to, as_table
from scipy import special

import descent_lab as dl
from descent_lab.core.basics.errors import InputError
from descent_lab.core.problems.model import Model
from descent_lab.core.reporting import fit_statistics
from descent_lab.core.reporting.summary import conditions, summary
from descent_lab.core.reporting.tables import cell_text
from descent_lab.core.sources.data import Data

X = np.linspace(0.25, 8, 32)
DECAY = 5 * np.exp(-0.3 * X) + 1
ANGLE = np.arange(0.0, 360, 10)
RADIANS = np.radians(ANGLE)
NOISE = np.random.default_rng(0).normal(size=len(X))


def fitted(model, columns, **settings):
    return added_to(Data(pasted=as_table(**columns)), model=model, **settings)


def estimates(model, columns, **settings):
    found = summary(fitted(model, columns, **settings))
    return dict(zip(found["problem"]["names"], found["exact"]["x"], strict=True))


@pytest.mark.parametrize(
    "model",
    [
        "a*numpy.exp(-k*time) + c",
        "a*math.e**(-k*Time) + c",
        "a*np.power(np.e, -k*df.Time) + c",
        "a*np.exp(-k*df['Time']) + c  # decay",
        "lambda t, a, k, c: a*np.exp(-k*t) + c",
        "def f(u, a, k, c): return a*np.exp(-k*u) + c",
        "return p['a']*np.exp(-p['k']*x) + p['c']",
        "fun = @(a,k,c,xdata) a.*exp(-k.*xdata) + c;",
        "a./exp(1).^(k.*x) + c; % decay",
        "Volts ~ a*exp(-k*d$Time) + c",
        "volts ~ a*exp(-k*I(TIME)) + c",
        "f <- function(s, a, k, c) a*exp(-k*s) + c",
        "=a*EXP(-k*Time)+c*PI()/PI()",
        "=a*POWER(EXP(1),-k*x)+c",
        "f(x) = a*exp(-k*x) + c",
        "decay(u, a) := a*exp(-k*u) + c",
        "yfit = ae^(-kt) + c",
        "y = a*e^-(k*t) + c",
        "V(t) ≈ a E^(-k t) + c",
        "aexp(-k Time) + c",
        r"$y = \frac{a}{\mathrm{e}^{k\cdot t}} + \left(c\right)$",
        r"V(t) = a\,\exp\left(-kt\right) + c",
        "self.a*np.exp(-self.k*x) + self.c",
    ],
)
def test_one_decay_in_many_dialects(model):
    found = estimates(model, {"Time (s)": X, "Volts (V)": DECAY})
    assert found == pytest.approx({"a": 5, "c": 1, "k": 0.3})


@pytest.mark.parametrize(
    ("model", "y", "expected"),
    [
        ("p[0]*exp(-p[1]*x) + p[2]", DECAY, {"p0": 5, "p1": 0.3, "p2": 1}),
        ("@(b,x) b(1)*exp(-b(2)*x) + b(3)", DECAY, {"b1": 5, "b2": 0.3, "b3": 1}),
        ("@(x,xdata) x(1)*exp(-x(2)*xdata) + x(3)", DECAY, {"x1": 5, "x2": 0.3, "x3": 1}),
        ("beta(1) + beta(2)*x", 2 + 3 * X, {"beta1": 2, "beta2": 3}),
        ("dx + e", 2 * X + 7, {"d": 2, "e": 7}),
        ("a*e^(-k*x) + e", DECAY, {"a": 5, "e": 1, "k": 0.3}),
        ("p/(1 + e*cos(x))", 2 / (1 + 0.4 * np.cos(X)), {"e": 0.4, "p": 2}),
        ("exp(-x^2/e^2)", np.exp(-(X**2) / 9), {"e": 3}),
        ("a*e*x*exp(-k*x)", 2 * np.e * X * np.exp(-X), {"a": 2, "k": 1}),
        ("Pf + (Pi - Pf)*exp(-k*x)", DECAY, {"k": 0.3, "Pf": 1, "Pi": 6}),
        ("a*Pi*x", 2 * np.pi * X, {"a": 2}),
        ("1/(1 + exp((x - x0)/dx))", special.expit((4 - X) / 0.7), {"dx": 0.7, "x0": 4}),
        ("1/((x - x0)^2 + wx^2)*a", 2 / ((X - 4) ** 2 + 9), {"a": 2, "wx": 3, "x0": 4}),
        ("a*x*exp(-kx)", 2 * X * np.exp(-X), {"a": 2, "k": 1}),
        ("a*x^2 + bx + c", X**2 + 2 * X + 3, {"a": 1, "b": 2, "c": 3}),
        ("Asin(2x)", 3 * np.sin(2 * X), {"A": 3}),
        ("acos(x) + bsin(x)", 2 * np.cos(X) + 3 * np.sin(X), {"a": 2, "b": 3}),
        ("a*sinc(b*x)", 2 * np.sin(1.5 * X) / (1.5 * X), {"a": 2, "b": 1.5}),
        ("a*np.sinc(b*x)", 2 * np.sinc(0.5 * X), {"a": 2, "b": 0.5}),
        ("a*scipy.special.erfc(x/w)", 2 * special.erfc(X / 3), {"a": 2, "w": 3}),
        ("x^(k - 1)*exp(-x)/gamma(k)", X**2 * np.exp(-X) / 2, {"k": 3}),
        ("exp(-gamma(x - 1))", np.exp(-0.3 * (X - 1)), {"gamma": 0.3}),
        ("a*log(x, 2) + b*lg(x)^2", 3 * np.log2(X) + np.log10(X) ** 2, {"a": 3, "b": 1}),
        ("a*sech^2(x/w)", 2 / np.cosh(X / 3) ** 2, {"a": 2, "w": 3}),
        ("a*sinc²(b*x)", 2 * np.sinc(X / np.pi) ** 2, {"a": 2, "b": 1}),
        ("a*(1 - 1/e)^x", 2 * (1 - 1 / np.e) ** X, {"a": 2}),
        ("a*exp(-(x - 3 - dx)^2/4)", 2 * np.exp(-((X - 4) ** 2) / 4), {"a": 2, "dx": 1}),
        ("exp(-x^2/(2*dx^2))", np.exp(-(X**2) / 18), {"dx": 3}),
        (r"V_{max}x/(\kappa + x)", 4 * X / (2 + X), {"kappa": 2, "V_max": 4}),
        ("logit(y) = a + b*x", special.expit(1 - X / 2), {"a": 1, "b": -0.5}),
        ("power*x + sign", 2 * X + 3, {"power": 2, "sign": 3}),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_each_word_means_what_was_meant(model, y, expected):
    assert estimates(model, {"x": X, "y": y}) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("model", "columns", "expected"),
    [
        ("v = V[S]/(K + [S])", {"[S] (mM)": X, "v": 4 * X / (2 + X)}, {"K": 2, "V": 4}),
        ("V*S/(K + S)", {"[S]/mM": X, "v": 4 * X / (2 + X)}, {"K": 2, "V": 4}),
        ("V[S]/(K + [S])", {"S": X, "v": 4 * X / (2 + X)}, {"K": 2, "V": 4}),
        ("[A] = [A]0*exp(-kt)", {"t": X, "[A] (M)": DECAY - 1}, {"A0": 5, "k": 0.3}),
        ("a*exp(-rate*t)", {"t": X, "Rate": DECAY - 1}, {"a": 5, "rate": 0.3}),
        ("a*exp(-t/T)", {"t": X, "y": np.exp(-X / 2)}, {"a": 1, "T": 2}),
        ("a*dose + b*Age", {"Dose": X, "Age": X**2, "y": 2 * X + X**2}, {"a": 2, "b": 1}),
        ("a*flow_rate", {"Flow Rate (L/s)": X, "y": 2 * X}, {"a": 2}),
        ("ln(y) = a - k*x", {"Time": X, "Counts": np.exp(2 - X)}, {"a": 2, "k": 1}),
        ("1/V = a + b*t", {"t": X, "v": 1 / (2 + X)}, {"a": 2, "b": 1}),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_column_is_found_by_a_name_like_its_header(model, columns, expected):
    assert estimates(model, columns) == pytest.approx(expected)


@pytest.mark.parametrize("header", ["θ (deg)", "θ/°", "θ [degrees]", "θ（度）"])
@pytest.mark.parametrize(
    ("model", "expected"),
    [
        ("a*cos(2*(θ - p))", {"a": 3, "p": 20}),
        ("a*cos(n*θ - 40)", {"a": 3, "n": 2}),
        ("a*cosd(2*θ - p)", {"a": 3, "p": 40}),
        ("a*cos(2*θ*pi/180 - p)", {"a": 3, "p": np.radians(40)}),
        ("a*cos(2*np.radians(θ) - p)", {"a": 3, "p": np.radians(40)}),
    ],
)
def test_degrees_are_converted_once(header, model, expected):
    found = estimates(model, {header: ANGLE, "I": 3 * np.cos(2 * RADIANS - np.radians(40))})
    assert found == pytest.approx(expected)


@pytest.mark.parametrize("model", ["r = asin(sin(i)/n)", "sin(r) = sin(i)/n"])
def test_snells_law_holds_in_degrees(model):
    refracted = np.degrees(np.arcsin(np.sin(RADIANS[:9]) / 1.5))
    columns = {"i (°)": ANGLE[:9], "r (°)": refracted}
    assert estimates(model, columns) == pytest.approx({"n": 1.5})


@pytest.mark.parametrize(
    ("left", "function", "slope"),
    [
        ("log(y)", np.log, lambda y: 1 / y),
        ("log10(y)", np.log10, lambda y: 1 / y / np.log(10)),
        ("1/y", np.reciprocal, lambda y: y**-2),
        ("y^2", np.square, lambda y: 2 * y),
    ],
)
def test_sigma_is_carried_through_the_left_side(left, function, slope):
    sigma = 0.05 + 0.01 * X
    y = DECAY + sigma * NOISE
    found = estimates(f"{left} = a*x + b", {"x": X, "y": y, "s": sigma}, sigma="s")
    expected = np.polyfit(X, function(y), 1, w=1 / (sigma * slope(y)))
    assert list(found.values()) == pytest.approx(expected)


@pytest.mark.parametrize(("option", "name"), [("sigma", "sigma_log_y"), ("weights", "w")])
def test_weights_and_the_sigma_of_a_logarithm_are_taken_as_given(option, name):
    found = estimates("log(y) = a*x + b", {"x": X, "y": DECAY, name: X}, **{option: name})
    scales = 1 / X if option == "sigma" else np.sqrt(X)
    assert list(found.values()) == pytest.approx(np.polyfit(X, np.log(DECAY), 1, w=scales))


@pytest.mark.parametrize("model", ["a*(sin(b*x)/(b*x))^2", "a*sin(b*x)^2/(b*x)^2"])
def test_a_slit_has_its_limit_at_zero(model):
    y = 5 * np.sinc(0.9 * (X - 4) / np.pi) ** 2
    assert estimates(model, {"x": X - 4, "y": y}) == pytest.approx({"a": 5, "b": 0.9})


@pytest.mark.parametrize(
    ("model", "message"),
    [
        ("a*(x - 1)/(exp(b*(x - 1)) - 1)", r"no value in row 5 \(x = 1\)"),
        ("a*exp(-k*(x - x[0]))", r"“x\[0\]” is one value of a column"),
        ("=$B$1*x", "spreadsheet's cell"),
        ("=a*LOG(x)", "base 10"),
        ("a*scipy.special.jv(x)", "“jv” is not known"),
        ("a*pow(x)", "takes two arguments"),
        ("probit(y) = a*x", "“probit” is not known"),
        ("log_y = a*x", "“log_y” is not a column. The data has x and y"),
        ("a*(x > b)", "write heaviside"),
        ("Vmax.x/(K + x)", "write \\* to multiply"),
        ("y ~ x", "give each term one"),
    ],
)
def test_what_cannot_be_fitted_names_its_cause(model, message):
    with pytest.raises(InputError, match=message):
        fitted(model, {"x": X, "y": DECAY})


def test_a_start_outside_the_domain_names_its_row(tmp_path):
    (tmp_path / "data.csv").write_text(as_table(x=X, y=DECAY))
    with pytest.raises(InputError, match=r"this start .* row 30 \(x = 7.25\)"):
        dl.run(tmp_path / "data.csv", model="a*sqrt(b - x)", start="a=1,b=7")


@pytest.mark.parametrize("model", ["exponential", "a*e^(-kt) + c", "2y = 2a*2^(-t/h) + 2c"])
def test_unix_time_is_refused_with_a_model_that_fits(model):
    columns = {"t": 1.7e9 + 240 * X, "y": DECAY}
    with pytest.raises(InputError, match=r"Subtract.*\(t - 1700000060\)") as caught:
        fitted(model, columns)
    found = estimates(str(caught.value).partition(": ")[2], columns)
    assert (found["a"], found["c"]) == pytest.approx((DECAY[0] - 1, 1))


def test_years_are_near_enough_to_zero():
    found = estimates("a*exp(k*t)", {"t": 2000 + X, "y": 3 * np.exp(0.02 * X)})
    assert found == pytest.approx({"a": 3 * np.exp(-40), "k": 0.02})


def test_the_report_says_how_the_model_was_read():
    table = "Time,y\n" + "".join(f"{8 + n}:00:00,{n * n + 1}\n" for n in range(6))
    said = conditions(added_to(Data(pasted=table), model="a*sinc(x) + bx + c*log(x + 1)"))
    assert "unknowns a, b, c and data Time (hours since 8:00:00)" in said
    assert "x is Time, sinc(u) is sin(u)/u, bx is b·x and log is the natural logarithm" in said


@pytest.mark.parametrize(
    ("call", "function"),
    {
        "erf(u)": special.erf,
        "erfc(u)": special.erfc,
        "special.gamma(u + 3)": lambda u: special.gamma(u + 3),
        "sinc(u)": lambda u: np.sinc(u / np.pi),
        "np.sinc(u)": np.sinc,
        "sech(u)": lambda u: 1 / np.cosh(u),
        "sec(u/3) + csc(u/3 + 1) + cot(u/3 + 1)": lambda u: (
            1 / np.cos(u / 3) + (1 + np.cos(u / 3 + 1)) / np.sin(u / 3 + 1)
        ),
        "csch(u + 3) + coth(u + 3)": lambda u: (1 + np.cosh(u + 3)) / np.sinh(u + 3),
        "arcsinh(u)": np.arcsinh,
        "acosh(u + 4)": lambda u: np.arccosh(u + 4),
        "atanh(u/3)": lambda u: np.arctanh(u / 3),
        "expm1(u)": np.expm1,
        "log1p(u/3)": lambda u: np.log1p(u / 3),
        "expit(u)": special.expit,
        "cbrt(u - 0.5)": lambda u: np.cbrt(u - 0.5),
        "square(u)*sign(u - 0.5)": lambda u: u * u * np.sign(u - 0.5),
        "u*heaviside(u - 0.5) + heaviside(u - 1, 0)": lambda u: u * (u > 0.5) + (u > 1),
        "pow(u + 3, u)": lambda u: (u + 3) ** u,
        "atan2(u + 3, u) + hypot(u, 2)": lambda u: np.arctan2(u + 3, u) + np.hypot(u, 2),
        "sind(30u) + atand(u)": lambda u: np.sin(np.pi * u / 6) + np.degrees(np.arctan(u)),
    }.items(),
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_function_has_its_value_and_two_derivatives(call, function):
    u, h = np.array([-2, -0.9, -1e-9, 0, 1e-4, 0.3, 1.1, 2.5]), 1e-4
    model = Model(re.sub(r"(?<![a-z])u", "(x + a)", call), ["x"])
    found = model.along(np.zeros(1), np.ones(1), u[:, None])
    below, at, above = function(u - h), function(u), function(u + h)
    expected = [at, (above - below) / (2 * h), (above - 2 * at + below) / h**2]
    np.testing.assert_allclose(found, expected, rtol=1e-5, atol=1e-5)


@pytest.mark.parametrize("level", [1e3, 1.7e9, -1e6])
def test_an_interval_has_the_digits_that_its_width_needs(level):
    columns = {"x": X, "y": level + X / 4 + 0.01 * NOISE, "s": 0.01 + 0 * X}
    fit = fitted("a + b*x", columns, sigma="s").setup.fit
    said = fit_statistics.prediction(fit, "1").replace("−", "-").replace(")", "").split()
    value, margin, _ = (part[0] for part in fit.margins(fit.design.rows_for(np.ones(1))))
    shown = [float(said[place]) for place in (-3, 2, -1)]
    assert shown == pytest.approx([value - margin, value, value + margin], abs=margin / 10, rel=0)
    row = fit_statistics.estimates_table(fit).rows[0]
    low, high = fit.statistics.intervals[0]
    ends = [float(cell_text(cell, 4).replace("−", "-")) for cell in row[-2:]]
    assert ends == pytest.approx([low, high], abs=(high - low) / 10, rel=0)


@pytest.mark.parametrize(
    ("head", "name"),
    [
        *((f"Angle,I\n{units}", "Angle") for units in ("deg,mW", "(°),(mW)", "[deg],", "Grad,V")),
        ("Angle,I\n-----,--\ndegrees,mW", "Angle"),
        ("AngleDeg,I", "AngleDeg"),
        ("Angle (Grad),I", "Angle"),
    ],
)
def test_degrees_are_found_wherever_the_header_has_them(head, name):
    rows = "".join(f"\n{a},{4 * np.cos(np.radians(a - 20)) ** 2 + 1}" for a in ANGLE)
    found = summary(added_to(Data(pasted=head + rows), model=f"I0*cos({name} - phi)^2 + c"))
    named = dict(zip(found["problem"]["names"], found["exact"]["x"], strict=True))
    assert named == pytest.approx({"I0": 4, "phi": 20, "c": 1})


def test_a_row_of_units_is_shown_and_changes_no_name():
    data = Data(pasted="Time,Volt\nmin,V\n0,1\n1,3\n2,5.1\n")
    assert "data Time (min)" in str(summary(added_to(data, model="a*Time + c")))
    assert summary(added_to(data))["problem"]["names"] == ["intercept", "Time"]
