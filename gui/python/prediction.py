"""A fit's values at points that a program gives."""

import math
from numbers import Real
from typing import Any

import numpy as np

from descent_lab.core.basics.arrays import Array
from descent_lab.core.basics.errors import InputError
from descent_lab.core.basics.language import tr
from descent_lab.core.basics.notation import listed
from descent_lab.core.files.cells import number_text
from descent_lab.core.references.fit import Fit


def predicted(fit: Fit, values: Any, level: Any) -> Array:
    """Return one value for each point, in the shape of the points."""
    design, data, inputs = fit.design, fit.data, fit.design.inputs
    labels = list(level) if isinstance(level, tuple) else [] if level is None else [level]
    try:
        if hasattr(values, "columns") or isinstance(values, dict):
            labels = labels or [values[name] for name in data.groups]
            points = np.stack(np.broadcast_arrays(*(values[name] for name in inputs)), -1)
        else:
            points = np.asarray(values)
            is_row = len(inputs) > 1 or (points.ndim == 2 and points.shape[1] == 1)
            points = points if is_row else points[..., None]
        shape = points.shape[:-1]
        points = points.astype(float).reshape(math.prod(shape), len(inputs))
    except (KeyError, TypeError, ValueError):
        message = tr("Each point needs a value of {names}.", names=listed([*inputs, *data.groups]))
        raise InputError(message) from None
    if len(labels) != len(data.groups):
        raise _no_such_level(fit)
    texts = [map(_as_level, np.broadcast_to(each, shape).ravel().tolist()) for each in labels]
    names = np.array([", ".join(each) for each in zip(*texts, strict=True)] or [""] * len(points))
    found = np.empty(len(points))
    for name in set(names):
        if labels and name not in data.level_names:
            raise _no_such_level(fit)
        at, place = points[names == name], data.level_names.index(name) if labels else 0
        if model := data.typed_model:  # whose rows of A would lack its known terms
            scores = model.values(design.reported(fit.x), data.model_inputs(at, place))
        else:
            scores = design.scores(design.rows_for(at), fit.x)
        found[names == name] = design.mean(scores)
    return found.reshape(shape)


def _as_level(label: Any) -> str:
    return number_text(float(label)) if isinstance(label, Real) else str(label).strip()


def _no_such_level(fit: Fit) -> InputError:
    if names := fit.data.level_names:
        return InputError(tr("Give a level, one of {levels}.", levels=listed(names)))
    return InputError(tr("This fit has no levels."))
