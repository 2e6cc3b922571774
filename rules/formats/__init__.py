"""Serialization of drawings: JSON, text and SVG."""
