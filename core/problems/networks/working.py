"""Writes out one training step of the worked example, as one would by hand."""

import math
from typing import NamedTuple

import numpy as np

from descent_lab.core.basics.arrays import Array
from descent_lab.core.basics.language import tr
from descent_lab.core.basics.notation import number, tex
from descent_lab.core.problems.networks.backprop import LETTERS, WEIGHTS, WorkedExample
from descent_lab.core.problems.networks.network import SIGMOID, SQUARED_ERROR

STAGES = 6
FORWARD_TO_HIDDEN, FORWARD_TO_OUTPUT, ERROR, BACK_TO_OUTPUT, BACK_TO_HIDDEN, UPDATE = range(STAGES)
_HIDDEN, _OUTPUT = 0, 1
_SLIDE_DIGITS = 4


class TrainingStage(NamedTuple):
    title: str
    lit: tuple[int, ...]
    """The indices in x of the weights and biases at work."""
    lines: tuple[str, ...]
    """Its working, in LaTeX."""


class ChainFactor(NamedTuple):
    symbol: str
    value: float
    working: str
    """What it equals, in symbols."""


class Working:
    """The working holds the signals at x, and writes each stage of the step from there.

    Figures have four significant digits. With `all_digits` they have the decimals that the
    example is usually printed with: eight, and nine for weights and errors.
    """

    @np.errstate(all="ignore")
    def __init__(self, example: WorkedExample, x: Array, all_digits: bool = False) -> None:
        self.example, self.x, self._all_digits = example, x, all_digits
        self.layers, self.targets = example.layers(x), example.targets[0]
        self.nets, self.outputs, self.deltas = (
            [signal[0] for signal in signals] for signals in example.signals(x)
        )
        self.errors = SQUARED_ERROR.losses(self.nets[-1][:, None], self.targets[:, None])

    @np.errstate(all="ignore")
    def stage(self, index: int, next_x: Array) -> TrainingStage:
        """Return one of the `STAGES` of the step to `next_x`, whichever solver took it."""
        if index == FORWARD_TO_HIDDEN:
            return self._forward(tr("Forward to the hidden layer"), _HIDDEN)
        if index == FORWARD_TO_OUTPUT:
            return self._forward(tr("Forward to the output layer"), _OUTPUT)
        if index == ERROR:
            return self._error()
        if index == BACK_TO_OUTPUT:
            return self._backward(tr("Backward to the output weights"), _OUTPUT)
        if index == BACK_TO_HIDDEN:
            return self._backward(tr("Backward to the hidden weights"), _HIDDEN)
        return self._update(next_x)

    @np.errstate(all="ignore")
    def chain_rule(self, index: int) -> tuple[ChainFactor, ChainFactor, ChainFactor]:
        """Return the factors of ∂E/∂x[index], from the error back. The first two make δ."""
        layer, unit, source = _place(index)
        name, out = _unit(layer + 1, unit), self.outputs[layer + 1]
        if layer == _OUTPUT:
            blame, working = out[unit] - self.targets[unit], f"{name} - t_{{{unit + 1}}}"
        else:
            blame = self.deltas[_OUTPUT] @ self.layers[_OUTPUT].weights[:, unit]
            working = " + ".join(
                f"{_unknown(4 + 2 * later + unit)} {_delta(_OUTPUT, later)}" for later in (0, 1)
            )
        fed = (1, "1") if source is None else (self.outputs[layer][source], _unit(layer, source))
        net, slope = _net(layer, unit), SIGMOID.slope(out)[unit]
        return (
            ChainFactor(f"∂E/∂{name}", float(blame), working),
            ChainFactor(f"∂{name}/∂{net}", float(slope), f"{name}(1 - {name})"),
            ChainFactor(f"∂{net}/∂{_unknown(index)}", float(fed[0]), fed[1]),
        )

    def explain_weight(self, index: int) -> TrainingStage:
        factors = self.chain_rule(index)
        symbols = r" \cdot ".join(_stacked(factor.symbol) for factor in factors)
        lines = (
            f"{_stacked(f'∂E/∂{_unknown(index)}')} = {symbols}",
            *(f"{each.symbol} = {each.working} = {self._tex(each.value)}" for each in factors),
            f"∂E/∂{_unknown(index)} = {' × '.join(self._tex(each.value) for each in factors)}",
            rf"\quad = {self._tex(math.prod(each.value for each in factors))}",
        )
        title = tr("The chain rule for {name}", name=self.example.names[index])
        return TrainingStage(title, (index,), lines)

    @staticmethod
    def brief(value: float) -> str:
        """Write a figure as plain text, for the diagram."""
        return number(value, _SLIDE_DIGITS)

    def _tex(self, value: float, places: int = 8) -> str:
        if not self._all_digits:
            return tex(value, _SLIDE_DIGITS)
        return f"{value:.{places}f}" if 1e-6 <= abs(value) < 1e6 else tex(value, 6)

    def _given(self, value: float) -> str:
        """Write a number that may be round, such as a first weight, without trailing zeros."""
        return tex(value, 9 if self._all_digits else _SLIDE_DIGITS)

    def _lit(self, layer: int) -> tuple[int, ...]:
        return tuple(index for index in range(len(self.x)) if _place(index)[0] == layer)

    def _forward(self, title: str, layer: int) -> TrainingStage:
        weights, biases = self.layers[layer]
        lines = []
        for unit in (0, 1):
            first, net = 4 * layer + 2 * unit, _net(layer, unit)
            symbols = [f"{_unknown(first + source)}{_unit(layer, source)}" for source in (0, 1)]
            figures = [
                f"{self._given(weight)} × {self._given(fed)}"
                for weight, fed in zip(weights[unit], self.outputs[layer], strict=True)
            ]
            symbols.append(_unknown(WEIGHTS + 2 * layer + unit))
            figures.append(self._given(biases[unit]))
            total, out = self._tex(self.nets[layer][unit]), self._tex(self.outputs[layer + 1][unit])
            lines += [
                f"{net} = {' + '.join(symbols)}",
                rf"\quad = {' + '.join(figures)}",
                f"{_unit(layer + 1, unit)} = σ({net}) = σ({total}) = {out}",
            ]
        return TrainingStage(title, self._lit(layer), tuple(lines))

    def _error(self) -> TrainingStage:
        lines = []
        for j, target, out, error in zip(
            (1, 2), self.targets, self.outputs[-1], self.errors, strict=True
        ):
            miss = f"{self._given(target)} - {self._tex(out)}"
            lines += [
                rf"E_{{{j}}} = \tfrac{{1}}{{2}}(t_{{{j}}} - o_{{{j}}})^{{2}}",
                rf"\quad = \tfrac{{1}}{{2}}({miss})^{{2}} = {self._tex(error, 9)}",
            ]
        lines.append(f"E = E_{{1}} + E_{{2}} = {self._tex(self.errors.sum(), 9)}")
        return TrainingStage(tr("The error"), (), tuple(lines))

    def _backward(self, title: str, layer: int) -> TrainingStage:
        lines = []
        for unit in (0, 1):
            blame, slope, _ = self.chain_rule(4 * layer + 2 * unit)
            lines += [
                rf"{_delta(layer, unit)} = ({blame.working})\,{slope.working}",
                rf"\quad = {self._tex(blame.value)} × {self._tex(slope.value)} "
                f"= {self._tex(self.deltas[layer][unit])}",
            ]
        for index in self._lit(layer):
            (_, unit, source), fed = _place(index), self.chain_rule(index)[-1]
            symbols = _delta(layer, unit) + ("" if source is None else fed.working)
            gradient = self._tex(self.deltas[layer][unit] * fed.value)
            lines.append(f"∂E/∂{_unknown(index)} = {symbols} = {gradient}")
        return TrainingStage(title, self._lit(layer), tuple(lines))

    def _update(self, next_x: Array) -> TrainingStage:
        lines = [
            f"{_unknown(index)}: {self._tex(before, 9)} → {self._tex(after, 9)}"
            for index, (before, after) in enumerate(zip(self.x, next_x, strict=True))
        ]
        errors = (self._tex(error, 9) for error in self.example.value(np.array([self.x, next_x])))
        lines.append(f"E: {' → '.join(errors)}")
        return TrainingStage(tr("The update"), tuple(range(len(self.x))), tuple(lines))


def _place(index: int) -> tuple[int, int, int | None]:
    """Return an unknown's layer, its unit, and the unit that feeds it: None for a bias."""
    if index < WEIGHTS:
        return index // 4, index // 2 % 2, index % 2
    return (index - WEIGHTS) // 2, index % 2, None


def _stacked(partial: str) -> str:
    above, below = partial.split("/")
    return rf"\frac{{{above}}}{{{below}}}"


def _unknown(index: int) -> str:
    return f"w_{{{index + 1}}}" if index < WEIGHTS else f"b_{{{index - WEIGHTS + 1}}}"


def _unit(column: int, unit: int) -> str:
    return f"{LETTERS[column]}_{{{unit + 1}}}"


def _net(layer: int, unit: int) -> str:
    return rf"\text{{net}}_{{{LETTERS[layer + 1]}{unit + 1}}}"


def _delta(layer: int, unit: int) -> str:
    return f"δ_{{{LETTERS[layer + 1]}{unit + 1}}}"
