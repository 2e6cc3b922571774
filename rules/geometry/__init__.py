"""Point-in-polygon tests for many points, accelerated by a grid index."""
