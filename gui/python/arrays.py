"""Takes in the arrays and data frames of a Python program, and never changes them."""

import io
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from descent_lab.core.basics.arrays import Array, Matrix
from descent_lab.core.basics.errors import InputError
from descent_lab.core.basics.language import tr
from descent_lab.core.basics.matrices import dense
from descent_lab.core.sources.data_file import DataFile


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
