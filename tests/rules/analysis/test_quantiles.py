import numpy as np
import pytest

from rules.analysis.statistics.quantiles import Histograms, MedianSelector

GENERATORS = {
    "normal": lambda rng, size: rng.normal(size=size),
    "ties": lambda rng, size: rng.integers(-2, 3, size) * 1.0,
    "sorted": lambda rng, size: np.sort(rng.lognormal(0, 30, size)),
    "offset": lambda rng, size: 37 + rng.random(size) / 100,
    "extreme": lambda rng, size: rng.choice([-1e308, -0.0, 5e-324, 1e308, np.inf, np.nan], size),
}


def stream_medians(cells, values, cell_count):
    batches = list(zip(np.array_split(cells, 7), np.array_split(values, 7), strict=True))
    histograms = Histograms()
    for batch in batches:
        histograms.add_values(*batch)
    selector = MedianSelector(histograms, cell_count)
    for batch in batches:
        selector.add_values(*batch)
    return selector.compute_medians()


@pytest.mark.parametrize("size", [0, 1, 2, 31, 20_000])
@pytest.mark.parametrize("name", GENERATORS)
def test_medians_match_numpy_to_seven_digits(name, size):
    rng = np.random.default_rng(size)
    cells, values = rng.choice([0, 1, 3, 4], size), GENERATORS[name](rng, size)
    parts = [values[(cells == cell) & np.isfinite(values)] for cell in range(6)]
    expected = [2 * np.median(part / 2) if len(part) else np.nan for part in parts]
    np.testing.assert_allclose(stream_medians(cells, values, 6), expected, rtol=1e-7, atol=1e-300)


def test_median_of_rounded_values_is_exact():
    values = np.random.default_rng(0).lognormal(3, 1, 10_001).round(2)
    assert stream_medians(np.zeros(len(values), np.intp), values, 1) == np.median(values)


def test_histogram_does_not_grow_with_the_rows():
    histograms, rng = Histograms(), np.random.default_rng(0)
    for _ in range(20):
        histograms.add_values(0, rng.uniform(-8, -1, 20_000))
    distribution = histograms.get_distribution()
    assert (distribution.size, len(distribution.bins)) == (400_000, 3 * 512)
    assert distribution.estimate_median() == pytest.approx(-4.5, rel=0.01)
    assert distribution.take_magnitudes().estimate_median() == pytest.approx(4.5, rel=0.01)
