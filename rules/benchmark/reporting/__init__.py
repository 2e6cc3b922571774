"""The benchmark report, and its text and HTML renderers."""
