"""The diagnosis's own descent, as a solver. It is the remedy for most stalls."""

from collections.abc import Iterator
from dataclasses import dataclass

from typing_extensions import override

from descent_lab.core.basics.arrays import Array
from descent_lab.core.basics.language import tr, tr_lazy
from descent_lab.core.basics.notation import tex_text
from descent_lab.core.basics.settings import Switch, setting
from descent_lab.core.diagnosis import descent
from descent_lab.core.diagnosis.descent import Foothold
from descent_lab.core.diagnosis.terrain import Terrain
from descent_lab.core.problems.objective import Objective
from descent_lab.core.problems.proximal import Proximal
from descent_lab.core.solvers.base import Family, Solver
from descent_lab.core.solvers.working import NEXT, worked


@dataclass(frozen=True)
class RescaledBFGS(Solver[Foothold]):
    """L-BFGS in units that it measures from f, with steps wide enough for f's noise."""

    name = "rescaled-bfgs"
    title = tr_lazy("Rescaled BFGS")
    help = tr_lazy(
        "Measures f's noise and each unknown's scale, and looks around wherever it stops. It "
        "spends many evaluations, but is the hardest to stall."
    )
    family = Family.NEWTON

    differences: bool = setting(
        Switch(tr_lazy("differences"), tr_lazy("Use differences of f in place of the gradient.")),
        False,
    )

    def _terrain(self, objective: Objective, x: Array) -> Terrain:
        is_differenced = self.differences or objective.is_differenced
        return Terrain(objective._replace(is_differenced=is_differenced), len(x))

    @override
    def respects(self, proximal: Proximal) -> bool:
        return True

    @override
    def work(self, size: int) -> int:
        return 200 * size

    @override
    def start(self, objective: Objective, x: Array) -> Foothold:
        return descent.foothold(self._terrain(objective, x), x)

    @override
    def step(self, objective: Objective, state: Foothold, k: int) -> Foothold:
        terrain, after = self._terrain(objective, state.x), state
        while not after.is_last and (after.x == state.x).all():
            after = descent.step(terrain, after)
        return after

    @override
    def is_at_rest(self, state: Foothold) -> bool:
        return state.is_last

    @override
    def update_rule(self, objective: Objective) -> Iterator[str]:
        yield r"B^{(0)} = \operatorname{diag}(s)^{-2}"
        yield NEXT + "x^{(k)} - αB^{-1}g"

    @override
    def explain(self, objective: Objective, before: Foothold, after: Foothold, k: int) -> list[str]:
        scales = worked("s", "= " + tex_text(tr("each unknown's scale")), before.survey.scales)
        return [scales, *self.update_rule(objective)]
