"""Hands a finished experiment, and the verdict on a stall, to a Python program."""

import base64
import html
import math
import sys
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial
from numbers import Real
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from descent_lab.core.analysis.verdicts import mended, verdict_on
from descent_lab.core.basics.arrays import Array
from descent_lab.core.basics.atomic import scratch_folder
from descent_lab.core.basics.errors import InputError, quietly
from descent_lab.core.basics.language import current_language, speaking, tr
from descent_lab.core.basics.notation import listed, with_plain_numbers
from descent_lab.core.basics.printable import encodable, output_encoding, printable
from descent_lab.core.diagnosis import verdict as diagnosis
from descent_lab.core.experiment.description import Experiment, View
from descent_lab.core.files.cells import number_text
from descent_lab.core.references.fit import Fit
from descent_lab.core.reporting import marks
from descent_lab.core.reporting.fit_statistics import best_fit
from descent_lab.core.reporting.plain_text import cautions, plain_text, verdicts
from descent_lab.core.reporting.summary import summary
from descent_lab.core.reporting.tables import cell_text, results_table
from descent_lab.core.running import results
from descent_lab.core.running.trace import Trace
from descent_lab.gui.app.terminal_progress import terminal_progress
from descent_lab.gui.app.without_window import Outputs, prepare_every_run
from descent_lab.gui.python.drawing import evidence_picture, start_qt_as_guest
from descent_lab.gui.python.spelling import Call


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


@dataclass(frozen=True, eq=False)
class ExactSolution:
    """The solution that the runs are judged against."""

    x: Array
    objective: float
    kind: str
    """How far it can be trusted, as in the JSON output."""


@dataclass(frozen=True, eq=False)
class RunRecord:
    """A run is the record of one solver. Its arrays have a row for each step, the start first.

    Every measure is an attribute, such as `gap` or `test_error`, and `measures` has them all.
    """

    solver: str
    label: str
    outcome: str
    """The name of the rule that held, or "stationary", "diverged" or "failed"."""
    steps: int
    message: str
    remarks: list[str]
    settings: dict[str, Any]
    _summary: dict[str, Any]
    _trace: Trace
    _diagnose: Callable[[], "Verdict"]

    def __repr__(self) -> str:
        shown = (f"{key}={getattr(self, key)!r}" for key in ("solver", "label", "outcome", "steps"))
        return encodable(f"RunRecord({', '.join(shown)})", output_encoding(sys.stdout))

    @cached_property
    def verdict(self) -> "Verdict":
        """Diagnose where it ended. Nothing is spent on that until it is asked for."""
        return self._diagnose()

    @property
    def causes(self) -> list[str]:
        """Name what stalled it, the likeliest first."""
        return self.verdict.causes

    @cached_property
    def iterates(self) -> Array:
        """Return x at every step, in the data's own units."""
        xs = np.array([self._trace.state(step).x for step in range(self.steps + 1)])
        return self._trace.setup.problem.reported(xs)

    @property
    def x(self) -> Array:
        """Return the last iterate."""
        return np.array(self._summary["x"], dtype=float)

    @cached_property
    def measures(self) -> dict[str, Array]:
        """Return each measure at every step, by its name in the JSON output."""
        return {name: self._trace[name].copy() for name in self._trace.measures}

    @property
    def error(self) -> Array:
        """Return the distance from x* at every step, which is NaN where no minimum is known."""
        return self.measures.get("error", np.full(self.steps + 1, np.nan))

    @property
    def departs_at(self) -> int | None:
        """Return the first step at which a user's own run differs from the first built-in one."""
        return self._summary.get("departs_at")

    def __getattr__(self, name: str) -> Any:
        if not name.startswith("_") and name in (known := self._summary | self.measures):
            return known[name]
        raise AttributeError(f"a run has no {name!r}")


class Result:
    """A result holds the exact solution and the runs. A notebook shows its table and figure."""

    def __init__(self, recorded: results.Result, call: Call) -> None:
        self.recorded = recorded
        """The app's own record, which is not part of the public interface."""
        self._language = current_language()
        """That of the run, which its table, figures and report keep."""
        whole = summary(recorded, with_statistics=False)
        self.names: list[str] = whole["problem"]["names"]
        self.notices: list[str] = whole["notices"]
        self.exact: ExactSolution | None = None
        if reference := recorded.setup.reference:
            x = recorded.setup.problem.reported(reference.x).copy()
            self.exact = ExactSolution(x, reference.objective, reference.kind)
        keys = ("solver", "label", "outcome", "steps", "message", "remarks", "settings")
        self.runs = [
            RunRecord(
                **{key: run[key] for key in keys},
                _summary=run,
                _trace=entry.trace,
                _diagnose=partial(_verdict, recorded.experiment, entry, call, self._language),
            )
            for run, entry in zip(whole["runs"], recorded.entries, strict=True)
        ]

    def to_dict(self) -> dict[str, Any]:
        """Return what `descent-lab run --json` prints, the regression statistics included."""
        with speaking(self._language):
            return summary(self.recorded) | marks.as_json(self.recorded.experiment)

    def export(
        self, path: str | PathLike[str], view: str | None = None, with_iterates: bool = False
    ) -> None:
        """Write a figure, an animation, the numbers or the experiment, as the suffix asks."""
        self._write(Outputs([Path(path)], view=view, with_iterates=with_iterates))

    def export_curve(self, path: str | PathLike[str]) -> None:
        """Write a CSV of the fitted curve, its 95 % band and the residuals."""
        self._write(Outputs(curve=Path(path)))

    @property
    def covariance(self) -> Array | None:
        """Return that of x*, in the order of `names`, or None where a fit has no statistics."""
        fit = self.recorded.setup.fit
        return fit.statistics.covariance_matrix() if fit and fit.statistics else None

    def predict(self, values: Any, level: object = None) -> Array:
        """Return the fit at values of its one predictor, at rows of several, or on a data frame.

        A model with k[drug] needs a `level`, unless the frame or the dictionary has that column.
        """
        with speaking(self._language):
            return predicted(best_fit(self.recorded), values, level)

    def report(self, path: str | PathLike[str]) -> None:
        """Write the lab report, as .pdf or .docx."""
        self._write(Outputs(report=Path(path)))

    def __repr__(self) -> str:
        with speaking(self._language):
            encoding = output_encoding(sys.stdout)
            parts = [plain_text(self.recorded, encoding), *cautions(self.recorded)]
            return encodable("\n\n".join(parts), encoding)

    def _repr_html_(self) -> str:
        with speaking(self._language):
            headers, rows = results_table(self.recorded)
            sentences = [*verdicts(self.recorded), *cautions(self.recorded)]
            lines = [_tagged("th", headers), *(_tagged("td", map(cell_text, row)) for row in rows)]
            try:
                figure = _image(self._figure, 900)
            except InputError as error:  # without Qt's libraries, the table is still worth showing
                figure = _tagged("p", [str(error)])
        table = "".join(f"<tr>{line}</tr>" for line in lines)
        return f"<table>{table}</table>{_tagged('p', sentences)}{figure}"

    @cached_property
    def _figure(self) -> bytes:
        with scratch_folder() as folder:
            self.export(folder / "figure.png")
            return (folder / "figure.png").read_bytes()

    def _write(self, outputs: Outputs) -> None:
        with speaking(self._language):
            outputs.check(self.recorded)
            if outputs.needs_qt:
                start_qt_as_guest()
            outputs.write(self.recorded, quietly)


class Verdict:
    """Why a point is no sound minimum, if it is none. A notebook shows the evidence too."""

    def __init__(self, found: diagnosis.Verdict, x: Array, stalled: Experiment, call: Call) -> None:
        self._stalled = stalled.with_view(tab="why", switches=frozenset())
        self._found, self._call, self._language = found, call, current_language()
        self._remedy = found.finding.remedy if found.finding else None
        self.x, self.causes, self.sentence = x, found.causes, found.sentence
        self.is_sound, self.ruled_out = found.is_sound, list(found.ruled_out)
        self.evaluations = found.evaluations
        self.remedy = self._remedy and call.mending(self._remedy, bool(stalled.batch_size))
        """The line of Python that runs it, where a run can mend the stall."""

    @property
    def experiment(self) -> Experiment:
        """Return what the window opens on. This is not part of the public interface."""
        if not self._found.is_in_domain:
            raise InputError(tr("There is nothing to draw. {verdict}", verdict=self.sentence))
        return self._stalled

    def mend(self) -> Result:
        """Run the remedy, as the one run of a new result."""
        with speaking(self._language), terminal_progress() as progress:
            if self._remedy is None:
                raise InputError(tr("No run can mend this. {verdict}", verdict=self.sentence))
            alone = replace(self.experiment, runs=(), view=View())
            prepared = prepare_every_run(mended(alone, self._remedy), progress)
            return Result(results.finish(prepared, progress), self._call)

    def _line_to_copy(self) -> str:
        """Return the remedy, with the name that a script or a notebook has since given to this."""
        if self.remedy != "verdict.mend()":
            return str(self.remedy)
        for name, held in vars(sys.modules["__main__"]).items():
            if held is self and not name.startswith("_"):
                return f"{name}.mend()"
        with speaking(self._language):
            return "# " + tr("Call mend() on this verdict.")

    def _lines(self) -> list[str]:
        with speaking(self._language):
            lines = [": ".join([*self.causes, self.sentence])]
            lines += [tr("{remedy}:", remedy=self._remedy.label)] if self._remedy else []
            return [printable(with_plain_numbers(line)) for line in lines]

    def __repr__(self) -> str:
        lines = [*self._lines(), *([f"    {self._line_to_copy()}"] if self.remedy else [])]
        return encodable("\n".join(lines), output_encoding(sys.stdout))

    def _repr_html_(self) -> str:
        parts = [_tagged("p", self._lines())]
        parts += [_tagged("pre", [self._line_to_copy()])] if self.remedy else []
        if finding := self._found.finding:
            # Without Qt's libraries, the words are still worth showing.
            with speaking(self._language), suppress(InputError):
                parts.append(_image(evidence_picture(finding.evidence), 560))
        return "".join(parts)


def _verdict(experiment: Experiment, entry: results.Entry, call: Call, language: str) -> Verdict:
    with speaking(language), terminal_progress() as progress:
        found = verdict_on(entry.trace, progress)
        x, steps = entry.trace.setup.problem.reported(found.x).copy(), entry.trace.steps
        return Verdict(found, x, experiment.with_view(selected=entry.index, step=steps), call)


def _tagged(tag: str, texts: Iterable[str]) -> str:
    return "".join(f"<{tag}>{html.escape(text)}</{tag}>" for text in texts)


def _image(png: bytes, width: int) -> str:
    picture = base64.b64encode(png).decode()
    return f'<img width="{width}" src="data:image/png;base64,{picture}">'  # not words
