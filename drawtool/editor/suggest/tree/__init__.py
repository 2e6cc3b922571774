"""A tree of regions: each convex region splits off rows of one leaf, on one of a few charts."""
