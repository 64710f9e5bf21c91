"""This module holds a steepest descent with a mistake in it, for you to find."""


def my_descent(problem, x):
    """Go straight downhill, exactly as far as f keeps falling."""
    hessian = problem.hessian(x)
    g = problem.grad(x)
    alpha = (g @ g) / (g @ hessian @ g)
    while True:
        x = x - alpha * g
        g = problem.grad(x)
        yield x
