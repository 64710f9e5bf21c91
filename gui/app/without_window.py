"""Runs an experiment and writes its files, for the command line and for Python."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from descent_lab.core.basics.errors import InputError, Progress, quietly
from descent_lab.core.basics.language import tr
from descent_lab.core.experiment import homework, storage, user_runs
from descent_lab.core.experiment.description import Experiment, refusal
from descent_lab.core.reporting.export import write_numbers
from descent_lab.core.reporting.fit_statistics import write_curve
from descent_lab.core.running.results import Result, prepare
from descent_lab.gui.app.application import start_qt
from descent_lab.gui.export import formats


def prepare_every_run(experiment: Experiment, progress: Progress = quietly) -> Result:
    """Prepare an experiment, and refuse it if a solver can't run, where the window greys it."""
    if paths := user_runs.awaiting_consent(experiment):
        message = tr(
            "The experiment names code in {files}. If you trust it, add --allow-code.",
            files=", ".join(map(str, paths)),
        )
        raise InputError(message)
    result = prepare(experiment, progress=progress)
    for run in result.experiment.runs:
        if run.shown and (reason := result.setup.obstacle(run)):
            name = run.kind.title if run.origin else run.solver
            raise InputError(tr("{solver} can't run here. {reason}", solver=name, reason=reason))
    return result


class Outputs(NamedTuple):
    """The files to write. Each field is named as its option on the command line."""

    export: Sequence[Path] = ()
    view: str | None = None
    """The one view to draw in figures."""
    report: Path | None = None
    embed_data: bool = False
    with_iterates: bool = False
    """Whether a CSV holds each step's x."""
    curve: Path | None = None
    """A CSV of the fit, its band and the residuals."""
    hand_in: Path | None = None

    @property
    def pictures(self) -> list[Path]:
        return [path for path in self.export if path.suffix.lower() in formats.PICTURES]

    @property
    def needs_qt(self) -> bool:
        return bool(self.pictures or self.report)

    def check(self, result: Result) -> None:
        """Refuse what can't be written, before any work is done."""
        inputs, suffixes = result.experiment.paths, [path.suffix.lower() for path in self.export]
        for path in self.export:
            formats.check_path(path, formats.ALL, inputs)
        if self.embed_data and storage.SUFFIX not in suffixes:
            raise InputError(
                tr("--embed-data needs an experiment to write: add --export NAME.toml.")
            )
        if self.with_iterates and ".csv" not in suffixes:
            raise InputError(tr("--with-iterates needs a table to write: add --export NAME.csv."))
        if self.view and not self.pictures:
            raise refusal("view", tr("It is for a figure, such as NAME.png."))
        if self.curve and not result.setup.problem.design:
            raise refusal("curve", tr("It only applies to data."))
        if self.hand_in and not result.experiment.assignment:
            raise refusal("hand_in", tr("This experiment is no assignment."))
        singles = (self.report, formats.REPORTS), (self.curve, formats.CURVES)
        for own, kinds in (*singles, (self.hand_in, [storage.SUFFIX])):
            if own:
                formats.check_path(own, kinds, inputs)
            if own and own.resolve() in (path.resolve() for path in self.export):
                raise InputError(
                    tr("{path} is named twice. Give each file its own name.", path=own)
                )

    def write(self, result: Result, progress: Progress) -> None:
        if self.hand_in:
            storage.save(homework.hand_in(result.experiment), self.hand_in)
        if self.needs_qt:
            progress(tr("Drawing the figures"), None)
            start_qt(headless=True)
            from descent_lab.gui.export.headless import export_pictures

            export_pictures(result, self.pictures, self.view, self.report)
        if self.curve:
            write_curve(result, self.curve, progress)
        for path in self.export:
            if path.suffix.lower() == storage.SUFFIX:
                storage.save(result.experiment, path, embed_data=self.embed_data)
            elif path.suffix.lower() in formats.NUMBERS:
                write_numbers(result, path, progress, self.with_iterates)
