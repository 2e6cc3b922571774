"""Standardisation that tolerates missing, constant and very large values."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from rules.utils.array_types import FloatArray

_MAX_Z_SCORE = 1e9  # keeps products finite in float32


@dataclass(frozen=True)
class Scaler:
    """Maps each row of a matrix to about mean 0 and deviation 1. Both fields are columns."""

    centres: FloatArray
    scales: FloatArray

    @classmethod
    def from_values(cls, values: FloatArray) -> Self:
        masked = np.ma.masked_invalid(values)
        magnitudes = np.abs(masked).max(axis=1, keepdims=True)
        masked = masked / magnitudes  # prevents overflow in the squares
        scales = (masked.std(axis=1, keepdims=True) * magnitudes).filled(0)
        centres = (masked.mean(axis=1, keepdims=True) * magnitudes).filled(0)
        return cls(centres, np.where(scales > 0, scales, 1))

    def transform_values(self, values: FloatArray) -> FloatArray:
        """Return z-scores, with NaN for non-finite `values`."""
        z_scores = (values / self.scales - self.centres / self.scales).clip(
            -_MAX_Z_SCORE, _MAX_Z_SCORE
        )
        return np.where(np.isfinite(values), z_scores, np.nan)


def standardise_values(values: FloatArray, winsorised_fraction: float = 0.0) -> FloatArray:
    """Return the z-scores of each row of `values`.

    The mean and deviation are measured with `winsorised_fraction` of each tail clipped.
    """
    winsorised = np.where(np.isfinite(values), values, np.nan)
    for row in winsorised:
        if winsorised_fraction and not np.isnan(row).all():
            levels = [winsorised_fraction, 1 - winsorised_fraction]
            row.clip(*np.nanquantile(row, levels, method="nearest"), out=row)
    return Scaler.from_values(winsorised).transform_values(values)
