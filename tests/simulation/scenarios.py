"""Table generators. Each is symmetric in `x` and `z`, so a rule scores the same on either."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import expit


@dataclass(frozen=True)
class Scenario:
    """The drawing splits `x` at `threshold`. `metric` is the expected default metric."""

    name: str
    generate_table: Callable[[np.random.Generator, int], pd.DataFrame]
    row_count: int
    threshold: float = 0.0
    metric: str = "accuracy"
    group: str | None = None

    @property
    def is_regression(self):
        return self.metric == "mae"


def build_class_table(rng, x, z, logits):
    return pd.DataFrame({"x": x, "z": z, "y": (rng.random(len(x)) < expit(logits)) * 1})


def generate_continuous(rng, row_count):
    x, z = rng.normal(size=(2, row_count))
    return build_class_table(rng, x, z, 1.5 * (x + z))


def generate_discrete(rng, row_count):
    """Two ratings from 1 to 5, so that there are only 25 distinct feature rows."""
    x, z = rng.integers(1, 6, size=(2, row_count))
    return build_class_table(rng, x, z, x + z - 6)


def generate_duplicated(rng, row_count):
    """Continuous rows with one to seven copies each."""
    table = generate_continuous(rng, row_count // 4)
    copies = np.repeat(np.arange(len(table)), rng.integers(1, 8, len(table)))
    return table.iloc[rng.permutation(copies)].reset_index(drop=True)


def generate_grouped(rng, row_count):
    """Groups of 2 to 18 rows that share most of their features and of their noise."""
    group_count = row_count // 10
    groups = np.repeat(np.arange(group_count), rng.integers(2, 19, group_count))
    x, z, noise = rng.normal(size=(3, group_count))[:, groups] + rng.normal(
        0, 0.4, (3, len(groups))
    )
    return build_class_table(rng, x, z, 1.5 * (x + z + noise)).assign(group=groups)


def generate_rare(rng, row_count):
    y = (rng.random(row_count) < 0.01) * 1
    x, z = rng.normal(size=(2, row_count)) + 2.5 * y
    return pd.DataFrame({"x": x, "z": z, "y": y})


def generate_long_tailed(rng, row_count):
    """A log-normal target with sigma 1."""
    x, z, noise = rng.normal(size=(3, row_count))
    return pd.DataFrame({"x": x, "z": z, "y": np.exp((x + z) / 2 + noise / np.sqrt(2))})


SCENARIOS = (
    Scenario("continuous", generate_continuous, 400),
    Scenario("discrete", generate_discrete, 2_000, threshold=3.5),
    Scenario("duplicated", generate_duplicated, 1_200),
    Scenario("grouped", generate_grouped, 1_200, group="group"),
    Scenario("1% rare", generate_rare, 8_000, threshold=2.4, metric="f1"),
    Scenario("long-tailed", generate_long_tailed, 344, metric="mae"),
)
