"""The editor, start and sketch pages."""
