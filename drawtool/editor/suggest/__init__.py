"""Chart rankings, projections and suggested regions, computed from the visible rows only."""
