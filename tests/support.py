"""Tells tests and benchmarks where their data is."""

import os
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
FIXTURES = ROOT / "tests" / "fixtures"
OUTSIDE = ROOT.parent / "shared" / "data"


def outside(name):
    """Return the path of other people's data, which the project can't ship.

    Without it the test is skipped, except in CI, where it fails.
    """
    path = OUTSIDE / name
    if not path.exists():
        give_up = pytest.fail if os.environ.get("CI") else pytest.skip
        give_up(f"the outside file {name} is not beside this checkout")
    return path
