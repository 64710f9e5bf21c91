"""The share of hard curves that are fitted with no start, as a Markdown table.

    python tests/benchmarks/hard_curves.py FIRST_SEED COUNT [KIND ...]
    python tests/benchmarks/hard_curves.py FIRST_SEED COUNT sound

A fit is right if its f is within 0.1 % of what SciPy reaches from the true values. Where a refusal
offers another form of the model, that form is fitted, and both attempts are timed. `sound`
counts how often a model that is true of its data is said to have missed.
"""

import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

sys.path.append(str(Path(__file__).parents[1]))

from fixtures.cases import as_table
from fixtures.hard_curves import ERRORS, KINDS, measured, sound

import descent_lab as dl
from descent_lab.core.basics.errors import InputError


def fitted(model, table, **options):
    try:
        return dl.run(table, target="y", model=model, **options)
    except InputError as error:
        _, is_offered, shifted = str(error).partition("Subtract its first value: ")
        return fitted(shifted, table, **options) if is_offered and "(x - " not in model else None


def timed(model, columns):
    with TemporaryDirectory() as folder:
        table = Path(folder, "curve.csv")
        table.write_text(as_table(**columns), "utf-8")
        began = time.process_time()
        result = fitted(model, table, sigma="sigma" if "sigma" in columns else None)
        return result, time.process_time() - began


def says_missed(result):
    return any("has missed" in notice or "Another minimum" in notice for notice in result.notices)


def trial(kind, seed):
    """Return whether x* is right, whether the run is, whether a miss was said, and the time."""
    model, columns, least = measured(kind, seed)
    result, seconds = timed(model, columns)
    if result is None:
        return False, False, False, seconds
    heights = result.exact.objective, result.to_dict()["runs"][0]["objective"]
    return *(f is not None and f <= 1.001 * least for f in heights), says_missed(result), seconds


def line(name, trials):
    is_right, is_reached, is_said = np.array(trials, bool).T[:3]
    counts = is_right, is_reached, is_said & ~is_right, is_said & is_right
    seconds = np.median([each[-1] for each in trials])
    return (
        f"| {name} | {len(trials)} | {' | '.join(str(c.sum()) for c in counts)} | {seconds:.2f} s |"
    )


def print_false_alarms(seeds):
    for errors in ERRORS:
        alarms = [seed for seed in seeds if says_missed(timed(*sound(errors, seed))[0])]
        print(f"Errors {errors}: {len(alarms)} of {len(seeds)}", *alarms, flush=True)


def print_shares(seeds, names):
    print("| Kind | Curves | Right | Run right | Misses said | False alarms | Median time |")
    print("| --- " * 7 + "|")
    everything = []
    for kind in (kind for kind in KINDS if kind.__name__ in names or not names):
        trials = [trial(kind, seed) for seed in seeds]
        everything += trials
        print(line(kind.__name__, trials), flush=True)
        if wrong := [seed for seed, each in zip(seeds, trials, strict=True) if not all(each[:2])]:
            print("Seeds that went wrong:", *wrong, file=sys.stderr)
    print(line("All", everything))


if __name__ == "__main__":
    first, count, *names = sys.argv[1:]
    seeds = range(int(first), int(first) + int(count))
    print_false_alarms(seeds) if names == ["sound"] else print_shares(seeds, names)
