"""Translates a drawing to one SQL query."""
