"""Run every benchmark, or those named, and print a Markdown table of the ratios.

`headline` gives the figures of docs/performance.md, which it takes from the others.
"""

import argparse
import importlib
import sys
from pathlib import Path

from harness import Clocks

HERE = Path(__file__).parent
NAMES = sorted(path.stem.removeprefix("bench_") for path in HERE.glob("bench_*.py"))


def amount(value, unit="s"):
    if value is None:
        return ""
    if unit != "s":
        return f"{value:,.0f} {unit}"
    value = float(f"{value:.3g}")  # or 0.9996 s would be 1e+03 ms
    size, name = next(step for step in ((1, "s"), (1e-3, "ms"), (0, "µs")) if value >= step[0])
    return f"{value / (size or 1e-6):.3g} {name}"


def line(row):
    ratio = target = ""
    if row.peer is not None:
        ratio = f"{row.peer / row.ours:,.2f}×"
    if row.target is not None:
        target = f"{row.target:.3g}×" + (" **missed**" if row.peer / row.ours < row.target else "")
    peer = f"{row.peer_name} {amount(row.peer, row.unit)}".strip()
    cells = (row.work, amount(row.ours, row.unit), peer, ratio, target, amount(row.stall))
    return f"| {' | '.join(cells)} |"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help=", ".join(NAMES))
    parser.add_argument("--cpu", action="store_true", help="count processor time alone")
    given = parser.parse_args()
    if given.cpu:
        Clocks.count_processor_time()
    sys.path += map(str, HERE.parents[:2])
    for name in given.names or (name for name in NAMES if name != "headline"):
        module = importlib.import_module(f"bench_{name}")
        print(f"\n### {module.__doc__.splitlines()[0].rstrip('.')}\n")
        print("| Work | Descent Lab | Peer | Peer ÷ ours | Target | Longest stall |")
        print("| --- | --- | --- | --- | --- | --- |")
        for row in module.rows():
            print(line(row), flush=True)


if __name__ == "__main__":
    main()
