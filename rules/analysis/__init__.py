"""Analyses of a drawing on a table."""
