"""From files to a workspace."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from descent_lab.core.files.workspace import Variable, Workspace
from descent_lab.core.progress import Progress, quietly

SUFFIXES = (".mat", ".csv")


def read_files(paths: Sequence[Path], progress: Progress = quietly) -> Workspace:
    from scipy.io import loadmat

    if paths[0].suffix == ".csv":
        return read_pasted(paths[0].read_text(encoding="utf-8"))
    found = {name: value for name, value in loadmat(paths[0]).items() if name[0] != "_"}
    return Workspace({n: Variable(n, v.shape, "double", v) for n, v in found.items()})


def read_pasted(text: str) -> Workspace:
    header, *lines = text.replace("\t", ",").splitlines()
    columns = zip(header.split(","), np.loadtxt(lines, delimiter=",").T, strict=True)
    return Workspace({n: Variable(n, (len(v), 1), "double", v[:, None]) for n, v in columns})
