"""Reads numbers that are given by name, as in a=5,k=0.1."""

import re
from collections.abc import Mapping
from typing import Any

from typing_extensions import override

from descent_lab.core.basics.language import half_width, tr_lazy
from descent_lab.core.basics.settings import Number, Texts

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
