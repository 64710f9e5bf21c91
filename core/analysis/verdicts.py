"""Diagnoses a run, and turns a remedy into a run or a line of Python."""

from dataclasses import replace
from weakref import WeakKeyDictionary

from descent_lab.core.basics.on_demand import Memo
from descent_lab.core.basics.progress import Progress, quietly
from descent_lab.core.diagnosis.causes import diagnose
from descent_lab.core.diagnosis.verdict import Remedy, Verdict
from descent_lab.core.experiment.description import Experiment, Run
from descent_lab.core.running.trace import Trace

_VERDICTS = Memo[Trace, Verdict](WeakKeyDictionary())


def verdict_on(trace: Trace, progress: Progress = quietly) -> Verdict:
    """Diagnose a run that has ended. It is slow only the first time."""
    problem, x = trace.setup.problem, trace.state(trace.steps).x
    return _VERDICTS.get(trace, lambda: diagnose(problem.objective, problem.names, x, progress))


def mended(experiment: Experiment, remedy: Remedy) -> Experiment:
    """Return the experiment with the remedy's run beside the others."""
    if remedy.start is not None:
        experiment = replace(experiment, start=tuple(remedy.start.tolist()))
    return experiment.adding(Run(remedy.solver, remedy.settings, {"steps": remedy.steps}))


def python_line(remedy: Remedy, problem: str = "f=f, grad=grad", start: str = "x") -> str:
    """Write the remedy as a call, given the arguments that name the problem and the start."""
    settings = ",".join(f"{key}={str(value).lower()}" for key, value in remedy.settings.items())
    solver = f"{remedy.solver}:{settings}" if settings else remedy.solver
    begin = start if remedy.start is None else remedy.start.tolist()
    return f'dl.run({problem}, start={begin}, solvers="{solver}", stop={{"steps": {remedy.steps}}})'
