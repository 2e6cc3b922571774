"""The numbers that the regions of a drawing predict for a numeric target."""

from rules.model.base import FrozenModel, are_all_finite, check_condition, check_unique


class RegionValues(FrozenModel, frozen=True):
    """The mean target of each region id that had visible rows, and of the `uncovered` rows.

    They apply only while the drawing's rules have the digest `rules_digest`.
    """

    rules_digest: str
    regions: tuple[tuple[str, float], ...]
    uncovered: float

    def __post_init__(self) -> None:
        super().__post_init__()
        check_unique((region_id for region_id, _ in self.regions), "region id in `values`")
        check_condition(
            are_all_finite([self.uncovered, *(value for _, value in self.regions)]),
            "`values` must be finite",
        )
