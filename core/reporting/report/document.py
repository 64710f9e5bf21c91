"""Sets out the lab report, in the order that a lab asks for.

The app supplies the facts. The analysis and the conclusion are the student's own.
"""

import datetime
import inspect
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import count, islice

from descent_lab.core.analysis.notices import facts_of, notices
from descent_lab.core.basics.arrays import dense, norm
from descent_lab.core.basics.errors import InputError
from descent_lab.core.basics.language import example_words, paragraph, tr, tr_lazy, trn
from descent_lab.core.basics.notation import equation, number, point, tex
from descent_lab.core.basics.notes import Block, Span, read_notes
from descent_lab.core.basics.printable import printable, printable_line
from descent_lab.core.exact.direct import METHODS
from descent_lab.core.experiment import examples
from descent_lab.core.experiment.description import Experiment
from descent_lab.core.experiment.rules import MEASURES, RULES, last_step, tolerances
from descent_lab.core.problems.problem import Composition
from descent_lab.core.reporting import tables
from descent_lab.core.reporting.departures import remarks_on
from descent_lab.core.reporting.fit_statistics import in_brief
from descent_lab.core.reporting.judging import options
from descent_lab.core.reporting.marks import Mark, judged
from descent_lab.core.reporting.report.parts import (
    Exhibit,
    Heading,
    Listing,
    Masthead,
    NumberedTable,
    Part,
    Picture,
    Room,
    displayed,
    plain,
)
from descent_lab.core.reporting.summary import conditions
from descent_lab.core.running.labels import settings_texts
from descent_lab.core.running.results import Entry, Result
from descent_lab.core.sources.hold_out import HoldOut
from descent_lab.core.sources.modifier import find
from descent_lab.core.user_solvers.function import GivenFunction, defining

_SYMBOLS = {
    "{shrink}": tr_lazy(
        "Here shrink($u$, $t$) moves each entry of $u$ towards zero by $t$, and stops at zero."
    ),
    "_C(": tr_lazy("Here $C$ is the set that meets the constraints, and $P_C$ projects onto it."),
    r"J^\top": tr_lazy("Here $J$ is the Jacobian of the residuals $r$."),
    "λD^2": tr_lazy("The diagonal $D$ scales the unknowns, and $λ$ rises until $f$ falls."),
    "βd": tr_lazy("The first direction has $β = 0$."),
    "{diag}": tr_lazy("Here $H$ is the Hessian."),
    "η_0": tr_lazy("In the schedule, $η_0$ is the rate, $T$ the period and $γ$ the factor."),
}
"""Each sentence follows the first equations that hold its key."""


def methods(result: Result) -> Iterator[Part]:
    """Yield a subsection for x*, if there is one, and then one for each solver."""
    problem, unexplained = result.setup.problem, dict(_SYMBOLS)
    if result.setup.reference:
        yield from _reference(result)
    namesakes: dict[str, list[Entry]] = {}
    for entry in result.entries:
        namesakes.setdefault(str(entry.trace.solver.title), []).append(entry)
    gradient = f"g = {problem.gradient_text}"
    for title, entries in namesakes.items():
        yield Heading(title, 2)
        rules = (entry.trace.solver.general_equations(problem.objective) for entry in entries)
        equations = list(dict.fromkeys(line for rule in rules for line in rule))
        if not equations:
            yield plain(tr("Its iterates come from your own program."))
        elif gradient:
            yield from read_notes(tr("Step $k$ starts from the gradient $g$ at $x^{{(k)}}$:"))
            equations, gradient = [gradient, *equations], ""
        yield from map(displayed, equations)
        used = [symbol for symbol in unexplained if symbol in "".join(equations)]
        said = [str(unexplained.pop(symbol)) for symbol in used]
        if equations and any(entry.trace.batches for entry in entries):
            said.append(tr("With batches, $g$ comes from the rows of the step's batch alone."))
        yield from read_notes(paragraph(said))
        yield from _settings(entries)


def _settings(entries: list[Entry]) -> Iterator[Block]:
    for entry in entries:
        if settings := tr(", ").join(settings_texts(entry.trace.solver)):
            if len(entries) == 1:
                yield plain(tr("Settings: {settings}.", settings=settings))
            else:
                yield plain(tr("{name}: {words}", name=entry.label, words=settings), 1)


def _reference(result: Result) -> Iterator[Part]:
    problem = result.setup.problem
    terms = Composition.of(problem)
    if terms.smooth.system and terms.smooth.objective.residual and not problem.objective.proximal:
        yield from _normal_equations(terms, result.experiment.exact)
        return
    yield Heading(tr("The condition for a minimum"), 2)
    if not problem.objective.proximal:
        yield from read_notes(tr("At a smooth minimum $x^*$ the gradient vanishes:"))
        yield displayed(problem.gradient_text.replace("^{(k)}", "^*") + " = 0")
        return
    yield from read_notes(tr("At a minimum $x^*$, the gradient $g$ of the smooth part satisfies"))
    lasso = r" + λ\,∂\|x^*\|_1" if terms.lasso else ""
    constraints = r" + \sum_i μ_i \nabla c_i" if terms.feasible else ""
    yield displayed(rf"0 \in g{lasso}{constraints}" if lasso else f"g{constraints} = 0")
    if terms.feasible:
        yield from read_notes(
            tr(
                "The sum is over the constraints $c_i(x) ≤ 0$ or $c_i(x) = 0$ that are active, "
                "and the multiplier $μ_i$ of an inequality is not negative."
            )
        )


def _normal_equations(terms: Composition, method: str) -> Iterator[Part]:
    smooth = terms.smooth
    is_weighted = smooth.observations is not None and smooth.observations.scales is not None
    left = r"A^\top W" if is_weighted else r"A^\top "
    matrix, right = f"{left}A", f"{left}b"
    yield Heading(tr("Normal equations"), 2)
    yield from read_notes(
        tr("The gradient vanishes at the exact solution $x^*$, which gives the normal equations")
    )
    if terms.ridge:
        matrix += " + λI" if terms.penalised.all() else " + λD"
        yield displayed(rf"({matrix})x^* = {right},\quad {equation('λ', terms.ridge)}")
        if not terms.penalised.all():
            yield from read_notes(tr("Here $D$ is the identity, with a zero for the intercept."))
    else:
        yield displayed(f"{matrix}x^* = {right}")
    if is_weighted:
        yield from read_notes(tr("Here $W$ is the diagonal matrix of the weights $w_i$."))
    rank = smooth.system.exact.rank if smooth.system else None
    if terms.ridge or rank == smooth.size:
        yield plain(tr("They have one solution:"))
        yield displayed(f"x^* = ({matrix})^{{-1}}{right}")
    elif rank is not None:
        yield from read_notes(
            tr("The columns of $A$ are dependent. The pseudo-inverse gives the shortest solution:")
        )
        yield displayed(f"x^* = ({matrix})^{{+}}{right}")
    if method in METHODS and not terms.ridge:
        yield plain(tr("{name}: {words}", name=METHODS[method].title, words=METHODS[method].help))


MAX_ROWS = 60
_FEW_UNKNOWNS, _FEW_ROWS = 6, 20
"""So few unknowns are tabulated with the results, and so few rows of data with the problem."""
_MAX_CODE = 100_000
"""So many characters of a file of code are listed."""
_BLANK = "_" * 14
_WATCHED = {
    "relative_change": r"\frac{\|x^{(k)} - x^{(k-1)}\|}{\|x^{(k-1)}\|}",
    "gradient_norm": r"\|\nabla f(x^{(k)})\|",
    "objective_drop": r"|f(x^{(k-1)}) - f(x^{(k)})|",
    "error": r"\|x^{(k)} - x^*\|",
    "residual_norm": r"\|Ax^{(k)} - b\|",
}
"""The measures that rules watch, in LaTeX."""
_CAPTIONS = {
    "path": tr_lazy("The path of each run over the objective"),
    "fit": tr_lazy("The data and the fit"),
    "classes": tr_lazy("The classes, and how the model divides them"),
    "walk": tr_lazy("The network, with the numbers of its last step"),
    "solution": tr_lazy("The components of the solution"),
}


def lab_report(
    result: Result, exhibits: Sequence[Exhibit], marks: Sequence[Mark] = ()
) -> list[Part]:
    """Return the parts of the report on a finished result, with these views as its figures."""
    experiment = result.experiment
    # A lesson's notes draw its conclusions, so only notes that the user wrote go in.
    notes = "" if experiment.notes in examples.shipped_notes() else experiment.notes
    brief, notes = (notes, "") if experiment.assignment else ("", notes)  # a lecturer wrote those
    sections = {
        tr("Problem and data"): [*read_notes(brief), *_problem(result)],
        tr("Methods"): list(methods(result)),
        tr("Stopping rules"): list(_rules(result)),
        tr("Results"): list(_results(result, exhibits)),
        tr("Questions"): list(_questions(result, marks)),
        tr("Analysis"): _own_words(f"{notes}\n\n{experiment.analysis}"),
        tr("Conclusion"): _own_words(experiment.conclusion),
        tr("Code"): list(_code(experiment)),
    }
    if _FEW_UNKNOWNS < result.setup.problem.size <= MAX_ROWS:
        sections[tr("Appendix")] = list(_unknowns(result))
    parts: list[Part] = [_masthead(experiment, marks)]
    for title, section in sections.items():
        if section:
            parts += [Heading(title), *section]
    return list(_numbered(parts))


def _numbered(parts: list[Part]) -> Iterator[Part]:
    """Yield the parts with numbered headings, figures and tables, and only printable text."""
    section, subsections, figures, grids = 0, count(1), count(1), count(1)
    for part in parts:
        match part:
            case Heading(text, 1):
                section, subsections = section + 1, count(1)
                yield Heading(f"{section}  {text}")
            case Heading(text):
                yield Heading(f"{section}.{next(subsections)}  {printable_line(text)}", 2)
            case Picture(figure, words):
                caption = tr("Figure {number}. {words}", number=next(figures), words=words)
                yield Picture(figure, printable_line(caption))
            case NumberedTable(words):
                caption = tr("Table {number}. {words}", number=next(grids), words=words)
                yield part._replace(caption=printable_line(caption))
            case Block(spans):
                kept = (Span(printable(text), kind) for text, kind in spans if text)
                yield part._replace(spans=tuple(kept) or spans)
            case _:
                yield part


def own_title(experiment: Experiment) -> str:
    """Return the title, unless it is only the name of the files that were opened."""
    names = [file.path.name for file in experiment.data.files] if experiment.data else []
    return "" if experiment.title == " + ".join(names) else experiment.shown_title


def _masthead(experiment: Experiment, marks: Sequence[Mark]) -> Masthead:
    details = [
        tr("Name: {name}", name=experiment.student_name.strip() or _BLANK),
        tr("Student number: {number}", number=experiment.student_number.strip() or _BLANK),
        tr("Date: {date}", date=experiment.date.strip() or datetime.date.today().isoformat()),
    ]
    if marks:
        earned, most = sum(m.points or 0 for m in marks), sum(m.task.points for m in marks)
        details.append(tr("{name}: {words}", name=tr("Total"), words=f"{earned:g} / {most:g}"))
    title = own_title(experiment).strip() or tr("Lab report")
    return Masthead(printable_line(title), tuple(map(printable_line, details)))


def _problem(result: Result) -> Iterator[Part]:
    problem = result.setup.problem
    aim = trn(
        "The aim is to minimise this function of {count:,} unknown:",
        "The aim is to minimise this function of {count:,} unknowns:",
        problem.size,
    )
    yield plain(aim)
    yield displayed(f"f = {problem.objective_text}")
    terms = problem.composition
    if terms and (terms.ridge or terms.lasso) and not terms.penalised.all():
        yield plain(tr("The intercept is left out of the penalty, here and in what follows."))
    if facts := facts_of(result.setup):
        yield plain(tr("Properties: {facts}.", facts="  ·  ".join(map(str, facts))))
    yield plain(conditions(result))
    if (source := result.experiment.data) and source.variant:
        yield plain(tr("That data is varied for student {number}.", number=source.variant))
    yield from (plain(notice) for notice in notices(result))
    data = problem.observations
    if data and data.held_out and (split := find(HoldOut, result.experiment.modifiers)):
        words = tr(
            "Rows held out to test the fit: {held:,} of {rows:,}, drawn from seed {seed}. "
            "The fit and f use only the others.",
            held=len(data.held_out.b),
            rows=len(data.held_out.b) + len(data.b),
            seed=split.hold_out_seed,
        )
        yield plain(words)
    if data and len(data.b) <= _FEW_ROWS and len(data.names) <= _FEW_UNKNOWNS:
        columns = [range(1, len(data.b) + 1), *dense(data.a).T, data.b]
        headers = [tr("Row"), *data.names, data.target_name]
        if data.scales is not None:
            headers, columns = [*headers, tr("Weight")], [*columns, data.scales**2]
        table = tables.Table(headers, tables.ColumnRows(columns))
        yield from _tabulated(table, tr("The data, as it is fitted"))


def _rules(result: Result) -> Iterator[Part]:
    followers: dict[tuple[tuple[str, float], ...], list[str]] = {}
    for entry in result.entries:
        if entry.trace.rules or not entry.run.origin:  # or it goes on for as long as it will
            followers.setdefault(tuple(entry.trace.rules.items()), []).append(entry.label)
    if followers:
        yield from read_notes(tr("A run stops at the first step $k$ at which any rule holds."))
    for pairs, labels in followers.items():
        if len(followers) > 1:
            yield plain(tr("The rules of “{runs}”:", runs="; ".join(labels)))
        rules = dict(pairs)
        if "steps" in rules or not tolerances(rules):
            yield _rule(RULES["steps"].limit.label, f"k = {last_step(rules)}")
        for measure, limit in tolerances(rules).values():
            yield _rule(MEASURES[measure].title, f"{_WATCHED[measure]} < {tex(limit, 6)}")


def _rule(title: object, latex: str) -> Block:
    label = tr("{name}: {words}", name=title, words="")
    return Block((Span(label), Span(rf"\displaystyle {latex}", "inline")), 1)


def _results(result: Result, exhibits: Sequence[Exhibit]) -> Iterator[Part]:
    is_small = result.setup.problem.size <= _FEW_UNKNOWNS
    if reference := result.setup.reference:
        x = result.setup.problem.reported(reference.x)
        where = f"x* = {point(x, 15)}" if is_small else f"‖x*‖ = {number(norm(x), 15)}"
        found = (f"f(x*) = {number(reference.objective, 15)}", where)
        yield plain(tr("{name}: {words}", name=reference.title, words="").rstrip())
        yield from (plain(line, 1) for line in found)
        if (fit := result.setup.fit) and fit.data.held_out and (errors := in_brief(fit)):
            yield plain(errors, 1)
    yield from _tabulated(tables.results_table(result), tr("How each run ended"))
    for entry in result.entries:
        for remark in remarks_on(result, entry, with_verdicts=False):
            yield plain(tr("{name}: {words}", name=entry.label, words=remark), 1)
    if is_small:
        yield from _unknowns(result)
    elif result.setup.problem.size > MAX_ROWS:
        yield plain(tr("The unknowns are too many to list. They are in the .mat export."))
    for name, title, figure, table, footnote in exhibits:
        if name != "direct-methods":  # whose plot would only repeat its table
            yield Picture(figure, str(_CAPTIONS.get(name, title)))
        if table:
            yield from _tabulated(table, title, digits=5)
        if footnote:
            yield plain(footnote)


def _unknowns(result: Result) -> Iterator[Part]:
    table = tables.solution_table(result, result.steps)
    return _tabulated(table, tr("The unknowns, where each run ended"), digits=12)


def _questions(result: Result, marks: Sequence[Mark]) -> Iterator[Part]:
    if (assignment := result.experiment.assignment) is None:
        return
    solvers = judged(result.experiment)
    for place, task in enumerate(assignment.tasks, 1):
        yield Heading(tr("Question {number}", number=place), 2)
        yield from read_notes(example_words(task.ask))
        typed = assignment.answers.get(task.name, "")
        names = options(task.question, result) if task.question else {}
        typed = solvers[task.name] if task.matches else names.get(typed, typed)
        yield plain(tr("Answer: {answer}", answer=typed.strip() or _BLANK), 1)
        yield from (plain(mark.verdict, 1) for mark in marks if mark.task == task)


def _code(experiment: Experiment) -> Iterator[Part]:
    """Yield the user's solvers, if they were run or handed in. No other file is read."""
    listings: dict[tuple[str, str], None] = {}
    for run in experiment.runs:
        if (file := run.solver_file) and (file.is_carried or (file.is_allowed and run.shown)):
            with suppress(InputError):  # the run's outcome says why
                listings |= dict.fromkeys(file.texts().items())
        if isinstance(run.origin, GivenFunction) and run.origin.function and run.shown:
            with suppress(OSError, TypeError):  # typed at a prompt, it has no source
                listings[run.solver, inspect.getsource(defining(run.origin.function))] = None
    for name, code in listings:
        if lines := printable(code[:_MAX_CODE]).expandtabs(4).rstrip().splitlines():
            yield from (Heading(name, 2), Listing(lines))
        if len(code) > _MAX_CODE:
            yield plain(tr("The rest of the file is too long to list."))


def _own_words(text: str) -> list[Part]:
    return [*read_notes(text)] or [Room()]


def _tabulated(table: tables.Table, caption: str, digits: int = 7) -> Iterator[Part]:
    rows = list(islice(table.rows, MAX_ROWS))
    is_numeric = [
        any(not isinstance(row[place], str) for row in rows if place < len(row))
        for place in range(len(table.headers))
    ]
    texts = [[printable_line(tables.cell_text(cell, digits)) for cell in row] for row in rows]
    if rows:
        yield NumberedTable(caption, list(map(printable_line, table.headers)), texts, is_numeric)
    if rest := len(table.rows) - len(rows):
        words = trn(
            "The other row is in the .mat export.",
            "The other {count:,} rows are in the .mat export.",
            rest,
        )
        yield plain(words)
