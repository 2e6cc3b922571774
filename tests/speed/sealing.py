"""Planning a split by a text id, against pandas hashing the same ids."""

from functools import partial

import numpy as np
import pandas as pd
import pyarrow as pa

from rules import Split
from tests.speed.harness import Timing, measure_best_time


def generate_ids(rng, row_count):
    numbers = pd.Series(rng.permutation(row_count)).astype(str)
    yield "row-123", "row-" + numbers
    yield "000123", numbers.str.zfill(10)
    buffer = pa.py_buffer(rng.bytes(16 * row_count).hex().encode())
    digests = pa.Array.from_buffers(pa.binary(32), row_count, [None, buffer])
    yield "32 hex digits", digests.cast(pa.large_string()).to_pandas()


def measure_timings(config):
    row_count = config.scale_row_count(10_000_000)
    for name, ids in generate_ids(np.random.default_rng(config.seed), row_count):
        # The fastest call for distinct values, with the conversion to objects left untimed.
        hash_ids = partial(pd.util.hash_array, ids.to_numpy(object), categorize=False)
        yield Timing(
            f"seal {row_count:,} ids such as {name}",
            measure_best_time(partial(Split.plan, ids.to_frame("id"), id="id"), 2, budget=10),
            "pandas's hash_array",
            measure_best_time(hash_ids, 2, budget=10),
            1 / 3,
        )
