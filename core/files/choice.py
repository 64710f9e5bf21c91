"""Says which variables make A and b, and asks when the data doesn't make that plain."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

from typing_extensions import override

from descent_lab.core.basics.errors import InputError
from descent_lab.core.basics.language import tr
from descent_lab.core.basics.notation import listed
from descent_lab.core.basics.stored import as_count, as_switch, as_table, as_text, take, take_each
from descent_lab.core.files.ambiguity import Ambiguity, Answer
from descent_lab.core.files.naming import GENERATED as GENERATED
from descent_lab.core.files.workspace import Variable, Workspace


@dataclass(frozen=True)
class Choice:
    """A choice gives columns their roles. Whatever is empty or None is decided from the data."""

    matrix: tuple[str, ...] = ()
    target: str = ""
    intercept: bool | None = None
    degree: int = 1
    transpose: bool = False
    categories: Mapping[str, str] = field(default_factory=dict)
    """The baseline level of each column that is taken as categories. An empty one is the first."""

    def with_predictor(self, name: str) -> Self:
        others = self.without(name)
        return replace(others, matrix=(*others.matrix, name))

    def with_target(self, name: str) -> Self:
        return replace(self.without(name), target=name)

    def without(self, *names: str) -> Self:
        return replace(
            self,
            matrix=tuple(other for other in self.matrix if other not in names),
            target="" if self.target in names else self.target,
            categories={key: level for key, level in self.categories.items() if key not in names},
        )

    def with_names(self, rename: Callable[[str], str]) -> Self:
        return replace(
            self,
            matrix=tuple(map(rename, self.matrix)),
            target=rename(self.target),
            categories={rename(name): level for name, level in self.categories.items()},
        )

    def to_table(self) -> dict[str, Any]:
        return {key: value for key, value in vars(self).items() if value not in (None, {})}

    @classmethod
    def from_table(cls, table: dict[str, Any]) -> Self:
        categories = as_table(table.pop("categories", {}), "categories")
        return cls(
            take_each(table, "matrix", as_text),
            take(table, "target", as_text, ""),
            take(table, "intercept", as_switch, None),
            take(table, "degree", as_count, 1),
            take(table, "transpose", as_switch, False),
            {name: as_text(level, name) for name, level in categories.items()},
        )


class Unusable(InputError):
    """The data was read, but A and b can't be made as chosen. The Data tab can show it."""

    def __init__(self, message: str, workspace: Workspace) -> None:
        super().__init__(message)
        self.workspace = workspace


class Ambiguous(Unusable):
    """The user has to answer an ambiguity. The full text gives the options for each answer."""

    def __init__(self, ambiguity: Ambiguity, workspace: Workspace) -> None:
        self.ambiguity = ambiguity
        table = ambiguity.table if len(workspace.tables) > 1 else ""
        typed = [answer.as_typed(table) for answer in ambiguity.answers]
        width = min(max(map(len, typed), default=0), 48)
        lines = (
            f"  {t:<{width}}   {a.label}" for t, a in zip(typed, ambiguity.answers, strict=True)
        )
        reason = ambiguity.reason
        parts = [tr("{source}: {reason}", source=table, reason=reason) if table else reason]
        if typed:
            parts.append("\n".join([tr("To answer, add one of these:"), *lines]))
        if not ambiguity.table:
            advice = tr("Choose any A with --matrix NAME,… and b with --target NAME, from these:")
            parts.append(f"{advice}\n{workspace.listing()}")
        super().__init__("\n\n".join(parts), workspace)

    @property
    @override
    def headline(self) -> str:
        return self.ambiguity.reason


def fitting(matrix: Sequence[Variable], target: str, **options: Any) -> Answer:
    """Return the answer that fits a target with these variables."""
    names = tuple(variable.name for variable in matrix)
    shown = tr("a generated b") if target == GENERATED else target
    label = tr("{target} against {predictors}", target=shown, predictors=listed(names))
    return Answer(label, {"matrix": names, "target": target, **options})
