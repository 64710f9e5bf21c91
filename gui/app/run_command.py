"""`descent-lab run`, which performs an experiment and prints its summary."""

import argparse
import json

from descent_lab.core.basics.errors import Progress
from descent_lab.core.basics.printable import encodable, printable
from descent_lab.core.experiment.description import Experiment
from descent_lab.core.reporting.plain_text import cautions, plain_text
from descent_lab.core.running import results
from descent_lab.gui.app.terminal_progress import say, terminal_progress
from descent_lab.gui.app.without_window import Outputs, prepare_every_run


def _finished(result: results.Result, progress: Progress) -> results.Result:
    """Finish the runs. On Ctrl+C, say at which line the user's own code was."""
    try:
        return results.finish(result, progress)
    except KeyboardInterrupt:
        stuck = [entry for entry in result.entries if entry.trace.is_busy]
        results.cancel(result)
        for entry in stuck:
            if outcome := entry.trace.outcome:
                say(f"{entry.label}: {outcome.message}")
        raise


def run(experiment: Experiment, given: argparse.Namespace, encoding: str) -> str:
    """Perform the experiment, write its exports, and return what is to be printed."""
    outputs = Outputs(*(getattr(given, option) for option in Outputs._fields))
    with terminal_progress() as progress:
        result = prepare_every_run(experiment, progress)
        outputs.check(result)
        result = _finished(result, progress)
        outputs.write(result, progress)
        questions = {}
        if result.experiment.assignment:
            from descent_lab.core.reporting.marks import as_json

            questions = as_json(result.experiment, progress)
    for caution in cautions(result):
        say(caution)
    if given.json:
        from descent_lab.core.reporting.summary import summary

        return json.dumps(summary(result) | questions, allow_nan=False)
    listed = (
        encodable(printable(_line(**each)), encoding) for each in questions.get("questions", ())
    )
    return "\n\n".join([plain_text(result, encoding), *listed])


def _line(name: str, ask: str, answer: str | None, remark: str, **_: object) -> str:
    return "\n    ".join(filter(None, [f"{name}: {ask}", answer, remark]))
