"""The two networks that ship: one to train by hand, and one that tells irises apart."""

from dataclasses import dataclass
from importlib import resources
from typing import Any, ClassVar

from typing_extensions import override

from descent_lab.core.basics.errors import Progress
from descent_lab.core.basics.language import Words, tr_lazy
from descent_lab.core.basics.settings import Number, Numbers, OneOf, Switch, setting
from descent_lab.core.problems.networks.backprop import BackpropProblem, WorkedExample
from descent_lab.core.problems.networks.iris import ClassifierProblem, NetworkClassifier
from descent_lab.core.problems.networks.network import ACTIVATIONS
from descent_lab.core.sources.source import Source

_WORDS = {
    "sepal length": tr_lazy("sepal length"),  # not words
    "sepal width": tr_lazy("sepal width"),  # not words
    "petal length": tr_lazy("petal length"),  # not words
    "petal width": tr_lazy("petal width"),  # not words
    "setosa": tr_lazy("setosa"),
    "versicolor": tr_lazy("versicolor"),
    "virginica": tr_lazy("virginica"),
}
"""The names in the shipped table, as they are shown."""


def _values(label: Words, help: Words, *default: float) -> Any:
    each = Number(label, help, low=-1000, high=1000)
    return setting(Numbers(label, help, each, len(default), len(default)), default)


@dataclass(frozen=True)
class Backprop(Source):
    kind: ClassVar[str] = "backprop"

    inputs: tuple[float, ...] = _values(tr_lazy("Inputs"), tr_lazy("i₁ and i₂."), 0.05, 0.10)
    targets: tuple[float, ...] = _values(
        tr_lazy("Targets"),
        tr_lazy("What o₁ and o₂ should be. A sigmoid stays between 0 and 1."),
        *(0.01, 0.99),
    )
    weights: tuple[float, ...] = _values(
        tr_lazy("Weights"),
        tr_lazy("w₁ to w₈ at the start."),
        *(0.15, 0.20, 0.25, 0.30, 0.40, 0.45, 0.50, 0.55),
    )
    biases: tuple[float, ...] = _values(
        tr_lazy("Biases"),
        tr_lazy("That of the hidden units, then that of the output units."),
        *(0.35, 0.60),
    )
    train_biases: bool = setting(
        Switch(
            tr_lazy("Train the biases"),
            tr_lazy("Each unit's bias then moves on its own, as b₁ to b₄."),
        ),
        False,
    )

    @override
    def build(self, progress: Progress) -> BackpropProblem:
        return BackpropProblem(
            WorkedExample(self.inputs, self.targets, self.weights, self.biases, self.train_biases)
        )


@dataclass(frozen=True)
class Iris(Source):
    kind: ClassVar[str] = "iris"

    hidden: tuple[int, ...] = setting(
        Numbers(
            tr_lazy("Hidden sizes"),
            tr_lazy("The units in each hidden layer: 1 to 4 layers of 1 to 100."),
            Number(tr_lazy("Units"), tr_lazy("In one hidden layer."), low=1, high=100, whole=True),
            most=4,
        ),
        (25, 25),
    )
    activation: str = setting(
        OneOf(
            tr_lazy("Activation"),
            tr_lazy("What each hidden unit applies to its sum."),
            (*ACTIVATIONS,),
        ),
        "relu",
    )

    @override
    def build(self, progress: Progress) -> ClassifierProblem:
        text = resources.files("descent_lab.data").joinpath("iris.csv").read_text("utf-8")
        table = [
            [str(_WORDS.get(cell, cell)) for cell in line.split(",")] for line in text.splitlines()
        ]
        return ClassifierProblem(NetworkClassifier(table, self.hidden, self.activation))
