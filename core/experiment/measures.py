"""Lists the numbers that a run records at every step."""

from typing import NamedTuple

from descent_lab.core.basics.language import Words, tr, tr_lazy
from descent_lab.core.problems.problem import Problem
from descent_lab.core.references.reference import Reference


class Measure(NamedTuple):
    title: Words
    symbol: str = ""
    is_share: bool = False
    is_headed_by_title: bool = False
    """Whether its symbol is too long to head a column."""

    @property
    def heading(self) -> str:
        return str(self.title) if self.is_headed_by_title or not self.symbol else self.symbol


MEASURES = {
    "objective": Measure(tr_lazy("Objective"), "f(x)"),
    "gap": Measure(tr_lazy("Objective gap"), "f(x) − f(x*)"),
    "objective_drop": Measure(tr_lazy("Objective drop"), "|f(x⁽ᵏ⁻¹⁾) − f(x⁽ᵏ⁾)|"),
    "relative_change": Measure(
        tr_lazy("Relative change"), "‖x⁽ᵏ⁾ − x⁽ᵏ⁻¹⁾‖ / ‖x⁽ᵏ⁻¹⁾‖", is_headed_by_title=True
    ),
    "gradient_norm": Measure(tr_lazy("Gradient norm"), "‖∇f(x)‖"),
    "error": Measure(tr_lazy("Error"), "‖x − x*‖"),
    "truth_error": Measure(tr_lazy("Error from the truth"), "‖x − x_true‖"),
    "residual_norm": Measure(tr_lazy("Residual"), "‖Ax − b‖"),
    "test_error": Measure(tr_lazy("Test error")),
    "test_loss": Measure(tr_lazy("Test loss")),
    "train_accuracy": Measure(tr_lazy("Train accuracy"), is_share=True),
    "test_accuracy": Measure(tr_lazy("Test accuracy"), is_share=True),
    "learning_rate": Measure(tr_lazy("Rate"), "η"),
}


def measure_against(name: str, reference: Reference | None, problem: Problem) -> Measure:
    """Return a measure as it is labelled here: among several minima, error is not from x*."""
    if name == "error" and reference and not reference.is_unique:
        return MEASURES[name]._replace(symbol=tr("To nearest minimum"))
    if name == "gradient_norm" and problem.objective.proximal:
        return MEASURES[name]._replace(symbol="min ‖∂f(x)‖")  # not words
    return MEASURES[name]
