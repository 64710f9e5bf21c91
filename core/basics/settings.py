"""Settings declared once, as dataclass fields.

A field's form control, command-line option, saved form and help all follow from its `Setting`.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields
from typing import Any

import numpy as np

from descent_lab.core.basics.errors import InputError
from descent_lab.core.basics.language import Words
from descent_lab.core.basics.notation import number


@dataclass(frozen=True)
class Setting(ABC):
    label: Words
    """Empty for one that the window does not offer."""
    help: Words

    @property
    @abstractmethod
    def allowed(self) -> str:
        """The values that it takes, to follow "must be"."""

    @abstractmethod
    def convert(self, value: Any) -> Any:
        """The checked value of typed text or a stored value. Raises `ValueError`."""

    def read(self, value: Any, name: str | None = None) -> Any:
        try:
            return self.convert(value)
        except (ValueError, TypeError, OverflowError):
            raise InputError(
                f"{name or self.label} must be {self.allowed}, not “{str(value)[:60]}”."
            ) from None


@dataclass(frozen=True)
class Number(Setting):
    low: float = -math.inf
    high: float = math.inf
    excluded: tuple[float, ...] = ()
    """The ends of the range that are not allowed themselves."""
    whole: bool = False
    logarithmic: bool = False

    @property
    def allowed(self) -> str:
        ends = [
            f"{strict if end in self.excluded else loose} {number(end, 9)}"
            for end, strict, loose in (
                (self.low, "above", "at least"),
                (self.high, "below", "at most"),
            )
            if math.isfinite(end)
        ]
        return f"a {'whole ' * self.whole}number {' and '.join(ends)}".strip()

    def convert(self, value: Any) -> float:
        result = float(str(value).replace("−", "-"))
        inside = self.low <= result <= self.high and result not in self.excluded
        if not (inside and math.isfinite(result)) or (self.whole and not result.is_integer()):
            raise ValueError
        return int(result) if self.whole else result

    @property
    def is_fraction(self) -> bool:
        """Such as a momentum, for which 0.99 is as far from 0.9 as that is from 0."""
        return (self.low, self.high, self.excluded) == (0, 1, (1,))

    def warp(self, values: Any) -> Any:
        """To the scale on which sliders and sweeps take equal steps."""
        if self.is_fraction:
            return -np.log10(1 - values)
        return np.log10(np.maximum(values, 1e-308)) if self.logarithmic else values

    def unwarp(self, warped: Any) -> Any:
        if self.is_fraction:
            return 1 - 10.0**-warped
        return 10.0**warped if self.logarithmic else warped

    def rounded(self, value: float) -> float:
        """To the three digits that matter."""
        if self.is_fraction:
            return round(value, 2 + int(self.warp(value)))
        return float(f"{value:.3g}")


@dataclass(frozen=True)
class Numbers(Setting):
    each: Number
    fewest: int = 1
    most: float = math.inf

    @property
    def allowed(self) -> str:
        count = "" if math.isinf(self.most) else f"{self.most} "
        if count and self.fewest < self.most:
            count = f"{self.fewest} to {count}"
        return f"{count}values separated by commas, each {self.each.allowed}"

    def convert(self, value: Any) -> tuple[float, ...]:
        if isinstance(value, str):
            value = value.strip(" ()[]").replace(",", " ").replace(";", " ").split()
        if not self.fewest <= len(value) <= self.most:
            raise ValueError
        return tuple(self.each.convert(item) for item in value)


@dataclass(frozen=True)
class Switch(Setting):
    allowed = "true or false"

    def convert(self, value: Any) -> bool:
        return bool(("false", "true").index(str(value).lower()))


@dataclass(frozen=True)
class OneOf(Setting):
    options: tuple[str, ...]

    @property
    def allowed(self) -> str:
        return f"one of {', '.join(self.options)}"

    def convert(self, value: Any) -> str:
        return self.options[self.options.index(value)]


@dataclass(frozen=True)
class Text(Setting):
    allowed = "text"

    def convert(self, value: Any) -> str:
        if not isinstance(value, str):
            raise TypeError
        return value


def setting(spec: Setting, default: Any) -> Any:
    """A dataclass field that the user can set."""
    return field(default=default, metadata={"setting": spec})


def scaled(spec: Setting, default: Callable[[Any], float]) -> Any:
    """A field whose default is a function of the problem's `Scale`."""
    return field(kw_only=True, metadata={"setting": spec, "scaled": default})


def settings_of(owner: Any) -> dict[str, Setting]:
    """The settings of a dataclass or of one of its instances, by field name."""
    return {f.name: f.metadata["setting"] for f in fields(owner) if "setting" in f.metadata}


def read_settings(
    known: Mapping[str, Setting], given: Mapping[str, Any], of: str
) -> dict[str, Any]:
    """Check typed or stored values. `of` names their owner in messages."""
    for key in given:
        if key not in known:
            offer = f"Choose from {', '.join(known)}." if known else "It has none."
            raise InputError(f"{of} has no setting “{key}”. {offer}")
    return {key: known[key].read(value, f"{of}: {key}") for key, value in given.items()}
