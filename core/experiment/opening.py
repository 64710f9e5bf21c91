"""Makes the experiment that the user gets for files, a pasted table or a formula."""

from collections.abc import Sequence
from pathlib import Path

from descent_lab.core.basics.errors import InputError
from descent_lab.core.basics.language import tr
from descent_lab.core.experiment import storage
from descent_lab.core.experiment.description import Experiment
from descent_lab.core.sources.data import Data
from descent_lab.core.sources.data_file import DataFile
from descent_lab.core.sources.formula import Formula
from descent_lab.core.user_solvers.file import is_solver_file


def from_files(paths: Sequence[Path]) -> Experiment:
    """Return a new experiment on data files, or the one that a single file holds."""
    for path in filter(is_solver_file, paths):
        raise InputError(tr("{name} is code. To run it, give it with --solver.", name=path.name))
    if not any(map(storage.is_experiment, paths)):
        files = tuple(DataFile(path.absolute()) for path in paths)
        return Experiment(Data(files), title=" + ".join(path.name for path in paths))
    if len(paths) > 1:
        raise InputError(tr("An experiment names its own data. Open it alone."))
    return storage.load(paths[0])


def from_pasted(text: str) -> Experiment:
    return Experiment(Data(pasted=text), title=tr("Pasted table"))


def from_formula(text: str) -> Experiment:
    return Experiment(Formula(text), title=tr("Formula"))
