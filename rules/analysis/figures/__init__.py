"""Figures of charts, by Matplotlib."""
