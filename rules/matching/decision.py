"""Says which region decided a row, and why the other regions that contain it did not."""

from typing import Literal, NamedTuple, get_args

import numpy as np

from rules.matching.match import Matches
from rules.matching.precedence import Override, compute_precedence
from rules.matching.votes import CONFLICT, DECIDED, Votes
from rules.model.chart import Region
from rules.utils.array_types import IndexArray

type Role = Literal["decided", "agreed", "averaged", "tied", "outvoted", "overridden", "no vote"]
_ROLES: tuple[Role, ...] = get_args(Role.__value__)


class RegionRole(NamedTuple):
    """What `region` did for a row. `override` is set if the role is "overridden"."""

    region: Region
    role: Role
    override: Override | None = None


def find_deciding_regions(votes: Votes) -> IndexArray:
    """Return for each pattern the first region that voted for the winning label, or -1."""
    is_winner = votes.voters & (votes.region_labels == votes.label[:, None])
    first_winners = is_winner.argmax(axis=1) if is_winner.size else -1
    return np.where(votes.status == DECIDED, first_winners, -1)


def list_region_roles(matches: Matches, row_index: int) -> list[RegionRole]:
    """Return the role of each region that contains the row, the deciding one first.

    If the drawing has no labels, as for a numeric target, the voters' values are averaged.
    """
    drawing, pattern = matches.drawing, [matches.codes[row_index]]
    votes = Votes(drawing, matches.inside[pattern], matches.abstentions[pattern])
    is_eligible = votes.region_labels >= 0 if drawing.labels else votes.active
    is_voter, is_inside = votes.select_voters(is_eligible)[0], matches.inside[pattern][0]
    regions, deciding_index = drawing.regions, find_deciding_regions(votes)[0]
    rival_ids = {regions[index].id for index in np.flatnonzero(is_inside & is_eligible)}

    def find_role(index: int) -> RegionRole:
        region = regions[index]
        if not is_eligible[index]:
            return RegionRole(region, "no vote")
        if not is_voter[index]:
            overrides = compute_precedence(drawing).list_overrides(index)
            applicable = [override for override in overrides if override.winner.id in rival_ids]
            strongest = max(applicable, key=lambda override: override.winner.priority)
            return RegionRole(region, "overridden", strongest)
        if not drawing.labels:
            return RegionRole(region, "averaged")
        if not votes.leaders[0, votes.region_labels[index]]:
            return RegionRole(region, "outvoted")
        if votes.status[0] == CONFLICT:
            return RegionRole(region, "tied")
        return RegionRole(region, "decided" if index == deciding_index else "agreed")

    roles = map(find_role, np.flatnonzero(is_inside).tolist())
    return sorted(roles, key=lambda item: _ROLES.index(item.role))
