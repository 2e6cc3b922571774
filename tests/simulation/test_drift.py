"""A short run of the drift simulation."""

import pytest

from tests.simulation.drift import FAULTS, MAX_FALSE_ALARM_RATE, measure_alarm_rates


@pytest.mark.parametrize("region_count", [3, 100])
def test_thousand_rows_name_each_fault_and_rarely_alarm_without_one(region_count):
    run_counts = {None: 60} | dict.fromkeys(FAULTS, 5)
    rates = measure_alarm_rates((1_000, 1_000), region_count, run_counts, seed=1)
    assert rates.pop(None) <= MAX_FALSE_ALARM_RATE
    assert set(rates.values()) == {1}


def test_million_rows_alarm_only_on_a_large_effect():
    run_counts = {None: 1, "trivial": 1, "precision": 1}
    rates = measure_alarm_rates((1_000_000, 1_000_000), 100, run_counts, seed=1)
    assert rates == {None: 0, "trivial": 0, "precision": 1}
