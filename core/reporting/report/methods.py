"""Writes the report's account of the methods: how x* is found, and each solver."""

from collections.abc import Iterator

from descent_lab.core.basics.language import paragraph, tr, tr_lazy
from descent_lab.core.basics.notation import equation
from descent_lab.core.basics.notes import Block, read_notes
from descent_lab.core.exact.direct import METHODS
from descent_lab.core.problems.problem import Composition
from descent_lab.core.reporting.report.parts import Heading, Part, displayed, plain
from descent_lab.core.running.labels import settings_texts
from descent_lab.core.running.results import Entry, Result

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
