"""A typed formula, made ready to evaluate with its derivatives."""

from descent_lab.core.formula.errors import FormulaError
from descent_lab.core.formula.parser import parse
from descent_lab.core.formula.program import Program
from descent_lab.core.formula.terms import ZERO, X, Y, derivative

MAX_OPERATIONS = 3000


class Function:
    """Raises `FormulaError`."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.term, self.markup, self.names = parse(text)
        f = self.term
        fx, fy = derivative(f, X), derivative(f, Y)
        self.uses = (fx is not ZERO, fy is not ZERO)
        """Whether f depends on each of the two unknowns."""
        self.value = Program([f], f)
        self.gradient = Program([fx, fy], f)
        self.taylor = Program(
            [f, fx, fy, derivative(fx, X), derivative(fx, Y), derivative(fy, Y)], f
        )
        """f, fx, fy, fxx, fxy and fyy."""
        if len(self.taylor) > MAX_OPERATIONS:
            raise FormulaError("The formula's derivatives are too long: simplify it.", text)
