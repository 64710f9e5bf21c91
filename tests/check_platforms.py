"""This script checks that the dependencies install from wheels alone on every supported system.

It takes the versions that `uv run` would lock, and asks uv for their wheels on each system and
Python. pip then has a solution too. Run it with `uv run python tests/check_platforms.py`.
"""

import os
import subprocess
import sys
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


def uv(arguments, requirements=None):
    return subprocess.run(
        ["uv", "--quiet", *arguments.split()],
        input=requirements,
        cwd=Path(__file__).parents[1],
        env=os.environ | {"MACOSX_DEPLOYMENT_TARGET": OLDEST_MACOS},
        capture_output=True,
        encoding="utf-8",
    )


def main():
    locked = uv("export --no-emit-project --no-hashes")
    if locked.returncode:
        sys.exit(locked.stderr)
    failures = []
    for platform, python in product(PLATFORMS, PYTHONS):
        target = f"--python-platform {platform} --python-version {python}"
        resolved = uv(f"pip compile - --no-deps --only-binary :all: {target}", locked.stdout)
        if resolved.returncode:
            failures.append(f"{platform}, Python {python}:\n{resolved.stderr}")
    if failures:
        sys.exit("\n".join(failures))
    print(f"Every dependency has a wheel on {len(PLATFORMS)} systems and {len(PYTHONS)} Pythons.")


if __name__ == "__main__":
    main()
