"""The size limits of a suggestion, from simpler to more accurate."""

from typing import Literal, NamedTuple

DetailName = Literal["simple", "balanced", "accurate"]


class Detail(NamedTuple):
    max_charts: int
    max_regions: int
    max_vertices: int


DETAILS: dict[DetailName, Detail] = {
    "simple": Detail(3, 8, 8),
    "balanced": Detail(6, 20, 12),
    "accurate": Detail(12, 50, 20),
}
DEFAULT_DETAIL = DETAILS["balanced"]
