"""Print the simulation table of docs/benchmark.md. Exit with 1 if a scenario misses a target."""

import argparse
import sys

from threadpoolctl import threadpool_limits

from tests.simulation.runner import run_scenario
from tests.simulation.scenarios import SCENARIOS


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.simulation", description=__doc__)
    parser.add_argument("--runs", type=int, default=500, help="runs per scenario")
    parser.add_argument("--seed", type=int, default=2_027)
    arguments = parser.parse_args()
    print("| Table | Test rows | Metric | Coverage | False verdicts | Too few rows |")
    print("|---|--:|---|--:|--:|--:|")
    results = []
    for index, scenario in enumerate(SCENARIOS):
        result = run_scenario(scenario, arguments.runs, [arguments.seed, index])
        counts = result.covered_count, result.false_verdict_count, result.inconclusive_count
        cells = scenario.name, f"{result.test_row_count / result.run_count:,.0f}", scenario.metric
        rates = (f"{count / result.run_count:.1%}" for count in counts)
        print("|", " | ".join((*cells, *rates)), "|", flush=True)
        results.append(result)
    return 0 if all(result.meets_targets for result in results) else 1


if __name__ == "__main__":
    with threadpool_limits(1):
        sys.exit(main())
