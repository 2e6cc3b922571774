"""Streaming export of a table with its drawn labels."""
