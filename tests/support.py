"""What tests and benchmarks share."""

from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
OUTSIDE = ROOT.parent / "shared" / "data"


def outside(name):
    """A file that other people made, which the project can't ship. Skips the test without it."""
    path = OUTSIDE / name
    if not path.exists():
        pytest.skip(f"the outside file {name} is not beside this checkout")
    return path
