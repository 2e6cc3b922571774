"""What the author of a drawing has seen. It only grows: undo does not reach it."""

from typing import Self

from rules.model.base import FrozenModel
from rules.model.row_sample import RowSample
from rules.model.split import Split


class FinalTest(FrozenModel, frozen=True):
    """A final test that the page showed, for the rules with `rules_digest`."""

    rules_digest: str
    regions: tuple[str, ...]
    verdict: str


class History(FrozenModel, frozen=True):
    """What was shown while drawing, besides the visible rows of the current split.

    `shown_unsealed` means that the table was shown without a split before it got one.
    `last_region_number` is the highest N of a removed region with the id rN, to prevent its reuse.
    """

    shown_unsealed: bool = False
    shown_rows: tuple[RowSample, ...] = ()
    earlier_splits: tuple[Split, ...] = ()
    final_tests: tuple[FinalTest, ...] = ()
    last_region_number: int = 0

    def merge_with(self, other: History) -> Self:
        """Return everything that either history records, this one's entries first."""
        return type(self)(
            self.shown_unsealed or other.shown_unsealed,
            _append_new(self.shown_rows, other.shown_rows),
            _append_new(self.earlier_splits, other.earlier_splits),
            _append_new(self.final_tests, other.final_tests),
            max(self.last_region_number, other.last_region_number),
        )


def _append_new[T](entries: tuple[T, ...], others: tuple[T, ...]) -> tuple[T, ...]:
    return (*entries, *(entry for entry in others if entry not in entries))
