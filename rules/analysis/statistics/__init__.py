"""Statistics of each region, and their drift from a reference table."""
