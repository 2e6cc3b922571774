"""The sample of rows that a small figure shows."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from rules.data.target import find_rare_classes
from rules.utils.array_types import IndexArray


def sample_for_display(class_codes: NDArray[Any], size: int, seed: int = 0) -> IndexArray:
    """Return the indices of `size` random rows, plus up to half as many of rare classes.

    The rarest class comes last, so that it is painted on top. `class_codes` are non-negative.

    >>> class_codes = np.repeat([0, 1], [10_000, 30])
    >>> int(class_codes[sample_for_display(class_codes, 100)][-30:].sum())
    30
    """
    generator = np.random.default_rng(seed)
    counts = np.bincount(class_codes)
    samples = [generator.choice(len(class_codes), min(size, len(class_codes)), replace=False)]
    present = np.flatnonzero(counts)
    rare_codes = present[find_rare_classes(counts[present])]
    for code in rare_codes:
        quota = min(counts[code], max(1, size // (2 * len(rare_codes))))
        samples.append(generator.choice(np.flatnonzero(class_codes == code), quota, replace=False))
    indices = np.unique(np.concatenate(samples))
    return np.asarray(indices[np.argsort(-counts[class_codes[indices]], kind="stable")])
