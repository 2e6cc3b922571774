"""Class probabilities of each combination of regions, estimated from the training rows."""

import numpy as np
from scipy.sparse import csr_array
from scipy.special import softmax

from rules.matching.match import Matches
from rules.utils.array_types import BoolArray, CountArray, FloatArray

_COMBINATION_PRIOR_WEIGHT = 5  # in rows
_MIN_UNADJUSTED_MARGIN = 0.1


class Reliability:
    """The training counts of each combination, shrunk towards an estimate from its regions.

    `class_counts` has shape (patterns, classes). `region_classes`, of shape (regions, classes), is
    one-hot for a labelled region and zero for any other. `prior` has the positive class fractions.
    """

    def __init__(
        self,
        matches: Matches,
        class_counts: FloatArray,
        region_classes: FloatArray,
        prior: FloatArray,
    ) -> None:
        has_rows = class_counts.any(axis=1)
        codes, keys = factorize_masks(_get_combinations(matches)[has_rows])
        self._combination_indices = {key: index for index, key in enumerate(keys)}
        self._counts = np.zeros((len(keys) + 1, len(prior)))  # the last row is for unseen keys
        np.add.at(self._counts, codes, class_counts[has_rows])
        # Each region starts with two rows: one of its own label, and one drawn from `prior`.
        region_counts = _select_voters(matches).T @ class_counts + region_classes + prior
        self._log_prior = np.log(prior)
        log_lifts = np.log(normalize_counts(region_counts)) - self._log_prior
        # Multiples of 2**-32 sum exactly, so the order of the regions cannot change a result.
        self._log_lifts = np.round(log_lifts * 2**32) / 2**32

    def estimate_probabilities(self, matches: Matches, unvoted: FloatArray) -> FloatArray:
        """Return each pattern's probabilities. `unvoted` is the prior where no region votes."""
        voters = _select_voters(matches)
        voter_counts = voters.sum(axis=1)[:, None]
        # Regions are correlated, so k of them count as sqrt(k) independent ones.
        log_lifts = voters @ self._log_lifts / np.sqrt(np.maximum(voter_counts, 1))
        prior = np.where(voter_counts > 0, softmax(self._log_prior + log_lifts, axis=1), unvoted)
        codes, keys = factorize_masks(_get_combinations(matches))
        indices = np.array([self._combination_indices.get(key, -1) for key in keys], np.intp)
        return normalize_counts(self._counts[indices[codes]] + _COMBINATION_PRIOR_WEIGHT * prior)


def promote_classes(probabilities: FloatArray, class_indices: CountArray) -> FloatArray:
    """Make `class_indices` the most probable class of each row, preserving the order of margins.

    A margin over the next class of at least 0.1 is unchanged. Smaller and negative margins are
    mapped linearly into (0, 0.1), by mixing the row with certainty.

    >>> probabilities = np.array([[0.2, 0.8], [0.51, 0.49], [0.9, 0.1]])
    >>> promote_classes(probabilities, np.ones(3, int)).round(2)
    array([[0.2 , 0.8 ],
           [0.46, 0.54],
           [0.49, 0.51]])
    """
    is_promoted = class_indices[:, None] == np.arange(probabilities.shape[1])
    runner_up = probabilities.max(axis=1, where=~is_promoted, initial=0)
    margins = (probabilities[is_promoted] - runner_up)[:, None]
    limit = _MIN_UNADJUSTED_MARGIN
    adjusted_margins = np.interp(margins, [-1, limit], [limit / 1000, limit])
    weights = np.maximum(adjusted_margins - margins, 0) / (1 - np.minimum(margins, limit))
    return np.asarray((1 - weights) * probabilities + weights * is_promoted)


def factorize_masks(masks: BoolArray) -> tuple[list[int], list[bytes]]:
    """Return a code for each row of `masks`, and a hashable key for each distinct row."""
    codes: dict[bytes, int] = {}
    packed_rows = np.packbits(masks, axis=1)
    return [codes.setdefault(row.tobytes(), len(codes)) for row in packed_rows], list(codes)


def normalize_counts(counts: FloatArray) -> FloatArray:
    return np.asarray(counts / counts.sum(axis=-1, keepdims=True))


def _get_combinations(matches: Matches) -> BoolArray:
    return np.column_stack([matches.inside, matches.votes.unplaceable])


def _select_voters(matches: Matches) -> csr_array:
    votes = matches.votes
    return csr_array(votes.select_voters(votes.region_labels >= 0), dtype=np.float64)
