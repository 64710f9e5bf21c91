"""Turns a function's keyword defaults into settings, and so into sliders."""

import inspect
import math
from collections.abc import Callable
from contextlib import suppress
from numbers import Integral, Real
from typing import Any

from typing_extensions import override

from descent_lab.core.basics.arrays import EPSILON
from descent_lab.core.basics.language import tr_lazy
from descent_lab.core.basics.settings import Number, Setting, Switch, Text

_ANY_NUMBER = Number("", "")


class KeywordNumber(Number):
    """Its range only shapes its slider, since the user's code may take any value."""

    @property
    @override
    def allowed(self) -> str:
        return _ANY_NUMBER.allowed

    @override
    def convert(self, value: Any) -> float:
        number = _ANY_NUMBER.convert(value)
        return int(number) if self.whole and number.is_integer() else number

    @override
    def warp(self, values: Any) -> Any:
        return super().warp(min(values, 1 - EPSILON) if self.is_fraction else values)


class KeywordValue(Text):
    """It has no default to show its type, so what is typed decides."""

    allowed = tr_lazy("a number, true, false or text")

    @override
    def convert(self, value: Any) -> Any:
        if isinstance(value, str):
            for convert in (int, _ANY_NUMBER.convert, Switch("", "").convert):
                with suppress(ValueError):
                    return convert(value)
        return value


def keywords_of(function: Callable[..., Any]) -> dict[str, tuple[Setting, Any]]:
    """Return the setting and the default of each parameter after the problem and the start."""
    found = {}
    for parameter in list(inspect.signature(function).parameters.values())[2:]:
        default = None if parameter.default is parameter.empty else parameter.default
        is_named = parameter.kind in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY)
        if is_named and (declared := _declared(parameter.name, default)):
            found[parameter.name] = declared
    return found


def _declared(name: str, default: Any) -> tuple[Setting, Any] | None:
    help = tr_lazy("Your function's keyword {name}.", name=name)
    match default:
        case bool():
            return Switch(name, help), default
        case str():
            return Text(name, help), default
        case None:
            return KeywordValue(name, help), None
        case Integral():
            count = int(default)
            low, high = sorted((1 if count > 0 else 0, 4 * count + 6))
            return KeywordNumber(name, help, min(low, count), high, whole=True), count
        case Real() if math.isfinite(value := float(default)):
            if 0.8 <= value < 1:  # most likely a momentum, for which 0.99 and 0.999 differ greatly
                return KeywordNumber(name, help, 0, 1, excluded=(1,)), value
            if value > 0:
                return KeywordNumber(name, help, 0, logarithmic=True), value
            return KeywordNumber(name, help, 2 * value, -2 * value or 1.0), value
    return None
