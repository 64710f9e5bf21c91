import numpy as np
import pytest

from descent_lab.core.sources.formula import Formula


def test_the_start(user):
    user.open("quadratic", step=0)
    start = user.sidebar.start
    user.type(start.point, "2, -3")
    assert "x^{(0)}=[2;-3]" in user.maths(user.window.strip)
    user.type(start.point, "1 2 3")
    assert "The start has 3 values. The problem has 2 unknowns" in user.words(start)
    assert "x^{(0)}=[2;-3]" in user.maths(user.window.strip)
    user.pick(start.kind, "Random")
    first = start.point.text()
    user.type(start.seed.input, "5")
    assert start.point.text() != first
    user.pick(start.kind, "Zero")
    assert "x^{(0)}=[0;0]" in user.maths(user.window.strip)


def test_a_rule_remembers_its_limit_while_it_is_off(user):
    rules = user.sidebar.rules.rows
    user.type(rules.fields["error"], "1.5")
    assert user.results()[1]["Stopped because"] == "error below 1.5"
    assert "··· stop below 1.5" in user.drawn(user.plots["error"]).texts
    user.click(rules.checks["error"])
    assert (user.results()[1]["Steps"], rules.fields["error"].text()) == ("30", "1.5")


def test_epochs_and_batches(user):
    user.open("iris", "gradient-descent", rules={"steps": 18})
    start = user.sidebar.start
    user.type(start.epochs.input, "4")
    assert user.results()[0]["Steps"] == str(4 * (75 // 8))
    user.type(start.batch_size.input, "25")
    assert (user.results()[0]["Steps"], start.epochs.input.text()) == ("12", "4")
    assert "epoch" in user.drawn(user.plots["error"]).texts


def test_an_exact_method_that_breaks_down_says_why(user):
    user.open("lauchli")
    method = user.sidebar.exact.method
    user.pick(method, method.itemText(method.findData("householder")))
    user.pick(method, method.itemText(method.findData("cholesky")))
    assert "singular" in user.words(user.sidebar.exact)
    assert method.currentData() == user.experiment.exact == "householder"


def test_a_formula_and_a_mistake_in_it(user):
    user.press("Ctrl+N")
    field = user.sidebar.problem.controls["text"].input
    user.type(field, "(x-3)^2 + 2(y+1)^2 + 7")
    assert "f(x*) = 7\nx* = (3, −1)" in user.words(user.sidebar.exact)
    user.type(field, "x^2 + sinq(y)", then="Tab")
    assert field.hasFocus()
    assert field.textCursor().selectedText()
    assert field.textCursor().selectionStart() >= 6
    assert field.alarm.isVisible()
    assert user.experiment.source == Formula("(x-3)^2 + 2(y+1)^2 + 7")


def test_a_typed_start_stays_while_the_number_of_unknowns_does(user):
    user.press("Ctrl+N")
    field = user.sidebar.problem.controls["text"].input
    user.type(user.sidebar.start.point, "2, 3")
    user.type(field, "a^4 + |b|")
    assert user.experiment.start == (2, 3)
    assert "1 minimum found" in user.words(user.sidebar.problem)
    user.type(field, "a^4 + |b| + (c - 1)^2")
    assert user.experiment.start == "default"
    assert "x* = (0, 0, 1)" in user.words(user.sidebar.exact)


def test_degree_intercept_and_standardising(user):
    x, y = np.array([0, 1, 2, 4, 5.0]), np.array([1, 0, 3, 9, 20.0])
    user.paste("x\ty\n" + "".join(f"{a}\t{b}\n" for a, b in zip(x, y, strict=True)))
    problem, numbers = user.sidebar.problem, user.tab("Fit").numbers

    def estimates():
        return pytest.approx([user.number(row["Estimate"]) for row in user.rows(numbers)], 1e-5)

    user.type(problem.controls["degree"].input, "2")
    assert np.polyfit(x, y, 2)[::-1] == estimates()
    user.click(problem.controls["standardise"].input)
    assert np.polyfit(x, y, 2)[::-1] == estimates()
    user.click(problem.controls["intercept"].input)
    assert np.linalg.lstsq(np.column_stack([x, x * x]), y)[0] == estimates()


def test_the_list_of_examples(user):
    user.pick(user.sidebar.problem.examples, "Fitting a line")
    assert user.window.windowTitle() == "Fitting a line — Descent Lab"
    assert str(user.view.title) == "Fit"


def test_a_long_formula_wraps_and_is_saved_as_it_is_being_typed(user):
    user.press("Ctrl+N")
    field = user.sidebar.problem.controls["text"].input
    user.type(field, "x^2")
    one_line = field.height()
    text = "(first - 1)^2 + (first - second)^2 + (second - 3)^2 + 7"
    user.type(field, text, then=None)
    assert field.height() > one_line and not field.verticalScrollBar().maximum()
    user.with_file("Ctrl+S", path := user.folder / "long.toml")
    assert text in path.read_text(encoding="utf-8")
