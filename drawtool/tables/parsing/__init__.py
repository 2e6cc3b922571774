"""Conversion of text cells to numbers, dates and booleans."""
