"""The modifiers that shape the user's data before any problem exists."""

from dataclasses import dataclass

from typing_extensions import override

from descent_lab.core.basics.language import tr, tr_lazy
from descent_lab.core.basics.progress import Progress
from descent_lab.core.files.choice import Choice
from descent_lab.core.files.workspace import Workspace
from descent_lab.core.problems.observations import Observations
from descent_lab.core.problems.problem import Problem
from descent_lab.core.sources.modifier import Modifier

NOT_STANDARDISED = tr_lazy("A model's parameters keep their own units, and aren't standardised.")
WOULD_SPOIL_SYMMETRY = tr_lazy(
    "Standardising the columns would spoil A's symmetry. Give a solver precondition=true instead."
)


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

    def choose(self, choice: Choice, workspace: Workspace, aside: tuple[str, ...]) -> Choice:
        """Return the choice of A and b. `aside` names the variables that have other roles."""
        return choice

    def shape(self, data: Observations) -> Observations:
        """Return the observations as they are to be fitted, or raise `InputError`."""
        return data

    def pose(self, data: Observations, standardise: bool, progress: Progress) -> Problem | None:
        """Return the problem, honouring the data's scales, loss and held-out rows, or None."""
        return None
