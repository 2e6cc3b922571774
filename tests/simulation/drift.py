"""Print the drift table of docs/monitoring.md. Exit with 1 if a rate misses its target."""

import argparse
import sys
from collections import Counter

import numpy as np
import pandas as pd

from rules import Axis, Chart, Drawing, Region
from rules.analysis.inputs.table_scan import FrameScan
from rules.analysis.statistics.drift import measure_drift
from rules.analysis.statistics.table_profile import compute_profile

MAX_FALSE_ALARM_RATE = 0.05
MIN_DETECTION_RATE = 0.95
# Each fault, and the measure that must name it.
FAULTS = {
    "precision": ("rare", "precision"),
    "abstention": ("c2", "abstention"),
    "unit": ("amount", "distribution"),
}
_RARE_MIN_AMOUNT = 100  # 5% of the rows


def make_drawing(region_count):
    """Return a rare region on one chart, and a grid of boxes of unequal shares on another."""
    side = int(np.ceil(np.sqrt(region_count - 1)))
    edges = np.linspace(-2.5, 2.5, side + 1)
    boxes = []
    for index in range(region_count - 1):
        (left, right), (bottom, top) = (edges[i : i + 2] for i in divmod(index, side))
        outline = [(left, bottom), (right, bottom), (right, top), (left, top)]
        boxes.append(Region(f"r{index}", False, outline=outline))
    rare = Region("rare", True, range=(_RARE_MIN_AMOUNT, None))
    return Drawing(
        target="fraud",
        charts=[
            Chart("c1", Axis("amount", "log"), regions=[rare]),
            Chart("c2", Axis("x"), Axis("y"), regions=boxes),
        ],
    )


def make_table(rng, row_count, change=None):
    """`change` is a key of `FAULTS`, "trivial", or None for the reference population."""
    is_trivial = change == "trivial"
    amount = rng.lognormal(np.log(_RARE_MIN_AMOUNT) - 1.645, 1, row_count)
    amount *= 1.03 if is_trivial else 1
    precision = {"precision": 0, "trivial": 0.62}.get(change, 0.64)
    missing_rate = {"abstention": 0.3, "trivial": 0.023}.get(change, 0.02)
    x, y = rng.standard_normal((2, row_count))
    y[rng.random(row_count) < missing_rate] = np.nan
    return pd.DataFrame(
        {
            "amount": amount * (2.2046 if change == "unit" else 1),  # kilograms to pounds
            "x": x + 0.01 * is_trivial,
            "y": y,
            "fraud": rng.random(row_count) < np.where(amount >= _RARE_MIN_AMOUNT, precision, 0.1),
        }
    )


def measure_alarm_rates(sizes, region_count, run_counts, seed):
    """Return, for each change in `run_counts`, the fraction of its runs that alarm.

    A fault counts only if its own measure names it. `sizes` are the row counts of the reference
    and of the current table. A reference that is much larger serves all runs.
    """
    rng, drawing = np.random.default_rng(seed), make_drawing(region_count)
    alarm_counts = Counter()

    def sample_profile(row_count, change=None):
        scan = FrameScan(make_table(rng, row_count, change))
        return compute_profile(drawing, [scan], for_drift=True)

    for run in range(max(run_counts.values())):
        if run == 0 or sizes[0] == sizes[1]:
            reference = sample_profile(sizes[0])
        for change in (change for change, count in run_counts.items() if run < count):
            checks = measure_drift(drawing, reference, sample_profile(sizes[1], change))
            changes = checks[checks["changed"]]
            named = set(zip(changes["id"], changes["measure"], strict=True))
            alarm_counts[change] += FAULTS[change] in named if change in FAULTS else bool(named)
    return {change: alarm_counts[change] / count for change, count in run_counts.items()}


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.simulation.drift", description=__doc__)
    parser.add_argument("--seed", type=int, default=2_027)
    seed = parser.parse_args().seed
    print("| Reference | Rows | Regions | Same | Trivial | Precision | Abstention | Unit |")
    print("|--:" * 8 + "|")
    meets_targets = True
    for sizes, null_run_count, other_run_count in (
        ((1_000, 1_000), 1_000, 100),
        ((1_000_000, 1_000), 500, 100),
        ((1_000_000, 1_000_000), 100, 20),
    ):
        run_counts = {None: null_run_count} | dict.fromkeys(["trivial", *FAULTS], other_run_count)
        for region_count in (3, 100):
            rates = measure_alarm_rates(sizes, region_count, run_counts, [seed, region_count])
            meets_targets &= rates[None] <= MAX_FALSE_ALARM_RATE
            meets_targets &= all(rates[fault] >= MIN_DETECTION_RATE for fault in FAULTS)
            cells = [f"{count:,}" for count in (*sizes, region_count)]
            print("|", " | ".join(cells + [f"{r:.1%}" for r in rates.values()]), "|", flush=True)
    return 0 if meets_targets else 1


if __name__ == "__main__":
    sys.exit(main())
