"""Lists the kinds of file that can be exported. Importing it loads no Qt."""

from collections.abc import Callable, Collection
from pathlib import Path

from descent_lab.core.basics.atomic import check_replaceable
from descent_lab.core.basics.errors import InputError
from descent_lab.core.basics.language import tr, tr_lazy
from descent_lab.core.basics.on_demand import Registry
from descent_lab.core.basics.progress import Progress
from descent_lab.core.experiment import storage
from descent_lab.core.running.results import Result

FIGURES = {
    ".png": tr_lazy("Picture"),
    ".svg": tr_lazy("Vector drawing"),
    ".pdf": tr_lazy("Vector page"),
}
ANIMATIONS = {".gif": tr_lazy("Animation")}
NUMBERS = {".csv": tr_lazy("Measures at each step"), ".mat": tr_lazy("MATLAB data")}
CURVES = {".csv": tr_lazy("The curve, its band and the residuals")}
REPORTS = {".pdf": tr_lazy("Lab report"), ".docx": tr_lazy("Lab report to edit in Word")}
MARKS = {".csv": tr_lazy("Marks")}

WITHOUT_QT = Registry[Callable[[Result, Path, Progress], None]](
    "core.reporting",
    {
        ".csv": "export:write_csv",
        ".mat": "export:write_mat",
        storage.SUFFIX: "export:write_experiment",
    },
)
ALL = (*FIGURES, *ANIMATIONS, *WITHOUT_QT)


def check_target(result: Result, path: Path, suffixes: Collection[str]) -> None:
    """Refuse a path that can't be written, before any work is done."""
    check_path(path, suffixes, result.experiment.paths)


def check_path(path: Path, suffixes: Collection[str], inputs: Collection[Path]) -> None:
    if path.suffix.lower() not in suffixes:
        raise InputError(
            tr(
                "Can't write {name}: its name must end in {suffixes}.",
                name=path.name,
                suffixes=", ".join(suffixes),
            )
        )
    if not path.parent.is_dir():
        raise InputError(
            tr("Can't write {path}: there is no folder {folder}.", path=path, folder=path.parent)
        )
    check_replaceable(path, inputs)
