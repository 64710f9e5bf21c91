"""Writes the solver file that a user begins from."""

import textwrap

from descent_lab.core.basics.language import tr

_CODE = """\
def my_descent(problem, x, rate=1.0):
    while True:
        g = problem.grad(x)
        alpha = rate
{search}
        while problem.f(x - alpha * g) > problem.f(x) - 0.5 * alpha * (g @ g) and alpha > 0:
            alpha /= 2
        x = x - alpha * g
{record}
        yield x
"""  # not words


def template() -> str:
    """Return a working solver, with comments in the user's language."""
    paragraphs = (
        tr("A solver for Descent Lab. Save this file, and it runs again."),
        tr(
            "Each generator function here is one solver. It gets the problem and the start x, a "
            "NumPy vector, and yields x after each step. The stopping rules end it. Its keyword "
            "defaults become sliders. Begin a helper's name with an underscore."
        ),
    )
    parts = {
        "problem.f(x)": tr("the objective"),
        "problem.grad(x)": tr("its gradient"),
        "problem.hessian(x)": tr("its second derivatives, where the problem has them"),
        "problem.A, problem.b": tr("the matrix and the vector of a linear problem"),  # not words
    }
    heading = "\n#\n".join(map(_comment, paragraphs))
    listing = "\n".join(f"#   {name:<23}{meaning}" for name, meaning in parts.items())
    code = _CODE.format(
        search=_comment(tr("Halve the step until f falls enough."), 8),
        record=_comment(tr("Yield after the update. The start is recorded for you."), 8),
    )
    return f"{heading}\n#\n{listing}\n\n\n{code}"


def _comment(text: str, indent: int = 0) -> str:
    lead = " " * indent + "# "
    return textwrap.fill(text, 88, initial_indent=lead, subsequent_indent=lead)
