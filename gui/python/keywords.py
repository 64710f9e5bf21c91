"""Python's arguments, as the command line's options and so as an experiment."""

import io
import sys
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from difflib import get_close_matches
from numbers import Real
from os import PathLike, fspath
from pathlib import Path
from typing import Any

import numpy as np

from descent_lab.core.basics.arrays import Array, Matrix, dense
from descent_lab.core.basics.errors import InputError
from descent_lab.core.basics.language import tr
from descent_lab.core.basics.settings import Switch, Texts, flag
from descent_lab.core.experiment import user_runs
from descent_lab.core.experiment.description import Experiment, Run, refusal
from descent_lab.core.files.choice import Choice
from descent_lab.core.sources.data import Data
from descent_lab.core.sources.data_file import DataFile
from descent_lab.core.sources.given_functions import GivenFunctions
from descent_lab.gui.app import options


def is_frame(value: Any) -> bool:
    """Say whether a value is a pandas data frame, without importing pandas to find out."""
    return "pandas" in sys.modules and isinstance(value, sys.modules["pandas"].DataFrame)


def array_file(name: str, value: Any) -> DataFile:
    """Copy an array into a file inside the experiment, where it is the variable `name`."""
    content, array = io.BytesIO(), _numbers(name, value)
    if isinstance(array, np.ndarray):
        np.save(content, array)
        return DataFile(Path(f"{name}.npy"), content=content.getvalue())
    from scipy.sparse import save_npz

    save_npz(content, array, compressed=False)
    return DataFile(Path(f"{name}.npz"), content=content.getvalue())


def frame_files(frame: Any, arrays: Mapping[str, Any], counts_rows: bool) -> tuple[DataFile, ...]:
    """Copy a data frame, without its index, and the arrays beside it into the experiment.

    Where options count rows, all that has a value for each row goes into one table of text, so
    that the rows have the numbers that they would have in a file.
    """
    files = []
    for name, value in arrays.items():
        column = _numbers(name, value)
        fits = name != "truth" and column.shape in ((len(frame),), (len(frame), 1))
        if counts_rows and fits and name not in frame.columns:
            frame = frame.assign(**{name: dense(column).ravel()})
        else:
            files.append(array_file(name, column))
    return _frame_file(frame, counts_rows), *files


def _frame_file(frame: Any, as_text: bool) -> DataFile:
    names, content = [str(name) for name in frame.columns], io.BytesIO()
    if len(set(names)) < len(names):
        raise InputError(tr("Two columns of the data frame have the same name. Rename one."))
    if not as_text and all(kind.kind in "fiub" for kind in frame.dtypes):
        columns = [frame[name].to_numpy(float, na_value=np.nan) for name in frame.columns]
        np.save(content, np.rec.fromarrays(columns, dtype=[(name, float) for name in names]))
        return DataFile(Path("data.npy"), content=content.getvalue())
    # Categories and dates are read as they would be from the same table in a file.
    frame.to_csv(content, index=False, header=names)
    return DataFile(Path("data.csv"), content=content.getvalue())


def checked_system(a: Any, b: Any) -> tuple[Matrix, Array]:
    """Return A and b as finite doubles whose shapes fit, copied only where they must be."""
    matrix, target = _numbers("A", a), _numbers("b", b)
    if np.iscomplexobj(matrix) or np.iscomplexobj(target):
        raise InputError(tr("lstsq takes real numbers. For complex ones, use run."))
    target = dense(target)
    rows = matrix.shape[0]
    if matrix.ndim != 2 or target.shape not in ((rows,), (rows, 1)):
        raise InputError(
            tr(
                "A has the shape {a} and b has {b}, but A must be a matrix with a row for each "
                "value of b.",
                a=matrix.shape,
                b=target.shape,
            )
        )
    matrix, target = matrix.astype(float, copy=False), target.astype(float).ravel()
    entries = matrix if isinstance(matrix, np.ndarray) else matrix.data[None]
    for name, values in (("A", entries), ("b", target[None])):
        with np.errstate(all="ignore"):  # any Inf or NaN shows in a sum, far sooner than in a test
            is_suspect = not np.isfinite(values @ np.ones(values.shape[1])).all()
        if is_suspect and not np.isfinite(values).all():
            raise InputError(tr("{name} holds NaN or Inf. Leave those rows out.", name=name))
    return matrix, target


def _numbers(name: str, value: Any) -> Any:
    """Return a dense array or a sparse one by rows, with masked and missing values as NaN."""
    if hasattr(value, "tocsr"):
        from scipy.sparse import csr_array

        array = csr_array(value, copy=True)  # SciPy sorts and sums entries in place
        array.sum_duplicates()
        return array
    try:
        if hasattr(value, "isna") and np.asarray(value).dtype.kind == "O":
            value = value.to_numpy(float, na_value=np.nan)
        if np.ma.isMaskedArray(value):
            value = np.where(np.ma.getmaskarray(value), np.nan, value)
        dense = np.asarray(value)
        dense = dense if dense.dtype.kind in "fiubc" else dense.astype(float)
    except (ValueError, TypeError, RuntimeError) as error:
        message = tr("{name} is not an array of numbers: {reason}", name=name, reason=error)
        raise InputError(message) from None
    if not (dense.size and dense.ndim in (1, 2)):
        message = tr(
            "{name} has the shape {shape}, but it must be a vector or a matrix.",
            name=name,
            shape=dense.shape,
        )
        raise InputError(message)
    return dense


_MAY_BE_ARRAYS = ("weights", "sigma", "truth")
_FUNCTIONS = ("f", "grad", "hessian")
_FRAME_LAYOUT = {"encoding": "utf-8", "separator": "comma", "decimal": "point", "header": "1"}
"""That of a table which we wrote ourselves needs no guessing."""


def keyword_names() -> list[str]:
    of_options = ("solvers" if key == "solver" else key for key in options.table())
    return ["example", "formula", *_FUNCTIONS, *of_options, "language"]


def experiment_from_keywords(data: Sequence[Any], keywords: Mapping[str, Any]) -> Experiment:
    """Return the experiment that the arguments of `run` describe."""
    given = {key: value for key, value in keywords.items() if not _says_nothing(value)}
    if "solvers" in given:
        if "solver" in given:
            raise InputError(tr("Give solver or solvers, but not both."))
        given["solver"] = given.pop("solvers")
    example, formula = (
        str(given.pop(key)) if key in given else None for key in ("example", "formula")
    )
    functions = {key: given.pop(key) for key in _FUNCTIONS if key in given}
    arrays = {key: given[key] for key in _MAY_BE_ARRAYS if not isinstance(given.get(key, ""), str)}
    if functions:  # the source holds the start, which may be a tensor
        start = given.pop("start", None)
    typed = {key: _as_typed(key, key if key in arrays else value) for key, value in given.items()}
    if bool(data) + bool(functions) + (example is not None) + (formula is not None) > 1:
        raise InputError(tr("Give data, example, formula or f, but only one of the four."))
    if functions:
        experiment = _from_functions(functions, start)
    elif all(isinstance(item, str | PathLike) for item in data):
        paths = [Path(item).expanduser() for item in data]
        experiment = options.subject_of(paths, example, formula)
    elif len(data) <= 2 and is_frame(data[0]):
        experiment, arrays = Experiment(_from_frame(data, arrays, given), title=tr("Arrays")), {}
    elif len(data) == 2:
        files = array_file("A", data[0]), array_file("b", data[1])
        experiment = Experiment(Data(files, choice=Choice(("A",), "b")), title=tr("Arrays"))
    else:
        raise InputError(tr("Give A and b, or one data frame, or the paths of files."))
    if arrays and (source := experiment.data):
        added = tuple(array_file(name, values) for name, values in arrays.items())
        if source.pasted:  # text is read only where there are no files
            text = source.pasted.encode("utf-8-sig")
            added = DataFile(Path("pasted.txt"), content=text), *added
        experiment = experiment.with_data(replace(source, files=source.files + added, pasted=""))
    return options.with_options(experiment, typed)


def _says_nothing(value: Any) -> bool:
    return value is None or (isinstance(value, Mapping) and not value)


def _as_typed(key: str, value: Any) -> Any:
    """Return a keyword's value as the command line's parser would give it."""
    if (option := options.table().get(key)) is None:
        nearest = get_close_matches(key, keyword_names(), 1, 0)[0]
        raise InputError(
            tr("There is no keyword “{key}”. The nearest is {nearest}.", key=key, nearest=nearest)
        )
    if key == "solver":
        return list(map(_run, value if isinstance(value, list | tuple) else [value]))
    if key == "iterates":
        return _recorded_runs(value)
    if isinstance(option.spec, Switch | Texts):  # these read Python's own values
        return value
    if isinstance(value, bool | np.bool_):
        raise InputError(tr("{option} needs a value", option=flag(key)))
    return _texts(key, value) if option.is_repeatable else ",".join(_texts(key, value))


def _texts(key: str, value: Any) -> list[str]:
    """Write a value as it would be typed: one text, or one for each time that the option is."""
    if isinstance(value, Mapping):
        return [
            f"{name.replace('_', '-') if key == 'stop' else name}={','.join(_texts(key, item))}"
            for name, item in value.items()
        ]
    if isinstance(value, str) or not isinstance(value, Iterable):
        return [str(value)]
    items = list(value) if isinstance(value, Sequence) else np.ravel(np.asarray(value)).tolist()
    if all(isinstance(item, Real) for item in items):
        return [",".join(map(str, items))]
    return list(map(str, items))


def _from_functions(functions: Mapping[str, Any], start: Any) -> Experiment:
    if "f" not in functions or start is None or isinstance(start, str | Mapping):
        raise InputError(tr("Give the function as f, and a vector of numbers as start."))
    source = GivenFunctions.at(start, **functions)
    return Experiment(source, title=getattr(functions["f"], "__name__", "f").strip("<>"))


def _from_frame(data: Sequence[Any], arrays: Mapping[str, Any], given: Mapping[str, Any]) -> Data:
    for key in sorted(_FRAME_LAYOUT.keys() & given.keys()):
        raise refusal(key, tr("A data frame has been read already."))
    frame, choice = data[0], Choice()
    for b in data[1:]:
        names, target = tuple(map(str, frame.columns)), str(getattr(b, "name", None) or "b")
        target = "b" if target in names else target
        choice, arrays = Choice(names, target, intercept=False), {target: b, **arrays}
    counts_rows = not given.keys().isdisjoint({"rows", "leave_out", "keep"})
    source = Data(frame_files(frame, arrays, counts_rows))
    return replace(source.with_options(_FRAME_LAYOUT), choice=choice)


def _run(solver: Any) -> Run:
    if isinstance(solver, str | PathLike):
        return options.parse_run(fspath(solver))
    if not callable(solver):
        message = tr(
            "A solver is a name, a file or a generator function, not {value}.",
            value=repr(solver)[:60],
        )
        raise InputError(message)
    return user_runs.function_run(solver)


def _recorded_runs(iterates: Any) -> list[Run]:
    if isinstance(iterates, Mapping):
        return [user_runs.recorded_run(history, name) for name, history in iterates.items()]
    # A list of points is one history, and a list of names or of matrices is several.
    is_several = isinstance(iterates, list | tuple) and all(
        isinstance(item, str | PathLike) or (np.ndim(item) == 2 and min(np.shape(item)) > 1)
        for item in iterates
    )
    return [user_runs.recorded_run(history) for history in (iterates if is_several else [iterates])]
