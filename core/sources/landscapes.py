"""The surfaces that ship as examples."""

import math
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np
from typing_extensions import override

from descent_lab.core.basics.errors import Progress
from descent_lab.core.basics.language import tr, tr_lazy, trn
from descent_lab.core.basics.notation import number, tex, tex_sentence
from descent_lab.core.basics.settings import Number, OneOf, setting
from descent_lab.core.problems.formula import FormulaProblem
from descent_lab.core.problems.plane import Box
from descent_lab.core.problems.surface import Region
from descent_lab.core.sources.formula import surface
from descent_lab.core.sources.source import Source

Point = tuple[float, float]


class Classic(NamedTuple):
    """A classic is a well-known test function, with its usual start and view."""

    formula: str
    start: Point
    box: Box
    minima: tuple[Point, ...]
    """All of them, to three decimals or so: they are polished before use."""


_HILLS_MINIMISERS = (0.0, 1.870, -1.870)

LANDSCAPES = {
    "rosenbrock": Classic("(1 - x)^2 + 100(y - x^2)^2", (-1.2, 1), Box(-2, 2, -1, 3), ((1, 1),)),
    "himmelblau": Classic(
        "(x^2 + y - 11)^2 + (x + y^2 - 7)^2",
        (0, -0.5),
        Box(-5, 5, -5, 5),
        ((3, 2), (-2.805, 3.131), (-3.779, -3.283), (3.584, -1.848)),
    ),
    "beale": Classic(
        "(1.5 - x + xy)^2 + (2.25 - x + xy^2)^2 + (2.625 - x + xy^3)^2",
        (1, -1.2),
        Box(-0.5, 4, -2, 2),
        ((3, 0.5),),
    ),
    "saddle": Classic(
        "10x^2 + (y^2 - 1)^2/4", (-1, 0.0001), Box(-1.5, 1.5, -1.5, 1.5), ((0, 1), (0, -1))
    ),
    "plateau": Classic(
        "1 - exp(-x^2 - 2y^2) + (x^2 + y^2)/200", (-2.5, 1.5), Box(-3.5, 3.5, -3.5, 3.5), ((0, 0),)
    ),
    "hills": Classic(
        "(x^2 + y^2)/4 + sin(1.5x)^2 + sin(1.5y)^2",
        (-3, 2.6),
        Box(-4.5, 4.5, -4.5, 4.5),
        tuple((x, y) for x in _HILLS_MINIMISERS for y in _HILLS_MINIMISERS),
    ),
}


@dataclass(frozen=True)
class Landscape(Source):
    """A landscape is one of the classic test functions, chosen by name."""

    kind: ClassVar[str] = "landscape"

    name: str = setting(
        OneOf("", tr_lazy("A classic test function."), (*LANDSCAPES,)), "rosenbrock"
    )

    @override
    def build(self, progress: Progress) -> FormulaProblem:
        classic = LANDSCAPES[self.name]
        region, start = _region(classic.box), np.array(classic.start, float)
        ground = surface(classic.formula, start)
        landscape = FormulaProblem(
            ground._replace(region=region, view=region, minima=classic.minima)
        )
        landscape.facts = (trn("{count} minimum", "{count} minima", len(classic.minima)),)
        return landscape


@dataclass(frozen=True)
class Valley(Source):
    """A valley is ½(u² + κv²), where u runs along the floor and v across it."""

    kind: ClassVar[str] = "valley"

    condition: float = setting(
        Number(
            tr_lazy("Condition"),
            tr_lazy("How many times more sharply the walls curve than the floor."),
            low=1,
            high=10_000,
            logarithmic=True,
        ),
        20.0,
    )
    angle: float = setting(
        Number(
            tr_lazy("Angle"), tr_lazy("From the x axis to the floor, in degrees."), low=-90, high=90
        ),
        30.0,
    )

    @property
    @override
    def size(self) -> int:
        return 2

    @override
    def build(self, progress: Progress) -> FormulaProblem:
        cos, sin = math.cos(math.radians(self.angle)), math.sin(math.radians(self.angle))
        along, across = f"({cos}x + {sin}y)", f"({cos}y - {sin}x)"
        ground = surface(f"({along}^2 + {self.condition}{across}^2)/2", np.array([-3.0, -0.5]))
        valley = FormulaProblem(ground._replace(view=_region(Box(-3.5, 1.5, -2.4, 1.2))))
        weight = "" if self.condition == 1 else tex(self.condition, 4)
        turned = tex_sentence(
            tr(
                "${formula},$ with $u$ and $v$ turned {angle}° from $x$ and $y$",
                formula=rf"\frac{{1}}{{2}}(u^2 + {weight}v^2)",
                angle=number(self.angle, 3),
            )
        )
        valley.objective_text = turned if self.angle else rf"\frac{{1}}{{2}}(x^2 + {weight}y^2)"
        return valley


def _region(box: Box) -> Region:
    return Region(np.array([box.left, box.bottom], float), np.array([box.right, box.top], float))
