"""The experiment that the user gets for files, a pasted table or a formula."""

from collections.abc import Sequence
from pathlib import Path

from descent_lab.core.basics.errors import InputError
from descent_lab.core.experiment import storage
from descent_lab.core.experiment.description import Experiment
from descent_lab.core.problems.linear.data import Data, DataFile
from descent_lab.core.problems.surfaces.surface import Formula


def is_experiment(path: Path) -> bool:
    return path.suffix.lower() == storage.SUFFIX


def from_files(paths: Sequence[Path]) -> Experiment:
    if not any(map(is_experiment, paths)):
        files = tuple(DataFile(path.absolute()) for path in paths)
        return Experiment(Data(files), title=" + ".join(path.name for path in paths))
    if len(paths) > 1:
        raise InputError("An experiment names its own data. Open it alone.")
    return storage.load(paths[0])


def from_pasted(text: str) -> Experiment:
    return Experiment(Data(pasted=text), title="Pasted table")


def from_formula(text: str) -> Experiment:
    return Experiment(Formula(text), title="Formula")
