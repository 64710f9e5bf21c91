"""A lecturer's own lessons and data, in the folder that DESCENT_LAB_LESSONS names."""

import os
import re
from pathlib import Path

from descent_lab.core.basics.errors import InputError
from descent_lab.core.experiment import storage
from descent_lab.core.files.reading import SUFFIXES
from descent_lab.core.user_solvers.file import is_solver_file


def listed(folder: str | Path | None) -> dict[str, Path]:
    """Return the lessons and then the data, by their paths within the folder."""
    if not folder:
        return {}
    top, kinds = Path(folder).resolve(), (*SUFFIXES, storage.SUFFIX)
    paths = (path for path in top.rglob("[!.]*") if path.suffix.lower() in kinds)
    wanted = (path for path in paths if path.is_file() and path.stem.lower() != "readme")
    in_order = sorted(wanted, key=lambda path: (not is_lesson(path), _numerically(path)))
    return {path.relative_to(top).as_posix(): path for path in in_order}


def is_lesson(path: Path) -> bool:
    return path.suffix.lower() == storage.SUFFIX


def beside(path: Path) -> list[Path]:
    """List a saved experiment and those in its folder, in the order of a course.

    Only files that are named like one are looked into. Code is left out: opening would run it.
    """
    suffixes = {storage.SUFFIX, path.suffix.lower()}
    alike = (each for each in path.parent.glob("[!.]*") if each.suffix.lower() in suffixes)
    slides = (each for each in alike if not is_solver_file(each) and storage.is_experiment(each))
    return sorted({path, *slides}, key=lambda each: (_numerically(each), each))


def _numerically(path: Path) -> str:
    """Return a key that puts lab2 before lab10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), path.as_posix().lower())


FILES = listed(os.environ.get("DESCENT_LAB_LESSONS"))
"""The suffixes in their names set them apart from the shipped examples."""


def words(name: str) -> tuple[str, str]:
    """Return a file's title and notes. Its name serves for data, and for a damaged lesson."""
    try:
        document = storage.read_document(FILES[name]) if is_lesson(FILES[name]) else {}
    except InputError:
        document = {}
    return str(document.get("title") or name), str(document.get("notes", ""))
