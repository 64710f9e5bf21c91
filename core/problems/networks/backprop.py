"""This module trains a 2-2-2 sigmoid network as one would by hand, and shows the working."""

import math
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np
from typing_extensions import override

from descent_lab.core.basics.arrays import Array
from descent_lab.core.basics.language import Words, tr, tr_lazy
from descent_lab.core.basics.notation import number, tex
from descent_lab.core.basics.progress import Progress
from descent_lab.core.basics.settings import Number, Numbers, Switch, setting
from descent_lab.core.problems.networks.network import (
    SIGMOID,
    SQUARED_ERROR,
    Network,
    Training,
    numbered,
)
from descent_lab.core.problems.networks.problem import NetworkProblem
from descent_lab.core.problems.source import Source

_LETTERS = "iho"
"""Of the input, hidden and output units."""
_HIDDEN, _OUTPUT = 0, 1
_WEIGHTS = 8


def decimals(value: float, places: int = 8) -> str:
    """Write a figure as the worked example prints it: to 8 places, and 9 for weights and errors."""
    if not 1e-6 <= abs(value) < 1e6:
        return number(value)
    return f"{value:.{places}f}".replace("-", "−")


class Stage(NamedTuple):
    """A stage is one part of a training step, with its working."""

    title: str
    lit: tuple[int, ...]
    """The indices in x of the weights and biases at work."""
    lines: tuple[str, ...]


class ChainFactor(NamedTuple):
    """A chain factor is one partial derivative in a chain rule."""

    symbol: str
    value: float
    working: str
    """What it equals, in symbols."""


class ChainRule(NamedTuple):
    """A chain rule gives one component of the gradient as a product."""

    symbol: str
    factors: tuple[ChainFactor, ...]

    @property
    def product(self) -> float:
        """Return the derivative."""
        return math.prod(factor.value for factor in self.factors)

    @property
    def lines(self) -> tuple[str, str]:
        """Write the rule in symbols, then in numbers."""
        symbols = r" \cdot ".join(_stacked(factor.symbol) for factor in self.factors)
        figures = " × ".join(_figure(factor.value) for factor in self.factors)
        return f"{_stacked(self.symbol)} = {symbols}", f"= {figures} = {_figure(self.product)}"


class WorkedExample(Training):
    """The worked example explains each stage of a training step with its numbers."""

    unit_names = tuple(numbered(letter, 2) for letter in _LETTERS)

    def __init__(self, source: "Backprop") -> None:
        biases = np.repeat(np.array(source.biases, float), 2)
        super().__init__(
            Network((2, 2, 2), SIGMOID, SQUARED_ERROR),
            np.array([source.inputs], float),
            np.array([source.targets], float),
            None if source.train_biases else biases,
        )
        self.start = np.concatenate([source.weights, biases])[: self.size]

    @np.errstate(all="ignore")
    def walk(self, x: Array) -> tuple[Stage, ...]:
        """Work through one training step from x, up to the update."""
        return (
            self._forward(tr("Forward to the hidden layer"), x, _HIDDEN),
            self._forward(tr("Forward to the output layer"), x, _OUTPUT),
            self._error(x),
            self._backward(tr("Backward to the output weights"), x, _OUTPUT),
            self._backward(tr("Backward to the hidden weights"), x, _HIDDEN),
        )

    @np.errstate(all="ignore")
    def chain_rule(self, x: Array, index: int) -> ChainRule:
        """Return ∂E/∂x[index], factor by factor from the error back."""
        _, outputs, deltas = self.signals(x)
        layer, unit, source = _place(index)
        name, out = _unit(layer + 1, unit), outputs[layer + 1][0]
        if layer == _OUTPUT:
            blame, working = out[unit] - self.targets[0, unit], f"{name} - t_{{{unit + 1}}}"
        else:
            blame = deltas[_OUTPUT][0] @ self.layers(x)[_OUTPUT].weights[:, unit]
            working = " + ".join(
                f"{_partial('E', _net(_OUTPUT, later))} {_unknown(4 + 2 * later + unit)}"
                for later in (0, 1)
            )
        fed = (1, "1") if source is None else (outputs[layer][0, source], _unit(layer, source))
        net, slope = _net(layer, unit), SIGMOID.slope(out)[unit]
        factors = (
            ChainFactor(_partial("E", name), float(blame), working),
            ChainFactor(_partial(name, net), float(slope), f"{name}(1 - {name})"),
            ChainFactor(_partial(net, _unknown(index)), float(fed[0]), fed[1]),
        )
        return ChainRule(_partial("E", _unknown(index)), factors)

    @np.errstate(all="ignore")
    def update(self, x: Array, next_x: Array) -> Stage:
        """Return the last stage of a step, whichever solver took it."""
        moves = [
            f"{_unknown(index)}: {_figure(x[index], 9)} → {_figure(next_x[index], 9)}"
            for index in range(self.size)
        ]
        before, after = (_figure(error, 9) for error in self.value(np.array([x, next_x])))
        lines = [r",\quad ".join(moves[first : first + 2]) for first in range(0, self.size, 2)]
        return Stage(tr("The update"), tuple(range(self.size)), (*lines, f"E: {before} → {after}"))

    def explain_weight(self, x: Array, index: int) -> Stage:
        """Work through the chain rule for one unknown."""
        rule = self.chain_rule(x, index)
        lines = [f"{f.symbol} = {f.working} = {_figure(f.value)}" for f in rule.factors]
        return Stage(
            tr("The chain rule for {name}", name=self.names[index]), (index,), (*lines, *rule.lines)
        )

    def _lit(self, layer: int) -> tuple[int, ...]:
        return tuple(index for index in range(self.size) if _place(index)[0] == layer)

    def _forward(self, title: str, x: Array, layer: int) -> Stage:
        nets, outputs, _ = self.signals(x)
        weights, biases = self.layers(x)[layer]
        lines = []
        for unit in (0, 1):
            first, net = 4 * layer + 2 * unit, _net(layer, unit)
            symbols = [f"{_unknown(first + source)}{_unit(layer, source)}" for source in (0, 1)]
            figures = [
                f"{tex(weight, 9)} × {tex(fed, 8)}"
                for weight, fed in zip(weights[unit], outputs[layer][0], strict=True)
            ]
            symbols.append(_unknown(_WEIGHTS + 2 * layer + unit))
            figures.append(tex(biases[unit], 9))
            total, out = nets[layer][0, unit], outputs[layer + 1][0, unit]
            lines += [
                f"{net} = {' + '.join(symbols)}",
                f"= {' + '.join(figures)} = {_figure(total)}",
                f"{_unit(layer + 1, unit)} = σ({net}) = {_figure(out)}",
            ]
        return Stage(title, self._lit(layer), tuple(lines))

    def _error(self, x: Array) -> Stage:
        nets, outputs, _ = self.signals(x)
        errors = SQUARED_ERROR.losses(nets[-1].T, self.targets.T)
        lines = [
            rf"E_{{{j}}} = \tfrac{{1}}{{2}}(t_{{{j}}} - o_{{{j}}})^{{2}} = "
            rf"\tfrac{{1}}{{2}}({tex(target, 9)} - {_figure(out)})^{{2}} = {_figure(error, 9)}"
            for j, target, out, error in zip(
                (1, 2), self.targets[0], outputs[-1][0], errors, strict=True
            )
        ]
        lines.append(f"E = E_{{1}} + E_{{2}} = {_figure(errors.sum(), 9)}")
        return Stage(tr("The error"), (), tuple(lines))

    def _backward(self, title: str, x: Array, layer: int) -> Stage:
        lit = self._lit(layer)
        rules = [self.chain_rule(x, index) for index in lit]
        lines = [rules[0].lines[0], *(f"{rule.symbol} {rule.lines[1]}" for rule in rules)]
        return Stage(title, lit, tuple(lines))


class BackpropProblem(NetworkProblem):
    """This problem minimises the worked example's error."""

    gradient_text = r"\nabla E(x^{(k)})"
    distance, curvature = 0.4, 2.0
    worked_example: WorkedExample

    def __init__(self, example: WorkedExample) -> None:
        super().__init__(example, r"E = \sum_j \frac{1}{2}(t_j - o_j)^2")
        self.worked_example = example

    @override
    def default_start(self, seed: int) -> Array:
        return self.worked_example.start.copy()


def _place(index: int) -> tuple[int, int, int | None]:
    """Return an unknown's layer, its unit, and the unit that feeds it: None for a bias."""
    if index < _WEIGHTS:
        return index // 4, index // 2 % 2, index % 2
    return (index - _WEIGHTS) // 2, index % 2, None


def _figure(value: float, places: int = 8) -> str:
    """Write `decimals` in LaTeX."""
    return f"{value:.{places}f}" if 1e-6 <= abs(value) < 1e6 else tex(value, 6)


def _partial(of: str, by: str) -> str:
    return f"∂{of}/∂{by}"


def _stacked(partial: str) -> str:
    """Write a partial derivative as a fraction. A stage has the height for one line of these."""
    above, below = partial.split("/")
    return rf"\frac{{{above}}}{{{below}}}"


def _unknown(index: int) -> str:
    return f"w_{{{index + 1}}}" if index < _WEIGHTS else f"b_{{{index - _WEIGHTS + 1}}}"


def _unit(column: int, unit: int) -> str:
    return f"{_LETTERS[column]}_{{{unit + 1}}}"


def _net(layer: int, unit: int) -> str:
    return rf"\text{{net}}_{{{_LETTERS[layer + 1]}{unit + 1}}}"


def _values(label: Words, help: Words, count: int) -> Numbers:
    return Numbers(label, help, Number(label, help, low=-1000, high=1000), count, count)


@dataclass(frozen=True)
class Backprop(Source):
    """This source describes the worked example."""

    kind: ClassVar[str] = "backprop"

    inputs: tuple[float, ...] = setting(
        _values(tr_lazy("Inputs"), tr_lazy("i₁ and i₂."), 2), (0.05, 0.10)
    )
    targets: tuple[float, ...] = setting(
        _values(
            tr_lazy("Targets"),
            tr_lazy("What o₁ and o₂ should be. A sigmoid stays between 0 and 1."),
            2,
        ),
        (0.01, 0.99),
    )
    weights: tuple[float, ...] = setting(
        _values(tr_lazy("Weights"), tr_lazy("w₁ to w₈ at the start."), _WEIGHTS),
        (0.15, 0.20, 0.25, 0.30, 0.40, 0.45, 0.50, 0.55),
    )
    biases: tuple[float, ...] = setting(
        _values(
            tr_lazy("Biases"),
            tr_lazy("That of the hidden units, then that of the output units."),
            2,
        ),
        (0.35, 0.60),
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
        return BackpropProblem(WorkedExample(self))
