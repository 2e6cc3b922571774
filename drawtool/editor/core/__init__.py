"""Edits, the visible rows, and the scores of a drawing on them."""
