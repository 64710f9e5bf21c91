"""The table of options, from which the command line and Python's keywords both follow.

A setting of the experiment, its data, a modifier or the figure is in it by being declared.
"""

import argparse
import re
import textwrap
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cache, partial
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple, NoReturn

from typing_extensions import override

from descent_lab.core.analysis.theory import EVALUATIONS, PASSES, STEP_AXIS, STEPS
from descent_lab.core.basics.errors import InputError
from descent_lab.core.basics.language import LANGUAGES, Words, half_width, tr, tr_lazy
from descent_lab.core.basics.settings import (
    OneOf,
    Pairs,
    Repeated,
    Setting,
    Switch,
    Text,
    Texts,
    at_equals,
    flag,
    settings_of,
    values_of,
)
from descent_lab.core.experiment import examples, homework, opening, user_runs
from descent_lab.core.experiment.assignment import in_task
from descent_lab.core.experiment.description import (
    WRITE_UP,
    Experiment,
    Run,
    read_plots,
    read_sliders,
    read_start,
    refusal,
)
from descent_lab.core.experiment.figure_format import RACE, FigureFormat
from descent_lab.core.experiment.rules import RULES, read_rules
from descent_lab.core.files.choice import Choice
from descent_lab.core.reporting.tables import COST
from descent_lab.core.solvers import SOLVERS
from descent_lab.core.sources import data_options
from descent_lab.core.sources.catalogue import MODIFIERS
from descent_lab.core.sources.data import Data


class Parser(argparse.ArgumentParser):
    """Raises an `InputError`, where argparse would print its usage and exit."""

    def __init__(self, command: str, description: str, listings: Callable[[], str] = str) -> None:
        """Take what ends the help as a function, since it imports all that it lists."""
        super().__init__(command, description=description, allow_abbrev=False, add_help=False)
        self.formatter_class, self._listings = argparse.RawDescriptionHelpFormatter, listings

    @override
    def format_help(self) -> str:
        self.epilog = self._listings()
        return tr("usage: {rest}", rest=super().format_help().removeprefix("usage: "))

    @override
    def error(self, message: str) -> NoReturn:
        fault, name = _translated_fault(message), self.prog
        raise InputError(
            tr("Check the options: {fault}. See {command} --help.", fault=fault, command=name)
        )


def read_language(value: object) -> str:
    """Return the code of a language, or raise an `InputError` that lists them."""
    return str(OneOf("--language", "", tuple(LANGUAGES)).read(half_width(str(value))))


def add_language_and_help(add: Callable[..., object]) -> None:
    speech = tr("English or Simplified Chinese, in place of the system's language")
    add("--language", type=read_language, metavar="|".join(LANGUAGES), help=speech)
    add("-h", "--help", action="help", help=tr("show this help and exit"))


def _translated_fault(message: str) -> str:
    """Reword argparse's complaints, which it would only translate through the process's gettext."""
    if found := re.fullmatch("unrecognized arguments: (.*)", message, re.DOTALL):  # not words
        return tr("unrecognized arguments: {arguments}", arguments=found[1])
    if found := re.fullmatch("argument (.*): expected one argument", message):  # not words
        return tr("{option} needs a value", option=found[1])
    if found := re.match("argument (.*): ignored explicit argument", message):  # not words
        return tr("{option} takes no value", option=found[1])
    if found := re.fullmatch("the following arguments are required: (.*)", message):  # not words
        return tr("{option} needs a value", option=found[1].partition(",")[0])
    return message


class ShowVersion(argparse.Action):
    """Looks the version up only when asked, since that would slow every launch."""

    @override
    def __call__(self, parser: argparse.ArgumentParser, *_: Any, **__: Any) -> None:
        from importlib.metadata import version

        print(f"Descent Lab {version('descent-lab')}")
        parser.exit()


def with_plain_equals(arguments: list[str]) -> list[str]:
    """Read a full-width equals sign after an option's name as the usual one."""
    return [re.sub(r"^(--[a-z-]+)＝", r"\1=", argument) for argument in arguments]


def with_values_attached(arguments: list[str], options: list[str]) -> list[str]:
    """Keep a value that begins with a minus sign from being taken for an option."""
    joined: list[str] = []
    for argument in arguments:
        if joined and joined[-1] in options and re.match("-[^-]", argument):
            joined[-1] += f"={argument}"
        else:
            joined.append(argument)
    return joined


_EXPERIMENT, _TABLES = tr_lazy("the experiment"), tr_lazy("how tables are read")
_CHOICE, _ADDED = tr_lazy("what makes A and b"), tr_lazy("what is added to the problem")
_FIGURES, _WRITE_UP = tr_lazy("figures"), tr_lazy("your part of the lab report")
_UNITS = (STEPS, EVALUATIONS, PASSES)


class Option(NamedTuple):
    """A setting, with its heading in the help and the change that it makes to an experiment."""

    group: Words
    spec: Setting
    apply: Callable[[Experiment, Any], Experiment]
    default: Any = None
    """Asking for this is never refused as idle."""
    needs_data: bool = False

    @property
    def is_repeatable(self) -> bool:
        return isinstance(self.spec, Repeated | Texts)


@cache
def table() -> dict[str, Option]:
    """Return every option that changes an experiment, in the order in which they are applied."""
    plain, found = Experiment(Data()), _of_the_runs()
    own = values_of(plain)
    for key, spec in settings_of(Experiment).items():
        if spec.label and key not in ("title", "notes", *WRITE_UP):
            found[key] = Option(_EXPERIMENT, spec, partial(_with_own, key), own[key])
    usual = vars(Choice()) | values_of(plain.source)
    for key, spec in (data_options.FORMATS | data_options.CHOICES | settings_of(Data)).items():
        group = _TABLES if key in data_options.FORMATS else _CHOICE
        found[key] = Option(group, spec, partial(_with_data, key), usual.get(key), True)
    for kind in MODIFIERS.values():
        for key, spec in settings_of(kind).items():
            default, apply = values_of(kind()).get(key), partial(_with_modifier, key)
            found[key] = Option(_ADDED, spec, apply, default, kind.is_read_by_source)
    found["fixed"] = found["fixed"]._replace(apply=_with_held, needs_data=False)
    found |= _of_the_view()
    for key, spec in settings_of(FigureFormat).items():
        found[spec.option or key] = Option(_FIGURES, spec, partial(_with_figure, key))
    for key in ("title", *WRITE_UP):
        found[key] = Option(_WRITE_UP, settings_of(Experiment)[key], partial(_with_own, key))
    answer = tr_lazy("repeatable; your answer to one question of an assignment")
    found["answer"] = Option(_WRITE_UP, Repeated("", answer, metavar="NAME=VALUE"), _with_answers)
    return found


def _of_the_runs() -> dict[str, Option]:
    option = partial(Option, _EXPERIMENT)
    solver = tr_lazy("repeatable; NAME may be your own FILE.py")
    iterates = tr_lazy("repeatable; a variable or a file with a step in each row or column")
    code = tr_lazy("run the solver files that a saved experiment names")
    start = tr_lazy("the start point, or a=5,k=0.1, or zero, or random")
    return {
        "solver": option(Repeated("", solver, metavar="NAME[:key=value,…]"), _with_solvers),
        "iterates": option(Repeated("", iterates, metavar="NAME"), _with_iterates),
        "allow_code": option(
            Switch("", code), lambda e, is_on: user_runs.allowing_code(e) if is_on else e, False
        ),
        "stop": option(Repeated("", tr_lazy("repeatable"), metavar="RULE=VALUE"), _with_rules),
        "start": option(
            Text("", start, metavar="V,V,…"), lambda e, text: replace(e, start=read_start(text))
        ),
    }


def _of_the_view() -> dict[str, Option]:
    option = partial(Option, _FIGURES)
    plots = tr_lazy("those on show, of tab, objective, change and error")
    slider = tr_lazy("repeatable; a setting to put with the figure, such as solver.0.learning_rate")
    unit = tr_lazy("what the live plots count")
    race = tr_lazy("the solvers beside a fit; without them, the fit has the room")
    cost = tr_lazy("each run's work and rate of convergence, in the results")
    return {
        "plots": option(Repeated("", plots, metavar="NAME,…"), _with_plots),
        "slider": option(
            Repeated("", slider, metavar="NAME"),
            lambda experiment, names: experiment.with_view(sliders=read_sliders(names)),
        ),
        "step_axis": option(OneOf("", unit, _UNITS), _with_step_axis),
        "race": option(Switch("", race), Experiment.with_race),
        "cost": Option(_EXPERIMENT, Switch("", cost), _with_cost),
    }


def _with_own(key: str, experiment: Experiment, value: Any) -> Experiment:
    if key == "title":
        return experiment.with_words(value, experiment.notes)
    return replace(experiment, **{key: value})


def _with_answers(experiment: Experiment, texts: tuple[str, ...]) -> Experiment:
    from descent_lab.core.reporting.marks import read_guess

    if (assignment := experiment.assignment) is None:
        raise refusal("answer", tr("This experiment is no assignment."))
    if assignment.vary and not experiment.student_number:
        raise refusal("answer", tr("The data depends on --student-number, so give that too."))
    tasks = {task.name: task for task in assignment.tasks}
    for typed, _, text in map(at_equals, texts):
        name = OneOf(tr("A question's name"), "", tuple(tasks)).read(typed)
        try:
            if text:
                read_guess(tasks[name], text, homework.paper_of(experiment))
        except InputError as error:
            raise in_task(name, error) from None
        assignment = assignment.answering(name, text, experiment.student_number)
    return replace(experiment, assignment=assignment)


def _with_data(key: str, experiment: Experiment, value: Any) -> Experiment:
    assert experiment.data
    return experiment.with_data(data_options.with_option(experiment.data, key, value))


def _with_modifier(key: str, experiment: Experiment, value: Any) -> Experiment:
    return experiment.with_modifier_settings({key: value})


def _with_held(experiment: Experiment, pairs: Pairs) -> Experiment:
    if experiment.data:
        return _with_modifier("fixed", experiment, pairs)
    for name, value in pairs:
        experiment = replace(experiment, source=experiment.source.holding(name, value))
    return experiment


def _with_figure(key: str, experiment: Experiment, value: Any) -> Experiment:
    if key in ("residuals", "terms") and f"{RACE}=on" not in experiment.view.switches:
        experiment = experiment.with_race(False)
    return replace(experiment, figure=replace(experiment.figure, **{key: value}))


def _with_solvers(experiment: Experiment, solvers: tuple[str | Run, ...]) -> Experiment:
    experiment = replace(experiment, runs=())
    for each in solvers:
        experiment = experiment.adding(parse_run(each) if isinstance(each, str) else each)
    return experiment


def _with_iterates(experiment: Experiment, histories: tuple[str | Run, ...]) -> Experiment:
    for each in histories:
        run = user_runs.recorded_run(each) if isinstance(each, str) else each
        experiment = experiment.adding(run)
    return experiment


def _with_rules(experiment: Experiment, texts: tuple[str, ...]) -> Experiment:
    if not (rules := read_rules(_parse_pairs(",".join(texts), "--stop"))):
        raise InputError(tr("--stop needs a rule and its value, such as steps=100."))
    runs = (replace(run, rules=None) for run in experiment.runs)
    return replace(experiment, runs=tuple(runs), rules=rules)


def _with_plots(experiment: Experiment, texts: tuple[str, ...]) -> Experiment:
    names = [name.strip() for name in half_width(",".join(texts)).split(",")]
    return experiment.with_view(plots=read_plots(names))


def _with_step_axis(experiment: Experiment, unit: str) -> Experiment:
    others = experiment.view.switches - {f"{STEP_AXIS}={each}" for each in _UNITS}
    return experiment.with_view(switches=others | {f"{STEP_AXIS}={unit}"})


def _with_cost(experiment: Experiment, is_on: bool) -> Experiment:
    switches = experiment.view.switches
    return experiment.with_view(switches=switches | {COST} if is_on else switches - {COST})


def with_options(experiment: Experiment, given: Mapping[str, Any]) -> Experiment:
    """Apply options as typed. One that proves idle is refused once the problem is built."""
    if experiment.assignment and given.get("student_number") is not None:
        # First of all, since it sets the problem that the other options then change.
        experiment = homework.with_number(experiment, given["student_number"])
        given = {**given, "student_number": None}
    has_usual_run = "solver" not in given and experiment.runs == Experiment(experiment.source).runs
    asked = []
    for key, option in table().items():
        if given.get(key) is None:
            continue
        if option.needs_data and experiment.data is None:
            raise InputError(tr("--{option} only applies to data.", option=key.replace("_", "-")))
        value = option.spec.read(given[key], flag(key))
        experiment = option.apply(experiment, value)
        if value != option.default:
            asked.append(key)
    if has_usual_run:
        experiment = _with_suited_solver(experiment, asked)
    return replace(experiment, asked=tuple(asked))


def _with_suited_solver(experiment: Experiment, asked: list[str]) -> Experiment:
    """Replace the usual solver, if what the options have added calls for another."""
    usual = solver = experiment.runs[0].solver
    is_called_for = False
    for modifier in experiment.modifiers:
        solver = modifier.solver(solver)
        is_new = not settings_of(modifier).keys().isdisjoint(asked)
        is_called_for |= is_new and modifier.solver(usual) != usual
    return experiment.with_run(0, solver=solver) if is_called_for else experiment


def parse(arguments: list[str], headless: bool) -> argparse.Namespace:
    """Parse the arguments of `descent-lab`, or of `descent-lab run` if `headless`."""
    if headless:
        command = "descent-lab run"  # not words
        description = tr("Run the solvers and print the results, with no window.")
    else:
        command = "descent-lab"
        description = tr("Open the window. “descent-lab run …” prints the results instead.")
        description += "\n" + tr("“descent-lab mark …” marks a folder of homework.")
    parser = Parser(command, description, _help_listings)
    _add_table(parser)
    if headless:
        _add_output_options(parser)
    add = parser.add_argument_group(tr("the program")).add_argument
    add("--version", action=ShowVersion, nargs=0, help=tr("show the version and exit"))
    add_language_and_help(add)
    valued = [flag(key) for key, option in table().items() if not isinstance(option.spec, Switch)]
    typed = with_plain_equals(arguments)
    return parser.parse_intermixed_args(with_values_attached(typed, ["--formula", *valued]))


def language_among(arguments: list[str]) -> str | None:
    """Return the language that the arguments ask for, which the parser's own words need first."""
    words = [part for argument in arguments for part in half_width(argument).split("=", 1)]
    asked = [value for option, value in pairwise(words) if option == "--language"]
    return asked[-1] if asked and asked[-1] in LANGUAGES else None


def _add_table(parser: argparse.ArgumentParser) -> None:
    scoping = tr("These are guessed unless given. Write TABLE=VALUE to set one for a single table.")
    groups: dict[Words, Any] = {
        title: parser.add_argument_group(str(title), scoping if title is _TABLES else None)
        for title in (_EXPERIMENT, _CHOICE, _TABLES, _ADDED, _FIGURES, _WRITE_UP)
    }
    add = groups[_EXPERIMENT].add_argument
    add("files", nargs="*", type=Path, metavar="FILE", help=tr("data files, or a saved experiment"))
    add("--example", metavar="NAME", help=tr("a shipped example"))
    add("--formula", metavar="TEXT", help=tr("a function of 1 to 20 unknowns"))
    for key, option in table().items():
        spec, words = option.spec, str(option.spec.help).replace("%", "%%")
        add = partial(groups[option.group].add_argument, flag(key), help=words, default=None)
        if isinstance(spec, Switch):
            add(action="store_true" if option.default is False else argparse.BooleanOptionalAction)
        elif isinstance(spec, OneOf):
            add(metavar="|".join(spec.options))
        else:
            metavar = spec.metavar or ("TEXT" if option.group is _WRITE_UP else None)
            add(action="append" if option.is_repeatable else "store", metavar=metavar)


def _add_output_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group(tr("what is printed and written")).add_argument
    add("--json", action="store_true", help=tr("print JSON instead of the table"))
    kinds = tr("repeatable; .png, .svg, .pdf, .gif, .csv, .mat or .toml")
    add("--export", action="append", default=[], type=Path, metavar="PATH", help=kinds)
    add("--with-iterates", action="store_true", help=tr("put each step's x in an exported .csv"))
    add("--curve", type=Path, metavar="PATH", help=tr("the fit, its band and residuals, as .csv"))
    add("--embed-data", action="store_true", help=tr("put the data inside an exported .toml"))
    add("--view", metavar="NAME", help=tr("the one view to draw in figures, such as path or error"))
    add("--report", type=Path, metavar="PATH", help=tr("the lab report, as .pdf or .docx"))
    add("--hand-in", type=Path, metavar="PATH", help=tr("your work on an assignment, as .toml"))


def _help_listings() -> str:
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
    given = {key: value for key, value in vars(options).items() if value is not None}
    experiment = with_options(subject_of(options.files, options.example, options.formula), given)
    # The window and a Python result can still export, but `run` has this one chance.
    if "export" in given and "report" not in given:
        suffixes = {path.suffix.lower() for path in options.export} - {".csv", ".mat"}
        for key in experiment.asked:
            if table()[key].group is _FIGURES and not suffixes:
                raise refusal(key, tr("It is for a figure. Add --export NAME.png."))
            if key in WRITE_UP and ".toml" not in suffixes and "hand_in" not in given:
                raise refusal(key, tr("It is for the lab report. Add --report NAME.pdf."))
    return experiment


def subject_of(files: list[Path], example: str | None, formula: str | None) -> Experiment:
    """Return the experiment that the files, the example or the formula give by themselves."""
    if sum(source is not None for source in (files or None, example, formula)) > 1:
        raise InputError(tr("Give files, --example or --formula, but only one of the three."))
    if files:
        return opening.from_files(files)
    if formula is not None:
        return opening.from_formula(formula)
    return examples.example(examples.FIRST if example is None else example)


def parse_run(text: str) -> Run:
    """Return the run that `NAME:key=value,…` describes."""
    name, settings = user_runs.split_solver(text)
    return user_runs.named_run(name, _parse_pairs(settings, f"--solver {name}"))


def _parse_pairs(text: str, option: str) -> dict[str, str]:
    pairs = {}
    for pair in filter(None, re.split("[,，]", text)):
        key, equals, value = at_equals(pair)
        if not equals:
            message = tr(
                "{option}: “{pair}” should be a name, an equals sign and a value.",
                option=option,
                pair=pair,
            )
            raise InputError(message)
        if key in pairs:
            raise InputError(tr("{option}: {key} is given twice.", option=option, key=key))
        pairs[key] = value
    return pairs
