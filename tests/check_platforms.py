"""Checks that the dependencies install from wheels alone on every supported system.

It takes the versions that `uv run` would lock, and rehearses installing them on each system and
Python. pip then has a solution too. Run it with `uv run python tests/check_platforms.py`.
"""

import os
import subprocess
import sys
import tempfile
from itertools import product
from pathlib import Path

PLATFORMS = (
    "x86_64-pc-windows-msvc",
    "aarch64-pc-windows-msvc",
    "x86_64-apple-darwin",
    "aarch64-apple-darwin",
    "x86_64-manylinux_2_34",
    "aarch64-manylinux_2_39",
)
PYTHONS = ("3.11", "3.12", "3.13", "3.14")
OLDEST_MACOS = "13.0"


def uv(options, *paths):
    """Run uv, and return what it said if it failed."""
    ended = subprocess.run(
        ["uv", "--quiet", *options.split(), *paths],
        cwd=Path(__file__).parents[1],
        env=os.environ | {"MACOSX_DEPLOYMENT_TARGET": OLDEST_MACOS},
        capture_output=True,
        encoding="utf-8",
    )
    return f"uv {options}\n{ended.stderr}" if ended.returncode else ""


def failures(folder):
    lock = folder / "pylock.toml"
    yield uv("export --no-emit-project --output-file", lock)
    for platform, python in product(PLATFORMS, PYTHONS):
        system = f"--python-platform {platform} --python-version {python}"
        yield uv(f"pip install --dry-run --no-build {system} --target", folder, "-r", lock)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        if report := "".join(failures(Path(scratch))):
            sys.exit(report)
    print(f"Every dependency has a wheel on {len(PLATFORMS)} systems and {len(PYTHONS)} Pythons.")
