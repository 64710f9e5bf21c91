"""The kinds of file that can be exported. Importing this loads no Qt."""

from collections.abc import Callable, Collection
from pathlib import Path

from descent_lab.core.basics.atomic import check_replaceable
from descent_lab.core.basics.errors import InputError
from descent_lab.core.basics.progress import Progress
from descent_lab.core.experiment import storage
from descent_lab.core.reporting import export
from descent_lab.core.running.results import Result

FIGURES = {".png": "Picture", ".svg": "Vector drawing", ".pdf": "Vector page"}
ANIMATIONS = {".gif": "Animation"}
NUMBERS = {".csv": "Measures at each step", ".mat": "MATLAB data"}
REPORTS = {".pdf": "Lab report"}

WITHOUT_QT: dict[str, Callable[[Result, Path, Progress], None]] = {
    ".csv": export.write_csv,
    ".mat": export.write_mat,
    storage.SUFFIX: lambda result, path, _: storage.save(result.experiment, path),
}
ALL = (*FIGURES, *ANIMATIONS, *WITHOUT_QT)


def check_target(result: Result, path: Path, suffixes: Collection[str]) -> None:
    """Refuse before any work is done."""
    if path.suffix.lower() not in suffixes:
        raise InputError(f"Can't write {path.name}: its name must end in {', '.join(suffixes)}.")
    if not path.parent.is_dir():
        raise InputError(f"Can't write {path}: there is no folder {path.parent}.")
    check_replaceable(path, result.experiment.source.paths)
