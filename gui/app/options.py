"""The command line's options, and the experiment that they describe."""

import argparse
import re
import textwrap
from dataclasses import replace
from pathlib import Path
from typing import Any, NoReturn

from descent_lab.core.basics.errors import InputError
from descent_lab.core.basics.settings import Number, read_settings, settings_of
from descent_lab.core.experiment import examples, opening
from descent_lab.core.experiment.description import Experiment, Run, read_run, read_start
from descent_lab.core.experiment.rules import RULES, read_rules
from descent_lab.core.solvers import SOLVERS


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message[0].upper()}{message[1:]}. See {self.prog} --help.")


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: Any, **__: Any) -> None:
        from importlib.metadata import version

        print(f"Descent Lab {version('descent-lab')}")
        parser.exit()


def parse(arguments: list[str], headless: bool) -> argparse.Namespace:
    parser = _Parser(
        prog="descent-lab run" if headless else "descent-lab",
        description="Run the solvers and print the results, with no window."
        if headless
        else "Open the window. “descent-lab run …” prints the results instead.",
        epilog=_reference(),
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("files", nargs="*", type=Path, metavar="FILE", help="data files, or a saved experiment")
    add("--example", metavar="NAME", help="a shipped example")
    add("--formula", metavar="TEXT", help="a function of x1 and x2, or of x and y")
    add("--solver", action="append", metavar="NAME[:key=value,…]", help="repeatable")
    add("--stop", action="append", metavar="RULE=VALUE", help="repeatable")
    add("--start", metavar="V,V,…", help="the start point, or zero, or random")
    add("--exact", metavar="METHOD", help=settings_of(Experiment)["exact"].allowed)
    add("--seed", metavar="N", help="for random starts and batches")
    add("--batch-size", metavar="N", help="data rows in each step; 0 uses them all")
    add("--matrix", metavar="NAME,…", help="the variables or columns that make A")
    add("--target", metavar="NAME", help="the variable or column that is b")
    add("--intercept", action=argparse.BooleanOptionalAction, help="a leading column of ones")
    add("--degree", metavar="N", help="powers 1 to N of a single predictor")
    add("--transpose", action="store_true", default=None, help="use the matrix's transpose")
    add("--standardise", action="store_true", default=None, help="rescale the columns")
    add("--version", action=_Version, nargs=0, help="show the version and exit")
    if headless:
        add("--json", action="store_true", help="print JSON instead of the table")
        add(
            "--export",
            action="append",
            default=[],
            type=Path,
            metavar="PATH",
            help="repeatable; .png, .svg, .pdf, .gif, .csv, .mat or .toml",
        )
        add("--view", metavar="NAME", help="the one view to draw in figures, such as path or error")
        add("--report", type=Path, metavar="PATH", help="the lab report, as PDF")
    return parser.parse_intermixed_args(_joined(arguments))


def _joined(arguments: list[str]) -> list[str]:
    """Keep a value that begins with a minus sign from being taken for an option."""
    joined: list[str] = []
    for argument in arguments:
        if joined and joined[-1] in ("--start", "--formula") and re.match("-[^-]", argument):
            joined[-1] += f"={argument}"
        else:
            joined.append(argument)
    return joined


def _reference() -> str:
    solvers = (f"  {name:<27}{', '.join(settings_of(solver))}" for name, solver in SOLVERS.items())
    rules = (f"  {name:<27}{rule.limit.help}" for name, rule in RULES.items())
    listed = textwrap.wrap(
        ", ".join(examples.EXAMPLES), initial_indent="  ", subsequent_indent="  "
    )
    return "\n".join(
        ["solvers and their keys:", *solvers, "\nrules:", *rules, "\nexamples:", *listed]
    )


def asks_for_anything(options: argparse.Namespace) -> bool:
    return any(value not in (None, []) for value in vars(options).values())


def experiment_from(options: argparse.Namespace) -> Experiment:
    if bool(options.files) + (options.example is not None) + (options.formula is not None) > 1:
        raise InputError("Give files, --example or --formula, but only one of the three.")
    if options.files:
        experiment = opening.from_files(options.files)
    elif options.formula is not None:
        experiment = opening.from_formula(options.formula)
    else:
        experiment = examples.example(
            examples.FIRST if options.example is None else options.example
        )
    if options.solver:
        runs = (replace(_run(text), colour=index) for index, text in enumerate(options.solver))
        experiment = replace(experiment, runs=tuple(runs))
    if options.stop:
        runs = (replace(run, rules=None) for run in experiment.runs)
        if not (rules := read_rules(_pairs(",".join(options.stop), "--stop"))):
            raise InputError("--stop needs a rule and its value, such as steps=100.")
        experiment = replace(experiment, runs=tuple(runs), rules=rules)
    if options.start is not None:
        experiment = replace(experiment, start=read_start(options.start))
    plain = _given(options, "exact", "seed", "batch_size")
    experiment = replace(experiment, **read_settings(settings_of(Experiment), plain, "Options"))
    return _with_data_options(experiment, options)


def _given(options: argparse.Namespace, *names: str) -> dict[str, Any]:
    return {name: value for name in names if (value := getattr(options, name)) is not None}


def _with_data_options(experiment: Experiment, options: argparse.Namespace) -> Experiment:
    chosen = _given(options, "matrix", "target", "intercept", "degree", "transpose")
    data = experiment.source.data
    if not chosen and not options.standardise:
        return experiment
    if data is None:
        raise InputError(f"--{next(iter(chosen), 'standardise')} only applies to data.")
    if "matrix" in chosen:
        chosen["matrix"] = tuple(name.strip() for name in chosen["matrix"].split(","))
    if "degree" in chosen:
        chosen["degree"] = Number("--degree", "", 1, whole=True).read(chosen["degree"])
    data = data.choosing(replace(data.choice, **chosen))
    return experiment.with_data(replace(data, **_given(options, "standardise")))


def _run(text: str) -> Run:
    name, _, settings = text.partition(":")
    return read_run(name.strip(), _pairs(settings, f"--solver {name}"))


def _pairs(text: str, option: str) -> dict[str, str]:
    pairs = {}
    for pair in filter(None, text.split(",")):
        key, equals, value = (part.strip() for part in pair.partition("="))
        if not equals:
            raise InputError(f"{option}: “{pair}” should be a name, an equals sign and a value.")
        if key in pairs:
            raise InputError(f"{option}: {key} is given twice.")
        pairs[key] = value
    return pairs
