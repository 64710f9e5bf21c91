"""What the user can add to a problem: a model, a penalty, a constraint."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import ClassVar, NamedTuple, Self, TypeVar

from typing_extensions import override

from descent_lab.core.basics.errors import Progress
from descent_lab.core.basics.language import Words, tr, tr_lazy
from descent_lab.core.files.choice import Choice
from descent_lab.core.files.workspace import Workspace
from descent_lab.core.problems.observations import Observations
from descent_lab.core.problems.problem import Problem
from descent_lab.core.sources.renaming import Renaming

NOT_STANDARDISED = tr_lazy("A model's parameters keep their own units, and aren't standardised.")
WOULD_SPOIL_SYMMETRY = tr_lazy(
    "Standardising the columns would spoil A's symmetry. Give a solver precondition=true instead."
)


class Suggestion(NamedTuple):
    """A suggestion is a modifier that the window offers unasked."""

    reason: str
    action: str
    """The label of the link that adds it."""
    modifier: "Modifier"
    target: str = ""
    """The column that becomes b with it, if that is another."""


@dataclass(frozen=True)
class Modifier:
    """A modifier changes the problem itself, so the objective, the contours and x* agree on it.

    Each of its settings is a control on its card, an option of the command line, a keyword in
    Python and a key under `[problem]`, so no two modifiers share a key. Give a setting an `idle`
    test if it can be without effect. List the modifier in `catalogue.MODIFIERS`:

        @dataclass(frozen=True)
        class Tilt(Modifier):
            title = tr_lazy("Tilt")
            help = tr_lazy("Add a slope to f.")
            tilt: float = setting(Number(tr_lazy("slope"), tr_lazy("How steep it is.")), 0.0)

            def apply(self, problem, progress): ...
    """

    title: ClassVar[Words]
    help: ClassVar[Words]
    is_read_by_source: ClassVar[bool] = False
    """Whether it shapes the data before any problem exists, in `Source.build_with`."""

    @classmethod
    def obstacle(cls, problem: Problem) -> str | None:
        """Return the reason that it can't be added to this problem, or None if it can."""
        return None

    @classmethod
    def suited_to(cls, problem: Problem) -> Self:
        """Return the modifier that one click adds, with values that show what it does."""
        return cls()

    @classmethod
    def suggestion(cls, problem: Problem) -> Suggestion | None:
        """Return an offer of this modifier, where the problem plainly calls for it."""
        return None

    def solver(self, otherwise: str) -> str:
        """Name the solver for one who names none, given that for the modifiers before this."""
        return otherwise

    def slider_ends(self, key: str, problem: Problem) -> tuple[float, float] | None:
        """Return the range worth trying for one of its settings, if that suits a slider."""
        return None

    def automatic(self, key: str, problem: Problem) -> float | None:
        """Return the value that the problem chose for a setting, if that was left to it."""
        return None

    def choices(self, key: str, problem: Problem) -> tuple[str, ...] | None:
        """Return the values that the window lists for a setting of text, such as columns."""
        return None

    def renamed(self, names: Renaming, problem: Problem) -> Self:
        """Return the modifier as it reads once this problem's unknowns have other names."""
        return self

    def apply(self, problem: Problem, progress: Progress) -> Problem:
        """Return the modified problem, leaving the given one as it is, or raise `InputError`."""
        return problem


M = TypeVar("M", bound=Modifier)


def find(kind: type[M], modifiers: Iterable[Modifier]) -> M | None:
    return next((modifier for modifier in modifiers if isinstance(modifier, kind)), None)


@dataclass(frozen=True)
class DataModifier(Modifier):
    """A data modifier takes part in any of the three steps from variables to a problem.

    `Data.build_with` lets every modifier `choose`, then every one `shape`, and then asks each in
    turn to `pose` the problem. If none does, it is least squares. This one fits log b:

        @dataclass(frozen=True)
        class Logarithm(DataModifier):
            def shape(self, data):
                return replace(data, b=np.log(data.b))
    """

    is_read_by_source = True

    @classmethod
    @override
    def obstacle(cls, problem: Problem) -> str | None:
        return None if problem.observations else tr("It only applies to data.")

    @property
    def columns(self) -> tuple[str, ...]:
        """Name the columns that it reads from `Observations.aside`. They are never in A or b."""
        return ()

    def groups(self, choice: Choice, workspace: Workspace) -> tuple[str, ...]:
        """Name the columns that it reads as levels, from `Observations.groups`."""
        return ()

    def choose(self, choice: Choice, workspace: Workspace, aside: tuple[str, ...]) -> Choice:
        """Return the choice of A and b. `aside` names the variables that have other roles."""
        return choice

    def shape(self, data: Observations) -> Observations:
        """Return the observations as they are to be fitted, or raise `InputError`."""
        return data

    def pose(self, data: Observations, standardise: bool, progress: Progress) -> Problem | None:
        """Return the problem, honouring the data's scales, loss and held-out rows, or None."""
        return None
