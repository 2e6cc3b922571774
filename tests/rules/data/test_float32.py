import numpy as np

from rules.data.float32 import widen_float32


def test_widened_value_equals_parsed_text():
    rng = np.random.default_rng(0)
    bit_patterns = rng.integers(0x00800000, 0x7F800000, 50_000, np.uint32).view(np.float32)
    powers = np.array([*2.0 ** np.arange(-125, 127), *10.0 ** np.arange(-37, 38)], np.float32)
    values = np.concatenate(
        [
            bit_patterns,
            *(rng.normal(0, 100, 5_000).round(digits) for digits in range(7)),
            rng.integers(0, 2**24, 20_000) / 2.0 ** rng.integers(0, 12, 20_000),  # rounding ties
            *(np.nextafter(powers, np.float32(limit)) for limit in (0, np.inf)),
            powers,
            [0, np.inf, -np.inf, np.nan],
        ]
    ).astype(np.float32)
    expected = values.astype(str).astype(np.float64)
    np.testing.assert_array_equal(widen_float32(values), expected)
    np.testing.assert_array_equal(widen_float32(values[-20:]), expected[-20:])
