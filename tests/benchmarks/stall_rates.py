"""How often the diagnosis is right, and its remedy works.

Give the cases to draw per family, and then any offset by which to shift every unknown.
"""

import sys
import warnings
from pathlib import Path

import numpy as np

sys.path.append(str(Path(__file__).parent.parent))

from fixtures.later_stalls import LATER
from fixtures.stalled_runs import RUNS, is_mended
from fixtures.stalls import TUNED, drawn

FIRST_SEED = 3000
"""The seeds below it were used in tuning."""


def point_outcomes(family, cause, seed, offset=0.0):
    """Return whether the cause came first, whether any remedy worked, and the evaluations."""
    case = drawn(family, seed)
    if offset and not case.lasso:  # whose zeros are at the origin
        case = case.shifted(offset)
    verdict = case.verdict()
    worked = None
    if cause and case.lowest is not None and case.gap > 1e-9 * abs(case.lowest):
        remedy = verdict.finding.remedy if verdict.finding else None
        worked = bool(remedy and is_mended(case, remedy))
    return next(iter(verdict.causes), None) == cause, worked, verdict.evaluations


def run_outcomes(family, cause, seed, offset):
    verdict = family(np.random.default_rng(seed)).runs[0].verdict
    worked = bool(verdict.remedy and verdict.mend().runs[0].relative_error < 1e-3)
    return verdict.causes[:1] == [cause], worked, verdict.evaluations


def row(label, outcomes):
    right, worked, evaluations = zip(*outcomes, strict=True)
    tried = [each for each in worked if each is not None]
    cells = f"{sum(right)} of {len(right)}", f"{sum(tried)} of {len(tried)}"
    return f"| {label} | {' | '.join(cells)} | {np.median(evaluations):,.0f} |"


def main(count=10, offset=0):
    warnings.simplefilter("ignore")
    seeds, totals = range(FIRST_SEED, FIRST_SEED + count), {"stalls": [], "sound minima": []}
    families = [
        (point_outcomes, family, cause)
        for cause in TUNED
        for family in (*TUNED[cause], *LATER[cause])
    ] + [(run_outcomes, family, cause) for cause, family in RUNS.items() if not offset]
    print("| Family | Right | Mended | Median evaluations |\n| --- | --- | --- | --- |")
    for measure, family, cause in families:
        outcomes = [measure(family, cause, seed, offset) for seed in seeds]
        totals["stalls" if cause else "sound minima"] += outcomes
        print(row(f"{cause or 'sound'}: {family.__name__.strip('_')}", outcomes), flush=True)
    for label, outcomes in totals.items():
        print(row(f"All {label}", outcomes))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
