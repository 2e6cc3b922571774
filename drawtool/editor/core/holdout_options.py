"""The user's options for the holdout split."""

from dataclasses import dataclass
from typing import Self

from rules.model.split import Split

DEFAULT_HOLDOUT = 0.25


@dataclass(frozen=True)
class HoldoutOptions:
    """A field that is None takes its value from the saved drawing, or else the default."""

    holdout: float | None = None
    id: str | None = None
    group: str | None = None
    time: str | None = None

    @classmethod
    def from_split(cls, split: Split | None) -> Self:
        """Return the options that plan `split`."""
        if split is None:
            return cls(0)
        return cls(split.holdout, **({} if split.by == "values" else {split.by: split.columns[0]}))
