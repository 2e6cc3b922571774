"""Reads tables in batches, and finds their holdout rows."""
