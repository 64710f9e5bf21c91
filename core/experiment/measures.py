"""The numbers that a run records at every step."""

from typing import NamedTuple


class Measure(NamedTuple):
    title: str
    symbol: str = ""
    is_share: bool = False

    @property
    def heading(self) -> str:
        return self.symbol if 0 < len(self.symbol) <= len(self.title) + 3 else self.title


MEASURES = {
    "objective": Measure("Objective", "f(x)"),
    "gap": Measure("Objective gap", "f(x) − f(x*)"),
    "objective_drop": Measure("Objective drop", "|f(xₖ₋₁) − f(xₖ)|"),
    "relative_change": Measure("Relative change", "‖xₖ − xₖ₋₁‖ / ‖xₖ₋₁‖"),
    "gradient_norm": Measure("Gradient norm", "‖∇f(x)‖"),
    "error": Measure("Error", "‖x − x*‖"),
    "residual_norm": Measure("Residual", "‖Ax − b‖"),
    "test_loss": Measure("Test loss"),
    "train_accuracy": Measure("Train accuracy", is_share=True),
    "test_accuracy": Measure("Test accuracy", is_share=True),
}
