"""The surfaces that ship as examples."""

import math
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np

from descent_lab.core.basics.language import tr
from descent_lab.core.basics.notation import number, tex, tex_sentence
from descent_lab.core.basics.progress import Progress
from descent_lab.core.basics.settings import Number, OneOf, setting
from descent_lab.core.formula.function import Function
from descent_lab.core.problems.plane import Box
from descent_lab.core.problems.source import Source
from descent_lab.core.problems.surfaces.minima import Point, as_solution, polish
from descent_lab.core.problems.surfaces.surface import Surface, surface


class Chart(NamedTuple):
    formula: str
    start: Point
    box: Box
    minima: tuple[Point, ...]
    """All of them, to three decimals or so: they are polished before use."""


_HILL_FLOORS = (0.0, 1.870, -1.870)

LANDSCAPES = {
    "rosenbrock": Chart("(1 - x)^2 + 100(y - x^2)^2", (-1.2, 1), Box(-2, 2, -1, 3), ((1, 1),)),
    "himmelblau": Chart(
        "(x^2 + y - 11)^2 + (x + y^2 - 7)^2",
        (0, -0.5),
        Box(-5, 5, -5, 5),
        ((3, 2), (-2.805, 3.131), (-3.779, -3.283), (3.584, -1.848)),
    ),
    "beale": Chart(
        "(1.5 - x + xy)^2 + (2.25 - x + xy^2)^2 + (2.625 - x + xy^3)^2",
        (1, -1.2),
        Box(-0.5, 4, -2, 2),
        ((3, 0.5),),
    ),
    "saddle": Chart(
        "10x^2 + (y^2 - 1)^2/4", (-1, 0.0001), Box(-1.5, 1.5, -1.5, 1.5), ((0, 1), (0, -1))
    ),
    "plateau": Chart(
        "1 - exp(-x^2 - 2y^2) + (x^2 + y^2)/200", (-2.5, 1.5), Box(-3.5, 3.5, -3.5, 3.5), ((0, 0),)
    ),
    "hills": Chart(
        "(x^2 + y^2)/4 + sin(1.5x)^2 + sin(1.5y)^2",
        (-3, 2.6),
        Box(-4.5, 4.5, -4.5, 4.5),
        tuple((x, y) for x in _HILL_FLOORS for y in _HILL_FLOORS),
    ),
}


@dataclass(frozen=True)
class Landscape(Source):
    kind: ClassVar[str] = "landscape"

    name: str = setting(OneOf("", "A classic test function.", (*LANDSCAPES,)), "rosenbrock")

    def build(self, progress: Progress) -> Surface:
        chart = LANDSCAPES[self.name]
        function = Function(chart.formula)
        minima = [polish(function, float(x), float(y)) for x, y in chart.minima]
        known = as_solution(function, minima, "exact")
        return Surface(function, np.array(chart.start, float), chart.box, chart.box, known)


@dataclass(frozen=True)
class Valley(Source):
    """½(u² + κv²), where u runs along the floor and v across it."""

    kind: ClassVar[str] = "valley"

    condition: float = setting(
        Number(
            "Condition",
            "How many times more sharply the walls curve than the floor.",
            low=1,
            high=10_000,
            logarithmic=True,
        ),
        20.0,
    )
    angle: float = setting(
        Number("Angle", "From the x axis to the floor, in degrees.", low=-90, high=90), 30.0
    )

    def build(self, progress: Progress) -> Surface:
        cos, sin = math.cos(math.radians(self.angle)), math.sin(math.radians(self.angle))
        along, across = f"({cos}x + {sin}y)", f"({cos}y - {sin}x)"
        valley = surface(f"({along}^2 + {self.condition}{across}^2)/2", np.array([-3.0, -0.5]))
        valley.box = Box(-3.5, 1.5, -2.4, 1.2)
        weight = "" if self.condition == 1 else tex(self.condition, 4)
        valley.objective_text = tex_sentence(
            tr(
                "${formula},$ with $u$ and $v$ turned {angle}° from $x$ and $y$",
                formula=rf"\frac{{1}}{{2}}(u^2 + {weight}v^2)",
                angle=number(self.angle, 3),
            )
        )
        return valley
