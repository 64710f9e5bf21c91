"""Lists the kinds of file that can be exported. Importing it loads no Qt."""

from collections.abc import Collection
from pathlib import Path

from descent_lab.core.basics.atomic import check_replaceable
from descent_lab.core.basics.errors import InputError
from descent_lab.core.basics.language import tr, tr_lazy
from descent_lab.core.experiment import storage

FIGURES = {
    ".png": tr_lazy("Picture"),
    ".svg": tr_lazy("Vector drawing"),
    ".pdf": tr_lazy("Vector page"),
}
ANIMATIONS = {".gif": tr_lazy("Animation")}
NUMBERS = {".csv": tr_lazy("Measures at each step"), ".mat": tr_lazy("MATLAB data")}
ESTIMATES = NUMBERS | {".csv": tr_lazy("Estimates and intervals")}
CURVES = {".csv": tr_lazy("The curve, its band and the residuals")}
REPORTS = {".pdf": tr_lazy("Lab report"), ".docx": tr_lazy("Lab report to edit in Word")}
MARKS = {".csv": tr_lazy("Marks")}

PICTURES = FIGURES | ANIMATIONS
ALL = (*PICTURES, *NUMBERS, storage.SUFFIX)


def check_path(path: Path, suffixes: Collection[str], inputs: Collection[Path]) -> None:
    """Refuse a path that can't be written, before any work is done."""
    if path.suffix.lower() not in suffixes:
        name, known = path.name, ", ".join(suffixes)
        raise InputError(
            tr("Can't write {name}: its name must end in {suffixes}.", name=name, suffixes=known)
        )
    if not path.parent.is_dir():
        raise InputError(
            tr("Can't write {path}: there is no folder {folder}.", path=path, folder=path.parent)
        )
    check_replaceable(path, inputs)
