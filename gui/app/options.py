"""This module parses the command line's options into the experiment that they describe."""

import argparse
import re
import textwrap
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import Any

from descent_lab.core.basics.errors import InputError
from descent_lab.core.basics.full_width import half_width
from descent_lab.core.basics.language import LANGUAGES, tr, tr_lazy
from descent_lab.core.basics.settings import (
    Number,
    OneOf,
    Switch,
    Texts,
    read_settings,
    settings_of,
)
from descent_lab.core.experiment import examples, opening, user_runs
from descent_lab.core.experiment.description import (
    WRITE_UP,
    Experiment,
    Run,
    modifier_settings,
    read_start,
)
from descent_lab.core.experiment.rules import RULES, read_rules
from descent_lab.core.files.table_format import EVERY_TABLE, format_for
from descent_lab.core.solvers import SOLVERS
from descent_lab.core.sources.modifier import find
from descent_lab.core.sources.penalty import Penalty
from descent_lab.gui.app.figure_options import add_figure_options, with_figure_options
from descent_lab.gui.app.parser import (
    Parser,
    ShowVersion,
    attach_negative_values,
    with_plain_equals,
)

_FORMAT_OPTIONS = {
    "sheet": ("NAME", tr_lazy("the one sheet of a workbook to read, hidden or not")),
    "encoding": ("NAME", tr_lazy("any that Python knows, such as utf-8, gbk or shift_jis")),
    "separator": ("MARK", tr_lazy("comma, semicolon, tab, space, bar, or any character")),
    "decimal": ("MARK", tr_lazy("point or comma")),
    "thousands": ("MARK", tr_lazy("comma, point, space or none")),
    "header": ("ROW", tr_lazy("the row with the columns' names, or none")),
    "rows": ("FIRST-LAST", tr_lazy("the rows to use, such as 5-40 or 5-")),
    "missing": ("TEXT,…", tr_lazy("what else stands for a missing value, or none")),
    "dates": ("ORDER", tr_lazy("day-first or month-first; for 5:30, hours-first or minutes-first")),
    "leave_out": ("ROW,…", tr_lazy("repeatable; rows to leave out, such as 7,10-12")),
    "keep": ("ROW,…", tr_lazy("repeatable; rows that are data, whatever they look like")),
}

_NAME_SEPARATOR = re.compile(",|，(?![^（(]*[)）])")
"""A full-width comma in brackets is part of a column's name."""


def parse(arguments: list[str], headless: bool) -> argparse.Namespace:
    """Parse the arguments of `descent-lab`, or of `descent-lab run` if `headless`."""
    return make_parser(headless).parse_intermixed_args(
        attach_negative_values(with_plain_equals(arguments))
    )


def language_among(arguments: list[str]) -> str | None:
    """Return the language that the arguments ask for, which the parser's own words need first."""
    words = [part for argument in arguments for part in half_width(argument).split("=", 1)]
    asked = [value for option, value in pairwise(words) if option == "--language"]
    return asked[-1] if asked and asked[-1] in LANGUAGES else None


def read_language(value: object) -> str:
    """Return the code of a language, or raise an `InputError` that lists them."""
    return str(OneOf("--language", "", tuple(LANGUAGES)).read(half_width(str(value))))


def make_parser(headless: bool) -> argparse.ArgumentParser:
    """Return the parser of every option. Those for output are there only if `headless`."""
    if headless:
        command = "descent-lab run"  # not words
        description = tr("Run the solvers and print the results, with no window.")
    else:
        command = "descent-lab"
        description = tr("Open the window. “descent-lab run …” prints the results instead.")
    parser = Parser(
        prog=command,
        description=description,
        epilog=_help_listings(),
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
        add_help=False,
    )
    _add_experiment_options(parser)
    _add_data_options(parser)
    _add_modifier_options(parser)
    add_figure_options(parser)
    _add_write_up_options(parser)
    if headless:
        _add_output_options(parser)
    add = parser.add_argument_group(tr("the program")).add_argument
    add(
        "--language",
        type=read_language,
        metavar="|".join(LANGUAGES),
        help=tr("English or Simplified Chinese, in place of the system's language"),
    )
    add("--version", action=ShowVersion, nargs=0, help=tr("show the version and exit"))
    add("-h", "--help", action="help", help=tr("show this help and exit"))
    return parser


def _add_experiment_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group(tr("the experiment")).add_argument
    add("files", nargs="*", type=Path, metavar="FILE", help=tr("data files, or a saved experiment"))
    add("--example", metavar="NAME", help=tr("a shipped example"))
    add("--formula", metavar="TEXT", help=tr("a function of 1 to 20 unknowns"))
    add(
        "--solver",
        action="append",
        metavar="NAME[:key=value,…]",
        help=tr("repeatable; NAME may be your own FILE.py"),
    )
    add(
        "--iterates",
        action="append",
        metavar="NAME",
        help=tr("repeatable; a variable or a file with a step in each row or column"),
    )
    add(
        "--allow-code",
        action="store_true",
        default=None,
        help=tr("run the solver files that a saved experiment names"),
    )
    add("--stop", action="append", metavar="RULE=VALUE", help=tr("repeatable"))
    add("--start", metavar="V,V,…", help=tr("the start point, or a=5,k=0.1, or zero, or random"))
    add("--exact", metavar="METHOD", help=settings_of(Experiment)["exact"].allowed)
    add("--seed", metavar="N", help=tr("for random starts and batches"))
    add("--batch-size", metavar="N", help=tr("data rows in each step; 0 uses them all"))


def _add_data_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group(tr("what makes A and b")).add_argument
    add("--matrix", metavar="NAME,…", help=tr("the variables or columns that make A"))
    add("--target", metavar="NAME", help=tr("the variable or column that is b"))
    add("--intercept", action=argparse.BooleanOptionalAction, help=tr("a leading column of ones"))
    add("--degree", metavar="N", help=tr("powers 1 to N of a single predictor"))
    add("--transpose", action="store_true", default=None, help=tr("use the matrix's transpose"))
    add("--standardise", action="store_true", default=None, help=tr("rescale the columns"))
    add(
        "--categories",
        action="append",
        metavar="NAME[=BASELINE]",
        help=tr("repeatable; a column whose values are levels, compared with a baseline"),
    )
    tables = parser.add_argument_group(
        tr("how tables are read"),
        tr("These are guessed unless given. Write TABLE=VALUE to set one for a single table."),
    )
    for key, (value, words) in _FORMAT_OPTIONS.items():
        option = f"--{key.replace('_', '-')}"
        tables.add_argument(option, action="append", metavar=value, help=str(words))


def _add_modifier_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group(tr("what is added to the problem")).add_argument
    for key, spec in modifier_settings().items():
        option, words = f"--{key.replace('_', '-')}", str(spec.help).replace("%", "%%")
        if isinstance(spec, Switch):
            add(option, action="store_true", default=None, help=words)
        else:
            add(option, action="append" if isinstance(spec, Texts) else "store", help=words)


def _add_write_up_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group(tr("your part of the lab report")).add_argument
    for key in ("title", *WRITE_UP):
        words = str(settings_of(Experiment)[key].help)
        add(f"--{key.replace('_', '-')}", metavar="TEXT", help=words)


def _add_output_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group(tr("what is printed and written")).add_argument
    add("--json", action="store_true", help=tr("print JSON instead of the table"))
    add(
        "--export",
        action="append",
        default=[],
        type=Path,
        metavar="PATH",
        help=tr("repeatable; .png, .svg, .pdf, .gif, .csv, .mat or .toml"),
    )
    add("--with-iterates", action="store_true", help=tr("put each step's x in an exported .csv"))
    add("--embed-data", action="store_true", help=tr("put the data inside an exported .toml"))
    add("--view", metavar="NAME", help=tr("the one view to draw in figures, such as path or error"))
    add("--report", type=Path, metavar="PATH", help=tr("the lab report, as .pdf or .docx"))


def _help_listings() -> str:
    """Return the lists of solvers, rules and examples that end the help."""
    solvers = (f"  {name:<27}{', '.join(settings_of(solver))}" for name, solver in SOLVERS.items())
    rules = (f"  {name:<27}{rule.limit.help}" for name, rule in RULES.items())
    listed = textwrap.wrap(
        ", ".join(examples.EXAMPLES), initial_indent="  ", subsequent_indent="  "
    )
    sections = (
        [tr("solvers and their keys:"), *solvers],
        [tr("rules:"), *rules],
        [tr("examples:"), *listed],
    )
    return "\n\n".join("\n".join(lines) for lines in sections)


def asks_for_anything(options: argparse.Namespace) -> bool:
    """Tell whether any file or option that describes an experiment was given."""
    return any(value not in (None, []) for key, value in vars(options).items() if key != "language")


def experiment_from(options: argparse.Namespace) -> Experiment:
    """Return the experiment that the parsed options describe."""
    return with_options(subject_of(options), options)


def subject_of(options: argparse.Namespace) -> Experiment:
    """Return the experiment that the files, the example or the formula give by themselves."""
    sources = (options.files or None, options.example, options.formula)
    if sum(source is not None for source in sources) > 1:
        raise InputError(tr("Give files, --example or --formula, but only one of the three."))
    if options.files:
        return opening.from_files(options.files)
    if options.formula is not None:
        return opening.from_formula(options.formula)
    return examples.example(examples.FIRST if options.example is None else options.example)


def with_options(experiment: Experiment, options: argparse.Namespace) -> Experiment:
    """Return the experiment with all the other options applied."""
    experiment = experiment.with_modifier_settings(_given(options, *modifier_settings()))
    if options.solver:
        runs = (replace(parse_run(text), colour=index) for index, text in enumerate(options.solver))
        experiment = replace(experiment, runs=tuple(runs))
    elif options.solver is None and experiment.runs == Experiment(experiment.source).runs:
        experiment = replace(experiment, runs=_default_runs(experiment, options))
    for name in options.iterates or ():
        experiment = experiment.adding(user_runs.recorded_run(name))
    if options.allow_code:
        experiment = user_runs.allowing_code(experiment)
    if options.stop:
        runs = (replace(run, rules=None) for run in experiment.runs)
        if not (rules := read_rules(_parse_pairs(",".join(options.stop), "--stop"))):
            raise InputError(tr("--stop needs a rule and its value, such as steps=100."))
        experiment = replace(experiment, runs=tuple(runs), rules=rules)
    if options.start is not None:
        experiment = replace(experiment, start=read_start(options.start))
    if options.title is not None:
        experiment = experiment.with_words(options.title, experiment.notes)
    plain = _given(options, "exact", "seed", "batch_size", *WRITE_UP)
    experiment = replace(experiment, **read_settings(settings_of(Experiment), plain, tr("Options")))
    return _with_data_options(with_figure_options(experiment, options), options)


def _default_runs(experiment: Experiment, options: argparse.Namespace) -> tuple[Run, ...]:
    """Return the run for one who names no solver, which can take what the options add."""
    penalty = find(Penalty, experiment.modifiers)
    has_lasso = options.lasso and penalty and penalty.lasso
    if has_lasso or options.subject_to or (options.bounds and not options.model):
        return (Run("fista"),)
    return (Run("levenberg-marquardt"),) if options.model else experiment.runs


def _given(options: argparse.Namespace, *names: str) -> dict[str, Any]:
    return {name: value for name in names if (value := getattr(options, name)) is not None}


def _with_data_options(experiment: Experiment, options: argparse.Namespace) -> Experiment:
    chosen = _given(options, "matrix", "target", "intercept", "degree", "transpose", "categories")
    formats = _given(options, *_FORMAT_OPTIONS)
    given = [*chosen, *formats, *_given(options, "standardise")]
    if not given:
        return experiment
    if (data := experiment.data) is None:
        raise InputError(tr("--{option} only applies to data.", option=given[0].replace("_", "-")))
    for key, values in formats.items():
        for value in values:
            scoped = re.fullmatch(r"(\w+)[=＝](.+)", value) if key != "sheet" else None
            table, value = scoped.groups() if scoped else (EVERY_TABLE, value)
            if key == "missing":
                value = ",".join([*(format_for(table, data.formats).missing or ()), value])
            data = data.with_options({key: value}, table)
    if "matrix" in chosen:
        chosen["matrix"] = tuple(name.strip() for name in _NAME_SEPARATOR.split(chosen["matrix"]))
    if "degree" in chosen:
        chosen["degree"] = Number("--degree", "", 1, whole=True).read(chosen["degree"])
    if "categories" in chosen:
        chosen["categories"] = dict(_at_equals(text)[::2] for text in chosen["categories"])
    data = data.with_options(chosen)
    return experiment.with_data(replace(data, **_given(options, "standardise")))


def parse_run(text: str) -> Run:
    """Return the run that `NAME:key=value,…` describes."""
    name, settings = user_runs.split_solver(text)
    return user_runs.named_run(name, _parse_pairs(settings, f"--solver {name}"))


def _at_equals(text: str) -> list[str]:
    """Split a text into what is before its first equals sign, the sign, and what is after."""
    return [part.strip() for part in text.replace("＝", "=", 1).partition("=")]


def _parse_pairs(text: str, option: str) -> dict[str, str]:
    pairs = {}
    for pair in filter(None, re.split("[,，]", text)):
        key, equals, value = _at_equals(pair)
        if not equals:
            raise InputError(
                tr(
                    "{option}: “{pair}” should be a name, an equals sign and a value.",
                    option=option,
                    pair=pair,
                )
            )
        if key in pairs:
            raise InputError(tr("{option}: {key} is given twice.", option=option, key=key))
        pairs[key] = value
    return pairs
