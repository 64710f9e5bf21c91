"""Lists the models that people fit most often."""

import re
from collections.abc import Collection
from itertools import count
from typing import NamedTuple

from descent_lab.core.basics.language import Words, tr_lazy
from descent_lab.core.formula.names import CONSTANTS, WORD, known_spellings, standard_name
from descent_lab.core.formula.terms import FUNCTIONS
from descent_lab.core.sources.models.refusals import counted_from


class CommonModel(NamedTuple):
    """A common model is a formula in one predictor, with each of its names in braces."""

    title: Words
    template: str

    def written_in(self, predictor: str, columns: Collection[str], origin: float = 0) -> str:
        """Return the formula in a column's name, with parameters named unlike any column.

        An exponential counts the predictor from `origin`.
        """
        taken = known_spellings(columns)

        def spelt(field: re.Match[str]) -> str:
            if field[1] == "x":
                is_plain = WORD.fullmatch(predictor) and predictor not in (*FUNCTIONS, *CONSTANTS)
                name = predictor if is_plain else f'"{predictor}"'
                return counted_from(origin, name) if origin and "{k}*{x}" in self.template else name
            names = (f"{field[1]}{number or ''}" for number in count())
            return next(name for name in names if standard_name(name) not in taken)

        return re.sub(r"\{(\w+)\}", spelt, self.template)


COMMON_MODELS = {
    "exponential": CommonModel(tr_lazy("Exponential"), "{a}*exp(-{k}*{x}) + {c}"),
    "power": CommonModel(tr_lazy("Power"), "{a}*{x}^{p}"),
    "gaussian": CommonModel(tr_lazy("Gaussian peak"), "{a}*exp(-({x} - {mu})^2/(2*{s}^2)) + {c}"),
    "lorentzian": CommonModel(tr_lazy("Lorentzian peak"), "{a}/(1 + (({x} - {mu})/{w})^2) + {c}"),
    "logistic": CommonModel(tr_lazy("Logistic growth"), "{K}/(1 + exp(-{r}*({x} - {m})))"),
    "michaelis-menten": CommonModel(tr_lazy("Michaelis-Menten"), "{V}*{x}/({K} + {x})"),
    "dose-response": CommonModel(
        tr_lazy("Dose-response"), "{bottom} + ({top} - {bottom})/(1 + ({EC50}/{x})^{hill})"
    ),
    "damped-sine": CommonModel(
        tr_lazy("Damped sine"), "{a}*exp(-{k}*{x})*sin({omega}*{x} + {phi}) + {c}"
    ),
}
