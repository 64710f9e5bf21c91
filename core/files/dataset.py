"""A and b, assembled from the chosen variables."""

from dataclasses import dataclass

import numpy as np

from descent_lab.core.arrays import Array, Matrix
from descent_lab.core.files.choice import Choice
from descent_lab.core.files.workspace import Workspace


@dataclass(frozen=True, eq=False)
class Dataset:
    a: Matrix
    b: Array
    choice: Choice
    names: tuple[str, ...]
    target_name: str
    has_intercept: bool
    predictor: Array | None
    predictor_name: str
    notices: tuple[str, ...]


def design(predictor: Array, degree: int, intercept: bool) -> Array:
    return predictor[:, None] ** np.arange(0 if intercept else 1, degree + 1)


def assemble(workspace: Workspace, choice: Choice) -> Dataset:
    first, *_, last = ("A", "b") if "A" in workspace.variables else workspace.variables
    a, b = workspace.variables[first].values, workspace.variables[last].values.ravel() * 1.0
    if first != "A":
        t = a.ravel()
        chosen = Choice((first,), last, True)
        return Dataset(
            design(t, 1, True), b, chosen, ("intercept", first), last, True, t, first, ()
        )
    names = tuple(f"x{j + 1}" for j in range(a.shape[1]))
    return Dataset(a * 1.0, b, Choice(("A",), "b", False), names, "b", False, None, "", ())
