"""A setting is declared once, as a field of a dataclass.

Its control, option, keyword, saved key, help and refusal all follow from its `Setting`.
"""

import math
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import Field, dataclass, field, fields, replace
from functools import lru_cache
from typing import Any, TypeVar

import numpy as np
from typing_extensions import override

from descent_lab.core.basics.errors import InputError
from descent_lab.core.basics.language import Words, half_width, tr, tr_lazy, trn
from descent_lab.core.basics.notation import plain_number

T = TypeVar("T")


@dataclass(frozen=True)
class Setting(ABC):
    """A setting says which values a field takes, and what the user calls it."""

    label: Words
    """Empty for one that the window does not offer."""
    help: Words
    metavar: str = field(default="", kw_only=True)
    """What stands for its value in the command line's help."""
    option: str = field(default="", kw_only=True)
    """Its name as an option, where that is not its key."""
    idle: Callable[[Any, Any], Words | None] | None = field(
        default=None, kw_only=True, compare=False
    )
    """Given its owner and the built problem, says why it does nothing there, or returns None."""

    @property
    @abstractmethod
    def allowed(self) -> Words:
        """Describe the values that it takes, as a noun phrase."""

    @abstractmethod
    def convert(self, value: Any) -> Any:
        """Check typed text or a stored value, and raise `ValueError` if it won't do."""

    def read(self, value: Any, name: Words | None = None) -> Any:
        """Convert a value, or raise an `InputError` that says what is allowed."""
        try:
            return self.convert(value)
        except (ValueError, TypeError, OverflowError):
            message = tr(
                "{name} must be {allowed}, not “{value}”.",
                name=name or self.label,
                allowed=self.allowed,
                value=str(value)[:60],
            )
            raise InputError(message) from None


@dataclass(frozen=True)
class Number(Setting):
    low: float = -math.inf
    high: float = math.inf
    excluded: tuple[float, ...] = ()
    """The ends of the range that are not allowed themselves."""
    whole: bool = False
    logarithmic: bool = False

    @property
    @override
    def allowed(self) -> str:
        limits = []
        if math.isfinite(self.low):
            low, is_strict = plain_number(self.low, 9), self.low in self.excluded
            limits.append(tr("above {n}", n=low) if is_strict else tr("at least {n}", n=low))
        if math.isfinite(self.high):
            high, is_strict = plain_number(self.high, 9), self.high in self.excluded
            limits.append(tr("below {n}", n=high) if is_strict else tr("at most {n}", n=high))
        if not limits:
            return tr("a whole number") if self.whole else tr("a number")
        within = limits[0]
        if len(limits) == 2:
            within = tr("{lower} and {upper}", lower=limits[0], upper=limits[1])
        if self.whole:
            return tr("a whole number {within}", within=within)
        return tr("a number {within}", within=within)

    @override
    def convert(self, value: Any) -> float:
        result = float(half_width(str(value)).replace("−", "-"))
        inside = self.low <= result <= self.high and result not in self.excluded
        if not (inside and math.isfinite(result)) or (self.whole and not result.is_integer()):
            raise ValueError
        return int(result) if self.whole else result

    @property
    def is_fraction(self) -> bool:
        """Say whether, as for a momentum, 0.99 is as far from 0.9 as that is from 0."""
        return (self.low, self.high, self.excluded) == (0, 1, (1,))

    def warp(self, values: Any) -> Any:
        """Map values to the scale on which sliders and sweeps take equal steps."""
        if self.is_fraction:
            return -np.log10(1 - values)
        return np.log10(np.maximum(values, 1e-308)) if self.logarithmic else values

    def unwarp(self, warped: Any) -> Any:
        """Undo `warp`."""
        if self.is_fraction:
            return 1 - 10.0**-warped
        return 10.0**warped if self.logarithmic else warped

    def rounded(self, value: float) -> float:
        """Round a value to the three digits that matter."""
        if self.is_fraction:
            return round(value, 2 + int(self.warp(value)))
        return float(f"{value:.3g}")


@dataclass(frozen=True)
class Numbers(Setting):
    each: Number
    fewest: int = 1
    most: float = math.inf

    @property
    @override
    def allowed(self) -> str:
        each = self.each.allowed
        if math.isinf(self.most):
            return tr("values separated by commas, each {each}", each=each)
        if self.fewest < self.most:
            return tr(
                "{fewest} to {most} values separated by commas, each {each}",
                fewest=self.fewest,
                most=self.most,
                each=each,
            )
        return trn(
            "{each}", "{count} values separated by commas, each {each}", self.fewest, each=each
        )

    @override
    def convert(self, value: Any) -> tuple[float, ...]:
        if isinstance(value, str):
            value = half_width(value).strip(" ()[]").replace(",", " ").replace(";", " ").split()
        if not self.fewest <= len(value) <= self.most:
            raise ValueError
        return tuple(self.each.convert(item) for item in value)


class Switch(Setting):
    allowed = tr_lazy("true or false")

    @override
    def convert(self, value: Any) -> bool:
        return bool(("false", "true").index(str(value).lower()))


@dataclass(frozen=True)
class OneOf(Setting):
    options: tuple[str, ...]
    titles: tuple[Words, ...] = ()
    """What the window calls each option, where that is not its name."""

    @property
    @override
    def allowed(self) -> str:
        return tr("one of {options}", options=", ".join(self.options))

    @override
    def convert(self, value: Any) -> str:
        return self.options[self.options.index(value)]


class Text(Setting):
    allowed = tr_lazy("text")

    @override
    def convert(self, value: Any) -> str:
        if not isinstance(value, str):
            raise TypeError
        return value


class Repeated(Text):
    """A text for each time that an option is given."""

    @override
    def convert(self, value: Any) -> Any:
        return (value,) if isinstance(value, str) else tuple(value)


class Texts(Setting):
    """Texts are typed with semicolons between them, or given by repeating an option."""

    allowed = tr_lazy("text, with semicolons between its parts")

    @override
    def convert(self, value: Any) -> tuple[str, ...]:
        whole = value if isinstance(value, str) else ";".join(value)
        return tuple(part.strip() for part in whole.replace("；", ";").split(";") if part.strip())


def read_ends(text: str) -> tuple[float, float]:
    """Read LOW,HIGH, where an end that is left off is open, or raise `ValueError`."""
    typed = half_width(text).replace("−", "-").replace("∞", "inf").strip(" ()[]")
    low, high = re.split(r"\s*[,;]\s*|\s+", typed)
    return float(low or "-inf"), float(high or "inf")


def flag(key: str) -> str:
    """Write a setting's key as an option of the command line."""
    return f"--{key.replace('_', '-')}"


def at_equals(text: str) -> list[str]:
    """Split a text into what is before its first equals sign, the sign, and what is after."""
    return [part.strip() for part in text.replace("＝", "=", 1).partition("=")]


def setting(spec: Setting, default: Any, last: bool = False) -> Any:
    """Declare a field that the user can set. A `last` one is listed after those of subclasses."""
    return field(default=default, kw_only=last, metadata={"setting": spec})


def scaled(spec: Setting, default: Callable[[Any], float]) -> Any:
    """Declare a field whose default is a function of the problem's `Scale`."""
    return field(default=math.nan, metadata={"setting": spec, "scaled": default})


def nested(label: Words, help: Words, variants: Mapping[str, type[Any]], default: str) -> Any:
    """Declare a field that holds one of several dataclasses, each with settings of its own.

    Each has a `title`. The user writes their keys beside the owner's, as in
    `line_search=armijo,c1=0.1`.
    """
    titles = tuple(variant.title for variant in variants.values())
    metadata = {"setting": OneOf(label, help, tuple(variants), titles), "variants": variants}
    return field(default=variants[default](), kw_only=True, metadata=metadata)


def _listed(owner: Any) -> list[Field[Any]]:
    return _fields_in_order(owner if isinstance(owner, type) else type(owner))


@lru_cache(maxsize=256)
def _fields_in_order(kind: Any) -> list[Field[Any]]:
    return sorted(fields(kind), key=lambda part: part.kw_only is True)


def _key(part: Field[Any]) -> str:
    """Return what the user calls a field, which is its name unless its metadata has a "key"."""
    return str(part.metadata.get("key", part.name))


def settings_of(owner: Any) -> dict[str, Setting]:
    """Return the settings of a dataclass by key, with those that are nested in it.

    A class has the keys of every variant, and an instance only those of the variants it holds.
    """
    found = {}
    for part in _listed(owner):
        if "setting" in part.metadata:
            found[_key(part)] = part.metadata["setting"]
        if variants := part.metadata.get("variants"):
            inner = variants.values() if isinstance(owner, type) else [getattr(owner, part.name)]
            for variant in inner:
                found |= settings_of(variant)
    return found


def values_of(owner: Any) -> dict[str, Any]:
    found = {}
    for part in _listed(owner):
        value = getattr(owner, part.name)
        if variants := part.metadata.get("variants"):
            found[part.name] = next(name for name in variants if type(value) is variants[name])
            found |= values_of(value)
        elif "setting" in part.metadata:
            found[_key(part)] = value
    return found


def variants_of(owner: Any) -> dict[str, Mapping[str, type[Any]]]:
    """Return the variants that each nested setting of a dataclass chooses among."""
    nesting = (part for part in fields(owner) if "variants" in part.metadata)
    return {part.name: part.metadata["variants"] for part in nesting}


def with_values(owner: T, values: Mapping[str, Any], scale: Any = None) -> T:
    """Return a copy with these values. Given a `Scale`, other scaled fields follow it."""
    changes = {}
    for part in fields(owner):  # type: ignore[arg-type]
        if variants := part.metadata.get("variants"):
            chosen = part.name in values
            variant = variants[values[part.name]]() if chosen else getattr(owner, part.name)
            changes[part.name] = with_values(variant, values, scale)
        elif _key(part) in values:
            changes[part.name] = values[_key(part)]
        elif scale is not None and "scaled" in part.metadata:
            changes[part.name] = part.metadata["scaled"](scale)
    return replace(owner, **changes)  # type: ignore[type-var]


def read_settings(
    known: Mapping[str, Setting], given: Mapping[str, Any], of: Words
) -> dict[str, Any]:
    """Check typed or stored values. `of` names their owner in messages."""
    for key in given:
        if not known:
            raise InputError(tr("{owner} has no setting “{key}”. It has none.", owner=of, key=key))
        if key not in known:
            message = tr(
                "{owner} has no setting “{key}”. Choose from {keys}.",
                owner=of,
                key=key,
                keys=", ".join(known),
            )
            raise InputError(message)
    return {key: known[key].read(value, f"{of}: {key}") for key, value in given.items()}


Pairs = tuple[tuple[str, float], ...]
_ANY_NUMBER = Number("", "")


class NamedValues(Texts):
    """Named values are typed as a list, given by repeating an option, or stored as pairs."""

    allowed = tr_lazy("names with their numbers, each once, as in a=5,k=0.1")

    @override
    def convert(self, value: Any) -> Any:
        parts = [value] if isinstance(value, str) else value
        pairs = []
        for part in parts.items() if isinstance(parts, Mapping) else parts:
            if isinstance(part, str):
                typed = re.split("[,;]", half_width(part))
                pairs += [each.rpartition("=")[::2] for each in typed if each.strip()]
            else:
                pairs.append(part)
        values = {str(name).strip(): _ANY_NUMBER.convert(number) for name, number in pairs}
        if "" in values or len(values) < len(pairs):
            raise ValueError
        return tuple(values.items())
